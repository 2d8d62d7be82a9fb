use std::f32::consts::{PI, TAU};

use handfast_ik::{TrackedArm, elbow_direction};

use super::*;

/// Places for the left wrist, from its shoulder.
const HANGING: Vec3 = Vec3::new(0.03, -0.53, 0.0);
const AHEAD: Vec3 = Vec3::new(0.0, -0.1, 0.4);
const ACROSS: Vec3 = Vec3::new(-0.4, -0.05, 0.2);
const OVERHEAD: Vec3 = Vec3::new(0.05, 0.5, 0.05);
const BEHIND: Vec3 = Vec3::new(0.1, -0.05, -0.45);
const ON_THE_BACK: Vec3 = Vec3::new(-0.2, -0.35, -0.2);
const TOO_FAR: Vec3 = Vec3::new(0.7, 0.0, 0.5);

/// Trackers with the left wrist at `place`, and the fingers pointing on from the shoulder.
fn reaching(points: usize, place: Vec3) -> Trackers {
    let shoulder = at_ease(&Skeleton::mannequin())[Bone::LeftUpperArm].position;
    let rotation = Quat::from_rotation_arc(Vec3::X, place.normalize());
    with(standing(points), Role::LeftHand, |hand| *hand = Isometry::new(shoulder + place, rotation))
}

#[test]
fn an_arm_that_hangs_crosses_reaches_behind_and_overreaches_never_pops() {
    let places = [HANGING, AHEAD, ACROSS, OVERHEAD, BEHIND, ON_THE_BACK, TOO_FAR];
    for points in [3, 6] {
        for (from, to) in places.iter().flat_map(|from| places.map(|to| (*from, to))) {
            // Slowly, because only a slow hand shows a pop.
            let goal = reaching(points, to);
            let pose = Performer::new().go(3.0, &reaching(points, from), &goal);
            let miss =
                pose[Bone::LeftHand].position.distance(goal[Role::LeftHand].unwrap().position);
            assert!(miss < 0.001 || to == TOO_FAR, "{points} points miss {to} by {miss} m");
        }
    }
}

#[test]
fn a_hanging_hand_that_sways_does_not_swing_the_elbow() {
    let sway = |share: f32| Quat::from_rotation_y(TAU * share) * Vec3::X * 0.03;
    let poses = Performer::new().play(2.0, |share| reaching(6, HANGING * 0.95 + sway(share)));
    let swing = poses.iter().map(|pose| apart(pose, &poses[0], Bone::LeftLowerArm));
    assert!(swing.fold(0.0, f32::max) < 0.06);
}

#[test]
fn an_arm_that_is_too_short_points_at_its_tracker() {
    let trackers = reaching(6, TOO_FAR);
    let pose = Performer::new().hold(0.2, &trackers);
    let [shoulder, wrist] = [Bone::LeftUpperArm, Bone::LeftHand].map(|bone| pose[bone].position);
    let wanted = trackers[Role::LeftHand].unwrap().position - shoulder;
    assert!((wrist - shoulder).angle_between(wanted) < 0.01);
    assert!(wrist.distance(shoulder) > 0.99 * Skeleton::mannequin().arm_length(Side::Left));
}

#[test]
fn a_curled_wrist_that_turns_palm_up_twists_smoothly_and_shares_the_twist() {
    let turned = |angle: f32| {
        with(reaching(6, AHEAD), Role::LeftHand, |hand| {
            hand.rotation *= Quat::from_rotation_x(-angle) * Quat::from_rotation_z(-0.7);
        })
    };
    let poses = Performer::new().play(4.0, |share| turned(TAU * share));
    for pair in poses.windows(2) {
        for bone in [Bone::LeftUpperArm, Bone::LeftLowerArm, Bone::LeftHand] {
            let turn = pair[0][bone].rotation.angle_between(pair[1][bone].rotation);
            assert!(turn < 0.17, "{bone} jumps by {turn} rad");
        }
    }

    let palm_up = Performer::new().hold(0.5, &turned(0.9 * PI));
    let twist = |bone: Bone| 2.0 * (palm_up.local(bone).x / palm_up.local(bone).w).atan();
    let (forearm, wrist) = (twist(Bone::LeftLowerArm), twist(Bone::LeftHand));
    assert!((0.35..0.65).contains(&(forearm / (forearm + wrist))), "{forearm} and {wrist} rad");
    assert!((forearm + wrist).abs() > 0.5);
}

#[test]
fn no_turn_of_the_hand_turns_an_elbow_inside_out() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let hand = Quat::from_array([(); 4].map(|()| rng.f32() - 0.5)).normalize();
        assert!(elbow_direction(Side::Left, HANGING / 0.55, hand).z < -0.2, "back, when hanging");
        assert!(elbow_direction(Side::Left, AHEAD / 0.55, hand).y < 0.0, "down, when ahead");
    }
}

#[test]
fn an_elbow_follows_its_tracker_but_not_into_an_impossible_bend() {
    let natural = Performer::new().hold(0.5, &reaching(9, AHEAD));
    let [shoulder, wrist] = [Bone::LeftUpperArm, Bone::LeftHand].map(|bone| natural[bone].position);
    let axis = (wrist - shoulder).normalize();
    let out = |pose: &Pose| (pose[Bone::LeftLowerArm].position - shoulder).reject_from(axis);
    let swivelled_by = |angle: f32| {
        let turn = Quat::from_axis_angle(axis, angle);
        let mut trackers = reaching(9, AHEAD);
        let round_the_arm = Isometry::new(shoulder - turn * shoulder, turn);
        trackers[Role::LeftElbow] = Some(round_the_arm * natural[Bone::LeftLowerArm]);
        let pose = Performer::new().hold(0.5, &trackers);
        assert!(apart(&pose, &natural, Bone::LeftHand) < 0.001, "the hand keeps its target");
        out(&pose).angle_between(out(&natural))
    };
    assert!((swivelled_by(1.0) - 1.0).abs() < 0.05);
    assert!(swivelled_by(3.0) < 2.05);
}

#[test]
fn wrists_and_elbows_keep_their_limits() {
    let bent_back = with(reaching(6, AHEAD), Role::LeftHand, |hand| {
        hand.rotation *= Quat::from_rotation_z(2.6)
    });
    let pose = Performer::new().hold(0.2, &bent_back);
    assert!((pose.local(Bone::LeftHand) * Vec3::X).x > -0.001, "the wrist bends by at most 90°");

    let pose = Performer::new().hold(0.2, &reaching(6, Vec3::Z * 0.001));
    assert!((pose.local(Bone::LeftLowerArm) * Vec3::X).x > -0.941, "the elbow folds to 20°");
}

#[test]
fn shoulders_rise_under_arms_overhead() {
    let height =
        |place| Performer::new().hold(0.5, &reaching(9, place))[Bone::LeftUpperArm].position.y;
    let rise = height(OVERHEAD) - height(HANGING);
    assert!((0.03..0.08).contains(&rise), "{rise} m");
}

#[test]
fn a_tracked_arm_alone_is_the_arm_of_the_body() {
    let mut performer = Performer::new();
    let trackers = reaching(6, ACROSS);
    let body = performer.hold(1.0, &trackers);
    let mut alone = body.clone();
    alone[Bone::LeftLowerArm] = Isometry::IDENTITY;
    let mut arm = TrackedArm::new(Side::Left);
    arm.solve(&performer.skeleton, trackers[Role::LeftHand].unwrap(), FRAME, &mut alone);
    assert!(furthest(&alone, &body) < 1e-4);

    arm.solve(&performer.skeleton, Isometry::at(Vec3::NAN), FRAME, &mut alone);
    assert!(furthest(&alone, &body) < 1e-4 && alone.is_finite());
}

#[test]
fn no_roll_of_the_hand_wrings_the_wrist() {
    for way in [1.0, -1.0] {
        let poses = Performer::new().play(3.0, |share| {
            with(reaching(6, AHEAD), Role::LeftHand, |hand| {
                hand.rotation *= Quat::from_rotation_x(way * 5.0 * share)
            })
        });
        let most =
            poses.iter().map(|pose| pose.local(Bone::LeftHand).angle_between(Quat::IDENTITY));
        let most = most.fold(0.0, f32::max).to_degrees();
        assert!(most < 100.0, "{most}°");
    }
}

#[test]
fn a_hand_may_be_given_as_a_palm_or_a_controller() {
    let (mut performer, mut trackers) = (Performer::new(), standing(3));
    // A handle that points up, in a fist ahead of the body.
    let grip = Isometry::new(
        Vec3::new(0.2, 1.15, 0.35),
        Quat::from_rotation_y(PI) * Quat::from_rotation_x(PI / 3.0),
    );
    trackers.set_controller(&performer.skeleton, Side::Left, grip);
    let palm = performer.hold(0.1, &trackers).palm(&performer.skeleton, Side::Left);
    assert!(palm.position.distance(grip.position + Vec3::new(0.02, 0.0, -0.015)) < 1e-3);
    assert!((palm.rotation * Vec3::X).z > 0.99 && (palm.rotation * Vec3::Z).y > 0.99, "thumb up");
}
