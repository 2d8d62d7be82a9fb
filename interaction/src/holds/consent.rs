use std::collections::{BTreeMap, BTreeSet};
use std::ops::{BitAnd, BitOr};

use handfast_ik::Bone;
use serde::{Deserialize, Serialize};

use crate::PlayerId;

/// A set of body parts. Join them with `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Parts(u32);

impl Parts {
    /// Nothing.
    pub const NONE: Self = Self(0);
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
    /// The back and chest.
    pub const TORSO: Self = Self::of(&[Bone::Chest, Bone::UpperChest]);
    /// The waist, above the hips.
    pub const WAIST: Self = Self::of(&[Bone::Spine]);
    /// The head and neck.
    pub const HEAD: Self = Self::of(&[Bone::Neck, Bone::Head]);
    /// The whole body, hips and legs included.
    pub const ALL: Self = Self::of(&Bone::ALL);

    /// Just these bones.
    pub const fn of(mut bones: &[Bone]) -> Self {
        let mut bits = 0;
        while let [bone, rest @ ..] = bones {
            bits |= 1 << *bone as u32;
            bones = rest;
        }
        Self(bits)
    }

    /// Whether `bone` is one of them.
    pub const fn contains(self, bone: Bone) -> bool {
        self.0 & (1 << bone as u32) != 0
    }
}

impl BitOr for Parts {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Parts {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// Who may touch which parts of one player. By default anyone may take a hand, and nothing else.
///
/// It is private, and so cannot be serialized. The room is sent [`Permissions`](crate::Permissions).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Consent {
    anyone: Parts,
    partners: BTreeMap<PlayerId, Parts>,
    blocked: BTreeSet<PlayerId>,
}

impl Default for Consent {
    fn default() -> Self {
        Self::new(Parts::HANDS)
    }
}

impl Consent {
    /// Anyone may touch these parts.
    pub fn new(anyone: Parts) -> Self {
        Self { anyone, partners: BTreeMap::new(), blocked: BTreeSet::new() }
    }

    /// Anyone may touch anything.
    pub fn all() -> Self {
        Self::new(Parts::ALL)
    }

    /// Nobody may touch anything.
    pub fn none() -> Self {
        Self::new(Parts::NONE)
    }

    /// What players without a rule of their own may touch.
    pub fn anyone(&self) -> Parts {
        self.anyone
    }

    /// Changes what players without a rule of their own may touch.
    pub fn set_anyone(&mut self, parts: Parts) {
        self.anyone = parts;
    }

    /// Gives one player a rule of their own, wider or narrower than anyone's; `None` removes it.
    pub fn set_partner(&mut self, player: PlayerId, parts: Option<Parts>) {
        match parts {
            Some(parts) => self.partners.insert(player, parts),
            None => self.partners.remove(&player),
        };
    }

    /// A blocked player may touch nothing, cannot be held, and is not shown on the blocker's screen.
    /// In the overlay use, it is for the host to stop sending them poses.
    pub fn set_blocked(&mut self, player: PlayerId, blocked: bool) {
        if blocked {
            self.blocked.insert(player);
        } else {
            self.blocked.remove(&player);
        }
    }

    /// Everyone who is blocked, in order of id.
    pub fn blocked(&self) -> impl Iterator<Item = PlayerId> {
        self.blocked.iter().copied()
    }

    /// Whether `player` is blocked.
    pub fn is_blocked(&self, player: PlayerId) -> bool {
        self.blocked.contains(&player)
    }

    /// What `player` may touch.
    pub fn parts(&self, player: PlayerId) -> Parts {
        if self.is_blocked(player) {
            return Parts::NONE;
        }
        self.partners.get(&player).copied().unwrap_or(self.anyone)
    }
}
