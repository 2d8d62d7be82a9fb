//! The whole body from any of the eleven trackers.

mod arm;
mod gait;
mod ground;
mod joint;
mod leg;
mod posture;
mod rhythm;
mod sense;
mod spine;
mod stance;

use glam::{Quat, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use crate::math::{catch_up, direction, flat, heading, ramp};
use crate::{Bone, Isometry, Pose, Role, Side, Skeleton, Trackers};
use gait::Gait;
use ground::Ground;
use posture::Posture;
use sense::{Frame, Senses};
use stance::Stance;

/// Seconds over which the body's velocity is judged.
const VELOCITY_LAG: f32 = 0.08;
const ACCELERATION_LAG: f32 = 0.1;
/// How far behind the feet, in leg lengths, the weight of a lowered body is when it sits.
const SEATED_BEHIND: [f32; 2] = [0.08, 0.2];
/// The share of its height by which the head is lowered then.
const SEATED_DROPS: [f32; 2] = [0.08, 0.2];
/// A longer frame, in seconds, counts as this long.
const LONGEST_FRAME: f32 = 0.25;

/// Which end of the spine stays on its tracker when the avatar's back cannot reach both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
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
    last: Option<Last>,
    posture: Posture,
    gait: Gait,
    ground: [Ground; 2],
    /// Where each last stuck out, in the frame of the chest or hips.
    elbows: [Option<Vec3A>; 2],
    knees: [Option<Vec3A>; 2],
}

/// What the last frame leaves to the next.
#[derive(Clone, Copy, Debug)]
struct Last {
    head: Frame,
    /// Between the ankles.
    support: Vec3A,
    /// About where the body's weight is.
    centre: Vec3A,
    velocity: Option<Vec3A>,
    acceleration: Vec3A,
    /// From 0 on the feet to 1 on a seat.
    seated: f32,
}

/// What every part of the solve is told about this frame.
#[derive(Clone, Copy)]
struct Moment<'a> {
    skeleton: &'a Skeleton,
    senses: &'a Senses,
    elapsed: f32,
    floor: f32,
    /// The length of a leg and of an arm, in metres.
    leg: f32,
    arm: f32,
    rest_neck: Vec3,
    head: Frame,
    /// From the head to each wrist, in arm lengths; it shrinks to nothing as its tracker is lost.
    hands: [Vec3A; 2],
    /// The mean of the directions in which the hands point, which shrinks likewise.
    fingers: Vec3A,
    /// From 0 to 1, when both hands are tracked.
    hand_weight: f32,
    /// The body's, horizontal, in metres a second.
    velocity: Vec3A,
    /// How fast that changes, in metres a second per second.
    acceleration: Vec3A,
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
        let Some(by) = by.checked().map(Frame::from) else { return };
        self.settings.floor += by.position.y;
        self.senses.carry(by);
        self.posture.carry(by);
        self.gait.carry(by);
        self.ground.iter_mut().for_each(|ground| ground.carry(by));
        self.last = self.last.map(|last| Last {
            head: last.head.within(by),
            support: by.place(last.support),
            centre: by.place(last.centre),
            velocity: last.velocity.map(|velocity| by.rotation * velocity),
            acceleration: by.rotation * last.acceleration,
            seated: last.seated,
        });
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
        let elapsed = if elapsed > 0.0 { elapsed.min(LONGEST_FRAME) } else { 0.0 };
        self.senses.update(trackers, elapsed, self.last.is_none());
        let Self { settings, senses, last, posture, gait, .. } = self;
        let mut now = Moment::new(skeleton, senses, *last, settings.floor, elapsed);

        let seated = last.map_or(0.0, |last| last.seated);
        let tracked_hips = &senses[Role::Hips];
        let hips =
            tracked_hips.or(|| posture.estimate(&now, last.map(|last| last.support), seated));
        if tracked_hips.weight == 1.0 {
            posture.follow(hips);
        }
        spine::solve(&now, hips, settings.lock, pose);
        let hips = Frame::from(pose[Bone::Hips]);

        let neck = Vec3A::from(pose[Bone::Neck].position);
        let centre = neck.lerp(hips.position, 0.6 * tracked_hips.weight);
        let paced = neck.lerp(tracked_hips.frame.position, tracked_hips.weight);
        let velocity = last.filter(|_| elapsed > 0.0).map(|last| {
            let velocity = flat(paced - last.centre) / elapsed;
            last.velocity
                .map_or(velocity, |old| old.lerp(velocity, catch_up(elapsed, VELOCITY_LAG)))
        });
        if let Some((new, old)) = velocity.zip(last.and_then(|last| last.velocity)) {
            let sudden = ((new - old) / elapsed).clamp_length_max(10.0);
            now.acceleration = now.acceleration.lerp(sudden, catch_up(elapsed, ACCELERATION_LAG));
        }
        now.velocity = velocity.unwrap_or(now.velocity);

        let stepping = Side::BOTH.iter().any(|&side| senses[Role::foot(side)].weight < 1.0);
        let stance = stepping.then(|| Stance::under(&now, pose, seated));
        if let Some(stance) = &stance {
            gait.advance(&now, stance);
        }
        let forward = direction(heading(hips.rotation), Vec3A::Z).0;
        let mut support = Vec3A::ZERO;
        for side in Side::BOTH {
            let sense = &senses[Role::foot(side)];
            let hip = hips.place(skeleton.offset(side.upper_leg()));
            let stepped = stance.as_ref().map(|stance| gait.foot(&now, stance, side, hip));
            let mut foot = stepped.unwrap_or_default();
            if sense.weight > 0.0 {
                let tracked =
                    self.ground[side].correct(&now, settings, side, sense.frame, hips.position);
                foot = if sense.weight < 1.0 {
                    foot.lerp(tracked, sense.weight)
                } else {
                    gait.put(side, tracked);
                    tracked
                };
            }
            leg::solve(&now, side, foot, &mut self.knees[side], pose);
            support += foot.position * 0.5;
        }
        for side in Side::BOTH {
            arm::solve(
                &now,
                side,
                gait.arm_swing(&now, forward, side),
                &mut self.elbows[side],
                pose,
            );
        }

        let drop =
            1.0 - (now.head.position.y - now.floor) / skeleton.rest(Bone::Head).y.max(now.leg);
        let behind = (support - centre).dot(forward) / now.leg;
        let sits = ramp(behind, SEATED_BEHIND) * ramp(drop, SEATED_DROPS);
        let seated = seated + (sits - seated) * catch_up(elapsed, 0.15);
        *last = Some(Last {
            head: now.head,
            support,
            centre: paced,
            velocity,
            acceleration: now.acceleration,
            seated,
        });
    }
}

impl<'a> Moment<'a> {
    fn new(
        skeleton: &'a Skeleton,
        senses: &'a Senses,
        last: Option<Last>,
        floor: f32,
        elapsed: f32,
    ) -> Self {
        let floor = if floor.is_finite() { floor } else { 0.0 };
        let arm = skeleton.arm_length(Side::Left);
        let head = senses[Role::Head].or(|| {
            let on = |role: Role| {
                senses[role].frame.shifted(skeleton.rest(Bone::Head) - skeleton.rest(role.bone()))
            };
            let standing = Frame {
                position: (skeleton.rest(Bone::Head) + Vec3::Y * floor).into(),
                rotation: Quat::IDENTITY,
            };
            let alone = last.map_or(standing, |last| last.head);
            [Role::Hips, Role::Chest]
                .into_iter()
                .fold(alone, |head, role| head.lerp(on(role), senses[role].weight))
        });
        let [left, right] = Side::BOTH.map(|side| &senses[Role::hand(side)]);
        let reach = |hand: &sense::Sense| {
            ((hand.frame.position - head.position) / arm).clamp_length_max(2.0) * hand.weight
        };
        let pointing = |hand: &sense::Sense| hand.frame.rotation * Vec3A::X * (0.5 * hand.weight);
        Self {
            skeleton,
            senses,
            elapsed,
            floor,
            leg: skeleton.leg_length(Side::Left),
            arm,
            rest_neck: skeleton.rest(Bone::Neck),
            head,
            hands: [left, right].map(reach),
            fingers: pointing(left) - pointing(right),
            hand_weight: left.weight * right.weight,
            velocity: last.and_then(|last| last.velocity).unwrap_or_default(),
            acceleration: last.map_or(Vec3A::ZERO, |last| last.acceleration),
        }
    }
}
