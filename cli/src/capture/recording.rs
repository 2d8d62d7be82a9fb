//! The files of a capture, which begin once it is calibrated.

use anyhow::{Result, bail};
use handfast::avatars::Avatar;
use handfast::record::{RecordError, RecordMode, Recorder};
use handfast::tracking::{CalibrationState, TrackedProps, Tracking};

use super::Args;

/// What comes this many seconds before the first calibration is its lead-in. More is a performance.
const LONGEST_LEAD_IN: f64 = 30.0;

/// Trackers that name their joints work without a calibration, and may never get one. So they are
/// recorded at once, and the files start again if one comes soon.
pub struct Recording<'a> {
    args: &'a Args,
    avatar: &'a Avatar,
    pub recorder: Recorder,
    pub props: TrackedProps,
    /// When the files began, in seconds.
    pub start: Option<f64>,
    /// Whether they began without a calibration, and have had none since.
    is_provisional: bool,
}

impl<'a> Recording<'a> {
    pub fn open(args: &'a Args, avatar: &'a Avatar) -> Result<Self> {
        let props = TrackedProps::new(args.prop.iter().map(String::as_str));
        let mode = if args.force { RecordMode::Replace } else { RecordMode::New };
        let recorder = recorder(args, avatar, &props, mode)?;
        Ok(Self { args, avatar, recorder, props, start: None, is_provisional: false })
    }

    /// For a whole pose, which needs no calibration.
    pub fn begin(&mut self, time: f64) {
        self.start.get_or_insert(time);
        self.is_provisional = false;
    }

    /// Begins if the trackers are ready, and says whether the files begin at this `time`.
    pub fn begin_if_ready(&mut self, time: f64, tracking: &Tracking) -> Result<bool> {
        let is_calibrated = tracking.calibration().is_some();
        let is_ready = match tracking.state() {
            CalibrationState::Countdown(_) => false,
            CalibrationState::Waiting(_) if self.args.countdown.is_some() => false,
            _ => tracking.points() >= if is_calibrated { 1 } else { 3 },
        };
        let begins = match self.start {
            None => is_ready,
            Some(start) => self.is_provisional && is_calibrated && time - start < LONGEST_LEAD_IN,
        };
        if begins && self.start.replace(time).is_some() {
            let fresh = recorder(self.args, self.avatar, &self.props, RecordMode::Replace)?;
            std::mem::replace(&mut self.recorder, fresh).finish()?;
        }
        self.is_provisional = (begins || self.is_provisional) && !is_calibrated;
        Ok(begins)
    }
}

fn recorder(
    args: &Args,
    avatar: &Avatar,
    props: &TrackedProps,
    mode: RecordMode,
) -> Result<Recorder> {
    match Recorder::with_mode(&args.output, avatar, args.body.fps.into(), mode) {
        Err(error @ RecordError::Exists(_)) => bail!("{error}, or give --force to replace it"),
        recorder => Ok(recorder?.with_props(props.serials())?),
    }
}
