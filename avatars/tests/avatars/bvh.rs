//! BVH in its dialects, and broken.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};
use handfast_avatars::{Avatar, Clip, Error, Options};
use handfast_ik::Bone;

use crate::figure::Figure;
use crate::{assert_near, assert_refused};

fn read(text: impl AsRef<[u8]>) -> Result<Clip, Error> {
    Clip::from_bytes("test.bvh", text.as_ref(), &Options::default())
}

/// Checks the left wrist, which swings forward from the elbow in half a second.
#[track_caller]
fn assert_swings(clip: &Clip) {
    for (seconds, angle) in
        [(-1.0, 0.0), (0.25, 0.5 * FRAC_PI_2), (0.5, FRAC_PI_2), (9.0, FRAC_PI_2)]
    {
        let wrist = Vec3::new(0.465, 1.4, -0.015) + Quat::from_rotation_y(-angle) * Vec3::X * 0.255;
        assert_near(clip.pose_at(seconds)[Bone::LeftHand].position, wrist, 1e-3, seconds);
    }
}

#[test]
fn units_are_guessed() {
    for unit in [1.0, 0.1, 0.056444, 0.0254, 0.01, 0.001] {
        assert_swings(&read(Figure::new().scaled(1.0 / unit).bvh()).unwrap());
    }
}

#[test]
fn a_bare_skeleton_is_an_avatar_but_no_clip() {
    let text = Figure::new().bvh();
    let (skeleton, _) = text.split_once("MOTION").unwrap();
    let avatar = Avatar::from_bytes("test.bvh", skeleton.as_bytes(), &Options::default()).unwrap();
    assert!((avatar.skeleton().length(Bone::LeftLowerArm) - 0.255).abs() < 1e-4);
    assert_refused(read(skeleton), "motion");
}

#[test]
fn a_given_scale_is_believed() {
    let open = |scale| {
        Avatar::from_bytes(
            "test.bvh",
            Figure::new().bvh().as_bytes(),
            &Options::default().with_scale(scale),
        )
    };
    assert!((open(2.0).unwrap().skeleton().length(Bone::LeftLowerArm) - 0.51).abs() < 1e-4);
    assert_refused(open(0.0), "the scale must be above 0");
}

#[test]
fn a_file_with_z_up_stands_up() {
    let figure = Figure::new().bent("hips", Quat::from_rotation_x(FRAC_PI_2));
    let clip = read(figure.bvh().replace("\n0 0.96 0 ", "\n0 0 0.96 ")).unwrap();
    assert_near(clip.pose_at(0.0)[Bone::Head].position, Vec3::new(0.0, 1.54, -0.005), 1e-3, "head");
}

#[test]
fn an_a_pose_at_rest_is_a_motion_away_from_the_t_pose() {
    let clip = read(Figure::new().in_a_pose().bvh()).unwrap();
    assert_near(clip.skeleton().offset(Bone::LeftHand), Vec3::X * 0.255, 1e-4, "rest");
    let hand = clip.pose_at(0.0)[Bone::LeftHand].rotation;
    assert!(hand.angle_between(Quat::from_rotation_z(-0.8)) < 0.01);
}

#[test]
fn text_reads_the_same_however_it_was_saved() {
    let text = Figure::new().bvh();
    let wide = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved = [
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.replace('\n', "\r"),
        text.replace('\n', " \n\n").replace(' ', "\t"),
        text.replace("\n{", " {"),
        text.to_uppercase(),
        text.to_lowercase(),
        text.replace("Frames: 2", "Frames: 1"),
        text.trim_end().to_owned(),
    ];
    for bytes in saved.map(String::into_bytes).into_iter().chain([wide]) {
        assert_eq!(read(bytes).unwrap(), read(&text).unwrap());
    }
}

#[test]
fn bad_files_are_refused_with_file_and_line() {
    let text = Figure::new().bvh();
    let last = text.lines().count();
    let deep = format!("HIERARCHY\nROOT a {{\n{}", "JOINT b {\n".repeat(5000));
    for (text, line, cause) in [
        ("", 1, "the file is empty"),
        ("hello", 1, "not a BVH, glTF or VRM file"),
        (&text[..30], 4, "the file is truncated"),
        (&text[..text.len() - 20], last, "frame 1 has 59 values, but the skeleton has 69 channels"),
        (&text.replace("Frames: 2", "Frames: 99999999999"), last, "the file is truncated"),
        (&text.replace("-90", "NaN"), last, "\"NaN\" is not a finite"),
        (&text.replace("-90", "1e999"), last, "\"1e999\" is not a finite"),
        (&text.replace("-90", "1,5"), last, "\"1,5\" is not a number"),
        (&text.replace("Time: 0.5", "Time: 0"), last - 2, "a frame time of 0 s"),
        (&deep, 258, "too large: the limit is 256 levels"),
    ] {
        assert_refused(read(text), &format!("test.bvh:{line}: {cause}"));
    }
    assert_refused(read(text.replace("Xposition", "Xpositon")), "did you mean \"Xposition\"?");
    assert_refused(Clip::open("absent.bvh", &Options::default()), "absent.bvh: ");
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let text = Figure::new().bvh();
    for length in 0..text.trim_end().len() {
        assert_refused(read(&text[..length]), "test.bvh:");
    }
}

#[test]
fn odd_numbers_give_an_error_or_a_finite_pose() {
    let text = Figure::new().bvh();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let mut words: Vec<&str> = text.split(' ').collect();
        for _ in 0..4 {
            let at = random.usize(..words.len());
            if words[at].parse::<f32>().is_ok() {
                words[at] = random.choice(["0", "-1", "1e11", "1e-30", "180"]).unwrap();
            }
        }
        assert!(read(words.join(" ")).ok().is_none_or(|clip| clip.pose_at(0.3).is_finite()));
    }
}
