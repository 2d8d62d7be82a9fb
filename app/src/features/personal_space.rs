//! Strangers fade away where they would be inside the user's body.

use bevy::prelude::*;
use bevy_handfast::PersonalSpace;
use bevy_handfast::handfast::Peer;
use bevy_handfast::handfast::interaction::{Consent, Parts};
use bevy_handfast::prelude::*;

use super::camera::WindowCamera;
use crate::base::{InputSource, Settings, Stage};

/// In metres from the line below the eyes. A hand that is offered stays whole.
const RADIUS: f32 = 0.15;
/// Someone who has let go is no stranger for this many seconds, so that a dancer can change hands.
const GRACE: f32 = 10.0;

pub fn plugin(app: &mut App) {
    app.add_systems(Update, keep_clear.in_set(Stage::Act));
}

/// On a player: when the user last had hold of them, in seconds.
#[derive(Component)]
struct LastHeld(f32);

fn keep_clear(
    figures: Query<(Entity, &Player, &mut PersonalSpace, Option<&LastHeld>)>,
    window_is_eyes: Single<Has<FirstPerson>, With<WindowCamera>>,
    (peer, settings, source): (Res<LocalPeer>, Res<Settings>, Res<InputSource>),
    time: Res<Time<Real>>,
    mut consent: Local<Consent>,
    mut commands: Commands,
) {
    let is_embodied =
        peer.player(peer.id()).is_some() && (*window_is_eyes || *source == InputSource::Headset);
    let now = time.elapsed_secs();
    // Not the peer's consent: a scene's players allow everything, which the user never chose.
    if settings.is_changed() {
        *consent = settings.consent();
    }
    for (entity, player, mut space, last_held) in figures {
        if user_holds(&peer, player.id()) {
            commands.entity(entity).insert(LastHeld(now));
        }
        let is_known = last_held.is_some_and(|held| now - held.0 < GRACE)
            || may_come_close(consent.parts(player.id()));
        let is_kept_out = settings.personal_space && is_embodied && !is_known;
        space.set_if_neq(PersonalSpace(if is_kept_out { RADIUS } else { 0.0 }));
    }
}

/// Whether someone who is `allowed` these parts may touch the user's back or chest.
fn may_come_close(allowed: Parts) -> bool {
    [Parts::BACK, Parts::CHEST].into_iter().any(|part| allowed.allows(part.touch_only()))
}

/// A stranger cannot come in by taking the user's hand: the user must hold them.
fn user_holds(peer: &Peer, player: PlayerId) -> bool {
    peer.own_holds().iter().any(|state| state.hold.held().and_then(Target::player) == Some(player))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_those_who_may_touch_the_back_or_chest_come_close() {
        for allowed in [Parts::NONE, Parts::HANDS, Parts::ARMS | Parts::HEAD] {
            assert!(!may_come_close(allowed), "{allowed:?}");
        }
        for allowed in [Parts::BACK.touch_only(), Parts::CHEST, Parts::ALL] {
            assert!(may_come_close(allowed), "{allowed:?}");
        }
    }
}
