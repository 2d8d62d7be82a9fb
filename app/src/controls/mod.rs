//! The desktop and the headset. Each turns its input into the same things: devices, actions, the
//! intent to move, and a pointer on the UI.

mod aim;
mod desktop;
mod desktop_body;
mod headset;
mod legend;
mod radial;

use bevy::prelude::*;
use bevy::window::{PresentMode, PrimaryWindow};
use bevy_handfast::prelude::*;
use bevy_handfast::xr::HeadsetStatus;
use bevy_handfast::{NetworkTrackers, Running};

use crate::base::settings::Presence;
use crate::base::{InputSource, Notices, Settings, Stage};
pub use aim::Aim;
pub use desktop_body::{DesktopBody, palm_rotation};

/// Fewer network trackers than this cannot be a body.
const FEWEST_TRACKERS: usize = 3;
/// They keep control of the body through a silence of this many seconds.
const SILENCE_LIMIT: f64 = 5.0;

pub fn plugin(app: &mut App) {
    let choose =
        (choose_source, pace_window.run_if(resource_changed::<InputSource>), announce_headset);
    app.add_plugins((desktop::plugin, headset::plugin, radial::plugin, legend::plugin))
        .add_systems(Update, choose.chain().before(Stage::Read));
}

fn choose_source(
    headset: Res<Headset>,
    network: Res<NetworkTrackers>,
    settings: Res<Settings>,
    time: Res<Time<Real>>,
    mut source: ResMut<InputSource>,
    mut running: ResMut<Running>,
    mut tracked_until: Local<f64>,
) {
    let (now, received) = (time.elapsed_secs_f64(), network.received());
    let worn = received.devices(now).filter(|it| !settings.carries.contains_key(&*it.serial));
    if worn.count() >= FEWEST_TRACKERS || received.pose_rate(now) > 0.0 {
        *tracked_until = now + SILENCE_LIMIT;
    }
    source.set_if_neq(match settings.presence {
        Presence::Desktop => InputSource::Desktop,
        _ if headset.status.is_running() => InputSource::Headset,
        Presence::Avatar | Presence::Hands if now < *tracked_until => InputSource::Trackers,
        _ => InputSource::Desktop,
    });
    running.openxr = *source == InputSource::Headset;
}

/// A headset must not wait for the monitor.
fn pace_window(mut window: Single<&mut Window, With<PrimaryWindow>>, source: Res<InputSource>) {
    let is_free = *source == InputSource::Headset;
    window.present_mode = if is_free { PresentMode::AutoNoVsync } else { PresentMode::AutoVsync };
}

/// A headset that is lost is a [`Problem`], which is shown anyway.
fn announce_headset(
    headset: Res<Headset>,
    mut notices: ResMut<Notices>,
    mut told: Local<HeadsetStatus>,
) {
    use HeadsetStatus::*;
    match headset.status {
        status if std::mem::replace(&mut *told, status) == status => {}
        Lost | Ended | Unfocused => {}
        Focused => notices.say("Hold B or Y for the menu"),
        Idle => notices.say(Idle),
        status => notices.say(format!("Using the desktop. {status}")),
    }
}
