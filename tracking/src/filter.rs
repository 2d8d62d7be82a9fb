use std::f32::consts::TAU;

use glam::Vec3;
use handfast_ik::{Isometry, Role};

/// The cutoff of a tracker at rest, in hertz.
const AT_REST: f32 = 2.0;
/// The cutoff with which speed is estimated, in hertz.
const SPEED_CUTOFF: f32 = 6.0;
/// After a longer gap, in seconds, the past says nothing about the next sample.
const STALE: f64 = 0.25;

/// A One Euro filter (Casiez, Roussel and Vogel, 2012) for one pose: smooth at rest, and
/// following ever more tightly with speed. It works by elapsed time, so at any frame rate.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Filter {
    last: Option<(f64, Isometry)>,
    raw: Option<Isometry>,
    velocity: Vec3,
    spin: Vec3,
}

impl Filter {
    /// The next filtered pose. A `strength` of 0 leaves it raw, and 1 is usual.
    pub fn smooth(&mut self, now: f64, pose: Isometry, role: Role, strength: f32) -> Isometry {
        let recent = self.last.filter(|&(then, _)| (0.0..STALE).contains(&(now - then)));
        // A frozen tracker stays frozen, to be recognised later.
        let is_frozen = self.raw.replace(pose) == Some(pose);
        let Some((then, last)) = recent.filter(|_| strength > 0.0 && !is_frozen) else {
            *self = Self { last: Some((now, pose)), raw: Some(pose), ..Self::default() };
            return pose;
        };
        let elapsed = ((now - then) as f32).max(1e-5);
        let share = |cutoff: f32| 1.0 - (-TAU * cutoff * elapsed).exp();

        let turn = pose.rotation * last.rotation.conjugate();
        let turn = 2.0 * turn.xyz() * turn.w.signum();
        let step = pose.position - last.position;
        self.velocity = self.velocity.lerp(step / elapsed, share(SPEED_CUTOFF));
        self.spin = self.spin.lerp(turn / elapsed, share(SPEED_CUTOFF));

        // At any steady speed the filter trails by at most this, in metres and radians. People
        // see their own head and hands trail, so those stay nearly raw.
        let (trail, trail_angle) = match role {
            Role::Head | Role::LeftHand | Role::RightHand => (0.0005, 0.002),
            _ => (0.003, 0.015),
        };
        let follow =
            |speed: Vec3, trail: f32| share((AT_REST + speed.length() / (TAU * trail)) / strength);
        let smoothed = Isometry::new(
            last.position + step * follow(self.velocity, trail),
            last.rotation.slerp(pose.rotation, follow(self.spin, trail_angle)).normalize(),
        );
        self.last = Some((now, smoothed));
        smoothed
    }
}
