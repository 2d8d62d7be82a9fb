//! Estimates the pelvis from the head and hands: standing, leaning, crouching, sitting, crawling or
//! lying.

use glam::{Quat, Vec3A};

use super::{heading, lean};
use crate::body::Context;
use crate::body::input::Tracker;
use crate::body::tuning::*;
use crate::isometry::IsometryA;
use crate::math::{arc, direction, facing, flat, heading, ramp, smoothing, swing_to_gain};
use crate::{Bone, Role, Side};

/// What is remembered of the trunk.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PelvisEstimate {
    /// The way it faces; zero before the first estimate.
    forward: Vec3A,
    /// From the hips towards the neck.
    up: Vec3A,
    /// Where the hips would be if it lay down.
    lying_hips: Vec3A,
}

impl PelvisEstimate {
    /// The hips, for a body that stands on `support` and is `seated` from 0 to 1.
    pub fn hips(&mut self, cx: &Context, support: Option<Vec3A>, seated: f32) -> IsometryA {
        let tracker = &cx.inputs[Role::Hips];
        if tracker.weight == 1.0 {
            // The estimate keeps up, to take over if the tracker is lost.
            self.forward = direction(heading(tracker.pose.rotation), self.forward).0;
            self.up = direction(cx.head.position - tracker.pose.position, Vec3A::Y).0;
            self.lying_hips = tracker.pose.position;
        }
        tracker.or(|| self.estimate(cx, support, seated))
    }

    fn estimate(&mut self, cx: &Context, support: Option<Vec3A>, seated: f32) -> IsometryA {
        let fresh = self.forward == Vec3A::ZERO;
        self.forward = heading::forward(cx, (!fresh).then_some(self.forward));
        let trunk = Trunk::new(cx, facing(self.forward), seated);
        let along = self.lying_direction(cx, &trunk, fresh);
        let up = trunk.direction(lean::lean(cx, &trunk, self.forward, support), along);
        let up = trunk.within_reach_of_feet(cx, up);
        let tipping = (up - self.up) * smoothing(cx.elapsed, LEAN_LAG);
        let tipped = self.up + tipping.clamp_length_max(MAX_LEAN_SPEED * cx.elapsed);
        self.up = if fresh {
            up
        } else {
            above_floor(direction(tipped, up).0, along, trunk.room + HIPS_SINK)
        };
        trunk.pelvis(cx, self.up)
    }

    /// The horizontal direction from the hips to the neck of a lying body. The hips are dragged
    /// behind the neck, and so do not swing about when the head looks round.
    fn lying_direction(&mut self, cx: &Context, trunk: &Trunk, fresh: bool) -> Vec3A {
        let Trunk { neck, length, seated, lying, .. } = *trunk;
        let (crown, gaze) = (cx.head.rotation * Vec3A::Y, cx.head.rotation * Vec3A::Z);
        // From a seat one lies back, unless the face is turned down and the hands are off the floor.
        let on_back = ramp(gaze.y + seated * (0.8 + 0.6 * cx.on_hands()), [0.3, 0.7]);
        // On its side only the top of the head shows the direction.
        let level = crown.y * crown.y + gaze.y * gaze.y;
        let from = |foot: &Tracker| flat(neck - foot.pose.position) * (foot.weight / cx.leg);
        let wanted = flat(crown)
            + (flat(gaze) + self.forward) * (level * (1.0 - 2.0 * on_back))
            + (from(&cx.inputs[Role::LeftFoot]) + from(&cx.inputs[Role::RightFoot]))
                * LYING_BY_FEET;
        let wanted = direction(wanted, self.forward).0;
        let dragged = direction(flat(neck - self.lying_hips), wanted).0;
        let share =
            if lying > 0.0 && !fresh { smoothing(cx.elapsed, LYING_LAG * lying) } else { 1.0 };
        let along = direction(dragged.lerp(wanted, share), wanted).0;
        self.lying_hips = neck - along * length;
        along
    }
}

/// The trunk that hangs from the neck, as far as the height of the neck determines it.
pub(super) struct Trunk {
    /// Its rotation if it stood straight.
    upright: Quat,
    pub neck: Vec3A,
    /// From the hips to the neck in the T-pose, and how many metres that is.
    back: Vec3A,
    pub length: f32,
    /// See [`Context::stature`].
    pub stature: f32,
    /// How far the neck is below its standing height, and above lying hips, in trunk lengths.
    pub drop: f32,
    room: f32,
    /// Each from 0 to 1. Being on all fours counts as lying.
    pub seated: f32,
    lying: f32,
}

impl Trunk {
    fn new(cx: &Context, upright: Quat, seated: f32) -> Self {
        let back = Vec3A::from(cx.skeleton.rest(Bone::Neck) - cx.skeleton.rest(Bone::Hips));
        let (neck, length) = (cx.neck(upright), back.length().max(1e-4));
        let (stature, height) = (cx.stature(neck), neck.y - cx.floor);
        let drop = (cx.skeleton.rest(Bone::Neck).y - height).max(0.0) / length;
        let lowest = PRONE_HIPS + (SEATED_HIPS - PRONE_HIPS) * seated;
        let room = (height - lowest * cx.leg) / length;
        let lying = ramp(stature - ON_HANDS * cx.on_hands() * (1.0 - seated), LYING_STATURES);
        Self { upright, neck, back, length, stature, drop, room, seated, lying }
    }

    /// From the hips to the neck, given how it would `lean` and the way `along` which it would lie.
    fn direction(&self, lean: Vec3A, along: Vec3A) -> Vec3A {
        let standing = lean.with_y((1.0 - lean.length_squared()).sqrt());
        let lain = along.with_y(self.room.clamp(0.0, CRAWLING_SLOPE));
        above_floor(direction(standing.lerp(lain, self.lying), along).0, along, self.room)
    }

    /// The hips at the foot of a trunk that points `up`.
    fn pelvis(&self, cx: &Context, up: Vec3A) -> IsometryA {
        let chest = &cx.inputs[Role::Chest];
        let mut rotation = arc(Vec3A::Y, up) * self.upright;
        if chest.weight > 0.0 {
            rotation = rotation.lerp(chest.pose.rotation, chest.weight);
        }
        let tilt = (PELVIS_TILT + self.lying + chest.weight).min(1.0);
        IsometryA {
            position: cx.neck(rotation) - rotation * self.back,
            rotation: self.upright.lerp(rotation, tilt),
        }
    }

    /// The direction `up`, tipped until the legs reach any tracked feet.
    fn within_reach_of_feet(&self, cx: &Context, mut up: Vec3A) -> Vec3A {
        // Each step is only right to first order, and upsets the other leg's.
        for side in [Side::BOTH; 3].into_iter().flatten() {
            let foot = &cx.inputs[Role::foot(side)];
            if foot.weight > 0.0 {
                let hip = self.pelvis(cx, up).place(cx.skeleton.offset(side.upper_leg()));
                let (towards, distance) = direction(foot.pose.position - hip, Vec3A::ZERO);
                let short = (distance - cx.skeleton.leg_length(side)).max(0.0) * foot.weight;
                up =
                    direction(up - swing_to_gain(towards, up) * (short / self.length).min(0.5), up)
                        .0;
            }
        }
        up
    }
}

/// The direction `up` of a trunk, tipped until it rises by no more than the `room` under the neck.
/// Hips that meet the floor slide over it, towards lying `along` this way.
fn above_floor(up: Vec3A, along: Vec3A, room: f32) -> Vec3A {
    if up.y <= room {
        return up;
    }
    let rise = room.max(0.0);
    let way = direction(flat(up) + along * (4.0 * (up.y - rise)), along).0;
    (way * (1.0 - rise * rise).sqrt()).with_y(rise)
}
