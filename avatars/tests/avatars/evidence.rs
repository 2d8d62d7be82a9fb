//! One motion, saved with a misleading rest pose, up axis or floor, is still that motion.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec3};
use handfast_avatars::{Avatar, Clip, Options};
use handfast_ik::{Bone, Side};

use crate::assert_near;
use crate::figure::Figure;

/// Marching on the spot with lowered arms. It starts from a bow to one side.
fn march() -> Vec<Figure> {
    let frame = |frame: u8| {
        let (phase, bow) = (f32::from(frame) * 0.3, (1.0 - f32::from(frame) / 10.0).max(0.0));
        let mut figure = Figure::new();
        for side in Side::BOTH {
            let (lift, out) = ((phase.sin() * side.sign()).max(0.0), side.sign());
            figure = (figure.bent(side.hand().name(), Quat::from_rotation_z(0.2 * phase.cos())))
                .bent(side.lower_arm().name(), Quat::from_rotation_y(-out * (0.6 + lift)))
                .bent(side.upper_arm().name(), Quat::from_rotation_z(-out * 1.2))
                .bent(side.lower_leg().name(), Quat::from_rotation_x(1.2 * lift))
                .bent(side.upper_leg().name(), Quat::from_rotation_x(-lift));
        }
        figure.bent("spine", Quat::from_scaled_axis(Vec3::new(0.3, 0.0, 0.2) * bow))
    };
    (0..60).map(frame).collect()
}

fn read(file: impl ToString) -> Clip {
    Clip::from_bytes("test", file.to_string().as_bytes(), &Options::default()).unwrap()
}

/// Checks where each bone is and how it is turned, to within these metres and degrees.
#[track_caller]
fn assert_plays(clip: &Clip, motion: &[Figure], [metres, degrees]: [f32; 2]) {
    assert_eq!(clip.frames(), motion.len());
    for (pose, truth) in clip.poses().zip(motion) {
        for bone in Bone::ALL {
            assert_near(pose[bone].position, truth.position(bone.name()), metres, bone);
            let off = pose[bone].rotation.angle_between(truth.turn(bone.name())).to_degrees();
            assert!(off < degrees, "{bone} is {off}° off; {:?}", clip.warnings());
        }
    }
}

#[track_caller]
fn assert_warns(clip: &Clip, words: &str) {
    assert!(clip.warnings().iter().any(|it| it.contains(words)), "{:?}", clip.warnings());
}

fn both_bent(bone: fn(Side) -> Bone, turn: impl Fn(f32) -> Quat) -> Figure {
    Side::BOTH
        .into_iter()
        .fold(Figure::new(), |it, side| it.bent(bone(side).name(), turn(side.sign())))
}

/// The figure's knees rest bent by 2.8°, and are straightened.
const EXACT: [f32; 2] = [0.002, 3.0];

#[test]
fn a_plain_file_has_no_warning() {
    let clip = read(Figure::new().bvh_of(&march()));
    assert_plays(&clip, &march(), EXACT);
    assert_eq!(clip.warnings(), [""; 0]);
}

#[test]
fn clavicles_that_rest_along_the_spine_are_levelled() {
    for way in [1.0, -1.0] {
        let rest = both_bent(Side::shoulder, |out| Quat::from_rotation_z(way * out * FRAC_PI_2));
        assert_plays(&read(rest.bvh_of(&march())), &march(), EXACT);
    }
}

#[test]
fn hands_feet_and_a_head_that_rest_bent_are_straightened() {
    for (rest, bone) in [
        (both_bent(Side::hand, |out| Quat::from_rotation_z(-out * FRAC_PI_2)), "leftHand"),
        (both_bent(Side::foot, |_| Quat::from_rotation_x(1.2)), "rightFoot"),
        (Figure::new().bent("head", Quat::from_rotation_x(FRAC_PI_2)), "head"),
    ] {
        let clip = read(rest.bvh_of(&march()));
        assert_plays(&clip, &march(), [0.002, 6.0]);
        assert_warns(&clip, bone);
    }
}

#[test]
fn arms_that_rest_rolled_over_bend_the_right_way() {
    let rest = both_bent(Side::upper_arm, |_| Quat::from_rotation_x(PI));
    assert_plays(&read(rest.bvh_of(&march())), &march(), EXACT);
}

#[test]
fn an_end_site_that_points_anywhere_is_not_believed() {
    let text = Figure::new().bvh_of(&march());
    let clip = read(text.replace("OFFSET 0.18 0 0", "OFFSET 0 0.18 0"));
    assert!(text.contains("OFFSET 0.18 0 0"));
    assert_plays(&clip, &march(), EXACT);
}

#[test]
fn a_joint_that_stays_out_of_range_is_named() {
    let twisted = |figure: Figure| figure.bent("leftFoot", Quat::from_rotation_y(2.0));
    let motion: Vec<Figure> = march().into_iter().map(twisted).collect();
    assert_warns(&read(Figure::new().bvh_of(&motion)), "leftFoot is nearly always bent");
}

#[test]
fn a_motion_is_stood_up_whatever_its_up_axis() {
    for turn in [FRAC_PI_2, PI, -FRAC_PI_2].map(Quat::from_rotation_x) {
        let motion: Vec<Figure> =
            march().into_iter().map(|it| it.placed(turn, Vec3::ZERO)).collect();
        for clip in [read(Figure::new().bvh_of(&motion)), read(Figure::new().clip_gltf(&motion))] {
            assert_plays(&clip, &march(), EXACT);
            assert_warns(&clip, "turned upright");
        }
    }
}

#[test]
fn someone_who_lies_on_the_floor_stays_there() {
    for feet in [0.0, 2.0] {
        let lying =
            Figure::new().placed(Quat::from_rotation_x(FRAC_PI_2), Vec3::new(0.0, 0.15, feet));
        let motion = vec![lying; 40];
        assert_plays(&read(Figure::new().bvh_of(&motion)), &motion, EXACT);
    }
}

#[test]
fn a_body_that_stands_off_the_floor_is_put_on_it_unless_it_climbed_there() {
    let lifted = |height: &dyn Fn(usize) -> f32| -> Vec<Figure> {
        let frames = march().into_iter().enumerate();
        frames.map(|(i, it)| it.placed(Quat::IDENTITY, Vec3::Y * height(i))).collect()
    };
    for height in [0.9, 0.2, -0.2, -0.96] {
        let motion = lifted(&|_| height);
        for clip in [read(Figure::new().bvh_of(&motion)), read(Figure::new().clip_gltf(&motion))] {
            assert_plays(&clip, &march(), [0.02, EXACT[1]]);
            assert_warns(&clip, "the floor");
        }
    }
    let climb = lifted(&|frame| (0.1 * frame as f32).min(0.5));
    assert_plays(&read(Figure::new().bvh_of(&climb)), &climb, EXACT);
}

#[test]
fn legs_with_each_others_names_are_told_apart_by_the_motion() {
    let text = Figure::new().bvh_of(&march());
    let swapped = ["UpperLeg", "LowerLeg", "Foot", "Toes"].iter().fold(text, |text, bone| {
        let [left, right] = ["left", "right"].map(|side| format!("{side}{bone}"));
        text.replace(&left, "?").replace(&right, &left).replace('?', &right)
    });
    assert_plays(&read(&swapped), &march(), EXACT);
}

#[test]
fn a_clip_whose_nodes_rest_in_one_of_its_frames_does_not_keep_that_bend() {
    for frame in [0, 5] {
        let file = march()[frame].clip_gltf(&march());
        let clip = read(&file);
        assert_plays(&clip, &march(), EXACT);
        let avatar = Avatar::from_bytes("test", file.to_string().as_bytes(), &Options::default());
        assert_eq!(avatar.unwrap().skeleton(), clip.skeleton());
    }
}

#[test]
fn nor_does_one_whose_limbs_have_axes_of_their_own() {
    let motion: Vec<Figure> = march().into_iter().map(Figure::with_limbs_along_y).collect();
    let clip = read(motion[0].clip_gltf(&motion));
    assert_plays(&clip, &march(), [0.002, 5.0]);
    assert_warns(&clip, "its T-pose is an estimate");

    let with_a_rest_pose = read(Figure::new().with_limbs_along_y().clip_gltf(&motion));
    assert_plays(&with_a_rest_pose, &march(), EXACT);
    assert_eq!(with_a_rest_pose.warnings(), [""; 0]);
}
