//! Repairs a whole take, by looking ahead as well as back.

mod fill;
mod parts;
mod repeats;
mod smooth;
mod spikes;

use std::fmt;
use std::ops::Range;

use glam::Vec3;
use handfast_ik::{Bone, Isometry, Role, Skeleton, Trackers};

use super::step::{Limits, Step};
use crate::Sample;

/// A tracker that has exactly one pose for longer, in seconds, may have been put down or scripted.
const LONGEST_FREEZE: f64 = 2.0;
/// The live path has joined the mended one when it is within this many metres.
const JOINED: f32 = 0.02;

/// What [`mend`] did to one tracker.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Repairs {
    /// How many times it leapt away.
    pub spikes: usize,
    /// How many times it was missing, frozen or at zero.
    pub gaps: usize,
    /// The seconds that were filled in for both.
    pub seconds: f64,
    /// Gaps and spikes that were too long to fill or never end, and stay as they were live.
    pub unfilled: usize,
    /// How many poses only repeated the one before for a moment, and were interpolated.
    pub repeats: usize,
    /// The noise that was smoothed, in metres along each axis.
    pub noise: f32,
}

/// What [`mend`] did. It displays as a line for each tracker that needed it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mending([Repairs; Role::COUNT]);

impl Mending {
    /// For one tracker.
    pub fn of(&self, role: Role) -> Repairs {
        self.0[role as usize]
    }
}

impl fmt::Display for Mending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |count: usize, what: &str, done: &str| {
            (count > 0)
                .then(|| format!("{count} {what}{} {done}", if count == 1 { "" } else { "s" }))
        };
        let line = |role: Role| {
            let Repairs { spikes, gaps, seconds, unfilled, repeats, noise } = self.of(role);
            let parts = [
                count(spikes, "spike", "removed"),
                count(gaps, "gap", "filled"),
                (seconds > 0.0).then(|| format!("{seconds:.2} s replaced")),
                count(unfilled, "gap", "left unfilled"),
                count(repeats, "repeat", "interpolated"),
                (noise > 0.0).then(|| format!("{:.1} mm of noise smoothed", 1e3 * noise)),
            ];
            let parts: Vec<String> = parts.into_iter().flatten().collect();
            (!parts.is_empty()).then(|| format!("{role}: {}", parts.join(", ")))
        };
        let lines: Vec<String> = Role::ALL.into_iter().filter_map(line).collect();
        f.write_str(&if lines.is_empty() {
            "no tracker needed mending".into()
        } else {
            lines.join("\n")
        })
    }
}

/// One tracker's poses, with `None` where it is lost.
type Path = Vec<Option<Isometry>>;

/// Removes spikes and frozen poses from `samples` for a body with this `skeleton`, smooths noise
/// without lag, and fills gaps of up to a second. Clean trackers are left as they are.
///
/// What cannot be filled gets what a [`GlitchGuard`](crate::GlitchGuard) shows, so the result needs
/// no guard. Nothing is drawn across a teleport, a calibration or a lasting leap of all trackers.
pub fn mend(samples: &mut [Sample], skeleton: &Skeleton) -> Mending {
    let size = skeleton.rest(Bone::Head).y / 1.6;
    let (live, ends) = parts::split(samples, skeleton);
    let (mut mending, mut start) = (Mending::default(), 0);
    for end in ends {
        mend_part(&mut samples[start..end], &live[start..end], size, &mut mending);
        start = end;
    }
    mending
}

fn mend_part(samples: &mut [Sample], live: &[Trackers], size: f32, mending: &mut Mending) {
    let times: Vec<f64> = samples.iter().map(|sample| sample.time).collect();
    let cleaned = Role::ALL.into_iter().zip(&mut mending.0).map(|(role, repairs)| {
        let poses = samples.iter().map(|sample| sample.trackers[role]);
        let path: Path = poses.map(|it| it.filter(|it| it.position != Vec3::ZERO)).collect();
        clean(&path, &times, |index| live[index][role].is_none(), Limits::of(role, size), repairs)
    });
    let (mut paths, spikes): (Vec<_>, Vec<_>) = cleaned.unzip();
    let mut unfilled = Vec::new();
    for role in fill::ORDER {
        let (repairs, spikes) = (&mut mending.0[role as usize], &spikes[role as usize]);
        for gap in fill::gaps(&paths[role as usize]) {
            let within = &spikes[spikes.partition_point(|spike| spike.start < gap.start)
                ..spikes.partition_point(|spike| spike.start < gap.end)];
            if fill::fill(&mut paths, role, gap.clone(), &times) {
                let spiked: usize = within.iter().map(ExactSizeIterator::len).sum();
                repairs.spikes += within.len();
                repairs.gaps += usize::from(spiked < gap.len());
                repairs.seconds += times[gap.end.min(times.len() - 1)] - times[gap.start];
            } else {
                repairs.unfilled += 1;
                unfilled.push((role, gap));
            }
        }
    }
    for (role, gap) in unfilled {
        let poses = paths[role as usize].iter_mut().zip(live).skip(gap.start);
        for (count, (pose, live)) in poses.enumerate() {
            let is_near = |(a, b): (Isometry, Isometry)| a.position.distance(b.position) < JOINED;
            if count >= gap.len() && (pose.is_none() || pose.zip(live[role]).is_some_and(is_near)) {
                break;
            }
            *pose = live[role];
        }
    }
    for (role, path) in Role::ALL.into_iter().zip(paths) {
        samples.iter_mut().zip(path).for_each(|(sample, pose)| sample.trackers[role] = pose);
    }
}

/// The `raw` path without its noise, and with gaps for its freezes and spikes; and those spikes.
/// Each step is judged between two measurements, at their own interval.
fn clean(
    raw: &Path,
    times: &[f64],
    was_lost_live: impl Fn(usize) -> bool,
    limits: Limits,
    repairs: &mut Repairs,
) -> (Path, Vec<Range<usize>>) {
    let kept = repeats::distinct(raw, times);
    let (mut path, measured): (Path, Vec<f64>) = kept.iter().map(|&i| (raw[i], times[i])).unzip();
    thaw(&mut path, &measured, |index| was_lost_live(kept[index]), limits);
    let spikes = spikes::find(&path, &measured, limits);
    spikes.iter().for_each(|spike| path[spike.clone()].fill(None));
    repairs.noise = repairs.noise.max(smooth::smooth(&mut path, &measured, limits));
    repairs.repeats += raw.len() - kept.len();
    let with_repeats = |spike: Range<usize>| {
        let start = spike.start.checked_sub(1).map_or(0, |before| kept[before] + 1);
        start..kept.get(spike.end).copied().unwrap_or(raw.len())
    };
    (repeats::resample(&path, &kept, times), spikes.into_iter().map(with_repeats).collect())
}

/// Drops the repeats of a pose, if the tracker stopped dead before them or leapt after them, or if
/// the live guard never came to believe them.
fn thaw(path: &mut Path, times: &[f64], was_lost_live: impl Fn(usize) -> bool, limits: Limits) {
    let step = |path: &Path, to: usize| {
        let (from, to) = (*path.get(to.checked_sub(1)?)?, *path.get(to)?);
        Some(limits.size(Step::between(from?, to?)))
    };
    let mut first = 0;
    while first < path.len() {
        let end = first + path[first..].iter().take_while(|&&pose| pose == path[first]).count();
        let [last, earlier] = [first, first.saturating_sub(1)].map(|to| step(path, to));
        let [next, later] = [end, end + 1].map(|to| step(path, to));
        let is_measured = last.is_some_and(|it| it > 0.0) && later.is_some_and(|it| it > 0.0);
        let stopped_dead = last.zip(earlier).is_some_and(|(last, earlier)| last > 0.6 * earlier);
        let caught_up = next.zip(later).is_some_and(|(next, later)| next > 1.5 * later);
        let is_brief = times[end - 1] - times[first] <= LONGEST_FREEZE;
        let is_frozen =
            (is_brief && stopped_dead && earlier > Some(0.0)) || (is_measured && caught_up);
        if is_frozen || (!is_brief && was_lost_live(end - 1)) {
            path[first + 1..end].fill(None);
        }
        first = end;
    }
}
