use handfast_ik::Side;
use handfast_tracking::{Calibration, DeviceKind, Scaling, TPoseProblem};

use super::*;

fn mannequin_studio(points: usize, seed: u64) -> (Skeleton, Studio) {
    let body = Skeleton::mannequin();
    let studio = Studio::new(&body, &body, points, seed);
    (body, studio)
}

fn short_armed() -> Skeleton {
    let body = Skeleton::mannequin();
    Skeleton::new(|bone| Some(body.rest(bone) * Vec3::new(0.75, 1.0, 1.0))).unwrap()
}

fn change(tracking: &mut Tracking, edit: impl FnOnce(&mut TrackingSettings)) {
    let mut settings = tracking.settings();
    edit(&mut settings);
    tracking.set_settings(settings);
}

#[test]
fn unlabelled_devices_at_random_mounts_find_their_bones() {
    for seed in 0..200 {
        let points = [3, 4, 6, 8, 11][seed % 5];
        let (body, studio) = mannequin_studio(points, seed as u64);
        let mut studio = studio.calibrated(&t_pose(&body, place(1.5, -2.0, seed as f32)));
        let pose = dance(&body, 1.0 + seed as f64);
        let error = worst_error(&studio.show(&pose), &pose, points);
        assert!(error < 0.001, "seed {seed}: {error} m");
    }
}

#[test]
fn any_subset_of_the_body_trackers_works() {
    let body = Skeleton::mannequin();
    for subset in 0..256 {
        let roles =
            Role::ALL.into_iter().filter(|&role| (subset << 3 | 7) >> role as usize & 1 == 1);
        let serial = |role: Role| format!("device {}", role as usize);
        let devices: Vec<Device> = (roles.clone())
            .map(|role| Device::new(serial(role), Isometry::at(body.rest(role.bone()))))
            .collect();
        let mut tracking = Tracking::new(&body, unfiltered());
        (0..10).for_each(|step| _ = tracking.update(0.1 * f64::from(step), &devices));
        for role in roles {
            assert_eq!(
                tracking.calibration().unwrap().role(&serial(role)),
                Some(role),
                "{subset:08b}"
            );
        }
    }
}

#[test]
fn a_high_waist_is_no_chest_and_a_head_or_hands_on_their_joints_place_the_body() {
    let mannequin = Skeleton::mannequin();
    let high_waisted = |bone| match bone {
        Bone::Hips | Bone::Spine => Some(Vec3::Y * 1.12),
        _ => Some(mannequin.rest(bone)),
    };
    let body = Skeleton::new(high_waisted).unwrap();
    let strap = Vec3::new(0.0, 0.02, 0.05);
    for on_joints in [&[Role::Head][..], &[Role::LeftHand, Role::RightHand]] {
        let device = |role: Role| {
            let position =
                body.rest(role.bone()) + if on_joints.contains(&role) { Vec3::ZERO } else { strap };
            Device::new(format!("device {}", role as usize), Isometry::at(position))
        };
        let devices = &Role::ALL.map(device)[..6];
        let mut tracking = Tracking::new(&body, unfiltered());
        let trackers = (0..10).map(|step| tracking.update(0.1 * f64::from(step), devices));
        let trackers = trackers.fold(Trackers::default(), |_, latest| latest);
        assert!(worst_error(&trackers, &Pose::rest(&body), 6) < 1e-4, "{on_joints:?}");
    }
}

#[test]
fn a_sloppy_t_pose_still_gives_every_role() {
    let (body, mut studio) = mannequin_studio(11, 4);
    let mut local = [Quat::IDENTITY; Bone::COUNT];
    for side in Side::BOTH {
        let droop = Quat::from_rotation_z(-0.25 * side.sign());
        local[side.upper_arm()] = Quat::from_rotation_y(-0.2 * side.sign()) * droop;
        local[side.upper_leg()] = Quat::from_rotation_z(0.1 * side.sign());
    }
    let pose = Pose::from_local(&body, body.rest(Bone::Hips), &local);
    let trackers = studio.hold(&pose, 1.0);
    assert_eq!(trackers.iter().count(), 11);
    for (role, tracker) in trackers.iter() {
        assert!(tracker.position.distance(pose[role.bone()].position) < 0.12, "{role}");
    }
}

#[test]
fn hanging_arms_and_dancing_are_not_a_t_pose() {
    let (body, mut studio) = mannequin_studio(6, 1);
    assert_eq!(studio.tracking.state(), CalibrationState::Uncalibrated);
    (0..270).for_each(|frame| _ = studio.show(&dance(&body, f64::from(frame) * STEP)));
    assert_eq!(studio.tracking.state(), CalibrationState::Waiting(TPoseProblem::Moving));

    let mut local = [Quat::IDENTITY; Bone::COUNT];
    for side in Side::BOTH {
        local[side.upper_arm()] = Quat::from_rotation_z(-1.1 * side.sign());
    }
    let trackers = studio.hold(&Pose::from_local(&body, body.rest(Bone::Hips), &local), 2.0);
    assert_eq!(studio.tracking.state(), CalibrationState::Waiting(TPoseProblem::NotATPose));
    assert_eq!(trackers, Trackers::default());
}

#[test]
fn a_countdown_waits_and_then_replaces_everything() {
    let (body, studio) = mannequin_studio(11, 1);
    let mut studio = studio.calibrated(&Pose::rest(&body));
    let first = studio.tracking.calibration().cloned();
    let elsewhere = t_pose(&body, place(-1.0, 0.5, 2.0));
    studio.tracking.calibrate_in(3.0);
    studio.hold(&elsewhere, 2.0);
    assert!(matches!(studio.tracking.state(), CalibrationState::Countdown(left) if left < 1.1));
    assert_eq!(studio.tracking.calibration(), first.as_ref());

    studio.hold(&elsewhere, 1.1);
    assert_eq!(studio.tracking.state(), CalibrationState::Calibrated);
    assert_ne!(studio.tracking.calibration(), first.as_ref());
    let pose = dance(&body, 3.0);
    assert!(
        worst_error(&studio.show(&pose), &pose, 11) < 0.001,
        "calibrating twice moved the body"
    );
}

#[test]
fn scaling_before_or_after_calibrating_gives_the_same_pose() {
    let body = Skeleton::mannequin();
    let small = body.scaled(0.6).unwrap();
    let mut before = Studio::new(&body, &small, 11, 2).calibrated(&Pose::rest(&body));
    let mut after = Studio::new(&body, &body, 11, 2).calibrated(&Pose::rest(&body));
    after.tracking.set_skeleton(&small);

    let trackers = before.show(&dance(&body, 2.0));
    assert_eq!(trackers, after.show(&dance(&body, 2.0)));
    let mut truth = dance(&body, 2.0);
    Bone::ALL.into_iter().for_each(|bone| truth[bone].position *= 0.6);
    assert!(worst_error(&trackers, &truth, 11) < 0.001);
}

#[test]
fn span_scaling_restores_the_reach_of_short_arms() {
    let (body, avatar) = (Skeleton::mannequin(), short_armed());
    let mut studio = Studio::new(&body, &avatar, 6, 3).calibrated(&Pose::rest(&body));
    let overreach = |trackers: Trackers| {
        trackers[Role::LeftHand].unwrap().position.x - avatar.rest(Bone::LeftHand).x
    };
    assert!(overreach(studio.show(&Pose::rest(&body))) > 0.15);

    change(&mut studio.tracking, |settings| settings.scaling = Scaling::ArmSpan);
    let trackers = studio.show(&Pose::rest(&body));
    assert!(overreach(trackers).abs() < 0.001);
    for role in [Role::Head, Role::LeftFoot] {
        assert!((trackers[role].unwrap().position.y - avatar.rest(role.bone()).y).abs() < 0.001);
    }
}

#[test]
fn a_tracked_floor_that_is_far_off_is_found_and_a_near_one_can_be_corrected() {
    for (points, floor) in [(6, -1.6), (6, 0.5), (3, -1.6)] {
        let (body, studio) = mannequin_studio(points, 5);
        let raised = t_pose(&body, Isometry::at(Vec3::Y * floor));
        let trackers = studio.calibrated(&raised).show(&raised);
        let head = trackers[Role::Head].unwrap().position.y;
        assert!(
            (head - body.rest(Bone::Head).y).abs() < 0.01,
            "{points} points over {floor}: {head}"
        );
    }

    let (body, studio) = mannequin_studio(6, 5);
    let mut studio = studio.calibrated(&t_pose(&body, Isometry::at(Vec3::Y * 0.06)));
    change(&mut studio.tracking, |settings| settings.floor = 0.06);
    let mut raised = dance(&body, 2.0);
    raised.transform(Isometry::at(Vec3::Y * 0.06));
    assert!(worst_error(&studio.show(&raised), &dance(&body, 2.0), 6) < 0.001);
}

#[test]
fn a_sleeping_or_broken_tracker_leaves_the_others_their_roles() {
    let (body, studio) = mannequin_studio(8, 6);
    let mut studio = studio.calibrated(&Pose::rest(&body));
    let pose = dance(&body, 4.0);
    let all = studio.show(&pose);
    let calibration = studio.tracking.calibration().unwrap().clone();
    let is_foot = |device: &Device| calibration.role(&device.serial) == Some(Role::LeftFoot);
    let mut without = all;
    without[Role::LeftFoot] = None;

    let asleep = studio.hold_with(&pose, 5.0, |devices| {
        devices.retain(|device| !is_foot(device));
        devices.reverse();
    });
    assert_eq!(asleep, without);
    let broken = studio.hold_with(&pose, STEP, |devices| {
        devices.iter_mut().find(|device| is_foot(device)).unwrap().pose.position.x = f32::NAN;
    });
    assert_eq!(broken, without);
    assert_eq!(studio.show(&pose), all);
}

#[test]
fn trackers_that_lie_about_get_no_role_and_do_not_ask_for_more_t_poses() {
    let (body, mut studio) = mannequin_studio(4, 7);
    let clutter = |devices: &mut Vec<Device>| {
        devices.push(Device::new("tripod", Isometry::at(Vec3::new(0.3, 1.9, 2.0))));
        devices.push(Device::new("on the floor", Isometry::at(Vec3::new(1.2, 0.02, 0.0))));
        devices.push(Device::new("sword", Isometry::at(Vec3::Y * 1.2)).with_kind(DeviceKind::Prop));
    };
    let trackers = studio.hold_with(&Pose::rest(&body), 1.0, clutter);
    assert_eq!(studio.tracking.state(), CalibrationState::Calibrated);
    assert_eq!(trackers.iter().count(), 4);
    let sword = studio.tracking.devices().iter().find(|status| &*status.device.serial == "sword");
    assert_eq!(sword.unwrap().pose, Some(Isometry::at(Vec3::Y * 1.2)));
}

#[test]
fn a_headset_and_palms_work_without_a_t_pose() {
    let body = Skeleton::mannequin();
    let pose = dance(&body, 1.0);
    let eyes = pose[Bone::Head] * Isometry::at(body.eye());
    let palm = |side: Side| {
        Device::new(side.name(), pose.palm(&body, side)).with_kind(DeviceKind::Palm(side))
    };
    let devices = [
        Device::new("hmd", eyes).with_kind(DeviceKind::Headset),
        palm(Side::Left),
        palm(Side::Right),
    ];
    let mut tracking = Tracking::new(&body, TrackingSettings::default());
    assert!(worst_error(&tracking.update(0.0, &devices), &pose, 3) < 0.001);
    assert_eq!(tracking.state(), CalibrationState::Uncalibrated);
}

#[test]
fn a_saved_calibration_works_next_time() {
    let (body, studio) = mannequin_studio(11, 8);
    let saved = studio
        .calibrated(&t_pose(&body, place(1.0, 1.0, 1.0)))
        .tracking
        .calibration()
        .unwrap()
        .to_json();
    let (_, mut next) = mannequin_studio(11, 8);
    let as_notepad_saves_it =
        format!("\u{feff}{}\r\n", saved.replace('\n', "\r\n")).replace("hips", "Hips ");
    next.tracking.set_calibration(Some(Calibration::from_json(&as_notepad_saves_it).unwrap()));
    let pose = dance(&body, 5.0);
    assert!(worst_error(&next.show(&pose), &pose, 11) < 0.001);
    assert_eq!(next.tracking.state(), CalibrationState::Calibrated);

    for (from, to, cause) in [
        (r#""version": 1"#, r#""version": 2"#, "version 2"),
        ("leftKnee", "rightKnee", "two of its devices are the rightKnee"),
        ("leftKnee", "leftKne", r#"did you mean "leftKnee"?"#),
        ("handfast-calibration", "handfast-take", "its format is"),
        ("\"stance\": [", "\"stance\": [1,", "line"),
    ] {
        let error = Calibration::from_json(&saved.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_seated_t_pose_calibrates_only_when_asked_to() {
    for points in [3, 4, 6, 11] {
        let (body, mut studio) = mannequin_studio(points, 2);
        let mut seated = posed(&body, 1.5, 0.0);
        for bone in
            Side::BOTH.into_iter().flat_map(|it| [it.upper_arm(), it.lower_arm(), it.hand()])
        {
            seated[bone].rotation = Quat::IDENTITY;
        }
        seated.place_joints(&body);
        studio.hold(&seated, 2.0);
        assert_eq!(studio.tracking.state(), CalibrationState::Waiting(TPoseProblem::NotStanding));
        studio.tracking.calibrate_in(0.0);
        studio.hold(&seated, 1.0);
        assert_eq!(studio.tracking.state(), CalibrationState::Calibrated, "{points} points");
    }
}

#[test]
fn a_headset_alone_fits_the_avatar_once_its_wearer_stands() {
    let avatar = Skeleton::mannequin().scaled(0.6).unwrap();
    let (mut tracking, mut now) = (Tracking::new(&avatar, unfiltered()), 0.0);
    let mut rest_at = |height: f32| {
        let headset =
            [Device::new("hmd", Isometry::at(Vec3::Y * height)).with_kind(DeviceKind::Headset)];
        let heads = (0..10).map(|_| {
            now += 0.1;
            tracking.update(now, &headset)[Role::Head].unwrap().position.y
        });
        (heads.fold(0.0, |_, head| head) - avatar.rest(Bone::Head).y, tracking.fit().scale)
    };
    assert_eq!(rest_at(1.1).1, 1.0, "on a chair");
    assert!(rest_at(1.5).0.abs() < 1e-4 && rest_at(1.8).0.abs() < 1e-4);
    assert!(rest_at(1.5).0 < -0.15, "a crouch is no new height");
}

#[test]
fn a_tracker_that_cannot_be_used_says_why() {
    use handfast_tracking::Trouble;
    let (body, studio) = mannequin_studio(4, 7);
    let at = |serial: &str, x: f32| Device::new(serial, Isometry::at(Vec3::X * x));
    let mut studio = studio;
    studio
        .hold_with(&Pose::rest(&body), 1.0, |it| it.extend([at("shelf", 3.0), at("asleep", 4.0)]));
    studio.hold_with(&dance(&body, 2.0), 1.5, |it| {
        it.extend([at("shelf", 3.0), at("new", 1.0), at("hidden", 0.0), at("waist", 0.1)]);
    });
    let troubles =
        studio.tracking.devices().iter().filter_map(|it| Some((&*it.device.serial, it.trouble?)));
    let expected = [
        ("asleep", Trouble::Lost),
        ("hidden", Trouble::AtZero),
        ("new", Trouble::NeedsTPose),
        ("shelf", Trouble::NotOnBody),
        ("waist", Trouble::Duplicate(Role::Hips)),
    ];
    assert_eq!(troubles.collect::<Vec<_>>(), expected);
}
