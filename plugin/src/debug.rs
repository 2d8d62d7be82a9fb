//! Lines that show what the solver sees.

use bevy::color::palettes::tailwind::{AMBER_400, GREEN_400, ROSE_400, SKY_400};
use bevy::prelude::*;
use handfast::ik::{Bone, Capsule, Isometry, Pose, Side};
use handfast::interaction::{Geometry, ObjectView, Surface};
use handfast::{Hold, Peer};

use crate::{BodyTracking, HandfastSystems, LocalPeer, LocalPlayer, to_isometry, to_transform};

/// Draws whatever [`DebugGizmos`] asks for. It needs Bevy's gizmo plugin.
pub struct DebugPlugin;

impl Plugin for DebugPlugin {
    fn build(&self, app: &mut App) {
        let draw = (
            skeletons.run_if(|drawn: Res<DebugGizmos>| drawn.skeletons),
            shapes.run_if(|drawn: Res<DebugGizmos>| drawn.shapes),
            holds.run_if(|drawn: Res<DebugGizmos>| drawn.holds),
            devices.run_if(|drawn: Res<DebugGizmos>| drawn.devices),
        );
        app.init_resource::<DebugGizmos>()
            .insert_gizmo_config(OnTop, GizmoConfig { depth_bias: -1.0, ..default() })
            .add_systems(PostUpdate, draw.in_set(HandfastSystems::Pose));
    }
}

/// Which gizmos are drawn. At first, none.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DebugGizmos {
    /// Base poses in blue, and shown poses in amber.
    pub skeletons: bool,
    /// What hands can lie on: the capsules of bodies, and objects.
    pub shapes: bool,
    /// From each base palm to its shown palm: green while attracted, red while holding.
    pub holds: bool,
    /// The axes of each tracked device.
    pub devices: bool,
}

impl DebugGizmos {
    /// Everything.
    pub const ALL: Self = Self { skeletons: true, shapes: true, holds: true, devices: true };
}

/// Bones are inside bodies, so these lines are drawn over everything.
#[derive(GizmoConfigGroup, Reflect, Default)]
#[reflect(no_auto_register)]
struct OnTop;

fn skeletons(peer: Res<LocalPeer>, mut gizmos: Gizmos<OnTop>) {
    let mut draw = |pose: &Pose, color| {
        for (bone, parent) in Bone::ALL.into_iter().filter_map(|bone| Some((bone, bone.parent()?)))
        {
            gizmos.line(pose[parent].position, pose[bone].position, color);
        }
    };
    for player in peer.players() {
        draw(player.base, SKY_400);
        draw(player.shown, AMBER_400);
    }
}

fn shapes(peer: Res<LocalPeer>, mut gizmos: Gizmos) {
    let peer: &Peer = &peer;
    for player in peer.players() {
        for bone in Bone::ALL {
            capsule(&mut gizmos, player.skeleton.capsule(bone).placed(player.shown[bone]));
        }
    }
    peer.objects().iter().for_each(|view| object(&mut gizmos, view));
}

fn capsule(gizmos: &mut Gizmos, Capsule { start, end, radius }: Capsule) {
    if radius > 0.0 {
        let turn = Quat::from_rotation_arc(Vec3::Y, (end - start).normalize_or(Vec3::Y));
        let shape = Capsule3d::new(radius, start.distance(end));
        gizmos.primitive_3d(&shape, Isometry3d::new(start.midpoint(end), turn), GREEN_400);
    }
}

fn object(gizmos: &mut Gizmos, view: ObjectView) {
    let (pose, scale) = (view.pose(), view.scale());
    let mut cuboid =
        |size: Vec3| gizmos.cube(to_transform(pose).with_scale(size * scale), GREEN_400);
    let (radius, length) = match *view.object().shape.geometry() {
        Geometry::Cuboid { size } => return cuboid(size),
        Geometry::Plane { size } => return cuboid(Vec3::new(size.x, 0.0, size.y)),
        Geometry::Capsule { radius, length } => (radius, length),
        ref round => (round.bounding_radius(), 0.0),
    };
    let end = Vec3::Y * 0.5 * length * scale;
    capsule(gizmos, Capsule { start: -end, end, radius: radius * scale }.placed(pose));
}

fn holds(peer: Res<LocalPeer>, mut gizmos: Gizmos<OnTop>) {
    for (player, side) in peer.players().flat_map(|player| Side::BOTH.map(|side| (player, side))) {
        let color = match player.holds[side] {
            Hold::Free => continue,
            Hold::Attracted(_) => GREEN_400,
            _ => ROSE_400,
        };
        let palm = |pose: &Pose| pose.palm(player.skeleton, side).position;
        gizmos.line(palm(player.base), palm(player.shown), color);
        gizmos.sphere(palm(player.shown), 0.02, color);
    }
}

fn devices(
    tracking: If<Res<BodyTracking>>,
    origin: Single<&Transform, With<LocalPlayer>>,
    mut gizmos: Gizmos<OnTop>,
) {
    let origin: Isometry = to_isometry(&origin);
    for pose in tracking.devices().iter().filter_map(|status| status.pose) {
        gizmos.axes(to_transform(origin * pose), 0.08);
    }
}
