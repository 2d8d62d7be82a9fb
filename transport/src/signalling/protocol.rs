//! What a player and the signalling server say to each other, as JSON over a WebSocket.
//!
//! The server speaks first, with matchbox's random `IdAssigned`, which serves as the challenge
//! that a joining player signs.

use std::{fmt, time::Duration};

use handfast_net::PlayerId;
use serde::{Deserialize, Serialize};
use webrtc::peer_connection::RTCIceServer;

use crate::{
    Error, Refusal,
    identity::{Proof, Statement, digest},
};

pub(crate) const VERSION: u32 = 1;
/// The longest message that a player may send. An offer takes about 1 kB.
pub(crate) const MAX_REQUEST_BYTES: usize = 16 * 1024;
pub(crate) const PING_INTERVAL: Duration = Duration::from_millis(500);
/// A player who says nothing for this long loses their seat.
pub(crate) const SEAT_TIMEOUT: Duration = Duration::from_secs(6);

/// A player's first message. Its `version` keeps its place in every version.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Hello<R = Request> {
    pub version: u32,
    pub request: R,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Request {
    List,
    Join { proof: Proof, pass: Option<Pass>, limit: usize },
    Signal { to: PlayerId, signal: String },
    Ping,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Reply {
    Rooms(Vec<RoomInfo>),
    Welcome { others: Vec<PlayerId>, limit: usize, ice: IceServers },
    Refused(Refusal),
    Arrived(PlayerId),
    Left(PlayerId),
    Signal { from: PlayerId, signal: String },
    Pong,
}

/// What the server learns of a room's secret: enough to compare, too little to open a link.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Pass([u8; 32]);

impl Pass {
    pub fn new(room: &str, secret: &str) -> Self {
        Self(digest("handfast 1 room pass", &[room.as_bytes(), secret.as_bytes()]).into())
    }
}

impl PartialEq for Pass {
    fn eq(&self, other: &Self) -> bool {
        // Hashes compare in constant time.
        blake3::Hash::from(self.0) == other.0
    }
}

pub(crate) fn join_statement(room: &str, challenge: matchbox_protocol::PeerId) -> Statement {
    Statement::new("handfast 1 join", &[room.as_bytes(), challenge.0.as_bytes()])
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

/// The STUN and TURN servers that a signalling server tells its players to use. None by default.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct IceServers {
    /// Up to eight addresses such as `stun:HOST:3478` and `turn:HOST:3478`.
    pub urls: Vec<String>,
    /// The user name for the TURN servers.
    pub username: String,
    /// The password for the TURN servers. Every player who joins a room learns it.
    pub password: String,
}

impl IceServers {
    /// Checks now what WebRTC would otherwise fail on at each link.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        if self.urls.len() > 8 {
            return Err(Error::invalid("ICE servers", "more than eight"));
        }
        for url in &self.urls {
            let server = RTCIceServer {
                urls: vec![url.clone()],
                username: self.username.clone(),
                credential: self.password.clone(),
            };
            server.urls().map_err(|error| {
                let hint = "expected stun:HOST:PORT, or turn:HOST:PORT with a user and password";
                Error::invalid(format!("ICE server {url:?}"), format!("{error}; {hint}"))
            })?;
        }
        Ok(())
    }
}

impl fmt::Debug for IceServers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IceServers").field("urls", &self.urls).finish_non_exhaustive()
    }
}
