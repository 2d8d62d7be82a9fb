//! Scenes with more players than a mesh holds.

use bevy::prelude::*;
use bevy_handfast::handfast::net::limits::MESH_PLAYERS;
use bevy_handfast::handfast::scene::Scene;
use bevy_handfast::handfast::sim::Link;
use bevy_handfast::{ScenePlayback, SimulatedLink};

use crate::support::*;

/// Couples who hold hands, 3 m apart, and a ball.
fn floor(couples: usize) -> App {
    let couple = |number: usize| {
        let [x, z] = [number % 5 * 3, number / 5 * 3];
        let dancer = |role: &str, hand: &str, target: &str| {
            format!(
                "[[player]]\nname = '{role}{number}'\ndance = '{role}'\nposition = [{x}, 0, {z}]\n\
                 [[hold]]\nplayer = '{role}{number}'\nhand = '{hand}'\nfrom = 1\nto = 9\ntarget = '{target}'\n"
            )
        };
        dancer("lead", "left", &format!("follow{number}.rightHand"))
            + &dancer("follow", "right", &format!("lead{number}.leftHand"))
    };
    let ball = "[[object]]\nname = 'ball'\nshape = 'sphere'\nradius = 0.1\nposition = [0, 3, 0]\n";
    let text = (0..couples).map(couple).collect::<String>() + ball;
    let mut app = bare(undrawn());
    app.stride(3);
    app.controls().spectating = true;
    app.insert_resource(SimulatedLink(Link::with_latency(0.2)));
    app.insert_resource(ScenePlayback::new(Scene::parse("floor.toml", &text).unwrap()));
    app
}

/// The players who are shown, those of them who hold a hand, and the objects.
fn seen(app: &App) -> [usize; 3] {
    let peer = app.peer();
    let holding = peer.players().filter(|it| it.holds.iter().any(|hold| hold.held().is_some()));
    [peer.players().count(), holding.count(), peer.objects().iter().count()]
}

#[test]
fn an_onlooker_sees_everyone_on_either_side_of_the_limit_of_a_mesh() {
    for players in [MESH_PLAYERS - 2, MESH_PLAYERS, MESH_PLAYERS + 18] {
        let mut app = floor(players / 2);
        app.play(4.0);
        assert_eq!(seen(&app), [players, players, 1]);
    }
}

#[test]
fn a_crowd_is_wound_on_for_one_of_its_dancers_and_then_makes_way_for_a_partner() {
    let mut app = floor(20);
    app.play(1.0);
    app.controls().spectating = false;
    let mut playback = app.world_mut().resource_mut::<ScenePlayback>();
    playback.switch_screen(Some("follow17")).unwrap();
    playback.seek(4.0);
    app.wait("the moment", |app| !app.world().resource::<ScenePlayback>().is_seeking());
    assert_eq!((app.peer().name(), seen(&app)), ("follow17", [40, 40, 1]));

    app.world_mut().remove_resource::<ScenePlayback>();
    add_partner(&mut app);
    app.play(3.0);
    assert!(app.peer().player(PARTNER).is_some());
    assert_eq!(seen(&app), [2, 0, 0]);
}
