//! How far behind its sender a body must be played, for the next pose to be there in time.

/// Arrivals that are remembered: four seconds at the full rate.
const WINDOW: usize = 128;
/// The quickest of this many recent arrivals is taken as the path's own delay.
const RECENT: usize = 16;
/// The share of poses that should arrive before they are needed.
const IN_TIME: f32 = 0.95;
/// The share of the jitter that is allowed for on top, since a change of delay bends time.
const MARGIN: f32 = 0.12;
/// A pose that is this many seconds later than the quickest is put down to a stall, and not
/// buffered against: at the least, and where most poses are late, at the most.
const DEEPEST: (f32, f32) = (0.3, 0.75);

/// The lateness of recent poses: our clock at arrival less the sender's when it was due to leave.
///
/// That includes the difference between the clocks, so a window of it also follows their drift.
#[derive(Debug)]
pub struct Lateness {
    /// The first lateness, from which the others are measured so that they fit a small float.
    base: f64,
    window: Box<[f32; WINDOW]>,
    count: usize,
    usual: f32,
    spread: f32,
}

impl Default for Lateness {
    fn default() -> Self {
        Self { base: 0.0, window: Box::new([0.0; WINDOW]), count: 0, usual: 0.0, spread: 0.0 }
    }
}

impl Lateness {
    pub fn record(&mut self, lateness: f64) {
        if self.count == 0 {
            self.base = lateness;
        }
        self.window[self.count % WINDOW] = (lateness - self.base) as f32;
        self.count += 1;
        if self.count <= RECENT || self.count.is_multiple_of(4) {
            self.summarise();
        }
    }

    fn summarise(&mut self) {
        let recent = self.count.saturating_sub(RECENT)..self.count;
        let quickest = recent.map(|at| self.window[at % WINDOW]).fold(f32::INFINITY, f32::min);
        let mut sorted = *self.window;
        let sorted = &mut sorted[..self.count.min(WINDOW)];
        sorted.sort_unstable_by(f32::total_cmp);
        let deepest = (4.0 * (sorted[sorted.len() / 2] - quickest)).clamp(DEEPEST.0, DEEPEST.1);
        let count = sorted.partition_point(|&lateness| lateness <= quickest + deepest);
        let usual = sorted[(count as f32 * IN_TIME) as usize];
        self.spread = usual - quickest;
        // A few arrivals show only part of the jitter, and it is best allowed for from the start.
        let unseen = self.spread * (2.0 / self.count as f32).min(0.5);
        self.usual = usual + unseen.max(MARGIN * self.spread);
    }

    /// In seconds, how much later than the quickest poses the slow ones come.
    pub fn spread(&self) -> f64 {
        self.spread.into()
    }

    /// In seconds, the lateness that few poses exceed.
    pub fn usual(&self) -> f64 {
        self.base + f64::from(self.usual)
    }
}

/// The delay in use, which follows the wanted one by playing a little faster or slower.
#[derive(Clone, Copy, Debug, Default)]
pub struct Delay {
    /// Our clock less the sender's time that is being played, in seconds.
    pub seconds: f64,
    /// How fast that changes.
    rate: f64,
}

impl Delay {
    /// A delay within this of the wanted one is left alone, because any change bends time.
    const SLACK: f64 = 0.01;

    pub fn new(seconds: f64) -> Self {
        Self { seconds, rate: 0.0 }
    }

    pub fn follow(&mut self, wanted: f64, elapsed: f64) {
        let error = wanted - self.seconds;
        let excess = (error.abs() - Self::SLACK).max(0.0);
        // Barely noticeable for tens of milliseconds, yet quick after a change of pace or route.
        let rate = (0.25 * excess + 6.0 * excess * excess).min(0.5).copysign(error);
        self.rate += (rate - self.rate) * (elapsed / 0.15).min(1.0);
        self.seconds += (self.rate * elapsed).clamp(-error.abs(), error.abs());
    }
}
