//! Real rooms.

use bevy::prelude::*;
use bevy_handfast::prelude::*;
use bevy_handfast::transport::{ServerOptions, SignalServer, Wardrobe};
use bevy_handfast::{AvatarSharing, ConfirmAvatar, ObjectState, Room, RoomStatus, Running, Wears};

use crate::support::*;

fn status(app: &App) -> &RoomStatus {
    app.world().resource::<Room>().status()
}

fn is_isolated() -> bool {
    crate::support::is_isolated("", || std::env::current_exe().unwrap())
}

#[test]
#[ignore = "needs root and iproute2"]
fn a_failed_join_is_a_problem_and_the_app_goes_on() {
    if !is_isolated() {
        return;
    }
    let mut app = bare(undrawn());
    add_partner(&mut app);
    let ball = app.world_mut().spawn(Grabbable::new("ball", Shape::sphere(0.1).unwrap())).id();
    app.play(0.5);
    // Nothing listens in this namespace.
    app.world_mut().write_message(JoinRoom("ws://127.0.0.1:3536/nowhere".parse().unwrap()));
    app.wait("failure", |app| matches!(status(app), RoomStatus::Failed(_)));
    let [problem] = &app.take::<Problem>()[..] else { panic!("there is one problem") };
    assert!(problem.to_string().contains("127.0.0.1:3536"), "{problem}");
    app.play(1.0);
    assert!(app.peer().player(PARTNER).is_some());
    assert!(app.peer().objects().get(app.world().get::<ObjectState>(ball).unwrap().id).is_some());
}

#[test]
#[ignore = "needs root, iproute2 and ../shared/data"]
fn two_apps_meet_show_an_avatar_pause_and_part() {
    if !is_isolated() {
        return;
    }
    let (server, cache) =
        (SignalServer::start(&ServerOptions::default()).unwrap(), tempfile::tempdir().unwrap());
    let [mut host, mut guest] = ["host", "guest"].map(|name| {
        let mut app = bare(undrawn());
        app.insert_resource(AvatarSharing(Wardrobe::new(cache.path().join(name), 1 << 24)));
        app.world_mut().write_message(JoinRoom(server.address()));
        app
    });
    let id = host.peer().id();

    // A plain glTF file has no licence to go by.
    host.local().insert(AvatarFile::new(avatar_file("cesium-man.glb")));
    host.wait("question", |host| matches!(host.take()[..], [Problem::AvatarUnconfirmed]));
    host.world_mut().write_message(ConfirmAvatar);
    guest.wait("avatar", |guest| {
        host.update();
        guest.figure(id).is_some_and(|figure| figure.get::<Wears>().unwrap().model().is_some())
    });
    assert_eq!(status(&guest), &RoomStatus::Joined);

    for running in [false, true] {
        host.world_mut().resource_mut::<Running>().network = running;
        guest.wait("change", |guest| {
            host.update();
            guest.peer().remote(id).unwrap().is_silent() != running
        });
    }

    host.world_mut().write_message(LeaveRoom);
    host.update();
    assert_eq!((status(&host), host.world().resource::<Players>().len()), (&RoomStatus::Alone, 1));
    guest.wait("goodbye", |guest| guest.figure(id).is_none());
}
