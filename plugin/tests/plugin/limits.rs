//! Avatars that may not, or cannot, be drawn.

use bevy::prelude::*;
use bevy::render::error_handler::{ErrorType, RenderError, RenderErrorHandler, RenderErrorPolicy};
use bevy_handfast::prelude::*;
use bevy_handfast::transport::Wardrobe;
use bevy_handfast::{AvatarBudget, AvatarSharing, ConfirmWearing, Wears};

use crate::figures::dance;
use crate::support::*;

const LEAD: PlayerId = PlayerId(0);

#[test]
#[ignore = "needs ../shared/data"]
fn an_avatar_that_only_its_author_may_wear_waits_for_an_answer_once() {
    let (mut app, folder) = (without_graphics(), tempfile::tempdir().unwrap());
    app.insert_resource(AvatarSharing(Wardrobe::new(folder.path(), 0)));
    let (me, file) = (app.peer().id(), AvatarFile::new(avatar_file("human-male.vrm")));
    app.local().insert(file.clone());
    app.wait("question", |app| matches!(app.take()[..], [Problem::AvatarRestricted { .. }]));
    app.play(0.5);
    assert!(app.local().get::<Wears>().unwrap().model().is_none());

    app.world_mut().write_message(ConfirmWearing);
    app.wait("avatar", |app| app.is_dressed(me));
    app.local().insert(Wears::default());
    app.play(0.1);
    app.local().insert(file);
    app.wait("avatar", |app| app.is_dressed(me));
    assert!(app.take::<Problem>().is_empty());
}

#[test]
#[ignore = "needs ../shared/data"]
fn beyond_the_rooms_budget_another_player_is_the_mannequin_until_there_is_room() {
    let mut app = without_graphics();
    dance(&mut app, Some("godette.vrm"));
    let one = app.local().get::<Wears>().unwrap().model().unwrap().cost();
    app.insert_resource(AvatarBudget(one));
    app.wait("problem", |app| {
        matches!(app.take()[..], [Problem::AvatarHidden { player: LEAD, .. }])
    });
    assert!(!app.is_dressed(LEAD) && app.is_dressed(app.peer().id()));

    app.insert_resource(AvatarBudget(one + one));
    app.wait("avatar", |app| app.is_dressed(LEAD));
}

#[test]
#[ignore = "needs ../shared/data"]
fn a_rendering_error_costs_an_avatar_and_not_the_app() {
    let mut app = without_graphics();
    dance(&mut app, Some("godette.vrm"));
    let error =
        RenderError { ty: ErrorType::Validation, description: "a test".into(), source: None };
    let handle = app.world().resource::<RenderErrorHandler>().0;
    let policy = handle(&error, app.world_mut(), &mut World::new());
    assert!(matches!(policy, RenderErrorPolicy::Ignore) && app.should_exit().is_none());
    app.wait("problem", |app| {
        app.take::<Problem>().iter().any(|it| it.to_string().contains("driver"))
    });
    assert!(!app.is_dressed(LEAD) || !app.is_dressed(app.peer().id()));
}
