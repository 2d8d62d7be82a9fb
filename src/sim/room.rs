use handfast_net::{Recipient, Topology};

use super::link::Uplink;
use super::{Inbox, Link, Relay};
use crate::{Input, Peer, PlayerId};

/// Players who all reach each other, as a mesh or through a relay, as their settings say.
/// Time passes only as the caller says.
#[derive(Debug)]
pub struct Room {
    link: Link,
    /// In the order of their ids, so that the order of joining changes nothing.
    seats: Vec<Seat>,
    /// Beside the seats, so that one peer's packets can be posted while it is borrowed.
    ports: Vec<Port>,
    relay: Relay,
}

#[derive(Debug)]
struct Seat {
    peer: Peer,
    /// What the player's clock reads at the room's time zero, and how fast it runs.
    clock: (f64, f64),
}

/// One player's end of the network.
#[derive(Debug)]
struct Port {
    id: PlayerId,
    inbox: Inbox,
    uplink: Uplink,
    is_cut_off: bool,
}

impl Room {
    /// An empty room whose every path has the faults of `link`.
    pub fn new(link: Link) -> Self {
        Self { link, seats: Vec::new(), ports: Vec::new(), relay: Relay::default() }
    }

    /// Connects `peer` to everyone here. It replaces an earlier peer with the same id.
    pub fn join(&mut self, mut peer: Peer) {
        let id = peer.id();
        self.leave(id);
        if peer.network_settings().topology == Topology::Mesh {
            for seat in &mut self.seats {
                seat.peer.connected(id);
                peer.connected(seat.peer.id());
            }
        }
        let index = self.seats.partition_point(|seat| seat.peer.id() < id);
        let seed = self.link.seed ^ id.0.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let inbox = Inbox::new(Link { seed, ..self.link });
        let port = Port { id, inbox, uplink: Uplink::UNLIMITED, is_cut_off: false };
        self.ports.insert(index, port);
        self.seats.insert(index, Seat { peer, clock: (0.0, 1.0) });
    }

    /// Closes a player's links, and hands their peer back.
    pub fn leave(&mut self, id: PlayerId) -> Option<Peer> {
        let mut peer = self.crash(id)?;
        for (seat, port) in self.seats.iter_mut().zip(&mut self.ports) {
            port.inbox.forget(id);
            seat.peer.disconnected(id);
            peer.disconnected(seat.peer.id());
        }
        Some(peer)
    }

    /// Takes a player away without telling anyone. What they have sent still arrives.
    pub fn crash(&mut self, id: PlayerId) -> Option<Peer> {
        let index = self.index(id)?;
        self.ports.remove(index);
        self.relay.forget(id);
        Some(self.seats.remove(index).peer)
    }

    /// Loses all that is sent between these players and the rest. An empty list mends the room.
    pub fn partition(&mut self, players: &[PlayerId]) {
        self.ports.iter_mut().for_each(|port| port.is_cut_off = players.contains(&port.id));
    }

    /// Makes a player's clock read `offset + rate * now`, where `now` is the room's time.
    pub fn set_clock(&mut self, id: PlayerId, offset: f64, rate: f64) {
        if let Some(index) = self.index(id) {
            self.seats[index].clock = (offset, rate);
        }
    }

    /// Limits all that a player sends to `bits_per_second`, counting each packet's
    /// [overhead](handfast_net::limits::PACKET_OVERHEAD). Packets queue for up to `queue` seconds,
    /// as in a home router, and are lost beyond that.
    pub fn set_bandwidth(&mut self, id: PlayerId, bits_per_second: f64, queue: f64) {
        if let Some(index) = self.index(id) {
            let uplink = &mut self.ports[index].uplink;
            (uplink.bits_per_second, uplink.queue) = (bits_per_second, queue);
        }
    }

    /// Changes the faults of every path from now on.
    pub fn set_link(&mut self, link: Link) {
        self.link = link;
        self.ports.iter_mut().for_each(|port| port.inbox.set_link(link));
    }

    /// Runs one frame at the time `now`, in seconds. `input` gives each player's input, and may
    /// look at or act on their peer.
    pub fn step(&mut self, now: f64, mut input: impl FnMut(&mut Peer) -> Input) {
        for (Seat { peer, clock }, port) in self.seats.iter_mut().zip(&mut self.ports) {
            let own_time = clock.0 + clock.1 * now;
            while let Some((from, bytes)) = port.inbox.take(now) {
                peer.receive(own_time, from, &bytes);
            }
            let input = input(peer);
            peer.step(own_time, &input);
        }
        (0..self.seats.len()).for_each(|sender| self.post(now, sender));
    }

    fn post(&mut self, now: f64, sender: usize) {
        let peer = &mut self.seats[sender].peer;
        let Port { id: from, is_cut_off, .. } = self.ports[sender];
        for packet in peer.outgoing() {
            let uplink = &mut self.ports[sender].uplink;
            let Some(now) = uplink.departure(now, packet.delivery, packet.bytes.len()) else {
                continue;
            };
            let post = |port: &mut Port| {
                if port.is_cut_off == is_cut_off && port.id != from {
                    port.inbox.post(now, from, packet.delivery, packet.bytes);
                }
            };
            let mut post_to = |id| {
                let index = self.ports.binary_search_by_key(&id, |port| port.id);
                index.into_iter().for_each(|index| post(&mut self.ports[index]));
            };
            match (packet.to, packet.to.stream(from)) {
                (_, Some(stream)) => self.relay.listeners(stream).for_each(post_to),
                (Recipient::Player(to), _) => post_to(to),
                _ => self.ports.iter_mut().for_each(post),
            }
        }
        peer.subscriptions().for_each(|change| self.relay.subscribe(from, change));
    }

    /// Everyone here, in the order of their ids.
    pub fn peers(&self) -> impl ExactSizeIterator<Item = &Peer> {
        self.seats.iter().map(|seat| &seat.peer)
    }

    /// One player's peer.
    pub fn peer(&self, id: PlayerId) -> Option<&Peer> {
        Some(&self.seats[self.index(id)?].peer)
    }

    /// One player's peer, to act on between frames.
    pub fn peer_mut(&mut self, id: PlayerId) -> Option<&mut Peer> {
        self.index(id).map(|index| &mut self.seats[index].peer)
    }

    fn index(&self, id: PlayerId) -> Option<usize> {
        self.seats.binary_search_by_key(&id, |seat| seat.peer.id()).ok()
    }
}
