//! Teleporting along an arc.

use std::f32::consts::FRAC_PI_2;

use bevy::color::palettes::tailwind::{ROSE_400, SKY_300};
use bevy::prelude::*;
use bevy_handfast::prelude::*;

use super::GRAVITY;
use crate::base::{MoveIntent, Spot};
use crate::world::Solids;

/// The arc is the flight of something thrown at this many metres a second.
const SPEED: f32 = 8.0;
/// Seconds of that flight in each piece of the arc, and how many pieces there may be.
const STEP: f32 = 0.04;
const PIECES: usize = 50;

pub(super) fn aim(
    origin: Single<&Transform, With<LocalPlayer>>,
    solids: Solids,
    mut intent: ResMut<MoveIntent>,
    mut landing: Local<Option<Vec3>>,
    mut gizmos: Gizmos,
) {
    let Some(aim) = intent.aim else {
        let chosen = landing
            .take()
            .filter(|_| !intent.is_aim_cancelled)
            .map(|floor| Spot { floor, heading: None });
        intent.destination = intent.destination.or(chosen);
        return;
    };
    let arc;
    (arc, *landing) =
        trace(&solids, origin.transform_point(aim.origin), origin.rotation * *aim.direction);
    gizmos.linestrip(arc, if landing.is_some() { SKY_300 } else { ROSE_400 });
    if let Some(floor) = *landing {
        let flat = Isometry3d::new(floor + Vec3::Y * 0.02, Quat::from_rotation_x(FRAC_PI_2));
        [0.12, 0.28, 0.3].into_iter().for_each(|radius| _ = gizmos.circle(flat, radius, SKY_300));
    }
}

/// The arc up to the first thing that it meets, and where to stand if that is a floor.
fn trace(solids: &Solids, from: Vec3, direction: Vec3) -> (Vec<Vec3>, Option<Vec3>) {
    let at =
        |seconds: f32| from + (direction * SPEED - Vec3::Y * 0.5 * GRAVITY * seconds) * seconds;
    let mut arc = vec![from];
    for piece in 0..PIECES {
        let [start, end] = [piece, piece + 1].map(|piece| at(piece as f32 * STEP));
        if let Some((point, is_floor)) = solids.first_between(start, end) {
            arc.push(point);
            return (arc, is_floor.then(|| standing_place(solids, from, point)).flatten());
        }
        arc.push(end);
    }
    (arc, None)
}

/// `aimed`, or else the first free floor on the way back to the player, such as in front of a table.
fn standing_place(solids: &Solids, from: Vec3, aimed: Vec3) -> Option<Vec3> {
    let back = (0..=30).map(|step| aimed.move_towards(from.with_y(aimed.y), 0.05 * step as f32));
    let is_floor =
        |at: &Vec3| solids.floor_under(at + Vec3::Y * 0.1).is_some_and(|y| y > at.y - 0.1);
    back.take_while(is_floor).find(|&at| solids.has_room(at))
}
