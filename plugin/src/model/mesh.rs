//! From a file's primitives to Bevy's meshes, with every index checked.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use bevy::asset::RenderAssetUsages;
use bevy::mesh::morph::{MAX_MORPH_WEIGHTS, MorphAttributes};
use bevy::mesh::skinning::SkinnedMeshInverseBindposes;
use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues};
use bevy::pbr::MAX_JOINTS;
use bevy::prelude::*;
use handfast::avatars::Contents;
use serde_json::Value;

use super::json::{Json, item};
use super::{Allowance, DecodeError, ModelMaterial, Nodes};
use crate::vrm::Morph;

/// A primitive with only the vertices, joints and morph targets that it uses. VRoid's primitives
/// share their buffers, so this is often a tenth of what the file gives each.
pub(crate) struct Primitive {
    pub mesh: Handle<Mesh>,
    pub skin: Option<Skin>,
    /// What drives each of the mesh's morph targets.
    pub morphs: Arc<[Morph]>,
}

pub(crate) struct Skin {
    /// The node of each joint.
    pub joints: Vec<usize>,
    pub inverse_bindposes: Handle<SkinnedMeshInverseBindposes>,
}

pub(super) struct Meshes<'a> {
    contents: &'a Contents<'a>,
    nodes: &'a Nodes,
    assets: &'a AssetServer,
    accessors: BTreeMap<(usize, usize), Rc<[f32]>>,
    corners: Allowance,
    morphed_vertices: Allowance,
}

impl<'a> Meshes<'a> {
    pub fn new(contents: &'a Contents<'a>, nodes: &'a Nodes, assets: &'a AssetServer) -> Self {
        Self {
            contents,
            nodes,
            assets,
            accessors: BTreeMap::new(),
            corners: Allowance::new(6_000_000, "corners of triangles"),
            morphed_vertices: Allowance::new(4_000_000, "vertices in morph targets"),
        }
    }

    /// `None` for a primitive without triangles. `morphs` has an entry for each target in use.
    pub fn read(
        &mut self,
        primitive: &Value,
        skin: &Value,
        material: &ModelMaterial,
        morphs: &BTreeMap<usize, Morph>,
    ) -> Result<Option<Primitive>, DecodeError> {
        let attributes = &primitive["attributes"];
        let corners = self.corners(primitive)?;
        if corners.is_empty() {
            return Ok(None);
        }
        // Without normals, glTF asks for flat shading, so triangles cannot share vertices.
        let is_flat = attributes["NORMAL"].as_index().is_none();
        let (vertices, indices) = if is_flat { (corners, Vec::new()) } else { renumber(&corners) };
        let mut mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default());
        for (attribute, name) in
            [(Mesh::ATTRIBUTE_POSITION, "POSITION"), (Mesh::ATTRIBUTE_NORMAL, "NORMAL")]
        {
            if let Some(values) = self.gather::<3>(&attributes[name], &vertices)? {
                mesh.insert_attribute(attribute, values);
            }
        }
        match is_flat {
            true => mesh.compute_flat_normals(),
            false => mesh.insert_indices(Indices::U32(indices)),
        }
        self.add_surface(&mut mesh, attributes, material, &vertices)?;
        let skin = self.add_skin(&mut mesh, attributes, skin, &vertices)?;
        let morphs = self.add_morphs(&mut mesh, &primitive["targets"], morphs, &vertices)?;
        Ok(Some(Primitive { mesh: self.assets.add(mesh), skin, morphs }))
    }

    /// The vertex at each corner of each triangle.
    fn corners(&mut self, primitive: &Value) -> Result<Vec<usize>, DecodeError> {
        let Some(positions) = self.numbers(&primitive["attributes"]["POSITION"], 3)? else {
            return Ok(Vec::new());
        };
        let listed: Vec<usize> = match self.numbers(&primitive["indices"], 1)? {
            Some(indices) => indices.iter().map(|&index| index as usize).collect(),
            None => (0..positions.len() / 3).collect(),
        };
        self.corners.spend(listed.len())?;
        Ok(match primitive["mode"].as_index().unwrap_or(4) {
            4 => listed[..listed.len() / 3 * 3].to_vec(),
            5 => listed
                .windows(3)
                .enumerate()
                .flat_map(|(n, it)| [it[0], it[1 + n % 2], it[2 - n % 2]])
                .collect(),
            6 => listed.windows(3).flat_map(|it| [it[1], it[2], listed[0]]).collect(),
            _ => Vec::new(),
        })
    }

    /// Texture coordinates, tangents and colours.
    fn add_surface(
        &mut self,
        mesh: &mut Mesh,
        attributes: &Value,
        material: &ModelMaterial,
        vertices: &[usize],
    ) -> Result<(), DecodeError> {
        let uvs = self.gather::<2>(&attributes["TEXCOORD_0"], vertices)?;
        mesh.insert_attribute(Mesh::ATTRIBUTE_UV_0, uvs.unwrap_or(vec![[0.0; 2]; vertices.len()]));
        if let Some(uvs) = self.gather::<2>(&attributes["TEXCOORD_1"], vertices)? {
            mesh.insert_attribute(Mesh::ATTRIBUTE_UV_1, uvs);
        }
        if material.base.normal_map_texture.is_some() {
            match self.gather::<4>(&attributes["TANGENT"], vertices)? {
                Some(tangents) => mesh.insert_attribute(Mesh::ATTRIBUTE_TANGENT, tangents),
                // Without tangents the mesh is still drawn, only without its normal map.
                None => _ = mesh.generate_tangents(),
            }
        }
        // MToon ignores vertex colours.
        let colors = if material.toon.is_none() { &attributes["COLOR_0"] } else { &Value::Null };
        let colors = match item(&self.contents.json()["accessors"], colors)["type"] == "VEC3" {
            true => (self.gather::<3>(colors, vertices)?)
                .map(|colors| colors.into_iter().map(|[r, g, b]| [r, g, b, 1.0]).collect()),
            false => self.gather::<4>(colors, vertices)?,
        };
        if let Some(colors) = colors {
            mesh.insert_attribute(Mesh::ATTRIBUTE_COLOR, colors);
        }
        Ok(())
    }

    fn add_skin(
        &mut self,
        mesh: &mut Mesh,
        attributes: &Value,
        skin: &Value,
        vertices: &[usize],
    ) -> Result<Option<Skin>, DecodeError> {
        let joints = self.gather::<4>(&attributes["JOINTS_0"], vertices)?;
        let weights = self.gather::<4>(&attributes["WEIGHTS_0"], vertices)?;
        let Some((joints, weights)) = joints.zip(weights).filter(|_| skin.is_object()) else {
            return Ok(None);
        };
        let weights: Vec<Vec4> = weights.into_iter().map(normalized).collect();
        // Exporters leave any index beside a weight of zero.
        let influences: Vec<usize> = std::iter::zip(&joints, &weights)
            .flat_map(|(joints, weights)| {
                [0, 1, 2, 3].map(|n| if weights[n] > 0.0 { joints[n] as usize } else { 0 })
            })
            .collect();
        let (used, influences) = renumber(&influences);
        Allowance::new(MAX_JOINTS, "joints in one primitive").spend(used.len())?;
        let joints = (used.iter().map(|&joint| self.nodes.find(&skin["joints"][joint])))
            .collect::<Option<_>>()
            .ok_or(DecodeError::Malformed("a vertex follows a joint that its skin lacks"))?;
        let inverses: Vec<Mat4> = match self.gather(&skin["inverseBindMatrices"], &used)? {
            Some(matrices) => matrices.iter().map(Mat4::from_cols_array).collect(),
            None => vec![Mat4::IDENTITY; used.len()],
        };
        let influences = influences.as_chunks().0.iter().map(|four| four.map(|it| it as u16));
        let influences = VertexAttributeValues::Uint16x4(influences.collect());
        mesh.insert_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, influences);
        mesh.insert_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, weights);
        mesh.generate_skinned_mesh_bounds().or(Err(DecodeError::Malformed("a skin is empty")))?;
        Ok(Some(Skin { joints, inverse_bindposes: self.assets.add(inverses.into()) }))
    }

    fn add_morphs(
        &mut self,
        mesh: &mut Mesh,
        targets: &Value,
        morphs: &BTreeMap<usize, Morph>,
        vertices: &[usize],
    ) -> Result<Arc<[Morph]>, DecodeError> {
        let (mut kept, mut offsets) = (Vec::new(), Vec::new());
        for (&target, morph) in morphs.iter().take(MAX_MORPH_WEIGHTS) {
            let positions = self.gather::<3>(&targets[target]["POSITION"], vertices)?;
            let Some(positions) = positions.filter(|all| all.iter().any(|it| *it != [0.0; 3]))
            else {
                continue;
            };
            self.morphed_vertices.spend(vertices.len())?;
            let normals = self.gather::<3>(&targets[target]["NORMAL"], vertices)?;
            let normals = normals.into_iter().flatten().chain(std::iter::repeat([0.0; 3]));
            offsets.extend(std::iter::zip(positions, normals).map(|(position, normal)| {
                MorphAttributes::new(position.into(), normal.into(), Vec3::ZERO)
            }));
            kept.push(morph.clone());
        }
        if !kept.is_empty() {
            mesh.set_morph_targets(offsets);
        }
        Ok(kept.into())
    }

    /// These elements of an accessor, if `accessor` names one.
    fn gather<const WIDTH: usize>(
        &mut self,
        accessor: &Value,
        elements: &[usize],
    ) -> Result<Option<Vec<[f32; WIDTH]>>, DecodeError> {
        let Some(numbers) = self.numbers(accessor, WIDTH)? else { return Ok(None) };
        let all = numbers.as_chunks().0;
        let found =
            elements.iter().map(|&element| all.get(element).copied()).collect::<Option<_>>();
        found.map(Some).ok_or(DecodeError::Malformed("a mesh refers past the end of its data"))
    }

    fn numbers(
        &mut self,
        accessor: &Value,
        width: usize,
    ) -> Result<Option<Rc<[f32]>>, DecodeError> {
        let Some(index) = accessor.as_index() else { return Ok(None) };
        if !self.accessors.contains_key(&(index, width)) {
            let mut numbers = self.contents.numbers(index, width)?;
            // Exporters write NaN as the normal or tangent of a triangle without area.
            numbers.iter_mut().filter(|it| !it.is_finite()).for_each(|it| *it = 0.0);
            self.accessors.insert((index, width), numbers.into());
        }
        Ok(self.accessors.get(&(index, width)).cloned())
    }
}

/// The distinct values of `indices`, and the place of each index among them.
fn renumber(indices: &[usize]) -> (Vec<usize>, Vec<u32>) {
    let mut used = indices.to_vec();
    used.sort_unstable();
    used.dedup();
    let places = indices.iter().map(|index| used.partition_point(|it| it < index) as u32).collect();
    (used, places)
}

/// Weights that add up to 1. A vertex without any follows its first joint.
fn normalized(weights: [f32; 4]) -> Vec4 {
    let weights = Vec4::from(weights).max(Vec4::ZERO);
    let scaled = weights / weights.element_sum();
    if scaled.is_finite() { scaled } else { Vec4::X }
}
