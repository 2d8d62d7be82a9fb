//! Panels in immediate mode: a page is written anew in every frame, and each widget answers at
//! once with what the user did to it. It knows nothing of mice, lasers or drawing.

use std::fmt::Display;

use bevy::prelude::*;

/// The most characters in a field, which is the longest address.
const LONGEST_FIELD: usize = 2048;

/// Rows of widgets, and what is being done to them.
#[derive(Component, Default)]
pub struct Sheet {
    rows: Vec<Vec<Widget>>,
    in_row: bool,
    scope: String,
    /// The widget that the pointer works in this frame, and how far along it, from 0 to 1.
    touch: Option<(String, f32)>,
    draft: Option<Draft>,
}

/// What has been typed into a field.
struct Draft {
    id: String,
    text: String,
    is_done: bool,
}

#[derive(Clone, PartialEq)]
pub struct Widget {
    /// The same from frame to frame, so that a click never lands on what has moved into its place.
    pub id: String,
    pub label: String,
    pub look: Look,
}

#[derive(Clone, PartialEq)]
pub enum Look {
    Text(Tone),
    Button {
        lit: bool,
    },
    /// A button that leaves the field being typed in open.
    Key,
    Slider {
        reading: String,
        share: f32,
    },
    Field {
        text: String,
        is_open: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Heading,
    Plain,
    Faint,
    Accent,
    Warning,
}

/// A range for a slider, in steps, and the unit that is shown.
pub struct Scale(pub [f64; 2], pub f64, pub &'static str);

impl Sheet {
    pub fn text(&mut self, text: impl Display, tone: Tone) {
        self.add(&text.to_string(), Look::Text(tone));
    }

    pub fn heading(&mut self, text: impl Display) {
        self.text(text, Tone::Heading);
    }

    pub fn note(&mut self, text: impl Display) {
        self.text(text, Tone::Faint);
    }

    pub fn button(&mut self, label: &str) -> bool {
        self.lit_button(label, false)
    }

    pub fn lit_button(&mut self, label: &str, lit: bool) -> bool {
        self.add(label, Look::Button { lit }).is_some()
    }

    pub fn key(&mut self, label: &str) -> bool {
        self.add(label, Look::Key).is_some()
    }

    pub fn toggle(&mut self, label: &str, value: &mut bool) {
        *value ^= self.lit_button(label, *value);
    }

    pub fn choice<T: PartialEq + Copy>(&mut self, value: &mut T, choices: &[(T, &str)]) {
        self.row(|row| {
            for &(choice, label) in choices {
                if row.lit_button(label, *value == choice) {
                    *value = choice;
                }
            }
        });
    }

    pub fn slider(
        &mut self,
        label: &str,
        value: &mut f64,
        Scale([least, most], step, unit): Scale,
    ) {
        if let Some(share) = self.touched(label) {
            *value = least + ((most - least) * f64::from(share) / step).round() * step;
        }
        let reading = format!("{} {unit}", (*value * 100.0).round() / 100.0);
        let share = ((*value - least) / (most - least)).clamp(0.0, 1.0) as f32;
        self.add(label, Look::Slider { reading, share });
    }

    /// Changes `value` only when the typing is done, and then says so.
    pub fn field(&mut self, label: &str, value: &mut String) -> bool {
        let id = self.id(label);
        let done = self.draft.take_if(|draft| draft.id == id && draft.is_done);
        let was_typed = done.map(|draft| *value = draft.text.trim().to_owned()).is_some();
        // Another field's typing has to be handed over first.
        if self.touched(label).is_some() && self.draft.is_none() {
            self.draft = Some(Draft { id: id.clone(), text: value.clone(), is_done: false });
        }
        let draft = self.draft.as_ref().filter(|draft| draft.id == id);
        let text = draft.map_or(&*value, |draft| &draft.text).clone();
        self.add(label, Look::Field { text, is_open: draft.is_some() });
        was_typed
    }

    /// Shows a few of `items` at a time, with buttons to turn the `page`.
    pub fn paged<'a, T>(&mut self, items: &'a [T], each: usize, page: &mut usize) -> &'a [T] {
        let pages = items.len().div_ceil(each).max(1);
        if pages > 1 {
            self.row(|row| {
                *page += if row.button("Previous") { pages - 1 } else { 0 };
                row.note(format!("{} of {pages}", *page % pages + 1));
                *page += usize::from(row.button("Next"));
            });
        }
        *page %= pages;
        items.chunks(each).nth(*page).unwrap_or_default()
    }

    /// Puts widgets side by side.
    pub fn row(&mut self, write: impl FnOnce(&mut Self)) {
        if !self.in_row {
            self.rows.push(Vec::new());
        }
        let outer = std::mem::replace(&mut self.in_row, true);
        write(self);
        self.in_row = outer;
    }

    /// Tells these widgets from others with the same labels.
    pub fn scope(&mut self, name: impl Display, write: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.scope, name.to_string());
        write(self);
        self.scope = outer;
    }

    pub fn is_typing(&self) -> bool {
        self.draft.is_some()
    }

    pub fn type_text(&mut self, text: &str) {
        if let Some(draft) = &mut self.draft {
            let room = LONGEST_FIELD.saturating_sub(draft.text.chars().count());
            draft.text.extend(text.chars().filter(|letter| !letter.is_control()).take(room));
        }
    }

    /// Takes up to this many characters off the end of the open field.
    pub fn erase(&mut self, count: usize) {
        if let Some(draft) = &mut self.draft {
            let kept = draft.text.chars().count().saturating_sub(count);
            draft.text = draft.text.chars().take(kept).collect();
        }
    }

    pub fn finish_typing(&mut self) {
        self.draft.iter_mut().for_each(|draft| draft.is_done = true);
    }

    pub(super) fn cancel_typing(&mut self) {
        self.draft = None;
    }

    pub(super) fn touch(&mut self, id: &str, share: f32) {
        self.touch = Some((id.to_owned(), share.clamp(0.0, 1.0)));
    }

    /// Ends the frame, and gives what was written in it.
    pub(super) fn take_rows(&mut self) -> Vec<Vec<Widget>> {
        let rows = std::mem::take(&mut self.rows);
        self.draft.take_if(|draft| rows.iter().flatten().all(|widget| widget.id != draft.id));
        self.touch = None;
        rows
    }

    fn id(&self, label: &str) -> String {
        format!("{}/{label}", self.scope)
    }

    fn touched(&self, label: &str) -> Option<f32> {
        self.touch.as_ref().filter(|(id, _)| *id == self.id(label)).map(|&(_, share)| share)
    }

    fn add(&mut self, label: &str, look: Look) -> Option<f32> {
        let widget = Widget { id: self.id(label), label: label.to_owned(), look };
        match self.rows.last_mut().filter(|_| self.in_row) {
            Some(row) => row.push(widget),
            None => self.rows.push(vec![widget]),
        }
        self.touched(label)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_click_follows_its_player_when_the_list_changes() {
        let mut sheet = Sheet::default();
        sheet.touch("ben/Block", 0.5);
        let mut blocked = Vec::new();
        for name in ["newcomer", "ada", "ben"] {
            sheet.scope(name, |sheet| blocked.extend(sheet.button("Block").then_some(name)));
        }
        assert_eq!(blocked, ["ben"]);
    }

    #[test]
    fn a_field_keeps_its_value_until_the_typing_is_done() {
        let (mut sheet, mut name) = (Sheet::default(), "Zoë".to_owned());
        sheet.touch("/Name", 0.0);
        sheet.field("Name", &mut name);
        sheet.take_rows();
        sheet.erase(1);
        sheet.type_text("e \r\n");
        assert!(!sheet.field("Name", &mut name) && name == "Zoë");
        sheet.finish_typing();
        assert!(sheet.field("Name", &mut name) && name == "Zoe" && !sheet.is_typing());
    }
}
