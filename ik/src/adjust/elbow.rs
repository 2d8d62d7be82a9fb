//! The direction of an adjusted arm's elbow.

use glam::{Mat3A, Vec3A};

use super::Arm;
use super::tuning::*;
use crate::limb::{Circle, Swivel, elbow_by_position};
use crate::math::{square_to, transport};
use crate::{Capsule, Spring};

/// Directions are in the chest's frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct ElbowMemory {
    pub swivel: Swivel,
    posed_out: Vec3A,
    push: Spring<Vec3A>,
}

/// Takes an elbow round obstacles, at a limited speed.
pub(super) struct Steering<'a> {
    pub arm: &'a Arm<'a>,
    pub chest: Mat3A,
    pub circle: Circle,
    /// From 0 while the hand is where the pose has it, to 1.
    pub moved: f32,
}

impl Steering<'_> {
    /// The elbow's direction. It is the pose's own, `posed_out`, while the arm points along
    /// `posed_axis`, and becomes the natural one as the arm swings away.
    #[inline]
    pub fn steer(
        &self,
        posed_axis: Vec3A,
        posed_out: Vec3A,
        last: Option<ElbowMemory>,
    ) -> (Vec3A, ElbowMemory) {
        let Self { arm, chest, circle: Circle { axis, span, lengths, .. }, .. } = *self;
        let inward = chest.transpose();
        let natural =
            chest * elbow_by_position(arm.side, inward * axis * (span / (lengths[0] + lengths[1])));
        let weight = NATURAL_ELBOW_WEIGHT * (1.0 - posed_axis.dot(axis));
        let preferred = square_to(axis, transport(posed_out, posed_axis, axis) + natural * weight);

        let (wanted, posed_out) = (inward * self.push(preferred), inward * posed_out);
        let fresh = ElbowMemory { swivel: Swivel::default(), posed_out, push: Spring::at(wanted) };
        let mut memory = last.unwrap_or(fresh);
        let push = memory.push.follow(wanted, PUSH_LAG, arm.elapsed) * arm.weight;
        let out = square_to(inward * axis, inward * preferred + push);
        // The speed limit lifts as the weight falls, so that the arm ends on its pose.
        let seconds = arm.elapsed / arm.weight.max(1e-6);
        let posed_turn = 1.1 * posed_out.distance(memory.posed_out);
        let out = memory.swivel.follow(out, inward * axis, seconds, posed_turn);
        (chest * out, ElbowMemory { posed_out, ..memory })
    }

    /// How the obstacles push an elbow that points along `out`. Each pushes the way in which
    /// the line from shoulder to hand passes it, so an elbow is never caught on the wrong side.
    #[inline]
    fn push(&self, out: Vec3A) -> Vec3A {
        let Circle { root, axis, along, radius, span, .. } = self.circle;
        let clearance = POSED_CLEARANCE + (MOVED_CLEARANCE - POSED_CLEARANCE) * self.moved;
        let push_of = |obstacle: &Capsule| {
            let (start, spine) =
                (Vec3A::from(obstacle.start), Vec3A::from(obstacle.end - obstacle.start));
            let (inverse, scale) =
                (spine / spine.length_squared().max(1e-9), 1.0 / obstacle.radius.max(1e-6));
            let outward = |point: Vec3A| {
                (point - start - spine * (point - start).dot(inverse).clamp(0.0, 1.0)) * scale
            };
            // At the elbow, and at the middle of the forearm.
            let [elbow, forearm] =
                [(along, radius), (0.5 * (along + span), 0.5 * radius)].map(|(along, radius)| {
                    let centre = root + axis * along;
                    outward(centre).clamp_length_max(1.0)
                        * (clearance - outward(centre + out * radius).length()).max(0.0)
                });
            (elbow + forearm) * PUSH_WEIGHT
        };
        self.arm
            .obstacles
            .iter()
            .rev()
            .fold(Vec3A::ZERO, |later, obstacle| later * NEXT_OBSTACLE_WEIGHT + push_of(obstacle))
    }
}
