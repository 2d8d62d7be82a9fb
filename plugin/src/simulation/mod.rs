//! Players who live in this process, behind a simulated link.

mod playback;
mod scene;

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use handfast::net::Topology;
use handfast::sim::{Inbox, Link, Relay};
use handfast::{Input, Peer, PlayerId, Recipient};

use crate::clock::PeerClock;
use crate::network::Door;
use crate::players::RollCall;
use crate::{HandfastSystems, LocalPeer, Player, Players, Room, Wears};
pub use playback::ScenePlayback;

/// Runs each [`Partner`], and the [`ScenePlayback`] if there is one.
pub struct SimulationPlugin;

impl Plugin for SimulationPlugin {
    fn build(&self, app: &mut App) {
        let receive = (match_topology.in_set(Door), (relink, deliver).chain().after(Door));
        app.init_resource::<SimulatedLink>()
            .init_resource::<Wires>()
            .add_plugins(scene::plugin)
            .add_systems(
                PostUpdate,
                (
                    receive.in_set(HandfastSystems::Receive),
                    step.in_set(HandfastSystems::Step),
                    post.in_set(HandfastSystems::Send),
                    dress.in_set(HandfastSystems::Show).after(RollCall),
                ),
            );
    }
}

/// The faults of every path to and from a [`Partner`]. In a real room they are added to all that
/// is received. At first there are none.
#[derive(Resource, Clone, Copy, Debug, Default, Deref, DerefMut)]
pub struct SimulatedLink(pub Link);

/// Another player, whom the app plays. Only encoded packets pass between the two, over the
/// [`SimulatedLink`], and they get a [`Player`] entity like anyone else. Despawn it to make them leave.
///
/// It is drawn as its [`Wears`], if it has one. While the local player is in a real [`Room`],
/// partners are away. Otherwise the local peer takes their [`Topology`]. If theirs differ, only those
/// who meet by relay are seen.
#[derive(Component)]
#[non_exhaustive]
pub struct Partner {
    /// The room as they see it, which is what they should react to.
    pub peer: Peer,
    /// What they do in the next step.
    pub input: Input,
}

impl Partner {
    /// Someone with no body until you give them an input. Their id must be nobody else's.
    pub fn new(peer: Peer) -> Self {
        Self { peer, input: Input::default() }
    }
}

/// What is on its way to each player who is linked up.
#[derive(Resource, Default)]
struct Wires {
    inboxes: BTreeMap<PlayerId, Inbox>,
    relay: Relay,
    /// Of the local peer, when it was linked.
    restarts: u32,
}

fn is_alone(room: Option<&Room>) -> bool {
    room.is_none_or(|room| room.address().is_none())
}

fn match_topology(
    mut local: ResMut<LocalPeer>,
    partners: Query<&Partner>,
    room: Option<Res<Room>>,
) {
    let [is_relayed, is_mesh] = [Topology::Relayed, Topology::Mesh]
        .map(|it| partners.iter().any(|partner| partner.peer.network_settings().topology == it));
    if is_relayed && is_mesh {
        warn_once!(
            "a partner in a mesh is not seen while others, such as a large scene's, meet by relay"
        );
    }
    let topology = if is_relayed { Topology::Relayed } else { Topology::Mesh };
    if !partners.is_empty()
        && topology != local.network_settings().topology
        && is_alone(room.as_deref())
    {
        local.restart(topology);
    }
}

/// Whoever has a new peer under an old id is unlinked first.
fn relink(
    mut local: ResMut<LocalPeer>,
    mut partners: Query<&mut Partner>,
    mut wires: ResMut<Wires>,
    link: Res<SimulatedLink>,
    room: Option<Res<Room>>,
) {
    let is_alone = is_alone(room.as_deref());
    let restarted = std::mem::replace(&mut wires.restarts, local.restarts) != local.restarts;
    let everyone = (partners.iter_mut())
        .map(|partner| (partner.peer.id(), partner.is_added()))
        .chain([(local.id(), restarted)]);
    let wanted: BTreeMap<PlayerId, bool> = everyone.filter(|_| is_alone).collect();
    let gone: BTreeSet<PlayerId> = wires
        .inboxes
        .extract_if(.., |id, _| wanted.get(id) != Some(&false))
        .map(|(id, _)| id)
        .collect();
    let come: BTreeSet<PlayerId> =
        wanted.keys().copied().filter(|id| !wires.inboxes.contains_key(id)).collect();

    gone.iter().for_each(|&id| wires.relay.forget(id));
    for &id in &come {
        let mut link = link.0;
        link.seed ^= id.0;
        wires.inboxes.insert(id, Inbox::new(link));
    }
    for inbox in wires.inboxes.values_mut() {
        inbox.set_link(link.0);
        gone.iter().for_each(|&id| inbox.forget(id));
    }
    if gone.is_empty() && come.is_empty() {
        return;
    }
    for peer in peers(&mut local, &mut partners) {
        let me = peer.id();
        // Someone who comes or goes does so for everyone, and everyone for them.
        let parted = (gone.iter()).chain(wires.inboxes.keys().filter(|_| gone.contains(&me)));
        parted.filter(|&&id| id != me).for_each(|&id| peer.disconnected(id));
        // A relay tells of nobody: players find each other by their streams.
        if peer.network_settings().topology == Topology::Mesh {
            let is_new = |id| come.contains(id) || come.contains(&me);
            wanted.keys().filter(|&id| *id != me && is_new(id)).for_each(|&id| peer.connected(id));
        }
    }
}

fn peers<'a>(
    local: &'a mut Peer,
    partners: &'a mut Query<&mut Partner>,
) -> impl Iterator<Item = &'a mut Peer> {
    partners.iter_mut().map(|partner| &mut partner.into_inner().peer).chain([local])
}

fn deliver(
    mut local: ResMut<LocalPeer>,
    mut partners: Query<&mut Partner>,
    mut wires: ResMut<Wires>,
    clock: Res<PeerClock>,
) {
    let now = clock.now;
    for peer in peers(&mut local, &mut partners) {
        let Some(inbox) = wires.inboxes.get_mut(&peer.id()) else { continue };
        while let Some((from, bytes)) = inbox.take(now) {
            peer.receive(now, from, &bytes);
        }
    }
}

fn step(mut partners: Query<&mut Partner>, clock: Res<PeerClock>) {
    partners.par_iter_mut().for_each(|partner| {
        let Partner { peer, input } = partner.into_inner();
        peer.step(clock.now, input);
        input.teleport = false;
    });
}

fn post(
    mut local: ResMut<LocalPeer>,
    mut partners: Query<&mut Partner>,
    mut wires: ResMut<Wires>,
    clock: Res<PeerClock>,
) {
    let Wires { inboxes, relay, .. } = &mut *wires;
    let everyone: Vec<PlayerId> = inboxes.keys().copied().collect();
    for peer in peers(&mut local, &mut partners) {
        let from = peer.id();
        if !inboxes.contains_key(&from) {
            continue;
        }
        for packet in peer.outgoing() {
            let mut post_to = |id| {
                if let Some(inbox) = inboxes.get_mut(&id).filter(|_| id != from) {
                    inbox.post(clock.now, from, packet.delivery, packet.bytes);
                }
            };
            match (packet.to, packet.to.stream(from)) {
                (_, Some(stream)) => relay.listeners(stream).for_each(post_to),
                (Recipient::Player(to), _) => post_to(to),
                _ => everyone.iter().copied().for_each(post_to),
            }
        }
        peer.subscriptions().for_each(|change| relay.subscribe(from, change));
    }
}

/// A partner's avatar is at hand, so no file travels.
fn dress(
    partners: Query<(&mut Partner, Ref<Wears>), Without<Player>>,
    players: Res<Players>,
    mut figures: Query<&mut Wears, With<Player>>,
) {
    for (mut partner, chosen) in partners {
        if chosen.is_changed() && partner.peer.skeleton() != chosen.skeleton() {
            partner.peer.set_skeleton(chosen.skeleton());
        }
        let figure = players.get(&partner.peer.id()).and_then(|&it| figures.get_mut(it).ok());
        if let Some(mut wears) = figure {
            wears.set_if_neq(Wears::clone(&chosen));
        }
    }
}
