//! Where people put an elbow, given the hand.

use glam::{Quat, Vec3, Vec3A};

use crate::Side;
use crate::math::{direction, reject};

// For a left arm in the chest's frame, fitted to motion capture and to a few poses that it lacks.

/// Where the elbow tends with the wrist on the shoulder, and how that changes per arm length that
/// the wrist is outwards, up and forwards. It is along the arm, and so says nothing, only for a
/// wrist straight through the chest or straight behind.
const TENDENCY: [f32; 3] = [0.4, -0.23, -0.34];
const BY_OUTWARD: [f32; 3] = [-0.43, -0.38, -0.46];
const BY_UPWARD: [f32; 3] = [0.2, 0.31, 0.59];
const BY_FORWARD: [f32; 3] = [-0.17, -0.37, 0.14];
/// Where the elbow tends in the hand's frame: behind a wrist that is nearly straight.
const BY_HAND: [f32; 3] = [-0.97, 0.17, -0.14];
/// The tangent of the furthest that the hand's rotation swivels the elbow. Wrists do bend, and a
/// controller may be held anyhow: it must never turn an elbow inside out.
const MOST_BY_HAND: f32 = 1.2;

/// The unit direction in which an elbow naturally sticks out, square to the line from the shoulder
/// to the wrist. It suits [`TwoBone::pole`](crate::TwoBone::pole).
///
/// Everything is in the chest's frame: `wrist` is measured from the shoulder in arm lengths, and
/// `hand` is the hand's normalised rotation.
#[inline]
pub fn elbow_direction(side: Side, wrist: Vec3, hand: Quat) -> Vec3 {
    let mirror = Vec3A::new(side.sign(), 1.0, 1.0);
    let (axis, reach) = direction(wrist.into(), Vec3A::Z);
    let left = axis * mirror * reach.min(1.0);
    let tendency = Vec3A::from(TENDENCY)
        + Vec3A::from(BY_OUTWARD) * left.x
        + Vec3A::from(BY_UPWARD) * left.y
        + Vec3A::from(BY_FORWARD) * left.z;
    let (out, sureness) = direction(reject(tendency * mirror, axis), axis.any_orthonormal_vector());
    let sideways = axis.cross(out);
    let pull = hand * (Vec3A::from(BY_HAND) * mirror);
    let swivel = pull.dot(sideways) / (sureness + pull.dot(out).max(0.0) + 1e-6);
    (out + sideways * swivel.clamp(-MOST_BY_HAND, MOST_BY_HAND)).normalize().into()
}
