use handfast_interaction::PlayerId;

/// Why a session refused a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Something is over its limit in [`limits`](crate::limits).
    #[error("{what} has {size} bytes, and may have {limit}")]
    TooLarge {
        /// What it is, such as "a reliable message".
        what: &'static str,
        /// Its bytes.
        size: usize,
        /// The most that it may have.
        limit: usize,
    },
    /// The player is not in the room.
    #[error("player {0} is not in the room")]
    Absent(PlayerId),
    /// Reliable messages are being sent faster than they can reach this player. Try again later.
    #[error("too many messages are waiting for player {0}")]
    Backlog(PlayerId),
    /// The room's state has as many keys or bytes as it may.
    #[error("the room's state is full")]
    StateFull,
}

impl Error {
    pub(crate) fn check_size(what: &'static str, size: usize, limit: usize) -> Result<(), Self> {
        if size <= limit { Ok(()) } else { Err(Self::TooLarge { what, size, limit }) }
    }
}
