//! Where feet belong under a trunk that stands, sits, kneels or lies.

use glam::Vec3A;

use super::moment::Moment;
use super::sense::Frame;
use super::travel::GRAVITY;
use crate::math::{direction, flat, heading, ramp};
use crate::{Bone, Pose, Side};

// Distances are in leg lengths.

/// How far from the hips towards the neck the body's weight lies.
const BALANCE: f32 = 0.3;
/// Feet push the body: they are this far behind it per g of acceleration.
const PUSH: f32 = 0.15;
/// How far ahead of that the ankles stand.
const AHEAD: f32 = -0.04;
/// How much further ahead per leg length that the hips are lowered.
const AHEAD_BY_CROUCH: f32 = 0.1;
/// From the middle to each foot, in widths of the hips; and how much more in a crouch.
const WIDTH: f32 = 0.48;
const WIDTH_BY_CROUCH: f32 = 0.2;
/// The share of that width which a walker gives up, over these speeds a second.
const NARROWING: f32 = 0.45;
const NARROWING_SPEEDS: [f32; 2] = [0.4, 1.2];
/// One foot stands ahead when the other side's hand is, per arm length.
const STAGGER: f32 = 0.07;
/// The tangent of the angle by which toes point outwards.
const TOES_OUT: f32 = 0.15;
/// How far ahead of seated hips the feet are.
const SEATED_AHEAD: f32 = 0.35;
/// The same on the floor, and the hips' heights over which they come to be there.
const FLOOR_AHEAD: f32 = 0.8;
const FLOOR_HIPS: [f32; 2] = [0.24, 0.14];
/// How much more out of place feet may be per leg length that the hips are lowered, and how much
/// more again when they are ahead, as they are when the body backs onto a seat.
const CROUCHED_PATIENCE: f32 = 1.0;
const SEATING_PATIENCE: f32 = 3.0;
/// The share of their length that lying legs cover.
const LYING_REACH: f32 = 1.0;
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
    /// From 0 on the feet to 1 on the knees, belly, side or back.
    pub lying: f32,
    /// How far the hips of a body on its feet are lowered.
    crouch: f32,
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

        let standing = flat(back) * (BALANCE / leg) - now.travel.acceleration * (PUSH / GRAVITY)
            + forward * (AHEAD + AHEAD_BY_CROUCH * crouch);
        let on_floor = ramp(height, FLOOR_HIPS);
        let sitting = forward * (SEATED_AHEAD + (FLOOR_AHEAD - SEATED_AHEAD) * on_floor);
        let up = direction(back, Vec3A::Y).0;
        let lying = ramp(up.y, LYING_SLOPES) * ramp(height, LYING_HIPS);
        let lain = direction(flat(up), forward).0 * -trailing(now, height);
        let middle =
            flat(groin) + standing.lerp(sitting, seated.max(on_floor)).lerp(lain, lying) * leg;

        let side = Vec3A::Y.cross(forward);
        let width = WIDTH * (left.x - right.x).abs() + WIDTH_BY_CROUCH * crouch.min(0.3) * leg;
        let speed = now.travel.velocity.dot(forward).abs() / leg;
        let width = width * (1.0 - NARROWING * ramp(speed, NARROWING_SPEEDS) * (1.0 - lying));
        let stagger = (now.hands[1] - now.hands[0]).dot(forward) * now.hand_weight * (1.0 - lying);
        let apart = side * width + forward * (STAGGER * stagger * leg);
        Self {
            forward,
            spots: [middle + apart, middle - apart],
            toes: Side::BOTH.map(|of| (forward + side * (TOES_OUT * of.sign())).normalize()),
            lying,
            crouch: crouch * (1.0 - lying),
        }
    }

    /// How many metres out of place a foot at `spot` counts as.
    pub fn strain(&self, side: Side, spot: Vec3A) -> f32 {
        let offset = spot - self.spots[side];
        let excused = offset.dot(self.forward).max(0.0) * (SEATING_PATIENCE * self.crouch).min(0.8);
        (offset - self.forward * excused).length() / (1.0 + CROUCHED_PATIENCE * self.crouch)
    }
}

/// How far legs trail behind hips at this `height`. On all fours the thighs go down to the floor,
/// and only the shins trail.
fn trailing(now: &Moment, height: f32) -> f32 {
    let thigh = now.skeleton.length(Bone::LeftUpperLeg) / now.leg;
    LYING_REACH * (1.0 - thigh + (thigh * thigh - (height - 0.06).powi(2)).max(0.0).sqrt())
}
