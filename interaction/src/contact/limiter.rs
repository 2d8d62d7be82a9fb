//! Bounds the speed and acceleration of a solved arm's elbow and wrist, and how fast its hand turns.
//!
//! Geometry asks an elbow to move at any speed when its arm snaps straight, or when the hand passes
//! the shoulder. Only there does the arm lag; everywhere else it is left exactly as it was solved.

use std::f32::consts::PI;

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Pose, Side, Skeleton, TwoBone};

/// The most that a joint accelerates, unless it does more in the placed pose, in metres a second
/// squared: about that of a punch.
const ACCELERATION: f32 = 270.0;
/// How many times its acceleration in the placed pose a joint may have as well.
const PLACED_MARGIN: f32 = 1.3;
/// How much faster than in the placed pose a joint moves, in metres a second.
const ELBOW_SPEED: f32 = 5.5;
const WRIST_SPEED: f32 = 9.0;
/// The same for the roll of an upper arm, in radians a second.
const ROLL_SPEED: f32 = 10.0;
/// The same for a hand, which a folded arm can ask to turn over at once.
const HAND_SPEED: f32 = 50.0;
/// The share of its acceleration that a joint steers with, however much its bone pulls.
const STEERING: f32 = 0.5;
/// A joint that catches up plans to brake with half this share of its acceleration.
const BRAKING: f32 = 0.7;
/// A shoulder that moves faster than this, in metres a second, is in a snap turn or a teleport.
const TELEPORT_SPEED: f32 = 7.0;

/// The momentum of one arm. The default has seen no frame yet.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Limiter {
    shoulder: Trajectory,
    elbow: Joint,
    wrist: Joint,
    /// The upper arm's turn about its own length, which a fully folded arm leaves undecided.
    roll: Turn,
    hand: Turn,
    /// How many frames it has seen, up to the two that give a velocity.
    frames: u8,
}

#[derive(Clone, Copy, Debug, Default)]
struct Joint {
    shown: Trajectory,
    placed: Trajectory,
    /// From where it is shown to where it was wanted.
    behind: Vec3,
}

#[derive(Clone, Copy, Debug, Default)]
struct Trajectory {
    position: Vec3,
    velocity: Vec3,
}

/// A bone's rotation in the last frame.
#[derive(Clone, Copy, Debug, Default)]
struct Turn {
    shown: Quat,
    placed: Quat,
    lags: bool,
}

/// What one frame asks of a [`Joint`].
#[derive(Clone, Copy)]
struct JointGoal {
    goal: Vec3,
    placed: Vec3,
    /// The joint that it swings about.
    pivot: Vec3,
    elapsed: f32,
}

impl Limiter {
    /// Whether the arm has yet to catch up with its solution.
    pub fn is_lagging(&self) -> bool {
        let is_behind = self.elbow.behind != Vec3::ZERO || self.wrist.behind != Vec3::ZERO;
        is_behind || self.roll.lags || self.hand.lags
    }

    /// Holds the arm in `shown` back to what it can do in `elapsed` seconds. `placed` has its
    /// three bones as its player moves them.
    pub fn apply(
        &mut self,
        skeleton: &Skeleton,
        placed: [Isometry; 3],
        shown: &mut Pose,
        side: Side,
        elapsed: f32,
    ) {
        let (upper, lower, hand) = (side.upper_arm(), side.lower_arm(), side.hand());
        let placed = |bone: Bone| placed[bone as usize - upper as usize];
        let continuous = placed(upper).position.distance(self.shoulder.extrapolate(elapsed))
            < TELEPORT_SPEED * elapsed;
        let moving = self.frames == 2 && continuous;
        self.frames = if self.frames == 1 || moving { 2 } else { 1 };
        self.shoulder.move_to(placed(upper).position, elapsed);

        let palm = shown.palm(skeleton, side).position;
        let joint_goal = |shown: &Pose, pivot: Bone, joint: Bone| JointGoal {
            goal: shown[joint].position,
            placed: placed(joint).position,
            pivot: shown[pivot].position,
            elapsed,
        };
        let elbow = joint_goal(shown, upper, lower);
        let in_touch = |near| {
            let JointGoal { pivot: root, goal, .. } = elbow;
            TwoBone {
                root,
                target: palm,
                pole: near - root,
                upper: goal.distance(root),
                lower: goal.distance(palm),
            }
            .solve()
            .middle
        };
        if moving && let Some(lagging) = self.elbow.lag(elbow, ELBOW_SPEED, in_touch) {
            let lagging = self.wrist.bearable_pivot(joint_goal(shown, lower, hand), lagging);
            swing(shown, &[upper, lower, hand], elbow.goal, lagging);
            swing(shown, &[lower, hand], shown.palm(skeleton, side).position, palm);
        }
        self.elbow.record(shown[lower].position, elbow);
        let along = (shown[lower].position - shown[upper].position).normalize_or_zero();
        let (rotation, own) = (&mut shown[upper].rotation, placed(upper).rotation);
        let lagging = self.roll.lag_in_roll(*rotation, own, along, elapsed).filter(|_| moving);
        self.roll.record(rotation, own, lagging);

        let wrist = joint_goal(shown, lower, hand);
        if moving && let Some(lagging) = self.wrist.lag(wrist, WRIST_SPEED, |near| near) {
            swing(shown, &[lower, hand], wrist.goal, lagging);
        }
        self.wrist.record(shown[hand].position, wrist);
        let (rotation, own) = (&mut shown[hand].rotation, placed(hand).rotation);
        let lagging = self.hand.lag(*rotation, own, elapsed).filter(|_| moving);
        self.hand.record(rotation, own, lagging);
    }
}

impl Joint {
    /// How many metres the joint may stray from coasting in this frame.
    fn budget(&self, JointGoal { placed, elapsed, .. }: JointGoal) -> f32 {
        let of_player = PLACED_MARGIN * (placed - self.placed.extrapolate(elapsed));
        ((ACCELERATION * elapsed * elapsed).powi(2) + of_player.length_squared()).sqrt()
    }

    /// The place nearest to `pivot` from which the bone does not jerk this joint past its budget.
    fn bearable_pivot(&self, joint_goal: JointGoal, pivot: Vec3) -> Vec3 {
        let (coasting, budget) =
            (self.shown.extrapolate(joint_goal.elapsed), self.budget(joint_goal));
        let (way, distance) = (coasting - pivot).normalize_and_length();
        let stretch = distance - joint_goal.goal.distance(joint_goal.pivot);
        pivot
            + way
                * (stretch.abs() - remaining(budget, STEERING * budget)).max(0.0).copysign(stretch)
    }

    /// Where the joint gets to, unless it keeps up. `in_touch` gives the place nearest to another
    /// from which the hand would stay on its target.
    fn lag(
        &self,
        joint_goal: JointGoal,
        top_speed: f32,
        in_touch: impl Fn(Vec3) -> Vec3,
    ) -> Option<Vec3> {
        let JointGoal { goal, placed, pivot, elapsed } = joint_goal;
        let (from, coasting) = (self.shown.position, self.shown.extrapolate(elapsed));
        let budget = self.budget(joint_goal);
        let max_step = top_speed * elapsed + placed.distance(self.placed.position);
        // It closes in no faster than it can stop again, or it would swing past.
        let left = match self.behind {
            Vec3::ZERO => Vec3::ZERO,
            behind => behind - behind.clamp_length_max((BRAKING * budget * behind.length()).sqrt()),
        };
        if left == Vec3::ZERO
            && goal.distance(coasting) <= budget
            && goal.distance(from) <= max_step
        {
            return None;
        }
        // The budget goes to the bone's length first, then to staying in touch, then to catching up.
        let on_bone = pivot + (coasting - pivot).normalize_or_zero() * goal.distance(pivot);
        let budget = remaining(budget, on_bone.distance(coasting)).max(STEERING * budget);
        let touching = in_touch(on_bone);
        let wanted = in_touch(from.move_towards(goal - left, max_step));
        let chasing = touching.move_towards(wanted, remaining(budget, touching.distance(on_bone)));
        Some(on_bone.move_towards(from.move_towards(in_touch(chasing), max_step), budget))
    }

    fn record(&mut self, shown: Vec3, JointGoal { goal, placed, elapsed, .. }: JointGoal) {
        self.shown.move_to(shown, elapsed);
        self.placed.move_to(placed, elapsed);
        self.behind = goal - shown;
    }
}

impl Turn {
    /// Where the bone gets to in `elapsed` seconds, unless it keeps up with its `goal`.
    fn lag(&self, goal: Quat, placed: Quat, elapsed: f32) -> Option<Quat> {
        // An angle is at most π times the sine of its half, which spares most hands the rest.
        if PI * PI * (1.0 - goal.dot(self.shown).powi(2)) < (HAND_SPEED * elapsed).powi(2) {
            return None;
        }
        let allowed = HAND_SPEED * elapsed + placed.angle_between(self.placed);
        (goal.angle_between(self.shown) > allowed).then(|| self.shown.rotate_towards(goal, allowed))
    }

    /// The same for only its roll about the unit vector `along`.
    fn lag_in_roll(&self, goal: Quat, placed: Quat, along: Vec3, elapsed: f32) -> Option<Quat> {
        let turn = goal * self.shown.conjugate();
        let half_tangent = turn.xyz().dot(along) / turn.w;
        let allowed =
            ROLL_SPEED * elapsed + 2.0 * (placed * self.placed.conjugate()).xyz().length();
        let roll = (2.0 * half_tangent.abs() > allowed).then(|| 2.0 * half_tangent.atan())?;
        (roll.abs() > allowed)
            .then(|| Quat::from_axis_angle(along, allowed.copysign(roll) - roll) * goal)
    }

    /// Holds `shown` back to where it is `lagging`, if it is, and remembers the frame.
    fn record(&mut self, shown: &mut Quat, placed: Quat, lagging: Option<Quat>) {
        *shown = lagging.map_or(*shown, Quat::normalize);
        *self = Self { shown: *shown, placed, lags: lagging.is_some() };
    }
}

impl Trajectory {
    fn extrapolate(&self, elapsed: f32) -> Vec3 {
        self.position + self.velocity * elapsed
    }

    fn move_to(&mut self, position: Vec3, elapsed: f32) {
        *self = Self { position, velocity: (position - self.position) / elapsed.max(1e-6) };
    }
}

/// How much of a `budget` is left in the directions square to the one in which some was `spent`.
fn remaining(budget: f32, spent: f32) -> f32 {
    (budget * budget - spent * spent).max(0.0).sqrt()
}

/// Turns a chain of `bones` about its first joint, so that the point `from` heads for `to`.
fn swing(pose: &mut Pose, bones: &[Bone], from: Vec3, to: Vec3) {
    let pivot = pose[bones[0]].position;
    let [from, to] = [from, to].map(|point| (point - pivot).normalize_or(Vec3::Y));
    let turn = Quat::from_rotation_arc(from, to).normalize();
    for &bone in bones {
        let Isometry { position, rotation } = pose[bone];
        pose[bone] =
            Isometry::new(pivot + turn * (position - pivot), (turn * rotation).normalize());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hand_turns_over_in_several_frames_unless_its_player_turns_it() {
        let (over, frame) = (Quat::from_rotation_x(0.98 * PI), 1.0 / 90.0);
        let frames_to_turn = |placed| {
            let mut turn = Turn::default();
            (1..10).find(|_| {
                turn.record(&mut { over }, placed, turn.lag(over, placed, frame));
                !turn.lags
            })
        };
        assert_eq!(frames_to_turn(Quat::IDENTITY), Some(6));
        assert_eq!(frames_to_turn(over), Some(1));
    }
}
