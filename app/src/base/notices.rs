//! What the app tells and asks the user, on a banner.

use std::collections::BTreeMap;

use bevy::prelude::*;

use super::questions::Questions;

const MOST_SHOWN: usize = 4;
/// A longer notice is cut short on the banner, and is whole in the log.
const LONGEST: usize = 300;

/// Sentences for the user, which show for a while in the window or the headset, and are logged.
#[derive(Resource, Default)]
pub struct Notices {
    pub(crate) passing: Vec<Notice>,
    pub(crate) standing: BTreeMap<Topic, String>,
    pub(crate) questions: Questions,
}

pub(crate) struct Notice {
    pub text: String,
    pub tone: Tone,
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

impl Notices {
    /// Tells of something that has happened.
    pub fn say(&mut self, text: impl ToString) {
        self.post(text.to_string(), Tone::Plain, 6.0);
    }

    /// Tells of something that has gone wrong.
    pub fn warn(&mut self, text: impl ToString) {
        self.post(text.to_string(), Tone::Warning, 15.0);
    }

    /// Shows `text` in this frame.
    pub(crate) fn show(&mut self, topic: Topic, text: impl ToString) {
        self.standing.insert(topic, text.to_string());
    }

    fn post(&mut self, text: String, tone: Tone, seconds_left: f32) {
        info!("{text}");
        let text: String = text.chars().take(LONGEST).collect();
        self.passing.retain(|notice| notice.text != text);
        self.passing.drain(..self.passing.len().saturating_sub(MOST_SHOWN - 1));
        self.passing.push(Notice { text, tone, seconds_left });
    }
}
