//! The parts of a body, as consent is given for them.

use std::ops::{BitAnd, BitOr};

use glam::Vec3;
use handfast_ik::{Bone, Skeleton};
use serde::{Deserialize, Serialize};

/// The bones whose own zone is the chest. The back of each is a zone after those of the bones.
const TORSO: [Bone; 2] = [Bone::Chest, Bone::UpperChest];
const ZONES: u32 = (Bone::COUNT + TORSO.len()) as u32;
const EVERY_ZONE: u32 = (1 << ZONES) - 1;
const CHEST: u32 = 0b11 << Bone::Chest as u32;
/// From a zone of the chest to the one behind it.
const TO_BACK: u32 = Bone::COUNT as u32 - Bone::Chest as u32;

/// A set of body parts, each of which may be held or only touched. Join them with `|`.
///
/// Whatever may be held may also be touched. `Parts::HANDS | Parts::HEAD.touch_only()` allows a
/// handshake and a pat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "u64", into = "u64")]
pub struct Parts {
    /// A bit for each zone.
    touch: u32,
    hold: u32,
}

impl Parts {
    /// Nothing.
    pub const NONE: Self = Self::zones(0);
    /// Both hands.
    pub const HANDS: Self = Self::of(&[Bone::LeftHand, Bone::RightHand]);
    /// Upper arms and forearms.
    pub const ARMS: Self = Self::of(&[
        Bone::LeftUpperArm,
        Bone::LeftLowerArm,
        Bone::RightUpperArm,
        Bone::RightLowerArm,
    ]);
    /// Both shoulders.
    pub const SHOULDERS: Self = Self::of(&[Bone::LeftShoulder, Bone::RightShoulder]);
    /// The back, above the waist.
    pub const BACK: Self = Self::zones(CHEST << TO_BACK);
    /// The front of the torso, above the waist.
    pub const CHEST: Self = Self::zones(CHEST);
    /// The back and chest.
    pub const TORSO: Self = Self::of(&TORSO);
    /// The waist, above the hips.
    pub const WAIST: Self = Self::of(&[Bone::Spine]);
    /// The head and neck.
    pub const HEAD: Self = Self::of(&[Bone::Neck, Bone::Head]);
    /// The hips, legs and feet.
    pub const LEGS: Self = {
        use Bone::*;
        let left = Self::of(&[Hips, LeftUpperLeg, LeftLowerLeg, LeftFoot, LeftToes]);
        let right = Self::of(&[RightUpperLeg, RightLowerLeg, RightFoot, RightToes]);
        Self::zones(left.hold | right.hold)
    };
    /// The whole body.
    pub const ALL: Self = Self::zones(EVERY_ZONE);

    const fn zones(zones: u32) -> Self {
        Self { touch: zones, hold: zones }
    }

    /// Just these bones, on every side.
    pub const fn of(mut bones: &[Bone]) -> Self {
        let mut zones = 0;
        while let [bone, rest @ ..] = bones {
            zones |= 1 << *bone as u32;
            bones = rest;
        }
        Self::zones(zones | (zones & CHEST) << TO_BACK)
    }

    /// What holding a `point` of a bone's frame needs: that bone, or one side of it in the torso.
    pub fn at(skeleton: &Skeleton, bone: Bone, point: Vec3) -> Self {
        let behind = point.z < skeleton.capsule(bone).nearest_on_axis(point).z;
        let shift = if behind && TORSO.contains(&bone) { TO_BACK } else { 0 };
        Self::zones(1 << (bone as u32 + shift))
    }

    /// The same parts, to be touched with an open hand but not held.
    #[must_use]
    pub const fn touch_only(self) -> Self {
        Self { hold: 0, ..self }
    }

    /// Whether these allow all that `other` does.
    pub const fn allows(self, other: Self) -> bool {
        other.touch & !self.touch == 0 && other.hold & !self.hold == 0
    }

    /// Whether all of `bone` may be held.
    pub const fn contains(self, bone: Bone) -> bool {
        self.allows(Self::of(&[bone]))
    }
}

/// The low bits say which bones may be held. Above them are the zones of the back that differ from
/// the chest, and then those that may only be touched. So the usual sets are small numbers.
impl From<Parts> for u64 {
    fn from(Parts { touch, hold }: Parts) -> Self {
        Self::from(hold ^ (hold & CHEST) << TO_BACK) | Self::from(touch & !hold) << ZONES
    }
}

impl From<u64> for Parts {
    fn from(bits: u64) -> Self {
        let [hold, touch_only] = [bits, bits >> ZONES].map(|bits| bits as u32 & EVERY_ZONE);
        let hold = hold ^ (hold & CHEST) << TO_BACK;
        Self { touch: hold | touch_only, hold }
    }
}

impl BitOr for Parts {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { touch: self.touch | other.touch, hold: self.hold | other.hold }
    }
}

impl BitAnd for Parts {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self { touch: self.touch & other.touch, hold: self.hold & other.hold }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_back_and_chest_are_the_two_sides_of_the_torso() {
        let at = |z| Parts::at(&Skeleton::mannequin(), Bone::UpperChest, Vec3::Z * z);
        assert!(Parts::BACK.allows(at(-0.1)) && !Parts::BACK.allows(at(0.1)));
        assert!(Parts::CHEST.allows(at(0.1)) && !Parts::CHEST.allows(at(-0.1)));
        assert_eq!(Parts::BACK | Parts::CHEST, Parts::TORSO);
        assert!(!Parts::BACK.contains(Bone::Chest));
    }

    #[test]
    fn holding_allows_touching_and_not_the_reverse() {
        assert!(Parts::HEAD.allows(Parts::HEAD.touch_only()));
        assert!(!Parts::HEAD.touch_only().allows(Parts::HEAD));
        assert_eq!(Parts::ALL & Parts::HEAD.touch_only(), Parts::HEAD.touch_only());
    }

    #[test]
    fn a_number_with_a_bit_for_each_bone_means_those_bones() {
        for bone in Bone::ALL {
            assert_eq!(Parts::from(1 << bone as u64), Parts::of(&[bone]));
        }
        for parts in [Parts::BACK, Parts::CHEST | Parts::ALL.touch_only(), Parts::ALL] {
            assert_eq!(Parts::from(u64::from(parts)), parts);
        }
    }
}
