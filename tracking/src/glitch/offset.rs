//! Takes leaps out of a tracker's path. A reflected tracker still moves with its limb, only in the
//! wrong place, so that motion is kept.

use handfast_ik::Isometry;

use super::step::{Limits, Step};

/// A tracker that has not leapt back after this many seconds is believed.
const PATIENCE: f32 = 0.25;
/// A leap is remembered for this many seconds, so that the way back is known for what it is.
const MEMORY: f32 = 1.5;
/// The gap to a tracker that is believed closes at most at this speed, in metres a second,
pub(super) const CLOSING_SPEED: f32 = 2.0;
/// and eases out with this time constant, in seconds.
const EASING: f32 = 0.04;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Offset {
    /// From the sample to where the tracker is taken to be.
    correction: Option<Step>,
    /// The sum of the leaps that have not been undone, and the seconds since the last.
    away: Option<(Step, f32)>,
}

impl Offset {
    /// The tracker is at `sample`, where a body could only have got to `plausible`.
    pub fn absorb(&mut self, sample: Isometry, plausible: Isometry, limits: Limits) {
        self.correction = Some(Step::between(sample, self.correct(plausible)));
        let leap = Step::between(plausible, sample);
        let away = self.away.map_or(leap, |(earlier, _)| earlier + leap);
        self.away = (limits.size(away) > 0.5 * limits.size(leap)).then_some((away, 0.0));
    }

    /// Whether it has leapt, and not yet back.
    pub fn is_away(&self) -> bool {
        self.away.is_some()
    }

    /// The last leap was real.
    pub fn believe(&mut self) {
        self.away = None;
    }

    pub fn advance(&mut self, seconds: f32, limits: Limits) {
        self.away = self.away.map(|(away, age)| (away, age + seconds)).filter(|it| it.1 < MEMORY);
        let is_waiting =
            self.away.is_some_and(|(away, age)| age < PATIENCE && !limits.is_slip(away));
        let Some(correction) = self.correction.filter(|_| !is_waiting) else { return };
        let size = limits.size(correction);
        let closed = (size / EASING).clamp(0.02, CLOSING_SPEED) * seconds;
        self.correction = (closed < size).then(|| correction * (1.0 - closed / size));
    }

    pub fn correct(&self, sample: Isometry) -> Isometry {
        self.correction.map_or(sample, |correction| correction.applied_to(sample))
    }
}
