//! Attractors and grabbables.

use bevy::prelude::*;
use bevy_handfast::handfast::ik::Isometry;
use bevy_handfast::handfast::scene::Scene;
use bevy_handfast::prelude::*;
use bevy_handfast::{ObjectEntities, ObjectState, ObjectVelocity, Partner, ScenePlayback};

use crate::support::*;

fn ball() -> Shape {
    Shape::sphere(0.05).unwrap()
}

/// Something that touches the right palm, which then closes.
fn take_hold(thing: impl Bundle) -> (App, Entity) {
    let mut app = bare(undrawn());
    app.controls().body = Body::Pose(t_pose());
    app.update();
    let place = app.palm(app.peer().id(), Side::Right).position - Vec3::Y * 0.05;
    let thing = app.world_mut().spawn((thing, Transform::from_translation(place))).id();
    app.play(0.2);
    app.controls().hands[Side::Right] = HandInput::CLOSED;
    app.play(0.5);
    assert!(app.world().get::<ObjectState>(thing).unwrap().is_held);
    (app, thing)
}

fn place(app: &App, entity: Entity) -> Vec3 {
    app.world().get::<Transform>(entity).unwrap().translation
}

#[test]
fn a_grabbable_is_carried_thrown_and_left_to_the_apps_physics() {
    let (mut app, ball) = take_hold(Grabbable::new("ball", ball()).with_physics());
    for _ in 0..30 {
        let mut pose = match &app.controls().body {
            Body::Pose(pose) => pose.clone(),
            _ => unreachable!(),
        };
        pose.transform(Isometry::at(Vec3::Z * 2.0 * FRAME.as_secs_f32()));
        app.controls().body = Body::Pose(pose);
        app.update();
    }
    assert!((place(&app, ball).z - 0.65).abs() < 0.05, "{}", place(&app, ball));

    app.controls().hands[Side::Right] = HandInput::OPEN;
    app.update();
    let state = *app.world().get::<ObjectState>(ball).unwrap();
    let throw = app.world().get::<ObjectVelocity>(ball).unwrap().linear;
    assert!(state.is_simulated && throw.distance(Vec3::Z * 2.0) < 0.7, "{state:?} {throw}");

    app.world_mut().entity_mut(ball).insert(Transform::from_xyz(3.0, 0.05, 3.0));
    app.update();
    assert_eq!(app.peer().objects().get(state.id).unwrap().pose().position, place(&app, ball));
    assert_eq!(place(&app, ball).x, 3.0);
}

#[test]
fn a_hand_follows_an_attractor_whose_parent_moves() {
    let (mut app, rail) = take_hold(Attractor::new("rail", ball()));
    let before = app.palm(app.peer().id(), Side::Right).position;
    app.world_mut().spawn(Transform::from_xyz(0.2, 0.0, 0.1)).add_child(rail);
    app.play(0.5);
    let moved = app.palm(app.peer().id(), Side::Right).position - before;
    assert!(moved.distance(Vec3::new(0.2, 0.0, 0.1)) < 0.01, "{moved}");
}

#[test]
fn pulling_on_a_rung_lifts_the_origin() {
    let (mut app, _) = take_hold(Attractor::new("rung", ball()).climbable());
    let mut lowered = t_pose();
    lowered.transform(Isometry::at(Vec3::NEG_Y * 0.2));
    app.controls().body = Body::Pose(lowered);
    app.play(0.5);
    let origin = app.local().id();
    assert!((place(&app, origin).y - 0.2).abs() < 0.01, "{}", place(&app, origin));
}

#[test]
fn spawned_objects_come_and_go_on_both_sides() {
    let mut app = bare(undrawn());
    let partner = add_partner(&mut app);
    let mine = app.world_mut().spawn(Grabbable::spawned("mug", ball())).id();
    let mut them = app.world_mut().get_mut::<Partner>(partner).unwrap();
    let theirs =
        them.peer.objects_mut().spawn(Object::movable(ball()), Isometry::at(Vec3::X)).unwrap();
    app.play(1.0);
    let entity = app.world().resource::<ObjectEntities>()[&theirs];
    assert!(place(&app, entity).distance(Vec3::X) < 1e-3);
    assert_eq!(app.world().get::<ObjectState>(entity).unwrap().owner, Some(PARTNER));

    app.world_mut().despawn(mine);
    let mut them = app.world_mut().get_mut::<Partner>(partner).unwrap();
    assert_eq!(them.peer.objects().iter().count(), 2);
    them.peer.objects_mut().delete(theirs).unwrap();
    app.play(1.0);
    assert!(app.world().get_entity(entity).is_err());
    assert_eq!(app.world().get::<Partner>(partner).unwrap().peer.objects().iter().count(), 0);
}

#[test]
fn a_repeated_name_is_a_problem_once() {
    let mut app = bare(undrawn());
    let twins = [(); 2].map(|()| app.world_mut().spawn(Attractor::new("rail", ball())).id());
    app.play(0.1);
    assert!(matches!(app.take()[..], [Problem::Object { entity, .. }] if entity == twins[1]));
    app.world_mut().despawn(twins[1]);
    assert_eq!(app.peer().objects().iter().count(), 1);
}

#[test]
fn a_scenes_objects_are_entities_while_it_plays() {
    let text = "[[player]]\nname = 'a'\ndance = 'lead'\n\
        [[object]]\nname = 'box'\nshape = 'sphere'\nradius = 0.1\nmovable = true";
    let mut app = bare(undrawn());
    app.insert_resource(ScenePlayback::new(Scene::parse("box.toml", text).unwrap()).repeating());
    let labels = |app: &mut App| -> Vec<String> {
        let mut query = app.world_mut().query::<&Grabbable>();
        query.iter(app.world()).map(|it| it.object.label.clone()).collect()
    };
    app.stride(20);
    app.play(20.0);
    assert_eq!(labels(&mut app), ["box"]);
    app.world_mut().remove_resource::<ScenePlayback>();
    app.play(0.1);
    assert!(labels(&mut app).is_empty());
}
