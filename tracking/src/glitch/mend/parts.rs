//! Splits a take where the whole body moves at once, since no path goes on across that.

use glam::Vec3;
use handfast_ik::{Role, Skeleton, Trackers};

use super::spikes::LONGEST;
use crate::{GlitchGuard, Sample};

/// A leap is compared with the steps into this many samples on either side.
const NEIGHBOURS: usize = 6;

/// What a live guard shows of each sample, and the index at which each part ends.
pub(super) fn split(samples: &[Sample], skeleton: &Skeleton) -> (Vec<Trackers>, Vec<usize>) {
    let (mut guard, mut live, mut ends) = (GlitchGuard::default(), Vec::new(), Vec::new());
    let mut last_leap = None;
    for (index, sample) in samples.iter().enumerate() {
        if index > 0 && (sample.controls.teleported || sample.recalibrated) {
            (guard, last_leap) = (GlitchGuard::default(), None);
            ends.push(index);
        }
        let elapsed = sample.time - samples[index.saturating_sub(1)].time;
        live.push(guard.screen(skeleton, &sample.trackers, elapsed as f32));
        if !guard.saw_cut || !stands_out(samples, index) {
            continue;
        }
        // A leap of all trackers and its way back is a spike of each.
        if last_leap.take().is_some_and(|away| undoes(samples, away, index)) {
            ends.pop();
        } else {
            last_leap = Some(index);
            ends.push(index);
        }
    }
    ends.push(samples.len());
    (live, ends)
}

/// Whether the body moves much further into the sample `to` than into those around it. A running
/// body also leaps as a whole with each pose of a slow sender.
fn stands_out(samples: &[Sample], to: usize) -> bool {
    let travel = |to: usize| -> f32 {
        Role::ALL.into_iter().filter_map(|role| shift(samples, to, role)).map(Vec3::length).sum()
    };
    let mut around = to.saturating_sub(NEIGHBOURS)..=to + NEIGHBOURS;
    around.all(|other| other == to || travel(to) > 2.0 * travel(other))
}

/// Whether the steps into the sample `back` soon take back those into the sample `away`.
fn undoes(samples: &[Sample], away: usize, back: usize) -> bool {
    let both = |role| shift(samples, away, role).zip(shift(samples, back, role));
    let shifts = Role::ALL.into_iter().filter_map(both);
    let gained: f32 = shifts.map(|(away, back)| 0.5 * away.length() - (away + back).length()).sum();
    samples[back].time - samples[away].time <= LONGEST && gained > 0.0
}

fn shift(samples: &[Sample], to: usize, role: Role) -> Option<Vec3> {
    let place = |index: usize| Some(samples.get(index)?.trackers[role]?.position);
    Some(place(to)? - place(to.checked_sub(1)?)?)
}
