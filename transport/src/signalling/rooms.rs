//! Who is in which room.

use std::{collections::BTreeMap, fmt};

use handfast_net::{PlayerId, limits::MESH_PLAYERS};
use matchbox_signaling::common_logic::SignalingChannel;

use super::protocol::{IceServers, Pass, Reply, RoomInfo, encode};
use crate::{Error, Refusal, address::room_name};

const MAX_ROOMS: usize = 1024;

/// A room that exists for as long as its server does.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RoomRules {
    /// Its name.
    pub name: String,
    /// How many players it allows: 1 to 32.
    pub limit: usize,
    /// What an invitation must carry. A room with a secret is not listed.
    pub secret: Option<String>,
}

impl RoomRules {
    /// A public room for 32 players.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), limit: MESH_PLAYERS, secret: None }
    }
}

impl fmt::Debug for RoomRules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("RoomRules");
        fields.field("name", &self.name).field("limit", &self.limit).finish_non_exhaustive()
    }
}

/// The way to one connected player.
#[derive(Clone)]
pub(super) struct Line(pub SignalingChannel);

impl Line {
    pub fn tell(&self, reply: &Reply) {
        // A line that has closed is cleared away by its own task.
        let _ = self.0.send(Ok(encode(reply).into()));
    }
}

/// A player's place in a room, held through one connection.
pub(super) struct Seat {
    pub room: String,
    pub player: PlayerId,
    pub line: Line,
}

struct Room {
    limit: usize,
    pass: Option<Pass>,
    players: BTreeMap<PlayerId, Line>,
}

impl Room {
    fn tell_all(&self, reply: &Reply) {
        self.players.values().for_each(|line| line.tell(reply));
    }

    /// False once the player has taken their seat again through another connection.
    fn has(&self, seat: &Seat) -> bool {
        self.players.get(&seat.player).is_some_and(|line| line.0.same_channel(&seat.line.0))
    }
}

pub(super) struct Rooms {
    rooms: BTreeMap<String, Room>,
    /// Whether rooms open for their first player and close after their last.
    on_demand: bool,
    ice: IceServers,
}

impl Rooms {
    pub fn new(fixed: &[RoomRules], ice: IceServers) -> Result<Self, Error> {
        ice.validate()?;
        let mut rooms = BTreeMap::new();
        for RoomRules { name, limit, secret } in fixed {
            let name = room_name(name)?;
            let invalid = |cause: &str| Err(Error::invalid(format!("room {name:?}"), cause));
            if !(1..=MESH_PLAYERS).contains(limit) {
                return invalid(&format!("the limit must be 1 to {MESH_PLAYERS} players"));
            } else if secret.as_deref() == Some("") {
                return invalid("the secret is empty");
            } else if rooms.contains_key(&name) {
                return invalid("named twice");
            }
            let pass = secret.as_ref().map(|secret| Pass::new(&name, secret));
            rooms.insert(name, Room { limit: *limit, pass, players: BTreeMap::new() });
        }
        Ok(Self { rooms, on_demand: fixed.is_empty(), ice })
    }

    pub fn public(&self) -> Vec<RoomInfo> {
        let public = self.rooms.iter().filter(|(_, room)| room.pass.is_none());
        let info = |(name, room): (&String, &Room)| RoomInfo {
            name: name.clone(),
            players: room.players.len(),
            limit: room.limit,
        };
        public.map(info).collect()
    }

    /// Seats a player and tells the room. If that opens the room, it gets their `pass` and `limit`.
    pub fn enter(&mut self, seat: &Seat, pass: Option<Pass>, limit: usize) -> Result<(), Refusal> {
        if self.on_demand && self.rooms.len() < MAX_ROOMS {
            let room = Room { limit: limit.clamp(1, MESH_PLAYERS), pass, players: BTreeMap::new() };
            self.rooms.entry(seat.room.clone()).or_insert(room);
        }
        let room = self.rooms.get_mut(&seat.room).ok_or(Refusal::NoSuchRoom)?;
        if room.pass != pass {
            return Err(Refusal::WrongSecret);
        }
        if let Some(earlier) = room.players.remove(&seat.player) {
            earlier.tell(&Reply::Refused(Refusal::Replaced));
        }
        if room.players.len() >= room.limit {
            return Err(Refusal::Full { limit: room.limit });
        }
        let others = room.players.keys().copied().collect();
        seat.line.tell(&Reply::Welcome { others, limit: room.limit, ice: self.ice.clone() });
        room.tell_all(&Reply::Arrived(seat.player));
        room.players.insert(seat.player, seat.line.clone());
        Ok(())
    }

    pub fn forward(&self, seat: &Seat, to: PlayerId, signal: String) {
        let room = self.rooms.get(&seat.room).filter(|room| room.has(seat));
        if let Some(line) = room.and_then(|room| room.players.get(&to)) {
            line.tell(&Reply::Signal { from: seat.player, signal });
        }
    }

    pub fn leave(&mut self, seat: &Seat) {
        let Some(room) = self.rooms.get_mut(&seat.room).filter(|room| room.has(seat)) else {
            return;
        };
        room.players.remove(&seat.player);
        room.tell_all(&Reply::Left(seat.player));
        if self.on_demand && room.players.is_empty() {
            self.rooms.remove(&seat.room);
        }
    }
}
