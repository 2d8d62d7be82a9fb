//! From the directions of an arm's or leg's bones to their normalised rotations.

use glam::{Quat, Vec3};

use crate::{Bone, Side};

/// The inverse of the frame that half of a limb has in the T-pose: X along the bone and Y along
/// the hinge, with elbows that point back and knees forward. Avatars' bones seldom lie exactly
/// along the axes.
pub(crate) fn rest_frame(bone: Bone, offsets: &[Vec3; Bone::COUNT]) -> Quat {
    let along = bone.child().map_or(Vec3::X, |child| offsets[child].normalize());
    let is_leg = bone >= Bone::LeftUpperLeg;
    let hinge = if is_leg { Vec3::X } else { Vec3::NEG_Y * bone.side().map_or(0.0, Side::sign) };
    let out = along.cross(hinge).normalize_or(along.any_orthonormal_vector());
    Quat::from_rotation_axes(along, out.cross(along), out).normalize().conjugate()
}
