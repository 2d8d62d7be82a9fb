//! Carrying a `Peer`'s packets.

use std::collections::{BTreeMap, VecDeque};

use handfast::{
    Delivery, Peer, PlayerId,
    sim::{Inbox, Link},
};

use crate::{Address, Connection, Error, Event, Identity, Options, Packet};

/// Takes a [`Peer`] into a room: call [`receive`](Self::receive) before each of its steps, and
/// [`send`](Self::send) after.
///
/// The peer must have the identity's id, and the address's [`topology`](Address::topology) in its
/// network settings. Dropping the client leaves the room in the background.
#[derive(Debug)]
pub struct Client {
    connection: Connection,
    player: PlayerId,
    degraded: Option<SimulatedLine>,
    has_checked_peer: bool,
    events: Vec<Event>,
}

/// Delays and loses what arrives, so that the network seems worse than it is.
///
/// A connection or disconnection must keep its place among that player's packets. So it travels as
/// an empty reliable packet, and waits in `link_events` until that is out.
#[derive(Debug)]
struct SimulatedLine {
    packets: Inbox,
    link_events: BTreeMap<PlayerId, VecDeque<Event>>,
}

impl SimulatedLine {
    /// Takes `event` in, or gives it back if it is not from another player.
    fn delay(&mut self, now: f64, event: Event) -> Option<Event> {
        match event {
            Event::Packet(packet) if packet.bytes.is_empty() => {}
            Event::Packet(packet) => {
                self.packets.post(now, packet.from, packet.delivery, &packet.bytes);
            }
            Event::Connected(player) | Event::Disconnected(player) => {
                self.packets.post(now, player, Delivery::Reliable, &[]);
                self.link_events.entry(player).or_default().push_back(event);
            }
            other => return Some(other),
        }
        None
    }

    /// The next event that is due by `now`.
    fn take(&mut self, now: f64) -> Option<Event> {
        let (from, bytes) = self.packets.take(now)?;
        if bytes.is_empty() {
            return self.link_events.get_mut(&from)?.pop_front();
        }
        Some(Event::Packet(Packet { from, delivery: Delivery::Unreliable, bytes: bytes.into() }))
    }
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
        let new = || SimulatedLine { packets: Inbox::new(link), link_events: BTreeMap::new() };
        self.degraded.get_or_insert_with(new).packets.set_link(link);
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
            let undelayed = match &mut self.degraded {
                Some(line) => line.delay(now, event),
                None => Some(event),
            };
            self.events.extend(undelayed.and_then(|event| apply(now, event, peer)));
        }
        while let Some(event) = self.degraded.as_mut().and_then(|line| line.take(now)) {
            self.events.extend(apply(now, event, peer));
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
}

/// Tells `peer` of `event`, and returns the event unless it is a packet.
fn apply(now: f64, event: Event, peer: &mut Peer) -> Option<Event> {
    match event {
        Event::Packet(packet) => {
            peer.receive(now, packet.from, &packet.bytes);
            return None;
        }
        Event::Connected(player) => peer.connected(player),
        Event::Disconnected(player) => peer.disconnected(player),
        _ => {}
    }
    Some(event)
}

#[cfg(test)]
mod tests {
    use handfast::{Settings, ik::Skeleton};

    use super::*;

    #[test]
    fn a_disconnection_waits_for_the_packets_before_it() {
        let from = PlayerId(1);
        let bytes = "goodbye".into();
        let last_packet = Event::Packet(Packet { from, delivery: Delivery::Reliable, bytes });
        for latency in [0.0, 0.5] {
            let mut link = Link::with_latency(latency);
            (link.jitter, link.loss) = (latency, latency);
            let mut line =
                SimulatedLine { packets: Inbox::new(link), link_events: BTreeMap::new() };
            for event in [last_packet.clone(), Event::Disconnected(from), Event::Connected(from)] {
                assert_eq!(line.delay(0.0, event), None);
            }
            let events: Vec<_> = std::iter::from_fn(|| line.take(60.0)).collect();
            assert!(matches!(&events[0], Event::Packet(packet) if packet.bytes == "goodbye"));
            assert_eq!(events[1..], [Event::Disconnected(from), Event::Connected(from)]);
        }
    }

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
