use super::*;

/// The mannequin without the bones that avatars often lack.
fn plain_skeleton() -> Skeleton {
    let mannequin = Skeleton::mannequin();
    Skeleton::new(|bone| bone.is_required().then(|| mannequin.rest(bone))).unwrap()
}

fn only(trackers: &Trackers, keep: impl Fn(Role) -> bool) -> Trackers {
    let mut kept = Trackers::default();
    trackers.iter().filter(|&(role, _)| keep(role)).for_each(|(role, at)| kept[role] = Some(at));
    kept
}

#[test]
fn every_subset_of_the_trackers_gives_a_standing_body_that_is_on_them() {
    let truth = at_ease(&Skeleton::mannequin());
    for subset in 0..1 << Role::COUNT {
        let trackers = only(&standing(Role::COUNT), |role| subset >> role as usize & 1 == 1);
        let pose = Performer::new().hold(0.05, &trackers);
        assert!(furthest(&pose, &truth) < 0.15, "{trackers:?}");
        for (role, at) in trackers.iter() {
            let leeway = if role <= Role::RightFoot { 0.012 } else { 0.08 };
            assert!(
                pose[role.bone()].position.distance(at.position) < leeway,
                "{role}: {subset:b}"
            );
        }
    }
}

#[test]
fn a_tracker_that_sleeps_is_held_then_fades_to_the_estimate_and_back() {
    let mut raised = at_ease(&Skeleton::mannequin());
    raised[Bone::LeftUpperLeg].rotation = Quat::from_rotation_x(-1.0);
    raised[Bone::LeftUpperArm].rotation = Quat::from_rotation_y(-1.0);
    raised.place_joints(&Skeleton::mannequin());
    let awake = Trackers::on(&raised, Role::COUNT);

    for sleeper in Role::ALL {
        // A knee's tracker would stand in for its foot's.
        let knee = (sleeper == Role::LeftFoot).then_some(Role::LeftKnee);
        let asleep = only(&awake, |role| role != sleeper && Some(role) != knee);
        let mut performer = Performer::new();
        let mut poses = vec![performer.hold(0.5, &awake)];
        poses.extend(performer.play(2.0, |_| asleep));
        assert!(furthest(&poses[0], &poses[15]) < 0.001, "{sleeper} is not held");
        for role in [Role::Head, Role::RightHand, Role::RightFoot]
            .into_iter()
            .filter(|&role| role != sleeper)
        {
            assert!(
                apart(&poses[0], &performer.pose, role.bone()) < 0.005,
                "{sleeper} moves {role}"
            );
        }
        if sleeper == Role::LeftFoot {
            assert!(performer.pose[Bone::LeftFoot].position.y < 0.1, "a lost foot comes down");
        }
        poses.extend(performer.play(1.0, |_| awake));
        assert!(furthest(&poses[0], &performer.pose) < 0.025, "{sleeper} does not come back");
        for pair in poses.windows(2) {
            assert!(furthest(&pair[0], &pair[1]) < 0.05, "{sleeper} makes a joint jump");
        }
    }
}

#[test]
fn a_sample_that_is_not_a_pose_counts_as_lost() {
    let spoilers: [fn(&mut Isometry); 5] = [
        |at| *at = Isometry::IDENTITY,
        |at| at.position.x = f32::NAN,
        |at| at.position.y = f32::INFINITY,
        |at| at.rotation = Quat::NAN,
        |at| at.rotation = Quat::from_array([0.0; 4]),
    ];
    for (role, spoil) in Role::ALL.into_iter().flat_map(|role| spoilers.map(|spoil| (role, spoil)))
    {
        let all = standing(Role::COUNT);
        let [spoilt, lost] =
            [with(all, role, spoil), only(&all, |other| other != role)].map(|trackers| {
                let mut performer = Performer::new();
                performer.hold(0.1, &all);
                performer.hold(0.5, &trackers)
            });
        assert_eq!(spoilt, lost, "{role}");
    }
}

#[test]
fn any_trackers_and_frame_times_give_a_sound_body_that_then_recovers() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mannequin = Skeleton::mannequin();
    let sized = [0.05, 20.0].map(|size| mannequin.scaled(size).unwrap());
    for skeleton in sized.into_iter().chain([mannequin, plain_skeleton()]) {
        let (mut solver, mut pose) = (BodySolver::default(), Pose::rest(&skeleton));
        let mut trackers = Trackers::default();
        for _ in 0..20_000 {
            // Coarse numbers make the exact coincidences that geometry trips over.
            let mut number = || rng.i8(-2..=2) as f32 * 0.5;
            let position = Vec3::from([(); 3].map(|()| number())) * skeleton.height();
            let sample = Isometry::new(position, Quat::from_array([(); 4].map(|()| number())));
            trackers[Role::ALL[rng.usize(..Role::COUNT)]] = rng.bool().then_some(sample);
            let elapsed = rng.choice([FRAME, FRAME, 0.2, 0.0, -1.0, 1e-9, 1e9, f32::NAN]).unwrap();
            solver.solve(&skeleton, &trackers, elapsed, &mut pose);
            assert_rigid(&skeleton, &pose);
        }
        let truth = at_ease(&skeleton);
        (0..900).for_each(|_| solver.solve(&skeleton, &Trackers::on(&truth, 3), FRAME, &mut pose));
        assert!(furthest(&pose, &truth) < 0.12 * skeleton.height());
    }
}

#[test]
fn a_skeleton_without_its_optional_bones_takes_an_equivalent_pose() {
    let leaning = each(&standing(6), |role, at| match role {
        Role::Head => {
            Isometry::new(at.position + Vec3::new(0.1, -0.06, 0.2), Quat::from_rotation_x(0.4))
        }
        Role::LeftHand | Role::RightHand => Isometry::at(Vec3::new(0.0, 0.15, 0.2)) * at,
        _ => at,
    });
    let [full, plain] =
        [Performer::new(), Performer::of(plain_skeleton())].map(|mut it| it.hold(0.5, &leaning));
    for bone in Bone::ALL.into_iter().filter(|bone| bone.is_required()) {
        assert!(apart(&full, &plain, bone) < 0.05, "{bone}");
    }
}

#[test]
fn a_motion_gives_much_the_same_body_at_any_frame_rate() {
    let skeleton = Skeleton::mannequin();
    let turned =
        moved(&standing(3), Isometry::new(Vec3::new(0.0, -0.4, 0.1), Quat::from_rotation_y(0.4)));
    let [slow, fast] = [30, 240].map(|rate| {
        let (mut solver, mut pose) = (BodySolver::default(), Pose::rest(&skeleton));
        for frame in 0..=rate {
            let trackers = between(&standing(3), &turned, frame as f32 / rate as f32);
            solver.solve(&skeleton, &trackers, 1.0 / rate as f32, &mut pose);
        }
        pose
    });
    assert!(furthest(&slow, &fast) < 0.02, "{} m", furthest(&slow, &fast));
}

#[test]
fn a_knee_tracker_lifts_a_leg_whose_foot_is_lost() {
    let lifted = |share: f32| {
        let mut pose = at_ease(&Skeleton::mannequin());
        pose[Bone::LeftUpperLeg].rotation *= Quat::from_rotation_x(-1.3 * share);
        pose.place_joints(&Skeleton::mannequin());
        pose
    };
    for kept in [[Role::Hips, Role::RightFoot], [Role::Head; 2]] {
        let mut performer = Performer::new();
        performer.hold(0.5, &standing(8));
        let keep = |role| role <= Role::RightHand || role >= Role::LeftKnee || kept.contains(&role);
        performer.play(1.5, |share| only(&Trackers::on(&lifted(share), 8), keep));
        for bone in [Bone::LeftLowerLeg, Bone::LeftFoot] {
            let miss = apart(&performer.pose, &lifted(1.0), bone);
            assert!(miss < 0.04, "{bone} is {miss} m off");
        }
    }
}

#[test]
fn no_placing_of_a_tracker_makes_a_joint_jump() {
    let (mut rng, body) = (fastrand::Rng::with_seed(1), at_ease(&Skeleton::mannequin()));
    let mut jumps = Vec::new();
    for round in 0..330 {
        let (role, points) =
            (Role::ALL[round % Role::COUNT], rng.choice([3, 4, 6, 8, 11]).unwrap());
        let start = standing(points.max(role as usize + 1));
        // Through one of the body's own joints and out at the other side, turning right round.
        let through = body[rng.choice(Bone::ALL).unwrap()].position + Vec3::splat(1e-3 * rng.f32());
        let axis = rng.choice([Vec3::X, Vec3::Y, Vec3::Z, Vec3::ONE.normalize()]).unwrap();
        let mut performer = Performer::new();
        performer.checks_pops = false;
        let poses = performer.play(5.0, |share| {
            with(start, role, |at| {
                at.position = at.position.lerp(through, 1.3 * share);
                at.rotation = Quat::from_axis_angle(axis, 6.3 * share) * at.rotation;
            })
        });
        let jump = poses.windows(2).map(|pair| furthest(&pair[0], &pair[1])).fold(0.0, f32::max);
        if jump > 0.06 {
            jumps
                .push(format!("{role} through {through}, about {axis}, {points} points: {jump} m"));
        }
    }
    assert!(jumps.is_empty(), "{jumps:#?}");
}
