use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use handfast_avatars::Avatar;
use handfast_ik::{Pose, Trackers};
use handfast_tracking::{Calibration, Controls, Device, Performer, TakeHeader, TakeWriter};

use super::RecordError;
use super::motion::MotionFile;

type TakeFile = TakeWriter<BufWriter<File>>;

/// Records one performer: the raw take, to be solved again later, and the solved motion.
///
/// A file is first touched when there is something to put in it, so a session in which no tracker
/// turns up leaves an older recording of that name alone.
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
    avatar: Avatar,
    frame_rate: f64,
    takes: Vec<(PathBuf, Option<TakeFile>)>,
    motions: Vec<(PathBuf, Option<MotionFile>)>,
    /// The caller's time at the take's 0.
    start: Option<f64>,
}

impl Recorder {
    /// Records into `paths`, by their endings: `.jsonl` is a take, and `.bvh`, `.vrma` and `.glb`
    /// are the motion of `avatar` at `frame_rate`. Fails at once if one cannot be written.
    pub fn new(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        avatar: &Avatar,
        frame_rate: f64,
    ) -> Result<Self, RecordError> {
        if !(1.0..=1000.0).contains(&frame_rate) {
            return Err(RecordError::FrameRate(frame_rate));
        }
        let (mut takes, mut motions) = (Vec::new(), Vec::new());
        for path in paths {
            let path = path.as_ref();
            if Self::is_motion(path) {
                motions.push((path.to_owned(), None));
            } else if ends_in(path, &["jsonl", "take", "json"]) {
                takes.push((path.to_owned(), None));
            } else {
                return Err(RecordError::UnknownFormat(path.to_owned()));
            }
            check_writable(path).map_err(RecordError::at(path))?;
        }
        Ok(Self { avatar: avatar.clone(), frame_rate, takes, motions, start: None })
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
        for (path, motion) in &mut self.motions {
            match motion {
                Some(motion) => motion.push(now, pose)?,
                None => {
                    *motion =
                        Some(MotionFile::create(path, &self.avatar, self.frame_rate, now, pose)?)
                }
            }
        }
        Ok(())
    }

    /// Completes every file, even if one of them fails.
    pub fn finish(self) -> Result<(), RecordError> {
        let takes = self.takes.into_iter().filter_map(|(path, take)| {
            let synced = take?.finish().and_then(|file| file.get_ref().sync_all());
            Some(synced.map_err(RecordError::at(&path)))
        });
        let motions = self
            .motions
            .into_iter()
            .filter_map(|(_, motion)| Some(motion?.finish().map_err(Into::into)));
        takes.chain(motions).fold(Ok(()), Result::and)
    }

    fn append(
        &mut self,
        now: f64,
        is_empty: bool,
        write: impl Fn(&mut TakeFile, f64) -> io::Result<()>,
    ) -> Result<(), RecordError> {
        if is_empty && self.start.is_none() {
            return Ok(());
        }
        let time = now - *self.start.get_or_insert(now);
        for (path, take) in &mut self.takes {
            let take = match take {
                Some(take) => take,
                None => {
                    take.insert(create_take(path, &self.avatar).map_err(RecordError::at(path))?)
                }
            };
            write(take, time).map_err(RecordError::at(path))?;
        }
        Ok(())
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("start", &self.start).finish_non_exhaustive()
    }
}

fn create_take(path: &Path, avatar: &Avatar) -> io::Result<TakeFile> {
    let mut header = TakeHeader::default();
    header.performer = Some(Performer::of(avatar.skeleton()));
    TakeWriter::new(BufWriter::new(File::create(path)?), &header)
}

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
}

/// Tries the file without changing it.
fn check_writable(path: &Path) -> io::Result<()> {
    match File::create_new(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            File::options().append(true).open(path).map(drop)
        }
        created => created.map(drop).and_then(|()| fs::remove_file(path)),
    }
}
