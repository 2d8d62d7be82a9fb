//! The radial menu: hold its button, move the hand or the stick towards an action, and let go.

use std::f32::consts::TAU;

use bevy::camera::visibility::RenderLayers;
use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use bevy_handfast::handfast::ik::Isometry;
use bevy_handfast::prelude::*;
use bevy_handfast::xr::Vibrate;
use bevy_handfast::{FIRST_PERSON_LAYER, to_isometry, to_transform};

use super::headset::Controllers;
use crate::base::{Action, Eyes, InputSource, Stage};
use crate::ui;

/// In metres.
const RADIUS: f32 = 0.17;
/// The hand moves this many metres for a full tilt of the stick.
const HAND_TRAVEL: f32 = 0.08;

pub fn plugin(app: &mut App) {
    let work = choose.run_if(resource_equals(InputSource::Headset));
    app.init_resource::<RadialMenu>()
        .add_systems(Startup, spawn_disc)
        .add_systems(Update, (work.in_set(Stage::Control), draw.in_set(Stage::Draw)));
}

#[derive(Resource, Default)]
struct RadialMenu(Option<Open>);

struct Open {
    side: Side,
    /// Where the hand was, turned to face the eyes, in the tracking space.
    place: Isometry,
    /// An index of [`Action::ALL`].
    choice: Option<usize>,
}

#[derive(Component)]
struct Disc;

fn spawn_disc(
    player: Single<Entity, With<LocalPlayer>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut commands: Commands,
) {
    let material = StandardMaterial { unlit: true, ..ui::PAPER.into() };
    commands.spawn((
        (
            Disc,
            ChildOf(*player),
            Mesh3d(meshes.add(Circle::new(RADIUS))),
            MeshMaterial3d(materials.add(material)),
        ),
        (Visibility::Hidden, NotShadowCaster, RenderLayers::layer(FIRST_PERSON_LAYER)),
    ));
}

/// Letting go in the middle opens or closes the panel.
fn choose(
    controllers: Res<Controllers>,
    eyes: Res<Eyes>,
    mut menu: ResMut<RadialMenu>,
    mut actions: MessageWriter<Action>,
    mut vibrate: MessageWriter<Vibrate>,
) {
    let Some(open) = &mut menu.0 else {
        menu.0 = Side::BOTH.into_iter().find_map(|side| {
            let hand = controllers.hands[side];
            let at = hand.aim.filter(|_| hand.menu.just_on)?.position;
            let facing = Transform::IDENTITY.looking_to(at - eyes.position, Vec3::Y).rotation;
            Some(Open { side, place: Isometry::new(at, facing), choice: None })
        });
        return;
    };
    let hand = controllers.hands[open.side];
    // The buttons of a hand that is lost only seem to be let go.
    let Some(aim) = hand.aim else {
        menu.0 = None;
        return;
    };
    if !hand.menu.is_on {
        actions.write(open.choice.map_or(Action::Panel, |index| Action::ALL[index].0));
        menu.0 = None;
        return;
    }
    let moved = open.place.local(aim.position).truncate();
    let choice = sector(hand.stick + moved / HAND_TRAVEL);
    if std::mem::replace(&mut open.choice, choice) != choice {
        vibrate.write(Vibrate { side: open.side, strength: 0.3, seconds: 0.02 });
    }
}

fn sector(towards: Vec2) -> Option<usize> {
    let count = Action::ALL.len();
    let turns = towards.x.atan2(towards.y).rem_euclid(TAU) / TAU;
    (towards.length() > 0.5).then(|| (turns * count as f32).round() as usize % count)
}

fn draw(
    origin: Single<&Transform, (With<LocalPlayer>, Without<Disc>)>,
    disc: Single<(&mut Transform, &mut Visibility), With<Disc>>,
    menu: Res<RadialMenu>,
    source: Res<InputSource>,
    mut labels: ResMut<ui::Labels>,
    mut gizmos: Gizmos,
) {
    let (mut transform, mut visibility) = disc.into_inner();
    let open = menu.0.as_ref().filter(|_| *source == InputSource::Headset);
    visibility.set_if_neq(open.map_or(Visibility::Hidden, |_| Visibility::Inherited));
    let Some(open) = open else { return };
    // Beyond the fingers.
    let place = open.place * Isometry::at(Vec3::NEG_Z * 0.12);
    *transform = to_transform(place);
    let face = to_isometry(&origin) * place;
    for (index, (.., name)) in Action::ALL.iter().enumerate() {
        let turn = Quat::from_rotation_z(-TAU * index as f32 / Action::ALL.len() as f32);
        let at = face * (turn * Vec3::new(0.0, 0.7 * RADIUS, 0.002));
        if open.choice == Some(index) {
            gizmos.circle(Isometry3d::new(at, face.rotation), 0.045, ui::ACCENT);
        }
        labels.fixed(name, at, face.rotation, 0.019);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sectors_run_clockwise_from_the_top() {
        let towards = [(0.0, 0.2), (-0.1, 1.0), (0.7, 0.7), (1.0, 0.0), (0.0, -1.0), (-0.7, 0.7)];
        let sectors = towards.map(|towards| sector(towards.into()));
        assert_eq!(sectors, [None, Some(0), Some(1), Some(2), Some(4), Some(7)]);
    }
}
