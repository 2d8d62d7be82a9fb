//! The few points of a body that placement judges, and their velocities.

use glam::Vec3;
use handfast_ik::{Arm, Bone, Capsule, Reach, Side, Spring};

use super::tuning::*;
use crate::poses::PlacedPose;

/// The bones whose collision capsules keep two bodies apart.
const TRUNK: [Bone; 5] = [Bone::Hips, Bone::Spine, Bone::Chest, Bone::UpperChest, Bone::Head];

/// A ball, stretched by `half_width` to both sides.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slice {
    pub centre: Vec3,
    /// In metres a second.
    pub velocity: Vec3,
    pub half_width: Vec3,
    pub radius: f32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ArmOutline {
    pub shoulder: Vec3,
    pub palm: Vec3,
    /// In metres a second.
    pub palm_velocity: Vec3,
    /// How far from the shoulder the palm goes comfortably, in metres.
    pub reach: f32,
    /// The same with all that the arm has.
    pub full_reach: f32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Outline {
    /// Halfway up the spine.
    pub centre: Vec3,
    /// Of the centre, in metres a second.
    pub velocity: Vec3,
    /// From 0 for someone who keeps still, to 1.
    pub liveliness: f32,
    /// How far a lean adds to the reach, in reaches. The viewer never leans.
    pub lean: f32,
    /// No slice is further than this from the centre on the floor, in metres.
    pub extent: f32,
    /// The trunk, the head, and a stand-in for the legs.
    pub slices: [Slice; TRUNK.len() + 1],
    /// What the arm solver keeps hands out of.
    pub torso: Capsule,
    pub arms: [ArmOutline; 2],
}

/// Estimates the velocities of hips, head and palms.
#[derive(Clone, Copy, Debug, Default)]
pub struct OutlineTracker {
    points: Option<[Vec3; 4]>,
    velocities: [Vec3; 4],
    /// How fast the hands have lately moved, in metres a second.
    liveliness: Spring<f32>,
}

impl OutlineTracker {
    pub fn update(&mut self, body: PlacedPose, elapsed: f32) -> Outline {
        let [left, right] = Side::BOTH.map(|side| body.palm(side).position);
        let [hips, head] = [Bone::Hips, Bone::Head].map(|bone| body[bone].position);
        let points = [hips, head, left, right];
        let last = self.points.replace(points).unwrap_or(points);
        for (velocity, (now, last)) in self.velocities.iter_mut().zip(points.into_iter().zip(last))
        {
            let measured = ((now - last) / elapsed.max(1e-4)).clamp_length_max(FASTEST_POINT);
            *velocity = measured.lerp(*velocity, (-elapsed / VELOCITY_LAG).exp());
        }
        let velocities = self.velocities;
        let fastest = velocities[2].length().max(velocities[3].length());
        let liveliness = self.liveliness.follow(fastest, LIVELINESS_LAG, elapsed) / LIVELY_SPEED;

        let slice = |bone: Bone| {
            let Capsule { start, end, radius } = body.skeleton.capsule(bone).placed(body[bone]);
            let radius = radius.min(WIDEST_BODY * Reach::radius(body.skeleton, Side::Left));
            let height = (bone as usize as f32) / (Bone::Head as usize as f32);
            let velocity = velocities[0].lerp(velocities[1], height);
            Slice { centre: start.midpoint(end), velocity, half_width: (end - start) / 2.0, radius }
        };
        let [seat, waist, chest, upper_chest, skull] = TRUNK.map(slice);
        let drop = Vec3::NEG_Y * 0.35 * body.skeleton.leg_length(Side::Left);
        let legs = Slice { centre: seat.centre + drop, radius: 0.7 * seat.radius, ..seat };
        let (centre, slices) =
            (hips.midpoint(head), [legs, seat, waist, chest, upper_chest, skull]);
        let extent = |it: Slice| {
            (it.centre - centre).with_y(0.0).length() + it.half_width.length() + it.radius
        };
        Outline {
            centre,
            liveliness: liveliness.min(1.0),
            lean: if body.is_viewer { 0.0 } else { LEAN_REACH },
            extent: slices.map(extent).into_iter().fold(0.0, f32::max),
            velocity: velocities[0].midpoint(velocities[1]),
            slices,
            torso: Arm::torso(body.skeleton, &body),
            arms: Side::BOTH.map(|side| {
                let (shoulder, palm) = (body[side.upper_arm()].position, [left, right][side]);
                let full_reach = Reach::radius(body.skeleton, side);
                ArmOutline {
                    shoulder,
                    palm,
                    palm_velocity: velocities[2 + side as usize],
                    reach: shoulder.distance(palm).max(COMFORTABLE_REACH * full_reach),
                    full_reach,
                }
            }),
        }
    }
}
