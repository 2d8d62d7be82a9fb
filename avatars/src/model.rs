use std::fmt;
use std::sync::Arc;

use crate::Rig;

/// What an engine needs to draw an avatar.
#[derive(Clone)]
pub struct Model {
    pub(crate) glb: Arc<[u8]>,
    pub(crate) meshes: Vec<(usize, FirstPerson)>,
    pub(crate) rig: Rig,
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
