//! What an application may tune, at any time.

use std::mem::MaybeUninit;

use handfast::net::limits::WORLD;
use handfast::{Magnet, interaction};

use super::{Core, HfPeer, changing, reading};
use crate::HfStatus;
use crate::buffers::required;
use crate::values::{choose, within};

const MAGNETS: [Magnet; 3] = [Magnet::On, Magnet::Basic, Magnet::Off];

/// How holds are drawn. Which holds exist does not depend on it.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HfMagnet {
    /// The full contact solve.
    On,
    /// A baseline: player by player, and arms only.
    Basic,
    /// Every shown pose is its base pose.
    Off,
}

/// Read these with `hf_peer_settings`, change some, and pass them back.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HfSettings {
    /// An `HfMagnet`.
    pub magnet: u32,
    /// The own hand lets go of a target that is this many metres beyond its reach...
    pub release_distance: f32,
    /// ...for this many seconds and a round trip, unless you named the target.
    pub release_after: f32,
    /// The furthest that a walking partner is drawn ahead of their base pose, in metres.
    pub longest_prediction: f32,
    /// The furthest that a partner who holds on is moved beyond that. 0 turns placement off.
    pub longest_placement: f32,
    /// The fastest that a partner may lead this player, in metres a second. By default nobody may.
    pub pull_speed: f32,
    /// The magnetization at which a hand counts as magnetized, from 0 to 1.
    pub threshold: f32,
    /// The height of the floor in the tracking space.
    pub floor: f32,
    /// Whether shaking the open hand hard frees it from whoever holds it.
    pub shake_gesture: bool,
}

impl Core {
    fn hold_settings(&self) -> &interaction::Settings {
        match self {
            Self::Peer(peer) => peer.interaction_settings(),
            Self::Overlay(overlay) => overlay.interaction.settings(),
        }
    }
}

/// Reads the settings.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_settings(
    peer: Option<&HfPeer>,
    settings: Option<&mut MaybeUninit<HfSettings>>,
) -> HfStatus {
    reading(peer, |handle| {
        let holds = handle.core.hold_settings();
        required(settings, "settings")?.write(HfSettings {
            magnet: MAGNETS.iter().position(|it| *it == holds.magnet).unwrap_or_default() as u32,
            release_distance: holds.release_distance,
            release_after: holds.release_after,
            longest_prediction: holds.longest_prediction,
            longest_placement: holds.longest_placement,
            pull_speed: holds.pull_speed,
            threshold: holds.threshold,
            floor: handle.core.peer().map_or(0.0, |peer| peer.body_settings().floor),
            shake_gesture: holds.shake_gesture,
        });
        Ok(())
    })
}

/// Changes the settings.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_set_settings(
    peer: Option<&mut HfPeer>,
    settings: Option<&HfSettings>,
) -> HfStatus {
    changing(peer, |handle| {
        let given = required(settings, "settings")?;
        let floor = within(given.floor, [-WORLD, WORLD], "floor")?;
        let mut holds = *handle.core.hold_settings();
        let size = |value, name| within(value, [0.0, WORLD], name);
        holds.magnet = choose(&MAGNETS, given.magnet, "magnet")?;
        holds.release_distance = size(given.release_distance, "release_distance")?;
        holds.release_after = size(given.release_after, "release_after")?;
        holds.longest_prediction = size(given.longest_prediction, "longest_prediction")?;
        holds.longest_placement = size(given.longest_placement, "longest_placement")?;
        holds.pull_speed = size(given.pull_speed, "pull_speed")?;
        holds.threshold = within(given.threshold, [0.0, 1.0], "threshold")?;
        holds.shake_gesture = given.shake_gesture;
        match &mut handle.core {
            Core::Peer(peer) => {
                *peer.interaction_settings_mut() = holds;
                peer.body_settings_mut().floor = floor;
            }
            Core::Overlay(overlay) => *overlay.interaction.settings_mut() = holds,
        }
        Ok(())
    })
}
