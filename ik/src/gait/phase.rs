//! Estimates the gait phase from head and hand motion, so that steps match the user's own.
//!
//! As the left foot lifts, the left hand is ahead, the left hip is behind and the body sways to the
//! right. Their sum is one periodic signal, which peaks then.

use std::f32::consts::PI;

use glam::Vec3A;

use super::Walker;
use super::tuning::*;
use crate::Side;
use crate::math::smoothing;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PhaseEstimate {
    /// Frames seen, up to 2: the second is the first with a velocity.
    frames: u8,
    mean_hands: f32,
    mean_forward: Vec3A,
    mean_velocity: Vec3A,
    signal: f32,
    /// The signal's change a second.
    slope: f32,
    lead: f32,
}

impl PhaseEstimate {
    /// Takes in a frame of a body whose hips face `forward`.
    pub fn update(&mut self, walker: &Walker, forward: Vec3A) {
        let frames = self.frames;
        self.frames = 2.min(frames + 1);
        let share = smoothing(walker.elapsed, MEAN_LAG);
        let settling = if frames < 2 { 1.0 } else { share };
        let hands = walker.hand_line.dot(forward);
        self.mean_hands += (hands - self.mean_hands) * share;
        self.mean_forward = self.mean_forward.lerp(forward, settling);
        self.mean_velocity = self.mean_velocity.lerp(walker.velocity, settling);

        let hips = self.mean_forward.cross(forward).y.clamp(-0.2, 0.2) * walker.hips_tracked;
        let sway = (walker.velocity - self.mean_velocity).cross(forward).y / walker.leg;
        let swing = hands - self.mean_hands + PHASE_BY_HIPS * hips;
        // Walking backwards turns the swing of the limbs round, but not the sway.
        let travel = (2.0 * walker.velocity.dot(forward) / walker.leg).clamp(-1.0, 1.0);
        let signal = swing * if frames == 0 { 1.0 } else { travel } + PHASE_BY_SWAY * sway;
        if frames > 0 {
            let slope = (signal - self.signal) / walker.elapsed.max(1e-4);
            let share = if frames == 1 { 1.0 } else { smoothing(walker.elapsed, SLOPE_LAG) };
            self.slope += (slope - self.slope) * share;
        }
        self.signal = signal;
        self.lead = PHASE_LEADS[0] + (PHASE_LEADS[1] - PHASE_LEADS[0]) * walker.hips_tracked;
    }

    /// Positive when the left foot should be the one in the air.
    pub fn left_preference(&self) -> f32 {
        self.signal - self.slope * 0.5 / PI
    }

    /// The foot that should be in the air, and the share of a step since it lifted.
    pub fn swinging_foot(&self, step_time: f32) -> (Side, f32) {
        let steps =
            ((-self.slope * step_time / PI).atan2(self.signal) / PI - self.lead).rem_euclid(2.0);
        if steps < 1.0 { (Side::Left, steps) } else { (Side::Right, steps - 1.0) }
    }

    /// The factor on the step rate of the foot on this `side`, which lifted `since` steps ago.
    pub fn tempo(&self, side: Side, since: f32, step_time: f32) -> f32 {
        if since >= 1.0 {
            return 1.0;
        }
        let (sin, cos) = (PI * (since + self.lead)).sin_cos();
        let (x, y) = (self.signal * side.sign(), -self.slope * side.sign() * step_time / PI);
        let (ahead, agreeing) = (y * cos - x * sin, x * cos + y * sin);
        // Half a cycle out, neither way is nearer; a quick step is the way back in.
        (1.0 + PHASE_COUPLING * (ahead - agreeing.min(0.0))).clamp(0.5, 2.0)
    }
}
