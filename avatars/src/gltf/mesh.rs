//! The vertices of a file's meshes, and the nodes that move them.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Affine3A, Mat4, Vec3};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self};
use handfast_ik::Bone;

use super::document::{Document, item};
use crate::skin::Skin;
use crate::{Error, limits};

pub(super) struct Meshes {
    /// By skin: each joint's node and inverse bind matrix.
    pub skins: Vec<Vec<(usize, Affine3A)>>,
    parts: Vec<Part>,
    /// Whether a mesh was left out because we cannot read its positions.
    pub compressed: bool,
    /// The most joints that one primitive is weighted to.
    pub most_bones: usize,
}

/// The primitives of one node's mesh that share their vertices.
struct Part {
    node: usize,
    skin: Option<usize>,
    positions: Vec<Vec3>,
    /// By vertex, with a skin: four of its joints and their weights.
    influences: Vec<[(usize, f32); 4]>,
    triangles: Vec<[usize; 3]>,
}

impl Meshes {
    pub fn read(document: &Document) -> Result<Self, Error> {
        let root = &document.root;
        let skins =
            root.skins.iter().map(|skin| joints(document, skin)).collect::<Result<_, _>>()?;
        let mut meshes = Self { skins, parts: Vec::new(), compressed: false, most_bones: 0 };
        let (mut vertices, mut triangles, mut primitives) = (0, 0, 0);
        for (index, node) in root.nodes.iter().enumerate() {
            let Some(mesh) = node.mesh else { continue };
            let joints = node.skin.map(|skin| item(&meshes.skins, skin, "skin")).transpose()?;
            let skin = node.skin.zip(joints).map(|(skin, joints)| (skin.value(), joints.len()));
            let mut groups: BTreeMap<_, Vec<&Primitive>> = BTreeMap::new();
            for primitive in &item(&root.meshes, mesh, "mesh")?.primitives {
                primitives += 1;
                limits::check(primitives, limits::NODES, "mesh primitives")?;
                groups.entry(&primitive.attributes).or_default().push(primitive);
            }
            for group in groups.into_values() {
                let Some(mut part) = Part::read(document, group[0], index, skin)? else {
                    meshes.compressed = true;
                    continue;
                };
                vertices += part.positions.len();
                limits::check(vertices, limits::VERTICES, "vertices")?;
                for primitive in group {
                    let added = part.triangles_of(document, primitive)?;
                    triangles += added.len();
                    limits::check(triangles, limits::VERTICES, "triangles")?;
                    meshes.most_bones = meshes.most_bones.max(part.bones_of(&added));
                    part.triangles.extend(added);
                }
                meshes.parts.push(part);
            }
        }
        Ok(meshes)
    }

    /// By node: whether it moves any skin.
    pub fn weighted(&self, nodes: usize) -> Vec<bool> {
        let mut weighted = vec![false; nodes];
        for (part, skin) in self.parts.iter().filter_map(|part| Some((part, part.skin?))) {
            for &(joint, _) in part.influences.iter().flatten().filter(|(_, weight)| *weight > 0.0)
            {
                weighted[self.skins[skin][joint].0] = true;
            }
        }
        weighted
    }

    /// The body's skin with every node at its place in `worlds`.
    pub fn skin(&self, worlds: &[Affine3A], owners: &[Option<Bone>]) -> Skin {
        // In a skinned model, rigid meshes are props, except those on the head. In a model
        // without a skin they are the body, provided that the limbs have some.
        let carries = |bone| self.parts.iter().any(|part| owners[part.node] == Some(bone));
        let skinned = self.parts.iter().any(|part| part.skin.is_some());
        let is_segmented = !skinned && carries(Bone::LeftLowerArm) && carries(Bone::LeftLowerLeg);
        let mut surface = Skin::default();
        for part in &self.parts {
            let first = surface.vertices.len();
            if let Some(skin) = part.skin.map(|skin| &self.skins[skin]) {
                let vertex = |(&position, influences): (&Vec3, &[(usize, f32); 4])| {
                    let (mut sum, mut total, mut shares) = (Vec3::ZERO, 0.0, [0.0; Bone::COUNT]);
                    for &(joint, weight) in influences.iter().filter(|(_, weight)| *weight > 0.0) {
                        let (node, inverse_bind) = skin[joint];
                        sum += worlds[node]
                            .transform_point3(inverse_bind.transform_point3(position))
                            * weight;
                        total += weight;
                        owners[node].into_iter().for_each(|bone| shares[bone] += weight);
                    }
                    let owner =
                        Bone::ALL.into_iter().max_by(|&a, &b| shares[a].total_cmp(&shares[b]));
                    (
                        sum / total,
                        owner.filter(|&bone| shares[bone] > 0.0 && (sum / total).is_finite()),
                    )
                };
                surface.vertices.extend(part.positions.iter().zip(&part.influences).map(vertex));
            } else if is_segmented || skinned && owners[part.node] == Some(Bone::Head) {
                let placed = part.positions.iter().map(|&p| worlds[part.node].transform_point3(p));
                surface
                    .vertices
                    .extend(placed.map(|p| (p, owners[part.node].filter(|_| p.is_finite()))));
            } else {
                continue;
            }
            surface
                .triangles
                .extend(part.triangles.iter().map(|corners| corners.map(|i| first + i)));
        }
        surface
    }
}

fn joints(document: &Document, skin: &json::Skin) -> Result<Vec<(usize, Affine3A)>, Error> {
    let matrices =
        skin.inverse_bind_matrices.map(|index| document.numbers(index, 16)).transpose()?;
    let matrices = matrices.flatten().unwrap_or_default();
    let inverse_binds =
        (matrices.chunks(16).map(|matrix| Affine3A::from_mat4(Mat4::from_cols_slice(matrix))))
            .chain(std::iter::repeat(Affine3A::IDENTITY));
    (skin.joints.iter().zip(inverse_binds))
        .map(|(&node, inverse_bind)| {
            item(&document.root.nodes, node, "node").map(|_| (node.value(), inverse_bind))
        })
        .collect()
}

impl Part {
    /// `skin` is its index and how many joints it has. `None` without readable positions.
    fn read(
        document: &Document,
        primitive: &Primitive,
        node: usize,
        skin: Option<(usize, usize)>,
    ) -> Result<Option<Self>, Error> {
        let attribute = |name| primitive.attributes.get(&Valid(name)).copied();
        let fault = |what: &str| Error::malformed(format!("the mesh of node {node} {what}"));
        let (positions, influences, triangles) = Default::default();
        let mut part = Self { node, skin: None, positions, influences, triangles };
        let Some(positions) = attribute(Semantic::Positions) else { return Ok(None) };
        let Some(positions) = document.numbers(positions, 3)? else { return Ok(None) };
        part.positions = positions.chunks(3).map(Vec3::from_slice).collect();
        let count = part.positions.len();

        if let (Some((skin, size)), Some(joints), Some(weights)) =
            (skin, attribute(Semantic::Joints(0)), attribute(Semantic::Weights(0)))
        {
            let Some((joints, weights)) =
                document.numbers(joints, 4)?.zip(document.numbers(weights, 4)?)
            else {
                return Ok(None);
            };
            let pairs: Vec<(usize, f32)> =
                joints.into_iter().map(|j| j as usize).zip(weights).collect();
            if pairs.len() != 4 * count
                || pairs.iter().any(|&(joint, weight)| weight > 0.0 && joint >= size)
            {
                return Err(fault("has weights that do not fit its skin"));
            }
            (part.skin, part.influences) = (Some(skin), pairs.as_chunks().0.to_vec());
        }
        Ok(Some(part))
    }

    fn triangles_of(
        &self,
        document: &Document,
        primitive: &Primitive,
    ) -> Result<Vec<[usize; 3]>, Error> {
        let corners: Vec<usize> = match primitive.indices {
            Some(indices) => {
                document.numbers(indices, 1)?.into_iter().flatten().map(|i| i as usize).collect()
            }
            None => (0..self.positions.len()).collect(),
        };
        if corners.iter().any(|&corner| corner >= self.positions.len()) {
            let cause = format!("the mesh of node {} refers to a vertex that it lacks", self.node);
            return Err(Error::malformed(cause));
        }
        Ok(match primitive.mode {
            Valid(Mode::Triangles) => corners.as_chunks().0.to_vec(),
            Valid(Mode::TriangleStrip) => corners.windows(3).map(|c| [c[0], c[1], c[2]]).collect(),
            Valid(Mode::TriangleFan) => {
                corners.windows(3).map(|c| [corners[0], c[1], c[2]]).collect()
            }
            _ => Vec::new(),
        })
    }

    /// How many joints these triangles are weighted to.
    fn bones_of(&self, triangles: &[[usize; 3]]) -> usize {
        let influences = triangles.iter().flatten().filter_map(|&i| self.influences.get(i));
        let weighted = influences.flatten().filter(|(_, weight)| *weight > 0.0);
        let mut joints = BTreeSet::<&usize>::new();
        joints.extend(weighted.map(|(joint, _)| joint));
        joints.len()
    }
}
