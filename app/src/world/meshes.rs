//! Builds meshes from coloured primitives, so that the app needs no asset files.

use avian3d::prelude::*;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_handfast::handfast::interaction::{Geometry, Surface};

use super::Furnishing;
use super::physics::Layer;

pub fn plugin(app: &mut App) {
    let matte = StandardMaterial { perceptual_roughness: 0.75, reflectance: 0.25, ..default() };
    let matte = app.world_mut().resource_mut::<Assets<StandardMaterial>>().add(matte);
    app.insert_resource(VertexColored(matte));
}

/// A shape's mesh, larger by `margin` metres all round.
pub fn mesh_of(geometry: &Geometry, margin: f32) -> Mesh {
    match *geometry {
        Geometry::Capsule { radius, length } => Capsule3d::new(radius + margin, length).into(),
        Geometry::Cuboid { size } => Cuboid::from_size(size + 2.0 * margin).into(),
        Geometry::Plane { size } => Cuboid::new(size.x, 0.002 + 2.0 * margin, size.y).into(),
        ref round => Sphere::new(round.bounding_radius() + margin).mesh().uv(24, 16),
    }
}

/// The one material, which takes its colours from a mesh's vertices.
#[derive(Resource)]
struct VertexColored(Handle<StandardMaterial>);

/// Many parts as one mesh.
#[derive(Default)]
pub struct MergedMesh(Option<Mesh>);

impl MergedMesh {
    pub fn add(&mut self, part: impl Into<Mesh>, at: Transform, color: Color) -> &mut Self {
        let part = part.into().transformed_by(at);
        let colors = vec![color.to_linear().to_f32_array(); part.count_vertices()];
        let part = part.with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors);
        match &mut self.0 {
            Some(whole) => whole.merge(&part).expect("primitives have the same attributes"),
            None => self.0 = Some(part),
        }
        self
    }

    /// A box between two opposite corners.
    pub fn block(&mut self, from: [f32; 3], to: [f32; 3], color: Color) -> &mut Self {
        let (from, to) = (Vec3::from(from), Vec3::from(to));
        self.add(
            Cuboid::from_corners(from, to),
            Transform::from_translation(from.midpoint(to)),
            color,
        )
    }

    pub fn ball(&mut self, centre: Vec3, radius: f32, color: Color) -> &mut Self {
        self.add(Sphere::new(radius).mesh().uv(12, 8), Transform::from_translation(centre), color)
    }

    /// An upright cylinder that stands on `foot`.
    pub fn cylinder(&mut self, foot: Vec3, radius: f32, height: f32, color: Color) -> &mut Self {
        let sides = if radius > 0.5 { 64 } else { 16 };
        let at = Transform::from_translation(foot + Vec3::Y * 0.5 * height);
        self.add(Cylinder::new(radius, height).mesh().resolution(sides), at, color)
    }
}

#[derive(SystemParam)]
pub struct Builder<'w, 's> {
    pub commands: Commands<'w, 's>,
    meshes: ResMut<'w, Assets<Mesh>>,
    material: Res<'w, VertexColored>,
}

impl Builder<'_, '_> {
    pub fn finish(&mut self, merged: &mut MergedMesh) -> impl Bundle + use<> {
        let mesh = merged.0.take().map(|mesh| self.meshes.add(mesh)).unwrap_or_default();
        (Mesh3d(mesh), MeshMaterial3d(self.material.0.clone()))
    }

    /// Spawns a visible part of the venue.
    pub fn install(&mut self, merged: &mut MergedMesh) -> EntityCommands<'_> {
        let seen = self.finish(merged);
        self.commands.spawn((Furnishing, seen))
    }

    /// Spawns a box between two corners that things cannot pass.
    pub fn solid(&mut self, from: [f32; 3], to: [f32; 3], layer: Layer) {
        let (from, to) = (Vec3::from(from), Vec3::from(to));
        let Vec3 { x, y, z } = (to - from).abs();
        let body = (
            RigidBody::Static,
            Collider::cuboid(x, y, z),
            CollisionLayers::new(layer, LayerMask::ALL),
        );
        self.commands.spawn((Furnishing, body, Transform::from_translation(from.midpoint(to))));
    }
}
