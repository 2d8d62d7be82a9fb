use std::ops::Mul;

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

/// A position and a rotation. In files it is `[x, y, z, qx, qy, qz, qw]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f32; 7]", into = "[f32; 7]")]
pub struct Isometry {
    /// In metres.
    pub position: Vec3,
    /// A unit quaternion.
    pub rotation: Quat,
}

impl Isometry {
    /// Neither moves nor turns.
    pub const IDENTITY: Self = Self::new(Vec3::ZERO, Quat::IDENTITY);

    /// Turns by `rotation`, then moves to `position`.
    #[inline]
    pub const fn new(position: Vec3, rotation: Quat) -> Self {
        Self { position, rotation }
    }

    /// At `position`, unturned.
    #[inline]
    pub const fn at(position: Vec3) -> Self {
        Self::new(position, Quat::IDENTITY)
    }

    /// The isometry that undoes this one.
    #[inline]
    #[must_use]
    pub fn inverse(self) -> Self {
        let rotation = self.rotation.conjugate();
        Self::new(rotation * -self.position, rotation)
    }

    /// Where `point`, given in the outer space, lies in this frame.
    #[inline]
    pub fn local(self, point: Vec3) -> Vec3 {
        self.rotation.conjugate() * (point - self.position)
    }

    /// Goes from `self` at 0 to `other` at 1, along a line and the shorter arc.
    #[inline]
    #[must_use]
    pub fn lerp(self, other: Self, amount: f32) -> Self {
        let position = self.position.lerp(other.position, amount);
        Self::new(position, self.rotation.slerp(other.rotation, amount).normalize())
    }

    /// The same with a unit rotation, or `None` if the numbers cannot be a pose.
    pub fn checked(self) -> Option<Self> {
        let sound =
            self.position.is_finite() && (0.25..4.0).contains(&self.rotation.length_squared());
        sound.then(|| Self::new(self.position, self.rotation.normalize()))
    }
}

impl Mul for Isometry {
    type Output = Self;

    /// `inner` acts first.
    #[inline]
    fn mul(self, inner: Self) -> Self {
        Self::new(self * inner.position, self.rotation * inner.rotation)
    }
}

impl Mul<Vec3> for Isometry {
    type Output = Vec3;

    /// Takes a point of this frame to the outer space.
    #[inline]
    fn mul(self, point: Vec3) -> Vec3 {
        self.position + self.rotation * point
    }
}

impl From<[f32; 7]> for Isometry {
    fn from([x, y, z, qx, qy, qz, qw]: [f32; 7]) -> Self {
        Self::new(Vec3::new(x, y, z), Quat::from_xyzw(qx, qy, qz, qw))
    }
}

impl From<Isometry> for [f32; 7] {
    fn from(Isometry { position: p, rotation: q }: Isometry) -> Self {
        [p.x, p.y, p.z, q.x, q.y, q.z, q.w]
    }
}
