//! Angles about the vertical: 0 faces +Z, and a quarter turn faces +X.

use glam::{Quat, Vec3};

/// The heading of a direction.
pub(crate) fn of(forward: Vec3) -> f32 {
    forward.x.atan2(forward.z)
}

/// The heading of a body whose left is towards `left`.
pub(crate) fn from_left(left: Vec3) -> f32 {
    of(left.cross(Vec3::Y))
}

/// Where something with this rotation faces, if it is within 45° of upright.
pub(crate) fn upright_forward(rotation: Quat) -> Option<Vec3> {
    ((rotation * Vec3::Y).y > 0.7).then(|| level(rotation * Vec3::Z).normalize())
}

/// A vector without its height.
pub(crate) fn level(vector: Vec3) -> Vec3 {
    vector.with_y(0.0)
}
