//! Reads glTF, GLB, VRM and VRMA.

mod animation;
mod assess;
pub(crate) mod container;
mod contents;
mod document;
mod embedded_map;
mod mesh;
mod rest;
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
use crate::mapping::{self, Mapped};
use crate::placement::{Samples, floor_warning, turn_up};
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
    let (meshes, rig) =
        (vrm.meshes(), Rig::new(&rigged.humanoid, &rigged.tree, &rigged.locals, &rigged.tpose));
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
    let rigged = Rigged::read(&document, options, Vec::new())?;
    let Rigged { mut humanoid, tree, locals, is_bare_motion, .. } = rigged;
    let animation = Animation::read(&document, options.animation.as_deref())?;
    limits::check_motion(animation.frames, locals.len().max(animation.width() / 3))?;
    let mut room = Isometry::IDENTITY;
    let placed = |frame, room: Isometry| -> Vec<Isometry> {
        animation.pose(frame, &tree, &locals).into_iter().map(|node| room * node).collect()
    };
    let sample = |room| Vec::from_iter(tpose::sampled(animation.frames).map(|it| placed(it, room)));
    // With a model in the file, its author has seen where the motion puts it. VRMA defines its space.
    let is_doubted = is_bare_motion && Vrm::of(&document.root).format == Format::Gltf;
    let Humanoid { tree: joined, map, skeleton, warnings, .. } = &mut humanoid;
    let given = options.placement();
    room.rotation = match given.up {
        None if is_doubted => {
            Samples { tree: joined, map, frames: &sample(room) }.upright(Some(Vec3::Y), warnings)
        }
        up => turn_up(up.unwrap_or(Vec3::Y)),
    };
    room.position.y -= given.floor.unwrap_or(0.0);
    if is_doubted && given.floor.is_none() {
        let samples = Samples { tree: joined, map, frames: &sample(room) };
        // A swimmer is under the floor too, but does not stand there.
        let floor = samples.standing_height(skeleton).filter(|_| samples.are_legs_buried(skeleton));
        room.position.y -= floor.unwrap_or(0.0);
        warnings.extend(floor.map(floor_warning).or_else(|| samples.floor_doubt(skeleton)));
    }
    humanoid.check_motion(&sample(room));
    let frames = (0..animation.frames).map(|frame| placed(frame, room));
    Clip::from_nodes(&humanoid, animation.frame_time, frames)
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
    /// The file's own.
    tree: Tree,
    /// Whether the file has an animation, and neither a mesh nor a bind pose.
    is_bare_motion: bool,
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
        let bind_pose = rest::bind_pose(&tree, &locals, &meshes);
        let is_bare = bind_pose.is_none() && vrm.meshes().is_empty();
        let samples = if is_bare { first_motion(document, &tree, &locals) } else { Vec::new() };
        let bound = bind_pose.as_ref().unwrap_or(&default);
        let at: Vec<Vec3> = bound.iter().map(|world| world.translation.into()).collect();
        let embedded = embedded_map::read(&document.root);
        let is_embedded = embedded.is_some();
        let declared = embedded.or(vrm.bones()?);
        let mut mapped =
            mapping::find(&tree, &at, declared, options.mapping.as_ref(), &mut warnings)?;
        mapped.has_chosen_sides |= is_embedded;
        let at_rest = [isometries(bound)];
        let poses = if samples.is_empty() { &at_rest[..] } else { &samples };
        mapped.correct_sides(poses, vrm.forward().filter(|_| samples.is_empty()), &mut warnings);
        mapped.attach_strays(&at, meshes.weighted(at.len()).contains(&true), &mut warnings)?;
        let Mapped { tree: joined, map, .. } = &mapped;

        let (reference, rest) =
            match (rest::of_model(map, vrm.format, &default, bound), samples.first()) {
                (found @ (_, Rest::Declared(_)), _) | (found, None) => found,
                (_, Some(first)) => rest::of_motion(&tree, map, &locals, first),
            };
        if matches!(rest, Rest::Arbitrary | Rest::Upright(_)) {
            warnings.push("it does not stand at rest, so its T-pose is an estimate".to_owned());
        }
        if meshes.compressed {
            warnings.push(
                "a mesh is compressed or has no positions, so its capsules are estimated from the bones".to_owned(),
            );
        }
        let pose = isometries(&reference);
        let with_scale = |tpose: &[Isometry]| -> Vec<Affine3A> {
            (0..pose.len()).map(|n| affine(tpose[n] * pose[n].inverse()) * reference[n]).collect()
        };
        let head = map.node(Bone::Head);
        let skin = |tpose: &[Isometry]| {
            let worlds = with_scale(tpose);
            let eye = vrm.eye().map(|offset| worlds[head].transform_point3(offset));
            Skin { eye, ..meshes.skin(&worlds, &owners(joined, map)) }
        };
        let evidence = Evidence { tree: joined, map, pose: &pose, rest, samples: &samples };
        let humanoid = Humanoid::new(&evidence, skin, warnings)?;
        Ok(Self {
            tpose: with_scale(&humanoid.tpose),
            humanoid,
            tree,
            is_bare_motion: !samples.is_empty(),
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

/// Every node in some frames of the first animation. The skeleton rests on that one alone, so that
/// all of a file's animations share it. One that is broken is reported when it is played.
fn first_motion(document: &Document, tree: &Tree, locals: &[Transform]) -> Vec<Vec<Isometry>> {
    let Ok(animation) = Animation::read(document, None) else { return Vec::new() };
    tpose::sampled(animation.frames).map(|frame| animation.pose(frame, tree, locals)).collect()
}

fn isometries(worlds: &[Affine3A]) -> Vec<Isometry> {
    worlds.iter().map(isometry).collect()
}
