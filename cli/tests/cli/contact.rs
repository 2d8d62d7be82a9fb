//! Real dances through the whole pipeline, judged by the independent scorer.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{assert_at_most, handfast, score, shared, succeeds};

const SALSA: &[&str] = &["01", "03", "05", "07", "10", "12", "14"];
const ARM_IN_ARM: &[&str] = &["03.rest", "07.rest", "12.rest", "14.rest"];

const GUARDS: &[(&str, f64)] = &[
    ("pushed_max_mm", 1.0),
    ("stretch_max_mm", 1.0),
    ("shoulder_shift_max_cm", 25.0),
    ("free_shift_max_cm", 35.0),
    ("palm_offset_max_cm", 12.0),
    ("motion_p99_mm", 10.0),
    ("longest_step_ms", 12.0),
];

/// Replays scenes over a link. Returns the scorer's figures, and the command's own for each scene.
fn replay(scenes: impl IntoIterator<Item = PathBuf>, link: &str) -> (Value, Vec<Value>) {
    let folder = tempfile::tempdir().unwrap();
    let (mut files, mut own) = (Vec::new(), Vec::new());
    for scene in scenes {
        let trace = folder.path().join(format!("{}.jsonl", own.len()));
        let json = succeeds(
            handfast()
                .arg("replay")
                .arg(&scene)
                .args(link.split(' '))
                .arg("--json")
                .arg("--trace")
                .arg(&trace),
        );
        own.push(serde_json::from_str(&json).unwrap());
        files.extend([scene, trace]);
    }
    let figures = score("contact.py", files);
    println!("{link}: {figures}");
    (figures, own)
}

fn duets(names: &[&str]) -> impl Iterator<Item = PathBuf> {
    names.iter().map(|name| shared(&format!("data/duets/salsa-{name}.toml")))
}

#[track_caller]
fn assert_touching(figures: &Value, least: f64) {
    assert!(
        figures["touching_pct"].as_f64().unwrap() >= least,
        "touching under {least}%: {figures}"
    );
}

fn salsa_at(latency: f64, touching: f64, through_torso: f64, pops: f64) {
    let (figures, own) = replay(duets(SALSA), &format!("--latency {latency}"));
    assert_touching(&figures, touching);
    assert_at_most(&figures, GUARDS);
    assert_at_most(
        &figures,
        &[
            ("gap_in_reach_p99_cm", 0.5),
            ("own_shift_p50_cm", 3.0),
            ("palms_facing_p50_deg", 25.0),
            ("broken_wrist_pct", 0.5),
            ("wrung_wrist_pct", 2.0),
            ("through_torso_pct", through_torso),
            ("pops", pops),
            ("replication_p99_mm", 20.0),
            ("lag_ms", latency + 80.0),
        ],
    );
    own.iter().for_each(|scene| assert_at_most(scene, &[("bytes_per_second", 1800.0)]));
}

#[test]
#[ignore = "needs the test data, and Python with numpy"]
fn salsa_with_no_latency() {
    salsa_at(0.0, 99.0, 1.0, 10.0);
}

#[test]
#[ignore = "needs the test data, and Python with numpy"]
fn salsa_at_200_ms() {
    salsa_at(200.0, 99.0, 1.0, 10.0);
}

#[test]
#[ignore = "needs the test data, and Python with numpy"]
fn salsa_at_500_ms() {
    salsa_at(500.0, 97.0, 1.5, 20.0);
}

#[test]
#[ignore = "needs the test data, and Python with numpy"]
fn salsa_at_1000_ms() {
    salsa_at(1000.0, 97.0, 1.5, 20.0);
}

#[test]
#[ignore = "needs the test data, and Python with numpy"]
fn salsa_over_a_rough_link() {
    let (figures, _) = replay(duets(SALSA), "--latency 500 --jitter 50 --loss 10");
    assert_touching(&figures, 95.0);
    assert_at_most(&figures, GUARDS);
    assert_at_most(&figures, &[("pops", 40.0), ("replication_p99_mm", 60.0), ("lag_ms", 660.0)]);
}

#[test]
#[ignore = "needs the test data, and Python with numpy"]
fn each_dancer_holds_the_arm_that_holds_them() {
    let (figures, _) = replay(duets(ARM_IN_ARM), "--latency 500");
    assert_touching(&figures, 65.0);
    assert_at_most(&figures, GUARDS);
    assert_at_most(
        &figures,
        &[("gap_in_reach_p99_cm", 2.0), ("broken_wrist_pct", 0.5), ("pops", 30.0)],
    );
}

#[test]
#[ignore = "needs the test data, and Python with numpy"]
fn the_printed_figures_agree_with_the_scorer() {
    for magnet in ["on", "basic", "off"] {
        let (figures, own) = replay(duets(&["14"]), &format!("--latency 500 --magnet {magnet}"));
        for (name, tolerance) in
            [("touching_pct", 1.0), ("gap_p50_cm", 1.0), ("own_shift_p50_cm", 1.0)]
        {
            let [theirs, ours] = [&figures, &own[0]].map(|figures| figures[name].as_f64().unwrap());
            assert!(
                (theirs - ours).abs() <= tolerance,
                "{name} with {magnet}: scored {theirs}, printed {ours}"
            );
        }
    }
}

#[test]
#[ignore = "needs the test data, and Python with numpy"]
fn every_avatar_dances_with_another() {
    const AVATARS: [&str; 8] = [
        "cool-banana.vrm",
        "knight.glb",
        "godette.vrm",
        "human-male.vrm",
        "cesium-man.glb",
        "quaternius-female.glb",
        "mtoon-uv-test.vrm",
        "AnimationLibrary_Godot_Standard.gltf",
    ];
    let folder = tempfile::tempdir().unwrap();
    for (index, avatar) in AVATARS.into_iter().enumerate() {
        let mut text = std::fs::read_to_string(shared("data/duets/salsa-14.toml")).unwrap();
        for (player, avatar) in [("a", avatar), ("b", AVATARS[(index + 1) % AVATARS.len()])] {
            let clip = format!("salsa-14.{player}.bvh");
            let [motion, avatar] = [format!("data/duets/{clip}"), format!("data/avatars/{avatar}")]
                .map(|path| shared(&path));
            text =
                text.replace(&format!("\"{clip}\""), &format!("{motion:?}\navatar = {avatar:?}"));
        }
        let scene = folder.path().join(format!("{avatar}.toml"));
        std::fs::write(&scene, text).unwrap();
        assert_at_most(&replay([scene], "--latency 500").0, &[("gap_in_reach_p99_cm", 1.0)]);
    }
}
