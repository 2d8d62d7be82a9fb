//! A player's presence in a room, as the frame loop sees it.

use std::{
    fmt,
    panic::AssertUnwindSafe,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use futures::FutureExt;
use handfast_net::{Delivery, Outgoing, PlayerId, Recipient, Subscription, Topology, limits};

use crate::{Address, Error, Identity, mailbox::Mailbox, mesh, relay, runtime, sockets};

/// How to join a room.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The player limit that a mesh gets if this player opens it: 1 to 32, by default 32.
    pub limit: usize,
    /// A PEM file of the certificates to trust. A `nats://` room needs its relay's; for `wss://`
    /// it replaces the public authorities.
    pub authority: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self { limit: limits::MESH_PLAYERS, authority: None }
    }
}

/// Something that happened on the network.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The server has let this player in, for the first time or after an interruption.
    Joined,
    /// The server was lost, and is being tried again. A mesh keeps its links meanwhile, but
    /// nobody new can join it.
    Interrupted(Error),
    /// Joining failed, or the player was put out. This is the last event.
    Failed(Error),
    /// In a mesh, a link has opened to a player who proved their identity on it. This comes
    /// again when a stalled link is replaced.
    Connected(PlayerId),
    /// In a mesh, the link to a player has ended.
    Disconnected(PlayerId),
    /// In a mesh, this player is in the room but no link to them opens, which usually means that
    /// the room needs a TURN server. Attempts go on.
    NoPath(PlayerId),
    /// In a mesh, no link to this player opens, and the round trip to them through the server is
    /// beyond [`MAX_ROUND_TRIP`](crate::MAX_ROUND_TRIP). Attempts go on.
    TooFar {
        /// Who cannot be reached.
        player: PlayerId,
        /// The sum of both players' round trips to the server.
        round_trip: Duration,
    },
    /// A packet has arrived.
    Packet(Packet),
}

/// What another player sent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Packet {
    /// Who sent it. The transport vouches for this, and for nothing in `bytes`.
    pub from: PlayerId,
    /// How it was sent.
    pub delivery: Delivery,
    /// The packet.
    pub bytes: Bytes,
}

/// A player's presence in a room: a WebRTC mesh or a relayed one, as its [`Address`] says.
///
/// It reconnects after outages. Both of its queues are bounded, and skip unreliable packets that
/// have waited for half a second. Dropping it leaves the room in the background.
pub struct Connection {
    address: Address,
    mailboxes: Arc<Mailboxes>,
}

/// The queues between a [`Connection`] and the task that works for it.
pub(crate) struct Mailboxes {
    pub inbox: Mailbox<Event>,
    pub outbox: Mailbox<Command>,
}

pub(crate) enum Command {
    Send { to: Recipient, delivery: Delivery, bytes: Bytes },
    Subscribe(Subscription),
}

impl Connection {
    /// Starts to join, and returns at once. [`Event::Joined`] or [`Event::Failed`] follows within
    /// seconds.
    pub fn join(address: &Address, identity: &Identity, options: &Options) -> Self {
        let mailboxes = Arc::new(Mailboxes::new());
        let task = run(address.clone(), identity.clone(), options.clone(), mailboxes.clone());
        match sockets::check_descriptors() {
            Ok(()) => runtime::spawn(task),
            failure => mailboxes.finish(failure),
        }
        Self { address: address.clone(), mailboxes }
    }

    /// The room that this joins.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The next event, if there is one. Call it every frame until there is none.
    pub fn poll(&mut self) -> Option<Event> {
        self.mailboxes.inbox.take(Instant::now())
    }

    /// Queues a packet. One for a player who is not connected is dropped.
    pub fn send(&mut self, Outgoing { to, delivery, bytes }: Outgoing<'_>) {
        let command = Command::Send { to, delivery, bytes: Bytes::copy_from_slice(bytes) };
        self.mailboxes.outbox.post_packet(command, delivery, bytes.len());
    }

    /// Starts or stops a stream. A mesh has no streams, and ignores this.
    pub fn subscribe(&mut self, change: Subscription) {
        self.mailboxes.outbox.post(Command::Subscribe(change));
    }

    /// Leaves the room with no further event.
    pub(crate) fn abandon(&mut self) {
        self.mailboxes.outbox.close();
        self.mailboxes.inbox.close();
        while self.poll().is_some() {}
    }

    /// Leaves the room, waiting up to a second for queued packets to go out. Use it in place of
    /// dropping when the program is about to end.
    pub fn leave(self) {
        self.mailboxes.outbox.close();
        let deadline = Instant::now() + Duration::from_secs(1);
        while !self.mailboxes.inbox.is_closed() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

async fn run(address: Address, identity: Identity, options: Options, mailboxes: Arc<Mailboxes>) {
    let driver = async {
        match address.topology() {
            Topology::Mesh => mesh::run(&address, identity, &options, &mailboxes).await,
            Topology::Relayed => relay::run(&address, identity, &options, &mailboxes).await,
        }
    };
    let outcome = AssertUnwindSafe(driver).catch_unwind().await;
    mailboxes.finish(outcome.unwrap_or_else(|_| Err(address.unreachable("internal error"))));
}

impl Mailboxes {
    pub fn new() -> Self {
        Self { inbox: Mailbox::new(), outbox: Mailbox::new() }
    }

    /// Closes both queues, after a last event if there is an error.
    fn finish(&self, outcome: Result<(), Error>) {
        if let Err(error) = outcome {
            self.inbox.post(Event::Failed(error));
        }
        self.outbox.close();
        self.inbox.close();
    }

    /// Hands a packet to the frame loop.
    pub fn deliver(&self, from: PlayerId, delivery: Delivery, bytes: Bytes) {
        let size = bytes.len();
        self.inbox.post_packet(Event::Packet(Packet { from, delivery, bytes }), delivery, size);
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.mailboxes.outbox.close();
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Connection").field(&self.address).finish()
    }
}
