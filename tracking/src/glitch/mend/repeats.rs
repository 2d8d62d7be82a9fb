//! A sender that is slower than the take repeats its poses. Only the first of each is a measurement.

use std::ops::Range;

use handfast_ik::Isometry;

use super::Path;
use crate::glitch::step::{SLOWEST_SENDER, Step};

/// After a step of more metres than this, a much shorter one is not explained by noise.
const BRISK: f32 = 0.02;

/// The indices of the samples that are no short repeats. Lost ones and long runs are among them.
pub(super) fn distinct(path: &Path, times: &[f64]) -> Vec<usize> {
    let [exact, loose] = [false, true].map(|is_loose| without_repeats(path, times, is_loose));
    let steps = path.windows(2).filter_map(|pair| Some(pair[0]?.position - pair[1]?.position));
    let brisk = steps.filter(|step| step.length() > BRISK).count();
    // Noise makes a step look like a repeat now and then. A slow sender does so all the time.
    if loose.len() + 2 + brisk / 5 < exact.len() { loose } else { exact }
}

/// If it `is_loose`, a repeat need not be exact.
fn without_repeats(path: &Path, times: &[f64], is_loose: bool) -> Vec<usize> {
    let (mut kept, mut index) = (Vec::new(), 0);
    while index < path.len() {
        let before = kept.last().and_then(|&last: &usize| path[last]);
        kept.push(index);
        let is_soon = |&later: &usize| times[later] - times[index] <= f64::from(SLOWEST_SENDER);
        let soon = index + 1..index + 1 + (index + 1..path.len()).take_while(is_soon).count();
        let is_new = path[index].is_some() && path[index] != before;
        let next = || {
            let changed = soon.clone().find(|&later| path[later] != path[index]);
            (catching_up(path, before.filter(|_| is_loose), soon.clone()).or(changed))
                .or((soon.end == path.len()).then_some(soon.end))
        };
        index = is_new.then(next).flatten().unwrap_or(index + 1);
    }
    kept
}

/// A repeat that was resampled or filtered is not exact: the tracker all but stops on its way from
/// `before`, and goes on with one long step. This is the sample that it then reaches.
fn catching_up(path: &Path, before: Option<Isometry>, mut soon: Range<usize>) -> Option<usize> {
    let place = |index: usize| Some(path[index]?.position);
    let from = place(soon.start - 1)?;
    let came = Some(from - before?.position).filter(|came| came.length() > BRISK)?;
    let next =
        soon.find(|&it| place(it).is_none_or(|at| at.distance(from) > 0.45 * came.length()))?;
    let (crept, went) = (place(next - 1)? - from, place(next)? - place(next - 1)?);
    (went.length() > 2.0 * crept.length() && went.dot(came) > 0.0).then_some(next)
}

/// A pose for each of `times`, on a curve through `path`, whose samples are at the indices `kept`.
pub(super) fn resample(path: &Path, kept: &[usize], times: &[f64]) -> Path {
    let seconds = |from: usize| (times[kept[from + 1]] - times[kept[from]]) as f32;
    let velocity = |from: usize| {
        let step = Step::between((*path.get(from)?)?, (*path.get(from + 1)?)?);
        Some(step * seconds(from).recip())
    };
    let between = |from: usize, time: f64| {
        let (own, span) = (velocity(from)?, seconds(from));
        // How the velocity at an end differs from the chord's, on the parabola through three samples.
        let bend = |other: usize| Some((velocity(other)? - own) * (span / (span + seconds(other))));
        let [leaving, arriving] =
            [from.wrapping_sub(1), from + 1].map(|other| bend(other).unwrap_or_default());
        let t = (time - times[kept[from]]) as f32 / span;
        let step = (own + (leaving * (1.0 - t) - arriving * t) * (1.0 - t)) * (t * span);
        Some(step.applied_to(path[from]?))
    };
    let mut resampled = Vec::with_capacity(times.len());
    for (from, &index) in kept.iter().enumerate() {
        resampled.push(path[from]);
        match kept.get(from + 1) {
            Some(&next) => {
                resampled.extend(times[index + 1..next].iter().map(|&t| between(from, t)))
            }
            None => resampled.resize(times.len(), path[from]),
        }
    }
    resampled
}
