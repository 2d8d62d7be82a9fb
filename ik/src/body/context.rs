//! What every part of the solve is told about a frame.

use glam::{Quat, Vec3, Vec3A};

use super::input::{Tracker, TrackerSet, VelocityEstimate};
use super::tuning::{HANDS_DOWN, MAX_FRAME_TIME};
use crate::isometry::IsometryA;
use crate::math::{ramp, soft_half};
use crate::{Bone, Role, Side, Skeleton};

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub skeleton: &'a Skeleton,
    pub inputs: &'a TrackerSet,
    pub elapsed: f32,
    pub floor: f32,
    /// The length of a leg and of an arm, in metres.
    pub leg: f32,
    pub arm: f32,
    pub head: IsometryA,
    /// From the head to each wrist, in arm lengths; it shrinks to nothing as its tracker is lost.
    pub hands: [Vec3A; 2],
    /// From 0 to 1, when both hands are tracked.
    pub hand_weight: f32,
    pub motion: VelocityEstimate,
}

impl<'a> Context<'a> {
    pub fn new(
        skeleton: &'a Skeleton,
        inputs: &'a TrackerSet,
        last_head: Option<IsometryA>,
        floor: f32,
        elapsed: f32,
        motion: VelocityEstimate,
    ) -> Self {
        let (leg, arm) = (skeleton.leg_length(Side::Left), skeleton.arm_length(Side::Left));
        let head = inputs[Role::Head].or(|| untracked_head(skeleton, inputs, last_head, floor));
        let [left, right] = [&inputs[Role::LeftHand], &inputs[Role::RightHand]];
        let reach = |hand: &Tracker| {
            ((hand.pose.position - head.position) / arm).clamp_length_max(2.0) * hand.weight
        };
        let (hands, hand_weight) = ([reach(left), reach(right)], left.weight * right.weight);
        Self { skeleton, inputs, elapsed, floor, leg, arm, head, hands, hand_weight, motion }
    }

    /// The neck's rotation on a `trunk` turned like this: half of the way to the head's.
    #[inline]
    pub fn neck_rotation(&self, trunk: Quat) -> Quat {
        let turn = trunk.conjugate() * self.head.rotation;
        trunk * soft_half(turn.xyz().into(), turn.w)
    }

    /// The root of that neck. A nod moves the head round it.
    #[inline]
    pub fn neck(&self, trunk: Quat) -> Vec3A {
        self.head.position
            - self.neck_rotation(trunk) * Vec3A::from(self.skeleton.offset(Bone::Head))
    }

    /// How high the `neck` is, as a share of its height when standing.
    #[inline]
    pub fn stature(&self, neck: Vec3A) -> f32 {
        (neck.y - self.floor) / self.skeleton.rest(Bone::Neck).y.max(self.leg)
    }

    /// From 0 to 1, when both hands are on the floor.
    #[inline]
    pub fn on_hands(&self) -> f32 {
        let higher = self.hands[0].y.max(self.hands[1].y);
        ramp((self.head.position.y - self.floor) / self.arm + higher, HANDS_DOWN) * self.hand_weight
    }
}

/// The seconds that a frame counts for: none if time stands still or runs backwards.
#[inline]
pub(super) fn frame_time(elapsed: f32) -> f32 {
    if elapsed > 0.0 { elapsed.min(MAX_FRAME_TIME) } else { 0.0 }
}

/// Upright on the chest or hips, or else where it last was, or else standing at the origin.
fn untracked_head(
    skeleton: &Skeleton,
    inputs: &TrackerSet,
    last: Option<IsometryA>,
    floor: f32,
) -> IsometryA {
    let rest = skeleton.rest(Bone::Head);
    let standing = IsometryA::default().shifted(rest + Vec3::Y * floor);
    [Role::Hips, Role::Chest].into_iter().fold(last.unwrap_or(standing), |head, role| {
        let Tracker { pose, weight, .. } = inputs[role];
        head.lerp(pose.shifted(rest - skeleton.rest(role.bone())), weight)
    })
}
