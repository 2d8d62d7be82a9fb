//! Where sheets are shown: in the window, or in a headset on boards that hang in the room.

use bevy::asset::uuid::Uuid;
use bevy::camera::visibility::RenderLayers;
use bevy::camera::{ImageRenderTarget, RenderTarget};
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::NotShadowCaster;
use bevy::picking::pointer::{Location, PointerAction, PointerId, PointerInput};
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use bevy::window::PrimaryWindow;
use bevy_handfast::prelude::*;
use bevy_handfast::{FIRST_PERSON_LAYER, to_transform};

use super::{ACCENT, Banner, INK, Panel, PointerOnUi};
use crate::base::{Eyes, InputSource, Notices, Stage};

/// The window's size, in logical pixels, that the sheets were laid out for.
const WINDOW: Vec2 = Vec2::new(1280.0, 720.0);
/// Physical pixels in a logical one, on a board.
const SHARPNESS: f32 = 2.0;
const METRES_PER_PIXEL: f32 = 0.0018;
/// The decay rate at which the banner follows the gaze, per second.
const BANNER_FOLLOWS: f32 = 3.0;
/// With a question on it, it follows only when it is this many metres from its place.
const QUESTION_SLACK: f32 = 0.35;
const LASER: PointerId = PointerId::Custom(Uuid::from_u128(1));

pub fn plugin(app: &mut App) {
    let place = (
        choose_surface.run_if(resource_changed::<InputSource>),
        hang_panel,
        hang_banner,
        switch_on,
    );
    let point = point_laser.run_if(resource_equals(InputSource::Headset));
    app.world_mut().spawn(LASER);
    app.init_resource::<Laser>()
        .add_systems(Startup, spawn_boards)
        .add_systems(Update, point.in_set(Stage::Ui))
        .add_systems(Update, (fit_window, place.chain()).in_set(Stage::Draw));
}

/// The controller that points at the boards, in the tracking space.
#[derive(Resource, Default)]
pub struct Laser {
    pub ray: Option<Ray3d>,
    pub is_down: bool,
    /// Whether the hand is teleporting, holding or in the menu, and so answers no question.
    pub is_busy: bool,
}

/// A rectangle in the tracking space that shows a sheet.
#[derive(Component)]
struct Board {
    sheet: Entity,
    camera: Entity,
    /// In logical pixels.
    size: Vec2,
}

impl Board {
    /// Where a ray meets the plane of this board at `place`: how far along the ray, and at which
    /// logical pixel.
    fn hit(&self, place: &Transform, ray: Ray3d) -> Option<(f32, Vec2)> {
        let distance =
            ray.intersect_plane(place.translation, InfinitePlane3d::new(place.back()))?;
        let point = place.rotation.inverse() * (ray.get_point(distance) - place.translation);
        let from_centre = Vec2::new(point.x, -point.y) / (METRES_PER_PIXEL * place.scale.x);
        Some((distance, from_centre + 0.5 * self.size))
    }

    fn shows(&self, sheet: Entity) -> bool {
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
    for (sheet, size) in [(*panel, Vec2::new(370.0, 820.0)), (*banner, Vec2::new(480.0, 360.0))] {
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

fn choose_surface(boards: Query<&Board>, source: Res<InputSource>, mut commands: Commands) {
    for board in boards {
        match *source {
            InputSource::Headset => {
                commands.entity(board.sheet).insert(UiTargetCamera(board.camera))
            }
            _ => commands.entity(board.sheet).remove::<UiTargetCamera>(),
        };
    }
}

fn fit_window(
    window: Single<&Window, With<PrimaryWindow>>,
    source: Res<InputSource>,
    scale: ResMut<UiScale>,
) {
    let fit = (window.size() / WINDOW).min_element().clamp(0.25, 1.5);
    let wanted = if *source == InputSource::Headset { 1.0 } else { fit };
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
    (eyes, notices, time): (Res<Eyes>, Res<Notices>, Res<Time<Real>>),
) {
    let wanted = to_transform(eyes.level()) * Transform::from_xyz(-0.1, 0.05, -0.9);
    // It must hold still while the user looks at a button and aims at it.
    let slack = if notices.questions.shown().is_some() { QUESTION_SLACK } else { 0.0 };
    for (_, mut place) in boards.into_iter().filter(|(board, _)| board.shows(*banner)) {
        if place.translation.distance(wanted.translation) < slack {
            continue;
        }
        place.translation.smooth_nudge(&wanted.translation, BANNER_FOLLOWS, time.delta_secs());
        place.rotation.smooth_nudge(&wanted.rotation, BANNER_FOLLOWS, time.delta_secs());
    }
}

fn switch_on(
    boards: Query<(&Board, &mut Visibility)>,
    sheets: Query<&Node>,
    mut cameras: Query<&mut Camera>,
    source: Res<InputSource>,
) -> Result {
    for (board, mut visibility) in boards {
        let is_on =
            *source == InputSource::Headset && sheets.get(board.sheet)?.display != Display::None;
        visibility.set_if_neq(if is_on { Visibility::Inherited } else { Visibility::Hidden });
        cameras.get_mut(board.camera)?.is_active = is_on;
    }
    Ok(())
}

/// To Bevy's picking, the laser is a pointer on a board's image. It is drawn short until it hits.
fn point_laser(
    origin: Single<&Transform, With<LocalPlayer>>,
    panel: Single<Entity, With<Panel>>,
    boards: Query<(&Board, &Transform, &InheritedVisibility)>,
    sheets: Query<(&ComputedNode, &UiGlobalTransform)>,
    targets: Query<&RenderTarget>,
    (laser, on_ui, notices): (Res<Laser>, Res<PointerOnUi>, Res<Notices>),
    mut input: MessageWriter<PointerInput>,
    mut was_down: Local<bool>,
    mut gizmos: Gizmos,
) {
    let has_question = notices.questions.shown().is_some();
    let banner = boards.iter().find(|(board, place, visible)| {
        let hit = laser.ray.and_then(|ray| board.hit(place, ray)).zip(sheets.get(board.sheet).ok());
        let is_hit =
            hit.is_some_and(|((_, at), (node, to))| node.contains_point(*to, at * SHARPNESS));
        is_hit && visible.get() && has_question && !laser.is_busy && !board.shows(*panel)
    });
    let Some((board, place, visible)) = banner.or(boards.iter().find(|it| it.0.shows(*panel)))
    else {
        return;
    };
    let Some(target) = targets.get(board.camera).ok().and_then(|it| it.normalize(None)) else {
        return;
    };
    let ray = laser.ray.filter(|_| visible.get());
    let hit = ray.and_then(|ray| board.hit(place, ray));
    let location = Location { target, position: hit.map_or(Vec2::NEG_ONE, |(_, pixel)| pixel) };
    let mut send = |action| _ = input.write(PointerInput::new(LASER, location.clone(), action));
    // Picking ignores a move by zero, and takes the distance of a drag from the location.
    send(PointerAction::Move { delta: Vec2::ONE });
    match (std::mem::replace(&mut *was_down, laser.is_down), laser.is_down) {
        (false, true) => send(PointerAction::Press(PointerButton::Primary)),
        (true, false) => send(PointerAction::Release(PointerButton::Primary)),
        _ => {}
    }
    if let Some((ray, (distance, _))) = ray.zip(hit) {
        let at = |distance| origin.transform_point(ray.get_point(distance));
        let (length, color) = if on_ui.0 || banner.is_some() {
            (distance, ACCENT)
        } else {
            (0.2, INK.with_alpha(0.4))
        };
        gizmos.line(at(0.0), at(length), color);
        gizmos.sphere(at(length), 0.005, color);
    }
}
