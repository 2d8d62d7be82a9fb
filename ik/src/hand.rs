//! From a palm or a controller to the hand bone, which is what the solvers take.

use glam::{Mat3, Quat, Vec3};

use crate::{Isometry, Role, Side, Skeleton, Trackers};

/// The angle between straight fingers and a controller's handle, which lies diagonally in the palm.
const HANDLE_TO_FINGERS: f32 = 60f32.to_radians();
/// In metres: from a handle's axis to the skin, and from the middle of the fist back to the palm's.
const HANDLE_RADIUS: f32 = 0.02;
const FIST_TO_PALM: f32 = 0.015;

/// The palm of a hand that holds a controller at OpenXR's `grip` pose, in the same space.
///
/// A palm's pose is the middle of its skin, turned like the hand bone: it faces its -Y, the thumb is
/// towards +Z, and the fingers point along +X on the left and -X on the right.
pub fn palm_from_grip(side: Side, grip: Isometry) -> Isometry {
    let along_fingers = Isometry::new(Vec3::ZERO, Quat::from_rotation_x(-HANDLE_TO_FINGERS));
    let skin = Vec3::new(-side.sign() * HANDLE_RADIUS, 0.0, FIST_TO_PALM);
    let axes = Mat3::from_cols(Vec3::Z * -side.sign(), Vec3::X * -side.sign(), Vec3::Y);
    grip * along_fingers * Isometry::new(skin, Quat::from_mat3(&axes))
}

impl Skeleton {
    /// The pose of the hand bone whose palm is at `palm`, as [`Pose::palm`](crate::Pose::palm) gives it.
    #[inline]
    pub fn wrist(&self, side: Side, palm: Isometry) -> Isometry {
        palm * Isometry::at(-self.hand(side).palm)
    }
}

impl Trackers {
    /// Tracks a hand of `skeleton` by its palm. See [`palm_from_grip`] for a palm's axes.
    pub fn set_palm(&mut self, skeleton: &Skeleton, side: Side, palm: Isometry) {
        self[Role::hand(side)] = Some(skeleton.wrist(side, palm));
    }

    /// Tracks a hand of `skeleton` by its controller, at OpenXR's `grip` pose.
    pub fn set_controller(&mut self, skeleton: &Skeleton, side: Side, grip: Isometry) {
        self.set_palm(skeleton, side, palm_from_grip(side, grip));
    }
}
