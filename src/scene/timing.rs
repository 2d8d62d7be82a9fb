//! The clock of a player who dances in time with a partner, as their screen shows that partner.

use crate::Peer;

/// How much faster than real time a dancer who is behind catches up.
const HURRY: f64 = 1.25;

#[derive(Clone, Debug)]
pub(super) struct InTimeWith {
    partner: String,
    /// The scene's time in the last frame, and the dancer's own, in seconds.
    last: (f64, f64),
}

impl InTimeWith {
    pub fn new(partner: String) -> Self {
        Self { partner, last: (0.0, 0.0) }
    }

    pub fn partner(&self) -> &str {
        &self.partner
    }

    /// How many seconds the dancer is behind the scene. They wait while the partner is not shown.
    pub fn lateness(&mut self, seconds: f64, peer: &Peer) -> f64 {
        let (before, own) = self.last;
        let partner = peer.players().find(|player| player.name == self.partner);
        let seen = partner.map_or(own, |partner| seconds - partner.delay);
        let own = seen.min(own + HURRY * (seconds - before)).max(own).min(seconds);
        self.last = (seconds, own);
        seconds - own
    }
}
