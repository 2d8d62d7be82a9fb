//! What travels in a link's reliable stream.

use serde::{Deserialize, Serialize};

use super::profile::{Verdict, WireProfile};
use crate::AvatarHash;

#[derive(Debug, Serialize, Deserialize)]
pub enum Message<'a> {
    /// From the application or the shared objects.
    Data {
        channel: u8,
        bytes: &'a [u8],
    },
    Profile(Box<WireProfile>),
    /// A write to the room's state; without a value, a removal.
    Entry {
        key: &'a str,
        counter: u64,
        value: Option<&'a [u8]>,
        /// Whether it answers [`WantState`](Self::WantState), and so may be anyone's write.
        is_copy: bool,
    },
    /// Asks for every entry.
    WantState,
    WantAvatar(AvatarHash),
    AvatarChunk {
        hash: AvatarHash,
        offset: u32,
        bytes: &'a [u8],
    },
    /// Tells the wearer whether the sender shows their avatar.
    AvatarVerdict {
        hash: AvatarHash,
        verdict: Verdict,
    },
}
