//! The VRM extensions: 0.x, 1.0 and animation.

use glam::Vec3;
use handfast_ik::Finger;
use serde::Deserialize;
use serde_json::Value;

use super::document::Root;
use crate::mapping::{BoneMap, Slot};
use crate::{Error, FirstPerson, Format, Licence};

pub(super) struct Vrm<'a> {
    pub format: Format,
    root: &'a Root,
    extension: &'a Value,
}

impl<'a> Vrm<'a> {
    /// A plain glTF file has [`Format::Gltf`], and answers every question with its default.
    pub fn of(root: &'a Root) -> Self {
        let (format, extension) = [
            (Format::Vrm1, "VRMC_vrm"),
            (Format::Vrm0, "VRM"),
            (Format::Vrma, "VRMC_vrm_animation"),
        ]
        .into_iter()
        .find_map(|(format, name)| Some((format, root.extensions.get(name)?)))
        .unwrap_or((Format::Gltf, &Value::Null));
        Self { format, root, extension }
    }

    pub fn bones(&self) -> Result<Option<BoneMap>, Error> {
        let entries: Vec<(&str, &Value)> = match &self.extension["humanoid"]["humanBones"] {
            Value::Object(bones) => {
                bones.iter().map(|(name, bone)| (name.as_str(), bone)).collect()
            }
            Value::Array(bones) => {
                bones.iter().filter_map(|b| Some((b["bone"].as_str()?, b))).collect()
            }
            _ => return Ok(None),
        };
        let mut map = BoneMap::EMPTY;
        for (name, bone) in entries {
            // Old exporters write -1 for a bone that is absent.
            let Some((slot, node)) = self.slot(name).zip(bone["node"].as_u64()) else { continue };
            if node >= self.root.nodes.len() as u64 {
                return Err(Error::malformed(format!(
                    "{name} is node {node}, which does not exist"
                )));
            }
            map[slot] = Some(node as usize);
        }
        Ok(Some(map))
    }

    /// VRM 0.x names the thumb's bones like those of the other fingers.
    fn slot(&self, name: &str) -> Option<Slot> {
        let as_index = Slot::from_name(&name.replace("Thumb", "Index"));
        match as_index.filter(|_| self.format == Format::Vrm0 && name.contains("Thumb")) {
            Some(Slot::Finger(side, _, joint)) => Some(Slot::Finger(side, Finger::Thumb, joint)),
            _ => Slot::from_name(name),
        }
    }

    /// The way that the format says the body faces at rest.
    pub fn forward(&self) -> Option<Vec3> {
        match self.format {
            Format::Vrm0 => Some(Vec3::NEG_Z),
            Format::Vrm1 | Format::Vrma => Some(Vec3::Z),
            _ => None,
        }
    }

    /// The point between the eyes in the head node's frame, if the author set one.
    pub fn eye(&self) -> Option<Vec3> {
        let old = &self.extension["firstPerson"]["firstPersonBoneOffset"];
        let axis = |name: &str| Some(old[name].as_f64()? as f32);
        (Vec3::deserialize(&self.extension["lookAt"]["offsetFromHeadBone"]).ok())
            .or_else(|| Some(Vec3::new(axis("x")?, axis("y")?, -axis("z")?)))
            .filter(|&offset| offset != Vec3::ZERO)
    }

    /// Every node that has a mesh.
    pub fn meshes(&self) -> Vec<(usize, FirstPerson)> {
        let notes = self.extension["firstPerson"]["meshAnnotations"].as_array();
        let (key, flag) = if self.format == Format::Vrm0 {
            ("mesh", "firstPersonFlag")
        } else {
            ("node", "type")
        };
        let flags: std::collections::HashMap<u64, &str> = (notes.into_iter().flatten())
            .filter_map(|note| note[key].as_u64().zip(note[flag].as_str()))
            .collect();
        let mesh = |(index, node): (usize, &gltf::json::Node)| {
            let mesh = node.mesh?.value();
            let flag = flags.get(&(if key == "mesh" { mesh } else { index } as u64));
            let seen = match flag.map(|flag| flag.to_ascii_lowercase()).as_deref() {
                Some("both") => FirstPerson::Both,
                Some("thirdpersononly") => FirstPerson::ThirdPersonOnly,
                Some("firstpersononly") => FirstPerson::FirstPersonOnly,
                _ => FirstPerson::Auto,
            };
            Some((index, seen))
        };
        self.root.nodes.iter().enumerate().filter_map(mesh).collect()
    }

    pub fn licence(&self) -> Licence {
        Licence::read(self.format, &self.extension["meta"], &self.root.asset["copyright"])
    }
}
