//! Walking, turning and teleporting. Only the tracking origin ever moves, never the head within it.

mod fade;
mod shared_origin;
mod teleport;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_handfast::handfast::ik::Isometry;
use bevy_handfast::prelude::*;

use crate::base::{Action, Eyes, MoveIntent, Settings, Spot, Stage, actions};
use crate::world::{self, Solids};
use fade::ViewFade;
pub use shared_origin::SharedOrigin;

/// Walking stops this many metres short of a wall.
const WALL_CLEARANCE: f32 = 0.3;
/// The view is dark when the eyes are at the first distance from a wall, and clear at the second.
const WALL_FADE: [f32; 2] = [0.06, 0.2];
/// Of being pushed out of a wall and of being lifted onto a ledge, in metres a second.
const PUSH_SPEED: f32 = 1.5;
const GRAVITY: f32 = 9.81;
/// A spectator is this many times faster.
const FLYING: f32 = 2.0;

pub fn plugin(app: &mut App) {
    let free = (teleport::aim, turn, walk, arrive, follow_floor).chain();
    let is_free = |shared: Res<SharedOrigin>| shared.leader().is_none();
    app.add_plugins((shared_origin::plugin, fade::plugin)).add_systems(
        Update,
        (
            go_home.run_if(actions::on(Action::ResetPosition).or_else(run_once)).in_set(Stage::Act),
            allow_pull.in_set(Stage::Act),
            (free.run_if(is_free), avoid_walls, forget_intent).chain().in_set(Stage::Move),
        ),
    );
}

/// The local player's tracking space, and their head in it.
#[derive(SystemParam)]
struct PlaySpace<'w, 's> {
    player: Single<'w, 's, (&'static mut Transform, &'static mut LocalPlayer)>,
    eyes: Res<'w, Eyes>,
    peer: Res<'w, LocalPeer>,
}

impl PlaySpace<'_, '_> {
    fn in_world(&self, pose: Isometry) -> Isometry {
        bevy_handfast::to_isometry(&self.player.0) * pose
    }

    fn head(&self) -> Vec3 {
        self.in_world(self.eyes.0).position
    }

    fn shift(&mut self, by: Vec3) {
        self.player.0.translation += by;
    }

    /// About the head, which is seldom over the origin.
    fn turn(&mut self, radians: f32) {
        let head = self.head();
        self.player.0.rotate_around(head, Quat::from_rotation_y(radians));
        self.player.0.rotation = self.player.0.rotation.normalize();
    }

    fn flies(&self) -> bool {
        self.player.1.spectating
    }

    fn climbs(&self) -> bool {
        self.peer.climb().is_some()
    }
}

fn go_home(mut intent: ResMut<MoveIntent>) {
    intent.destination = Some(world::HOME);
}

/// A partner leads no faster than the player would walk.
fn allow_pull(
    settings: Res<Settings>,
    mut peer: ResMut<LocalPeer>,
    mut fade: ResMut<ViewFade>,
    time: Res<Time>,
) {
    let fastest = settings.walking_speed as f32;
    peer.interaction_settings_mut().pull_speed = if settings.led_by_hand { fastest } else { 0.0 };
    if let Some(shift) = peer.pull() {
        fade.narrow(shift.length() / (fastest * time.delta_secs()).max(1e-6));
    }
}

fn forget_intent(mut intent: ResMut<MoveIntent>) {
    *intent = default();
}

fn turn(mut space: PlaySpace, intent: Res<MoveIntent>, settings: Res<Settings>) {
    if intent.turns != 0.0 {
        space.turn(intent.turns * settings.snap_turn.to_radians() as f32);
    }
}

fn walk(
    mut space: PlaySpace,
    intent: Res<MoveIntent>,
    settings: Res<Settings>,
    solids: Solids,
    time: Res<Time>,
    mut fade: ResMut<ViewFade>,
) {
    if intent.walk == Vec2::ZERO || space.climbs() {
        return;
    }
    let (gaze, pace) =
        if space.flies() { (space.eyes.0, FLYING) } else { (space.eyes.level(), 1.0) };
    let way = space.in_world(gaze).rotation * Vec3::new(intent.walk.x, 0.0, -intent.walk.y);
    let mut step = way * pace * settings.walking_speed as f32 * time.delta_secs();
    if let Some((wall, false)) = solids.nearest(space.head() + step)
        && wall.distance(space.head() + step) < WALL_CLEARANCE
    {
        let inwards = (wall - space.head()).normalize_or_zero();
        step -= inwards * step.dot(inwards).max(0.0);
    }
    space.shift(step);
    fade.narrow(intent.walk.length());
}

fn arrive(mut space: PlaySpace, intent: Res<MoveIntent>, mut fade: ResMut<ViewFade>) {
    let Some(Spot { floor, heading }) = intent.destination else { return };
    if let Some(heading) = heading {
        space.turn(heading - space.in_world(space.eyes.level()).rotation.to_euler(EulerRot::YXZ).0);
    }
    let under_head = space.head().with_y(space.player.0.translation.y);
    space.shift(floor - under_head);
    space.player.1.teleport = true;
    fade.darken(0.8);
    info!("Teleported to ({:.1}, {:.1}, {:.1})", floor.x, floor.y, floor.z);
}

/// The tracked floor falls or rises to whatever floor is under the head.
fn follow_floor(mut space: PlaySpace, solids: Solids, time: Res<Time>, mut falling: Local<f32>) {
    if space.flies() || space.climbs() {
        *falling = 0.0;
        return;
    }
    let rise = solids.floor_under(space.head()).unwrap_or(0.0) - space.player.0.translation.y;
    *falling = if rise < 0.0 { *falling + GRAVITY * time.delta_secs() } else { 0.0 };
    space
        .shift(Vec3::Y * rise.clamp(-*falling * time.delta_secs(), PUSH_SPEED * time.delta_secs()));
}

fn avoid_walls(
    mut space: PlaySpace,
    solids: Solids,
    shared: Res<SharedOrigin>,
    time: Res<Time>,
    mut fade: ResMut<ViewFade>,
) {
    let Some((wall, is_inside)) = solids.nearest(space.head()) else { return };
    let outwards = (space.head() - wall) * if is_inside { -1.0 } else { 1.0 };
    let clearance = outwards.length() * if is_inside { -1.0 } else { 1.0 };
    let [dark, clear] = WALL_FADE;
    if clearance < clear {
        fade.darken((clear - clearance) / (clear - dark));
        // A climber's hands, or a leader, would only pull them back in.
        let is_carried = space.climbs() || shared.leader().is_some();
        let push =
            if is_carried { 0.0 } else { (clear - clearance).min(PUSH_SPEED * time.delta_secs()) };
        let way = if space.flies() { outwards } else { outwards.with_y(0.0) };
        space.shift(way.normalize_or_zero() * push);
    }
}
