//! Scenes with more players than a mesh holds.

use bevy::prelude::*;
use bevy_handfast::handfast::net::limits::MESH_PLAYERS;
use bevy_handfast::handfast::scene::Scene;
use bevy_handfast::handfast::sim::Link;
use bevy_handfast::handfast::{Peer, Settings, ik::Skeleton};
use bevy_handfast::prelude::*;
use bevy_handfast::{Partner, ScenePlayback, SimulatedLink};

use crate::support::*;

/// Couples who hold hands, 3 m apart, and a ball. `more` is added to the scene's text.
fn floor(couples: usize, more: &str) -> App {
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
    let text = (0..couples).map(couple).collect::<String>() + ball + more;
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
    for players in [MESH_PLAYERS - 1, MESH_PLAYERS, MESH_PLAYERS + 18] {
        let alone = "[[player]]\nname = 'alone'\nposition = [-3, 0, 0]\n".repeat(players % 2);
        let mut app = floor(players / 2, &alone);
        app.play(4.0);
        assert_eq!(seen(&app), [players, players - players % 2, 1]);
    }
}

#[test]
fn scripts_find_whom_they_name_from_across_a_crowd() {
    let more = "
        [[player]]
        name = 'guide'
        position = [-30, 0, 0]
        [[walk]]
        player = 'guide'
        from = 2
        to = 9
        velocity = [0, 0, 1]
        [[player]]
        name = 'shadow'
        position = [-50, 0, 0]
        [[walk]]
        player = 'shadow'
        from = 2
        to = 9
        follow = 'guide'
        [[player]]
        name = 'taker'
        position = [0, 0, -40]
        [[object]]
        name = 'prize'
        shape = 'sphere'
        radius = 0.05
        movable = true
        ownership = 'granted'
        position = [-0.2, 1, -39.7]
        [[hold]]
        player = 'taker'
        hand = 'right'
        from = 2
        to = 9
        target = 'prize'";
    let mut app = floor(20, more);
    app.play(7.0);
    let player = |name| app.peer().players().find(|it| it.name == name).unwrap();
    let prize = app.peer().objects().iter().find(|it| it.object().movable).unwrap();
    let has_followed = player("shadow").shown[Bone::Hips].position.z > 2.0;
    assert_eq!((has_followed, prize.owner()), (true, Some(player("taker").id)));
}

#[test]
fn a_crowd_is_wound_on_for_one_of_its_dancers_and_then_makes_way_for_a_partner() {
    let mut app = floor(20, "");
    let rail = app.world_mut().spawn(Attractor::new("rail", Shape::sphere(0.05).unwrap())).id();
    app.play(1.0);
    app.controls().spectating = false;
    let mut playback = app.world_mut().resource_mut::<ScenePlayback>();
    playback.switch_screen(Some("follow17")).unwrap();
    playback.seek(4.0);
    app.wait("the moment", |app| !app.world().resource::<ScenePlayback>().is_seeking());
    assert_eq!((app.peer().name(), seen(&app)), ("follow17", [40, 40, 2]));

    app.world_mut().remove_resource::<ScenePlayback>();
    add_partner(&mut app);
    app.play(3.0);
    assert!(app.peer().player(PARTNER).is_some());
    assert_eq!(seen(&app), [2, 0, 1]);
    assert!(app.world().get::<Attractor>(rail).is_some());
}

#[test]
fn a_partner_in_a_mesh_does_not_keep_a_crowd_from_being_seen() {
    let mut app = floor(16, "");
    let peer = Peer::new(PlayerId(99), &Skeleton::mannequin(), Settings::default());
    app.world_mut().spawn(Partner::new(peer));
    app.play(4.0);
    assert_eq!(seen(&app), [32, 32, 1]);
}
