//! The Comfort page: moving, and the quality of the picture.

use bevy::prelude::*;

use crate::base::settings::Quality;
use crate::base::{Action, Settings};
use crate::ui::{self, Page, Scale, Tab};
use crate::world::quality::QualityInUse;

pub fn plugin(app: &mut App) {
    app.add_systems(Update, ui::page(Tab::Comfort, (write_moving, write_quality)));
}

fn write_moving(
    mut page: Page,
    mut settings: ResMut<Settings>,
    mut actions: MessageWriter<Action>,
) {
    page.heading("Moving");
    page.slider("Speed", &mut settings.walking_speed, Scale(Settings::WALKING_SPEEDS, 0.25, "m/s"));
    page.slider("Snap turn", &mut settings.snap_turn, Scale(Settings::SNAP_TURNS, 15.0, "°"));
    page.row(|row| {
        row.toggle("Vignette", &mut settings.vignette);
        if row.button("Reset my position") {
            actions.write(Action::ResetPosition);
        }
    });
    page.heading("Other people");
    page.toggle("Let a partner lead me by the hand", &mut settings.led_by_hand);
    page.row(|row| {
        row.toggle("Nameplates", &mut settings.nameplates);
        row.toggle("Personal space", &mut settings.personal_space);
    });
}

/// The quality that is marked is the one in use, which may be lower than the one that was chosen.
fn write_quality(mut page: Page, mut in_use: ResMut<QualityInUse>, mut settings: ResMut<Settings>) {
    page.heading("Quality");
    page.row(|row| {
        for quality in [Quality::Low, Quality::Medium, Quality::High] {
            if row.lit_button(&format!("{quality:?}"), in_use.0 == quality) {
                (settings.quality, in_use.0) = (quality, quality);
            }
        }
    });
    page.toggle("Step down when frames run late", &mut settings.lower_quality);
    if in_use.0 != settings.quality {
        page.note(format!("Stepped down from {:?}", settings.quality));
    }
}
