//! Labelled byte strings in one buffer, which is reused once they have been read.

use std::iter;
use std::ops::Range;

/// Capacity beyond this is given back after a burst.
const KEPT: usize = 256 * 1024;

#[derive(Debug)]
pub struct Queue<L> {
    bytes: Vec<u8>,
    items: Vec<(L, Range<usize>)>,
    /// How many of the items have been read.
    taken: usize,
}

impl<L> Default for Queue<L> {
    fn default() -> Self {
        Self { bytes: Vec::with_capacity(8192), items: Vec::with_capacity(128), taken: 0 }
    }
}

impl<L: Copy> Queue<L> {
    /// Adds what `write` appends to the buffer, and returns its length.
    pub fn push(&mut self, label: L, write: impl FnOnce(&mut Vec<u8>)) -> usize {
        if self.taken > self.items.len() / 2 {
            self.forget_taken();
        }
        let start = self.bytes.len();
        write(&mut self.bytes);
        self.items.push((label, start..self.bytes.len()));
        self.bytes.len() - start
    }

    pub fn is_empty(&self) -> bool {
        self.taken == self.items.len()
    }

    /// Bytes of memory that the unread items take.
    pub fn size(&self) -> usize {
        self.bytes.len() - self.unread_from() + size_of_val(&self.items[self.taken..])
    }

    /// Takes items one by one. Those that the iterator does not reach stay queued.
    pub fn read(&mut self) -> impl Iterator<Item = (L, &[u8])> {
        let Self { bytes, items, taken } = self;
        let bytes = &*bytes;
        iter::from_fn(move || {
            let (label, range) = items.get(*taken)?;
            *taken += 1;
            Some((*label, &bytes[range.clone()]))
        })
    }

    /// Takes every item at once.
    pub fn read_all(&mut self) -> impl Iterator<Item = (L, &[u8])> + Clone {
        let first = std::mem::replace(&mut self.taken, self.items.len());
        self.items[first..].iter().map(|(label, range)| (*label, &self.bytes[range.clone()]))
    }

    fn unread_from(&self) -> usize {
        self.items.get(self.taken).map_or(self.bytes.len(), |(_, range)| range.start)
    }

    fn forget_taken(&mut self) {
        let start = self.unread_from();
        self.bytes.drain(..start);
        self.bytes.shrink_to(KEPT);
        self.items.drain(..std::mem::take(&mut self.taken));
        for (_, range) in &mut self.items {
            *range = range.start - start..range.end - start;
        }
    }
}
