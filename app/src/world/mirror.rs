//! The mirror. Each eye has a camera behind the glass that looks out through exactly the glass,
//! and a pane with that picture which it alone sees, so the reflection has true depth.

use std::f32::consts::PI;

use bevy::camera::visibility::{RenderLayers, VisibilitySystems};
use bevy::camera::{CameraProjection, CameraUpdateSystems, RenderTarget, SubCameraView};
use bevy::light::{NotShadowCaster, SimulationLightSystems};
use bevy::math::{Affine2, Vec3A};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureFormat};

use super::quality::QualityInUse;
use super::{Layout, Venue};
use crate::base::settings::Quality;
use crate::ui::LABEL_LAYER;

/// It faces +Z.
pub const CENTRE: Vec3 = Vec3::new(0.0, 1.3, -2.7);
pub const SIZE: Vec2 = Vec2::new(4.4, 2.3);
/// A view that is fewer pixels high than this gets a coarser mirror, in proportion.
const FULL_VIEW: f32 = 720.0;
/// Within this many metres, a reflection at the lowest quality would be too coarse to make out.
const CLOSE: f32 = 2.0;
/// Panes take render layers from here on, clear of those of the plugin.
const FIRST_LAYER: usize = 16;

pub fn plugin(app: &mut App) {
    let reflect = reflect
        .after(TransformSystems::Propagate)
        .after(CameraUpdateSystems)
        .before(VisibilitySystems::UpdateFrusta)
        .before(SimulationLightSystems::AssignLightsToClusters)
        .before(SimulationLightSystems::UpdateDirectionalLightCascades);
    app.add_systems(PreUpdate, (add_reflections, resize, switch_on).chain())
        .add_systems(PostUpdate, reflect);
}

/// On each camera that a person looks through: the window's, and a headset's two.
#[derive(Component)]
pub struct Viewer;

/// On the camera that draws the mirror for a viewer.
#[derive(Component)]
struct Reflection {
    viewer: Entity,
    pane: Entity,
}

/// On a camera or a pane, which goes when its viewer does.
#[derive(Component)]
#[relationship(relationship_target = MirrorParts)]
struct MirrorPartOf(Entity);

#[derive(Component)]
#[relationship_target(relationship = MirrorPartOf, linked_spawn)]
struct MirrorParts(Vec<Entity>);

fn add_reflections(
    viewers: Query<(Entity, Option<&RenderLayers>), Added<Viewer>>,
    mut images: ResMut<Assets<Image>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut count: Local<usize>,
    mut commands: Commands,
) {
    for (viewer, layers) in viewers {
        let layer = FIRST_LAYER + *count;
        *count += 1;
        let picture =
            images.add(Image::new_target_texture(64, 64, TextureFormat::Rgba8UnormSrgb, None));
        let glass = StandardMaterial {
            base_color: Color::srgb(0.93, 0.96, 0.97),
            unlit: true,
            uv_transform: Affine2::from_scale_angle_translation(Vec2::new(-1.0, 1.0), 0.0, Vec2::X),
            ..picture.clone().into()
        };
        let look =
            (Mesh3d(meshes.add(Rectangle::from_size(SIZE))), MeshMaterial3d(materials.add(glass)));
        let place =
            (Transform::from_translation(CENTRE), RenderLayers::layer(layer), NotShadowCaster);
        let pane = commands.spawn((MirrorPartOf(viewer), look, place)).id();
        let camera = Camera { order: -1, ..default() };
        commands.spawn((
            Reflection { viewer, pane },
            MirrorPartOf(viewer),
            Camera3d::default(),
            camera,
            RenderTarget::from(picture),
        ));
        commands
            .entity(viewer)
            .insert(layers.unwrap_or_default().clone().with(layer).with(LABEL_LAYER));
    }
}

fn resize(
    cameras: Query<(&Reflection, &RenderTarget)>,
    viewers: Query<(&Camera, &GlobalTransform)>,
    panes: Query<&MeshMaterial3d<StandardMaterial>>,
    quality: Res<QualityInUse>,
    mut images: ResMut<Assets<Image>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    for (reflection, picture) in
        cameras.iter().filter_map(|(it, target)| Some((it, target.as_image()?)))
    {
        let Ok((camera, eye)) = viewers.get(reflection.viewer) else { continue };
        let view = camera.physical_viewport_size();
        let share = view.map_or(1.0, |view| (view.y as f32 / FULL_VIEW).clamp(0.1, 1.0));
        let least =
            if eye.translation().z - CENTRE.z < CLOSE { Quality::Medium } else { Quality::Low };
        let sharpness = quality.mirror_pixels_per_metre().max(least.mirror_pixels_per_metre());
        let size = (SIZE * sharpness * share).as_uvec2();
        if images.get(picture).is_some_and(|image| image.size() != size)
            && let Some(mut image) = images.get_mut(picture)
        {
            image.resize(Extent3d { width: size.x, height: size.y, ..default() });
            // A material keeps the old texture until it is changed itself.
            if let Some(mut glass) =
                panes.get(reflection.pane).ok().and_then(|it| materials.get_mut(it))
            {
                glass.base_color_texture = Some(picture.clone());
            }
        }
    }
}

/// By what was in view in the last frame.
fn switch_on(
    cameras: Query<(&Reflection, &mut Camera)>,
    viewers: Query<&Camera, Without<Reflection>>,
    mut panes: Query<(&mut Visibility, &ViewVisibility)>,
    layout: Res<Layout>,
) -> Result {
    let has_mirror = layout.venue != Venue::Terrace;
    for (reflection, mut camera) in cameras {
        let (mut shown, seen) = panes.get_mut(reflection.pane)?;
        shown.set_if_neq(if has_mirror { Visibility::Inherited } else { Visibility::Hidden });
        camera.is_active = seen.get() && viewers.get(reflection.viewer)?.is_active;
    }
    Ok(())
}

/// A headset's eyes are known only once transforms have propagated, which is too late for Bevy to
/// work out a camera's transform and matrix. So they are written here.
fn reflect(
    cameras: Query<(&Reflection, &mut Camera, &mut GlobalTransform, &mut Projection)>,
    viewers: Query<&GlobalTransform, Without<Reflection>>,
) -> Result {
    for (reflection, mut camera, mut place, mut projection) in cameras {
        let eye = viewers.get(reflection.viewer)?.translation() - CENTRE;
        let glass = ThroughGlass { centre: Vec2::new(eye.x, -eye.y), distance: eye.z.max(0.01) };
        let behind = Transform::from_translation(CENTRE + eye.with_z(-glass.distance));
        *place = behind.with_rotation(Quat::from_rotation_y(PI)).into();
        camera.computed.clip_from_view = glass.get_clip_from_view();
        *projection = Projection::custom(glass);
    }
    Ok(())
}

/// A perspective whose near plane is the glass, so nothing behind the mirror gets in the way.
#[derive(Clone, Debug)]
struct ThroughGlass {
    /// Of the glass, in the camera's view.
    centre: Vec2,
    distance: f32,
}

impl CameraProjection for ThroughGlass {
    fn get_clip_from_view(&self) -> Mat4 {
        let (zoom, skew) = (2.0 * self.distance / SIZE, 2.0 * self.centre / SIZE);
        Mat4::from_cols(
            Vec4::X * zoom.x,
            Vec4::Y * zoom.y,
            Vec4::new(skew.x, skew.y, 0.0, -1.0),
            Vec4::Z * self.distance,
        )
    }

    fn get_clip_from_view_for_sub(&self, _: &SubCameraView) -> Mat4 {
        self.get_clip_from_view()
    }

    fn update(&mut self, _: f32, _: f32) {}

    fn far(&self) -> f32 {
        self.distance + 100.0
    }

    fn get_frustum_corners(&self, near: f32, far: f32) -> [Vec3A; 8] {
        const CORNERS: [[f32; 2]; 4] = [[0.5, -0.5], [0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5]];
        std::array::from_fn(|index| {
            let (corner, z) = (Vec2::from(CORNERS[index % 4]), if index < 4 { near } else { far });
            ((self.centre + corner * SIZE) * z.abs() / self.distance).extend(z).into()
        })
    }
}
