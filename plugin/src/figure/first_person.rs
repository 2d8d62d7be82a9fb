//! The wearer does not see their own head. Mirrors, other cameras and shadows do.

use bevy::camera::visibility::RenderLayers;
use bevy::mesh::{Indices, VertexAttributeValues};
use bevy::prelude::*;

/// The render layer of what only the wearer sees.
pub const FIRST_PERSON_LAYER: usize = 7;
/// The render layer of what all but the wearer see: above all, their head.
pub const THIRD_PERSON_LAYER: usize = 8;

/// A vertex belongs to the head when this much of its weight does. With less, a stray weight on a
/// collar would open a hole in the chest.
const HEAD_WEIGHT: f32 = 0.25;

/// On a camera that looks out of the local player's eyes. A headset's cameras get it by themselves.
///
/// Cameras and lights on render layer 0 are also put on [`FIRST_PERSON_LAYER`] if they have this,
/// and on [`THIRD_PERSON_LAYER`] if not.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct FirstPerson;

type CameraOrLight =
    Or<(With<Camera3d>, With<DirectionalLight>, With<PointLight>, With<SpotLight>)>;

pub(super) fn assign_layers(
    viewers: Query<(Entity, Option<&RenderLayers>, Has<FirstPerson>), CameraOrLight>,
    mut commands: Commands,
) {
    for (entity, layers, first_person) in &viewers {
        let layers = layers.unwrap_or_default();
        let (seen, unseen) = match first_person {
            true => (FIRST_PERSON_LAYER, THIRD_PERSON_LAYER),
            false => (THIRD_PERSON_LAYER, FIRST_PERSON_LAYER),
        };
        let wanted = layers.clone().with(seen).without(unseen);
        if layers.intersects(&RenderLayers::default()) && wanted != *layers {
            commands.entity(entity).insert(wanted);
        }
    }
}

/// The mesh without the triangles that touch the head; `None` if no triangle does. `on_head` is by
/// joint.
pub(super) fn without_head(mesh: &Mesh, on_head: &[bool]) -> Option<Mesh> {
    use VertexAttributeValues::{Float32x4, Uint16x4};
    let (Uint16x4(joints), Float32x4(weights)) = (
        mesh.try_attribute(Mesh::ATTRIBUTE_JOINT_INDEX).ok()?,
        mesh.try_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT).ok()?,
    ) else {
        return None;
    };
    let hidden: Vec<bool> = std::iter::zip(joints, weights)
        .map(|(joints, weights)| {
            let influences = joints.iter().zip(weights);
            let head = influences.filter(|&(&joint, _)| on_head.get(joint as usize) == Some(&true));
            head.map(|(_, weight)| weight).sum::<f32>() >= HEAD_WEIGHT
        })
        .collect();
    let corners: Vec<usize> = match mesh.indices() {
        Some(indices) => indices.iter().collect(),
        None => (0..hidden.len()).collect(),
    };
    let kept: Vec<u32> = (corners.chunks_exact(3))
        .filter(|triangle| triangle.iter().all(|&corner| hidden.get(corner) == Some(&false)))
        .flat_map(|triangle| triangle.iter().map(|&corner| corner as u32))
        .collect();
    (kept.len() < corners.len()).then(|| mesh.clone().with_inserted_indices(Indices::U32(kept)))
}
