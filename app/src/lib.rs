//! A room to meet and dance in, on a desktop or in a headset.
//!
//! It is built on the public API of [`bevy_handfast`] alone. [`run`] opens the room with its
//! controls and panels, and takes a plugin for what is to be done there: [`playground`], or your
//! own, as in the `shared_graph` example.

#![allow(clippy::type_complexity, clippy::too_many_arguments, reason = "usual in Bevy systems")]

// Each folder uses only those above it, which a test checks.
mod base;

mod ui;

mod world;

mod movement;

mod controls;

mod features;

mod start;

use std::process::ExitCode;

use bevy::app::Plugins;
use bevy::prelude::*;

pub use base::{Notices, Options};
pub use ui::Labels;

/// Runs the app with `content` in its room, until it is closed or has taken its screenshot.
/// If it cannot start, standard error says why.
pub fn run<M>(options: &Options, content: impl Plugins<M>) -> ExitCode {
    let app = (base::plugin, ui::plugin, world::plugin, controls::plugin, movement::plugin);
    match start::run(options, (app, features::plugin, content)) {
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
    app.add_plugins((features::partner::plugin, world::toys));
}
