//! What a viewer sees when the sender or the path does something awkward.

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Fingers, Isometry, Pose, Skeleton};
use handfast_interaction::BasePose;
use handfast_net::{Event, Publication, Settings, Stream, Subscription, Topology};

use handfast_net::Expression;

use crate::pair::{Pair, Path, SENDER, sway, wrist_error};

/// The worst of what was seen over some time, in metres.
#[derive(Debug, Default)]
struct Worst {
    /// Of a wrist, against the sender's at the time that is played.
    error: f32,
    /// The change of a wrist's step from one frame to the next.
    jolt: f32,
}

fn watch(pair: &mut Pair, seconds: f64, motion: impl Fn(f64) -> Pose) -> Worst {
    let wrist = |pair: &Pair| pair.seen().map(|pose| pose[Bone::LeftHand].position);
    let (end, mut worst, mut path) = (pair.now + seconds, Worst::default(), Vec::new());
    while pair.now < end {
        pair.show(motion(pair.next()));
        path.extend(wrist(pair));
        if let Some(seen) = pair.seen() {
            let played = pair.remote().time().unwrap() / pair.drift;
            worst.error = worst.error.max(wrist_error(seen, &motion(played)));
        }
        if let [.., a, b, c] = path[..] {
            worst.jolt = worst.jolt.max((a - 2.0 * b + c).length());
        }
    }
    worst
}

fn swaying(pair: &mut Pair, seconds: f64) -> Worst {
    let skeleton = Skeleton::mannequin();
    watch(pair, seconds, |time| sway(&skeleton, time))
}

fn under_way(path: Path) -> Pair {
    let mut pair = Pair::new(&Skeleton::mannequin(), path, 0);
    swaying(&mut pair, 5.0);
    pair
}

/// How long ago the pose that is played was made, beyond the path's latency.
fn lag(pair: &Pair) -> f64 {
    pair.now - pair.remote().time().unwrap() / pair.drift - pair.path.latency
}

#[test]
fn any_still_pose_of_any_size_of_body_arrives_within_2_mm_at_the_wrists() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut vector = move || Vec3::from([(); 3].map(|()| 2.0 * random.f32() - 1.0));
    for scale in [0.3, 1.0, 3.0].repeat(50) {
        let skeleton = Skeleton::mannequin().scaled(scale).unwrap();
        let local = Bone::ALL.map(|_| Quat::from_scaled_axis(3.0 * vector()));
        let mut pose = Pose::from_local(&skeleton, 600.0 * vector(), &local);
        pose.fingers = [(); 2].map(|()| Fingers::new([(); 5].map(|()| vector().x.abs())));
        let mut pair = Pair::new(&skeleton, Path::default(), 0);
        let worst = watch(&mut pair, 0.3, |_| pose.clone());
        assert!(worst.error < 0.002, "{worst:?} at scale {scale}");
        let seen = pair.seen().unwrap();
        for bone in Bone::ALL {
            assert!(seen[bone].rotation.angle_between(pose[bone].rotation) < 0.08, "{bone:?}");
        }
        let curls = |pose: &Pose| pose.fingers.into_iter().flat_map(|hand| hand.curl);
        assert!(curls(seen).zip(curls(&pose)).all(|(seen, own)| (seen - own).abs() < 0.02));
    }
}

#[test]
fn a_still_body_costs_under_200_bytes_a_second_and_stays_still() {
    let pose = sway(&Skeleton::mannequin(), 1.0);
    let mut pair = Pair::new(&Skeleton::mannequin(), Path::ROUGH, 0);
    let worst = watch(&mut pair, 10.0, |_| pose.clone());
    assert!(worst.jolt < 1e-6 && worst.error < 0.002, "{worst:?}");
    let bytes = pair.sender.traffic().bytes_sent;
    assert!(bytes <= 10 * 200, "{bytes} bytes in 10 s");
}

#[test]
fn a_body_that_starts_and_stops_is_followed() {
    let skeleton = Skeleton::mannequin();
    let halting = |time: f64| {
        let phase = (time % 2.0).min(1.0);
        sway(&skeleton, 0.6 * ((time / 2.0).floor() + phase * phase * (3.0 - 2.0 * phase)))
    };
    let worst = watch(&mut Pair::new(&skeleton, Path::CLEAN, 0), 20.0, halting);
    assert!(worst.error < 0.01 && worst.jolt < 0.01, "{worst:?}");
}

#[test]
fn any_frame_rate_plays_the_same_motion() {
    for rate in [30.0, 45.0, 60.0, 72.0, 80.0, 120.0, 144.0] {
        let mut pair = Pair::new(&Skeleton::mannequin(), Path::CLEAN, 0);
        pair.frame = 1.0 / rate;
        swaying(&mut pair, 1.0);
        let worst = swaying(&mut pair, 10.0);
        let bytes = pair.sender.traffic().bytes_sent / 11;
        assert!(worst.error < 0.01 && bytes <= 1800, "{worst:?} and {bytes} B/s at {rate} Hz");
        assert!(lag(&pair) < 0.08 + pair.frame, "{} s late at {rate} Hz", lag(&pair));
    }
}

#[test]
fn the_delay_holds_against_a_drifting_clock() {
    for drift in [0.998, 1.002] {
        let mut pair = Pair::new(&Skeleton::mannequin(), Path::CLEAN, 0);
        pair.drift = drift;
        let worst = swaying(&mut pair, 300.0);
        assert!(
            worst.error < 0.02 && (0.03..0.11).contains(&lag(&pair)),
            "{worst:?} {}",
            lag(&pair)
        );
    }
}

#[test]
fn the_delay_follows_the_route_without_a_jolt() {
    let mut pair = under_way(Path::CLEAN);
    for path in [Path::ROUGH, Path::CLEAN, Path { latency: 1.0, ..Path::CLEAN }, Path::default()] {
        pair.path = path;
        let worst = swaying(&mut pair, 15.0);
        assert!(worst.jolt < 0.04, "{worst:?} on {path:?}");
        let expected = if path.loss > 0.0 { 0.1..0.2 } else { 0.04..0.1 };
        assert!(expected.contains(&lag(&pair)), "{} s late on {path:?}", lag(&pair));
    }
}

#[test]
fn in_an_outage_the_body_coasts_and_freezes_then_catches_up() {
    let mut pair = under_way(Path::CLEAN);
    pair.viewer.events().for_each(drop);
    pair.path.loss = 1.0;
    assert!(swaying(&mut pair, 0.35).error < 0.06);
    assert_eq!(pair.viewer.events().count(), 0);
    assert!(swaying(&mut pair, 0.4).jolt < 0.01);
    assert_eq!(pair.viewer.events().collect::<Vec<_>>(), [Event::FellSilent(SENDER)]);

    let frozen = pair.seen().unwrap().clone();
    swaying(&mut pair, 1.5);
    assert_eq!(pair.seen(), Some(&frozen));
    assert_eq!(pair.viewer.events().collect::<Vec<_>>(), [Event::Lost(SENDER)]);

    pair.path.loss = 0.0;
    assert!(swaying(&mut pair, 0.7).jolt < 0.04);
    assert!(swaying(&mut pair, 2.0).error < 0.01);
    assert_eq!(pair.viewer.events().collect::<Vec<_>>(), [Event::Returned(SENDER)]);
}

#[test]
fn a_teleport_is_one_cut_whatever_is_lost() {
    let skeleton = Skeleton::mannequin();
    for seed in 0..50 {
        let mut pair = Pair::new(&skeleton, Path { loss: 0.3, ..Path::ROUGH }, seed);
        let mut cuts = 0;
        for frame in 0..500 {
            let origin = Isometry::at(Vec3::X * if frame < 300 { 0.0 } else { 6.0 });
            let mut pose = BasePose(sway(&skeleton, pair.next()));
            pose.0.transform(origin);
            let teleported = frame == 300;
            let mut publication = Publication::new(&pose);
            publication.origin = origin;
            publication.teleported = teleported;
            pair.step(&publication);
            let Some(seen) = pair.seen() else { continue };
            cuts += u8::from(pair.remote().teleported());
            let off = seen[Bone::Hips].position.x - 6.0 * f32::from(cuts);
            assert!(off.abs() < 0.8, "seed {seed}: {off} m off after {cuts} cuts");
        }
        assert_eq!(cuts, 1, "seed {seed}");
    }
}

#[test]
fn a_face_is_timed_with_the_pose_and_reaches_a_viewer_of_a_still_body() {
    let skeleton = Skeleton::mannequin();
    let pose = BasePose(Pose::rest(&skeleton));
    for (path, lateness) in [(Path::CLEAN, 0.05), (Path::ROUGH, 0.3)] {
        let mut pair = Pair::new(&skeleton, path, 0);
        let smile = |time: f64| (time as f32 - 3.0).clamp(0.0, 1.0);
        while pair.now < 6.0 {
            let mut publication = Publication::new(&pose);
            publication.expressions[Expression::Happy] = smile(pair.next());
            publication.expressions[Expression::Sad] = f32::NAN;
            publication.expressions[Expression::Custom4] = 7.0;
            pair.step(&publication);
            if pair.now > 2.5 {
                let (face, played) = (pair.remote().expressions(), pair.remote().time().unwrap());
                let expected = smile(played - lateness) - 0.02..=smile(played) + 0.02;
                assert!(expected.contains(&face[Expression::Happy]), "{face:?} at {played}");
                assert_eq!([face[Expression::Sad], face[Expression::Custom4]], [0.0, 1.0]);
            }
        }
        assert_eq!(pair.remote().expressions()[Expression::Happy], 1.0);
    }
}

#[test]
fn the_origin_and_the_payload_are_timed_with_the_pose() {
    let skeleton = Skeleton::mannequin();
    let mut pair = Pair::new(&skeleton, Path::CLEAN, 0);
    for _ in 0..400 {
        let origin = Isometry::new(Vec3::Z * 1.5 * pair.next() as f32, Quat::from_rotation_y(1.0));
        let mut pose = BasePose(Pose::rest(&skeleton));
        pose.0.transform(origin);
        pair.sender.set_payload(&pair.next().to_le_bytes()).unwrap();
        let mut publication = Publication::new(&pose);
        publication.origin = origin;
        pair.step(&publication);
        if pair.now > 1.0 {
            let remote = pair.remote();
            let played = remote.time().unwrap();
            let age = played - f64::from_le_bytes(remote.payload().try_into().unwrap());
            assert!((-0.001..0.05).contains(&age), "{age}");
            assert!(remote.origin().position.distance(Vec3::Z * 1.5 * played as f32) < 0.01);
            assert!(remote.origin().rotation.angle_between(origin.rotation) < 0.01);
            assert!(remote.origin_velocity().distance(Vec3::Z * 1.5) < 0.02);
        }
    }
    assert!(pair.sender.set_payload(&[0; 65]).is_err());
}

#[test]
fn a_pose_that_is_not_finite_is_not_sent() {
    let mut pair = under_way(Path::CLEAN);
    let mut pose = Pose::rest(&Skeleton::mannequin());
    pose[Bone::Head].rotation.x = f32::NAN;
    (0..90).for_each(|_| pair.show(pose.clone()));
    assert!(pair.seen().unwrap().is_finite() && !pair.remote().is_silent());
    assert_eq!(pair.viewer.traffic().corrupt, 0);
}

#[test]
fn a_body_can_be_put_away_and_taken_up_again() {
    let mut pair = under_way(Path::ROUGH);
    (0..90).for_each(|_| pair.step(&Publication::default()));
    assert!(pair.seen().is_none() && !pair.remote().is_silent());
    swaying(&mut pair, 1.0);
    assert!(swaying(&mut pair, 1.0).error < 0.06);
}

#[test]
fn statistics_describe_the_path() {
    let mut pair = under_way(Path::ROUGH);
    swaying(&mut pair, 30.0);
    let statistics = pair.remote().statistics();
    assert!((statistics.round_trip.unwrap() - 1.0).abs() < 0.06, "{statistics:?}");
    assert!((statistics.jitter - 0.025).abs() < 0.008, "{statistics:?}");
    assert!((statistics.loss - 0.1).abs() < 0.05, "{statistics:?}");
    assert!((statistics.buffer - lag(&pair)).abs() < 0.02, "{statistics:?}");
    assert!((pair.remote().delay() - 0.5 - lag(&pair)).abs() < 0.04);
    assert_eq!(statistics.bytes_received, pair.viewer.traffic().bytes_received);
    assert_eq!(statistics.bytes_sent, pair.viewer.traffic().bytes_sent);
}

#[test]
fn a_session_that_plays_no_bodies_still_knows_who_is_there_and_near() {
    let (skeleton, mut settings) = (Skeleton::mannequin(), Settings::default());
    (settings.topology, settings.plays_bodies) = (Topology::Relayed, false);
    let mut pair = Pair::with(settings, &skeleton, Path::CLEAN, 0);
    while pair.now < 3.0 {
        pair.show(sway(&skeleton, pair.next()));
    }
    assert!(pair.seen().is_none() && !pair.remote().is_silent());
    assert!(pair.viewer.subscriptions().any(|it| it == Subscription::Start(Stream::Near(SENDER))));
}
