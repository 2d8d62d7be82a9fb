//! Repairs a whole take, by looking ahead as well as back.

mod fill;
mod smooth;
mod spikes;

use std::fmt;

use glam::Vec3;
use handfast_ik::{Bone, Isometry, Role, Skeleton};

use super::step::{Limits, Step};
use crate::Sample;

/// A tracker that has exactly one pose for longer, in seconds, may have been put down or scripted.
const LONGEST_FREEZE: f64 = 2.0;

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
    /// Gaps that were too long to fill or never end, and are left to the body solver.
    pub unfilled: usize,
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
            let Repairs { spikes, gaps, seconds, unfilled, noise } = self.of(role);
            let parts = [
                count(spikes, "spike", "removed"),
                count(gaps, "gap", "filled"),
                (seconds > 0.0).then(|| format!("{seconds:.2} s replaced")),
                count(unfilled, "gap", "left to the solver"),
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
pub fn mend(samples: &mut [Sample], skeleton: &Skeleton) -> Mending {
    let times: Vec<f64> = samples.iter().map(|sample| sample.time).collect();
    let size = skeleton.rest(Bone::Head).y / 1.6;
    let mut mending = Mending::default();
    let mut paths: Vec<Path> = Vec::new();
    let mut were_spikes = Vec::new();
    for (role, repairs) in Role::ALL.into_iter().zip(&mut mending.0) {
        let poses = samples.iter().map(|sample| sample.trackers[role]);
        let mut path: Path = poses.map(|it| it.filter(|it| it.position != Vec3::ZERO)).collect();
        let limits = Limits::of(role, size);
        thaw(&mut path, &times, limits);
        let spikes = spikes::find(&path, &times, limits);
        spikes.iter().for_each(|spike| path[spike.clone()].fill(None));
        repairs.spikes = spikes.len();
        repairs.noise = smooth::smooth(&mut path, &times, limits);
        paths.push(path);
        were_spikes.push(spikes);
    }
    for role in fill::ORDER {
        let (repairs, spikes) = (&mut mending.0[role as usize], &were_spikes[role as usize]);
        for gap in fill::gaps(&paths[role as usize]) {
            let overlapping = spikes.partition_point(|spike| spike.start < gap.start)
                ..spikes.partition_point(|spike| spike.start < gap.end);
            let spiked: usize = spikes[overlapping].iter().map(ExactSizeIterator::len).sum();
            if fill::fill(&mut paths, role, gap.clone(), &times) {
                repairs.gaps += usize::from(spiked < gap.len());
                repairs.seconds += times[gap.end.min(times.len() - 1)] - times[gap.start];
            } else {
                repairs.unfilled += 1;
            }
        }
    }
    for (role, path) in Role::ALL.into_iter().zip(paths) {
        samples.iter_mut().zip(path).for_each(|(sample, pose)| sample.trackers[role] = pose);
    }
    mending
}

/// Drops the repeats of a pose, if the tracker stopped dead before them or leapt after them.
fn thaw(path: &mut Path, times: &[f64], limits: Limits) {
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
        if is_frozen {
            path[first + 1..end].fill(None);
        }
        first = end;
    }
}
