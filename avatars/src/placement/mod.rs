//! Finds which way is up in a motion, and where its floor is.
//!
//! People lie on beds, swim and stand in lofts, so a motion stays as it is unless the body shows
//! that it cannot be meant so.

mod floor;
mod up;

use glam::Vec3;
use handfast_ik::{Bone, Isometry};

pub(crate) use floor::floor_warning;
pub(crate) use up::{axis_named, turn_up};

use crate::mapping::BoneMap;
use crate::tree::Tree;

/// The cosine within which a body is upright along an axis.
const UPRIGHT: f32 = 0.8;
/// The rest are shares of the leg's length. A joint this near to a floor may rest on it.
const ON_FLOOR: f32 = 0.25;
/// The hips and head of someone who lies on a floor are at least this high.
const LYING: f32 = 0.04;
/// A foot that is planted stays within this height.
const STEADY: f32 = 0.05;

/// What the user says of a motion's space. It overrules all evidence.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Placement {
    /// In the file's axes.
    pub up: Option<Vec3>,
    /// The height of the floor along that axis, in metres.
    pub floor: Option<f32>,
}

/// Some frames of a motion: every node in each.
#[derive(Clone, Copy)]
pub(crate) struct Samples<'a> {
    pub tree: &'a Tree,
    pub map: &'a BoneMap,
    pub frames: &'a [Vec<Isometry>],
}

impl<'a> Samples<'a> {
    /// Each frame, measured as if this way were `up`.
    fn along(self, up: Vec3) -> impl Iterator<Item = Frame<'a>> {
        self.frames.iter().map(move |nodes| Frame { tree: self.tree, map: self.map, nodes, up })
    }

    /// The share of the frames of which something `holds`.
    fn share(self, up: Vec3, holds: impl Fn(&Frame<'a>) -> bool) -> f32 {
        self.along(up).filter(holds).count() as f32 / self.frames.len().max(1) as f32
    }
}

/// One frame, over a floor through the origin.
struct Frame<'a> {
    tree: &'a Tree,
    map: &'a BoneMap,
    nodes: &'a [Isometry],
    up: Vec3,
}

impl Frame<'_> {
    fn at(&self, bone: Bone) -> Vec3 {
        self.nodes[self.map.node(bone)].position
    }

    /// In lengths of a leg.
    fn height(&self, bone: Bone) -> f32 {
        let knee = self.at(Bone::LeftLowerLeg);
        let leg =
            knee.distance(self.at(Bone::LeftUpperLeg)) + knee.distance(self.at(Bone::LeftFoot));
        self.at(bone).dot(self.up) / leg
    }

    fn lowest(&self, bones: &[Bone]) -> f32 {
        bones.iter().map(|&bone| self.height(bone)).fold(f32::INFINITY, f32::min)
    }

    fn is_upright(&self) -> bool {
        let feet = self.at(Bone::LeftFoot).midpoint(self.at(Bone::RightFoot));
        (self.at(Bone::Head) - feet).normalize_or_zero().dot(self.up) > UPRIGHT
    }

    fn is_trunk_buried(&self) -> bool {
        self.lowest(&[Bone::Hips, Bone::Head]) < LYING
    }
}

/// The value that this `share` of the `values` lie below.
pub(crate) fn quantile(mut values: Vec<f32>, share: f32) -> Option<f32> {
    values.sort_unstable_by(f32::total_cmp);
    values.get((values.len() as f32 * share) as usize).copied()
}
