//! What one key does on the desktop, and one gesture in a headset.

use bevy::prelude::*;

#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Panel,
    Magnet,
    Ghost,
    Presence,
    Camera,
    ResetPosition,
    Calibrate,
    Record,
}

impl Action {
    /// Each with its key and its name. In the radial menu they run clockwise from the top.
    pub const ALL: [(Self, KeyCode, &str); 8] = [
        (Self::Panel, KeyCode::KeyO, "Panel"),
        (Self::Magnet, KeyCode::KeyM, "Magnet"),
        (Self::Ghost, KeyCode::KeyG, "Ghost"),
        (Self::Presence, KeyCode::KeyP, "Presence"),
        (Self::ResetPosition, KeyCode::KeyH, "Home"),
        (Self::Camera, KeyCode::KeyV, "Camera"),
        (Self::Calibrate, KeyCode::KeyT, "Calibrate"),
        (Self::Record, KeyCode::KeyR, "Record"),
    ];
}

/// A condition that holds in a frame in which the user asks for `action`.
pub fn on(action: Action) -> impl FnMut(MessageReader<Action>) -> bool {
    move |mut actions| actions.read().filter(|&&asked| asked == action).count() > 0
}
