//! The window's camera. Beside a headset it shows what the wearer sees, or films them.

use std::f32::consts::PI;

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::input::mouse::{AccumulatedMouseScroll, MouseScrollUnit};
use bevy::light::cluster::{ClusterConfig, GlobalClusterSettings};
use bevy::prelude::*;
use bevy::render::view::NoIndirectDrawing;
use bevy_handfast::handfast::Peer;
use bevy_handfast::handfast::ik::Isometry;
use bevy_handfast::prelude::*;
use bevy_handfast::{ScenePlayback, to_isometry, to_transform};

use crate::base::{Action, Eyes, FIELD_OF_VIEW, InputSource, Stage, actions};
use crate::controls::DesktopBody;
use crate::ui::{Page, Sheet};
use crate::world::{Solids, Viewer};

/// A camera that follows people has a longer lens, and looks from this far to the side of the gaze.
const FILMING_FIELD: f32 = 0.7;
const FILMING_ANGLE: f32 = 1.0;
/// How quickly it catches up, as a rate.
const FOLLOWING: f32 = 3.0;
/// The least and the most magnification, and what one notch of the wheel multiplies it by.
const ZOOMS: [f32; 2] = [0.4, 6.0];
const ZOOM_STEP: f32 = 1.25;

pub fn plugin(app: &mut App) {
    let is_scene = app.world().contains_resource::<ScenePlayback>();
    let place = place_camera
        .after(HandfastSystems::Show)
        .before(bevy::camera::CameraUpdateSystems)
        .before(TransformSystems::Propagate);
    app.insert_resource(if is_scene { Viewpoint::Everyone } else { Viewpoint::Eyes })
        .add_observer(|eye: On<Add, FirstPerson>, mut commands: Commands| {
            commands.entity(eye.entity).insert(Viewer);
        })
        .add_observer(simplify_camera)
        .insert_resource(Zoom(1.0))
        .add_systems(Startup, spawn_camera)
        .add_systems(Update, zoom.in_set(Stage::Act))
        .add_systems(Update, next_viewpoint.run_if(actions::on(Action::Camera)).in_set(Stage::Act))
        .add_systems(PostUpdate, place);
}

/// On the entity that follows the camera's tracker.
#[derive(Component)]
pub struct CameraMount;

#[derive(Component)]
pub struct WindowCamera;

#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Viewpoint {
    Eyes,
    Following(PlayerId),
    Everyone,
    Tracker,
}

/// The magnification of a camera that follows people.
#[derive(Resource)]
struct Zoom(f32);

impl Viewpoint {
    pub fn write_follow_button(&mut self, sheet: &mut Sheet, player: PlayerId) {
        let is_followed = *self == Self::Following(player);
        if sheet.lit_button("Follow with the camera", is_followed) {
            *self = if is_followed { Self::Eyes } else { Self::Following(player) };
        }
    }
}

fn spawn_camera(mut clusters: ResMut<GlobalClusterSettings>, mut commands: Commands) {
    // There are no point lights to sort.
    clusters.gpu_clustering = None;
    commands.spawn((WindowCamera, Viewer, Camera3d::default(), IsDefaultUiCamera));
}

/// The light is set so that nothing needs tone mapping, which the mirror would show twice over.
/// For a room this small, culling on the GPU costs more than it saves.
fn simplify_camera(camera: On<Add, Camera3d>, mut commands: Commands) {
    commands.entity(camera.entity).insert((
        Tonemapping::None,
        ClusterConfig::Single,
        NoIndirectDrawing,
    ));
}

fn next_viewpoint(
    peer: Res<LocalPeer>,
    mounts: Query<(), With<CameraMount>>,
    mut viewpoint: ResMut<Viewpoint>,
) {
    let players = peer.players().map(|player| Viewpoint::Following(player.id));
    let all = [Viewpoint::Eyes, Viewpoint::Everyone].into_iter().chain(players);
    let mut later = all
        .chain(mounts.iter().take(1).map(|()| Viewpoint::Tracker))
        .skip_while(|it| *it != *viewpoint);
    let next = later.nth(1);
    drop(later);
    *viewpoint = next.unwrap_or(Viewpoint::Eyes);
}

/// The wheel zooms only where it has no hand to move.
fn zoom(
    (keys, wheel): (Res<ButtonInput<KeyCode>>, Res<AccumulatedMouseScroll>),
    player: Single<&LocalPlayer>,
    scene: Option<Res<ScenePlayback>>,
    mut zoom: ResMut<Zoom>,
) {
    use KeyCode::*;
    let notches = wheel.delta.y / if wheel.unit == MouseScrollUnit::Line { 1.0 } else { 40.0 };
    let steps = notches * f32::from(player.spectating || scene.is_some())
        + f32::from(keys.any_just_pressed([Equal, NumpadAdd]))
        - f32::from(keys.any_just_pressed([Minus, NumpadSubtract]));
    zoom.0 = (zoom.0 * ZOOM_STEP.powf(steps)).clamp(ZOOMS[0], ZOOMS[1]);
}

pub fn write_page(
    mut page: Page,
    peer: Res<LocalPeer>,
    mounts: Query<(), With<CameraMount>>,
    mut viewpoint: ResMut<Viewpoint>,
) {
    use Viewpoint::*;
    page.heading("The window shows");
    let choices = [
        (Eyes, "My view"),
        (Following(peer.id()), "Me"),
        (Everyone, "Everyone"),
        (Tracker, "Tracker"),
    ];
    page.choice(&mut *viewpoint, &choices[..if mounts.is_empty() { 3 } else { 4 }]);
}

fn place_camera(
    camera: Single<(Entity, &mut Transform, &mut Projection, Has<FirstPerson>), With<WindowCamera>>,
    origin: Single<&Transform, (With<LocalPlayer>, Without<WindowCamera>)>,
    mounts: Query<&Transform, (With<CameraMount>, Without<WindowCamera>)>,
    (viewpoint, source, eyes, body): (
        Res<Viewpoint>,
        Res<InputSource>,
        Res<Eyes>,
        Res<DesktopBody>,
    ),
    (peer, zoom, scene): (Res<LocalPeer>, Res<Zoom>, Option<Res<ScenePlayback>>),
    solids: Solids,
    time: Res<Time<Real>>,
    mut shot: Local<Option<Vec4>>,
    mut commands: Commands,
) {
    let wanted = match *viewpoint {
        Viewpoint::Eyes if *source == InputSource::Trackers => {
            framing(&peer, zoom.0, |id| id == peer.id())
        }
        Viewpoint::Following(player) => framing(&peer, zoom.0, |id| id == player),
        Viewpoint::Everyone => framing(&peer, zoom.0, |_| true),
        Viewpoint::Eyes | Viewpoint::Tracker => None,
    };
    let caught_up = 1.0 - (-FOLLOWING * time.delta_secs()).exp();
    *shot = wanted.map(|wanted| shot.unwrap_or(wanted).lerp(wanted, caught_up));
    // In a scene the origin may be a dancer's, and the view must not turn with the screen.
    let heading = if scene.is_some() { Quat::IDENTITY } else { origin.rotation };
    let filming = shot.map(|sphere| {
        let turn =
            heading * Quat::from_euler(EulerRot::YXZ, body.yaw + FILMING_ANGLE, body.pitch, 0.0);
        film(sphere, turn, &solids)
    });
    // A tracker's +Z is forwards.
    let mount = mounts.iter().next().filter(|_| *viewpoint == Viewpoint::Tracker);
    let outside = filming
        .map(|(place, _)| place)
        .or(mount.map(|mount| mount.with_rotation(mount.rotation * Quat::from_rotation_y(PI))));

    let (entity, mut transform, mut projection, was_inside) = camera.into_inner();
    let dancers_eyes = peer.player(peer.id()).filter(|_| scene.is_some()).map(|dancer| {
        let gaze = Quat::from_euler(EulerRot::YXZ, PI + body.yaw, body.pitch, 0.0);
        dancer.shown[Bone::Head] * Isometry::new(dancer.skeleton.eye(), gaze)
    });
    *transform =
        outside.unwrap_or(to_transform(dancers_eyes.unwrap_or(to_isometry(&origin) * eyes.0)));
    if let Projection::Perspective(lens) = &mut *projection {
        (lens.fov, lens.near) = (filming.map_or(FIELD_OF_VIEW, |(_, field)| field), 0.04);
        lens.near_clip_plane.w = -lens.near;
    }
    match (outside, was_inside) {
        (None, false) => _ = commands.entity(entity).insert(FirstPerson),
        (Some(_), true) => _ = commands.entity(entity).remove::<FirstPerson>(),
        _ => {}
    }
}

/// A camera that is turned by `turn` and has `sphere` in view, and its field of view. Where a wall
/// is in the way, it comes nearer with a wider lens.
fn film(sphere: Vec4, turn: Quat, solids: &Solids) -> (Transform, f32) {
    let (centre, radius) = (sphere.truncate(), sphere.w);
    let wanted = centre + turn * Vec3::Z * radius / (0.5 * FILMING_FIELD).sin();
    let place = solids
        .first_between(centre, wanted)
        .map_or(wanted, |(wall, _)| wall.move_towards(centre, 0.25));
    let field = 2.0 * (radius / place.distance(centre)).min(0.7).asin();
    (Transform::from_translation(place).with_rotation(turn), field)
}

/// The centre and radius of a sphere round the chosen players, if any is to be seen. With more
/// `zoom` it closes in on the hands that hold.
fn framing(peer: &Peer, zoom: f32, is_chosen: impl Fn(PlayerId) -> bool) -> Option<Vec4> {
    let bodies = || {
        peer.players()
            .filter(|it| is_chosen(it.id))
            .map(|it| (it.shown[Bone::Hips].position, it.skeleton.height()))
    };
    let centre = bodies().map(|(hips, _)| hips).sum::<Vec3>() / bodies().count() as f32;
    let radius = bodies()
        .map(|(hips, height)| hips.distance(centre).hypot(0.66 * height))
        .reduce(f32::max)?;
    let holding = peer.players().filter(|it| is_chosen(it.id)).flat_map(|it| {
        let sides = Side::BOTH.into_iter().filter(move |&side| it.holds[side].held().is_some());
        sides.map(move |side| it.shown.palm(it.skeleton, side).position)
    });
    let (sum, count) =
        holding.fold((Vec3::ZERO, 0.0), |(sum, count), palm| (sum + palm, count + 1.0));
    let focus = if count > 0.0 { sum / count } else { centre + Vec3::Y * 0.25 * radius };
    Some(focus.lerp(centre, zoom.recip().min(1.0)).extend(radius / zoom))
}
