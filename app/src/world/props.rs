//! Things to hold: the studio's toys, and a plain look for any object that comes without one.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_handfast::prelude::*;

use super::hall::{OAK, WALNUT};
use super::meshes::{Builder, MergedMesh, mesh_of};
use super::physics::Layer;
use super::{Furnishing, HOME, Layout, Rebuild, Venue, clear};
use crate::base::Stage;

/// The top of the stand that is in reach from [`HOME`], and of the table.
const STAND: Vec3 = Vec3::new(0.52, 1.12, HOME.floor.z);
const TABLE: Vec3 = Vec3::new(2.3, 1.0, -1.3);

pub fn plugin(app: &mut App) {
    app.add_systems(Update, add_meshes.in_set(Stage::Draw));
}

/// Puts things to throw, stack and carry into the studio.
pub fn toys(app: &mut App) {
    let in_studio = |layout: Res<Layout>| layout.venue == Venue::Studio;
    app.add_systems(Update, (furniture, lay_out).run_if(in_studio).in_set(Rebuild).after(clear));
}

#[derive(Component)]
struct Tint(Color);

fn furniture(mut builder: Builder) {
    let mut wood = MergedMesh::default();
    for (top, half) in [(STAND, Vec3::new(0.09, 0.03, 0.09)), (TABLE, Vec3::new(0.7, 0.05, 0.3))] {
        let (from, to) = ((top - half).into(), (top + half.with_y(0.0)).into());
        wood.block(from, to, OAK);
        builder.solid(from, to, Layer::Furniture);
    }
    for top in [STAND, TABLE + Vec3::X * 0.5, TABLE - Vec3::X * 0.5] {
        wood.cylinder(top.with_y(0.0), 0.025, top.y - 0.01, WALNUT).cylinder(
            top.with_y(0.0),
            0.15,
            0.03,
            WALNUT,
        );
    }
    builder.install(&mut wood);
}

fn lay_out(layout: Res<Layout>, mut commands: Commands) -> Result {
    let mut count = 0;
    let mut put = |label: &str, shape: Shape, place: Transform, hue: f32| {
        count += 1;
        let mut toy =
            Grabbable::new(&format!("toy {count} of {}", layout.resets), shape).with_physics();
        (toy.object.label, toy.object.range) = (label.to_owned(), 0.2);
        commands.spawn((Furnishing, toy, place, Tint(Color::oklch(0.7, 0.16, hue))));
    };
    let on = |top: Vec3, x, y, z| Transform::from_translation(top + Vec3::new(x, y, z));
    put("ball", Shape::sphere(0.06)?, on(STAND, 0.0, 0.06, 0.0), 25.0);
    put("ball", Shape::sphere(0.08)?, on(TABLE, -0.5, 0.08, 0.1), 250.0);
    for (row, blocks) in [3, 2, 1].into_iter().enumerate() {
        for block in 0..blocks {
            let x = 0.13 * (block as f32 + 0.5 * row as f32);
            let place = on(TABLE, x, 0.06 + 0.12 * row as f32, 0.0);
            put("block", Shape::cuboid(Vec3::splat(0.12))?, place, 85.0 + 60.0 * row as f32);
        }
    }
    let lying = on(TABLE, 0.0, 0.025, 0.22).with_rotation(Quat::from_rotation_z(FRAC_PI_2));
    put("staff", Shape::capsule(0.025, 1.2)?, lying, 320.0);
    Ok(())
}

type Bare = (Or<(Added<Grabbable>, Added<Attractor>)>, Without<Mesh3d>, Without<Children>);

fn add_meshes(
    bare: Query<(Entity, AnyOf<(&Grabbable, &Attractor)>, Option<&Tint>), Bare>,
    mut builder: Builder,
) {
    for (entity, (movable, fixed), tint) in &bare {
        let Some(object) = movable.map(|it| &it.object).or(fixed.map(|it| &it.object)) else {
            continue;
        };
        let mesh = mesh_of(object.shape.geometry(), 0.0);
        let usual = if object.movable { Color::oklch(0.7, 0.16, 25.0) } else { OAK };
        let color = tint.map_or(usual, |tint| tint.0);
        let look = builder.finish(MergedMesh::default().add(mesh, Transform::IDENTITY, color));
        builder.commands.entity(entity).try_insert(look);
    }
}
