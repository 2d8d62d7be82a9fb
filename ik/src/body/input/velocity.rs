//! The body's motion over the floor.

use glam::Vec3A;

use crate::Role;
use crate::body::Context;
use crate::body::tuning::{ACCELERATION_LAG, VELOCITY_LAG};
use crate::gait::GRAVITY;
use crate::math::{flat, smoothing};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct VelocityEstimate {
    /// Horizontal, in metres a second.
    pub velocity: Vec3A,
    /// How fast that changes.
    pub acceleration: Vec3A,
    /// Where the neck and the hips' tracker last were.
    last: Option<[Vec3A; 2]>,
    /// Whether `velocity` has been measured yet.
    pub measured: bool,
}

impl VelocityEstimate {
    /// Follows tracked hips, or else the `neck`. Estimated hips would feed back on themselves.
    pub fn update(&mut self, cx: &Context, neck: Vec3A) {
        let hips = &cx.inputs[Role::Hips];
        let last = self.last.replace([neck, hips.pose.position]);
        let Some([last_neck, last_hips]) = last.filter(|_| cx.elapsed > 0.0) else { return };
        let moved =
            if hips.weight == 1.0 { hips.pose.position - last_hips } else { neck - last_neck };
        let velocity = flat(moved) / cx.elapsed.max(1e-4);
        if !std::mem::replace(&mut self.measured, true) {
            self.velocity = velocity;
        }
        let change = (velocity - self.velocity) * smoothing(cx.elapsed, VELOCITY_LAG);
        let sudden = (change / cx.elapsed.max(1e-4)).clamp_length_max(GRAVITY);
        self.velocity += change;
        self.acceleration = self.acceleration.lerp(sudden, smoothing(cx.elapsed, ACCELERATION_LAG));
    }
}
