//! From the options to a running app, or to the reason why there is none.

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use bevy::app::{PluginGroupBuilder, Plugins};
use bevy::log::{DEFAULT_FILTER, LogPlugin};

use bevy::prelude::*;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::window::PresentMode;
use bevy_handfast::handfast::scene::{Scene, SceneError};
use bevy_handfast::prelude::*;
use bevy_handfast::{PeerPlugin, ScenePlayback, transport};

use crate::base::{Notices, Options, Profile};

const INSTEAD: &str = "`handfast demo` shows the same dance with neither a display nor a GPU.";

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Scene(#[from] SceneError),
    #[error(transparent)]
    Profile(#[from] transport::Error),
    #[error(
        "cannot open a window: {0}\nThe app needs a display. On Linux that is X11 or XWayland, \
         with DISPLAY set; on Debian, install libxkbcommon-x11-0 libx11-xcb1 libxcursor1 libxi6, \
         and xvfb to run without a screen.\n{INSTEAD}"
    )]
    NoDisplay(String),
    #[error(
        "no Vulkan driver was found\nInstall your graphics card's. On Debian, install libvulkan1 \
         and mesa-vulkan-drivers, which can also draw in software.\n{INSTEAD}"
    )]
    NoVulkan,
}

pub fn run<M>(options: &Options, features: impl Plugins<M>) -> Result<AppExit, StartError> {
    let mut profile = Profile::at(options.profile.clone())?;
    if options.print_settings {
        let (settings, faults) = profile.read_settings();
        print!("{}", settings.to_table());
        faults.iter().for_each(|fault| eprintln!("error: {fault}"));
        return Ok(if faults.is_empty() { AppExit::Success } else { AppExit::error() });
    }
    let scene = options.scene.as_deref().map(open_scene).transpose()?;
    let mut app = open_window(options)?;

    let mut notices = Notices::default();
    let (identity, settings) = profile.enter(&mut notices);
    if let Some(scene) = scene {
        app.insert_resource(ScenePlayback::new(scene).repeating());
    }
    app.add_plugins(HandfastPlugins.set(PeerPlugin { identity, ..default() }))
        .insert_resource(options.clone())
        .insert_resource(profile)
        .insert_resource(settings)
        .insert_resource(notices)
        .add_plugins(features);
    app.world_mut().spawn(LocalPlayer::default());
    Ok(app.run())
}

fn open_scene(path: &Path) -> Result<Scene, SceneError> {
    if path == "demo" && !path.exists() { Ok(Scene::demo()) } else { Scene::open(path) }
}

/// Bevy and the libraries beneath it panic when a display or a driver is missing.
fn open_window(options: &Options) -> Result<App, StartError> {
    let mut app = App::new();
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(|_| ()));
    let opened = panic::catch_unwind(AssertUnwindSafe(|| _ = app.add_plugins(engine(options))));
    panic::set_hook(usual_hook);

    let Err(panic) = opened else { return Ok(app) };
    let cause = (panic.downcast_ref::<String>().map(String::as_str))
        .or(panic.downcast_ref::<&str>().copied())
        .unwrap_or_default();
    if cause.contains("GPU") {
        return Err(StartError::NoVulkan);
    }
    // winit's reason is the quoted part of a dump of its error.
    Err(StartError::NoDisplay(cause.rsplit('"').nth(1).unwrap_or(cause).to_owned()))
}

/// Pipelined rendering would show the hand a frame behind the cursor.
fn engine(options: &Options) -> PluginGroupBuilder {
    let plugins = match options.desktop || options.screenshot.is_some() {
        true => DefaultPlugins.build().disable::<PipelinedRenderingPlugin>(),
        false => with_openxr(DefaultPlugins),
    };
    let window = Window {
        title: "Handfast".into(),
        resolution: options.size.into(),
        present_mode: PresentMode::AutoVsync,
        ..default()
    };
    // The app itself says how joining goes.
    let filter = format!("{DEFAULT_FILTER},matchbox=warn,rtc=error");
    plugins
        .set(WindowPlugin { primary_window: Some(window), ..default() })
        .set(LogPlugin { filter, ..default() })
}
