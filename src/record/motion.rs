use handfast_avatars::{Error, MotionWriter};
use handfast_ik::{Pose, Skeleton};

/// Times this close, in seconds, are the same frame: a take keeps microseconds.
const SAME_TIME: f64 = 2e-6;

/// Resamples poses that come at any rate to the fixed rate of a motion file.
pub(super) struct MotionFile {
    writer: MotionWriter,
    skeleton: Skeleton,
    frame_time: f64,
    /// The time of the first frame.
    start: f64,
    frames: u64,
    last: Option<(f64, Pose)>,
}

impl MotionFile {
    pub fn new(writer: MotionWriter, skeleton: &Skeleton, frame_time: f64) -> Self {
        Self { writer, skeleton: skeleton.clone(), frame_time, start: 0.0, frames: 0, last: None }
    }

    /// In seconds.
    pub fn duration(&self) -> f64 {
        self.frames as f64 * self.frame_time
    }

    pub fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    /// Writes every frame that is due by `time`, between the last pose and this one.
    pub fn push(&mut self, time: f64, pose: &Pose) -> Result<(), Error> {
        if !time.is_finite() {
            return Ok(());
        }
        let (then, before) = self.last.replace((time, pose.clone())).unwrap_or_else(|| {
            self.start = time;
            (time, pose.clone())
        });
        while self.next_due() <= time + SAME_TIME {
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

    /// Without any frame, no file is written.
    pub fn finish(self) -> Result<(), Error> {
        if self.frames == 0 { Ok(()) } else { self.writer.finish() }
    }

    fn next_due(&self) -> f64 {
        self.start + self.duration()
    }
}
