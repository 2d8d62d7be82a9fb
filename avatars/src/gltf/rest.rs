//! Chooses the pose of a glTF file that its T-pose is found from.

use glam::{Affine3A, Quat, Vec3};
use handfast_ik::{Bone, Isometry, Side};

use super::isometries;
use super::mesh::Meshes;
use crate::Format;
use crate::mapping::BoneMap;
use crate::tpose::{self, Rest};
use crate::transform::{Transform, worlds};
use crate::tree::Tree;

/// The share of the body's height within which two poses are the same.
const TOLERANCE: f32 = 0.01;

/// Every node with the joints of the largest skin turned as when it was bound. Sizes stay those
/// of the scene, since a bind pose may be in any units. `None` if no skin tells of a pose.
pub(super) fn bind_pose(
    tree: &Tree,
    locals: &[Transform],
    meshes: &Meshes,
) -> Option<Vec<Affine3A>> {
    let largest = meshes.skins.iter().max_by_key(|joints| joints.len());
    let posed =
        largest.filter(|joints| joints.iter().any(|joint| joint.1 != Affine3A::IDENTITY))?;
    let mut binds = vec![None; locals.len()];
    for &(node, inverse_bind) in posed {
        binds[node] = Some(inverse_bind.inverse());
    }
    let mut worlds = vec![Affine3A::IDENTITY; locals.len()];
    for &node in &tree.order {
        let parent = tree.nodes[node].parent.map_or(Affine3A::IDENTITY, |parent| worlds[parent]);
        let mut local = locals[node];
        if let Some(bind) = binds[node] {
            local.rotation = local.matching(parent, bind).rotation;
        }
        worlds[node] = parent * local.affine();
    }
    Some(worlds)
}

/// A VRM's own pose, or else the bind pose, or else the default.
pub(super) fn of_model(
    map: &BoneMap,
    format: Format,
    default: &[Affine3A],
    bound: &[Affine3A],
) -> (Vec<Affine3A>, Rest) {
    let pose = isometries(default);
    let (reference, rest) =
        match (tpose::facing(map, &pose), tpose::facing(map, &isometries(bound))) {
            (Some(facing), _)
                if format != Format::Gltf && tpose::arms_are_out(map, &pose, facing) =>
            {
                (default, Rest::Declared(facing))
            }
            (_, Some(facing)) => (bound, Rest::Standing(facing)),
            (Some(facing), None) => (default, Rest::Standing(facing)),
            (None, None) => (bound, Rest::Arbitrary),
        };
    (reference.to_vec(), rest)
}

/// For a file with motion but no bind pose. Exporters leave its nodes in any frame, often the
/// `first`, so the pose without rotations is asked as well, as in BVH.
pub(super) fn of_motion(
    tree: &Tree,
    map: &BoneMap,
    locals: &[Transform],
    first: &[Isometry],
) -> (Vec<Affine3A>, Rest) {
    let unturned = |is_unturned: &dyn Fn(usize) -> bool| {
        let mut locals = locals.to_vec();
        for node in (0..locals.len()).filter(|&node| is_unturned(node)) {
            locals[node].rotation = Quat::IDENTITY;
        }
        worlds(tree, &locals)
    };
    let (default, zero) = (worlds(tree, locals), unturned(&|_| true));
    let pose = isometries(&default);
    let at_rest = tpose::facing(map, &pose).filter(|&facing| is_at_rest(map, &pose, facing));
    let is_a_frame = Bone::ALL
        .into_iter()
        .map(|bone| map.node(bone))
        .all(|node| pose[node].rotation.angle_between(first[node].rotation) < TOLERANCE);
    match (at_rest, tpose::facing(map, &isometries(&zero))) {
        (Some(facing), None) => return (default, Rest::Standing(facing)),
        (Some(facing), _) if !is_a_frame => return (default, Rest::Standing(facing)),
        (_, Some(facing)) => return (zero, Rest::StickFigure(facing)),
        (None, None) => {}
    }
    // Mixamo's and Ready Player Me's limbs have axes of their own, but their spines do not.
    let straightened = unturned(&|node| tree.is_under(map.node(Bone::Head), node));
    match tpose::trunk_facing(map, &isometries(&straightened)) {
        Some(facing) => (straightened, Rest::Upright(facing)),
        None => (default, Rest::Arbitrary),
    }
}

/// Whether a standing pose is symmetrical and straight, as one that was made for binding is.
fn is_at_rest(map: &BoneMap, pose: &[Isometry], facing: Quat) -> bool {
    let at = |bone| {
        facing.inverse() * (pose[map.node(bone)].position - pose[map.node(Bone::Hips)].position)
    };
    let height = at(Bone::Head).distance(at(Bone::LeftFoot));
    let is_mirrored = |bone: fn(Side) -> Bone| {
        let mirrored = at(bone(Side::Right)) * Vec3::new(-1.0, 1.0, 1.0);
        at(bone(Side::Left)).distance(mirrored) < TOLERANCE * height
    };
    let along = |from, to| (at(to) - at(from)).normalize_or_zero();
    [Side::lower_arm, Side::hand, Side::lower_leg, Side::foot].into_iter().all(is_mirrored)
        && along(Bone::Hips, Bone::Head).y > 0.99
        && along(Bone::LeftLowerLeg, Bone::LeftUpperLeg)
            .dot(along(Bone::LeftFoot, Bone::LeftLowerLeg))
            > 0.95
}
