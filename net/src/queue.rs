//! Labelled byte strings in one buffer, which is reused once they have been read.

use std::ops::Range;

/// Capacity beyond this is given back after a burst.
const KEPT: usize = 256 * 1024;

#[derive(Debug)]
pub struct Queue<L> {
    bytes: Vec<u8>,
    items: Vec<(L, Range<usize>)>,
    is_read: bool,
}

impl<L> Default for Queue<L> {
    fn default() -> Self {
        Self { bytes: Vec::with_capacity(8192), items: Vec::with_capacity(128), is_read: false }
    }
}

impl<L: Copy> Queue<L> {
    /// Adds what `write` appends to the buffer, and returns its length.
    pub fn push(&mut self, label: L, write: impl FnOnce(&mut Vec<u8>)) -> usize {
        self.forget_read();
        let start = self.bytes.len();
        write(&mut self.bytes);
        self.items.push((label, start..self.bytes.len()));
        self.bytes.len() - start
    }

    /// Bytes of memory that the unread items take.
    pub fn size(&self) -> usize {
        if self.is_read { 0 } else { self.bytes.len() + size_of_val(&self.items[..]) }
    }

    /// Everything that was pushed since the last call.
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = (L, &[u8])> + Clone {
        self.forget_read();
        self.is_read = true;
        self.items.iter().map(|(label, range)| (*label, &self.bytes[range.clone()]))
    }

    fn forget_read(&mut self) {
        if std::mem::take(&mut self.is_read) {
            self.bytes.clear();
            self.bytes.shrink_to(KEPT);
            self.items.clear();
        }
    }
}
