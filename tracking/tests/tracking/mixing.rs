//! A headset and hands in one space, and body trackers in another.

use handfast_tracking::{DeviceKind, Source};

use super::*;

/// What SlimeVR reports of `pose` from the `space` that it believes in.
fn slime(pose: &Pose, space: Isometry) -> Vec<Device> {
    let into = space.inverse();
    let head = Isometry::at(into * (pose[Bone::Head] * Vec3::new(0.0, 0.05, 0.06)));
    let mut devices = vec![Device::new("osc:head", head).with_kind(DeviceKind::HeadPosition)];
    for role in Role::ALL.into_iter().skip(3) {
        let n = role as usize as f32;
        let offset = Vec3::new(n, 2.0 * n, 3.0 * n).map(f32::sin);
        let mount = Isometry::new(0.04 * offset, Quat::from_scaled_axis(1.5 * offset));
        let device = Device::new(format!("osc:{n}"), into * pose[role.bone()] * mount);
        devices.push(device.with_kind(DeviceKind::Joint(role)));
    }
    devices.into_iter().map(|device| device.with_source(Source::Osc)).collect()
}

/// Dances on from `from` to `to`, and gives the worst error of the last second.
fn perform(studio: &mut Studio, [from, to]: [f64; 2], space: impl Fn(f64) -> Isometry) -> f32 {
    let body = Skeleton::mannequin();
    let mut worst = 0f32;
    for frame in (from / STEP) as i32..(to / STEP) as i32 {
        let time = f64::from(frame) * STEP;
        let pose = dance(&body, time);
        let trackers =
            studio.hold_with(&pose, STEP, |devices| devices.extend(slime(&pose, space(time))));
        if time > to - 1.0 {
            worst = worst.max(worst_error(&trackers, &pose, 11));
        }
    }
    worst
}

fn studio() -> Studio {
    Studio::new(&Skeleton::mannequin(), &Skeleton::mannequin(), 3, 1)
}

fn turned(heading: f32) -> Isometry {
    Isometry::at(Vec3::Y * 0.7) * place(2.0, -3.0, heading)
}

#[test]
fn a_turned_and_shifted_space_is_aligned_within_seconds() {
    for heading in 0..7 {
        let error = perform(&mut studio(), [-1.0, 4.0], |_| turned(heading as f32));
        assert!(error < 0.003, "at {heading} radians: {error} m");
    }
}

#[test]
fn a_recentred_space_is_found_again() {
    let space = |time| if time < 5.0 { turned(1.0) } else { place(-1.0, 0.0, 2.5) };
    let error = perform(&mut studio(), [-1.0, 10.0], space);
    assert!(error < 0.005, "{error} m");
}

#[test]
fn a_saved_calibration_survives_a_new_space() {
    let mut first = studio();
    perform(&mut first, [-1.0, 6.0], |_| turned(1.0));
    let mut second = studio();
    second.tracking.set_calibration(first.tracking.calibration().cloned());
    let error = perform(&mut second, [3.0, 8.0], |_| turned(4.0));
    assert!(error < 0.005, "{error} m");
}

#[test]
fn osc_alone_calibrates_without_hands_and_turns_the_head_with_the_chest() {
    let body = Skeleton::mannequin();
    let report = |pose: &Pose| -> Vec<Device> {
        let devices =
            Role::ALL.into_iter().filter(|role| !role.name().ends_with("Hand")).map(|role| {
                let kind = if role == Role::Head {
                    DeviceKind::HeadPosition
                } else {
                    DeviceKind::Joint(role)
                };
                let on_the_skin =
                    Isometry::at(Vec3::Z * if role == Role::Head { 0.0 } else { 0.07 });
                Device::new(role.name(), pose[role.bone()] * on_the_skin)
                    .with_kind(kind)
                    .with_source(Source::Osc)
            });
        devices.collect()
    };
    let mut tracking = Tracking::new(&body, unfiltered());
    let standing = report(&t_pose(&body, place(1.0, 2.0, 2.0)));
    (0..90).for_each(|frame| _ = tracking.update(f64::from(frame) * STEP, &standing));
    assert_eq!(tracking.state(), CalibrationState::Calibrated);

    let pose = dance(&body, 3.0);
    let trackers = tracking.update(1.0, &report(&pose));
    assert_eq!(trackers.iter().count(), 9);
    for (role, tracker) in trackers.iter() {
        assert!(tracker.position.distance(pose[role.bone()].position) < 0.001, "{role}");
    }
    assert!(
        trackers[Role::Head].unwrap().rotation.angle_between(pose[Bone::Chest].rotation) < 0.01
    );
}
