//! The NATS subjects of a room: `hf.ROOM.FROM.TO.KIND`.
//!
//! `ROOM` is a hash, so that no name can act as a wildcard. The cluster lets each player publish
//! only with their own `FROM`, so it can be trusted.
//!
//! | `TO.KIND` | For |
//! | --- | --- |
//! | `PLAYER.u`, `PLAYER.r` | One player, unreliably or reliably |
//! | `near.u`, `far.own` | Those who listen to the sender's near or far stream |
//! | `far.X_Z` | Those who listen to that region |
//! | `far.u`, `far.r` | The whole room |

use handfast_net::{Delivery, PlayerId, Recipient, Region, Stream};

use crate::identity::digest;

pub(super) struct Subjects {
    prefix: String,
}

impl Subjects {
    pub fn new(room: &str) -> Self {
        Self {
            prefix: format!("hf.{}", &digest("handfast 1 room", &[room.as_bytes()]).to_hex()[..16]),
        }
    }

    pub fn of_packet(&self, from: PlayerId, to: Recipient, delivery: Delivery) -> String {
        let prefix = &self.prefix;
        let delivery = if delivery == Delivery::Reliable { 'r' } else { 'u' };
        match to {
            Recipient::Player(to) => format!("{prefix}.{from}.{to}.{delivery}"),
            Recipient::Near => format!("{prefix}.{from}.near.{delivery}"),
            Recipient::Far => format!("{prefix}.{from}.far.own"),
            Recipient::Region(Region { x, z }) => format!("{prefix}.{from}.far.{x}_{z}"),
            Recipient::Room => format!("{prefix}.{from}.far.{delivery}"),
        }
    }

    /// Everything that `player` may publish.
    pub fn all_from(&self, player: PlayerId) -> String {
        format!("{}.{player}.*.*", self.prefix)
    }

    pub fn of_stream(&self, stream: Stream) -> String {
        let prefix = &self.prefix;
        match stream {
            Stream::Near(from) => format!("{prefix}.{from}.near.*"),
            Stream::Far(from) => format!("{prefix}.{from}.far.own"),
            Stream::Region(Region { x, z }) => format!("{prefix}.*.far.{x}_{z}"),
        }
    }

    /// What anyone sends to the whole room.
    pub fn room(&self) -> [String; 2] {
        ['u', 'r'].map(|delivery| format!("{}.*.far.{delivery}", self.prefix))
    }

    /// Everything that `player` may listen to.
    pub fn all_for(&self, player: PlayerId) -> [String; 3] {
        let prefix = &self.prefix;
        [format!("{prefix}.*.near.*"), format!("{prefix}.*.far.*"), self.inbox(player)]
    }

    /// What is sent to `player` alone.
    pub fn inbox(&self, player: PlayerId) -> String {
        format!("{}.*.{player}.*", self.prefix)
    }
}

/// Who sent a packet, and how.
pub(super) fn parse(subject: &str) -> Option<(PlayerId, Delivery)> {
    let from = u64::from_str_radix(subject.split('.').nth(2)?, 16).ok()?;
    let delivery = if subject.ends_with(".r") { Delivery::Reliable } else { Delivery::Unreliable };
    Some((PlayerId(from), delivery))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rooms_name_cannot_change_the_shape_of_a_subject() {
        let from = PlayerId(0xabc);
        for to in [Recipient::Near, Recipient::Room, Recipient::Player(PlayerId(1))] {
            for delivery in [Delivery::Reliable, Delivery::Unreliable] {
                let subject = Subjects::new("a.* > \"b\"").of_packet(from, to, delivery);
                assert!(subject.chars().all(|c| c.is_ascii_alphanumeric() || c == '.'));
                assert_eq!(subject.split('.').count(), 5);
                assert_eq!(parse(&subject), Some((from, delivery)));
            }
        }
    }
}
