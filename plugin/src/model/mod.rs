//! Decodes an avatar's file into Bevy's meshes, textures and materials.
//!
//! Bevy's own glTF loader is not used, since the file may be a stranger's: that loader has no
//! limits, hands whatever it reads to the graphics driver, and knows neither WebP textures nor
//! quantized meshes. Cameras, lights and animations are never read.

mod cache;
pub(crate) mod json;
mod material;
mod mesh;
pub(crate) mod nodes;
mod texture;

use std::collections::BTreeMap;

use bevy::prelude::*;
use handfast::avatars::{self, Avatar, FirstPerson, Model};
use serde_json::Value;

use crate::vrm::{self, Vrm};
pub(crate) use cache::{Models, plugin};
use json::{Json, item};
pub(crate) use material::ModelMaterial;
use mesh::{Meshes, Primitive};
use nodes::Nodes;
use texture::Textures;

/// All that the figures which wear one avatar share.
pub(crate) struct DecodedModel {
    pub nodes: Nodes,
    pub parts: Vec<Part>,
    pub vrm: Vrm,
}

/// A primitive where one node draws it.
pub(crate) struct Part {
    pub node: usize,
    pub seen_by: FirstPerson,
    pub primitive: Primitive,
    pub material: ModelMaterial,
    /// In the file.
    pub material_index: Option<usize>,
}

#[derive(Debug, thiserror::Error)]
enum DecodeError {
    #[error(transparent)]
    File(#[from] avatars::Error),
    #[error("its image {index} cannot be decoded: {cause}")]
    Image { index: usize, cause: image::ImageError },
    #[error("it has more than {limit} {unit}")]
    TooLarge { limit: usize, unit: &'static str },
    #[error("{0}")]
    Malformed(&'static str),
}

/// Counts what is decoded, and refuses beyond a limit.
struct Allowance {
    spent: usize,
    limit: usize,
    unit: &'static str,
}

impl Allowance {
    fn new(limit: usize, unit: &'static str) -> Self {
        Self { spent: 0, limit, unit }
    }

    fn spend(&mut self, amount: usize) -> Result<(), DecodeError> {
        self.spent += amount;
        let Self { spent, limit, unit } = *self;
        if spent > limit { Err(DecodeError::TooLarge { limit, unit }) } else { Ok(()) }
    }
}

impl DecodedModel {
    fn decode(avatar: &Avatar, model: &Model, assets: &AssetServer) -> Result<Self, DecodeError> {
        let contents = model.contents()?;
        let file = vrm::upgraded(contents.json());
        let nodes = Nodes::read(&file);
        let vrm = Vrm::read(&file, &nodes, avatar);
        let seen_by: BTreeMap<usize, FirstPerson> = model.meshes().iter().copied().collect();

        let mut textures = Textures::new(&contents, assets);
        let mut meshes = Meshes::new(&contents, &nodes, assets);
        let (mut parts, mut allowance) = (Vec::new(), Allowance::new(1024, "primitives"));
        for node in scene_nodes(&file, &nodes) {
            let Some(&seen_by) = seen_by.get(&node) else { continue };
            let mesh = item(&file["meshes"], &file["nodes"][node]["mesh"]);
            let skin = item(&file["skins"], &file["nodes"][node]["skin"]);
            let rest_weights = file["nodes"][node].get("weights").unwrap_or(&mesh["weights"]);
            let morphs = vrm.expressions.morphs(node, rest_weights);
            for primitive in mesh["primitives"].items() {
                allowance.spend(1)?;
                let material_index = primitive["material"].as_index();
                let material = item(&file["materials"], &primitive["material"]);
                let material = ModelMaterial::read(material, &mut textures)?;
                if let Some(primitive) = meshes.read(primitive, skin, &material, &morphs)? {
                    parts.push(Part { node, seen_by, primitive, material, material_index });
                }
            }
        }
        if parts.is_empty() {
            return Err(DecodeError::Malformed("its scene has no triangles"));
        }
        Ok(Self { nodes, parts, vrm })
    }
}

/// The nodes of the default scene; all of them if the file has none.
fn scene_nodes(file: &Value, nodes: &Nodes) -> Vec<usize> {
    match file["scenes"][file["scene"].as_index().unwrap_or(0)].get("nodes") {
        Some(roots) => nodes::subtrees(file, roots.indices()),
        None => nodes.order.clone(),
    }
}
