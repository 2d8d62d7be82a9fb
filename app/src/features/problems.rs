//! Tells the user of the plugin's problems.

use bevy::prelude::*;
use bevy_handfast::prelude::*;

use super::avatar;
use crate::base::players::name_of;
use crate::base::questions::Question;
use crate::base::{Notices, Stage};

pub fn plugin(app: &mut App) {
    app.add_systems(Update, announce.in_set(Stage::Act).after(avatar::withdraw_questions));
}

fn announce(
    mut problems: MessageReader<Problem>,
    peer: Res<LocalPeer>,
    mut notices: ResMut<Notices>,
) {
    for problem in problems.read() {
        match (problem, problem.player()) {
            (Problem::AvatarRestricted { .. }, _) => {
                notices.questions.ask(problem, Question::Wearing);
            }
            (Problem::AvatarUnconfirmed, _) => {
                notices.questions.ask(format!("{problem}. May you show it?"), Question::Avatar);
            }
            (_, Some(id)) => {
                notices.warn(problem.to_string().replace(&id.to_string(), &name_of(&peer, id)));
            }
            (_, None) => notices.warn(problem),
        }
    }
}
