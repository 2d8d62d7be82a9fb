use std::fmt;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use crate::{Bone, Isometry, Pose, Side};

/// What a tracker follows. The first 3, 4, 6, 8 and 11 roles are the usual sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    /// Follows [`Bone::Head`].
    Head,
    /// Follows [`Bone::LeftHand`].
    LeftHand,
    /// Follows [`Bone::RightHand`].
    RightHand,
    /// Follows [`Bone::Hips`].
    Hips,
    /// Follows [`Bone::LeftFoot`].
    LeftFoot,
    /// Follows [`Bone::RightFoot`].
    RightFoot,
    /// Follows [`Bone::LeftLowerLeg`].
    LeftKnee,
    /// Follows [`Bone::RightLowerLeg`].
    RightKnee,
    /// Follows [`Bone::Chest`].
    Chest,
    /// Follows [`Bone::LeftLowerArm`].
    LeftElbow,
    /// Follows [`Bone::RightLowerArm`].
    RightElbow,
}

impl Role {
    /// How many roles there are.
    pub const COUNT: usize = 11;

    /// Every role, in the order in which people add trackers.
    pub const ALL: [Self; Self::COUNT] = [
        Self::Head,
        Self::LeftHand,
        Self::RightHand,
        Self::Hips,
        Self::LeftFoot,
        Self::RightFoot,
        Self::LeftKnee,
        Self::RightKnee,
        Self::Chest,
        Self::LeftElbow,
        Self::RightElbow,
    ];

    /// The name in a take, such as `leftKnee`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Head => "head",
            Self::LeftHand => "leftHand",
            Self::RightHand => "rightHand",
            Self::Hips => "hips",
            Self::LeftFoot => "leftFoot",
            Self::RightFoot => "rightFoot",
            Self::LeftKnee => "leftKnee",
            Self::RightKnee => "rightKnee",
            Self::Chest => "chest",
            Self::LeftElbow => "leftElbow",
            Self::RightElbow => "rightElbow",
        }
    }

    /// The role with this name, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|role| role.name().eq_ignore_ascii_case(name))
    }

    /// The tracker on this side's hand.
    #[inline]
    pub const fn hand(side: Side) -> Self {
        side.pick(Self::LeftHand, Self::RightHand)
    }

    /// The tracker on this side's elbow.
    #[inline]
    pub const fn elbow(side: Side) -> Self {
        side.pick(Self::LeftElbow, Self::RightElbow)
    }

    /// The tracker on this side's knee.
    #[inline]
    pub const fn knee(side: Side) -> Self {
        side.pick(Self::LeftKnee, Self::RightKnee)
    }

    /// The tracker on this side's foot.
    #[inline]
    pub const fn foot(side: Side) -> Self {
        side.pick(Self::LeftFoot, Self::RightFoot)
    }

    /// The bone whose pose a calibrated tracker reports.
    pub const fn bone(self) -> Bone {
        match self {
            Self::Head => Bone::Head,
            Self::LeftHand => Bone::LeftHand,
            Self::RightHand => Bone::RightHand,
            Self::Hips => Bone::Hips,
            Self::LeftFoot => Bone::LeftFoot,
            Self::RightFoot => Bone::RightFoot,
            Self::LeftKnee => Bone::LeftLowerLeg,
            Self::RightKnee => Bone::RightLowerLeg,
            Self::Chest => Bone::Chest,
            Self::LeftElbow => Bone::LeftLowerArm,
            Self::RightElbow => Bone::RightLowerArm,
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Calibrated trackers at one moment: for each [`Role`], its bone's normalised pose, or `None`
/// where the tracker is absent or lost.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Trackers([Option<Isometry>; Role::COUNT]);

impl Trackers {
    /// What ideal trackers on the first `points` of [`Role::ALL`] would report of `pose`.
    pub fn on(pose: &Pose, points: usize) -> Self {
        Self(Role::ALL.map(|role| ((role as usize) < points).then(|| pose[role.bone()])))
    }

    /// The roles that are present, with their poses.
    pub fn iter(&self) -> impl Iterator<Item = (Role, Isometry)> + '_ {
        Role::ALL.into_iter().filter_map(|role| Some((role, self[role]?)))
    }
}

impl Index<Role> for Trackers {
    type Output = Option<Isometry>;

    #[inline]
    fn index(&self, role: Role) -> &Option<Isometry> {
        &self.0[role as usize]
    }
}

impl IndexMut<Role> for Trackers {
    #[inline]
    fn index_mut(&mut self, role: Role) -> &mut Option<Isometry> {
        &mut self.0[role as usize]
    }
}
