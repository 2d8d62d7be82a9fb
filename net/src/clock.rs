//! One time for the whole room, which no single player can set.
//!
//! Everyone follows the median clock of the three players with the lowest ids.

use arrayvec::ArrayVec;
use handfast_interaction::PlayerId;

use crate::wire::packet::RoomReport;

/// The players whose clocks count. Two of them outvote the third.
pub const TIMEKEEPERS: usize = 3;
/// Clocks further apart than this, in seconds, are different clocks, and one replaces the other.
const APART: f64 = 2.0;
/// The most by which the clock runs fast or slow while it is being corrected.
const SLEW: f64 = 0.1;
/// Seconds on the oldest clock that is taken on one player's word: a year.
const OLDEST_UNCONFIRMED: f64 = 3.2e7;
/// Seconds on the oldest clock that is taken at all: a century.
const OLDEST: f64 = 3.2e9;
/// Reports that a reading is averaged over.
const AVERAGED: u32 = 4;

/// What is known of one player's room clock.
#[derive(Clone, Copy, Debug, Default)]
pub struct ClockReading {
    /// Their room time less our own steady time.
    offset: f64,
    is_shared: bool,
    /// The reports whose age was known. A greeting's is not.
    timed_reports: u32,
    /// Whether it has ever agreed with ours. If it then jumps, it needs a majority.
    has_agreed: bool,
}

/// Starts at zero. It jumps to the clock of a room that is joined, and otherwise only slews.
#[derive(Debug, Default)]
pub struct RoomClock {
    /// Room time less our own, and the value that it is on its way to.
    offset: Option<(f64, f64)>,
    updated: f64,
    /// Whether it has agreed with anyone else's.
    is_shared: bool,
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

    /// Updates a reading from a report that was on its way for `age` seconds, if that is known.
    pub fn read(
        &self,
        reading: &mut Option<ClockReading>,
        now: f64,
        report: &RoomReport,
        age: Option<f64>,
    ) {
        if !(0.0..OLDEST).contains(&report.time) || age.is_some_and(|age| age > APART) {
            return;
        }
        let offset = report.time + age.unwrap_or(0.0) - now;
        let reading = reading.get_or_insert_default();
        if reading.is_shared != report.is_shared || (offset - reading.offset).abs() > APART {
            reading.timed_reports = 0;
        }
        reading.timed_reports += u32::from(age.is_some());
        reading.offset +=
            (offset - reading.offset) / f64::from(reading.timed_reports.clamp(1, AVERAGED));
        reading.is_shared = report.is_shared;
        reading.has_agreed |= report.is_shared && (now + offset - self.time(now)).abs() < APART;
    }

    /// Follows the timekeepers. `others` are in order of id.
    pub fn follow(
        &mut self,
        now: f64,
        me: PlayerId,
        others: impl Iterator<Item = (PlayerId, ClockReading)> + Clone,
    ) {
        self.advance(now);
        let Some((offset, _)) = self.offset else { return };
        let is_shared = self.is_shared;
        let others = others.filter(|(_, it)| it.timed_reports > 0 || !is_shared);
        // A newcomer's clock counts only among other newcomers.
        let has_room = is_shared || others.clone().any(|(_, it)| it.is_shared);
        let own = ClockReading { offset, is_shared, ..ClockReading::default() };
        let votes = |(_, it): &(PlayerId, ClockReading)| it.is_shared == has_room;
        let mut voters: ArrayVec<_, { TIMEKEEPERS + 1 }> =
            others.clone().filter(votes).take(TIMEKEEPERS).collect();
        if votes(&(me, own)) {
            voters.insert(voters.partition_point(|&(id, _)| id < me), (me, own));
        }
        voters.truncate(TIMEKEEPERS);
        if voters.len() < TIMEKEEPERS {
            voters.retain(|(_, it)| {
                // A newcomer has no clock to defend against a jump.
                let has_jumped = is_shared && it.has_agreed;
                let is_credible = !has_jumped && now + it.offset < OLDEST_UNCONFIRMED;
                is_credible || (it.offset - offset).abs() < APART
            });
        }
        let offsets: ArrayVec<_, TIMEKEEPERS> = voters.iter().map(|it| it.1.offset).collect();
        let wanted = match offsets[..] {
            [] => return,
            [only] => only,
            [first, second] if has_room && (first - second).abs() < APART => first,
            // The older of two, or the median.
            [first, second] => first.max(second),
            [first, second, third, ..] => third.max(first.min(second)).min(first.max(second)),
        };
        let jumps = !is_shared || (wanted - offset).abs() > APART;
        self.offset = Some((if jumps { wanted } else { offset }, wanted));
        self.is_shared |=
            { others }.any(|(_, it)| it.timed_reports > 0 && (it.offset - wanted).abs() < APART);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newcomer_takes_a_clock_that_once_happened_to_be_near_their_own() {
        let (mut clock, mut reading) = (RoomClock::default(), None);
        clock.advance(0.0);
        // Its greeting is seconds old, and only a pong shows how far on the room really is.
        for (time, age) in [(1.0, None), (5.0, Some(0.0))] {
            clock.read(&mut reading, 0.0, &RoomReport { time, is_shared: true, digest: 0 }, age);
            clock.follow(0.0, PlayerId(2), reading.map(|it| (PlayerId(1), it)).into_iter());
        }
        assert_eq!(clock.time(0.0), 5.0);
    }
}
