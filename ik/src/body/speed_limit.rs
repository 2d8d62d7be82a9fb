//! Keeps joints from jumping where the solve is singular, such as with a hand on its own shoulder
//! or a head upside down under the hips. Ordinary motion stays below the limit.

use std::ops::RangeInclusive;

use super::tuning::*;
use super::{Context, Lock};
use crate::{Bone, Isometry, Pose, Role, Side};

/// Whether each chain of bones was held back in the last frame.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SpeedLimit {
    trunk: bool,
    arms: [bool; 2],
    legs: [bool; 2],
}

impl SpeedLimit {
    /// Limits the spine. The head stays where it was solved, unless the hips are locked.
    #[inline]
    pub fn trunk(&mut self, cx: &Context, lock: Lock, last: &Pose, pose: &mut Pose) {
        let head = pose[Bone::Head].position;
        let trackers = [Role::Head, Role::Hips, Role::Chest];
        let free = if lock == Lock::Hips { 1.0 - cx.inputs[Role::Hips].weight } else { 1.0 };
        let chain = Chain::new(cx, Bone::Hips..=Bone::Head, &trackers, self.trunk);
        self.trunk = chain.limit(cx, last, pose, |pose| {
            pose.transform(Isometry::at((head - pose[Bone::Head].position) * free));
        });
    }

    /// Limits the arm and the leg on one side.
    #[inline]
    pub fn limbs(&mut self, cx: &Context, side: Side, last: &Pose, pose: &mut Pose) {
        let arm = [Role::Head, Role::Chest, Role::hand(side), Role::elbow(side)];
        let arm =
            Chain::new(cx, side.shoulder()..=side.hand(), &arm, self.arms[side] || self.trunk);
        self.arms[side] = arm.limit(cx, last, pose, |_| ());
        let leg = [Role::Head, Role::Hips, Role::foot(side), Role::knee(side)];
        let leg =
            Chain::new(cx, side.upper_leg()..=side.toes(), &leg, self.legs[side] || self.trunk);
        self.legs[side] = leg.limit(cx, last, pose, |_| ());
    }
}

/// Bones that are limited together.
struct Chain {
    bones: &'static [Bone],
    /// In leg lengths a second, whatever its trackers do.
    speed: f32,
    /// The metres that its trackers' motion adds to a joint's allowance in this frame.
    earned: f32,
    /// The metres that a radian counts for.
    lever: f32,
}

impl Chain {
    /// `is_lagging` if it was held back in the last frame, or hangs from a trunk that is.
    #[inline]
    fn new(cx: &Context, bones: RangeInclusive<Bone>, trackers: &[Role], is_lagging: bool) -> Self {
        let is_guessed = trackers.iter().any(|&role| cx.inputs[role].is_guessed());
        let is_unsure = is_guessed || is_lagging;
        let gain = if is_unsure { UNSURE_SPEED_GAIN } else { MAX_SPEED_GAIN };
        // A trunk swings the limbs, so its turn counts for more. It always keeps up with its tracker's.
        let (lever, turn_gain) = match bones.start() {
            Bone::Hips if is_unsure => (UNSURE_TRUNK_LEVER, 1.0),
            _ => (TURN_LEVER, gain),
        };
        let speed = match bones.start() {
            Bone::Hips => MAX_TRUNK_SPEED,
            _ if is_guessed => GUESSED_JOINT_SPEED,
            _ => MAX_JOINT_SPEED,
        };
        let bones = &Bone::ALL[*bones.start() as usize..=*bones.end() as usize];
        let lever = lever * cx.leg;
        let earns =
            |&role: &Role| gain * cx.inputs[role].step + turn_gain * lever * cx.inputs[role].turn;
        Self { bones, speed, earned: trackers.iter().map(earns).fold(0.0, f32::max), lever }
    }

    /// Holds it back towards the `last` pose if it moved too fast, and says whether it did. Its
    /// first joint stays unless `settle` moves it, and its bones keep their lengths.
    #[inline]
    fn limit(
        &self,
        cx: &Context,
        last: &Pose,
        pose: &mut Pose,
        settle: impl Fn(&mut Pose),
    ) -> bool {
        let root = self.bones[0];
        // The trunk hangs from the head.
        let anchor = if root == Bone::Hips { Bone::Head } else { root };
        let root_step = pose[anchor].position - last[anchor].position;
        // What the trunk has used of the allowance is not there for a limb.
        let free = self.speed * cx.leg * cx.elapsed;
        let allowed =
            free - (root_step.length() - self.earned).clamp(0.0, 0.6 * free) + self.earned;
        // Joints move on arcs, so one blend may not be enough.
        for blends in 0..3 {
            let squared_step = |&bone: &Bone| {
                let step = pose[bone].position - last[bone].position;
                let squared_angle =
                    8.0 * (1.0 - pose[bone].rotation.dot(last[bone].rotation).abs());
                // A joint is calm if it keeps still either in the room or on its body.
                let moved = step.length_squared().min(step.distance_squared(root_step));
                moved.max(squared_angle * self.lever * self.lever)
            };
            let squared = self.bones.iter().map(squared_step).fold(0.0, f32::max);
            if squared <= allowed * allowed {
                return blends > 0;
            }
            let share = allowed / squared.sqrt();
            for &bone in self.bones {
                pose[bone].rotation =
                    last[bone].rotation.slerp(pose[bone].rotation, share).normalize();
                if let Some(parent) = bone.parent().filter(|_| bone != root) {
                    pose[bone].position = pose[parent] * cx.skeleton.offset(bone);
                }
            }
            settle(pose);
        }
        true
    }
}
