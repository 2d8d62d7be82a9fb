//! Knowing when the shaders have compiled.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use bevy::prelude::*;
use bevy::render::render_resource::PipelineCache;
use bevy::render::{Render, RenderApp, RenderSystems};

/// One shader can lead to the need for another, so they are ready after this many idle frames.
const QUIET_FRAMES: u32 = 4;

pub fn plugin(app: &mut App) {
    let shaders = Shaders::default();
    app.insert_resource(shaders.clone())
        .sub_app_mut(RenderApp)
        .insert_resource(shaders)
        .add_systems(Render, watch.in_set(RenderSystems::Cleanup));
}

/// For how many frames no shader has been compiling. Until then, things are missing from the view.
#[derive(Resource, Clone, Default)]
pub struct Shaders(Arc<AtomicU32>);

impl Shaders {
    pub fn are_ready(&self) -> bool {
        self.0.load(Ordering::Relaxed) >= QUIET_FRAMES
    }
}

fn watch(pipelines: Res<PipelineCache>, shaders: Res<Shaders>) {
    let is_quiet = pipelines.waiting_pipelines().next().is_none();
    let before = shaders.0.load(Ordering::Relaxed);
    shaders.0.store(if is_quiet { before.saturating_add(1) } else { 0 }, Ordering::Relaxed);
}
