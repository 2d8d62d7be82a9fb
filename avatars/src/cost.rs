//! What a model costs to draw, and the budgets that a received one must meet.

use std::iter::Sum;
use std::ops::Add;

use serde::Serialize;

use crate::{Error, gltf};

const MIB: u64 = 1 << 20;

/// What drawing a model takes. A mesh counts once for each use of it.
///
/// Costs add up for a room. Those that limit a single texture, mesh or skin take the maximum.
///
/// ```
/// # use handfast_avatars::Cost;
/// let avatar = Cost { triangles: 250_000, ..Cost::default() };
/// assert!(avatar.check(&Cost::AVATAR_BUDGET).is_ok());
/// assert!([avatar; 20].into_iter().sum::<Cost>().check(&Cost::ROOM_BUDGET).is_err());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Cost {
    /// Bytes of all textures, decoded to RGBA with mipmaps.
    pub texture_bytes: u64,
    /// Pixels along the longest side of any texture.
    pub texture_side: u64,
    /// Triangles of all meshes.
    pub triangles: u64,
    /// Vertices of all meshes.
    pub vertices: u64,
    /// The most morph targets of any mesh.
    pub morph_targets: u64,
    /// Bytes of all morph targets, at a position and a normal for each vertex.
    pub morph_bytes: u64,
    /// Materials in the file.
    pub materials: u64,
    /// Mesh primitives, each of which is a draw call.
    pub primitives: u64,
    /// The most joints of any skin.
    pub bones: u64,
    /// Nodes in the file.
    pub nodes: u64,
    /// Bytes of binary data, with compressed meshes unpacked.
    pub buffer_bytes: u64,
}

/// The first part of a [`Cost`] that is over its budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it has {found} {unit}, and the limit is {limit}")]
#[non_exhaustive]
pub struct OverBudget {
    /// How many there are.
    pub found: u64,
    /// How many are allowed.
    pub limit: u64,
    /// What is counted.
    pub unit: &'static str,
}

impl Cost {
    /// The most that one received avatar may cost.
    pub const AVATAR_BUDGET: Self = Self {
        texture_bytes: 512 * MIB,
        texture_side: 8192,
        triangles: 300_000,
        vertices: 1_000_000,
        morph_targets: 256,
        morph_bytes: 256 * MIB,
        materials: 128,
        primitives: 512,
        bones: 1024,
        nodes: 2048,
        buffer_bytes: 256 * MIB,
    };

    /// The most that all the received avatars of a room may cost together.
    pub const ROOM_BUDGET: Self = Self {
        texture_bytes: 2048 * MIB,
        triangles: 2_000_000,
        vertices: 5_000_000,
        morph_bytes: 768 * MIB,
        materials: 1024,
        primitives: 2048,
        nodes: 16_384,
        buffer_bytes: 1024 * MIB,
        ..Self::AVATAR_BUDGET
    };

    /// The cost of a self-contained glTF, GLB or VRM file, from its JSON and image headers alone.
    pub fn of(file: &[u8]) -> Result<Self, Error> {
        gltf::cost(file)
    }

    /// Fails if any part is above that of `budget`.
    pub fn check(&self, budget: &Self) -> Result<(), OverBudget> {
        let check = |part: fn(&Self) -> u64, step: u64, unit| match (part(self), part(budget)) {
            (found, limit) if found <= limit => Ok(()),
            (found, limit) => {
                Err(OverBudget { found: found.div_ceil(step), limit: limit / step, unit })
            }
        };
        check(|cost| cost.texture_side, 1, "pixels along a texture's side")?;
        check(|cost| cost.texture_bytes, MIB, "MiB of decoded textures")?;
        check(|cost| cost.triangles, 1, "triangles")?;
        check(|cost| cost.vertices, 1, "vertices")?;
        check(|cost| cost.morph_targets, 1, "morph targets on a mesh")?;
        check(|cost| cost.morph_bytes, MIB, "MiB of morph targets")?;
        check(|cost| cost.materials, 1, "materials")?;
        check(|cost| cost.primitives, 1, "mesh primitives")?;
        check(|cost| cost.bones, 1, "bones in a skin")?;
        check(|cost| cost.nodes, 1, "nodes")?;
        check(|cost| cost.buffer_bytes, MIB, "MiB of binary data")
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            texture_bytes: self.texture_bytes.saturating_add(other.texture_bytes),
            texture_side: self.texture_side.max(other.texture_side),
            triangles: self.triangles.saturating_add(other.triangles),
            vertices: self.vertices.saturating_add(other.vertices),
            morph_targets: self.morph_targets.max(other.morph_targets),
            morph_bytes: self.morph_bytes.saturating_add(other.morph_bytes),
            materials: self.materials.saturating_add(other.materials),
            primitives: self.primitives.saturating_add(other.primitives),
            bones: self.bones.max(other.bones),
            nodes: self.nodes.saturating_add(other.nodes),
            buffer_bytes: self.buffer_bytes.saturating_add(other.buffer_bytes),
        }
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), Self::add)
    }
}
