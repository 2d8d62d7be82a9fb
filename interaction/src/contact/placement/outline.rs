//! The few points of a body that placement judges. Arms and torso are where they will be a moment
//! from now.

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
    /// No slice is further than this from the centre on the floor, in metres.
    pub extent: f32,
    /// The trunk, the head, and a stand-in for the legs.
    pub slices: [Slice; TRUNK.len() + 1],
    /// What the arm solver keeps hands out of.
    pub torso: Capsule,
    pub arms: [ArmOutline; 2],
}

/// Estimates the velocities of hips, head, shoulders and palms.
#[derive(Clone, Copy, Debug, Default)]
pub struct OutlineTracker(Option<[Spring<Vec3>; 6]>);

impl OutlineTracker {
    pub fn update(&mut self, body: PlacedPose, elapsed: f32) -> Outline {
        let [left, right] = Side::BOTH.map(|side| body.palm(side).position);
        let [hips, head, left_shoulder, right_shoulder] =
            [Bone::Hips, Bone::Head, Bone::LeftUpperArm, Bone::RightUpperArm]
                .map(|bone| body[bone].position);
        let points = [hips, head, left_shoulder, right_shoulder, left, right];
        let followers = self.0.get_or_insert_with(|| points.map(Spring::at));
        let velocities: [Vec3; 6] = std::array::from_fn(|index| {
            followers[index].follow(points[index], (*VELOCITY_LAG), elapsed);
            followers[index].velocity.clamp_length_max((*FASTEST_POINT))
        });
        let ahead = |index: usize, time: f32| points[index] + velocities[index] * time;

        let slice = |bone: Bone| {
            let Capsule { start, end, radius } = body.skeleton.capsule(bone).placed(body[bone]);
            let height = (bone as usize as f32) / (Bone::Head as usize as f32);
            let velocity = velocities[0].lerp(velocities[1], height);
            Slice { centre: start.midpoint(end), velocity, half_width: (end - start) / 2.0, radius }
        };
        let [seat, waist, chest, upper_chest, skull] = TRUNK.map(slice);
        let drop = Vec3::NEG_Y * 0.35 * body.skeleton.leg_length(Side::Left);
        let legs = Slice { centre: seat.centre + drop, radius: 0.7 * seat.radius, ..seat };
        let (start, end) = (ahead(0, (*LOOK_AHEAD)), ahead(1, (*LOOK_AHEAD)));
        let (centre, slices) = (hips.midpoint(head), [legs, seat, waist, chest, upper_chest, skull]);
        let extent = |it: Slice| {
            (it.centre - centre).with_y(0.0).length() + it.half_width.length() + it.radius
        };
        Outline {
            centre,
            extent: slices.map(extent).into_iter().fold(0.0, f32::max),
            velocity: velocities[0].midpoint(velocities[1]),
            slices,
            torso: Capsule { start, end, ..Arm::torso(body.skeleton, &body) },
            arms: Side::BOTH.map(|side| {
                let (shoulder, palm) = (2 + side as usize, 4 + side as usize);
                let full_reach = Reach::radius(body.skeleton, side);
                let posed = points[shoulder].distance(points[palm]);
                ArmOutline {
                    shoulder: ahead(shoulder, (*LOOK_AHEAD)),
                    palm: ahead(palm, (*PALM_LOOK_AHEAD)),
                    reach: posed.max((*COMFORTABLE_REACH) * full_reach),
                    full_reach,
                }
            }),
        }
    }
}
