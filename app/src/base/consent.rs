//! The terms in which consent is stored.

use std::collections::BTreeSet;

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
    Back,
    Chest,
    Waist,
    Head,
    Legs,
    /// The back and chest together, which a file may say.
    Torso,
}

impl Part {
    /// Those that the user chooses from. No two overlap.
    pub const ALL: [Self; 8] = [
        Self::Hands,
        Self::Arms,
        Self::Shoulders,
        Self::Back,
        Self::Chest,
        Self::Waist,
        Self::Head,
        Self::Legs,
    ];

    fn zones(self) -> Parts {
        match self {
            Self::Hands => Parts::HANDS,
            Self::Arms => Parts::ARMS,
            Self::Shoulders => Parts::SHOULDERS,
            Self::Back => Parts::BACK,
            Self::Chest => Parts::CHEST,
            Self::Waist => Parts::WAIST,
            Self::Head => Parts::HEAD,
            Self::Legs => Parts::LEGS,
            Self::Torso => Parts::TORSO,
        }
    }

    pub fn allowing(self, access: Access) -> Parts {
        match access {
            Access::No => Parts::NONE,
            Access::Touch => self.zones().touch_only(),
            Access::Hold => self.zones(),
        }
    }

    /// The one that these `zones` are in.
    pub fn of(zones: Parts) -> Option<Self> {
        Self::ALL.into_iter().find(|part| part.zones().allows(zones))
    }

    /// This part, and then any that a file may name it by.
    pub fn with_whole(self) -> impl Iterator<Item = Self> {
        [self].into_iter().chain(matches!(self, Self::Back | Self::Chest).then_some(Self::Torso))
    }

    /// Adds this part to a list, or takes it out, also out of a whole that is listed.
    pub fn set_in(self, parts: &mut BTreeSet<Self>, is_listed: bool) {
        if self.with_whole().skip(1).any(|whole| parts.remove(&whole)) {
            parts.extend([Self::Back, Self::Chest]);
        }
        _ = if is_listed { parts.insert(self) } else { parts.remove(&self) };
    }

    pub fn name(self) -> &'static str {
        ["hands", "arms", "shoulders", "back", "chest", "waist", "head", "hips and legs", "torso"]
            [self as usize]
    }
}

/// What someone may do with a [`Part`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    No,
    /// With an open hand only.
    Touch,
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
    fn the_parts_cover_the_body_and_do_not_overlap() {
        let whole = Part::ALL.into_iter().fold(Parts::NONE, |all, part| {
            assert_eq!(all & part.zones(), Parts::NONE, "{part:?}");
            all | part.zones()
        });
        assert_eq!(whole, Parts::ALL);
    }
}
