//! Bridges a gap in one tracker's path with a curve, which is drawn on the moving body.

use std::f32::consts::TAU;
use std::ops::Range;

use glam::{Quat, Vec3};
use handfast_ik::{Isometry, Role};

use super::Path;
use crate::glitch::step::Step;

/// The longest gap that is filled, in seconds.
const LONGEST: f64 = 1.0;
/// The speed at an end of a gap carries on for about this many seconds.
const MOMENTUM: f32 = 0.5;

/// Each tracker comes after those that it is filled from.
pub(super) const ORDER: [Role; Role::COUNT] = {
    use Role::*;
    [
        Hips, Head, Chest, LeftHand, RightHand, LeftFoot, RightFoot, LeftKnee, RightKnee,
        LeftElbow, RightElbow,
    ]
};

/// The runs in which a tracker is lost. There are none if it never appears.
pub(super) fn gaps(path: &Path) -> Vec<Range<usize>> {
    let mut start = 0;
    let runs = path.chunk_by(|a, b| a.is_some() == b.is_some()).map(|run| {
        start += run.len();
        start - run.len()..start
    });
    runs.filter(|run| path[run.start].is_none() && run.len() < path.len()).collect()
}

/// Fills `gap` in the path of `role`, unless it is too long or never ends.
pub(super) fn fill(paths: &mut [Path], role: Role, gap: Range<usize>, times: &[f64]) -> bool {
    let (first, last) = (gap.start.saturating_sub(1), gap.end.min(times.len() - 1));
    let seconds = (times[last] - times[first]) as f32;
    // At the end there is nothing to look ahead to.
    if f64::from(seconds) > LONGEST || gap.end == times.len() {
        return false;
    }
    let around = first.saturating_sub(1)..(last + 2).min(times.len());
    let is_there =
        |other: &&Role| paths[**other as usize][around.clone()].iter().all(Option::is_some);
    let guide = guides(role).iter().find(is_there).copied();
    let frame = |index: usize| {
        let pose = guide.and_then(|guide| paths[guide as usize][index]).unwrap_or_default();
        // Only hands swing round with the hips. A head turns by itself.
        let turns = guide == Some(Role::Hips) && matches!(role, Role::LeftHand | Role::RightHand);
        Isometry::new(pose.position, if turns { pose.rotation } else { Quat::IDENTITY })
    };
    let local = |index: usize| Some(frame(index).inverse() * (*paths[role as usize].get(index)?)?);
    let velocity = |from: usize| {
        let to = from.checked_add(1).filter(|&to| to < times.len())?;
        Some(Step::between(local(from)?, local(to)?) * ((times[to] - times[from]) as f32).recip())
    };
    let (Some(start), Some(end)) = (local(first).or(local(last)), local(last)) else {
        return false;
    };
    let [leaving, arriving] =
        [first.wrapping_sub(1), last].map(|from| velocity(from).unwrap_or_default());
    let (mut way, carry) = (Step::between(start, end), seconds.min(MOMENTUM));
    // A pirouette goes the long way round.
    let (long, spun) = (
        way.turn - way.turn.normalize_or_zero() * TAU,
        (leaving + arriving).turn * (0.5 * seconds),
    );
    if long.distance(spun) < way.turn.distance(spun) {
        way.turn = long;
    }
    let lowest =
        [first, last].map(|index| paths[role as usize][index].map_or(f32::MAX, |it| it.position.y));
    let is_foot = matches!(role, Role::LeftFoot | Role::RightFoot);
    let filled: Vec<Option<Isometry>> = gap
        .clone()
        .map(|index| {
            let t = (times[index] - times[first]) as f32 / seconds;
            let u = 1.0 - t;
            let step =
                way * (t * t * (3.0 - 2.0 * t)) + (leaving * u - arriving * t) * (t * u * carry);
            let pose = frame(index) * step.applied_to(start);
            let floor = if is_foot { lowest[0].min(lowest[1]).min(0.1) } else { f32::MIN };
            Some(Isometry { position: pose.position.max(Vec3::MIN.with_y(floor)), ..pose })
        })
        .collect();
    paths[role as usize][gap].copy_from_slice(&filled);
    true
}

/// The trackers that one moves along with, the best first.
fn guides(role: Role) -> &'static [Role] {
    use Role::*;
    match role {
        Head => &[Chest, Hips],
        Hips => &[Chest, Head],
        Chest | LeftHand | RightHand => &[Hips, Head],
        LeftFoot => &[LeftKnee],
        RightFoot => &[RightKnee],
        LeftKnee => &[LeftFoot],
        RightKnee => &[RightFoot],
        LeftElbow => &[LeftHand],
        RightElbow => &[RightHand],
    }
}
