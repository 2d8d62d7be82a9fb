//! `handfast inspect` and `handfast retarget`.

use std::fs;
use std::path::{Path, PathBuf};

use handfast::avatars::{Avatar, Clip, MotionWriter, Options};
use handfast::ik::Pose;
use serde_json::{Value, json};

use crate::support::{fails, handfast, succeeds};

fn mannequin(folder: &Path, name: &str) -> PathBuf {
    let (path, avatar) = (folder.join(name), Avatar::mannequin());
    let mut writer = MotionWriter::create(&path, &avatar, 0.1).unwrap();
    (0..11).for_each(|_| writer.push(&Pose::rest(avatar.skeleton())).unwrap());
    writer.finish().unwrap();
    path
}

#[test]
fn json_has_the_height_and_each_bone_in_the_t_pose() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.bvh", "a.vrma", "a.glb"] {
        let file = mannequin(folder.path(), name);
        let found = succeeds(handfast().args(["inspect", "--json"]).arg(file));
        let found: Value = serde_json::from_str(&found).unwrap();
        assert!((found["height"].as_f64().unwrap() - 1.73).abs() < 0.03, "{name}: {found}");
        assert_eq!(found["bones"]["leftHand"]["node"], json!("leftHand"));
        let rest: [f32; 7] =
            serde_json::from_value(found["bones"]["leftHand"]["rest"].clone()).unwrap();
        let expected = [0.72, 1.4, -0.015, 0.0, 0.0, 0.0, 1.0];
        assert!(rest.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.02), "{name}: {rest:?}");
    }
}

#[test]
fn a_warning_is_explained_and_a_mapping_file_settles_it() {
    let folder = tempfile::tempdir().unwrap();
    let file = mannequin(folder.path(), "a.bvh");
    fs::write(&file, fs::read_to_string(&file).unwrap().replace("JOINT head", "JOINT Kopf"))
        .unwrap();
    let text = succeeds(handfast().arg("inspect").arg(&file));
    for words in ["11 frames at 10 Hz", "Kopf", "found by shape, not by name: head", "a.bones.toml"]
    {
        assert!(text.contains(words), "{text}");
    }
    fs::write(folder.path().join("a.bones.toml"), "head = \"Kopf\"").unwrap();
    assert!(!succeeds(handfast().arg("inspect").arg(&file)).contains("Warning"));
}

#[test]
fn what_cannot_be_drawn_is_said_in_a_sentence() {
    let folder = tempfile::tempdir().unwrap();
    let file = mannequin(folder.path(), "a.glb");
    assert!(!succeeds(handfast().arg("inspect").arg(&file)).contains("Unwearable"));
    // The JSON ends in spaces, which leave room for another key.
    let (mut glb, key) =
        (fs::read(&file).unwrap(), br#","extensionsRequired":["KHR_texture_basisu"]}"#);
    let end = glb.windows(4).position(|bytes| bytes == b"]}  ").unwrap() + 1;
    glb[end..][..key.len()].copy_from_slice(key);
    fs::write(&file, glb).unwrap();
    let text = succeeds(handfast().arg("inspect").arg(&file));
    assert!(text.contains("it cannot be drawn: it needs KTX2 textures"), "{text}");
}

#[test]
fn what_is_no_humanoid_is_refused_with_the_bones_it_lacks() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("box.gltf");
    fs::write(&file, r#"{"nodes": [{"name": "Cube"}]}"#).unwrap();
    let error = fails(1, handfast().arg("inspect").arg(file));
    assert!(error.contains("box.gltf: not a humanoid: it lacks hips, spine, head"), "{error}");
}

fn retarget(clip: &Path, avatar: &Path, output: &Path) -> std::process::Command {
    let mut command = handfast();
    command.arg("retarget").arg(clip).arg("--avatar").arg(avatar).arg("-o").arg(output);
    command
}

#[test]
fn retarget_cuts_a_clip_and_replaces_only_its_own_output() {
    let folder = tempfile::tempdir().unwrap();
    let [clip, avatar] = ["clip.bvh", "avatar.glb"].map(|name| mannequin(folder.path(), name));
    for name in ["out.bvh", "out.vrma", "out.glb"] {
        let output = folder.path().join(name);
        succeeds(&mut retarget(&clip, &avatar, &output));
        succeeds(
            retarget(&clip, &avatar, &output)
                .args(["--from", "0.2", "--to", "0.5", "--root", "in-place"]),
        );
        let error = fails(1, retarget(&clip, &avatar, &output).args(["--from", "7"]));
        assert!(error.contains("clip.bvh: no frame is left from 7 s on"), "{error}");
        let seconds = Clip::open(&output, &Options::default()).unwrap().duration();
        assert!((seconds - 0.3).abs() < 1e-3, "{name} lasts {seconds} s");
    }
    let [recording, model] =
        ["recording.bvh", "model.glb"].map(|name| mannequin(folder.path(), name));
    for output in [&recording, &model, &clip, &avatar, &folder.path().join("avatar.bones.toml")] {
        let before = fs::read(output).ok();
        let error = fails(1, &mut retarget(&clip, &avatar, output));
        assert!(error.contains("left alone") || error.contains("named twice"), "{error}");
        assert_eq!(fs::read(output).ok(), before);
    }
}

#[test]
fn a_take_is_described_and_is_not_mistaken_for_a_clip() {
    let folder = tempfile::tempdir().unwrap();
    let (clip, take) = (mannequin(folder.path(), "a.bvh"), folder.path().join("a.jsonl"));
    succeeds(handfast().arg("trackers").arg(&clip).args(["--points", "3", "-o"]).arg(&take));
    let text = succeeds(handfast().arg("inspect").arg(&take));
    assert!(text.contains("1.0 s") && text.contains("head, leftHand, rightHand"), "{text}");
    let with_lead_in = ["--points", "3", "--mounted", "-o"];
    succeeds(handfast().arg("trackers").arg(&clip).args(with_lead_in).arg(&take));
    assert!(succeeds(handfast().arg("inspect").arg(&take)).contains(" 1.0 s"));
    let error = fails(1, &mut retarget(&take, &clip, &folder.path().join("b.bvh")));
    assert!(error.contains("a.jsonl: this is a take of trackers"), "{error}");
}

#[test]
fn a_take_in_other_units_is_refused_even_with_a_head_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.jsonl");
    let inspect = |height: f64, step: f64| {
        let head = json!({"head": [0, height, 0, 0, 0, 0, 1]});
        let line = |frame| format!("{}\n", json!({"t": f64::from(frame) * step, "trackers": head}));
        let header = json!({"format": "handfast-take", "version": 1});
        fs::write(&path, format!("{header}\n{}", String::from_iter((0..30).map(line)))).unwrap();
        let mut command = handfast();
        command.arg("inspect").arg(&path);
        command
    };
    succeeds(&mut inspect(3.75, 0.011));
    assert!(fails(1, &mut inspect(155.0, 0.011)).contains("not in metres"));
    assert!(fails(1, &mut inspect(1.55, 11.0)).contains("not in seconds"));
}

#[test]
fn every_command_that_plays_a_clip_chooses_its_animation_and_warns() {
    let folder = tempfile::tempdir().unwrap();
    let file = mannequin(folder.path(), "a.glb");
    let name = Avatar::open(&file, &Options::default()).unwrap().animations()[0].to_uppercase();
    let mut bytes = fs::read(&file).unwrap();
    let head = bytes.windows(13).position(|it| it == br#""name":"head""#).unwrap();
    bytes[head + 8..][..4].copy_from_slice(b"Kopf");
    fs::write(&file, bytes).unwrap();
    for command in [
        "inspect a.glb --animation NAME",
        "trackers a.glb --animation NAME --points 3 -o a.jsonl",
        "solve a.jsonl --clip a.glb --animation NAME",
        "retarget a.glb --animation NAME --avatar a.glb -o b.bvh",
        "replay a.toml",
    ] {
        for (animation, words) in [(&name[..], "by shape"), ("Jig", "no animation is called")] {
            let scene =
                format!("[[player]]\nname = 'a'\nmotion = 'a.glb'\nanimation = '{animation}'");
            fs::write(folder.path().join("a.toml"), scene).unwrap();
            let arguments = command.split(' ').map(|word| word.replace("NAME", animation));
            let output = handfast().args(arguments).current_dir(&folder).output().unwrap();
            let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert_eq!(output.status.success(), animation == name, "{command}: {said}");
            assert!(said.contains(words), "{command}: {said}");
        }
    }
}
