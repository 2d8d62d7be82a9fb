//! `--screenshot`, and knowing when there is something to see.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::render::render_resource::PipelineCache;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::render::{Render, RenderApp, RenderSystems};
use bevy::time::TimeUpdateStrategy;
use bevy_handfast::prelude::*;
use bevy_handfast::{FigureBones, Wears};

use crate::Options;
use crate::view::WindowCamera;

/// One shader can lead to the need for another, so they are ready after this many quiet frames.
const QUIET_FRAMES: u32 = 4;
const STEP: Duration = Duration::from_millis(25);
/// The camera runs for this many seconds before the picture, since hands that nobody sees rest.
const RUN_UP: f64 = 0.4;
/// An avatar that has not appeared by then is pictured as the mannequin.
const PATIENCE: Duration = Duration::from_secs(120);

pub fn plugin(app: &mut App) {
    let shaders = Shaders::default();
    app.sub_app_mut(RenderApp)
        .insert_resource(shaders.clone())
        .add_systems(Render, watch.in_set(RenderSystems::Cleanup));
    app.insert_resource(shaders);
    let options = app.world().resource::<Options>();
    if options.screenshot.is_some() {
        // Stepped time gives the same picture on a slow machine, but a real room would not wait.
        if options.join.is_none() && options.host.is_none() {
            app.add_systems(Last, step_time);
        }
        app.add_systems(Last, shoot);
    }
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

fn step_time(
    options: Res<Options>,
    time: Res<Time<Real>>,
    mut camera: Single<&mut Camera, With<WindowCamera>>,
    mut commands: Commands,
) {
    let left = options.at - time.elapsed_secs_f64();
    commands.insert_resource(TimeUpdateStrategy::ManualDuration(if left > 0.0 {
        STEP
    } else {
        Duration::ZERO
    }));
    camera.is_active = left < RUN_UP;
}

fn shoot(
    (options, shaders, time): (Res<Options>, Res<Shaders>, Res<Time<Real>>),
    figures: Query<(&Figure, &Wears, &FigureBones)>,
    mut due_since: Local<Option<Instant>>,
    mut settled_frames: Local<u32>,
    mut commands: Commands,
) {
    let Some(path) = options.screenshot.clone().filter(|_| time.elapsed_secs_f64() >= options.at)
    else {
        return;
    };
    let is_dressing = figures.iter().any(|(figure, wears, bones)| {
        wears.model().is_some() && !figure.head_and_hands && bones.is_mannequin()
    });
    let is_overdue = due_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE;
    let is_settled = is_overdue || (shaders.are_ready() && !is_dressing);
    *settled_frames =
        if is_settled || *settled_frames >= QUIET_FRAMES { *settled_frames + 1 } else { 0 };
    if *settled_frames == QUIET_FRAMES {
        commands.spawn(Screenshot::primary_window()).observe(
            move |shot: On<ScreenshotCaptured>, mut exit: MessageWriter<AppExit>| {
                let saved = save(&shot.image, &path)
                    .map_err(|error| eprintln!("error: cannot write {}: {error}", path.display()));
                exit.write(saved.map_or(AppExit::error(), |()| AppExit::Success));
            },
        );
    }
}

fn save(image: &Image, path: &Path) -> Result<(), Box<dyn std::error::Error>> {
    Ok(image.clone().try_into_dynamic()?.to_rgb8().save(path)?)
}
