//! Text in the room, on plates. Bevy's UI lays it out, so it has every script that the panels have.

use bevy::asset::RenderAssetUsages;
use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy::text::TextLayoutInfo;
use bevy_handfast::prelude::*;

use super::{INK, PAPER};
use crate::base::{Eyes, InputSource, Stage};

/// In pixels of a plate's texture.
const FONT_SIZE: f32 = 26.0;
const MARGIN: Vec2 = Vec2::new(12.0, 4.0);
const LONGEST: usize = 60;
/// A plate that faces the viewer is this many metres high for each metre of distance...
const APPARENT_HEIGHT: f32 = 0.04;
/// ...but no smaller than at this distance.
const NEAREST: f32 = 0.6;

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

/// On a hidden text node, until its glyphs have been copied onto this plate.
#[derive(Component)]
struct LayoutFor(Entity);

fn place(
    plates: Query<(Entity, &Plate, &mut Transform)>,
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
    for (entity, Plate(text), mut transform) in plates {
        let Some(index) = labels.0.iter().position(|label| label.0 == *text) else {
            commands.entity(entity).despawn();
            continue;
        };
        *transform = match labels.0.remove(index).1 {
            Placement::Fixed(place) => place,
            Placement::Above(point) => {
                let height = APPARENT_HEIGHT * point.distance(viewer).max(NEAREST);
                let facing = Transform::IDENTITY.looking_to(point - viewer, Vec3::Y).rotation;
                let (translation, rotation) =
                    (point + Vec3::Y * 0.5 * height, screen.unwrap_or(facing));
                Transform { translation, rotation, scale: Vec3::splat(height) }
            }
        };
    }
    for (text, _) in labels.0.drain(..) {
        let plate = commands.spawn((Plate(text.clone()), Transform::IDENTITY, NotShadowCaster));
        let layout = (LayoutFor(plate.id()), Visibility::Hidden, TextLayout::no_wrap());
        commands.spawn((layout, Text(text), TextFont::from_font_size(FONT_SIZE / scale.0)));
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
            let mesh = meshes.add(Rectangle::new(image.aspect_ratio().ratio(), 1.0));
            let material =
                StandardMaterial { unlit: true, cull_mode: None, ..images.add(image).into() };
            commands
                .entity(plate)
                .try_insert((Mesh3d(mesh), MeshMaterial3d(materials.add(material))));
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
