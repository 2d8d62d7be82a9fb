use std::fmt;
use std::sync::Arc;

use crate::{Contents, Cost, Error, Rig};

/// What an engine needs to draw an avatar.
#[derive(Clone)]
pub struct Model {
    pub(crate) glb: Arc<[u8]>,
    pub(crate) meshes: Vec<(usize, FirstPerson)>,
    pub(crate) rig: Rig,
    pub(crate) cost: Cost,
    pub(crate) undrawable: Option<Undrawable>,
}

/// Why a model cannot be drawn. It prints as one sentence for the avatar's owner.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Undrawable {
    /// The file requires this glTF extension.
    #[error("it cannot be drawn: it needs {}{:?}; export it without that", feature(.0), .0)]
    Extension(String),
    /// A texture uses this image.
    #[error("it cannot be drawn: image {0} is missing, or is not PNG, JPEG or WebP")]
    Image(usize),
    /// One mesh primitive is weighted to this many bones.
    #[error("it cannot be drawn: one mesh uses {0} bones, and the limit is 256; split that mesh")]
    Bones(usize),
    /// One mesh has this many morph targets.
    #[error("it cannot be drawn: one mesh has {0} morph targets, and the limit is 256")]
    MorphTargets(u64),
}

/// What exporters call an extension.
fn feature(extension: &str) -> &'static str {
    match extension {
        "KHR_draco_mesh_compression" => "Draco compression, ",
        "KHR_texture_basisu" => "KTX2 textures, ",
        "EXT_texture_avif" => "AVIF textures, ",
        _ => "the extension ",
    }
}

/// Who sees a mesh, as VRM annotates it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FirstPerson {
    /// Everyone, but the wearer does not see what the head and its descendants move.
    #[default]
    Auto,
    /// Everyone.
    Both,
    /// Everyone but the wearer.
    ThirdPersonOnly,
    /// The wearer alone.
    FirstPersonOnly,
}

impl Model {
    /// The avatar as one GLB that refers to no other file, with the file's numbering of nodes.
    /// It is safe to give to an engine or a peer.
    pub fn glb(&self) -> &[u8] {
        &self.glb
    }

    /// The file's JSON, accessors and images, for an engine that builds meshes itself.
    pub fn contents(&self) -> Result<Contents<'_>, Error> {
        Contents::parse(&self.glb)
    }

    /// What drawing it takes.
    pub fn cost(&self) -> Cost {
        self.cost
    }

    /// Fails if `bevy_handfast` cannot draw it. Check this before wearing or sending it.
    pub fn check_drawable(&self) -> Result<(), Undrawable> {
        self.undrawable.clone().map_or(Ok(()), Err)
    }

    /// A sentence on why the others in a room would see the mannequin in its place, if they would.
    pub fn unwearable(&self) -> Option<String> {
        let over_budget = self.cost.check(&Cost::AVATAR_BUDGET).err();
        (self.undrawable.as_ref().map(Undrawable::to_string))
            .or(over_budget.map(|cause| format!("it is too heavy for a room: {cause}")))
    }

    /// The index of every node that has a mesh, and who sees it.
    pub fn meshes(&self) -> &[(usize, FirstPerson)] {
        &self.meshes
    }

    /// A rig for one drawn copy of the avatar.
    pub fn rig(&self) -> Rig {
        self.rig.clone()
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("meshes", &self.meshes).finish_non_exhaustive()
    }
}
