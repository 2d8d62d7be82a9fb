//! Reads glTF, GLB, VRM and VRMA.

mod animation;
mod assess;
pub(crate) mod container;
mod contents;
mod document;
mod embedded_map;
mod mesh;
mod vrm;

use std::borrow::Cow;
use std::path::Path;

use animation::Animation;
use assess::assess;
pub use contents::Contents;
use document::{Document, item};
use glam::{Affine3A, Vec3};
use handfast_ik::{Bone, Isometry};
use mesh::Meshes;
use vrm::Vrm;

use crate::humanoid::{Humanoid, owners};
use crate::mapping::{self, BoneMap};
use crate::skin::Skin;
use crate::tpose::{self, Evidence, Rest};
use crate::transform::{Transform, affine, isometry, worlds};
use crate::tree::{NodeKind, Tree};
use crate::{
    Avatar, Clip, Cost, Error, ErrorKind, Format, Model, Options, Rig, Undrawable, limits,
};

/// The most bones or morph targets that one draw call can have.
const GPU_LIMIT: usize = 256;

pub(crate) fn cost(bytes: &[u8]) -> Result<Cost, Error> {
    let glb = self_contained(bytes, None, &mut Vec::new())?;
    Ok(assess(&Document::parse(&glb)?)?.0)
}

/// Reads an avatar, taking the files that it refers to from `folder`.
pub(crate) fn avatar(
    bytes: &[u8],
    folder: Option<&Path>,
    options: &Options,
) -> Result<Avatar, Error> {
    let mut warnings = Vec::new();
    let glb = self_contained(bytes, folder, &mut warnings)?;
    let document = Document::parse(&glb)?;
    let (cost, undrawable) = assess(&document)?;
    let admit = |undrawable: Option<Undrawable>| match (options.budget, undrawable) {
        (Some(_), Some(undrawable)) => Err(ErrorKind::Undrawable(undrawable)),
        (Some(budget), None) => cost.check(&budget).map(|()| None).map_err(ErrorKind::OverBudget),
        (None, undrawable) => Ok(undrawable),
    };
    let undrawable = admit(undrawable)?;
    let rigged = Rigged::read(&document, options, warnings)?;
    let (bones, morphs) = (rigged.most_bones, cost.morph_targets);
    let undrawable = admit(
        undrawable
            .or((bones > GPU_LIMIT).then_some(Undrawable::Bones(bones)))
            .or((morphs > GPU_LIMIT as u64).then_some(Undrawable::MorphTargets(morphs))),
    )?;
    let vrm = Vrm::of(&document.root);
    let mut avatar = Avatar::of(&rigged.humanoid, vrm.format, 1.0, animation::names(&document));
    avatar.licence = vrm.licence();
    let (meshes, rig) = (vrm.meshes(), Rig::new(&rigged.humanoid, &rigged.locals, &rigged.tpose));
    if !meshes.is_empty() {
        let glb = match options.mapping {
            Some(_) => embedded_map::write(&glb, &rigged.humanoid.map)?.into(),
            None => glb.as_ref().into(),
        };
        avatar.model = Some(Model { glb, meshes, rig, cost, undrawable });
    }
    Ok(avatar)
}

/// Reads one animation, taking the files that it refers to from `folder`.
pub(crate) fn clip(bytes: &[u8], folder: Option<&Path>, options: &Options) -> Result<Clip, Error> {
    let glb = self_contained(bytes, folder, &mut Vec::new())?;
    let document = Document::parse(&glb)?;
    let Rigged { humanoid, mut locals, .. } = Rigged::read(&document, options, Vec::new())?;
    let animation = Animation::read(&document, options.animation.as_deref())?;
    limits::check_motion(animation.frames, locals.len().max(animation.width() / 3))?;
    let poses = (0..animation.frames).map(|frame| {
        animation.apply(frame, &mut locals);
        isometries(&worlds(&humanoid.tree, &locals))
    });
    Clip::from_nodes(&humanoid, animation.frame_time, poses)
}

fn self_contained<'a>(
    bytes: &'a [u8],
    folder: Option<&Path>,
    warnings: &mut Vec<String>,
) -> Result<Cow<'a, [u8]>, Error> {
    limits::check(bytes.len(), limits::GLTF_BYTES, "bytes")?;
    if container::is_glb(bytes) && !Document::parse(bytes)?.has_uris() {
        return Ok(bytes.into());
    }
    Ok(container::pack(bytes, folder, warnings)?.into())
}

struct Rigged {
    humanoid: Humanoid,
    /// Every node as the file has it.
    locals: Vec<Transform>,
    /// Every node in the T-pose, with its scale.
    tpose: Vec<Affine3A>,
    /// The most bones that one mesh primitive uses.
    most_bones: usize,
}

impl Rigged {
    fn read(
        document: &Document,
        options: &Options,
        mut warnings: Vec<String>,
    ) -> Result<Self, Error> {
        limits::check(document.root.nodes.len(), limits::NODES, "nodes")?;
        document.limit_by_size();
        let (locals, meshes) = (document.locals()?, Meshes::read(document)?);
        let tree = tree(document, &meshes)?;
        let vrm = Vrm::of(&document.root);
        let default = worlds(&tree, &locals);
        if !default.iter().all(Affine3A::is_finite) {
            return Err(Error::malformed("the nodes' scales multiply up to infinity"));
        }
        let bound = bind_pose(&tree, &locals, &meshes);
        let at: Vec<Vec3> = bound.iter().map(|world| world.translation.into()).collect();
        let declared = embedded_map::read(&document.root).or(vrm.bones()?);
        let map = mapping::find(&tree, &at, declared, options.mapping.as_ref(), &mut warnings)?;

        let (reference, rest) = reference(&map, vrm.format, &default, &bound);
        if rest == Rest::Arbitrary {
            warnings.push("it does not stand at rest, so its T-pose is an estimate".to_owned());
        }
        if meshes.compressed {
            warnings.push(
                "a mesh is compressed or has no positions, so its capsules are estimated from the bones".to_owned(),
            );
        }
        let pose = isometries(reference);
        let with_scale = |tpose: &[Isometry]| -> Vec<Affine3A> {
            (0..pose.len()).map(|n| affine(tpose[n] * pose[n].inverse()) * reference[n]).collect()
        };
        let head = map.node(Bone::Head);
        let skin = |tpose: &[Isometry]| {
            let worlds = with_scale(tpose);
            let eye = vrm.eye().map(|offset| worlds[head].transform_point3(offset));
            Skin { eye, ..meshes.skin(&worlds, &owners(&tree, &map)) }
        };
        let evidence = Evidence { tree: &tree, map: &map, pose: &pose, rest, samples: &[] };
        let humanoid = Humanoid::new(&evidence, skin, warnings)?;
        Ok(Self {
            tpose: with_scale(&humanoid.tpose),
            humanoid,
            locals,
            most_bones: meshes.most_bones,
        })
    }
}

fn tree(document: &Document, meshes: &Meshes) -> Result<Tree, Error> {
    let nodes = &document.root.nodes;
    let weighted = meshes.weighted(nodes.len());
    let skinned = weighted.contains(&true);
    let mut entries: Vec<_> = (nodes.iter().zip(weighted))
        .map(|(node, weighted)| {
            let kind = match (weighted || !skinned, node.mesh.is_some() && node.children.is_none())
            {
                (true, _) => NodeKind::Joint,
                (false, false) => NodeKind::Helper,
                (false, true) => NodeKind::Prop,
            };
            (node.name.iter().flat_map(|name| name.chars()).take(256).collect(), kind, None)
        })
        .collect();
    for (parent, node) in nodes.iter().enumerate() {
        for &child in node.children.iter().flatten() {
            item(nodes, child, "node")?;
            if entries[child.value()].2.replace(parent).is_some() {
                return Err(Error::malformed(format!("node {child} has two parents")));
            }
        }
    }
    Tree::new(entries)
}

/// Every node with the joints of the largest skin turned as when it was bound. Sizes stay those
/// of the scene, since a bind pose may be in any units.
fn bind_pose(tree: &Tree, locals: &[Transform], meshes: &Meshes) -> Vec<Affine3A> {
    let mut binds = vec![None; locals.len()];
    let largest = meshes.skins.iter().max_by_key(|joints| joints.len());
    // A skin without inverse bind matrices tells nothing of the pose.
    let posed = largest.filter(|joints| joints.iter().any(|joint| joint.1 != Affine3A::IDENTITY));
    for &(node, inverse_bind) in posed.into_iter().flatten() {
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
    worlds
}

/// The pose to find the T-pose from: a VRM's own, or else the bind pose, or else the default.
fn reference<'a>(
    map: &BoneMap,
    format: Format,
    default: &'a [Affine3A],
    bound: &'a [Affine3A],
) -> (&'a [Affine3A], Rest) {
    let pose = isometries(default);
    match (tpose::facing(map, &pose), tpose::facing(map, &isometries(bound))) {
        (Some(facing), _) if format != Format::Gltf && tpose::arms_are_out(map, &pose, facing) => {
            (default, Rest::Declared(facing))
        }
        (_, Some(facing)) => (bound, Rest::Standing(facing)),
        (Some(facing), None) => (default, Rest::Standing(facing)),
        (None, None) => (bound, Rest::Arbitrary),
    }
}

fn isometries(worlds: &[Affine3A]) -> Vec<Isometry> {
    worlds.iter().map(isometry).collect()
}
