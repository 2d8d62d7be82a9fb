use std::sync::Arc;

use handfast_avatars::Avatar;
use handfast_ik::{Bone, Side};
use handfast_interaction::Consent;

use super::SceneFault;
use super::motion::Motion;
use crate::{HandInput, Input, Peer, PlayerId, Settings, Target};

/// One player of a scene. It turns the time into that player's [`Input`], for any kind of room.
#[derive(Clone)]
pub struct Actor {
    pub(super) name: String,
    pub(super) avatar: Arc<Avatar>,
    pub(super) avatar_path: Option<std::path::PathBuf>,
    pub(super) consent: Consent,
    pub(super) motion: Motion,
    pub(super) grips: Vec<Grip>,
}

/// A time for which a hand is closed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Grip {
    /// Which hand.
    pub hand: Side,
    /// When it closes, in seconds on its player's clock.
    pub from: f64,
    /// When it opens.
    pub to: f64,
    pub(super) target: Option<Named>,
}

/// A target as a scene names it. Ids are only known once the players meet.
#[derive(Clone, Debug)]
pub(super) enum Named {
    Body(String, Bone),
}

impl Actor {
    /// The name in the scene, which the other players see too.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The body that this player wears.
    pub fn avatar(&self) -> &Avatar {
        &self.avatar
    }

    /// The file of that body, if the scene names one.
    pub fn avatar_path(&self) -> Option<&std::path::Path> {
        self.avatar_path.as_deref()
    }

    /// When this player's hands are closed.
    pub fn grips(&self) -> &[Grip] {
        &self.grips
    }

    /// A peer with this player's name, body and consent.
    pub fn peer(&self, id: PlayerId, mut settings: Settings) -> Peer {
        settings.name.clone_from(&self.name);
        let mut peer = Peer::new(id, self.avatar.skeleton(), settings);
        peer.set_consent(self.consent.clone());
        peer
    }

    /// The input for `peer` at `seconds` into the scene. Targets are found among the players
    /// that it sees, by name; the hand stays open until its target has appeared.
    pub fn input(&mut self, seconds: f64, peer: &mut Peer) -> Input {
        let mut input = self.motion.input(seconds, self.avatar.skeleton());
        for grip in self.grips.iter().filter(|grip| (grip.from..grip.to).contains(&seconds)) {
            let target = grip.target(peer);
            input.hands[grip.hand] = HandInput {
                grip: target.is_some() == grip.is_named(),
                target,
                ..input.hands[grip.hand]
            };
        }
        input
    }
}

impl Grip {
    /// Whether the scene names the target, rather than leaving it to the search.
    pub fn is_named(&self) -> bool {
        self.target.is_some()
    }

    /// The named target, if `peer` sees it.
    pub fn target(&self, peer: &Peer) -> Option<Target> {
        match self.target.as_ref()? {
            Named::Body(name, bone) => peer
                .players()
                .find(|player| player.name == name)
                .map(|player| Target::Body(player.id, *bone)),
        }
    }
}

/// The index of the player with this name.
pub(super) fn find(actors: &[Actor], name: &str) -> Result<usize, SceneFault> {
    let names = || actors.iter().map(Actor::name);
    (names().position(|known| known == name))
        .or_else(|| names().position(|known| known.to_lowercase() == name.trim().to_lowercase()))
        .ok_or_else(|| SceneFault::unknown("player", name, names()))
}
