use handfast_net::Recipient;

use super::{Inbox, Link};
use crate::{Input, Peer, PlayerId};

/// Players who are all linked to each other. Time passes only as the caller says.
pub struct Room {
    link: Link,
    /// In the order of their ids, so that the order of joining changes nothing.
    seats: Vec<Seat>,
    /// Beside the seats, so that one peer's packets can be posted while it is borrowed.
    inboxes: Vec<Inbox>,
}

struct Seat {
    peer: Peer,
    bytes_sent: u64,
}

impl Room {
    /// An empty room whose every path has the faults of `link`.
    pub fn new(link: Link) -> Self {
        Self { link, seats: Vec::new(), inboxes: Vec::new() }
    }

    /// Connects `peer` to everyone here. It replaces an earlier peer with the same id.
    pub fn join(&mut self, mut peer: Peer) {
        let id = peer.id();
        self.leave(id);
        for seat in &mut self.seats {
            seat.peer.connected(id);
            peer.connected(seat.peer.id());
        }
        let index = self.seats.partition_point(|seat| seat.peer.id() < id);
        let seed = self.link.seed ^ id.0.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.inboxes.insert(index, Inbox::new(Link { seed, ..self.link }));
        self.seats.insert(index, Seat { peer, bytes_sent: 0 });
    }

    /// Closes a player's links, and hands their peer back.
    pub fn leave(&mut self, id: PlayerId) -> Option<Peer> {
        let index = self.index(id)?;
        self.inboxes.remove(index);
        let mut peer = self.seats.remove(index).peer;
        for (seat, inbox) in self.seats.iter_mut().zip(&mut self.inboxes) {
            inbox.forget(id);
            seat.peer.disconnected(id);
            peer.disconnected(seat.peer.id());
        }
        Some(peer)
    }

    /// Changes the faults of every path from now on.
    pub fn set_link(&mut self, link: Link) {
        self.link = link;
        self.inboxes.iter_mut().for_each(|inbox| inbox.set_link(link));
    }

    /// Runs one frame at the time `now`, in seconds. `input` gives each player's input, and may
    /// look at or act on their peer.
    pub fn step(&mut self, now: f64, mut input: impl FnMut(&mut Peer) -> Input) {
        for (Seat { peer, .. }, inbox) in self.seats.iter_mut().zip(&mut self.inboxes) {
            while let Some((from, bytes)) = inbox.take(now) {
                peer.receive(now, from, &bytes);
            }
            let input = input(peer);
            peer.step(now, &input);
        }
        let ids: Vec<PlayerId> = self.peers().map(Peer::id).collect();
        for (seat, &from) in self.seats.iter_mut().zip(&ids) {
            for packet in seat.peer.outgoing() {
                seat.bytes_sent += packet.bytes.len() as u64;
                if let Recipient::Player(to) = packet.to
                    && let Ok(index) = ids.binary_search(&to)
                {
                    self.inboxes[index].post(now, from, packet.delivery, packet.bytes);
                }
            }
        }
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

    /// The payload bytes that a player has sent to all others since joining.
    pub fn bytes_sent(&self, id: PlayerId) -> u64 {
        self.index(id).map_or(0, |index| self.seats[index].bytes_sent)
    }

    fn index(&self, id: PlayerId) -> Option<usize> {
        self.seats.binary_search_by_key(&id, |seat| seat.peer.id()).ok()
    }
}
