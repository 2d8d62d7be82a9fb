use std::ops::Range;

use crate::scene::{Actor, Scene};
use crate::{Peer, PlayerId, Settings};

/// The nearest players whom it shows.
const NEIGHBOURS: usize = 8;

/// The screen of a scene's player in a relayed crowd, if nobody looks at it. It shows only the nearest
/// players, and those whom the script names: whole screens for all would take the square of the
/// players in memory and time.
#[derive(Clone, Debug)]
pub struct NarrowScreen {
    /// Whom the script names, and the seconds in which it needs them.
    cues: Vec<(PlayerId, Range<f64>)>,
}

impl NarrowScreen {
    /// For one of the actors of `scene`. `id_of` gives the id of the player with each place in it.
    pub fn new(scene: &Scene, actor: &Actor, id_of: impl Fn(usize) -> PlayerId) -> Self {
        let cues = actor.cues(scene.actors()).map(|(place, seconds)| (id_of(place), seconds));
        Self { cues: cues.collect() }
    }

    /// Turns `settings` into those of such a player's peer.
    pub fn narrow(settings: &mut Settings) {
        let network = &mut settings.network;
        (network.acquaintances, network.shows_crowd) = (NEIGHBOURS, false);
        network.download_budget = 0;
    }

    /// Keeps in view whom the script needs at `seconds` into the scene. Call it in every frame.
    pub fn attend(&self, seconds: f64, peer: &mut Peer) {
        let needed = self.cues.iter().filter(|(_, during)| during.contains(&seconds));
        needed.for_each(|&(player, _)| peer.attend_to(player));
    }
}
