//! The bounded queue between a frame loop and the network.

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use handfast_net::Delivery;
use tokio::sync::Notify;

/// An unreliable packet that has waited this long has been overtaken by newer ones.
const MAX_AGE: Duration = Duration::from_millis(500);
const UNRELIABLE_ITEMS: usize = 4096;
const RELIABLE_BYTES: usize = 32 << 20;
/// Counted for each reliable item, so that empty ones are bounded too.
const ITEM_BYTES: usize = 64;

/// First in, first out, except that unreliable items are skipped once stale or crowded out.
pub(crate) struct Mailbox<T> {
    queues: Mutex<Queues<T>>,
    changed: Notify,
    closing: Notify,
}

struct Queues<T> {
    reliable: VecDeque<Entry<T>>,
    unreliable: VecDeque<Entry<T>>,
    reliable_bytes: usize,
    serial: u64,
    closed: bool,
}

struct Entry<T> {
    item: T,
    serial: u64,
    bytes: usize,
    posted: Instant,
}

impl<T> Mailbox<T> {
    pub fn new() -> Self {
        let queues = Queues {
            reliable: VecDeque::new(),
            unreliable: VecDeque::new(),
            reliable_bytes: 0,
            serial: 0,
            closed: false,
        };
        Self { queues: Mutex::new(queues), changed: Notify::new(), closing: Notify::new() }
    }

    /// Queues a packet of `bytes` bytes. A reliable one for which there is no room is dropped,
    /// and the session that sent it repeats it.
    pub fn post_packet(&self, item: T, delivery: Delivery, bytes: usize) {
        let mut queues = self.lock();
        if delivery == Delivery::Reliable && queues.reliable_bytes + bytes > RELIABLE_BYTES {
            return;
        }
        queues.push(item, delivery, bytes);
        drop(queues);
        self.changed.notify_one();
    }

    /// Queues a change of state, which is rare and must not be lost.
    pub fn post(&self, item: T) {
        self.lock().push(item, Delivery::Reliable, 0);
        self.changed.notify_one();
    }

    /// The oldest item that is still worth having at `now`.
    pub fn take(&self, now: Instant) -> Option<T> {
        self.lock().pop(now)
    }

    /// Waits for an item. `None` once the mailbox is closed and empty.
    pub async fn next(&self) -> Option<T> {
        loop {
            let closed = self.lock().closed;
            match self.take(Instant::now()) {
                None if !closed => self.changed.notified().await,
                item => return item,
            }
        }
    }

    pub fn close(&self) {
        self.lock().closed = true;
        self.changed.notify_one();
        self.closing.notify_one();
    }

    /// Waits until the mailbox is closed, whatever is left in it.
    pub async fn closed(&self) {
        while !self.is_closed() {
            self.closing.notified().await;
        }
    }

    pub fn is_closed(&self) -> bool {
        self.lock().closed
    }

    fn lock(&self) -> MutexGuard<'_, Queues<T>> {
        self.queues.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Queues<T> {
    fn push(&mut self, item: T, delivery: Delivery, bytes: usize) {
        if self.closed {
            return;
        }
        self.serial += 1;
        let bytes = bytes + ITEM_BYTES;
        let entry = Entry { item, serial: self.serial, bytes, posted: Instant::now() };
        match delivery {
            Delivery::Reliable => {
                self.reliable_bytes += bytes;
                self.reliable.push_back(entry);
            }
            Delivery::Unreliable => {
                if self.unreliable.len() == UNRELIABLE_ITEMS {
                    self.unreliable.pop_front();
                }
                self.unreliable.push_back(entry);
            }
        }
    }

    fn pop(&mut self, now: Instant) -> Option<T> {
        while self.unreliable.pop_front_if(|entry| now > entry.posted + MAX_AGE).is_some() {}
        let next_reliable = self.reliable.front().map_or(u64::MAX, |entry| entry.serial);
        if let Some(entry) = self.unreliable.pop_front_if(|entry| entry.serial < next_reliable) {
            return Some(entry.item);
        }
        let entry = self.reliable.pop_front()?;
        self.reliable_bytes -= entry.bytes;
        Some(entry.item)
    }
}

#[cfg(test)]
mod tests {
    use Delivery::{Reliable, Unreliable};

    use super::*;

    fn drain(mailbox: &Mailbox<usize>, now: Instant) -> Vec<usize> {
        std::iter::from_fn(|| mailbox.take(now)).collect()
    }

    #[test]
    fn a_stall_skips_poses_and_keeps_the_rest_in_order() {
        let mailbox = Mailbox::new();
        let fill = || {
            for (item, delivery) in [Unreliable, Reliable, Unreliable].into_iter().enumerate() {
                mailbox.post_packet(item, delivery, 10);
            }
            mailbox.post(3);
        };
        let start = Instant::now();
        fill();
        assert_eq!(drain(&mailbox, start), [0, 1, 2, 3]);
        fill();
        assert_eq!(drain(&mailbox, Instant::now() + 2 * MAX_AGE), [1, 3]);
    }

    #[test]
    fn a_full_mailbox_drops_the_oldest_pose_and_refuses_reliable_packets() {
        let (mailbox, start) = (Mailbox::new(), Instant::now());
        for item in 0..UNRELIABLE_ITEMS + 5 {
            mailbox.post_packet(item, Unreliable, 100);
        }
        assert!(drain(&mailbox, start).into_iter().eq(5..UNRELIABLE_ITEMS + 5));

        mailbox.post_packet(0, Reliable, RELIABLE_BYTES);
        mailbox.post_packet(1, Reliable, 1);
        assert_eq!(drain(&mailbox, start), [0]);
        mailbox.post_packet(2, Reliable, 1);
        assert_eq!(drain(&mailbox, start), [2]);
    }
}
