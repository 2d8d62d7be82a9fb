//! One time for the whole room, which no player owns.

use crate::wire::packet::RoomReport;

/// Clocks further apart than this, in seconds, are different clocks, and one replaces the other.
const APART: f64 = 2.0;
/// The most by which the clock runs fast or slow while it is being corrected.
const SLEW: f64 = 0.1;
/// A century, in seconds.
const LATEST: f64 = 3e9;

/// Starts at zero, and on meeting others takes the older clock, or the one already shared.
/// From then on it follows one player, without ever running backwards.
#[derive(Debug, Default)]
pub struct RoomClock {
    /// Room time less our own, and the value that it is on its way to.
    offset: Option<(f64, f64)>,
    updated: f64,
    is_shared: bool,
    /// Readings since the clock was taken over.
    readings: u32,
}

impl RoomClock {
    pub fn advance(&mut self, now: f64) {
        let (offset, wanted) = self.offset.get_or_insert((-now, -now));
        let step = SLEW * (now - self.updated).max(0.0);
        *offset += (*wanted - *offset).clamp(-step, step);
        self.updated = now;
    }

    pub fn time(&self, now: f64) -> f64 {
        self.offset.map_or(0.0, |(offset, _)| now + offset)
    }

    pub fn report(&self, now: f64, digest: u32) -> RoomReport {
        RoomReport { time: self.time(now), is_shared: self.is_shared, digest }
    }

    /// Takes a report that was on its way for `age` seconds, if that is known.
    pub fn hear(&mut self, now: f64, report: &RoomReport, age: Option<f64>, is_leader: bool) {
        self.advance(now);
        if !(0.0..LATEST).contains(&report.time) || age.is_some_and(|age| age > APART) {
            return;
        }
        let theirs = report.time + age.unwrap_or(0.0) - now;
        let Some((offset, wanted)) = &mut self.offset else { return };
        let ahead = theirs - *offset;
        let yields = match (self.is_shared, report.is_shared) {
            (false, true) => true,
            (true, false) => false,
            (false, false) => ahead > 0.0,
            (true, true) => ahead > APART,
        };
        if yields {
            (*offset, *wanted, self.readings) = (theirs, theirs, 0);
        } else if age.is_some() && ahead.abs() < APART && is_leader {
            self.readings += 1;
            *wanted += (theirs - *wanted) / f64::from(self.readings.min(6));
        }
        // A greeting's age is unknown, so only a timed report settles the matter.
        self.is_shared |= age.is_some() && (yields || ahead.abs() < APART);
    }
}
