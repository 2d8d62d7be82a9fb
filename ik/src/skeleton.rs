use std::sync::Arc;

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{Bone, Capsule, HandShape, Side, limb};

/// No part of a body lies further than this from its feet, in metres.
const LARGEST: f32 = 200.0;
/// The shortest upper or lower half of a limb, in metres.
const SHORTEST: f32 = 0.001;

/// Why a body cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SkeletonError {
    /// A required bone is absent.
    #[error("the skeleton has no {0}")]
    Missing(Bone),
    /// Half of an arm or leg is under a millimetre long.
    #[error("{0} is under a millimetre long")]
    TooShort(Bone),
    /// A measure is not finite, is negative where it cannot be, or is over 200 m.
    #[error("the body has a size that is negative, not finite or over {LARGEST} m")]
    Absurd,
}

/// A body in its T-pose (soles at Y = 0, facing +Z): joints, hands, eyes and collision capsules.
///
/// Every skeleton has all of [`Bone::ALL`]. A bone that the avatar lacks is put where turning it
/// moves nothing that the avatar could not move: a chest or upper chest on its parent, a neck or
/// clavicle on its child. Deserializing checks every number, so a skeleton may come from a peer.
/// Clones share their data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Measures", into = "Measures")]
pub struct Skeleton(Arc<Data>);

/// The measures, and what follows from them.
#[derive(Debug, PartialEq)]
struct Data {
    measures: Measures,
    offsets: [Vec3; Bone::COUNT],
    lengths: [f32; Bone::COUNT],
    limb_frames: [Quat; Bone::COUNT],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Measures {
    rest: [Vec3; Bone::COUNT],
    present: [bool; Bone::COUNT],
    capsules: [Capsule; Bone::COUNT],
    hands: [HandShape; 2],
    eye: Vec3,
    height: f32,
}

impl Skeleton {
    /// A skeleton from the T-pose position of each joint, `None` for an optional bone that it
    /// lacks. Hands, eyes, height and capsules are estimated from its proportions.
    pub fn new(joint: impl Fn(Bone) -> Option<Vec3>) -> Result<Self, SkeletonError> {
        let given = Bone::ALL.map(joint);
        let mut rest = [Vec3::ZERO; Bone::COUNT];
        for bone in Bone::ALL {
            let parent = bone.parent().map_or(Vec3::ZERO, |parent| rest[parent]);
            rest[bone] = match (given[bone], bone) {
                (Some(position), _) => position,
                (None, _) if bone.is_required() => return Err(SkeletonError::Missing(bone)),
                (None, Bone::Chest | Bone::UpperChest) => parent,
                (None, Bone::LeftToes | Bone::RightToes) => {
                    Vec3::new(parent.x, 0.25 * parent.y, parent.z + 0.13 * rest[Bone::Hips].y)
                }
                (None, _) => bone.child().and_then(|child| given[child]).unwrap_or(parent),
            };
        }
        let height = rest[Bone::Head].y / 0.89;
        let hands = Side::BOTH.map(|side| {
            HandShape::typical(side, 0.34 * rest[side.upper_arm()].distance(rest[side.hand()]))
        });
        Self::try_from(Measures {
            rest,
            present: given.map(|joint| joint.is_some()),
            capsules: Bone::ALL.map(|bone| typical_capsule(bone, &rest, &hands, height)),
            hands,
            eye: Vec3::new(0.0, 0.045, 0.05) * height,
            height,
        })
    }

    /// Whether the avatar really has this bone.
    #[inline]
    pub fn has(&self, bone: Bone) -> bool {
        self.0.measures.present[bone]
    }

    /// Where the bone's joint is in the T-pose.
    #[inline]
    pub fn rest(&self, bone: Bone) -> Vec3 {
        self.0.measures.rest[bone]
    }

    /// The bone's joint in its parent's frame; for the hips, from the floor.
    #[inline]
    pub fn offset(&self, bone: Bone) -> Vec3 {
        self.0.offsets[bone]
    }

    /// From the bone's joint to that of [`Bone::child`], in metres; 0 without a child.
    #[inline]
    pub fn length(&self, bone: Bone) -> f32 {
        self.0.lengths[bone]
    }

    /// From shoulder to wrist along the bones, in metres.
    #[inline]
    pub fn arm_length(&self, side: Side) -> f32 {
        self.length(side.upper_arm()) + self.length(side.lower_arm())
    }

    /// From hip to ankle along the bones, in metres.
    #[inline]
    pub fn leg_length(&self, side: Side) -> f32 {
        self.length(side.upper_leg()) + self.length(side.lower_leg())
    }

    /// From the soles to the top of the head, in metres.
    #[inline]
    pub fn height(&self) -> f32 {
        self.0.measures.height
    }

    /// The point between the eyes, in the head's frame.
    #[inline]
    pub fn eye(&self) -> Vec3 {
        self.0.measures.eye
    }

    /// The palm and fingers of one hand.
    #[inline]
    pub fn hand(&self, side: Side) -> &HandShape {
        &self.0.measures.hands[side]
    }

    /// The collision capsule of a bone, in its frame. One with a radius of 0 cannot be touched.
    #[inline]
    pub fn capsule(&self, bone: Bone) -> Capsule {
        self.0.measures.capsules[bone]
    }

    /// For half of a limb, what [`limb::rest_frame`] gives.
    #[inline]
    pub(crate) fn limb_frame(&self, bone: Bone) -> Quat {
        self.0.limb_frames[bone]
    }

    /// Replaces the estimated [`height`](Self::height).
    pub fn with_height(self, height: f32) -> Result<Self, SkeletonError> {
        self.changed(|measures| measures.height = height)
    }

    /// Replaces the estimated [`eye`](Self::eye).
    pub fn with_eye(self, eye: Vec3) -> Result<Self, SkeletonError> {
        self.changed(|measures| measures.eye = eye)
    }

    /// Replaces an estimated [`hand`](Self::hand).
    pub fn with_hand(self, side: Side, hand: HandShape) -> Result<Self, SkeletonError> {
        self.changed(|measures| measures.hands[side] = hand)
    }

    /// Replaces an estimated [`capsule`](Self::capsule).
    pub fn with_capsule(self, bone: Bone, capsule: Capsule) -> Result<Self, SkeletonError> {
        self.changed(|measures| measures.capsules[bone] = capsule)
    }

    fn changed(self, change: impl FnOnce(&mut Measures)) -> Result<Self, SkeletonError> {
        let mut measures = Measures::from(self);
        change(&mut measures);
        measures.try_into()
    }

    /// The same body at `factor` times the size.
    pub fn scaled(&self, factor: f32) -> Result<Self, SkeletonError> {
        let Measures { rest, present, capsules, hands, eye, height } = self.0.measures;
        Self::try_from(Measures {
            rest: rest.map(|joint| joint * factor),
            present,
            capsules: capsules.map(|Capsule { start, end, radius }| Capsule {
                start: start * factor,
                end: end * factor,
                radius: radius * factor,
            }),
            hands: hands.map(|hand| hand.scaled(factor)),
            eye: eye * factor,
            height: height * factor,
        })
    }
}

impl Measures {
    fn are_valid(&self) -> bool {
        let Self { rest, capsules, hands, eye, height, .. } = self;
        let mut points = (rest.iter().chain([eye]))
            .chain(capsules.iter().flat_map(|capsule| [&capsule.start, &capsule.end]))
            .chain(hands.iter().flat_map(|hand| hand.joints.iter().flatten().chain([&hand.palm])));
        let mut radii = (capsules.iter().map(|capsule| capsule.radius))
            .chain(hands.iter().map(|hand| hand.finger_radius));
        points.all(|point| point.length() <= LARGEST)
            && radii.all(|radius| (0.0..=LARGEST).contains(&radius))
            && (SHORTEST..=LARGEST).contains(height)
    }
}

impl TryFrom<Measures> for Skeleton {
    type Error = SkeletonError;

    fn try_from(measures: Measures) -> Result<Self, SkeletonError> {
        if !measures.are_valid() {
            return Err(SkeletonError::Absurd);
        }
        let Measures { rest, present, .. } = &measures;
        if let Some(bone) = Bone::ALL.into_iter().find(|&bone| bone.is_required() && !present[bone])
        {
            return Err(SkeletonError::Missing(bone));
        }
        let offsets = Bone::ALL
            .map(|bone| rest[bone] - bone.parent().map_or(Vec3::ZERO, |parent| rest[parent]));
        let lengths =
            Bone::ALL.map(|bone| bone.child().map_or(0.0, |child| offsets[child].length()));
        let limbs = Side::BOTH
            .map(|side| [side.upper_arm(), side.lower_arm(), side.upper_leg(), side.lower_leg()]);
        let mut limb_frames = [Quat::IDENTITY; Bone::COUNT];
        for bone in limbs.into_iter().flatten() {
            if lengths[bone] < SHORTEST {
                return Err(SkeletonError::TooShort(bone));
            }
            limb_frames[bone] = limb::rest_frame(bone, &offsets);
        }
        Ok(Self(Arc::new(Data { measures, offsets, lengths, limb_frames })))
    }
}

impl From<Skeleton> for Measures {
    fn from(skeleton: Skeleton) -> Self {
        skeleton.0.measures.clone()
    }
}

/// The collision capsule of an average adult of this `height`.
fn typical_capsule(
    bone: Bone,
    rest: &[Vec3; Bone::COUNT],
    hands: &[HandShape; 2],
    height: f32,
) -> Capsule {
    use Bone::*;
    let along = |thickness: f32| Capsule {
        start: Vec3::ZERO,
        end: bone.child().map_or(Vec3::ZERO, |child| rest[child] - rest[bone]),
        radius: thickness * height,
    };
    // The trunk is wider than it is deep, so its capsules lie across the body.
    let across = |middle: Vec3, half_width: f32, thickness: f32| Capsule {
        start: middle - rest[bone] - Vec3::X * half_width * height,
        end: middle - rest[bone] + Vec3::X * half_width * height,
        radius: thickness * height,
    };
    let groin = rest[LeftUpperLeg].midpoint(rest[RightUpperLeg]);
    let collar = rest[LeftUpperArm].midpoint(rest[RightUpperArm]);
    match bone {
        Hips => across(groin.lerp(collar, 0.08), 0.033, 0.06),
        Spine => across(groin.lerp(collar, 0.35), 0.025, 0.054),
        Chest => across(groin.lerp(collar, 0.6), 0.028, 0.058),
        UpperChest => across(groin.lerp(collar, 0.83), 0.035, 0.058),
        Neck => along(0.028),
        Head => Capsule {
            start: Vec3::new(0.0, 0.03, 0.012) * height,
            end: Vec3::new(0.0, 0.058, 0.008) * height,
            radius: 0.052 * height,
        },
        LeftShoulder | RightShoulder => along(0.028),
        LeftUpperArm | RightUpperArm => along(0.025),
        LeftLowerArm | RightLowerArm => along(0.02),
        LeftHand | RightHand => {
            let palm = hands[usize::from(bone == RightHand)].palm;
            Capsule { start: Vec3::ZERO, end: Vec3::X * 1.5 * palm.x, radius: palm.y.abs() }
        }
        LeftUpperLeg | RightUpperLeg => along(0.04),
        LeftLowerLeg | RightLowerLeg => along(0.029),
        LeftFoot | RightFoot => along(0.02),
        LeftToes | RightToes => along(0.0),
    }
}
