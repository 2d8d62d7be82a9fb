use handfast_ik::{Bone, Isometry};
use serde::{Deserialize, Serialize};

use crate::{ObjectId, PlayerId};

/// Something that a hand can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Target {
    /// A part of a player's body.
    Body(PlayerId, Bone),
    /// An object, fixed or movable.
    Object(ObjectId),
}

/// What one hand is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Hold {
    /// Nothing.
    #[default]
    Free,
    /// The open hand is drawn to a target, the more the nearer it is.
    Attracted(Target),
    /// The closed hand stays on its target at any distance.
    Grabbed {
        /// What it holds.
        target: Target,
        /// The palm in the target's frame.
        placement: Isometry,
    },
    /// The closed hand moves over its target as the base hand moves.
    Sliding {
        /// What it holds.
        target: Target,
        /// The palm in the target's frame when sliding began.
        placement: Isometry,
        /// The base palm at that moment, from which its movement is measured.
        start: Isometry,
    },
}

/// A hand's [`Hold`] as it is replicated: the newest version wins, in whatever order they arrive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HoldState {
    /// Counts the hand's changes, and wraps.
    pub version: u16,
    /// When it changed, in seconds on the holder's clock, which lines it up with their pose.
    pub time: f64,
    /// What the hand does from then on.
    pub hold: Hold,
}

impl HoldState {
    /// Whether this state replaces `known`.
    pub fn is_newer_than(&self, known: &Self) -> bool {
        self.version.wrapping_sub(known.version).cast_signed() > 0
    }
}
