//! Players, holds and the switches, with a partner behind a simulated link.

use bevy::prelude::*;
use bevy_handfast::handfast::interaction::{Consent, Release};
use bevy_handfast::handfast::scene::Scene;
use bevy_handfast::handfast::sim::Link;
use bevy_handfast::handfast::tracking::{Device, DeviceKind};
use bevy_handfast::handfast::{Magnet, ik::Isometry};
use bevy_handfast::prelude::*;
use bevy_handfast::xr::XrInputPlugin;
use bevy_handfast::{
    BodyIkPlugin, Devices, FigurePose, Ghost, InteractionPlugin, NetworkPlugin, Partner, Running,
    ScenePlayback, SimulatedLink,
};

use crate::support::*;

const HOLD: HandInput = HandInput::holding(Target::hand(PARTNER, Side::Right));

fn couple(handfast: bevy::app::PluginGroupBuilder) -> (App, Entity) {
    let mut app = bare(handfast);
    app.insert_resource(SimulatedLink(Link::with_latency(0.3)));
    keep::<Joined>(&mut app);
    keep::<Left>(&mut app);
    keep::<Grabbed>(&mut app);
    keep::<Released>(&mut app);
    keep::<Refused>(&mut app);
    let partner = add_partner(&mut app);
    app.play(2.0);
    (app, partner)
}

fn gap(app: &App) -> f32 {
    let (mine, theirs) = (app.palm(app.peer().id(), Side::Left), app.palm(PARTNER, Side::Right));
    mine.position.distance(theirs.position)
}

#[test]
fn a_partner_joins_is_held_and_leaves() {
    let (mut app, partner) = couple(undrawn());
    let [joined] = app.take::<Joined>()[..] else { panic!("one player joins") };
    assert_eq!(app.world().get::<Player>(joined.entity).unwrap().id(), PARTNER);
    assert!(gap(&app) > 0.2);

    app.controls().hands[Side::Left] = HOLD;
    app.play(1.0);
    assert!(matches!(app.take()[..], [Grabbed(grip)] if Some(grip.target) == HOLD.target));
    assert!(gap(&app) < 0.01, "{}", gap(&app));
    let seen = app.world().get::<Partner>(partner).unwrap().peer.player(app.peer().id()).unwrap();
    assert_eq!(seen.holds[Side::Left].held(), HOLD.target);

    app.world_mut().despawn(partner);
    app.play(0.1);
    assert!(matches!(app.take()[..], [Released(_, Release::Gone)]));
    assert!(matches!(app.take()[..], [Left(PARTNER)]));
    assert!(app.world().get_entity(joined.entity).is_err());
}

#[test]
fn a_forbidden_hold_is_a_message() {
    let (mut app, partner) = couple(undrawn());
    app.world_mut().get_mut::<Partner>(partner).unwrap().peer.set_consent(Consent::none());
    app.play(1.0);
    app.controls().hands[Side::Left] = HOLD;
    app.play(0.1);
    assert_eq!((app.take::<Refused>().len(), app.take::<Grabbed>().len()), (1, 0));
}

#[test]
fn a_ghost_keeps_the_base_pose() {
    let (mut app, _) = couple(undrawn());
    let me = app.peer().id();
    let ghost = app.world_mut().spawn(Ghost(me)).id();
    app.controls().hands[Side::Left] = HOLD;
    app.play(1.0);
    let hand =
        |figure: EntityRef| figure.get::<FigurePose>().unwrap().0.as_ref().unwrap()[Bone::LeftHand];
    let base = hand(app.world().entity(ghost)).position;
    assert!(base.distance(t_pose()[Bone::LeftHand].position) < 1e-5);
    assert!(base.distance(hand(app.figure(me).unwrap()).position) > 0.1);
}

#[test]
fn interaction_pauses_and_resumes() {
    let (mut app, _) = couple(undrawn());
    app.controls().hands[Side::Left] = HOLD;
    for running in [true, false, true] {
        app.world_mut().resource_mut::<Running>().interaction = running;
        app.play(1.0);
        assert_eq!(gap(&app) < 0.01, running);
    }
    assert_eq!(
        app.world_mut().resource_mut::<LocalPeer>().interaction_settings_mut().magnet,
        Magnet::On
    );
}

#[test]
fn body_ik_pauses_and_resumes() {
    let mut app = bare(undrawn());
    app.add_systems(Update, |mut devices: ResMut<Devices>, time: Res<Time>| {
        let eyes = Isometry::at(Vec3::new(0.2 * time.elapsed_secs(), 1.6, 0.0));
        devices.push(Device::new("hmd", eyes).with_kind(DeviceKind::Headset));
    });
    let head = |app: &App| app.peer().shown().next().unwrap().1[Bone::Head].position;
    app.play(0.5);
    for running in [false, true] {
        let before = head(&app);
        app.world_mut().resource_mut::<Running>().body_ik = running;
        app.play(1.0);
        let moved = head(&app).distance(before);
        assert!(if running { moved > 0.3 } else { moved < 1e-3 }, "{moved}");
    }
}

#[test]
fn every_part_can_be_left_out() {
    let least = (undrawn().disable::<BodyIkPlugin>().disable::<InteractionPlugin>())
        .disable::<NetworkPlugin>()
        .disable::<XrInputPlugin>();
    let (mut app, _) = couple(least);
    app.controls().hands[Side::Left] = HOLD;
    app.play(1.0);
    assert_eq!(app.peer().players().count(), 2);
    assert!(app.take::<Grabbed>().is_empty() && gap(&app) > 0.2);
}

#[test]
fn the_origin_carries_the_body_and_a_spectator_has_none() {
    let (mut app, partner) = couple(undrawn());
    let me = app.peer().id();
    let seen = |app: &App| {
        let peer = &app.world().get::<Partner>(partner).unwrap().peer;
        peer.player(me).map(|player| player.shown[Bone::Hips].position.z.round())
    };
    app.local().insert(Transform::from_xyz(0.0, 0.0, 9.0));
    app.controls().teleport = true;
    app.play(1.0);
    assert_eq!((seen(&app), app.controls().teleport), (Some(9.0), false));
    app.controls().spectating = true;
    app.play(1.0);
    assert_eq!(seen(&app), None);
}

#[test]
fn a_scene_plays_repeats_and_is_struck() {
    let mut app = bare(undrawn());
    keep::<Grabbed>(&mut app);
    app.stride(5);
    app.insert_resource(ScenePlayback::new(Scene::demo()).repeating());
    app.play(Scene::demo().duration() as f32);
    assert_eq!((app.peer().remotes().count(), app.take::<Grabbed>().len()), (2, 6));
    app.play(2.0);
    assert_eq!(app.take::<Grabbed>().len(), 4);

    app.insert_resource(ScenePlayback::new(Scene::demo()).played_as("Follow").unwrap());
    app.play(2.0);
    assert_eq!((app.peer().name(), app.peer().remotes().count()), ("follow", 1));
    assert!(app.peer().own_holds().iter().all(|state| state.hold.held().is_some()));

    app.world_mut().remove_resource::<ScenePlayback>();
    app.play(0.1);
    assert_eq!(app.world().resource::<Players>().len(), 1);
}
