//! What the user has chosen, and its file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::consent::{Part, StoredId};

const VERSION: i64 = 1;
/// The keys whose values are words of ours, which are read in any letter case.
const WORDS: [&str; 7] =
    ["presence", "quality", "scaling", "touch", "partners", "blocked", "carries"];

/// The keys whose values are text, but may be a bare number.
const PORTS: [&str; 3] = ["vmc_in", "osc_in", "vmc_out"];

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct SettingsError {
    pub path: PathBuf,
    pub cause: String,
}

/// All that lasts from one run to the next. Empty text stands for none.
#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    version: i64,
    pub name: String,
    pub avatar: PathBuf,
    pub presence: Presence,

    pub address: String,
    pub host_port: u16,
    pub host_on_network: bool,
    pub host_privately: bool,

    /// In metres a second.
    pub walking_speed: f64,
    /// In degrees.
    pub snap_turn: f64,
    pub vignette: bool,
    pub quality: Quality,
    pub lower_quality: bool,
    pub show_controls: bool,

    pub vmc_in: String,
    pub osc_in: String,
    pub vmc_out: String,
    pub scaling: Scaling,
    pub recordings: PathBuf,

    pub touch: BTreeSet<Part>,
    pub blocked: BTreeSet<StoredId>,
    pub partners: BTreeMap<StoredId, BTreeSet<Part>>,
    /// By the serial of each tracker that is not on the body.
    pub carries: BTreeMap<String, Carries>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: VERSION,
            name: "Guest".into(),
            avatar: default(),
            presence: Presence::Avatar,
            address: "ws://127.0.0.1:3536/lobby".into(),
            host_port: 3536,
            host_on_network: false,
            host_privately: false,
            walking_speed: 1.5,
            snap_turn: 45.0,
            vignette: true,
            quality: Quality::High,
            lower_quality: true,
            show_controls: true,
            vmc_in: default(),
            osc_in: default(),
            vmc_out: default(),
            scaling: Scaling::Height,
            recordings: default(),
            touch: [Part::Hands].into(),
            blocked: default(),
            partners: default(),
            carries: default(),
        }
    }
}

impl Settings {
    pub const WALKING_SPEEDS: [f64; 2] = [0.5, 4.0];
    pub const SNAP_TURNS: [f64; 2] = [15.0, 90.0];

    pub fn from_toml(text: &str) -> Result<Self, String> {
        let mut table = Table::new();
        for (key, mut value) in text.parse::<Table>().map_err(|error| error.to_string())? {
            let key = key.to_lowercase();
            if WORDS.contains(&&*key) {
                lower_case(&mut value);
            }
            if let (true, Value::Integer(port)) = (PORTS.contains(&&*key), &value) {
                value = port.to_string().into();
            }
            if table.insert(key.clone(), value).is_some() {
                return Err(format!("`{key}` is given twice"));
            }
        }
        if let Some(version) = table.get("version").filter(|it| it.as_integer() != Some(VERSION)) {
            return Err(format!("it is version {version}, and this program reads {VERSION}"));
        }
        let settings: Self =
            table.try_into().map_err(|error| error.to_string().replace('\n', " "))?;
        let limited = [
            ("walking_speed", settings.walking_speed, Self::WALKING_SPEEDS),
            ("snap_turn", settings.snap_turn, Self::SNAP_TURNS),
        ];
        match limited.into_iter().find(|(_, value, [least, most])| !(least..=most).contains(&value))
        {
            Some((key, _, [least, most])) => Err(format!("`{key}` must be from {least} to {most}")),
            None => Ok(settings),
        }
    }

    pub fn to_toml(&self) -> String {
        let mut settings = self.clone();
        for path in [&mut settings.avatar, &mut settings.recordings] {
            *path = path.to_string_lossy().into_owned().into();
        }
        toml::to_string(&settings).expect("every path is Unicode")
    }
}

fn lower_case(value: &mut Value) {
    match value {
        Value::String(text) => *text = text.to_lowercase(),
        Value::Array(values) => values.iter_mut().for_each(lower_case),
        Value::Table(table) => table.iter_mut().for_each(|(_, value)| lower_case(value)),
        _ => {}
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
/// Bevy's change detection would not do, since an open page borrows them in every frame.
pub fn changed<T: PartialEq + Send + Sync + 'static>(
    pick: fn(&Settings) -> T,
) -> impl FnMut(Res<Settings>) -> bool {
    let mut last = None;
    move |settings| {
        let now = Some(pick(&settings));
        std::mem::replace(&mut last, now) != last
    }
}

#[cfg(test)]
mod tests {
    use bevy_handfast::prelude::PlayerId;

    use super::*;

    #[test]
    fn what_is_written_is_read_back() {
        let mut settings = Settings { name: "Zoë \"Z\"".into(), snap_turn: 30.0, ..default() };
        settings.blocked.insert(StoredId(PlayerId(u64::MAX)));
        settings.partners.insert(StoredId(PlayerId(7)), [Part::Arms, Part::Waist].into());
        settings.carries.insert("LHR-AB".into(), Carries::Camera);
        assert_eq!(Settings::from_toml(&settings.to_toml()), Ok(settings));
    }

    #[test]
    fn keys_and_words_are_read_in_any_case_but_names_keep_theirs() {
        let read = Settings::from_toml(
            "Name = 'Ada'\r\n\r\nQUALITY = 'Low'\r\nsnap_turn = 30\nosc_in = 9000",
        );
        let meant = Settings {
            name: "Ada".into(),
            quality: Quality::Low,
            snap_turn: 30.0,
            osc_in: "9000".into(),
            ..default()
        };
        assert_eq!(read, Ok(meant));
    }

    #[test]
    fn mistakes_are_named() {
        for (text, cause) in [
            ("version = 2\nnew_key = 1", "version 2"),
            ("nmae = 'Ada'", "nmae"),
            ("name = 'a'\nName = 'b'", "twice"),
            ("quality = 'best'", "quality"),
            ("walking_speed = nan", "from 0.5 to 4"),
            ("blocked = ['ada']", "hexadecimal"),
            ("name = ", "line 1"),
        ] {
            let error = Settings::from_toml(text).unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
