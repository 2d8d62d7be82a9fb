use glam::Vec3;
use handfast_ik::{Isometry, Side};
use serde::{Deserialize, Serialize};

use crate::targets::Targets;
use crate::{Clasp, Player, PlayerId, Target};

/// What one hand is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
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
        /// How it wants to hold a hand. `None` on anything else, and if it only lies in a stack.
        clasp: Option<Clasp>,
    },
    /// The closed hand moves over its target as the base hand moves.
    Sliding {
        /// What it holds.
        target: Target,
        /// Stands in for the target while the hand slides: the base palm, seen from this frame,
        /// is where the hand is wanted in the target's. It is the target's pose when sliding began,
        /// moved by the gap between the hand's placement and the base palm.
        anchor: Isometry,
    },
    /// The open hand lies on its target.
    Touching {
        /// What it touches.
        target: Target,
        /// Where, in the target's frame, to within a few centimetres.
        spot: Vec3,
        /// Whether it has come to rest, and is drawn there. Otherwise it only brushes past.
        resting: bool,
    },
    /// The open palm is held up to this player, for a high five.
    Offered(PlayerId),
}

impl Hold {
    /// What the hand is drawn to, touches or holds.
    pub fn target(&self) -> Option<Target> {
        match *self {
            Self::Attracted(target) | Self::Touching { target, .. } => Some(target),
            _ => self.held(),
        }
    }

    /// What the closed hand holds, sliding or not.
    pub fn held(&self) -> Option<Target> {
        match *self {
            Self::Grabbed { target, .. } | Self::Sliding { target, .. } => Some(target),
            _ => None,
        }
    }

    /// What the open hand lies on.
    pub fn touched(&self) -> Option<Target> {
        match *self {
            Self::Touching { target, .. } => Some(target),
            _ => None,
        }
    }

    /// Where the closed hand of this `holder` is in its target's frame.
    pub(crate) fn spot(&self, targets: Targets, holder: &Player, side: Side) -> Option<Isometry> {
        match *self {
            Self::Grabbed { placement, .. } => Some(placement),
            Self::Sliding { target, anchor } => {
                Some(targets.attraction(target, anchor.inverse() * holder.palm(side), side)?.spot)
            }
            _ => None,
        }
    }

    /// The same with unit rotations, or `None` if its numbers cannot be poses.
    pub(super) fn checked(mut self) -> Option<Self> {
        match &mut self {
            Self::Grabbed { placement: pose, .. } | Self::Sliding { anchor: pose, .. } => {
                *pose = pose.checked()?;
            }
            Self::Touching { spot, .. } if !spot.is_finite() => return None,
            _ => {}
        }
        Some(self)
    }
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
