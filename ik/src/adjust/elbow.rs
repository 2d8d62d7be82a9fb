//! The direction of an adjusted arm's elbow.

use glam::{Mat3A, Vec3A, Vec4};

use super::Arm;
use super::tuning::*;
use crate::Spring;
use crate::limb::{Circle, Swivel, elbow_by_position};
use crate::math::{square_to, transport};
use crate::points::Points;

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
    #[inline(always)]
    pub fn steer(
        &self,
        posed_axis: Vec3A,
        posed_out: Vec3A,
        last: Option<ElbowMemory>,
    ) -> (Vec3A, ElbowMemory) {
        let Self { arm, chest, circle: Circle { axis, span, lengths, .. }, .. } = *self;
        let inward = chest.transpose();
        let natural = chest
            * elbow_by_position(
                arm.side,
                inward * axis * (span * (lengths[0] + lengths[1]).recip()),
            );
        let weight = NATURAL_ELBOW_WEIGHT * (1.0 - posed_axis.dot(axis));
        let preferred = square_to(axis, transport(posed_out, posed_axis, axis) + natural * weight);

        let (wanted, posed_out) = (inward * self.push(preferred), inward * posed_out);
        let fresh = ElbowMemory { swivel: Swivel::default(), posed_out, push: Spring::at(wanted) };
        let mut memory = last.unwrap_or(fresh);
        let push = memory.push.follow(wanted, PUSH_LAG, arm.elapsed) * arm.weight;
        let out = square_to(axis, preferred + chest * push);
        // The speed limit lifts as the weight falls, so that the arm ends on its pose.
        let seconds = arm.elapsed / arm.weight.max(1e-6);
        let posed_turn = 1.1 * posed_out.distance(memory.posed_out);
        let mut swivel = Swivel(memory.swivel.0.map(|last| chest * last));
        let out = swivel.follow(out, axis, seconds, posed_turn);
        (out, ElbowMemory { swivel: Swivel(Some(inward * out)), posed_out, ..memory })
    }

    /// How the obstacles push an elbow that points along `out`. Each pushes the way in which
    /// the line from shoulder to hand passes it, so an elbow is never caught on the wrong side.
    #[inline(always)]
    fn push(&self, out: Vec3A) -> Vec3A {
        let Circle { root, axis, along, radius, span, .. } = self.circle;
        let clearance = POSED_CLEARANCE + (MOVED_CLEARANCE - POSED_CLEARANCE) * self.moved;
        // The elbow and the middle of the forearm, and then their feet on that line.
        let middle = 0.5 * (along + span);
        let probes = Points::along(axis, Vec4::new(along, middle, along, middle))
            + Points::along(out, Vec4::new(1.0, 0.5, 0.0, 0.0) * radius);

        let (mut push, mut weight) = (Vec3A::ZERO, PUSH_WEIGHT);
        for obstacle in self.arm.obstacles {
            let start = Vec3A::from(obstacle.start);
            let outward = probes.beside(start - root, Vec3A::from(obstacle.end) - start);
            let (squared, radius) = (outward.dot(outward), obstacle.radius.max(1e-6));
            if squared.x.min(squared.y) < (clearance * radius).powi(2) {
                let distances = Vec4::from_array(squared.to_array().map(f32::sqrt));
                let depths = (clearance - distances * radius.recip()).max(Vec4::ZERO);
                let scales = weight / distances.max(Vec4::splat(radius));
                push +=
                    outward.get(2) * (scales.z * depths.x) + outward.get(3) * (scales.w * depths.y);
            }
            weight *= NEXT_OBSTACLE_WEIGHT;
        }
        push
    }
}
