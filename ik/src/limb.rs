//! From the joints of a solved arm or leg to the rotations of its bones.

use glam::{Quat, Vec3};

use crate::{Bone, Isometry, Pose, Side, Skeleton, TwoBoneSolution};

/// The inverse of the frame that half of a limb has in the T-pose, where elbows point back and
/// knees forward. Avatars' bones seldom lie exactly along the axes.
pub(crate) fn rest_frame(bone: Bone, offsets: &[Vec3; Bone::COUNT]) -> Quat {
    let along = bone.child().map_or(Vec3::X, |child| offsets[child].normalize());
    let is_leg = bone >= Bone::LeftUpperLeg;
    let hinge = if is_leg { Vec3::X } else { Vec3::NEG_Y * bone.side().map_or(0.0, Side::sign) };
    let normal = along.cross(hinge).normalize_or(along.any_orthonormal_vector());
    frame(along, normal.cross(along)).conjugate()
}

#[inline]
fn frame(along: Vec3, hinge: Vec3) -> Quat {
    Quat::from_rotation_axes(along, hinge, along.cross(hinge)).normalize()
}

impl Pose {
    /// Writes a solved limb: the rotations of `upper` and its child, as a pure hinge with no
    /// twist, and the positions of the middle joint and the tip. The root is already in place.
    #[inline]
    pub(crate) fn set_limb(&mut self, skeleton: &Skeleton, upper: Bone, limb: &TwoBoneSolution) {
        let (lower, tip) = (Bone::ALL[upper as usize + 1], Bone::ALL[upper as usize + 2]);
        let aim = |bone: Bone, span: Vec3| {
            frame(span * skeleton.length(bone).recip(), limb.hinge) * skeleton.limb_frames[bone]
        };
        self[upper].rotation = aim(upper, limb.middle - self[upper].position);
        self[lower] = Isometry::new(limb.middle, aim(lower, limb.tip - limb.middle));
        self[tip].position = limb.tip;
    }
}
