use glam::{Quat, Vec3, Vec3A};

use super::tuning::{EXACT_REACH, MAX_EXTENSION, SHOULDER_TRAVEL, SHRUG_REACH};
use crate::limb::Clavicle;
use crate::math::{at_most, direction, ramp, rotate, soft_limit};
use crate::{Bone, Pose, Side, Skeleton};

/// The sphere in which a palm can be put. At its very edge a bent wrist can leave it a little short.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reach {
    /// The shoulder joint, in the pose's space.
    pub centre: Vec3,
    /// In metres.
    pub radius: f32,
}

impl Reach {
    /// The reach of an arm whose clavicle does all it can to help towards `target`.
    pub fn towards(skeleton: &Skeleton, pose: &Pose, side: Side, target: Vec3) -> Self {
        let shoulder = Vec3A::from(pose[side.upper_arm()].position);
        let way = direction(Vec3A::from(target) - shoulder, Vec3A::ZERO).0;
        let centre = swing_clavicle(skeleton, pose, side, way).1.into();
        Self { centre, radius: radius(skeleton, side) }
    }

    /// How far from its shoulder an arm can put the palm, in metres.
    #[inline]
    pub fn radius(skeleton: &Skeleton, side: Side) -> f32 {
        radius(skeleton, side)
    }

    /// How many metres `point` lies outside; negative inside.
    pub fn excess(&self, point: Vec3) -> f32 {
        point.distance(self.centre) - self.radius
    }
}

#[inline]
pub(super) fn radius(skeleton: &Skeleton, side: Side) -> f32 {
    EXACT_REACH * skeleton.arm_length(side) + 0.65 * skeleton.hand(side).palm.x.abs()
}

/// The furthest that the clavicle moves the shoulder, in metres.
#[inline]
pub(super) fn shrug_travel(skeleton: &Skeleton, side: Side) -> f32 {
    (SHOULDER_TRAVEL * skeleton.arm_length(side))
        .min(Clavicle::travel(skeleton.length(side.shoulder())))
}

/// How far the wrist goes towards a target at `distance`. It lags near full extension, or
/// the elbow would snap straight. A pose's own `extension` is left alone.
#[inline]
pub(super) fn ease(distance: f32, extension: f32, length: f32) -> f32 {
    let start = extension.max(EXACT_REACH * length);
    let room = (MAX_EXTENSION * length - start).max(0.0);
    if distance > start { start + soft_limit(distance - start, room) } else { distance }
}

/// The clavicle's rotation and the shoulder's position for a palm that has moved by `shift` metres.
#[inline(always)]
pub(super) fn shrug(
    skeleton: &Skeleton,
    pose: &Pose,
    side: Side,
    palm: Vec3A,
    shift: f32,
    amount: f32,
) -> (Quat, Vec3A) {
    let shoulder = Vec3A::from(pose[side.upper_arm()].position);
    let (way, distance) = direction(palm - shoulder, Vec3A::ZERO);
    let need = ramp(distance, SHRUG_REACH.map(|share| share * radius(skeleton, side)));
    let effort = at_most(need, shift * (SHOULDER_TRAVEL * skeleton.arm_length(side)).recip());
    if effort == 0.0 {
        return (pose[side.shoulder()].rotation, shoulder);
    }
    swing_clavicle(skeleton, pose, side, way * (effort * amount))
}

/// The same for a `pull` on the shoulder, which has all of its travel at a length of 1.
#[inline(always)]
fn swing_clavicle(skeleton: &Skeleton, pose: &Pose, side: Side, pull: Vec3A) -> (Quat, Vec3A) {
    let (posed, shoulder) = (pose[side.shoulder()], Vec3A::from(pose[side.upper_arm()].position));
    let bone = shoulder - Vec3A::from(posed.position);
    let mut clavicle = Clavicle::new(bone, skeleton.arm_length(side));
    clavicle.pull(pull * shrug_travel(skeleton, side));
    let (turn, moved) = clavicle.turn(rotate(pose[Bone::UpperChest].rotation, Vec3A::Y));
    (turn * posed.rotation, shoulder + moved)
}
