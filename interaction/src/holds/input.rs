use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{Clasp, Target};

/// The controls of one of my hands. Start from [`OPEN`](Self::OPEN), [`CLOSED`](Self::CLOSED) or
/// [`holding`](Self::holding).
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct HandInput {
    /// Whether the hand is closed.
    pub grip: bool,
    /// Whether the closed hand moves over what it holds.
    pub slide: bool,
    /// What the hand takes, at any distance, in place of whatever the search finds.
    pub target: Option<Target>,
    /// Where on that `target`, in its frame, in metres. The palm lies on the skin nearest to this.
    /// By default, on the skin nearest to the hand.
    pub spot: Option<Vec3>,
    /// How it holds a hand. By default that follows from how the two meet.
    pub clasp: Option<Clasp>,
}

impl HandInput {
    /// An open hand.
    pub const OPEN: Self =
        Self { grip: false, slide: false, target: None, spot: None, clasp: None };
    /// A hand that closes on whatever it is nearest to.
    pub const CLOSED: Self = Self { grip: true, ..Self::OPEN };

    /// A hand that closes on `target`.
    pub const fn holding(target: Target) -> Self {
        Self { target: Some(target), ..Self::CLOSED }
    }

    /// The same, at this [`spot`](Self::spot) of its target.
    #[must_use]
    pub const fn at(self, spot: Vec3) -> Self {
        Self { spot: Some(spot), ..self }
    }

    /// The same, in this `clasp`. It can be changed during a hold.
    #[must_use]
    pub const fn in_clasp(self, clasp: Clasp) -> Self {
        Self { clasp: Some(clasp), ..self }
    }
}
