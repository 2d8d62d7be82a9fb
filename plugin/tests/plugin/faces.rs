//! Faces and hair, with someone else in the room.

use bevy::mesh::morph::MeshMorphWeights;
use bevy::prelude::*;
use bevy_handfast::handfast::ik::Isometry;
use bevy_handfast::handfast::sim::Link;
use bevy_handfast::prelude::*;
use bevy_handfast::{Expression, Partner, SimulatedLink};

use crate::doll::{self, Version};
use crate::figures::watch;
use crate::support::*;

/// The local player and a partner, both as the doll.
fn dolls(version: Version) -> (App, Entity) {
    let mut app = without_graphics();
    app.stride(2);
    watch(&mut app);
    let (partner, wears) = (add_partner(&mut app), doll::wears(version));
    app.world_mut().entity_mut(partner).insert(wears.clone());
    app.local().insert(wears);
    app.wait("avatars", |app| app.is_dressed(PARTNER) && app.is_dressed(app.peer().id()));
    (app, partner)
}

fn node<'a>(app: &'a App, player: PlayerId, name: &str) -> EntityRef<'a> {
    app.world().entity(named_nodes(app, app.figure(player).unwrap().id())[name])
}

fn morph(app: &App, player: PlayerId, name: &str) -> f32 {
    let mut parts = node(app, player, name).get::<Children>().unwrap().iter();
    match parts.find_map(|part| app.world().get(part)) {
        Some(MeshMorphWeights::Value { weights }) => weights[0],
        _ => panic!("{name} has no morph target"),
    }
}

fn place_partner(app: &mut App, partner: Entity, origin: Isometry) {
    app.world_mut().get_mut::<Partner>(partner).unwrap().input.origin = origin;
    app.play(1.5);
}

#[test]
fn an_expression_is_drawn_here_at_once_and_there_with_the_pose() {
    for version in [Version::Vrm0, Version::Vrm1] {
        let (mut app, partner) = dolls(version);
        let me = app.peer().id();
        app.insert_resource(SimulatedLink(Link::with_latency(0.5)));
        app.controls().expressions[Expression::Happy] = 0.5;
        app.world_mut().get_mut::<Partner>(partner).unwrap().input.expressions[Expression::Happy] =
            1.0;
        app.play(0.4);
        assert!((morph(&app, me, "ball 2") - 0.4).abs() < 1e-3, "{version:?}");
        assert_eq!(morph(&app, PARTNER, "ball 2"), 0.0);
        app.play(1.0);
        assert!((morph(&app, PARTNER, "ball 2") - 0.8).abs() < 1e-3);
        let seen = &app.world().get::<Partner>(partner).unwrap().peer;
        assert_eq!(seen.player(me).unwrap().expressions[Expression::Happy], 0.5);
    }
}

#[test]
fn eyes_blink_and_follow_a_partner() {
    for version in [Version::Vrm0, Version::Vrm1] {
        let (mut app, partner) = dolls(version);
        let me = app.peer().id();
        let yaw = |app: &App| {
            let [eye, head] = ["leftEye", "head"]
                .map(|it| node(app, me, it).get::<GlobalTransform>().unwrap().rotation());
            (eye * head.inverse()).to_euler(EulerRot::YXZ).0.to_degrees()
        };
        // By default, 90° of gaze turn an eye by 10°.
        for (place, degrees) in [([1.0, 1.0], 5.0), ([-1.0, 1.0], -5.0), ([0.0, -1.0], 0.0)] {
            place_partner(&mut app, partner, Isometry::at(Vec3::new(place[0], 0.0, place[1])));
            assert!((yaw(&app) - degrees).abs() < 0.5, "{version:?}: {}", yaw(&app));
        }
        let lids = Vec::from_iter((0..300).map(|_| {
            app.update();
            morph(&app, me, "head")
        }));
        let shut = lids.iter().filter(|&&it| it > 0.7).count();
        assert!((1..20).contains(&shut) && lids.contains(&0.0), "{version:?}: {shut}");
    }
}

#[test]
fn hair_and_a_skirt_give_way_to_a_partners_hand_and_fall_back() {
    let (mut app, partner) = dolls(Version::Vrm1);
    let (me, away) = (app.peer().id(), Isometry::at(Vec3::X * 3.0));
    for name in ["hair 2", "skirt 2"] {
        let tip = |app: &App| node(app, me, name).get::<GlobalTransform>().unwrap().translation();
        place_partner(&mut app, partner, away);
        let hanging = tip(&app);
        let hand =
            app.peer().player(PARTNER).unwrap().shown[Bone::RightHand].position - away.position;
        place_partner(&mut app, partner, Isometry::at(hanging - hand + Vec3::new(0.05, 0.0, 0.01)));
        assert!(tip(&app).distance(hanging) > 0.02, "{name}: {}", tip(&app) - hanging);
        place_partner(&mut app, partner, away);
        assert!(tip(&app).distance(hanging) < 0.005, "{name}: {}", tip(&app) - hanging);
    }
}
