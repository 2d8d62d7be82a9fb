//! Holds change in an instant; hands do not.
//!
//! At each change the hand's goal jumps. The hand is faded to it from the course that it was on,
//! along a path that bows away from its own shoulder.

use glam::Vec3;
use handfast_ik::{Bone, Capsule, Reach, Side, smoothstep};

use crate::body::Body;

/// How long a grab, a release or a change of target takes, in seconds.
pub(crate) const BLEND: f32 = 0.33;
/// Within how many seconds the old course comes to rest against the base pose.
const COAST: f32 = 0.1;
/// In metres a second. More is a jump in the pose, not a speed.
const TOP_SPEED: f32 = 5.0;
/// How far a hand aims, in reaches. If it aimed further it would get to the end of its arm at speed.
const FURTHEST: f32 = 1.2;
/// How near to its shoulder a path leads, in arm lengths.
const BOW: f32 = 0.7;
/// The side on which a left hand would rather pass its shoulder, in the chest's frame.
const ROOMY: Vec3 = Vec3::new(0.5, -0.5, 0.7);

/// Where a palm is sent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Aim {
    pub palm: Vec3,
    /// How much of the arm is taken from the base pose and given to the solve, from 0 to 1.
    pub weight: f32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fade {
    last: Course,
    /// The course at the last change, and the seconds since.
    running: Option<(Course, f32)>,
}

/// An [`Aim`] against the base palm, in the chest's frame, so that it moves with the body.
#[derive(Clone, Copy, Debug, Default)]
struct Course {
    offset: Vec3,
    velocity: Vec3,
    weight: f32,
}

impl Fade {
    /// Call before [`advance`](Self::advance) in the frame in which the goal jumps.
    pub fn restart(&mut self) {
        self.running = Some((self.last, 0.0));
    }

    pub fn advance(&mut self, elapsed: f32) {
        self.running.take_if(|(_, age)| *age >= BLEND);
        if let Some((_, age)) = &mut self.running {
            *age += elapsed;
        }
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// How far a hand has come towards its `goal`, or without one, back to the base pose.
    pub fn aim(&self, body: &Body, side: Side, goal: Option<Aim>) -> Aim {
        let base = body.base_palm(side).position;
        let goal = goal.map_or(Aim { palm: base, weight: 0.0 }, |goal| Aim {
            palm: rein_in(body, side, goal.palm),
            ..goal
        });
        let Some((old, age)) = self.running else { return goal };
        let coasted = age.min(COAST) * (1.0 - 0.5 * age.min(COAST) / COAST);
        let from =
            base + body.base[Bone::UpperChest].rotation * (old.offset + old.velocity * coasted);
        let done = smoothstep(age / BLEND);
        Aim {
            palm: from.lerp(goal.palm, done)
                + bow(body, side, from, goal.palm) * (4.0 * done * (1.0 - done)),
            weight: old.weight + (goal.weight - old.weight) * done,
        }
    }

    /// The fade for the next frame, given this frame's `aim`.
    #[must_use]
    pub fn record(self, body: &Body, side: Side, aim: Aim, elapsed: f32) -> Self {
        let offset = body.base[Bone::UpperChest].rotation.conjugate()
            * (aim.palm - body.base_palm(side).position);
        let velocity =
            ((offset - self.last.offset) / elapsed.max(1e-4)).clamp_length_max(TOP_SPEED);
        Self { last: Course { offset, velocity, weight: aim.weight }, ..self }
    }
}

fn rein_in(body: &Body, side: Side, palm: Vec3) -> Vec3 {
    if palm.distance(body.base[side.upper_arm()].position) < body.skeleton.arm_length(side) {
        return palm;
    }
    let Reach { centre, radius } = Reach::towards(&body.skeleton, &body.base, side, palm);
    centre + (palm - centre).clamp_length_max(FURTHEST * radius)
}

/// How far the middle of a path is moved aside, lest the arm fold through its own shoulder.
fn bow(body: &Body, side: Side, start: Vec3, end: Vec3) -> Vec3 {
    let shoulder = body.base[side.upper_arm()].position;
    let passing = Capsule { start, end, radius: 0.0 }.nearest_on_axis(shoulder) - shoulder;
    let room = (BOW * body.skeleton.arm_length(side))
        .min(start.distance(shoulder))
        .min(end.distance(shoulder));
    let roomy = body.base[Bone::UpperChest].rotation * ROOMY.with_x(ROOMY.x * side.sign());
    let aside = (passing / room.max(1e-3) + roomy).clamp_length_max(1.0);
    aside * (room - passing.length()).max(0.0)
}
