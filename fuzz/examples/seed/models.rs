//! Small glTF files that use what Handfast's writers do not: skins, VRM, meshopt, sparse accessors
//! and each kind of interpolation. Each is its JSON, a zero byte and its binary data.

use handfast::ik::glam::{Mat4, Vec3};
use handfast::ik::{Bone, Skeleton};
use meshoptimizer_rs::codec::{VertexEncoding, encode_vertex_buffer};
use serde_json::{Value, json};

/// The header of a PNG image of one pixel, which is all that is read of it.
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0";

#[derive(Clone)]
struct Model {
    json: Value,
    bin: Vec<u8>,
}

pub fn all() -> [(&'static str, Vec<u8>); 6] {
    let mut clip = Model::skeleton();
    clip.animate();
    let mut skinned = Model::skeleton();
    skinned.skin();
    let changed = |change: fn(&mut Model)| {
        let mut model = skinned.clone();
        change(&mut model);
        model
    };
    [
        ("clip", clip),
        ("animated", changed(Model::animate)),
        ("compressed", changed(Model::compress)),
        ("vrm0", changed(Model::make_vrm0)),
        ("vrm1", changed(Model::make_vrm1)),
        ("mapped", changed(Model::embed_map)),
    ]
    .map(|(name, Model { mut json, bin })| {
        json["buffers"][0]["byteLength"] = bin.len().into();
        (name, [json.to_string().as_bytes(), &[0], &bin].concat())
    })
}

fn push(list: &mut Value, item: Value) -> usize {
    let list = list.as_array_mut().expect("it was made as a list");
    list.push(item);
    list.len() - 1
}

fn bytes(numbers: impl IntoIterator<Item = f32>) -> Vec<u8> {
    numbers.into_iter().flat_map(f32::to_le_bytes).collect()
}

impl Model {
    fn skeleton() -> Self {
        let body = Skeleton::mannequin();
        let nodes = Bone::ALL.map(|bone| {
            let children = Bone::ALL.into_iter().filter(|it| it.parent() == Some(bone));
            let children = Vec::from_iter(children.map(|it| it as usize));
            let (name, offset) = (bone.name(), body.offset(bone));
            json!({"name": name, "children": children, "translation": offset, "scale": [1, 1, 1]})
        });
        let json = json!({
            "asset": {"version": "2.0"}, "nodes": nodes.to_vec(),
            "buffers": [{}], "bufferViews": [], "accessors": [],
        });
        Self { json, bin: Vec::new() }
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.bin.len(), "byteLength": bytes.len()});
        self.bin.extend(bytes);
        self.bin.resize(self.bin.len().next_multiple_of(4), 0);
        push(&mut self.json["bufferViews"], view)
    }

    fn accessor(&mut self, bytes: &[u8], component: u32, shape: &str, count: usize) -> usize {
        let view = self.view(bytes);
        let accessor =
            json!({"bufferView": view, "componentType": component, "type": shape, "count": count});
        push(&mut self.json["accessors"], accessor)
    }

    /// One triangle on each bone. The positions are the first accessor, and begin the binary data.
    fn skin(&mut self) {
        let joints = Bone::ALL.map(|bone| Skeleton::mannequin().rest(bone));
        let corners = joints.iter().flat_map(|&joint| Vec3::AXES.map(|axis| joint + 0.05 * axis));
        let count = 3 * Bone::COUNT;
        let bones = Vec::from_iter((0..count as u8).flat_map(|corner| [corner / 3, 0, 0, 0]));
        let attributes = json!({
            "POSITION": self.accessor(&bytes(corners.flat_map(|it| it.to_array())), 5126, "VEC3", count),
            "JOINTS_0": self.accessor(&bones, 5121, "VEC4", count),
            "WEIGHTS_0": self.accessor(&[255, 0, 0, 0].repeat(count), 5121, "VEC4", count),
        });
        self.json["accessors"][2]["normalized"] = true.into();
        let indices = self.accessor(&Vec::from_iter(0..count as u8), 5121, "SCALAR", count);
        let binds = joints.iter().flat_map(|&it| Mat4::from_translation(-it).to_cols_array());
        let binds = self.accessor(&bytes(binds), 5126, "MAT4", Bone::COUNT);
        self.json["skins"] =
            json!([{"joints": Vec::from_iter(0..Bone::COUNT), "inverseBindMatrices": binds}]);
        self.json["images"] = json!([{"bufferView": self.view(PNG), "mimeType": "image/png"}]);
        self.json["textures"] = json!([{"source": 0}]);
        self.json["materials"] = json!([{"normalTexture": {"index": 0}}]);
        self.json["meshes"] = json!([{"primitives": [{
            "attributes": attributes, "indices": indices, "mode": 4, "material": 0,
            "targets": [{"POSITION": 0}],
        }]}]);
        push(&mut self.json["nodes"], json!({"mesh": 0, "skin": 0}));
    }

    fn animate(&mut self) {
        let times = self.accessor(&bytes([0.0, 0.1]), 5126, "SCALAR", 2);
        let places = self.accessor(&bytes([0.0, 0.9, 0.0, 0.1, 0.8, 0.0]), 5126, "VEC3", 2);
        let turns = self.accessor(&bytes([0.6, 0.0, 0.0, 0.8].repeat(6)), 5126, "VEC4", 6);
        let sizes = self.accessor(&bytes([1.0; 6]), 5126, "VEC3", 2);
        self.json["accessors"][places]["sparse"] = json!({
            "count": 1,
            "indices": {"bufferView": self.view(&[1]), "componentType": 5121},
            "values": {"bufferView": self.view(&bytes([0.2, 0.9, 0.0]))},
        });
        let channels =
            [(0, "translation"), (Bone::LeftLowerLeg as usize, "rotation"), (1, "scale")];
        let channels = channels.iter().enumerate().map(|(sampler, (node, path))| {
            json!({"sampler": sampler, "target": {"node": node, "path": path}})
        });
        let samplers = [(places, "LINEAR"), (turns, "CUBICSPLINE"), (sizes, "STEP")]
            .map(|(output, how)| json!({"input": times, "output": output, "interpolation": how}));
        self.json["animations"] =
            json!([{"name": "step", "channels": Vec::from_iter(channels), "samplers": samplers}]);
    }

    fn compress(&mut self) {
        let (count, encoding) = (3 * Bone::COUNT, VertexEncoding::new(0, 2).unwrap());
        let positions = &self.bin[..12 * count];
        let packed =
            encode_vertex_buffer(positions, count, 12, encoding, &mut Default::default()).unwrap();
        let meshopt = json!({
            "buffer": 0, "byteOffset": self.bin.len(), "byteLength": packed.len(),
            "byteStride": 12, "count": count, "mode": "ATTRIBUTES", "filter": "NONE",
        });
        self.bin.extend(packed);
        push(&mut self.json["buffers"], json!({"byteLength": 12 * count}));
        self.json["bufferViews"][0] = json!({
            "buffer": 1, "byteLength": 12 * count, "byteStride": 12,
            "extensions": {"EXT_meshopt_compression": meshopt},
        });
        self.json["extensionsRequired"] = json!(["EXT_meshopt_compression"]);
        // For a mutation to put in the place of the mode and filter.
        self.json["extras"] = json!("TRIANGLES INDICES OCTAHEDRAL QUATERNION EXPONENTIAL");
    }

    fn make_vrm0(&mut self) {
        self.json["nodes"][0]["rotation"] = json!([0, 1, 0, 0]);
        let bones = Bone::ALL.map(|bone| json!({"bone": bone.name(), "node": bone as usize}));
        self.json["extensions"]["VRM"] = json!({
            "humanoid": {"humanBones": bones.to_vec()},
            "meta": {"title": "a", "author": "b", "allowedUserName": "Everyone", "licenseName": "CC_BY_NC"},
            "firstPerson": {
                "firstPersonBoneOffset": {"x": 0, "y": 0.06, "z": 0},
                "meshAnnotations": [{"mesh": 0, "firstPersonFlag": "Both"}],
            },
        });
    }

    fn make_vrm1(&mut self) {
        let bones = Bone::ALL.map(|bone| (bone.name(), json!({"node": bone as usize})));
        self.json["extensions"]["VRMC_vrm"] = json!({
            "humanoid": {"humanBones": Value::from_iter(bones)},
            "meta": {"name": "a", "authors": ["b"], "avatarPermission": "everyone", "allowRedistribution": true},
            "lookAt": {"offsetFromHeadBone": [0, 0.06, 0]},
            "firstPerson": {"meshAnnotations": [{"node": Bone::COUNT, "type": "thirdPersonOnly"}]},
        });
    }

    fn embed_map(&mut self) {
        let bones = Value::from_iter(Bone::ALL.map(|bone| (bone.name(), bone as usize)));
        self.json["asset"]["extras"]["handfast"] = json!({"version": 1, "bones": bones});
    }
}
