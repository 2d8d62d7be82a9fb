use glam::{Mat3A, Vec3, Vec3A};

use crate::Side;
use crate::math::{at_least, at_most, direction};

/// An arm or leg to solve: two bones from a fixed root, with a hinge between them.
///
/// All vectors share one space. Any finite target and pole give finite joints with exact bone
/// lengths, which must not be negative.
#[derive(Clone, Copy, Debug)]
pub struct TwoBone {
    /// The shoulder or hip.
    pub root: Vec3,
    /// Where the wrist or ankle should be.
    pub target: Vec3,
    /// The direction in which the elbow or knee should stick out, of any length. Along the limb,
    /// or zero, it is ignored, and some sideways direction is used.
    pub pole: Vec3,
    /// From the root to the middle joint, in metres.
    pub upper: f32,
    /// From the middle joint to the tip, in metres.
    pub lower: f32,
}

/// Where [`TwoBone::solve`] puts the joints.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TwoBoneSolution {
    /// The elbow or knee.
    pub middle: Vec3,
    /// The wrist or ankle: on the target, or as near as the bones allow.
    pub tip: Vec3,
    /// The unit axis about which the lower bone turns as the joint bends. A straight limb has one too.
    pub hinge: Vec3,
    /// From the tip to the target, in metres; 0 when it was reached.
    pub shortfall: f32,
}

impl TwoBone {
    /// Places the middle joint by the cosine rule.
    #[inline]
    pub fn solve(&self) -> TwoBoneSolution {
        let Self { root, target, pole, upper, lower } = *self;
        let span = target - root;
        let distance = span.length();
        let axis =
            if (1e-9..f32::MAX).contains(&distance) { span / distance } else { sideways(pole) };
        // Two cross products keep `out` perpendicular to the axis however nearly the pole lies along it.
        let across = axis.cross(pole.cross(axis));
        let width = across.length_squared();
        let out = if width > 1e-10 * pole.length_squared() + 1e-30 {
            across / width.sqrt()
        } else {
            axis.any_orthonormal_vector()
        };
        let reach = distance.min(upper + lower).max((upper - lower).abs());
        let (along, height) = apex(upper, lower, reach);
        TwoBoneSolution {
            middle: root + axis * along + out * height,
            tip: root + axis * reach,
            hinge: out.cross(axis),
            shortfall: (distance - reach).abs(),
        }
    }
}

/// The circle on which an elbow or knee can lie, given both ends of its limb.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Circle {
    pub root: Vec3A,
    /// The unit direction from the root to the target, and the distance.
    pub axis: Vec3A,
    pub distance: f32,
    /// As much of `distance` as the bones can span.
    pub span: f32,
    /// From the root to the circle's centre.
    pub along: f32,
    pub radius: f32,
    /// Of the upper and the lower bone.
    pub lengths: [f32; 2],
}

impl Circle {
    /// `fallback` is the axis for a target that is on the root.
    #[inline]
    pub fn between(root: Vec3A, target: Vec3A, lengths: [f32; 2], fallback: Vec3A) -> Self {
        let (axis, distance) = direction(target - root, fallback);
        Self::new(root, axis, distance, lengths)
    }

    #[inline]
    pub fn new(root: Vec3A, axis: Vec3A, distance: f32, lengths: [f32; 2]) -> Self {
        let [upper, lower] = lengths;
        let span = at_least(at_most(distance, upper + lower), (upper - lower).abs().max(1e-6));
        let (along, radius) = apex(upper, lower, span);
        Self { root, axis, distance, span, along, radius, lengths }
    }

    /// From the root to the middle joint, when that points along `out`.
    #[inline]
    pub fn joint(&self, out: Vec3A) -> Vec3A {
        self.axis * self.along + out * self.radius
    }

    /// The unit directions of both bones.
    #[inline]
    pub fn directions(&self, out: Vec3A) -> (Vec3A, Vec3A) {
        let [upper, lower] = self.lengths.map(f32::recip);
        (
            self.axis * (self.along * upper) + out * (self.radius * upper),
            self.axis * ((self.span - self.along) * lower) - out * (self.radius * lower),
        )
    }

    /// The normalised rotation of an untwisted forearm.
    #[inline]
    pub fn forearm_frame(&self, out: Vec3A, side: Side) -> Mat3A {
        let scale = self.lengths[1].recip();
        let (cos, sin) = ((self.span - self.along) * scale, self.radius * scale);
        let (axis, sign) = (self.axis, side.sign());
        let x = axis * (cos * sign) - out * (sin * sign);
        Mat3A::from_cols(x, (axis * sign).cross(out), axis * -sin - out * cos)
    }
}

/// How far along the line from root to tip, and how far off it, the middle joint lies when those
/// are `reach` apart. The bones must be able to span that.
#[inline]
fn apex(upper: f32, lower: f32, reach: f32) -> (f32, f32) {
    let sum = upper + lower;
    let skew = (upper - lower) / reach.max(1e-12);
    // Heron's form is exactly 0 for a straight or folded limb, where Pythagoras leaves noise.
    let height = ((sum - reach) * (sum + reach) * (1.0 - skew) * (1.0 + skew)).sqrt();
    (0.5 * (reach + skew * sum), 0.5 * height)
}

/// A limb folded onto its root has no axis; any that leaves the elbow on the pole will do.
#[cold]
fn sideways(pole: Vec3) -> Vec3 {
    let is_usable = (1e-30..f32::MAX).contains(&pole.length_squared());
    if is_usable { pole.normalize().any_orthonormal_vector() } else { Vec3::X }
}
