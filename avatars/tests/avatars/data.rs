//! Real avatars and captures, against the measures that come with them.

use std::path::Path;

use glam::Vec3;
use handfast_avatars::{Avatar, Clip, Cut, Options, Retarget, Root};
use handfast_ik::{Bone, Pose, Side, Skeleton};

use crate::{median, shared, slide, stance_speeds};

fn open(path: &Path) -> Avatar {
    Avatar::open(path, &Options::default()).unwrap()
}

fn name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

fn poses(clip: &Clip) -> impl Iterator<Item = Pose> {
    (0..clip.frames()).step_by(3).map(|frame| clip.pose_at(frame as f64 * clip.frame_time()))
}

/// The height of the lowest heel, ball or tip of a foot.
fn sole(body: &Skeleton, pose: &Pose) -> f32 {
    let height =
        |foot: Bone, over: Bone| (pose[foot] * (body.rest(over).with_y(0.0) - body.rest(foot))).y;
    let tip = |toes: Bone| (pose[toes] * body.capsule(toes).end).y - body.capsule(toes).radius;
    let heights = Side::BOTH
        .map(|s| height(s.foot(), s.foot()).min(height(s.foot(), s.toes())).min(tip(s.toes())));
    heights[0].min(heights[1])
}

#[test]
#[ignore = "needs the test data"]
fn every_file_stands_in_a_t_pose() {
    for path in ["avatars", "bvh-dialects", "solo", "duets"].into_iter().flat_map(shared) {
        let avatar = open(&path);
        let body = avatar.skeleton();
        let along = |from, to| (body.rest(to) - body.rest(from)).normalize();
        assert!(along(Bone::Hips, Bone::Head).y > 0.98, "{path:?}");
        assert!(body.eye().z >= 0.0 && body.eye().y > 0.0, "{path:?}");
        // MakeHuman's pose has its hips at the origin.
        let expected = if name(&path).starts_with("makehuman") { "raised" } else { "by shape" };
        assert!(avatar.warnings().iter().all(|warning| warning.contains(expected)), "{path:?}");
        for side in Side::BOTH {
            assert!(along(side.upper_arm(), side.hand()).x * side.sign() > 0.99, "{path:?}");
            assert!(along(side.foot(), side.upper_leg()).y > 0.97, "{path:?}");
            assert!(body.rest(side.upper_leg()).x * side.sign() > 0.03, "{path:?}");
            assert!(body.offset(side.toes()).z > 0.0, "{path:?}");
            let palm = body.hand(side).palm * Vec3::new(side.sign(), -1.0, 1.0);
            assert!(palm.x > 0.02 && palm.y > 0.0, "{path:?}: {palm}");
        }
    }
}

#[test]
#[ignore = "needs the test data"]
fn avatars_have_their_known_sizes() {
    let files = shared("avatars");
    for (file, sizes) in [
        ("cool-banana.vrm", [1.81, 0.48, 0.60]),
        ("godette.vrm", [1.50, 0.33, 0.44]),
        ("human-male.vrm", [1.76, 0.57, 0.93]),
        ("knight.glb", [2.47, 0.50, 0.38]),
        ("cesium-man.glb", [1.51, 0.43, 0.54]),
        ("quaternius-female.glb", [1.81, 0.51, 0.86]),
        ("AnimationLibrary_Godot_Standard.gltf", [1.83, 0.55, 0.83]),
    ] {
        let avatar = open(files.iter().find(|path| name(path) == file).unwrap());
        let body = avatar.skeleton();
        let found =
            Vec3::new(body.height(), body.arm_length(Side::Left), body.leg_length(Side::Left));
        assert!(found.abs_diff_eq(sizes.into(), 0.015), "{file}: {found}");
    }
}

#[test]
#[ignore = "needs the test data"]
fn captures_have_their_known_units_and_stand_on_the_floor() {
    for path in ["bvh-dialects", "solo", "duets"].into_iter().flat_map(shared) {
        let unit = match name(&path) {
            "blender-idle-003.bvh" | "mixamo-names-20hz.bvh" => 1.0,
            "makehuman-tpose.bvh" => 0.1,
            name if name.contains("cmu") && !name.starts_with("sit") => 0.056444,
            _ => 0.01,
        };
        assert_eq!(open(&path).scale(), unit, "{path:?}");
        let clip = Clip::open(&path, &Options::default()).unwrap();
        let height = median(poses(&clip).map(|pose| sole(clip.skeleton(), &pose)));
        assert!(height.abs() < 0.05 || name(&path).starts_with("crawl"), "{path:?}: {height}");
    }
}

#[test]
#[ignore = "needs the test data"]
fn every_upright_motion_keeps_every_avatar_on_the_floor() {
    let avatars: Vec<_> = shared("avatars").into_iter().map(|path| (open(&path), path)).collect();
    let mut clips = [shared("solo"), shared("bvh-dialects"), shared("duets")].concat();
    clips.retain(|path| !name(path).starts_with("crawl") && !name(path).starts_with("lie"));
    for path in clips {
        let clip = Clip::open(&path, &Options::default()).unwrap();
        for (avatar, file) in &avatars {
            let (from, to) = (clip.skeleton(), avatar.skeleton());
            let retarget = Retarget::new(from, to);
            let ratio = to.leg_length(Side::Left) / from.leg_length(Side::Left);
            let rise = |pose: Pose| sole(to, &retarget.apply(&pose)) - ratio * sole(from, &pose);
            let rises: Vec<f32> = poses(&clip).map(rise).collect();
            assert!(rises.iter().all(|&rise| rise > -0.04), "{path:?} sinks {file:?}");
            let usual = median(rises.into_iter());
            assert!(usual.abs() < 0.002, "{path:?} lifts {file:?} by {usual}");
        }
    }
}

#[test]
#[ignore = "needs the test data"]
fn a_walk_slides_no_more_on_any_avatar() {
    let avatars: Vec<_> = shared("avatars").into_iter().map(|path| (open(&path), path)).collect();
    let mut clips = [shared("solo"), shared("bvh-dialects")].concat();
    clips.retain(|path| name(path).contains("walk"));
    let mean = |clip: &Clip| stance_speeds(clip).sum::<f32>() / clip.frames() as f32;
    for path in clips {
        let clip = Clip::open(&path, &Options::default()).unwrap();
        let source = clip.cut(Cut::new(Some(0.1), None, Root::Keep).unwrap()).unwrap();
        for (avatar, file) in &avatars {
            let retarget = Retarget::new(source.skeleton(), avatar.skeleton());
            let clip = retarget.clip(&source);
            let mut planted = clip.clone();
            planted.plant_feet();
            let extra = [&clip, &planted]
                .map(|clip| [slide(clip) - slide(&source), mean(clip) - mean(&source)]);
            println!("{} on {}: {extra:.3?} m/s more", name(&path), name(file));
            assert!(extra.as_flattened().iter().all(|&extra| extra < 0.05));
        }
    }
}

#[test]
#[ignore = "needs the test data"]
fn every_animation_of_an_avatar_plays() {
    let mut played = 0;
    for path in shared("avatars") {
        let avatar = open(&path);
        for animation in avatar.animations().iter().step_by(8) {
            let clip = Clip::open(&path, &Options::default().with_animation(animation)).unwrap();
            assert_eq!(clip.skeleton(), avatar.skeleton());
            let first = clip.pose_at(0.0);
            played += usize::from(poses(&clip).any(|pose| pose != first));
        }
    }
    assert!(played >= 12, "only {played} animations moved");
}
