//! Steps for feet without trackers. A foot is either planted, and does not move, or in the air on
//! its way to where the body is going to be.

use glam::{Quat, Vec3A};

use super::Moment;
use super::rhythm::Rhythm;
use super::sense::Frame;
use super::stance::Stance;
use crate::Side;
use crate::math::{catch_up, direction, facing, flat, ramp, small_turn, smoothstep};

// Distances are in leg lengths. Times are in beats: a leg swings like a pendulum, so a beat is the
// root of its length in metres, in seconds.

/// From one step to the next at a stroll, and how much less per unit of speed.
const STEP_TIME: f32 = 0.66;
const QUICKENING: f32 = 0.09;
/// The same when shuffling on the spot, and the least at any speed.
const SHUFFLE_TIME: f32 = 0.45;
const SHORTEST_STEP: f32 = 0.3;
/// The share of a step for which the foot is in the air, walking and running.
const WALKING_SWING: f32 = 0.85;
const RUNNING_SWING: f32 = 1.35;
/// The speeds between which a walk becomes a run.
const RUNNING_SPEEDS: [f32; 2] = [1.9, 2.9];
/// A foot lands ahead by this share of the way that the body goes while it stands.
const LANDING_LEAD: f32 = 0.4;
/// A foot steps when it would otherwise be this far out of place, after looking this far ahead.
const TOLERANCE: f32 = 0.25;
const FORESIGHT: f32 = 0.25;
/// Once the body has come to rest, a foot this far out of place is put right.
const TIDY_TOLERANCE: f32 = 0.2;
/// How far out of place a foot counts as when it is turned by a radian.
const TURN_COST: f32 = 0.3;
/// How much the swing of the arms says about which foot goes first.
const RHYTHM_CHOICE: f32 = 0.1;
/// A sidestep starts with the foot on that side.
const SIDESTEP_CHOICE: f32 = 0.3;
/// How high a foot is lifted, walking and running.
const WALKING_LIFT: f32 = 0.09;
const RUNNING_LIFT: f32 = 0.3;
/// A foot lands no nearer than this to the other's line.
const NARROWEST: f32 = 0.1;
/// The share of its length that a leg extends before the heel rises.
const EXTENSION: f32 = 0.997;
/// How much less it extends in a jump, and the vertical speeds over which that comes in.
const JUMP_BEND: f32 = 0.05;
const BOUNCE_SPEEDS: [f32; 2] = [0.3, 1.3];
/// How much less as it pushes off, and the distances behind the hip over which that comes in.
const PUSH_OFF_BEND: f32 = 0.03;
const TRAILING: [f32; 2] = [0.15, 0.5];
/// How far from under its hip a standing foot is left before it is dragged.
const LONGEST_STRIDE: f32 = 0.62;

#[derive(Clone, Copy, Debug, Default)]
struct Foot {
    /// Under the ankle, on the floor's plan.
    spot: Vec3A,
    forward: Vec3A,
    /// How far through its swing it is, from 0 to 1.
    swing: Option<f32>,
    /// How high the swing goes, in metres.
    lift: f32,
    /// The hip's last height over a standing ankle, and from 0 to 1 how fast that has been changing.
    height: Option<f32>,
    bounce: f32,
}

/// Both feet, and the rhythm of their steps.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Gait {
    feet: [Foot; 2],
    /// Frames seen, up to the second: the first with a velocity.
    seen: u8,
    /// The foot that stepped last, and how many steps' time ago it set off.
    last: Option<(Side, f32)>,
    rhythm: Rhythm,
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
        let forward = direction(crate::math::heading(foot.rotation), Vec3A::Z).0;
        self.feet[side] = Foot { spot: flat(foot.position), forward, ..Foot::default() };
    }

    /// Moves the feet on by one frame.
    pub fn advance(&mut self, now: &Moment, stance: &Stance) {
        let beat = now.leg.sqrt();
        let velocity = now.velocity;
        let speed = velocity.length() / beat;
        let running = ramp(speed, RUNNING_SPEEDS);
        let walking = ramp(speed, [0.3, 0.9]);
        let stride = (STEP_TIME - QUICKENING * speed).max(SHORTEST_STEP);
        let step_time = (SHUFFLE_TIME + (stride - SHUFFLE_TIME) * walking) * beat;
        let swing_share = WALKING_SWING + (RUNNING_SWING - WALKING_SWING) * running;
        let lead = LANDING_LEAD * (2.0 - swing_share) * step_time;
        self.rhythm.listen(now, stance.forward, self.seen);
        if self.seen == 0 {
            for side in Side::BOTH {
                self.feet[side] = Foot {
                    spot: stance.spots[side],
                    forward: stance.toes[side],
                    ..Foot::default()
                };
            }
        }

        if self.seen == 1 && walking > 0.9 {
            self.join(
                stance,
                (velocity * step_time).clamp_length_max(now.leg),
                step_time,
                swing_share,
            );
        }
        self.seen = 2.min(self.seen + 1);

        let tempo =
            self.last.map_or(1.0, |(side, since)| self.rhythm.tempo(side, since, step_time));
        let steps = now.elapsed / step_time * tempo;
        if let Some((_, since)) = &mut self.last {
            *since += steps;
        }
        if let Some(side) = self.next_foot(now, stance) {
            let way = (stance.spots[side] + velocity * step_time).distance(self.feet[side].spot);
            let height = WALKING_LIFT + (RUNNING_LIFT - WALKING_LIFT) * running;
            self.feet[side].swing = Some(0.0);
            self.feet[side].lift = (0.02 * now.leg + 0.25 * way).min(height * now.leg);
            self.last = Some((side, 0.0));
        }

        for side in Side::BOTH {
            let other = self.feet[side.other()];
            let foot = &mut self.feet[side];
            let Some(before) = foot.swing else { continue };
            let after = (before + steps / swing_share).min(1.0);
            let remaining = (1.0 - after) * swing_share * step_time;
            let lead = (velocity * lead).clamp_length_max(0.45 * now.leg);
            let mut landing = stance.spots[side] + velocity * remaining + lead;
            if other.swing.is_none() {
                let outward = Vec3A::Y.cross(stance.forward) * side.sign();
                landing +=
                    outward * (NARROWEST * now.leg - (landing - other.spot).dot(outward)).max(0.0);
            }
            let share = 1.0 - (1.0 - smoothstep(after)) / (1.0 - smoothstep(before)).max(1e-6);
            foot.spot = foot.spot.lerp(landing, share);
            foot.forward =
                direction(foot.forward.lerp(stance.toes[side], share), stance.toes[side]).0;
            foot.swing = (after < 1.0).then_some(after);
        }
    }

    /// The ankle of one foot, within reach of the `hip` joint.
    pub fn foot(&mut self, now: &Moment, stance: &Stance, side: Side, hip: Vec3A) -> Frame {
        let foot = &mut self.feet[side];
        let length = now.skeleton.leg_length(side);
        let standing = now.floor + now.skeleton.rest(side.foot()).y;
        let height = hip.y - standing;

        // A straight knee snaps when it bends. So legs stay soft in a jump, and as they trail.
        let climb = foot.height.replace(height).map_or(0.0, |last| (height - last).abs());
        let bounce = ramp(climb / (now.elapsed * length.sqrt()).max(1e-6), BOUNCE_SPEEDS);
        foot.bounce += (bounce - foot.bounce)
            * catch_up(now.elapsed, if bounce > foot.bounce { 0.02 } else { 0.5 });
        let trailing = ramp((hip - foot.spot).dot(foot.forward) / length, TRAILING);
        let reach = length * (EXTENSION - (JUMP_BEND * foot.bounce).max(PUSH_OFF_BEND * trailing));

        // Off the ground, feet go with the body.
        let airborne = ramp(height / reach, [1.06, 1.2]);
        foot.spot += now.velocity * (now.elapsed * airborne);
        foot.spot = foot.spot.lerp(stance.spots[side], airborne * catch_up(now.elapsed, 0.25));
        let longest =
            (LONGEST_STRIDE * reach).max((reach * reach - height * height).max(0.0).sqrt());
        let away = flat(foot.spot - hip).clamp_length_max(longest);
        foot.spot = flat(hip) + away;
        // A planted foot swivels rather than let the leg be wrung.
        foot.forward = crate::math::turn_towards(stance.toes[side], foot.forward, Vec3A::Y, 0.6);

        let swung = foot.swing.map_or(0.0, |at| foot.lift * 6.75 * at * (1.0 - at) * (1.0 - at));
        let pulled = height - (reach * reach - away.length_squared()).max(0.0).sqrt();
        let rise = swung.max(pulled);
        // The toes stay down as the heel rises, but not of a foot that reaches forwards.
        let toes = now.skeleton.offset(side.toes()).z.max(0.05 * reach);
        let behind = ramp(away.dot(foot.forward) / reach, [0.25, -0.05]);
        let pitch = small_turn(Vec3A::X * ((rise / toes).min(0.8) * behind));
        let upright: Quat = facing(foot.forward) * pitch;
        Frame {
            position: foot.spot.with_y(standing + rise),
            rotation: upright.lerp(stance.lying_foot, stance.lying),
        }
    }

    /// How far a hand without a tracker swings forwards, in arm lengths: with the opposite foot.
    pub fn arm_swing(&self, now: &Moment, forward: Vec3A, side: Side) -> f32 {
        let ahead = (self.feet[side.other()].spot - self.feet[side].spot).dot(forward);
        (0.35 * ahead / now.leg).clamp(-0.3, 0.3)
    }

    /// Joins a walk that is already under way, at the point that its rhythm shows.
    fn join(&mut self, stance: &Stance, step: Vec3A, step_time: f32, swing_share: f32) {
        let (side, since) = self.rhythm.phase(step_time);
        let swung = (since / swing_share).min(0.99);
        self.feet[side.other()].spot = stance.spots[side.other()] + step * (0.3 - since);
        self.feet[side].spot = stance.spots[side] + step * (2.0 * smoothstep(swung) - 0.7 - since);
        self.feet[side].swing = Some(swung);
        self.last = Some((side, since));
    }

    fn next_foot(&self, now: &Moment, stance: &Stance) -> Option<Side> {
        let beat = now.leg.sqrt();
        let misplaced = Side::BOTH.map(|side| {
            let (foot, spot) = (self.feet[side], stance.spots[side]);
            let ahead = spot + now.velocity * (FORESIGHT * beat);
            ahead.distance(foot.spot) / now.leg
                + TURN_COST * foot.forward.distance(stance.toes[side])
        });
        let resting = ramp(now.velocity.length() / beat, [0.1, 0.03]);
        let tolerance = (TOLERANCE + (TIDY_TOLERANCE - TOLERANCE) * resting) * stance.patience;
        let side = match self.last {
            Some((_, since)) if since < 1.0 => return None,
            Some((side, since)) if since < 1.3 => side.other(),
            _ => {
                let left = misplaced[0] - misplaced[1]
                    + RHYTHM_CHOICE * self.rhythm.urge()
                    + SIDESTEP_CHOICE * stance.forward.cross(now.velocity).y / beat;
                if left > 0.0 { Side::Left } else { Side::Right }
            }
        };
        let needed =
            misplaced[0].max(misplaced[1]) > tolerance && misplaced[side] > 0.4 * tolerance;
        let side = if needed {
            side
        } else {
            Side::BOTH.into_iter().find(|&side| misplaced[side] > 1.3 * tolerance)?
        };
        self.feet[side].swing.is_none().then_some(side)
    }
}
