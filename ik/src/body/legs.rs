//! Both legs, on feet that are tracked, that step by themselves, or that are between the two.

use glam::Vec3A;

use super::foot_correction::FootCorrection;
use super::tuning::{KNEE_GAP, KNEE_PASSING};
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
            let foot = self.target(cx, settings, steps.map(|feet| feet[side]), side, hips);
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
