//! The last stage of an arm: it has mass.
//!
//! Geometry asks an elbow to move at any speed when its arm snaps straight, or when the hand passes
//! the shoulder. Only there does the arm lag; everywhere else it is left exactly as it was solved.

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Pose, Side, Skeleton, TwoBone};

/// The most that a joint accelerates against the chest, beyond what it does in the base pose, in
/// metres a second squared: about that of a punch.
const ACCELERATION: f32 = 220.0;
/// The same for the speed of an elbow and of a wrist, in metres a second.
const ELBOW_SPEED: f32 = 5.5;
const WRIST_SPEED: f32 = 10.0;
/// The share of the acceleration that goes to catching up. The rest is kept for staying in touch.
const CATCHING_UP: f32 = 0.7;

/// The momentum of one arm. The default has seen no frame yet.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Inertia {
    elbow: Joint,
    wrist: Joint,
    /// How many frames it has seen, up to the two that give a velocity.
    frames: u8,
}

/// Vectors are in the chest's frame, from the shoulder.
#[derive(Clone, Copy, Debug, Default)]
struct Joint {
    shown: Course,
    base: Course,
    /// From where it is shown to where it was wanted.
    behind: Vec3,
}

#[derive(Clone, Copy, Debug, Default)]
struct Course {
    position: Vec3,
    velocity: Vec3,
}

impl Inertia {
    pub fn is_idle(&self) -> bool {
        self.frames == 0
    }

    /// Whether the arm has yet to catch up with its solution.
    pub fn is_lagging(&self) -> bool {
        self.elbow.behind != Vec3::ZERO || self.wrist.behind != Vec3::ZERO
    }

    /// Holds the arm in `shown` back to what it can do in `elapsed` seconds. Returns the momentum
    /// for the next frame.
    #[must_use]
    pub fn apply(
        mut self,
        skeleton: &Skeleton,
        base: &Pose,
        shown: &mut Pose,
        side: Side,
        elapsed: f32,
    ) -> Self {
        let (upper, lower, hand) = (side.upper_arm(), side.lower_arm(), side.hand());
        let frame =
            |pose: &Pose| Isometry::new(pose[upper].position, pose[Bone::UpperChest].rotation);
        let chest = frame(shown);
        let [base_elbow, base_wrist] =
            [lower, hand].map(|bone| frame(base).local(base[bone].position));
        let [elbow, mut wrist] = [lower, hand].map(|bone| chest.local(shown[bone].position));
        let moving = self.frames == 2 && elapsed > 0.0;
        self.frames = if elapsed > 0.0 { (self.frames + 1).min(2) } else { 1 };

        let palm = shown.palm(skeleton, side).position;
        let in_touch = |pole| {
            let (target, lower) = (chest.local(palm), shown[lower].position.distance(palm));
            TwoBone { root: Vec3::ZERO, target, pole, upper: skeleton.length(upper), lower }
                .solve()
                .middle
        };
        let lagging = moving
            .then(|| self.elbow.lag(elbow, base_elbow, ELBOW_SPEED, elapsed, in_touch))
            .flatten();
        if let Some(lagging) = lagging {
            swing(shown, &[upper, lower, hand], shown[lower].position, chest * lagging);
            swing(shown, &[lower, hand], shown.palm(skeleton, side).position, palm);
            wrist = chest.local(shown[hand].position);
        }
        self.elbow.record(
            chest.local(shown[lower].position),
            lagging.map(|_| elbow),
            base_elbow,
            elapsed,
        );

        let lagging = moving
            .then(|| self.wrist.lag(wrist, base_wrist, WRIST_SPEED, elapsed, |_| wrist))
            .flatten();
        if let Some(lagging) = lagging {
            swing(shown, &[lower, hand], shown[hand].position, chest * lagging);
        }
        self.wrist.record(
            chest.local(shown[hand].position),
            lagging.map(|_| wrist),
            base_wrist,
            elapsed,
        );
        self
    }
}

impl Joint {
    /// Where the joint gets to, unless it keeps up with `goal`. `in_touch` gives the place nearest
    /// to another from which the hand would stay on its target.
    fn lag(
        &self,
        goal: Vec3,
        base: Vec3,
        top_speed: f32,
        elapsed: f32,
        in_touch: impl Fn(Vec3) -> Vec3,
    ) -> Option<Vec3> {
        let (from, coasting) = (self.shown.position, self.shown.coast(elapsed));
        let budget = ACCELERATION * elapsed * elapsed + base.distance(self.base.coast(elapsed));
        let stride = top_speed * elapsed + base.distance(self.base.position);
        // It closes in no faster than it can stop again, or it would swing past.
        let closing = (CATCHING_UP * budget * self.behind.length()).sqrt();
        let left = self.behind - self.behind.clamp_length_max(closing);
        if left == Vec3::ZERO && goal.distance(coasting) <= budget && goal.distance(from) <= stride
        {
            return None;
        }
        let within =
            |point: Vec3, centre: Vec3, radius| centre + (point - centre).clamp_length_max(radius);
        let chasing = within(within(goal - left, from, stride), coasting, CATCHING_UP * budget);
        Some(within(within(in_touch(chasing), from, stride), coasting, budget))
    }

    fn record(&mut self, shown: Vec3, missed: Option<Vec3>, base: Vec3, elapsed: f32) {
        self.shown.move_to(shown, elapsed);
        self.base.move_to(base, elapsed);
        self.behind = missed.map_or(Vec3::ZERO, |goal| goal - shown);
    }
}

impl Course {
    fn coast(&self, elapsed: f32) -> Vec3 {
        self.position + self.velocity * elapsed
    }

    fn move_to(&mut self, position: Vec3, elapsed: f32) {
        *self = Self { position, velocity: (position - self.position) / elapsed.max(1e-6) };
    }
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
