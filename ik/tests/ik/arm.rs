//! The arm solve and the lean, on bodies of many proportions.

use handfast_ik::glam::{Quat, Vec3};
use handfast_ik::{Arm, ArmMemory, Bone, Isometry, Lean, Pose, Reach, Side, Skeleton};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn vector() -> impl Strategy<Value = Vec3> {
    [-1.0f32..1.0, -1.0f32..1.0, -1.0f32..1.0].prop_map(Vec3::from)
}

/// Random directions, and the axes on which special cases tend to fail.
fn direction() -> impl Strategy<Value = Vec3> {
    let axes = vec![Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z];
    prop_oneof![3 => vector().prop_map(|v| v.normalize_or(Vec3::X)), 1 => prop::sample::select(axes)]
}

fn rotation() -> impl Strategy<Value = Quat> {
    vector().prop_map(|v| Quat::from_scaled_axis(v * 3.0))
}

#[derive(Clone, Debug)]
struct Body {
    skeleton: Skeleton,
    pose: Pose,
    side: Side,
}

/// From a doll to a giant, with or without clavicles, and with one arm somewhere, straight or bent.
fn body() -> impl Strategy<Value = Body> {
    let proportions = (0.3f32..3.0, 0.8f32..1.2, any::<bool>());
    let bend = prop_oneof![1 => Just(0.0), 4 => 0.0f32..2.0];
    (proportions, prop::sample::select(&Side::BOTH[..]), rotation(), vector(), bend, vector())
        .prop_map(|((size, forearm, clavicles), side, hips, shoulder, bend, wrist)| {
            let mannequin = Skeleton::mannequin();
            let joint = |bone: Bone| match bone {
                Bone::LeftShoulder | Bone::RightShoulder if !clavicles => None,
                Bone::LeftHand | Bone::RightHand => {
                    Some(size * (mannequin.rest(bone) + mannequin.offset(bone) * (forearm - 1.0)))
                }
                _ => Some(size * mannequin.rest(bone)),
            };
            let skeleton = Skeleton::new(joint).unwrap();
            let mut local = [Quat::IDENTITY; Bone::COUNT];
            local[Bone::Hips] = hips;
            local[side.upper_arm()] = Quat::from_scaled_axis(shoulder * 1.2);
            local[side.lower_arm()] = Quat::from_rotation_y(-bend * side.sign());
            local[side.hand()] = Quat::from_scaled_axis(wrist * Vec3::new(1.0, 0.3, 0.7));
            Body { pose: Pose::from_local(&skeleton, Vec3::Y, &local), skeleton, side }
        })
}

impl Body {
    fn length(&self) -> f32 {
        self.skeleton.arm_length(self.side)
    }

    /// The point so many arm lengths from the shoulder.
    fn at(&self, offset: Vec3) -> Vec3 {
        self.pose[self.side.upper_arm()].position + offset * self.length()
    }

    fn palm(&self, pose: &Pose) -> Isometry {
        pose.palm(&self.skeleton, self.side)
    }

    /// Solves round the torso, and checks what holds for every target.
    fn solve(&self, palm: Vec3, rotation: Quat, memory: &mut ArmMemory) -> (Pose, f32) {
        let (Self { skeleton, side, .. }, mut pose) = (self, self.pose.clone());
        let obstacles = &[Arm::torso(skeleton, &pose)];
        let mut job = Arm::new(skeleton, *side, palm, 1.0 / 90.0);
        job.obstacles = obstacles;
        let short = job.solve(rotation, &mut pose, memory);
        self.assert_whole(&pose);
        let arm = side.shoulder()..=side.hand();
        assert!(Bone::ALL.iter().all(|&bone| arm.contains(&bone) || pose[bone] == self.pose[bone]));
        assert!((self.palm(&pose).position.distance(palm) - short).abs() < 1e-3 * self.length());
        (pose, short)
    }

    /// No bone is stretched or parted from its parent.
    fn assert_whole(&self, pose: &Pose) {
        let mut placed = pose.clone();
        placed.place_joints(&self.skeleton);
        assert!(
            pose.is_finite() && Bone::ALL.iter().all(|&bone| pose[bone].rotation.is_normalized())
        );
        assert!(furthest(pose, &placed) < 1e-3 * self.length());
    }

    fn mirrored(&self) -> Self {
        Self { pose: mirror(&self.pose), side: self.side.other(), ..self.clone() }
    }
}

fn furthest(a: &Pose, b: &Pose) -> f32 {
    Bone::ALL
        .into_iter()
        .map(|bone| a[bone].position.distance(b[bone].position))
        .fold(0.0, f32::max)
}

fn flip(Isometry { position, rotation }: Isometry) -> Isometry {
    let [x, y, z, w] = rotation.to_array();
    Isometry::new(position.with_x(-position.x), Quat::from_xyzw(x, -y, -z, w))
}

fn mirror(pose: &Pose) -> Pose {
    let mut mirrored = pose.clone();
    for bone in Bone::ALL {
        let name = bone.side().map(|side| bone.name().replace(side.name(), side.other().name()));
        mirrored[name.and_then(|name| Bone::from_name(&name)).unwrap_or(bone)] = flip(pose[bone]);
    }
    mirrored
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_hand_that_is_to_stay_changes_nothing(body in body()) {
        let (palm, mut pose) = (body.palm(&body.pose), body.pose.clone());
        Arm::new(&body.skeleton, body.side, palm.position, 1.0 / 90.0).solve(palm.rotation, &mut pose, &mut ArmMemory::default());
        prop_assert!(furthest(&pose, &body.pose) < 3e-3 * body.length());
        for bone in Bone::ALL {
            prop_assert!(pose[bone].rotation.angle_between(body.pose[bone].rotation) < 0.02, "{bone}");
        }
    }

    #[test]
    fn a_target_in_reach_is_met(body in body(), way in direction(), far in 0.3f32..1.2, rotation in rotation()) {
        let target = body.at(way * far);
        let (_, short) = body.solve(target, rotation, &mut ArmMemory::default());
        let away = body.palm(&body.pose).position.distance(target) > 0.3 * body.length();
        let inside = -Reach::towards(&body.skeleton, &body.pose, body.side, target).excess(target) / body.length();
        if away && inside > 0.0 {
            let allowed = if inside > 0.08 { 1e-3 } else { 0.02 };
            prop_assert!(short < allowed * body.length(), "{short} m short");
        }
    }

    #[test]
    fn an_arm_points_at_a_target_out_of_reach(body in body(), way in direction(), far in 2.0f32..100.0, rotation in rotation()) {
        let (pose, short) = body.solve(body.at(way * far), rotation, &mut ArmMemory::default());
        let arm = pose[body.side.hand()].position - pose[body.side.upper_arm()].position;
        prop_assert!(short > 0.0 && arm.length() > 0.99 * body.length() && arm.angle_between(way) < 0.15);
    }

    #[test]
    fn a_target_at_the_shoulder_leaves_an_arm(body in body(), way in direction(), power in -30.0f32..-1.0, rotation in rotation()) {
        let (_, short) = body.solve(body.at(way * 10f32.powf(power)), rotation, &mut ArmMemory::default());
        prop_assert!(short < 0.35 * body.length());
    }

    #[test]
    fn the_wrist_and_the_elbow_keep_their_limits(body in body(), way in direction(), far in 0.4f32..1.5, rotation in rotation()) {
        let (target, side) = (body.at(way * far), body.side);
        let (pose, _) = body.solve(target, rotation, &mut ArmMemory::default());
        let along = |bone: Bone| pose[bone].rotation * Vec3::X;
        prop_assert!(along(side.hand()).angle_between(along(side.lower_arm())).to_degrees() < 85.0);
        let forearm = pose.local(side.lower_arm()) * Vec3::X * side.sign();
        prop_assert!(forearm.z > -0.01 && forearm.y.abs() < 0.01, "the elbow is no hinge: {forearm}");
    }

    #[test]
    fn left_and_right_are_mirror_images(body in body(), way in vector(), rotation in rotation()) {
        let target = Isometry::new(body.at(way + 0.01), rotation);
        let (pose, _) = body.solve(target.position, target.rotation, &mut ArmMemory::default());
        let (other, _) = body.mirrored().solve(flip(target).position, flip(target).rotation, &mut ArmMemory::default());
        prop_assert!(furthest(&mirror(&pose), &other) < 3e-3 * body.length());
    }

    #[test]
    fn nothing_flips_as_the_hand_goes_round_the_shoulder(body in body(), axis in direction(), far in 0.5f32..1.0, rotation in rotation()) {
        let (mut memory, mut last) = (ArmMemory::default(), None::<Pose>);
        for step in 0..90 {
            let way = Quat::from_axis_angle(axis, 0.07 * step as f32) * axis.any_orthonormal_vector();
            let (pose, _) = body.solve(body.at(way * far), rotation, &mut memory);
            if let Some(last) = &last {
                let hand = body.palm(&pose).rotation.angle_between(body.palm(last).rotation);
                prop_assert!(furthest(&pose, last) < 0.2 * body.length() && hand < 0.6, "step {step}, {hand} rad");
            }
            last = Some(pose);
        }
    }

    #[test]
    fn a_lean_is_bounded_keeps_the_legs_and_the_gaze_and_ends(body in body(), left in vector(), right in vector()) {
        let mut lean = Lean::default();
        let mut frame = |targets| {
            let mut pose = body.pose.clone();
            lean.towards(targets, &body.skeleton, &mut pose, 1.0 / 30.0);
            pose
        };
        let targets = [left, right].map(|offset| Some(body.at(offset * 2.0)));
        let pose = (0..20).map(|_| frame(targets)).last().unwrap();
        body.assert_whole(&pose);
        prop_assert!([Bone::Hips, Bone::LeftFoot, Bone::RightFoot].iter().all(|&bone| pose[bone] == body.pose[bone]));
        prop_assert_eq!(pose[Bone::Head].rotation, body.pose[Bone::Head].rotation);
        for (side, target) in Side::BOTH.into_iter().zip(targets.into_iter().flatten()) {
            let shoulder = Reach::towards(&body.skeleton, &pose, side, target).centre;
            prop_assert!(shoulder.distance(body.pose[side.upper_arm()].position) < (0.2 * body.length()).max(0.25));
        }
        prop_assert_eq!((0..30).map(|_| frame([None; 2])).last().unwrap(), body.pose);
    }
}

#[test]
fn an_elbow_goes_round_the_chest() {
    let skeleton = Skeleton::mannequin();
    let (mut pose, side) = (Pose::rest(&skeleton), Side::Left);
    Arm::new(&skeleton, side, Vec3::new(0.2, 0.85, 0.1), 1.0 / 90.0).solve(
        Quat::from_rotation_z(-1.5),
        &mut pose,
        &mut ArmMemory::default(),
    );
    let torso = [Arm::torso(&skeleton, &pose)];
    let [heedless, heedful] = [&[][..], &torso].map(|obstacles| {
        let mut arm = Arm::new(&skeleton, side, Vec3::new(-0.2, 1.1, 0.14), 1.0 / 90.0);
        arm.obstacles = obstacles;
        torso[0].distance(arm.place(&pose, &ArmMemory::default()).elbow())
    });
    assert!(heedless < -0.02 && heedful > -0.01, "{heedless} m and {heedful} m clear");
}

#[test]
fn the_forearm_takes_half_of_the_twist() {
    let skeleton = Skeleton::mannequin();
    let mut pose = Pose::rest(&skeleton);
    let palm = pose.palm(&skeleton, Side::Left).position - Vec3::X * 0.02;
    Arm::new(&skeleton, Side::Left, palm, 1.0 / 90.0).solve(
        Quat::from_rotation_x(-1.2),
        &mut pose,
        &mut ArmMemory::default(),
    );
    let twists =
        [Bone::LeftLowerArm, Bone::LeftHand].map(|bone| pose.local(bone).to_scaled_axis().x);
    assert!(twists.iter().all(|twist| (twist + 0.6).abs() < 0.1), "{twists:?}");
}
