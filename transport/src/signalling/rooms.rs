//! Who is in which room.

use std::{collections::BTreeMap, fmt};

use handfast_net::{PlayerId, limits::MESH_PLAYERS};
use tokio::sync::mpsc;

use super::{
    IceServers,
    protocol::{Join, Member, Reply, RoomInfo, SecretHash},
};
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

/// A player's place in a room, held through one connection.
#[derive(Clone)]
pub(super) struct Membership {
    pub room: String,
    pub member: Member,
    /// Higher for a connection that was accepted later.
    pub connection: u64,
    pub replies: mpsc::Sender<Reply>,
}

impl Membership {
    fn send(&self, reply: Reply) {
        // A connection that has closed or does not read is removed by its own task.
        let _ = self.replies.try_send(reply);
    }
}

struct Room {
    limit: usize,
    secret: Option<SecretHash>,
    players: BTreeMap<PlayerId, Membership>,
}

impl Room {
    fn new(limit: usize, secret: Option<SecretHash>) -> Self {
        Self { limit, secret, players: BTreeMap::new() }
    }

    /// False once the player has joined again through another connection.
    fn has(&self, membership: &Membership) -> bool {
        let current = self.players.get(&membership.member.id);
        current.is_some_and(|current| current.connection == membership.connection)
    }
}

pub(super) struct Rooms {
    rooms: BTreeMap<String, Room>,
    /// Whether rooms open for their first player and close after their last.
    on_demand: bool,
}

impl Rooms {
    pub fn new(fixed: &[RoomRules]) -> Result<Self, Error> {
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
            let secret = secret.as_ref().map(|secret| SecretHash::new(&name, secret));
            rooms.insert(name, Room::new(*limit, secret));
        }
        Ok(Self { rooms, on_demand: fixed.is_empty() })
    }

    pub fn public(&self) -> Vec<RoomInfo> {
        let public = self.rooms.iter().filter(|(_, room)| room.secret.is_none());
        let info = |(name, room): (&String, &Room)| RoomInfo {
            name: name.clone(),
            players: room.players.len(),
            limit: room.limit,
        };
        public.map(info).collect()
    }

    /// Adds a player and tells the room. If that opens the room, it gets their secret and limit.
    pub fn enter(&mut self, new: &Membership, join: &Join, ice: IceServers) -> Result<(), Refusal> {
        if self.on_demand && self.rooms.len() < MAX_ROOMS {
            let room = Room::new(join.limit.clamp(1, MESH_PLAYERS), join.secret.clone());
            self.rooms.entry(new.room.clone()).or_insert(room);
        }
        let room = self.rooms.get_mut(&new.room).ok_or(Refusal::NoSuchRoom)?;
        let id = new.member.id;
        if room.secret != join.secret {
            return Err(Refusal::WrongSecret);
        }
        // After an outage, a join that the player has given up on can arrive behind their next.
        if room.players.get(&id).is_some_and(|current| current.connection > new.connection) {
            return Err(Refusal::Replaced);
        }
        if let Some(earlier) = room.players.remove(&id) {
            earlier.send(Reply::Refused(Refusal::Replaced));
        }
        if room.players.len() >= room.limit {
            return Err(Refusal::Full { limit: room.limit });
        }
        let others = room.players.values().map(|other| other.member).collect();
        new.send(Reply::Welcome { id, others, limit: room.limit, ice });
        room.players.values().for_each(|other| other.send(Reply::Arrived(new.member)));
        room.players.insert(id, new.clone());
        Ok(())
    }

    pub fn forward(&self, from: &Membership, to: PlayerId, signal: String) {
        let room = self.rooms.get(&from.room).filter(|room| room.has(from));
        if let Some(recipient) = room.and_then(|room| room.players.get(&to)) {
            recipient.send(Reply::Signal { from: from.member.id, signal });
        }
    }

    pub fn leave(&mut self, leaver: &Membership) {
        let Some(room) = self.rooms.get_mut(&leaver.room).filter(|room| room.has(leaver)) else {
            return;
        };
        room.players.remove(&leaver.member.id);
        room.players.values().for_each(|other| other.send(Reply::Left(leaver.member.id)));
        if self.on_demand && room.players.is_empty() {
            self.rooms.remove(&leaver.room);
        }
    }
}
