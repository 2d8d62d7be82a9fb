//! Where the pelvis is when only the head and hands tell: standing, leaning, crouching, sitting,
//! crawling or lying.

use glam::{Quat, Vec3A};

use super::Moment;
use super::sense::Frame;
use crate::math::{arc, catch_up, direction, facing, flat, heading, ramp, turn_towards};
use crate::{Bone, Role};

/// How much the hands say about the trunk's heading, beside the head's 1: by the line between
/// them, by where they are held and by where they point.
const HEADING_BY_HAND_LINE: f32 = 1.5;
const HEADING_BY_HAND_PLACE: f32 = 0.7;
const HEADING_BY_FINGERS: f32 = 0.4;
/// The same for walking, which is mostly forwards; per leg length a second.
const HEADING_BY_TRAVEL: f32 = 0.5;
/// The same for tracked feet.
const HEADING_BY_FEET: f32 = 2.0;
/// Seconds by which the trunk trails those signs.
const HEADING_LAG: f32 = 0.1;
/// The tangent of half the angle by which a head turns on the pelvis.
const MOST_HEAD_TURN: f32 = 0.9;

/// The sine of the forward lean, per root of the share of its height that the neck has dropped.
const LEAN_BY_DROP: f32 = 0.8;
/// Keeps the first of a drop, which is only a walk or a slouch, from counting for much.
const UPRIGHT: f32 = 0.15;
/// The share of the lean that a seat takes away.
const SEAT_SUPPORT: f32 = 0.7;
/// The lean into an acceleration, per g.
const LEAN_BY_ACCELERATION: f32 = 0.2;
/// The lean that balances hands that are held out, per arm length.
const LEAN_BY_HANDS: f32 = 0.25;
/// The lean away from a raised hand, per arm length.
const LEAN_BY_RAISED_HAND: f32 = 0.1;
/// The lean that keeps the hips over the feet, per trunk length that the neck is beyond them.
const LEAN_BY_OVERHANG: f32 = 0.8;
/// The lean with a tilted head, once the body is lowered.
const LEAN_BY_HEAD: f32 = 0.2;
/// Where hands hang at ease, ahead of the neck, in arm lengths.
const HANDS_AT_EASE: f32 = 0.25;
/// The square of the sine of the lean that needs no drop of the neck.
const FREE_LEAN: f32 = 0.02;
/// The share of a lean that is in the pelvis; the back curls for the rest.
const PELVIS_TILT: f32 = 0.5;
/// The share of its length that a back loses at once as the neck drops.
const SLOUCH: f32 = 0.02;

/// The neck's height, as a share of standing, over which a body goes down to lying.
const LYING_HEIGHTS: [f32; 2] = [0.46, 0.3];
/// Hands on the floor count as this much less height: the body is on all fours.
const ON_HANDS: f32 = 0.15;
/// The height of lying hips, in leg lengths.
const LYING_HIPS: f32 = 0.17;
/// Seconds by which a lying body trails the way that the head and hands suggest.
const LYING_LAG: f32 = 0.8;
/// How much the hands say about that way, beside the head's 1.
const LYING_BY_HANDS: f32 = 1.0;

/// What is remembered of the trunk.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Posture {
    /// The way it faces; zero before the first estimate.
    forward: Vec3A,
    /// Where the hips would be if it lay down, on the floor's plan.
    tail: Vec3A,
}

impl Posture {
    pub fn carry(&mut self, by: Frame) {
        *self = Self { forward: by.rotation * self.forward, tail: by.place(self.tail) };
    }

    /// Keeps up with tracked hips, to take over from them.
    pub fn follow(&mut self, hips: Frame) {
        self.forward = direction(heading(hips.rotation), self.forward).0;
        self.tail = hips.position;
    }

    /// The hips, for a body that stands on `support` and is `seated` from 0 to 1.
    pub fn estimate(&mut self, now: &Moment, support: Option<Vec3A>, seated: f32) -> Frame {
        let Moment { skeleton, head, .. } = *now;
        let fresh = self.forward == Vec3A::ZERO;
        let forward = self.turn(now, fresh);
        let upright = facing(forward);
        let neck = now.neck(upright);
        let back = Vec3A::from(now.rest_neck - skeleton.rest(Bone::Hips));
        let trunk = back.length().max(1e-4);
        let height = (neck.y - now.floor) / now.rest_neck.y.max(now.leg);
        let drop = (now.rest_neck.y - (neck.y - now.floor)).max(0.0);

        let lowered = ((1.0 - height).clamp(0.0, 0.5) + UPRIGHT * UPRIGHT).sqrt() - UPRIGHT;
        let lowered = lowered * (1.0 - SEAT_SUPPORT * seated);
        let [left, right] = now.hands;
        let side = Vec3A::Y.cross(forward);
        let mut lean = forward * (LEAN_BY_DROP * lowered)
            + flat(head.rotation * Vec3A::Y) * (LEAN_BY_HEAD * lowered)
            + (flat(left + right) * 0.5 - forward * (HANDS_AT_EASE * now.hand_weight))
                * -LEAN_BY_HANDS
            + now.acceleration * (LEAN_BY_ACCELERATION / 9.8)
            + side * ((right.y - left.y) * LEAN_BY_RAISED_HAND);
        if let Some(support) = support {
            let still = ramp(now.velocity.length() / now.leg, [0.9, 0.3]);
            lean += flat(neck - support) * (LEAN_BY_OVERHANG * lowered * still / trunk);
        }
        // A lean lowers the neck, so there is none without a drop: the feet would leave the floor.
        let lean = lean.clamp_length_max((2.0 * drop / trunk + FREE_LEAN).min(0.9).sqrt());
        let mut up = lean.with_y((1.0 - lean.length_squared()).sqrt());

        let hand_height = (head.position.y - now.floor) / now.arm + left.y.max(right.y);
        let on_hands = ramp(hand_height, [0.45, 0.2]) * now.hand_weight * (1.0 - seated);
        let lying = ramp(height - ON_HANDS * on_hands + 0.12 * seated, LYING_HEIGHTS);
        let along = self.lie(now, neck, trunk, if fresh { 0.0 } else { lying }, seated);
        let room = (neck.y - now.floor - LYING_HIPS * now.leg) / trunk;
        if lying > 0.0 {
            let rise = room.clamp(0.0, 0.25);
            up = up.lerp(along.with_y(rise), lying).normalize_or(along);
        }
        if up.y > room {
            let rise = room.max(0.0);
            let way = direction(flat(up) + along * (up.y - rise), along).0;
            up = (way * (1.0 - rise * rise).sqrt()).with_y(rise);
        }

        let mut rotation = arc(Vec3A::Y, up) * upright;
        let chest = now.senses[Role::Chest];
        if chest.weight > 0.0 {
            rotation = rotation.lerp(chest.frame.rotation, chest.weight);
        }
        let slouch = 1.0 - (0.5 * drop / trunk).min(SLOUCH);
        let tilt = (PELVIS_TILT + lying + chest.weight).min(1.0);
        Frame {
            position: now.neck(rotation) - rotation * back * slouch,
            rotation: upright.lerp(rotation, tilt),
        }
    }

    fn turn(&mut self, now: &Moment, fresh: bool) -> Vec3A {
        let gaze = heading(now.head.rotation);
        let looking = direction(gaze, if fresh { Vec3A::Z } else { self.forward }).0;
        let known = if fresh { looking } else { self.forward };
        // Crossed hands, hands behind the back and walking backwards say nothing.
        let ahead = |sign: Vec3A| sign * ramp(sign.dot(known + looking), [-0.2, 0.4]);
        let [left, right] = now.hands;
        let mut wanted = gaze
            + ahead((left - right).cross(Vec3A::Y) * now.hand_weight) * HEADING_BY_HAND_LINE
            + ahead(flat(left + right) * 0.5) * HEADING_BY_HAND_PLACE
            + ahead(flat(now.fingers)) * HEADING_BY_FINGERS
            + ahead((now.velocity / now.leg).clamp_length_max(1.5)) * HEADING_BY_TRAVEL;
        for foot in [Role::LeftFoot, Role::RightFoot].map(|role| &now.senses[role]) {
            wanted += heading(foot.frame.rotation) * (foot.weight * HEADING_BY_FEET);
        }
        let share = if fresh { 1.0 } else { catch_up(now.elapsed, HEADING_LAG) };
        let forward = direction(known.lerp(direction(wanted, known).0, share), known).0;
        // A head that is upside down has no heading to keep to.
        let most = MOST_HEAD_TURN / gaze.length_squared().max(1e-3);
        self.forward = turn_towards(looking, forward, Vec3A::Y, most);
        self.forward
    }

    /// The horizontal direction from the hips to the neck of a lying body. The hips are dragged
    /// behind the neck, and so do not swing about when the head looks round.
    fn lie(&mut self, now: &Moment, neck: Vec3A, trunk: f32, lying: f32, seated: f32) -> Vec3A {
        let (crown, gaze) = (now.head.rotation * Vec3A::Y, now.head.rotation * Vec3A::Z);
        // From a seat one lies back, unless the face is turned to the floor.
        let on_back = ramp(gaze.y + 0.7 * seated, [0.3, 0.7]);
        // On its side the face says nothing, and the crown everything.
        let level = crown.y * crown.y + gaze.y * gaze.y;
        let wanted = flat(crown)
            + flat(gaze) * (level * (1.0 - 2.0 * on_back))
            + self.forward * (level * (1.0 - 2.0 * on_back) * LYING_BY_HANDS);
        let wanted = direction(wanted, self.forward).0;
        let dragged = direction(flat(neck - self.tail), wanted).0;
        let share = if lying > 0.0 { catch_up(now.elapsed, LYING_LAG * lying) } else { 1.0 };
        let along = direction(dragged.lerp(wanted, share), wanted).0;
        self.tail = neck - along * trunk;
        along
    }
}

impl Moment<'_> {
    /// The root of the neck on a trunk turned like this. A nod moves the head round it.
    #[inline]
    pub fn neck(&self, trunk: Quat) -> Vec3A {
        let neck = trunk.lerp(self.head.rotation, super::spine::NECK_SHARE);
        self.head.position - neck * Vec3A::from(self.skeleton.offset(Bone::Head))
    }
}
