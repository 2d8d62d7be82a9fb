//! Smooth, closed, skinned shapes swept through cross-sections.

use std::f32::consts::{FRAC_PI_2, TAU};

use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;

/// Rings from one section to the next, where the outline curves.
const STEPS: usize = 4;
/// Rings in each rounded end.
const CAP_RINGS: usize = 5;

/// An oval across a loft's axis.
#[derive(Clone, Copy)]
pub(super) struct Section {
    pub centre: Vec3,
    /// Along [`Loft::across`], and at right angles to that.
    pub radii: Vec2,
}

impl Section {
    pub fn oval(centre: Vec3, width: f32, depth: f32) -> Self {
        Self { centre, radii: Vec2::new(width, depth) }
    }

    pub fn round(centre: Vec3, radius: f32) -> Self {
        Self::oval(centre, radius, radius)
    }
}

/// One shape, in the space of the T-pose.
#[derive(Clone, Copy)]
pub(super) struct Loft<'a> {
    pub sections: &'a [Section],
    pub axis: Vec3,
    pub across: Vec3,
    /// Up to four joints that carry it, each with the point along the axis where it takes over.
    pub joints: &'a [(u16, Vec3)],
    /// Over how many metres one joint hands over to the next.
    pub blend: f32,
    /// How far each end bulges, as a share of its smaller radius.
    pub caps: [f32; 2],
    /// 1 for ellipses; less squares them off.
    pub roundness: f32,
    pub sides: u32,
    /// Multiplies the material's colour.
    pub shade: f32,
}

impl<'a> Loft<'a> {
    /// A shape with round ends that runs from its first section to its last.
    pub fn new(sections: &'a [Section], joints: &'a [(u16, Vec3)]) -> Self {
        let span = sections[sections.len() - 1].centre - sections[0].centre;
        let axis = span.normalize_or(Vec3::Y);
        let across = if axis.x.abs() > axis.y.abs() { Vec3::Z } else { Vec3::X };
        let (blend, caps, roundness, sides, shade) = (1.0, [1.0; 2], 1.0, 20, 1.0);
        Self { sections, axis, across, joints, blend, caps, roundness, sides, shade }
    }

    fn rings(&self) -> Vec<Section> {
        let last = self.sections.len() - 1;
        let cap = |end: Section, bulge: f32, ring: usize| {
            let (out, wide) = (FRAC_PI_2 * ring as f32 / CAP_RINGS as f32).sin_cos();
            let centre = end.centre + self.axis * (out * bulge * end.radii.min_element());
            Section { centre, radii: end.radii * wide.max(1e-3) }
        };
        let steps = if last > 1 { STEPS } else { 1 };
        let between = (0..last * steps).map(|ring| {
            let span = ring / steps;
            let near = [span.saturating_sub(1), span, span + 1, (span + 2).min(last)];
            let weights = catmull_rom((ring % steps) as f32 / steps as f32);
            let terms = || near.iter().map(|&index| self.sections[index]).zip(weights);
            Section {
                centre: terms().map(|(section, weight)| section.centre * weight).sum(),
                radii: terms().map(|(section, weight)| section.radii * weight).sum(),
            }
        });
        ((1..=CAP_RINGS).rev().map(|ring| cap(self.sections[0], -self.caps[0], ring)))
            .chain(between)
            .chain((0..=CAP_RINGS).map(|ring| cap(self.sections[last], self.caps[1], ring)))
            .collect()
    }

    fn skin(&self, point: Vec3) -> ([u16; 4], [f32; 4]) {
        let (mut joints, mut weights) = ([0; 4], [1.0, 0.0, 0.0, 0.0]);
        for (slot, &(joint, start)) in self.joints.iter().enumerate() {
            joints[slot] = joint;
            if slot > 0 {
                let past = ((point - start).dot(self.axis) / self.blend + 0.5).clamp(0.0, 1.0);
                weights[slot] = weights[slot - 1] * past;
                weights[slot - 1] -= weights[slot];
            }
        }
        (joints, weights)
    }
}

fn catmull_rom(t: f32) -> [f32; 4] {
    let u = 1.0 - t;
    let inner = |t: f32| 1.0 + t * t * (1.5 * t - 2.5);
    [-0.5 * t * u * u, inner(t), inner(u), -0.5 * u * t * t]
}

/// Lofts gathered into one mesh.
#[derive(Default)]
pub(super) struct Surface {
    positions: Vec<Vec3>,
    colours: Vec<[f32; 4]>,
    joints: Vec<[u16; 4]>,
    weights: Vec<[f32; 4]>,
    indices: Vec<u32>,
}

impl Surface {
    pub fn add(&mut self, loft: Loft) {
        let Loft { axis, sides, shade, .. } = loft;
        let across = loft.across.reject_from(axis).normalize_or(axis.any_orthonormal_vector());
        let deep = axis.cross(across);
        let squared = |x: f32| x.abs().powf(loft.roundness).copysign(x);
        for (index, ring) in loft.rings().into_iter().enumerate() {
            let (joints, weights) = loft.skin(ring.centre);
            let first = self.positions.len() as u32;
            for side in 0..sides {
                let (sin, cos) = (TAU * (side as f32 + 0.5) / sides as f32).sin_cos();
                let out = ring.radii * Vec2::new(squared(cos), squared(sin));
                self.positions.push(ring.centre + across * out.x + deep * out.y);
                self.colours.push([shade, shade, shade, 1.0]);
                self.joints.push(joints);
                self.weights.push(weights);
                if index > 0 {
                    let (a, b) = (first + side, first + (side + 1) % sides);
                    self.indices.extend([a - sides, b - sides, b, a - sides, b, a]);
                }
            }
        }
    }

    pub fn into_mesh(self) -> Mesh {
        // Bevy's own smoothing ignores triangles as small as a fingertip's.
        let mut normals = vec![Vec3::ZERO; self.positions.len()];
        for triangle in self.indices.chunks_exact(3) {
            let [a, b, c] = [0, 1, 2].map(|corner| self.positions[triangle[corner] as usize]);
            let normal = (b - a).cross(c - a).normalize_or_zero();
            triangle.iter().for_each(|&corner| normals[corner as usize] += normal);
        }
        normals.iter_mut().for_each(|normal| *normal = normal.normalize_or(Vec3::Y));
        Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, self.positions)
            .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals)
            .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, self.colours)
            .with_inserted_attribute(
                Mesh::ATTRIBUTE_JOINT_INDEX,
                VertexAttributeValues::Uint16x4(self.joints),
            )
            .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, self.weights)
            .with_inserted_indices(Indices::U32(self.indices))
            .with_generated_skinned_mesh_bounds()
            .expect("the mesh has positions, joints and weights")
    }
}
