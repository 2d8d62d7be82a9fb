//! Keys and the mouse. The cursor is never captured: it points at the panel, or leads a hand.

use bevy::input::mouse::{AccumulatedMouseScroll, MouseScrollUnit};
use bevy::prelude::*;
use bevy::window::PrimaryWindow;
use bevy_handfast::handfast::ik::{Fingers, Isometry};
use bevy_handfast::handfast::tracking::{CalibrationState, DeviceKind};
use bevy_handfast::prelude::*;
use bevy_handfast::{BodyTracking, Devices, to_isometry};

use super::puppet::{Hand, Limb, Puppet};
use super::{Driver, Eyes, reach};
use crate::Stage;
use crate::actions::Action;
use crate::movement::Intent;
use crate::ui::Pointer;
use crate::venue::Throw;
use crate::view::FIELD_OF_VIEW;

/// Radians a second by key, and radians for each window's height that the mouse is dragged.
const LOOK_BY_KEY: f32 = 1.6;
const LOOK_BY_DRAG: f32 = 2.4;
const STEEPEST: f32 = 1.45;
/// How quickly a hand or the head goes where it is sent, as a rate.
const AGILITY: f32 = 18.0;
/// How near and far a hand may be from the eyes, in arm lengths.
const DEPTHS: [f32; 2] = [0.5, 1.8];
/// A hand that has closed on nothing opens after this many seconds.
const EMPTY_HANDED: f32 = 0.25;
/// In metres a second.
const THROW: f32 = 6.0;

pub fn plugin(app: &mut App) {
    let at_the_window = |driver: Res<Driver>| *driver != Driver::Headset;
    let body =
        (drag_tracker, lead_hands, wear_devices).chain().run_if(resource_equals(Driver::Desktop));
    let steer = (look, choose_limb, body, work_grips, place_eyes, travel).chain();
    app.init_resource::<Puppet>().init_resource::<Cursor>().add_systems(
        Update,
        (
            read_mouse.run_if(at_the_window).in_set(Stage::Sense),
            (shortcuts, steer.run_if(at_the_window)).in_set(Stage::Steer),
        ),
    );
}

/// From the middle of the window, with +Y up and 1 at its top edge.
#[derive(Resource, Default)]
struct Cursor {
    at: Option<Vec2>,
    moved: Vec2,
    /// In notches of the wheel.
    scrolled: f32,
}

impl Cursor {
    /// In the space that `eyes` are in.
    fn ray(&self, eyes: Isometry) -> Ray3d {
        let through = (self.at.unwrap_or_default() * (0.5 * FIELD_OF_VIEW).tan()).extend(-1.0);
        Ray3d::new(eyes.position, Dir3::new(eyes.rotation * through).unwrap_or(Dir3::NEG_Z))
    }
}

type Keys<'w> = Res<'w, ButtonInput<KeyCode>>;
type Buttons<'w> = Res<'w, ButtonInput<MouseButton>>;

/// -1, 0 or 1. A tap counts even if it was over within the frame.
fn axis(keys: &Keys, less: KeyCode, more: KeyCode) -> f32 {
    let is_down = |key| f32::from(keys.pressed(key) || keys.just_pressed(key));
    is_down(more) - is_down(less)
}

fn read_mouse(
    window: Single<&Window, With<PrimaryWindow>>,
    buttons: Buttons,
    wheel: Res<AccumulatedMouseScroll>,
    mut cursor: ResMut<Cursor>,
    mut pointer: ResMut<Pointer>,
) {
    pointer.at = window.physical_cursor_position();
    pointer.is_down = buttons.pressed(MouseButton::Left);
    pointer.went_down = buttons.just_pressed(MouseButton::Left);

    let half = 0.5 * window.size().max(Vec2::ONE);
    let at = window.cursor_position().map(|at| Vec2::new(at.x - half.x, half.y - at.y) / half.y);
    cursor.moved = at.zip(cursor.at).map_or(Vec2::ZERO, |(now, before)| now - before);
    cursor.at = at;
    cursor.scrolled = wheel.delta.y / if wheel.unit == MouseScrollUnit::Line { 1.0 } else { 40.0 };
}

/// These also work beside a headset, for whoever sits at the keyboard.
fn shortcuts(keys: Keys, mut actions: MessageWriter<Action>) {
    let pressed = Action::ALL.into_iter().filter(|&(_, key, _)| keys.just_pressed(key));
    actions.write_batch(pressed.map(|(action, ..)| action));
}

fn look(
    keys: Keys,
    buttons: Buttons,
    cursor: Res<Cursor>,
    peer: Res<LocalPeer>,
    time: Res<Time>,
    mut puppet: ResMut<Puppet>,
) {
    use KeyCode::*;
    let by_key = Vec2::new(axis(&keys, ArrowLeft, ArrowRight), axis(&keys, ArrowDown, ArrowUp));
    let by_drag = cursor.moved * f32::from(buttons.pressed(MouseButton::Right));
    let turn = by_key * LOOK_BY_KEY * time.delta_secs() + by_drag * 0.5 * LOOK_BY_DRAG;
    puppet.yaw -= turn.x;
    puppet.pitch = (puppet.pitch + turn.y).clamp(-STEEPEST, STEEPEST);
    let crouch = f32::from(keys.pressed(KeyC)) * 0.5 * peer.skeleton().height();
    puppet.crouch.smooth_nudge(&crouch, 0.4 * AGILITY, time.delta_secs());
}

fn choose_limb(keys: Keys, mut puppet: ResMut<Puppet>) {
    use KeyCode::*;
    let other = if puppet.limb == Limb::Hand(Side::Right) { Side::Left } else { Side::Right };
    let hands = [(Tab, other), (Digit1, Side::Left), (Digit2, Side::Right)];
    let trackers = [Digit3, Digit4, Digit5].into_iter().zip((0..).map(Limb::Tracker));
    let mut limbs = hands.into_iter().map(|(key, side)| (key, Limb::Hand(side))).chain(trackers);
    if let Some((_, limb)) = limbs.find(|&(key, _)| keys.just_pressed(key)) {
        puppet.limb = limb;
        if matches!(limb, Limb::Tracker(_)) {
            puppet.trackers.get_or_insert_default();
        }
    }
    if puppet.trackers.is_none() && matches!(puppet.limb, Limb::Tracker(_)) {
        puppet.limb = Limb::Hand(Side::Right);
    }
}

fn drag_tracker(cursor: Res<Cursor>, pointer: Res<Pointer>, mut puppet: ResMut<Puppet>) {
    if let (Limb::Tracker(index), Some(shifts), false) =
        (puppet.limb, &mut puppet.trackers, pointer.is_taken)
    {
        let dragged =
            (0.6 * f32::from(pointer.is_down) * cursor.moved).extend(-0.05 * cursor.scrolled);
        shifts[index] = (shifts[index] + dragged).clamp_length_max(0.7);
    }
}

/// The chosen hand follows the cursor. Any other stays where it holds on, or else hangs.
fn lead_hands(
    origin: Single<&Transform, With<LocalPlayer>>,
    (keys, cursor, pointer): (Keys, Res<Cursor>, Res<Pointer>),
    peer: Res<LocalPeer>,
    time: Res<Time<Real>>,
    mut puppet: ResMut<Puppet>,
) {
    let (skeleton, seconds) = (peer.skeleton(), time.delta_secs());
    let eyes = puppet.eyes(skeleton);
    let in_world = cursor.ray(to_isometry(&origin) * puppet.stance() * eyes);
    for side in Side::BOTH {
        let (mut hand, arm) = (puppet.hands[side], skeleton.arm_length(side));
        let is_led = puppet.limb == Limb::Hand(side) && cursor.at.is_some() && !pointer.is_taken;
        let goal = if is_led {
            hand.roll += 2.5 * seconds * axis(&keys, KeyCode::KeyZ, KeyCode::KeyX);
            hand.depth = (hand.depth + 0.08 * cursor.scrolled).clamp(DEPTHS[0], DEPTHS[1]);
            let target = (hand.closed_at.is_none())
                .then(|| reach::depth_of_target(&peer, in_world, DEPTHS.map(|depth| depth * arm)))
                .flatten();
            let depth = target.unwrap_or(hand.depth * arm);
            // A hand that closes keeps the depth that it has found.
            hand.depth = if pointer.went_down { depth / arm } else { hand.depth };
            puppet.within_reach(skeleton, side, cursor.ray(eyes).get_point(depth))
        } else {
            hand.closed_at.and(hand.palm).unwrap_or(puppet.at_ease(skeleton, side))
        };
        hand.palm.get_or_insert(goal).smooth_nudge(&goal, AGILITY, seconds);
        puppet.hands[side] = hand;
    }
}

/// A click closes the hand and the next one opens it, so that the mouse is free in between.
fn work_grips(
    player: Single<(&mut LocalPlayer, &Transform)>,
    (keys, cursor, pointer): (Keys, Res<Cursor>, Res<Pointer>),
    (peer, eyes, time, driver): (Res<LocalPeer>, Res<Eyes>, Res<Time<Real>>, Res<Driver>),
    mut puppet: ResMut<Puppet>,
    mut throws: MessageWriter<Throw>,
) {
    let ((mut player, origin), now) = (player.into_inner(), time.elapsed_secs());
    for side in Side::BOTH {
        let (is_chosen, held) =
            (puppet.limb == Limb::Hand(side), peer.own_holds()[side].hold.held());
        let clicked = is_chosen && pointer.went_down && !pointer.is_taken;
        let throwing = is_chosen && keys.just_pressed(KeyCode::KeyF);
        if let (true, Some(Target::Object(object))) = (throwing, held) {
            let aim = cursor.ray(to_isometry(origin) * eyes.0).direction;
            throws.write(Throw { object, velocity: (*aim + Vec3::Y * 0.35).normalize() * THROW });
        }
        let hand = &mut puppet.hands[side];
        match hand.closed_at {
            None if clicked => hand.closed_at = Some(now),
            Some(since)
                if clicked
                    || throwing
                    || (held.is_none() && !pointer.is_down && now - since > EMPTY_HANDED) =>
            {
                *hand = Hand { palm: hand.palm, roll: hand.roll, ..Hand::OPEN };
            }
            _ => {}
        }
        let grip = hand.closed_at.is_some();
        let slide =
            grip && is_chosen && keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]);
        (player.hands[side].grip, player.hands[side].slide) = (grip, slide);
    }
    let fingers =
        player.hands.map(|hand| if hand.grip { Fingers::all(0.8) } else { Fingers::RELAXED });
    // Network trackers may bring fingers of their own.
    player.fingers = (*driver == Driver::Desktop).then_some(fingers);
}

/// Real trackers may still carry things, but are no part of this body.
fn wear_devices(
    puppet: Res<Puppet>,
    peer: Res<LocalPeer>,
    tracking: Res<BodyTracking>,
    mut devices: ResMut<Devices>,
) {
    let in_t_pose =
        matches!(tracking.state(), CalibrationState::Countdown(_) | CalibrationState::Waiting(_));
    devices.iter_mut().for_each(|device| device.kind = DeviceKind::Prop);
    devices.extend(puppet.devices(peer.skeleton(), in_t_pose));
}

fn place_eyes(
    origin: Single<&Transform, With<LocalPlayer>>,
    (puppet, peer, driver): (Res<Puppet>, Res<LocalPeer>, Res<Driver>),
    mut eyes: ResMut<Eyes>,
) {
    eyes.0 = puppet.stance() * puppet.eyes(peer.skeleton());
    if let Some(me) = peer.player(peer.id()).filter(|_| *driver == Driver::Trackers) {
        let origin = to_isometry(&origin);
        let head = origin.inverse() * me.base[Bone::Head];
        eyes.0 = Isometry::new(
            head * me.skeleton.eye(),
            head.rotation * Quat::from_rotation_y(std::f32::consts::PI),
        );
    }
}

fn travel(keys: Keys, cursor: Res<Cursor>, eyes: Res<Eyes>, mut intent: ResMut<Intent>) {
    use KeyCode::*;
    intent.walk = Vec2::new(axis(&keys, KeyA, KeyD), axis(&keys, KeyS, KeyW)).normalize_or_zero();
    intent.turns = f32::from(keys.just_pressed(KeyQ)) - f32::from(keys.just_pressed(KeyE));
    intent.aim = (keys.pressed(Space) || keys.just_pressed(Space)).then(|| {
        // From below the eyes, or the arc would be seen end on.
        let from = eyes.0 * Vec3::new(0.15, -0.3, -0.1);
        let lobbed = *cursor.ray(eyes.0).direction + Vec3::Y * 0.3;
        Ray3d::new(from, Dir3::new(lobbed).unwrap_or(Dir3::Y))
    });
}
