//! A glow on what each hand would take if it closed.

use bevy::camera::visibility::RenderLayers;
use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use bevy_handfast::handfast::interaction::Geometry;
use bevy_handfast::handfast::{Hold, Peer};
use bevy_handfast::prelude::*;
use bevy_handfast::{FIRST_PERSON_LAYER, ScenePlayback, to_transform};

use crate::controls::{Aim, DesktopBody};
use crate::ui::{ACCENT, Labels};
use crate::world::mesh_of;

/// How far the glow stands out from its target, in metres.
const THICKNESS: f32 = 0.012;
/// The radius of the glow on a shape that has no mesh, which is drawn where the hand would lie.
const SPOT: f32 = 0.035;

pub fn plugin(app: &mut App) {
    let place = place.after(HandfastSystems::Show).before(TransformSystems::Propagate);
    app.add_systems(Startup, spawn).add_systems(PostUpdate, place);
}

#[derive(Component)]
struct Glow {
    side: Side,
    /// What its mesh was made for.
    shaped_as: Option<Target>,
}

fn spawn(mut materials: ResMut<Assets<StandardMaterial>>, mut commands: Commands) {
    let material =
        materials.add(StandardMaterial { unlit: true, ..ACCENT.with_alpha(0.35).into() });
    for side in Side::BOTH {
        let look = (Mesh3d::default(), MeshMaterial3d(material.clone()), Visibility::Hidden);
        let seen = (NotShadowCaster, RenderLayers::layer(FIRST_PERSON_LAYER));
        commands.spawn((Glow { side, shaped_as: None }, look, seen));
    }
}

fn place(
    glows: Query<(&mut Glow, &mut Mesh3d, &mut Transform, &mut Visibility)>,
    (peer, aim, body): (Res<LocalPeer>, Res<Aim>, Res<DesktopBody>),
    scene: Option<Res<ScenePlayback>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut labels: ResMut<Labels>,
) {
    for (mut glow, mut mesh, mut transform, mut visibility) in glows {
        // In a scene, the hands are not the user's.
        let me = peer.player(peer.id()).filter(|_| scene.is_none());
        let target =
            match (aim.0.filter(|_| body.leads(glow.side)), me.map(|me| me.holds[glow.side])) {
                (_, None) => None,
                (Some(hit), _) if hit.is_in_reach => Some(hit.target),
                (Some(hit), _) => {
                    labels.above("Out of reach", hit.point + Vec3::Y * 0.03);
                    None
                }
                (
                    None,
                    Some(Hold::Attracted(target) | Hold::Touching { target, resting: true, .. }),
                ) => Some(target),
                _ => None,
            };
        let palm = me.map_or(Vec3::ZERO, |me| me.shown.palm(me.skeleton, glow.side).position);
        let outline = target.and_then(|target| outline(&peer, target, palm));
        visibility.set_if_neq(if outline.is_some() {
            Visibility::Inherited
        } else {
            Visibility::Hidden
        });
        if let Some((geometry, place)) = outline {
            *transform = place;
            if std::mem::replace(&mut glow.shaped_as, target) != target {
                mesh.0 = meshes.add(mesh_of(&geometry, THICKNESS));
            }
        }
    }
}

fn outline(peer: &Peer, target: Target, palm: Vec3) -> Option<(Geometry, Transform)> {
    Some(match target {
        Target::Object(id) => {
            let view = peer.objects().get(id)?;
            match view.object().shape.geometry() {
                Geometry::Custom(_) => {
                    (Geometry::Sphere { radius: SPOT }, Transform::from_translation(palm))
                }
                geometry => (
                    geometry.clone(),
                    to_transform(view.pose()).with_scale(Vec3::splat(view.scale())),
                ),
            }
        }
        Target::Body(id, bone) => {
            let player = peer.player(id)?;
            let capsule = player.skeleton.capsule(bone).placed(player.shown[bone]);
            let axis = capsule.end - capsule.start;
            let place = Transform::from_translation(capsule.start + 0.5 * axis)
                .with_rotation(Quat::from_rotation_arc(Vec3::Y, axis.normalize_or(Vec3::Y)));
            (Geometry::Capsule { radius: capsule.radius, length: axis.length() }, place)
        }
    })
}
