//! Avatar files on their way over one link.

use std::sync::Arc;

use super::congestion::Pacer;
use super::stream::Sender;
use crate::wire::message::Message;
use crate::{AvatarHash, AvatarOffer, AvatarRefusal};

/// Our avatar, going to them.
#[derive(Debug)]
pub struct Upload {
    pub hash: AvatarHash,
    pub offset: usize,
    pub pacer: Pacer,
}

impl Upload {
    /// Queues the next chunk, and returns whether there are more. One at a time, so that no
    /// message waits behind a whole file.
    pub fn feed(&mut self, worn: Option<&AvatarOffer>, size: usize, stream: &mut Sender) -> bool {
        let worn = worn.filter(|worn| *worn.hash() == self.hash);
        let Some(file) = worn.and_then(|worn| worn.file.as_deref()) else { return false };
        let bytes = &file[self.offset..file.len().min(self.offset + size)];
        stream.push(&Message::AvatarChunk { hash: self.hash, offset: self.offset as u32, bytes });
        self.offset += bytes.len();
        self.offset < file.len()
    }
}

/// How far we are with the avatar that they wear.
#[derive(Debug)]
pub enum Fetch {
    /// It waits for the application's answer.
    Offered,
    Downloading(Download),
    /// The file waits for the application.
    Arrived(Arc<[u8]>),
    /// They have had their answer, or wear nothing.
    Settled,
}

/// Their avatar, coming to us. Memory is taken as bytes arrive, never on their word.
#[derive(Debug, Default)]
pub struct Download {
    bytes: Vec<u8>,
    /// Fed chunk by chunk, so that no one frame pays for the whole file.
    hasher: Box<blake3::Hasher>,
}

impl Download {
    /// Takes a chunk of `offer`. Returns the outcome once there is one.
    pub fn accept(
        &mut self,
        offer: &AvatarOffer,
        offset: u32,
        chunk: &[u8],
    ) -> Option<Result<Arc<[u8]>, AvatarRefusal>> {
        // The tail of a transfer that was given up comes before the start of this one.
        if offset as usize != self.bytes.len() {
            return None;
        }
        self.bytes.extend(chunk);
        self.hasher.update(chunk);
        let size = offer.size().unwrap_or(0) as usize;
        (self.bytes.len() >= size).then(|| {
            let is_whole = self.bytes.len() == size && self.hasher.finalize() == *offer.hash();
            is_whole.then(|| self.bytes[..].into()).ok_or(AvatarRefusal::Damaged)
        })
    }

    pub fn received(&self) -> usize {
        self.bytes.len()
    }
}
