//! Choosing an expression, which everyone sees on the user's avatar.

use bevy::prelude::*;
use bevy_handfast::prelude::*;
use bevy_handfast::{Expression, Expressions};

use crate::base::Stage;
use crate::ui::Page;

const MOODS: [(Expression, KeyCode); 5] = [
    (Expression::Happy, KeyCode::F1),
    (Expression::Relaxed, KeyCode::F2),
    (Expression::Surprised, KeyCode::F3),
    (Expression::Sad, KeyCode::F4),
    (Expression::Angry, KeyCode::F5),
];

pub fn plugin(app: &mut App) {
    app.add_systems(Update, press_keys.in_set(Stage::Act));
}

/// Shows `mood` alone, or a neutral face if it was shown.
fn toggle(face: &mut Expressions, mood: Expression) {
    let was_shown = std::mem::take(face)[mood] > 0.0;
    face[mood] = f32::from(!was_shown);
}

fn press_keys(keys: Res<ButtonInput<KeyCode>>, mut player: Single<&mut LocalPlayer>) {
    for (mood, _) in MOODS.into_iter().filter(|&(_, key)| keys.just_pressed(key)) {
        toggle(&mut player.expressions, mood);
    }
}

pub fn write_page(mut page: Page, mut player: Single<&mut LocalPlayer>) {
    page.row(|row| {
        for (mood, _) in MOODS {
            if row.lit_button(&format!("{mood:?}"), player.expressions[mood] > 0.0) {
                toggle(&mut player.expressions, mood);
            }
        }
    });
}
