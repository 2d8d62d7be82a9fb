//! Panels in immediate mode: a page is written anew in every frame, and each widget returns what
//! the user did to it.

use std::fmt::Display;

use bevy::prelude::*;

use crate::base::notices::Tone;

/// The widgets that were written in this frame, and what the user has done to them.
#[derive(Component, Default)]
pub struct Sheet {
    pub(super) widgets: Vec<(Widget, Option<Value>)>,
    /// By [`Widget::id`].
    pub(super) input: Vec<(String, Value)>,
    in_row: bool,
    scope: String,
}

/// Equal widgets in two frames are one entity, so that a drag or typing can last.
#[derive(Component, Clone, PartialEq)]
pub(super) struct Widget {
    /// The scope and the label, so that a click never lands on what has moved into its place.
    pub id: String,
    pub label: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Text {
        tone: Tone,
        width: Val,
    },
    Button {
        is_lit: bool,
    },
    /// A button that leaves the focus on the field that is being typed in.
    Key,
    Slider,
    Field,
    EndOfRow,
}

#[derive(Clone, PartialEq)]
pub(super) enum Value {
    Pressed,
    /// Along a slider, from 0 to 1.
    Share(f32),
    Text(String),
}

/// A range for a slider, its step, and the unit that is shown.
pub struct Scale(pub [f64; 2], pub f64, pub &'static str);

impl Sheet {
    pub fn text(&mut self, text: impl Display, tone: Tone) {
        let width = if self.in_row { Val::Auto } else { percent(100) };
        self.add(&text.to_string(), Kind::Text { tone, width }, None);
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

    pub fn lit_button(&mut self, label: &str, is_lit: bool) -> bool {
        self.add(label, Kind::Button { is_lit }, None);
        self.input_to(label).is_some()
    }

    pub(super) fn key(&mut self, label: &str) -> bool {
        self.add(label, Kind::Key, None);
        self.input_to(label).is_some()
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

    /// Whether the user has moved it.
    pub fn slider(&mut self, label: &str, value: &mut f64, scale: Scale) -> bool {
        let Scale([least, most], step, unit) = scale;
        if let Some(&Value::Share(share)) = self.input_to(label) {
            *value = least + ((most - least) * f64::from(share) / step).round() * step;
        }
        let share = ((*value - least) / (most - least)).clamp(0.0, 1.0) as f32;
        self.row(|row| {
            row.caption(label, 78.0);
            row.add(label, Kind::Slider, Some(Value::Share(share)));
            row.caption(&format!("{}\u{a0}{unit}", (*value * 100.0).round() / 100.0), 62.0);
        });
        self.input_to(label).is_some()
    }

    /// Changes `value` only when the typing is done, and then returns true.
    pub fn field(&mut self, label: &str, value: &mut String) -> bool {
        if let Some(Value::Text(typed)) = self.input_to(label) {
            typed.trim().clone_into(value);
        }
        self.row(|row| {
            row.caption(label, 78.0);
            row.add(label, Kind::Field, Some(Value::Text(value.clone())));
        });
        self.input_to(label).is_some()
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
        let outer = std::mem::replace(&mut self.in_row, true);
        write(self);
        self.in_row = outer;
        self.end_row();
    }

    /// Tells these widgets from others with the same labels.
    pub fn scope(&mut self, name: impl Display, write: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.scope, name.to_string());
        write(self);
        self.scope = outer;
    }

    fn caption(&mut self, text: &str, pixels: f32) {
        self.add(text, Kind::Text { tone: Tone::Plain, width: px(pixels) }, None);
    }

    fn id(&self, label: &str) -> String {
        format!("{}/{label}", self.scope)
    }

    fn input_to(&self, label: &str) -> Option<&Value> {
        self.input.iter().rfind(|(id, _)| *id == self.id(label)).map(|(_, value)| value)
    }

    fn add(&mut self, label: &str, kind: Kind, value: Option<Value>) {
        self.widgets.push((Widget { id: self.id(label), label: label.to_owned(), kind }, value));
        self.end_row();
    }

    fn end_row(&mut self) {
        if !self.in_row {
            self.widgets
                .push((Widget { id: default(), label: default(), kind: Kind::EndOfRow }, None));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_click_follows_its_player_when_the_list_changes() {
        let mut sheet = Sheet::default();
        sheet.input.push(("ben/Block".into(), Value::Pressed));
        let mut blocked = Vec::new();
        for name in ["newcomer", "ada", "ben"] {
            sheet.scope(name, |sheet| blocked.extend(sheet.button("Block").then_some(name)));
        }
        assert_eq!(blocked, ["ben"]);
    }
}
