//! The log of what happens in the room.

use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;
use bevy_handfast::ObjectVelocity;
use bevy_handfast::handfast::Peer;
use bevy_handfast::handfast::interaction::Grip;
use bevy_handfast::prelude::*;

use crate::base::Shaders;
use crate::base::players::name_of;

/// What sinks faster than this many metres a second is falling.
const FALLING: f32 = 1.0;

pub fn plugin(app: &mut App) {
    app.add_systems(Last, (readiness, holds, landings));
}

fn readiness(shaders: Res<Shaders>, mut was_ready: Local<bool>) {
    if shaders.are_ready() && !std::mem::replace(&mut *was_ready, true) {
        info!("Ready");
    }
}

fn holds(
    peer: Res<LocalPeer>,
    mut grabs: MessageReader<Grabbed>,
    mut releases: MessageReader<Released>,
    mut touches: MessageReader<Touched>,
) {
    for Released(grip, why) in releases.read() {
        info!("{} ({why:?})", describe(&peer, grip, "let go of"));
    }
    grabs.read().for_each(|Grabbed(grip)| info!("{}", describe(&peer, grip, "took")));
    for Touched(grip) in touches.read().filter(|it| it.0.target.player().is_some()) {
        info!("{}", describe(&peer, grip, "touched"));
    }
}

fn describe(peer: &Peer, grip: &Grip, verb: &str) -> String {
    let target = match grip.target {
        Target::Body(player, bone) => format!("{}'s {bone}", name_of(peer, player)),
        Target::Object(id) => {
            format!("{:?}", peer.objects().get(id).map_or("", |it| &it.object().label))
        }
    };
    format!("{}'s {} hand {verb} {target}", name_of(peer, grip.player), grip.side.name())
}

/// Of the objects that this peer simulates.
fn landings(
    objects: Query<(Entity, &Grabbable, &ObjectVelocity, &Transform)>,
    mut falling: Local<EntityHashSet>,
) {
    for (entity, Grabbable { object, .. }, velocity, place) in objects {
        if velocity.linear.y < -FALLING {
            falling.insert(entity);
        } else if falling.remove(&entity) {
            let Vec3 { x, y, z } = place.translation;
            info!("{:?} landed at ({x:.1}, {y:.1}, {z:.1})", object.label);
        }
    }
}
