use std::path::Path;
use std::{fmt, io};

use handfast_avatars::files::WriteOptions;
use handfast_avatars::{Avatar, MotionWriter};
use handfast_ik::{Isometry, Pose, Trackers};
use handfast_tracking::{Calibration, Controls, Device, Performer, TakeClock, TakeHeader};

use super::RecordError;
use super::motion::MotionFile;
use super::take::{self, TakeFile};

/// How a [`Recorder`] treats files that exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordMode {
    /// They are never replaced. Empty ones do not count.
    New,
    /// They are replaced as soon as there is something to put in them.
    Replace,
    /// Motion files are replaced only at [`Recorder::finish`], for work that can be run again.
    Export,
}

/// Records one performer: the raw take, to be solved again later, and the solved motion.
///
/// A file appears once there is something to put in it.
///
/// ```no_run
/// # use handfast::{avatars::Avatar, ik::Pose, record::*, tracking::*};
/// # fn frame(now: f64, devices: &[Device], tracking: &Tracking, pose: &Pose) -> Result<(), RecordError> {
/// let mut recorder = Recorder::new(["dance.jsonl", "dance.bvh"], &Avatar::mannequin(), 60.0)?;
/// // On every frame:
/// recorder.devices(now, devices, tracking.calibration(), &Controls::default())?;
/// recorder.pose(now, pose)?;
/// // At the end:
/// recorder.finish()
/// # }
/// ```
pub struct Recorder {
    takes: Vec<TakeFile>,
    motions: Vec<MotionFile>,
    clock: TakeClock,
    /// The clock's time at the take's 0.
    start: Option<f64>,
}

impl Recorder {
    /// Records into `paths`, by their endings: `.jsonl` is a take, and `.bvh`, `.vrma` and `.glb`
    /// are the motion of `avatar` at `frame_rate`. Fails at once if one exists, or cannot be
    /// written.
    pub fn new(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        avatar: &Avatar,
        frame_rate: f64,
    ) -> Result<Self, RecordError> {
        Self::with_mode(paths, avatar, frame_rate, RecordMode::New)
    }

    /// As [`new`](Self::new), with a choice of what happens to files that exist.
    pub fn with_mode(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        avatar: &Avatar,
        frame_rate: f64,
        mode: RecordMode,
    ) -> Result<Self, RecordError> {
        if !(1.0..=1000.0).contains(&frame_rate) {
            return Err(RecordError::FrameRate(frame_rate));
        }
        let (mut takes, mut motions) = (Vec::new(), Vec::new());
        for path in paths {
            let path = path.as_ref();
            if !Self::is_motion(path) && !ends_in(path, &["jsonl", "take", "json"]) {
                return Err(RecordError::UnknownFormat(path.to_owned()));
            }
            let is_empty = path.metadata().is_ok_and(|file| file.len() == 0);
            let options = WriteOptions::new().replace(mode != RecordMode::New || is_empty);
            let draft = options.draft(path).map_err(|error| match error.kind() {
                io::ErrorKind::AlreadyExists => RecordError::Exists(path.to_owned()),
                _ => error.into(),
            })?;
            if Self::is_motion(path) {
                let mut writer = MotionWriter::new(draft, avatar, frame_rate.recip())?;
                if mode == RecordMode::Export {
                    writer = writer.all_or_nothing();
                }
                motions.push(MotionFile::new(writer, avatar.skeleton(), frame_rate.recip()));
            } else {
                let mut header = TakeHeader::default();
                header.performer = Some(Performer::of(avatar.skeleton()));
                takes.push(TakeFile::new(draft, header)?);
            }
        }
        Ok(Self { takes, motions, clock: TakeClock::default(), start: None })
    }

    /// Gives the motion files a node called `prop_NAME` for each prop. Call it before the first pose.
    pub fn with_props(mut self, names: &[impl AsRef<str>]) -> Result<Self, RecordError> {
        let motions = self.motions.into_iter().map(|motion| motion.with_props(names));
        self.motions = motions.collect::<Result<_, _>>()?;
        Ok(self)
    }

    /// Whether a file of this name gets the solved motion.
    pub fn is_motion(path: &Path) -> bool {
        ends_in(path, &["bvh", "vrma", "glb"])
    }

    /// Adds raw `devices` to the take at `now`, in seconds, with the `calibration` in use.
    pub fn devices(
        &mut self,
        now: f64,
        devices: &[Device],
        calibration: Option<&Calibration>,
        controls: &Controls,
    ) -> Result<(), RecordError> {
        self.append(now, devices.is_empty(), |take, time| {
            take.devices(time, devices, calibration, controls)
        })
    }

    /// Adds `trackers` that are already calibrated for the avatar, where there are no raw devices.
    pub fn trackers(
        &mut self,
        now: f64,
        trackers: &Trackers,
        controls: &Controls,
    ) -> Result<(), RecordError> {
        let is_empty = trackers.iter().next().is_none();
        self.append(now, is_empty, |take, time| take.trackers(time, trackers, controls))
    }

    /// Adds the solved `pose` to the motion. Poses may come at any rate.
    pub fn pose(&mut self, now: f64, pose: &Pose) -> Result<(), RecordError> {
        self.pose_with_props(now, pose, &[])
    }

    /// As [`pose`](Self::pose), with the pose of each [prop](Self::with_props) in the same space.
    pub fn pose_with_props(
        &mut self,
        now: f64,
        pose: &Pose,
        props: &[Isometry],
    ) -> Result<(), RecordError> {
        let time = self.clock.time(now);
        Ok(self.motions.iter_mut().try_for_each(|motion| motion.push(time, pose, props))?)
    }

    /// Completes every file, even if one of them fails.
    pub fn finish(self) -> Result<(), RecordError> {
        let takes = self.takes.into_iter().map(|take| Ok(take.finish()?));
        let motions = self.motions.into_iter().map(|motion| Ok(motion.finish()?));
        takes.chain(motions).fold(Ok(()), Result::and)
    }

    fn append(
        &mut self,
        now: f64,
        is_empty: bool,
        write: impl Fn(&mut take::Writer, f64) -> io::Result<()>,
    ) -> Result<(), RecordError> {
        if is_empty && self.start.is_none() {
            return Ok(());
        }
        let now = self.clock.time(now);
        let time = now - *self.start.get_or_insert(now);
        Ok(self.takes.iter_mut().try_for_each(|take| take.append(|writer| write(writer, time)))?)
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("start", &self.start).finish_non_exhaustive()
    }
}

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
}
