//! The two front ends. Each turns its input into the same things: devices, [`Action`]s, an
//! [`Intent`](crate::movement::Intent) and the panel's [`Pointer`](crate::ui::Pointer).
//!
//! [`Action`]: crate::actions::Action

mod desktop;
mod headset;
mod legend;
mod puppet;
mod radial;
mod reach;

use bevy::prelude::*;
use bevy::window::{PresentMode, PrimaryWindow};
use bevy_handfast::handfast::ik::Isometry;
use bevy_handfast::prelude::*;
use bevy_handfast::xr::HeadsetStatus;
use bevy_handfast::{NetworkTrackers, Running};

use crate::presence::Presence;
use crate::settings::Settings;
use crate::{Notices, Stage};
pub use puppet::{Puppet, palm_turn};

/// Fewer network trackers than this cannot be a body.
const FEWEST_TRACKERS: usize = 3;
/// They keep the body through a silence of this many seconds.
const PATIENCE: f64 = 5.0;

pub fn plugin(app: &mut App) {
    let choose = (choose_driver, pace_window.run_if(resource_changed::<Driver>), tell_why);
    app.insert_resource(Driver::Desktop)
        .init_resource::<Eyes>()
        .add_plugins((desktop::plugin, headset::plugin, radial::plugin, legend::plugin))
        .add_systems(Update, choose.chain().before(Stage::Sense));
}

/// What moves the local player's body.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    Headset,
    /// Network trackers alone. The window, keys and mouse do the rest.
    Trackers,
    Desktop,
}

/// Between the user's eyes, looking along -Z, in the tracking space at the avatar's scale.
#[derive(Resource, Default, Deref)]
pub struct Eyes(pub Isometry);

impl Eyes {
    /// The same with neither pitch nor roll.
    pub fn level(&self) -> Isometry {
        Isometry::new(self.position, Quat::from_rotation_y(self.rotation.to_euler(EulerRot::YXZ).0))
    }
}

fn choose_driver(
    headset: Res<Headset>,
    network: Res<NetworkTrackers>,
    peer: Res<LocalPeer>,
    settings: Res<Settings>,
    time: Res<Time<Real>>,
    mut driver: ResMut<Driver>,
    mut running: ResMut<Running>,
    mut tracked_until: Local<f64>,
) {
    let (now, received) = (time.elapsed_secs_f64(), network.received());
    let worn = received.devices(now).filter(|it| !settings.carries.contains_key(&*it.serial));
    if worn.count() >= FEWEST_TRACKERS || received.pose(now, peer.skeleton()).is_some() {
        *tracked_until = now + PATIENCE;
    }
    driver.set_if_neq(match settings.presence {
        Presence::Desktop => Driver::Desktop,
        _ if headset.status.is_running() => Driver::Headset,
        Presence::Avatar | Presence::Hands if now < *tracked_until => Driver::Trackers,
        _ => Driver::Desktop,
    });
    running.openxr = *driver == Driver::Headset;
}

/// A headset must not wait for the monitor.
fn pace_window(mut window: Single<&mut Window, With<PrimaryWindow>>, driver: Res<Driver>) {
    let is_free = *driver == Driver::Headset;
    window.present_mode = if is_free { PresentMode::AutoNoVsync } else { PresentMode::AutoVsync };
}

/// A headset that is lost is a [`Problem`], which is told anyway.
fn tell_why(headset: Res<Headset>, mut notices: ResMut<Notices>, mut told: Local<HeadsetStatus>) {
    use HeadsetStatus::*;
    match headset.status {
        status if std::mem::replace(&mut *told, status) == status => {}
        Lost | Ended | Unfocused => {}
        Focused => notices.say("Hold B or Y for the menu"),
        Idle => notices.say(Idle),
        status => notices.say(format!("Using the desktop. {status}")),
    }
}
