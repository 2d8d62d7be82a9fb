//! What we write, as other people's programs read it. Their scripts are in `tests/counterparts`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use glam::Vec3;
use handfast_avatars::{Avatar, Clip, Options, Retarget};
use handfast_ik::{Bone, Pose};
use serde::de::DeserializeOwned;

use crate::{contortion, shared, write};

/// By frame, where each named joint is.
type Frames = Vec<BTreeMap<String, Vec3>>;

struct Export {
    file: PathBuf,
    source: PathBuf,
    avatar: Avatar,
    poses: Vec<Pose>,
}

/// A real dance and some contortions, on every avatar and on the dancer's own skeleton.
fn export(folder: &Path, extension: &str) -> Vec<Export> {
    let dance = shared("duets").remove(0);
    let clip = Clip::open(&dance, &Options::default()).unwrap();
    let export = |source: PathBuf| {
        let avatar = Avatar::open(&source, &Options::default()).unwrap();
        let retarget = Retarget::new(clip.skeleton(), avatar.skeleton());
        let danced = (0..32).map(|step| retarget.apply(&clip.pose_at(0.5 * f64::from(step))));
        let poses: Vec<_> =
            danced.chain((0..8).map(|seed| contortion(avatar.skeleton(), seed))).collect();
        let file = folder.join(source.file_name().unwrap()).with_extension(extension);
        write(&file, &avatar, &poses);
        Export { file, source, avatar, poses }
    };
    shared("avatars").into_iter().chain([dance]).map(export).collect()
}

/// Runs a script that prints a JSON array with one item for each file.
fn run<'a, T: DeserializeOwned>(
    program: &str,
    script: &str,
    files: impl Iterator<Item = &'a PathBuf>,
) -> Vec<T> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/counterparts").join(script);
    let output = Command::new(program).arg(script).args(files).output().expect(program);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn assert_within_2_mm(reader: &str, exports: &[Export], read: &[Frames]) {
    assert_eq!(read.len(), exports.len());
    let mut worst = 0.0_f32;
    for (Export { file, avatar, poses, .. }, frames) in exports.iter().zip(read) {
        assert_eq!(frames.len(), poses.len());
        for (pose, joints) in poses.iter().zip(frames) {
            for bone in Bone::ALL.into_iter().filter(|&bone| avatar.skeleton().has(bone)) {
                let error = joints[bone.name()].distance(pose[bone].position);
                assert!(error < 0.002, "{file:?}: {bone} is {error} m off");
                worst = worst.max(error);
            }
        }
    }
    println!("{reader}: the worst joint is {:.3} mm off", 1000.0 * worst);
}

#[test]
#[ignore = "needs the test data, and bvhio from pip"]
fn bvhio_reads_our_bvh() {
    let folder = tempfile::tempdir().unwrap();
    let exports = export(folder.path(), "bvh");
    let read = run("python3", "read_bvh.py", exports.iter().map(|export| &export.file));
    assert_within_2_mm("bvhio", &exports, &read);
}

#[test]
#[ignore = "needs the test data, and `npm install` in tests/counterparts"]
fn three_vrm_plays_our_vrma_on_the_avatar() {
    let folder = tempfile::tempdir().unwrap();
    let mut exports = export(folder.path(), "vrma");
    exports.retain(|export| export.source.extension().is_some_and(|kind| kind == "vrm"));
    assert!(exports.len() >= 4);
    let pairs = exports.iter().flat_map(|export| [&export.source, &export.file]);
    assert_within_2_mm("three-vrm", &exports, &run("node", "play_vrma.js", pairs));
}

#[test]
#[ignore = "needs the test data, and `npm install` in tests/counterparts"]
fn the_validator_finds_no_errors() {
    let folder = tempfile::tempdir().unwrap();
    for extension in ["vrma", "glb"] {
        let exports = export(folder.path(), extension);
        let errors: Vec<Vec<String>> = run("node", "validate.js", exports.iter().map(|e| &e.file));
        assert_eq!(errors.len(), exports.len());
        let failed = exports.iter().map(|e| &e.file).zip(errors).filter(|(_, e)| !e.is_empty());
        assert_eq!(failed.collect::<Vec<_>>(), []);
    }
}
