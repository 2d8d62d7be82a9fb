//! Where the pelvis is when only the head and hands tell: standing, leaning, crouching, sitting,
//! crawling or lying.

use glam::{Quat, Vec3A};

use super::moment::Moment;
use super::sense::{Frame, Sense};
use super::{bearing, lean};
use crate::math::{arc, catch_up, direction, facing, flat, heading, nudge, ramp};
use crate::{Bone, Role, Side};

/// Seconds by which the trunk trails its lean, and how fast it tips at most, in radians a second.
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
/// How much tracked feet say about that way, per leg length, beside the head's 1.
const LYING_BY_FEET: f32 = 4.0;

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
        self.forward = bearing::forward(now, (!fresh).then_some(self.forward));
        let trunk = Trunk::new(now, facing(self.forward), seated);
        let along = self.lie(now, &trunk, fresh);
        let up = trunk.direction(lean::lean(now, &trunk, self.forward, support), along);
        let up = trunk.within_reach_of_feet(now, up);
        let tipping = (up - self.up) * catch_up(now.elapsed, LEAN_LAG);
        let tipped = self.up + tipping.clamp_length_max(TOP_TIPPING * now.elapsed);
        self.up = if fresh { up } else { clear(direction(tipped, up).0, along, trunk.room + GIVE) };
        trunk.pelvis(now, self.up)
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
        let from = |foot: &Sense| flat(neck - foot.frame.position) * (foot.weight / now.leg);
        let wanted = flat(crown)
            + (flat(gaze) + self.forward) * (level * (1.0 - 2.0 * on_back))
            + (from(&now.senses[Role::LeftFoot]) + from(&now.senses[Role::RightFoot]))
                * LYING_BY_FEET;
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
pub(super) struct Trunk {
    /// Its rotation if it stood straight.
    upright: Quat,
    pub neck: Vec3A,
    /// From the hips to the neck in the T-pose, and how many metres that is.
    back: Vec3A,
    pub length: f32,
    /// See [`Moment::stature`].
    pub stature: f32,
    /// How far the neck is below its standing height, and above lying hips, in trunk lengths.
    pub drop: f32,
    room: f32,
    /// Each from 0 to 1. Being on all fours counts as lying.
    pub seated: f32,
    lying: f32,
}

impl Trunk {
    fn new(now: &Moment, upright: Quat, seated: f32) -> Self {
        let back = Vec3A::from(now.skeleton.rest(Bone::Neck) - now.skeleton.rest(Bone::Hips));
        let (neck, length) = (now.neck(upright), back.length().max(1e-4));
        let (stature, height) = (now.stature(neck), neck.y - now.floor);
        let drop = (now.skeleton.rest(Bone::Neck).y - height).max(0.0) / length;
        let lowest = PRONE_HIPS + (SEATED_HIPS - PRONE_HIPS) * seated;
        let room = (height - lowest * now.leg) / length;
        let lying = ramp(stature - ON_HANDS * now.on_hands() * (1.0 - seated), LYING_HEIGHTS);
        Self { upright, neck, back, length, stature, drop, room, seated, lying }
    }

    /// From the hips to the neck, given how it would `lean` and the way `along` which it would lie.
    fn direction(&self, lean: Vec3A, along: Vec3A) -> Vec3A {
        let standing = lean.with_y((1.0 - lean.length_squared()).sqrt());
        let lain = along.with_y(self.room.clamp(0.0, CRAWLING_SLOPE));
        clear(direction(standing.lerp(lain, self.lying), along).0, along, self.room)
    }

    /// The hips at the foot of a trunk that points `up`.
    fn pelvis(&self, now: &Moment, up: Vec3A) -> Frame {
        let chest = &now.senses[Role::Chest];
        let mut rotation = arc(Vec3A::Y, up) * self.upright;
        if chest.weight > 0.0 {
            rotation = rotation.lerp(chest.frame.rotation, chest.weight);
        }
        let tilt = (PELVIS_TILT + self.lying + chest.weight).min(1.0);
        Frame {
            position: now.neck(rotation) - rotation * self.back,
            rotation: self.upright.lerp(rotation, tilt),
        }
    }

    /// The direction `up`, tipped until the legs reach any tracked feet.
    fn within_reach_of_feet(&self, now: &Moment, mut up: Vec3A) -> Vec3A {
        // Each step is only right to first order, and upsets the other leg's.
        for side in [Side::BOTH; 3].into_iter().flatten() {
            let foot = &now.senses[Role::foot(side)];
            if foot.weight > 0.0 {
                let hip = self.pelvis(now, up).place(now.skeleton.offset(side.upper_leg()));
                let (towards, distance) = direction(foot.frame.position - hip, Vec3A::ZERO);
                let short = (distance - now.skeleton.leg_length(side)).max(0.0) * foot.weight;
                up = direction(up - nudge(towards, up) * (short / self.length).min(0.5), up).0;
            }
        }
        up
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
