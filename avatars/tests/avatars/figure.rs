//! Makes files of the mannequin, rigged in the ways that real tools rig.

use std::f32::consts::TAU;
use std::fmt::Write;

use base64::Engine;
use glam::{Affine3A, EulerRot, Mat4, Quat, Vec3};
use handfast_avatars::Avatar;
use handfast_ik::{Bone, Pose, Skeleton};
use serde_json::{Value, json};

use crate::{add_buffer, random_turn};

#[derive(Clone)]
pub struct Figure {
    /// Parents first, the root at index 0.
    pub joints: Vec<Joint>,
}

#[derive(Clone)]
pub struct Joint {
    pub name: String,
    parent: Option<usize>,
    /// Where it is, and how it has turned from the T-pose.
    frame: Affine3A,
    /// The node's own axes within that frame.
    axes: Affine3A,
    /// The far end and the radius of a tube of skin.
    skin: Option<(Vec3, f32)>,
}

impl Figure {
    /// In a T-pose, with VRM's names and skin of 4 cm radius.
    pub fn new() -> Self {
        let body = Skeleton::mannequin();
        let joint = |bone: Bone| {
            let end = match (bone.child(), bone.side()) {
                (Some(child), _) => body.offset(child),
                (None, None) => Vec3::Y * 0.2,
                (None, Some(side)) if bone == side.hand() => Vec3::X * side.sign() * 0.18,
                (None, Some(_)) => Vec3::Z * 0.06,
            };
            Joint {
                name: bone.name().to_owned(),
                parent: bone.parent().map(|parent| parent as usize),
                frame: Affine3A::from_translation(body.rest(bone)),
                axes: Affine3A::IDENTITY,
                skin: Some((end, 0.04)),
            }
        };
        Self { joints: Bone::ALL.map(joint).into() }
    }

    pub fn index(&self, name: &str) -> usize {
        self.joints.iter().position(|joint| joint.name == name).expect(name)
    }

    pub fn renamed(mut self, name: impl Fn(&str) -> String) -> Self {
        self.joints.iter_mut().for_each(|joint| joint.name = name(&joint.name));
        self
    }

    pub fn with_radius(mut self, name: &str, radius: f32) -> Self {
        let joint = self.index(name);
        self.joints[joint].skin = self.joints[joint].skin.map(|(end, _)| (end, radius));
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        let gone = self.index(name);
        let above = self.joints.remove(gone).parent;
        for joint in &mut self.joints {
            let parent = if joint.parent == Some(gone) { above } else { joint.parent };
            joint.parent = parent.map(|parent| parent - usize::from(parent > gone));
        }
        self
    }

    /// Adds a joint without skin, `offset` from its parent.
    pub fn with_leaf(mut self, name: &str, parent: &str, offset: Vec3) -> Self {
        let parent = self.index(parent);
        let frame = self.joints[parent].frame * Affine3A::from_translation(offset);
        let (name, axes) = (name.to_owned(), Affine3A::IDENTITY);
        self.joints.push(Joint { name, parent: Some(parent), frame, axes, skin: None });
        self
    }

    /// Adds a joint with a little skin of its own.
    pub fn with_skinned_leaf(self, name: &str, parent: &str) -> Self {
        let mut figure = self.with_leaf(name, parent, Vec3::Y * 0.05);
        figure.joints.last_mut().unwrap().skin = Some((Vec3::Y * 0.05, 0.01));
        figure
    }

    /// Adds a joint this far `along` the way from the parent of `child` to it.
    pub fn with_link(mut self, name: &str, child: &str, along: f32) -> Self {
        let at = self.index(child);
        let mut link = Joint { name: name.to_owned(), skin: None, ..self.joints[at].clone() };
        let from = self.joints[link.parent.unwrap()].frame.translation;
        link.frame.translation = from.lerp(link.frame.translation, along);
        for joint in &mut self.joints {
            joint.parent = joint.parent.map(|parent| parent + usize::from(parent >= at));
        }
        self.joints[at].parent = Some(at);
        self.joints.insert(at, link);
        self
    }

    /// Adds a joint on the floor, above the hips in the hierarchy.
    pub fn with_root(mut self, name: &str) -> Self {
        self.joints
            .iter_mut()
            .for_each(|joint| joint.parent = Some(joint.parent.map_or(0, |p| p + 1)));
        let (name, frame, axes) = (name.to_owned(), Affine3A::IDENTITY, Affine3A::IDENTITY);
        self.joints.insert(0, Joint { name, parent: None, frame, axes, skin: None });
        self
    }

    pub fn position(&self, name: &str) -> Vec3 {
        self.joints[self.index(name)].frame.translation.into()
    }

    /// How a joint has turned from the T-pose.
    pub fn turn(&self, name: &str) -> Quat {
        Quat::from_affine3a(&self.joints[self.index(name)].frame)
    }

    /// Moves one joint, and leaves its children where they are.
    pub fn moved(mut self, name: &str, by: Vec3) -> Self {
        let joint = self.index(name);
        self.joints[joint].frame = Affine3A::from_translation(by) * self.joints[joint].frame;
        self
    }

    /// Turns the whole body about the origin, and then moves it.
    pub fn placed(mut self, turn: Quat, by: Vec3) -> Self {
        let place = Affine3A::from_rotation_translation(turn, by);
        self.joints.iter_mut().for_each(|joint| joint.frame = place * joint.frame);
        self
    }

    /// Gives a joint another parent, which must come before it.
    pub fn hung(mut self, name: &str, parent: &str) -> Self {
        let (joint, parent) = (self.index(name), self.index(parent));
        self.joints[joint].parent = Some(parent);
        self
    }

    /// Adds a joint in the place of another, which loses its skin to it.
    pub fn with_skin_on_twin(mut self, name: &str, of: &str, parent: &str) -> Self {
        let (of, parent) = (self.index(of), Some(self.index(parent)));
        self.joints.push(Joint { name: name.to_owned(), parent, ..self.joints[of].clone() });
        self.joints[of].skin = None;
        self
    }

    /// Points the Y axis of each limb's nodes along the bone, as Mixamo does.
    pub fn with_limbs_along_y(mut self) -> Self {
        let is_limb = |name: &str| name.starts_with("left") || name.starts_with("right");
        for joint in self.joints.iter_mut().filter(|joint| is_limb(&joint.name)) {
            let along = joint.skin.unwrap().0.normalize();
            joint.axes = Affine3A::from_quat(Quat::from_rotation_arc(Vec3::Y, along));
        }
        self
    }

    /// Turns a joint and all that it carries.
    pub fn bent(mut self, name: &str, turn: Quat) -> Self {
        let top = self.index(name);
        let pivot = Affine3A::from_translation(self.joints[top].frame.translation.into());
        let by = pivot * Affine3A::from_quat(turn) * pivot.inverse();
        for joint in 0..self.joints.len() {
            if std::iter::successors(Some(joint), |&j| self.joints[j].parent).any(|j| j == top) {
                self.joints[joint].frame = by * self.joints[joint].frame;
            }
        }
        self
    }

    pub fn in_a_pose(self) -> Self {
        self.bent("leftUpperArm", Quat::from_rotation_z(-0.8))
            .bent("rightUpperArm", Quat::from_rotation_z(0.8))
    }

    pub fn scaled(mut self, size: f32) -> Self {
        for joint in &mut self.joints {
            joint.frame.translation *= size;
            joint.skin = joint.skin.map(|(end, radius)| (end * size, radius * size));
        }
        self
    }

    /// Gives each node axes of its own, and a scale from 0.01 to 2. The body looks the same.
    pub fn with_odd_axes(mut self) -> Self {
        let mut random = fastrand::Rng::with_seed(7);
        for joint in &mut self.joints {
            joint.axes = Affine3A::from_quat(random_turn(&mut random, 2.0))
                * Affine3A::from_scale(Vec3::splat(0.01 + 2.0 * random.f32()));
        }
        self
    }

    fn world(&self, joint: usize) -> Affine3A {
        self.joints[joint].frame * self.joints[joint].axes
    }

    fn local(&self, joint: usize) -> Affine3A {
        let parent = self.joints[joint].parent.map_or(Affine3A::IDENTITY, |p| self.world(p));
        parent.inverse() * self.world(joint)
    }

    fn children(&self, parent: usize) -> Vec<usize> {
        (0..self.joints.len()).filter(|&joint| self.joints[joint].parent == Some(parent)).collect()
    }

    /// Each joint's frame when an engine draws `pose` with the avatar made of this figure.
    pub fn drawn(&self, avatar: &Avatar, pose: &Pose) -> Vec<Affine3A> {
        let mut locals: Vec<_> = (0..self.joints.len()).map(|joint| self.local(joint)).collect();
        for node in avatar.model().unwrap().rig().solve(pose) {
            let (scale, ..) = locals[node.node].to_scale_rotation_translation();
            locals[node.node] =
                Affine3A::from_scale_rotation_translation(scale, node.rotation, node.translation);
        }
        let mut worlds: Vec<Affine3A> = Vec::new();
        for (joint, local) in self.joints.iter().zip(locals) {
            worlds.push(joint.parent.map_or(local, |parent| worlds[parent] * local));
        }
        self.joints.iter().zip(worlds).map(|(joint, world)| world * joint.axes.inverse()).collect()
    }

    /// The nodes of a glTF file: the joints, then the mesh.
    pub fn nodes(&self) -> Value {
        let node = |joint: usize| {
            let (scale, rotation, translation) = self.local(joint).to_scale_rotation_translation();
            json!({
                "name": self.joints[joint].name, "children": self.children(joint),
                "scale": scale, "rotation": rotation, "translation": translation,
            })
        };
        (0..self.joints.len()).map(node).chain([json!({"mesh": 0, "skin": 0})]).collect()
    }

    /// A glTF file that is bound in the present pose, with its buffer in a data URI.
    pub fn gltf(&self) -> Value {
        let (mut positions, mut joints, mut inverse_binds) = (Vec::new(), Vec::new(), Vec::new());
        for (index, joint) in self.joints.iter().enumerate() {
            for corner in joint.skin.into_iter().flat_map(|(end, radius)| tube(end, radius)) {
                positions.extend(joint.frame.transform_point3(corner).to_array());
                joints.extend([index as u16, 0, 0, 0].map(u16::to_le_bytes).concat());
            }
            inverse_binds.extend(Mat4::from(self.world(index).inverse()).to_cols_array());
        }
        let (vertices, count) = (positions.len() / 3, self.joints.len());
        let floats = |numbers: Vec<f32>| numbers.into_iter().flat_map(f32::to_le_bytes).collect();
        let (mut bin, mut views, mut accessors) = (Vec::new(), Vec::new(), Vec::new());
        for (bytes, component, shape, count) in [
            (floats(positions), 5126, "VEC3", vertices),
            (joints, 5123, "VEC4", vertices),
            (floats([1.0, 0.0, 0.0, 0.0].repeat(vertices)), 5126, "VEC4", vertices),
            (floats(inverse_binds), 5126, "MAT4", count),
        ] {
            accessors.push(json!({
                "bufferView": views.len(), "componentType": component, "type": shape, "count": count,
            }));
            views.push(json!({"buffer": 0, "byteOffset": bin.len(), "byteLength": bytes.len()}));
            bin.extend(bytes);
        }
        let data = base64::prelude::BASE64_STANDARD.encode(&bin);
        let attributes = json!({"POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2});
        json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0, count]}],
            "nodes": self.nodes(),
            "meshes": [{"primitives": [{"attributes": attributes}]}],
            "skins": [{"joints": Vec::from_iter(0..count), "inverseBindMatrices": 3}],
            "accessors": accessors,
            "bufferViews": views,
            "buffers": [{"byteLength": bin.len(), "uri": format!("data:;base64,{data}")}],
        })
    }

    /// A glTF file without a mesh, whose nodes are in the present pose and play `motion`.
    pub fn clip_gltf(&self, motion: &[Self]) -> Value {
        let mut nodes = self.nodes();
        nodes.as_array_mut().unwrap().pop();
        let mut gltf = json!({"nodes": nodes, "buffers": [], "bufferViews": [], "accessors": []});
        let mut add = |shape: &str, numbers: Vec<f32>| {
            let bytes = Vec::from_iter(numbers.into_iter().flat_map(f32::to_le_bytes));
            let index = add_buffer(&mut gltf, &bytes);
            let view = json!({"buffer": index, "byteLength": bytes.len()});
            gltf["bufferViews"].as_array_mut().unwrap().push(view);
            gltf["accessors"].as_array_mut().unwrap().push(json!({
                "bufferView": index, "componentType": 5126, "type": shape, "count": motion.len(),
            }));
            index
        };
        let times = add("SCALAR", (0..motion.len()).map(|frame| frame as f32 / 30.0).collect());
        let (mut channels, mut samplers) = (Vec::new(), Vec::new());
        for node in 0..self.joints.len() {
            let locals = motion.iter().map(|it| it.local(node).to_scale_rotation_translation());
            for (path, output) in [
                ("rotation", add("VEC4", locals.clone().flat_map(|it| it.1.to_array()).collect())),
                ("translation", add("VEC3", locals.flat_map(|it| it.2.to_array()).collect())),
            ] {
                channels.push(
                    json!({"sampler": samplers.len(), "target": {"node": node, "path": path}}),
                );
                samplers.push(json!({"input": times, "output": output}));
            }
        }
        gltf["animations"] = json!([{"channels": channels, "samplers": samplers}]);
        gltf
    }

    /// A BVH file that rests in the present pose, and plays `motion`.
    pub fn bvh_of(&self, motion: &[Self]) -> String {
        let (mut text, order) = self.bvh_head(motion.len(), 1.0 / 30.0);
        for frame in motion {
            let turn = |joint: &Joint| frame.turn(&joint.name) * self.turn(&joint.name).inverse();
            let [x, y, z] = frame.joints[0].frame.translation.to_array();
            write!(text, "{x} {y} {z}").unwrap();
            for joint in order.iter().map(|name| &self.joints[self.index(name)]) {
                let above = joint.parent.map_or(Quat::IDENTITY, |it| turn(&self.joints[it]));
                let angles: [f32; 3] =
                    (above.inverse() * turn(joint)).to_euler(EulerRot::ZXY).into();
                angles.iter().for_each(|angle| write!(text, " {}", angle.to_degrees()).unwrap());
            }
            text += "\n";
        }
        text
    }

    /// A BVH file that rests in the present pose. In the second of its two frames, the left
    /// forearm is turned by 90° about Y.
    pub fn bvh(&self) -> String {
        let (mut text, order) = self.bvh_head(2, 0.5);
        let [x, y, z] = self.joints[0].frame.translation.to_array();
        for bent in ["0 0 0", "0 0 -90"] {
            let angles = |&name: &&str| if name == "leftLowerArm" { bent } else { "0 0 0" };
            let angles: Vec<&str> = order.iter().map(angles).collect();
            writeln!(text, "{x} {y} {z} {}", angles.join(" ")).unwrap();
        }
        text
    }

    /// All but the frames, and the joints in the order of their channels.
    fn bvh_head(&self, frames: usize, frame_time: f32) -> (String, Vec<&str>) {
        let (mut text, mut order) = ("HIERARCHY\n".to_owned(), Vec::new());
        self.bvh_joint(0, &mut text, &mut order);
        (format!("{text}MOTION\nFrames: {frames}\nFrame Time: {frame_time}\n"), order)
    }

    fn bvh_joint<'a>(&'a self, index: usize, text: &mut String, order: &mut Vec<&'a str>) {
        let Joint { name, parent, frame, skin, .. } = &self.joints[index];
        let offset = |Vec3 { x, y, z }| format!("{{\nOFFSET {x} {y} {z}\n");
        *text += &match parent.map(|parent| self.joints[parent].frame.translation) {
            None => format!(
                "ROOT {name}\n{}CHANNELS 6 Xposition Yposition Zposition",
                offset(Vec3::ZERO)
            ),
            Some(from) => {
                format!("JOINT {name}\n{}CHANNELS 3", offset((frame.translation - from).into()))
            }
        };
        *text += " Zrotation Xrotation Yrotation\n";
        order.push(name);
        let children = self.children(index);
        if let Some((end, _)) = skin.filter(|_| children.is_empty()) {
            *text += &format!("End Site\n{}}}\n", offset(frame.transform_vector3(end)));
        }
        children.into_iter().for_each(|child| self.bvh_joint(child, text, order));
        *text += "}\n";
    }
}

/// The corners of the triangles of an open tube from the origin to `end`.
fn tube(end: Vec3, radius: f32) -> impl Iterator<Item = Vec3> {
    let axis = end.normalize();
    let spoke = move |i: u8| {
        Quat::from_axis_angle(axis, f32::from(i) * TAU / 16.0)
            * axis.any_orthonormal_vector()
            * radius
    };
    (0..16)
        .map(move |i| [spoke(i), spoke(i + 1)])
        .flat_map(move |[a, b]| [a, b, b + end, a, b + end, a + end])
}
