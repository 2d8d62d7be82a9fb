//! Motion that is written, and read back.

use std::fs;

use glam::Vec3;
use handfast_avatars::{Avatar, Clip, MotionWriter, Options, limits};
use handfast_ik::{Bone, Isometry, Pose};

use crate::figure::Figure;
use crate::{FRAME_TIME, assert_near, assert_refused, contortion, load, write};

const FILES: [&str; 3] = ["a.bvh", "a.VRMA", "a.glb"];

#[test]
fn every_format_reads_back_as_it_was_written() {
    let folder = tempfile::tempdir().unwrap();
    let odd = Figure::new().without("upperChest").in_a_pose().with_odd_axes();
    for avatar in [Avatar::mannequin(), load(&odd.gltf()).unwrap()] {
        let poses: Vec<Pose> = (0..100).map(|seed| contortion(avatar.skeleton(), seed)).collect();
        for file in FILES.map(|name| folder.path().join(name)) {
            write(&file, &avatar, &poses);
            let clip = Clip::open(&file, &Options::default()).unwrap();
            assert_eq!(clip.frames(), poses.len());
            for (frame, pose) in poses.iter().enumerate() {
                let read = clip.pose_at(frame as f64 * FRAME_TIME);
                for bone in Bone::ALL {
                    assert_near(read[bone].position, pose[bone].position, 1e-3, (&file, bone));
                }
            }
        }
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), FILES.len());
}

#[test]
fn a_motion_too_long_to_read_back_goes_on_in_another_file() {
    // With the most nodes that a file may have, the limit is 10,000 frames.
    let mut gltf = Figure::new().gltf();
    gltf["nodes"].as_array_mut().unwrap().resize(limits::NODES, serde_json::json!({}));
    let (folder, avatar) = (tempfile::tempdir().unwrap(), load(&gltf).unwrap());
    let file = |name| folder.path().join(name);
    fs::write(file("a.2.glb"), "someone else's").unwrap();
    write(&file("a.glb"), &avatar, &vec![Pose::rest(avatar.skeleton()); 10_007]);
    let frames = |name| Clip::open(file(name), &Options::default()).unwrap().frames();
    assert_eq!([frames("a.glb"), frames("a.3.glb")], [10_000, 7]);
    assert_eq!(fs::read(file("a.2.glb")).unwrap(), b"someone else's");
}

#[test]
fn fingers_survive_every_format() {
    let (folder, avatar) = (tempfile::tempdir().unwrap(), Avatar::mannequin());
    let mut pose = Pose::rest(avatar.skeleton());
    pose.fingers[0].curl = [0.9, 0.0, 0.3, 0.6, 1.0];
    for file in FILES.map(|name| folder.path().join(name)) {
        write(&file, &avatar, std::slice::from_ref(&pose));
        let read = Clip::open(&file, &Options::default()).unwrap().pose_at(0.0);
        for (read, written) in read.fingers[0].curl.into_iter().zip(pose.fingers[0].curl) {
            assert!((read - written).abs() < 0.02, "{file:?}: {read} is not {written}");
        }
    }
}

/// The last key of the translation of the node with this name, in a GLB.
fn last_translation(file: &std::path::Path, name: &str) -> Vec3 {
    let avatar = Avatar::open(file, &Options::default()).unwrap();
    let contents = avatar.model().unwrap().contents().unwrap();
    let (nodes, animation) = (&contents.json()["nodes"], &contents.json()["animations"][0]);
    let index = |value: &serde_json::Value| value.as_u64().unwrap() as usize;
    let channel = animation["channels"].as_array().unwrap().iter().find(|channel| {
        let target = &channel["target"];
        target["path"] == "translation" && nodes[index(&target["node"])]["name"] == name
    });
    let output = index(&animation["samplers"][index(&channel.unwrap()["sampler"])]["output"]);
    Vec3::from(*contents.numbers(output, 3).unwrap().last_chunk().unwrap())
}

#[test]
fn a_root_bone_carries_the_travel() {
    let folder = tempfile::tempdir().unwrap();
    let (file, avatar) =
        (folder.path().join("a.glb"), load(&Figure::new().with_root("Root").gltf()).unwrap());
    let mut pose = Pose::rest(avatar.skeleton());
    pose.transform(Isometry::at(Vec3::new(1.0, 0.2, 3.0)));
    write(&file, &avatar, std::slice::from_ref(&pose));
    assert_near(last_translation(&file, "Root"), Vec3::new(1.0, 0.0, 3.0), 1e-4, "the root");
    assert_near(last_translation(&file, "hips").with_y(0.0), Vec3::ZERO, 1e-4, "the hips");
    let read = Clip::open(&file, &Options::default()).unwrap().pose_at(0.0);
    assert_near(read[Bone::Head].position, pose[Bone::Head].position, 1e-4, "the head");
}

#[test]
fn props_are_written_beside_the_body() {
    let (folder, avatar) = (tempfile::tempdir().unwrap(), Avatar::mannequin());
    let (pose, prop) = (Pose::rest(avatar.skeleton()), Vec3::new(0.5, 1.5, 2.0));
    for file in FILES.map(|name| folder.path().join(name)) {
        let writer = MotionWriter::create(&file, &avatar, FRAME_TIME).unwrap();
        let mut writer = writer.with_props(&["left hand"]).unwrap();
        assert_refused(writer.push(&pose), "expected 1 props");
        writer.push_with_props(&pose, &[Isometry::at(prop)]).unwrap();
        writer.finish().unwrap();
        let read = Clip::open(&file, &Options::default()).unwrap().pose_at(0.0);
        assert_near(read[Bone::LeftHand].position, pose[Bone::LeftHand].position, 1e-3, &file);
    }
    assert_near(last_translation(&folder.path().join("a.glb"), "prop_left_hand"), prop, 0.0, "glb");
    let bvh = fs::read_to_string(folder.path().join("a.bvh")).unwrap();
    let row: Vec<f32> =
        bvh.lines().last().unwrap().split(' ').map(|n| n.parse().unwrap()).collect();
    assert_near(
        Vec3::from_slice(&row) + Vec3::from_slice(&row[row.len() - 6..]),
        prop,
        1e-4,
        "bvh",
    );
}

#[test]
fn a_recording_is_valid_up_to_its_last_second_at_every_moment() {
    let (folder, avatar) = (tempfile::tempdir().unwrap(), Avatar::mannequin());
    for file in FILES.map(|name| folder.path().join(name)) {
        let mut writer = MotionWriter::create(&file, &avatar, FRAME_TIME).unwrap();
        for pushed in 1..=3000 {
            writer.push(&contortion(avatar.skeleton(), pushed as u64)).unwrap();
            if pushed % 599 == 0 {
                let kept = Clip::open(&file, &Options::default()).unwrap().frames();
                assert!((pushed - 30..=pushed).contains(&kept), "{file:?}: {kept} of {pushed}");
            }
        }
    }
}

#[test]
fn a_failed_recording_leaves_the_old_file() {
    let (folder, avatar) = (tempfile::tempdir().unwrap(), Avatar::mannequin());
    let file = folder.path().join("a.bvh");
    fs::write(&file, "old").unwrap();
    let mut writer = MotionWriter::create(&file, &avatar, FRAME_TIME).unwrap();
    let mut pose = Pose::rest(avatar.skeleton());
    pose[Bone::Head].position.x = f32::NAN;
    assert_refused(writer.push(&pose), "a.bvh: the pose of frame 0 is not finite");
    assert_refused(writer.finish(), "there is no motion");
    assert_eq!(fs::read_to_string(file).unwrap(), "old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    assert_refused(MotionWriter::create("a.fbx", &avatar, FRAME_TIME), ".bvh, .vrma or .glb");
}
