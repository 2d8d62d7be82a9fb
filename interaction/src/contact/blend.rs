//! Takes a hand to its new goal within [`BLEND_TIME`] when its hold changes.
//!
//! The hand keeps its position and velocity at the change, and its path curves away from its own
//! shoulder.

use glam::Vec3;
use handfast_ik::{Bone, Capsule, Reach, Side, smoothstep};

use super::attachment::{Attachments, BLEND_TIME};
use crate::per_player::PerHand;
use crate::poses::PlacedPose;
use crate::snapshot::{HandIndex, Snapshot};

/// A pat is over before a whole blend would be, so a touch begins in this many seconds.
const TOUCH_TIME: f32 = 0.16;
/// The hand's old velocity dies away in this many seconds.
const COAST_TIME: f32 = 0.1;
/// In metres a second. More is a jump in the pose, not a speed.
const MAX_SPEED: f32 = 5.0;
/// How far a hand aims, in reaches. If it aimed further it would get to the end of its arm at speed.
const MAX_DISTANCE: f32 = 1.2;
/// How near to its shoulder a path leads, in arm lengths.
const SHOULDER_CLEARANCE: f32 = 0.7;
/// The side on which a left hand would rather pass its shoulder, in the chest's frame.
const PASSING_SIDE: Vec3 = Vec3::new(0.5, -0.5, 0.7);

/// Where a palm is sent, in world space.
#[derive(Clone, Copy, Debug)]
pub(super) struct Aim {
    pub palm: Vec3,
    /// How much of the arm is taken from the placed pose and given to the solve, from 0 to 1.
    pub weight: f32,
}

#[derive(Debug, Default)]
pub(super) struct Blends(PerHand<Blend>);

#[derive(Clone, Copy, Debug, Default)]
struct Blend {
    last: Displacement,
    /// The displacement at the last change, and the seconds since.
    running: Option<(Displacement, f32)>,
    seconds: f32,
    /// Whether the hand holds something, or is on its way back from that.
    was_closed: bool,
}

/// An [`Aim`] less the placed palm, in the chest's frame, so that it moves with the body.
#[derive(Clone, Copy, Debug, Default)]
struct Displacement {
    offset: Vec3,
    velocity: Vec3,
    weight: f32,
}

impl Blends {
    /// Starts a blend for each hand that has changed, and advances them all.
    pub fn step(&mut self, snapshot: Snapshot, attachments: &Attachments) {
        self.0.align(snapshot);
        for &hand in &attachments.changed {
            let blend = &mut self.0[hand];
            let is_touch = !blend.was_closed && attachments.get(hand).is_some_and(|it| it.touching);
            blend.running = Some((blend.last, 0.0));
            blend.seconds = if is_touch { TOUCH_TIME } else { BLEND_TIME };
        }
        for hand in snapshot.hands() {
            let blend = &mut self.0[hand];
            match &mut blend.running {
                Some((_, age)) if *age < blend.seconds && snapshot.players[hand.player].visible => {
                    *age += snapshot.elapsed;
                }
                Some(_) if attachments.get(hand).is_none() => *blend = Blend::default(),
                running => *running = None,
            }
            let is_closed = attachments.get(hand).is_some_and(|it| it.closed);
            blend.was_closed = is_closed || blend.was_closed && blend.running.is_some();
        }
    }

    pub fn is_running(&self, hand: HandIndex) -> bool {
        self.0[hand].running.is_some()
    }

    /// Whether the hand was drawn away from its placed pose in the last frame.
    pub fn is_busy(&self, hand: HandIndex) -> bool {
        self.0[hand].last.weight > 0.0
    }

    /// Whether the hand holds nothing, and is done with letting go.
    pub fn is_free(&self, hand: HandIndex) -> bool {
        !self.0[hand].was_closed
    }

    /// How far a hand has come towards its `goal`, or without one, back to the placed pose.
    pub fn aim(&self, hand: HandIndex, body: PlacedPose, goal: Option<Aim>) -> Aim {
        let rest = body.palm(hand.side).position;
        let goal = goal.map_or(Aim { palm: rest, weight: 0.0 }, |goal| Aim {
            palm: clamp_distance(body, hand.side, goal.palm),
            ..goal
        });
        let Some((old, age)) = self.0[hand].running else { return goal };
        let coasted = age.min(COAST_TIME) * (1.0 - 0.5 * age.min(COAST_TIME) / COAST_TIME);
        let from = rest + body[Bone::UpperChest].rotation * (old.offset + old.velocity * coasted);
        let done = smoothstep(age / self.0[hand].seconds);
        let detour = shoulder_detour(body, hand.side, from, goal.palm);
        Aim {
            palm: from.lerp(goal.palm, done) + detour * (4.0 * done * (1.0 - done)),
            weight: old.weight + (goal.weight - old.weight) * done,
        }
    }

    /// Remembers the `aim` that a hand was solved for, which its next blend starts from.
    pub fn record(&mut self, hand: HandIndex, body: PlacedPose, aim: Aim, elapsed: f32) {
        let last = &mut self.0[hand].last;
        let offset = body[Bone::UpperChest].rotation.conjugate()
            * (aim.palm - body.palm(hand.side).position);
        let velocity = ((offset - last.offset) / elapsed.max(1e-4)).clamp_length_max(MAX_SPEED);
        *last = Displacement { offset, velocity, weight: aim.weight };
    }
}

fn clamp_distance(body: PlacedPose, side: Side, palm: Vec3) -> Vec3 {
    if palm.distance(body[side.upper_arm()].position) < body.skeleton.arm_length(side) {
        return palm;
    }
    let Reach { centre, radius } = Reach::towards(body.skeleton, &body, side, palm);
    centre + (palm - centre).clamp_length_max(MAX_DISTANCE * radius)
}

/// How far the middle of a path is moved aside, so that the arm does not fold through its shoulder.
fn shoulder_detour(body: PlacedPose, side: Side, start: Vec3, end: Vec3) -> Vec3 {
    let shoulder = body[side.upper_arm()].position;
    let passing = Capsule { start, end, radius: 0.0 }.nearest_on_axis(shoulder) - shoulder;
    let clearance = (SHOULDER_CLEARANCE * body.skeleton.arm_length(side))
        .min(start.distance(shoulder))
        .min(end.distance(shoulder));
    let bias = body[Bone::UpperChest].rotation * PASSING_SIDE.with_x(PASSING_SIDE.x * side.sign());
    let aside = (passing / clearance.max(1e-3) + bias).clamp_length_max(1.0);
    aside * (clearance - passing.length()).max(0.0)
}
