//! The poses that have arrived, in order of their sender's time.

use std::collections::VecDeque;
use std::ops::Deref;

use super::curve::Lanes;
use crate::wire::pose::Context;

/// The steps by which a buffer grows: for a far stream, for a near one, and the most that is kept,
/// which is the deepest buffer at the full rate and two poses that have been played.
const CAPACITIES: [usize; 3] = [5, 20, 40];
/// Two times within this many seconds are the same moment.
pub const INSTANT: f64 = 1e-4;

#[derive(Clone, Debug)]
pub struct Sample {
    pub time: f64,
    pub lanes: Lanes,
    pub context: Context,
    /// Whether the body had not moved since the sample before.
    pub is_still: bool,
    /// Whether it is a copy of the sample before, made for a keep-alive or a pause.
    pub is_copy: bool,
}

#[derive(Debug, Default)]
pub struct Samples(VecDeque<Sample>);

impl Deref for Samples {
    type Target = VecDeque<Sample>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Samples {
    pub fn insert(&mut self, sample: Sample) {
        match CAPACITIES.into_iter().find(|&capacity| capacity > self.len()) {
            Some(capacity) => self.0.reserve_exact(capacity - self.len()),
            None => _ = self.0.pop_front(),
        }
        self.0.insert(self.after(sample.time), sample);
    }

    /// Drops the copies that a pose of this time, which came out of order, shows to be wrong.
    pub fn drop_copies_from(&mut self, time: f64) {
        let first = self.after(time - 2.0 * INSTANT);
        while self.get(first).is_some_and(|sample| sample.is_copy) {
            self.0.remove(first);
        }
    }

    /// Drops those before `time`, but for the two that give a direction.
    pub fn forget_before(&mut self, time: f64) {
        while self.get(2).is_some_and(|sample| sample.time < time) {
            self.0.pop_front();
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The index of the first sample that is later than `time`.
    pub fn after(&self, time: f64) -> usize {
        // The list is short, and a binary search would wait for memory at each step.
        self.iter().filter(|sample| sample.time <= time + INSTANT).count()
    }

    /// The rate of change at a sample, whose lanes are given with the signs that are wanted.
    pub fn slope(&self, index: usize, lanes: &Lanes) -> Lanes {
        let sample = &self[index];
        if sample.is_still || self.get(index + 1).is_some_and(|next| next.is_still) {
            return Lanes::ZERO;
        }
        let towards = |offset: isize| {
            let other = self.get(index.checked_add_signed(offset)?)?;
            let seconds = (other.time - sample.time) as f32;
            (other.context.cuts == sample.context.cuts)
                .then(|| (lanes.slope(&other.lanes, seconds), seconds.abs()))
        };
        match (towards(-1), towards(1)) {
            // The slope of the parabola through all three.
            (Some((back, behind)), Some((forth, ahead))) => {
                back.mix(ahead / (behind + ahead), &forth, behind / (behind + ahead))
            }
            (Some((slope, _)), None) | (None, Some((slope, _))) => slope,
            (None, None) => Lanes::ZERO,
        }
    }
}
