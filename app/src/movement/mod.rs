//! Getting about. Only the tracking origin ever moves, never the head within it.

mod teleport;
mod together;
mod veil;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_handfast::handfast::ik::Isometry;
use bevy_handfast::prelude::*;

use crate::Stage;
use crate::actions::{self, Action};
use crate::controls::Eyes;
use crate::settings::Settings;
use crate::ui::{self, Page, Scale, Tab};
use crate::venue::{self, Solids};
pub use together::Together;
use veil::Veil;

/// Walking stops this many metres short of a wall.
const SHOULDER_ROOM: f32 = 0.3;
/// The view is dark when the eyes are at the first distance from a wall, and clear at the second.
const WALL_FADE: [f32; 2] = [0.06, 0.2];
/// Of being pushed out of a wall and of being lifted onto a ledge, in metres a second.
const NUDGE: f32 = 1.5;
const GRAVITY: f32 = 9.81;
const FLYING: f32 = 2.0;

pub fn plugin(app: &mut App) {
    let free = (teleport::aim, turn, walk, arrive, keep_footing).chain();
    let is_free = |together: Res<Together>| together.leader().is_none();
    app.init_resource::<Intent>().add_plugins((together::plugin, veil::plugin)).add_systems(
        Update,
        (
            go_home.run_if(actions::on(Action::ResetPosition).or_else(run_once)).in_set(Stage::Act),
            (free.run_if(is_free), avoid_walls, forget_intent).chain().in_set(Stage::Move),
            ui::page(Tab::Comfort, (write_page, crate::quality::write_page)),
        ),
    );
}

/// How the user wants to move in this frame, whatever they said it with.
#[derive(Resource, Default)]
pub struct Intent {
    /// +X is to the right of the gaze and +Y along it, up to a length of 1.
    pub walk: Vec2,
    /// Snap turns to the left.
    pub turns: f32,
    /// Where a teleport's arc starts, in the tracking space. The player goes when this ends.
    pub aim: Option<Ray3d>,
    /// Whether the aim has ended because the hand was lost or is busy, which is no choice.
    pub is_aim_void: bool,
    pub destination: Option<Spot>,
}

/// A place to stand.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub floor: Vec3,
    /// Radians to the left of -Z; `None` keeps the way that the player faces.
    pub heading: Option<f32>,
}

/// The local player's tracking space, and their head in it.
#[derive(SystemParam)]
struct Rider<'w, 's> {
    player: Single<'w, 's, (&'static mut Transform, &'static mut LocalPlayer)>,
    eyes: Res<'w, Eyes>,
    peer: Res<'w, LocalPeer>,
}

impl Rider<'_, '_> {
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

fn go_home(mut intent: ResMut<Intent>) {
    intent.destination = Some(venue::HOME);
}

fn forget_intent(mut intent: ResMut<Intent>) {
    *intent = default();
}

fn turn(mut rider: Rider, intent: Res<Intent>, settings: Res<Settings>) {
    if intent.turns != 0.0 {
        rider.turn(intent.turns * settings.snap_turn.to_radians() as f32);
    }
}

fn walk(
    mut rider: Rider,
    intent: Res<Intent>,
    settings: Res<Settings>,
    solids: Solids,
    time: Res<Time>,
    mut veil: ResMut<Veil>,
) {
    if intent.walk == Vec2::ZERO || rider.climbs() {
        return;
    }
    let (gaze, pace) =
        if rider.flies() { (rider.eyes.0, FLYING) } else { (rider.eyes.level(), 1.0) };
    let way = rider.in_world(gaze).rotation * Vec3::new(intent.walk.x, 0.0, -intent.walk.y);
    let mut step = way * pace * settings.walking_speed as f32 * time.delta_secs();
    if let Some((wall, false)) = solids.nearest(rider.head() + step)
        && wall.distance(rider.head() + step) < SHOULDER_ROOM
    {
        let inwards = (wall - rider.head()).normalize_or_zero();
        step -= inwards * step.dot(inwards).max(0.0);
    }
    rider.shift(step);
    veil.narrow(intent.walk.length());
}

fn arrive(mut rider: Rider, intent: Res<Intent>, mut veil: ResMut<Veil>) {
    let Some(Spot { floor, heading }) = intent.destination else { return };
    if let Some(heading) = heading {
        rider.turn(heading - rider.in_world(rider.eyes.level()).rotation.to_euler(EulerRot::YXZ).0);
    }
    let under_head = rider.head().with_y(rider.player.0.translation.y);
    rider.shift(floor - under_head);
    rider.player.1.teleport = true;
    veil.darken(0.8);
    info!("Teleported to ({:.1}, {:.1}, {:.1})", floor.x, floor.y, floor.z);
}

/// The tracked floor falls or rises to whatever floor is under the head.
fn keep_footing(mut rider: Rider, solids: Solids, time: Res<Time>, mut falling: Local<f32>) {
    if rider.flies() || rider.climbs() {
        *falling = 0.0;
        return;
    }
    let rise = solids.floor_under(rider.head()).unwrap_or(0.0) - rider.player.0.translation.y;
    *falling = if rise < 0.0 { *falling + GRAVITY * time.delta_secs() } else { 0.0 };
    rider.shift(Vec3::Y * rise.clamp(-*falling * time.delta_secs(), NUDGE * time.delta_secs()));
}

fn avoid_walls(
    mut rider: Rider,
    solids: Solids,
    together: Res<Together>,
    time: Res<Time>,
    mut veil: ResMut<Veil>,
) {
    let Some((wall, is_inside)) = solids.nearest(rider.head()) else { return };
    let outwards = (rider.head() - wall) * if is_inside { -1.0 } else { 1.0 };
    let clearance = outwards.length() * if is_inside { -1.0 } else { 1.0 };
    let [dark, clear] = WALL_FADE;
    if clearance < clear {
        veil.darken((clear - clearance) / (clear - dark));
        // A climber's hands, or a leader, would only pull them back in.
        let is_carried = rider.climbs() || together.leader().is_some();
        let push =
            if is_carried { 0.0 } else { (clear - clearance).min(NUDGE * time.delta_secs()) };
        let way = if rider.flies() { outwards } else { outwards.with_y(0.0) };
        rider.shift(way.normalize_or_zero() * push);
    }
}

fn write_page(mut page: Page, mut settings: ResMut<Settings>, mut actions: MessageWriter<Action>) {
    page.heading("Moving");
    page.slider("Speed", &mut settings.walking_speed, Scale(Settings::WALKING_SPEEDS, 0.25, "m/s"));
    page.slider("Snap turn", &mut settings.snap_turn, Scale(Settings::SNAP_TURNS, 15.0, "°"));
    page.row(|row| {
        row.toggle("Vignette", &mut settings.vignette);
        if row.button("Reset my position") {
            actions.write(Action::ResetPosition);
        }
    });
}
