//! Frames in real time.

use std::time::{Duration, Instant};

/// Beats at a steady rate. Beats that a busy machine misses are skipped, not made up for.
#[derive(Clone, Copy)]
pub struct Metronome {
    start: Instant,
    rate: f64,
}

impl Metronome {
    /// With `rate` beats a second.
    pub fn start(rate: f64) -> Self {
        Self { start: Instant::now(), rate }
    }

    /// Seconds since the start.
    pub fn now(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    /// Sleeps until the next beat, and returns the time on waking.
    pub fn wait(&self) -> f64 {
        let beats = self.now() * self.rate;
        std::thread::sleep(Duration::from_secs_f64((1.0 - beats.fract()) / self.rate));
        self.now()
    }
}
