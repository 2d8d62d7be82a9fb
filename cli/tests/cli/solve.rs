//! `trackers` and `solve`.

use std::fs;
use std::path::{Path, PathBuf};

use handfast::avatars::{Avatar, Clip, MotionWriter, Options};
use handfast::ik::{Bone, Pose, glam::Vec3};
use handfast::scene::Scene;
use handfast::sim::{FRAME_RATE, Link, Replay};
use serde_json::Value;

use crate::support::{fails, handfast, score, shared, succeeds};

/// Writes the first seconds of the built-in dance as a clip.
pub fn dance_in(folder: &Path) -> PathBuf {
    let path = folder.join("dance.bvh");
    let mut writer = MotionWriter::create(&path, &Avatar::mannequin(), FRAME_RATE.recip()).unwrap();
    let mut replay = Replay::new(&Scene::demo(), Link::default(), &Default::default());
    while replay.step().is_some_and(|now| now <= 3.0) {
        let (_, lead) = replay.screens().next().unwrap();
        writer.push(lead.player(lead.id()).unwrap().base).unwrap();
    }
    writer.finish().unwrap();
    path
}

/// One frame of a trace: its time, and where each of [`Bone::ALL`] is.
pub type Frame = (f64, [Vec3; Bone::COUNT]);

/// The whole lines of a trace of one performer.
pub fn frames(trace: &Path) -> Vec<Frame> {
    let frame = |line: Value| {
        let bones = &line["players"]["performer"]["shown"];
        let place = |bone: Bone| {
            Vec3::from([0, 1, 2].map(|axis| bones[bone.name()][axis].as_f64().unwrap() as f32))
        };
        (line["t"].as_f64().unwrap(), Bone::ALL.map(place))
    };
    fs::read_to_string(trace)
        .unwrap()
        .lines()
        .map_while(|line| serde_json::from_str(line).ok())
        .map(frame)
        .collect()
}

/// The mean distance between the joints of two bodies, in metres.
pub fn apart(a: &[Vec3; Bone::COUNT], b: &[Vec3; Bone::COUNT]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a.distance(*b)).sum::<f32>() / Bone::COUNT as f32
}

fn joints(pose: &Pose) -> [Vec3; Bone::COUNT] {
    Bone::ALL.map(|bone| pose[bone].position)
}

/// Makes a take of `clip` with these `options`, and solves it on the clip's skeleton in this `mode`.
pub fn solved(clip: &Path, options: &str, scale: &str, mode: &[&str], trace: &Path) {
    let take = trace.with_extension("take");
    succeeds(
        handfast()
            .arg("trackers")
            .arg(clip)
            .args(options.split(' '))
            .args(["--scale", scale, "-o"])
            .arg(&take),
    );
    succeeds(
        handfast()
            .arg("solve")
            .arg(&take)
            .args(mode)
            .args(["--scale", scale, "--avatar"])
            .arg(clip)
            .arg("--trace")
            .arg(trace),
    );
}

#[test]
fn shaking_trackers_that_drop_out_calibrate_and_follow_the_clip() {
    let folder = tempfile::tempdir().unwrap();
    let (path, trace) = (dance_in(folder.path()), folder.path().join("trace.jsonl"));
    solved(&path, "--points 11 --mounted --noise 1 --dropouts 2 --seed 3", "1", &[], &trace);
    let (clip, frames) = (Clip::open(&path, &Options::default()).unwrap(), frames(&trace));
    assert_eq!(frames.len(), clip.frames());
    let error: f32 =
        frames.iter().map(|(time, solved)| apart(solved, &joints(&clip.pose_at(*time)))).sum();
    assert!(error / (frames.len() as f32) < 0.015, "{error} m over {} frames", frames.len());
}

#[test]
fn the_solve_does_not_look_ahead_and_its_files_hold_the_traced_motion() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| succeeds(handfast().current_dir(&folder).args(line.split(' ')));
    let file = |name| folder.path().join(name);
    dance_in(folder.path());
    run("trackers dance.bvh --points 3 -o whole.jsonl");
    let take = fs::read(file("whole.jsonl")).unwrap();
    fs::write(file("torn.jsonl"), &take[..take.len() / 2]).unwrap();
    run(
        "solve whole.jsonl --trace whole.trace -o a.bvh -o a.vrma -o a.glb --clip dance.bvh --report a.html",
    );
    run("solve torn.jsonl --trace torn.trace --avatar dance.bvh");

    let (whole, torn) = (frames(&file("whole.trace")), frames(&file("torn.trace")));
    assert!(torn.len() > 100 && whole.starts_with(&torn));
    for name in ["a.bvh", "a.vrma", "a.glb"] {
        let clip = Clip::open(file(name), &Options::default()).unwrap();
        assert!(
            whole.iter().all(|(time, solved)| apart(solved, &joints(&clip.pose_at(*time))) < 0.002),
            "{name}"
        );
    }
    assert!(fs::read_to_string(file("a.html")).unwrap().contains("from the capture"));
}

#[test]
fn a_bad_take_is_named_and_costs_no_older_file() {
    let folder = tempfile::tempdir().unwrap();
    let fail =
        |code, line: &str| fails(code, handfast().current_dir(&folder).args(line.split(' ')));
    dance_in(folder.path());
    succeeds(
        handfast()
            .current_dir(&folder)
            .args("trackers dance.bvh --points 6 -o take.jsonl".split(' ')),
    );
    succeeds(handfast().current_dir(&folder).args(["solve", "take.jsonl", "-o", "old.bvh"]));
    let take = fs::read_to_string(folder.path().join("take.jsonl")).unwrap();
    fs::write(
        folder.path().join("take.jsonl"),
        take + "{\"t\": 9, \"trackers\": {\"leftFot\": null}}\n",
    )
    .unwrap();
    let before = fs::read(folder.path().join("old.bvh")).unwrap();

    let error = fail(1, "solve take.jsonl -o old.bvh --trace trace.jsonl");
    assert!(error.contains("take.jsonl: line 273") && error.contains("\"leftFoot\"?"), "{error}");
    assert!(fail(1, "solve dance.bvh").contains("dance.bvh: not a take"));
    assert!(fail(2, "trackers dance.bvh --points 3 -o new.bvh").contains("writes a take"));
    assert!(fail(1, "retarget take.jsonl --avatar dance.bvh -o a.bvh").contains("is a take"));
    assert!(fail(1, "trackers dance.bvh --points 3 --start-frame 999 -o x").contains("271 frames"));
    assert!(fail(2, "solve take.jsonl -o dance.fbx").contains(".vrma"));
    assert_eq!(fs::read(folder.path().join("old.bvh")).unwrap(), before);
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
}

#[test]
fn no_output_replaces_a_recording_or_a_file_of_another_kind() {
    let folder = tempfile::tempdir().unwrap();
    let command = |line: &str| {
        let mut command = handfast();
        command.current_dir(&folder).args(line.split(' '));
        command
    };
    let recording = fs::read(dance_in(folder.path())).unwrap();
    fs::write(folder.path().join("a.toml"), "duration = 0.1\nplayer = [{ name = 'a' }]").unwrap();
    succeeds(&mut command("trackers dance.bvh --points 3 -o take.jsonl"));
    for line in [
        "solve take.jsonl -o",
        "solve take.jsonl --trace",
        "solve take.jsonl --report",
        "replay a.toml --trace",
        "replay a.toml --report",
        "demo --report",
        "capture --trace",
        "bot ws://127.0.0.1:1/room a.toml --player a --trace",
    ] {
        let error = fails(1, &mut command(&format!("{line} dance.bvh")));
        assert!(error.contains("dance.bvh exists"), "{line}: {error}");
        assert!(fs::read(folder.path().join("dance.bvh")).unwrap() == recording, "{line}");
    }
    for _ in 0..2 {
        succeeds(&mut command(
            "solve take.jsonl -o a.bvh -o a.vrma --trace a.jsonl --report a.html",
        ));
        succeeds(&mut command("replay a.toml --trace a.jsonl --report a.html"));
    }
}

#[test]
fn trackers_replaces_only_its_own_takes() {
    let folder = tempfile::tempdir().unwrap();
    let (clip, file) = (dance_in(folder.path()), |name| folder.path().join(name));
    let simulate = |name| {
        let mut command = handfast();
        command.arg("trackers").arg(&clip).args(["--points", "3", "-o"]).arg(file(name));
        command
    };
    succeeds(&mut simulate("own.jsonl"));
    succeeds(&mut simulate("own.jsonl"));
    let take = fs::read_to_string(file("own.jsonl")).unwrap();
    fs::write(file("recorded.jsonl"), take.replace(r#", "simulated": true"#, "")).unwrap();
    fs::copy(&clip, file("other.txt")).unwrap();
    for name in ["recorded.jsonl", "other.txt"] {
        let before = fs::read(file(name)).unwrap();
        assert!(fails(1, &mut simulate(name)).contains(name));
        assert_eq!(fs::read(file(name)).unwrap(), before);
    }
    succeeds(simulate("recorded.jsonl").arg("--force"));
    assert!(fails(1, simulate("other.txt").arg("--force")).contains("is not a take"));
}

#[test]
#[cfg(target_os = "linux")]
fn outputs_keep_their_mode_and_a_failed_solve_names_its_file_and_leaves_no_draft() {
    use std::os::unix::fs::PermissionsExt;
    use std::process::{Command, Stdio};

    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| succeeds(handfast().current_dir(&folder).args(line.split(' ')));
    let (solve, names) = ("solve take.jsonl -o a.bvh --trace trace", ["a.bvh", "trace"]);
    dance_in(folder.path());
    run("trackers dance.bvh --points 11 -o take.jsonl");
    run(solve);
    let files = names.map(|name| folder.path().join(name));
    files
        .iter()
        .for_each(|file| fs::set_permissions(file, PermissionsExt::from_mode(0o600)).unwrap());
    run(solve);
    assert!(
        files.iter().all(|file| file.metadata().unwrap().permissions().mode() & 0o777 == 0o600)
    );
    let before = files.each_ref().map(|file| fs::read(file).unwrap());

    for (option, name) in ["-o", "--trace"].into_iter().zip(names) {
        let mut limited = Command::new("sh");
        limited.args(["-c", r#"trap '' XFSZ; ulimit -f 20; exec "$@""#, "sh"]);
        limited.arg(handfast().get_program()).args(["solve", "take.jsonl", option, name]);
        let error = fails(1, limited.current_dir(&folder));
        assert!(error.contains(&format!(" {name}: File too large")), "{error}");
    }

    // A pipe holds less than the take, so the solve is under way when this write returns.
    let mut command = handfast();
    command.current_dir(&folder).args(solve.replace("take.jsonl", "/dev/stdin").split(' '));
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut take = fs::File::open(folder.path().join("take.jsonl")).unwrap();
    assert!(std::io::copy(&mut take, child.stdin.as_mut().unwrap()).unwrap() > 1 << 16);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 4);
    assert_eq!(files.map(|file| fs::read(file).unwrap()), before);
}

/// The clips in a folder of the test data, each with its metres per unit.
pub fn clips(folder: &str) -> Vec<(PathBuf, f32)> {
    let files = shared(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut clips: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|it| it == "bvh")).collect();
    clips.sort();
    let scaled = |clip: PathBuf| {
        let is_in_inches = fs::read_to_string(&clip).unwrap().contains("LHipJoint");
        (clip, if is_in_inches { 0.056444 } else { 0.01 })
    };
    clips.into_iter().map(scaled).collect()
}

/// The independent scorer's figures for `clips`, solved from takes made with these `options`.
pub fn body_score(clips: &[(PathBuf, f32)], options: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let pairs = clips.iter().enumerate().flat_map(|(seed, (clip, scale))| {
        let trace = folder.path().join(format!("{seed}.jsonl"));
        let options = format!("{options} --start-frame 10 --seed {seed}");
        solved(clip, &options, &scale.to_string(), &[], &trace);
        [clip.clone(), trace]
    });
    score("body.py", pairs)
}

#[test]
#[ignore = "needs the test data and numpy"]
fn randomly_mounted_trackers_score_like_ideal_ones() {
    let clips = clips("data/solo");
    for points in [3, 6, 11] {
        let [ideal, mounted] = ["", " --mounted"].map(|mounting| {
            body_score(&clips, &format!("--points {points}{mounting}"))["joints_cm"]
                .as_f64()
                .unwrap()
        });
        println!("{points} points: {ideal} cm ideal, {mounted} cm mounted");
        assert!(mounted <= ideal + 0.5);
    }
}
