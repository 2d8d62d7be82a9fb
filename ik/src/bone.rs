use std::fmt;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// A bone of the humanoid body, named as in VRM 1.0. Parents come before their children.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Bone {
    /// The pelvis, and the root of the skeleton.
    Hips,
    /// The waist.
    Spine,
    /// The lower ribs. Optional.
    Chest,
    /// Carries the neck and shoulders. Optional.
    UpperChest,
    /// Optional.
    Neck,
    /// The base of the skull.
    Head,
    /// The clavicle. Optional.
    LeftShoulder,
    /// Starts at the shoulder joint.
    LeftUpperArm,
    /// Starts at the elbow.
    LeftLowerArm,
    /// Starts at the wrist.
    LeftHand,
    /// The clavicle. Optional.
    RightShoulder,
    /// Starts at the shoulder joint.
    RightUpperArm,
    /// Starts at the elbow.
    RightLowerArm,
    /// Starts at the wrist.
    RightHand,
    /// Starts at the hip joint.
    LeftUpperLeg,
    /// Starts at the knee.
    LeftLowerLeg,
    /// Starts at the ankle.
    LeftFoot,
    /// Starts at the ball of the foot. Optional.
    LeftToes,
    /// Starts at the hip joint.
    RightUpperLeg,
    /// Starts at the knee.
    RightLowerLeg,
    /// Starts at the ankle.
    RightFoot,
    /// Starts at the ball of the foot. Optional.
    RightToes,
}

impl Bone {
    /// How many bones a body has, fingers aside.
    pub const COUNT: usize = 22;

    /// Every bone, in the order of `bone as usize`.
    pub const ALL: [Self; Self::COUNT] = [
        Self::Hips,
        Self::Spine,
        Self::Chest,
        Self::UpperChest,
        Self::Neck,
        Self::Head,
        Self::LeftShoulder,
        Self::LeftUpperArm,
        Self::LeftLowerArm,
        Self::LeftHand,
        Self::RightShoulder,
        Self::RightUpperArm,
        Self::RightLowerArm,
        Self::RightHand,
        Self::LeftUpperLeg,
        Self::LeftLowerLeg,
        Self::LeftFoot,
        Self::LeftToes,
        Self::RightUpperLeg,
        Self::RightLowerLeg,
        Self::RightFoot,
        Self::RightToes,
    ];

    /// The VRM 1.0 name, such as `leftUpperArm`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Hips => "hips",
            Self::Spine => "spine",
            Self::Chest => "chest",
            Self::UpperChest => "upperChest",
            Self::Neck => "neck",
            Self::Head => "head",
            Self::LeftShoulder => "leftShoulder",
            Self::LeftUpperArm => "leftUpperArm",
            Self::LeftLowerArm => "leftLowerArm",
            Self::LeftHand => "leftHand",
            Self::RightShoulder => "rightShoulder",
            Self::RightUpperArm => "rightUpperArm",
            Self::RightLowerArm => "rightLowerArm",
            Self::RightHand => "rightHand",
            Self::LeftUpperLeg => "leftUpperLeg",
            Self::LeftLowerLeg => "leftLowerLeg",
            Self::LeftFoot => "leftFoot",
            Self::LeftToes => "leftToes",
            Self::RightUpperLeg => "rightUpperLeg",
            Self::RightLowerLeg => "rightLowerLeg",
            Self::RightFoot => "rightFoot",
            Self::RightToes => "rightToes",
        }
    }

    /// The bone with this VRM 1.0 name, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|bone| bone.name().eq_ignore_ascii_case(name))
    }

    /// The bone that this one hangs from; `None` for the hips.
    #[inline]
    pub const fn parent(self) -> Option<Self> {
        match self {
            Self::Hips => None,
            Self::LeftShoulder | Self::RightShoulder => Some(Self::UpperChest),
            Self::LeftUpperLeg | Self::RightUpperLeg => Some(Self::Hips),
            _ => Some(Self::ALL[self as usize - 1]),
        }
    }

    /// The next bone along the spine or limb; `None` for the head, hands and toes.
    #[inline]
    pub const fn child(self) -> Option<Self> {
        match self {
            Self::Head | Self::LeftHand | Self::RightHand | Self::LeftToes | Self::RightToes => {
                None
            }
            _ => Some(Self::ALL[self as usize + 1]),
        }
    }

    /// The side of a limb's bone; `None` along the spine.
    #[inline]
    pub const fn side(self) -> Option<Side> {
        match self {
            Self::Hips | Self::Spine | Self::Chest | Self::UpperChest | Self::Neck | Self::Head => {
                None
            }
            Self::LeftShoulder
            | Self::LeftUpperArm
            | Self::LeftLowerArm
            | Self::LeftHand
            | Self::LeftUpperLeg
            | Self::LeftLowerLeg
            | Self::LeftFoot
            | Self::LeftToes => Some(Side::Left),
            Self::RightShoulder
            | Self::RightUpperArm
            | Self::RightLowerArm
            | Self::RightHand
            | Self::RightUpperLeg
            | Self::RightLowerLeg
            | Self::RightFoot
            | Self::RightToes => Some(Side::Right),
        }
    }

    /// Whether every avatar must have this bone.
    pub const fn is_required(self) -> bool {
        !matches!(
            self,
            Self::Chest
                | Self::UpperChest
                | Self::Neck
                | Self::LeftShoulder
                | Self::RightShoulder
                | Self::LeftToes
                | Self::RightToes
        )
    }
}

impl fmt::Display for Bone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A side of the body, as its owner sees it. It indexes any `[T; 2]`, left first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Side {
    /// Towards +X in the T-pose.
    Left,
    /// Towards -X in the T-pose.
    Right,
}

impl Side {
    /// Left, then right.
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// The direction of this side along X in the T-pose: 1 or -1.
    #[inline]
    pub const fn sign(self) -> f32 {
        self.pick(1.0, -1.0)
    }

    /// The opposite side.
    #[inline]
    #[must_use]
    pub const fn other(self) -> Self {
        self.pick(Self::Right, Self::Left)
    }

    /// `left` or `right`.
    pub const fn name(self) -> &'static str {
        self.pick("left", "right")
    }

    /// This side's clavicle.
    #[inline]
    pub const fn shoulder(self) -> Bone {
        self.pick(Bone::LeftShoulder, Bone::RightShoulder)
    }

    /// This side's upper arm.
    #[inline]
    pub const fn upper_arm(self) -> Bone {
        self.pick(Bone::LeftUpperArm, Bone::RightUpperArm)
    }

    /// This side's forearm.
    #[inline]
    pub const fn lower_arm(self) -> Bone {
        self.pick(Bone::LeftLowerArm, Bone::RightLowerArm)
    }

    /// This side's hand.
    #[inline]
    pub const fn hand(self) -> Bone {
        self.pick(Bone::LeftHand, Bone::RightHand)
    }

    /// This side's thigh.
    #[inline]
    pub const fn upper_leg(self) -> Bone {
        self.pick(Bone::LeftUpperLeg, Bone::RightUpperLeg)
    }

    /// This side's shin.
    #[inline]
    pub const fn lower_leg(self) -> Bone {
        self.pick(Bone::LeftLowerLeg, Bone::RightLowerLeg)
    }

    /// This side's foot.
    #[inline]
    pub const fn foot(self) -> Bone {
        self.pick(Bone::LeftFoot, Bone::RightFoot)
    }

    /// This side's toes.
    #[inline]
    pub const fn toes(self) -> Bone {
        self.pick(Bone::LeftToes, Bone::RightToes)
    }

    #[inline]
    pub(crate) const fn pick<T: Copy>(self, left: T, right: T) -> T {
        match self {
            Self::Left => left,
            Self::Right => right,
        }
    }
}

impl<T> Index<Side> for [T; 2] {
    type Output = T;

    #[inline]
    fn index(&self, side: Side) -> &T {
        &self[side as usize]
    }
}

impl<T> IndexMut<Side> for [T; 2] {
    #[inline]
    fn index_mut(&mut self, side: Side) -> &mut T {
        &mut self[side as usize]
    }
}

impl<T> Index<Bone> for [T; Bone::COUNT] {
    type Output = T;

    #[inline]
    fn index(&self, bone: Bone) -> &T {
        &self[bone as usize]
    }
}

impl<T> IndexMut<Bone> for [T; Bone::COUNT] {
    #[inline]
    fn index_mut(&mut self, bone: Bone) -> &mut T {
        &mut self[bone as usize]
    }
}
