use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::Isometry;

/// Everything within `radius` of the segment from `start` to `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Capsule {
    /// One end of the axis.
    pub start: Vec3,
    /// The other end of the axis.
    pub end: Vec3,
    /// In metres.
    pub radius: f32,
}

impl Capsule {
    /// The point of the axis that is nearest to `point`.
    #[inline]
    pub fn nearest_on_axis(&self, point: Vec3) -> Vec3 {
        let axis = self.end - self.start;
        let along = (point - self.start).dot(axis) / axis.length_squared().max(1e-12);
        self.start + axis * along.clamp(0.0, 1.0)
    }

    /// How far `point` is from the surface; negative inside.
    #[inline]
    pub fn distance(&self, point: Vec3) -> f32 {
        point.distance(self.nearest_on_axis(point)) - self.radius
    }

    /// This capsule, taken from `frame` to the outer space.
    #[inline]
    #[must_use]
    pub fn placed(&self, frame: Isometry) -> Self {
        Self { start: frame * self.start, end: frame * self.end, radius: self.radius }
    }
}
