//! The parts of arms and legs that both the body solver and the adjustments of a pose use.

mod clavicle;
mod elbow;
mod leg;
mod tuning;
mod two_bone;
mod wrist;

use glam::{Quat, Vec3, Vec3A, Vec4, Vec4Swizzles};

use crate::isometry::IsometryA;
use crate::math::{arc, direction, rotate, sin_cos, square_to, turn_towards};
use crate::{Bone, Side, Skeleton};
pub(crate) use clavicle::Clavicle;
pub use elbow::elbow_direction;
pub(crate) use elbow::{elbow_by_position, natural_elbow};
pub(crate) use leg::{FootTarget, Leg};
use tuning::{FLOOR_CLEARANCE, FOLDED, MAX_SWIVEL_SPEED};
pub(crate) use two_bone::Circle;
pub use two_bone::{TwoBone, TwoBoneSolution};
pub use wrist::Wrist;
pub(crate) use wrist::{TrackedTwist, WristRange};

/// The inverse of a limb bone's frame in the T-pose: X along the bone and Y along the hinge, with
/// elbows that point back and knees forward. Avatars' bones seldom lie exactly along the axes.
pub(crate) fn rest_frame(bone: Bone, offsets: &[Vec3; Bone::COUNT]) -> Quat {
    let along = bone.child().map_or(Vec3::X, |child| offsets[child].normalize());
    let is_leg = bone >= Bone::LeftUpperLeg;
    let hinge = if is_leg { Vec3::X } else { Vec3::NEG_Y * bone.side().map_or(0.0, Side::sign) };
    let out = along.cross(hinge).normalize_or(along.any_orthonormal_vector());
    Quat::from_rotation_axes(along, out.cross(along), out).normalize().conjugate()
}

/// A tracker's pose, and its weight against the estimate, from 0 to 1.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Weighted {
    pub pose: IsometryA,
    pub weight: f32,
}

/// An arm or leg whose ends are placed, and whose middle joint is still free to swivel.
pub(crate) struct Limb {
    /// At the shoulder or hip, turned like the chest or hips. Directions are in this frame.
    root: IsometryA,
    rest_frames: [Quat; 2],
    pub circle: Circle,
}

impl Limb {
    /// The limb that ends as near as it can to `target`, which is in the frame of its `root`.
    #[inline(always)]
    pub fn new(skeleton: &Skeleton, bones: [Bone; 2], root: IsometryA, target: Vec3A) -> Self {
        let lengths @ [a, b] = [skeleton.length(bones[0]), skeleton.length(bones[1])];
        let rest_frames = [skeleton.limb_frame(bones[0]), skeleton.limb_frame(bones[1])];
        let (axis, distance) = direction(target, Vec3A::Z);
        let folded = (a * a + b * b - 2.0 * FOLDED * a * b).sqrt();
        Self {
            root,
            rest_frames,
            circle: Circle::new(Vec3A::ZERO, axis, distance.max(folded), lengths),
        }
    }

    /// Turns the joint's direction `out` towards its `tracker`, by at most the angle with the half
    /// tangent `limit`. `hinge` is the joint's axis in the T-pose.
    #[inline(always)]
    pub fn towards_tracker(
        &self,
        out: Vec3A,
        tracker: Weighted,
        hinge: Vec3A,
        limit: f32,
    ) -> Vec3A {
        if tracker.weight == 0.0 {
            return out;
        }
        let (inward, axis) = (self.root.rotation.conjugate(), self.circle.axis);
        // The joint of a straight limb lies on the axis, so the tracker's rotation counts too.
        let by_rotation = axis.cross(inward * (tracker.pose.rotation * hinge));
        let by_position = self.root.local(tracker.pose.position) / self.circle.lengths[0];
        let tracked = square_to(axis, by_position + by_rotation * 0.06);
        square_to(axis, out.lerp(turn_towards(out, tracked, axis, limit), tracker.weight))
    }

    /// Swivels a joint that would go through the `floor` to the `outward` side, as in a low crawl.
    #[inline(always)]
    pub fn above_floor(&self, out: Vec3A, outward: Vec3A, floor: f32) -> Vec3A {
        let Circle { axis, along, radius, lengths: [upper, lower], .. } = self.circle;
        let room = self.root.position.y - floor - FLOOR_CLEARANCE * (upper + lower);
        if room > upper {
            return out;
        }
        let up = self.root.rotation.conjugate() * Vec3A::Y;
        let top = square_to(axis, up);
        let centre = room + along * axis.dot(up);
        let rise = (-centre / (radius * top.dot(up)).max(1e-4)).clamp(-1.0, 0.0);
        if rise <= out.dot(top) {
            return out;
        }
        let level = axis.cross(top);
        top * rise + level * (1.0 - rise * rise).sqrt().copysign(level.dot(outward + out))
    }

    /// Both bones, as a pure hinge whose joint points along `out`, and where the limb ends.
    #[inline(always)]
    pub fn bones(&self, out: Vec3A) -> ([IsometryA; 2], Vec3A) {
        let Circle { axis, span, along, radius, lengths: [upper, lower], .. } = self.circle;
        let root = self.root;
        let plane = Quat::from_rotation_axes(axis.into(), out.cross(axis).into(), out.into());
        let plane = root.rotation * plane;
        let turn = |length: f32, along: f32, off: f32, rest: Quat| {
            // `rest`, tilted about Y.
            let (rest, cos) = (Vec4::from(rest), length + along);
            let tilted = rest * cos + rest.zwxy() * Vec4::new(off, off, -off, -off);
            plane * Quat::from_vec4(tilted / (cos * cos + off * off).sqrt())
        };
        let bones = [
            IsometryA { rotation: turn(upper, along, -radius, self.rest_frames[0]), ..root },
            IsometryA {
                position: root.place(self.circle.joint(out)),
                rotation: turn(lower, span - along, radius, self.rest_frames[1]),
            },
        ];
        (bones, root.place(axis * span))
    }
}

/// An elbow's or knee's direction in the last frame, in the frame of the chest or hips.
///
/// Any rule for that direction flips somewhere. A speed limit turns the flip into a movement.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Swivel(pub Option<Vec3A>);

impl Swivel {
    /// Turns about `axis` towards `out` for `elapsed` seconds, and by up to `extra` radians more.
    #[inline(always)]
    pub fn follow(&mut self, out: Vec3A, axis: Vec3A, elapsed: f32, extra: f32) -> Vec3A {
        let half_tangent = (0.5 * (MAX_SWIVEL_SPEED * elapsed + extra)).min(1e3);
        let out = match self.0 {
            Some(last) if last.dot(out) < sin_cos(half_tangent).1 => {
                turn_towards(square_to(axis, last), out, axis, half_tangent)
            }
            _ => out,
        };
        *self.0.insert(out)
    }
}

/// A hand's or foot's `rotation`, turned back until its `axis` is within 90° of `bone`.
#[inline(always)]
pub(crate) fn limit_bend(rotation: Quat, axis: Vec3A, bone: Vec3A) -> Quat {
    let pointing = rotate(rotation, axis);
    if pointing.dot(bone) >= 0.0 {
        return rotation;
    }
    arc(pointing, square_to(bone.normalize(), pointing)) * rotation
}
