//! Headsets, controllers, tracked hands and trackers, through OpenXR.
//!
//! Wrap Bevy's plugins in [`with_openxr`]. The [`Headset`] resource then says what the runtime
//! reports, and [`XrInputPlugin`] moves the local player by it. Without a headset the window works
//! as usual, and [`Headset::status`] says why.

mod actions;
mod drive;
mod hands;
mod htcx;
mod lifecycle;
mod locate;
mod read;
mod session;
mod stage;
mod vive;
mod xdev;

use std::path::Path;

use bevy::app::PluginGroupBuilder;
use bevy::prelude::*;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy_mod_openxr::action_set_syncing::OxrActionSetSyncSet;
use bevy_mod_openxr::init::OxrInitPlugin;
use bevy_mod_openxr::render::OxrRenderPlugin;
use bevy_mod_xr::session::XrSessionPlugin;
use handfast::ik::{Fingers, Isometry, Role};
use openxr_mndx_xdev_space::XR_MNDX_XDEV_SPACE_EXTENSION_NAME;

use crate::HandfastSystems;

/// Bevy's `plugins`, rendering to a headset when there is one, with every OpenXR extension that
/// Handfast can use. The runtime knows the app by the name of its program.
pub fn with_openxr(plugins: impl PluginGroup) -> PluginGroupBuilder {
    let mut init = OxrInitPlugin::default();
    if let Some(name) = std::env::current_exe().ok().as_deref().and_then(Path::file_stem) {
        // OpenXR has room for 127 bytes.
        init.app_info.name = name.to_string_lossy().chars().take(31).collect::<String>().into();
    }
    init.exts.ext_palm_pose = true;
    init.exts.htcx_vive_tracker_interaction = true;
    init.exts.other.push(format!("{XR_MNDX_XDEV_SPACE_EXTENSION_NAME}\0").into_bytes());
    // Pipelining would show every pose a frame late.
    bevy_mod_openxr::add_xr_plugins(plugins.build().disable::<PipelinedRenderingPlugin>())
        .set(init)
        .set(XrSessionPlugin { auto_handle: false })
        .set(OxrRenderPlugin { default_wait_frame: false, ..default() })
        .add(lifecycle::LifecyclePlugin)
}

/// Fills in [`Headset`], moves the local player by it and plays haptics. It is idle unless the app
/// was built [`with_openxr`].
#[derive(Default)]
pub struct XrInputPlugin;

impl Plugin for XrInputPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Headset>().add_message::<Recentred>().add_message::<Vibrate>();
        app.add_plugins(drive::plugin);
        if app.is_plugin_added::<OxrInitPlugin>() {
            app.configure_sets(PreUpdate, HandfastSystems::Input.after(OxrActionSetSyncSet))
                .add_plugins(read::plugin);
        }
    }
}

/// What the OpenXR runtime reports for this frame. Poses are in the tracking space.
#[derive(Resource, Clone, Debug, Default)]
#[non_exhaustive]
pub struct Headset {
    /// Whether there is a headset, and whether its input comes to this app.
    pub status: HeadsetStatus,
    /// What the runtime said, while the status is [`Refused`](HeadsetStatus::Refused).
    pub refusal: Option<String>,
    /// Where the runtime's stage is in the tracking space. When the runtime recentres, this
    /// changes and no pose does.
    pub stage: Isometry,
    /// Midway between the eyes, looking along -Z like a camera.
    pub eyes: Option<Isometry>,
    /// By [`Side`](handfast::ik::Side).
    pub hands: [XrHand; 2],
    /// Trackers and, on runtimes that list them, all other devices.
    pub devices: Vec<XrDevice>,
}

/// Whether a headset is in use. It displays as a sentence for the user.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum HeadsetStatus {
    /// The app was not built [`with_openxr`].
    #[default]
    Disabled,
    /// The OpenXR loader library is not installed.
    NoLoader,
    /// No OpenXR runtime is installed and running.
    NoRuntime,
    /// The runtime has no headset.
    NoHeadset,
    /// The runtime and the graphics driver do not work together.
    NoGraphics,
    /// The runtime would not start a session: see [`Headset::refusal`].
    Refused,
    /// The headset is there but shows nothing yet, or is not being worn.
    Idle,
    /// The headset shows the app, but the runtime keeps the input, as under its menu.
    Unfocused,
    /// The headset shows the app and gives it input.
    Focused,
    /// The headset went away. It is taken up again if it returns.
    Lost,
    /// The runtime stopped, for the rest of this run.
    Ended,
    /// The user quit the app in the runtime's menu. Most apps should then exit.
    Quit,
}

impl HeadsetStatus {
    /// Whether the headset is showing the app.
    pub fn is_running(self) -> bool {
        matches!(self, Self::Unfocused | Self::Focused)
    }
}

impl std::fmt::Display for HeadsetStatus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Disabled => "VR is switched off",
            Self::NoLoader => "The OpenXR loader is missing (on Debian, install libopenxr-dev)",
            Self::NoRuntime => "No OpenXR runtime is running (start SteamVR, Monado or WiVRn)",
            Self::NoHeadset => "The OpenXR runtime has no headset connected",
            Self::NoGraphics => "The OpenXR runtime cannot use this graphics driver",
            Self::Refused => "The OpenXR runtime would not start a session",
            Self::Quit => "The app was closed from the headset",
            Self::Idle => "The headset is waiting to be put on",
            Self::Unfocused => "The headset's own menu has the controllers",
            Self::Focused => "The headset is in use",
            Self::Lost => "The headset was lost; it will be used again when it returns",
            Self::Ended => "The OpenXR runtime has stopped; restart the app to return to VR",
        })
    }
}

/// A controller or a tracked hand. All is at rest while the app lacks focus.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct XrHand {
    /// The middle of the palm's skin, turned like a normalised hand bone.
    pub palm: Option<Isometry>,
    /// A pointer along -Z.
    pub aim: Option<Isometry>,
    /// Whether this is a bare hand that the headset sees.
    pub is_bare: bool,
    /// From tracked joints, or else from the squeeze and trigger.
    pub fingers: Fingers,
    /// From 0 to 1. A bare hand squeezes by closing, and a simple controller by its one button.
    pub squeeze: f32,
    /// From 0 to 1. A bare hand pulls it by pinching.
    pub trigger: f32,
    /// Whether the trigger works apart from the squeeze: not on a bare hand or simple controller.
    pub has_own_trigger: bool,
    /// The stick or trackpad: +X to the right and +Y forward, each up to 1.
    pub stick: Vec2,
    /// A or X; on a Vive wand, a click of the trackpad.
    pub primary: bool,
    /// B or Y; on a Vive wand or a simple controller, the menu button.
    pub secondary: bool,
}

/// A tracked device that the runtime lists.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct XrDevice {
    /// The same from one run to the next.
    pub serial: String,
    /// The model's name, or the role that it was given in the runtime.
    pub name: String,
    /// Where the runtime says that it is worn.
    pub role: Option<Role>,
    /// Whether it may be on the body: a tracker, and not one set aside for a prop or a camera.
    pub wearable: bool,
    /// `None` while it is asleep, out of sight or gone.
    pub pose: Option<Isometry>,
    /// What the user must do before the runtime gives its pose, if anything.
    pub advice: Option<&'static str>,
}

/// The user recentred their view in the runtime. The player stays where they are in the world;
/// an app may answer by putting them somewhere else.
#[derive(Message, Clone, Copy, Debug)]
pub struct Recentred;

/// Write this to shake a controller. Magnetization already does.
#[derive(Message, Clone, Copy, Debug)]
pub struct Vibrate {
    /// Which controller.
    pub side: handfast::ik::Side,
    /// From 0 to 1.
    pub strength: f32,
    /// For how long.
    pub seconds: f32,
}
