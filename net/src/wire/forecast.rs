//! What the poses before say about the next one.
//!
//! Both ends must work out the same bits, so only arithmetic that IEEE 754 defines exactly is used.

use glam::{IVec3, Vec3};

use super::joints::{Grid, TRIPLES};
use super::packet::Stamp;
use super::steps::Steps;

/// The share of a joint's last speed that it is expected to keep.
const MOMENTUM: f32 = 0.7;
/// The usual error of a forecast, against the joint's spread: while its speed is not yet known,
/// and once it is.
const DOUBT: [f32; 2] = [0.25, 0.06];
/// The error that comes on top, against the way that the joint is expected to go.
const DOUBT_OF_TRAVEL: f32 = 0.6;
/// A wider spread, such as that of a heading, says no more about how fast a joint moves.
const WIDEST_SPREAD: Vec3 = Vec3::splat(0.3);
const LARGEST_DIVISOR: u32 = 1 << 12;

/// The last pose of a run, and how fast it was changing.
#[derive(Clone, Debug)]
pub struct History {
    stamp: Stamp,
    values: [Vec3; TRIPLES],
    /// By unit of a stamp. The first pose of a run has none.
    speeds: Option<[Vec3; TRIPLES]>,
}

impl History {
    pub fn new(stamp: Stamp, steps: &Steps) -> Self {
        Self { stamp, values: steps.values(), speeds: None }
    }

    /// Adds a pose for which there was a [`forecast`](Self::forecast).
    pub fn extend(&mut self, stamp: Stamp, steps: &Steps) {
        let (values, per_unit) = (steps.values(), f32::from(stamp.since(self.stamp)).recip());
        self.speeds = Some(std::array::from_fn(|at| (values[at] - self.values[at]) * per_unit));
        (self.stamp, self.values) = (stamp, values);
    }

    /// `None` unless `stamp` is within three ticks: a pose's number comes round again after four.
    pub fn forecast(&self, stamp: Stamp) -> Option<Forecast<'_>> {
        let ahead = f32::from(stamp.since(self.stamp));
        (1.0..0.1 * Stamp::PER_SECOND as f32)
            .contains(&ahead)
            .then_some(Forecast { history: self, ahead })
    }
}

/// A history, carried on to the time of a new pose.
#[derive(Clone, Copy)]
pub struct Forecast<'a> {
    history: &'a History,
    /// In units of a stamp.
    ahead: f32,
}

/// The likeliest steps of a triple, and the Golomb code of its distance from them.
pub struct Expected {
    pub steps: IVec3,
    pub divisors: [u32; 3],
}

impl Expected {
    /// Without a forecast, a joint is expected where it usually is.
    #[inline]
    pub fn new(forecast: Option<Forecast>, triple: usize, grid: &Grid) -> Self {
        let Some(Forecast { history, ahead }) = forecast else {
            return Self { steps: IVec3::ZERO, divisors: grid.divisors };
        };
        let speed = history.speeds.as_ref().map(|speeds| speeds[triple]);
        let travel = speed.unwrap_or_default() * (MOMENTUM * ahead);
        let doubt = DOUBT[usize::from(speed.is_some())];
        let error = grid.spread.min(WIDEST_SPREAD) * doubt + travel.abs() * DOUBT_OF_TRAVEL;
        let divisors = (1.4 * error / grid.step + 0.5).to_array();
        Self {
            steps: grid.steps(history.values[triple] + travel),
            divisors: divisors.map(|divisor| (divisor as u32).clamp(1, LARGEST_DIVISOR)),
        }
    }
}
