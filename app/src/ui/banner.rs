//! Shows the [`Notices`], and takes the answer to a question.

use bevy::prelude::*;

use super::{Banner, Sheet, Tone};
use crate::base::notices::Topic;
use crate::base::questions::{Answer, Question};
use crate::base::{InputSource, Notices, Shaders};

/// The question comes first, so that no notice moves its buttons.
pub fn write_question(
    mut banner: Single<&mut Sheet, With<Banner>>,
    (source, keys): (Res<InputSource>, Res<ButtonInput<KeyCode>>),
    mut notices: ResMut<Notices>,
    mut answers: MessageWriter<Answer>,
) {
    let Some(asked) = notices.questions.shown() else { return };
    banner.text(&asked.text, Tone::Accent);
    if !asked.can_be_answered() {
        return;
    }
    let [yes, no] = match asked.question {
        Question::Hold(..) => ["Allow", "Do not allow"],
        Question::Wearing | Question::Avatar => ["I have permission", "No"],
        Question::ConsentUnread => ["Go on", "Read the file again"],
    };
    let mut choice = None;
    banner.row(|row| {
        for (label, key, hint) in [(yes, KeyCode::KeyY, " (Y)"), (no, KeyCode::KeyN, " (N)")] {
            let hint = if *source == InputSource::Headset { "" } else { hint };
            if row.button(&format!("{label}{hint}")) || keys.just_pressed(key) {
                choice = Some(label == yes);
            }
        }
    });
    answers.write_batch(choice.and_then(|is_yes| notices.questions.answer(is_yes)));
}

/// Notices age by virtual time, which a stall does not use up, and only once they can be seen.
pub fn write_notices(
    mut banner: Single<&mut Sheet, With<Banner>>,
    mut notices: ResMut<Notices>,
    (time, shaders): (Res<Time>, Res<Shaders>),
) {
    let seconds = if shaders.are_ready() { time.delta_secs() } else { 0.0 };
    notices.questions.age(seconds);
    for (topic, text) in std::mem::take(&mut notices.standing) {
        banner.text(text, if topic == Topic::Recording { Tone::Warning } else { Tone::Accent });
    }
    notices.passing.retain_mut(|notice| {
        banner.text(&notice.text, notice.tone);
        notice.seconds_left -= seconds;
        notice.seconds_left > 0.0
    });
}
