use serde::{Deserialize, Serialize};

/// How holds are drawn. Which holds exist, and what is sent, does not depend on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Magnet {
    /// The full contact solve.
    #[default]
    On,
    /// The method of Haï~'s article "Bonding interactions", as a baseline: player by player, arms
    /// only, with no rule for hands that hold each other.
    Basic,
    /// Every shown pose is its base pose.
    Off,
}

/// What an application may tune, also between frames.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    /// How holds are drawn.
    pub magnet: Magnet,
    /// My hand lets go of a target that is this many metres beyond its reach (0.5)...
    pub release_distance: f32,
    /// ...for this many seconds (2), unless the application named the target.
    pub release_after: f32,
    /// The furthest that a walking partner is drawn ahead of their base pose, in metres (1.5).
    pub longest_prediction: f32,
    /// Whether shaking my open hand hard frees it from whoever holds it (yes).
    pub shake_gesture: bool,
    /// The magnetization at which [`Event::Magnetized`](crate::Event::Magnetized) is raised (0.4).
    pub threshold: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            magnet: Magnet::On,
            release_distance: 0.5,
            release_after: 2.0,
            longest_prediction: 1.5,
            shake_gesture: true,
            threshold: 0.4,
        }
    }
}
