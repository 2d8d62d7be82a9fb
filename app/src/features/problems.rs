//! Tells the user of the plugin's problems.

use bevy::prelude::*;
use bevy_handfast::prelude::*;

use crate::base::questions::Question;
use crate::base::{Notices, Stage};

pub fn plugin(app: &mut App) {
    app.add_systems(Update, announce.in_set(Stage::Act));
}

fn announce(mut problems: MessageReader<Problem>, mut notices: ResMut<Notices>) {
    for problem in problems.read() {
        match problem {
            Problem::AvatarUnconfirmed => {
                notices.questions.ask(format!("{problem}. May you show it?"), Question::Avatar);
            }
            _ => notices.warn(problem),
        }
    }
}
