//! The tree of a file's nodes.

use bevy::math::Affine3A;
use bevy::prelude::*;
use serde_json::Value;

use super::json::Json;

/// Indexed as in the file. Reading the avatar has shown that they form a tree.
pub(crate) struct Nodes {
    pub names: Vec<Option<Name>>,
    pub parents: Vec<Option<usize>>,
    pub rest: Vec<Transform>,
    /// Every index, parents before their children.
    pub order: Vec<usize>,
}

impl Nodes {
    pub fn read(file: &Value) -> Self {
        let nodes = file["nodes"].items();
        let mut parents = vec![None; nodes.len()];
        for (parent, node) in nodes.iter().enumerate() {
            node["children"].indices().for_each(|child| parents[child] = Some(parent));
        }
        let roots = (0..nodes.len()).filter(|&node| parents[node].is_none());
        Self {
            names: nodes.iter().map(|it| Some(it["name"].as_str()?.to_owned().into())).collect(),
            rest: nodes.iter().map(transform).collect(),
            order: subtrees(file, roots),
            parents,
        }
    }

    /// The node that `index` refers to, if there is one.
    pub fn find(&self, index: &Value) -> Option<usize> {
        index.as_index().filter(|&node| node < self.rest.len())
    }

    /// `node`, its parent, and so on up to its root.
    pub fn chain(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.parents[node])
    }
}

/// These nodes and all below them, each once, parents first.
pub(crate) fn subtrees(file: &Value, roots: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut is_new = vec![true; file["nodes"].items().len()];
    let mut admit = |node: &usize| is_new.get_mut(*node).is_some_and(std::mem::take);
    let mut found: Vec<usize> = roots.filter(&mut admit).collect();
    let mut next = 0;
    while let Some(&node) = found.get(next) {
        found.extend(file["nodes"][node]["children"].indices().filter(&mut admit));
        next += 1;
    }
    found
}

fn transform(node: &Value) -> Transform {
    let mut local = match node.get("matrix") {
        Some(matrix) => {
            Transform::from_matrix(Mat4::from_cols_array(&matrix.numbers_or([0.0; 16])))
        }
        None => Transform {
            translation: node["translation"].vec3_or(Vec3::ZERO),
            rotation: Quat::from_array(node["rotation"].numbers_or([0.0, 0.0, 0.0, 1.0])),
            scale: node["scale"].vec3_or(Vec3::ONE),
        },
    };
    local.rotation = Quat::from_vec4(Vec4::from(local.rotation).normalize_or(Vec4::W));
    local
}

/// Where the nodes of one figure are.
pub(crate) struct NodePoses {
    /// From the space of the file's scene to the world.
    pub root: Affine3A,
    pub locals: Vec<Transform>,
    /// As of the last [`update_world`](Self::update_world) of each node.
    pub worlds: Vec<Affine3A>,
}

impl NodePoses {
    pub fn at_rest(nodes: &Nodes) -> Self {
        let worlds = vec![Affine3A::IDENTITY; nodes.rest.len()];
        Self { root: Affine3A::IDENTITY, locals: nodes.rest.clone(), worlds }
    }

    pub fn parent_world(&self, nodes: &Nodes, node: usize) -> Affine3A {
        nodes.parents[node].map_or(self.root, |parent| self.worlds[parent])
    }

    pub fn update_world(&mut self, nodes: &Nodes, node: usize) {
        self.worlds[node] = self.parent_world(nodes, node) * self.locals[node].compute_affine();
    }

    /// A node's world transform from the locals as they are now; for `None`, that of the root.
    pub fn compute_world(&self, nodes: &Nodes, node: Option<usize>) -> Affine3A {
        let locals = node.into_iter().flat_map(|node| nodes.chain(node)).map(|it| self.locals[it]);
        self.root * locals.fold(Affine3A::IDENTITY, |below, local| local.compute_affine() * below)
    }
}
