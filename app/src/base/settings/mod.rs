//! What the user has chosen, and its file.

mod read;
mod statements;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use bevy::prelude::*;
use bevy_handfast::handfast::interaction::{Consent, Parts};
use serde::{Deserialize, Serialize};

use super::consent::{Access, Part, StoredId};
pub use read::read;
pub use write::update;

const VERSION: i64 = 1;

/// All that lasts from one run to the next. Empty text stands for none.
#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    version: i64,
    pub name: String,
    pub avatar: PathBuf,
    pub avatar_folder: PathBuf,
    pub presence: Presence,

    pub address: String,
    /// The public server on which the user opens rooms.
    pub server: String,
    pub host_port: u16,
    pub host_on_network: bool,
    pub host_privately: bool,

    /// In metres a second.
    pub walking_speed: f64,
    /// In degrees.
    pub snap_turn: f64,
    pub vignette: bool,
    /// Whether a partner whom the player holds may pull them along.
    pub led_by_hand: bool,
    pub quality: Quality,
    pub lower_quality: bool,
    pub show_controls: bool,
    pub nameplates: bool,
    /// Whether strangers fade where they would be inside the player's body.
    pub personal_space: bool,

    pub vmc_in: String,
    pub osc_in: String,
    pub vmc_out: String,
    /// Where SlimeVR is told the head and wrists.
    pub osc_out: String,
    /// Whether a tracker port is opened to the local network, and announced there.
    pub oscquery: bool,
    pub scaling: Scaling,
    /// How far the real floor is above the tracked one, in centimetres.
    pub floor: f64,
    pub recordings: PathBuf,

    /// What anyone may hold.
    pub touch: BTreeSet<Part>,
    /// What anyone may also touch, but not hold.
    pub touch_only: BTreeSet<Part>,
    pub blocked: BTreeSet<StoredId>,
    /// What these players may hold, in place of `touch` and `touch_only`.
    pub partners: BTreeMap<StoredId, BTreeSet<Part>>,
    /// Single parts for single players, which overrule the rest.
    pub exceptions: BTreeMap<StoredId, BTreeMap<Part, Access>>,
    /// Whether the file has a fault that may concern consent. Nobody may touch while it has.
    #[serde(skip)]
    pub is_consent_unread: bool,
    /// By the serial of each tracker that is not on the body.
    pub carries: BTreeMap<String, Carries>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: VERSION,
            name: "Guest".into(),
            avatar: default(),
            avatar_folder: default(),
            presence: Presence::Avatar,
            address: "ws://127.0.0.1:3536/lobby".into(),
            server: default(),
            host_port: 3536,
            host_on_network: false,
            host_privately: false,
            walking_speed: 1.5,
            snap_turn: 45.0,
            vignette: true,
            led_by_hand: false,
            quality: Quality::High,
            lower_quality: true,
            show_controls: true,
            nameplates: true,
            personal_space: true,
            vmc_in: default(),
            osc_in: default(),
            vmc_out: default(),
            osc_out: default(),
            oscquery: false,
            scaling: Scaling::Height,
            floor: 0.0,
            recordings: default(),
            touch: [Part::Hands].into(),
            touch_only: default(),
            blocked: default(),
            partners: default(),
            exceptions: default(),
            is_consent_unread: false,
            carries: default(),
        }
    }
}

impl Settings {
    pub const WALKING_SPEEDS: [f64; 2] = [0.5, 4.0];
    pub const SNAP_TURNS: [f64; 2] = [15.0, 90.0];
    pub const FLOORS: [f64; 2] = [-50.0, 50.0];

    /// What one player, or else anyone, may do with a part.
    pub fn access(&self, player: Option<StoredId>, part: Part) -> Access {
        let exceptions = player.and_then(|id| self.exceptions.get(&id));
        let exception = part.with_whole().find_map(|it| exceptions?.get(&it).copied());
        let is_in = |parts: &BTreeSet<Part>| part.with_whole().any(|it| parts.contains(&it));
        let own = player.and_then(|id| self.partners.get(&id));
        exception.unwrap_or(match own {
            _ if is_in(own.unwrap_or(&self.touch)) => Access::Hold,
            None if is_in(&self.touch_only) => Access::Touch,
            _ => Access::No,
        })
    }

    /// Changes one part alone, so that a player's other parts go on following the general rule.
    pub fn set_access(&mut self, player: Option<StoredId>, part: Part, access: Access) {
        if let Some(id) = player {
            self.exceptions.entry(id).or_default().insert(part, access);
        } else {
            part.set_in(&mut self.touch, access == Access::Hold);
            part.set_in(&mut self.touch_only, access == Access::Touch);
        }
    }

    pub fn has_own_rule(&self, player: StoredId) -> bool {
        self.partners.contains_key(&player) || self.exceptions.contains_key(&player)
    }

    pub fn consent(&self) -> Consent {
        let parts = |player| {
            let allowed = Part::ALL.map(|part| part.allowing(self.access(player, part)));
            allowed.into_iter().fold(Parts::NONE, |all, part| all | part)
        };
        let mut consent = Consent::none();
        if !self.is_consent_unread {
            consent.set_anyone(parts(None));
            for &id in self.partners.keys().chain(self.exceptions.keys()) {
                consent.set_partner(id.0, Some(parts(Some(id))));
            }
        }
        self.blocked.iter().for_each(|id| consent.set_blocked(id.0, true));
        consent
    }

    pub fn to_table(&self) -> toml::Table {
        let mut settings = self.clone();
        for path in [&mut settings.avatar, &mut settings.avatar_folder, &mut settings.recordings] {
            *path = path.to_string_lossy().into_owned().into();
        }
        toml::Table::try_from(settings).expect("every path is Unicode")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    /// A whole body, moved by a headset, by network trackers, or else by keys and the mouse.
    Avatar,
    /// The same, but only the head and hands are drawn.
    Hands,
    /// A whole body that keys and the mouse move, whatever else there is.
    Desktop,
    /// Unseen, and flying.
    Spectator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Quality {
    /// No shadows, and a coarse mirror.
    Low,
    /// No anti-aliasing.
    Medium,
    High,
}

/// How a performer is fitted to an avatar of another size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scaling {
    Height,
    Arms,
    Off,
}

/// What a tracker that is not on the body is on.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Carries {
    Prop,
    Camera,
}

/// A condition that holds at first, and whenever what `pick` takes from the settings differs.
/// Bevy's change detection alone would not do, since an open page borrows them in every frame.
pub fn changed<T: PartialEq + Send + Sync + 'static>(
    pick: fn(&Settings) -> T,
) -> impl FnMut(Res<Settings>) -> bool {
    let mut last = None;
    move |settings| {
        if !settings.is_changed() {
            return false;
        }
        let now = Some(pick(&settings));
        std::mem::replace(&mut last, now) != last
    }
}

#[cfg(test)]
#[path = "../../../../fuzz/src/mutate.rs"]
mod mutate;
#[cfg(test)]
mod tests;
