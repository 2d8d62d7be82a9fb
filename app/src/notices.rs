//! What the app tells and asks the user, on a banner.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_handfast::prelude::*;

use crate::Stage;
use crate::actions::{self, Action};
use crate::controls::Driver;
use crate::people::Part;
use crate::ui::{self, Banner, Sheet, Tone};

const MOST_SHOWN: usize = 4;
/// A longer notice is cut short on the banner, and is whole in the log.
const LONGEST: usize = 300;

pub fn plugin(app: &mut App) {
    app.add_message::<Agreed>().add_systems(
        Update,
        (
            (pass_on_problems, answer.run_if(actions::on(Action::Agree))).in_set(Stage::Act),
            write_banner.in_set(Stage::Draw).before(ui::draw),
        ),
    );
}

/// Sentences for the user, which show for a while in the window or the headset, and are logged.
#[derive(Resource, Default)]
pub struct Notices {
    passing: Vec<Notice>,
    standing: BTreeMap<Topic, String>,
}

struct Notice {
    text: String,
    tone: Tone,
    question: Option<Question>,
    seconds_left: f32,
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

/// Notices age by virtual time, which a stall does not use up.
fn write_banner(
    mut banner: Single<&mut Sheet, With<Banner>>,
    mut notices: ResMut<Notices>,
    driver: Res<Driver>,
    time: Res<Time>,
) {
    for (topic, text) in std::mem::take(&mut notices.standing) {
        banner.text(text, if topic == Topic::Recording { Tone::Warning } else { Tone::Accent });
    }
    let yes = if *driver == Driver::Headset { "Press A or X for yes." } else { "Press Y for yes." };
    notices.passing.retain_mut(|notice| {
        match notice.question {
            Some(_) => banner.text(format!("{} {yes}", notice.text), notice.tone),
            None => banner.text(&notice.text, notice.tone),
        }
        notice.seconds_left -= time.delta_secs();
        notice.seconds_left > 0.0
    });
}
