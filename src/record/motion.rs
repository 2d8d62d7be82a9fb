use handfast_avatars::{Error, MotionWriter};
use handfast_ik::{Isometry, Pose, Skeleton};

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
    last_props: Vec<Isometry>,
}

impl MotionFile {
    pub fn new(writer: MotionWriter, skeleton: &Skeleton, frame_time: f64) -> Self {
        let (start, frames, last, last_props) = Default::default();
        Self { writer, skeleton: skeleton.clone(), frame_time, start, frames, last, last_props }
    }

    pub fn with_props(self, names: &[impl AsRef<str>]) -> Result<Self, Error> {
        Ok(Self { writer: self.writer.with_props(names)?, ..self })
    }

    /// In seconds.
    pub fn duration(&self) -> f64 {
        self.frames as f64 * self.frame_time
    }

    pub fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    /// Writes every frame that is due by `time`, between the last pose and this one.
    pub fn push(&mut self, time: f64, pose: &Pose, props: &[Isometry]) -> Result<(), Error> {
        if !time.is_finite() {
            return Ok(());
        }
        let (then, before) = self.last.replace((time, pose.clone())).unwrap_or_else(|| {
            self.start = time;
            (time, pose.clone())
        });
        while self.next_due() <= time + SAME_TIME {
            if self.next_due() >= time - SAME_TIME {
                self.writer.push_with_props(pose, props)?;
            } else {
                let amount = ((self.next_due() - then) / (time - then)) as f32;
                let between = self.last_props.iter().zip(props).map(|(a, &b)| a.lerp(b, amount));
                let between: Vec<Isometry> = between.collect();
                self.writer
                    .push_with_props(&before.lerp(pose, amount, &self.skeleton), &between)?;
            }
            self.frames += 1;
        }
        props.clone_into(&mut self.last_props);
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
