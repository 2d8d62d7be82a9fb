//! Delay-based congestion control for avatar transfers.
//!
//! The receiver measures how long packets wait in queues on the way, and the sender speeds up
//! until they do. Loss would be too late a signal: by then every pose waits in a full queue.

use crate::limits;

/// The lowest transit time is that of an empty queue. It is remembered for one to two periods of
/// this many seconds, which follows clock drift and changes of route.
const BASE_PERIOD: f64 = 10.0;
/// Seconds of queueing at which the sender slows down.
const TOLERATED: f64 = 0.008;
/// Seconds between changes of rate. The least queueing that is reported in that time counts.
const PERIOD: f64 = 0.1;
/// The share by which the rate grows in the time that feedback takes. With the tolerance above,
/// the queue peaks at about 40 ms on a round trip of 200 ms.
const GROWTH: f64 = 0.08;
/// Growth is this much slower near the rate that last filled the line.
const CAUTION: f64 = 0.25;
/// The share of the rate that is kept on slowing down, if the queue is short.
const BACKOFF: f64 = 0.8;
/// Bytes a second: of a transfer that starts alone, and the least of any.
const FIRST_RATE: f64 = 32e3;
const LEAST_RATE: f64 = 4e3;
/// Bytes a second that stay clear of what a receiver accepts.
const MOST_RATE: f64 = limits::BYTE_RATE / 1.2;
/// Seconds of data that may be unacknowledged beyond a round trip. It bounds the transport's own
/// queue, behind which reliable messages wait.
const WINDOW_MARGIN: f64 = 0.2;
/// Bytes that may be unacknowledged, at the least and at the most.
const WINDOW: (f64, f64) = (16e3, limits::BACKLOG as f64 / 2.0);
/// Bytes in a chunk, at the least and at the most. Between them it lasts `CHUNK_SECONDS`, so that
/// no pose waits long behind one.
const CHUNK: (f64, f64) = (1000.0, 8000.0);
const CHUNK_SECONDS: f64 = 0.004;

/// The receiver's half: estimates queueing delay from the transit times of packets.
#[derive(Debug)]
pub struct QueueGauge {
    /// The lowest transit time of the last period and of this one, and when this one ends.
    base: [f64; 2],
    period_end: f64,
    /// The lowest since the last report.
    lowest: f64,
    last: Option<f64>,
    /// The mean difference between successive transit times. A queue builds too slowly to raise it.
    noise: f64,
}

impl Default for QueueGauge {
    fn default() -> Self {
        Self {
            base: [f64::INFINITY; 2],
            period_end: f64::NEG_INFINITY,
            lowest: f64::INFINITY,
            last: None,
            noise: 0.0,
        }
    }
}

impl QueueGauge {
    /// `transit` is our clock at arrival minus the packet's timestamp.
    pub fn record(&mut self, now: f64, transit: f64, is_reliable: bool) {
        if now >= self.period_end {
            (self.base, self.period_end) = ([self.base[1], transit], now + BASE_PERIOD);
        }
        self.base[1] = self.base[1].min(transit);
        self.lowest = self.lowest.min(transit);
        // Reliable packets arrive in order, which hides the route's jitter.
        if !is_reliable && let Some(last) = self.last.replace(transit) {
            self.noise += ((transit - last).abs().min(0.5) - self.noise) / 32.0;
        }
    }

    /// Milliseconds of queueing since the last report, beyond what jitter explains.
    pub fn report(&mut self) -> u8 {
        let lowest = std::mem::replace(&mut self.lowest, f64::INFINITY);
        // Even jitter spans three times its noise. A mild one is given less, to see queues sooner.
        let jitter = (2.5 * self.noise).max(3.4 * self.noise - 0.07);
        ((lowest - self.base[0].min(self.base[1]) - jitter) * 1000.0) as u8
    }
}

/// The sender's half: says when the next chunk may go, and how large it is.
#[derive(Debug)]
pub struct Pacer {
    /// In bytes a second.
    rate: f64,
    /// When the chunks so far will have left at that rate.
    free_at: f64,
    /// The rate at which the line was last found full.
    ceiling: f64,
    period_start: f64,
    /// The least queueing that was reported in this period, in seconds.
    queueing: Option<f64>,
    /// Whether acknowledgements held it back in this period, so that the rate was not put to the test.
    was_window_full: bool,
    /// When it last slowed down, unless it has sped up since.
    slowed_at: Option<f64>,
}

impl Pacer {
    /// For one of `transfers` that share our line.
    pub fn new(now: f64, transfers: usize) -> Self {
        Self {
            rate: (FIRST_RATE / transfers as f64).max(LEAST_RATE),
            free_at: now,
            ceiling: f64::INFINITY,
            period_start: now,
            queueing: None,
            was_window_full: false,
            slowed_at: None,
        }
    }

    /// Takes the receiver's [report](QueueGauge::report).
    pub fn receive_report(&mut self, milliseconds: u8) {
        let seconds = f64::from(milliseconds) / 1000.0;
        self.queueing = Some(self.queueing.map_or(seconds, |least| least.min(seconds)));
    }

    /// Adapts the rate, up to `limit` bytes a second. Call it in every frame.
    pub fn adapt(&mut self, now: f64, round_trip: f64, limit: f64) {
        let (elapsed, feedback) = (now - self.period_start, round_trip + PERIOD);
        if let Some(queueing) = self.queueing.take_if(|_| elapsed >= PERIOD) {
            self.period_start = now;
            let was_window_full = std::mem::take(&mut self.was_window_full);
            if self.slowed_at.is_some_and(|then| now - then < feedback + PERIOD) {
                // These reports are of packets that were sent at the old rate.
            } else if queueing > TOLERATED {
                if self.slowed_at.replace(now).is_none() {
                    self.ceiling = self.rate;
                }
                self.rate *= BACKOFF - queueing;
            } else if !was_window_full {
                let is_near = (BACKOFF..1.05).contains(&(self.rate / self.ceiling));
                let growth = if is_near { CAUTION * GROWTH } else { GROWTH };
                self.rate *= 1.0 + growth * (elapsed / feedback).min(1.0);
                self.slowed_at = None;
            }
        }
        self.rate = self.rate.clamp(LEAST_RATE, MOST_RATE).min(limit);
        // Time that went unused is not made up for.
        self.free_at = self.free_at.max(now - PERIOD);
    }

    /// The size of a chunk that may be sent now, which then counts as sent.
    pub fn take_chunk(&mut self, now: f64, round_trip: f64, in_flight: usize) -> Option<usize> {
        let window = (self.rate * (1.25 * round_trip + WINDOW_MARGIN)).clamp(WINDOW.0, WINDOW.1);
        if self.free_at > now {
            return None;
        }
        if in_flight as f64 >= window {
            (self.was_window_full, self.free_at) = (true, now);
            return None;
        }
        let size = (self.rate * CHUNK_SECONDS).clamp(CHUNK.0, CHUNK.1);
        self.free_at += (size + limits::PACKET_OVERHEAD as f64) / self.rate;
        Some(size as usize)
    }
}
