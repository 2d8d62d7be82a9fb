//! The glTF scene that an animation is added to, and how a pose moves its nodes.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Mat4, Quat, Vec3, Vec4};
use handfast_ik::{Bone, Capsule, Pose, Skeleton};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::armature::Armature;
use crate::gltf::container::{self, append};
use crate::transform::Transform;
use crate::{Error, Model, Rig};

pub(super) struct Scene {
    pub root: Value,
    /// As JSON text: parsing may change the last digit of a bound, and bounds must be exact.
    pub accessors: Vec<String>,
    pub bin: Vec<u8>,
    /// The node of each track, and whether it turns (4 numbers) or moves (3).
    pub tracks: Vec<(usize, usize)>,
    pub driver: Driver,
}

#[derive(Deserialize)]
struct RawAccessors {
    #[serde(default)]
    accessors: Vec<Box<RawValue>>,
}

pub(super) enum Driver {
    Armature(Box<Armature>),
    /// With whether each of its nodes needs a track to move as well as one to turn.
    Rig(Box<Rig>, Vec<bool>),
}

impl Driver {
    /// Gives the value of each track in turn.
    pub fn play(&mut self, pose: &Pose, mut track: impl FnMut(Vec4)) {
        match self {
            Self::Armature(armature) => {
                track(pose[Bone::Hips].position.extend(0.0));
                armature.rotations(pose).for_each(|rotation| track(rotation.into()));
            }
            Self::Rig(rig, moves) => {
                for (node, &moves) in rig.solve(pose).iter().zip(moves.iter()) {
                    if moves {
                        track(node.translation.extend(0.0));
                    }
                    track(node.rotation.into());
                }
            }
        }
    }
}

impl Scene {
    /// Bare nodes, with the bone map of a VRM Animation.
    pub fn vrma(armature: Armature) -> Self {
        let bones: Value = (armature.joints.iter().enumerate())
            .map(|(node, joint)| (joint.slot.name(), json!({"node": node})))
            .collect();
        let mut scene = Self::nodes(armature);
        scene.root["extensionsUsed"] = json!(["VRMC_vrm_animation"]);
        scene.root["extensions"] = json!({"VRMC_vrm_animation": {"specVersion": "1.0", "humanoid": {"humanBones": bones}}});
        scene
    }

    /// A body of capsules, skinned so that other programs make an armature of its nodes.
    pub fn capsules(armature: Armature) -> Self {
        let (mut positions, mut normals, mut joints, mut corners) =
            (vec![], vec![], vec![], vec![]);
        for (index, joint) in armature.joints.iter().enumerate() {
            for capsule in armature.capsules(joint) {
                tessellate(capsule, &mut positions, &mut normals, &mut corners);
                joints.resize(positions.len(), [index as u8, 0, 0, 0]);
            }
        }
        let count = armature.joints.len();
        let inverse_binds: Vec<f32> = armature
            .joints
            .iter()
            .flat_map(|j| Mat4::from_translation(-j.rest).to_cols_array())
            .collect();
        let floats =
            |numbers: &[f32]| numbers.iter().flat_map(|n| n.to_le_bytes()).collect::<Vec<u8>>();
        let vectors =
            |vectors: &[Vec3]| floats(&Vec::from_iter(vectors.iter().flat_map(Vec3::to_array)));
        let vertices = positions.len();
        let (float, byte, short) = (5126, 5121, 5123);
        let arrays = [
            (vectors(&positions), float, "VEC3", vertices),
            (vectors(&normals), float, "VEC3", vertices),
            (joints.concat(), byte, "VEC4", vertices),
            (floats(&[1.0, 0.0, 0.0, 0.0].repeat(vertices)), float, "VEC4", vertices),
            (
                corners.iter().flat_map(|c| c.to_le_bytes()).collect(),
                short,
                "SCALAR",
                corners.len(),
            ),
            (floats(&inverse_binds), float, "MAT4", count),
        ];

        let mut scene = Self::nodes(armature);
        let (mut views, mut accessors) = (Vec::new(), Vec::new());
        for (view, (bytes, component, shape, count)) in arrays.into_iter().enumerate() {
            let start = append(&mut scene.bin, &bytes);
            views.push(json!({"buffer": 0, "byteOffset": start, "byteLength": bytes.len()}));
            accessors.push(json!({"bufferView": view, "componentType": component, "type": shape, "count": count}));
        }
        accessors[0]["min"] = json!(positions.iter().copied().reduce(Vec3::min));
        accessors[0]["max"] = json!(positions.iter().copied().reduce(Vec3::max));
        scene.accessors = accessors.iter().map(Value::to_string).collect();
        let root = &mut scene.root;
        root["bufferViews"] = views.into();
        let attributes = json!({"POSITION": 0, "NORMAL": 1, "JOINTS_0": 2, "WEIGHTS_0": 3});
        root["meshes"] =
            json!([{"primitives": [{"attributes": attributes, "indices": 4, "material": 0}]}]);
        root["materials"] = json!([{"pbrMetallicRoughness": {"metallicFactor": 0}}]);
        root["skins"] = json!([{"joints": Vec::from_iter(0..count), "inverseBindMatrices": 5}]);
        let mut nodes = container::take_array(root, "nodes");
        nodes.push(json!({"name": "body", "mesh": 0, "skin": 0}));
        (root["nodes"], root["scenes"]) = (nodes.into(), json!([{"nodes": [0, count]}]));
        scene
    }

    fn nodes(armature: Armature) -> Self {
        let node = |index: usize| {
            let joint = &armature.joints[index];
            let mut node = json!({"name": joint.slot.name(), "translation": joint.offset});
            if armature.children(index).next().is_some() {
                node["children"] = armature.children(index).collect();
            }
            node
        };
        let count = armature.joints.len();
        Self {
            root: json!({
                "asset": {"version": "2.0", "generator": "Handfast"},
                "scene": 0,
                "scenes": [{"nodes": [0]}],
                "nodes": Vec::from_iter((0..count).map(node)),
            }),
            accessors: Vec::new(),
            bin: Vec::new(),
            tracks: [(0, 3)].into_iter().chain((0..count).map(|node| (node, 4))).collect(),
            driver: Driver::Armature(Box::new(armature)),
        }
    }

    /// Adds an empty node for each prop, with tracks that come after the body's.
    pub fn with_props(mut self, names: &[String]) -> Self {
        let mut nodes = container::take_array(&mut self.root, "nodes");
        let shown = format!("/scenes/{}/nodes", self.root["scene"].as_u64().unwrap_or(0));
        for name in names {
            if let Some(roots) = self.root.pointer_mut(&shown).and_then(Value::as_array_mut) {
                roots.push(nodes.len().into());
            }
            self.tracks.extend([(nodes.len(), 3), (nodes.len(), 4)]);
            nodes.push(json!({"name": name}));
        }
        self.root["nodes"] = nodes.into();
        self
    }

    /// The avatar's own file.
    pub fn model(model: &Model, skeleton: &Skeleton) -> Result<Self, Error> {
        let (json, chunk) = container::split(model.glb())?;
        let mut root: Value = container::parse(&json)?;
        container::take_array(&mut root, "accessors");
        let RawAccessors { accessors } = container::parse(&json)?;
        let accessors = accessors.iter().map(|accessor| accessor.get().to_owned()).collect();
        let mut rig = model.rig().with_root_motion();
        // A pose with every joint turned shows which nodes leave their default places.
        let turned = [Quat::from_scaled_axis(Vec3::new(0.5, 0.4, 0.3)); Bone::COUNT];
        let probe = Pose::from_local(skeleton, Vec3::ZERO, &turned);
        let (mut tracks, mut moves) = (Vec::new(), Vec::new());
        for solved in rig.solve(&probe).to_vec() {
            let node =
                root.pointer_mut(&format!("/nodes/{}", solved.node)).and_then(Value::as_object_mut);
            let node =
                node.ok_or_else(|| Error::malformed("the avatar's nodes are not valid glTF"))?;
            // A node that is animated may not have a matrix.
            if let Some(matrix) = node.remove("matrix").and_then(|m| serde_json::from_value(m).ok())
            {
                let Transform { translation, rotation, scale } = Transform::from_matrix(matrix);
                node.insert("translation".into(), json!(translation));
                node.insert("rotation".into(), json!(rotation));
                node.insert("scale".into(), json!(scale));
            }
            let default =
                node.get("translation").and_then(|t| serde_json::from_value(t.clone()).ok());
            let shift = solved.translation.distance(default.unwrap_or_default());
            let moved = shift > 1e-4 * solved.translation.length() || rig.travels(solved.node);
            tracks.extend(moved.then_some((solved.node, 3)).into_iter().chain([(solved.node, 4)]));
            moves.push(moved);
        }
        let mut bin = Vec::new();
        append(&mut bin, &chunk);
        Ok(Self { root, accessors, bin, tracks, driver: Driver::Rig(Box::new(rig), moves) })
    }
}

fn tessellate(
    capsule: Capsule,
    positions: &mut Vec<Vec3>,
    normals: &mut Vec<Vec3>,
    corners: &mut Vec<u16>,
) {
    const AROUND: u16 = 12;
    const RINGS: u16 = 4;
    let turn =
        Quat::from_rotation_arc(Vec3::Y, (capsule.end - capsule.start).normalize_or(Vec3::Y));
    let first = positions.len() as u16;
    for ring in 0..2 * RINGS {
        let (centre, step) =
            if ring < RINGS { (capsule.start, ring) } else { (capsule.end, ring - 1) };
        let (up, out) = ((f32::from(step) / f32::from(RINGS - 1) - 1.0) * FRAC_PI_2).sin_cos();
        for spoke in 0..AROUND {
            let (x, z) = (f32::from(spoke) * TAU / f32::from(AROUND)).sin_cos();
            let normal = (turn * Vec3::new(x * out, up, z * out)).normalize();
            positions.push(centre + normal * capsule.radius);
            normals.push(normal);
            if ring > 0 {
                let [a, b] = [spoke, (spoke + 1) % AROUND].map(|i| first + ring * AROUND + i);
                corners.extend([a - AROUND, b - AROUND, b, a - AROUND, b, a]);
            }
        }
    }
}
