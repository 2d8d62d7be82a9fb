//! How an avatar's eyes follow a gaze: by their bones, or by expressions.

use bevy::prelude::*;
use handfast::ik::Side;
use serde_json::Value;

use super::expression::{LOOK, Weights};
use crate::model::json::Json;
use crate::model::nodes::{NodePoses, Nodes};

/// A gaze is in degrees from straight ahead: X towards the avatar's left, and Y up.
pub(crate) struct LookAt {
    uses_expressions: bool,
    eyes: [Option<usize>; 2],
    inner: RangeMap,
    outer: RangeMap,
    up: RangeMap,
    down: RangeMap,
}

/// From degrees of gaze to degrees of an eye's bone, or to an expression's weight.
struct RangeMap {
    max_input: f32,
    max_output: f32,
}

impl RangeMap {
    fn map(&self, degrees: f32) -> f32 {
        self.max_output * (degrees / self.max_input).clamp(0.0, 1.0)
    }
}

impl LookAt {
    pub fn read(vrm: &Value, nodes: &Nodes, is_free: &[bool]) -> Self {
        let uses_expressions = vrm["lookAt"]["type"] == "expression";
        let range = |key: &str| RangeMap {
            max_input: vrm["lookAt"][key]["inputMaxValue"].number_or(90.0).max(0.01),
            max_output: (vrm["lookAt"][key]["outputScale"]).number_or(if uses_expressions {
                1.0
            } else {
                10.0
            }),
        };
        let eye = |name: &str| nodes.find(&vrm["humanoid"]["humanBones"][name]["node"]);
        Self {
            uses_expressions,
            eyes: ["leftEye", "rightEye"]
                .map(|name| eye(name).filter(|&node| is_free[node] && !uses_expressions)),
            inner: range("rangeMapHorizontalInner"),
            outer: range("rangeMapHorizontalOuter"),
            up: range("rangeMapVerticalUp"),
            down: range("rangeMapVerticalDown"),
        }
    }

    pub fn set_weights(&self, gaze: Vec2, weights: &mut Weights) {
        if self.uses_expressions {
            let (up, down) = (self.up.map(gaze.y), self.down.map(-gaze.y));
            let (left, right) = (self.outer.map(gaze.x), self.outer.map(-gaze.x));
            weights[LOOK].copy_from_slice(&[up, down, left, right]);
        }
    }

    /// `head` is the world rotation of a head that faces +Z at rest.
    pub fn turn_eyes(&self, gaze: Vec2, head: Quat, nodes: &Nodes, poses: &mut NodePoses) {
        for side in Side::BOTH {
            let Some(eye) = self.eyes[side] else { continue };
            let outwards = gaze.x * side.sign();
            let yaw = (self.outer.map(outwards) - self.inner.map(-outwards)) * side.sign();
            let pitch = self.down.map(-gaze.y) - self.up.map(gaze.y);
            let turn = Quat::from_euler(EulerRot::YXZ, yaw.to_radians(), pitch.to_radians(), 0.0);
            let parent = poses.compute_world(nodes, nodes.parents[eye]);
            let in_parent = parent.to_scale_rotation_translation().1.inverse() * head;
            let turned = in_parent * turn * in_parent.inverse() * nodes.rest[eye].rotation;
            if turned.is_finite() {
                poses.locals[eye].rotation = turned.normalize();
            }
        }
    }
}
