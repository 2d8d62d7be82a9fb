use std::ops::{Index, IndexMut, RangeInclusive};

use glam::{Affine3A, Quat, Vec3, Vec4};

use crate::isometry::IsometryA;
use crate::{Bone, Fingers, Isometry, Side, Skeleton};

/// A posed body: every bone's joint and normalised rotation in one common space, usually the
/// world. Index it by [`Bone`].
///
/// After writing rotations, call [`place_joints`](Self::place_joints) to bring positions in line.
#[derive(Clone, Debug, PartialEq)]
pub struct Pose {
    bones: [Isometry; Bone::COUNT],
    /// The fingers of each hand, by [`Side`].
    pub fingers: [Fingers; 2],
}

impl Pose {
    /// The T-pose, standing at the origin and facing +Z.
    pub fn rest(skeleton: &Skeleton) -> Self {
        let bones = Bone::ALL.map(|bone| Isometry::at(skeleton.rest(bone)));
        Self { bones, fingers: [Fingers::RELAXED; 2] }
    }

    /// Forward kinematics from the hips' position and each bone's rotation relative to its parent.
    pub fn from_local(skeleton: &Skeleton, hips: Vec3, local: &[Quat; Bone::COUNT]) -> Self {
        let mut bones = [Isometry::new(hips, local[Bone::Hips]); Bone::COUNT];
        for bone in Bone::ALL {
            if let Some(parent) = bone.parent() {
                bones[bone] = bones[parent] * Isometry::new(skeleton.offset(bone), local[bone]);
            }
        }
        Self { bones, fingers: [Fingers::RELAXED; 2] }
    }

    /// A bone's rotation relative to its parent; for the hips, in the pose's space.
    #[inline]
    pub fn local(&self, bone: Bone) -> Quat {
        let rotation = self[bone].rotation;
        bone.parent().map_or(rotation, |parent| self[parent].rotation.conjugate() * rotation)
    }

    /// Recomputes every joint's position from the hips' position and the bones' rotations.
    pub fn place_joints(&mut self, skeleton: &Skeleton) {
        let hips = IsometryA::from(self[Bone::Hips]);
        let chest = self.place_chain(skeleton, hips, Bone::Spine..=Bone::UpperChest);
        self.place_chain(skeleton, chest, Bone::Neck..=Bone::Head);
        for side in Side::BOTH {
            self.place_chain(skeleton, chest, side.shoulder()..=side.hand());
            self.place_chain(skeleton, hips, side.upper_leg()..=side.toes());
        }
    }

    /// Hangs each of `bones` from the one before, and the first from `parent`. Returns the last.
    #[inline]
    fn place_chain(
        &mut self,
        skeleton: &Skeleton,
        mut parent: IsometryA,
        bones: RangeInclusive<Bone>,
    ) -> IsometryA {
        for &bone in &Bone::ALL[*bones.start() as usize..=*bones.end() as usize] {
            parent = IsometryA {
                position: parent.place(skeleton.offset(bone)),
                rotation: self[bone].rotation,
            };
            self[bone].position = parent.position.into();
        }
        parent
    }

    /// The middle of the palm's skin in the pose's space, turned like the hand: it faces its -Y.
    #[inline]
    pub fn palm(&self, skeleton: &Skeleton, side: Side) -> Isometry {
        let hand = self[side.hand()];
        Isometry::new(hand * skeleton.hand(side).palm, hand.rotation)
    }

    /// Moves the whole body from the frame `by` to the outer space.
    pub fn transform(&mut self, by: Isometry) {
        self.transform_bones(Bone::Hips..=Bone::RightToes, by);
    }

    /// The same for only some `bones`.
    #[inline]
    pub(crate) fn transform_bones(&mut self, bones: RangeInclusive<Bone>, by: Isometry) {
        let matrix = Affine3A::from_rotation_translation(by.rotation, by.position);
        for bone in &mut self.bones[*bones.start() as usize..=*bones.end() as usize] {
            let position = matrix.transform_point3a(bone.position.into());
            *bone = Isometry::new(position.into(), by.rotation * bone.rotation);
        }
    }

    /// Moves the whole body by so many metres.
    pub fn translate(&mut self, by: Vec3) {
        self.bones.iter_mut().for_each(|bone| bone.position += by);
    }

    /// Goes from `self` at 0 to `other` at 1 by turning the joints, so bones keep their lengths.
    #[must_use]
    pub fn lerp(&self, other: &Self, amount: f32, skeleton: &Skeleton) -> Self {
        let hips = self[Bone::Hips].position.lerp(other[Bone::Hips].position, amount);
        let local =
            Bone::ALL.map(|bone| self.local(bone).slerp(other.local(bone), amount).normalize());
        let fingers = Side::BOTH.map(|side| self.fingers[side].lerp(other.fingers[side], amount));
        Self { fingers, ..Self::from_local(skeleton, hips, &local) }
    }

    /// Whether every number is finite.
    pub fn is_finite(&self) -> bool {
        // Only a finite number times zero is zero.
        let zeros = self
            .bones
            .iter()
            .map(|bone| bone.position.extend(0.0) * 0.0 + Vec4::from(bone.rotation) * 0.0);
        zeros.sum::<Vec4>() == Vec4::ZERO
            && self.fingers.iter().flat_map(|hand| hand.curl).all(f32::is_finite)
    }
}

impl Index<Bone> for Pose {
    type Output = Isometry;

    #[inline]
    fn index(&self, bone: Bone) -> &Isometry {
        &self.bones[bone]
    }
}

impl IndexMut<Bone> for Pose {
    #[inline]
    fn index_mut(&mut self, bone: Bone) -> &mut Isometry {
        &mut self.bones[bone]
    }
}
