//! The way that the trunk faces when the hips have no tracker.

use glam::Vec3A;

use crate::Role;
use crate::body::Context;
use crate::body::tuning::*;
use crate::math::{direction, flat, heading, ramp, smoothing, turn_towards};

/// The horizontal unit direction in which the trunk faces, given the `last` one.
pub(super) fn forward(cx: &Context, last: Option<Vec3A>) -> Vec3A {
    let gaze = heading(cx.head.rotation);
    let looking = direction(gaze, last.unwrap_or(Vec3A::Z)).0;
    let known = last.unwrap_or(looking);
    let wanted = direction(gaze + cues(cx, known + looking), known).0;
    let share = last.map_or(1.0, |_| smoothing(cx.elapsed, HEADING_LAG));
    let forward = direction(known.lerp(wanted, share), known).0;
    // A head that is upside down has no heading to keep to.
    let most = MAX_HEAD_TURN / gaze.length_squared().max(1e-3);
    let forward = turn_towards(looking, forward, Vec3A::Y, most);
    let step = 0.5 * MAX_TURN_SPEED * cx.elapsed;
    last.map_or(forward, |last| turn_towards(last, forward, Vec3A::Y, step).normalize())
}

/// The weighted directions of the hands, the velocity and the feet, for a body that faces `roughly` so.
fn cues(cx: &Context, roughly: Vec3A) -> Vec3A {
    // Crossed hands, hands behind the back and walking backwards are ignored.
    let ahead = |cue: Vec3A| cue * ramp(cue.dot(roughly), [-0.2, 0.4]);
    let [left, right] = cx.hands;
    let x_axis = |role: Role| cx.inputs[role].pose.rotation * Vec3A::X * cx.inputs[role].weight;
    let toes = |role: Role| heading(cx.inputs[role].pose.rotation) * cx.inputs[role].weight;
    ahead((left - right).cross(Vec3A::Y) * cx.hand_weight) * HEADING_BY_HAND_LINE
        + ahead(flat(left + right) * 0.5) * HEADING_BY_HAND_PLACE
        + ahead(flat(x_axis(Role::LeftHand) - x_axis(Role::RightHand)) * 0.5) * HEADING_BY_FINGERS
        + ahead((cx.motion.velocity / cx.leg).clamp_length_max(1.5)) * HEADING_BY_VELOCITY
        + (toes(Role::LeftFoot) + toes(Role::RightFoot)) * HEADING_BY_FEET
}
