//! Devices, calibration and VMC.

use bevy::prelude::*;
use bevy_handfast::handfast::ik::{Isometry, Role, Skeleton};
use bevy_handfast::handfast::tracking::{CalibrationState, Device, Flaws, SimulatedTrackers};
use bevy_handfast::prelude::*;
use bevy_handfast::transport::VmcOutput;
use bevy_handfast::{BodyTracking, Devices, NetworkTrackers, OnDevice, VmcSender};

use crate::support::*;

#[test]
fn a_t_pose_calibrates_the_body_and_leaves_a_cameras_tracker_out() {
    let mut app = bare(undrawn());
    let mut worn = SimulatedTrackers::new(&Skeleton::mannequin(), 6, Flaws::default(), 1);
    // Where it would be taken for a tracker on the chest.
    let tripod = Isometry::at(Vec3::new(0.0, 1.25, 0.12));
    app.add_systems(Update, move |mut devices: ResMut<Devices>| {
        devices.extend(worn.devices(&t_pose(), FRAME.as_secs_f32()));
        devices.push(Device::new("tripod", tripod));
    });
    let camera = app.world_mut().spawn(OnDevice::new("tripod")).id();
    app.local().insert(Transform::from_xyz(5.0, 0.0, 0.0));
    app.world_mut().resource_mut::<BodyTracking>().calibrate_in(1.0);
    app.play(4.0);

    let tracking = app.world().resource::<BodyTracking>();
    assert_eq!(tracking.state(), CalibrationState::Calibrated);
    let mut roles: Vec<Role> = tracking.devices().iter().filter_map(|status| status.role).collect();
    roles.sort();
    assert_eq!(roles, Role::ALL[..6]);
    let found = app.world().get::<Transform>(camera).unwrap().translation;
    assert!(found.distance(tripod.position + Vec3::X * 5.0) < 0.05, "{found}");
}

#[test]
fn one_apps_vmc_output_poses_another() {
    let (mut sender, mut receiver) = (bare(undrawn()), bare(undrawn()));
    let port =
        receiver.world_mut().resource_mut::<NetworkTrackers>().listen("127.0.0.1:0").unwrap();
    sender.insert_resource(VmcSender(VmcOutput::new(&port.to_string()).unwrap()));
    let mut pose = t_pose();
    pose[Bone::LeftLowerArm].rotation = Quat::from_rotation_z(1.0);
    pose.place_joints(&Skeleton::mannequin());
    sender.controls().body = Body::Pose(pose.clone());
    sender.local().insert(Transform::from_xyz(5.0, 0.0, 0.0));

    receiver.wait("pose", |receiver| {
        sender.update();
        let shown = receiver.peer().shown().next().map(|(_, shown)| shown[Bone::LeftHand].position);
        shown.is_some_and(|hand| hand.distance(pose[Bone::LeftHand].position) < 1e-3)
    });
}
