//! `--screenshot`.

use std::io::Cursor;
use std::path::Path;
use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::time::TimeUpdateStrategy;
use bevy_handfast::handfast::avatars::files;
use bevy_handfast::prelude::*;
use bevy_handfast::{FigureBones, Wears};

use super::camera::WindowCamera;
use crate::base::{Options, Shaders};

/// The picture is taken this many frames after everything has loaded.
const SETTLE_FRAMES: u32 = 4;
const STEP: Duration = Duration::from_millis(25);
/// The camera runs for this many seconds before the picture, since unseen figures are not solved.
const RUN_UP: f64 = 0.4;
/// An avatar that has not appeared by then is pictured as the mannequin.
const LOAD_TIMEOUT: Duration = Duration::from_secs(120);

pub fn plugin(app: &mut App) {
    let options = app.world().resource::<Options>();
    if options.screenshot.is_some() {
        // Stepped time gives the same picture on a slow machine, but a real room would not wait.
        if options.join.is_none() && options.host.is_none() && options.open.is_none() {
            app.add_systems(Last, step_time);
        }
        app.add_systems(Last, shoot);
    }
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
    let is_loading = figures.iter().any(|(figure, wears, bones)| {
        wears.model().is_some() && !figure.head_and_hands && bones.is_mannequin()
    });
    let is_overdue = due_since.get_or_insert_with(Instant::now).elapsed() > LOAD_TIMEOUT;
    let is_settled = is_overdue || (shaders.are_ready() && !is_loading);
    *settled_frames =
        if is_settled || *settled_frames >= SETTLE_FRAMES { *settled_frames + 1 } else { 0 };
    if *settled_frames == SETTLE_FRAMES {
        commands.spawn(Screenshot::primary_window()).observe(
            move |shot: On<ScreenshotCaptured>, mut exit: MessageWriter<AppExit>| {
                let saved = save(&shot.image, &path).map_err(|error| eprintln!("error: {error}"));
                exit.write(saved.map_or(AppExit::error(), |()| AppExit::Success));
            },
        );
    }
}

fn save(image: &Image, path: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let pixels = image.clone().try_into_dynamic()?.to_rgb8();
    let mut picture = Cursor::new(Vec::new());
    let encoded = image::ImageFormat::from_path(path)
        .and_then(|format| pixels.write_to(&mut picture, format));
    encoded.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    Ok(files::write(path, picture.into_inner())?)
}
