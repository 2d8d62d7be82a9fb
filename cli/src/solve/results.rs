//! Cuts the solved frames, and hands them to the motion files, the trace and the report.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail};
use handfast::avatars::Cut;
use handfast::ik::{Isometry, Pose, Skeleton};
use handfast::record::Recorder;

use super::Soloist;
use super::comparison::Comparison;

pub struct Frame {
    /// In seconds, on the take's clock.
    pub time: f64,
    pub pose: Pose,
    pub props: Vec<Isometry>,
}

pub struct Results<'a, 'w> {
    skeleton: &'a Skeleton,
    cut: Cut,
    recorder: Recorder,
    comparison: Comparison<'a>,
    trace: Option<&'w mut dyn Write>,
    frames: usize,
    /// The times of the first and last frames that were kept.
    kept: Option<[f64; 2]>,
    /// The time of the last frame, kept or not.
    latest: f64,
}

impl<'a, 'w> Results<'a, 'w> {
    pub fn new(
        skeleton: &'a Skeleton,
        cut: Cut,
        recorder: Recorder,
        comparison: Comparison<'a>,
        trace: Option<&'w mut dyn Write>,
    ) -> Self {
        Self { skeleton, cut, recorder, comparison, trace, frames: 0, kept: None, latest: -1.0 }
    }

    /// Whether the cut keeps no later frame.
    pub fn is_over(&self) -> bool {
        self.cut.is_over(self.latest)
    }

    /// A frame of the lead-in or outside the cut is passed over.
    pub fn add(&mut self, Frame { time, pose, mut props }: Frame) -> Result<()> {
        self.latest = time;
        let Some(placed) = (time >= 0.0).then(|| self.cut.apply(time, &pose)).flatten() else {
            return Ok(());
        };
        self.frames += 1;
        self.kept.get_or_insert([time; 2])[1] = time;
        props.iter_mut().for_each(|prop| *prop = self.cut.place(*prop));
        self.recorder.pose_with_props(time, &placed, &props)?;
        self.comparison.add(time, &pose);
        if let Some(file) = &mut self.trace {
            Soloist::trace(file, time, self.skeleton, &placed)?;
        }
        Ok(())
    }

    /// Completes the files, and sums up the take of this `name`.
    pub fn finish(self, name: &str, report: Option<&Path>) -> Result<String> {
        let Self { frames, latest, .. } = self;
        let [first, last] = match self.kept {
            Some(kept) => kept,
            None if latest < 0.0 => bail!("{name}: no tracker is there from time 0 on"),
            None if self.is_over() => bail!("{name}: no frame lies between --from and --to"),
            None => bail!("{name}: --from is past the take's end at {latest:.2} s"),
        };
        self.recorder.finish()?;
        let summary = format!(
            "{name}: {frames} frames in {:.1} s{}",
            last - first,
            self.comparison.verdict()
        );
        if let Some(path) = report {
            self.comparison.into_report(name.into()).write(path)?;
        }
        Ok(summary)
    }
}
