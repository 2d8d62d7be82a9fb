//! Tells sitting from crouching and from being on all fours, which put the head in the same place.

use glam::Vec3A;

use super::moment::Moment;
use crate::math::{catch_up, direction, heading, ramp};
use crate::{Bone, Pose, Role};

// Distances are in leg lengths, and statures are shares of the neck's standing height.

/// The statures over which a body gets low enough to be sitting.
const LOWERED: [f32; 2] = [0.9, 0.78];
/// How far behind the feet its weight must then be. Nobody can stand like that.
const BEHIND: [f32; 2] = [0.06, 0.18];
/// Seconds ahead that a body which is moving backwards is judged.
const FORESIGHT: f32 = 0.3;
/// The speeds, a second, over which a body with its hands on the floor is crawling away.
const CRAWLING: [f32; 2] = [0.15, 0.35];
/// The sines of the pitches over which it comes to face that floor.
const FACE_DOWN: [f32; 2] = [-0.7, -0.85];
/// The statures on a chair, where a squat is hard to hold, and on the floor, below any squat.
const ON_CHAIR: [f32; 2] = [0.6, 0.8];
const ON_FLOOR: [f32; 2] = [0.3, 0.44];
/// The seconds over which a body that keeps still there, head up, comes to count as sitting, and
/// how many times sooner on the floor.
const RESTING: [f32; 2] = [2.0, 4.0];
const SOONER_ON_FLOOR: f32 = 5.0;
/// The speed, a second, below which it is still.
const STILL: f32 = 0.25;
/// Seconds in which a verdict takes hold.
const LAG: f32 = 0.15;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Seat {
    seated: f32,
    /// Seconds for which the body has been still at the height of a seat.
    rested: f32,
}

impl Seat {
    /// From 0 on the feet or knees to 1 on a chair, the floor or the back.
    pub fn seated(&self) -> f32 {
        self.seated
    }

    /// Judges the solved `pose`, for the next frame.
    pub fn update(&mut self, now: &Moment, pose: &Pose) {
        let stature = now.stature(pose[Bone::Neck].position.into());
        let forward = direction(heading(pose[Bone::Hips].rotation), Vec3A::Z).0;
        let advance = now.travel.velocity.dot(forward) / now.leg;
        let behind = weight_behind_feet(now, pose, forward) - FORESIGHT * advance.clamp(-0.5, 0.0);
        let off_balance = ramp(behind, BEHIND) * ramp(stature, LOWERED);
        // Who is down on the floor stays there until they get up, crawl away or roll over.
        let grounded = if stature < ON_FLOOR[1] { ramp(self.seated, [0.3, 0.6]) } else { 0.0 };
        let face_down = ramp((now.head.rotation * Vec3A::Z).y, FACE_DOWN);
        let on_all_fours = now.on_hands() * ramp(advance, CRAWLING).max(face_down);

        let sits = off_balance.max(grounded).max(self.rest(now, stature)) * (1.0 - on_all_fours);
        self.seated += (sits - self.seated) * catch_up(now.elapsed, LAG);
    }

    /// From 0 to 1 as the body keeps still at the height of a seat.
    fn rest(&mut self, now: &Moment, stature: f32) -> f32 {
        let within = |[low, high]: [f32; 2]| (low..high).contains(&stature);
        let on_floor = within(ON_FLOOR) && now.on_hands() < 0.5;
        let head_up = (now.head.rotation * Vec3A::Y).y > 0.85;
        let still = now.travel.velocity.length_squared() < (STILL * now.leg).powi(2);
        let rested = self.rested + now.elapsed * if on_floor { SOONER_ON_FLOOR } else { 1.0 };
        self.rested = if still && head_up && (on_floor || within(ON_CHAIR)) { rested } else { 0.0 };
        // Tracked feet tell the truth.
        let stepping = 1.0 - now.senses[Role::LeftFoot].weight * now.senses[Role::RightFoot].weight;
        ramp(self.rested, RESTING) * stepping
    }
}

fn weight_behind_feet(now: &Moment, pose: &Pose, forward: Vec3A) -> f32 {
    let at = |bone: Bone| Vec3A::from(pose[bone].position);
    let weight = at(Bone::Neck).lerp(at(Bone::Hips), 0.6 * now.senses[Role::Hips].weight);
    (at(Bone::LeftFoot).midpoint(at(Bone::RightFoot)) - weight).dot(forward) / now.leg
}
