//! Where sheets are shown: in the window, or in a headset on boards that hang in the room.

use bevy::camera::visibility::RenderLayers;
use bevy::camera::{ImageRenderTarget, RenderTarget};
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use bevy::window::PrimaryWindow;
use bevy_handfast::prelude::*;
use bevy_handfast::{FIRST_PERSON_LAYER, to_transform};

use super::{Banner, Panel};
use crate::Stage;
use crate::controls::{Driver, Eyes};

/// The window's size, in logical pixels, that the sheets were laid out for.
const WINDOW: Vec2 = Vec2::new(1280.0, 720.0);
/// Physical pixels in a logical one, on a board.
const SHARPNESS: f32 = 2.0;
const METRES_PER_PIXEL: f32 = 0.0018;
/// The share of the way to its place that the banner goes in a second, as a rate.
const BANNER_FOLLOWS: f32 = 3.0;

pub fn plugin(app: &mut App) {
    let place =
        (choose_surface.run_if(resource_changed::<Driver>), hang_panel, hang_banner, switch_on);
    app.add_systems(Startup, spawn_boards)
        .add_systems(Update, (fit_window, place.chain()).in_set(Stage::Draw));
}

/// A rectangle in the tracking space that shows a sheet.
#[derive(Component)]
pub struct Board {
    sheet: Entity,
    camera: Entity,
    /// In logical pixels.
    size: Vec2,
}

impl Board {
    /// Where a ray meets the plane of this board at `place`: how far along the ray, and at which
    /// physical pixel.
    pub fn hit(&self, place: &Transform, ray: Ray3d) -> Option<(f32, Vec2)> {
        let distance =
            ray.intersect_plane(place.translation, InfinitePlane3d::new(place.back()))?;
        let point = place.rotation.inverse() * (ray.get_point(distance) - place.translation);
        let from_centre = Vec2::new(point.x, -point.y) / (METRES_PER_PIXEL * place.scale.x);
        Some((distance, (from_centre + 0.5 * self.size) * SHARPNESS))
    }

    pub fn shows(&self, sheet: Entity) -> bool {
        self.sheet == sheet
    }
}

fn spawn_boards(
    panel: Single<Entity, With<Panel>>,
    banner: Single<Entity, With<Banner>>,
    player: Single<Entity, With<LocalPlayer>>,
    mut images: ResMut<Assets<Image>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut commands: Commands,
) {
    for (sheet, size) in [(*panel, Vec2::new(370.0, 820.0)), (*banner, Vec2::new(480.0, 280.0))] {
        let UVec2 { x, y } = (size * SHARPNESS).as_uvec2();
        let handle =
            images.add(Image::new_target_texture(x, y, TextureFormat::Rgba8UnormSrgb, None));
        let material = StandardMaterial {
            unlit: true,
            alpha_mode: AlphaMode::Premultiplied,
            ..handle.clone().into()
        };
        let camera = (
            Camera2d,
            Camera { order: -2, is_active: false, clear_color: Color::NONE.into(), ..default() },
            RenderTarget::Image(ImageRenderTarget { handle, scale_factor: SHARPNESS }),
            (Msaa::Off, Tonemapping::None, RenderLayers::none()),
        );
        let camera = commands.spawn(camera).id();
        commands.spawn((
            Board { sheet, camera, size },
            ChildOf(*player),
            Mesh3d(meshes.add(Rectangle::from_size(size * METRES_PER_PIXEL))),
            MeshMaterial3d(materials.add(material)),
            (Visibility::Hidden, NotShadowCaster, RenderLayers::layer(FIRST_PERSON_LAYER)),
        ));
    }
}

fn choose_surface(boards: Query<&Board>, driver: Res<Driver>, mut commands: Commands) {
    for board in boards {
        match *driver {
            Driver::Headset => commands.entity(board.sheet).insert(UiTargetCamera(board.camera)),
            _ => commands.entity(board.sheet).remove::<UiTargetCamera>(),
        };
    }
}

fn fit_window(
    window: Single<&Window, With<PrimaryWindow>>,
    driver: Res<Driver>,
    scale: ResMut<UiScale>,
) {
    let fit = (window.size() / WINDOW).min_element().clamp(0.25, 1.5);
    let wanted = if *driver == Driver::Headset { 1.0 } else { fit };
    scale.map_unchanged(|scale| &mut scale.0).set_if_neq(wanted);
}

/// The panel appears ahead and to the right, and stays there.
fn hang_panel(
    panel: Single<(Entity, &Panel)>,
    boards: Query<(&Board, &mut Transform, &Visibility)>,
    eyes: Res<Eyes>,
) {
    for (board, mut place, visibility) in boards {
        let is_lost = place.translation.distance(eyes.position) > 2.0;
        if board.shows(panel.0) && (visibility == Visibility::Hidden || is_lost) {
            let aside = Transform::from_rotation(Quat::from_rotation_y(-0.6));
            *place = to_transform(eyes.level()) * aside * Transform::from_xyz(0.0, -0.5, -1.0);
        }
    }
}

fn hang_banner(
    banner: Single<Entity, With<Banner>>,
    boards: Query<(&Board, &mut Transform)>,
    eyes: Res<Eyes>,
    time: Res<Time<Real>>,
) {
    let wanted = to_transform(eyes.level()) * Transform::from_xyz(-0.1, 0.12, -0.9);
    for (_, mut place) in boards.into_iter().filter(|(board, _)| board.shows(*banner)) {
        place.translation.smooth_nudge(&wanted.translation, BANNER_FOLLOWS, time.delta_secs());
        place.rotation.smooth_nudge(&wanted.rotation, BANNER_FOLLOWS, time.delta_secs());
    }
}

fn switch_on(
    boards: Query<(&Board, &mut Visibility)>,
    sheets: Query<&Node>,
    mut cameras: Query<&mut Camera>,
    driver: Res<Driver>,
) -> Result {
    for (board, mut visibility) in boards {
        let is_on = *driver == Driver::Headset && sheets.get(board.sheet)?.display != Display::None;
        visibility.set_if_neq(if is_on { Visibility::Inherited } else { Visibility::Hidden });
        cameras.get_mut(board.camera)?.is_active = is_on;
    }
    Ok(())
}
