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
    /// ...for this many seconds (2) and a round trip, unless the application named the target.
    pub release_after: f32,
    /// The furthest that a walking partner is drawn ahead of their base pose, in metres (1.5).
    pub longest_prediction: f32,
    /// The furthest that a partner who holds on is moved beyond that, so that hands reach and
    /// bodies stay apart, in metres (3). 0 turns placement off.
    pub longest_placement: f32,
    /// The fastest that a partner whom I hold may [pull](crate::Interaction::pull) me, in metres a
    /// second. By default it is 0, and nobody does.
    pub pull_speed: f32,
    /// Whether shaking my open hand hard frees it from whoever holds it (yes).
    pub shake_gesture: bool,
    /// In a room of over 32, bodies beyond this many metres (8) are posed less often, but stay within
    /// half a degree of where they belong. Infinity poses everyone in every frame.
    pub full_detail: f32,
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
            longest_placement: 3.0,
            pull_speed: 0.0,
            shake_gesture: true,
            full_detail: 8.0,
            threshold: 0.4,
        }
    }
}
