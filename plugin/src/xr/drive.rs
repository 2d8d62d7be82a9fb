//! Moves the local player by the [`Headset`], and the headset's view with the player.

use std::f32::consts::PI;

use bevy::prelude::*;
use bevy_mod_xr::camera::XrCamera;
use bevy_mod_xr::session::XrTrackingRoot;
use handfast::ik::{Isometry, Side};
use handfast::tracking::{Device, DeviceKind};

use super::{Headset, HeadsetStatus, Vibrate, XrDevice};
use crate::{
    BodyTracking, Devices, FirstPerson, HandfastSystems, LocalPeer, LocalPlayer, Problem, schedule,
    to_isometry, to_transform,
};

/// An analogue control closes above the first value, and opens again below the second.
const PRESS: [f32; 2] = [0.6, 0.35];
/// A vibration outlasts its frame by this factor, so that a late frame leaves no gap.
const OVERLAP: f32 = 2.0;

/// The systems that act on the [`Headset`], once it has been filled in.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct DriveSystems;

pub(super) fn plugin(app: &mut App) {
    let running = schedule::start(app, |running| &mut running.openxr);
    let drive = (report_loss, (offer_devices, work_hands).run_if(running.clone()));
    app.add_observer(|camera: On<Add, XrCamera>, mut commands: Commands| {
        commands.entity(camera.entity).insert(FirstPerson);
    })
    .add_systems(PreUpdate, drive.in_set(DriveSystems).in_set(HandfastSystems::Input))
    .add_systems(PostUpdate, (carry_view, feel.run_if(running)).in_set(HandfastSystems::Show));
}

fn report_loss(headset: Res<Headset>, mut last: Local<HeadsetStatus>, mut commands: Commands) {
    let is_news = std::mem::replace(&mut *last, headset.status) != headset.status;
    if is_news && matches!(headset.status, HeadsetStatus::Lost | HeadsetStatus::Ended) {
        commands.write_message(Problem::Headset(headset.status));
    }
}

fn offer_devices(headset: Res<Headset>, mut devices: If<ResMut<Devices>>) {
    let looking_along_z = Isometry::new(Vec3::ZERO, Quat::from_rotation_y(PI));
    let eyes = headset.eyes.map(|eyes| ("headset", eyes * looking_along_z, DeviceKind::Headset));
    let palms = [(Side::Left, "left palm"), (Side::Right, "right palm")]
        .map(|(side, serial)| Some((serial, headset.hands[side].palm?, DeviceKind::Palm(side))));
    let others = (headset.devices.iter()).map(|it| Some((&*it.serial, it.pose?, kind_of(it))));
    let tracked = [eyes].into_iter().chain(palms).chain(others).flatten();
    devices.extend(tracked.map(|(serial, pose, kind)| Device::new(serial, pose).with_kind(kind)));
}

fn kind_of(device: &XrDevice) -> DeviceKind {
    match device.wearable {
        true => device.role.map_or(DeviceKind::Tracker, DeviceKind::Labelled),
        false => DeviceKind::Prop,
    }
}

/// Hands open when the headset loses focus or is lost, and are then left to the app.
fn work_hands(
    headset: Res<Headset>,
    mut player: Single<&mut LocalPlayer>,
    mut pressed: Local<[[bool; 2]; 2]>,
    mut was_focused: Local<bool>,
) {
    let focused = headset.status == HeadsetStatus::Focused;
    if !std::mem::replace(&mut *was_focused, focused) && !focused {
        return;
    }
    for side in Side::BOTH {
        let (hand, [grip, slide]) = (headset.hands[side], &mut pressed[side]);
        *grip = focused && hand.squeeze > PRESS[usize::from(*grip)];
        // A closed bare hand also pinches, and a simple controller has one button for both.
        *slide = *grip && hand.has_own_trigger && hand.trigger > PRESS[usize::from(*slide)];
        (player.hands[side].grip, player.hands[side].slide) = (*grip, *slide);
    }
    player.fingers = focused.then(|| headset.hands.map(|hand| hand.fingers));
}

/// The view is scaled and lifted as the body is, so that the user looks out of the avatar's eyes.
fn carry_view(
    mut root: Single<&mut Transform, With<XrTrackingRoot>>,
    origin: Single<&Transform, (With<LocalPlayer>, Without<XrTrackingRoot>)>,
    tracking: Option<Res<BodyTracking>>,
    headset: Res<Headset>,
) {
    let (scale, lift) = tracking.map_or((1.0, 0.0), |it| (it.fit().scale, it.fit().lift));
    let stage =
        Isometry::new(headset.stage.position * scale + Vec3::Y * lift, headset.stage.rotation);
    let lifted = to_isometry(&origin) * stage;
    root.set_if_neq(to_transform(lifted).with_scale(Vec3::splat(scale)));
}

fn feel(peer: Res<LocalPeer>, time: Res<Time<Real>>, mut vibrate: MessageWriter<Vibrate>) {
    let seconds = OVERLAP * time.delta_secs();
    let felt = Side::BOTH.map(|side| Vibrate { side, strength: peer.haptics(side), seconds });
    vibrate.write_batch(felt.into_iter().filter(|vibration| vibration.strength > 0.0));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::PeerPlugin;
    use crate::xr::XrInputPlugin;

    fn app() -> (App, Entity) {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, PeerPlugin::default(), XrInputPlugin));
        let player = app.world_mut().spawn(LocalPlayer::default()).id();
        (app, player)
    }

    fn report(app: &mut App, change: impl FnOnce(&mut Headset)) {
        change(&mut app.world_mut().resource_mut());
        app.update();
    }

    #[test]
    fn a_squeeze_has_hysteresis_and_ends_with_the_focus() {
        use HeadsetStatus::{Focused, Unfocused};
        let (mut app, player) = app();
        let steps = [
            (Focused, 0.5),
            (Focused, 0.7),
            (Focused, 0.5),
            (Focused, 0.3),
            (Focused, 1.0),
            (Unfocused, 1.0),
        ];
        let grips = steps.map(|(status, squeeze)| {
            report(&mut app, |it| (it.status, it.hands[0].squeeze) = (status, squeeze));
            app.world().get::<LocalPlayer>(player).unwrap().hands[0].grip
        });
        assert_eq!(grips, [false, true, true, false, true, false]);
    }

    #[test]
    fn a_lost_headset_is_a_problem_once() {
        let (mut app, _) = app();
        report(&mut app, |it| it.status = HeadsetStatus::Lost);
        app.update();
        let problems: Vec<_> =
            app.world_mut().resource_mut::<Messages<Problem>>().drain().collect();
        assert!(matches!(problems[..], [Problem::Headset(HeadsetStatus::Lost)]));
    }
}
