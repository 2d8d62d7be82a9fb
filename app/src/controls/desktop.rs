//! Keys and the mouse. The cursor is never captured: it points at the panel, or leads a hand.

use bevy::input::mouse::{AccumulatedMouseScroll, MouseScrollUnit};
use bevy::prelude::*;
use bevy::window::PrimaryWindow;
use bevy_handfast::handfast::ik::{Fingers, Isometry};
use bevy_handfast::handfast::tracking::{CalibrationState, DeviceKind};
use bevy_handfast::prelude::*;
use bevy_handfast::{BodyTracking, Devices, to_isometry};

use super::aim::{self, Aim, Hit};
use super::desktop_body::{DesktopBody, Hand, Limb};
use crate::base::{Action, Eyes, FIELD_OF_VIEW, InputSource, MoveIntent, Stage};
use crate::ui::PointerOnUi;
use crate::world::Throw;

/// Radians a second by key, and radians for each window's height that the mouse is dragged.
const LOOK_BY_KEY: f32 = 1.6;
const LOOK_BY_DRAG: f32 = 2.4;
const STEEPEST: f32 = 1.45;
/// How quickly a hand or the head goes where it is sent, as a rate.
const FOLLOW_RATE: f32 = 18.0;
/// How near and far a hand may be from the eyes, in arm lengths.
const DEPTHS: [f32; 2] = [0.5, 1.8];
/// A hand that has closed on nothing opens after this many seconds.
const EMPTY_HANDED: f32 = 0.25;
/// Something is in reach if the hand comes within this many metres of it.
const STRETCH: f32 = 0.2;
/// In metres a second.
const THROW: f32 = 6.0;

pub fn plugin(app: &mut App) {
    let at_the_window = |source: Res<InputSource>| *source != InputSource::Headset;
    let limbs = (drag_tracker, lead_hands, add_devices)
        .chain()
        .run_if(resource_equals(InputSource::Desktop));
    let steer = (look, choose_limb, limbs, update_grips, place_eyes, travel).chain();
    app.init_resource::<DesktopBody>()
        .init_resource::<Cursor>()
        .init_resource::<Aim>()
        .add_systems(
            Update,
            (
                (|mut aim: ResMut<Aim>| aim.0 = None).in_set(Stage::Read),
                read_mouse.run_if(at_the_window).in_set(Stage::Read),
                (shortcuts, steer.run_if(at_the_window)).in_set(Stage::Control),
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
    /// Of the left button.
    is_down: bool,
    just_down: bool,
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
) {
    cursor.is_down = buttons.pressed(MouseButton::Left);
    cursor.just_down = buttons.just_pressed(MouseButton::Left);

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
    mut body: ResMut<DesktopBody>,
) {
    use KeyCode::*;
    let by_key = Vec2::new(axis(&keys, ArrowLeft, ArrowRight), axis(&keys, ArrowDown, ArrowUp));
    let by_drag = cursor.moved * f32::from(buttons.pressed(MouseButton::Right));
    let turn = by_key * LOOK_BY_KEY * time.delta_secs() + by_drag * 0.5 * LOOK_BY_DRAG;
    body.yaw -= turn.x;
    body.pitch = (body.pitch + turn.y).clamp(-STEEPEST, STEEPEST);
    let crouch = f32::from(keys.pressed(KeyC)) * 0.5 * peer.skeleton().height();
    body.crouch.smooth_nudge(&crouch, 0.4 * FOLLOW_RATE, time.delta_secs());
}

fn choose_limb(keys: Keys, mut body: ResMut<DesktopBody>) {
    use KeyCode::*;
    let other = if body.limb == Limb::Hand(Side::Right) { Side::Left } else { Side::Right };
    let hands = [(Tab, other), (Digit1, Side::Left), (Digit2, Side::Right)];
    let trackers = [Digit3, Digit4, Digit5].into_iter().zip((0..).map(Limb::Tracker));
    let mut limbs = hands.into_iter().map(|(key, side)| (key, Limb::Hand(side))).chain(trackers);
    if let Some((_, limb)) = limbs.find(|&(key, _)| keys.just_pressed(key)) {
        body.limb = limb;
        if matches!(limb, Limb::Tracker(_)) {
            body.trackers.get_or_insert_default();
        }
    }
    if body.trackers.is_none() && matches!(body.limb, Limb::Tracker(_)) {
        body.limb = Limb::Hand(Side::Right);
    }
}

fn drag_tracker(cursor: Res<Cursor>, pointer: Res<PointerOnUi>, mut body: ResMut<DesktopBody>) {
    if let (Limb::Tracker(index), Some(shifts), false) = (body.limb, &mut body.trackers, pointer.0)
    {
        let dragged =
            (0.6 * f32::from(cursor.is_down) * cursor.moved).extend(-0.05 * cursor.scrolled);
        shifts[index] = (shifts[index] + dragged).clamp_length_max(0.7);
    }
}

/// The chosen hand follows the cursor. Any other stays where it holds on, or else hangs.
fn lead_hands(
    origin: Single<&Transform, With<LocalPlayer>>,
    (keys, cursor, pointer): (Keys, Res<Cursor>, Res<PointerOnUi>),
    peer: Res<LocalPeer>,
    time: Res<Time<Real>>,
    mut body: ResMut<DesktopBody>,
    mut aim: ResMut<Aim>,
) {
    let (skeleton, seconds) = (peer.skeleton(), time.delta_secs());
    let eyes = body.eyes(skeleton);
    let in_world = cursor.ray(to_isometry(&origin) * body.stance() * eyes);
    for side in Side::BOTH {
        let (mut hand, arm) = (body.hands[side], skeleton.arm_length(side));
        let is_led = body.leads(side) && cursor.at.is_some() && !pointer.0;
        let goal = if is_led {
            hand.roll += 2.5 * seconds * axis(&keys, KeyCode::KeyZ, KeyCode::KeyX);
            hand.depth = (hand.depth + 0.08 * cursor.scrolled).clamp(DEPTHS[0], DEPTHS[1]);
            let hit = aim::cast(&peer, in_world).filter(|_| hand.closed_at.is_none());
            aim.0 = hit.map(|(target, depth)| {
                let spot = cursor.ray(eyes).get_point(depth);
                let is_in_reach = body.within_reach(skeleton, side, spot).distance(spot) < STRETCH;
                Hit { target, point: in_world.get_point(depth), depth, is_in_reach }
            });
            let depth =
                aim.0.filter(|hit| hit.is_in_reach).map_or(hand.depth * arm, |hit| hit.depth);
            // A hand that closes keeps the depth that it has found.
            hand.depth = if cursor.just_down { depth / arm } else { hand.depth };
            body.within_reach(skeleton, side, cursor.ray(eyes).get_point(depth))
        } else {
            hand.closed_at.and(hand.palm).unwrap_or(body.resting_palm(skeleton, side))
        };
        // The hand must be on its target when it closes, however quick the click.
        hand.palm.take_if(|_| is_led && cursor.just_down && aim.0.is_some());
        hand.palm.get_or_insert(goal).smooth_nudge(&goal, FOLLOW_RATE, seconds);
        body.hands[side] = hand;
    }
}

/// A click closes the hand and the next one opens it, so that the mouse is free in between.
fn update_grips(
    player: Single<(&mut LocalPlayer, &Transform)>,
    (keys, cursor, pointer): (Keys, Res<Cursor>, Res<PointerOnUi>),
    (peer, eyes, time, source): (Res<LocalPeer>, Res<Eyes>, Res<Time<Real>>, Res<InputSource>),
    mut body: ResMut<DesktopBody>,
    aim: Res<Aim>,
    mut throws: MessageWriter<Throw>,
) {
    let ((mut player, origin), now) = (player.into_inner(), time.elapsed_secs());
    for side in Side::BOTH {
        let (is_chosen, held) = (body.leads(side), peer.own_holds()[side].hold.held());
        let clicked = is_chosen && cursor.just_down && !pointer.0;
        let throwing = is_chosen && keys.just_pressed(KeyCode::KeyF);
        if let (true, Some(Target::Object(object))) = (throwing, held) {
            let aim = cursor.ray(to_isometry(origin) * eyes.0).direction;
            throws.write(Throw { object, velocity: (*aim + Vec3::Y * 0.35).normalize() * THROW });
        }
        let hand = &mut body.hands[side];
        match hand.closed_at {
            None if clicked && aim.0.is_none_or(|hit| hit.is_in_reach) => {
                hand.closed_at = Some(now);
                player.hands[side].target = aim.0.map(|hit| hit.target);
            }
            Some(since)
                if clicked
                    || throwing
                    || (held.is_none() && !cursor.is_down && now - since > EMPTY_HANDED) =>
            {
                *hand = Hand { palm: hand.palm, roll: hand.roll, ..Hand::OPEN };
            }
            _ => {}
        }
        let grip = hand.closed_at.is_some();
        // A hold on a named target would never end for distance.
        player.hands[side].target.take_if(|_| !grip || held.is_some());
        let slide =
            grip && is_chosen && keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]);
        (player.hands[side].grip, player.hands[side].slide) = (grip, slide);
    }
    let fingers =
        player.hands.map(|hand| if hand.grip { Fingers::all(0.8) } else { Fingers::RELAXED });
    // Network trackers may bring fingers of their own.
    player.fingers = (*source == InputSource::Desktop).then_some(fingers);
}

/// Real trackers may still carry things, but are no part of this body.
fn add_devices(
    body: Res<DesktopBody>,
    peer: Res<LocalPeer>,
    tracking: Res<BodyTracking>,
    mut devices: ResMut<Devices>,
) {
    let in_t_pose =
        matches!(tracking.state(), CalibrationState::Countdown(_) | CalibrationState::Waiting(_));
    devices.iter_mut().for_each(|device| device.kind = DeviceKind::Prop);
    devices.extend(body.devices(peer.skeleton(), in_t_pose));
}

fn place_eyes(
    origin: Single<&Transform, With<LocalPlayer>>,
    (body, peer, source): (Res<DesktopBody>, Res<LocalPeer>, Res<InputSource>),
    mut eyes: ResMut<Eyes>,
) {
    eyes.0 = body.stance() * body.eyes(peer.skeleton());
    if let Some(me) = peer.player(peer.id()).filter(|_| *source == InputSource::Trackers) {
        let origin = to_isometry(&origin);
        let head = origin.inverse() * me.base[Bone::Head];
        eyes.0 = Isometry::new(
            head * me.skeleton.eye(),
            head.rotation * Quat::from_rotation_y(std::f32::consts::PI),
        );
    }
}

fn travel(keys: Keys, cursor: Res<Cursor>, eyes: Res<Eyes>, mut intent: ResMut<MoveIntent>) {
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
