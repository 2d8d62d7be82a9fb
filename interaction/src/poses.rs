//! A pose goes through three types in a frame: `BasePose`, `PlacedPose`, `ShownPose`.

use std::ops::Deref;

use handfast_ik::{Isometry, Pose, Side, Skeleton};

use crate::PlayerId;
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
pub(crate) struct ShownPoses(PerPlayer<(ShownPose, bool)>);

impl PlacedPose<'_> {
    pub fn palm(&self, side: Side) -> Isometry {
        self.pose.palm(self.skeleton, side)
    }
}

impl PlacedPoses {
    /// Puts everyone in their base pose.
    pub fn reset(&mut self, snapshot: Snapshot) {
        self.0.align(snapshot);
        self.0.values_mut().for_each(|pose| *pose = None);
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
    pub fn begin_frame(&mut self, room: Snapshot, schedule: &Schedule) {
        self.align(room);
        for (index, ((shown, changed), player)) in self.0.values_mut().zip(room.players).enumerate()
        {
            match schedule.glide(index) {
                Some(travel) => shown.0.translate(travel),
                None if !*changed || player.teleported => shown.0.clone_from(player.pose),
                None => {}
            }
        }
    }

    /// Takes on the indices of `snapshot`.
    pub fn align(&mut self, snapshot: Snapshot) {
        self.0.align_with(snapshot, |player| (ShownPose(player.pose.0.clone()), false));
    }

    /// Shows everyone in their placed pose, ready for the arms.
    pub fn reset(&mut self, snapshot: Snapshot, placed: &PlacedPoses) {
        for (index, (shown, changed)) in self.0.values_mut().enumerate() {
            let moved = placed.is_moved(index);
            if std::mem::replace(changed, moved) || moved {
                shown.0.clone_from(&placed.get(snapshot, index));
            }
        }
    }

    pub fn get(&self, index: usize) -> &ShownPose {
        &self.0[index].0
    }

    pub fn of(&self, player: PlayerId) -> Option<&ShownPose> {
        self.0.get(player).map(|(shown, _)| shown)
    }

    pub fn edit(&mut self, index: usize) -> &mut Pose {
        let (shown, changed) = &mut self.0[index];
        *changed = true;
        &mut shown.0
    }

    pub fn remove(&mut self, player: PlayerId) {
        self.0.remove(player);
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
