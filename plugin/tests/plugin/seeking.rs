//! Pausing a scene, winding it, and changing whose screen is shown.

use bevy::prelude::*;
use bevy_handfast::handfast::scene::Scene;
use bevy_handfast::handfast::sim::{Link, Replay};
use bevy_handfast::handfast::{Peer, Settings};
use bevy_handfast::prelude::*;
use bevy_handfast::{ScenePlayback, SimulatedLink};

use crate::support::*;

fn playback(app: &mut App) -> Mut<'_, ScenePlayback> {
    app.world_mut().resource_mut()
}

fn dance() -> App {
    let mut app = bare(undrawn());
    app.insert_resource(SimulatedLink(Link::with_latency(0.5)));
    app.insert_resource(ScenePlayback::new(Scene::demo()).played_as("lead").unwrap());
    app
}

/// Both dancers' hips and hands, as one screen shows them.
fn seen(peer: &Peer) -> Vec<Vec3> {
    let joints = |name| {
        let player = peer.players().find(|it| it.name == name).expect(name);
        [Bone::Hips, Bone::LeftHand, Bone::RightHand].map(|bone| player.shown[bone].position)
    };
    ["lead", "follow"].into_iter().flat_map(joints).collect()
}

fn furthest(one: &[Vec3], other: &[Vec3]) -> f32 {
    one.iter().zip(other).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max)
}

#[test]
fn a_paused_scene_stands_still_and_goes_on_as_if_it_had_not() {
    let [mut paused, mut unbroken] = [dance(), dance()];
    (0..300).for_each(|_| paused.update());
    playback(&mut paused).is_paused = true;
    let before = seen(paused.peer());
    paused.stride(20);
    paused.play(20.0);
    assert!(furthest(&seen(paused.peer()), &before) < 1e-3);

    paused.stride(1);
    playback(&mut paused).is_paused = false;
    (0..30).for_each(|_| paused.update());
    (0..330).for_each(|_| unbroken.update());
    assert!(furthest(&seen(paused.peer()), &before) > 0.05);
    assert!(furthest(&seen(paused.peer()), &seen(unbroken.peer())) < 0.01);
}

#[test]
fn any_moment_on_any_screen_is_the_one_that_replay_gives() {
    let mut app = dance();
    playback(&mut app).is_paused = true;
    for (screen, seconds) in [("lead", 6.0), ("lead", 3.0), ("follow", 3.0), ("follow", 4.0)] {
        playback(&mut app).seek(seconds);
        playback(&mut app).switch_screen(Some(screen)).unwrap();
        app.wait("the moment", |app| !playback(app).is_seeking());
        assert_eq!((playback(&mut app).seconds(), app.peer().name()), (seconds, screen));

        let mut replay = Replay::new(&Scene::demo(), Link::with_latency(0.5), &Settings::default());
        while replay.step().unwrap() < seconds {}
        let (_, peer) = replay.screens().find(|(actor, _)| actor.name() == screen).unwrap();
        let apart = furthest(&seen(app.peer()), &seen(peer));
        assert!(apart < 0.02, "{screen} at {seconds}: {apart}");
    }
    playback(&mut app).switch_screen(None).unwrap();
    app.wait("the moment", |app| !playback(app).is_seeking());
    assert_eq!((app.peer().name(), app.peer().remotes().count()), ("", 2));
}
