//! One plugin for each thing that the user can do, most with a page on the panel.

mod avatar;
mod camera;
mod comfort;
mod highlight;
mod journal;
mod latency;
mod nameplates;
pub mod partner;
mod people;
mod presence;
mod problems;
mod recording;
mod rooms;
mod screenshot;
mod trackers;

use bevy::prelude::*;

pub fn plugin(app: &mut App) {
    app.add_plugins((avatar::plugin, camera::plugin, comfort::plugin, journal::plugin))
        .add_plugins((latency::plugin, people::plugin, presence::plugin, recording::plugin))
        .add_plugins((rooms::plugin, screenshot::plugin, trackers::plugin))
        .add_plugins((highlight::plugin, nameplates::plugin, problems::plugin));
}
