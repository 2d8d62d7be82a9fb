//! Typing into the panel's fields: with real keys, or with keys on the panel.

use bevy::input::keyboard::{Key, KeyboardInput};
use bevy::prelude::*;

use super::{Page, draw, pointer};
use crate::controls::Driver;
use crate::{Notices, Stage};

const KEYS: [&str; 5] = ["1234567890", "qwertyuiop", "asdfghjkl:", "zxcvbnm./-", "_?=&%@\\~[]"];
const COMMAND: [KeyCode; 4] =
    [KeyCode::ControlLeft, KeyCode::ControlRight, KeyCode::SuperLeft, KeyCode::SuperRight];

pub fn plugin(app: &mut App) {
    app.init_resource::<Clipboard>().add_systems(
        Update,
        (
            real_keys.in_set(Stage::Point).before(pointer::point),
            panel_keys.in_set(Stage::Draw).before(draw),
        ),
    );
}

/// The system's clipboard. It stays open once used, since on X11 what was copied goes with it.
#[derive(Resource, Default)]
pub struct Clipboard(Option<arboard::Clipboard>);

impl Clipboard {
    pub fn copy(&mut self, text: &str, notices: &mut Notices) {
        match self.open().and_then(|clipboard| clipboard.set_text(text)) {
            Ok(()) => notices.say("Copied"),
            Err(error) => notices.warn(format!("Cannot copy: {error}")),
        }
    }

    pub fn paste(&mut self, notices: &mut Notices) -> Option<String> {
        let text = self.open().and_then(arboard::Clipboard::get_text);
        text.map_err(|error| notices.warn(format!("Cannot paste: {error}"))).ok()
    }

    fn open(&mut self) -> Result<&mut arboard::Clipboard, arboard::Error> {
        let clipboard = self.0.take().map_or_else(arboard::Clipboard::new, Ok)?;
        Ok(self.0.insert(clipboard))
    }
}

/// Keys that go into a field do nothing else.
fn real_keys(
    mut page: Page,
    mut strokes: MessageReader<KeyboardInput>,
    mut keys: ResMut<ButtonInput<KeyCode>>,
    mut clipboard: ResMut<Clipboard>,
    mut notices: ResMut<Notices>,
    mut commanding: Local<bool>,
) {
    if page.is_typing() {
        keys.reset_all();
    }
    for stroke in strokes.read() {
        if COMMAND.contains(&stroke.key_code) {
            *commanding = stroke.state.is_pressed();
        }
        match stroke.logical_key {
            _ if !stroke.state.is_pressed() || !page.is_typing() => {}
            Key::Enter => page.finish_typing(),
            Key::Escape => page.cancel_typing(),
            Key::Backspace => page.erase(if *commanding { usize::MAX } else { 1 }),
            _ if *commanding && stroke.key_code == KeyCode::KeyV => {
                page.type_text(&clipboard.paste(&mut notices).unwrap_or_default());
            }
            _ if *commanding && stroke.key_code == KeyCode::KeyA => page.erase(usize::MAX),
            _ if *commanding => {}
            _ => page.type_text(stroke.text.as_deref().unwrap_or_default()),
        }
    }
}

fn panel_keys(
    mut page: Page,
    driver: Res<Driver>,
    mut clipboard: ResMut<Clipboard>,
    mut notices: ResMut<Notices>,
    mut capitals: Local<bool>,
) {
    if !page.is_typing() {
        return;
    }
    page.scope("keys", |page| {
        if *driver == Driver::Headset {
            for keys in KEYS.map(|keys| if *capitals { keys.to_uppercase() } else { keys.into() }) {
                page.row(|row| {
                    let pressed: String =
                        keys.chars().filter(|key| row.key(&key.to_string())).collect();
                    row.type_text(&pressed);
                });
            }
            page.row(|row| {
                *capitals ^= row.key("Capitals");
                if row.key("Space") {
                    row.type_text(" ");
                }
                if row.key("Erase") {
                    row.erase(1);
                }
            });
        }
        page.row(|row| {
            if row.key("Clear") {
                row.erase(usize::MAX);
            }
            if row.key("Paste") {
                row.type_text(&clipboard.paste(&mut notices).unwrap_or_default());
            }
            if row.key("Done") {
                row.finish_typing();
            }
        });
    });
}
