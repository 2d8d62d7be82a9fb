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

/// Limits on how a placed partner moves, at any latency.
const GAIT: &[(&str, f64)] = &[
    ("extra_slide_cm_s", 3.0),
    ("extra_pace_m_s", 0.5),
    ("floating_p99_cm", 6.0),
    ("body_pops", 5.0),
];

fn salsa_at(
    latency: f64,
    touching: f64,
    [overlap, own_shift, through_torso, placed, pops]: [f64; 5],
) {
    let (figures, own) = replay(duets(SALSA), &format!("--latency {latency}"));
    assert_touching(&figures, touching);
    assert_at_most(&figures, GUARDS);
    assert_at_most(&figures, GAIT);
    assert_at_most(
        &figures,
        &[
            ("gap_in_reach_p99_cm", 0.1),
            ("palms_facing_p50_deg", 1.0),
            ("broken_wrist_pct", 0.1),
            ("wrung_wrist_pct", 0.4),
            ("overlap_pct", overlap),
            ("own_shift_p95_cm", own_shift),
            ("through_torso_pct", through_torso),
            ("placed_p95_cm", placed),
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
    salsa_at(0.0, 99.9, [0.3, 3.0, 0.2, 10.0, 2.0]);
}

#[test]
#[ignore = "needs the test data, and Python with numpy"]
fn salsa_at_200_ms() {
    salsa_at(200.0, 99.75, [0.3, 5.5, 0.45, 45.0, 2.0]);
}

#[test]
#[ignore = "needs the test data, and Python with numpy"]
fn salsa_at_500_ms() {
    salsa_at(500.0, 99.8, [0.8, 7.0, 0.3, 72.0, 2.0]);
}

#[test]
#[ignore = "needs the test data, and Python with numpy"]
fn salsa_at_1000_ms() {
    salsa_at(1000.0, 99.75, [1.0, 7.5, 0.5, 100.0, 4.0]);
}

#[test]
#[ignore = "needs the test data, and Python with numpy"]
fn salsa_over_a_rough_link() {
    let (figures, _) = replay(duets(SALSA), "--latency 500 --jitter 50 --loss 10");
    assert_touching(&figures, 99.7);
    assert_at_most(&figures, GUARDS);
    assert_at_most(&figures, &[("pops", 5.0), ("replication_p99_mm", 30.0), ("lag_ms", 660.0)]);
}

#[test]
#[ignore = "needs the test data, and Python with numpy"]
fn playback_follows_300_ms_of_jitter() {
    let (figures, _) = replay(duets(SALSA), "--latency 500 --jitter 300");
    assert_touching(&figures, 99.7);
    assert_at_most(&figures, &[("replication_p99_mm", 30.0), ("lag_ms", 920.0)]);
}

#[test]
#[ignore = "needs the test data, and Python with numpy"]
fn each_dancer_holds_the_arm_that_holds_them() {
    let (figures, _) = replay(duets(ARM_IN_ARM), "--latency 500");
    assert_touching(&figures, 97.0);
    assert_at_most(&figures, GUARDS);
    assert_at_most(&figures, GAIT);
    assert_at_most(&figures, &[("gap_in_reach_p99_cm", 0.1), ("overlap_pct", 1.4), ("pops", 2.0)]);
}

#[test]
#[ignore = "needs the test data, and Python with numpy"]
fn the_printed_figures_agree_with_the_scorer() {
    for magnet in ["on", "basic", "off"] {
        let (figures, own) = replay(duets(&["14"]), &format!("--latency 500 --magnet {magnet}"));
        for (name, tolerance) in [
            ("touching_pct", 1.0),
            ("gap_p50_cm", 1.0),
            ("overlap_pct", 1.5),
            ("own_shift_p95_cm", 1.5),
        ] {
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
fn every_avatar_dances_with_itself_and_another() {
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
    for (index, next) in (0..AVATARS.len()).flat_map(|index| [(index, 0), (index, 1)]) {
        let (avatar, partner) = (AVATARS[index], AVATARS[(index + next) % AVATARS.len()]);
        let mut text = std::fs::read_to_string(shared("data/duets/salsa-14.toml")).unwrap();
        for (player, avatar) in [("a", avatar), ("b", partner)] {
            let clip = format!("salsa-14.{player}.bvh");
            let [motion, avatar] = [format!("data/duets/{clip}"), format!("data/avatars/{avatar}")]
                .map(|path| shared(&path));
            text =
                text.replace(&format!("\"{clip}\""), &format!("{motion:?}\navatar = {avatar:?}"));
        }
        let scene = folder.path().join(format!("{avatar}.toml"));
        std::fs::write(&scene, text).unwrap();
        for link in ["--latency 200", "--latency 500"] {
            println!("{avatar} with {partner}");
            let (figures, _) = replay([scene.clone()], link);
            assert_touching(&figures, 95.0);
            assert_at_most(&figures, &[("pops", 5.0), ("overlap_pct", 3.5)]);
        }
    }
}
