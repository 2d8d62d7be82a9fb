//! Avatars and motion, read and written through the public interface.

mod budget;
mod bvh;
mod conventions;
mod counterparts;
mod data;
mod evidence;
mod export;
mod figure;
mod files;
mod gltf;
mod licence;
mod mapping;
mod retarget;
mod rigs;

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use glam::{Quat, Vec3};
use handfast_avatars::{Avatar, Clip, Error, MotionWriter, Options};
use handfast_ik::{Bone, Pose, Skeleton};
use serde_json::Value;

const FRAME_TIME: f64 = 1.0 / 30.0;

fn load(gltf: &Value) -> Result<Avatar, Error> {
    Avatar::from_bytes("test.gltf", gltf.to_string().as_bytes(), &Options::default())
}

/// Adds a buffer in a data URI, and gives its index.
fn add_buffer(gltf: &mut Value, bytes: &[u8]) -> usize {
    let uri = format!(
        "data:;base64,{}",
        base64::Engine::encode(&base64::prelude::BASE64_STANDARD, bytes)
    );
    let buffers = gltf["buffers"].as_array_mut().unwrap();
    buffers.push(serde_json::json!({"byteLength": bytes.len(), "uri": uri}));
    buffers.len() - 1
}

fn random_turn(random: &mut fastrand::Rng, most: f32) -> Quat {
    Quat::from_scaled_axis(Vec3::from([(); 3].map(|()| (2.0 * random.f32() - 1.0) * most)))
}

/// A pose with every bone that the skeleton has turned at random.
fn contortion(skeleton: &Skeleton, seed: u64) -> Pose {
    let mut random = fastrand::Rng::with_seed(seed);
    let turns = Bone::ALL.map(|bone| (bone, random_turn(&mut random, 0.8)));
    let local = turns.map(|(bone, turn)| if skeleton.has(bone) { turn } else { Quat::IDENTITY });
    Pose::from_local(skeleton, Vec3::new(random.f32(), 1.0, -2.0), &local)
}

fn write(path: &Path, avatar: &Avatar, poses: &[Pose]) {
    let mut writer = MotionWriter::create(path, avatar, FRAME_TIME).unwrap();
    poses.iter().for_each(|pose| writer.push(pose).unwrap());
    writer.finish().unwrap();
}

fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values: Vec<f32> = values.collect();
    values.sort_by(f32::total_cmp);
    values[values.len() / 2]
}

/// The speed of the slower ankle in each frame, in m/s.
fn stance_speeds(clip: &Clip) -> impl Iterator<Item = f32> {
    clip.poses().zip(clip.poses().skip(1)).map(|(before, after)| {
        let step = |foot: Bone| after[foot].position.distance(before[foot].position);
        step(Bone::LeftFoot).min(step(Bone::RightFoot)) / clip.frame_time() as f32
    })
}

fn slide(clip: &Clip) -> f32 {
    median(stance_speeds(clip))
}

/// The files of a folder of the test data that hold a body.
fn shared(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data").join(folder);
    let entries = folder.read_dir().unwrap_or_else(|_| panic!("this test needs {folder:?}"));
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|kind| kind != "toml" && kind != "bin"));
    assert!(!files.is_empty(), "{folder:?} is empty");
    files.sort();
    files
}

#[track_caller]
fn assert_near(found: Vec3, expected: Vec3, within: f32, what: impl Debug) {
    assert!(found.distance(expected) <= within, "{what:?} is at {found}, not {expected}");
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, words: &str) {
    let Err(error) = result else { panic!("accepted, but expected {words:?}") };
    assert!(error.to_string().contains(words), "{error}\ndoes not say {words:?}");
}
