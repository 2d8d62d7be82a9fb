//! What can go wrong.

use std::{fmt::Display, net::SocketAddr, path::Path, path::PathBuf, time::Duration};

use serde::{Deserialize, Serialize};

/// A failure to join, host or store something.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An address, key or setting cannot be used as it was written.
    #[error("{what}: {cause}")]
    Invalid {
        /// What was written, without any secret in it.
        what: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The server is on another machine, and this one has no interface but loopback.
    #[error("this machine has no network")]
    NoNetwork,
    /// The process has reached its limit on file descriptors.
    #[error(
        "too many open files: each link to a player needs a socket for each of this machine's \
         addresses; raise the limit with `ulimit -n`"
    )]
    TooManyFiles,
    /// The round trip to the server is beyond [`MAX_ROUND_TRIP`](crate::MAX_ROUND_TRIP).
    #[error(
        "the line to {server} is too slow: {:.1} s each way, and the limit is {} s",
        round_trip.as_secs_f64() / 2.0,
        crate::MAX_ROUND_TRIP.as_secs_f64() / 2.0
    )]
    TooSlow {
        /// The server's address.
        server: String,
        /// The shortest round trip that was measured.
        round_trip: Duration,
    },
    /// The server did not answer, or stopped answering.
    #[error("cannot reach {server}: {cause}")]
    Unreachable {
        /// The server's address.
        server: String,
        /// What happened instead.
        cause: String,
    },
    /// The server answered, and turned this player away.
    #[error("cannot join {room}: {reason}")]
    Refused {
        /// The room's address, without its secret.
        room: String,
        /// The server's reason.
        reason: Refusal,
    },
    /// A server cannot start.
    #[error("cannot listen on {address}: {cause}")]
    Listen {
        /// Where it should have listened.
        address: SocketAddr,
        /// Why it cannot.
        cause: String,
    },
    /// The wearer has yet to [confirm](crate::Wardrobe::confirm) that they may show an avatar.
    #[error("the avatar's licence does not say that anyone may wear it and pass it on")]
    Unconfirmed,
    /// A file cannot be written. The text names the file and the cause.
    #[error("{0}")]
    Write(String),
    /// A file cannot be read or understood.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
}

/// Why a server turns a player away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The room has as many players as it allows.
    #[error("the room is full ({limit} players)")]
    Full {
        /// How many it allows.
        limit: usize,
    },
    /// The address lacks the room's secret, or has another one.
    #[error("the secret is wrong or missing; ask for a new invitation")]
    WrongSecret,
    /// The server does not open rooms on demand, or has too many open.
    #[error("the server has no such room, and will not open one")]
    NoSuchRoom,
    /// The two ends speak different versions of the signalling protocol.
    #[error("the server speaks version {server} and this program {client}; update the older one")]
    Version {
        /// The server's version.
        server: u32,
        /// The player's version.
        client: u32,
    },
    /// The same identity has since joined the room from another program.
    #[error("this identity has joined the room from somewhere else")]
    Replaced,
    /// The server does not accept this identity in this room.
    #[error("this identity is not admitted to the room")]
    NotAdmitted,
    /// The join proof names another server. The address is not the server's own, or something in
    /// between passed the proof on.
    #[error(
        "the server does not know itself by this address; use the one that it prints, or start it \
         with --public and this address"
    )]
    WrongServer,
}

impl Error {
    pub(crate) fn invalid(what: impl Display, cause: impl Display) -> Self {
        Self::Invalid { what: what.to_string(), cause: cause.to_string() }
    }

    pub(crate) fn file(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }
}
