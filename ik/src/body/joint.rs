//! What arms and legs have in common: a middle joint that swivels, and an end that turns.

use glam::{Quat, Vec3A, Vec4, Vec4Swizzles};

use super::sense::{Frame, Sense};
use crate::math::{arc, direction, rotate, sin_cos, square_to, turn_towards};
use crate::two_bone::apex;
use crate::{Bone, Skeleton};

/// The cosine of the angle that a fully folded elbow or knee leaves between its bones: 20°.
const FOLDED: f32 = 0.94;
/// The height of an elbow or knee that rests on the floor, in lengths of its limb.
const PADDING: f32 = 0.05;

/// An arm or leg whose ends are placed, and whose middle joint is still free to circle them.
///
/// Directions are in the frame of what it hangs from: the chest or the hips.
pub(super) struct Limb {
    /// At the shoulder or hip, turned like the chest or hips.
    root: Frame,
    lengths: [f32; 2],
    rest_frames: [Quat; 2],
    /// From the root towards the end, and how many metres it is to there.
    pub axis: Vec3A,
    pub span: f32,
    /// How far along the axis the joint's circle is, and its radius.
    along: f32,
    radius: f32,
}

impl Limb {
    /// The limb of these two `bones` that ends as near to `target` as it can. That is in the frame
    /// of its `root`.
    #[inline(always)]
    pub fn new(skeleton: &Skeleton, bones: [Bone; 2], root: Frame, target: Vec3A) -> Self {
        let lengths @ [a, b] = [skeleton.length(bones[0]), skeleton.length(bones[1])];
        let rest_frames = [skeleton.limb_frame(bones[0]), skeleton.limb_frame(bones[1])];
        let (axis, distance) = direction(target, Vec3A::Z);
        let span = distance.min(a + b).max((a * a + b * b - 2.0 * FOLDED * a * b).sqrt());
        let (along, radius) = apex(a, b, span);
        Self { root, lengths, rest_frames, axis, span, along, radius }
    }

    /// Turns the way `out` in which the joint sticks towards its `tracker`, by no more than the
    /// angle with the half tangent `most`. `hinge` is the joint's axis in the T-pose.
    #[inline(always)]
    pub fn towards_tracker(&self, out: Vec3A, tracker: &Sense, hinge: Vec3A, most: f32) -> Vec3A {
        if tracker.weight == 0.0 {
            return out;
        }
        let inward = self.root.rotation.conjugate();
        // The joint of a straight limb lies on the axis, and only the tracker's rotation tells.
        let by_rotation = self.axis.cross(inward * (tracker.frame.rotation * hinge));
        let by_position = self.root.local(tracker.frame.position) / self.lengths[0];
        let tracked = square_to(self.axis, by_position + by_rotation * 0.06);
        let allowed = turn_towards(out, tracked, self.axis, most);
        square_to(self.axis, out.lerp(allowed, tracker.weight))
    }

    /// Swivels a joint that would go through the `floor` to the `outward` side, as in a low crawl.
    #[inline(always)]
    pub fn above_floor(&self, out: Vec3A, outward: Vec3A, floor: f32) -> Vec3A {
        let [upper, lower] = self.lengths;
        let room = self.root.position.y - floor - PADDING * (upper + lower);
        if room > upper {
            return out;
        }
        let up = self.root.rotation.conjugate() * Vec3A::Y;
        let top = square_to(self.axis, up);
        let centre = room + self.along * self.axis.dot(up);
        let rise = (-centre / (self.radius * top.dot(up)).max(1e-4)).clamp(-1.0, 0.0);
        if rise <= out.dot(top) {
            return out;
        }
        let level = self.axis.cross(top);
        top * rise + level * (1.0 - rise * rise).sqrt().copysign(level.dot(outward + out))
    }

    /// Both bones, as a pure hinge that sticks `out`, and where the limb ends.
    #[inline(always)]
    pub fn bones(&self, out: Vec3A) -> ([Frame; 2], Vec3A) {
        let Self { root, lengths: [upper, lower], axis, span, along, radius, .. } = *self;
        let plane = Quat::from_rotation_axes(axis.into(), out.cross(axis).into(), out.into());
        let plane = root.rotation * plane;
        let turn = |length: f32, along: f32, off: f32, rest: Quat| {
            // `rest`, tilted about Y.
            let (rest, cos) = (Vec4::from(rest), length + along);
            let tilted = rest * cos + rest.zwxy() * Vec4::new(off, off, -off, -off);
            plane * Quat::from_vec4(tilted / (cos * cos + off * off).sqrt())
        };
        let bones = [
            Frame { rotation: turn(upper, along, -radius, self.rest_frames[0]), ..root },
            Frame {
                position: root.place(axis * along + out * radius),
                rotation: turn(lower, span - along, radius, self.rest_frames[1]),
            },
        ];
        (bones, root.place(axis * span))
    }
}

/// Where an elbow or knee last stuck out, in the frame of the chest or hips.
///
/// Any rule for that direction flips somewhere. A speed limit turns the flip into a movement.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Swivel(Option<Vec3A>);

impl Swivel {
    /// Turns about `axis` towards `out`, by at most about this many `radians`.
    #[inline(always)]
    pub fn follow(&mut self, out: Vec3A, axis: Vec3A, radians: f32) -> Vec3A {
        let half_tangent = 0.5 * radians;
        let out = match self.0 {
            Some(last) if last.dot(out) < sin_cos(half_tangent).1 => {
                turn_towards(square_to(axis, last), out, axis, half_tangent)
            }
            _ => out,
        };
        *self.0.insert(out)
    }
}

/// A hand's or foot's `rotation`, turned back until its `axis` is at most square to `bone`.
#[inline(always)]
pub(super) fn at_most_square(rotation: Quat, axis: Vec3A, bone: Vec3A) -> Quat {
    let pointing = rotate(rotation, axis);
    if pointing.dot(bone) >= 0.0 {
        return rotation;
    }
    arc(pointing, square_to(bone.normalize(), pointing)) * rotation
}
