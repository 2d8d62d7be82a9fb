//! What VRM adds to a posed skeleton: constraints, springs, gaze and expressions.
//!
//! The crates for this each cover one version of VRM, and spawn their own scenes through Bevy's
//! glTF loader. Here a 0.x file is first rewritten as 1.0, so that there is one reader.

mod constraint;
mod expression;
mod look_at;
mod spring;
mod vrm0;

use handfast::avatars::Avatar;
use handfast::ik::Bone;
use serde_json::Value;

use crate::model::nodes::Nodes;
pub(crate) use constraint::Constraints;
pub(crate) use expression::{ExpressionSet, Morph, Weights};
pub(crate) use look_at::LookAt;
pub(crate) use spring::{SpringState, Springs};
pub(crate) use vrm0::upgraded;

/// A plain glTF file has none of these, but for expressions by the names of its morph targets.
pub(crate) struct Vrm {
    pub constraints: Constraints,
    pub springs: Springs,
    pub look_at: LookAt,
    pub expressions: ExpressionSet,
}

impl Vrm {
    pub fn read(file: &Value, nodes: &Nodes, avatar: &Avatar) -> Self {
        // A node that carries a bone must stay where the pose puts it, or a held hand would slip.
        let mut is_free = vec![true; nodes.rest.len()];
        for bone in Bone::ALL.into_iter().filter_map(|bone| avatar.node(bone)) {
            nodes.chain(bone).for_each(|node| is_free[node] = false);
        }
        let extensions = &file["extensions"];
        Self {
            constraints: Constraints::read(file, nodes, &is_free),
            springs: Springs::read(&extensions["VRMC_springBone"], nodes, &is_free),
            look_at: LookAt::read(&extensions["VRMC_vrm"], nodes, &is_free),
            expressions: ExpressionSet::read(file),
        }
    }
}
