//! One plugin for each thing that the user can do, most with a page on the panel.

mod avatar;
mod camera;
mod comfort;
mod face;
mod highlight;
mod journal;
mod latency;
mod nameplates;
pub mod partner;
mod people;
mod personal_space;
mod presence;
mod problems;
mod recording;
mod rooms;
mod screenshot;
mod timeline;
mod trackers;

use bevy::prelude::*;

pub fn plugin(app: &mut App) {
    app.add_plugins((avatar::plugin, camera::plugin, comfort::plugin, journal::plugin))
        .add_plugins((latency::plugin, people::plugin, presence::plugin, recording::plugin))
        .add_plugins((rooms::plugin, screenshot::plugin, trackers::plugin))
        .add_plugins((highlight::plugin, nameplates::plugin, problems::plugin))
        .add_plugins((face::plugin, personal_space::plugin, timeline::plugin));
}
