//! Checks the left and right of a bone map against the build of the body and its motion.

use glam::Vec3;
use handfast_ik::{Bone, Isometry, Side};

use super::order::swap_warning;
use super::{BoneMap, Slot};
use crate::tree::Tree;

/// A clue counts once the mean cosine that it rests on is this far from zero.
const CLEAR: f32 = 0.3;
/// The sine of the least bend that shows which way a knee hinges.
const CLEAR_BEND: f32 = 0.35;

/// Swaps the pairs of bones that are shown to be the wrong way round. `poses` are every node in
/// some frames or at rest, and `forward` is the way that the format says the body faces.
pub(super) fn correct(
    tree: &Tree,
    map: &mut BoneMap,
    poses: &[Vec<Isometry>],
    forward: Option<Vec3>,
    warnings: &mut Vec<String>,
) {
    let given = map.clone();
    uncross(tree, map);
    let mean = |clue: &dyn Fn(Stance) -> Option<f32>| {
        let seen: Vec<f32> =
            poses.iter().filter_map(|it| clue(Stance::new(tree, map, it))).collect();
        let mean = seen.iter().sum::<f32>() / seen.len() as f32;
        i32::from(mean > CLEAR) - i32::from(mean < -CLEAR)
    };
    // Each says whether the legs are the right way round: 1 for yes, -1 for no.
    let clues = [
        mean(&|stance| stance.toes_ahead()),
        mean(&|stance| stance.knees_ahead()),
        mean(&|stance| Some(forward?.dot(stance.ahead()))),
    ];
    let votes: i32 = clues.iter().sum();
    let arms_agree =
        mean(&|stance| Some(stance.left(Side::upper_arm).dot(stance.left(Side::upper_leg))));
    let (legs, arms) = match arms_agree {
        -1 if votes == 0 => {
            warnings.push("its arms and its legs disagree about which side is left".to_owned());
            (false, false)
        }
        -1 => (votes < 0, votes > 0),
        // Feet alone may point backwards by design.
        _ => (votes <= -2, votes <= -2),
    };
    for slot in left_slots().filter(|&slot| if is_leg(slot) { legs } else { arms }) {
        swap(map, slot);
    }

    let swapped = |slot: Slot| map[slot] != given[slot];
    let tops = left_slots().filter(|&slot| swapped(slot) && !map.above(slot).is_some_and(swapped));
    for slot in tops {
        warnings.push(swap_warning(&slot.name(), &slot.mirrored().name()));
    }
}

/// Swaps back each pair that hangs from the other side's limb.
fn uncross(tree: &Tree, map: &mut BoneMap) {
    for slot in left_slots() {
        let crosses = |slot: Slot| {
            let (node, own, other) = (map[slot]?, map.above(slot)?, map.above(slot.mirrored())?);
            Some(tree.is_under(node, map[other]?) && !tree.is_under(node, map[own]?))
        };
        if crosses(slot) == Some(true) && crosses(slot.mirrored()) == Some(true) {
            swap(map, slot);
        }
    }
}

fn swap(map: &mut BoneMap, slot: Slot) {
    (map[slot], map[slot.mirrored()]) = (map[slot.mirrored()], map[slot]);
}

/// Those of the left arm and leg, parents first.
fn left_slots() -> impl Iterator<Item = Slot> {
    Slot::all().filter(|slot| match slot {
        Slot::Body(bone) => bone.side() == Some(Side::Left),
        Slot::Finger(side, ..) => *side == Side::Left,
        Slot::Eye(_) => false,
    })
}

fn is_leg(slot: Slot) -> bool {
    use Bone::*;
    matches!(slot, Slot::Body(LeftUpperLeg | LeftLowerLeg | LeftFoot | LeftToes))
}

/// One pose, read by the map as it stands.
#[derive(Clone, Copy)]
struct Stance<'a> {
    tree: &'a Tree,
    map: &'a BoneMap,
    nodes: &'a [Isometry],
}

impl<'a> Stance<'a> {
    fn new(tree: &'a Tree, map: &'a BoneMap, nodes: &'a [Isometry]) -> Self {
        Self { tree, map, nodes }
    }

    fn direction(&self, from: Bone, to: Bone) -> Vec3 {
        let at = |bone| self.nodes[self.map.node(bone)].position;
        (at(to) - at(from)).normalize_or_zero()
    }

    fn left(&self, bone: fn(Side) -> Bone) -> Vec3 {
        self.direction(bone(Side::Right), bone(Side::Left))
    }

    fn ahead(&self) -> Vec3 {
        self.left(Side::upper_leg).cross(self.direction(Bone::Hips, Bone::Head))
    }

    fn toes_ahead(&self) -> Option<f32> {
        let [left, right] = Side::BOTH.map(|side| {
            let ankle = self.map.node(side.foot());
            let foot = self.tree.extent(ankle, self.nodes).try_normalize()?;
            let shin = self.direction(side.foot(), side.lower_leg());
            Some(foot.dot(self.left(Side::upper_leg).cross(shin)))
        });
        Some(left?.midpoint(right?))
    }

    fn knees_ahead(&self) -> Option<f32> {
        let bends = Side::BOTH.map(|side| {
            let thigh = self.direction(side.upper_leg(), side.lower_leg());
            thigh.cross(self.direction(side.lower_leg(), side.foot()))
        });
        let bend = bends.into_iter().find(|bend| bend.length() > CLEAR_BEND)?;
        Some(bend.normalize().dot(self.left(Side::upper_leg)))
    }
}
