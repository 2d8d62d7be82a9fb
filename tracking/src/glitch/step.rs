//! A tracker's motion from one sample to the next, and how much of it a body can make.

use std::ops::{Add, Mul, Sub};

use glam::{Quat, Vec3};
use handfast_ik::{Isometry, Role};

/// The frame time for which [`Limits::tolerance`] is given, in seconds.
const USUAL_FRAME: f32 = 1.0 / 90.0;
/// No hand or foot is faster, in metres a second.
pub(super) const TOP_SPEED: f32 = 14.0;
/// A pose that stays for longer, in seconds, is not waiting for a slow sender.
pub(crate) const SLOWEST_SENDER: f32 = 0.06;

/// A shift in metres and a turn in radians about its axis, or the same for each second.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Step {
    pub shift: Vec3,
    pub turn: Vec3,
}

impl Step {
    pub fn between(from: Isometry, to: Isometry) -> Self {
        let turn = to.rotation * from.rotation.conjugate();
        let shorter = if turn.w < 0.0 { -turn } else { turn };
        Self { shift: to.position - from.position, turn: shorter.to_scaled_axis() }
    }

    pub fn applied_to(self, pose: Isometry) -> Isometry {
        let rotation = Quat::from_scaled_axis(self.turn) * pose.rotation;
        Isometry::new(pose.position + self.shift, rotation.normalize())
    }

    /// What is left once as much of `expected` as fits is taken away. So a stop is never a leap.
    pub fn beyond(self, expected: Self) -> Self {
        let beyond = |made: Vec3, expected: Vec3| {
            made - expected
                * (made.dot(expected) / (expected.length_squared() + 1e-12)).clamp(0.0, 1.0)
        };
        Self { shift: beyond(self.shift, expected.shift), turn: beyond(self.turn, expected.turn) }
    }
}

impl Add for Step {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { shift: self.shift + other.shift, turn: self.turn + other.turn }
    }
}

impl Sub for Step {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f32> for Step {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self { shift: self.shift * factor, turn: self.turn * factor }
    }
}

/// How suddenly one part of a body can move.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    /// By how many metres a step may differ from the one before.
    tolerance: f32,
    /// The metres that a radian counts for.
    lever: f32,
}

impl Limits {
    /// For a body that is `size` times as large as an adult.
    pub fn of(role: Role, size: f32) -> Self {
        // At 90 Hz these are 32 g for the trunk and 41 g for a limb.
        let (tolerance, lever) = match role {
            Role::Head | Role::Hips | Role::Chest => (0.04, 0.1),
            _ => (0.05, 0.05),
        };
        Self { tolerance: tolerance * size.max(1.0), lever: lever * size.max(1.0) }
    }

    /// In metres.
    pub fn size(self, step: Step) -> f32 {
        step.shift.length().max(step.turn.length() * self.lever)
    }

    /// Whether a leap is so short that it more likely corrects the tracker than throws it off.
    pub fn is_slip(self, leap: Step) -> bool {
        self.size(leap) < 2.6 * self.tolerance
    }

    /// Over 1 if no body makes `step` in these `seconds`, where it was `expected` to make another.
    pub fn strain(self, step: Step, expected: Step, seconds: f32) -> f32 {
        let allowed = self.tolerance * (seconds / USUAL_FRAME).max(1.0) + 0.4 * self.size(expected);
        self.size(step.beyond(expected)) / allowed
    }
}
