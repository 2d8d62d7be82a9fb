//! From devices to the local player's body, and from that body to VMC.

use std::sync::Arc;

use bevy::prelude::*;
use handfast::Body;
use handfast::ik::{Isometry, Skeleton};
use handfast::tracking::{Device, DeviceKind, Tracking, TrackingSettings};
use handfast_transport::{TrackerInput, VmcOutput};

use crate::{HandfastSystems, LocalPeer, LocalPlayer, Problem, Wears, schedule, to_isometry};

/// Solves the local player's body from [`Devices`].
pub struct BodyIkPlugin;

impl Plugin for BodyIkPlugin {
    fn build(&self, app: &mut App) {
        let running = schedule::start(app, |running| &mut running.body_ik);
        let tracking = Tracking::new(&Skeleton::mannequin(), TrackingSettings::default());
        let track = (fit_avatar, (mark_props, track, carry_props).chain().run_if(running)).chain();
        app.insert_resource(BodyTracking(tracking))
            .init_resource::<Devices>()
            .init_resource::<NetworkTrackers>()
            .add_systems(First, |mut devices: ResMut<Devices>| devices.clear())
            .add_systems(PreUpdate, listen.in_set(HandfastSystems::Input))
            .add_systems(PostUpdate, track.in_set(HandfastSystems::Track))
            .add_systems(PostUpdate, send_vmc.in_set(HandfastSystems::Send));
    }
}

/// The devices that are tracked in this frame, in the tracking space. It is emptied in `First`.
///
/// The headset and [`NetworkTrackers`] add theirs. Add your own in `Update`, such as a head and
/// hands that the mouse moves.
#[derive(Resource, Debug, Default, Deref, DerefMut)]
pub struct Devices(pub Vec<Device>);

/// Calibration, its countdown and settings, and each device's role and pose.
#[derive(Resource, Deref, DerefMut)]
pub struct BodyTracking(Tracking);

/// Trackers that come by VMC or OSC. No port is open until you [`listen`](TrackerInput::listen).
#[derive(Resource, Default, Deref, DerefMut)]
pub struct NetworkTrackers(pub TrackerInput);

/// While this resource is there, the local player's shown pose goes out by VMC, in the tracking
/// space.
#[derive(Resource, Deref)]
pub struct VmcSender(pub VmcOutput);

/// Keeps a prop or a camera on a tracker, which then plays no part in the body.
///
/// The entity's `Transform` is set in world space, and stays while the tracker is lost.
#[derive(Component, Clone, Debug)]
#[require(Transform)]
#[non_exhaustive]
pub struct OnDevice {
    /// The tracker's serial, as in [`Devices`].
    pub serial: Arc<str>,
    /// The entity in the tracker's frame.
    pub offset: Isometry,
}

impl OnDevice {
    /// Exactly on the tracker with this serial.
    pub fn new(serial: impl Into<Arc<str>>) -> Self {
        Self { serial: serial.into(), offset: Isometry::IDENTITY }
    }
}

fn listen(mut input: ResMut<NetworkTrackers>, mut devices: ResMut<Devices>, time: Res<Time<Real>>) {
    let now = time.elapsed_secs_f64();
    input.poll(now);
    devices.extend(input.received().devices(now));
}

fn fit_avatar(
    wears: Single<&Wears, (With<LocalPlayer>, Changed<Wears>)>,
    mut tracking: ResMut<BodyTracking>,
    mut network: ResMut<NetworkTrackers>,
) {
    tracking.set_skeleton(wears.skeleton());
    network.receiver_mut().set_model(|bone| wears.rest_rotations(bone));
}

fn mark_props(props: Query<&OnDevice>, mut devices: ResMut<Devices>) {
    for device in devices.iter_mut() {
        let is_tracker = !matches!(device.kind, DeviceKind::Headset | DeviceKind::Palm(_));
        if is_tracker && props.iter().any(|prop| prop.serial == device.serial) {
            device.kind = DeviceKind::Prop;
        }
    }
}

/// With nothing to go by, the body stays as it is.
fn track(
    player: Single<(&mut LocalPlayer, &Wears)>,
    mut tracking: ResMut<BodyTracking>,
    devices: Res<Devices>,
    mut network: ResMut<NetworkTrackers>,
    time: Res<Time<Real>>,
    mut had_fingers: Local<bool>,
) {
    let (mut player, wears) = player.into_inner();
    let now = time.elapsed_secs_f64();
    let trackers = tracking.update(now, devices.iter());
    network.send_headset(&tracking);
    // A sender of whole poses may add a device or two, but nothing may move a headset's wearer.
    let has_headset = devices.iter().any(|device| device.kind == DeviceKind::Headset);
    let wants_pose = tracking.points() < 3 && !has_headset;
    if let Some(pose) = wants_pose.then(|| network.received().pose(now, wears.skeleton())).flatten()
    {
        player.body = Body::Pose(pose);
    } else if tracking.points() > 0 {
        player.body = Body::Trackers(trackers);
    }
    let fingers = network.received().fingers(now, wears.skeleton());
    if std::mem::replace(&mut *had_fingers, fingers.is_some()) || fingers.is_some() {
        player.fingers = fingers;
    }
}

fn carry_props(
    origin: Single<&Transform, With<LocalPlayer>>,
    props: Query<(&OnDevice, &mut Transform), Without<LocalPlayer>>,
    tracking: Res<BodyTracking>,
) {
    for (prop, mut transform) in props {
        let mut carriers = tracking.devices().iter().filter(|it| it.device.serial == prop.serial);
        if let Some(carrier) = carriers.find_map(|status| status.pose) {
            let pose = to_isometry(&origin) * carrier * prop.offset;
            (transform.translation, transform.rotation) = (pose.position, pose.rotation);
        }
    }
}

fn send_vmc(
    mut sender: If<ResMut<VmcSender>>,
    origin: Single<&Transform, With<LocalPlayer>>,
    peer: Res<LocalPeer>,
    time: Res<Time<Real>>,
    mut problems: MessageWriter<Problem>,
    mut failing: Local<bool>,
) {
    let Some(me) = peer.player(peer.id()) else { return };
    let mut pose = (**me.shown).clone();
    pose.transform(to_isometry(&origin).inverse());
    let error = sender.0.0.send(time.elapsed_secs_f64(), me.skeleton, &pose).err();
    if !std::mem::replace(&mut *failing, error.is_some()) {
        problems.write_batch(error.map(|error| Problem::Vmc(error.to_string())));
    }
}
