//! Joins up skeletons whose file does not hang each bone from the last.
//!
//! Rigging tools move such bones by constraints, which are lost on export: Rigify's deform bones,
//! feet on an IK handle, and MMD's second pair of legs. The tree that is made here says what
//! follows what. The file's own tree still says in which frame each node is written.

use glam::Vec3;
use handfast_ik::{Bone, Capsule, Side};

use super::names::{self, NameParts, Part};
use super::{BoneMap, sort_nodes};
use crate::Error;
use crate::humanoid::owners;
use crate::tree::{NodeKind, Tree};

/// Two nodes within this share of the body's height are on the same joint.
const SAME_JOINT: f32 = 0.005;
/// Loose skin within this share of the body's height from a bone belongs to the body.
const NEAR: f32 = 0.15;
/// The radius of a skull, as a share of the body's height.
const SKULL: f32 = 0.06;

/// `tree`, with the limbs on the spine if the bones that deform them are not: as Rigify has it.
pub(super) fn join_limbs(tree: &Tree, at: &[Vec3]) -> Result<Tree, Error> {
    let names: Vec<NameParts> = tree.nodes.iter().map(|node| names::read(&node.name)).collect();
    let deforms = deform_bones(tree);
    let bones = |parts: &[Part], side: Option<Side>| -> Vec<usize> {
        let is_wanted = |&n: &usize| deforms[n] && parts.contains(&names[n].part);
        tree.order.iter().copied().filter(is_wanted).filter(|&n| names[n].side == side).collect()
    };
    let first = |parts: &[Part], side| bones(parts, Some(side)).first().copied();
    let is_loose = |node: usize| tree.lineage(node).skip(1).all(|above| !deforms[above]);
    let limbs = first(&[Part::UpperArm, Part::Arm], Side::Left)
        .zip(first(&[Part::UpperLeg], Side::Left))
        .filter(|&(arm, _)| tree.lineage(arm).all(|n| !deforms[n] || names[n].side.is_some()))
        .filter(|_| !bones(&[Part::Spine], None).is_empty());
    let Some((arm, leg)) = limbs else { return Ok(tree.clone()) };

    let height = |node: usize| at[node].dot(at[arm] - at[leg]);
    let mut trunk = bones(&[Part::Hip, Part::Spine, Part::Neck, Part::Head], None);
    sort_nodes(&mut trunk, &height);
    let chest = |node| trunk.iter().copied().rfind(|&it| height(it) < height(node));
    let mut grafts = Grafts::of(tree);
    for pair in trunk.windows(2).filter(|pair| is_loose(pair[1])) {
        grafts.hang(pair[1], pair[0]);
    }
    for side in Side::BOTH {
        let clavicle = first(&[Part::Clavicle, Part::Shoulder], side);
        let hand = first(&[Part::Hand], side);
        for node in (0..names.len()).filter(|&n| deforms[n] && names[n].side == Some(side)) {
            let parent = match names[node].part {
                Part::Clavicle | Part::Shoulder => chest(node),
                Part::UpperArm | Part::Arm => clavicle.or(chest(node)),
                Part::UpperLeg => Some(trunk[0]),
                Part::Finger(_) => hand,
                _ => None,
            };
            if let Some(parent) = parent.filter(|_| is_loose(node)) {
                grafts.hang(node, parent);
            }
        }
    }

    // The controls share the deform bones' names, and must not be taken for them.
    let mut joined = grafts.finish()?;
    for node in (0..deforms.len()).filter(|&node| !deforms[node]) {
        let is_of_body = joined.is_under(node, trunk[0]) || joined.is_under(trunk[0], node);
        let kind = &mut joined.nodes[node].kind;
        *kind = (*kind).max(if is_of_body { NodeKind::Helper } else { NodeKind::Prop });
    }
    Ok(joined)
}

/// By node: whether it moves skin. Without a skin to tell by, Rigify's prefix does.
fn deform_bones(tree: &Tree) -> Vec<bool> {
    let is_marked = |name: &str| name.starts_with("DEF-") || name.starts_with("DEF_");
    let by_name = tree.nodes.iter().all(|node| node.kind != NodeKind::Helper)
        && tree.nodes.iter().any(|node| is_marked(&node.name));
    let deforms = |kind, name| kind == NodeKind::Joint && (!by_name || is_marked(name));
    tree.nodes.iter().map(|node| deforms(node.kind, &node.name)).collect()
}

/// `tree`, with each bone of `map` under the bone above it, and in a file that `is_skinned`, the
/// rest of the skin on the bones.
pub(super) fn attach_strays(
    tree: &Tree,
    map: &BoneMap,
    at: &[Vec3],
    is_skinned: bool,
    warnings: &mut Vec<String>,
) -> Result<Tree, Error> {
    let mut grafts = Grafts::of(tree);
    for bone in Bone::ALL {
        let (Some(node), Some(above)) = (map[bone], map.above(bone.into())) else { continue };
        // Arms may hang from the neck, and legs from the spine; both are then under the hips.
        let Some(parent) = map[above].filter(|&it| !tree.is_under(node, it)) else { continue };
        grafts.hang(node, parent);
        // MMD and DAZ make the spine a sibling of the pelvis.
        let is_beside_pelvis = bone == Bone::Spine
            && tree.nodes[parent].parent.is_some_and(|it| it != node && tree.is_under(node, it));
        if !is_beside_pelvis {
            let is_joined = grafts.parents[node] == Some(parent);
            let outcome = if is_joined { "it was joined on" } else { "it may be misread" };
            let (node, above) = (tree.label(node), above.name());
            warnings.push(format!("{bone} ({node}) does not hang from {above}; {outcome}"));
        }
    }
    let chained = grafts.finish()?;
    if !is_skinned {
        return Ok(chained);
    }
    let twinned = attach_twins(&chained, map, at)?;
    let whole = attach_loose_skin(&twinned, map, at, warnings)?;
    let skinned = skinned_bones(&whole, map);
    for (bone, node) in Bone::ALL.into_iter().filter_map(|bone| Some((bone, map[bone]?))) {
        if bone.is_required() && bone.side().is_some() && !skinned[bone] && is_long(bone) {
            warnings.push(format!("{bone} ({}) moves no skin", tree.label(node)));
        }
    }
    Ok(whole)
}

/// Whether it is half of an arm or a leg.
fn is_long(bone: Bone) -> bool {
    let halves = [Side::upper_arm, Side::lower_arm, Side::upper_leg, Side::lower_leg];
    bone.side().is_some_and(|side| halves.iter().any(|half| half(side) == bone))
}

fn skinned_bones(tree: &Tree, map: &BoneMap) -> [bool; Bone::COUNT] {
    let mut skinned = [false; Bone::COUNT];
    for (node, owner) in tree.nodes.iter().zip(owners(tree, map)) {
        owner.into_iter().for_each(|bone| skinned[bone] |= node.kind == NodeKind::Joint);
    }
    skinned
}

fn body_height(map: &BoneMap, at: &[Vec3]) -> f32 {
    1.2 * at[map.node(Bone::Head)].distance(at[map.node(Bone::LeftFoot)])
}

/// By node: whether a bone of the map is at it or below it.
fn carries_bone(tree: &Tree, map: &BoneMap) -> Vec<bool> {
    let mut carries = vec![false; tree.nodes.len()];
    map.iter().flat_map(|(_, node)| tree.lineage(node)).for_each(|node| carries[node] = true);
    carries
}

/// A twin is on a bone's joint but in another chain, and has its name or the skin that it lacks.
fn attach_twins(tree: &Tree, map: &BoneMap, at: &[Vec3]) -> Result<Tree, Error> {
    let (skinned, carries) = (skinned_bones(tree, map), carries_bone(tree, map));
    let tolerance = SAME_JOINT * body_height(map, at);
    let mut grafts = Grafts::of(tree);
    for (bone, mapped) in Bone::ALL.into_iter().filter_map(|bone| Some((bone, map[bone]?))) {
        let name = names::read(&tree.nodes[mapped].name);
        let is_twin = |&node: &usize| {
            let is_namesake =
                || name.part != Part::Unknown && names::read(&tree.nodes[node].name) == name;
            let has_its_skin =
                bone.side().is_some() && !skinned[bone] && tree.nodes[node].kind == NodeKind::Joint;
            !carries[node]
                && at[node].distance(at[mapped]) <= tolerance
                && !tree.is_under(node, mapped)
                && (has_its_skin || is_namesake())
        };
        (0..at.len()).filter(is_twin).for_each(|twin| grafts.hang(twin, mapped));
    }
    grafts.finish()
}

/// Skin that no bone carries, such as Rigify's face, follows the nearest bone.
fn attach_loose_skin(
    tree: &Tree,
    map: &BoneMap,
    at: &[Vec3],
    warnings: &mut Vec<String>,
) -> Result<Tree, Error> {
    let (owners, mut is_settled) = (owners(tree, map), carries_bone(tree, map));
    let (height, joint) = (body_height(map, at), |bone| at[map.node(bone)]);
    let up = (joint(Bone::Head) - joint(Bone::Hips)).normalize_or_zero();
    let capsule = |bone| match bone {
        Bone::Head => {
            let end = joint(bone) + up * SKULL * height;
            Capsule { start: joint(bone), end, radius: SKULL * height }
        }
        _ => {
            Capsule { start: joint(bone), end: joint(map.next(bone).unwrap_or(bone)), radius: 0.0 }
        }
    };
    let (mut grafts, mut left_behind) = (Grafts::of(tree), Vec::new());
    let mut is_below_loose = vec![false; at.len()];
    for &node in &tree.order {
        is_below_loose[node] = tree.nodes[node].parent.is_some_and(|it| is_below_loose[it]);
        is_settled[node] |= is_below_loose[node] || owners[node].is_some();
        if is_settled[node] || tree.nodes[node].kind != NodeKind::Joint {
            continue;
        }
        is_below_loose[node] = true;
        let bones = Bone::ALL.into_iter().filter(|&bone| map[bone].is_some());
        let distances = bones.map(|bone| (capsule(bone).distance(at[node]), bone));
        match distances.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|it| it.0 < NEAR * height) {
            Some((_, bone)) => grafts.hang(node, map.node(bone)),
            None => left_behind.push(node),
        }
    }
    if let Some(&node) = left_behind.first() {
        let node = tree.label(node);
        warnings.push(format!("{node} moves skin but is not part of the body, so it stays behind"));
    }
    grafts.finish()
}

/// The parents of a tree's nodes, as they are being changed.
struct Grafts<'a> {
    tree: &'a Tree,
    parents: Vec<Option<usize>>,
}

impl<'a> Grafts<'a> {
    fn of(tree: &'a Tree) -> Self {
        Self { tree, parents: tree.nodes.iter().map(|node| node.parent).collect() }
    }

    /// Does nothing if that would make a loop.
    fn hang(&mut self, node: usize, parent: usize) {
        if std::iter::successors(Some(parent), |&it| self.parents[it]).all(|above| above != node) {
            self.parents[node] = Some(parent);
        }
    }

    fn finish(self) -> Result<Tree, Error> {
        let nodes = self.tree.nodes.iter().zip(self.parents);
        Tree::new(nodes.map(|(node, parent)| (node.name.clone(), node.kind, parent)).collect())
    }
}
