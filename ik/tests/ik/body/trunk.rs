use std::f32::consts::FRAC_PI_2;

use handfast_ik::Lock;

use super::*;

/// A head at a height, so far forwards and pitched down, with both hands at `hand`, mirrored.
fn head_and_hands(height: f32, forward: f32, pitch: f32, hand: Vec3) -> Trackers {
    each(&standing(3), |role, _| match role.bone().side() {
        None => Isometry::new(Vec3::new(0.0, height, forward), Quat::from_rotation_x(pitch)),
        Some(side) => Isometry::new(
            hand.with_x(hand.x * side.sign()),
            Quat::from_rotation_y(-FRAC_PI_2 * side.sign()),
        ),
    })
}

/// Where the hips, left knee and left ankle end up after going from standing through `keys`.
fn after(keys: &[Trackers]) -> [Vec3; 3] {
    let (mut performer, mut from) = (Performer::new(), standing(3));
    for key in keys {
        performer.go(1.5, &from, key);
        from = *key;
    }
    let pose = performer.hold(4.0, &from);
    for bone in Bone::ALL {
        assert!(pose[bone].position.y > -0.005, "{bone} is under the floor");
    }
    [Bone::Hips, Bone::LeftLowerLeg, Bone::LeftFoot].map(|bone| pose[bone].position)
}

#[test]
fn looking_up_and_down_leaves_the_chest_and_knees_steady() {
    for points in [3, 6] {
        let level = standing(points);
        let still = Performer::new().hold(1.0, &level);
        for pitch in [-0.9, 0.9] {
            // A head nods about the middle of the neck.
            let pivot = still[Bone::Neck].position.midpoint(still[Bone::Head].position);
            let turn = Quat::from_rotation_x(pitch);
            let nod = with(level, Role::Head, |head| {
                *head = Isometry::new(pivot - turn * pivot, turn) * *head
            });
            let pose = Performer::new().go(0.5, &level, &nod);
            for bone in [Bone::Chest, Bone::LeftLowerLeg, Bone::RightLowerLeg] {
                let moved = apart(&pose, &still, bone);
                assert!(moved < 0.04, "{points} points, {pitch} rad: {bone} moves {moved} m");
            }
            assert!(pose[Bone::Chest].rotation.angle_between(still[Bone::Chest].rotation) < 0.15);
        }
    }
}

#[test]
fn looking_round_turns_the_neck_and_not_the_feet() {
    let aside = with(standing(3), Role::Head, |head| head.rotation = Quat::from_rotation_y(1.0));
    let (still, pose) =
        (Performer::new().hold(1.0, &standing(3)), Performer::new().go(0.5, &standing(3), &aside));
    assert!(pose[Bone::Hips].rotation.angle_between(Quat::IDENTITY) < 0.45);
    assert!(apart(&pose, &still, Bone::LeftFoot) < 0.002);
}

#[test]
fn a_head_at_full_height_leaves_the_pelvis_at_full_height() {
    let skeleton = Skeleton::mannequin();
    let pose = Performer::new().hold(1.0, &Trackers::on(&Pose::rest(&skeleton), 3));
    assert!((pose[Bone::Hips].position.y - skeleton.rest(Bone::Hips).y).abs() < 0.005);
}

#[test]
fn a_squat_drops_the_pelvis_and_a_bow_does_not() {
    let [squat, knee, ankle] = after(&[head_and_hands(0.9, 0.15, 0.2, Vec3::new(0.25, 0.45, 0.3))]);
    assert!(squat.y < 0.5 && knee.z > ankle.z + 0.15, "{squat} {knee} {ankle}");
    let [bow, ..] = after(&[head_and_hands(1.3, 0.42, 1.0, Vec3::new(0.2, 0.72, 0.3))]);
    assert!(bow.y > 0.8 && bow.z < 0.1, "{bow}");
}

#[test]
fn a_body_that_backs_down_sits_on_a_chair_and_so_does_one_that_starts_there() {
    let sitting = head_and_hands(1.12, -0.4, 0.0, Vec3::new(0.18, 0.65, -0.1));
    let from_the_start = Performer::new().hold(7.0, &sitting);
    let from_the_start =
        [Bone::Hips, Bone::LeftLowerLeg, Bone::LeftFoot].map(|bone| from_the_start[bone].position);
    for [hips, knee, ankle] in [after(&[sitting]), from_the_start] {
        assert!((hips.z + 0.4).abs() < 0.15, "the back is upright: {hips}");
        assert!((knee.y - hips.y).abs() < 0.15 && ankle.z > hips.z + 0.2, "{hips} {knee} {ankle}");
    }
}

#[test]
fn a_body_sits_on_the_floor_and_lies_back() {
    let sitting = head_and_hands(0.68, -0.55, 0.2, Vec3::new(0.28, 0.1, -0.6));
    let [hips, _, ankle] = after(&[sitting]);
    assert!(hips.y < 0.2 && ankle.z > hips.z + 0.4, "{hips} {ankle}");

    let lying = head_and_hands(0.13, -1.1, -1.5, Vec3::new(0.3, 0.06, -0.5));
    let [hips, knee, ankle] = after(&[sitting, lying]);
    assert!(hips.y < 0.2 && hips.z > -0.6 && ankle.z > hips.z + 0.6, "{hips} {ankle}");
    assert!(knee.y > 0.5 * (hips.y + ankle.y) - 0.02, "knees point up: {knee}");
}

#[test]
fn a_body_goes_on_all_fours_and_down_on_its_belly() {
    let on_all_fours = head_and_hands(0.64, 0.7, 0.9, Vec3::new(0.2, 0.05, 0.62));
    let [hips, knee, ankle] = after(&[on_all_fours]);
    assert!(hips.y > 0.4 && hips.z < 0.25, "{hips}");
    assert!(knee.y < 0.15 && ankle.z < knee.z - 0.3, "{knee} {ankle}");

    let prone = head_and_hands(0.2, 1.0, 1.1, Vec3::new(0.3, 0.05, 1.1));
    let [hips, _, ankle] = after(&[on_all_fours, prone]);
    assert!(hips.y < 0.25 && hips.z < 0.5 && ankle.z < hips.z - 0.65, "{hips} {ankle}");
}

#[test]
fn knees_never_invert_on_a_body_that_lies_sideways() {
    let skeleton = Skeleton::mannequin();
    let mut curled = at_ease(&skeleton);
    for side in Side::BOTH {
        curled[side.upper_leg()].rotation = Quat::from_rotation_x(-0.9);
        curled[side.lower_leg()].rotation = Quat::from_rotation_x(0.5);
        curled[side.foot()].rotation = Quat::from_rotation_x(0.8);
    }
    curled.place_joints(&skeleton);
    for points in [3, 4, 6, 8] {
        for roll in [-FRAC_PI_2, FRAC_PI_2] {
            let on_its_side = Isometry::new(Vec3::Y * 0.25, Quat::from_rotation_z(roll));
            let lying = moved(&Trackers::on(&curled, points), on_its_side);
            let rocking = |share: f32| {
                let turn = Quat::from_rotation_x(0.5 * (10.0 * share).sin());
                moved(&lying, Isometry::new(Vec3::Y * 0.25 - turn * Vec3::Y * 0.25, turn))
            };
            for pose in Performer::new().play(3.0, rocking) {
                assert!(pose[Bone::Hips].position.y < 0.35, "{points} points stand up");
                assert!(Side::BOTH.iter().all(|&side| knee_bend(&pose, side) > -0.01), "{points}");
            }
        }
    }
}

#[test]
fn the_pelvis_tilts_with_its_tracker_while_the_head_stays_on_the_headset() {
    for tilt in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::Z] {
        let tilted = with(standing(6), Role::Hips, |hips| {
            hips.rotation = Quat::from_scaled_axis(tilt * 0.5)
        });
        let pose = Performer::new().go(0.5, &standing(6), &tilted);
        for (role, leeway) in [(Role::Hips, 0.03), (Role::Head, 1e-4)] {
            let (solved, tracked) = (pose[role.bone()], tilted[role].unwrap());
            assert!(solved.rotation.angle_between(tracked.rotation) < 2e-3, "{role}");
            assert!(solved.position.distance(tracked.position) < leeway, "{role}, about {tilt}");
        }
    }
}

#[test]
fn the_lock_chooses_what_gives_way_when_the_back_does_not_fit() {
    let misses = |lock: Lock, rise: f32| {
        let trackers = with(standing(6), Role::Head, |head| head.position.y += rise);
        let mut performer = Performer::new();
        performer.solver.settings.lock = lock;
        let pose = performer.hold(0.1, &trackers);
        [Role::Head, Role::Hips].map(|role| {
            pose[role.bone()].position.distance(trackers[role].unwrap().position) > 0.005
        })
    };
    assert_eq!(misses(Lock::Head, -0.1), [false, true]);
    assert_eq!(misses(Lock::Hips, -0.1), [true, false]);
    assert_eq!(misses(Lock::Both, -0.1), [false, false]);
    assert_eq!(misses(Lock::Both, 0.1), [false, true], "a back never stretches");
}

#[test]
fn without_a_hip_tracker_the_pelvis_goes_where_the_legs_reach_tracked_feet() {
    let mut plank = at_ease(&Skeleton::mannequin());
    Side::BOTH.iter().for_each(|side| plank[side.foot()].position.y += 0.03);
    plank.transform(Isometry::new(Vec3::Y * 0.1, Quat::from_rotation_z(0.6)));
    let mut trackers = Trackers::on(&plank, 6);
    trackers[Role::Hips] = None;
    let pose = Performer::new().hold(1.0, &trackers);
    let misses = Side::BOTH.map(|side| apart(&pose, &plank, side.foot()));
    assert!(misses.iter().all(|&miss| miss < 0.01), "{misses:?}");
}
