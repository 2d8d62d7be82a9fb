//! When feet without trackers step, and where to.

use glam::Vec3A;

use super::foot::Foot;
use super::moment::Moment;
use super::rhythm::Rhythm;
use super::sense::Frame;
use super::stance::Stance;
use crate::Side;
use crate::math::{direction, flat, heading, ramp, smoothstep};

// Distances are in leg lengths. Times are in beats: a leg swings like a pendulum, so a beat is the
// root of its length in metres, in seconds.

/// From one step to the next at a stroll, and how much less per unit of speed.
const STEP_TIME: f32 = 0.66;
const QUICKENING: f32 = 0.09;
/// The same when shuffling on the spot, and the least at any speed.
const SHUFFLE_TIME: f32 = 0.52;
const SHORTEST_STEP: f32 = 0.3;
/// Feet cannot pass each other going sideways, so they hurry by this share per unit of that speed.
const SIDEWAYS_HURRY: f32 = 0.4;
/// The share of a step for which the foot is in the air, walking and running.
const WALKING_SWING: f32 = 0.9;
const RUNNING_SWING: f32 = 1.12;
/// The speeds over which a shuffle becomes a walk, and a walk a run.
const WALKING_SPEEDS: [f32; 2] = [0.3, 0.9];
const RUNNING_SPEEDS: [f32; 2] = [1.9, 2.9];
/// A foot lands ahead by this share of the way that the body goes while it stands, walking and
/// running, and by at most this much.
const WALKING_LEAD: f32 = 0.49;
const RUNNING_LEAD: f32 = 0.3;
const LONGEST_LEAD: f32 = 0.45;
/// A foot steps when it would otherwise be this far out of place, after looking this far ahead.
const TOLERANCE: f32 = 0.17;
const FORESIGHT: f32 = 0.25;
/// Once the body has come to rest, a foot this far out of place is put right.
const TIDY_TOLERANCE: f32 = 0.15;
/// How far out of place a foot counts as when it is turned by a radian.
const TURN_COST: f32 = 0.3;
/// How much the swing of the arms says about which foot goes first.
const RHYTHM_CHOICE: f32 = 0.1;
/// A sidestep starts with the foot on that side.
const SIDESTEP_CHOICE: f32 = 0.3;
/// How high a foot is lifted, walking and running.
const WALKING_LIFT: f32 = 0.1;
const RUNNING_LIFT: f32 = 0.3;
/// A foot lands no nearer than this to the other's line, and is left no further out than this.
const NARROWEST: f32 = 0.1;
const WIDEST: f32 = 0.4;

/// Both feet, and the rhythm of their steps.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Gait {
    pub feet: [Foot; 2],
    /// Whether the feet have been put down under a body whose speed is known.
    under_way: bool,
    /// The foot that stepped last, and how many steps' time ago it set off.
    last: Option<(Side, f32)>,
    rhythm: Rhythm,
}

/// The manner of stepping that suits a speed.
struct Pace {
    /// In seconds, and the speed in leg lengths a beat.
    beat: f32,
    speed: f32,
    /// Seconds from one step to the next, and the share of that for which a foot is in the air.
    step_time: f32,
    swing_share: f32,
    /// How far ahead of its place a foot lands, and how high it goes at most, in metres.
    lead: Vec3A,
    lift: f32,
}

impl Pace {
    fn of(now: &Moment, forward: Vec3A) -> Self {
        let beat = now.leg.sqrt();
        let speed = now.travel.velocity.length() / beat;
        let sideways = (forward.cross(now.travel.velocity).y.abs() / beat).min(2.5);
        let running = ramp(speed, RUNNING_SPEEDS);
        let between = |walking: f32, run: f32| walking + (run - walking) * running;
        let stride = (STEP_TIME - QUICKENING * speed).max(SHORTEST_STEP);
        let step_time =
            (SHUFFLE_TIME + (stride - SHUFFLE_TIME) * ramp(speed, WALKING_SPEEDS)) * beat;
        let step_time = step_time / (1.0 + SIDEWAYS_HURRY * sideways);
        let swing_share = between(WALKING_SWING, RUNNING_SWING);
        let lead = between(WALKING_LEAD, RUNNING_LEAD) * (2.0 - swing_share) * step_time;
        let lead = (now.travel.velocity * lead).clamp_length_max(LONGEST_LEAD * now.leg);
        let lift = between(WALKING_LIFT, RUNNING_LIFT) * now.leg;
        Self { beat, speed, step_time, swing_share, lead, lift }
    }
}

impl Gait {
    pub fn carry(&mut self, by: Frame) {
        for foot in &mut self.feet {
            foot.spot = flat(by.place(foot.spot));
            foot.forward = by.rotation * foot.forward;
        }
        self.rhythm.carry(by.rotation);
    }

    /// Puts a foot where its tracker is, to go on from there if that is lost.
    pub fn put(&mut self, side: Side, foot: Frame) {
        let forward = direction(heading(foot.rotation), Vec3A::Z).0;
        self.feet[side] = Foot::planted(flat(foot.position), forward);
        self.under_way = true;
    }

    /// Moves the feet on by one frame.
    pub fn advance(&mut self, now: &Moment, stance: &Stance) {
        let pace = Pace::of(now, stance.forward);
        self.rhythm.listen(now, stance.forward);
        if !self.under_way {
            self.join(now, stance, &pace);
        }

        let tempo =
            self.last.map_or(1.0, |(side, since)| self.rhythm.tempo(side, since, pace.step_time));
        let steps = now.elapsed / pace.step_time * tempo;
        if let Some((_, since)) = &mut self.last {
            *since += steps;
        }
        if let Some(side) = self.next_foot(now, stance, &pace) {
            let goal = stance.spots[side] + now.travel.velocity * pace.step_time;
            let lift = (0.02 * now.leg + 0.25 * goal.distance(self.feet[side].spot)).min(pace.lift);
            self.feet[side].set_off(0.0, lift);
            self.last = Some((side, 0.0));
        }
        for side in Side::BOTH {
            let Some(swing) = self.feet[side].swing else { continue };
            let done = (swing.done + steps / pace.swing_share).min(1.0);
            let remaining = (1.0 - done) * pace.swing_share * pace.step_time;
            let landing = stance.spots[side] + now.travel.velocity * remaining + pace.lead;
            let landing = self.uncrossed(landing, now, stance, side);
            self.feet[side].swing_to(done, landing, stance.toes[side]);
        }
    }

    /// Puts the feet down: in a stride, at the point that its rhythm shows, if the body is already
    /// walking when it is first seen.
    fn join(&mut self, now: &Moment, stance: &Stance, pace: &Pace) {
        self.feet = Side::BOTH.map(|side| Foot::planted(stance.spots[side], stance.toes[side]));
        self.under_way = now.travel.measured;
        if pace.speed > WALKING_SPEEDS[1] {
            let step = (now.travel.velocity * pace.step_time).clamp_length_max(now.leg);
            let (side, since) = self.rhythm.phase(pace.step_time);
            let done = (since / pace.swing_share).min(0.99);
            let last_landing = pace.lead - step * (1.0 - pace.swing_share + since);
            self.feet[side.other()].spot += last_landing;
            self.feet[side].spot += last_landing + step * (2.0 * smoothstep(done) - 1.0);
            self.feet[side].set_off(done, pace.lift);
            self.last = Some((side, since));
        }
    }

    /// The foot that should set off now, if any.
    fn next_foot(&self, now: &Moment, stance: &Stance, pace: &Pace) -> Option<Side> {
        let since = self.last.map_or(f32::INFINITY, |(_, since)| since);
        if since < 1.0 {
            return Side::BOTH.into_iter().find(|&side| self.is_stranded(now, stance, side));
        }
        let misplaced = Side::BOTH.map(|side| {
            let (foot, ahead) = (self.feet[side], now.travel.velocity * (FORESIGHT * pace.beat));
            stance.strain(side, foot.spot - ahead) / now.leg
                + TURN_COST * foot.forward.distance(stance.toes[side])
        });
        let due = match self.last {
            Some((side, _)) if since < 1.3 => side.other(),
            _ => {
                let leftwards = stance.forward.cross(now.travel.velocity).y / pace.beat;
                let left = misplaced[0] - misplaced[1]
                    + RHYTHM_CHOICE * self.rhythm.urge()
                    + SIDESTEP_CHOICE * leftwards;
                if left > 0.0 { Side::Left } else { Side::Right }
            }
        };
        let tolerance = TOLERANCE + (TIDY_TOLERANCE - TOLERANCE) * ramp(pace.speed, [0.1, 0.03]);
        let in_turn =
            misplaced[0].max(misplaced[1]) > tolerance && misplaced[due] > 0.4 * tolerance;
        let side = if in_turn { due } else { due.other() };
        let needed = in_turn || misplaced[side] > 1.3 * tolerance;
        (needed && self.feet[side].swing.is_none()).then_some(side)
    }

    /// Whether a foot is so far out to the side that it cannot wait for its turn.
    fn is_stranded(&self, now: &Moment, stance: &Stance, side: Side) -> bool {
        let Foot { spot, swing, .. } = self.feet[side];
        swing.is_none()
            && stance.forward.cross(spot - stance.spots[side]).y.abs() > WIDEST * now.leg
    }

    /// A `landing` that is moved, if need be, to its own side of a planted other foot.
    fn uncrossed(&self, landing: Vec3A, now: &Moment, stance: &Stance, side: Side) -> Vec3A {
        let other = self.feet[side.other()];
        if other.swing.is_some() {
            return landing;
        }
        let outward = Vec3A::Y.cross(stance.forward) * side.sign();
        landing + outward * (NARROWEST * now.leg - (landing - other.spot).dot(outward)).max(0.0)
    }
}
