use glam::{Mat3A, Quat, Vec3A, Vec4};

use super::wrist::sin_cos;
use super::{Arm, Posed, Spring, carry, direction, square_to};
use crate::{Capsule, Side};

/// A left arm that points this way, in the chest's frame, has its elbow out along [`HOME_OUT`].
/// Every rule for the elbow is singular somewhere; this one is opposite, through the back.
const HOME: Vec3A = Vec3A::new(0.6, 0.0, 0.8);
const HOME_OUT: Vec3A = Vec3A::new(0.48, -0.8, -0.36);
/// The turns about the arm that are tried for getting round an obstacle, as tangents of half the
/// angle: every 28°, up to 98° either way.
const SWERVES: [Vec4; 2] =
    [Vec4::new(-1.15, -0.70, -0.384, -0.123), Vec4::new(0.123, 0.384, 0.70, 1.15)];
/// What it costs to lie in an obstacle, and to change the swerve, where swerving itself costs 1.
const AVERSION: f32 = 8.0;
const HABIT: f32 = 0.5;
/// How much each obstacle counts beside the one before it.
const PRECEDENCE: f32 = 0.3;
/// In seconds.
const SWERVE_LAG: f32 = 0.07;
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
    out: Vec3A,
    posed_out: Vec3A,
    swerve: Spring<f32>,
}

/// Takes an elbow round obstacles, at a speed that an elbow can have.
pub(super) struct Steering<'a> {
    pub arm: &'a Arm<'a>,
    pub torso: Torso,
    pub circle: Circle,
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
        let mut swerve = last.map_or_else(Spring::default, |last| last.swerve);
        let clearest = self.clearest(preferred, swerve.value);
        match last {
            Some(_) => _ = swerve.follow(clearest, SWERVE_LAG, self.arm.elapsed),
            None => swerve.value = clearest,
        }
        let (sin, cos) = sin_cos(swerve.value * self.arm.weight);
        let mut out = preferred * cos + axis.cross(preferred) * sin;

        let posed_out = chest.mul_transpose_vec3a(posed_out);
        if let Some(last) = last {
            let from = square_to(axis, chest * last.out);
            let step = 0.5 * (TOP_SPEED * self.leeway + 1.1 * posed_out.distance(last.posed_out));
            let (sin, cos) = sin_cos(step.min(1e3));
            if out.dot(from) < cos {
                let sideways = axis.cross(from);
                out = from * cos + sideways * sin.copysign(out.dot(sideways));
            }
        }
        (out, ElbowMemory { out: chest.mul_transpose_vec3a(out), posed_out, swerve })
    }

    /// The turn away from `preferred` that best keeps the forearm out of the obstacles: a mean of
    /// the [`SWERVES`], weighted steeply towards the cheapest, so that it moves smoothly.
    #[inline]
    fn clearest(&self, preferred: Vec3A, last: f32) -> f32 {
        if self.arm.obstacles.is_empty() {
            return 0.0;
        }
        let costs = SWERVES.map(|swerve| {
            let scale = 2.0 / (1.0 + swerve * swerve);
            let (sin, cos) = (swerve * scale, scale - 1.0);
            let depths = (self.arm.obstacles.iter().rev()).fold(Vec4::ZERO, |later, it| {
                later * PRECEDENCE + self.depth(it, preferred, sin, cos)
            });
            let change = swerve - last;
            depths * AVERSION + swerve * swerve + change * change * HABIT
        });
        let least = costs[0].min(costs[1]).min_element();
        let [low, high] = costs.map(|cost| {
            let weight = 1.0 / (1.0 + (cost - least) * 2.0);
            (weight * weight) * (weight * weight)
        });
        (low * SWERVES[0] + high * SWERVES[1]).element_sum() / (low + high).element_sum()
    }

    /// How deep the arm lies in `obstacle` with the elbow at each of four angles from `out`.
    #[inline]
    fn depth(&self, obstacle: &Capsule, out: Vec3A, sin: Vec4, cos: Vec4) -> Vec4 {
        let Circle { root, axis, along, radius, span, .. } = self.circle;
        let spine = Vec3A::from(obstacle.end - obstacle.start);
        let (up, height) = direction(spine, Vec3A::Y);
        let from = root - Vec3A::from(obstacle.start);
        let sideways = axis.cross(out);
        let turned = |vector: Vec3A| cos * out.dot(vector) + sin * sideways.dot(vector);
        let (turned_from, turned_up) = (turned(from), turned(up));
        let scale = 1.0 / (obstacle.radius * obstacle.radius).max(1e-9);
        let mut depth = Vec4::ZERO;
        for part in [0.0, 0.3, 0.6] {
            let centre = from + axis * (along + (span - along) * part);
            let radius = radius * (1.0 - part);
            let squared =
                turned_from * (2.0 * radius) + (centre.length_squared() + radius * radius);
            let rise = turned_up * radius + centre.dot(up);
            let nearest = rise.max(Vec4::ZERO).min(Vec4::splat(height));
            let inside =
                (1.0 - (squared - nearest * (rise * 2.0 - nearest)) * scale).max(Vec4::ZERO);
            depth += inside * inside;
        }
        depth
    }
}
