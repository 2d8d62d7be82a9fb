//! Files that the last release wrote or shipped. The expected values are that release's own.

use std::fs;
use std::path::{Path, PathBuf};

use glam::Vec3;
use handfast::avatars::{Clip, Options};
use handfast::ik::{Bone, Role};
use handfast::tracking::Calibration;
use handfast_transport::Identity;
use serde_json::Value;

use crate::solve::frames;
use crate::support::{handfast, succeeds};

fn released(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/released").join(name)
}

#[test]
fn its_takes_solve_to_the_same_body() {
    let folder = tempfile::tempdir().unwrap();
    for (take, count, hand, hips) in [
        ("take.jsonl", 26, [0.282, 0.944, -0.372], [-0.015, 0.929, -0.461]),
        ("captured.jsonl", 21, [0.72, 1.4, 0.0], [0.0, 0.96, 0.015]),
    ] {
        let trace = folder.path().join(take);
        succeeds(handfast().arg("solve").arg(released(take)).arg("--trace").arg(&trace));
        let frames = frames(&trace);
        assert_eq!(frames.len(), count, "{take}");
        for (bone, expected) in [(Bone::LeftHand, hand), (Bone::Hips, hips)] {
            let found = frames[count - 1].1[bone as usize];
            assert!(found.distance(Vec3::from(expected)) < 0.005, "{take}: {bone} is at {found}");
        }
    }
}

#[test]
fn its_calibration_and_identity_keep_their_meaning() {
    let text = fs::read_to_string(released("calibration.json")).unwrap();
    let calibration = Calibration::from_json(&text).unwrap();
    let roles = ["head", "A", "B", "C", "D", "E"].map(|serial| calibration.role(serial).unwrap());
    assert_eq!(roles, Role::ALL[..6]);

    let folder = tempfile::tempdir().unwrap();
    fs::copy(released("relay/identity"), folder.path().join("identity")).unwrap();
    let key = Identity::load_or_create(folder.path().join("identity")).unwrap().public_key();
    assert!(fs::read_to_string(released("relay/cluster.json")).unwrap().contains(&key.to_string()));
}

#[test]
fn its_scenes_and_recordings_play_whole() {
    for (scene, players, seconds) in [
        ("scenes/closed-hold.toml", 2, 17.5),
        ("scenes/ladder.toml", 2, 13.0),
        ("scenes/throw-and-catch.toml", 2, 13.0),
        ("room/scene.toml", 1, 0.289),
    ] {
        let json = succeeds(handfast().args(["replay", "--json"]).arg(released(scene)));
        let figures: Value = serde_json::from_str(&json).unwrap();
        assert!(figures["players"] == players && figures["seconds"] == seconds, "{figures}");
        let are_holds_closed = figures["gap_p95_cm"].as_f64().is_some_and(|gap| gap < 0.02);
        assert!(players == 1 || are_holds_closed, "{figures}");
    }
}

#[test]
fn its_recording_of_someone_in_a_loft_stays_there() {
    let text = fs::read_to_string(released("room/01-lead.bvh")).unwrap();
    let (head, motion) = text.split_once("Frames:").unwrap();
    let first = motion.lines().nth(2).unwrap();
    let [x, y, rest] = first.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{first}") };
    let raised = y.parse::<f32>().unwrap() + 2.2;
    let rows = format!("{x} {raised} {rest}\n").repeat(90);
    let text = format!("{head}Frames: 90\nFrame Time: 0.011\n{rows}");
    let clip = Clip::from_bytes("loft.bvh", text.as_bytes(), &Options::default()).unwrap();
    assert!((clip.pose_at(0.5)[Bone::Hips].position.y - raised).abs() < 1e-4);
    assert_eq!(clip.warnings(), [""; 0]);
}

#[test]
fn its_mapping_file_is_followed() {
    let mut inspect = handfast();
    inspect.args(["inspect", "--json", "--mapping"]).arg(released("mapping.toml"));
    let json = succeeds(inspect.arg(released("room/01-lead.bvh")));
    let bones = &serde_json::from_str::<Value>(&json).unwrap()["bones"];
    assert!(bones["upperChest"].is_null() && bones["leftHand"]["node"] == "leftHand", "{bones}");
}
