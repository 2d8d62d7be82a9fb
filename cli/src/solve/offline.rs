//! `solve --offline`: the whole take is mended, solved, and then has its feet locked.

use std::path::Path;

use anyhow::{Result, ensure};
use handfast::avatars::Clip;
use handfast::ik::Isometry;
use handfast::tracking::{Sample, Take, mend};

use super::Soloist;
use super::results::Frame;
use crate::interrupt::Interrupt;

/// Solves the samples of a `take`, each given with its props, and says what was mended.
pub fn solve(
    moments: impl Iterator<Item = Result<(Sample, Vec<Isometry>)>>,
    mut soloist: Soloist,
    interrupt: &Interrupt,
    take: &Path,
) -> Result<(Vec<Frame>, String)> {
    let (mut samples, props): (Vec<_>, Vec<_>) =
        moments.take(Take::MAX_SAMPLES + 1).collect::<Result<_>>()?;
    ensure!(
        samples.len() <= Take::MAX_SAMPLES,
        "{}: --offline holds at most {} lines in memory",
        take.display(),
        Take::MAX_SAMPLES
    );
    let skeleton = soloist.skeleton().clone();
    let mending = mend(&mut samples, &skeleton);
    soloist.switch_guard_off();
    let mut frames = Vec::new();
    for (sample, props) in samples.into_iter().zip(props) {
        interrupt.check()?;
        let pose = soloist.play(sample).cloned();
        frames.extend(pose.map(|pose| Frame { time: sample.time, pose, props }));
    }

    let mut steps: Vec<f64> = frames.windows(2).map(|pair| pair[1].time - pair[0].time).collect();
    steps.sort_by(f64::total_cmp);
    let mut footfalls = 0;
    if let Some(&usual) = steps.get(steps.len() / 2) {
        let mut clip = Clip::from_poses(skeleton, usual, frames.iter().map(|it| it.pose.clone()))?;
        footfalls = clip.plant_feet();
        frames.iter_mut().zip(clip.poses()).for_each(|(frame, pose)| frame.pose = pose);
    }
    Ok((frames, format!("\n{mending}\nfootfalls locked: {footfalls}")))
}
