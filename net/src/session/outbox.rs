//! Packets that wait for the transport, and the upload budget.

use crate::link::Link;
use crate::pace::Bucket;
use crate::queue::Queue;
use crate::wire::packet::{Part, Update};
use crate::{Delivery, Outgoing, Recipient, Traffic, limits};

/// Seconds of the upload budget that may be spent at once.
const BURST: f64 = 0.2;
/// The share of the budget that may be spent steadily. The rest makes up for a burst.
const STEADY_SHARE: f64 = 0.95;

/// What the upload budget is spent on, the most urgent first.
#[derive(Clone, Copy)]
pub enum Expense {
    Poses,
    /// Greetings and the reliable stream.
    Reliable,
    Datagrams,
    /// Greetings to those who are far off in a crowd.
    Courtesy,
}

#[derive(Debug)]
pub struct Outbox {
    queue: Queue<(Recipient, Delivery)>,
    budget: Bucket,
    pub traffic: Traffic,
}

impl Outbox {
    pub fn new(bits_per_second: u32) -> Self {
        let budget = Bucket::new(STEADY_SHARE * f64::from(bits_per_second.max(1)) / 8.0, BURST);
        Self { queue: Queue::default(), budget, traffic: Traffic::default() }
    }

    pub fn push(
        &mut self,
        to: Recipient,
        delivery: Delivery,
        write: impl FnOnce(&mut Vec<u8>),
    ) -> usize {
        let size = self.push_unbudgeted(to, delivery, write);
        self.charge(size);
        size
    }

    pub fn refill(&mut self, now: f64) {
        self.budget.refill(now);
    }

    /// Takes a packet of `size` bytes from the budget.
    pub fn charge(&mut self, size: usize) {
        self.budget.spend((size + limits::PACKET_OVERHEAD) as f64);
    }

    fn push_unbudgeted(
        &mut self,
        to: Recipient,
        delivery: Delivery,
        write: impl FnOnce(&mut Vec<u8>),
    ) -> usize {
        let size = self.queue.push((to, delivery), write);
        self.traffic.packets_sent += 1;
        self.traffic.bytes_sent += size as u64;
        size
    }

    pub fn send(&mut self, link: &mut Link, delivery: Delivery, update: &Update) {
        let size = self.push(Recipient::Player(link.id), delivery, |bytes| update.write(bytes));
        link.meter.statistics.bytes_sent += size as u64;
        link.meter.sent = link.meter.sent.wrapping_add(u16::from(delivery == Delivery::Unreliable));
    }

    /// Sends up to `size` bytes of a link's reliable stream, and returns the size of the packet.
    /// The budget is for the caller to charge.
    pub fn send_segment(&mut self, link: &mut Link, now: f64, size: usize) -> Option<usize> {
        let tag = link.handshake.tag()?;
        let (offset, bytes) = link.sender.segment(size)?;
        let mut update = Update::new(now, None);
        update.parts.extend([Part::Tag(tag), Part::Segment { offset, bytes }]);
        let to = Recipient::Player(link.id);
        let size = self.push_unbudgeted(to, Delivery::Reliable, |bytes| update.write(bytes));
        link.meter.statistics.bytes_sent += size as u64;
        Some(size)
    }

    /// Each expense leaves a share of the burst to those that are more urgent.
    pub fn affords(&self, expense: Expense) -> bool {
        let reserve = match expense {
            Expense::Poses => 0.0,
            Expense::Reliable => 0.3,
            Expense::Datagrams => 0.4,
            Expense::Courtesy => 0.5,
        };
        self.budget.fullness() > reserve
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn read(&mut self) -> impl Iterator<Item = Outgoing<'_>> {
        self.queue.read().map(|((to, delivery), bytes)| Outgoing { to, delivery, bytes })
    }
}
