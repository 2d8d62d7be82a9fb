//! Changes of hold on their way to a viewer.

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Pose, Side, Skeleton};
use handfast_interaction::{BasePose, Hold, HoldState, ObjectId, Target};
use handfast_net::{PlayerId, Publication, hold_parts};

use crate::pair::{Pair, Path};

const ELBOW: Target = Target::Body(PlayerId(u64::MAX), Bone::LeftLowerArm);

fn grab() -> Hold {
    let placement = Isometry::new(Vec3::new(0.2, -0.04, 0.01), Quat::from_rotation_x(2.0));
    Hold::Grabbed { target: ELBOW, placement, clasp: None }
}

/// Runs for `seconds` with the left hand in `state`, and returns the size of each copy sent.
fn keep(pair: &mut Pair, state: HoldState, seconds: f64) -> Vec<usize> {
    let pose = BasePose(Pose::rest(&Skeleton::mannequin()));
    let holds = [state, HoldState::default()];
    let (end, mut copies) = (pair.now + seconds, Vec::new());
    while pair.now < end {
        let mut publication = Publication::new(&pose);
        publication.holds = holds;
        pair.step(&publication);
        copies.extend(pair.sent.iter().flat_map(|packet| hold_parts(packet).map(<[u8]>::len)));
    }
    copies
}

fn met(path: Path, seed: u64) -> Pair {
    let mut pair = Pair::new(&Skeleton::mannequin(), path, seed);
    keep(&mut pair, HoldState::default(), 3.0);
    pair
}

#[test]
fn every_kind_of_hold_arrives_in_32_bytes_and_is_then_not_sent_again() {
    let anchor = Isometry::new(Vec3::new(-1000.0, 2.0, 999.0), Quat::from_rotation_y(-1.0));
    let slide = Hold::Sliding { target: Target::Object(ObjectId(u64::MAX)), anchor };
    let frame = |hold| match hold {
        Hold::Grabbed { placement: frame, .. } | Hold::Sliding { anchor: frame, .. } => frame,
        Hold::Touching { spot, .. } => Isometry::at(spot),
        _ => Isometry::default(),
    };
    let touch = Hold::Touching { target: ELBOW, spot: Vec3::new(0.1, 0.0, -0.04), resting: true };
    let holds = [
        Hold::Attracted(ELBOW),
        grab(),
        slide,
        touch,
        Hold::Offered(PlayerId(u64::MAX)),
        Hold::Free,
    ];
    let mut pair = met(Path::CLEAN, 0);
    for (version, hold) in (1..).zip(holds) {
        let state = HoldState { version, time: pair.now, hold };
        let copies = keep(&mut pair, state, 1.0);
        // A byte each for its hand and its length.
        assert!(!copies.is_empty() && copies.iter().all(|size| size + 2 <= 32), "{copies:?}");
        assert_eq!(keep(&mut pair, state, 10.0).len(), 0);

        let seen = pair.remote().hold(Side::Left).unwrap();
        assert_eq!((seen.version, seen.hold.target()), (version, hold.target()));
        assert_eq!(std::mem::discriminant(&seen.hold), std::mem::discriminant(&hold));
        assert!((seen.time - state.time).abs() < 0.001);
        assert!(frame(seen.hold).position.distance(frame(hold).position) < 0.0003);
        assert!(frame(seen.hold).rotation.angle_between(frame(hold).rotation) < 0.002);
    }
    assert_eq!(pair.sender.traffic().hold_changes, 6);
}

#[test]
fn a_release_gets_through_half_of_the_packets_being_lost() {
    for seed in 0..200 {
        let mut pair = met(Path { latency: 0.5, jitter: 0.05, loss: 0.5 }, seed);
        keep(&mut pair, HoldState { version: 1, time: 3.0, hold: grab() }, 4.0);
        assert_eq!(pair.remote().hold(Side::Left).unwrap().hold.held(), Some(ELBOW), "seed {seed}");
        keep(&mut pair, HoldState { version: 2, time: 7.0, hold: Hold::Free }, 1.5);
        assert_eq!(pair.remote().hold(Side::Left).unwrap().hold, Hold::Free, "seed {seed}");
    }
}

#[test]
fn versions_go_on_after_they_wrap() {
    let mut pair = met(Path::CLEAN, 0);
    for version in [30_000, 60_000, u16::MAX, 0, 1] {
        let time = pair.now;
        keep(&mut pair, HoldState { version, time, hold: grab() }, 1.0);
        assert_eq!(pair.remote().hold(Side::Left).unwrap().version, version);
    }
}
