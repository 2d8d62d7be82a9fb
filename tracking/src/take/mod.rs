//! Takes: tracker recordings as JSON Lines, a header and then one line per moment.

mod clock;
mod json;
mod play;
mod read;
mod units;
mod write;

use std::io;

use handfast_ik::{Fingers, Isometry, Trackers};

use crate::{Calibration, Device, Performer};
pub use clock::TakeClock;
pub use play::{Playback, Sample, Take};
pub use read::TakeReader;
pub use write::TakeWriter;

const FORMAT: &str = "handfast-take";
const VERSION: u64 = 1;
/// Past this many devices, reader and writer both forget what was said `about` them.
const MOST_DESCRIBED: usize = 4096;

/// Why a take cannot be read. The caller adds the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TakeError {
    /// The file could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file does not begin with a take's header.
    #[error(r#"not a take: its first line must be {{"format": "{FORMAT}", "version": {VERSION}}}"#)]
    NotATake,
    /// The take is in a version of the format that this one does not know.
    #[error("the take is version {0}, and this program reads version {VERSION}")]
    Version(u64),
    /// A line is not what it should be.
    #[error("line {line}: {cause}")]
    Line {
        /// Counted from 1.
        line: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// The take is not in metres and seconds.
    #[error("{0}")]
    Units(String),
    /// No line has a tracker or a device.
    #[error("the take has no trackers in it")]
    Empty,
    /// The take is raw, and nothing in it tells which device is which.
    #[error("the take has raw devices, but no calibration and no T-pose held for a second")]
    Uncalibrated,
    /// The take has more lines than [`Take::MAX_SAMPLES`].
    #[error("the take has more than {} lines", Take::MAX_SAMPLES)]
    TooLong,
}

/// What the first line of a take says about all the rest.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TakeHeader {
    /// Whom calibrated trackers were made for. Without it they are used as they are.
    pub performer: Option<Performer>,
    /// For raw devices. Without it, a T-pose in the take calibrates them.
    pub calibration: Option<Calibration>,
    /// Whether it was made from a clip, and so can be made again.
    pub simulated: bool,
}

/// What a player does apart from moving.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Controls {
    /// Where the tracking space is in the world.
    pub origin: Isometry,
    /// Whether the origin jumped there, by a teleport or a snap turn.
    pub teleported: bool,
    /// Whether each hand is closed, by [`Side`](handfast_ik::Side).
    pub grips: [bool; 2],
    /// Where they are tracked, by [`Side`](handfast_ik::Side).
    pub fingers: Option<[Fingers; 2]>,
}

/// One line of a take as it was recorded.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TakeLine {
    /// In seconds. Lines before 0 are a lead-in, for the T-pose.
    pub time: f64,
    /// Calibrated trackers, in the tracking space.
    pub trackers: Trackers,
    /// Raw devices.
    pub devices: Vec<Device>,
    /// A calibration that applies from this line on.
    pub calibration: Option<Calibration>,
    /// The origin, grips and fingers.
    pub controls: Controls,
}
