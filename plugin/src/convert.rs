//! Between Handfast's poses and Bevy's.

use bevy::prelude::*;
use handfast::ik::Isometry;

/// The same position and rotation, at a scale of 1.
pub fn to_transform(pose: Isometry) -> Transform {
    Transform::from_translation(pose.position).with_rotation(pose.rotation)
}

/// The same position and rotation, whatever the scale.
pub fn to_isometry(transform: &Transform) -> Isometry {
    Isometry::new(transform.translation, transform.rotation)
}
