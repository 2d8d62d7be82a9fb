//! The architecture: a wooden floor in a walled court, open to the sky.

use std::f32::consts::{FRAC_PI_2, PI};

use bevy::light::{CascadeShadowConfigBuilder, NotShadowCaster};
use bevy::prelude::*;
use bevy_handfast::prelude::*;

use super::meshes::{Builder, MergedMesh};
use super::physics::Layer;
use super::{Furnishing, HOME, Layout, Venue, mirror};

/// The court's corners, along X and Z.
const WEST: f32 = -4.5;
const EAST: f32 = 4.5;
const NORTH: f32 = mirror::CENTRE.z - 0.06;
const SOUTH: f32 = 4.5;
const HEIGHT: f32 = 3.2;
/// Half the side of the terrace.
const TERRACE: f32 = 10.0;
/// The loft fills the north-west corner up to this X and Z, at this height.
const LOFT: Vec3 = Vec3::new(-2.7, 2.2, -0.4);

pub const OAK: Color = Color::srgb(0.76, 0.58, 0.39);
pub const WALNUT: Color = Color::srgb(0.4, 0.27, 0.19);
const PLASTER: Color = Color::srgb(0.93, 0.88, 0.8);
const TEAL: Color = Color::srgb(0.25, 0.46, 0.48);
const CLAY: Color = Color::srgb(0.76, 0.42, 0.3);
const LEAF: Color = Color::srgb(0.33, 0.53, 0.3);

pub(super) fn build(
    layout: Res<Layout>,
    mut builder: Builder,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    light(&mut builder.commands, layout.venue == Venue::Ballroom);
    builder.solid([-100.0, -2.0, -100.0], [100.0, 0.0, 100.0], Layer::Floor);
    let (mut ground, mut hall) = (MergedMesh::default(), MergedMesh::default());
    if layout.venue == Venue::Terrace {
        planks(&mut ground, Rect::new(-TERRACE, -TERRACE, TERRACE, TERRACE));
        ground.cylinder(Vec3::NEG_Y * 0.2, 150.0, 0.1, LEAF.lighter(0.06));
        for step in 0..16 {
            plant(
                &mut builder,
                &mut hall,
                Quat::from_rotation_y(PI * (step as f32 + 0.5) / 8.0) * Vec3::Z * 9.0,
            );
        }
    } else {
        planks(&mut ground, Rect::new(WEST, NORTH, EAST, SOUTH));
        let middle = HOME.floor / 2.0;
        ground.cylinder(middle, 1.5, 0.002, PLASTER).cylinder(middle, 1.42, 0.004, TEAL);
        court(&mut builder, &mut hall);
        let glow = StandardMaterial { unlit: true, ..default() };
        builder
            .install(&mut lanterns())
            .insert((NotShadowCaster, MeshMaterial3d(materials.add(glow))));
    }
    if layout.venue == Venue::Studio {
        loft(&mut builder, &mut hall);
    }
    builder.install(&mut ground).insert(NotShadowCaster);
    builder.install(&mut hall);
}

fn light(commands: &mut Commands, is_dusk: bool) {
    let (sky, warmth, ambient, illuminance) = match is_dusk {
        true => (Color::srgb(0.2, 0.18, 0.36), Color::srgb(1.0, 0.72, 0.5), 280.0, 1300.0),
        false => (Color::srgb(0.6, 0.78, 0.93), Color::srgb(1.0, 0.96, 0.88), 620.0, 1800.0),
    };
    commands.insert_resource(ClearColor(sky));
    commands.insert_resource(GlobalAmbientLight {
        color: Color::srgb(0.93, 0.94, 1.0),
        brightness: ambient,
        ..default()
    });
    let from = |x, y, z| Transform::from_xyz(x, y, z).looking_at(Vec3::ZERO, Vec3::Y);
    let cascades =
        CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 10.0, ..default() };
    let sun = DirectionalLight { color: warmth, illuminance, ..default() };
    commands.spawn((Furnishing, super::quality::Sun, sun, cascades.build(), from(2.0, 4.0, 2.6)));
    // So that the side of a body that the mirror shows is not flat.
    let fill = DirectionalLight { illuminance: 0.35 * illuminance, ..default() };
    commands.spawn((Furnishing, fill, from(-2.0, 1.0, -2.5)));
}

/// Evenly spread over 0 to 1, with no pattern that the eye finds.
fn scatter(index: usize) -> f32 {
    (index as f32 * 0.618_034).fract()
}

fn planks(floor: &mut MergedMesh, area: Rect) {
    const PLANK: Vec2 = Vec2::new(0.22, 2.4);
    let counts = (area.size() / PLANK).ceil();
    for row in 0..counts.x as usize {
        for place in 0..=counts.y as usize {
            let corner = area.min + PLANK * Vec2::new(row as f32, place as f32 - scatter(row));
            let plank = Rect::from_corners(corner, corner + PLANK).intersect(area);
            if !plank.is_empty() {
                let at = Transform::from_xyz(plank.center().x, 0.0, plank.center().y);
                let color = OAK.mix(&WALNUT, 0.28 * scatter(row * 7 + place * 3));
                floor.add(Plane3d::new(Vec3::Y, plank.half_size()), at, color);
            }
        }
    }
}

fn court(builder: &mut Builder, hall: &mut MergedMesh) {
    // From the inner face outwards, so thick that no head gets through.
    let walls = [
        ([WEST - 1.0, NORTH], [EAST + 1.0, NORTH - 1.0]),
        ([WEST - 1.0, SOUTH], [EAST + 1.0, SOUTH + 1.0]),
        ([WEST, NORTH], [WEST - 1.0, SOUTH]),
        ([EAST, NORTH], [EAST + 1.0, SOUTH]),
    ];
    for (from, to) in walls {
        let Rect { min, max } = Rect::from_corners(from.into(), to.into());
        builder.solid([min.x, 0.0, min.y], [max.x, HEIGHT, max.y], Layer::Wall);
        let bands = [
            (0.0, HEIGHT, 0.0, PLASTER),
            (0.0, 0.9, 0.015, TEAL),
            (0.9, 0.95, 0.03, OAK),
            (HEIGHT - 0.1, HEIGHT + 0.02, 0.05, OAK),
        ];
        for (bottom, top, proud, color) in bands {
            hall.block(
                [min.x - proud, bottom, min.y - proud],
                [max.x + proud, top, max.y + proud],
                color,
            );
        }
    }
    let frame = (0.5 * mirror::SIZE + 0.07).extend(0.0);
    let [low, high] =
        [mirror::CENTRE - frame - Vec3::Z * 0.06, mirror::CENTRE + frame - Vec3::Z * 0.01];
    hall.block(low.into(), high.into(), WALNUT);
    for [x, z] in [
        [2.9, NORTH + 0.5],
        [EAST - 0.5, SOUTH - 0.5],
        [WEST + 0.5, SOUTH - 0.5],
        [0.0, SOUTH - 0.5],
    ] {
        plant(builder, hall, Vec3::new(x, 0.0, z));
    }
    for x in [-2.0, 2.0] {
        let (from, to) = ([x - 0.9, 0.4, SOUTH - 0.5], [x + 0.9, 0.46, SOUTH - 0.1]);
        hall.block(from, to, OAK);
        builder.solid(from, to, Layer::Furniture);
        for leg in [x - 0.75, x + 0.75] {
            hall.block([leg - 0.04, 0.0, SOUTH - 0.46], [leg + 0.04, 0.4, SOUTH - 0.14], WALNUT);
        }
    }
}

fn plant(builder: &mut Builder, hall: &mut MergedMesh, foot: Vec3) {
    let pot = [Vec3::new(-0.2, 0.0, -0.2), Vec3::new(0.2, 0.42, 0.2)].map(|it| (foot + it).into());
    builder.solid(pot[0], pot[1], Layer::Furniture);
    hall.cylinder(foot, 0.22, 0.42, CLAY).cylinder(foot, 0.025, 1.3, WALNUT);
    for clump in 0..9 {
        let out =
            Quat::from_rotation_y(2.4 * clump as f32) * Vec3::X * (0.26 - 0.025 * clump as f32);
        let centre = foot + out + Vec3::Y * (1.15 + 0.07 * clump as f32);
        hall.ball(centre, 0.2, LEAF.lighter(0.08 * scatter(clump)));
    }
}

fn lanterns() -> MergedMesh {
    let mut lanterns = MergedMesh::default();
    for z in [NORTH + 0.8, 0.5, SOUTH - 1.2] {
        let at = |step: usize| {
            let along = step as f32 / 18.0;
            Vec3::new(WEST.lerp(EAST, along), HEIGHT - 1.6 * along * (1.0 - along), z)
        };
        for step in 0..18 {
            let (from, to) = (at(step), at(step + 1));
            let wire = Transform::from_translation(from.midpoint(to)).looking_at(to, Vec3::Y);
            lanterns.add(Cuboid::new(0.008, 0.008, from.distance(to)), wire, WALNUT);
            lanterns.ball(
                to - Vec3::Y * 0.05,
                0.05,
                Color::hsl(25.0 + 25.0 * scatter(step), 1.0, 0.78),
            );
        }
    }
    lanterns
}

/// A platform, and a ladder that reaches above it.
fn loft(builder: &mut Builder, hall: &mut MergedMesh) {
    let (from, to) = ([WEST, LOFT.y - 0.1, NORTH], LOFT.into());
    hall.block(from, to, OAK);
    builder.solid(from, to, Layer::Floor);
    for z in [NORTH + 0.06, LOFT.z - 0.06] {
        hall.cylinder(Vec3::new(LOFT.x - 0.06, 0.0, z), 0.05, LOFT.y - 0.1, WALNUT);
    }
    let foot = Vec3::new(LOFT.x + 0.04, 0.0, LOFT.z - 0.7);
    for rail in [-0.3, 0.3] {
        hall.cylinder(foot + Vec3::Z * rail, 0.025, LOFT.y + 0.5, WALNUT);
    }
    for rung in 1..=9 {
        let shape = Shape::capsule(0.018, 0.56).expect("the measures are sound");
        let place = Transform::from_translation(foot + Vec3::Y * 0.28 * rung as f32);
        let hold = Attractor::new(&format!("rung {rung}"), shape).climbable();
        builder.commands.spawn((
            Furnishing,
            hold,
            place.with_rotation(Quat::from_rotation_x(FRAC_PI_2)),
        ));
    }
}
