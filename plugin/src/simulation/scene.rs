//! Playing a scene file, with a [`Partner`] for each of its players.

use bevy::prelude::*;
use handfast::interaction::{Motion, ObjectError, ObjectId, Objects};
use handfast::scene::{Actor, Scene, SceneFault};
use handfast::{PlayerId, Settings};

use super::Partner;
use crate::{HandfastSystems, LocalPeer, LocalPlayer, Wears, to_transform};

/// Insert this to play a scene over the [`SimulatedLink`](super::SimulatedLink), and remove it to
/// send its players away. The local player looks on, unless they [play a part](Self::played_as).
///
/// The scene's objects become entities with a [`Grabbable`](crate::Grabbable) or an
/// [`Attractor`](crate::Attractor), and no mesh.
#[derive(Resource)]
pub struct ScenePlayback {
    scene: Scene,
    /// The local player's place among the scene's.
    own_part: Option<usize>,
    repeats: bool,
    /// `None` until the first frame.
    seconds: Option<f64>,
}

impl ScenePlayback {
    /// Plays `scene` once, and then holds its last frame.
    pub fn new(scene: Scene) -> Self {
        Self { scene, own_part: None, repeats: false, seconds: None }
    }

    /// Starts again whenever it ends.
    pub fn repeating(self) -> Self {
        Self { repeats: true, ..self }
    }

    /// Lets the scene move the [`LocalPlayer`] as the player of this name, so that the screen is
    /// theirs. It takes that player's name, avatar and consent.
    pub fn played_as(self, name: &str) -> Result<Self, SceneFault> {
        let name = self.scene.actor(name)?.name();
        let own_part = self.scene.actors().iter().position(|actor| actor.name() == name);
        Ok(Self { own_part, ..self })
    }

    /// The scene.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// How far into it the players are, in seconds.
    pub fn seconds(&self) -> f64 {
        self.seconds.unwrap_or(0.0)
    }
}

/// On a [`Partner`] or the [`LocalPlayer`].
#[derive(Component)]
struct Part {
    actor: Actor,
    index: usize,
}

/// The scene's objects that were added to the local peer.
#[derive(Resource, Default)]
struct Props(Vec<ObjectId>);

pub(super) fn plugin(app: &mut App) {
    let playing = resource_exists::<ScenePlayback>;
    let play = (cast, act, act_own_part, mirror_props).chain().run_if(playing);
    app.init_resource::<Props>().add_systems(
        PostUpdate,
        (advance.run_if(playing), strike.run_if(is_over), play)
            .chain()
            .after(HandfastSystems::Track)
            .before(HandfastSystems::Receive),
    );
}

/// Whether the playback that was cast has gone, or is to start afresh.
fn is_over(playback: Option<Res<ScenePlayback>>, parts: Query<(), With<Part>>) -> bool {
    !parts.is_empty() && playback.is_none_or(|playback| playback.seconds.is_none())
}

fn strike(
    parts: Query<(Entity, Option<&mut LocalPlayer>), With<Part>>,
    mut props: ResMut<Props>,
    mut peer: ResMut<LocalPeer>,
    mut commands: Commands,
) {
    for (entity, local) in parts {
        match local {
            Some(mut local) => {
                local.hands = default();
                commands.entity(entity).remove::<Part>();
            }
            None => commands.entity(entity).despawn(),
        }
    }
    props.0.drain(..).for_each(|id| _ = peer.objects_mut().remove(id));
}

fn advance(mut playback: ResMut<ScenePlayback>, parts: Query<&mut Part>, time: Res<Time<Real>>) {
    let Some(before) = playback.seconds else { return };
    let (seconds, end) = (before + time.delta_secs_f64(), playback.scene.duration());
    playback.seconds = Some(seconds.min(end));
    if playback.repeats && seconds > end {
        // Only a new cast forgets what became of the objects.
        playback.seconds = playback.scene.props().is_empty().then_some(0.0);
        for mut part in parts {
            part.actor = playback.scene.actors()[part.index].clone();
        }
    }
}

fn cast(
    mut playback: ResMut<ScenePlayback>,
    local: Option<Single<Entity, With<LocalPlayer>>>,
    mut peer: ResMut<LocalPeer>,
    mut props: ResMut<Props>,
    mut commands: Commands,
) {
    if playback.seconds.is_some() {
        return;
    }
    playback.seconds = Some(0.0);
    for (index, actor) in playback.scene.actors().iter().enumerate() {
        let theirs = actor.peer(PlayerId(index as u64), Settings::default());
        for prop in theirs.objects().iter().filter(|_| index == 0) {
            let added = peer.objects_mut().add(prop.id(), prop.object().clone(), prop.pose());
            props.0.extend(added.map(|()| prop.id()));
        }
        let part = (Part { actor: actor.clone(), index }, Wears::new(actor.avatar().clone()));
        match local.as_deref().filter(|_| playback.own_part == Some(index)) {
            Some(&local) => {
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
        partner.input = part.actor.input(playback.seconds(), &mut partner.peer);
    });
}

fn act_own_part(
    playback: Res<ScenePlayback>,
    local: Single<(&mut Part, &mut LocalPlayer, &mut Transform)>,
    mut peer: ResMut<LocalPeer>,
) {
    let (mut part, mut player, mut origin) = local.into_inner();
    let input = part.actor.input(playback.seconds(), &mut peer);
    *origin = to_transform(input.origin);
    (player.body, player.hands) = (input.body, input.hands);
    (player.fingers, player.teleport) = (input.fingers, input.teleport);
}

/// Each player of a scene changes the fixed world for themselves, so an onlooker copies one of them.
fn mirror_props(
    cast: Query<(&Part, &Partner)>,
    playback: Res<ScenePlayback>,
    props: Res<Props>,
    mut peer: ResMut<LocalPeer>,
) {
    let first = cast.iter().find(|(part, _)| part.index == 0 && playback.own_part.is_none());
    let Some((_, first)) = first else { return };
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
