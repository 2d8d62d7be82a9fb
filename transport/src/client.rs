//! Carrying a `Peer`'s packets.

use handfast::{
    Peer, PlayerId,
    sim::{Inbox, Link},
};

use crate::{Address, Connection, Error, Event, Identity, Options};

/// Takes a [`Peer`] into a room: call [`receive`](Self::receive) before each of its steps, and
/// [`send`](Self::send) after.
///
/// The peer must have the identity's id, and the address's [`topology`](Address::topology) in its
/// network settings. Dropping the client leaves the room in the background.
#[derive(Debug)]
pub struct Client {
    connection: Connection,
    player: PlayerId,
    /// Holds packets back, if the link is to seem worse than it is.
    degraded: Option<Inbox>,
    has_checked_peer: bool,
    events: Vec<Event>,
}

impl Client {
    /// Starts to join, and returns at once. [`Event::Joined`] or [`Event::Failed`] follows within
    /// seconds.
    pub fn join(address: &Address, identity: &Identity, options: &Options) -> Self {
        Self {
            connection: Connection::join(address, identity, options),
            player: identity.id(),
            degraded: None,
            has_checked_peer: false,
            events: Vec::new(),
        }
    }

    /// The room that this joins.
    pub fn address(&self) -> &Address {
        self.connection.address()
    }

    /// Adds the faults of `link` to all that is received from now on, for trying out bad networks.
    pub fn degrade(&mut self, link: Link) {
        self.degraded.get_or_insert_with(|| Inbox::new(link)).set_link(link);
    }

    /// Gives `peer` what has arrived by `now`, in seconds on the clock that it is stepped with.
    /// Returns the events other than packets; the peer already knows those that concern it.
    pub fn receive(&mut self, now: f64, peer: &mut Peer) -> impl Iterator<Item = Event> + use<'_> {
        if !std::mem::replace(&mut self.has_checked_peer, true) && !self.suits(peer) {
            self.connection.abandon();
            let cause = "needs the identity's id and the address's topology";
            self.events.push(Event::Failed(Error::invalid("the peer", cause)));
        }
        while let Some(event) = self.connection.poll() {
            self.pass_on(now, event, peer);
        }
        while let Some((from, bytes)) = self.degraded.as_mut().and_then(|inbox| inbox.take(now)) {
            peer.receive(now, from, &bytes);
        }
        self.events.drain(..)
    }

    /// Sends what `peer` has queued.
    pub fn send(&mut self, peer: &mut Peer) {
        peer.outgoing().for_each(|packet| self.connection.send(packet));
        peer.subscriptions().for_each(|change| self.connection.subscribe(change));
    }

    /// Says goodbye, so that the others need not wait to find out, and gives that up to a second
    /// to go out. The peer cannot join another room afterwards.
    pub fn leave(mut self, peer: &mut Peer) {
        peer.leave();
        self.send(peer);
        self.connection.leave();
    }

    fn suits(&self, peer: &Peer) -> bool {
        peer.id() == self.player && peer.network_settings().topology == self.address().topology()
    }

    fn pass_on(&mut self, now: f64, event: Event, peer: &mut Peer) {
        match (&event, &mut self.degraded) {
            (Event::Packet(packet), None) => return peer.receive(now, packet.from, &packet.bytes),
            (Event::Packet(packet), Some(inbox)) => {
                return inbox.post(now, packet.from, packet.delivery, &packet.bytes);
            }
            (&Event::Connected(player), _) => peer.connected(player),
            (&Event::Disconnected(player), degraded) => {
                degraded.iter_mut().for_each(|inbox| inbox.forget(player));
                peer.disconnected(player);
            }
            _ => {}
        }
        self.events.push(event);
    }
}

#[cfg(test)]
mod tests {
    use handfast::{Settings, ik::Skeleton};

    use super::*;

    #[test]
    fn a_peer_that_was_made_for_another_identity_or_kind_of_room_is_refused() {
        let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let identity = Identity::generate();
        for (scheme, id) in [("ws", PlayerId(1)), ("nats", identity.id())] {
            let address = format!("{scheme}://{}", mute.local_addr().unwrap()).parse().unwrap();
            let mut client = Client::join(&address, &identity, &Options::default());
            let mut peer = Peer::new(id, &Skeleton::mannequin(), Settings::default());
            let events: Vec<_> = client.receive(0.0, &mut peer).collect();
            assert!(matches!(events[..], [Event::Failed(Error::Invalid { .. })]), "{events:?}");
        }
    }
}
