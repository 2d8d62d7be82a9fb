//! An entity for everyone in the room.

use std::collections::BTreeMap;

use bevy::prelude::*;
use handfast::net::{self, AvatarHash};
use handfast::{Event, PlayerId};

use crate::{
    Figure, FigureExpressions, FigurePose, HandfastSystems, Joined, Left, LocalPeer, LocalPlayer,
    Wears,
};

/// Someone in the room, the local player and spectators included. The plugin spawns and despawns
/// these, and gives each [`Figure`] its avatar, its shown pose and its expressions.
///
/// The pose is in world space, so the `Transform` stays at the identity.
#[derive(Component, Debug)]
#[require(Figure)]
pub struct Player {
    id: PlayerId,
    /// The avatar that they say they wear.
    offer: Option<AvatarHash>,
}

impl Player {
    /// Who it is.
    pub fn id(&self) -> PlayerId {
        self.id
    }
}

/// The entity of each [`Player`].
#[derive(Resource, Debug, Default, Deref)]
pub struct Players(BTreeMap<PlayerId, Entity>);

/// A see-through mannequin in a player's base pose: where they would be without magnetization.
#[derive(Component, Clone, Copy, Debug)]
#[require(Figure { color: Color::srgba(0.55, 0.8, 1.0, 0.25), ..default() })]
pub struct Ghost(pub PlayerId);

/// The systems that spawn and despawn players, for those that dress them to follow.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RollCall;

pub(crate) fn plugin(app: &mut App) {
    let roll_call = (depart, arrive, follow_profiles).chain().in_set(RollCall);
    let show = (roll_call, (dress_local, show_players, show_ghosts)).chain();
    app.init_resource::<Players>().add_systems(PostUpdate, show.in_set(HandfastSystems::Show));
}

fn depart(peer: Res<LocalPeer>, mut players: ResMut<Players>, mut commands: Commands) {
    players.bypass_change_detection().0.retain(|&id, &mut entity| {
        // Someone who starts again leaves and joins in one step.
        let left = peer.events().contains(&Event::Left(id));
        let gone = left || (id != peer.id() && peer.remote(id).is_none());
        if gone {
            commands.entity(entity).try_despawn();
            commands.write_message(Left(id));
        }
        !gone
    });
}

fn arrive(peer: Res<LocalPeer>, mut players: ResMut<Players>, mut commands: Commands) {
    for id in peer.remotes().map(net::Remote::id).chain([peer.id()]) {
        if players.contains_key(&id) {
            continue;
        }
        let figure = Figure { color: color_of(id), worn: id == peer.id(), ..default() };
        let entity = commands.spawn((Player { id, offer: None }, figure)).id();
        players.0.insert(id, entity);
        if id != peer.id() {
            commands.write_message(Joined { player: id, entity });
        }
    }
}

/// The same on every screen, and far apart for neighbouring ids.
pub(crate) fn color_of(PlayerId(id): PlayerId) -> Color {
    Color::oklch(0.76, 0.11, (50.0 + 137.5 * f32::from(id as u8)) % 360.0)
}

/// Until their avatar has come, players are mannequins in its proportions.
fn follow_profiles(
    peer: Res<LocalPeer>,
    players: Res<Players>,
    mut figures: Query<(&mut Player, &mut Wears)>,
) {
    for event in peer.events() {
        if let Event::Joined(id) | Event::Network(net::Event::ProfileChanged(id)) = event
            && let (Some(remote), Some(&entity)) = (peer.remote(*id), players.get(id))
            && let Ok((mut player, mut wears)) = figures.get_mut(entity)
        {
            let offer = remote.profile().avatar.as_ref().map(|offer| *offer.hash());
            let is_another = std::mem::replace(&mut player.offer, offer) != offer;
            let is_stale = match wears.model() {
                Some(_) => is_another,
                None => wears.skeleton() != remote.skeleton(),
            };
            if is_stale {
                *wears = Wears::new(remote.skeleton().clone());
            }
        }
    }
}

fn dress_local(
    chosen: Single<&Wears, (With<LocalPlayer>, Without<Player>)>,
    peer: Res<LocalPeer>,
    players: Res<Players>,
    mut figures: Query<&mut Wears, With<Player>>,
) {
    if let Some(mut wears) = players.get(&peer.id()).and_then(|&me| figures.get_mut(me).ok()) {
        wears.set_if_neq(chosen.clone());
    }
}

fn show_players(
    peer: Res<LocalPeer>,
    figures: Query<(&Player, &mut FigurePose, &mut FigureExpressions)>,
) {
    for (player, mut pose, mut face) in figures {
        let player = peer.player(player.id);
        pose.0 = player.map(|player| (**player.shown).clone());
        face.0 = player.map(|player| player.expressions).unwrap_or_default();
    }
}

fn show_ghosts(
    peer: Res<LocalPeer>,
    ghosts: Query<(&Ghost, &mut Figure, &mut Wears, &mut FigurePose)>,
) {
    for (&Ghost(id), mut figure, mut wears, mut pose) in ghosts {
        let player = peer.player(id);
        pose.0 = player.map(|player| player.base.0.clone());
        if let Some(player) = player.filter(|player| player.skeleton != wears.skeleton()) {
            *wears = Wears::new(player.skeleton.clone());
        }
        figure.reborrow().map_unchanged(|figure| &mut figure.worn).set_if_neq(id == peer.id());
    }
}
