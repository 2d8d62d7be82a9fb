//! Motion carried from one body to another, cut, and with its feet locked.

use glam::{Quat, Vec3};
use handfast_avatars::{Clip, Cut, Retarget, Root};
use handfast_ik::{Bone, Isometry, Pose, Side, Skeleton, move_foot};

use crate::{assert_near, assert_refused, contortion, slide};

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
        let pose = Retarget::new(&from, &to).with_original_travel().apply(&source);
        assert!(sole(&to, &pose).abs() < 1e-3);
        let place = |pose: &Pose| pose[Bone::Hips].position.with_y(0.0);
        assert_near(place(&pose), place(&source), 1e-4, "hips");
    }
}

#[test]
fn jumps_and_scaled_travel_are_in_proportion() {
    let from = Skeleton::mannequin();
    let (to, source) = (from.scaled(0.5).unwrap(), squat(&from, 0.4));
    let pose = Retarget::new(&from, &to).apply(&source);
    let foot = Bone::RightFoot;
    assert_near(pose[foot].position, 0.5 * source[foot].position, 1e-4, foot);
}

/// Four seconds along +X at 0.8 m/s, away from the origin. Planted feet `creep` along, in m/s.
fn walk(creep: f32) -> Clip {
    let body = Skeleton::mannequin();
    let poses = (0..=240).map(|frame| {
        let (time, mut pose) = (frame as f32 / 60.0, Pose::rest(&body));
        pose.transform(Isometry::at(Vec3::new(0.0, -0.06, 0.8 * time)));
        for (side, phase) in [(Side::Left, 0.0), (Side::Right, 0.5)] {
            let swing = (((time + phase).fract() - 0.6) / 0.4).max(0.0);
            let steps = (time + phase).floor() - phase + 0.3 + swing * swing * (3.0 - 2.0 * swing);
            let ahead = 0.8 * steps + creep * (time + phase).fract().min(0.6) * (1.0 - swing);
            let shift = Vec3::new(0.0, 0.4 * swing * (1.0 - swing), ahead);
            move_foot(&body, side, Isometry::at(body.rest(side.foot()) + shift), &mut pose);
        }
        pose.transform(Isometry::new(
            Vec3::new(2.0, 0.0, 1.0),
            Quat::from_rotation_y(90_f32.to_radians()),
        ));
        pose
    });
    Clip::from_poses(body.clone(), 1.0 / 60.0, poses).unwrap()
}

#[test]
fn a_walk_does_not_slide_on_other_legs_and_starts_where_it_did() {
    let source = walk(0.0);
    for to in [stumpy(), source.skeleton().scaled(1.5).unwrap()] {
        let clip = Retarget::new(source.skeleton(), &to).clip(&source);
        assert!(slide(&clip) < 0.005, "{} m/s", slide(&clip));
        let start = clip.pose_at(0.0)[Bone::Hips].position.with_y(0.0);
        assert_near(start, Vec3::new(2.0, 0.0, 1.0), 0.01, "the start");
    }
}

#[test]
fn a_large_foot_that_rolls_moves_its_ankle_no_more_than_in_proportion() {
    let body = Skeleton::mannequin();
    let is_toes = |bone| bone == Bone::LeftToes || bone == Bone::RightToes;
    let booted = Skeleton::new(|bone| {
        Some(0.5 * body.rest(bone) + Vec3::Z * 0.15 * f32::from(is_toes(bone)))
    })
    .unwrap();
    let ankles = [0.0, 0.5].map(|heel| {
        let mut pose = Pose::rest(&body);
        Side::BOTH
            .into_iter()
            .for_each(|side| pose[side.foot()].rotation = Quat::from_rotation_x(heel));
        pose.place_joints(&body);
        pose.transform(Isometry::at(body.rest(Bone::LeftToes) - pose[Bone::LeftToes].position));
        [pose.clone(), Retarget::new(&body, &booted).apply(&pose)]
            .map(|it| it[Bone::LeftFoot].position)
    });
    let [theirs, ours] = [0, 1].map(|body| ankles[0][body].distance(ankles[1][body]));
    assert!(ours < 0.75 * theirs, "{ours} m for {theirs} m");
}

#[test]
fn with_the_original_travel_feet_step_on_the_same_footprints() {
    let source = walk(0.0);
    for size in [0.75, 1.3] {
        let to = source.skeleton().scaled(size).unwrap();
        let clip = Retarget::new(source.skeleton(), &to).with_original_travel().clip(&source);
        assert!(slide(&clip) < 0.005, "{} m/s at {size}", slide(&clip));
        let end = clip.pose_at(4.0)[Bone::Hips].position.with_y(0.0);
        assert_near(end, Vec3::new(5.2, 0.0, 1.0), 0.01, "the end");
    }
}

#[test]
fn creeping_feet_are_planted_without_a_pop() {
    let (source, mut clip) = (walk(0.08), walk(0.08));
    assert!(slide(&source) > 0.07);
    assert_eq!(clip.plant_feet(), 8);
    assert!(slide(&clip) < 0.005, "{} m/s", slide(&clip));
    let shift = |(a, b): (Pose, Pose)| a[Bone::LeftFoot].position - b[Bone::LeftFoot].position;
    let shifts: Vec<Vec3> = clip.poses().zip(source.poses()).map(shift).collect();
    assert!(shifts.windows(2).all(|pair| pair[0].distance(pair[1]) < 0.007));
}

#[test]
fn a_clip_that_lasts_no_time_has_no_footfalls() {
    let source = walk(0.0);
    let mut clip = Clip::from_poses(source.skeleton().clone(), 1e-30, source.poses()).unwrap();
    assert_eq!(clip.plant_feet(), 0);
}

#[test]
fn a_cut_keeps_its_span_and_places_it() {
    let source = walk(0.0);
    for (root, start, end, forward) in [
        (Root::Keep, Vec3::new(2.8, 0.0, 1.0), Vec3::new(4.4, 0.0, 1.0), Vec3::X),
        (Root::Origin, Vec3::ZERO, Vec3::Z * 1.6, Vec3::Z),
        (Root::InPlace, Vec3::ZERO, Vec3::ZERO, Vec3::Z),
    ] {
        let clip = source.cut(Cut::new(Some(1.0), Some(3.0), root).unwrap()).unwrap();
        assert_eq!(clip.frames(), 121);
        let hips = |time| clip.pose_at(time)[Bone::Hips];
        assert_near(hips(0.0).position.with_y(0.0), start, 1e-3, root);
        assert_near(hips(2.0).position.with_y(0.0), end, 1e-3, root);
        assert_near(hips(0.0).rotation * Vec3::Z, forward, 1e-3, root);
    }
    assert_refused(source.cut(Cut::new(Some(9.0), None, Root::Keep).unwrap()), "lasts 4.00 s");
    assert_refused(Cut::new(Some(2.0), Some(1.0), Root::Keep), "nothing from 2 s to 1 s");
}
