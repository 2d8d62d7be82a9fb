//! What arms and legs have in common: a middle joint that swivels, and an end that turns.

use glam::{Quat, Vec3A};

use super::sense::Sense;
use crate::math::{arc, direction, square_to, turn_towards};
use crate::{Bone, Pose, Skeleton, TwoBone};

/// How fast an elbow or knee may circle its limb, in radians a second. It is over what people
/// do, and turns the flip that any rule has somewhere into a movement.
const TOP_SWIVEL: f32 = 14.0;
/// The cosine of the angle that a fully folded elbow or knee leaves between its bones: 20°.
const FOLDED: f32 = 0.94;
/// The height of an elbow or knee that rests on the floor, in lengths of its limb.
const PADDING: f32 = 0.06;

/// An arm or leg whose ends are placed, and whose middle joint is still free to circle them.
///
/// Directions are in the frame of what it hangs from: the chest or the hips.
pub(super) struct Limb {
    upper: Bone,
    lengths: [f32; 2],
    trunk: Quat,
    root: Vec3A,
    target: Vec3A,
    /// From the root towards the end.
    pub axis: Vec3A,
    /// The distance between them, in lengths of the limb.
    pub reach: f32,
}

impl Limb {
    /// The limb that starts with the bone `upper` at `root`, and ends as near `target` as it folds.
    #[inline]
    pub fn new(skeleton: &Skeleton, upper: Bone, trunk: Quat, root: Vec3A, target: Vec3A) -> Self {
        let lengths @ [a, b] =
            [upper, Bone::ALL[upper as usize + 1]].map(|bone| skeleton.length(bone));
        let (axis, distance) = direction(target - root, trunk * Vec3A::Z);
        let distance = distance.max((a * a + b * b - 2.0 * FOLDED * a * b).sqrt()).min(a + b);
        let (target, reach) = (root + axis * distance, distance / (a + b));
        Self { upper, lengths, trunk, root, target, axis: trunk.conjugate() * axis, reach }
    }

    /// Turns the way `out` in which the joint sticks towards its `tracker`, by no more than the
    /// angle with the half tangent `most`. `hinge` is the joint's axis in the T-pose.
    #[inline]
    pub fn towards_tracker(&self, out: Vec3A, tracker: &Sense, hinge: Vec3A, most: f32) -> Vec3A {
        if tracker.weight == 0.0 {
            return out;
        }
        let inward = self.trunk.conjugate();
        // The joint of a straight limb lies on the axis, and only the tracker's rotation tells.
        let by_rotation = self.axis.cross(inward * (tracker.frame.rotation * hinge));
        let by_position = inward * (tracker.frame.position - self.root) / self.lengths[0];
        let tracked = square_to(self.axis, by_position + by_rotation * 0.06);
        let allowed = turn_towards(out, tracked, self.axis, most);
        square_to(self.axis, out.lerp(allowed, tracker.weight))
    }

    /// Swivels a joint that would go through the `floor` to the `outward` side, as in a low crawl.
    #[inline]
    pub fn above_floor(&self, out: Vec3A, outward: Vec3A, floor: f32) -> Vec3A {
        let [upper, lower] = self.lengths;
        let lowest = floor + PADDING * (upper + lower);
        if self.root.y - upper > lowest || self.target.y - lower > lowest {
            return out;
        }
        let span = self.reach * (upper + lower);
        let along = 0.5 * (span + (upper * upper - lower * lower) / span);
        let radius = (upper * upper - along * along).max(0.0).sqrt();
        let up = self.trunk.conjugate() * Vec3A::Y;
        let top = square_to(self.axis, up);
        let centre = self.root.y + along * self.axis.dot(up);
        let rise = ((lowest - centre) / (radius * top.dot(up)).max(1e-4)).clamp(-1.0, 0.0);
        if rise <= out.dot(top) {
            return out;
        }
        let level = self.axis.cross(top);
        top * rise + level * (1.0 - rise * rise).sqrt().copysign(level.dot(outward + out))
    }

    /// Writes the limb into `pose`, with its joint as near to `out` as it gets from where it `last`
    /// was in `elapsed` seconds.
    #[inline]
    pub fn finish(
        &self,
        out: Vec3A,
        last: &mut Option<Vec3A>,
        elapsed: f32,
        skeleton: &Skeleton,
        pose: &mut Pose,
    ) {
        let step = 0.5 * TOP_SWIVEL * elapsed;
        let out =
            last.map_or(out, |last| turn_towards(square_to(self.axis, last), out, self.axis, step));
        *last = Some(out);
        let [upper, lower] = self.lengths;
        let [root, target, pole] = [self.root, self.target, self.trunk * out].map(Into::into);
        pose[self.upper].position = root;
        pose.set_limb(skeleton, self.upper, &TwoBone { root, target, pole, upper, lower }.solve());
    }
}

/// A hand's or foot's `rotation`, turned back until its `axis` is at most square to the unit
/// vector `bone`.
#[inline]
pub(super) fn at_most_square(rotation: Quat, axis: Vec3A, bone: Vec3A) -> Quat {
    let pointing = rotation * axis;
    if pointing.dot(bone) >= 0.0 {
        rotation
    } else {
        arc(pointing, square_to(bone, pointing)) * rotation
    }
}
