//! What Bevy is given to draw.

use std::collections::BTreeMap;

use bevy::camera::visibility::RenderLayers;
use bevy::prelude::*;
use bevy_handfast::handfast::avatars::{Avatar, Options};
use bevy_handfast::handfast::scene::Scene;
use bevy_handfast::handfast::sim::Link;
use bevy_handfast::prelude::*;
use bevy_handfast::{
    FigureBones, FigurePose, ScenePlayback, SimulatedLink, THIRD_PERSON_LAYER, Wears,
};

use crate::support::*;

const LEAD: PlayerId = PlayerId(0);

/// The built-in dance from the follow's side, with both in this avatar.
pub fn dance(app: &mut App, avatar: Option<&str>) {
    let line = avatar.map_or(String::new(), |name| format!("avatar = {:?}\n", avatar_file(name)));
    let text = include_str!("../../../src/scene/demo.toml")
        .replace("dance = ", &format!("{line}dance = "));
    let playback = ScenePlayback::new(Scene::parse("dance.toml", &text).unwrap());
    app.insert_resource(SimulatedLink(Link::with_latency(0.3)));
    app.insert_resource(playback.repeating().played_as("follow").unwrap());
    app.update();
    let everyone = [app.peer().id(), LEAD];
    app.wait("dancers", |app| {
        everyone
            .iter()
            .all(|&id| app.peer().player(id).is_some() && app.is_dressed(id) == avatar.is_some())
    });
}

/// A camera that has everything near the origin in view.
pub fn watch(app: &mut App) -> Entity {
    let lens = OrthographicProjection {
        area: Rect::new(-4.0, -4.0, 4.0, 4.0),
        ..OrthographicProjection::default_3d()
    };
    let camera =
        (Camera3d::default(), Projection::Orthographic(lens), Transform::from_xyz(0.0, 0.0, 9.0));
    app.world_mut().spawn(camera).id()
}

/// The furthest that a drawn bone is from the shown pose in some seconds of the dance, in metres.
/// A bone is also compared 10 cm from its joint, by how it has turned since the first frame.
fn worst_error(avatar: Option<&str>) -> f32 {
    let mut app = without_graphics();
    app.stride(4);
    watch(&mut app);
    dance(&mut app, avatar);
    app.play(0.2);
    let (mut worst, mut turns) = (0f32, BTreeMap::new());
    for _ in 0..40 {
        app.update();
        for player in app.peer().players() {
            for bone in Bone::ALL.into_iter().filter(|&bone| player.skeleton.has(bone)) {
                let (drawn, shown) = (app.drawn(player.id, bone).unwrap(), player.shown[bone]);
                worst = worst.max(drawn.translation().distance(shown.position));
                let turn = shown.rotation.inverse() * drawn.rotation();
                let first = *turns.entry((player.id, bone)).or_insert(turn);
                if bone.side().is_some() || bone == Bone::Head {
                    worst = worst.max(0.1 * 2.0 * (first.inverse() * turn).xyz().length());
                }
            }
        }
    }
    assert!(app.peer().own_holds().iter().any(|state| state.hold.held().is_some()));
    worst
}

#[test]
fn the_mannequins_bones_are_on_the_shown_pose_in_the_same_frame() {
    assert!(worst_error(None) < 1e-3);
}

#[test]
#[ignore = "needs ../shared/data"]
fn every_avatars_bones_are_on_the_shown_pose_in_the_same_frame() {
    let mut tried = 0;
    for file in avatar_file("").read_dir().unwrap().map(Result::unwrap) {
        if Avatar::open(file.path(), &Options::default()).is_ok_and(|it| it.model().is_some()) {
            let error = worst_error(file.file_name().to_str());
            println!("{:?}: {:.4} mm", file.file_name(), error * 1e3);
            assert!(error < 1e-3);
            tried += 1;
        }
    }
    assert!(tried >= 7, "{tried}");
}

#[test]
fn a_broken_avatar_is_a_problem_and_the_mannequin_stays() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("torn.vrm"), b"glTF\x02\0\0\0").unwrap();
    let mut app = without_graphics();
    for name in ["torn.vrm", "missing.glb"] {
        app.local().insert(AvatarFile::new(folder.path().join(name)));
        app.wait("problem", |app| {
            matches!(&app.take()[..], [Problem::Avatar { reason, .. }] if reason.contains(name))
        });
        assert!(app.drawn(app.peer().id(), Bone::Head).unwrap().translation().y > 1.4);
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn an_avatar_whose_texture_is_broken_is_a_problem() {
    let mut bytes = std::fs::read(avatar_file("cool-banana.vrm")).unwrap();
    while let Some(at) = bytes.windows(4).position(|word| word == b"IDAT") {
        bytes[at..at + 4].copy_from_slice(b"JUNK");
    }
    let mut app = without_graphics();
    app.local()
        .insert(Wears::new(Avatar::from_bytes("torn", &bytes, &Options::default()).unwrap()));
    app.wait("problem", |app| matches!(app.take()[..], [Problem::Avatar { .. }]));
    assert!(!app.is_dressed(app.peer().id()));
}

#[test]
#[ignore = "needs ../shared/data"]
fn changing_avatars_in_haste_leaves_nothing_behind() {
    let mut app = without_graphics();
    let count = |app: &mut App| {
        app.play(0.1);
        let meshes = app.world().resource::<Assets<Mesh>>().len();
        (app.world_mut().query::<&Transform>().iter(app.world()).count(), meshes)
    };
    let open = |name| Wears::new(Avatar::open(avatar_file(name), &Options::default()).unwrap());
    let mut counts = Vec::new();
    for _ in 0..2 {
        for name in ["human-male.vrm", "cesium-man.glb", "godette.vrm"] {
            app.local().insert(open(name));
            app.update();
        }
        app.wait("avatar", |app| app.is_dressed(app.peer().id()));
        app.local().insert(Wears::default());
        app.play(1.0);
        counts.push(count(&mut app));
    }
    assert_eq!(counts[0], counts[1]);
}

#[test]
#[ignore = "needs ../shared/data"]
fn hair_swings_and_does_not_fly() {
    let mut app = without_graphics();
    watch(&mut app);
    dance(&mut app, Some("godette.vrm"));
    let turns = |app: &mut App| -> BTreeMap<Entity, Quat> {
        let bones = app.figure(LEAD).unwrap().get::<FigureBones>().unwrap();
        let head = bones.get(Bone::Head).unwrap();
        let mut nodes = app.world_mut().query::<&Children>();
        let nodes = nodes.query(app.world());
        let is_hair = |&node: &Entity| {
            app.world().get::<Name>(node).is_some_and(|name| name.to_lowercase().contains("hair"))
        };
        let hair = nodes.iter_descendants(head).filter(is_hair);
        hair.map(|node| (node, app.world().get::<Transform>(node).unwrap().rotation)).collect()
    };
    let before = turns(&mut app);
    app.stride(3);
    app.play(1.5);
    let swings: Vec<f32> =
        turns(&mut app).iter().map(|(node, turn)| turn.angle_between(before[node])).collect();
    assert!(swings.iter().any(|&it| it > 0.005) && swings.iter().all(|&it| it < 1.0), "{swings:?}");
}

#[test]
fn only_the_wearers_own_camera_misses_their_head() {
    let mut app = without_graphics();
    let (mirror, eyes) = (watch(&mut app), watch(&mut app));
    app.world_mut().entity_mut(eyes).insert(FirstPerson);
    add_partner(&mut app);
    app.wait("partner", |app| app.drawn(PARTNER, Bone::Head).is_some());
    let head = RenderLayers::layer(THIRD_PERSON_LAYER);
    let sees_head = |camera| app.world().get::<RenderLayers>(camera).unwrap().intersects(&head);
    assert_eq!((sees_head(mirror), sees_head(eyes)), (true, false));
    let mut meshes = app.world_mut().query_filtered::<&RenderLayers, With<Mesh3d>>();
    assert_eq!(meshes.iter(app.world()).collect::<Vec<_>>(), [&head]);
}

#[test]
fn a_figure_out_of_view_is_seldom_posed() {
    let mut app = without_graphics();
    let camera = watch(&mut app);
    let figure = app.world_mut().spawn((Figure::default(), FigurePose(Some(t_pose())))).id();
    let times_posed = |app: &mut App| {
        app.play(0.2);
        let hips = app.world().get::<FigureBones>(figure).unwrap().get(Bone::Hips).unwrap();
        let posed = |_: &u32| {
            let before = app.world().entity(hips).get_ref::<Transform>().unwrap().last_changed();
            app.update();
            app.world().entity(hips).get_ref::<Transform>().unwrap().last_changed() != before
        };
        (0..90).filter(posed).count()
    };
    assert_eq!(times_posed(&mut app), 90);
    app.world_mut().entity_mut(camera).insert(Transform::from_xyz(50.0, 0.0, 9.0));
    assert!((8..=10).contains(&times_posed(&mut app)));
}

#[test]
fn contact_is_not_solved_for_distant_players_out_of_view() {
    let mut app = without_graphics();
    let camera = watch(&mut app);
    app.stride(4);
    app.controls().spectating = true;
    app.insert_resource(SimulatedLink(Link::with_latency(0.3)));
    app.insert_resource(ScenePlayback::new(Scene::demo()));
    let is_solved = |app: &mut App| {
        app.play(0.8);
        app.peer().player(LEAD).is_some_and(|lead| **lead.shown != lead.base.0)
    };
    app.play(1.5);
    assert!(is_solved(&mut app));
    app.world_mut().entity_mut(camera).insert(Transform::from_xyz(50.0, 0.0, 9.0));
    assert!(!is_solved(&mut app));
}
