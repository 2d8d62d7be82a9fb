//! Four points side by side, so that one SIMD instruction works on all of them.

use std::ops::Add;

use glam::{Vec3A, Vec4};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Points {
    x: Vec4,
    y: Vec4,
    z: Vec4,
}

impl Points {
    /// Four multiples of `vector`.
    #[inline]
    pub fn along(vector: Vec3A, times: Vec4) -> Self {
        Self { x: times * vector.x, y: times * vector.y, z: times * vector.z }
    }

    #[inline]
    pub fn get(self, index: usize) -> Vec3A {
        Vec3A::new(self.x[index], self.y[index], self.z[index])
    }

    #[inline]
    pub fn dot(self, other: Self) -> Vec4 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// To each point from the nearest on the segment that runs from `start` by `run`.
    #[inline]
    pub fn beside(self, start: Vec3A, run: Vec3A) -> Self {
        let from_start = self + Self::along(-start, Vec4::ONE);
        let share =
            from_start.dot(Self::along(run, Vec4::ONE)) * run.length_squared().max(1e-9).recip();
        from_start + Self::along(-run, share.clamp(Vec4::ZERO, Vec4::ONE))
    }
}

impl Add for Points {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}
