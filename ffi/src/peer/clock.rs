//! Guards the core against a wrong time. It keeps the latest that it has been given, so one in
//! milliseconds, or from another clock, would stop it for good.

use handfast::{Peer, PlayerId};

use crate::status::{EMPTY, Result, invalid, refused};

/// The largest time, in seconds: more than any clock reads, and still exact to microseconds.
const LATEST: f64 = 1e10;
/// A packet that is more seconds than this after the last step waits for the next to confirm it.
const TRUSTED: f64 = 0.25;
/// A time that is more seconds than this after the last step is more likely wrong than late.
const LEAP: f64 = 600.0;
/// The most that waits for a step, counting what it takes to keep each packet.
const WAITING_BYTES: usize = 32 << 20;
const BYTES_PER_PACKET: usize = 64;

#[derive(Default)]
pub(super) struct Clock {
    stepped: Option<f64>,
    /// Whether the last step was passed over as a leap.
    has_leapt: bool,
    waiting: Vec<(f64, PlayerId, Vec<u8>)>,
    waiting_bytes: usize,
}

impl Clock {
    /// Moves on to the time of a step. A leap counts only if the next step makes it too.
    pub fn step(&mut self, now: f64) -> Result {
        check(now)?;
        let last = self.stepped.unwrap_or(now);
        if now < last {
            return Err(invalid(format_args!("`now` went back from {last} to {now}")));
        }
        self.has_leapt = now > last + LEAP && !self.has_leapt;
        if self.has_leapt {
            return Err(EMPTY);
        }
        self.stepped = Some(now);
        Ok(())
    }

    /// Refuses a time at which no packet can have come.
    pub fn check_arrival(&self, now: f64) -> Result {
        check(now)?;
        match self.stepped {
            Some(last) if now > last + LEAP && !self.has_leapt => Err(invalid(format_args!(
                "`now` is {now}, but the last step was at {last}: \
                 give seconds on the same clock, and step first after a long pause"
            ))),
            _ => Ok(()),
        }
    }

    /// Gives `peer` a packet, or keeps it for [`Self::deliver`] if its time is in doubt.
    pub fn receive(&mut self, peer: &mut Peer, now: f64, from: PlayerId, bytes: &[u8]) -> Result {
        if self.waiting.is_empty() && self.stepped.is_some_and(|last| now <= last + TRUSTED) {
            peer.receive(now, from, bytes);
        } else if bytes.len() + self.waiting_bytes < WAITING_BYTES {
            self.waiting_bytes += bytes.len() + BYTES_PER_PACKET;
            self.waiting.push((now, from, bytes.into()));
        } else {
            return Err(refused("too many packets are waiting for a step"));
        }
        Ok(())
    }

    /// Gives `peer` the packets that have waited for its step at `now`.
    pub fn deliver(&mut self, peer: &mut Peer, now: f64) {
        self.waiting_bytes = 0;
        for (time, from, bytes) in std::mem::take(&mut self.waiting) {
            let is_plausible = (now - LEAP..now).contains(&time);
            peer.receive(if is_plausible { time } else { now }, from, &bytes);
        }
    }
}

fn check(now: f64) -> Result {
    match now.abs() <= LATEST {
        true => Ok(()),
        false => Err(invalid(format_args!("`now` must be a time in seconds, not {now:e}"))),
    }
}
