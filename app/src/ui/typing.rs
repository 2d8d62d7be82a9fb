//! When typing into a field ends, and the keys on a headset's panel.

use bevy::input_focus::InputFocus;
use bevy::prelude::*;
use bevy::text::{EditableText, TextEdit, apply_text_edits};

use super::Page;
use super::sheet::{Kind, Value, Widget};
use super::widgets::{Sheets, draw};
use crate::base::{InputSource, Stage};

const KEYS: [&str; 5] = ["1234567890", "qwertyuiop", "asdfghjkl:", "zxcvbnm./-", "_?=&%@\\~[]"];

pub fn plugin(app: &mut App) {
    let keys = panel_keys.run_if(resource_equals(InputSource::Headset));
    // Bevy applies edits in `PostUpdate`, which would lose those typed in the frame of Enter.
    app.add_observer(drop_focus)
        .add_systems(Update, (apply_text_edits, finish_typing).chain().in_set(Stage::Ui))
        .add_systems(Update, keys.in_set(Stage::Draw).before(draw));
}

fn drop_focus(press: On<Pointer<Press>>, widgets: Query<&Widget>, mut focus: ResMut<InputFocus>) {
    let pressed = widgets.get(press.original_event_target());
    if !pressed.is_ok_and(|it| matches!(it.kind, Kind::Field | Kind::Key)) {
        focus.clear();
    }
}

/// A field gives its text when it loses the focus, unless by Escape.
fn finish_typing(
    fields: Query<&EditableText>,
    mut focus: ResMut<InputFocus>,
    mut keys: ResMut<ButtonInput<KeyCode>>,
    mut sheets: Sheets,
    mut last: Local<Option<Entity>>,
) {
    let is_cancelled = keys.just_pressed(KeyCode::Escape);
    let edited = last.or(focus.get()).and_then(|it| Some((it, fields.get(it).ok()?)));
    if let Some((entity, field)) = edited {
        if is_cancelled || keys.any_just_pressed([KeyCode::Enter, KeyCode::NumpadEnter]) {
            focus.clear();
        }
        if focus.get() != Some(entity) && !is_cancelled {
            sheets.send(entity, Value::Text(field.value().to_string()));
        }
        // Keys that go into a field do nothing else.
        keys.reset_all();
    }
    *last = focus.get().filter(|&it| fields.contains(it));
}

fn panel_keys(
    mut page: Page,
    mut fields: Query<&mut EditableText>,
    mut focus: ResMut<InputFocus>,
    mut capitals: Local<bool>,
) {
    let Some(mut field) = focus.get().and_then(|it| fields.get_mut(it).ok()) else { return };
    page.scope("keys", |page| {
        for keys in KEYS.map(|keys| if *capitals { keys.to_uppercase() } else { keys.into() }) {
            page.row(|row| {
                let pressed = keys.chars().map(String::from).filter(|key| row.key(key));
                field.pending_edits.extend(pressed.map(|key| TextEdit::Insert(key.into())));
            });
        }
        page.row(|row| {
            *capitals ^= row.key("Capitals");
            let edits = [
                ("Space", TextEdit::Insert(" ".into())),
                ("Erase", TextEdit::Backspace),
                ("Select all", TextEdit::SelectAll),
                ("Paste", TextEdit::Paste),
            ];
            field.pending_edits.extend(edits.into_iter().filter(|it| row.key(it.0)).map(|it| it.1));
            if row.key("Done") {
                focus.clear();
            }
        });
    });
}
