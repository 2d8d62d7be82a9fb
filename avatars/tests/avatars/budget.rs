//! What a received avatar may cost, and what cannot be drawn.

use handfast_avatars::{Avatar, Cost, Error, ErrorKind, Options};
use serde_json::{Value, json};

use crate::figure::Figure;
use crate::{add_buffer, assert_refused, load};

fn receive(gltf: &Value) -> Result<Avatar, Error> {
    let options = Options::default().with_budget(Cost::AVATAR_BUDGET);
    Avatar::from_bytes("peer", gltf.to_string().as_bytes(), &options)
}

/// Only the header: nothing may need more.
fn png(width: u32, height: u32) -> Vec<u8> {
    [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", &width.to_be_bytes()[..], &height.to_be_bytes()].concat()
}

fn push(gltf: &mut Value, key: &str, item: Value) -> usize {
    let items = gltf.as_object_mut().unwrap().entry(key).or_insert(json!([]));
    items.as_array_mut().unwrap().push(item);
    items.as_array().unwrap().len() - 1
}

fn textured(images: &[Vec<u8>]) -> Value {
    let mut gltf = Figure::new().gltf();
    for image in images {
        let view = json!({"buffer": add_buffer(&mut gltf, image), "byteLength": image.len()});
        let view = push(&mut gltf, "bufferViews", view);
        let source = push(&mut gltf, "images", json!({"bufferView": view}));
        push(&mut gltf, "textures", json!({"source": source}));
    }
    gltf
}

/// An accessor of zeros, which takes no room in the file.
fn zeros(gltf: &mut Value, shape: &str, count: usize) -> usize {
    let component = if shape == "SCALAR" { 5125 } else { 5126 };
    push(gltf, "accessors", json!({"componentType": component, "type": shape, "count": count}))
}

/// Adds a mesh whose primitives share their vertices, as VRoid's do, and a node that draws it.
fn add_mesh(gltf: &mut Value, [vertices, primitives, triangles, morphs]: [usize; 4]) -> usize {
    let (positions, indices) =
        (zeros(gltf, "VEC3", vertices), zeros(gltf, "SCALAR", 3 * triangles));
    let attributes = json!({"POSITION": positions});
    let primitive =
        json!({"attributes": attributes, "indices": indices, "targets": vec![&attributes; morphs]});
    let mesh = push(gltf, "meshes", json!({"primitives": vec![primitive; primitives]}));
    push(gltf, "nodes", json!({"mesh": mesh}))
}

#[track_caller]
fn assert_over_budget(gltf: &Value, words: &str) {
    let error = receive(gltf).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::OverBudget(_)), "{error}");
    assert_refused::<()>(Err(error), words);
}

#[test]
fn a_heavy_vroid_avatar_meets_the_budget_and_a_room_holds_several() {
    let mut gltf = textured(&[vec![png(2048, 2048); 12], vec![png(1024, 1024); 12]].concat());
    add_mesh(&mut gltf, [4500, 10, 900, 124]);
    add_mesh(&mut gltf, [15_000, 8, 3000, 0]);
    add_mesh(&mut gltf, [50_000, 200, 300, 0]);
    gltf["materials"] = json!(vec![json!({}); 30]);
    let cost = receive(&gltf).unwrap().model().unwrap().cost();
    assert_eq!((cost.texture_bytes.div_ceil(1 << 20), cost.morph_targets), (320, 124));
    assert_eq!(Cost::of(gltf.to_string().as_bytes()).unwrap(), cost);
    let room = |count| vec![cost; count].into_iter().sum::<Cost>().check(&Cost::ROOM_BUDGET);
    assert!(room(6).is_ok() && room(7).is_err());
}

#[test]
fn textures_are_measured_from_their_headers() {
    let jpeg = b"\xff\xd8\xff\xc0\0\x11\x08\0\x01\x9c\x40\x03".to_vec();
    let webp = b"RIFF\0\0\0\0WEBPVP8X\x0a\0\0\0\0\0\0\0\x3f\x9c\0\0\0\0".to_vec();
    for image in [png(40_000, 1), jpeg, webp] {
        assert_over_budget(&textured(&[image]), "it has 40000 pixels along a texture's side");
    }
    assert_over_budget(&textured(&[png(u32::MAX, u32::MAX)]), "pixels");
    assert_over_budget(&textured(&vec![png(8192, 8192); 2]), "683 MiB of decoded textures");
}

#[test]
fn meshes_are_counted_before_they_are_read() {
    for (mesh, words) in [
        ([3, 1, 4_000_000, 0], "triangles"),
        ([1 << 40, 1, 1, 0], "vertices"),
        ([3, 1, 1, 257], "257 morph targets"),
        ([200_000, 1, 1, 200], "MiB of morph targets"),
        ([3, 600, 1, 0], "601 mesh primitives"),
    ] {
        let mut gltf = Figure::new().gltf();
        add_mesh(&mut gltf, mesh);
        assert_over_budget(&gltf, words);
    }
    for (pointer, item, words) in
        [("/materials", json!({}), "3000 materials"), ("/skins/0/joints", json!(0), "3000 bones")]
    {
        let mut gltf = Figure::new().gltf();
        gltf["materials"] = json!([]);
        *gltf.pointer_mut(pointer).unwrap() = json!(vec![item; 3000]);
        assert_over_budget(&gltf, words);
    }
}

#[test]
fn every_instance_of_a_mesh_counts() {
    let mut by_nodes = Figure::new().gltf();
    let node = add_mesh(&mut by_nodes, [3, 1, 10_000, 0]);
    assert!(receive(&by_nodes).is_ok());
    let mut by_extension = by_nodes.clone();
    (0..40).for_each(|_| _ = push(&mut by_nodes, "nodes", json!({"mesh": 1})));
    let instancing = json!({"attributes": {"TRANSLATION": zeros(&mut by_extension, "VEC3", 41)}});
    by_extension["nodes"][node]["extensions"] = json!({"EXT_mesh_gpu_instancing": instancing});
    for gltf in [by_nodes, by_extension] {
        assert_over_budget(&gltf, "410704 triangles");
    }
}

#[test]
fn what_cannot_be_drawn_is_known_before_it_is_worn() {
    let requiring = |name| {
        let mut gltf = Figure::new().gltf();
        gltf["extensionsRequired"] = json!(["KHR_materials_unlit", name]);
        gltf
    };
    let many_bones =
        (0..240).fold(Figure::new(), |figure, _| figure.with_skinned_leaf("hair", "head"));
    for (gltf, words) in [
        (requiring("KHR_draco_mesh_compression"), "it needs Draco compression"),
        (requiring("KHR_texture_basisu"), "it needs KTX2 textures"),
        (requiring("ACME_fur"), "it needs the extension \"ACME_fur\""),
        (textured(&[b"GIF89a\x01\0\x01\0\0\0\0".to_vec()]), "image 0 is missing, or is not PNG"),
        (many_bones.gltf(), "one mesh uses 262 bones"),
    ] {
        let cause = load(&gltf).unwrap().model().unwrap().check_drawable().unwrap_err();
        assert!(cause.to_string().contains(words), "{cause}");
        assert!(matches!(receive(&gltf).unwrap_err().kind(), ErrorKind::Undrawable(_)));
    }
    assert!(receive(&requiring("EXT_texture_webp")).is_ok());
}
