//! Measures a link: round trip, jitter, loss, and the other end's clock.

use super::congestion::QueueGauge;
use crate::prediction::Order;
use crate::wire::packet::{Part, Pong, RoomReport, Stamp};
use crate::{Statistics, limits};

/// Packets that are remembered in order to drop their duplicates.
const REMEMBERED: usize = 32;
/// No frame is this many seconds quicker than its sender's others.
const TOO_EARLY: f64 = 1.0;
/// Seconds between pings, as a rule.
pub const PING_INTERVAL: f64 = 2.0;
/// Seconds between the first few pings.
const EAGER: f64 = 0.7;

#[derive(Debug, Default)]
pub struct Meter {
    pub statistics: Statistics,
    /// Our clock less theirs when a packet arrives, so the way here is included.
    pub transit: f64,
    pub queue: QueueGauge,
    /// The share of our packets that they say is lost.
    pub their_loss: f32,
    /// How they say that our poses come.
    pub their_order: Order,
    /// Unreliable packets sent and received, as they count for loss.
    pub sent: u16,
    pub received: u16,
    /// The two counts at their last ping: theirs of packets sent, and ours of those received.
    counted: Option<[u16; 2]>,
    /// Fading sums of the packets expected and received.
    totals: [f32; 2],
    recent: [u32; REMEMBERED],
    pings: u32,
    pinged_at: f64,
    /// The stamp of a ping that is to be answered, and when it came.
    unanswered: Option<(Stamp, f64)>,
}

impl Meter {
    /// The sender's time of a packet that has just arrived.
    pub fn time(&self, now: f64, stamp: Stamp) -> f64 {
        stamp.near(now - self.transit)
    }

    /// Learns from a frame's arrival, and returns whether its time can be believed.
    ///
    /// One that seems far too quick is from another run of their program, unless it `is_proven`
    /// to be of this link. Then it is their greeting that was slow.
    pub fn time_frame(&mut self, now: f64, time: f64, is_proven: bool) -> bool {
        let surprise = now - time - self.transit;
        if surprise < -TOO_EARLY {
            self.transit += if is_proven { surprise } else { 0.0 };
            return is_proven;
        }
        self.transit += surprise.clamp(-0.5, 0.5) / 16.0;
        let jitter = &mut self.statistics.jitter;
        *jitter += (surprise.abs().min(1.0) - *jitter) / 32.0;
        true
    }

    /// Whether an unreliable packet has been here already.
    pub fn is_duplicate(&mut self, stamp: Stamp, packet: &[u8]) -> bool {
        let hash = |sum: u32, &byte: &u8| (sum ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        let key = packet.iter().fold(u32::from(stamp.0) + 1, hash);
        if self.recent.contains(&key) {
            return true;
        }
        self.recent.rotate_right(1);
        self.recent[0] = key;
        false
    }

    /// A ping, if the last was `interval` seconds ago.
    pub fn ping(
        &mut self,
        now: f64,
        interval: f64,
        order: impl FnOnce() -> Order,
    ) -> Option<Part<'static>> {
        let interval = match self.pings {
            0 => f64::NEG_INFINITY,
            1 | 2 if interval < 5.0 => EAGER,
            _ => interval,
        };
        (now - self.pinged_at >= interval).then(|| {
            (self.pings, self.pinged_at) = (self.pings.saturating_add(1), now);
            Part::Ping { sent: self.sent, order: order() }
        })
    }

    pub fn receive_ping(&mut self, now: f64, time: f64, sent: u16, order: Order) {
        self.their_order = order;
        self.unanswered = Some((Stamp::of(time), now));
        let counts = [sent, self.received];
        if let Some(before) = self.counted.replace(counts) {
            for ((total, count), before) in self.totals.iter_mut().zip(counts).zip(before) {
                *total = 0.8 * *total + f32::from(count.wrapping_sub(before).cast_signed());
            }
            self.statistics.loss = (1.0 - self.totals[1] / self.totals[0].max(1.0)).clamp(0.0, 1.0);
        }
    }

    pub fn pong(&mut self, now: f64, room: RoomReport) -> Option<Part<'static>> {
        let (echo, since) = self.unanswered.take()?;
        let waited = ((now - since) * Stamp::PER_SECOND).round() as u16;
        let loss = (self.statistics.loss * 100.0).round() as u8;
        Some(Part::Pong(Pong { echo, waited, loss, room }))
    }

    /// Returns this round trip, in seconds.
    pub fn receive_pong(&mut self, now: f64, pong: &Pong) -> f64 {
        // Looking back from eight seconds ago reaches sixteen, the whole range of a stamp.
        let asked = pong.echo.near(now - 8.0);
        let sample = (now - asked - f64::from(pong.waited) / Stamp::PER_SECOND).max(0.0);
        let smoothed = self.statistics.round_trip.get_or_insert(sample);
        *smoothed += (sample.min(*smoothed + 1.0) - *smoothed) / 4.0;
        self.their_loss = f32::from(pong.loss) / 100.0;
        sample
    }

    /// In seconds. Until it is measured, and at most, that of the slowest line that is supported.
    pub fn round_trip(&self) -> f64 {
        self.statistics.round_trip.unwrap_or(f64::INFINITY).min(2.0 * limits::LATENCY)
    }

    /// Seconds after which something reliable that has no answer is taken for lost. The transport
    /// has had time to retransmit it once.
    pub fn patience(&self) -> f64 {
        1.5 + 2.0 * self.round_trip()
    }
}
