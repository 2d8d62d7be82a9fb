//! SlimeVR with its default settings. The sender is modelled on its server's source: the skeleton
//! on `HumanSkeleton` and `SkeletonConfigOffsets`, the messages on `VMCHandler` and `VRCOSCHandler`.

use handfast_ik::glam::EulerRot;
use handfast_ik::{BodySolver, Side};
use handfast_tracking::{DeviceKind, OscCounts, OscReceiver, encode_headset};
use rosc::{OscPacket, OscType};

use super::*;
use crate::osc::{bundle, message};

pub fn vmc(kind: &str, name: &str, Isometry { position: p, rotation: q }: Isometry) -> Vec<u8> {
    let numbers = [-p.x, p.y, p.z, q.x, -q.y, -q.z, q.w].map(OscType::Float);
    message(&format!("/VMC/Ext/{kind}/Pos"), [name.into()].into_iter().chain(numbers))
}

/// Its computed trackers for a wearer of the usual five, which leave the arms hanging from the
/// chest. Its skeleton hangs from the `headset`, and its axes are turned by `yaw` from the room's.
fn computed(wearer: &Pose, headset: Option<Isometry>, yaw: f32) -> Vec<(String, Isometry)> {
    let turn = |bone: Bone| Quat::from_rotation_y(yaw) * wearer[bone].rotation;
    let joint = |from: Isometry, bone: Bone, [x, y, z]: [f32; 3]| {
        Isometry::new(from.position + turn(bone) * Vec3::new(x, y, z), turn(bone))
    };
    let top = headset.unwrap_or(Isometry::new(Vec3::ZERO, turn(Bone::Chest)));
    let neck = top * Isometry::at(Vec3::new(0.0, -0.1, -0.1));
    let chest = joint(neck, Bone::Chest, [0.0, -0.32, 0.0]);
    let hips = joint(chest, Bone::Hips, [0.0, -0.24, 0.0]);
    let mut trackers =
        vec![("HEAD".to_owned(), neck), ("CHEST".into(), chest), ("WAIST".into(), hips)];
    for side in Side::BOTH {
        let hip = joint(hips, Bone::Hips, [0.13 * side.sign(), 0.0, 0.0]);
        let knee = joint(hip, side.upper_leg(), [0.0, -0.42, 0.0]);
        let foot =
            joint(joint(knee, side.lower_leg(), [0.0, -0.5, -0.05]), side.foot(), [0.0, 0.0, 0.05]);
        let elbow = joint(neck, Bone::Chest, [0.18 * side.sign(), -0.34, 0.0]);
        let hand = joint(elbow, Bone::Chest, [0.0, -0.295, 0.13]);
        let limbs = [("KNEE", knee), ("FOOT", foot), ("ELBOW", elbow), ("HAND", hand)];
        trackers.extend(
            limbs.map(|(part, pose)| (format!("{}_{part}", side.name().to_uppercase()), pose)),
        );
    }
    trackers
}

fn by_vmc(trackers: &[(String, Isometry)]) -> Vec<Vec<u8>> {
    let send = |(name, pose): &(String, Isometry)| {
        let kind = if name == "HEAD" {
            "Hmd"
        } else if name.ends_with("HAND") {
            "Con"
        } else {
            "Tra"
        };
        vmc(kind, &format!("human://{name}"), *pose)
    };
    let bones = Bone::ALL.map(|bone| vmc("Bone", &format!("{bone:?}"), Isometry::IDENTITY));
    bones.into_iter().chain(trackers.iter().map(send)).collect()
}

fn by_osc(trackers: &[(String, Isometry)]) -> Vec<Vec<u8>> {
    let numbered = [("HEAD", "head"), ("WAIST", "1"), ("LEFT_FOOT", "2"), ("RIGHT_FOOT", "3")];
    let send = |(name, number): (&str, &str)| {
        let Isometry { position: p, rotation: q } =
            trackers.iter().find(|it| it.0 == name).unwrap().1;
        let (y, x, z) = Quat::from_xyzw(q.x, -q.y, -q.z, q.w).to_euler(EulerRot::YXZ);
        let parts = [("position", [-p.x, p.y, p.z]), ("rotation", [x, y, z].map(f32::to_degrees))];
        let parts = parts.map(|(part, numbers)| {
            message(&format!("/tracking/trackers/{number}/{part}"), numbers.map(OscType::Float))
        });
        parts.into_iter().take(if name == "HEAD" { 1 } else { 2 })
    };
    numbered.into_iter().flat_map(send).collect()
}

type Protocol = fn(&[(String, Isometry)]) -> Vec<Vec<u8>>;
const PROTOCOLS: [Protocol; 2] = [by_vmc, by_osc];

/// From datagrams to a body.
struct Session {
    avatar: Skeleton,
    receiver: OscReceiver,
    tracking: Tracking,
    solver: BodySolver,
    pose: Pose,
    now: f64,
}

impl Session {
    fn new(avatar: Skeleton) -> Self {
        let (tracking, pose) =
            (Tracking::new(&avatar, TrackingSettings::default()), Pose::rest(&avatar));
        let (receiver, solver, now) = Default::default();
        Self { avatar, receiver, tracking, solver, pose, now }
    }

    fn hold(&mut self, seconds: f64, messages: &[Vec<u8>], local: &[Device]) -> &Pose {
        for _ in 0..(seconds / STEP).round() as u32 {
            self.now += STEP;
            self.receiver.receive(self.now, &bundle(messages), &mut OscCounts::default());
            let remote: Vec<Device> = self.receiver.devices(self.now).collect();
            let trackers = self.tracking.update(self.now, local.iter().chain(&remote));
            self.solver.solve(&self.avatar, &trackers, STEP as f32, &mut self.pose);
        }
        &self.pose
    }

    #[track_caller]
    fn assert_on_the_floor(&self) {
        let sole = sole(&self.avatar, &self.pose);
        assert!(sole.abs() < 0.025, "the soles are at {sole} m");
    }
}

fn headset(pose: &Pose) -> [Device; 3] {
    let body = Skeleton::mannequin();
    let eyes = Device::new("hmd", pose[Bone::Head] * Isometry::at(body.eye()));
    let [left, right] = Side::BOTH.map(|side| {
        Device::new(side.name(), pose.palm(&body, side)).with_kind(DeviceKind::Palm(side))
    });
    [eyes.with_kind(DeviceKind::Headset), left, right]
}

#[test]
fn a_t_pose_is_asked_for_only_beside_real_hands() {
    let standing = posed(&Skeleton::mannequin(), 0.0, 0.0);
    for send in PROTOCOLS {
        for (local, words) in [(&[][..], "arms down"), (&headset(&standing), "T-pose")] {
            let mut session = Session::new(Skeleton::mannequin());
            session.hold(0.2, &send(&computed(&standing, None, 0.0)), local);
            let CalibrationState::Waiting(advice) = session.tracking.state() else { panic!() };
            assert!(advice.to_string().contains(words), "{advice}");
        }
    }
}

#[test]
fn a_pose_that_is_sent_twice_makes_no_stairs() {
    let (mut receiver, mut places) = (OscReceiver::default(), Vec::new());
    for frame in 0..180 {
        let (now, walked) = (f64::from(frame) * STEP, 0.01 * (frame / 2 * 2) as f32);
        let sent = vmc("Tra", "hips", Isometry::at(Vec3::new(0.0, 1.0, walked)));
        receiver.receive(now, &sent, &mut OscCounts::default());
        places.push(receiver.devices(now + 0.3 * STEP).next().unwrap().pose.position.z);
    }
    assert!(places[90..].windows(2).all(|pair| (pair[1] - pair[0] - 0.01).abs() < 0.001));
}

#[test]
fn alone_it_calibrates_on_standing_up_and_stays_on_the_floor() {
    let body = Skeleton::mannequin();
    for (send, size) in PROTOCOLS.into_iter().flat_map(|send| [(send, 1.0), (send, 0.6)]) {
        let mut session = Session::new(body.scaled(size).unwrap());
        let sent = |thighs, shins| send(&computed(&posed(&body, thighs, shins), None, 0.0));
        for (thighs, shins) in [(1.5, 0.0), (0.9, -0.7)] {
            session.hold(2.0, &sent(thighs, shins), &[]);
            assert_eq!(session.tracking.calibration(), None, "{thighs} and {shins}");
        }
        let standing = session.hold(2.0, &sent(0.0, 0.0), &[]).clone();
        assert_eq!(session.tracking.state(), CalibrationState::Calibrated);
        session.assert_on_the_floor();
        assert!((standing[Bone::Head].position.y / size - body.rest(Bone::Head).y).abs() < 0.01);
        assert!((standing[Bone::LeftHand].rotation * Vec3::X).y < -0.9, "the hands hang");
        assert!(session.tracking.devices().iter().all(|status| status.trouble.is_none()));

        let crouched = session.hold(1.0, &sent(0.9, -0.7), &[]);
        assert!(crouched[Bone::Head].position.y < standing[Bone::Head].position.y - 0.2 * size);
        session.assert_on_the_floor();
    }
}

#[test]
fn beside_a_headset_that_it_does_not_know_of_the_legs_keep_up() {
    let body = Skeleton::mannequin();
    for (send, calibrates) in PROTOCOLS.into_iter().flat_map(|send| [(send, true), (send, false)]) {
        let mut session = Session::new(body.clone());
        let start = place(1.0, -2.0, 2.0);
        let mut show = |seconds, pose: &Pose| {
            session.hold(seconds, &send(&computed(pose, None, 1.0)), &headset(pose)).clone()
        };
        if calibrates {
            show(1.5, &t_pose(&body, start));
        }
        for frame in 0..270 {
            let mut pose = posed(&body, 0.0, 0.0);
            pose[Bone::LeftLowerArm].rotation = Quat::from_rotation_y(-1.5);
            pose.place_joints(&body);
            pose.transform(start * place(0.4 * (frame as f32 / 30.0).sin(), 0.0, 0.0));
            let shown = show(STEP, &pose);
            for (bone, most) in [(Bone::Hips, 0.04), (Bone::LeftFoot, 0.08), (Bone::LeftHand, 0.01)]
            {
                let miss = shown[bone].position.distance(pose[bone].position);
                assert!(frame < 60 || miss < most, "{bone} is {miss} m off; {calibrates}");
            }
        }
        assert_eq!(session.tracking.calibration().is_some(), calibrates);
    }
}

#[test]
fn controllers_that_it_passes_on_become_the_hands() {
    let body = Skeleton::mannequin();
    let sent = |pose: &Pose| {
        let [eyes, left, right] = headset(pose).map(|device| device.pose);
        let mut messages = by_vmc(&computed(pose, Some(eyes), 0.0));
        messages.extend([
            vmc("Hmd", "quest", eyes),
            vmc("Con", "touch-l", left),
            vmc("Con", "touch-r", right),
        ]);
        messages
    };
    let mut session = Session::new(body.clone());
    session.hold(1.5, &sent(&Pose::rest(&body)), &[]);
    let roles =
        ["quest", "touch-l", "human://LEFT_HAND", "human://LEFT_ELBOW", "human://LEFT_KNEE"]
            .map(|serial| session.tracking.calibration().unwrap().role(serial));
    assert_eq!(roles, [Some(Role::Head), Some(Role::LeftHand), None, None, Some(Role::LeftKnee)]);
    session.assert_on_the_floor();
}

#[test]
fn it_is_told_the_head_and_wrists_but_never_its_own() {
    let body = Skeleton::mannequin();
    let mut pose = posed(&body, 0.0, 0.0);
    pose.transform(place(1.0, 2.0, 0.5));
    let (mut session, sent) = (Session::new(body), by_vmc(&computed(&pose, None, 0.0)));
    session.hold(0.1, &sent, &[]);
    assert_eq!(encode_headset(session.tracking.headset()), None);

    let worn = headset(&pose);
    session.hold(0.1, &sent, &worn);
    let datagram = encode_headset(session.tracking.headset()).unwrap();
    let Ok((_, OscPacket::Bundle(bundle))) = rosc::decoder::decode_udp(&datagram) else { panic!() };
    assert_eq!(bundle.content.len(), 3);
    for ((packet, part), device) in
        bundle.content.iter().zip(["head", "leftwrist", "rightwrist"]).zip(worn)
    {
        let OscPacket::Message(message) = packet else { panic!() };
        assert_eq!(message.addr, format!("/tracking/vrsystem/{part}/pose"));
        let at = device.pose.position;
        let expected = [-at.x, at.y, at.z, 0.0, -0.5f32.to_degrees(), 0.0];
        let sent = message.args.iter().map(|it| it.clone().float().unwrap());
        assert!(
            sent.zip(expected).all(|(sent, expected)| (sent - expected).abs() < 1e-3),
            "{message:?}"
        );
    }
}
