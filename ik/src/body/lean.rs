//! How a trunk leans over its feet or its seat when the hips have no tracker.

use glam::Vec3A;

use super::moment::Moment;
use super::posture::Trunk;
use crate::math::{flat, ramp};

/// The sine of the forward lean, per root of the share of its height that the neck has dropped.
const LEAN_BY_DROP: f32 = 0.65;
/// How much more when the face is turned down, as it is in a bow and seldom in a squat: over these
/// sines of its pitch, with both hands this many arm lengths down, and at the statures of a bow.
const LEAN_BY_BOW: f32 = 1.5;
const BOWED_GAZES: [f32; 2] = [-0.3, -0.85];
const BOWED_HANDS: [f32; 2] = [-0.3, -0.7];
const BOWED_STATURES: [f32; 2] = [0.5, 0.8];
/// Keeps the first of a drop, which is only a walk or a slouch, from counting for much.
const UPRIGHT: f32 = 0.15;
/// The share of the lean that a seat takes away.
const SEAT_SUPPORT: f32 = 0.7;
/// The lean that balances hands that are held out, per arm length.
const LEAN_BY_HANDS: f32 = 0.25;
/// The lean away from a raised hand, per arm length.
const LEAN_BY_RAISED_HAND: f32 = 0.1;
/// The lean that keeps the hips over the feet, per trunk length that the neck is beyond them.
const LEAN_BY_OVERHANG: f32 = 0.65;
/// The lean with a tilted head, once the body is lowered.
const LEAN_BY_HEAD: f32 = 0.2;
/// Where hands hang at ease, ahead of the neck, in arm lengths.
const HANDS_AT_EASE: f32 = 0.3;
/// The square of the sine of the lean that needs no drop of the neck.
const FREE_LEAN: f32 = 0.02;
/// The speeds, in leg lengths a second, over which a drop comes to be the dip of a stride, and
/// the share of its height that a neck dips by then.
const STRIDING: [f32; 2] = [0.3, 0.9];
const STRIDE_DIP: f32 = 0.04;

/// The horizontal part of the unit direction from the hips to the neck, for a body that faces
/// `forward` and stands on `support`.
pub(super) fn lean(now: &Moment, trunk: &Trunk, forward: Vec3A, support: Option<Vec3A>) -> Vec3A {
    let [left, right] = now.hands;
    let striding = ramp(now.travel.velocity.length() / now.leg, STRIDING);
    let lowered = (1.0 - trunk.stature - STRIDE_DIP * striding).clamp(0.0, 0.5);
    let lowered = (lowered + UPRIGHT * UPRIGHT).sqrt() - UPRIGHT;
    let overhang = support.map_or(Vec3A::ZERO, |support| flat(trunk.neck - support) / trunk.length);
    let looking_down = ramp((now.head.rotation * Vec3A::Z).y, BOWED_GAZES);
    let dangling = ramp(left.y.max(right.y), BOWED_HANDS).max(1.0 - now.hand_weight);
    let bow = LEAN_BY_BOW * looking_down * dangling * ramp(trunk.stature, BOWED_STATURES);
    let bowed = forward * (LEAN_BY_DROP + bow)
        + flat(now.head.rotation * Vec3A::Y) * LEAN_BY_HEAD
        + overhang * (LEAN_BY_OVERHANG * (1.0 - striding));
    let held_out = flat(left + right) * 0.5 - forward * (HANDS_AT_EASE * now.hand_weight);
    let lean = bowed * (lowered * (1.0 - SEAT_SUPPORT * trunk.seated)) - held_out * LEAN_BY_HANDS
        + Vec3A::Y.cross(forward) * ((right.y - left.y) * LEAN_BY_RAISED_HAND);
    // A lean lowers the neck, so there is none without a drop: the feet would leave the floor.
    lean.clamp_length_max((2.0 * trunk.drop + FREE_LEAN).min(0.9).sqrt())
}
