//! A shoulder and an arm, from the chest to the hand.

use glam::Vec3A;

use super::context::{Context, frame_time};
use super::tuning::{GUESSED_REACH, MAX_ELBOW_SWIVEL, PRONE_HEIGHTS, PRONE_SPREAD};
use crate::isometry::IsometryA;
use crate::limb::{
    Circle, Clavicle, Limb, Swivel, TrackedTwist, Weighted, limit_bend, natural_elbow,
};
use crate::math::{arc, ramp, small_turn, square_to};
use crate::{Bone, Isometry, Pose, Role, Side, Skeleton};

/// Poses one arm from the chest and a tracked hand alone: clavicle, elbow, twist and limits.
///
/// It is the arm of a [`BodySolver`](crate::BodySolver), for a body that is animated by other
/// means. To move an arm that already has a pose, see [`Arm`](crate::Arm).
///
/// ```
/// use handfast_ik::glam::Vec3;
/// use handfast_ik::{Bone, Isometry, Pose, Side, Skeleton, TrackedArm};
///
/// let skeleton = Skeleton::mannequin();
/// let mut pose = Pose::rest(&skeleton);
/// let hand = Isometry::at(Vec3::new(0.4, 1.2, 0.3));
/// TrackedArm::new(Side::Left).solve(&skeleton, hand, 1.0 / 90.0, &mut pose);
/// assert!(pose[Bone::LeftHand].position.distance(hand.position) < 1e-5);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct TrackedArm {
    side: Side,
    state: ArmState,
}

/// What an arm keeps from frame to frame.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ArmState {
    elbow: Swivel,
    twist: TrackedTwist,
}

impl TrackedArm {
    /// An arm that has seen nothing yet.
    pub fn new(side: Side) -> Self {
        Self { side, state: ArmState::default() }
    }

    /// Writes the four bones from the clavicle to the `hand`, whose normalised pose is given,
    /// `elapsed` seconds after the last call. Only the upper chest is read from `pose`. A hand
    /// that is not finite changes nothing.
    pub fn solve(&mut self, skeleton: &Skeleton, hand: Isometry, elapsed: f32, pose: &mut Pose) {
        let Some(hand) = IsometryA::checked(hand) else { return };
        let (elbow, floor, elapsed) = (Weighted::default(), f32::MIN, frame_time(elapsed));
        Job { skeleton, side: self.side, hand, elbow, floor, elapsed }.solve(&mut self.state, pose);
    }
}

/// Poses one arm of a body. A hand without a tracker hangs, `swing` arm lengths forwards.
pub(super) fn solve(cx: &Context, side: Side, swing: f32, state: &mut ArmState, pose: &mut Pose) {
    let Context { skeleton, floor, elapsed, .. } = *cx;
    let elbow = cx.inputs[Role::elbow(side)].weighted();
    let shoulder = || {
        let offset = skeleton.offset(side.shoulder()) + skeleton.offset(side.upper_arm());
        IsometryA::from(pose[Bone::UpperChest]).shifted(offset)
    };
    let tracker = &cx.inputs[Role::hand(side)];
    let mut hand = tracker.or(|| {
        let by_elbow = elbow.pose.shifted(skeleton.offset(side.hand()));
        hanging(cx, shoulder(), side, swing).lerp(by_elbow, elbow.weight)
    });
    if tracker.is_guessed() {
        // The shoulder does not strain after a guess, which may lie right across the body.
        let reach = hand.position - shoulder().position;
        hand.position -= (reach - reach.clamp_length_max(GUESSED_REACH * cx.arm)) * tracker.doubt();
    }
    Job { skeleton, side, hand, elbow, floor, elapsed }.solve(state, pose);
}

struct Job<'a> {
    skeleton: &'a Skeleton,
    side: Side,
    hand: IsometryA,
    elbow: Weighted,
    floor: f32,
    elapsed: f32,
}

impl Job<'_> {
    #[inline(always)]
    fn solve(&self, state: &mut ArmState, pose: &mut Pose) {
        let Self { skeleton, side, hand, elbow, .. } = *self;
        let chest = IsometryA::from(pose[Bone::UpperChest]);
        let [to_clavicle, to_shoulder] =
            [skeleton.offset(side.shoulder()), skeleton.offset(side.upper_arm())].map(Vec3A::from);
        let at_rest = to_clavicle + to_shoulder;
        let wrist = chest.local(hand.position) - at_rest;

        let mut clavicle = Clavicle::new(to_shoulder, skeleton.arm_length(side));
        clavicle.follow(wrist);
        if elbow.weight > 0.0 {
            let tracked = chest.local(elbow.pose.position) - at_rest;
            clavicle.meet(tracked, skeleton.length(side.upper_arm()), elbow.weight);
        }
        clavicle.reach(wrist, elbow.weight);
        let (shrug, moved) = clavicle.turn(Vec3A::Y);

        let bones = [side.upper_arm(), side.lower_arm()];
        let limb = Limb::new(skeleton, bones, chest.shifted(at_rest + moved), wrist - moved);
        let out = self.elbow_direction(&limb, chest);
        let out = state.elbow.follow(out, limb.circle.axis, self.elapsed, 0.0);
        let ([upper_arm, forearm], end) = limb.bones(out);

        let along = Vec3A::from(skeleton.offset(side.hand())) / skeleton.length(side.lower_arm());
        let wrist = forearm.rotation.conjugate() * hand.rotation;
        let wrist = limit_bend(wrist, Vec3A::X * side.sign(), along);
        let (twist, wrist) = state.twist.follow(wrist, along, self.elapsed);
        pose[side.shoulder()] = chest.shifted(to_clavicle).turned(shrug).into();
        pose[side.upper_arm()] = upper_arm.into();
        pose[side.lower_arm()] = forearm.turned(twist).into();
        pose[side.hand()] = IsometryA { position: end, ..forearm.turned(wrist) }.into();
    }

    #[inline(always)]
    fn elbow_direction(&self, limb: &Limb, chest: IsometryA) -> Vec3A {
        let Self { skeleton, side, .. } = *self;
        let (arm, outward) = (skeleton.arm_length(side), Vec3A::X * side.sign());
        let hand = chest.rotation.conjugate() * self.hand.rotation;
        let Circle { axis, span, .. } = limb.circle;
        let mut out = natural_elbow(side, axis, span * arm.recip(), hand);
        let low = ramp((chest.position.y - self.floor) / arm, PRONE_HEIGHTS);
        if low > 0.0 {
            let face_down = (chest.rotation * Vec3A::NEG_Z).y.max(0.0);
            out = square_to(axis, out + outward * (PRONE_SPREAD * low * face_down));
        }
        let out = limb.above_floor(out, outward, self.floor);
        limb.towards_tracker(out, self.elbow, Vec3A::NEG_Y * side.sign(), MAX_ELBOW_SWIVEL)
    }
}

/// A relaxed hand beside the body: it hangs if there is room, and lies along it otherwise.
fn hanging(cx: &Context, shoulder: IsometryA, side: Side, swing: f32) -> IsometryA {
    let length = cx.skeleton.arm_length(side);
    let at_ease = Vec3A::new(0.16 * side.sign(), -0.94, 0.14 + swing).clamp_length_max(0.96);
    let down = shoulder.rotation * Vec3A::NEG_Y;
    let room = ramp((shoulder.position.y - cx.floor) / length, [0.6, 1.2]);
    let plumb = small_turn(down.cross(Vec3A::NEG_Y) * room) * shoulder.rotation;
    let position = shoulder.position + plumb * at_ease * length;
    IsometryA {
        position: position.with_y(position.y.max(cx.floor + 0.05 * length)),
        rotation: plumb * arc(Vec3A::X * side.sign(), at_ease.normalize()),
    }
}
