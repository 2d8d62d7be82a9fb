//! Motion carried from one body to another.

use glam::{Quat, Vec3};
use handfast_avatars::Retarget;
use handfast_ik::{Bone, Isometry, Pose, Side, Skeleton};

use crate::{assert_near, contortion};

/// The mannequin with thighs of a third the length.
fn stumpy() -> Skeleton {
    let body = Skeleton::mannequin();
    let lowered = |at: Vec3| if at.y > 0.6 { at - Vec3::Y * 0.28 } else { at };
    Skeleton::new(|bone| Some(lowered(body.rest(bone)))).unwrap()
}

/// With flat feet this far over the floor, away from the origin.
fn squat(body: &Skeleton, clearance: f32) -> Pose {
    let mut pose = Pose::rest(body);
    for side in Side::BOTH {
        pose[side.upper_leg()].rotation = Quat::from_rotation_x(-1.2);
        pose[side.lower_leg()].rotation = Quat::from_rotation_x(0.5);
    }
    pose.place_joints(body);
    pose.transform(Isometry::at(Vec3::new(2.0, clearance - sole(body, &pose), 1.0)));
    pose
}

fn sole(body: &Skeleton, pose: &Pose) -> f32 {
    pose[Bone::LeftFoot].position.y - body.rest(Bone::LeftFoot).y
}

#[test]
fn the_same_body_gets_the_same_pose() {
    let body = Skeleton::mannequin();
    let source = contortion(&body, 4);
    let pose = Retarget::new(&body, &body).apply(&source);
    for bone in Bone::ALL {
        assert_near(pose[bone].position, source[bone].position, 1e-5, bone);
    }
}

#[test]
fn a_squat_keeps_its_feet_on_the_floor_and_its_place_in_the_room() {
    for (from, to) in [(Skeleton::mannequin(), stumpy()), (stumpy(), Skeleton::mannequin())] {
        let source = squat(&from, 0.0);
        let pose = Retarget::new(&from, &to).apply(&source);
        assert!(sole(&to, &pose).abs() < 1e-4);
        let place = |pose: &Pose| pose[Bone::Hips].position.with_y(0.0);
        assert_near(place(&pose), place(&source), 1e-4, "hips");
    }
}

#[test]
fn jumps_and_scaled_travel_are_in_proportion() {
    let from = Skeleton::mannequin();
    let (to, source) = (from.scaled(0.5).unwrap(), squat(&from, 0.4));
    let pose = Retarget::new(&from, &to).with_scaled_travel().apply(&source);
    let foot = Bone::RightFoot;
    assert_near(pose[foot].position, 0.5 * source[foot].position, 1e-4, foot);
}
