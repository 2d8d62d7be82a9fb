//! Where feet belong under a trunk that stands, sits, kneels or lies.

use glam::{Quat, Vec3A};

use super::Moment;
use super::sense::Frame;
use crate::math::{direction, flat, heading, ramp};
use crate::{Bone, Pose, Side};

// Distances are in leg lengths.

/// How far from the hips towards the neck the body's weight lies.
const BALANCE: f32 = 0.3;
/// Feet push the body: they are this far behind it per g of acceleration.
const PUSH: f32 = 0.3;
/// How far ahead of that the ankles stand.
const AHEAD: f32 = -0.04;
/// How much further ahead per leg length that the hips are lowered.
const AHEAD_BY_CROUCH: f32 = 0.1;
/// From the middle to each foot, in widths of the hips; and how much more in a crouch.
const WIDTH: f32 = 0.5;
const WIDTH_BY_CROUCH: f32 = 0.2;
/// One foot stands ahead when the other side's hand is, per arm length.
const STAGGER: f32 = 0.05;
/// The tangent of the angle by which toes point outwards.
const TOES_OUT: f32 = 0.15;
/// How far ahead of seated hips the feet are.
const SEATED_AHEAD: f32 = 0.35;
/// How much more out of place feet may be in a crouch.
const CROUCHED_PATIENCE: f32 = 1.0;
/// The share of their length that lying legs cover.
const LYING_REACH: f32 = 0.92;
/// The sines of the trunk's slope, and the hips' heights, over which the body comes to lie.
const LYING_SLOPES: [f32; 2] = [0.65, 0.4];
const LYING_HIPS: [f32; 2] = [0.75, 0.55];

/// Where the feet would be if they were free to go there.
pub(super) struct Stance {
    /// The way the hips face.
    pub forward: Vec3A,
    /// By side, under each ankle on the floor's plan.
    pub spots: [Vec3A; 2],
    /// By side, the way each foot points.
    pub toes: [Vec3A; 2],
    /// Scales how far out of place a foot may be.
    pub patience: f32,
    /// From 0 on the feet to 1 on the knees, belly, side or back.
    pub lying: f32,
    pub lying_foot: Quat,
}

impl Stance {
    /// The stance under the trunk of `pose`.
    pub fn under(now: &Moment, pose: &Pose, seated: f32) -> Self {
        let Moment { skeleton, leg, .. } = *now;
        let hips = Frame::from(pose[Bone::Hips]);
        let [left, right] = Side::BOTH.map(|side| skeleton.offset(side.upper_leg()));
        let groin = hips.place(left.midpoint(right));
        let back = Vec3A::from(pose[Bone::Neck].position) - groin;
        let forward = direction(heading(hips.rotation), Vec3A::Z).0;
        let height = (groin.y - now.floor) / leg;
        let crouch = ((skeleton.rest(Bone::LeftUpperLeg).y / leg) - height).clamp(0.0, 0.6);

        let on_floor = ramp(height, [0.24, 0.14]);
        let ahead = AHEAD + AHEAD_BY_CROUCH * crouch;
        let sitting = forward * (SEATED_AHEAD + (0.8 - SEATED_AHEAD) * on_floor) * leg;
        let standing = (flat(back) * BALANCE - now.acceleration * (PUSH * leg / 9.8)
            + forward * (ahead * leg))
            .lerp(sitting, seated.max(on_floor));

        let up = direction(back, Vec3A::Y).0;
        let lying = ramp(up.y, LYING_SLOPES) * ramp(height, LYING_HIPS);
        // Kneeling, the thighs go down to the floor and only the shins trail.
        let thigh = skeleton.length(Bone::LeftUpperLeg) / leg;
        let trailing = 1.0 - thigh + (thigh * thigh - (height - 0.06).powi(2)).max(0.0).sqrt();
        let lain = direction(flat(up), forward).0 * (-trailing * LYING_REACH * leg);
        let middle = flat(groin) + standing.lerp(lain, lying);

        let side = Vec3A::Y.cross(forward);
        let stagger = (now.hands[1] - now.hands[0]).dot(forward) * now.hand_weight * (1.0 - lying);
        let apart = side
            * (WIDTH * (left.x - right.x).abs() + WIDTH_BY_CROUCH * crouch.min(0.3) * leg)
            + forward * (STAGGER * stagger * leg);
        Self {
            forward,
            spots: [middle + apart, middle - apart],
            toes: Side::BOTH.map(|of| (forward + side * (TOES_OUT * of.sign())).normalize()),
            patience: 1.0 + CROUCHED_PATIENCE * crouch * (1.0 - lying),
            lying,
            // Toes point, as they do when they bear no weight.
            lying_foot: hips.rotation * Quat::from_xyzw(0.38, 0.0, 0.0, 0.925),
        }
    }
}
