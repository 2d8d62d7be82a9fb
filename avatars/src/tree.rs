use std::iter::successors;

use glam::Vec3;
use handfast_ik::Isometry;

use crate::{Error, limits};

/// The hierarchy of a file, whatever its format. Nodes keep the file's numbering.
#[derive(Clone, Debug)]
pub(crate) struct Tree {
    pub nodes: Vec<Node>,
    /// Every node, parents first.
    pub order: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub name: String,
    pub kind: NodeKind,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub depth: usize,
}

/// What a node is for, likeliest to be a bone first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum NodeKind {
    /// Moves part of the body.
    Joint,
    /// Moves no skin of its own.
    Helper,
    /// Only marks where its parent ends.
    EndSite,
    /// A mesh, or something outside the armature.
    Prop,
}

impl Tree {
    /// From each node's name, kind and parent.
    pub fn new(nodes: Vec<(String, NodeKind, Option<usize>)>) -> Result<Self, Error> {
        limits::check(nodes.len(), limits::NODES, "nodes")?;
        let mut nodes: Vec<Node> = (nodes.into_iter())
            .map(|(name, kind, parent)| Node { name, kind, parent, children: Vec::new(), depth: 1 })
            .collect();
        let mut order = Vec::with_capacity(nodes.len());
        for node in 0..nodes.len() {
            match nodes[node].parent {
                Some(parent) => nodes[parent].children.push(node),
                None => order.push(node),
            }
        }
        let mut next = 0;
        while let Some(&node) = order.get(next) {
            if let Some(parent) = nodes[node].parent {
                nodes[node].depth = nodes[parent].depth + 1;
                limits::check(nodes[node].depth, limits::DEPTH, "levels of nesting")?;
            }
            order.extend(&nodes[node].children);
            next += 1;
        }
        if order.len() < nodes.len() {
            return Err(Error::malformed("a node is its own ancestor"));
        }
        Ok(Self { nodes, order })
    }

    /// `node`, its parent, and so on up to a root.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> + '_ {
        successors(Some(node), |&node| self.nodes[node].parent)
    }

    /// Whether `node` is `ancestor` or lies below it.
    pub fn is_under(&self, node: usize, ancestor: usize) -> bool {
        self.lineage(node).any(|above| above == ancestor)
    }

    /// The lowest node that has both under it.
    pub fn fork(&self, a: usize, b: usize) -> Option<usize> {
        self.lineage(a).find(|&above| self.is_under(b, above))
    }

    /// The nodes strictly between `top` and `bottom`, downwards; none if they are not in line.
    pub fn between(&self, top: usize, bottom: usize) -> Vec<usize> {
        if top == bottom || !self.is_under(bottom, top) {
            return Vec::new();
        }
        let mut path: Vec<_> = self.lineage(bottom).skip(1).take_while(|&n| n != top).collect();
        path.reverse();
        path
    }

    /// Every node strictly below `top`, parents first.
    pub fn below(&self, top: usize) -> Vec<usize> {
        let mut found = self.nodes[top].children.clone();
        let mut next = 0;
        while let Some(&node) = found.get(next) {
            found.extend(&self.nodes[node].children);
            next += 1;
        }
        found
    }

    /// From `top` to the furthest node below it in `pose`; zero for a leaf.
    pub fn extent(&self, top: usize, pose: &[Isometry]) -> Vec3 {
        let spans = self.below(top).into_iter().map(|n| pose[n].position - pose[top].position);
        spans.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).unwrap_or_default()
    }

    /// The node's name, or `#index` for one without.
    pub fn label(&self, node: usize) -> String {
        match self.nodes[node].name.as_str() {
            "" => format!("#{node}"),
            name => name.to_owned(),
        }
    }
}
