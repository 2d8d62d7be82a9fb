//! How much of one player we listen to in a relayed room, and what that costs.

use crate::pace::Pace;
use crate::trail::ROLL_CALL;

/// By [`Tier`]: the bytes in a dancer's packet. A still body may start at any time, so it counts as one.
const USUAL_SIZES: [f32; 3] = [50.0, 46.0, 155.0];
/// No packet counts as more than this many times that, or one player could take everyone's streams away.
const LARGEST: f32 = 3.0;

/// Seconds for which a near stream's frame makes those of the far stream needless.
const NEAR_LASTS: f64 = 0.25;
/// The same, of either of them and trails.
const FAR_LASTS: f64 = 1.0;

/// The finest stream of a player's that is played. Coarser is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// Their near stream, or in a mesh, whatever they choose to send.
    Near,
    Far,
    /// All their trails.
    Region,
    /// Only the newest pose of the trails that go to the whole room.
    Room,
}

impl Tier {
    /// Seconds between packets.
    pub fn interval(self) -> f64 {
        match self {
            Self::Near => Pace::FULL.interval(),
            Self::Far => Pace::SLOWEST.interval(),
            Self::Region => Pace::TRAIL.interval(),
            Self::Room => Pace::TRAIL.interval() * f64::from(ROLL_CALL),
        }
    }
}

#[derive(Debug)]
pub struct Reception {
    pub tier: Tier,
    /// For their near and far stream, while we listen to it: when it was last wanted.
    pub wanted_at: [Option<f64>; 2],
    /// That of the last frame of their finest stream, and when it came.
    pub pace: Pace,
    paced_at: f64,
    /// Their packets' recent sizes, by [`Tier`].
    sizes: [f32; 3],
}

impl Reception {
    pub fn new(tier: Tier) -> Self {
        Self {
            tier,
            wanted_at: [None; 2],
            pace: Pace::SLOWEST,
            paced_at: f64::NEG_INFINITY,
            sizes: USUAL_SIZES,
        }
    }

    /// Whether a frame of this pace is of their finest stream, in which case the next is expected at it too.
    pub fn takes_pace(&mut self, now: f64, pace: Pace, is_streamed: bool) -> bool {
        let lasts = if pace == Pace::TRAIL { FAR_LASTS } else { NEAR_LASTS };
        if is_streamed && pace >= Pace::SLOWEST && pace > self.pace && now - self.paced_at < lasts {
            return false;
        }
        (self.pace, self.paced_at) = (pace, now);
        true
    }

    /// Seconds between the packets that we expect: by those that came, or by what we now listen to.
    pub fn interval(&self) -> f64 {
        self.pace.interval().max(self.tier.interval())
    }

    /// Notes the size of a packet of one of their streams.
    pub fn measure(&mut self, pace: Pace, size: usize) {
        let stream = match pace {
            Pace::TRAIL => Tier::Region,
            Pace::SLOWEST => Tier::Far,
            _ => Tier::Near,
        };
        let mean = &mut self.sizes[stream as usize];
        let size = (size as f32).min(LARGEST * USUAL_SIZES[stream as usize]);
        *mean += (size - *mean) * if stream == Tier::Region { 0.5 } else { 0.1 };
    }

    /// Bytes a second on the wire that a tier adds to those which are coarser.
    pub fn cost(&self, tier: Tier) -> f64 {
        let stream = tier.min(Tier::Region) as usize;
        let size = self.sizes[stream].max(USUAL_SIZES[stream]) as usize;
        match tier {
            Tier::Near => Pace::FULL.cost(size),
            Tier::Far => Pace::SLOWEST.cost(size),
            Tier::Region => Pace::TRAIL.cost(size) * (1.0 - 1.0 / f64::from(ROLL_CALL)),
            Tier::Room => Pace::TRAIL.cost(size) / f64::from(ROLL_CALL),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Settings, limits};

    #[test]
    fn the_largest_packets_take_a_small_share_of_the_budget() {
        let mut reception = Reception::new(Tier::Near);
        for pace in [Pace::FULL, Pace::SLOWEST, Pace::TRAIL].repeat(100) {
            reception.measure(pace, limits::RELIABLE_PACKET);
        }
        let tiers = [Tier::Near, Tier::Far, Tier::Region, Tier::Room];
        let bits = 8.0 * tiers.map(|tier| reception.cost(tier)).iter().sum::<f64>();
        assert!(bits < 0.05 * f64::from(Settings::default().download_budget), "{bits}");
    }
}
