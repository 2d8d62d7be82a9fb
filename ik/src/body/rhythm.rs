//! Hears a person's own steps in their upper body, so that made-up steps can fall in with them.
//!
//! As the left foot sets off, the left hand is ahead, the left hip is behind and the body sways to
//! the right. Those signs are summed into one wave, which crests then.

use std::f32::consts::PI;

use glam::{Quat, Vec3A};

use super::moment::Moment;
use crate::math::catch_up;
use crate::{Role, Side};

/// The weights of the hips' turn, per radian, and of the sway, per leg length a second, beside
/// that of the hands, per arm length.
const BY_HIPS: f32 = 1.0;
const BY_SWAY: f32 = 0.4;
/// Seconds over which the wave's middle, and its slope, are judged.
const MIDDLE_LAG: f32 = 0.4;
const SLOPE_LAG: f32 = 0.04;
/// The share of a step by which the crest comes before the foot leaves the floor, without and
/// with tracked hips.
const LEADS: [f32; 2] = [0.42, 0.28];
/// How strongly steps are drawn to the wave.
const COUPLING: f32 = 3.0;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rhythm {
    /// Frames heard, up to the second: the first with a velocity.
    heard: u8,
    usual_hands: f32,
    usual_forward: Vec3A,
    usual_velocity: Vec3A,
    wave: f32,
    /// The wave's change a second.
    slope: f32,
    lead: f32,
}

impl Rhythm {
    pub fn carry(&mut self, by: Quat) {
        self.usual_forward = by * self.usual_forward;
        self.usual_velocity = by * self.usual_velocity;
    }

    /// Takes in a frame of a body whose hips face `forward`.
    pub fn listen(&mut self, now: &Moment, forward: Vec3A) {
        let heard = self.heard;
        self.heard = 2.min(heard + 1);
        let share = catch_up(now.elapsed, MIDDLE_LAG);
        let settling = if heard < 2 { 1.0 } else { share };
        let hands = (now.hands[0] - now.hands[1]).dot(forward) * now.hand_weight;
        self.usual_hands += (hands - self.usual_hands) * share;
        self.usual_forward = self.usual_forward.lerp(forward, settling);
        self.usual_velocity = self.usual_velocity.lerp(now.travel.velocity, settling);

        let hips =
            self.usual_forward.cross(forward).y.clamp(-0.2, 0.2) * now.senses[Role::Hips].weight;
        let sway = (now.travel.velocity - self.usual_velocity).cross(forward).y / now.leg;
        let swing = hands - self.usual_hands + BY_HIPS * hips;
        // Walking backwards turns the swing of the limbs round, but not the sway.
        let travel = (2.0 * now.travel.velocity.dot(forward) / now.leg).clamp(-1.0, 1.0);
        let wave = swing * if heard == 0 { 1.0 } else { travel } + BY_SWAY * sway;
        if heard > 0 {
            let slope = (wave - self.wave) / now.elapsed.max(1e-4);
            let share = if heard == 1 { 1.0 } else { catch_up(now.elapsed, SLOPE_LAG) };
            self.slope += (slope - self.slope) * share;
        }
        self.wave = wave;
        self.lead = LEADS[0] + (LEADS[1] - LEADS[0]) * now.senses[Role::Hips].weight;
    }

    /// Positive when the left foot should be the one in the air.
    pub fn urge(&self) -> f32 {
        self.wave - self.slope * 0.5 / PI
    }

    /// The foot that should be in the air, and the share of a step since it set off.
    pub fn phase(&self, step_time: f32) -> (Side, f32) {
        let steps =
            ((-self.slope * step_time / PI).atan2(self.wave) / PI - self.lead).rem_euclid(2.0);
        if steps < 1.0 { (Side::Left, steps) } else { (Side::Right, steps - 1.0) }
    }

    /// The factor by which to hurry the foot on this `side`, which set off `since` steps ago.
    pub fn tempo(&self, side: Side, since: f32, step_time: f32) -> f32 {
        if since >= 1.0 {
            return 1.0;
        }
        let (sin, cos) = (PI * (since + self.lead)).sin_cos();
        let (x, y) = (self.wave * side.sign(), -self.slope * side.sign() * step_time / PI);
        let (ahead, agreeing) = (y * cos - x * sin, x * cos + y * sin);
        // Half a cycle out, neither way is nearer; a quick step is the way back in.
        (1.0 + COUPLING * (ahead - agreeing.min(0.0))).clamp(0.5, 2.0)
    }
}
