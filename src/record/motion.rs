use std::path::Path;

use handfast_avatars::{Avatar, Error, MotionWriter};
use handfast_ik::{Pose, Skeleton};

/// Times this close, in seconds, are the same frame: a take keeps microseconds.
const SAME_TIME: f64 = 2e-6;

/// A motion file, with its fixed rate, fed with poses that come when they come.
pub(super) struct MotionFile {
    writer: MotionWriter,
    skeleton: Skeleton,
    frame_time: f64,
    /// When the first frame was, and how many have been written.
    start: f64,
    frames: u64,
    last: (f64, Pose),
}

impl MotionFile {
    /// Starts the file with `pose` at `time`.
    pub fn create(
        path: &Path,
        avatar: &Avatar,
        rate: f64,
        time: f64,
        pose: &Pose,
    ) -> Result<Self, Error> {
        let (frame_time, skeleton) = (rate.recip(), avatar.skeleton().clone());
        let mut writer = MotionWriter::create(path, avatar, frame_time)?;
        writer.push(pose)?;
        Ok(Self {
            writer,
            skeleton,
            frame_time,
            start: time,
            frames: 1,
            last: (time, pose.clone()),
        })
    }

    pub fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    /// Writes every frame that is due by `time`, between the last pose and this one.
    pub fn push(&mut self, time: f64, pose: &Pose) -> Result<(), Error> {
        let (then, before) = std::mem::replace(&mut self.last, (time, pose.clone()));
        while time.is_finite() && self.next_due() <= time + SAME_TIME {
            if self.next_due() >= time - SAME_TIME {
                self.writer.push(pose)?;
            } else {
                let amount = (self.next_due() - then) / (time - then);
                self.writer.push(&before.lerp(pose, amount as f32, &self.skeleton))?;
            }
            self.frames += 1;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        self.writer.flush()
    }

    pub fn finish(self) -> Result<(), Error> {
        self.writer.finish()
    }

    fn next_due(&self) -> f64 {
        self.start + self.frames as f64 * self.frame_time
    }
}
