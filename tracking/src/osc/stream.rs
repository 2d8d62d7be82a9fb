use glam::Vec3;
use handfast_ik::Isometry;

use crate::glitch::SLOWEST_SENDER;

/// A pose is lost once this many messages are missing, but within these seconds.
const MISSED: f32 = 3.5;
const SHORTEST_SILENCE: f64 = 0.05;
const SILENCE: f64 = 0.5;
/// No step differs from the one before by this many metres.
const LEAP: f32 = 0.25;
/// The rate is averaged over about this many messages.
const WINDOW: f32 = 32.0;

/// One pose that arrives over and over, at the sender's own rate.
///
/// It glides to each new pose in the time that the next one usually takes. Showing the latest at
/// once would put a stair-step into every recording whose rate is not the sender's. So would
/// taking a repeat for a new pose, from a sender that is faster than its trackers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stream {
    from: Isometry,
    pub latest: Isometry,
    arrived: f64,
    /// When `latest` first came.
    changed: f64,
    /// The mean seconds for which a pose is repeated before the next.
    repeated: f32,
    /// The mean time between messages, in seconds, and how many went into it.
    interval: f32,
    intervals: f32,
    /// Seconds from `from` to `latest`. After a dropout it takes longer.
    glide: f32,
}

impl Stream {
    pub const SILENT: Self = Self {
        from: Isometry::IDENTITY,
        latest: Isometry::IDENTITY,
        arrived: f64::NEG_INFINITY,
        changed: f64::NEG_INFINITY,
        repeated: 0.0,
        interval: 0.0,
        intervals: 0.0,
        glide: 0.0,
    };

    pub fn push(&mut self, now: f64, pose: Isometry) {
        let Some(shown) = self.at(now) else {
            *self = Self { from: pose, latest: pose, arrived: now, changed: now, ..Self::SILENT };
            return;
        };
        let (waited, was_live) = ((now - self.arrived) as f32, self.is_live(now));
        self.intervals = (self.intervals + 1.0).min(WINDOW);
        self.interval += (waited - self.interval) / self.intervals;
        let repeated = (std::mem::replace(&mut self.arrived, now) - self.changed) as f32;
        if pose == self.latest {
            return;
        }
        if repeated < SLOWEST_SENDER {
            self.repeated += (repeated - self.repeated) / self.intervals.min(0.25 * WINDOW);
        }
        let usual = self.interval + self.repeated;
        self.glide = if was_live { usual } else { (0.5 * waited).max(usual) };
        (self.from, self.latest, self.changed) = (shown, pose, now);
    }

    /// As [`push`](Self::push), for a device. One that leaps or comes back does not glide there,
    /// since that would pass for motion.
    pub fn push_measured(&mut self, now: f64, pose: Isometry) {
        let surprise = pose.position - 2.0 * self.latest.position + self.from.position;
        let is_leap = surprise.length() > LEAP || !self.is_live(now) || pose.position == Vec3::ZERO;
        self.push(now, pose);
        if is_leap {
            self.from = pose;
        }
    }

    /// Whether the next message is not yet overdue.
    pub fn is_live(&self, now: f64) -> bool {
        let due = if self.intervals < 3.0 { f32::MAX } else { MISSED * self.interval };
        now - self.arrived <= f64::from(due).clamp(SHORTEST_SILENCE, SILENCE)
    }

    /// The pose to show at `now`. Through a short silence it is the last one.
    pub fn at(&self, now: f64) -> Option<Isometry> {
        let waited = (now - self.changed).max(0.0) as f32;
        let shown = || match waited < self.glide && self.from != self.latest {
            true => self.from.lerp(self.latest, waited / self.glide),
            false => self.latest,
        };
        (now - self.arrived <= SILENCE).then(shown)
    }

    /// Messages a second.
    pub fn rate(&self, now: f64) -> f32 {
        if self.at(now).is_some() && self.interval > 0.0 { self.interval.recip() } else { 0.0 }
    }
}
