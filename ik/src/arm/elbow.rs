use glam::{Mat3A, Quat, Vec3A};

use super::{Arm, Posed, Spring};
use crate::math::{carry, direction, square_to, turn_towards};
use crate::{Capsule, Side};

/// A left arm that points this way, in the chest's frame, has its elbow out along [`HOME_OUT`].
/// Every rule for the elbow is singular somewhere; this one is opposite, through the back.
const HOME: Vec3A = Vec3A::new(0.6, 0.0, 0.8);
const HOME_OUT: Vec3A = Vec3A::new(0.48, -0.8, -0.36);
/// The distance from an obstacle's axis at which an elbow begins to give way, in its radii: while
/// the hand is where the pose has it, and once it has left.
const BERTH: f32 = 1.0;
const WIDE_BERTH: f32 = 1.6;
/// How hard it is pushed, against a pull of 1 towards where it would be without obstacles.
const PUSH: f32 = 1.8;
/// How much each obstacle counts beside the one before it.
const PRECEDENCE: f32 = 0.25;
/// How far the push trails, in seconds.
const PUSH_LAG: f32 = 0.04;
/// About the arm, in radians a second, beyond the elbow's movement in the pose.
const TOP_SPEED: f32 = 8.0;

/// Where an elbow can be, given the shoulder and the far end of the arm.
#[derive(Clone, Copy, Debug)]
pub(super) struct Circle {
    pub root: Vec3A,
    pub tip: Vec3A,
    pub axis: Vec3A,
    /// From the root to the tip.
    pub distance: f32,
    /// As much of `distance` as the bones can span.
    pub span: f32,
    along: f32,
    radius: f32,
    upper: f32,
    lower: f32,
}

impl Circle {
    #[inline]
    pub fn new(root: Vec3A, tip: Vec3A, upper: f32, lower: f32, fallback: Vec3A) -> Self {
        let (axis, distance) = direction(tip - root, fallback);
        Self::along(root, axis, distance, upper, lower)
    }

    #[inline]
    pub fn along(root: Vec3A, axis: Vec3A, distance: f32, upper: f32, lower: f32) -> Self {
        let span = distance.min(upper + lower).max((upper - lower).abs()).max(1e-6);
        let along = 0.5 * (span + (upper - lower) * (upper + lower) / span);
        let radius = (upper * upper - along * along).max(0.0).sqrt();
        Self {
            root,
            tip: root + axis * distance,
            axis,
            distance,
            span,
            along,
            radius,
            upper,
            lower,
        }
    }

    /// The unit directions of both bones, with the elbow towards `out`.
    #[inline]
    pub fn directions(&self, out: Vec3A) -> (Vec3A, Vec3A) {
        let elbow = self.axis * self.along + out * self.radius;
        (elbow / self.upper, (self.axis * self.span - elbow) / self.lower)
    }

    /// The normalised rotation of an untwisted lower bone.
    #[inline]
    pub fn link_frame(&self, out: Vec3A, side: Side) -> Mat3A {
        let x = self.directions(out).1 * side.sign();
        let y = self.axis.cross(out) * side.sign();
        Mat3A::from_cols(x, y, x.cross(y))
    }
}

/// The chest that an arm hangs from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Torso {
    pub frame: Mat3A,
}

impl Torso {
    /// Mirrored for a right arm.
    #[inline]
    pub fn new(chest: Quat, side: Side) -> Self {
        let mut frame = Mat3A::from_quat(chest);
        frame.x_axis *= side.sign();
        Self { frame }
    }

    /// The pose's own elbow while the arm points much as it did, and a relaxed one further away.
    #[inline]
    pub fn elbow_direction(&self, circle: &Circle, posed: &Posed) -> Vec3A {
        let relaxed = carry(self.frame * HOME_OUT, self.frame * HOME, circle.axis);
        let swing = 1.0 - posed.axis.dot(circle.axis);
        square_to(circle.axis, carry(posed.out, posed.axis, circle.axis) + relaxed * (3.0 * swing))
    }
}

/// Directions are in the chest's frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct ElbowMemory {
    pub out: Vec3A,
    posed_out: Vec3A,
    push: Spring<Vec3A>,
}

/// Takes an elbow round obstacles, at a speed that an elbow can have.
pub(super) struct Steering<'a> {
    pub arm: &'a Arm<'a>,
    pub torso: Torso,
    pub circle: Circle,
    /// From 0 while the hand is where the pose has it, to 1.
    pub moved: f32,
    /// The seconds that speed limits allow for.
    pub leeway: f32,
}

impl Steering<'_> {
    #[inline]
    pub fn steer(
        &self,
        preferred: Vec3A,
        posed_out: Vec3A,
        last: Option<&ElbowMemory>,
    ) -> (Vec3A, ElbowMemory) {
        let (axis, chest) = (self.circle.axis, self.torso.frame);
        let wanted = chest.mul_transpose_vec3a(self.push(preferred));
        let mut push = last.map_or(Spring::at(wanted), |last| last.push);
        let mut out = square_to(
            axis,
            preferred + chest * push.follow(wanted, PUSH_LAG, self.arm.elapsed) * self.arm.weight,
        );

        let posed_out = chest.mul_transpose_vec3a(posed_out);
        if let Some(last) = last {
            let from = square_to(axis, chest * last.out);
            let step = 0.5 * (TOP_SPEED * self.leeway + 1.1 * posed_out.distance(last.posed_out));
            out = turn_towards(from, out, axis, step.min(1e3));
        }
        (out, ElbowMemory { out: chest.mul_transpose_vec3a(out), posed_out, push })
    }

    /// How the obstacles push an elbow that sticks out along `out`. Each pushes the way in which
    /// the line from shoulder to hand passes it, so an elbow is never caught on the wrong side.
    #[inline]
    fn push(&self, out: Vec3A) -> Vec3A {
        let Circle { root, axis, along, radius, span, .. } = self.circle;
        let berth = BERTH + (WIDE_BERTH - BERTH) * self.moved;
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
                        * (berth - outward(centre + out * radius).length()).max(0.0)
                });
            (elbow + forearm) * PUSH
        };
        self.arm
            .obstacles
            .iter()
            .rev()
            .fold(Vec3A::ZERO, |later, obstacle| later * PRECEDENCE + push_of(obstacle))
    }
}
