//! Tells sitting from crouching and from being on all fours, which put the head in the same place.

use glam::Vec3A;

use crate::body::Context;
use crate::body::tuning::*;
use crate::math::{direction, heading, ramp, smoothing};
use crate::{Bone, Pose, Role};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SittingEstimate {
    seated: f32,
    /// Seconds for which the body has been still at the height of a seat.
    rested: f32,
}

impl SittingEstimate {
    /// From 0 on the feet or knees to 1 on a chair, the floor or the back.
    pub fn seated(&self) -> f32 {
        self.seated
    }

    /// Classifies the solved `pose`, for the next frame.
    pub fn update(&mut self, cx: &Context, pose: &Pose) {
        let stature = cx.stature(pose[Bone::Neck].position.into());
        let forward = direction(heading(pose[Bone::Hips].rotation), Vec3A::Z).0;
        let advance = cx.motion.velocity.dot(forward) / cx.leg;
        let behind =
            weight_behind_feet(cx, pose, forward) - SITTING_LOOKAHEAD * advance.clamp(-0.5, 0.0);
        let off_balance = ramp(behind, BEHIND_FEET) * ramp(stature, LOWERED);
        // A body on the floor stays seated until it gets up, crawls away or rolls over.
        let grounded = if stature < ON_FLOOR[1] { ramp(self.seated, [0.3, 0.6]) } else { 0.0 };
        let face_down = ramp((cx.head.rotation * Vec3A::Z).y, FACE_DOWN);
        let on_all_fours = cx.on_hands() * ramp(advance, CRAWLING).max(face_down);

        let sits = off_balance.max(grounded).max(self.rest(cx, stature)) * (1.0 - on_all_fours);
        self.seated += (sits - self.seated) * smoothing(cx.elapsed, SITTING_LAG);
    }

    /// From 0 to 1 as the body keeps still at the height of a seat.
    fn rest(&mut self, cx: &Context, stature: f32) -> f32 {
        let within = |[low, high]: [f32; 2]| (low..high).contains(&stature);
        let on_floor = within(ON_FLOOR) && cx.on_hands() < 0.5;
        let head_up = (cx.head.rotation * Vec3A::Y).y > 0.85;
        let still = cx.motion.velocity.length_squared() < (STILL * cx.leg).powi(2);
        let rested = self.rested + cx.elapsed * if on_floor { SOONER_ON_FLOOR } else { 1.0 };
        self.rested = if still && head_up && (on_floor || within(ON_CHAIR)) { rested } else { 0.0 };
        // With tracked feet, their position decides instead.
        let stepping = 1.0 - cx.inputs[Role::LeftFoot].weight * cx.inputs[Role::RightFoot].weight;
        ramp(self.rested, RESTING) * stepping
    }
}

fn weight_behind_feet(cx: &Context, pose: &Pose, forward: Vec3A) -> f32 {
    let at = |bone: Bone| Vec3A::from(pose[bone].position);
    let weight = at(Bone::Neck).lerp(at(Bone::Hips), 0.6 * cx.inputs[Role::Hips].weight);
    (at(Bone::LeftFoot).midpoint(at(Bone::RightFoot)) - weight).dot(forward) / cx.leg
}
