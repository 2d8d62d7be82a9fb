//! What every other part uses: the order of a frame, options, settings, notices and the user's input.

pub mod actions;
pub mod consent;
pub mod notices;
mod options;
pub mod players;
pub mod profile;
pub mod questions;
pub mod settings;
mod shaders;
mod user;

use bevy::prelude::*;

pub use actions::Action;
pub use notices::Notices;
pub use options::Options;
pub use profile::Profile;
pub use settings::Settings;
pub use shaders::Shaders;
pub use user::{Eyes, FIELD_OF_VIEW, InputSource, MoveIntent, Spot};

/// The parts of `Update`, in order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// The mouse and the controllers are read.
    Read,
    /// The UI takes its share of the input.
    Ui,
    /// The rest of the input becomes devices, actions and the intent to move.
    Control,
    /// Actions are carried out, and the open page is written.
    Act,
    /// The player moves.
    Move,
    /// What was written becomes UI nodes.
    Draw,
}

pub fn plugin(app: &mut App) {
    use Stage::*;
    app.configure_sets(Update, (Read, Ui, Control, Act, Move, Draw).chain())
        .add_message::<Action>()
        .add_message::<questions::Answer>()
        .init_resource::<InputSource>()
        .init_resource::<Eyes>()
        .init_resource::<MoveIntent>()
        .add_plugins((profile::plugin, shaders::plugin));
}
