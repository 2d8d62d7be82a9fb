//! glTF files that are compressed, split over files, broken or past the limits.

use std::fs;
use std::path::Path;

use base64::Engine;
use handfast_avatars::{Avatar, Error, ErrorKind, Options, limits};
use handfast_ik::{Bone, Pose};
use serde_json::{Value, json};

use crate::figure::Figure;
use crate::{add_buffer, assert_near, assert_refused, load, write};

/// Opens `root/avatar/a.gltf`, with its buffer at `uri`. The buffer's data is both beside it, as
/// `the skin.bin`, and outside its folder, as `root/outside.bin`.
fn open_with_buffer(root: &Path, uri: &str) -> Result<Avatar, Error> {
    let mut gltf = Figure::new().gltf();
    let data = std::mem::replace(&mut gltf["buffers"][0]["uri"], uri.into());
    let data = data.as_str().unwrap().split_once(',').unwrap().1;
    let data = base64::prelude::BASE64_STANDARD.decode(data).unwrap();
    fs::create_dir_all(root.join("avatar")).unwrap();
    fs::write(root.join("avatar/the skin.bin"), &data).unwrap();
    fs::write(root.join("outside.bin"), &data).unwrap();
    fs::write(root.join("avatar/a.gltf"), gltf.to_string()).unwrap();
    Avatar::open(root.join("avatar/a.gltf"), &Options::default())
}

#[test]
fn a_buffer_beside_the_file_is_packed_into_the_model() {
    let root = tempfile::tempdir().unwrap();
    let avatar = open_with_buffer(root.path(), "./the%20skin.bin").unwrap();
    let packed = Avatar::from_bytes("packed", avatar.model().unwrap().glb(), &Options::default());
    assert_eq!(packed.unwrap().skeleton(), load(&Figure::new().gltf()).unwrap().skeleton());
    assert_refused(open_with_buffer(root.path(), "absent%FF.bin"), "absent");
}

#[test]
fn nothing_outside_the_folder_is_read() {
    let root = tempfile::tempdir().unwrap();
    let absolute = root.path().join("outside.bin").display().to_string();
    let url = format!("file://{absolute}");
    for uri in ["../outside.bin", "%2e%2e%2foutside.bin", "..\\outside.bin", &absolute, &url] {
        let error = open_with_buffer(root.path(), uri).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::OutsideFolder(_)), "{uri}: {error}");
    }
    let mut gltf = Figure::new().gltf();
    gltf["images"] = json!([{"uri": "Cargo.toml"}]);
    assert_refused(load(&gltf), "not inside the file's own folder");
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_folder_is_not_followed() {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("avatar")).unwrap();
    std::os::unix::fs::symlink("../outside.bin", root.path().join("avatar/link.bin")).unwrap();
    assert_refused(open_with_buffer(root.path(), "link.bin"), "not inside the file's own folder");
}

#[test]
fn a_draco_mesh_leaves_the_skeleton() {
    let mut draco = Figure::new().gltf();
    let expected = load(&draco).unwrap().skeleton().rest(Bone::LeftHand);
    draco["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    for index in 0..3 {
        draco["accessors"][index].as_object_mut().unwrap().remove("bufferView");
    }
    let avatar = load(&draco).unwrap();
    assert!(avatar.warnings()[0].contains("compressed"));
    assert_near(avatar.skeleton().rest(Bone::LeftHand), expected, 0.03, "wrist");
    assert_refused(avatar.model().unwrap().contents().unwrap().numbers(0, 3), "compressed");
}

#[test]
fn a_quantized_meshopt_mesh_gives_the_same_capsules() {
    use meshoptimizer_rs::codec::{VertexEncoding, encode_vertex_buffer};
    let mut gltf = Figure::new().with_radius("leftLowerArm", 0.07).gltf();
    let plain = load(&gltf).unwrap();
    let positions = plain.model().unwrap().contents().unwrap().numbers(0, 3).unwrap();
    let count = positions.len() / 3;
    // The figure is under 2 m tall, so it is stored at half size, and the skin doubles it.
    let shorts = positions.chunks(3).flat_map(|p| [p[0], p[1], p[2], 0.0]);
    let shorts: Vec<u8> = shorts.flat_map(|n| ((n * 16383.5) as i16).to_le_bytes()).collect();
    let mut binds = plain.model().unwrap().contents().unwrap().numbers(3, 16).unwrap();
    binds.chunks_mut(16).for_each(|matrix| matrix[..12].iter_mut().for_each(|n| *n *= 2.0));
    let binds: Vec<u8> = binds.into_iter().flat_map(f32::to_le_bytes).collect();
    gltf["bufferViews"][3] =
        json!({"buffer": add_buffer(&mut gltf, &binds), "byteLength": binds.len()});
    let version = VertexEncoding::new(0, 2).unwrap();
    let packed = encode_vertex_buffer(&shorts, count, 8, version, &mut Default::default()).unwrap();
    let meshopt = json!({
        "buffer": add_buffer(&mut gltf, &packed), "byteLength": packed.len(),
        "byteStride": 8, "count": count, "mode": "ATTRIBUTES",
    });
    gltf["buffers"].as_array_mut().unwrap().push(json!({"byteLength": shorts.len()}));
    gltf["bufferViews"][0] = json!({
        "buffer": 3, "byteLength": shorts.len(), "byteStride": 8,
        "extensions": {"EXT_meshopt_compression": meshopt},
    });
    gltf["accessors"][0]["componentType"] = json!(5122);
    gltf["accessors"][0]["normalized"] = json!(true);
    gltf["extensionsRequired"] = json!(["EXT_meshopt_compression", "KHR_mesh_quantization"]);

    let avatar = load(&gltf).unwrap();
    assert_eq!((avatar.warnings(), avatar.model().unwrap().check_drawable()), (&[][..], Ok(())));
    let radius = |avatar: &Avatar| avatar.skeleton().capsule(Bone::LeftLowerArm).radius;
    assert!((radius(&avatar) - radius(&plain)).abs() < 1e-3 && radius(&plain) > 0.06);
    let pointer = "/bufferViews/0/extensions/EXT_meshopt_compression/count";
    for (count, words) in [(count + 999, "damaged meshopt data"), (1 << 40, "once decompressed")] {
        *gltf.pointer_mut(pointer).unwrap() = json!(count);
        assert_refused(load(&gltf), words);
    }
}

#[test]
fn broken_files_are_explained() {
    for (pointer, value, words) in [
        ("/nodes/5/children", json!([0]), "its own ancestor"),
        ("/nodes/5/children", json!([1]), "node 1 has two parents"),
        ("/nodes/5/children", json!([99]), "node 99, which does not exist"),
        ("/nodes/5/translation", json!([1e39, 0, 0]), "not finite"),
        ("/nodes", json!([]), "does not exist"),
        ("/accessors/0/count", json!(u32::MAX), "past the end of its buffer"),
        ("/buffers/0/uri", json!("data:;base64,AAAA"), "buffer 0 is truncated"),
        ("/skins/0/joints", json!([0]), "weights that do not fit"),
    ] {
        let mut gltf = Figure::new().gltf();
        *gltf.pointer_mut(pointer).unwrap() = value;
        assert_refused(load(&gltf), words);
    }
}

#[test]
fn a_file_without_nodes_is_no_humanoid() {
    let error = load(&json!({"asset": {"version": "2.0"}})).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::NotHumanoid(_)), "{error}");
}

#[test]
fn limits_are_kept() {
    let crowd = json!({"nodes": vec![json!({}); limits::NODES + 1]});
    assert_refused(load(&crowd), "the limit is 10000 nodes");
    let chain = (1..=limits::DEPTH).map(|child| json!({"children": [child]})).chain([json!({})]);
    assert_refused(load(&json!({"nodes": Value::from_iter(chain)})), "256 levels of nesting");
    let nested = format!("{{\"extras\": {}", "[".repeat(100_000));
    assert_refused(Avatar::from_bytes("a", nested.as_bytes(), &Options::default()), "a: not valid");

    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(limits::GLTF_BYTES as u64 + 1).unwrap();
    assert_refused(Avatar::open(file.path(), &Options::default()), "too large");
}

#[test]
fn a_damaged_glb_gives_an_error_or_a_body_that_can_be_drawn() {
    let folder = tempfile::tempdir().unwrap();
    let (path, avatar) = (folder.path().join("a.glb"), load(&Figure::new().gltf()).unwrap());
    write(&path, &avatar, &[Pose::rest(avatar.skeleton())]);
    let whole = fs::read(path).unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..400 {
        let cut = &whole[..random.usize(..whole.len())];
        assert_refused(Avatar::from_bytes("a.glb", cut, &Options::default()), "a.glb");

        // Digits for digits, so that the JSON still parses.
        let mut bytes = whole.clone();
        for _ in 0..40 {
            let byte = &mut bytes[random.usize(..whole.len())];
            *byte = if byte.is_ascii_digit() { random.u8(b'0'..=b'9') } else { *byte };
        }
        let Ok(avatar) = Avatar::from_bytes("a.glb", &bytes, &Options::default()) else { continue };
        let mut rig = avatar.model().unwrap().rig();
        let nodes = rig.solve(&Pose::rest(avatar.skeleton()));
        assert!(nodes.iter().all(|node| node.translation.is_finite() && node.rotation.is_finite()));
    }
}
