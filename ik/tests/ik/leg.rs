//! A leg over an existing pose.

use handfast_ik::glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Pose, Side, Skeleton, move_foot};

/// The left leg with its knee `bent` and its thigh `turned` outwards, in radians.
fn posed(skeleton: &Skeleton, bent: f32, turned: f32) -> Pose {
    let mut local = [Quat::IDENTITY; Bone::COUNT];
    local[Bone::LeftUpperLeg] = Quat::from_rotation_y(turned) * Quat::from_rotation_x(-0.5 * bent);
    local[Bone::LeftLowerLeg] = Quat::from_rotation_x(bent);
    Pose::from_local(skeleton, skeleton.rest(Bone::Hips), &local)
}

#[test]
fn a_foot_that_stays_changes_nothing() {
    let skeleton = Skeleton::mannequin();
    for bent in [-0.15, -0.048, 0.0, 0.1, 1.0, 2.5] {
        let before = posed(&skeleton, bent, 0.4);
        let (mut pose, mut foot) = (before.clone(), before[Bone::LeftFoot]);
        move_foot(&skeleton, Side::Left, foot, &mut pose);
        assert_eq!(pose, before);
        foot.position.y += 1e-5;
        move_foot(&skeleton, Side::Left, foot, &mut pose);
        for bone in Bone::ALL {
            assert!(pose[bone].position.distance(before[bone].position) < 1e-3, "{bone}, {bent}");
        }
    }
}

#[test]
fn a_knee_keeps_its_direction_from_overreach_to_a_crouch() {
    let skeleton = Skeleton::mannequin();
    for bent in [-0.1, -0.048, 0.0, 0.3, 1.0] {
        let before = posed(&skeleton, bent, 0.6);
        let foot = before[Bone::LeftFoot];
        let mut last: Option<Pose> = None;
        for millimetres in -150..300 {
            let mut pose = before.clone();
            pose.transform(Isometry::at(Vec3::NEG_Y * 0.001 * millimetres as f32));
            let miss = move_foot(&skeleton, Side::Left, foot, &mut pose);
            assert!(millimetres < 0 || miss < 0.004, "{miss} m at {millimetres} mm, {bent}");
            let mut rebuilt = pose.clone();
            rebuilt.place_joints(&skeleton);
            assert!(
                rebuilt[Bone::LeftToes].position.distance(pose[Bone::LeftToes].position) < 1e-4
            );
            let knee = pose[Bone::LeftLowerLeg].position;
            if let Some(last) = last.replace(pose) {
                let step = knee.distance(last[Bone::LeftLowerLeg].position);
                assert!(step < 0.015, "{step} m at {millimetres} mm, {bent}");
            }
        }
        let pose = last.unwrap();
        let out = pose[Bone::LeftLowerLeg].position - pose[Bone::LeftUpperLeg].position;
        assert!((out.x.atan2(out.z) - 0.6).abs() < 0.05, "{out}, {bent}");
    }
}
