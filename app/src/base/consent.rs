//! The terms in which consent is stored.

use bevy_handfast::handfast::interaction::Parts;
use bevy_handfast::prelude::*;
use serde::{Deserialize, Serialize};

/// A part of the body, as consent is given for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Hands,
    Arms,
    Shoulders,
    Torso,
    Waist,
    Head,
    Legs,
}

impl Part {
    pub const ALL: [Self; 7] = [
        Self::Hands,
        Self::Arms,
        Self::Shoulders,
        Self::Torso,
        Self::Waist,
        Self::Head,
        Self::Legs,
    ];

    fn bones(self) -> Parts {
        use Bone::*;
        match self {
            Self::Hands => Parts::HANDS,
            Self::Arms => Parts::ARMS,
            Self::Shoulders => Parts::SHOULDERS,
            Self::Torso => Parts::TORSO,
            Self::Waist => Parts::WAIST,
            Self::Head => Parts::HEAD,
            Self::Legs => {
                Parts::of(&[Hips, LeftUpperLeg, LeftLowerLeg, LeftFoot, LeftToes])
                    | Parts::of(&[RightUpperLeg, RightLowerLeg, RightFoot, RightToes])
            }
        }
    }

    pub fn allowing(self, access: Access) -> Parts {
        match access {
            Access::No => Parts::NONE,
            Access::Hold => self.bones(),
        }
    }

    pub fn of(bone: Bone) -> Option<Self> {
        Self::ALL.into_iter().find(|part| part.bones().contains(bone))
    }

    pub fn name(self) -> &'static str {
        ["hands", "arms", "shoulders", "torso", "waist", "head", "hips and legs"][self as usize]
    }
}

/// What someone may do with a [`Part`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    No,
    Hold,
}

/// A player's id as it is displayed, since TOML has no room for all 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct StoredId(pub PlayerId);

impl From<StoredId> for String {
    fn from(StoredId(id): StoredId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for StoredId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let id = u64::from_str_radix(&text, 16).ok().filter(|_| text.len() == 16);
        id.map(PlayerId)
            .map(Self)
            .ok_or_else(|| format!("{text:?} is not a player's id of 16 hexadecimal digits"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bone_is_in_one_part() {
        for bone in Bone::ALL {
            assert_eq!(
                Part::ALL.iter().filter(|part| part.bones().contains(bone)).count(),
                1,
                "{bone}"
            );
        }
    }
}
