use glam::Vec3;

use super::reach::{radius, shrug_travel};
use super::tuning::*;
use crate::math::{small_turn, smoothstep};
use crate::{Bone, Isometry, Pose, Side, Skeleton, Spring};

/// The neck's share in undoing the turn. The head undoes the rest, and keeps looking where it did.
const NECK_SHARE: f32 = 0.4;

/// A body's bend and twist towards what its hands cannot comfortably reach. The hips and legs
/// stay, and the head keeps looking where it did. The default is upright.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lean(Spring<Vec3>);

impl Lean {
    /// Leans `pose` for one frame of `elapsed` seconds. `targets` has, by [`Side`], where each palm
    /// is wanted; without any the body straightens.
    pub fn towards(
        &mut self,
        targets: [Option<Vec3>; 2],
        skeleton: &Skeleton,
        pose: &mut Pose,
        elapsed: f32,
    ) {
        let back = Back::new(skeleton, pose);
        let turns = Side::BOTH
            .map(|side| targets[side].map_or(Vec3::ZERO, |target| back.turn_for(side, target)));
        // Kept in the frame of the hips, so that it turns with them.
        let hips = pose[Bone::Hips].rotation;
        let wanted = hips.conjugate() * back.limit(turns[0] + turns[1]);
        let next = self.0.value.move_towards(wanted, MAX_LEAN_SPEED * LEAN_LAG);
        if self.0.follow(next, LEAN_LAG, elapsed).length_squared() < 1e-10 && wanted == Vec3::ZERO {
            *self = Self::default();
            return;
        }
        let turn = back.limit(hips * self.0.value);
        let gaze = pose[Bone::Head].rotation;
        let [waist, chest, neck] = [
            (Bone::Spine, 1.0 - CHEST_SHARE),
            (Bone::Chest, CHEST_SHARE),
            (Bone::Neck, -NECK_SHARE),
        ]
        .map(|(joint, share)| {
            let (pivot, turn) = (pose[joint].position, small_turn((turn * share).into()));
            Isometry::new(pivot - turn * pivot, turn)
        });
        // All three turn about one axis, so each may pivot where its joint was before the others.
        let (chest, neck) = (waist * chest, waist * chest * neck);
        pose[Bone::Spine] = waist * pose[Bone::Spine];
        pose.transform_bones(Bone::Chest..=Bone::UpperChest, chest);
        pose.transform_bones(Bone::Neck..=Bone::Head, neck);
        pose.transform_bones(Bone::LeftShoulder..=Bone::RightHand, chest);
        pose[Bone::Head].rotation = gaze;
    }

    /// Whether nothing is left of the lean.
    pub fn is_upright(&self) -> bool {
        *self == Self::default()
    }
}

/// The body before it leans. A turn is an axis, scaled by an angle in radians.
struct Back<'a> {
    skeleton: &'a Skeleton,
    pose: &'a Pose,
    /// The one point about which the shoulders seem to turn.
    pivot: Vec3,
}

impl<'a> Back<'a> {
    fn new(skeleton: &'a Skeleton, pose: &'a Pose) -> Self {
        let pivot = pose[Bone::Spine].position.lerp(pose[Bone::Chest].position, CHEST_SHARE);
        Self { skeleton, pose, pivot }
    }

    /// How many metres the lean may move a shoulder.
    fn travel(&self, side: Side) -> f32 {
        let both = (LEAN_TRAVEL * self.skeleton.arm_length(side)).min(MAX_LEAN_TRAVEL);
        (both - shrug_travel(self.skeleton, side)).max(0.3 * both)
    }

    fn lever(&self, side: Side) -> Vec3 {
        self.pose[side.upper_arm()].position - self.pivot
    }

    /// The turn that helps one hand to `target`. None is needed where the pose has the hand.
    fn turn_for(&self, side: Side, target: Vec3) -> Vec3 {
        let Self { skeleton, pose, .. } = *self;
        let (travel, lever) = (self.travel(side), self.lever(side));
        let arm = target - pose[side.upper_arm()].position;
        let moved = target.distance(pose.palm(skeleton, side).position) / travel;
        let need = arm.length() - COMFORTABLE_REACH * radius(skeleton, side);
        let effort = smoothstep(need / (LEAN_RAMP * travel)).min(moved);
        // A target in line with the waist and the shoulder gains nothing from a bend.
        let axis = lever.cross(arm.normalize_or_zero());
        let gain = axis.length().max(0.6 * lever.length()).max(1e-3);
        // The body backs away from a target that is too near the shoulder.
        let crowded = (ELBOW_ROOM * skeleton.arm_length(side) - arm.length()).max(0.0);
        let retreat = crowded.min(arm.length() * 2.0).min(moved * travel);
        let bend = axis * ((effort * travel - retreat) / (gain * gain));

        // An arm that reaches across the body would cut through the chest, if that did not turn.
        let chest = pose[Bone::UpperChest];
        let seen = chest.local(target).with_y(0.0);
        let across = -side.sign() * seen.x / seen.length().max(0.3 * skeleton.arm_length(side));
        let twist = MAX_TWIST * smoothstep(across + TWIST_LEAD).min(moved) * (1.0 - effort);
        bend - chest.rotation * Vec3::Y * (twist * side.sign())
    }

    /// As much of `turn` as a back can do, and as keeps both shoulders within their travel.
    fn limit(&self, turn: Vec3) -> Vec3 {
        let [left, right] =
            Side::BOTH.map(|side| turn.cross(self.lever(side)).length() / self.travel(side));
        turn / left.max(right).max(turn.length() / MAX_BEND).max(1.0)
    }
}
