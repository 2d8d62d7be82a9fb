//! Clasps and touches as they are drawn. The pictures are left in `target/tmp/pictures`.

use bevy::prelude::*;
use bevy_handfast::handfast::Clasp;
use bevy_handfast::handfast::scene::Scene;
use bevy_handfast::handfast::sim::Link;
use bevy_handfast::prelude::*;
use bevy_handfast::{ScenePlayback, SimulatedLink};
use image::{RgbImage, imageops};

use crate::pictures::{SIZE, Studio, keep_picture};
use crate::support::*;

/// Plays a scene as Ben, with everyone in the `avatars` that are given, in order.
fn stage(studio: &mut Studio, text: &str, avatars: &[&str]) {
    let mut text = text.to_owned();
    for (name, avatar) in ["\"ada\"", "\"ben\""].into_iter().zip(avatars) {
        text = text.replacen(
            &format!("name = {name}"),
            &format!("name = {name}, avatar = {:?}", avatar_file(avatar)),
            1,
        );
    }
    let playback = ScenePlayback::new(Scene::parse("scene.toml", &text).unwrap());
    studio.app.insert_resource(SimulatedLink(Link::with_latency(0.3)));
    studio.app.insert_resource(playback.repeating().played_as("ben").unwrap());
    studio.app.update();
    let everyone = [studio.app.peer().id(), PlayerId(0)];
    studio.app.wait("players", |app| {
        everyone
            .iter()
            .all(|&id| app.peer().player(id).is_some() && app.is_dressed(id) != avatars.is_empty())
    });
    while seconds(studio) > 2.5 {
        studio.app.update();
    }
}

fn seconds(studio: &Studio) -> f64 {
    studio.app.world().resource::<ScenePlayback>().seconds()
}

fn play_until(studio: &mut Studio, end: f64) {
    while seconds(studio) < end {
        studio.app.update();
    }
}

/// Pictures side by side, in columns of three.
fn sheet(pictures: &[RgbImage]) -> RgbImage {
    let mut sheet = RgbImage::new(SIZE * pictures.len().div_ceil(3) as u32, SIZE * 3);
    for (index, picture) in (0..).zip(pictures) {
        imageops::replace(
            &mut sheet,
            picture,
            i64::from(SIZE) * (index / 3),
            i64::from(SIZE) * (index % 3),
        );
    }
    sheet
}

#[test]
#[ignore = "needs Vulkan and ../shared/data"]
fn each_clasp_is_drawn_from_three_sides() {
    let mut studio = Studio::new();
    // A long lens, whose near plane leaves out whoever stands in the way.
    let lens = PerspectiveProjection { fov: 0.33, near: 0.6, ..default() };
    studio.app.world_mut().entity_mut(studio.camera).insert(Projection::from(lens));
    let pairs: [&[&str]; 3] = [
        &[],
        &["godette.vrm", "quaternius-female.glb"],
        &["cool-banana.vrm", "AnimationLibrary_Godot_Standard.gltf"],
    ];
    for (index, avatars) in pairs.into_iter().enumerate() {
        stage(&mut studio, include_str!("../../../scenes/clasps.toml"), avatars);
        let mut pictures = Vec::new();
        for (clasp, seconds) in [
            (Clasp::SideBySide, 3.5),
            (Clasp::Handshake, 10.5),
            (Clasp::Hook, 14.2),
            (Clasp::Interlaced, 17.5),
        ] {
            play_until(&mut studio, seconds);
            let me = studio.app.peer().id();
            let drawn = studio.app.peer().player(me).unwrap().clasps[Side::Right];
            assert!(drawn == Some(clasp) || drawn.is_some() && index > 0, "{avatars:?}: {drawn:?}");
            let palm = studio.app.palm(me, Side::Right);
            let middle = palm * (Vec3::NEG_X * if clasp >= Clasp::Hook { 0.04 } else { 0.0 });
            for way in
                [Vec3::new(0.0, 1.0, 0.2), Vec3::new(0.0, -1.0, 0.2), Vec3::new(-0.3, 0.1, 1.0)]
            {
                pictures
                    .push(studio.picture(middle + palm.rotation * way.normalize() * 0.75, middle));
            }
            assert_ne!(pictures[pictures.len() - 1], pictures[pictures.len() - 2]);
        }
        keep_picture(&format!("clasps-{index}"), &sheet(&pictures));
    }
}

#[test]
fn a_pat_is_announced_with_its_end() {
    let mut app = bare(undrawn());
    keep::<Touched>(&mut app);
    keep::<TouchEnded>(&mut app);
    let scene = Scene::parse("pat.toml", include_str!("../../../scenes/head-pat.toml")).unwrap();
    app.insert_resource(SimulatedLink(Link::with_latency(0.3)));
    app.insert_resource(ScenePlayback::new(scene).played_as("ben").unwrap());
    app.play(14.0);
    let head = Target::Body(app.peer().id(), Bone::Head);
    let touches = app.take::<Touched>();
    assert!(
        touches.len() >= 3 && touches.iter().all(|Touched(grip)| grip.target == head),
        "{touches:?}"
    );
    assert_eq!(app.take::<TouchEnded>().len(), touches.len());
}
