//! Limits on what one player may send.

use std::time::{Duration, Instant};

use handfast_net::{Delivery, PlayerId, limits};

const PACKETS_PER_SECOND: f64 = 4000.0;
const IGNORED_FOR: Duration = Duration::from_secs(60);

/// Checks the size and rate of one player's packets. A player who breaks a limit is ignored for a
/// minute, with one log line.
pub(crate) struct SenderLimits {
    player: PlayerId,
    packets: TokenBucket,
    ignored_until: Option<Instant>,
}

impl SenderLimits {
    pub fn new(player: PlayerId) -> Self {
        let packets = TokenBucket::new(PACKETS_PER_SECOND, 2.0 * PACKETS_PER_SECOND);
        Self { player, packets, ignored_until: None }
    }

    /// Whether a packet of `bytes` bytes may pass.
    pub fn admits(&mut self, delivery: Delivery, bytes: usize, now: Instant) -> bool {
        let limit = match delivery {
            Delivery::Unreliable => limits::UNRELIABLE_PACKET,
            Delivery::Reliable => limits::RELIABLE_PACKET,
        };
        if bytes > limit {
            self.ignore("an oversized packet", now);
        } else if !self.packets.try_take(now, 1) {
            self.ignore("a flood of packets", now);
        }
        !self.is_ignored(now)
    }

    pub fn ignore(&mut self, fault: &str, now: Instant) {
        if !self.is_ignored(now) {
            log::warn!("ignoring player {} for {} s: {fault}", self.player, IGNORED_FOR.as_secs());
            self.ignored_until = Some(now + IGNORED_FOR);
        }
    }

    pub fn is_ignored(&self, now: Instant) -> bool {
        self.ignored_until.is_some_and(|until| now < until)
    }
}

/// A token bucket, which starts full.
pub(crate) struct TokenBucket {
    per_second: f64,
    burst: f64,
    left: f64,
    refilled: Instant,
}

impl TokenBucket {
    pub fn new(per_second: f64, burst: f64) -> Self {
        Self { per_second, burst, left: burst, refilled: Instant::now() }
    }

    /// Takes `amount` if that much is left.
    pub fn try_take(&mut self, now: Instant, amount: usize) -> bool {
        let earned = now.saturating_duration_since(self.refilled).as_secs_f64() * self.per_second;
        self.left = (self.left + earned).min(self.burst);
        self.refilled = now;
        let allowed = amount as f64 <= self.left;
        if allowed {
            self.left -= amount as f64;
        }
        allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_or_an_oversized_packet_earns_a_minute_of_silence() {
        let (mut flooder, mut giant) =
            (SenderLimits::new(PlayerId(1)), SenderLimits::new(PlayerId(2)));
        let now = Instant::now();
        let passed = (0..100_000).filter(|_| flooder.admits(Delivery::Unreliable, 80, now));
        assert_eq!(passed.count(), 8000);
        assert!(giant.admits(Delivery::Reliable, 2000, now));
        assert!(!giant.admits(Delivery::Unreliable, 2000, now));
        for mut player in [flooder, giant] {
            assert!(!player.admits(Delivery::Unreliable, 80, now + IGNORED_FOR / 2));
            assert!(player.admits(Delivery::Unreliable, 80, now + IGNORED_FOR));
        }
    }

    #[test]
    fn idle_time_earns_no_more_than_the_burst() {
        let mut bucket = TokenBucket::new(10.0, 20.0);
        let later = Instant::now() + Duration::from_secs(100);
        assert!(!bucket.try_take(later, 21));
        assert!(bucket.try_take(later, 20));
        assert!(!bucket.try_take(later, 1));
        assert!(bucket.try_take(later + Duration::from_secs(1), 10));
    }
}
