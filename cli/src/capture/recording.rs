//! The files of a capture, which begin once it is calibrated.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use handfast::avatars::Avatar;
use handfast::avatars::files::WriteOptions;
use handfast::record::{RecordError, RecordMode, Recorder};
use handfast::tracking::{CalibrationState, TrackedProps, Tracking};

use super::Args;
use crate::output;

/// After this many seconds without a calibration, a first one no longer restarts the motion files.
const LONGEST_LEAD_IN: f64 = 30.0;

/// Trackers that name their joints work without a calibration, and may never get one. So they are
/// recorded at once. If one comes soon, the motion so far is set aside, and the take goes on.
pub struct Recording<'a> {
    args: &'a Args,
    avatar: &'a Avatar,
    pub takes: Recorder,
    pub motions: Recorder,
    pub props: TrackedProps,
    /// When the files first began, in seconds.
    pub start: Option<f64>,
    /// Whether they began without a calibration, and have had none since.
    is_provisional: bool,
}

impl<'a> Recording<'a> {
    pub fn open(args: &'a Args, avatar: &'a Avatar) -> Result<Self> {
        let props = TrackedProps::new(args.prop.iter().map(String::as_str));
        let mode = if args.force { RecordMode::Replace } else { RecordMode::New };
        let takes = recorder(takes(args), args, avatar, mode)?;
        let motions = recorder(motions(args), args, avatar, mode)?.with_props(props.serials())?;
        Ok(Self { args, avatar, takes, motions, props, start: None, is_provisional: false })
    }

    /// For a whole pose, which needs no calibration.
    pub fn begin(&mut self, time: f64) {
        self.start.get_or_insert(time);
        self.is_provisional = false;
    }

    /// Begins if the trackers are ready, and says whether the motion files begin at this `time`.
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
        match self.start {
            Some(start) if begins => self.restart_motions(time - start)?,
            None if begins => self.start = Some(time),
            _ => {}
        }
        self.is_provisional = (begins || self.is_provisional) && !is_calibrated;
        Ok(begins)
    }

    /// Completes every file, even if one of them fails.
    pub fn finish(self) -> Result<()> {
        Ok(self.takes.finish().and(self.motions.finish())?)
    }

    /// The files have run for these `seconds`.
    fn restart_motions(&mut self, seconds: f64) -> Result<()> {
        // It replaces nothing until it is given a pose.
        let fresh = recorder(motions(self.args), self.args, self.avatar, RecordMode::Replace)?;
        std::mem::replace(&mut self.motions, fresh.with_props(self.props.serials())?).finish()?;
        for path in motions(self.args).filter(|path| path.is_file()) {
            let copy = set_aside(path).with_context(|| path.display().to_string())?;
            output::note(format_args!(
                "{} starts again at the calibration; the {seconds:.1} s before it are in {}",
                path.display(),
                copy.display()
            ));
        }
        let from = (seconds * 100.0).ceil() / 100.0;
        for path in takes(self.args) {
            let path = path.display();
            output::note(format_args!("{path} goes on; its calibrated part is --from {from:.2}"));
        }
        Ok(())
    }
}

fn takes(args: &Args) -> impl Iterator<Item = &PathBuf> {
    args.output.iter().filter(|path| !Recorder::is_motion(path))
}

fn motions(args: &Args) -> impl Iterator<Item = &PathBuf> {
    args.output.iter().filter(|path| Recorder::is_motion(path))
}

fn recorder<'a>(
    paths: impl Iterator<Item = &'a PathBuf>,
    args: &Args,
    avatar: &Avatar,
    mode: RecordMode,
) -> Result<Recorder> {
    match Recorder::with_mode(paths, avatar, args.body.fps.into(), mode) {
        Err(error @ RecordError::Exists(_)) => bail!("{error}, or give --force to replace it"),
        recorder => Ok(recorder?),
    }
}

/// Copies `NAME.bvh` to the first of `NAME.uncalibrated.bvh`, `NAME.uncalibrated-2.bvh` and so on
/// that is free.
fn set_aside(path: &Path) -> Result<PathBuf> {
    let ending = path.extension().unwrap_or_default().display();
    let name = |number: u64| match number {
        1 => path.with_extension(format!("uncalibrated.{ending}")),
        _ => path.with_extension(format!("uncalibrated-{number}.{ending}")),
    };
    let copy = (1..).map(name).find(|copy| !copy.exists()).expect("numbers do not run out");
    WriteOptions::new().replace(false).write(&copy, fs::read(path)?)?;
    Ok(copy)
}
