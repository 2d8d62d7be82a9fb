use handfast_ik::{Fingers, Side};
use handfast_tracking::{DeviceKind, MAX_DEVICES, OscCounts, OscReceiver, VmcEncoder};
use rosc::{OscMessage, OscPacket, OscType};

use super::*;

pub fn message(address: &str, args: impl IntoIterator<Item = OscType>) -> Vec<u8> {
    let message = OscMessage { addr: address.into(), args: args.into_iter().collect() };
    rosc::encoder::encode(&OscPacket::Message(message)).unwrap()
}

fn vmc(address: &str, serial: &str, x: f32) -> Vec<u8> {
    let pose = [x, 1.0, 2.0, 0.0, 0.0, 0.0, 1.0].map(OscType::Float);
    message(&format!("/VMC/Ext/{address}"), [serial.into()].into_iter().chain(pose))
}

pub fn bundle(elements: &[Vec<u8>]) -> Vec<u8> {
    let sized = elements
        .iter()
        .flat_map(|bytes| [&(bytes.len() as u32).to_be_bytes(), &bytes[..]].concat());
    b"#bundle\0\0\0\0\0\0\0\0\x01".iter().copied().chain(sized).collect()
}

/// The devices, and the counts of used, ignored and dropped messages.
fn receive(datagram: &[u8]) -> (Vec<Device>, [u64; 3]) {
    let (mut receiver, mut counts) = (OscReceiver::default(), OscCounts::default());
    receiver.receive(0.0, datagram, &mut counts);
    (receiver.devices(0.0).collect(), [counts.used, counts.ignored, counts.dropped])
}

#[test]
fn unitys_left_is_our_left() {
    let (devices, _) = receive(&bundle(&[
        vmc("Con/Pos", "human://LEFT_HAND", -0.7),
        message("/tracking/trackers/2/position", [-0.1f32, 0.0, 0.0].map(OscType::Float)),
    ]));
    let sides: Vec<_> =
        devices.iter().map(|device| (device.kind.role(), device.pose.position.x)).collect();
    assert_eq!(sides, [(Some(Role::LeftHand), 0.7), (Some(Role::LeftFoot), 0.1)]);
}

#[test]
fn bad_messages_do_not_cost_the_rest_of_their_bundle() {
    let surplus = [0.0f32, 1.0, 0.0, 5.0].map(OscType::Float).into_iter().chain(["more".into()]);
    let (devices, counts) = receive(&bundle(&[
        message("/VMC/Ext/Blend/Val", ["joy".into(), 1f32.into()]),
        vmc("Bone/Pos", "Tail", 0.0),
        message("/VMC/Ext/Tra/Pos", ["short".into(), 1f32.into()]),
        message("/tracking/trackers/1/position", ["a", "b", "c"].map(OscType::from)),
        vmc("Tra/Pos", "not finite", f32::NAN),
        vmc("Tra/Pos", "far", 1e30),
        vmc("Tra/Pos", "\x1b[2J", 0.0),
        b"junk".to_vec(),
        message("/tracking/trackers/3/position", surplus),
        bundle(&[vmc("Tra/Pos", "good", 0.0)]),
    ]));
    assert_eq!(devices.iter().map(|device| &*device.serial).collect::<Vec<_>>(), ["osc:3", "good"]);
    assert_eq!(counts, [2, 2, 6]);
}

#[test]
fn depth_and_numbers_of_devices_are_bounded() {
    let deep = (0..3000).fold(vmc("Tra/Pos", "deep", 0.0), |inner, _| bundle(&[inner]));
    assert_eq!(receive(&deep), (vec![], [0, 0, 1]));
    let arrays =
        format!("/VMC/Ext/Tra/Pos\0\0\0\0,{}{}\0\0\0", "[".repeat(30_000), "]".repeat(30_000));
    assert_eq!(receive(arrays.as_bytes()), (vec![], [0, 0, 1]));

    let crowd: Vec<_> = (0..100).map(|serial| vmc("Tra/Pos", &serial.to_string(), 0.0)).collect();
    let (devices, [_, _, dropped]) = receive(&bundle(&crowd));
    assert_eq!((devices.len(), dropped), (MAX_DEVICES, 36));
}

#[test]
fn corrupt_datagrams_never_give_a_broken_pose() {
    let body = Skeleton::mannequin();
    let mut sound = vec![bundle(&[vmc("Hmd/Pos", "hmd", 0.0), vmc("Tra/Pos/Local", "foot", 0.0)])];
    VmcEncoder::default()
        .encode(0.0, &body, &dance(&body, 1.0), |bytes| sound.push(bytes.to_vec()));
    let (mut receiver, mut counts) = (OscReceiver::default(), OscCounts::default());
    let mut rng = fastrand::Rng::with_seed(1);
    for round in 0..3000 {
        let mut datagram = sound[round % sound.len()].clone();
        for _ in 0..4 {
            let at = rng.usize(..datagram.len());
            datagram[at] = rng.u8(..);
        }
        datagram.truncate(rng.usize(..2 * datagram.len()));
        let now = round as f64 * 0.002;
        receiver.receive(now, &datagram, &mut counts);
        assert!(receiver.devices(now).all(|device| device.pose.checked().is_some()));
        assert!(receiver.pose(now, &body).is_none_or(|pose| pose.is_finite()));
    }
    assert!(counts.used > 1000 && counts.dropped > 1000);
}

#[test]
fn real_scale_wins_over_avatar_scale() {
    let [scaled, real] = [vmc("Tra/Pos", "foot", -1.0), vmc("Tra/Pos/Local", "foot", -2.0)];
    let (devices, _) = receive(&bundle(&[scaled.clone(), real, scaled]));
    assert_eq!(devices[0].pose.position.x, 2.0);
}

#[test]
fn a_slow_sender_is_followed_smoothly_and_a_silent_one_is_lost() {
    let (mut receiver, mut counts) = (OscReceiver::default(), OscCounts::default());
    let mut path = Vec::new();
    for frame in 0..90 {
        let now = f64::from(frame) * STEP;
        if frame % 3 == 0 {
            receiver.receive(now, &vmc("Tra/Pos", "foot", -now as f32), &mut counts);
        }
        path.extend(receiver.devices(now).map(|device| device.pose.position.x));
    }
    assert!(path[3..].windows(2).all(|pair| (pair[1] - pair[0] - STEP as f32).abs() < 1e-4));
    assert!((receiver.rate(1.0, "foot") - 30.0).abs() < 0.1);
    assert_eq!((receiver.devices(2.0).count(), receiver.rate(2.0, "foot")), (0, 0.0));
}

#[test]
fn the_osc_head_has_a_rotation_only_just_after_one_was_sent() {
    let (mut receiver, mut counts) = (OscReceiver::default(), OscCounts::default());
    let head = |part: &str| {
        message(&format!("/tracking/trackers/head/{part}"), [0f32; 3].map(OscType::Float))
    };
    receiver.receive(0.0, &bundle(&[head("position"), head("rotation")]), &mut counts);
    let kind = |now| receiver.devices(now).next().unwrap().kind;
    assert_eq!([kind(0.1), kind(0.4)], [DeviceKind::Joint(Role::Head), DeviceKind::HeadPosition]);
}

#[test]
fn a_whole_pose_arrives_in_small_datagrams_and_fits_a_smaller_avatar() {
    let body = Skeleton::mannequin();
    let mut pose = dance(&body, 2.0);
    pose.transform(Isometry::at(Vec3::NEG_Y * sole(&body, &pose)));
    pose.fingers = [Fingers::new([0.0, 0.25, 0.5, 0.75, 1.0]), Fingers::all(0.6)];
    let (mut receiver, mut counts) = (OscReceiver::default(), OscCounts::default());
    VmcEncoder::default().encode(0.0, &body, &pose, |datagram| {
        assert!(datagram.len() <= 1472);
        receiver.receive(0.0, datagram, &mut counts);
    });
    assert_eq!(counts.dropped, 0);
    for scale in [1.0, 0.5] {
        let received = receiver.pose(0.0, &body.scaled(scale).unwrap()).unwrap();
        for bone in Bone::ALL {
            assert!(received[bone].position.distance(scale * pose[bone].position) < 1e-4, "{bone}");
        }
        for side in Side::BOTH {
            let mut pairs = received.fingers[side].curl.into_iter().zip(pose.fingers[side].curl);
            assert!(pairs.all(|(got, sent)| (got - sent).abs() < 1e-3));
        }
    }
}

#[test]
fn a_device_is_lost_as_soon_as_it_is_overdue_and_does_not_glide_back() {
    let (mut receiver, mut counts) = (OscReceiver::default(), OscCounts::default());
    let seen: Vec<Option<f32>> = (0..90)
        .map(|frame| {
            let now = f64::from(frame) * STEP;
            if !(30..60).contains(&frame) {
                receiver.receive(now, &vmc("Tra/Pos", "foot", -0.1 * now as f32), &mut counts);
            }
            receiver.devices(now).next().map(|device| device.pose.position.x)
        })
        .collect();
    assert!(seen[35..60].iter().all(Option::is_none));
    assert!((seen[60].unwrap() - 6.0 * STEP as f32).abs() < 1e-6);
}

/// Sends these poses of `theirs`, a frame apart, and gives what `ours` makes of each.
fn relay(theirs: &Skeleton, ours: &Skeleton, poses: impl Iterator<Item = Pose>) -> Vec<Pose> {
    let (mut receiver, mut counts) = (OscReceiver::default(), OscCounts::default());
    let frame = |(frame, pose): (usize, Pose)| {
        let now = frame as f64 * STEP;
        VmcEncoder::default()
            .encode(now, theirs, &pose, |it| receiver.receive(now, it, &mut counts));
        receiver.pose(now, ours).unwrap()
    };
    poses.enumerate().map(frame).collect()
}

#[test]
fn a_whole_pose_stands_on_our_floor_whatever_its_build_or_height_and_still_jumps() {
    let ours = Skeleton::mannequin();
    let on_heels = Skeleton::new(|bone| Some(ours.rest(bone) * 0.6 + Vec3::Y * 0.15)).unwrap();
    for (theirs, floor) in [(&on_heels, 0.0), (&ours, -1.0), (&ours, 0.4)] {
        let poses = (0..180).map(|frame| {
            let time = frame as f32 / 90.0;
            let bend = (time * 180f32.to_radians()).sin().max(0.0);
            let jump = (4.0 * (time - 1.2) * (1.7 - time)).max(0.0);
            let mut pose = posed(theirs, bend, -bend);
            pose.transform(Isometry::at(Vec3::Y * (floor + jump)));
            pose
        });
        let soles: Vec<f32> =
            relay(theirs, &ours, poses).iter().map(|it| sole(&ours, it)).collect();
        assert!(
            soles[..100].iter().chain(&soles[160..]).all(|sole| sole.abs() < 0.01),
            "{soles:?}"
        );
        assert!(soles[130] > 0.2, "{soles:?}");
    }
}

#[test]
fn a_crouch_with_anchored_hips_keeps_the_feet_down() {
    let body = Skeleton::mannequin();
    let poses = (0..90).map(|frame| {
        let mut pose = posed(&body, frame as f32 / 90.0, -frame as f32 / 90.0);
        pose.transform(Isometry::at(-pose[Bone::Hips].position));
        pose
    });
    assert!(relay(&body, &body, poses).iter().all(|pose| sole(&body, pose).abs() < 0.001));
}

/// VirtualMotionCapture sends the local transforms of a VRM 1.0 model as the file has them.
#[test]
fn bones_in_their_models_own_axes_are_noticed_and_read_with_that_model() {
    let body = Skeleton::mannequin();
    let axes =
        |bone: Bone| Quat::from_rotation_z(1.6) * Quat::from_rotation_y(bone as usize as f32);
    let pose = posed(&body, 0.7, -0.3);
    let own = |bone: Bone| pose[bone] * Isometry::new(Vec3::ZERO, axes(bone));
    let bones = Bone::ALL.map(|bone| {
        let local = bone.parent().map_or(Isometry::IDENTITY, own).inverse() * own(bone);
        crate::slimevr::vmc("Bone", &format!("{bone:?}"), local)
    });
    let mut receiver = OscReceiver::default();
    receiver.receive(0.0, &bundle(&bones), &mut OscCounts::default());
    assert!(receiver.pose_has_foreign_axes());

    receiver.set_model(|name| {
        let bone = Bone::ALL.into_iter().find(|bone| bone.name() == name)?;
        Some([axes(bone), bone.parent().map_or(Quat::IDENTITY, axes).inverse() * axes(bone)])
    });
    assert!(!receiver.pose_has_foreign_axes());
    assert!(worst_error(&Trackers::on(&receiver.pose(0.0, &body).unwrap(), 11), &pose, 11) < 0.001);
}
