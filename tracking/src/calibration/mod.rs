//! What a T-pose tells: who wears which device, where, and how big they are.

mod roles;
mod stance;
mod standing;
mod stillness;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use handfast_ik::{Isometry, Role};
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::device::{HANDS, plausible, role_named};
use crate::{Device, DeviceKind, MAX_DEVICES, Source};
use stance::NARROWEST;
pub(crate) use stance::Stance;
pub use stance::TPoseProblem;
pub(crate) use standing::LOWEST_HEAD;
pub(crate) use stillness::Stillness;

const FORMAT: &str = "handfast-calibration";
const VERSION: u32 = 1;
/// The largest calibration file, in bytes.
const LARGEST: usize = 1 << 20;

/// Why a saved calibration cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CalibrationError {
    /// The text is over 1 MiB.
    #[error("a calibration is at most 1 MiB")]
    TooLarge,
    /// The text is not a calibration, or not a sound one.
    #[error("not a usable calibration: {0}")]
    Malformed(serde_json::Error),
}

/// A performer's T-pose, keyed by device serial. It knows no avatar, so it serves for any, and
/// lasts for as long as the trackers are strapped on in the same places.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Calibration {
    /// On the floor under the performer, who faces its +Z.
    pub(crate) stance: Isometry,
    /// From each further source's space to that of `stance`, at the time of the T-pose.
    pub(crate) alignments: BTreeMap<Source, Isometry>,
    pub(crate) devices: BTreeMap<Arc<str>, Worn>,
}

/// One device during the T-pose.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Worn {
    /// `None` for a device that was found not to be on the body.
    #[serde(deserialize_with = "typed_role")]
    pub role: Option<Role>,
    #[serde(default)]
    pub kind: DeviceKind,
    #[serde(default)]
    pub source: Source,
    /// In its source's space.
    pub pose: Isometry,
}

/// People correct roles in a text editor.
fn typed_role<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Role>, D::Error> {
    let name = Option::<String>::deserialize(deserializer)?;
    name.as_deref().map(role_named).transpose().map_err(de::Error::custom)
}

impl Calibration {
    /// Reads the text of [`to_json`](Self::to_json).
    pub fn from_json(text: &str) -> Result<Self, CalibrationError> {
        if text.len() > LARGEST {
            return Err(CalibrationError::TooLarge);
        }
        let text = text.trim_start_matches('\u{feff}');
        // Another version may be laid out otherwise, and should be refused for its number.
        serde_json::from_str::<Heading>(text)
            .and_then(|heading| heading.check().map_err(de::Error::custom))
            .and_then(|()| serde_json::from_str(text))
            .map_err(CalibrationError::Malformed)
    }

    /// The text to save.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string") + "\n"
    }

    /// The role of the device with this serial.
    pub fn role(&self, serial: &str) -> Option<Role> {
        self.devices.get(serial)?.role
    }

    /// Calibrates from `devices` held still, each in its own space, which `alignments` join.
    pub(crate) fn from_t_pose(
        devices: &[Device],
        alignments: BTreeMap<Source, Isometry>,
    ) -> Result<Self, TPoseProblem> {
        let mut calibration =
            Self { stance: Isometry::IDENTITY, alignments, devices: BTreeMap::new() };
        let aligned: Vec<Device> = (devices.iter())
            .map(|device| Device {
                pose: calibration.alignment(device.source) * device.pose,
                ..device.clone()
            })
            .collect();
        let stance = Stance::find(&aligned)?;
        calibration.stance = stance.frame;
        for (device, role) in devices.iter().zip(roles::assign(&aligned, &stance)?) {
            let Device { kind, source, pose, .. } = *device;
            calibration.devices.insert(device.serial.clone(), Worn { role, kind, source, pose });
        }
        Ok(calibration)
    }

    pub(crate) fn alignment(&self, source: Source) -> Isometry {
        self.alignments.get(&source).copied().unwrap_or(Isometry::IDENTITY)
    }

    /// The serial of the device that has `role`.
    pub(crate) fn serial_of(&self, role: Role) -> Option<&str> {
        self.devices.iter().find(|(_, worn)| worn.role == Some(role)).map(|(serial, _)| &**serial)
    }

    /// Where the hands were in the stance's frame, unless they hung.
    pub(crate) fn outstretched_hands(&self) -> Option<[Vec3; 2]> {
        let [left, right] = HANDS.map(|hand| self.worn_as(hand).map(|worn| worn.pose.position));
        left.zip(right).filter(|(left, right)| left.distance(*right) >= NARROWEST).map(Into::into)
    }

    /// The device that has `role`, with its pose in the stance's frame.
    pub(crate) fn worn_as(&self, role: Role) -> Option<Worn> {
        let worn = self.devices.values().find(|worn| worn.role == Some(role))?;
        let pose = self.stance.inverse() * self.alignment(worn.source) * worn.pose;
        Some(Worn { pose, ..*worn })
    }
}

#[derive(Deserialize)]
struct Heading {
    format: String,
    version: u32,
}

impl Heading {
    fn check(&self) -> Result<(), String> {
        let Self { format, version } = self;
        if !format.eq_ignore_ascii_case(FORMAT) {
            return Err(format!("its format is {format:?}, not {FORMAT:?}"));
        }
        if *version != VERSION {
            return Err(format!("it is version {version}, and this program reads {VERSION}"));
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct Saved {
    format: String,
    version: u32,
    stance: Isometry,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    alignments: BTreeMap<Source, Isometry>,
    devices: BTreeMap<Arc<str>, Worn>,
}

impl From<Calibration> for Saved {
    fn from(Calibration { stance, alignments, devices }: Calibration) -> Self {
        Self { format: FORMAT.into(), version: VERSION, stance, alignments, devices }
    }
}

impl TryFrom<Saved> for Calibration {
    type Error = String;

    fn try_from(saved: Saved) -> Result<Self, String> {
        let Saved { format, version, mut stance, mut alignments, mut devices } = saved;
        Heading { format, version }.check()?;
        if devices.len() > MAX_DEVICES {
            return Err(format!("it has more than {MAX_DEVICES} devices"));
        }
        let worn = devices.values_mut().map(|worn| &mut worn.pose);
        for pose in worn.chain(alignments.values_mut()).chain([&mut stance]) {
            *pose = plausible(*pose).ok_or("one of its poses is not a position and a rotation")?;
        }
        let wearers = |role| devices.values().filter(|worn| worn.role == Some(role)).count();
        match Role::ALL.into_iter().find(|&role| wearers(role) > 1) {
            Some(role) => Err(format!("two of its devices are the {role}")),
            None => Ok(Self { stance, alignments, devices }),
        }
    }
}
