use std::fmt;

use handfast_ik::{Bone, Side};
use serde::{Deserialize, Serialize};

/// A player, the same on every peer and from one meeting to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlayerId(pub u64);

/// An object or other attractor, the same on every peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectId(pub u64);

impl fmt::Display for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// Something that a hand can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Target {
    /// A part of a player's body.
    Body(PlayerId, Bone),
    /// An object, fixed or movable.
    Object(ObjectId),
}

impl Target {
    /// One of a player's hands.
    pub const fn hand(player: PlayerId, side: Side) -> Self {
        Self::Body(player, side.hand())
    }

    /// Whose body this is part of.
    pub const fn player(self) -> Option<PlayerId> {
        match self {
            Self::Body(player, _) => Some(player),
            Self::Object(_) => None,
        }
    }

    /// Whose hand this is and which, if it is a hand.
    pub(crate) fn as_hand(self) -> Option<(PlayerId, Side)> {
        let Self::Body(player, bone) = self else { return None };
        Some((player, bone.side().filter(|side| side.hand() == bone)?))
    }
}
