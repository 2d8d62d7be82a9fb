//! Questions for the user. They come one at a time, and only after a moment can one be answered,
//! so that a yes never goes to a question that it was not meant for.

use std::collections::VecDeque;

use bevy::prelude::*;
use bevy_handfast::prelude::PlayerId;

use super::consent::Part;

/// A question is shown for this many seconds before it can be answered.
const READING_TIME: f32 = 1.5;
/// Another player's request goes away after this many seconds.
const REQUEST_TIME: f32 = 20.0;
const MOST_REQUESTS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Question {
    /// Another player's request.
    Hold(PlayerId, Part),
    /// Whether the user may wear an avatar whose licence says who may.
    Wearing,
    /// Whether the user may send their avatar to others.
    Avatar,
    /// Yes goes on with nobody allowed to touch, and no reads the settings again.
    ConsentUnread,
}

#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub struct Answer {
    pub question: Question,
    pub is_yes: bool,
}

#[derive(Default)]
pub struct Questions {
    waiting: VecDeque<Asked>,
    /// Requests that are not put again in this run.
    declined: Vec<Question>,
}

pub struct Asked {
    pub text: String,
    pub question: Question,
    seconds_shown: f32,
}

impl Asked {
    pub fn can_be_answered(&self) -> bool {
        self.seconds_shown >= READING_TIME
    }

    fn is_request(&self) -> bool {
        matches!(self.question, Question::Hold(..))
    }
}

impl Questions {
    pub fn ask(&mut self, text: impl ToString, question: Question) {
        let asked = Asked { text: text.to_string(), question, seconds_shown: 0.0 };
        if !asked.is_request() {
            self.withdraw(question);
        } else if self.is_open(question)
            || self.declined.contains(&question)
            || self.waiting.len() >= MOST_REQUESTS
        {
            return;
        }
        self.waiting.push_back(asked);
    }

    pub fn withdraw(&mut self, question: Question) {
        self.waiting.retain(|asked| asked.question != question);
    }

    pub fn is_open(&self, question: Question) -> bool {
        self.waiting.iter().any(|asked| asked.question == question)
    }

    pub fn shown(&self) -> Option<&Asked> {
        self.waiting.front()
    }

    /// Answers the question that is shown, unless it has only just appeared.
    pub fn answer(&mut self, is_yes: bool) -> Option<Answer> {
        let asked = self.waiting.pop_front_if(|asked| asked.can_be_answered())?;
        self.declined.extend((asked.is_request() && !is_yes).then_some(asked.question));
        Some(Answer { question: asked.question, is_yes })
    }

    /// Counts the time for which the question has been on the screen.
    pub fn age(&mut self, seconds: f32) {
        let Some(asked) = self.waiting.front_mut() else { return };
        let was_ready = asked.can_be_answered();
        asked.seconds_shown += seconds;
        if asked.can_be_answered() && !was_ready {
            info!("{}", asked.text);
        }
        self.waiting.pop_front_if(|asked| asked.is_request() && asked.seconds_shown > REQUEST_TIME);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRIEND: Question = Question::Hold(PlayerId(1), Part::Hands);
    const STRANGER: Question = Question::Hold(PlayerId(2), Part::Waist);

    #[test]
    fn a_yes_never_goes_to_a_question_that_has_just_come() {
        let mut questions = Questions::default();
        questions.ask("", FRIEND);
        assert_eq!(questions.answer(true), None);
        questions.age(2.0);
        questions.ask("", STRANGER);
        assert_eq!(questions.answer(true), Some(Answer { question: FRIEND, is_yes: true }));
        assert_eq!(questions.answer(true), None, "a double press");

        questions.ask("", FRIEND);
        questions.age(REQUEST_TIME + 0.1);
        assert_eq!(questions.shown().unwrap().question, FRIEND);
        assert_eq!(questions.answer(true), None, "a press just after one ran out");
    }

    #[test]
    fn another_avatars_question_must_be_read_anew() {
        let mut questions = Questions::default();
        questions.ask("first", Question::Avatar);
        questions.age(100.0);
        questions.ask("second", Question::Avatar);
        assert_eq!(questions.answer(true), None);
    }

    #[test]
    fn a_declined_request_is_not_repeated() {
        let mut questions = Questions::default();
        questions.ask("", STRANGER);
        questions.age(2.0);
        questions.answer(false);
        questions.ask("", STRANGER);
        assert!(questions.shown().is_none());
    }
}
