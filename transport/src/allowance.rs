//! Rate limits.

use std::time::{Duration, Instant};

use handfast_net::{Delivery, PlayerId, limits};

const PACKETS_PER_SECOND: f64 = 4000.0;
const SHUNNED_FOR: Duration = Duration::from_secs(60);

/// Holds one player to the limits. Who breaks one is ignored for a minute, with one log line.
pub(crate) struct Conduct {
    player: PlayerId,
    packets: Allowance,
    shunned_until: Option<Instant>,
}

impl Conduct {
    pub fn new(player: PlayerId) -> Self {
        let packets = Allowance::new(PACKETS_PER_SECOND, 2.0 * PACKETS_PER_SECOND);
        Self { player, packets, shunned_until: None }
    }

    /// Whether a packet of `bytes` bytes may pass.
    pub fn admits(&mut self, delivery: Delivery, bytes: usize, now: Instant) -> bool {
        let limit = match delivery {
            Delivery::Unreliable => limits::UNRELIABLE_PACKET,
            Delivery::Reliable => limits::RELIABLE_PACKET,
        };
        if bytes > limit {
            self.shun("an oversized packet", now);
        } else if !self.packets.spend(now, 1) {
            self.shun("a flood of packets", now);
        }
        !self.is_shunned(now)
    }

    pub fn shun(&mut self, fault: &str, now: Instant) {
        if !self.is_shunned(now) {
            log::warn!("ignoring player {} for {} s: {fault}", self.player, SHUNNED_FOR.as_secs());
            self.shunned_until = Some(now + SHUNNED_FOR);
        }
    }

    pub fn is_shunned(&self, now: Instant) -> bool {
        self.shunned_until.is_some_and(|until| now < until)
    }
}

/// A token bucket, which starts full.
pub(crate) struct Allowance {
    per_second: f64,
    burst: f64,
    left: f64,
    refilled: Instant,
}

impl Allowance {
    pub fn new(per_second: f64, burst: f64) -> Self {
        Self { per_second, burst, left: burst, refilled: Instant::now() }
    }

    /// Takes `amount` if that much is left.
    pub fn spend(&mut self, now: Instant, amount: usize) -> bool {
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
        let (mut flooder, mut giant) = (Conduct::new(PlayerId(1)), Conduct::new(PlayerId(2)));
        let now = Instant::now();
        let passed = (0..100_000).filter(|_| flooder.admits(Delivery::Unreliable, 80, now));
        assert_eq!(passed.count(), 8000);
        assert!(giant.admits(Delivery::Reliable, 2000, now));
        assert!(!giant.admits(Delivery::Unreliable, 2000, now));
        for mut player in [flooder, giant] {
            assert!(!player.admits(Delivery::Unreliable, 80, now + SHUNNED_FOR / 2));
            assert!(player.admits(Delivery::Unreliable, 80, now + SHUNNED_FOR));
        }
    }

    #[test]
    fn idle_time_earns_no_more_than_the_burst() {
        let mut allowance = Allowance::new(10.0, 20.0);
        let later = Instant::now() + Duration::from_secs(100);
        assert!(!allowance.spend(later, 21));
        assert!(allowance.spend(later, 20));
        assert!(!allowance.spend(later, 1));
        assert!(allowance.spend(later + Duration::from_secs(1), 10));
    }
}
