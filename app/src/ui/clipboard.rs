//! The system's clipboard, also for text fields, whose own stays within the app.

use bevy::prelude::*;
use bevy::text::{EditableText, TextEdit};

use crate::base::Notices;

/// It stays open once used, since on X11 what was copied goes with it.
#[derive(Resource, Default)]
pub struct Clipboard(Option<arboard::Clipboard>);

impl Clipboard {
    pub fn copy(&mut self, text: &str, notices: &mut Notices) {
        match self.open().and_then(|clipboard| clipboard.set_text(text)) {
            Ok(()) => notices.say("Copied"),
            Err(error) => notices.warn(format!("Cannot copy: {error}")),
        }
    }

    pub fn paste(&mut self, notices: &mut Notices) -> String {
        let text = self.open().and_then(arboard::Clipboard::get_text);
        text.map_err(|error| notices.warn(format!("Cannot paste: {error}"))).unwrap_or_default()
    }

    fn open(&mut self) -> Result<&mut arboard::Clipboard, arboard::Error> {
        let clipboard = self.0.take().map_or_else(arboard::Clipboard::new, Ok)?;
        Ok(self.0.insert(clipboard))
    }
}

pub fn serve_fields(
    fields: Query<&mut EditableText>,
    mut clipboard: ResMut<Clipboard>,
    mut notices: ResMut<Notices>,
) {
    for field in fields.into_iter().filter(|field| !field.pending_edits.is_empty()) {
        let EditableText { editor, pending_edits, .. } = field.into_inner();
        for edit in pending_edits {
            match (&edit, editor.selected_text()) {
                (TextEdit::Copy | TextEdit::Cut, Some(text)) => clipboard.copy(text, &mut notices),
                (TextEdit::Paste, _) => {
                    *edit = TextEdit::Insert(clipboard.paste(&mut notices).trim().into())
                }
                _ => {}
            }
        }
    }
}
