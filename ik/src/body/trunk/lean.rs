//! How a trunk leans over its feet or its seat when the hips have no tracker.

use glam::Vec3A;

use super::pelvis::Trunk;
use crate::body::Context;
use crate::body::tuning::*;
use crate::math::{flat, ramp};

/// The horizontal part of the unit direction from the hips to the neck, for a body that faces
/// `forward` and stands on `support`.
pub(super) fn lean(cx: &Context, trunk: &Trunk, forward: Vec3A, support: Option<Vec3A>) -> Vec3A {
    let [left, right] = cx.hands;
    let striding = ramp(cx.motion.velocity.length() / cx.leg, STRIDING);
    let lowered = (1.0 - trunk.stature - STRIDE_DIP * striding).clamp(0.0, 0.5);
    let lowered = (lowered + DROP_DEAD_ZONE * DROP_DEAD_ZONE).sqrt() - DROP_DEAD_ZONE;
    let overhang = support.map_or(Vec3A::ZERO, |support| flat(trunk.neck - support) / trunk.length);
    let looking_down = ramp((cx.head.rotation * Vec3A::Z).y, BOWED_GAZES);
    let dangling = ramp(left.y.max(right.y), BOWED_HANDS).max(1.0 - cx.hand_weight);
    let bow = LEAN_BY_BOW * looking_down * dangling * ramp(trunk.stature, BOWED_STATURES);
    let bowed = forward * (LEAN_BY_DROP + bow)
        + flat(cx.head.rotation * Vec3A::Y) * LEAN_BY_HEAD
        + overhang * (LEAN_BY_OVERHANG * (1.0 - striding));
    let held_out = flat(left + right) * 0.5 - forward * (HANDS_AT_REST * cx.hand_weight);
    let lean = bowed * (lowered * (1.0 - SEAT_SUPPORT * trunk.seated)) - held_out * LEAN_BY_HANDS
        + Vec3A::Y.cross(forward) * ((right.y - left.y) * LEAN_BY_RAISED_HAND);
    // A lean lowers the neck, so there is none without a drop: the feet would leave the floor.
    lean.clamp_length_max((2.0 * trunk.drop + FREE_LEAN).min(0.9).sqrt())
}
