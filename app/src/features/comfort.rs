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
}

fn write_quality(mut page: Page, quality: Res<QualityInUse>, mut settings: ResMut<Settings>) {
    use Quality::*;
    page.heading("Quality");
    page.choice(&mut settings.quality, &[(Low, "Low"), (Medium, "Medium"), (High, "High")]);
    page.toggle("Step down when frames run late", &mut settings.lower_quality);
    page.note(format!("In use: {:?}", **quality));
}
