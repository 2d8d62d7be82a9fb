//! Playing a scene file, with a [`Partner`] for each of its players.

use std::time::{Duration, Instant};

use bevy::ecs::schedule::{ScheduleLabel, SingleThreadedExecutor};
use bevy::prelude::*;
use handfast::interaction::{Consent, Motion, ObjectError, ObjectId, Objects};
use handfast::net::{Topology, limits};
use handfast::scene::Actor;
use handfast::sim::{FRAME_RATE, NarrowScreen};
use handfast::{Input, Peer, PlayerId, Settings};

use super::{Partner, ScenePlayback, is_alone};
use crate::clock::{self, PeerClock};
use crate::players::{RollCall, color_of};
use crate::{Figure, HandfastSystems, LocalPeer, LocalPlayer, Players, Room, Wears, to_transform};

/// Of one frame, the most that is spent on winding a scene on.
const SEEKING_BUDGET: Duration = Duration::from_millis(200);

/// On a [`Partner`] or the [`LocalPlayer`].
#[derive(Component)]
struct Part {
    actor: Actor,
    index: usize,
    /// In a crowd. The local player's screen is whole, and only attends to the same players.
    screen: Option<NarrowScreen>,
}

impl Part {
    fn input(&mut self, playback: &ScenePlayback, peer: &mut Peer) -> Input {
        let seconds = playback.played.unwrap_or(0.0);
        self.screen.iter().for_each(|screen| screen.attend(seconds, peer));
        self.actor.input(seconds, peer)
    }
}

/// On the [`LocalPlayer`] while they play a part: what they were before.
#[derive(Component)]
struct OwnSelf {
    name: String,
    consent: Consent,
    wears: Wears,
    origin: Transform,
}

/// The scene's objects that were added to the local peer.
#[derive(Resource, Default)]
struct Props(Vec<ObjectId>);

/// One step of everyone in the scene, with nothing shown.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct SceneStep;

pub(super) fn plugin(app: &mut App) {
    let playing = resource_exists::<ScenePlayback>;
    let acting = || (act, act_own_part, mirror_props).chain();
    let play = (cast, acting()).chain().run_if(playing);
    let mut step = Schedule::new(SceneStep);
    step.set_executor(SingleThreadedExecutor::new());
    step.add_systems(
        (acting(), super::deliver, crate::peer::step, super::step, super::post).chain(),
    );
    app.init_resource::<Props>().add_schedule(step).add_systems(
        PostUpdate,
        (
            set_speed.before(clock::tick),
            (advance.run_if(playing), strike.run_if(is_over), play)
                .chain()
                .after(HandfastSystems::Track)
                .before(HandfastSystems::Receive),
            seek.run_if(playing).after(HandfastSystems::Receive).before(HandfastSystems::Step),
            keep_color.in_set(HandfastSystems::Show).after(RollCall),
        ),
    );
}

/// A real room does not wait.
fn set_speed(
    playback: Option<Res<ScenePlayback>>,
    room: Option<Res<Room>>,
    mut clock: ResMut<PeerClock>,
) {
    clock.speed =
        playback.map(|it| it.rate()).filter(|&rate| rate != 1.0 && is_alone(room.as_deref()));
}

/// Whether the playback that was cast has gone, or is to start afresh.
fn is_over(playback: Option<Res<ScenePlayback>>, parts: Query<(), With<Part>>) -> bool {
    !parts.is_empty() && playback.is_none_or(|playback| playback.played.is_none())
}

fn strike(
    parts: Query<Entity, With<Part>>,
    mut local: Query<(&mut LocalPlayer, &OwnSelf)>,
    mut props: ResMut<Props>,
    mut peer: ResMut<LocalPeer>,
    mut commands: Commands,
) {
    for entity in parts {
        match local.get_mut(entity).ok() {
            Some((mut local, own)) => {
                local.hands = default();
                peer.set_name(&own.name);
                peer.set_consent(own.consent.clone());
                let mut entity = commands.entity(entity);
                entity.remove::<(Part, OwnSelf)>().insert((own.wears.clone(), own.origin));
            }
            None => commands.entity(entity).despawn(),
        }
    }
    props.0.drain(..).for_each(|id| _ = peer.objects_mut().remove(id));
}

fn advance(mut playback: ResMut<ScenePlayback>, parts: Query<&mut Part>, time: Res<Time<Real>>) {
    let Some(before) = playback.played else { return };
    let seconds = before + playback.rate() * time.delta_secs_f64();
    let end = playback.scene.duration();
    playback.played = Some(seconds.min(end));
    if playback.repeats && seconds > end {
        // Only a new cast forgets what became of the objects.
        playback.played = playback.scene.props().is_empty().then_some(0.0);
        for mut part in parts {
            part.actor = playback.scene.actors()[part.index].clone();
        }
    }
}

/// Winds everyone on towards the playback's goal.
fn seek(world: &mut World) {
    let start = Instant::now();
    let is_alone = is_alone(world.get_resource());
    while start.elapsed() < SEEKING_BUDGET {
        let mut playback = world.resource_mut::<ScenePlayback>();
        let Some((played, goal)) = playback.played.zip(playback.goal) else { return };
        // The last step is longer rather than tiny.
        let is_last = goal - played < 1.5 / FRAME_RATE || !is_alone;
        let next = if is_last { goal } else { played + 1.0 / FRAME_RATE };
        (playback.played, playback.goal) = (Some(next), Some(goal).filter(|_| !is_last));
        if is_alone {
            world.resource_mut::<PeerClock>().skip(next - played);
            world.run_schedule(SceneStep);
        }
    }
}

/// A dancer has one colour on every screen, their own too.
fn keep_color(
    part: Option<Single<&Part, With<LocalPlayer>>>,
    (peer, players): (Res<LocalPeer>, Res<Players>),
    mut figures: Query<&mut Figure>,
    mut had_part: Local<bool>,
) {
    let had_part = std::mem::replace(&mut *had_part, part.is_some());
    let id = part.map(|part| PlayerId(part.index as u64)).or(had_part.then(|| peer.id()));
    let figure = players.get(&peer.id()).and_then(|&it| figures.get_mut(it).ok());
    if let Some((id, figure)) = id.zip(figure) {
        figure.map_unchanged(|figure| &mut figure.color).set_if_neq(color_of(id));
    }
}

fn cast(
    mut playback: ResMut<ScenePlayback>,
    local: Query<(Entity, &Wears, &Transform), With<LocalPlayer>>,
    room: Option<Res<Room>>,
    mut peer: ResMut<LocalPeer>,
    mut props: ResMut<Props>,
    mut commands: Commands,
) {
    if playback.played.is_some() {
        return;
    }
    playback.played = Some(0.0);
    let mut settings = Settings::default();
    // An onlooker takes a seat too.
    let is_crowd = playback.scene.actors().len() >= limits::MESH_PLAYERS;
    if is_crowd {
        settings.network.topology = Topology::Relayed;
        NarrowScreen::narrow(&mut settings);
    }
    let topology = settings.network.topology;
    // Now, since starting again later would lose the scene's objects.
    if (playback.is_seeking() || peer.network_settings().topology != topology)
        && is_alone(room.as_deref())
    {
        peer.restart(topology);
    }
    let own_id = peer.id();
    let id_of =
        |index| if playback.own_part == Some(index) { own_id } else { PlayerId(index as u64) };
    for (index, actor) in playback.scene.actors().iter().enumerate() {
        let theirs = actor.peer(PlayerId(index as u64), settings.clone());
        for prop in theirs.objects().iter().filter(|_| index == 0) {
            let added = peer.objects_mut().add(prop.id(), prop.object().clone(), prop.pose());
            props.0.extend(added.map(|()| prop.id()));
        }
        let screen = is_crowd.then(|| NarrowScreen::new(&playback.scene, actor, id_of));
        let part = (Part { actor: actor.clone(), index, screen }, playback.avatars[index].clone());
        match local.single().ok().filter(|_| playback.own_part == Some(index)) {
            Some((local, wears, &origin)) => {
                let (name, consent) = (peer.name().to_owned(), peer.consent().clone());
                commands.entity(local).insert(OwnSelf {
                    name,
                    consent,
                    wears: wears.clone(),
                    origin,
                });
                peer.set_name(theirs.name());
                peer.set_consent(theirs.consent().clone());
                commands.entity(local).insert(part);
            }
            None => _ = commands.spawn((part, Partner::new(theirs))),
        }
    }
}

fn act(playback: Res<ScenePlayback>, mut cast: Query<(&mut Part, &mut Partner)>) {
    cast.par_iter_mut().for_each(|(mut part, mut partner)| {
        partner.input = part.input(&playback, &mut partner.peer);
    });
}

fn act_own_part(
    playback: Res<ScenePlayback>,
    local: Single<(&mut Part, &mut LocalPlayer, &mut Transform)>,
    mut peer: ResMut<LocalPeer>,
) {
    let (mut part, mut player, mut origin) = local.into_inner();
    let input = part.input(&playback, &mut peer);
    *origin = to_transform(input.origin);
    (player.body, player.hands) = (input.body, input.hands);
    (player.fingers, player.teleport) = (input.fingers, input.teleport);
}

/// Each player of a scene changes the fixed world for themselves, so an onlooker copies the first,
/// who also grants the objects.
fn mirror_props(
    cast: Query<(&Part, &Partner)>,
    playback: Res<ScenePlayback>,
    props: Res<Props>,
    mut peer: ResMut<LocalPeer>,
) {
    let first = cast.iter().find(|(part, _)| part.index == 0 && playback.own_part.is_none());
    let Some((_, first)) = first.filter(|_| !props.0.is_empty()) else { return };
    peer.objects_mut().set_authority(first.peer.id());
    for &id in &props.0 {
        // An object that has been removed needs nothing more.
        _ = mirror(id, first.peer.objects(), peer.objects_mut());
    }
}

fn mirror(id: ObjectId, theirs: &Objects, ours: &mut Objects) -> Result<(), ObjectError> {
    let Some(prop) = theirs.get(id) else { return ours.remove(id) };
    if !prop.object().movable && ours.get(id).is_some_and(|own| own.pose() != prop.pose()) {
        ours.set_motion(id, Motion::at(prop.pose()))?;
    }
    ours.set_enabled(id, prop.is_enabled())
}
