use std::ops::Mul;

use glam::{Quat, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use crate::math::rotate;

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
        IsometryA::from(self).local(point.into()).into()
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
        IsometryA::from(self).place(point).into()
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

/// An [`Isometry`] with a SIMD-aligned position, as the solvers use it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct IsometryA {
    pub position: Vec3A,
    pub rotation: Quat,
}

impl IsometryA {
    /// The same with a unit rotation, or `None` if the numbers are no pose within 1,000 km.
    #[inline]
    pub fn checked(pose: Isometry) -> Option<Self> {
        let Self { position, rotation } = pose.into();
        let sound =
            position.length_squared() < 1e12 && (0.25..4.0).contains(&rotation.length_squared());
        sound.then(|| Self { position, rotation: rotation.normalize() })
    }

    #[inline]
    pub fn lerp(self, other: Self, amount: f32) -> Self {
        Self {
            position: self.position.lerp(other.position, amount),
            rotation: self.rotation.lerp(other.rotation, amount),
        }
    }

    /// Takes a point of this frame to the outer space.
    #[inline]
    pub fn place(self, point: impl Into<Vec3A>) -> Vec3A {
        self.position + rotate(self.rotation, point.into())
    }

    /// Takes a point of the outer space to this frame.
    #[inline]
    pub fn local(self, point: Vec3A) -> Vec3A {
        rotate(self.rotation.conjugate(), point - self.position)
    }

    /// The frame at `offset` in this one, turned alike.
    #[inline]
    pub fn shifted(self, offset: impl Into<Vec3A>) -> Self {
        Self { position: self.place(offset), ..self }
    }

    /// This frame, turned about its own axes.
    #[inline]
    pub fn turned(self, by: Quat) -> Self {
        Self { rotation: self.rotation * by, ..self }
    }

    /// This frame, taken from `outer` to the space around that.
    pub fn within(self, outer: Self) -> Self {
        Self { position: outer.place(self.position), rotation: outer.rotation * self.rotation }
    }
}

impl From<Isometry> for IsometryA {
    #[inline]
    fn from(Isometry { position, rotation }: Isometry) -> Self {
        Self { position: position.into(), rotation }
    }
}

impl From<IsometryA> for Isometry {
    #[inline]
    fn from(IsometryA { position, rotation }: IsometryA) -> Self {
        Self::new(position.into(), rotation)
    }
}
