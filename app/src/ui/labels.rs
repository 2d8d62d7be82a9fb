//! Text in the room, on plates. Bevy's UI lays it out, so it has every script that the panels have.

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::RenderLayers;
use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy::text::TextLayoutInfo;
use bevy_handfast::prelude::*;

use super::{INK, PAPER};
use crate::base::{Eyes, InputSource, Stage};

/// The render layer of the plates that face the viewer, which a mirror would show backwards.
pub const LABEL_LAYER: usize = 9;
/// In pixels of a plate's texture.
const FONT_SIZE: f32 = 26.0;
const MARGIN: Vec2 = Vec2::new(12.0, 4.0);
const LONGEST: usize = 60;
/// A plate that faces the viewer is this many metres high for each metre of distance...
const APPARENT_HEIGHT: f32 = 0.04;
/// ...but no smaller than at this distance.
const NEAREST: f32 = 0.6;
/// In steps of a depth's mantissa. A plate counts as many times nearer than it is, so that no hand or
/// hat hides it.
const IN_FRONT: f32 = (16 << 23) as f32;

pub fn plugin(app: &mut App) {
    app.init_resource::<Labels>().add_systems(Update, (paint, place).chain().after(Stage::Draw));
}

/// Text to show in the room. Like a gizmo, each label is asked for in every frame.
#[derive(Resource, Default)]
pub struct Labels(Vec<(String, Placement)>);

enum Placement {
    Above(Vec3),
    Fixed(Transform),
}

impl Labels {
    /// Just above `point`, facing the viewer, and as large as it must be to be read from there.
    pub fn above(&mut self, text: &str, point: Vec3) {
        self.add(text, Placement::Above(point));
    }

    /// Facing +Z of `rotation`, and `height` metres high. It is seen from behind too, as in a mirror.
    pub fn fixed(&mut self, text: &str, centre: Vec3, rotation: Quat, height: f32) {
        let place = Transform { translation: centre, rotation, scale: Vec3::splat(height) };
        self.add(text, Placement::Fixed(place));
    }

    fn add(&mut self, text: &str, placement: Placement) {
        self.0.push((text.chars().take(LONGEST).collect(), placement));
    }
}

#[derive(Component)]
struct Plate(String);

/// A painted plate's width, in heights.
#[derive(Component)]
struct Width(f32);

/// On a hidden text node, until its glyphs have been copied onto this plate.
#[derive(Component)]
struct LayoutFor(Entity);

fn place(
    plates: Query<(Entity, &Plate, Option<&Width>, &mut Transform, &mut RenderLayers)>,
    window: Single<&GlobalTransform, With<IsDefaultUiCamera>>,
    origin: Single<&Transform, (With<LocalPlayer>, Without<Plate>)>,
    (source, eyes, scale): (Res<InputSource>, Res<Eyes>, Res<UiScale>),
    mut labels: ResMut<Labels>,
    mut commands: Commands,
) {
    // In a window, a plate that is parallel to the screen is not skewed near its edges.
    let (viewer, screen) = match *source {
        InputSource::Headset => (origin.transform_point(eyes.position), None),
        _ => (window.translation(), Some(window.rotation())),
    };
    let mut facing_viewer = Vec::new();
    for (entity, Plate(text), width, mut transform, mut layers) in plates {
        let Some(index) = labels.0.iter().position(|label| label.0 == *text) else {
            commands.entity(entity).despawn();
            continue;
        };
        match labels.0.remove(index).1 {
            Placement::Fixed(place) => {
                layers.set_if_neq(default());
                *transform = place;
            }
            Placement::Above(point) => {
                layers.set_if_neq(RenderLayers::layer(LABEL_LAYER));
                let height = APPARENT_HEIGHT * point.distance(viewer).max(NEAREST);
                let facing = Transform::IDENTITY.looking_to(point - viewer, Vec3::Y).rotation;
                let (translation, rotation) =
                    (point + Vec3::Y * 0.5 * height, screen.unwrap_or(facing));
                *transform = Transform { translation, rotation, scale: Vec3::splat(height) };
                facing_viewer.push((transform.into_inner(), width.map_or(0.0, |it| it.0)));
            }
        }
    }
    stack(&mut facing_viewer, viewer);
    for (text, _) in labels.0.drain(..) {
        let unseen = (Transform::IDENTITY, RenderLayers::none(), NotShadowCaster);
        let plate = commands.spawn((Plate(text.clone()), unseen));
        let layout = (LayoutFor(plate.id()), Visibility::Hidden, TextLayout::no_wrap());
        commands.spawn((layout, Text(text), TextFont::from_font_size(FONT_SIZE / scale.0)));
    }
}

/// Lifts each plate that would overlap a lower one, as `viewer` sees them. Each comes with its width.
fn stack(plates: &mut [(&mut Transform, f32)], viewer: Vec3) {
    let elevation = |plate: &Transform| (plate.translation - viewer).normalize_or_zero().y;
    plates.sort_by(|a, b| elevation(a.0).total_cmp(&elevation(b.0)));
    for index in 1..plates.len() {
        let (lower, [(plate, width), ..]) = plates.split_at_mut(index) else { continue };
        for (other, other_width) in lower {
            // Both as if they were a metre in front of the viewer.
            let seen = |it: &Transform| {
                let place = plate.rotation.inverse() * (it.translation - viewer);
                (place.xy() / -place.z, it.scale.y / -place.z)
            };
            let ((own, height), (theirs, their_height)) = (seen(plate), seen(other));
            let clearance = 0.5
                * Vec2::new(*width * height + *other_width * their_height, height + their_height);
            if height.min(their_height) > 0.0 && (own - theirs).abs().cmplt(clearance).all() {
                let lift = (theirs.y + clearance.y - own.y) * plate.scale.y / height;
                plate.translation += plate.up() * lift;
            }
        }
    }
}

fn paint(
    layouts: Query<(Entity, &LayoutFor, &TextLayoutInfo)>,
    mut images: ResMut<Assets<Image>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut commands: Commands,
) {
    for (entity, &LayoutFor(plate), layout) in layouts {
        if commands.get_entity(plate).is_err() {
            commands.entity(entity).despawn();
        } else if let Some(image) = picture_of(layout, &images) {
            let width = image.aspect_ratio().ratio();
            let mesh = meshes.add(Rectangle::new(width, 1.0));
            let material = StandardMaterial {
                unlit: true,
                cull_mode: None,
                depth_bias: IN_FRONT,
                ..images.add(image).into()
            };
            commands.entity(plate).try_insert((
                Width(width),
                Mesh3d(mesh),
                MeshMaterial3d(materials.add(material)),
            ));
            commands.entity(entity).despawn();
        }
    }
}

/// `None` until the text has been laid out.
fn picture_of(layout: &TextLayoutInfo, atlases: &Assets<Image>) -> Option<Image> {
    layout.glyphs.first()?;
    let size = (layout.size * layout.scale_factor + 2.0 * MARGIN).as_uvec2();
    let mut image = Image::new_fill(
        Extent3d { width: size.x, height: size.y, ..default() },
        TextureDimension::D2,
        &PAPER.to_srgba().to_u8_array(),
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::default(),
    );
    for glyph in &layout.glyphs {
        let (atlas, source) = (atlases.get(glyph.atlas_info.texture)?, glyph.atlas_info.rect);
        let corner = (MARGIN + glyph.position - source.half_size()).round().as_uvec2();
        let URect { min, max } = source.as_urect();
        for (x, y) in (min.y..max.y).flat_map(|y| (min.x..max.x).map(move |x| (x, y))) {
            let (ink, to) = (atlas.get_color_at(x, y).ok()?, corner + UVec2::new(x, y) - min);
            // An accent may reach beyond the plate.
            if let Ok(under) = image.get_color_at(to.x, to.y) {
                let color = if glyph.atlas_info.is_alpha_mask { INK } else { ink.with_alpha(1.0) };
                image.set_color_at(to.x, to.y, under.mix(&color, ink.alpha())).ok()?;
            }
        }
    }
    Some(image)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plate_behind_another_is_lifted_clear_and_one_beside_it_is_not() {
        let plate = |x, y, z: f32| Transform::from_xyz(x, y, z).with_scale(Vec3::splat(-0.04 * z));
        let [mut near, mut behind, mut beside] =
            [plate(0.0, 0.0, -1.0), plate(0.1, 0.02, -2.0), plate(0.5, 0.0, -1.0)];
        stack(&mut [(&mut behind, 3.0), (&mut beside, 3.0), (&mut near, 3.0)], Vec3::ZERO);
        assert_eq!([near.translation.y, beside.translation.y], [0.0; 2]);
        assert!((behind.translation.y - 0.08).abs() < 1e-4, "{behind:?}");
    }
}
