//! Less work for the figures that nobody sees.

use std::collections::BTreeSet;

use bevy::prelude::*;
use handfast::ik::Bone;
use handfast::{PlayerId, Target};

use super::PartOf;
use super::pose::Poser;
use crate::clock::PeerClock;
use crate::{LocalPeer, Player};

/// A player within this many metres could reach into view, or be reached without looking.
const NEAR: f32 = 3.0;

pub(super) fn mark_seen(mut figures: Query<&mut Poser>, parts: Query<(&PartOf, &ViewVisibility)>) {
    figures.iter_mut().for_each(|mut poser| poser.is_seen = false);
    for (&PartOf(figure), _) in parts.iter().filter(|(_, visibility)| visibility.get()) {
        if let Ok(mut poser) = figures.get_mut(figure) {
            poser.is_seen = true;
        }
    }
}

/// Contact is solved for whoever is in view, near the local player, or in touch with such a one.
/// It never is for a player whose entity the app has hidden.
pub(super) fn tell_peer(
    figures: Query<(&Player, &Poser, &Visibility)>,
    clock: Res<PeerClock>,
    mut peer: ResMut<LocalPeer>,
) {
    // Contact takes time to close, so a scene that stands still must have it ready for any view.
    let is_stopped = clock.speed == Some(0.0);
    let hips = |id| peer.player(id).map(|player| player.base[Bone::Hips].position);
    let me = hips(peer.id());
    let is_near = |id| me.zip(hips(id)).is_some_and(|(me, them)| me.distance(them) < NEAR);
    let watched: BTreeSet<PlayerId> = (figures.iter())
        .filter(|(player, poser, _)| is_stopped || poser.is_seen || is_near(player.id()))
        .map(|(player, ..)| player.id())
        .collect();
    let mut solved = watched.clone();
    for player in peer.players() {
        for held in player.holds.iter().filter_map(|hold| hold.target().and_then(Target::player)) {
            if watched.contains(&player.id) || watched.contains(&held) {
                solved.extend([player.id, held]);
            }
        }
    }
    for (player, _, visibility) in &figures {
        let id = player.id();
        peer.set_visible(id, solved.contains(&id) && visibility != Visibility::Hidden);
    }
}
