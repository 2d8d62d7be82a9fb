//! Moves the open hands that something solid stops, or that a high five draws, in the placed poses.
//!
//! A nudge sets in continuously, so it needs no blend. Later stages take the nudged hand for the
//! player's own.

use glam::Vec3;
use handfast_ik::{Arm, ArmMemory, Isometry, Pose, Side};

use crate::Target;
use crate::per_player::PerHand;
use crate::poses::PlacedPoses;
use crate::snapshot::{HandIndex, Snapshot};
use crate::targets::MAX_FREE_SHIFT;

/// Any weight at all moves the palm all the way, and leaves the wrist as it is.
const LEAST_WEIGHT: f32 = 0.01;

/// What one hand is asked for in one frame. One that asks for nothing says that the hand may be
/// nudged at any moment, so that its momentum is known by then.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Nudge {
    /// From the placed palm to where it is wanted, in world space.
    pub offset: Vec3,
    /// The way that the palm is to face, and how much, from 0 to 1.
    pub normal: Vec3,
    pub weight: f32,
    /// What the fingers lie on.
    pub surface: Option<Target>,
}

#[derive(Debug, Default)]
pub(super) struct Nudges {
    wanted: PerHand<Option<Nudge>>,
    moved: PerHand<Option<MovedArm>>,
}

#[derive(Clone, Copy, Debug)]
struct MovedArm {
    memory: ArmMemory,
    /// Its bones without the nudge.
    bones: [Isometry; 3],
}

impl Nudges {
    pub fn reset(&mut self, snapshot: Snapshot) {
        self.wanted.reset(snapshot);
        self.moved.align(snapshot);
    }

    /// An arm's three bones as they were placed, before any nudge.
    pub fn unmoved(&self, hand: HandIndex, placed: &Pose) -> [Isometry; 3] {
        let moved = self.moved[hand].as_ref().filter(|_| self.wanted[hand].is_some());
        moved.map_or_else(|| bones(placed, hand.side), |it| it.bones)
    }

    pub fn get(&self, hand: HandIndex) -> Option<&Nudge> {
        self.wanted[hand].as_ref()
    }

    pub fn offset(&self, hand: HandIndex) -> Vec3 {
        self.get(hand).map_or(Vec3::ZERO, |it| it.offset)
    }

    /// Adds the offset to any that the hand has. The turn with more weight wins.
    pub fn add(&mut self, hand: HandIndex, nudge: Nudge) {
        let known = self.wanted[hand].get_or_insert_default();
        let offset = (known.offset + nudge.offset).clamp_length_max(MAX_FREE_SHIFT);
        *known = Nudge { offset, ..if nudge.weight > known.weight { nudge } else { *known } };
    }

    pub fn apply(&mut self, snapshot: Snapshot, placed: &mut PlacedPoses) {
        for hand @ HandIndex { player, side } in snapshot.hands() {
            let nudge = self.wanted[hand].filter(|it| it.offset != Vec3::ZERO || it.weight > 0.0);
            let Some(Nudge { offset, normal, weight, .. }) = nudge else {
                self.moved[hand] = None;
                continue;
            };
            let (skeleton, pose) =
                (snapshot.players[player].skeleton, placed.edit(snapshot, player));
            let (mut memory, bones) =
                (self.moved[hand].map(|it| it.memory).unwrap_or_default(), bones(pose, side));
            let mut arm = Arm::new(
                skeleton,
                side,
                pose.palm(skeleton, side).position + offset,
                snapshot.elapsed,
            );
            (arm.weight, arm.shrug) = (weight.max(LEAST_WEIGHT), weight);
            let arm = arm.place(pose, &memory);
            arm.finish(
                if weight > 0.0 { arm.facing(normal) } else { arm.posed() },
                pose,
                &mut memory,
            );
            self.moved[hand] = Some(MovedArm { memory, bones });
        }
    }
}

fn bones(pose: &Pose, side: Side) -> [Isometry; 3] {
    [side.upper_arm(), side.lower_arm(), side.hand()].map(|bone| pose[bone])
}
