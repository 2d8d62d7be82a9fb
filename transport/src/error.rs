//! What can go wrong.

use std::{fmt::Display, net::SocketAddr, path::Path, path::PathBuf};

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
    /// This machine has no network interface that WebRTC can use.
    #[error(
        "this machine has no network: WebRTC needs an interface other than loopback, with a \
         default or multicast route, even between players on one machine"
    )]
    NoNetwork,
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
    #[error("the avatar's licence does not say that it may be passed on to other players")]
    Unconfirmed,
    /// A file cannot be read, understood or written.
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
}

impl Error {
    pub(crate) fn invalid(what: impl Display, cause: impl Display) -> Self {
        Self::Invalid { what: what.to_string(), cause: cause.to_string() }
    }

    pub(crate) fn file(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }
}
