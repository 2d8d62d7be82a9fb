use glam::{Quat, Vec3A};

use super::direction;
use crate::Isometry;

/// The most that a joint accelerates against the chest beyond what it does in the pose, in metres
/// a second squared, and its greatest speed, in metres a second: about those of a punch.
const ACCELERATION: f32 = 220.0;
const TOP_SPEED: f32 = 5.5;
/// The share of the acceleration that goes to catching up. The rest is kept for staying in touch.
const CATCHING_UP: f32 = 0.7;

/// A joint's momentum. Geometry asks an elbow to move at any speed when its arm snaps straight or
/// the hand passes the shoulder; only there does the joint lag, and elsewhere it is exact.
///
/// Vectors are in the chest's frame, from the shoulder.
#[derive(Clone, Copy, Debug)]
pub(super) struct Inertia {
    shown: Course,
    posed: Course,
    goal: Vec3A,
    /// Velocities take two frames to know.
    moving: bool,
}

#[derive(Clone, Copy, Debug)]
struct Course {
    position: Vec3A,
    velocity: Vec3A,
}

impl Course {
    #[inline]
    fn coast(&self, elapsed: f32) -> Vec3A {
        self.position + self.velocity * elapsed
    }

    #[inline]
    fn to(&self, position: Vec3A, rate: f32) -> Self {
        Self { position, velocity: (position - self.position) * rate }
    }
}

/// One frame's terms.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pace {
    pub elapsed: f32,
    /// How many times over the limits are allowed: 1 at full weight.
    pub slack: f32,
    /// How much of the pose's own motion comes on top: 1 while the hand is where the pose has it.
    pub posed: f32,
}

impl Inertia {
    /// Follows `goal` from the `last` state. `posed` is the joint in the pose, and `touch` moves a
    /// lagging joint to the nearest place from which the hand would stay on its target.
    #[inline]
    pub fn follow(
        last: Option<&Self>,
        goal: Vec3A,
        posed: Vec3A,
        pace: Pace,
        touch: impl Fn(Vec3A) -> Vec3A,
    ) -> Self {
        let Some(last) = last.filter(|_| pace.elapsed > 0.0) else {
            let still = |position| Course { position, velocity: Vec3A::ZERO };
            return Self { shown: still(goal), posed: still(posed), goal, moving: false };
        };
        let Pace { elapsed, slack, .. } = pace;
        let (coasting, from) = (last.shown.coast(elapsed), last.shown.position);
        let (budget, stride) =
            (ACCELERATION * elapsed * elapsed * slack, TOP_SPEED * elapsed * slack);
        let keeps_up = from == last.goal
            && goal.distance_squared(coasting) <= budget * budget
            && goal.distance_squared(from) <= stride * stride;
        let position = if keeps_up || !last.moving {
            goal
        } else {
            let budget = budget + pace.posed * posed.distance(last.posed.coast(elapsed));
            let stride = stride + pace.posed * posed.distance(last.posed.position);
            last.chase(goal, coasting, budget, stride, &touch)
        };
        let rate = 1.0 / elapsed;
        Self {
            shown: last.shown.to(position, rate),
            posed: last.posed.to(posed, rate),
            goal,
            moving: true,
        }
    }

    /// Where the joint is, if that is not on its goal.
    #[inline]
    pub fn lagging(&self) -> Option<Vec3A> {
        (self.shown.position != self.goal).then_some(self.shown.position)
    }

    #[cold]
    fn chase(
        &self,
        goal: Vec3A,
        coasting: Vec3A,
        budget: f32,
        stride: f32,
        touch: &dyn Fn(Vec3A) -> Vec3A,
    ) -> Vec3A {
        let from = self.shown.position;
        let within = |point: Vec3A, centre: Vec3A, radius| {
            centre + (point - centre).clamp_length_max(radius)
        };
        // No faster than it can stop again, or it would swing past.
        let behind = self.goal - from;
        let closing = behind.clamp_length_max((CATCHING_UP * budget * behind.length()).sqrt());
        let wanted = within(goal - behind + closing, from, stride);
        if wanted.distance_squared(goal) < 1e-10 && wanted.distance(coasting) <= budget {
            return goal;
        }
        let chasing = within(wanted, coasting, CATCHING_UP * budget);
        within(within(touch(chasing), from, stride), coasting, budget)
    }
}

/// Swings the upper arm towards `elbow`, and then the forearm and hand towards `palm`.
#[cold]
pub(super) fn swing(bones: &mut [Isometry; 3], elbow: Vec3A, palm: Vec3A) {
    let [shoulder, from] = [0, 1].map(|bone| Vec3A::from(bones[bone].position));
    let arc = |from, to| {
        let [from, to] = [from, to].map(|vector| direction(vector, Vec3A::Y).0.into());
        Quat::from_rotation_arc(from, to).normalize()
    };
    let lift = arc(from - shoulder, elbow - shoulder);
    let elbow = shoulder + lift * (from - shoulder);
    bones[0].rotation = lift * bones[0].rotation;
    let turn = arc(palm - from, palm - elbow);
    for bone in &mut bones[1..] {
        bone.position = (elbow + turn * (Vec3A::from(bone.position) - from)).into();
        bone.rotation = turn * bone.rotation;
    }
}
