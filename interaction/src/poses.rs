//! A pose goes through three types in a frame: `BasePose`, `PlacedPose`, `ShownPose`.

use std::ops::Deref;

use handfast_ik::{Isometry, Pose, Side, Skeleton};

use crate::PlayerId;
use crate::by_id::ById;
use crate::per_player::PerPlayer;
use crate::schedule::Schedule;
use crate::snapshot::Snapshot;

/// A body in world space as if magnetization did not exist. Only this kind of pose is sent.
#[derive(Clone, Debug, PartialEq)]
pub struct BasePose(pub Pose);

/// A body where this screen stands and bends it, with its hands not yet on what they hold.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlacedPose<'a> {
    pub skeleton: &'a Skeleton,
    pose: &'a Pose,
    /// The viewer's own body is never moved, and their hands come first.
    pub is_viewer: bool,
}

/// A body in world space as one screen draws it, with its hands on what they hold.
///
/// It is never sent: contact solved on top of contact would feed back between the players.
#[derive(Clone, Debug, PartialEq)]
pub struct ShownPose(Pose);

/// Everyone's [`PlacedPose`]. Only a body that is moved is copied.
#[derive(Debug, Default)]
pub(crate) struct PlacedPoses(PerPlayer<Option<Pose>>);

/// Everyone's [`ShownPose`], and whether it differs from their base pose.
#[derive(Debug, Default)]
pub(crate) struct ShownPoses {
    room: ById<(ShownPose, bool)>,
    /// Where each player of the current snapshot is in the room.
    slots: Vec<usize>,
}

impl PlacedPose<'_> {
    pub fn palm(&self, side: Side) -> Isometry {
        self.pose.palm(self.skeleton, side)
    }
}

impl PlacedPoses {
    /// Puts everyone in their base pose.
    pub fn reset(&mut self, snapshot: Snapshot) {
        self.0.reset(snapshot);
    }

    pub fn get<'a>(&'a self, snapshot: Snapshot<'a>, index: usize) -> PlacedPose<'a> {
        let player = &snapshot.players[index];
        let pose = self.0[index].as_ref().unwrap_or(player.pose);
        PlacedPose { skeleton: player.skeleton, pose, is_viewer: player.id == snapshot.viewer }
    }

    /// Whether a stage has changed this player's pose.
    pub fn is_moved(&self, index: usize) -> bool {
        self.0[index].is_some()
    }

    /// Puts a player back in their base pose.
    pub fn restore(&mut self, index: usize) {
        self.0[index] = None;
    }

    pub fn edit(&mut self, snapshot: Snapshot, index: usize) -> &mut Pose {
        self.0[index].get_or_insert_with(|| snapshot.players[index].pose.0.clone())
    }
}

impl ShownPoses {
    /// Starts a frame with the best that is known of what the viewer sees: the last frame's pose of
    /// a body that contact had changed, and the new base pose of any other.
    pub fn begin_frame(&mut self, room: Snapshot, has_changed: bool, schedule: &Schedule) {
        if has_changed {
            self.room.keep(room.players, |player| (ShownPose(player.pose.0.clone()), false));
        }
        self.align(0..room.players.len());
        for (index, ((shown, changed), player)) in
            self.room.values_mut().zip(room.players).enumerate()
        {
            match schedule.glide(index) {
                Some(travel) => shown.0.translate(travel),
                None if !*changed || player.teleported => shown.0.clone_from(player.pose),
                None => {}
            }
        }
    }

    /// Takes on the indices of a snapshot whose players have these `slots` in the room.
    pub fn align(&mut self, slots: impl Iterator<Item = usize>) {
        self.slots.clear();
        self.slots.extend(slots);
    }

    /// Shows everyone in their placed pose, ready for the arms.
    pub fn reset(&mut self, snapshot: Snapshot, placed: &PlacedPoses) {
        for (index, &slot) in self.slots.iter().enumerate() {
            let (shown, changed) = &mut self.room[slot];
            let moved = placed.is_moved(index);
            if std::mem::replace(changed, moved) || moved {
                shown.0.clone_from(&placed.get(snapshot, index));
            }
        }
    }

    pub fn get(&self, index: usize) -> &ShownPose {
        &self.room[self.slots[index]].0
    }

    /// Whether contact has changed this player's pose.
    pub fn is_changed(&self, index: usize) -> bool {
        self.room[self.slots[index]].1
    }

    pub fn of(&self, player: PlayerId) -> Option<&ShownPose> {
        self.room.get(player).map(|(shown, _)| shown)
    }

    pub fn edit(&mut self, index: usize) -> &mut Pose {
        let (shown, changed) = &mut self.room[self.slots[index]];
        *changed = true;
        &mut shown.0
    }

    pub fn remove(&mut self, player: PlayerId) {
        self.room.remove(player);
    }
}

impl Deref for BasePose {
    type Target = Pose;

    fn deref(&self) -> &Pose {
        &self.0
    }
}

impl Deref for PlacedPose<'_> {
    type Target = Pose;

    fn deref(&self) -> &Pose {
        self.pose
    }
}

impl Deref for ShownPose {
    type Target = Pose;

    fn deref(&self) -> &Pose {
        &self.0
    }
}
