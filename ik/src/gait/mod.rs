//! Footsteps for a body whose feet are not tracked: when a foot steps, and where to.

mod foot;
mod phase;
mod stance;
mod tuning;

use glam::{Vec3, Vec3A};

use crate::isometry::IsometryA;
use crate::limb::FootTarget;
use crate::math::{direction, flat, heading, ramp, smoothstep};
use crate::{Isometry, Pose, Side, Skeleton};
use foot::Foot;
use phase::PhaseEstimate;
use stance::Stance;
pub(crate) use tuning::GRAVITY;
use tuning::*;

/// Plants and steps two feet under moving hips.
///
/// ```
/// use handfast_ik::glam::Vec3;
/// use handfast_ik::{Gait, Isometry, Pose, Side, Skeleton, move_foot};
///
/// let skeleton = Skeleton::mannequin();
/// let (mut gait, velocity, elapsed) = (Gait::default(), Vec3::Z, 1.0 / 90.0);
/// for frame in 0..90 {
///     let mut pose = Pose::rest(&skeleton);
///     pose.transform(Isometry::at(velocity * elapsed * frame as f32 - Vec3::Y * 0.03));
///     let feet = gait.step(&skeleton, &pose, velocity, 0.0, elapsed);
///     for side in Side::BOTH {
///         move_foot(&skeleton, side, feet[side], &mut pose);
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Gait {
    feet: [Foot; 2],
    /// Whether the feet have been put down under a body whose speed is known.
    started: bool,
    /// The foot that stepped last, and the time since it lifted, in steps.
    last: Option<(Side, f32)>,
    phase: PhaseEstimate,
}

/// What the gait needs to know of one frame. Lengths are in metres, and vectors horizontal.
#[derive(Clone, Copy)]
pub(crate) struct Walker<'a> {
    pub skeleton: &'a Skeleton,
    pub leg: f32,
    pub floor: f32,
    pub elapsed: f32,
    pub velocity: Vec3A,
    pub acceleration: Vec3A,
    pub velocity_known: bool,
    /// From the right hand to the left, in arm lengths. Zero when they are not tracked.
    pub hand_line: Vec3A,
    /// From 0 to 1: whether the hips are tracked, and whether the body sits.
    pub hips_tracked: f32,
    pub seated: f32,
}

/// Step timing and size at one speed.
struct Pace {
    /// The leg's period in seconds, and the speed in leg lengths a period.
    period: f32,
    speed: f32,
    /// Seconds from one step to the next, and the share of that for which a foot is in the air.
    step_time: f32,
    swing_share: f32,
    /// How far ahead of its place a foot lands, and how high it goes at most, in metres.
    lead: Vec3A,
    lift: f32,
}

impl Pace {
    fn of(walker: &Walker, forward: Vec3A) -> Self {
        let period = walker.leg.sqrt();
        let speed = walker.velocity.length() / period;
        let sideways = (forward.cross(walker.velocity).y.abs() / period).min(2.5);
        let running = ramp(speed, RUNNING_SPEEDS);
        let between = |walking: f32, run: f32| walking + (run - walking) * running;
        let stride = (STEP_TIME - STEP_TIME_BY_SPEED * speed).max(MIN_STEP_TIME);
        let step_time =
            (SHUFFLE_TIME + (stride - SHUFFLE_TIME) * ramp(speed, WALKING_SPEEDS)) * period;
        let step_time = step_time / (1.0 + SIDEWAYS_RATE * sideways);
        let swing_share = between(WALKING_SWING, RUNNING_SWING);
        let lead = between(WALKING_LEAD, RUNNING_LEAD) * (2.0 - swing_share) * step_time;
        let lead = (walker.velocity * lead).clamp_length_max(MAX_LEAD * walker.leg);
        let lift = between(WALKING_LIFT, RUNNING_LIFT) * walker.leg;
        Self { period, speed, step_time, swing_share, lead, lift }
    }
}

impl Gait {
    /// The poses of both feet, by [`Side`], `elapsed` seconds after the last call. They stand on a
    /// level `floor` under the hips and neck of `pose`, which move at `velocity` in m/s.
    pub fn step(
        &mut self,
        skeleton: &Skeleton,
        pose: &Pose,
        velocity: Vec3,
        floor: f32,
        elapsed: f32,
    ) -> [Isometry; 2] {
        let walker = Walker {
            skeleton,
            leg: skeleton.leg_length(Side::Left),
            floor,
            elapsed,
            velocity: flat(velocity.into()),
            acceleration: Vec3A::ZERO,
            velocity_known: true,
            hand_line: Vec3A::ZERO,
            hips_tracked: 1.0,
            seated: 0.0,
        };
        self.advance(&walker, pose).map(|foot| foot.ankle.into())
    }

    /// Whether this foot was on the floor, and not in a step, in the last frame.
    pub fn is_planted(&self, side: Side) -> bool {
        self.feet[side].swing.is_none()
    }

    /// Plants a foot where its tracker is, to go on from there if that is lost.
    pub(crate) fn plant(&mut self, side: Side, foot: IsometryA) {
        let forward = direction(heading(foot.rotation), Vec3A::Z).0;
        self.feet[side] = Foot::planted(flat(foot.position), forward);
        self.started = true;
    }

    /// Moves the feet on by one frame.
    pub(crate) fn advance(&mut self, walker: &Walker, pose: &Pose) -> [FootTarget; 2] {
        let stance = &Stance::under(walker, pose);
        let pace = Pace::of(walker, stance.forward);
        self.phase.update(walker, stance.forward);
        if !self.started {
            self.start(walker, stance, &pace);
        }

        let tempo =
            self.last.map_or(1.0, |(side, since)| self.phase.tempo(side, since, pace.step_time));
        let steps = walker.elapsed / pace.step_time * tempo;
        if let Some((_, since)) = &mut self.last {
            *since += steps;
        }
        if let Some(side) = self.next_foot(walker, stance, &pace) {
            let goal = stance.spots[side] + walker.velocity * pace.step_time;
            let lift =
                (0.02 * walker.leg + 0.25 * goal.distance(self.feet[side].spot)).min(pace.lift);
            self.feet[side].lift_off(0.0, lift);
            self.last = Some((side, 0.0));
        }
        for side in Side::BOTH {
            let Some(swing) = self.feet[side].swing else { continue };
            let done = (swing.done + steps / pace.swing_share).min(1.0);
            let remaining = (1.0 - done) * pace.swing_share * pace.step_time;
            let landing = stance.spots[side] + walker.velocity * remaining + pace.lead;
            let landing = self.uncrossed(landing, walker, stance, side);
            self.feet[side].swing_to(done, landing, stance.toes[side]);
        }
        self.part_feet(walker, stance);
        Side::BOTH.map(|side| self.feet[side].target(walker, stance, side))
    }

    /// Puts the feet down: in mid-stride, at the estimated phase, if the body is already
    /// walking when it is first seen.
    fn start(&mut self, walker: &Walker, stance: &Stance, pace: &Pace) {
        self.feet = Side::BOTH.map(|side| Foot::planted(stance.spots[side], stance.toes[side]));
        self.started = walker.velocity_known;
        if pace.speed > WALKING_SPEEDS[1] {
            let step = (walker.velocity * pace.step_time).clamp_length_max(walker.leg);
            let (side, since) = self.phase.swinging_foot(pace.step_time);
            let done = (since / pace.swing_share).min(0.99);
            let last_landing = pace.lead - step * (1.0 - pace.swing_share + since);
            self.feet[side.other()].spot += last_landing;
            self.feet[side].spot += last_landing + step * (2.0 * smoothstep(done) - 1.0);
            self.feet[side].lift_off(done, pace.lift);
            self.last = Some((side, since));
        }
    }

    /// The foot that should lift now, if any.
    fn next_foot(&self, walker: &Walker, stance: &Stance, pace: &Pace) -> Option<Side> {
        let since = self.last.map_or(f32::INFINITY, |(_, since)| since);
        if since < 1.0 {
            return Side::BOTH.into_iter().find(|&side| self.is_stranded(walker, stance, side));
        }
        let misplaced = Side::BOTH.map(|side| {
            let (foot, ahead) = (self.feet[side], walker.velocity * (LOOKAHEAD * pace.period));
            stance.misplacement(side, foot.spot - ahead) / walker.leg
                + TURN_COST * foot.forward.distance(stance.toes[side])
        });
        let due = match self.last {
            Some((side, _)) if since < 1.3 => side.other(),
            _ => {
                let leftwards = stance.forward.cross(walker.velocity).y / pace.period;
                let left = misplaced[0] - misplaced[1]
                    + FIRST_FOOT_BY_PHASE * self.phase.left_preference()
                    + FIRST_FOOT_BY_SIDESTEP * leftwards;
                if left > 0.0 { Side::Left } else { Side::Right }
            }
        };
        let tolerance = TOLERANCE + (RESTING_TOLERANCE - TOLERANCE) * ramp(pace.speed, [0.1, 0.03]);
        let in_turn = misplaced[0].max(misplaced[1]) > tolerance
            && misplaced[due] > 0.4 * tolerance
            || self.overlap(walker, stance) > 0.01 * walker.leg;
        let side = if in_turn { due } else { due.other() };
        let needed = in_turn || misplaced[side] > 1.3 * tolerance;
        (needed && self.feet[side].swing.is_none()).then_some(side)
    }

    /// Whether a foot is so far out to the side that it cannot wait for its turn.
    fn is_stranded(&self, walker: &Walker, stance: &Stance, side: Side) -> bool {
        let Foot { spot, swing, .. } = self.feet[side];
        swing.is_none()
            && stance.forward.cross(spot - stance.spots[side]).y.abs() > MAX_SIDEWAYS * walker.leg
    }

    /// How many metres the feet are too close, across the body.
    fn overlap(&self, walker: &Walker, stance: &Stance) -> f32 {
        let apart = (self.feet[0].spot - self.feet[1].spot) / walker.leg;
        let needed = MIN_WIDTH * (1.0 - (apart.dot(stance.forward) / PASSING).powi(2));
        (needed - stance.forward.cross(apart).y) * walker.leg
    }

    /// Takes a swinging foot round the other one. Planted feet slide apart only as a last resort.
    fn part_feet(&mut self, walker: &Walker, stance: &Stance) {
        let push = Vec3A::Y.cross(stance.forward) * self.overlap(walker, stance).max(0.0);
        let [left, right] = self.feet.map(|foot| foot.swing.map_or(1e-3, |_| 1.0));
        self.feet[0].spot += push * (left / (left + right));
        self.feet[1].spot -= push * (right / (left + right));
    }

    /// A `landing` that is moved, if need be, to its own side of a planted other foot.
    fn uncrossed(&self, landing: Vec3A, walker: &Walker, stance: &Stance, side: Side) -> Vec3A {
        let other = self.feet[side.other()];
        if other.swing.is_some() {
            return landing;
        }
        let outward = Vec3A::Y.cross(stance.forward) * side.sign();
        landing + outward * (MIN_WIDTH * walker.leg - (landing - other.spot).dot(outward)).max(0.0)
    }
}
