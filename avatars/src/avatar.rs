use std::fmt;
use std::path::Path;

use glam::Quat;
use handfast_ik::{Bone, Isometry, Skeleton};

use crate::bvh::Bvh;
use crate::humanoid::Humanoid;
use crate::{Error, Licence, Model, Options, files, gltf};

/// A body read from a file, or made from a [`Skeleton`].
#[derive(Clone, Debug)]
pub struct Avatar {
    skeleton: Skeleton,
    format: Option<Format>,
    scale: f32,
    bones: Vec<MappedBone>,
    warnings: Vec<String>,
    animations: Vec<String>,
    pub(crate) licence: Licence,
    pub(crate) model: Option<Model>,
}

/// A kind of file, detected from its contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Biovision motion capture.
    Bvh,
    /// Plain glTF 2.0, as text or as GLB.
    Gltf,
    /// VRM 0.x.
    Vrm0,
    /// VRM 1.0.
    Vrm1,
    /// VRM Animation.
    Vrma,
}

/// A bone of the humanoid, finger or eye, and the node that it is mapped to.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MappedBone {
    /// As in VRM 1.0.
    pub name: String,
    /// The glTF index; in a BVH file, joints and end sites are counted from 0.
    pub node: usize,
    /// The node's name, or `#` and its index if it has none.
    pub node_name: String,
    /// The joint in the T-pose. Its normalised rotation there is the identity.
    pub rest: Isometry,
}

impl Avatar {
    /// The built-in body.
    pub fn mannequin() -> Self {
        Skeleton::mannequin().into()
    }

    /// Reads a VRM, glTF or GLB file. A BVH or VRMA file serves by its skeleton.
    /// Its [`warnings`](Self::warnings) are logged.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        let avatar = files::open(path.as_ref(), options, Self::read)?;
        files::warn(path.as_ref(), &avatar.warnings);
        Ok(avatar)
    }

    /// Reads the contents of such a file, and no other file, so they may come from a peer.
    /// `name` is for messages.
    pub fn from_bytes(
        name: impl AsRef<Path>,
        bytes: &[u8],
        options: &Options,
    ) -> Result<Self, Error> {
        Self::read(bytes, None, options).map_err(|error| error.in_file(name))
    }

    fn read(bytes: &[u8], folder: Option<&Path>, options: &Options) -> Result<Self, Error> {
        if gltf::container::is_gltf(bytes) {
            return gltf::avatar(bytes, folder, options);
        }
        let bvh = Bvh::read(bytes, options)?;
        let animations = Vec::from_iter(bvh.has_motion().then(|| "motion".to_owned()));
        Ok(Self::of(&bvh.humanoid, Format::Bvh, bvh.scale(), animations))
    }

    pub(crate) fn of(
        humanoid: &Humanoid,
        format: Format,
        scale: f32,
        animations: Vec<String>,
    ) -> Self {
        let bones = humanoid.map.iter().map(|(slot, node)| MappedBone {
            name: slot.name(),
            node,
            node_name: humanoid.tree.label(node),
            rest: Isometry::new(humanoid.tpose[node].position, Quat::IDENTITY),
        });
        Self {
            format: Some(format),
            scale,
            bones: bones.collect(),
            warnings: humanoid.warnings.clone(),
            animations,
            ..humanoid.skeleton.clone().into()
        }
    }

    /// Joints, hands, eyes and collision capsules, in the T-pose.
    pub fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    /// What there is to draw; `None` for a bare skeleton.
    pub fn model(&self) -> Option<&Model> {
        self.model.as_ref()
    }

    /// The kind of file that it came from, if any.
    pub fn format(&self) -> Option<Format> {
        self.format
    }

    /// Metres per unit of the file.
    pub fn scale(&self) -> f32 {
        self.scale
    }

    /// Every bone that was found in the file: the body, then the fingers, then the eyes.
    pub fn bones(&self) -> &[MappedBone] {
        &self.bones
    }

    /// The index of the node that a bone is mapped to.
    pub fn node(&self, bone: Bone) -> Option<usize> {
        self.bones.iter().find(|mapped| mapped.name == bone.name()).map(|mapped| mapped.node)
    }

    /// The rotation in the T-pose of the node that a bone is mapped to: in the world, and in its
    /// parent's frame. With them, the node's own rotations can be normalised. The bone is named as
    /// in VRM 1.0.
    pub fn rest_rotations(&self, bone: &str) -> Option<[Quat; 2]> {
        let node = self.bones.iter().find(|mapped| mapped.name == bone)?.node;
        self.model.as_ref()?.rig.rest_rotations(node)
    }

    /// The same as [`warnings`](Self::warnings).
    pub fn doubts(&self) -> &[String] {
        &self.warnings
    }

    /// What was corrected or may be misread, worded for the avatar's owner.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The names of the motions in the file, for [`Options::with_animation`].
    pub fn animations(&self) -> &[String] {
        &self.animations
    }

    /// What the file says about its own use.
    pub fn licence(&self) -> &Licence {
        &self.licence
    }
}

impl From<Skeleton> for Avatar {
    fn from(skeleton: Skeleton) -> Self {
        let (bones, warnings, animations, licence) = Default::default();
        Self {
            skeleton,
            format: None,
            scale: 1.0,
            bones,
            warnings,
            animations,
            licence,
            model: None,
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Bvh => "BVH",
            Self::Gltf => "glTF 2.0",
            Self::Vrm0 => "VRM 0.x",
            Self::Vrm1 => "VRM 1.0",
            Self::Vrma => "VRM Animation",
        })
    }
}
