use handfast_ik::Isometry;

/// A pose that has not been sent for this long, in seconds, is lost.
const SILENCE: f64 = 0.5;
/// The rate is averaged over about this many messages.
const WINDOW: f32 = 32.0;

/// One pose that arrives over and over, at the sender's own rate.
///
/// It glides to each new pose in the time that the next one usually takes. Showing the latest at
/// once would put a stair-step into every recording whose rate is not the sender's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stream {
    from: Isometry,
    pub latest: Isometry,
    arrived: f64,
    /// The mean time between messages, in seconds, and how many went into it.
    interval: f32,
    intervals: f32,
}

impl Stream {
    pub const SILENT: Self = Self {
        from: Isometry::IDENTITY,
        latest: Isometry::IDENTITY,
        arrived: f64::NEG_INFINITY,
        interval: 0.0,
        intervals: 0.0,
    };

    pub fn push(&mut self, now: f64, pose: Isometry) {
        let Some(shown) = self.at(now) else {
            *self = Self { from: pose, latest: pose, arrived: now, ..Self::SILENT };
            return;
        };
        self.intervals = (self.intervals + 1.0).min(WINDOW);
        self.interval += ((now - self.arrived) as f32 - self.interval) / self.intervals;
        (self.from, self.latest, self.arrived) = (shown, pose, now);
    }

    pub fn is_live(&self, now: f64) -> bool {
        now - self.arrived <= SILENCE
    }

    /// The pose to show at `now`, unless it is lost.
    pub fn at(&self, now: f64) -> Option<Isometry> {
        let waited = (now - self.arrived).max(0.0) as f32;
        let progress = if waited < self.interval { waited / self.interval } else { 1.0 };
        self.is_live(now).then(|| self.from.lerp(self.latest, progress))
    }

    /// Messages a second.
    pub fn rate(&self, now: f64) -> f32 {
        if self.is_live(now) && self.interval > 0.0 { self.interval.recip() } else { 0.0 }
    }
}
