//! Both legs, on feet that are tracked, that step by themselves, or that are between the two.

use glam::Vec3A;

use super::foot_correction::FootCorrection;
use super::tuning::{KNEE_GAP, KNEE_PASSING, MAX_ANKLE_LAG, MAX_KNEE_SNAP};
use super::{BodySettings, Context};
use crate::gait::{Gait, Walker};
use crate::isometry::IsometryA;
use crate::limb::{Circle, FootTarget, Leg, Swivel};
use crate::math::square_to;
use crate::{Bone, Pose, Role, Side};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Legs {
    gait: Gait,
    corrections: [FootCorrection; 2],
    knees: [Swivel; 2],
    /// Twice the distance of each knee from the line of its leg, in metres.
    bends: [Option<f32>; 2],
    /// Between the ankles.
    support: Option<Vec3A>,
    /// How far the left foot is ahead of the right, in leg lengths.
    stride: f32,
}

impl Legs {
    /// What the body last stood on.
    pub fn support(&self) -> Option<Vec3A> {
        self.support
    }

    /// How far a hand without a tracker swings forwards, in arm lengths: with the opposite foot.
    pub fn arm_swing(&self, side: Side) -> f32 {
        (-0.35 * self.stride * side.sign()).clamp(-0.3, 0.3)
    }

    /// Poses the legs under the trunk of `pose`.
    pub fn solve(&mut self, cx: &Context, settings: &BodySettings, seated: f32, pose: &mut Pose) {
        let hips = IsometryA::from(pose[Bone::Hips]);
        let stepping = Side::BOTH.iter().any(|&side| cx.inputs[Role::foot(side)].weight < 1.0);
        let steps = stepping.then(|| self.gait.advance(&walker(cx, seated), pose));
        let mut legs = Side::BOTH.map(|side| {
            let mut foot = self.target(cx, settings, steps.map(|feet| feet[side]), side, hips);
            self.steady_knee(cx, side, hips, &mut foot.ankle.position);
            Leg::new(
                cx.skeleton,
                side,
                hips,
                foot,
                cx.inputs[Role::knee(side)].weighted(),
                cx.floor,
            )
        });
        part_knees(cx, &mut legs);
        for side in Side::BOTH {
            legs[side].write(&mut self.knees[side], cx.elapsed, pose);
        }
        let [left, right] =
            [Bone::LeftFoot, Bone::RightFoot].map(|foot| Vec3A::from(pose[foot].position));
        self.support = Some(left.midpoint(right));
        self.stride = (left - right).dot(hips.rotation * Vec3A::Z) / cx.leg;
    }

    /// Millimetres of noise at the end of a straight leg would throw its knee by centimetres.
    fn steady_knee(&mut self, cx: &Context, side: Side, hips: IsometryA, ankle: &mut Vec3A) {
        let hip = hips.place(cx.skeleton.offset(side.upper_leg()));
        let (leg, squared) = (cx.skeleton.leg_length(side), ankle.distance_squared(hip));
        let other_side = |squared: f32| (leg * leg - squared).max(0.0).sqrt();
        let (bend, most) = (other_side(squared), 2.0 * MAX_KNEE_SNAP * leg * cx.elapsed);
        let last = self.bends[side].replace(bend).unwrap_or(bend);
        let is_tracked = cx.inputs[Role::foot(side)].weight > 0.0;
        if is_tracked && (bend - last).abs() > most && squared > 0.25 * leg * leg {
            let (distance, lag) = (squared.sqrt(), MAX_ANKLE_LAG * leg);
            let steady = other_side(bend.clamp(last - most, last + most).powi(2));
            let span = steady.clamp(distance.min(leg) - lag, distance.min(leg) + lag);
            *ankle = hip.lerp(*ankle, span / distance);
            self.bends[side] = Some(other_side(span * span));
        }
    }

    /// Blends a `stepped` foot with its tracker.
    fn target(
        &mut self,
        cx: &Context,
        settings: &BodySettings,
        stepped: Option<FootTarget>,
        side: Side,
        hips: IsometryA,
    ) -> FootTarget {
        let tracker = &cx.inputs[Role::foot(side)];
        let mut tracked =
            || self.corrections[side].correct(cx, settings, side, tracker.pose, hips.position);
        match stepped.filter(|_| tracker.weight < 1.0) {
            Some(stepped) if tracker.weight == 0.0 => stepped,
            Some(FootTarget { ankle, slack }) => FootTarget {
                ankle: ankle.lerp(tracked(), tracker.weight),
                slack: slack * (1.0 - tracker.weight),
            },
            None => {
                let ankle = tracked();
                self.gait.plant(side, ankle);
                FootTarget { ankle, slack: 0.0 }
            }
        }
    }
}

/// Swivels untracked knees outwards where they would meet.
fn part_knees(cx: &Context, legs: &mut [Leg; 2]) {
    let [left, right] = Side::BOTH.map(|side| {
        Vec3A::from(cx.skeleton.offset(side.upper_leg()))
            + legs[side].limb.circle.joint(legs[side].out)
    });
    let apart = (left - right) / cx.leg;
    let overlap =
        KNEE_GAP * (1.0 - (apart.y * apart.y + apart.z * apart.z) / KNEE_PASSING.powi(2)) - apart.x;
    for side in Side::BOTH.into_iter().filter(|_| overlap > 0.0) {
        let Circle { axis, radius, .. } = legs[side].limb.circle;
        let push = 0.5 * overlap * cx.leg * (1.0 - cx.inputs[Role::knee(side)].weight);
        let outward = Vec3A::X * side.sign() * (push / radius.max(0.05 * cx.leg)).min(0.9);
        legs[side].out = square_to(axis, legs[side].out + outward);
    }
}

fn walker<'a>(cx: &Context<'a>, seated: f32) -> Walker<'a> {
    let Context { skeleton, leg, floor, elapsed, motion, .. } = *cx;
    Walker {
        skeleton,
        leg,
        floor,
        elapsed,
        velocity: motion.velocity,
        acceleration: motion.acceleration,
        velocity_known: motion.measured,
        hand_line: (cx.hands[0] - cx.hands[1]) * cx.hand_weight,
        hips_tracked: cx.inputs[Role::Hips].weight,
        seated,
    }
}
