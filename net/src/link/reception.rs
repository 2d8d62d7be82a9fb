//! How much of one player we listen to in a relayed room, and what that costs.

use crate::pace::Pace;
use crate::trail::ROLL_CALL;

/// By [`Tier`]: the bytes in a dancer's packet. A still body may start at any time, so it counts as one.
const USUAL_SIZES: [f32; 3] = [50.0, 46.0, 155.0];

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
    pub has_near: bool,
    /// While we listen to their far stream: when it was last wanted.
    pub far_wanted_at: Option<f64>,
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
            has_near: false,
            far_wanted_at: None,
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
        *mean += (size as f32 - *mean) * if stream == Tier::Region { 0.5 } else { 0.1 };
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
