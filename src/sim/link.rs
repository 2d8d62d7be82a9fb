use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use handfast_interaction::PlayerId;
use handfast_net::{Delivery, limits};

/// How long a lost reliable packet waits to be sent again, at the least, as in WebRTC.
const RETRANSMIT_AFTER: f64 = 1.0;
/// A reliable packet gets through by this try, however bad the link.
const MOST_TRIES: usize = 8;

/// The faults of a network path, in one direction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// One-way delay, in seconds.
    pub latency: f64,
    /// The delay varies evenly by up to this many seconds either way, which reorders packets.
    pub jitter: f64,
    /// The share of packets that are lost, from 0 to 1. Reliable ones come late instead.
    pub loss: f64,
    /// The share of unreliable packets that arrive twice, from 0 to 1.
    pub duplication: f64,
    /// The same seed gives the same faults.
    pub seed: u64,
}

impl Link {
    /// A link whose only fault is this one-way delay, in seconds.
    pub fn with_latency(latency: f64) -> Self {
        Self { latency, ..Self::default() }
    }
}

/// The bottleneck through which all of one player's packets leave, and the queue in front of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Uplink {
    pub bits_per_second: f64,
    /// The longest that a packet queues, in seconds. One that finds the queue full is lost.
    pub queue: f64,
    /// When the packets so far will have left.
    pub free_at: f64,
}

impl Uplink {
    pub const UNLIMITED: Self =
        Self { bits_per_second: f64::INFINITY, queue: 0.0, free_at: f64::NEG_INFINITY };

    /// When a packet of `size` bytes has left, unless it is lost.
    pub fn departure(&mut self, now: f64, delivery: Delivery, size: usize) -> Option<f64> {
        let is_full = self.free_at - now > self.queue;
        if is_full && delivery == Delivery::Unreliable {
            return None;
        }
        let bits = 8.0 * (size + limits::PACKET_OVERHEAD) as f64;
        self.free_at = self.free_at.max(now) + bits / self.bits_per_second;
        Some(self.free_at + if is_full { RETRANSMIT_AFTER } else { 0.0 })
    }
}

/// Packets on their way to one player over a [`Link`].
///
/// The simulated room is made of these, and one can also degrade real traffic.
#[derive(Debug)]
pub struct Inbox {
    link: Link,
    random: fastrand::Rng,
    in_flight: BinaryHeap<Reverse<Packet>>,
    posted: u64,
    /// When each sender's latest reliable packet arrives; later ones queue behind it.
    reliable_until: BTreeMap<PlayerId, f64>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Packet {
    arrival_micros: i64,
    order: u64,
    from: PlayerId,
    bytes: Vec<u8>,
}

impl Inbox {
    /// An empty inbox at the end of `link`.
    pub fn new(link: Link) -> Self {
        let random = fastrand::Rng::with_seed(link.seed);
        Self {
            link,
            random,
            in_flight: BinaryHeap::new(),
            posted: 0,
            reliable_until: BTreeMap::new(),
        }
    }

    /// Changes the faults for packets posted from now on. The seed is not used again.
    pub fn set_link(&mut self, link: Link) {
        self.link = link;
    }

    /// Sends a packet down the link at the time `now`, in seconds.
    pub fn post(&mut self, now: f64, from: PlayerId, delivery: Delivery, bytes: &[u8]) {
        match delivery {
            Delivery::Unreliable if self.happens(self.link.loss) => {}
            Delivery::Unreliable => {
                for _ in 0..=usize::from(self.happens(self.link.duplication)) {
                    let arrival = now + self.delay();
                    self.enqueue(arrival, from, bytes);
                }
            }
            Delivery::Reliable => {
                let losses = (1..MOST_TRIES).take_while(|_| self.happens(self.link.loss)).count();
                let waited = losses as f64 * RETRANSMIT_AFTER.max(2.0 * self.link.latency);
                let earliest = now + waited + self.delay();
                let arrival =
                    self.reliable_until.get(&from).map_or(earliest, |until| until.max(earliest));
                self.reliable_until.insert(from, arrival);
                self.enqueue(arrival, from, bytes);
            }
        }
    }

    /// The next packet that has arrived by `now`, and its sender.
    pub fn take(&mut self, now: f64) -> Option<(PlayerId, Vec<u8>)> {
        if self.in_flight.peek()?.0.arrival_micros > micros(now) {
            return None;
        }
        self.in_flight.pop().map(|Reverse(packet)| (packet.from, packet.bytes))
    }

    /// Loses all that is on its way from one player, as a closing connection does.
    pub fn forget(&mut self, from: PlayerId) {
        self.in_flight.retain(|Reverse(packet)| packet.from != from);
        self.reliable_until.remove(&from);
    }

    fn happens(&mut self, chance: f64) -> bool {
        self.random.f64() < chance
    }

    fn delay(&mut self) -> f64 {
        (self.link.latency + self.link.jitter * (2.0 * self.random.f64() - 1.0)).max(0.0)
    }

    fn enqueue(&mut self, arrival: f64, from: PlayerId, bytes: &[u8]) {
        self.posted += 1;
        let packet = Packet {
            arrival_micros: micros(arrival),
            order: self.posted,
            from,
            bytes: bytes.to_vec(),
        };
        self.in_flight.push(Reverse(packet));
    }
}

fn micros(seconds: f64) -> i64 {
    (seconds * 1e6).round() as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    const SENDER: PlayerId = PlayerId(1);
    const ROUGH: Link = Link { latency: 0.2, jitter: 0.05, loss: 0.3, duplication: 0.1, seed: 7 };

    fn arrivals(link: Link, delivery: Delivery) -> Vec<u8> {
        let mut inbox = Inbox::new(link);
        for number in 0..200 {
            inbox.post(f64::from(number) / 90.0, SENDER, delivery, &[number]);
        }
        std::iter::from_fn(|| inbox.take(100.0)).map(|(_, bytes)| bytes[0]).collect()
    }

    #[test]
    fn a_packet_arrives_after_the_latency() {
        let mut inbox = Inbox::new(Link::with_latency(0.5));
        inbox.post(1.0, SENDER, Delivery::Unreliable, b"hello");
        assert_eq!(inbox.take(1.49), None);
        assert_eq!(inbox.take(1.5), Some((SENDER, b"hello".to_vec())));
    }

    #[test]
    fn unreliable_packets_are_lost_doubled_and_reordered() {
        let mut numbers = arrivals(ROUGH, Delivery::Unreliable);
        assert!(!numbers.is_sorted());
        let arrived = numbers.len();
        numbers.sort_unstable();
        numbers.dedup();
        assert!(numbers.len() < arrived);
        assert!((120..160).contains(&numbers.len()), "{} of 200 arrived", numbers.len());
    }

    #[test]
    fn reliable_packets_all_arrive_once_and_in_order() {
        assert_eq!(arrivals(ROUGH, Delivery::Reliable), (0..200).collect::<Vec<_>>());
    }

    #[test]
    fn the_seed_decides_the_faults() {
        let run = |seed| arrivals(Link { seed, ..ROUGH }, Delivery::Unreliable);
        assert_eq!(run(1), run(1));
        assert_ne!(run(1), run(2));
    }
}
