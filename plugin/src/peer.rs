//! The local player's end of the room, and its step.

use bevy::prelude::*;
use handfast::ik::{Fingers, Isometry, Pose, Skeleton, Trackers};
use handfast::net::Topology;
use handfast::{Body, Expressions, HandInput, Input, Magnet, Peer, Settings};
use handfast_transport::Identity;

use crate::clock::{self, PeerClock};
use crate::{HandfastSystems, Running, Wears, avatar, messages, players, schedule, to_isometry};

/// Keeps the [`LocalPeer`] and steps it in every frame.
pub struct PeerPlugin {
    /// Who the local player is. By default, someone new in each run.
    pub identity: Identity,
    /// Their name, and how their peer starts out.
    pub settings: Settings,
}

impl Default for PeerPlugin {
    fn default() -> Self {
        Self { identity: Identity::generate(), settings: Settings::default() }
    }
}

impl Plugin for PeerPlugin {
    fn build(&self, app: &mut App) {
        let (identity, settings) = (self.identity.clone(), self.settings.clone());
        let peer = Peer::new(identity.id(), &Skeleton::mannequin(), settings.clone());
        app.insert_resource(LocalPeer { peer, identity, settings, restarts: 0 })
            .add_plugins((schedule::plugin, messages::plugin, avatar::plugin, players::plugin))
            .init_resource::<PeerClock>()
            .add_systems(PostUpdate, clock::tick.in_set(HandfastSystems::Track))
            .add_systems(PostUpdate, step.in_set(HandfastSystems::Step));
    }
}

/// The local player's [`Peer`]: consent, settings, statistics, messages and the room's state.
/// Its clock is `Time<Real>`, unless a scene has been paused or wound on.
#[derive(Resource, Deref, DerefMut)]
pub struct LocalPeer {
    #[deref]
    peer: Peer,
    pub(crate) identity: Identity,
    settings: Settings,
    /// Whatever was put into the peer must go in again when this changes.
    pub(crate) restarts: u32,
}

impl LocalPeer {
    /// Forgets the room and all in it, and keeps what the player has chosen.
    pub(crate) fn restart(&mut self, topology: Topology) {
        let old = &self.peer;
        self.settings.name = old.name().to_owned();
        self.settings.body = *old.body_settings();
        self.settings.interaction = *old.interaction_settings();
        self.settings.network.topology = topology;
        let mut peer = Peer::new(old.id(), old.skeleton(), self.settings.clone());
        peer.set_consent(old.consent().clone());
        self.peer = peer;
        self.restarts += 1;
    }
}

/// The user's play space and controls. Spawn one, with no parent.
///
/// Its `Transform` is the tracking origin: move that to walk, turn or teleport. The body that is
/// drawn is a [`Player`](crate::Player) entity, like everyone else's.
#[derive(Component, Clone, Debug)]
#[require(Transform, Visibility, Wears)]
#[non_exhaustive]
pub struct LocalPlayer {
    /// In the tracking space. It is overwritten while there are [`Devices`](crate::Devices).
    pub body: Body,
    /// The controls of each hand, by [`Side`](handfast::ik::Side).
    pub hands: [HandInput; 2],
    /// The fingers of each hand; relaxed without.
    pub fingers: Option<[Fingers; 2]>,
    /// The face. It travels with the pose.
    pub expressions: Expressions,
    /// Set this when the `Transform` jumps by a teleport, but not for a snap turn. It clears itself.
    pub teleport: bool,
    /// Whether the player only watches, and is not seen.
    pub spectating: bool,
}

impl Default for LocalPlayer {
    fn default() -> Self {
        Self {
            body: Body::Trackers(Trackers::default()),
            hands: default(),
            fingers: None,
            expressions: default(),
            teleport: false,
            spectating: false,
        }
    }
}

impl LocalPlayer {
    fn take_input(&mut self, origin: Isometry) -> Input {
        let mut input = Input::default();
        if !self.spectating {
            input.body = self.body.clone();
        }
        input.origin = origin;
        input.teleport = std::mem::take(&mut self.teleport);
        input.hands = self.hands;
        input.fingers = self.fingers;
        input.expressions = self.expressions;
        input
    }
}

pub(crate) fn step(
    mut peer: ResMut<LocalPeer>,
    player: Option<Single<(&mut LocalPlayer, &Transform)>>,
    running: Res<Running>,
    clock: Res<PeerClock>,
    mut last_origin: Local<Isometry>,
) {
    let mut input = player.map_or_else(Input::default, |player| {
        let (mut player, origin) = player.into_inner();
        player.take_input(to_isometry(origin))
    });
    if !running.body_ik && matches!(input.body, Body::Trackers(_)) {
        input.body = Body::Pose(last_pose(&peer, *last_origin));
    }
    *last_origin = input.origin.checked().unwrap_or(*last_origin);

    let magnet = peer.interaction_settings().magnet;
    if !running.interaction {
        input.hands = [HandInput::OPEN; 2];
        peer.interaction_settings_mut().magnet = Magnet::Off;
    }
    peer.step(clock.now, &input);
    peer.interaction_settings_mut().magnet = magnet;
}

/// The base pose of the last step, in the tracking space that it was made in.
fn last_pose(peer: &Peer, origin: Isometry) -> Pose {
    let Some(me) = peer.player(peer.id()) else { return Pose::rest(peer.skeleton()) };
    let mut pose = me.base.0.clone();
    pose.transform(origin.inverse());
    pose.place_joints(peer.skeleton());
    pose
}
