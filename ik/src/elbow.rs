//! Where people put an elbow, given the hand.

use glam::{Mat3A, Quat, Vec3, Vec3A};

use crate::Side;
use crate::math::{direction, reject, unit_across};

// For a left arm in the chest's frame, fitted to motion capture and to a few poses that it lacks.

/// Where the elbow tends with the wrist on the shoulder, and how that changes per arm length that
/// the wrist is outwards, up and forwards. It is along the arm, and so says nothing, only for a
/// wrist straight through the chest or straight behind.
const TENDENCY: [f32; 3] = [0.28, -0.21, -0.1];
const BY_OUTWARD: [f32; 3] = [-0.17, -0.1, -0.34];
const BY_UPWARD: [f32; 3] = [0.22, 0.0, 0.43];
const BY_FORWARD: [f32; 3] = [0.05, -0.3, 0.17];
/// How strongly the elbow tends to where the wrist is straight, to where it at least does not bend
/// sideways, which it does least, and to where the forearm is not twisted.
const STRAIGHT_WRIST: f32 = 1.7;
const STIFF_SIDEWAYS: f32 = 0.8;
const EASY_TWIST: f32 = 0.26;
/// How quickly a hand loses its say once no elbow would leave its wrist straight.
const DOUBT: f32 = 10.0;
/// The tangent of the furthest that the hand's rotation swivels the elbow. Wrists do bend, and a
/// controller may be held anyhow: it must never turn an elbow inside out.
const MOST_BY_HAND: f32 = 1.2;

/// The unit direction in which an elbow naturally sticks out, square to the line from the shoulder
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
    let mirror = Vec3A::new(side.sign(), 1.0, 1.0);
    let left = axis * mirror * reach;
    let tendency = Vec3A::from(TENDENCY)
        + Vec3A::from(BY_OUTWARD) * left.x
        + (Vec3A::from(BY_UPWARD) * left.y + Vec3A::from(BY_FORWARD) * left.z);
    let tendency = tendency * mirror;
    let (out, sideways) = (reject(tendency, axis), axis.cross(tendency));

    let pull = pull_of_hand(side, axis, reach, hand);
    let keep = sideways.length_squared() + pull.dot(out).max(0.0);
    let swivel = pull.dot(sideways).min(MOST_BY_HAND * keep).max(-MOST_BY_HAND * keep);
    unit_across(axis, out * keep + sideways * swivel)
}

/// Where the wrist would like the elbow to be.
#[inline(always)]
fn pull_of_hand(side: Side, axis: Vec3A, reach: f32, hand: Quat) -> Vec3A {
    let hand = Mat3A::from_quat(hand);
    let (fingers, thumb) = (hand.x_axis * side.sign(), hand.z_axis);
    // About the cosine and sine of the angle between the forearm and the axis.
    let cos = 0.98 * reach;
    let sin = (1.0 - cos * cos).sqrt();
    let misfit = fingers.dot(axis) - cos;
    let strain = fingers * STRAIGHT_WRIST + thumb * (STIFF_SIDEWAYS * thumb.dot(axis));
    (strain * sin + thumb * EASY_TWIST) / (-1.0 - DOUBT * misfit * misfit)
}
