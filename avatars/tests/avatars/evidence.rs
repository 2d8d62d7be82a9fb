//! One motion, saved with a misleading rest pose, up axis or floor, is still that motion.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec3};
use handfast_avatars::{Avatar, Clip, Mapping, Options};
use handfast_ik::{Bone, Isometry, Pose, Side};

use crate::figure::Figure;
use crate::{assert_near, assert_refused, write};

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
fn feet_that_rest_pointing_down_are_straightened_although_one_stays_pointed() {
    let pointed = |figure: Figure| figure.bent("rightFoot", Quat::from_rotation_x(0.6));
    let motion: Vec<Figure> = march().into_iter().map(pointed).collect();
    let clip = read(both_bent(Side::foot, |_| Quat::from_rotation_x(1.2)).bvh_of(&motion));
    assert_plays(&clip, &motion, [0.01, 6.0]);
    assert_warns(&clip, "leftFoot, rightFoot");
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

/// Lying on the back, this high, with the soles on the plane Z = 0.
fn lying(height: f32) -> Vec<Figure> {
    vec![Figure::new().placed(Quat::from_rotation_x(-FRAC_PI_2), Vec3::Y * height); 40]
}

fn placed(motion: &[Figure], turn: Quat, by: Vec3) -> Vec<Figure> {
    motion.iter().map(|it| it.clone().placed(turn, by)).collect()
}

fn in_both_formats(motion: &[Figure]) -> [Clip; 2] {
    [read(Figure::new().bvh_of(motion)), read(Figure::new().clip_gltf(motion))]
}

#[test]
fn someone_on_a_bed_or_with_their_hips_at_the_origin_is_not_stood_up() {
    let at_origin = placed(&lying(0.0), Quat::IDENTITY, Vec3::Z * 0.96);
    for (motion, words) in [(lying(0.5), "may have -Z up"), (at_origin, "its trunk is in")] {
        for clip in in_both_formats(&motion) {
            assert_plays(&clip, &motion, EXACT);
            assert_warns(&clip, words);
        }
    }
}

#[test]
fn someone_who_never_stands_is_turned_onto_the_floor_that_they_lie_on() {
    let motion = placed(&lying(0.12), Quat::IDENTITY, Vec3::new(3.0, 0.0, 4.0));
    for turn in [FRAC_PI_2, PI].map(Quat::from_rotation_x) {
        for clip in in_both_formats(&placed(&motion, turn, Vec3::ZERO)) {
            assert_plays(&clip, &motion, EXACT);
            assert_warns(&clip, "turned upright");
        }
    }
}

#[test]
fn someone_who_glides_or_lies_down_shows_which_way_is_up() {
    let at = |z: f32| Figure::new().placed(Quat::IDENTITY, Vec3::Z * z);
    let glide: Vec<Figure> = (0..40_u8).map(|frame| at(-2.0 - 0.05 * f32::from(frame))).collect();
    let down = placed(&lying(0.12), Quat::IDENTITY, Vec3::NEG_Z * 2.0);
    for motion in [glide, [vec![at(-2.0); 20], down].concat()] {
        let saved = placed(&motion, Quat::from_rotation_x(FRAC_PI_2), Vec3::ZERO);
        assert_plays(&read(Figure::new().bvh_of(&saved)), &motion, EXACT);
    }
}

#[test]
fn a_body_that_stands_off_the_floor_is_named_and_is_moved_only_if_buried() {
    for (height, kept) in [(2.0, 2.0), (0.2, 0.2), (-0.2, -0.2), (-0.96, 0.0)] {
        let lifted = |height: f32| placed(&march(), Quat::IDENTITY, Vec3::Y * height);
        for clip in in_both_formats(&lifted(height)) {
            assert_plays(&clip, &lifted(kept), [0.02, EXACT[1]]);
            assert_warns(&clip, "the floor");
        }
    }
}

#[test]
fn what_handfast_wrote_stays_where_it_was_written() {
    let (folder, avatar) = (tempfile::tempdir().unwrap(), Avatar::mannequin());
    let on_a_bed = Isometry::new(Vec3::Y * 0.5, Quat::from_rotation_x(FRAC_PI_2));
    let in_the_floor = Isometry::new(Vec3::ZERO, on_a_bed.rotation);
    let standing = [2.0, 0.2, -0.3].map(|height| Isometry::at(Vec3::Y * height));
    for place in standing.into_iter().chain([on_a_bed, in_the_floor]) {
        let mut pose = Pose::rest(avatar.skeleton());
        Bone::ALL.into_iter().for_each(|bone| pose[bone] = place * pose[bone]);
        for name in ["a.bvh", "a.vrma"] {
            let path = folder.path().join(name);
            write(&path, &avatar, &vec![pose.clone(); 40]);
            let clip = Clip::open(&path, &Options::default()).unwrap();
            let head = clip.pose_at(0.0)[Bone::Head].position;
            assert_near(head, pose[Bone::Head].position, 1e-3, name);
            assert_eq!(clip.warnings(), [""; 0]);
            std::fs::remove_file(path).unwrap();
        }
    }
}

#[test]
fn a_mapping_file_gives_up_and_the_floor() {
    let motion = placed(&lying(0.5), Quat::IDENTITY, Vec3::NEG_Z * 2.0);
    let saved = placed(&motion, Quat::from_rotation_x(FRAC_PI_2), Vec3::Z * 3.0);
    let mapping = Mapping::parse("a.bones.toml", "up = 'z'\nfloor = 3").unwrap();
    let options = Options::default().with_mapping(mapping);
    for file in [Figure::new().bvh_of(&saved), Figure::new().clip_gltf(&saved).to_string()] {
        let clip = Clip::from_bytes("test", file.as_bytes(), &options).unwrap();
        assert_plays(&clip, &motion, EXACT);
        assert_eq!(clip.warnings(), [""; 0]);
    }
    assert_refused(Mapping::parse("a", "up = 'north'"), "a:1: up must be an axis");
    assert_refused(Mapping::parse("a", "floor = nan"), "a:1: floor must be a height");
}

#[test]
fn joints_of_one_chain_with_each_others_names_are_put_in_order() {
    for [one, other] in
        [["neck", "head"], ["leftUpperArm", "leftLowerArm"], ["leftFoot", "leftToes"]]
    {
        let text = Figure::new().bvh_of(&march());
        let clip = read(text.replace(one, "?").replace(other, one).replace('?', other));
        assert_plays(&clip, &march(), EXACT);
        assert_warns(&clip, "were swapped");
    }
}

#[test]
fn end_sites_that_all_point_one_way_are_not_believed() {
    // A thumb's End Site would roll the hand.
    let text = Figure::new().bvh_of(&march()).replace(
        "End Site\n{\nOFFSET 0.18 0 0\n}",
        "JOINT leftThumb\n{\nOFFSET 0 0 0\nCHANNELS 0\nEnd Site\n{\nOFFSET 0.03 0 0.03\n}\n}",
    );
    assert!(text.contains("leftThumb"));
    let mut lines: Vec<&str> = text.lines().collect();
    for line in 2..lines.len() {
        if lines[line - 2] == "End Site" {
            lines[line] = "OFFSET 0 0.1 0";
        }
    }
    let clip = read(lines.join("\n"));
    assert_plays(&clip, &march(), [0.002, 5.0]);
    assert_warns(&clip, "End Sites all point one way");
}

#[test]
fn a_hand_that_its_thumb_turns_over_takes_the_roll_of_the_forearm() {
    let text = Figure::new().bvh_of(&march()).replace(
        "End Site\n{\nOFFSET 0.18 0 0\n}",
        "JOINT leftThumb\n{\nOFFSET 0.02 0 0\nCHANNELS 0\nEnd Site\n{\nOFFSET 0.1 0 -0.03\n}\n}",
    );
    let clip = read(text);
    assert_plays(&clip, &march(), EXACT);
    assert_warns(&clip, "leftHand");
}

#[test]
fn a_joint_that_stays_twisted_is_named() {
    let wrung = |figure: Figure| figure.bent("head", Quat::from_rotation_y(2.0));
    let motion: Vec<Figure> = march().into_iter().map(wrung).collect();
    assert_warns(&read(Figure::new().bvh_of(&motion)), "head is nearly always twisted");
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
