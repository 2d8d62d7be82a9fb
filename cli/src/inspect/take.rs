//! What a take holds.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::Result;
use handfast::ik::Skeleton;
use handfast::tracking::{Playback, TakeError, TakeReader, TrackingSettings};
use serde_json::{Value, json};

#[derive(Default)]
pub struct Summary {
    is_simulated: bool,
    is_calibrated: bool,
    frames: usize,
    seconds: f64,
    trackers: BTreeSet<&'static str>,
    devices: BTreeSet<String>,
}

impl Summary {
    /// `None` if the file is something else, or cannot be opened.
    pub fn read(path: &Path) -> Result<Option<Self>, TakeError> {
        // Opening a pipe could wait for ever.
        let Some(Ok(file)) = path.is_file().then(|| File::open(path)) else { return Ok(None) };
        let reader = match TakeReader::new(BufReader::new(file)) {
            Ok(reader) => reader,
            Err(error @ TakeError::Version(_)) => return Err(error),
            Err(_) => return Ok(None),
        };
        let mut summary = Self {
            is_simulated: reader.header().simulated,
            is_calibrated: reader.header().calibration.is_some(),
            ..Self::default()
        };
        let mut start = None;
        for line in reader {
            let line = line?;
            // A lead-in is not played.
            if line.time >= 0.0 {
                summary.frames += 1;
                summary.seconds = line.time - *start.get_or_insert(line.time);
            }
            summary.is_calibrated |= line.calibration.is_some();
            summary.trackers.extend(line.trackers.iter().map(|(role, _)| role.name()));
            summary.devices.extend(line.devices.iter().map(|device| device.serial.to_string()));
        }
        check_units(path)?;
        Ok(Some(summary))
    }

    pub fn as_json(&self) -> Value {
        json!({
            "format": "take",
            "simulated": self.is_simulated,
            "motion": {"frames": self.frames, "seconds": self.seconds},
            "trackers": self.trackers,
            "devices": self.devices,
            "has_calibration": self.is_calibrated,
        })
    }

    /// Labelled lines, of which some may be empty.
    pub fn facts(&self) -> [(&'static str, String); 5] {
        let origin = if self.is_simulated { "made from a clip" } else { "recorded" };
        let calibration = match (self.devices.is_empty(), self.is_calibrated) {
            (true, _) => "",
            (false, true) => "in the take",
            (false, false) => "none; `handfast solve` looks for a T-pose",
        };
        [
            ("Format", format!("take, {origin}")),
            ("Motion", format!("{} frames, {:.1} s", self.frames, self.seconds)),
            ("Trackers", Vec::from_iter(self.trackers.iter().copied()).join(", ")),
            ("Devices", Vec::from_iter(self.devices.iter().map(String::as_str)).join(", ")),
            ("Calibration", calibration.to_owned()),
        ]
    }
}

/// Refuses a take in other units, as playing it does. One that cannot be played for want of
/// trackers or a calibration is still described.
fn check_units(path: &Path) -> Result<(), TakeError> {
    let reader = TakeReader::new(BufReader::new(File::open(path)?))?;
    let mut playback = Playback::new(reader, &Skeleton::mannequin(), TrackingSettings::default());
    match playback.find_map(Result::err) {
        Some(error @ TakeError::Units(_)) => Err(error),
        _ => Ok(()),
    }
}
