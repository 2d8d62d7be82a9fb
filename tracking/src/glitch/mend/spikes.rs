//! Finds the stretches of a path that a tracker leapt into or out of.

use std::ops::Range;

use super::Path;
use crate::glitch::offset::CLOSING_SPEED;
use crate::glitch::step::{Limits, Step, TOP_SPEED};

/// The longest spike, in seconds: between a leap and the leap back, and with a leap at one end only.
pub(super) const LONGEST: f64 = 1.0;
const LONGEST_ONE_SIDED: f64 = 0.25;
/// The most seconds that are taken out before a leap that lasts.
const LONGEST_BRIDGE: f64 = 0.5;
/// A tracker that is stuck may still shake by this many metres.
const STUCK: f32 = 0.02;

/// In order of time.
pub(super) fn find(path: &Path, times: &[f64], limits: Limits) -> Vec<Range<usize>> {
    let leaps: Vec<Option<Step>> =
        (0..=path.len()).map(|to| leap(path, times, to, limits)).collect();
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for index in (0..path.len()).filter(|&index| path[index].is_some()) {
        match stretches.last_mut().filter(|it| it.end == index && leaps[index].is_none()) {
            Some(stretch) => stretch.end += 1,
            None => stretches.push(index..index + 1),
        }
    }
    let seconds = |stretch: &Range<usize>| times[stretch.end - 1] - times[stretch.start];
    let is_reflection = |stretch: &Range<usize>| {
        let undoes = |(away, back)| limits.size(away + back) < 0.5 * limits.size(away);
        seconds(stretch) <= LONGEST
            && leaps[stretch.start].zip(leaps[stretch.end]).is_some_and(undoes)
    };
    let mut spikes: Vec<Range<usize>> = Vec::new();
    for (index, stretch) in stretches.iter().enumerate() {
        let before = leaps[stretch.start].map(|_| &stretches[index - 1]);
        let after = leaps[stretch.end].map(|_| &stretches[index + 1]);
        // Of the two sides of a leap, the shorter is the wrong one.
        let mut across = before.into_iter().chain(after);
        let is_outlasted = across.clone().any(|other| other.len() >= stretch.len());
        let is_explained = after.is_some_and(is_reflection);
        let spike = if is_outlasted && seconds(stretch) <= LONGEST_ONE_SIDED
            || is_reflection(stretch)
                && across.all(|it| !is_reflection(it) || it.len() > stretch.len())
        {
            stretch.clone()
        } else if after.is_some_and(|it| !is_explained && seconds(it) > LONGEST_ONE_SIDED)
            && !is_reflection(stretch)
        {
            bridge(path, times, stretch, limits)
        } else {
            continue;
        };
        match spikes.last_mut().filter(|last| last.end == spike.start) {
            Some(last) => last.end = spike.end,
            None => spikes.push(spike),
        }
    }
    spikes
}

/// The step into the sample `to`, if the steps on both sides of it do not explain it.
fn leap(path: &Path, times: &[f64], to: usize, limits: Limits) -> Option<Step> {
    let seconds = |to: usize| (times[to] - times[to - 1]) as f32;
    let step = |to: usize| Some(Step::between(path[to.checked_sub(1)?]?, (*path.get(to)?)?));
    let own = step(to)?;
    let strain = |other: usize| {
        let expected = step(other)? * (seconds(to) / seconds(other));
        let is_possible = limits.size(expected) < TOP_SPEED * seconds(to);
        Some(limits.strain(own, if is_possible { expected } else { Step::default() }, seconds(to)))
    };
    let mut strains = [to - 1, to + 1].into_iter().filter_map(strain).peekable();
    (strains.peek().is_some() && strains.all(|strain| strain > 1.0)).then_some(own)
}

/// The end of a `stretch` that a lasting leap follows, for as long as it stays where it ends: a
/// tracker that was stuck there leaps when it is seen again. It is long enough to glide over the leap.
fn bridge(path: &Path, times: &[f64], stretch: &Range<usize>, limits: Limits) -> Range<usize> {
    let last = stretch.end - 1;
    let size = |from: usize| {
        path[from].zip(path[from + 1]).map_or(0.0, |(a, b)| limits.size(Step::between(a, b)))
    };
    let own_speed = size(last + 1) / (times[last + 2] - times[last + 1]) as f32;
    let glide = f64::from(size(last) / (CLOSING_SPEED + own_speed));
    let is_bridged = |&index: &usize| {
        let is_stuck = (path[index].zip(path[last]))
            .is_some_and(|(a, b)| a.position.distance(b.position) < STUCK);
        times[last] - times[index]
            < if is_stuck { LONGEST_BRIDGE } else { glide.min(LONGEST_BRIDGE) }
    };
    stretch.clone().rev().take_while(is_bridged).last().unwrap_or(last)..stretch.end
}
