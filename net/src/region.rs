//! The squares of floor by which a relayed room's trails are published.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

/// A square of the floor, at any height.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region {
    /// Counts squares along X, from the one whose corner is the world's origin.
    pub x: i32,
    /// The same along Z.
    pub z: i32,
}

impl Region {
    /// The length of a side, in metres.
    pub const SIDE: f32 = 10.0;

    /// The one that has this point of world space.
    pub fn of(position: Vec3) -> Self {
        let IVec2 { x, y: z } = (position.xz() / Self::SIDE).floor().as_ivec2();
        Self { x, z }
    }

    /// Metres along the floor from `position` to its nearest point.
    pub(crate) fn distance(self, position: Vec3) -> f32 {
        let corner = IVec2::new(self.x, self.z).as_vec2() * Self::SIDE;
        position.xz().clamp(corner, corner + Vec2::splat(Self::SIDE)).distance(position.xz())
    }
}
