//! The body solver's figures on captured motion. The limits lie just above what it reaches.

use std::path::PathBuf;

use handfast::avatars::{Clip, Options};
use handfast::ik::{Bone, Pose, Side, Skeleton, TwoBone, elbow_direction};

use crate::solve::{body_score, clips};
use crate::support::assert_at_most;

/// The duets that no constant of the solver was fitted to.
const HELD_OUT: [&str; 3] = ["salsa-10", "salsa-12", "salsa-14"];

type Clips = Vec<(PathBuf, f32)>;

fn named(clips: &Clips, keep: impl Fn(&str) -> bool) -> Clips {
    let kept = clips.iter().filter(|(clip, _)| keep(clip.file_name().unwrap().to_str().unwrap()));
    kept.cloned().collect()
}

fn is_held_out(name: &str) -> bool {
    HELD_OUT.iter().any(|duet| name.starts_with(duet))
}

fn assert_figures(clips: &Clips, joints_cm: [(u32, f64); 4]) {
    let always =
        [("head_hands_cm", 0.1), ("extra_slide_cm_s", 1.0), ("stretch_max_mm", 2.0), ("pops", 2.0)];
    for (points, limit) in joints_cm {
        let figures = body_score(clips, &format!("--points {points}"));
        println!("{} clips, {points} points: {figures}", clips.len());
        assert_at_most(&figures, &[("joints_cm", limit)]);
        assert_at_most(&figures, &always);
    }
}

#[test]
#[ignore = "needs the test data and numpy"]
fn the_solo_clips_keep_their_figures() {
    assert_figures(&clips("data/solo"), [(3, 9.3), (4, 5.7), (6, 1.85), (11, 0.65)]);
}

#[test]
#[ignore = "needs the test data and numpy"]
fn the_held_out_dancers_keep_their_figures() {
    let dancers = named(&clips("data/duets"), is_held_out);
    assert_figures(&dancers, [(3, 9.3), (4, 6.7), (6, 1.2), (11, 0.3)]);
}

/// How far the elbow is put from the true one, in arm lengths, given the true shoulder and hand.
fn elbow_error(skeleton: &Skeleton, pose: &Pose, side: Side) -> f32 {
    let (chest, hand) = (pose[Bone::Chest].rotation, pose[side.hand()]);
    let (root, arm) = (pose[side.upper_arm()].position, skeleton.arm_length(side));
    let wrist = chest.inverse() * (hand.position - root) / arm;
    let pole = chest * elbow_direction(side, wrist, chest.inverse() * hand.rotation);
    let [upper, lower] = [side.upper_arm(), side.lower_arm()].map(|bone| skeleton.length(bone));
    let solved = TwoBone { root, target: hand.position, pole, upper, lower }.solve();
    solved.middle.distance(pose[side.lower_arm()].position) / arm
}

fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let values: Vec<f32> = values.collect();
    values.iter().sum::<f32>() / values.len() as f32
}

#[test]
#[ignore = "needs the test data"]
fn elbows_are_found_from_the_true_shoulder_and_hand() {
    let (solo, duets) = (clips("data/solo"), clips("data/duets"));
    let groups = [
        ("CMU solo clips", named(&solo, |name| name.contains("cmu")), 3.5),
        ("fitted duets", named(&duets, |name| !is_held_out(name)), 5.5),
        ("held-out duets", named(&duets, is_held_out), 4.6),
    ];
    for (name, clips, limit) in groups {
        let percent = 100.0
            * mean(clips.iter().map(|(path, scale)| {
                let clip = Clip::open(path, &Options::default().with_scale(*scale)).unwrap();
                let poses =
                    (10..clip.frames()).map(|frame| clip.pose_at(frame as f64 * clip.frame_time()));
                mean(poses.flat_map(|pose| {
                    Side::BOTH.map(|side| elbow_error(clip.skeleton(), &pose, side))
                }))
            }));
        println!("{name}: {percent:.2}% of the arm's length");
        assert!(percent <= limit, "{name}");
    }
}
