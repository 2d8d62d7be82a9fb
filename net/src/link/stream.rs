//! Messages that arrive once and in order, whatever becomes of the transport's own link.
//!
//! The transport retransmits, so a gap is rare: it means a replaced link or a dead relay node.
//! Then everything that is not acknowledged is sent again, and the receiver needs no reordering.

use crate::limits;
use crate::wire::message::Message;
use crate::wire::{Corrupt, append};

/// Bytes in a segment: few enough not to hold up the poses behind it.
pub const SEGMENT: usize = 4096;
/// Each message starts with its length in this many bytes.
const PREFIX: usize = 3;
const LONGEST: usize = limits::RELIABLE_MESSAGE + 64;

/// The sending half.
#[derive(Debug, Default)]
pub struct Sender {
    /// The stream from `start` onwards.
    bytes: Vec<u8>,
    start: u64,
    acknowledged: u64,
    /// Where the next segment starts.
    next: u64,
    /// When the wait for the next acknowledgement began.
    waiting_since: f64,
}

impl Sender {
    pub fn push(&mut self, message: &Message) {
        let start = self.bytes.len();
        self.bytes.extend([0; PREFIX]);
        append(&mut self.bytes, message);
        let length = (self.bytes.len() - start - PREFIX).to_le_bytes();
        self.bytes[start..start + PREFIX].copy_from_slice(&length[..PREFIX]);
    }

    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    /// Bytes that are not acknowledged.
    pub fn backlog(&self) -> usize {
        (self.end() - self.acknowledged) as usize
    }

    /// Whether all has been sent.
    pub fn is_idle(&self) -> bool {
        self.next == self.end()
    }

    /// Starts over from the last acknowledgement if none has come for `patience` seconds.
    pub fn check_timeout(&mut self, now: f64, patience: f64) {
        if self.next == self.acknowledged || now - self.waiting_since > patience {
            (self.next, self.waiting_since) = (self.acknowledged, now);
        }
    }

    /// The next bytes to send, at most `size` of them, and their offset.
    pub fn segment(&mut self, size: usize) -> Option<(u64, &[u8])> {
        let offset = self.next;
        if offset == self.end() {
            return None;
        }
        self.next = self.end().min(offset + size as u64);
        Some((
            offset,
            &self.bytes[(offset - self.start) as usize..(self.next - self.start) as usize],
        ))
    }

    pub fn acknowledge(&mut self, now: f64, received: u64) {
        if received <= self.acknowledged || received > self.end() {
            return;
        }
        (self.acknowledged, self.waiting_since) = (received, now);
        self.next = self.next.max(received);
        let done = (received - self.start) as usize;
        if 2 * done >= self.bytes.len() {
            self.bytes.drain(..done);
            self.bytes.shrink_to(SEGMENT.max(2 * self.bytes.len()));
            self.start = received;
        }
    }
}

/// The receiving half.
#[derive(Debug, Default)]
pub struct Receiver {
    /// Whole messages that have not been read, then the start of the next.
    bytes: Vec<u8>,
    received: u64,
    owes_acknowledgement: bool,
}

impl Receiver {
    pub fn accept(&mut self, offset: u64, bytes: &[u8]) {
        self.owes_acknowledgement = true;
        let known = self.received.checked_sub(offset).and_then(|known| usize::try_from(known).ok());
        if let Some(new) = known.and_then(|known| bytes.get(known..)) {
            self.bytes.extend(new);
            self.received += new.len() as u64;
        }
    }

    /// Moves the whole messages to `out`, for [`messages`] to read.
    pub fn take(&mut self, out: &mut Vec<u8>) -> Result<(), Corrupt> {
        let mut rest = &self.bytes[..];
        while let Some((_, after)) = split(rest)? {
            rest = after;
        }
        out.clear();
        out.extend(self.bytes.drain(..self.bytes.len() - rest.len()));
        if self.bytes.is_empty() {
            self.bytes.shrink_to(2 * SEGMENT);
        }
        Ok(())
    }

    pub fn acknowledgement(&mut self) -> Option<u64> {
        std::mem::take(&mut self.owes_acknowledgement).then_some(self.received)
    }
}

/// The messages that [`Receiver::take`] gave.
pub fn messages(mut bytes: &[u8]) -> impl Iterator<Item = Result<Message<'_>, Corrupt>> {
    std::iter::from_fn(move || {
        let message;
        (message, bytes) = split(bytes).ok()??;
        Some(postcard::from_bytes(message).map_err(Corrupt::from))
    })
}

type Split<'a> = (&'a [u8], &'a [u8]);

/// The first message and what follows it, if it is whole.
fn split(bytes: &[u8]) -> Result<Option<Split<'_>>, Corrupt> {
    let Some((&[low, middle, high], rest)) = bytes.split_first_chunk() else { return Ok(None) };
    let length = u32::from_le_bytes([low, middle, high, 0]) as usize;
    if length > LONGEST { Err(Corrupt) } else { Ok(rest.split_at_checked(length)) }
}
