//! The live loop: datagrams in, a body out, 90 times a second.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use handfast::Input;
use handfast::avatars::files;
use handfast::ik::{Isometry, Pose, Role, Skeleton, Trackers};
use handfast::sim::FRAME_RATE;
use handfast::tracking::{CalibrationState, Controls, Device, DeviceKind, Tracking};
use handfast_transport::TrackerInput;

use super::outputs::Outputs;
use super::recording::Recording;
use super::status::{Following, Status, StatusLine};
use super::{Args, Follow};
use crate::interrupt::Interrupt;
use crate::output;
use crate::solve::{Soloist, read_calibration};

/// Seconds to get into a T-pose after pressing Enter, unless told.
const USUAL_COUNTDOWN: f32 = 5.0;
/// Sockets are read this often, so that each pose is timed more finely than a frame.
const POLL: Duration = Duration::from_millis(2);
/// After a longer stall, in seconds, the missed frames are skipped rather than caught up with.
const LONGEST_STALL: f64 = 2.0;

pub struct Studio<'a> {
    args: &'a Args,
    skeleton: &'a Skeleton,
    input: TrackerInput,
    tracking: Tracking,
    soloist: Soloist,
    recording: Recording<'a>,
    outputs: Outputs,
    devices: Vec<Device>,
    /// What last drove the body.
    following: Following,
    /// Seconds since the start.
    now: f64,
}

impl<'a> Studio<'a> {
    pub fn new(
        args: &'a Args,
        skeleton: &'a Skeleton,
        input: TrackerInput,
        tracking: Tracking,
        recording: Recording<'a>,
        outputs: Outputs,
    ) -> Self {
        let soloist = Soloist::new(skeleton, args.body.solver());
        let (devices, following) = (Vec::new(), Following::Nothing);
        Self {
            args,
            skeleton,
            input,
            tracking,
            soloist,
            recording,
            outputs,
            devices,
            following,
            now: 0.0,
        }
    }

    /// Runs until its time is up or it is interrupted.
    pub fn perform(&mut self, interrupt: &Interrupt) -> Result<()> {
        let end = self.args.seconds.map_or(f64::INFINITY, f64::from);
        let (mut line, enter, started) = (StatusLine::new(), enter_presses(), Instant::now());
        let mut frame = 0.0f64;
        while self.now < end && !interrupt.has_come() {
            std::thread::sleep(POLL);
            self.now = started.elapsed().as_secs_f64().min(end);
            self.input.poll(self.now);
            if enter.try_recv().is_ok() {
                self.tracking.calibrate_in(self.args.countdown.unwrap_or(USUAL_COUNTDOWN));
            }
            frame = frame.max(((self.now - LONGEST_STALL) * FRAME_RATE).floor());
            while frame / FRAME_RATE <= self.now {
                self.step(frame / FRAME_RATE)?;
                frame += 1.0;
            }
            line.show(self.now, || self.status());
        }
        Ok(())
    }

    /// Closes every file, whatever went wrong with another, and sums up.
    pub fn finish(self, performed: Result<()>) -> Result<()> {
        let (saved, status, frames) = (self.save_calibration(), self.status(), self.outputs.frames);
        let recorded = self.recording.start.map(|start| self.now - start);
        let closed = self.recording.finish();
        performed.context("the capture stopped, and its files keep what came before")?;
        closed?;
        saved?;
        if frames == 0 || recorded.is_none() && !self.args.output.is_empty() {
            ensure!(status.has_devices(), "nothing was captured: {}", status.silence().join("; "));
            let advice = match self.tracking.state() {
                CalibrationState::Waiting(advice) => advice.to_string(),
                _ => "stand still in a T-pose for a second".into(),
            };
            bail!("nothing was captured: the trackers were never calibrated; {advice}");
        }
        if self.args.json {
            return output::print(status.summary(frames));
        }
        let seconds = recorded.unwrap_or(frames as f64 / FRAME_RATE);
        output::print(format_args!("captured {seconds:.1} s: {status}"))
    }

    fn step(&mut self, time: f64) -> Result<()> {
        let trackers = self.track(time);
        let wants_pose = match self.args.follow {
            Follow::Auto => self.tracking.points() < 3,
            follow => follow == Follow::Pose,
        };
        let has_had_pose = self.following == Following::Pose || self.args.follow == Follow::Pose;
        let input = match wants_pose.then(|| self.input.received().pose(time, self.skeleton)) {
            Some(Some(pose)) => self.follow_pose(time, pose)?,
            // A pose that has stopped coming stays as it was.
            Some(None) if has_had_pose => return Ok(()),
            _ => self.follow_trackers(time, trackers)?,
        };
        let Some(pose) = self.soloist.step(time, &input) else { return Ok(()) };
        let Recording { motions, props, start, .. } = &mut self.recording;
        if start.is_some() {
            motions.pose_with_props(
                time,
                pose,
                props.follow(&self.tracking, Isometry::IDENTITY),
            )?;
        }
        self.outputs.pose(time, self.skeleton, pose)
    }

    fn track(&mut self, time: f64) -> Trackers {
        self.devices.clear();
        self.devices.extend(self.input.received().devices(time));
        let props = self.recording.props.serials();
        for device in self.devices.iter_mut().filter(|device| props.contains(&device.serial)) {
            device.kind = DeviceKind::Prop;
        }
        let was_waiting = self.tracking.state() != CalibrationState::Calibrated;
        let trackers = self.tracking.update(time, &self.devices);
        if was_waiting && self.tracking.state() == CalibrationState::Calibrated {
            self.save_calibration().unwrap_or_else(|error| log::warn!("{error:#}"));
        }
        self.input.send_headset(&self.tracking);
        trackers
    }

    fn follow_pose(&mut self, time: f64, pose: Pose) -> Result<Input> {
        self.following = Following::Pose;
        let mut controls = Controls::default();
        controls.fingers = Some(pose.fingers);
        self.recording.begin(time);
        let points = if self.input.received().pose_is_live(time) { Role::COUNT } else { 0 };
        self.recording.takes.trackers(time, &Trackers::on(&pose, points), &controls)?;
        Ok(Input::pose(pose))
    }

    fn follow_trackers(&mut self, time: f64, trackers: Trackers) -> Result<Input> {
        if trackers.iter().next().is_some() {
            let driving = |role| self.tracking.devices().iter().any(|it| it.role == Some(role));
            self.following = Following::Trackers(Role::ALL.map(driving));
        }
        if self.recording.begin_if_ready(time, &self.tracking)? {
            // The first frame has nothing left of the uncalibrated body.
            self.soloist.restart();
        }
        let mut controls = Controls::default();
        controls.fingers = self.input.received().fingers(time, self.skeleton);
        if self.recording.start.is_some() {
            let calibration = self.tracking.calibration();
            self.recording.takes.devices(time, &self.devices, calibration, &controls)?;
        }
        let mut input = Input::trackers(trackers);
        input.fingers = controls.fingers;
        Ok(input)
    }

    fn status(&self) -> Status {
        Status::new(self.now, &self.input, &self.tracking, self.following)
    }

    fn save_calibration(&self) -> Result<()> {
        let Some((path, calibration)) =
            self.args.calibration.as_deref().zip(self.tracking.calibration())
        else {
            return Ok(());
        };
        if read_calibration(path).is_ok_and(|saved| saved == *calibration) {
            return Ok(());
        }
        Ok(files::write(path, calibration.to_json())?)
    }
}

/// Gives one item for each press of Enter, if there is a terminal.
fn enter_presses() -> Receiver<()> {
    let (press, presses) = mpsc::channel();
    if io::stdin().is_terminal() && io::stderr().is_terminal() {
        std::thread::spawn(move || {
            io::stdin().lines().map_while(Result::ok).try_for_each(|_| press.send(()))
        });
    }
    presses
}
