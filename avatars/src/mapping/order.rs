//! Puts right the bones of one chain that have each other's place.

use handfast_ik::{Bone, Side};

use super::names::Part;
use super::{BoneMap, Mapper, Slot};
use crate::tree::{NodeKind, Tree};

/// Parts, each with one that comes after it on the way out from the hips.
const SUCCESSIONS: [(Part, Part); 13] = [
    (Part::Neck, Part::Head),
    (Part::Clavicle, Part::UpperArm),
    (Part::Shoulder, Part::UpperArm),
    (Part::Shoulder, Part::Arm),
    (Part::UpperArm, Part::LowerArm),
    (Part::Arm, Part::LowerArm),
    (Part::LowerArm, Part::Hand),
    (Part::UpperLeg, Part::LowerLeg),
    (Part::UpperLeg, Part::Leg),
    (Part::Leg, Part::LowerLeg),
    (Part::LowerLeg, Part::Foot),
    (Part::Leg, Part::Foot),
    (Part::Foot, Part::Toes),
];

impl Mapper<'_> {
    /// Swaps the names of two joints where the later part carries the earlier.
    pub(super) fn order_names(&mut self, warnings: &mut Vec<String>) {
        let sides = [None, Some(Side::Left), Some(Side::Right)];
        for (side, (early, late)) in sides.into_iter().flat_map(|s| SUCCESSIONS.map(|it| (s, it))) {
            let is_joint = |&node: &usize| self.tree.nodes[node].kind == NodeKind::Joint;
            let joint = |part| self.named(part, side).filter(is_joint);
            let (Some(inner), Some(outer)) = (joint(late), joint(early)) else { continue };
            // Beside a shin, "leg" is a thigh or the whole limb.
            let is_vague = late == Part::Leg && joint(Part::LowerLeg).is_some();
            if is_vague || !self.tree.is_under(outer, inner) {
                continue;
            }
            // A neck may have several joints.
            let mut namesakes = self.tree.below(outer).into_iter().filter(is_joint);
            let outer = namesakes.rfind(|&it| self.names[it] == self.names[outer]).unwrap_or(outer);
            self.names.swap(inner, outer);
            warnings.push(swap_warning(&self.tree.label(outer), &self.tree.label(inner)));
        }
    }
}

/// Swaps each bone of `map` with the one above it, for as long as it carries that one.
pub(super) fn order_bones(tree: &Tree, map: &mut BoneMap, warnings: &mut Vec<String>) {
    let inversion = |map: &BoneMap| {
        map.iter().find_map(|(slot, node)| {
            let above = map.above(slot)?;
            let carried = map[above].filter(|&it| it != node && tree.is_under(it, node))?;
            // A pelvis that hangs from the spine, with only the legs on it, is still the hips.
            let is_pelvis =
                above == Slot::Body(Bone::Hips) && !tree.is_under(map.node(Bone::Head), carried);
            (!is_pelvis).then_some((above, slot))
        })
    };
    while let Some((above, slot)) = inversion(map) {
        (map[above], map[slot]) = (map[slot], map[above]);
        warnings.push(swap_warning(&above.name(), &slot.name()));
    }
}

pub(super) fn swap_warning(one: &str, other: &str) -> String {
    format!("{one} and {other} were swapped, and have been put right")
}
