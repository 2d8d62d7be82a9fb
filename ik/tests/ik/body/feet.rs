use super::*;

const ANKLES: [Bone; 2] = [Bone::LeftFoot, Bone::RightFoot];

/// The feet are near the hips' plumb line, each on its own side.
fn assert_underneath(pose: &Pose, within: f32) {
    let [left, right] = ANKLES.map(|foot| pose[Bone::Hips].local(pose[foot].position));
    assert!(left.x > right.x, "the legs are crossed: {left} and {right}");
    for foot in [left, right] {
        assert!(foot.with_y(0.0).length() < within, "a foot is left at {foot}");
    }
}

fn walk(performer: &mut Performer, velocity: Vec3, seconds: f32) -> Vec<Pose> {
    let start = Trackers::on(&at_ease(&performer.skeleton), 3);
    let dip = Vec3::Y * (0.02 * performer.skeleton.height());
    performer.hold(0.2, &start);
    performer.play(seconds, |share| {
        let time = share * seconds;
        // It gathers speed for half a second.
        let way = if time < 0.5 { time * time } else { time - 0.25 };
        moved(&start, Isometry::at(velocity * way - dip * (2.0 * time).min(1.0)))
    })
}

#[test]
fn a_body_that_stands_still_neither_steps_nor_slides() {
    let mut rng = fastrand::Rng::with_seed(1);
    for points in [3, 4] {
        let poses = Performer::new().play(20.0, |share| {
            let sway = Vec3::new((30.0 * share).sin(), 0.0, (21.0 * share).sin()) * 0.025;
            each(&standing(points), |_, at| {
                let noise = Vec3::from([(); 3].map(|()| rng.f32() - 0.5)) * 0.002;
                Isometry::at(sway + noise) * at
            })
        });
        for (pose, foot) in poses[2..].iter().flat_map(|pose| ANKLES.map(|foot| (pose, foot))) {
            assert!(apart(pose, &poses[2], foot) < 0.002, "{points} points: {foot} moves");
        }
    }
}

#[test]
fn a_walk_plants_one_foot_after_the_other_at_any_size() {
    for size in [0.25_f32, 1.0, 4.0] {
        for way in [Vec3::Z * 1.3, Vec3::Z * 0.4, Vec3::NEG_Z * 0.7] {
            let mut performer = Performer::of(Skeleton::mannequin().scaled(size).unwrap());
            performer.checks_pops = size <= 1.0;
            let poses = walk(&mut performer, way * size.sqrt(), 8.0 * size.sqrt());
            let planted =
                |pair: &[Pose]| ANKLES.map(|foot| apart(&pair[0], &pair[1], foot) < 1e-5 * size);
            let planted: Vec<[bool; 2]> = poses.windows(2).map(planted).collect();
            let share = |foot: usize| {
                planted.iter().filter(|it| it[foot]).count() as f32 / planted.len() as f32
            };
            assert!(
                (0.3..0.8).contains(&share(0)) && (0.3..0.8).contains(&share(1)),
                "{size} times, at {way}: {} {}",
                share(0),
                share(1)
            );
            poses.iter().for_each(|pose| assert_underneath(pose, 0.65 * size));
        }
    }
}

#[test]
fn feet_keep_up_with_a_fast_sidestep_and_do_not_cross() {
    for way in [Vec3::X, Vec3::NEG_X] {
        let aside = moved(&standing(3), Isometry::at(way * 1.2));
        let mut performer = Performer::new();
        performer.hold(0.2, &standing(3));
        let poses = performer
            .play(0.8, |share| between(&standing(3), &aside, share * share * (3.0 - 2.0 * share)));
        let settling = performer.play(1.5, |_| aside);
        poses.iter().chain(&settling).for_each(|pose| assert_underneath(pose, 0.65));
        assert_underneath(&performer.pose, 0.22);
    }
}

#[test]
fn a_body_that_is_carried_through_a_snap_turn_or_teleport_does_not_notice() {
    let by = Isometry::new(Vec3::new(8.0, 2.0, -3.0), Quat::from_rotation_y(2.0));
    for points in [3, 6] {
        let strolling = |time: f32| moved(&standing(points), Isometry::at(Vec3::Z * 0.6 * time));
        let [mut left_alone, mut carried] = [Performer::new(), Performer::new()];
        for performer in [&mut left_alone, &mut carried] {
            performer.play(1.0, strolling);
        }
        carried.solver.carry(by);
        assert_eq!(carried.solver.settings, left_alone.solver.settings);
        let mut expected = left_alone.play(0.5, |share| strolling(1.0 + 0.5 * share));
        let poses = carried.play(0.5, |share| moved(&strolling(1.0 + 0.5 * share), by));
        for (pose, expected) in poses.iter().zip(&mut expected) {
            expected.transform(by);
            assert!(furthest(pose, expected) < 0.003, "{points} points");
        }
    }
}

#[test]
fn feet_stay_underneath_through_a_teleport_or_snap_turn_that_nobody_announced() {
    let mut performer = Performer::new();
    performer.hold(0.5, &standing(3));
    let away = moved(&standing(3), Isometry::at(Vec3::new(5.0, 0.0, 2.0)));
    performer.play(1.0, |_| away).iter().for_each(|pose| assert_underneath(pose, 0.15));

    for angle in [0.8, -1.6, 3.1] {
        let mut performer = Performer::new();
        performer.hold(0.5, &standing(3));
        let turn = Quat::from_rotation_y(angle);
        let pose = performer.hold(2.0, &moved(&standing(3), Isometry::new(Vec3::ZERO, turn)));
        assert_underneath(&pose, 0.2);
        assert!(
            ANKLES.iter().all(|&foot| pose[foot].rotation.angle_between(turn) < 0.7),
            "{angle}"
        );
    }
}

#[test]
fn a_jump_takes_the_feet_off_the_floor() {
    let up = |share: f32| Isometry::at(Vec3::Y * 1.2 * share * (1.0 - share));
    let poses = Performer::new().play(0.5, |share| moved(&standing(3), up(share)));
    assert!(ANKLES.iter().all(|&foot| poses[22][foot].position.y > 0.3));
}

#[test]
fn a_tracked_floor_that_differs_from_the_worlds_is_corrected_and_knees_bend_forwards() {
    let true_pose = Performer::new().hold(0.2, &standing(6));
    let sunk = moved(&standing(6), Isometry::at(Vec3::Y * -0.1));

    let lifted = Performer::new().hold(0.2, &sunk);
    for side in Side::BOTH {
        assert!(lifted[side.toes()].position.y > 0.0, "feet are lifted out of the floor");
        assert!(lifted[side.lower_leg()].position.z > 0.15 && knee_bend(&lifted, side) > 0.5);
    }

    let mut told = Performer::new();
    told.solver.settings.floor = -0.1;
    let mut pose = told.hold(0.2, &sunk);
    pose.transform(Isometry::at(Vec3::Y * 0.1));
    assert!(furthest(&pose, &true_pose) < 1e-3);

    let mut uncorrected = Performer::new();
    uncorrected.solver.settings.floor_correction = false;
    assert!(uncorrected.hold(0.2, &sunk)[Bone::LeftFoot].position.y < 0.0);
}

#[test]
fn a_tracked_foot_is_levelled_on_the_floor_but_not_in_the_air() {
    let tilt = |height: f32| {
        let trackers = with(standing(6), Role::LeftFoot, |foot| {
            *foot = Isometry::new(foot.position + Vec3::Y * height, Quat::from_rotation_z(0.12));
        });
        Performer::new().hold(0.2, &trackers)[Bone::LeftFoot].rotation.angle_between(Quat::IDENTITY)
    };
    assert!(tilt(0.0) < 0.01);
    assert!(tilt(0.2) > 0.11);
}

#[test]
fn a_tracked_foot_that_creeps_is_pinned_and_one_that_moves_is_not() {
    let travelled = |corrected: bool, metres: f32| {
        let mut performer = Performer::new();
        performer.solver.settings.skating_correction = corrected;
        let poses = performer.play(0.5, |share| {
            with(standing(6), Role::LeftFoot, |foot| foot.position.z += metres * share)
        });
        apart(&poses[0], &performer.pose, Bone::LeftFoot)
    };
    assert!(travelled(true, 0.015) < 0.001);
    assert!(travelled(false, 0.015) > 0.014);
    assert!(travelled(true, 0.15) > 0.14);
}

/// The least distance between the axes of the two legs.
fn leg_gap(pose: &Pose) -> f32 {
    let [left, right] = Side::BOTH.map(|side| {
        [[side.upper_leg(), side.lower_leg()], [side.lower_leg(), side.foot()]].map(|bones| {
            let [start, end] = bones.map(|bone| pose[bone].position);
            handfast_ik::Capsule { start, end, radius: 0.0 }
        })
    });
    let points =
        left.iter().flat_map(|bone| (0..=16).map(|i| bone.start.lerp(bone.end, i as f32 / 16.0)));
    points.flat_map(|point| right.map(|bone| bone.distance(point))).fold(f32::MAX, f32::min)
}

#[test]
fn legs_never_pass_through_each_other() {
    for points in [3, 4] {
        for (turn, sway, drop) in [
            (6.3, 0.0, 0.01),
            (-9.0, 0.0, 0.01),
            (3.0, 0.5, 0.1),
            (0.0, 1.0, 0.01),
            (0.0, 1.5, 0.2),
            (-1.5, 1.0, 0.0),
            (5.0, 0.2, 0.3),
        ] {
            let poses = Performer::new().play(6.0, |share| {
                let time = (6.0 * share - 0.5).max(0.0);
                let place = Vec3::new(sway * (1.5 * time).sin(), -drop, 0.0);
                moved(&standing(points), Isometry::new(place, Quat::from_rotation_y(turn * time)))
            });
            let gap = poses.iter().map(leg_gap).fold(f32::MAX, f32::min);
            assert!(gap > 0.05, "{gap} m, {points} points, turning {turn}, swaying {sway}");
        }
    }
}

#[test]
fn knees_do_not_meet_over_feet_that_point_inwards() {
    let crouched = each(&standing(6), |role, at| match role.bone().side() {
        Some(side) if role == Role::foot(side) => {
            Isometry::new(at.position, Quat::from_rotation_y(-0.7 * side.sign()))
        }
        _ => Isometry::at(Vec3::Y * -0.2) * at,
    });
    let pose = Performer::new().go(1.0, &standing(6), &crouched);
    let gap = pose[Bone::LeftLowerLeg].position.x - pose[Bone::RightLowerLeg].position.x;
    assert!(gap > 0.06, "{gap} m");
}

#[test]
fn a_body_stands_on_a_floor_that_tilts_and_rises_with_its_origin() {
    let skeleton = Skeleton::mannequin();
    for points in [3, 6] {
        let level = Performer::new().hold(1.0, &standing(points));
        let (mut solver, mut pose) = (BodySolver::default(), level.clone());
        for frame in 0..270 {
            let roll = Quat::from_axis_angle(Vec3::new(0.6, 0.0, 0.8), 0.004 * frame as f32);
            let origin = Isometry::new(Vec3::new(3.0, 1.0, -2.0), roll);
            solver.solve_at(origin, &skeleton, &standing(points), FRAME, &mut pose);
            pose.transform(origin.inverse());
            assert!(furthest(&pose, &level) < 0.01, "{points} points, frame {frame}");
        }
    }
}

#[test]
fn a_gait_alone_steps_under_a_pose_and_plants_its_feet() {
    let (skeleton, mut gait) = (Skeleton::mannequin(), handfast_ik::Gait::default());
    let (mut steps, mut last) = (0, None::<(bool, Isometry)>);
    for frame in 0..450 {
        let mut pose = at_ease(&skeleton);
        pose.transform(Isometry::at(Vec3::new(0.0, -0.04, FRAME * frame as f32)));
        let [foot, _] = gait.step(&skeleton, &pose, Vec3::Z, 0.0, FRAME);
        assert!(handfast_ik::move_foot(&skeleton, Side::Left, foot, &mut pose) < 0.03);
        let planted = gait.is_planted(Side::Left);
        match last.replace((planted, foot)) {
            Some((true, before)) if planted => {
                let [before, ball] =
                    [before, foot].map(|foot| foot * skeleton.offset(Bone::LeftToes));
                assert!((ball - before).with_y(0.0).length() < 0.004, "{before} to {ball}")
            }
            Some((true, _)) => steps += 1,
            _ => {}
        }
    }
    assert!((4..=6).contains(&steps), "{steps} steps");
}
