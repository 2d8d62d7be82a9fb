//! A pose goes through three types in a frame: `BasePose`, `PlacedPose`, `ShownPose`.

use std::ops::Deref;

use glam::Vec3;
use handfast_ik::{Bone, Isometry, Pose, Side, Skeleton};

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

/// Everyone's [`ShownPose`].
#[derive(Debug, Default)]
pub(crate) struct ShownPoses {
    room: ById<Shown>,
    /// Where each player of the current snapshot is in the room.
    slots: Vec<usize>,
}

#[derive(Debug)]
struct Shown {
    pose: ShownPose,
    /// Whether it differs from the base pose.
    is_changed: bool,
    /// Where the [`FASTEST`] joints were drawn before the body was last posed.
    before: [Vec3; 4],
}

/// The joints that a body moves most.
const FASTEST: [Bone; 4] = [Bone::LeftHand, Bone::RightHand, Bone::LeftFoot, Bone::RightFoot];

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
            self.room.keep(room.players, |player| Shown {
                pose: ShownPose(player.pose.0.clone()),
                is_changed: false,
                before: Default::default(),
            });
        }
        self.align(0..room.players.len());
        for (index, (shown, player)) in self.room.values_mut().zip(room.players).enumerate() {
            let Shown { pose: ShownPose(pose), is_changed, before } = shown;
            if let Some(travel) = schedule.glide(index) {
                pose.translate(travel);
                continue;
            }
            *before = FASTEST.map(|bone| pose[bone].position);
            if !*is_changed || player.teleported {
                pose.clone_from(player.pose);
            }
        }
    }

    /// How many metres a hand or foot has moved at most, as the player at this `slot` of the room was posed.
    pub fn longest_move(&self, slot: usize) -> f32 {
        let Shown { pose, before, .. } = &self.room[slot];
        let moves = FASTEST
            .iter()
            .zip(before)
            .map(|(&bone, before)| before.distance_squared(pose[bone].position));
        moves.fold(0.0, f32::max).sqrt()
    }

    /// Takes on the indices of a snapshot whose players have these `slots` in the room.
    pub fn align(&mut self, slots: impl Iterator<Item = usize>) {
        self.slots.clear();
        self.slots.extend(slots);
    }

    /// Shows everyone in their placed pose, ready for the arms.
    pub fn reset(&mut self, snapshot: Snapshot, placed: &PlacedPoses) {
        for (index, &slot) in self.slots.iter().enumerate() {
            let Shown { pose, is_changed, .. } = &mut self.room[slot];
            let moved = placed.is_moved(index);
            if std::mem::replace(is_changed, moved) || moved {
                pose.0.clone_from(&placed.get(snapshot, index));
            }
        }
    }

    pub fn get(&self, index: usize) -> &ShownPose {
        &self.room[self.slots[index]].pose
    }

    /// Whether contact has changed this player's pose.
    pub fn is_changed(&self, index: usize) -> bool {
        self.room[self.slots[index]].is_changed
    }

    pub fn of(&self, player: PlayerId) -> Option<&ShownPose> {
        self.room.get(player).map(|shown| &shown.pose)
    }

    pub fn edit(&mut self, index: usize) -> &mut Pose {
        let shown = &mut self.room[self.slots[index]];
        shown.is_changed = true;
        &mut shown.pose.0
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
