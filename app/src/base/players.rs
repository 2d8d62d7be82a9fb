//! What the app knows of a player beyond their pose.

use bevy_handfast::handfast::net::Remote;
use bevy_handfast::handfast::{Peer, PlayerId};

/// The most characters of a name that are shown.
const LONGEST_NAME: usize = 24;

/// What to call a player: briefly, and by their id if they give no name.
pub fn name_of(peer: &Peer, id: PlayerId) -> String {
    let own = (id == peer.id()).then(|| peer.name());
    match own.or(peer.remote(id).map(|remote| &*remote.profile().name)).map(str::trim) {
        None | Some("") => id.to_string(),
        Some(name) => name.chars().filter(|it| !it.is_control()).take(LONGEST_NAME).collect(),
    }
}

/// Sent as the payload of each pose.
#[derive(Clone, Copy, Default)]
pub struct StatusFlags {
    pub head_and_hands: bool,
    pub shares_origin: bool,
}

impl StatusFlags {
    /// The payload's first byte, which tells it from another app's.
    const VERSION: u8 = b'1';

    pub fn of(remote: Remote) -> Self {
        match *remote.payload() {
            [Self::VERSION, bits] => {
                Self { head_and_hands: bits & 1 != 0, shares_origin: bits & 2 != 0 }
            }
            _ => Self::default(),
        }
    }

    pub fn to_bytes(self) -> [u8; 2] {
        [Self::VERSION, u8::from(self.head_and_hands) | u8::from(self.shares_origin) << 1]
    }
}
