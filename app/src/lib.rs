//! A room to meet and dance in, on a desktop or in a headset.
//!
//! It is built on the public API of [`bevy_handfast`] alone. [`run`] opens the room with its
//! controls and panels, and takes a plugin for what is to be done there: [`playground`], or your
//! own, as in the `shared_graph` example.

#![allow(clippy::type_complexity, clippy::too_many_arguments, reason = "systems are like that")]

mod actions;
mod avatar;
mod controls;
mod journal;
mod link;
mod movement;
mod notices;
mod options;
mod partner;
mod people;
mod presence;
mod profile;
mod quality;
mod recording;
mod rooms;
mod screenshot;
mod settings;
mod start;
mod trackers;
mod ui;
mod venue;
mod view;

use std::process::ExitCode;

use bevy::app::Plugins;
use bevy::prelude::*;

pub use notices::Notices;
pub use options::Options;

/// Runs the app with `content` in its room, until it is closed or has taken its screenshot.
/// If it cannot start, standard error says why.
pub fn run<M>(options: &Options, content: impl Plugins<M>) -> ExitCode {
    match start::run(options, (features, content)) {
        Ok(AppExit::Success) => ExitCode::SUCCESS,
        Ok(AppExit::Error(_)) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// A partner to dance with, and things to throw.
pub fn playground(app: &mut App) {
    app.add_plugins((partner::plugin, venue::toys));
}

/// The parts of `Update`, in order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stage {
    /// It is settled what drives the body, and the mouse or the laser moves the pointer.
    Sense,
    /// The panel takes its share of the input.
    Point,
    /// The rest of the input becomes devices, actions and the intent to move.
    Steer,
    /// Actions are carried out, and the open page is written.
    Act,
    /// The player moves.
    Move,
    /// What was written becomes UI nodes.
    Draw,
}

fn features(app: &mut App) {
    use Stage::*;
    app.configure_sets(Update, (Sense, Point, Steer, Act, Move, Draw).chain())
        .add_plugins((actions::plugin, controls::plugin, ui::plugin, notices::plugin))
        .add_plugins((venue::plugin, movement::plugin, view::plugin, quality::plugin))
        .add_plugins((link::plugin, rooms::plugin, people::plugin, presence::plugin))
        .add_plugins((avatar::plugin, trackers::plugin, recording::plugin))
        .add_plugins((profile::plugin, journal::plugin, screenshot::plugin));
}
