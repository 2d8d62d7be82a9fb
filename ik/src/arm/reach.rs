use glam::{Quat, Vec3, Vec3A};

use super::Bones;
use crate::math::{direction, reject, small_turn, smoothstep};
use crate::{Bone, Pose, Side, Skeleton};

/// The share of its length up to which an arm meets its target exactly. Past it the wrist lags,
/// because the elbow of an arm that straightens at a steady pace snaps shut.
pub(super) const EXACT: f32 = 0.95;
/// How far a clavicle moves the shoulder, in arm lengths.
const SHRUG: f32 = 0.13;
/// The furthest that it turns, in radians.
const SWING: f32 = 0.7;

/// The ball in which a palm can be put. At its very edge a bent wrist can leave it a little short.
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
        Self {
            centre: swing_clavicle(skeleton, pose, side, target.into(), 1.0).1.into(),
            radius: radius(skeleton, side),
        }
    }

    /// How many metres `point` lies outside; negative inside.
    pub fn excess(&self, point: Vec3) -> f32 {
        point.distance(self.centre) - self.radius
    }
}

#[inline]
pub(super) fn radius(skeleton: &Skeleton, side: Side) -> f32 {
    let bones = Bones::of(skeleton, side);
    EXACT * bones.length() + 0.65 * bones.palm.x.abs()
}

/// The furthest that the clavicle moves the shoulder, in metres.
#[inline]
pub(super) fn shrug_travel(skeleton: &Skeleton, side: Side) -> f32 {
    (SHRUG * skeleton.arm_length(side)).min(SWING * skeleton.length(side.shoulder()))
}

/// How far the wrist goes towards a target at `distance`. A pose's own `extension` is left alone.
#[inline]
pub(super) fn ease(distance: f32, extension: f32, length: f32) -> f32 {
    let start = extension.max(EXACT * length);
    let (over, room) = (distance - start, (0.997 * length - start).max(1e-6));
    if over > 0.0 { start + over * room / (over * over + room * room).sqrt() } else { distance }
}

/// The clavicle's rotation and the shoulder's position for a palm that has moved by `shift` metres.
#[inline]
pub(super) fn shrug(
    skeleton: &Skeleton,
    pose: &Pose,
    side: Side,
    palm: Vec3A,
    shift: f32,
) -> (Quat, Vec3A) {
    let extension = palm.distance(pose[side.upper_arm()].position.into()) / radius(skeleton, side);
    let effort =
        smoothstep((extension - 0.65) / 0.4).min(shift / (SHRUG * skeleton.arm_length(side)));
    swing_clavicle(skeleton, pose, side, palm, effort)
}

#[inline]
fn swing_clavicle(
    skeleton: &Skeleton,
    pose: &Pose,
    side: Side,
    target: Vec3A,
    effort: f32,
) -> (Quat, Vec3A) {
    let clavicle = pose[side.shoulder()];
    let (pivot, shoulder) =
        (Vec3A::from(clavicle.position), Vec3A::from(pose[side.upper_arm()].position));
    let (along, length) = direction(shoulder - pivot, Vec3A::ZERO);
    let mut pull = reject(direction(target - shoulder, Vec3A::ZERO).0, along);
    // Shoulders rise much further than they drop.
    let up = pose[Bone::UpperChest].rotation * Vec3A::Y;
    pull -= up * (0.6 * pull.dot(up).min(0.0));
    let angle = effort * shrug_travel(skeleton, side) / length.max(1e-6);
    let turn = small_turn(along.cross(pull) * angle);
    (turn * clavicle.rotation, pivot + turn * (shoulder - pivot))
}
