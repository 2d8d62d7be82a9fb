//! The natural direction of an elbow, given the hand.

use glam::{Mat3A, Quat, Vec3, Vec3A};

use super::tuning::*;
use crate::Side;
use crate::math::{direction, reject, unit_across};

/// The unit direction in which an elbow naturally points, perpendicular to the line from the shoulder
/// to the wrist. It suits [`TwoBone::pole`](crate::TwoBone::pole).
///
/// Everything is in the chest's frame: `wrist` is measured from the shoulder in arm lengths, and
/// `hand` is the hand's normalised rotation.
pub fn elbow_direction(side: Side, wrist: Vec3, hand: Quat) -> Vec3 {
    let (axis, reach) = direction(wrist.into(), Vec3A::Z);
    natural_elbow(side, axis, reach.min(1.0), hand).into()
}

/// The same for a wrist that is `reach` arm lengths, at most 1, along the unit vector `axis`.
#[inline(always)]
pub(crate) fn natural_elbow(side: Side, axis: Vec3A, reach: f32, hand: Quat) -> Vec3A {
    let tendency = elbow_by_position(side, axis * reach);
    let (out, sideways) = (reject(tendency, axis), axis.cross(tendency));

    let pull = pull_of_hand(side, axis, reach, hand);
    let keep = sideways.length_squared() + pull.dot(out).max(0.0);
    let swivel = pull.dot(sideways).min(MAX_SWIVEL_BY_HAND * keep).max(-MAX_SWIVEL_BY_HAND * keep);
    unit_across(axis, out * keep + sideways * swivel)
}

/// The elbow's direction from the `wrist`'s position alone, neither unit nor perpendicular to the arm.
#[inline(always)]
pub(crate) fn elbow_by_position(side: Side, wrist: Vec3A) -> Vec3A {
    let mirror = Vec3A::new(side.sign(), 1.0, 1.0);
    let left = wrist * mirror;
    let by_offset =
        ELBOW_BY_OUTWARD * left.x + ELBOW_BY_UPWARD * left.y + ELBOW_BY_FORWARD * left.z;
    (ELBOW_BASE + by_offset) * mirror
}

/// The elbow direction that would strain the wrist least.
#[inline(always)]
fn pull_of_hand(side: Side, axis: Vec3A, reach: f32, hand: Quat) -> Vec3A {
    let hand = Mat3A::from_quat(hand);
    let (fingers, thumb) = (hand.x_axis * side.sign(), hand.z_axis);
    // About the cosine and sine of the angle between the forearm and the axis.
    let cos = 0.98 * reach;
    let sin = (1.0 - cos * cos).sqrt();
    let misfit = fingers.dot(axis) - cos;
    let strain = fingers * STRAIGHT_WRIST_WEIGHT + thumb * (SIDEWAYS_BEND_WEIGHT * thumb.dot(axis));
    (strain * sin + thumb * TWIST_WEIGHT) / (-1.0 - MISFIT_FALLOFF * misfit * misfit)
}
