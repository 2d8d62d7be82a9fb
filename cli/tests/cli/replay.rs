//! `demo` and `replay` as a user meets them.

use std::fs;
use std::path::Path;

use handfast::ik::{Role, Skeleton};
use serde_json::{Map, Value, json};

use crate::process::{PATIENCE, Process};
use crate::support::{fails, handfast, python, succeeds};

const COUPLE: &str = r#"duration = 8

[[player]]
name = "Zoë"
dance = "lead"

[[player]]
name = "<b></script>"
dance = "follow"

[[hold]]
player = "Zoë"
hand = "left"
target = "<b></script>.rightHand"
from = 1
to = 8

[[hold]]
player = "<b></script>"
hand = "right"
target = "Zoë.leftHand"
from = 1
to = 8
"#;

/// Runs `replay` on a scene with this text, in `folder`.
fn replay(folder: &Path, scene: &str, options: &str) -> std::process::Command {
    fs::write(folder.join("my scene.toml"), scene).unwrap();
    let mut command = handfast();
    command.current_dir(folder).args(["replay", "my scene.toml"]).args(options.split_whitespace());
    command
}

#[test]
fn the_demo_closes_the_gap_and_writes_a_report() {
    let folder = tempfile::tempdir().unwrap();
    let figures: Value =
        serde_json::from_str(&succeeds(handfast().current_dir(&folder).args(["demo", "--json"])))
            .unwrap();
    assert!(figures["touching_pct"].as_f64().unwrap() > 99.0, "{figures}");
    assert!(figures["off"]["gap_p95_cm"].as_f64().unwrap() > 50.0, "{figures}");
    assert!(figures["hold_events"].as_u64().unwrap() >= 12, "{figures}");
    assert!(
        fs::read_to_string(folder.path().join("handfast-report.html"))
            .unwrap()
            .contains("500 ms each way")
    );
}

#[test]
fn a_take_keeps_its_place_on_a_smaller_body_and_is_never_written_over() {
    let folder = tempfile::tempdir().unwrap();
    let joints = Role::ALL.map(|role| {
        (role.name().to_uppercase(), json!(Skeleton::mannequin().rest(role.bone()) * 1.5))
    });
    let header = json!({"format": "handfast-take", "version": 1, "tPose": Map::from_iter(joints)});
    let line = |t: f64| json!({"t": t, "trackers": {"head": [3, 2.2, 0, 0, 0, 0, 1]}});
    let take = format!("{header}\n{}\n{}\n", line(0.0), line(1.0));
    fs::write(folder.path().join("a.jsonl"), &take).unwrap();
    let scene = "player = [{ name = 'a', motion = 'a.jsonl' }]";

    assert!(fails(1, &mut replay(folder.path(), scene, "--trace a.jsonl")).contains("overwritten"));
    assert_eq!(fs::read_to_string(folder.path().join("a.jsonl")).unwrap(), take);

    succeeds(&mut replay(folder.path(), scene, "--trace b.jsonl"));
    let trace = fs::read_to_string(folder.path().join("b.jsonl")).unwrap();
    let last: Value = serde_json::from_str(trace.lines().last().unwrap()).unwrap();
    let head = [0, 1].map(|axis| last["players"]["a"]["base"]["head"][axis].as_f64().unwrap());
    assert!((head[0] - 3.0).abs() < 0.01 && (head[1] - 2.2 / 1.5).abs() < 0.01, "{head:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupted_replay_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let scene = COUPLE.replace("duration = 8", "duration = 600");
    let playing = Process::start(&mut replay(folder.path(), &scene, "--trace a.jsonl"));
    let started = std::time::Instant::now();
    // A draft has no name, so only the process's open files show it.
    let is_writing = || {
        let open = fs::read_dir(format!("/proc/{}/fd", playing.id())).unwrap().flatten();
        let mut paths = open.filter_map(|file| file.path().read_link().ok());
        paths.any(|path| path.starts_with(&folder) && !path.ends_with("my scene.toml"))
    };
    while !is_writing() {
        assert!(started.elapsed() < PATIENCE, "no draft was begun");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    assert!(playing.interrupt_with(1).contains("interrupted"));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn the_seed_decides_the_trace() {
    let folder = tempfile::tempdir().unwrap();
    let trace = |seed: u32| {
        let options = format!(
            "--latency 100 --jitter 50 --loss 10 --duplicate 5 --seed {seed} --trace t.jsonl"
        );
        succeeds(&mut replay(
            folder.path(),
            &COUPLE.replace("duration = 8", "duration = 2"),
            &options,
        ));
        fs::read(folder.path().join("t.jsonl")).unwrap()
    };
    assert!(trace(1) == trace(1));
    assert!(trace(1) != trace(2));
}

#[test]
fn a_trace_can_be_kept_to_some_players() {
    let folder = tempfile::tempdir().unwrap();
    succeeds(&mut replay(folder.path(), COUPLE, "--trace t.jsonl --trace-players Zoë"));
    let trace = fs::read_to_string(folder.path().join("t.jsonl")).unwrap();
    assert_eq!(trace.lines().count(), 8 * 90 + 1);
    let last: Value = serde_json::from_str(trace.lines().last().unwrap()).unwrap();
    assert_eq!(last["players"].as_object().unwrap().keys().collect::<Vec<_>>(), ["Zoë"]);
    assert_eq!(last["players"]["Zoë"]["shown"]["leftPalm"].as_array().unwrap().len(), 7);
}

#[test]
fn a_scene_saved_on_windows_in_other_letter_case_plays_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let saved = COUPLE
        .replace("hand = \"left\"", "Hand = \"LEFT\"")
        .replace("rightHand", "RightHand")
        .replace('\n', "\r\n\r\n");
    let [clean, saved] = [COUPLE, &format!("\u{feff}{saved}")]
        .map(|scene| succeeds(&mut replay(folder.path(), scene, "--json")));
    assert_eq!(clean, saved);
}

#[test]
fn a_wrong_scene_gets_one_message_with_its_line() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("empty.bvh"), "").unwrap();
    for (right, wrong, message) in [
        ("name = \"Zoë\"", "nmae = \"Zoë\"", ":4: unknown key \"nmae\"; did you mean \"name\"?"),
        (
            "player = \"Zoë\"",
            "player = \"Zoe\"",
            ":12: unknown player \"Zoe\"; did you mean \"Zoë\"?",
        ),
        (".leftHand", ".leftHnad", ":21: unknown bone \"leftHnad\"; did you mean \"leftHand\"?"),
        ("\"left\"", "\"third\"", ":13: unknown hand \"third\"; expected one of left, right"),
        ("from = 1", "from = nan", ":15: \"from\" must be from 0 to"),
        ("to = 8", "to = 0.5", ":16: \"to\" must be from 1 to"),
        ("to = 8", "", ":11: \"to\" is missing"),
        ("to = 8", "to = \"late\"", ":16: \"to\" is wrong"),
        ("to = 8", "to = 8\nslide = [1,5, 2]", ":17: \"slide\" must be two numbers, not 3"),
        ("to = 8", "to = 8\nduration = 9", ":17: \"duration\" belongs above the first table"),
        (
            "dance = \"lead\"",
            "position = [0, 0, 0,4]",
            ":5: \"position\" must be three numbers, not 4",
        ),
        ("[[hold]]", "[[hold]", ":11: "),
        ("duration = 8", "version = 2", ":1: \"version\" is newer"),
        ("dance = \"lead\"", "motion = \"gone.bvh\"", ":5: gone.bvh: "),
        ("dance = \"lead\"", "motion = \"empty.bvh\"", ":5: empty.bvh:1: the file is empty"),
        ("<b></script>.rightHand", "Zoë.rightHand", ":14: \"target\" is the holder's own body"),
    ] {
        let said = fails(1, &mut replay(folder.path(), &COUPLE.replacen(right, wrong, 1), ""));
        assert!(said.starts_with(&format!("error: my scene.toml{message}")), "{said}");
        assert_eq!(said.lines().count(), 1, "{said}");
    }
}

#[test]
fn a_windows_path_gets_a_hint_and_an_accent_matches_in_either_unicode_form() {
    let folder = tempfile::tempdir().unwrap();
    for motion in [r#"motion = "C:\Users\a.bvh""#, r#"motion = "clips\new.bvh""#] {
        let scene = COUPLE.replacen("dance = \"lead\"", motion, 1);
        let said = fails(1, &mut replay(folder.path(), &scene, ""));
        assert!(said.contains("backslash") && said.lines().count() == 1, "{said}");
    }
    let scene = COUPLE.replacen("player = \"Zoë\"", "player = \"Zoe\u{308}\"", 1);
    assert_ne!(scene, COUPLE);
    succeeds(&mut replay(folder.path(), &scene, ""));
}

#[test]
fn wrong_usage_exits_with_2_and_an_unwritable_file_with_1() {
    let folder = tempfile::tempdir().unwrap();
    assert!(fails(2, &mut replay(folder.path(), COUPLE, "--loss 101")).contains("from 0 to 100"));
    assert!(
        fails(1, &mut replay(folder.path(), COUPLE, "--trace no/t.jsonl"))
            .contains("cannot write no/t.jsonl")
    );
}

#[test]
fn two_outputs_may_not_share_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let said = fails(1, &mut replay(folder.path(), COUPLE, "--trace out --report out"));
    assert!(said.contains("out is named twice"), "{said}");
}

#[test]
#[cfg(unix)]
fn a_report_is_written_through_a_link() {
    let folder = tempfile::tempdir().unwrap();
    let [target, link] = ["target.html", "link.html"].map(|name| folder.path().join(name));
    fs::write(&target, "").unwrap();
    std::os::unix::fs::symlink(&target, &link).unwrap();
    succeeds(&mut replay(folder.path(), COUPLE, "--report link.html"));
    assert!(link.is_symlink() && target.metadata().unwrap().len() > 0);
}

#[test]
#[ignore = "needs Chromium, and Python with playwright"]
fn the_report_works_in_chromium() {
    let folder = tempfile::tempdir().unwrap();
    succeeds(&mut replay(folder.path(), COUPLE, "--latency 500 --report out.html"));
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/browser.py");
    succeeds(python(script).arg(folder.path().join("out.html")).arg("my scene.toml"));
}

#[test]
fn a_replay_in_which_nothing_is_held_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let players = r#"duration = 2
player = [{name = "a"}, {name = "b", position = [0, 0, 3]}]"#;
    let said = |hold: &str| {
        let hold = format!(r#"hold = [{{player = "a", hand = "left", {hold}}}]"#);
        succeeds(&mut replay(folder.path(), &format!("{players}\n{hold}"), ""))
    };
    assert!(succeeds(&mut replay(folder.path(), players, "")).contains("has no [[hold]]"));
    assert!(said("from = 3, to = 4").contains("ends before its first hold"));
    assert!(said("from = 0, to = 2").contains("no hand closed near"));
    assert!(said("from = 1, to = 1.3, target = 'b.head'").contains("none lasts so long"));
    assert!(!said("from = 0, to = 2, target = 'b.head'").contains("No hold"));
}
