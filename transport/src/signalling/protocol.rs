//! What a player and the signalling server say to each other, as JSON over a WebSocket.
//!
//! The server sends a [`Challenge`], and the player answers with a [`Hello`]. [`Request`]s and
//! [`Reply`]s follow.

use std::{net::SocketAddr, time::Duration};

use handfast_net::PlayerId;
use serde::{Deserialize, Serialize};

use super::IceServers;
use crate::{
    Refusal,
    identity::{Proof, Statement},
};

pub(crate) const VERSION: u32 = 2;

/// The random text that a joining player signs. It has this form in every version, so that two
/// versions get far enough to tell each other that they differ.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Challenge {
    #[serde(rename = "IdAssigned")]
    pub nonce: String,
}

/// A player's first message. Its `version` keeps its place in every version.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Hello<R = Request> {
    pub version: u32,
    pub request: R,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Request {
    List,
    Join(Join),
    Signal {
        #[serde(with = "hex_id")]
        to: PlayerId,
        signal: String,
    },
    Ping,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Join {
    pub server: Destination,
    pub proof: Proof,
    pub secret: Option<SecretHash>,
    pub limit: usize,
    pub round_trip_ms: u16,
    #[serde(default)]
    pub rtp: bool,
}

/// The server that a player means to join. Their proof covers it, so that this server cannot pass
/// the proof on to another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Destination {
    /// The `HOST:PORT` in the player's address.
    pub name: String,
    /// The socket that this led to. Left out under TLS, which vouches only for the name, and by a
    /// browser, which does not know it.
    pub socket: Option<SocketAddr>,
}

impl Destination {
    pub fn join_statement(&self, room: &str, challenge: &Challenge) -> Statement {
        let socket = self.socket.map(|socket| socket.to_string()).unwrap_or_default();
        Statement::new(&["handfast 2 join", &self.name, &socket, room, &challenge.nonce])
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Reply {
    Rooms(Vec<RoomInfo>),
    Welcome {
        /// The id of the player who has joined.
        #[serde(with = "hex_id")]
        id: PlayerId,
        others: Vec<Member>,
        limit: usize,
        ice: IceServers,
    },
    /// New TURN credentials, before the last ones expire.
    Ice(IceServers),
    Refused(Refusal),
    Arrived(Member),
    Left(#[serde(with = "hex_id")] PlayerId),
    Signal {
        #[serde(with = "hex_id")]
        from: PlayerId,
        signal: String,
    },
    Pong,
}

/// A player in a room.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Member {
    #[serde(with = "hex_id")]
    pub id: PlayerId,
    /// Their round trip to the server, as they measured it.
    pub round_trip_ms: u16,
    /// Whether they can carry unreliable packets over RTP, which a browser cannot.
    pub rtp: bool,
}

impl Member {
    pub fn round_trip(&self) -> Duration {
        Duration::from_millis(self.round_trip_ms.into())
    }
}

/// What the server learns of a room's secret: enough to compare, too little to open a link.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SecretHash(String);

impl SecretHash {
    pub fn new(room: &str, secret: &str) -> Self {
        Self(Statement::new(&["handfast 2 room", room, secret]).to_hex())
    }
}

impl PartialEq for SecretHash {
    fn eq(&self, other: &Self) -> bool {
        // These hashes compare in constant time.
        blake3::hash(self.0.as_bytes()) == blake3::hash(other.0.as_bytes())
    }
}

/// An id as hexadecimal text, because JavaScript would round a number of 64 bits.
mod hex_id {
    use handfast_net::PlayerId;
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(id: &PlayerId, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(id)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<PlayerId, D::Error> {
        u64::from_str_radix(&String::deserialize(from)?, 16).map(PlayerId).map_err(Error::custom)
    }
}

pub(crate) fn encode(message: &impl Serialize) -> String {
    serde_json::to_string(message).expect("messages have no maps and no floats")
}

/// A public room, as a server lists it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RoomInfo {
    /// Its name.
    pub name: String,
    /// How many players are in it.
    pub players: usize,
    /// How many it allows.
    pub limit: usize,
}
