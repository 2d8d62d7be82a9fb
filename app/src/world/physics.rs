//! Between Handfast's objects and avian. Whoever owns an object simulates it, and on every other
//! screen it is kinematic.

use std::time::Duration;

use avian3d::prelude::*;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_handfast::handfast::interaction::{Geometry, ObjectId, Surface};
use bevy_handfast::prelude::*;
use bevy_handfast::{ObjectState, ObjectVelocity};

use crate::base::Stage;

/// On a slower machine than this, things fall and the player walks in slow motion.
const LONGEST_STEP: Duration = Duration::from_millis(100);
/// Something of ours that is slower than this, in metres a second, disturbs nothing.
const STIRRING: f32 = 0.2;

pub fn plugin(app: &mut App) {
    let before =
        (add_colliders, claim_neighbours, switch_body_type).chain().before(PhysicsSystems::First);
    // A step in every frame leaves nothing to interpolate, and no lag between hand and object.
    app.add_plugins(PhysicsPlugins::new(Update))
        .insert_resource(Time::<Virtual>::from_max_delta(LONGEST_STEP))
        .add_message::<Throw>()
        .configure_sets(Update, PhysicsSystems::First.after(Stage::Move))
        .add_systems(Update, (before.after(Stage::Move), report.after(PhysicsSystems::Last)));
}

/// Gives an object this velocity, in place of the hand's, if it is let go in this frame.
#[derive(Message)]
pub struct Throw {
    pub object: ObjectId,
    pub velocity: Vec3,
}

#[derive(PhysicsLayer, Clone, Copy, Default)]
pub enum Layer {
    /// It stops other things, but not a player.
    #[default]
    Thing,
    /// A player can lean over it, but cannot teleport into it.
    Furniture,
    Wall,
    Floor,
}

/// The walls and floors.
#[derive(SystemParam)]
pub struct Solids<'w, 's> {
    space: SpatialQuery<'w, 's>,
    layers: Query<'w, 's, &'static CollisionLayers>,
}

impl Solids<'_, '_> {
    /// The nearest point on any surface, and whether `point` is behind it.
    pub fn nearest(&self, point: Vec3) -> Option<(Vec3, bool)> {
        let found = self.space.project_point(point, false, &Self::filter())?;
        Some((found.point, found.is_inside))
    }

    /// The height of the first floor below `point`.
    pub fn floor_under(&self, point: Vec3) -> Option<f32> {
        let floors = SpatialQueryFilter::from_mask(Layer::Floor);
        let hit = self.space.cast_ray(point, Dir3::NEG_Y, 1000.0, true, &floors)?;
        Some(point.y - hit.distance)
    }

    /// Where a line first meets something, and whether one could stand there.
    pub fn first_between(&self, from: Vec3, to: Vec3) -> Option<(Vec3, bool)> {
        let (direction, length) = Dir3::new_and_length(to - from).ok()?;
        let hit = self.space.cast_ray(from, direction, length, true, &Self::filter())?;
        let is_floor =
            self.layers.get(hit.entity).is_ok_and(|it| it.memberships.has_all(Layer::Floor));
        Some((from + direction * hit.distance, is_floor && hit.normal.y > 0.7))
    }

    /// Whether a body that stands on `floor` is clear of walls and furniture.
    pub fn has_room(&self, floor: Vec3) -> bool {
        let (body, middle) = (Collider::cylinder(0.22, 1.6), floor + Vec3::Y * 0.9);
        let obstacles = SpatialQueryFilter::from_mask([Layer::Wall, Layer::Furniture]);
        self.space.shape_intersections(&body, middle, Quat::IDENTITY, &obstacles).is_empty()
    }

    fn filter() -> SpatialQueryFilter {
        SpatialQueryFilter::from_mask([Layer::Wall, Layer::Floor])
    }
}

fn add_colliders(fresh: Query<(Entity, &Grabbable), Added<Grabbable>>, mut commands: Commands) {
    for (entity, Grabbable { object, .. }) in fresh.iter().filter(|(_, it)| it.object.physics) {
        let (collider, bounce) = match *object.shape.geometry() {
            Geometry::Capsule { radius, length } => (Collider::capsule(radius, length), 0.2),
            Geometry::Cuboid { size } => (Collider::cuboid(size.x, size.y, size.z), 0.1),
            ref round => (Collider::sphere(round.bounding_radius()), 0.6),
        };
        let bounce = Restitution::new(bounce).with_combine_rule(CoefficientCombine::Max);
        commands.entity(entity).try_insert((
            RigidBody::Kinematic,
            collider,
            bounce,
            AngularDamping(2.5),
        ));
    }
}

/// What lies still becomes ours just before something of ours strikes it or is pulled from under
/// it, since a kinematic body would not give way.
fn claim_neighbours(
    objects: Query<(&ObjectState, &Grabbable, &Transform, &ObjectVelocity), With<RigidBody>>,
    time: Res<Time>,
    mut peer: ResMut<LocalPeer>,
    mut last_places: Local<Vec<Vec3>>,
) {
    let me = Some(peer.id());
    let radius = |it: &Grabbable| it.object.shape.geometry().bounding_radius();
    for (state, mover, place, velocity) in &objects {
        let speed = velocity.linear.length();
        if state.owner != me || !(state.is_held || speed > STIRRING) {
            continue;
        }
        let reach = radius(mover) + 0.02 + 3.0 * speed * time.delta_secs();
        for (other, shape, at, _) in objects.iter().filter(|(it, ..)| it.owner != me && !it.is_held)
        {
            let gap = shape
                .object
                .shape
                .distance(bevy_handfast::to_isometry(at).local(place.translation));
            if gap < reach && last_places.contains(&at.translation) {
                // One that cannot be had stays as it is.
                _ = peer.objects_mut().claim(other.id);
            }
        }
    }
    last_places.clear();
    last_places.extend(objects.iter().map(|(_, _, place, _)| place.translation));
}

fn switch_body_type(
    objects: Query<(Entity, &ObjectState, &ObjectVelocity, &RigidBody)>,
    mut throws: MessageReader<Throw>,
    mut thrown: Local<Option<(ObjectId, Vec3)>>,
    mut commands: Commands,
) {
    // The hand opens later in the frame of the throw, so its object comes free in the next.
    let throw =
        std::mem::replace(&mut *thrown, throws.read().last().map(|it| (it.object, it.velocity)));
    for (entity, state, velocity, body) in &objects {
        let (body, linear, angular) = match (state.is_simulated, body.is_dynamic()) {
            (true, false) => {
                let linear =
                    throw.filter(|&(id, _)| id == state.id).map_or(velocity.linear, |(_, it)| it);
                (RigidBody::Dynamic, linear, velocity.angular)
            }
            (false, true) => (RigidBody::Kinematic, Vec3::ZERO, Vec3::ZERO),
            _ => continue,
        };
        commands.entity(entity).remove::<Sleeping>().insert((
            body,
            LinearVelocity(linear),
            AngularVelocity(angular),
        ));
    }
}

fn report(
    objects: Query<(
        &ObjectState,
        &LinearVelocity,
        &AngularVelocity,
        Has<Sleeping>,
        &mut ObjectVelocity,
    )>,
) {
    for (state, linear, angular, is_asleep, mut velocity) in objects {
        if state.is_simulated {
            let moving = ObjectVelocity { linear: linear.0, angular: angular.0 };
            velocity.set_if_neq(if is_asleep { default() } else { moving });
        }
    }
}
