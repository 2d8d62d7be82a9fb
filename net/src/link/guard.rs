//! Keeps one player's floods and garbage from costing anyone else anything.

use std::fmt::Display;

use handfast_interaction::PlayerId;

use crate::limits;
use crate::pace::Bucket;

#[derive(Clone, Debug)]
pub struct Guard {
    player: PlayerId,
    packets: Bucket,
    bytes: Bucket,
    has_complained: bool,
}

impl Guard {
    pub fn new(player: PlayerId) -> Self {
        let [packets, bytes] =
            [limits::PACKET_RATE, limits::BYTE_RATE].map(|rate| Bucket::new(rate, 2.0));
        Self { player, packets, bytes, has_complained: false }
    }

    /// Whether a packet of `size` bytes is within the rates.
    pub fn admits(&mut self, now: f64, size: usize) -> bool {
        self.packets.refill(now);
        self.bytes.refill(now);
        let has_room = self.packets.fullness() > 0.0 && self.bytes.fullness() > 0.0;
        if has_room {
            self.packets.spend(1.0);
            self.bytes.spend(size.min(limits::RELIABLE_PACKET) as f64);
        }
        has_room
    }

    /// Logs the player's first fault and no other.
    pub fn complain(&mut self, fault: impl Display) {
        if !std::mem::replace(&mut self.has_complained, true) {
            log::warn!("player {} {fault}", self.player);
        }
    }
}
