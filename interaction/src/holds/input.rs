use serde::{Deserialize, Serialize};

use crate::Target;

/// The controls of one of my hands. Start from [`OPEN`](Self::OPEN), [`CLOSED`](Self::CLOSED) or
/// [`holding`](Self::holding).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct HandInput {
    /// Whether the hand is closed.
    pub grip: bool,
    /// Whether the closed hand moves over what it holds.
    pub slide: bool,
    /// What the hand takes, at any distance, in place of whatever the search finds.
    pub target: Option<Target>,
}

impl HandInput {
    /// An open hand.
    pub const OPEN: Self = Self { grip: false, slide: false, target: None };
    /// A hand that closes on whatever it is nearest to.
    pub const CLOSED: Self = Self { grip: true, ..Self::OPEN };

    /// A hand that closes on `target`.
    pub const fn holding(target: Target) -> Self {
        Self { target: Some(target), ..Self::CLOSED }
    }
}
