//! The way that the trunk faces when the hips have no tracker.

use glam::Vec3A;

use super::moment::Moment;
use crate::Role;
use crate::math::{catch_up, direction, flat, heading, ramp, turn_towards};

/// How much the hands say about the trunk's heading, beside the head's 1: by the line between
/// them, by where they are held and by where they point.
const HEADING_BY_HAND_LINE: f32 = 1.8;
const HEADING_BY_HAND_PLACE: f32 = 0.7;
const HEADING_BY_FINGERS: f32 = 0.4;
/// The same for walking, which is mostly forwards; per leg length a second.
const HEADING_BY_TRAVEL: f32 = 0.5;
/// The same for tracked feet.
const HEADING_BY_FEET: f32 = 2.0;
/// Seconds by which the trunk trails those signs.
const HEADING_LAG: f32 = 0.1;
/// How fast it turns at most, in radians a second: a quick pirouette.
const TOP_TURNING: f32 = 10.0;
/// The tangent of half the angle by which a head turns on the pelvis.
const MOST_HEAD_TURN: f32 = 0.9;

/// The horizontal unit direction in which the trunk faces, given the `last` one.
pub(super) fn forward(now: &Moment, last: Option<Vec3A>) -> Vec3A {
    let gaze = heading(now.head.rotation);
    let looking = direction(gaze, last.unwrap_or(Vec3A::Z)).0;
    let known = last.unwrap_or(looking);
    let wanted = direction(gaze + signs(now, known + looking), known).0;
    let share = last.map_or(1.0, |_| catch_up(now.elapsed, HEADING_LAG));
    let forward = direction(known.lerp(wanted, share), known).0;
    // A head that is upside down has no heading to keep to.
    let most = MOST_HEAD_TURN / gaze.length_squared().max(1e-3);
    let forward = turn_towards(looking, forward, Vec3A::Y, most);
    let step = 0.5 * TOP_TURNING * now.elapsed;
    last.map_or(forward, |last| turn_towards(last, forward, Vec3A::Y, step).normalize())
}

/// The sum of what the hands, the travel and the feet say, for a body that faces `roughly` so.
fn signs(now: &Moment, roughly: Vec3A) -> Vec3A {
    // Crossed hands, hands behind the back and walking backwards say nothing.
    let ahead = |sign: Vec3A| sign * ramp(sign.dot(roughly), [-0.2, 0.4]);
    let [left, right] = now.hands;
    let x_axis = |role: Role| now.senses[role].frame.rotation * Vec3A::X * now.senses[role].weight;
    let toes = |role: Role| heading(now.senses[role].frame.rotation) * now.senses[role].weight;
    ahead((left - right).cross(Vec3A::Y) * now.hand_weight) * HEADING_BY_HAND_LINE
        + ahead(flat(left + right) * 0.5) * HEADING_BY_HAND_PLACE
        + ahead(flat(x_axis(Role::LeftHand) - x_axis(Role::RightHand)) * 0.5) * HEADING_BY_FINGERS
        + ahead((now.travel.velocity / now.leg).clamp_length_max(1.5)) * HEADING_BY_TRAVEL
        + (toes(Role::LeftFoot) + toes(Role::RightFoot)) * HEADING_BY_FEET
}
