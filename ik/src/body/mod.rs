//! The whole body from any of the eleven trackers.

mod arms;
mod context;
mod foot_correction;
mod input;
mod legs;
mod speed_limit;
mod trunk;
mod tuning;

use glam::{Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use crate::isometry::IsometryA;

use crate::math::{arc, flat};
use crate::{Bone, Isometry, Pose, Role, Side, Skeleton, Trackers};
use arms::ArmState;
pub use arms::TrackedArm;
use context::{Context, frame_time};
use input::{TrackerSet, VelocityEstimate};
use legs::Legs;
use speed_limit::SpeedLimit;
use trunk::{PelvisEstimate, SittingEstimate};
use tuning::{TELEPORT_DISTANCE, TELEPORT_SPEED};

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
    /// The height of the floor in the trackers' space, in metres. 0 by default. After a
    /// [`carry`](BodySolver::carry), it is measured in the space that was carried along.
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
/// It is analytic, looks only at the past and allocates nothing. A tracker that is `None`, not
/// finite or exactly at the origin is lost: it is held for a moment, then fades to the estimate,
/// and fades back when found.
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
    /// The space that the solver works in, which has a level floor, as seen from the pose's space.
    space: Isometry,
    inputs: TrackerSet,
    /// As it was in the last frame, if there was one.
    head: Option<IsometryA>,
    motion: VelocityEstimate,
    pelvis: PelvisEstimate,
    sitting: SittingEstimate,
    legs: Legs,
    arms: [ArmState; 2],
    limit: SpeedLimit,
    /// The last pose, in the solver's space.
    last: Option<Pose>,
}

impl BodySolver {
    /// A solver that has seen nothing yet.
    pub fn new(settings: BodySettings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// Forgets the past, as after a change of avatar or a new calibration.
    pub fn reset(&mut self) {
        *self = Self { space: self.space, ..Self::new(self.settings) };
    }

    /// Takes the body and its floor along with a snap turn, a teleport or a moving platform,
    /// without a step. `by` takes old positions to new ones.
    pub fn carry(&mut self, by: Isometry) {
        self.space = (by * self.space).checked().unwrap_or(self.space);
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
        self.solve_from(Isometry::IDENTITY, skeleton, trackers, elapsed, pose);
    }

    /// Like [`solve`](Self::solve), for trackers whose space stands at `origin` in the space of the
    /// pose. The floor rises and tilts with the origin, and the body takes steps as it slides.
    pub fn solve_at(
        &mut self,
        origin: Isometry,
        skeleton: &Skeleton,
        trackers: &Trackers,
        elapsed: f32,
        pose: &mut Pose,
    ) {
        let origin = origin.checked().unwrap_or(self.space);
        let (up, offset) = (origin.rotation * Vec3::Y, self.space.position - origin.position);
        let tilt = arc(self.space.rotation * Vec3A::Y, up.into());
        let shift = (tilt * offset - offset) - up * (tilt * offset).dot(up);
        self.space =
            Isometry::new(self.space.position + shift, (tilt * self.space.rotation).normalize());
        self.solve_from(origin, skeleton, trackers, elapsed, pose);
    }

    fn solve_from(
        &mut self,
        origin: Isometry,
        skeleton: &Skeleton,
        trackers: &Trackers,
        elapsed: f32,
        pose: &mut Pose,
    ) {
        let elapsed = frame_time(elapsed);
        let samples = self.samples(origin, skeleton, trackers, elapsed);
        let Self {
            settings,
            space,
            inputs,
            head,
            motion,
            pelvis,
            sitting,
            legs,
            arms,
            limit,
            last,
        } = self;
        let floor = if settings.floor.is_finite() { settings.floor } else { 0.0 };
        inputs.update(&samples, skeleton, floor, elapsed, last.as_ref());
        let mut cx = Context::new(skeleton, inputs, *head, floor, elapsed, *motion);
        *head = Some(cx.head);

        let hips = pelvis.hips(&cx, legs.support(), sitting.seated());
        trunk::solve_spine(&cx, hips, settings.lock, pose);
        last.iter().for_each(|last| limit.trunk(&cx, settings.lock, last, pose));
        motion.update(&cx, pose[Bone::Neck].position.into());
        cx.motion = *motion;

        legs.solve(&cx, settings, sitting.seated(), pose);
        sitting.update(&cx, pose);
        for side in Side::BOTH {
            arms::solve(&cx, side, legs.arm_swing(side), &mut arms[side], pose);
            last.iter().for_each(|last| limit.limbs(&cx, side, last, pose));
        }
        *last = Some(pose.clone());
        if *space != Isometry::IDENTITY {
            pose.transform(*space);
        }
    }

    /// The valid trackers in the solver's space. That is first moved along if the head has jumped
    /// further over the floor than a body can.
    fn samples(
        &mut self,
        origin: Isometry,
        skeleton: &Skeleton,
        trackers: &Trackers,
        elapsed: f32,
    ) -> [Option<IsometryA>; Role::COUNT] {
        let inward = IsometryA::from(self.space.inverse() * origin);
        // Senders report a lost tracker at zero. Only a seated headset can really be there.
        let is_seated_head = |role| role == Role::Head && self.settings.floor < -0.3;
        let mut samples = Role::ALL.map(|role| {
            let sample =
                trackers[role].filter(|at| at.position != Vec3::ZERO || is_seated_head(role))?;
            Some(IsometryA::checked(sample)?.within(inward))
        });
        let heads = samples[Role::Head as usize].zip(self.inputs[Role::Head].last_sample());
        let jump = heads.map_or(Vec3A::ZERO, |(head, last)| flat(head.position - last));
        let limit = (TELEPORT_DISTANCE + TELEPORT_SPEED * elapsed)
            * skeleton.leg_length(Side::Left).max(1.0);
        if jump.length_squared() > limit * limit {
            self.space = self.space * Isometry::at(jump.into());
            samples.iter_mut().flatten().for_each(|sample| sample.position -= jump);
        }
        samples
    }
}
