//! What a session asks of its transport.

use handfast_interaction::PlayerId;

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
    /// In a relayed room, those who have a [`Subscription`] to the sender's near stream.
    Near,
    /// In a relayed room, everyone else in it: the sender's far stream.
    Far,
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

/// In a relayed room, a change to the near streams that this player listens to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subscription {
    /// Start delivering what this player sends to [`Recipient::Near`].
    Start(PlayerId),
    /// Stop delivering it.
    Stop(PlayerId),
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
