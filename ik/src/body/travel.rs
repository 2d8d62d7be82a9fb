//! How the body moves over the floor.

use glam::Vec3A;

use super::moment::Moment;
use super::sense::Frame;
use crate::Role;
use crate::math::{catch_up, flat};

/// Seconds over which each is judged.
const VELOCITY_LAG: f32 = 0.09;
const ACCELERATION_LAG: f32 = 0.1;
/// In metres a second per second. Feet cannot push harder than gravity holds them down.
pub(super) const GRAVITY: f32 = 9.8;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Travel {
    /// Horizontal, in metres a second.
    pub velocity: Vec3A,
    /// How fast that changes.
    pub acceleration: Vec3A,
    /// Where the neck and the hips' tracker last were.
    last: Option<[Vec3A; 2]>,
    /// Whether `velocity` has been measured yet.
    pub measured: bool,
}

impl Travel {
    pub fn carry(&mut self, by: Frame) {
        self.velocity = by.rotation * self.velocity;
        self.acceleration = by.rotation * self.acceleration;
        self.last = self.last.map(|last| last.map(|point| by.place(point)));
    }

    /// Follows tracked hips, or else the `neck`. Estimated hips would feed back on themselves.
    pub fn update(&mut self, now: &Moment, neck: Vec3A) {
        let hips = &now.senses[Role::Hips];
        let last = self.last.replace([neck, hips.frame.position]);
        let Some([last_neck, last_hips]) = last.filter(|_| now.elapsed > 0.0) else { return };
        let moved =
            if hips.weight == 1.0 { hips.frame.position - last_hips } else { neck - last_neck };
        let velocity = flat(moved) / now.elapsed.max(1e-4);
        if !std::mem::replace(&mut self.measured, true) {
            self.velocity = velocity;
        }
        let change = (velocity - self.velocity) * catch_up(now.elapsed, VELOCITY_LAG);
        let sudden = (change / now.elapsed.max(1e-4)).clamp_length_max(GRAVITY);
        self.velocity += change;
        self.acceleration = self.acceleration.lerp(sudden, catch_up(now.elapsed, ACCELERATION_LAG));
    }
}
