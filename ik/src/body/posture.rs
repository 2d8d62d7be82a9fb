//! Where the pelvis is when only the head and hands tell: standing, leaning, crouching, sitting,
//! crawling or lying.

use glam::Vec3A;

use super::moment::Moment;
use super::sense::Frame;

use crate::math::{arc, catch_up, direction, facing, flat, heading, ramp, turn_towards};
use crate::{Bone, Role};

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
/// Seconds by which the trunk trails those signs, and how fast it tips at most, in radians a second.
const LEAN_LAG: f32 = 0.04;
const TOP_TIPPING: f32 = 3.0;
/// The share of a lean that is in the pelvis; the back curls for the rest.
const PELVIS_TILT: f32 = 0.5;

/// The neck's height, as a share of standing, over which a body goes down to lying.
const LYING_HEIGHTS: [f32; 2] = [0.36, 0.24];
/// Hands on the floor count as this much less height: the body is on all fours.
const ON_HANDS: f32 = 0.2;
/// The height of hips on the floor, in leg lengths: on the belly, and on the seat or back.
const PRONE_HIPS: f32 = 0.2;
const SEATED_HIPS: f32 = 0.14;
/// How far below that they are pressed, in lengths of the trunk, when it cannot tip fast enough.
const GIVE: f32 = 0.12;
/// The slope of a back on all fours.
const CRAWLING_SLOPE: f32 = 0.2;
/// Seconds by which a lying body trails the way that the head and hands suggest.
const LYING_LAG: f32 = 0.8;
/// How much the hands say about that way, beside the head's 1.
const LYING_BY_HANDS: f32 = 1.0;

/// What is remembered of the trunk.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Posture {
    /// The way it faces; zero before the first estimate.
    forward: Vec3A,
    /// From the hips towards the neck.
    up: Vec3A,
    /// Where the hips would be if it lay down, on the floor's plan.
    tail: Vec3A,
}

impl Posture {
    pub fn carry(&mut self, by: Frame) {
        let [forward, up] = [self.forward, self.up].map(|way| by.rotation * way);
        *self = Self { forward, up, tail: by.place(self.tail) };
    }

    /// The hips, for a body that stands on `support` and is `seated` from 0 to 1.
    pub fn hips(&mut self, now: &Moment, support: Option<Vec3A>, seated: f32) -> Frame {
        let tracker = &now.senses[Role::Hips];
        if tracker.weight == 1.0 {
            // The estimate keeps up, to take over if the tracker is lost.
            self.forward = direction(heading(tracker.frame.rotation), self.forward).0;
            self.up = direction(now.head.position - tracker.frame.position, Vec3A::Y).0;
            self.tail = tracker.frame.position;
        }
        tracker.or(|| self.estimate(now, support, seated))
    }

    fn estimate(&mut self, now: &Moment, support: Option<Vec3A>, seated: f32) -> Frame {
        let fresh = self.forward == Vec3A::ZERO;
        let upright = facing(self.turn(now, fresh));
        let back = Vec3A::from(now.skeleton.rest(Bone::Neck) - now.skeleton.rest(Bone::Hips));
        let trunk = Trunk::new(now, now.neck(upright), back.length().max(1e-4), seated);

        let along = self.lie(now, &trunk, fresh);
        let up = trunk.direction(self.wanted_lean(now, &trunk, support), along);
        let tipping = (up - self.up) * catch_up(now.elapsed, LEAN_LAG);
        let tipped = self.up + tipping.clamp_length_max(TOP_TIPPING * now.elapsed);
        self.up = if fresh { up } else { clear(direction(tipped, up).0, along, trunk.room + GIVE) };

        let chest = &now.senses[Role::Chest];
        let mut rotation = arc(Vec3A::Y, self.up) * upright;
        if chest.weight > 0.0 {
            rotation = rotation.lerp(chest.frame.rotation, chest.weight);
        }

        Frame {
            position: now.neck(rotation) - rotation * back,
            rotation: upright.lerp(rotation, (PELVIS_TILT + trunk.lying + chest.weight).min(1.0)),
        }
    }

    fn wanted_lean(&self, now: &Moment, trunk: &Trunk, support: Option<Vec3A>) -> Vec3A {
        let (forward, [left, right]) = (self.forward, now.hands);
        let striding = ramp(now.travel.velocity.length() / now.leg, STRIDING);
        let lowered = (1.0 - trunk.stature - STRIDE_DIP * striding).clamp(0.0, 0.5);
        let lowered = (lowered + UPRIGHT * UPRIGHT).sqrt() - UPRIGHT;
        let overhang =
            support.map_or(Vec3A::ZERO, |support| flat(trunk.neck - support) / trunk.length);
        let looking_down = ramp((now.head.rotation * Vec3A::Z).y, BOWED_GAZES);
        let dangling = ramp(left.y.max(right.y), BOWED_HANDS).max(1.0 - now.hand_weight);
        let bow = LEAN_BY_BOW * looking_down * dangling * ramp(trunk.stature, BOWED_STATURES);
        let bowed = forward * (LEAN_BY_DROP + bow)
            + flat(now.head.rotation * Vec3A::Y) * LEAN_BY_HEAD
            + overhang * (LEAN_BY_OVERHANG * (1.0 - striding));
        let held_out = flat(left + right) * 0.5 - forward * (HANDS_AT_EASE * now.hand_weight);
        let lean = bowed * (lowered * (1.0 - SEAT_SUPPORT * trunk.seated))
            - held_out * LEAN_BY_HANDS
            + Vec3A::Y.cross(forward) * ((right.y - left.y) * LEAN_BY_RAISED_HAND);
        // A lean lowers the neck, so there is none without a drop: the feet would leave the floor.
        lean.clamp_length_max((2.0 * trunk.drop + FREE_LEAN).min(0.9).sqrt())
    }

    fn turn(&mut self, now: &Moment, fresh: bool) -> Vec3A {
        let gaze = heading(now.head.rotation);
        let looking = direction(gaze, if fresh { Vec3A::Z } else { self.forward }).0;
        let known = if fresh { looking } else { self.forward };
        // Crossed hands, hands behind the back and walking backwards say nothing.
        let ahead = |sign: Vec3A| sign * ramp(sign.dot(known + looking), [-0.2, 0.4]);
        let [left, right] = now.hands;
        let fingers =
            |role: Role| now.senses[role].frame.rotation * Vec3A::X * now.senses[role].weight;
        let mut wanted = gaze
            + ahead((left - right).cross(Vec3A::Y) * now.hand_weight) * HEADING_BY_HAND_LINE
            + ahead(flat(left + right) * 0.5) * HEADING_BY_HAND_PLACE
            + ahead(flat(fingers(Role::LeftHand) - fingers(Role::RightHand)) * 0.5)
                * HEADING_BY_FINGERS
            + ahead((now.travel.velocity / now.leg).clamp_length_max(1.5)) * HEADING_BY_TRAVEL;
        for foot in [Role::LeftFoot, Role::RightFoot].map(|role| &now.senses[role]) {
            wanted += heading(foot.frame.rotation) * (foot.weight * HEADING_BY_FEET);
        }
        let share = if fresh { 1.0 } else { catch_up(now.elapsed, HEADING_LAG) };
        let forward = direction(known.lerp(direction(wanted, known).0, share), known).0;
        // A head that is upside down has no heading to keep to.
        let most = MOST_HEAD_TURN / gaze.length_squared().max(1e-3);
        let forward = turn_towards(looking, forward, Vec3A::Y, most);
        let step = if fresh { 1e3 } else { 0.5 * TOP_TURNING * now.elapsed };
        self.forward = turn_towards(known, forward, Vec3A::Y, step).normalize();
        self.forward
    }

    /// The horizontal direction from the hips to the neck of a lying body. The hips are dragged
    /// behind the neck, and so do not swing about when the head looks round.
    fn lie(&mut self, now: &Moment, trunk: &Trunk, fresh: bool) -> Vec3A {
        let Trunk { neck, length, seated, lying, .. } = *trunk;
        let (crown, gaze) = (now.head.rotation * Vec3A::Y, now.head.rotation * Vec3A::Z);
        // From a seat one lies back, unless the face is turned down and the hands are no prop.
        let on_back = ramp(gaze.y + seated * (0.8 + 0.6 * now.on_hands()), [0.3, 0.7]);
        // On its side the face says nothing, and the crown everything.
        let level = crown.y * crown.y + gaze.y * gaze.y;
        let wanted = flat(crown)
            + flat(gaze) * (level * (1.0 - 2.0 * on_back))
            + self.forward * (level * (1.0 - 2.0 * on_back) * LYING_BY_HANDS);
        let wanted = direction(wanted, self.forward).0;
        let dragged = direction(flat(neck - self.tail), wanted).0;
        let share =
            if lying > 0.0 && !fresh { catch_up(now.elapsed, LYING_LAG * lying) } else { 1.0 };
        let along = direction(dragged.lerp(wanted, share), wanted).0;
        self.tail = neck - along * length;
        along
    }
}

/// What the height of the neck says of the trunk that hangs from it.
struct Trunk {
    neck: Vec3A,
    /// From the hips to the neck, in metres.
    length: f32,
    /// See [`Moment::stature`].
    stature: f32,
    /// How far the neck is below its standing height, and above lying hips, in lengths of the trunk.
    drop: f32,
    room: f32,
    /// Each from 0 to 1. Being on all fours counts as lying.
    seated: f32,
    lying: f32,
}

impl Trunk {
    fn new(now: &Moment, neck: Vec3A, length: f32, seated: f32) -> Self {
        let (stature, height) = (now.stature(neck), neck.y - now.floor);
        let drop = (now.skeleton.rest(Bone::Neck).y - height).max(0.0) / length;
        let lowest = PRONE_HIPS + (SEATED_HIPS - PRONE_HIPS) * seated;
        let room = (height - lowest * now.leg) / length;
        let lying = ramp(stature - ON_HANDS * now.on_hands() * (1.0 - seated), LYING_HEIGHTS);
        Self { neck, length, stature, drop, room, seated, lying }
    }

    /// From the hips to the neck, given how it would `lean` and the way `along` which it would lie.
    fn direction(&self, lean: Vec3A, along: Vec3A) -> Vec3A {
        let standing = lean.with_y((1.0 - lean.length_squared()).sqrt());
        let lain = along.with_y(self.room.clamp(0.0, CRAWLING_SLOPE));
        clear(direction(standing.lerp(lain, self.lying), along).0, along, self.room)
    }
}

/// The direction `up` of a trunk, tipped until it rises by no more than the `room` under the neck.
/// Hips that meet the floor slide over it, towards lying `along` this way.
fn clear(up: Vec3A, along: Vec3A, room: f32) -> Vec3A {
    if up.y <= room {
        return up;
    }
    let rise = room.max(0.0);
    let way = direction(flat(up) + along * (4.0 * (up.y - rise)), along).0;
    (way * (1.0 - rise * rise).sqrt()).with_y(rise)
}
