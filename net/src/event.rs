use std::collections::VecDeque;
use std::sync::Arc;

use handfast_interaction::PlayerId;

use crate::{AvatarOffer, AvatarRefusal};

/// Something that happened in the room.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A player has been heard from, and is among the remotes.
    Joined(PlayerId),
    /// A player left, timed out or started again. All that was known of them is forgotten.
    Left(PlayerId),
    /// A player's name, skeleton or avatar changed.
    ProfileChanged(PlayerId),
    /// Nothing has come from a player for 0.5 s or five expected packets, whichever is longer.
    FellSilent(PlayerId),
    /// A player has been silent for 2 s, two round trips or six expected packets, and holds nothing
    /// until they return.
    Lost(PlayerId),
    /// A silent or lost player is heard again.
    Returned(PlayerId),
    /// A player speaks another version of the protocol, and cannot be met.
    Incompatible {
        /// Who.
        player: PlayerId,
        /// Their version. Ours is [`PROTOCOL_VERSION`](crate::PROTOCOL_VERSION).
        version: u16,
    },
    /// Someone else set or removed this key of the room's state.
    StateChanged(String),
    /// A player wears an avatar. Nothing is fetched until it has an
    /// [answer](crate::Session::answer_avatar).
    AvatarOffered {
        /// The wearer.
        player: PlayerId,
        /// What they wear.
        offer: AvatarOffer,
    },
    /// An avatar has arrived whole, and matches its hash.
    AvatarArrived {
        /// The wearer.
        player: PlayerId,
        /// What they wear, which says whether it may be written to disk.
        offer: AvatarOffer,
        /// The file.
        bytes: Arc<[u8]>,
    },
    /// A player has our avatar. Until then they see the mannequin in its proportions.
    AvatarShown(PlayerId),
    /// A player goes on seeing the mannequin in place of our avatar.
    AvatarRefused {
        /// Who.
        player: PlayerId,
        /// Why.
        reason: AvatarRefusal,
    },
}

/// Events that wait to be read. If nobody reads them, they stop being kept.
#[derive(Debug)]
pub(crate) struct Events(pub VecDeque<Event>);

impl Events {
    pub fn push(&mut self, event: Event) {
        if self.0.len() < crate::limits::EVENTS {
            self.0.push_back(event);
        }
    }
}
