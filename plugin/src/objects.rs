//! Entities that hands can hold.

use std::collections::BTreeMap;

use bevy::prelude::*;
use handfast::PlayerId;
use handfast::ik::Isometry;
use handfast::interaction::{Motion, Object, ObjectError, ObjectId, ObjectView, Objects, Shape};

use crate::{
    HandfastSystems, LocalPeer, LocalPlayer, Problem, schedule, to_isometry, to_transform,
};

/// Lets hands hold each other, [`Attractor`]s and [`Grabbable`]s, and lets the player climb
/// or be led by the hand.
pub struct InteractionPlugin;

impl Plugin for InteractionPlugin {
    fn build(&self, app: &mut App) {
        let running = schedule::start(app, |running| &mut running.interaction);
        let put_in =
            (follow_restart, add_attractors, add_grabbables, move_attractors, move_grabbables);
        let take_out = (follow_peer, show_objects).chain();
        app.init_resource::<ObjectEntities>().add_observer(forget).add_systems(
            PostUpdate,
            (
                move_origin.run_if(running).before(HandfastSystems::Track),
                put_in.chain().in_set(HandfastSystems::Receive).after(crate::network::Door),
                take_out.in_set(HandfastSystems::Show),
            ),
        );
    }
}

/// A rail, a wall or a rung: the hand follows it, wherever its transform or its parents' put it.
///
/// It is read once, when it is added. Scale is ignored.
#[derive(Component, Clone, Debug)]
#[require(Transform)]
#[non_exhaustive]
pub struct Attractor {
    /// The same on every peer.
    pub id: ObjectId,
    /// Its shape, range and strength, and whether it can be climbed.
    pub object: Object,
}

impl Attractor {
    /// A part of the world that every peer spawns under this `name`, which nothing else has.
    pub fn new(name: &str, shape: Shape) -> Self {
        let mut object = Object::fixed(shape);
        object.label = name.to_owned();
        Self { id: id_of(name), object }
    }

    /// The same, but a hand on it moves the [`LocalPlayer`].
    pub fn climbable(mut self) -> Self {
        self.object.climbable = true;
        self
    }
}

/// Something to pick up. Give it no parent: its `Transform` is set in world space.
///
/// It is read once, when it is added. While [`ObjectState::is_simulated`], your physics may move
/// it. Objects that other players spawn come as entities with this and no mesh.
#[derive(Component, Clone, Debug)]
#[require(Transform, Visibility, ObjectVelocity)]
#[non_exhaustive]
pub struct Grabbable {
    /// The id that a part of the world has on every peer. Without one, it is spawned for everyone
    /// under a new id, and despawning it deletes it for everyone.
    pub id: Option<ObjectId>,
    /// Its shape and rules.
    pub object: Object,
}

impl Grabbable {
    /// A part of the world that every peer spawns under this `name`, which nothing else has.
    pub fn new(name: &str, shape: Shape) -> Self {
        Self { id: Some(id_of(name)), ..Self::spawned(name, shape) }
    }

    /// A new object for everyone in the room, who can tell what to draw by its `label`.
    pub fn spawned(label: &str, shape: Shape) -> Self {
        let mut object = Object::movable(shape);
        object.label = label.to_owned();
        Self { id: None, object }
    }

    /// The same, but your physics moves it once it is let go.
    pub fn with_physics(mut self) -> Self {
        self.object.physics = true;
        self
    }
}

/// FNV-1a, which unlike the standard hashers is the same in every build.
fn id_of(name: &str) -> ObjectId {
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    ObjectId(name.bytes().fold(0xcbf2_9ce4_8422_2325, mix))
}

/// What has become of an [`Attractor`] or a [`Grabbable`].
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ObjectState {
    /// Its id in [`Target::Object`](handfast::Target::Object) and [`Objects`].
    pub id: ObjectId,
    /// Nobody, until it is first grabbed or claimed.
    pub owner: Option<PlayerId>,
    /// Whether anyone's closed hand is on it.
    pub is_held: bool,
    /// Whether it is ours and in nobody's hand, so that its `Transform` and [`ObjectVelocity`] are
    /// read and sent. Otherwise they are written: make its body kinematic.
    pub is_simulated: bool,
}

impl ObjectState {
    fn of(view: ObjectView) -> Self {
        let is_simulated = view.simulated().is_some();
        Self { id: view.id(), owner: view.owner(), is_held: view.is_held(), is_simulated }
    }
}

/// Of a [`Grabbable`], in world space. When it becomes simulated, this is the throw.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct ObjectVelocity {
    /// In metres a second.
    pub linear: Vec3,
    /// Its axis, times radians a second.
    pub angular: Vec3,
}

/// The entity of each object.
#[derive(Resource, Debug, Default, Deref)]
pub struct ObjectEntities(BTreeMap<ObjectId, Entity>);

/// The app spawned this entity, and it has been offered to the peer at this pose.
#[derive(Component)]
struct Home(Isometry);

fn move_origin(mut origin: Single<&mut Transform, With<LocalPlayer>>, peer: Res<LocalPeer>) {
    if let Some(shift) = peer.climb().or(peer.pull()) {
        origin.translation += shift;
    }
}

/// In a new room the world's objects start again from home. Spawned ones stay behind.
fn follow_restart(
    peer: Res<LocalPeer>,
    mut entities: ResMut<ObjectEntities>,
    mut homes: Query<(&Home, &Grabbable, &mut Transform)>,
    attractors: Query<(), (With<Attractor>, With<Home>)>,
    mut restarts: Local<u32>,
    mut commands: Commands,
) {
    if std::mem::replace(&mut *restarts, peer.restarts) == peer.restarts {
        return;
    }
    for entity in std::mem::take(&mut entities.0).into_values() {
        match homes.get_mut(entity) {
            Ok((home, Grabbable { id: Some(_), .. }, mut at)) => *at = to_transform(home.0),
            _ if attractors.contains(entity) => {}
            _ => commands.entity(entity).try_despawn(),
        }
        commands.entity(entity).try_remove::<(Home, ObjectState)>();
    }
}

type Fresh = (Without<Home>, Without<ObjectState>);

fn add_attractors(
    fresh: Query<(Entity, &Attractor), Fresh>,
    places: TransformHelper,
    mut register: Register,
) {
    for (entity, Attractor { id, object }) in &fresh {
        register.add(entity, Some(*id), object, world_pose(&places, entity));
    }
}

fn add_grabbables(fresh: Query<(Entity, &Grabbable, &Transform), Fresh>, mut register: Register) {
    for (entity, Grabbable { id, object }, transform) in &fresh {
        register.add(entity, *id, object, to_isometry(transform));
    }
}

#[derive(bevy::ecs::system::SystemParam)]
struct Register<'w, 's> {
    peer: ResMut<'w, LocalPeer>,
    entities: ResMut<'w, ObjectEntities>,
    commands: Commands<'w, 's>,
}

impl Register<'_, '_> {
    fn add(&mut self, entity: Entity, id: Option<ObjectId>, object: &Object, pose: Isometry) {
        self.commands.entity(entity).insert(Home(pose));
        let objects = self.peer.objects_mut();
        let added = match id {
            Some(id) => objects.add(id, object.clone(), pose).map(|()| id),
            None => objects.spawn(object.clone(), pose),
        };
        match added.and_then(|id| objects.get(id).ok_or(ObjectError::Unknown(id))) {
            Ok(view) => {
                self.entities.0.insert(view.id(), entity);
                self.commands.entity(entity).insert(ObjectState::of(view));
            }
            Err(cause) => _ = self.commands.write_message(Problem::Object { entity, cause }),
        }
    }
}

/// A `GlobalTransform` would be that of the last frame.
fn world_pose(places: &TransformHelper, entity: Entity) -> Isometry {
    to_isometry(&places.compute_global_transform(entity).unwrap_or_default().compute_transform())
}

fn move_attractors(
    attractors: Query<(Entity, &ObjectState, &mut Home), With<Attractor>>,
    places: TransformHelper,
    mut peer: ResMut<LocalPeer>,
) {
    for (entity, state, mut home) in attractors {
        let pose = world_pose(&places, entity);
        if std::mem::replace(&mut home.0, pose) != pose {
            set_motion(peer.objects_mut(), state.id, Motion::at(pose));
        }
    }
}

fn move_grabbables(
    moved: Query<(&ObjectState, Ref<Transform>, Ref<ObjectVelocity>)>,
    mut peer: ResMut<LocalPeer>,
) {
    for (state, transform, velocity) in &moved {
        if state.is_simulated && (transform.is_changed() || velocity.is_changed()) {
            let ObjectVelocity { linear, angular } = *velocity;
            let motion = Motion { pose: to_isometry(&transform), velocity: linear, spin: angular };
            set_motion(peer.objects_mut(), state.id, motion);
        }
    }
}

/// After a refusal the object stays where the peer has it, and its entity is put back there.
fn set_motion(objects: &mut Objects, id: ObjectId, motion: Motion) {
    if let Err(cause @ ObjectError::Invalid(_)) = objects.set_motion(id, motion) {
        warn_once!("An object was not moved: {cause}");
    }
}

/// Objects also come and go by other players' doing, and through [`LocalPeer`].
fn follow_peer(peer: Res<LocalPeer>, mut entities: ResMut<ObjectEntities>, mut commands: Commands) {
    let objects = peer.objects();
    for (_, entity) in entities.0.extract_if(.., |&id, _| objects.get(id).is_none()) {
        commands.entity(entity).try_despawn();
    }
    for view in objects.iter() {
        entities.0.entry(view.id()).or_insert_with(|| {
            let (id, object) = (view.id(), view.object().clone());
            let mut entity = commands.spawn((ObjectState::of(view), to_transform(view.pose())));
            match object.movable {
                true => entity.insert(Grabbable { id: Some(id), object }).id(),
                false => entity.insert((Attractor { id, object }, Visibility::default())).id(),
            }
        });
    }
}

fn show_objects(
    peer: Res<LocalPeer>,
    objects: Query<(&mut ObjectState, &mut Transform, Option<&mut ObjectVelocity>, Has<Home>)>,
) {
    for (mut state, mut transform, velocity, is_the_apps) in objects {
        let Some(view) = peer.objects().get(state.id) else { continue };
        state.set_if_neq(ObjectState::of(view));
        if is_the_apps && velocity.is_none() {
            continue;
        }
        let motion = view.simulated().unwrap_or(Motion::at(view.pose()));
        let stretches = view.object().two_handed_scale.is_some();
        let scale = if stretches { Vec3::splat(view.scale()) } else { transform.scale };
        let shown = to_transform(motion.pose).with_scale(scale);
        // A rotation comes back normalised, and writing that would wake a sleeping body for ever.
        if !(shown.translation == transform.translation
            && shown.scale == transform.scale
            && shown.rotation.abs_diff_eq(transform.rotation, 1e-6))
        {
            *transform = shown;
        }
        if let Some(mut velocity) = velocity {
            velocity.set_if_neq(ObjectVelocity { linear: motion.velocity, angular: motion.spin });
        }
    }
}

fn forget(
    removed: On<Remove, (Attractor, Grabbable)>,
    states: Query<&ObjectState>,
    mut entities: ResMut<ObjectEntities>,
    mut peer: ResMut<LocalPeer>,
    mut commands: Commands,
) {
    let entity = removed.entity;
    commands.entity(entity).try_remove::<(Home, ObjectState)>();
    let Ok(&ObjectState { id, .. }) = states.get(entity) else { return };
    if entities.get(&id) == Some(&entity) {
        entities.0.remove(&id);
        let objects = peer.objects_mut();
        if let Err(cause) = objects.remove(id).or_else(|_| objects.delete(id)) {
            commands.write_message(Problem::Object { entity, cause });
        }
    }
}
