//! What the app tells and asks the user, on a banner.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_handfast::prelude::*;

use super::consent::Part;
use super::{Action, Stage, actions};

const MOST_SHOWN: usize = 4;
/// A longer notice is cut short on the banner, and is whole in the log.
const LONGEST: usize = 300;

pub fn plugin(app: &mut App) {
    let act = (pass_on_problems, answer.run_if(actions::on(Action::Agree)));
    app.add_message::<Agreed>().add_systems(Update, act.in_set(Stage::Act));
}

/// Sentences for the user, which show for a while in the window or the headset, and are logged.
#[derive(Resource, Default)]
pub struct Notices {
    pub(crate) passing: Vec<Notice>,
    pub(crate) standing: BTreeMap<Topic, String>,
}

pub(crate) struct Notice {
    pub text: String,
    pub tone: Tone,
    pub question: Option<Question>,
    pub seconds_left: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Heading,
    Plain,
    Faint,
    Accent,
    Warning,
}

/// Something that is said for as long as it is so.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Topic {
    Calibration,
    Alignment,
    Recording,
    Partner,
}

/// What [`Action::Agree`] can say yes to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Question {
    Touch(PlayerId, Part),
    ShowAvatar,
}

#[derive(Message)]
pub(crate) struct Agreed(pub Question);

impl Notices {
    /// Tells of something that has happened.
    pub fn say(&mut self, text: impl ToString) {
        self.post(text.to_string(), Tone::Plain, None, 6.0);
    }

    /// Tells of something that has gone wrong.
    pub fn warn(&mut self, text: impl ToString) {
        self.post(text.to_string(), Tone::Warning, None, 15.0);
    }

    /// Only the latest question stands, so that a yes cannot be mistaken.
    pub(crate) fn ask(&mut self, text: impl ToString, question: Question) {
        self.passing.retain(|notice| notice.question.is_none());
        self.post(text.to_string(), Tone::Accent, Some(question), 12.0);
    }

    /// Shows `text` in this frame.
    pub(crate) fn show(&mut self, topic: Topic, text: impl ToString) {
        self.standing.insert(topic, text.to_string());
    }

    fn post(&mut self, text: String, tone: Tone, question: Option<Question>, seconds_left: f32) {
        info!("{text}");
        let text: String = text.chars().take(LONGEST).collect();
        self.passing.retain(|notice| notice.text != text);
        self.passing.drain(..self.passing.len().saturating_sub(MOST_SHOWN - 1));
        self.passing.push(Notice { text, tone, question, seconds_left });
    }
}

fn pass_on_problems(mut problems: MessageReader<Problem>, mut notices: ResMut<Notices>) {
    for problem in problems.read() {
        match problem {
            Problem::AvatarUnconfirmed => {
                notices.ask(format!("{problem}. May you show it?"), Question::ShowAvatar);
            }
            _ => notices.warn(problem),
        }
    }
}

fn answer(mut notices: ResMut<Notices>, mut agreed: MessageWriter<Agreed>) {
    let asked = notices.passing.extract_if(.., |notice| notice.question.is_some());
    agreed.write_batch(asked.filter_map(|notice| notice.question.map(Agreed)));
}
