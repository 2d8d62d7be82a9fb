//! A rendering error that an avatar causes costs that avatar, and not the app.
//!
//! wgpu does not say whose mesh or texture is at fault. So avatars are unloaded one at a time,
//! newest first, until the errors stop. The last one stays unloaded, and the others return. If the
//! errors outlast every avatar, they are the app's own, and go to its handler.

use std::sync::Weak;

use bevy::prelude::*;
use bevy::render::error_handler::{ErrorType, RenderError, RenderErrorHandler, RenderErrorPolicy};
use handfast::avatars::Avatar;

use crate::model::Models;

const REASON: &str = "the graphics driver reported an error while it was drawn";
/// An unloaded avatar can still cause errors for this many frames.
const SETTLING_FRAMES: u32 = 4;
/// After this many frames without an error, its cause is taken to be gone.
const QUIET_FRAMES: u32 = 30;

#[derive(Resource)]
struct Search {
    app_handler: RenderErrorHandler,
    unloaded: Vec<Weak<Avatar>>,
    frames_since_unloading: u32,
}

pub(super) fn install(app: &mut App) {
    let app_handler = app.world_mut().remove_resource().unwrap_or_default();
    app.insert_resource(Search { app_handler, unloaded: Vec::new(), frames_since_unloading: 0 })
        .insert_resource(RenderErrorHandler(handle))
        .add_systems(First, reload_the_harmless);
}

fn handle(error: &RenderError, main: &mut World, render: &mut World) -> RenderErrorPolicy {
    if error.ty != ErrorType::DeviceLost {
        let search = main.resource::<Search>();
        if !search.unloaded.is_empty() && search.frames_since_unloading < SETTLING_FRAMES {
            return RenderErrorPolicy::Ignore;
        }
        if let Some(avatar) = main.resource_mut::<Models>().reject_newest(REASON) {
            let mut search = main.resource_mut::<Search>();
            search.unloaded.push(avatar);
            search.frames_since_unloading = 0;
            return RenderErrorPolicy::Ignore;
        }
    }
    (main.resource::<Search>().app_handler.0)(error, main, render)
}

fn reload_the_harmless(mut search: ResMut<Search>, mut models: ResMut<Models>) {
    search.frames_since_unloading = search.frames_since_unloading.saturating_add(1);
    if search.frames_since_unloading == QUIET_FRAMES {
        search.unloaded.drain(..).rev().skip(1).for_each(|avatar| models.retry(&avatar));
    }
}
