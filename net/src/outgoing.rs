//! What a session asks of its transport.

use handfast_interaction::PlayerId;

use crate::Region;

/// How a packet should travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Delivery {
    /// At once or not at all, in any order. A transport that is behind drops the oldest.
    Unreliable,
    /// Retransmitted for as long as the link lasts. The session repeats what a broken link lost.
    Reliable,
}

/// Whom a packet is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Recipient {
    /// One player. A mesh uses nothing else.
    Player(PlayerId),
    /// In a relayed room, those who listen to the sender's [`Stream::Near`].
    Near,
    /// In a relayed room, those who listen to the sender's [`Stream::Far`].
    Far,
    /// In a relayed room, those who listen to this [`Stream::Region`].
    Region(Region),
    /// In a relayed room, everyone else in it.
    Room,
}

impl Recipient {
    /// The stream that a packet from `sender` is part of, unless it needs no subscription.
    pub fn stream(self, sender: PlayerId) -> Option<Stream> {
        match self {
            Self::Near => Some(Stream::Near(sender)),
            Self::Far => Some(Stream::Far(sender)),
            Self::Region(region) => Some(Stream::Region(region)),
            Self::Player(_) | Self::Room => None,
        }
    }
}

/// A packet to send.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outgoing<'a> {
    /// Whom it is for.
    pub to: Recipient,
    /// How it should travel.
    pub delivery: Delivery,
    /// The whole packet, to be handed unchanged to the other end's `receive`.
    pub bytes: &'a [u8],
}

/// What a player of a relayed room can listen to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stream {
    /// One player's fine poses, 30 a second.
    Near(PlayerId),
    /// One player's coarse poses, 3 a second.
    Far(PlayerId),
    /// The trails of everyone in a region: six rough poses from each, every two seconds.
    Region(Region),
}

/// In a relayed room, a change to the streams that this player listens to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subscription {
    /// Start delivering it.
    Start(Stream),
    /// Stop delivering it.
    Stop(Stream),
}

/// How the players of a room reach each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Topology {
    /// Each pair has a link, and the transport reports when it opens and closes.
    #[default]
    Mesh,
    /// Everyone publishes to a relay. A player is present from their first packet until they
    /// leave or fall silent, so the transport need not report them.
    Relayed,
}
