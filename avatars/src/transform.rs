use glam::{Affine3A, Mat3, Mat3A, Mat4, Quat, Vec3};
use handfast_ik::Isometry;

use crate::tree::Tree;

/// A glTF node's place in its parent's frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Transform {
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

impl Transform {
    pub fn from_matrix(matrix: Mat4) -> Self {
        let Affine3A { matrix3: m, translation } = Affine3A::from_mat4(matrix);
        let mirror = if m.determinant() < 0.0 { -1.0 } else { 1.0 };
        let scale = Vec3::new(mirror * m.x_axis.length(), m.y_axis.length(), m.z_axis.length());
        Self { translation: translation.into(), rotation: rotation_of(m), scale }
    }

    /// The same with a unit rotation, or `None` if a number is not finite.
    pub fn checked(self) -> Option<Self> {
        (self.translation.is_finite() && self.rotation.is_finite() && self.scale.is_finite())
            .then(|| Self { rotation: unit(self.rotation), ..self })
    }

    pub fn affine(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }

    /// This transform, moved and turned so that under `parent` it comes nearest to `world`.
    pub fn matching(&self, parent: Affine3A, world: Affine3A) -> Self {
        let local = parent.inverse() * world;
        if !local.is_finite() {
            return *self;
        }
        let rotation = rotation_of(local.matrix3 * Mat3A::from_diagonal(self.scale.signum()));
        Self { translation: local.translation.into(), rotation, scale: self.scale }
    }
}

/// Every node in the scene's space.
pub(crate) fn worlds(tree: &Tree, locals: &[Transform]) -> Vec<Affine3A> {
    let mut worlds = vec![Affine3A::IDENTITY; locals.len()];
    for &node in &tree.order {
        let parent = tree.nodes[node].parent.map_or(Affine3A::IDENTITY, |parent| worlds[parent]);
        worlds[node] = parent * locals[node].affine();
    }
    worlds
}

/// Where a node is and how it is turned, without its scale.
pub(crate) fn isometry(world: &Affine3A) -> Isometry {
    Isometry::new(world.translation.into(), rotation_of(world.matrix3))
}

pub(crate) fn affine(isometry: Isometry) -> Affine3A {
    Affine3A::from_rotation_translation(isometry.rotation, isometry.position)
}

pub(crate) fn unit(rotation: Quat) -> Quat {
    Quat::from_vec4(glam::Vec4::from(rotation).normalize_or(glam::Vec4::W))
}

/// A mirrored matrix is taken to be mirrored along X.
fn rotation_of(matrix: Mat3A) -> Quat {
    let y = Vec3::from(matrix.y_axis).normalize_or(Vec3::Y);
    let x = y.cross(matrix.z_axis.into()).normalize_or(y.any_orthonormal_vector());
    unit(Quat::from_mat3(&Mat3::from_cols(x, y, x.cross(y))))
}
