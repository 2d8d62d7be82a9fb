//! How often poses are sent, and to whom: by distance, within a budget.

use crate::limits::PACKET_OVERHEAD;
use crate::link::reception::Tier;
use crate::wire::pose::Detail;

/// Seconds between poses at the full rate. Everything else is a whole number of these ticks.
pub const TICK: f64 = 1.0 / 30.0;
/// Ticks between the keep-alives of a still body.
pub const STILL_TICKS: u64 = 3;
/// By pace: ticks between packets, and up to how many metres away it is wanted.
const PACES: [(u64, f32); 6] =
    [(1, 8.0), (2, 12.0), (3, 18.0), (6, 30.0), (10, f32::INFINITY), (60, f32::INFINITY)];
/// Someone keeps a faster pace until they are this much further than where they would get it.
pub const HYSTERESIS: f32 = 1.2;

/// One of the rates at which poses are sent. Slower is greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pace(u8);

impl Pace {
    pub const FULL: Self = Self(0);
    /// The slowest with a packet for each pose. Also that of a relayed room's far stream.
    pub const SLOWEST: Self = Self(4);
    /// That of a relayed room's trails, each of which has several poses.
    pub const TRAIL: Self = Self(5);

    pub fn from_code(code: u8) -> Option<Self> {
        (Self(code) <= Self::TRAIL).then_some(Self(code))
    }

    pub fn code(self) -> u8 {
        self.0
    }

    pub fn ticks(self) -> u64 {
        PACES[usize::from(self.0)].0
    }

    /// Seconds between packets.
    pub fn interval(self) -> f64 {
        self.ticks() as f64 * TICK
    }

    pub fn detail(self) -> Detail {
        if self.0 <= 1 { Detail::Fine } else { Detail::Coarse }
    }

    /// The pace for someone `distance` metres away who has had this one.
    pub fn at(self, distance: f32) -> Self {
        let reach =
            |code: u8| PACES[usize::from(code)].1 * if code >= self.0 { HYSTERESIS } else { 1.0 };
        Self((0..Self::SLOWEST.0).find(|&code| distance <= reach(code)).unwrap_or(Self::SLOWEST.0))
    }

    /// Bytes a second on the wire, with packets of `size` bytes.
    pub fn cost(self, size: usize) -> f64 {
        (size + PACKET_OVERHEAD) as f64 / self.interval()
    }
}

/// One player's claim on a budget.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    /// Where the player is in the session's list.
    pub index: usize,
    /// In metres.
    pub distance: f32,
    /// Settles equal distances in the same way at both ends.
    pub tie: u64,
    /// Whether they hold us or we them, which no budget overrules.
    pub is_partner: bool,
    /// What they are sent in a mesh.
    pub pace: Pace,
    /// What we listen to in a relayed room.
    pub tier: Tier,
}

/// Puts partners first, then the nearest.
pub fn rank(claims: &mut [Claim]) {
    claims.sort_unstable_by(|a, b| {
        (b.is_partner.cmp(&a.is_partner))
            .then(a.distance.total_cmp(&b.distance))
            .then((a.tie, a.index).cmp(&(b.tie, b.index)))
    });
}

/// Slows ranked claims by one step each, furthest first, until they fit `budget` bytes a second.
pub fn fit(claims: &mut [Claim], size: usize, budget: f64) {
    let mut total: f64 = claims.iter().map(|claim| claim.pace.cost(size)).sum();
    for floor in (1..=Pace::SLOWEST.0).map(Pace) {
        for claim in claims.iter_mut().rev().filter(|c| !c.is_partner && c.pace < floor) {
            if total <= budget {
                return;
            }
            total -= claim.pace.cost(size) - floor.cost(size);
            claim.pace = floor;
        }
    }
}

/// An allowance that refills at a steady rate, and may be overdrawn.
#[derive(Clone, Debug)]
pub struct Bucket {
    rate: f64,
    capacity: f64,
    level: f64,
    filled: f64,
}

impl Bucket {
    /// Starts full, with `seconds` worth of `rate`.
    pub fn new(rate: f64, seconds: f64) -> Self {
        let capacity = rate * seconds;
        Self { rate, capacity, level: capacity, filled: f64::NEG_INFINITY }
    }

    pub fn refill(&mut self, now: f64) {
        self.level = self.capacity.min(self.level + (now - self.filled).max(0.0) * self.rate);
        self.filled = now;
    }

    pub fn spend(&mut self, amount: f64) {
        self.level -= amount;
    }

    /// 1 when full, and negative when overdrawn.
    pub fn fullness(&self) -> f64 {
        self.level / self.capacity
    }
}
