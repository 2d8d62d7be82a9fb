//! Where feet belong under a trunk that stands, sits, kneels or lies.

use glam::Vec3A;

use super::Walker;
use super::tuning::*;
use crate::isometry::IsometryA;
use crate::math::{direction, flat, heading, ramp};
use crate::{Bone, Pose, Side};

/// Where the feet would be if they were free to go there.
pub(super) struct Stance {
    /// The way the hips face.
    pub forward: Vec3A,
    /// By side, the hip joint.
    pub hips: [Vec3A; 2],
    /// By side, the point under the ankle at height 0.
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
    pub fn under(walker: &Walker, pose: &Pose) -> Self {
        let Walker { skeleton, leg, seated, .. } = *walker;
        let hips = IsometryA::from(pose[Bone::Hips]);
        let [left, right] = Side::BOTH.map(|side| skeleton.offset(side.upper_leg()));
        let groin = hips.place(left.midpoint(right));
        let back = Vec3A::from(pose[Bone::Neck].position) - groin;
        let forward = direction(heading(hips.rotation), Vec3A::Z).0;
        let height = (groin.y - walker.floor) / leg;
        let crouch = ((skeleton.rest(Bone::LeftUpperLeg).y / leg) - height).clamp(0.0, 0.6);

        let standing = flat(back) * (CENTRE_OF_MASS / leg)
            - walker.acceleration * (BEHIND_BY_ACCELERATION / GRAVITY)
            + forward * (AHEAD + AHEAD_BY_CROUCH * crouch);
        let on_floor = ramp(height, FLOOR_HIPS);
        let sitting = forward * (SEATED_AHEAD + (FLOOR_AHEAD - SEATED_AHEAD) * on_floor);
        let up = direction(back, Vec3A::Y).0;
        let lying = ramp(up.y, LYING_SLOPES) * ramp(height, LYING_HIPS);
        let lain = direction(flat(up), forward).0 * -trailing(walker, height);
        let middle =
            flat(groin) + standing.lerp(sitting, seated.max(on_floor)).lerp(lain, lying) * leg;

        let side = Vec3A::Y.cross(forward);
        let width = WIDTH * (left.x - right.x).abs() + WIDTH_BY_CROUCH * crouch.min(0.3) * leg;
        let speed = walker.velocity.dot(forward).abs() / leg;
        let width = width * (1.0 - NARROWING * ramp(speed, NARROWING_SPEEDS) * (1.0 - lying));
        let stagger = -walker.hand_line.dot(forward) * (1.0 - lying);
        let apart = side * width + forward * (STAGGER * stagger * leg);
        Self {
            forward,
            hips: [hips.place(left), hips.place(right)],
            spots: [middle + apart, middle - apart],
            toes: Side::BOTH.map(|of| (forward + side * (TOES_OUT * of.sign())).normalize()),
            lying,
            crouch: crouch * (1.0 - lying),
        }
    }

    /// How many metres out of place a foot at `spot` counts as.
    pub fn misplacement(&self, side: Side, spot: Vec3A) -> f32 {
        let offset = spot - self.spots[side];
        let excused =
            offset.dot(self.forward).max(0.0) * (SITTING_TOLERANCE * self.crouch).min(0.8);
        (offset - self.forward * excused).length() / (1.0 + CROUCH_TOLERANCE * self.crouch)
    }
}

/// How far legs trail behind hips at this `height`. On all fours the thighs go down to the floor,
/// and only the shins trail.
fn trailing(walker: &Walker, height: f32) -> f32 {
    let thigh = walker.skeleton.length(Bone::LeftUpperLeg) / walker.leg;
    1.0 - thigh + (thigh * thigh - (height - 0.06).powi(2)).max(0.0).sqrt()
}
