use glam::Vec3;
use handfast_ik::Skeleton;
use serde::{Deserialize, Serialize};

use crate::{BasePose, PlayerId, Target};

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

/// One player in one frame, the local one included. Start from [`Player::new`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Player<'a> {
    /// Who it is.
    pub id: PlayerId,
    /// Their body.
    pub skeleton: &'a Skeleton,
    /// Their pose as tracked, or as played back from the network.
    pub pose: &'a BasePose,
    /// Whether they are drawn. Holds by and on a hidden player last, but are not solved.
    pub visible: bool,
    /// When `pose` was taken, on that player's own clock. If it is known, their grabs wait for
    /// the pose that they were made in.
    pub time: Option<f64>,
    /// Of their tracking origin, in metres a second: movement by stick, not by walking in the room.
    pub velocity: Vec3,
    /// How old `pose` is, in seconds: latency and buffering together.
    pub delay: f32,
    /// Whether `pose` is the first after a teleport. A snap turn is not one.
    pub teleported: bool,
}

impl<'a> Player<'a> {
    /// A visible player whose tracking origin stands still.
    pub fn new(id: PlayerId, skeleton: &'a Skeleton, pose: &'a BasePose) -> Self {
        Self {
            id,
            skeleton,
            pose,
            visible: true,
            time: None,
            velocity: Vec3::ZERO,
            delay: 0.0,
            teleported: false,
        }
    }
}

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
