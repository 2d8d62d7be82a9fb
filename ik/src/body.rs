//! The whole body from any of the eleven trackers.

mod arm;
mod bearing;
mod clavicle;
mod foot;
mod gait;
mod ground;
mod joint;
mod lean;
mod leg;
mod legs;
mod moment;
mod posture;
mod rhythm;
mod seat;
mod sense;
mod spine;
mod stance;
mod travel;

use glam::Vec3A;
use serde::{Deserialize, Serialize};

use crate::math::flat;
use crate::{Bone, Isometry, Pose, Role, Side, Skeleton, Trackers};
pub use arm::TrackedArm;
use joint::Swivel;
use legs::Legs;
use moment::{Moment, frame_time};
use posture::Posture;
use seat::Seat;
use sense::{Frame, Senses};
use travel::Travel;

/// A head that gets further in one frame than this many metres, and this many a second, has been
/// teleported. Both grow with a body that is larger than life.
const LONGEST_LEAP: f32 = 0.3;
const TOP_SPEED: f32 = 10.0;

/// Which end of the spine stays on its tracker when the avatar's back cannot reach both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Lock {
    /// The head stays on the headset and the hips give way.
    #[default]
    Head,
    /// The hips stay on their tracker and the head gives way.
    Hips,
    /// The spine bends as far as it takes to keep both. It never stretches: then the hips give way.
    Both,
}

/// The choices of a [`BodySolver`]. They may change from one frame to the next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct BodySettings {
    /// Matters only with a tracker on the hips.
    pub lock: Lock,
    /// The height of the floor in the trackers' space, in metres. 0 by default.
    pub floor: f32,
    /// Lifts tracked feet out of the floor, and levels those that stand on it. On by default.
    pub floor_correction: bool,
    /// Pins a tracked foot that creeps over the floor. On by default.
    pub skating_correction: bool,
}

impl Default for BodySettings {
    fn default() -> Self {
        Self { lock: Lock::Head, floor: 0.0, floor_correction: true, skating_correction: true }
    }
}

/// Poses one body, frame after frame, from whichever trackers it has.
///
/// It is analytic, looks only at the past and allocates nothing. A tracker that is `None` or not
/// finite is lost: it is held for a moment, then fades to the estimate, and fades back when found.
///
/// ```
/// use handfast_ik::glam::Vec3;
/// use handfast_ik::{BodySolver, Bone, Isometry, Pose, Role, Skeleton, Trackers};
///
/// let skeleton = Skeleton::mannequin();
/// let mut pose = Pose::rest(&skeleton);
/// let mut solver = BodySolver::default();
///
/// let mut trackers = Trackers::default();
/// trackers[Role::Head] = Some(Isometry::at(Vec3::new(0.0, 1.1, 0.0)));
/// solver.solve(&skeleton, &trackers, 1.0 / 90.0, &mut pose);
/// assert!(pose[Bone::Hips].position.y < 0.75, "a low head is a crouch");
/// ```
#[derive(Clone, Debug, Default)]
pub struct BodySolver {
    /// The choices in force.
    pub settings: BodySettings,
    senses: Senses,
    /// As it was in the last frame, if there was one.
    head: Option<Frame>,
    travel: Travel,
    posture: Posture,
    seat: Seat,
    legs: Legs,
    elbows: [Swivel; 2],
}

impl BodySolver {
    /// A solver that has seen nothing yet.
    pub fn new(settings: BodySettings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// Forgets the past, as after a change of avatar or a new calibration.
    pub fn reset(&mut self) {
        *self = Self::new(self.settings);
    }

    /// Takes the body along with a snap turn, a teleport or a moving platform, without a step.
    /// `by` takes old positions to new ones, turning about Y only. The floor moves with it.
    pub fn carry(&mut self, by: Isometry) {
        if let Some(by) = Frame::checked(by) {
            self.settings.floor += by.position.y;
            self.carry_memory(by);
        }
    }

    /// Writes every bone of `pose`, `elapsed` seconds after the last call. Its fingers are left
    /// alone, and nothing is read from it.
    pub fn solve(
        &mut self,
        skeleton: &Skeleton,
        trackers: &Trackers,
        elapsed: f32,
        pose: &mut Pose,
    ) {
        let elapsed = frame_time(elapsed);
        if let Some(leap) = self.teleport(skeleton, trackers, elapsed) {
            self.carry_memory(Frame { position: leap, ..Frame::default() });
        }
        let Self { settings, senses, head, travel, posture, seat, legs, elbows } = self;
        senses.update(trackers, elapsed, head.is_none());
        let mut now = Moment::new(skeleton, senses, *head, settings.floor, elapsed, *travel);
        *head = Some(now.head);

        let hips = posture.hips(&now, legs.support(), seat.seated());
        spine::solve(&now, hips, settings.lock, pose);
        travel.update(&now, pose[Bone::Neck].position.into());
        now.travel = *travel;

        legs.solve(&now, settings, seat.seated(), pose);
        seat.update(&now, pose);
        for side in Side::BOTH {
            arm::solve(&now, side, legs.arm_swing(side), &mut elbows[side], pose);
        }
    }

    /// How far the head has leapt over the floor, if that is further than a body can.
    fn teleport(&self, skeleton: &Skeleton, trackers: &Trackers, elapsed: f32) -> Option<Vec3A> {
        let leap =
            flat(Frame::checked(trackers[Role::Head]?)?.position - self.senses[Role::Head].seen()?);
        let furthest =
            (LONGEST_LEAP + TOP_SPEED * elapsed) * skeleton.leg_length(Side::Left).max(1.0);
        (leap.length_squared() > furthest * furthest).then_some(leap)
    }

    fn carry_memory(&mut self, by: Frame) {
        self.senses.carry(by);
        self.head = self.head.map(|head| head.within(by));
        self.travel.carry(by);
        self.posture.carry(by);
        self.legs.carry(by);
    }
}
