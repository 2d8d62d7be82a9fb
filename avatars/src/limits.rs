//! The most that a file may hold. Anything larger is refused before it costs time or memory.

use crate::{Error, ErrorKind};

/// Bytes of a BVH file: over two hours with fingers at 90 Hz.
pub const BVH_BYTES: usize = 1 << 30;
/// Bytes of a glTF, GLB or VRM file, and of all the buffers that it refers to.
pub const GLTF_BYTES: usize = 512 << 20;
/// Objects and arrays in the JSON of such a file; it may have eight times as many values.
pub const JSON_OBJECTS: usize = 500_000;
/// Bytes of a mapping file.
pub const MAPPING_BYTES: usize = 64 << 10;
/// Nodes or joints in a file.
pub const NODES: usize = 10_000;
/// Nodes from a root down to a leaf.
pub const DEPTH: usize = 256;
/// Vertices of an avatar, and its triangles, counting each use of a mesh.
pub const VERTICES: usize = 4_000_000;
/// Frames of a clip: over four hours at 120 Hz.
pub const FRAMES: usize = 2_000_000;

/// Frames of a clip times the nodes of its file.
pub const NODE_FRAMES: usize = 100_000_000;

/// The most frames that a clip of so many nodes may have.
pub(crate) fn most_frames(nodes: usize) -> usize {
    FRAMES.min(NODE_FRAMES / nodes.max(1))
}

pub(crate) fn check_motion(frames: usize, nodes: usize) -> Result<(), Error> {
    check(frames, FRAMES, "frames")?;
    check(frames.saturating_mul(nodes), NODE_FRAMES, "frames times nodes")
}

pub(crate) fn check(count: usize, limit: usize, unit: &'static str) -> Result<(), Error> {
    if count > limit { Err(ErrorKind::TooLarge { limit, unit }.into()) } else { Ok(()) }
}
