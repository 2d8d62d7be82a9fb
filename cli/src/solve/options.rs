//! What `solve` and `capture` have in common on the command line.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use handfast::avatars::{Avatar, Options};
use handfast::ik::{BodySettings, Lock};
use handfast::tracking::{Calibration, Scaling, TrackingSettings};

use crate::arguments::within;

#[derive(clap::Args)]
#[command(next_help_heading = "Body")]
pub struct BodyArgs {
    /// A VRM or glTF humanoid, or a BVH file for its skeleton [default: the mannequin]
    #[arg(long, value_name = "FILE")]
    pub avatar: Option<PathBuf>,
    /// Metres per unit of a BVH file [default: guessed]
    #[arg(long, value_name = "M")]
    pub scale: Option<f32>,
    /// How the performer is sized to the avatar
    #[arg(long, value_enum, ignore_case = true, default_value = "height")]
    fit: FitBy,
    /// How far the real floor is above the tracked one
    #[arg(long, value_name = "METRES", default_value_t = 0.0, allow_negative_numbers = true, value_parser = within::<f32>(-10.0..=10.0))]
    floor: f32,
    /// How hard raw devices are filtered; 0 for not at all
    #[arg(long, value_name = "STRENGTH", default_value_t = 1.0, value_parser = within::<f32>(0.0..=20.0))]
    smoothing: f32,
    /// Which end of the spine stays on its tracker when the avatar cannot reach both
    #[arg(long, value_enum, ignore_case = true, default_value = "head")]
    lock: Locked,
    /// Frames a second in a motion file
    #[arg(long, value_name = "N", default_value_t = 90.0, value_parser = within::<f32>(1.0..=1000.0))]
    pub fps: f32,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FitBy {
    Height,
    ArmSpan,
    Off,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Locked {
    Head,
    Hips,
    Both,
}

impl BodyArgs {
    pub fn open_avatar(&self) -> Result<Option<Avatar>> {
        let options = Options::default().with_scale(self.scale);
        Ok(self.avatar.as_ref().map(|path| Avatar::open(path, &options)).transpose()?)
    }

    pub fn tracking(&self) -> TrackingSettings {
        let mut settings = TrackingSettings::default();
        (settings.floor, settings.smoothing) = (self.floor, self.smoothing);
        settings.scaling = match self.fit {
            FitBy::Height => Scaling::Height,
            FitBy::ArmSpan => Scaling::ArmSpan,
            FitBy::Off => Scaling::Off,
        };
        settings
    }

    pub fn solver(&self) -> BodySettings {
        let mut settings = BodySettings::default();
        settings.lock = match self.lock {
            Locked::Head => Lock::Head,
            Locked::Hips => Lock::Hips,
            Locked::Both => Lock::Both,
        };
        settings
    }
}

pub fn read_calibration(path: &Path) -> Result<Calibration> {
    let read = || -> Result<_> {
        let mut text = String::new();
        // Enough to tell that a file is over the limit.
        File::open(path)?.take(2 << 20).read_to_string(&mut text)?;
        Ok(Calibration::from_json(&text)?)
    };
    read().with_context(|| path.display().to_string())
}
