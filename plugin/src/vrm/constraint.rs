//! `VRMC_node_constraint`: nodes that turn with other nodes, as sleeves and twist bones do.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde_json::Value;

use crate::model::json::Json;
use crate::model::nodes::{NodePoses, Nodes};

/// Any more are ignored.
const MAX_CONSTRAINTS: usize = 256;

/// Each comes after those that it depends on.
pub(crate) struct Constraints(Vec<Constraint>);

struct Constraint {
    node: usize,
    source: usize,
    weight: f32,
    kind: Kind,
}

/// Axes are in the constrained node's frame.
enum Kind {
    /// Takes the part of the source's turn that is about this axis.
    Roll(Vec3),
    /// Points this axis at the source.
    Aim(Vec3),
    /// Takes the source's whole turn.
    Rotation,
}

impl Constraints {
    pub fn read(file: &Value, nodes: &Nodes, is_free: &[bool]) -> Self {
        let mut unsorted: BTreeMap<usize, Constraint> = (0..is_free.len())
            .filter(|&node| is_free[node])
            .filter_map(|node| Some((node, Constraint::read(file, nodes, node)?)))
            .take(MAX_CONSTRAINTS)
            .collect();
        let mut sorted = Self(Vec::new());
        while let Some(&node) = unsorted.keys().next() {
            sorted.push_with_dependencies(node, &mut unsorted, nodes);
        }
        sorted
    }

    /// A cycle, which the specification forbids, is broken where it is entered.
    fn push_with_dependencies(
        &mut self,
        node: usize,
        unsorted: &mut BTreeMap<usize, Constraint>,
        nodes: &Nodes,
    ) {
        let Some(constraint) = unsorted.remove(&node) else { return };
        for dependency in nodes.chain(constraint.source).chain(nodes.chain(node)) {
            self.push_with_dependencies(dependency, unsorted, nodes);
        }
        self.0.push(constraint);
    }

    pub fn apply(&self, nodes: &Nodes, poses: &mut NodePoses) {
        for constraint in &self.0 {
            // The rig may have moved this node as a twist bone; the file's own rule comes first.
            let rest = nodes.rest[constraint.node];
            poses.locals[constraint.node] = rest;
            let turned = rest.rotation.slerp(constraint.target(nodes, poses), constraint.weight);
            if turned.is_finite() {
                poses.locals[constraint.node].rotation = turned.normalize();
            }
        }
    }
}

impl Constraint {
    fn read(file: &Value, nodes: &Nodes, node: usize) -> Option<Self> {
        let kinds = &file["nodes"][node]["extensions"]["VRMC_node_constraint"]["constraint"];
        let (kind, fields) = match (kinds.get("roll"), kinds.get("aim")) {
            (Some(roll), _) => (Kind::Roll(axis(roll["rollAxis"].as_str()?)?), roll),
            (_, Some(aim)) => (Kind::Aim(axis(aim["aimAxis"].as_str()?)?), aim),
            _ => (Kind::Rotation, kinds.get("rotation")?),
        };
        let weight = fields["weight"].number_or(1.0).clamp(0.0, 1.0);
        Some(Self { node, source: nodes.find(&fields["source"])?, weight, kind })
    }

    /// The node's local rotation at full weight. The node must be at rest in `poses`.
    fn target(&self, nodes: &Nodes, poses: &NodePoses) -> Quat {
        let (rest, source) = (nodes.rest[self.node].rotation, poses.locals[self.source].rotation);
        let from_source_rest = nodes.rest[self.source].rotation.inverse();
        match self.kind {
            Kind::Rotation => rest * from_source_rest * source,
            Kind::Roll(axis) => {
                let turn = rest.inverse() * source * from_source_rest * rest;
                rest * Quat::from_rotation_arc((turn * axis).normalize(), axis) * turn
            }
            Kind::Aim(axis) => {
                let world = |node| poses.compute_world(nodes, Some(node));
                let to_source = world(self.source).translation - world(self.node).translation;
                let parent = poses.compute_world(nodes, nodes.parents[self.node]);
                let in_parent = parent.to_scale_rotation_translation().1.inverse() * to_source;
                let from = (rest * axis).normalize();
                Quat::from_rotation_arc(from, Vec3::from(in_parent).normalize_or(from)) * rest
            }
        }
    }
}

fn axis(name: &str) -> Option<Vec3> {
    let letter = name.trim_start_matches("Positive").trim_start_matches("Negative");
    let axis = Vec3::AXES[["X", "Y", "Z"].iter().position(|&it| it == letter)?];
    Some(if name.starts_with("Negative") { -axis } else { axis })
}
