//! A leg, from the hips to the toes.

use glam::{Quat, Vec3A};

use super::Moment;
use super::joint::{Limb, at_most_square};
use super::sense::Frame;
use crate::math::{carry, ramp, square_to, turn_towards};
use crate::{Bone, Pose, Role, Side};

/// A leg in the middle of its range, and where its knee sticks out. The knee is carried from
/// there, which fails only for a leg that points up through the back.
const HOME: Vec3A = Vec3A::new(0.0, -0.8, 0.6);
const HOME_OUT: Vec3A = Vec3A::new(0.0, 0.6, 0.8);
/// How much the foot's direction says about the knee's, beside the hips' 2.
const KNEE_BY_FOOT: f32 = 2.4;
/// How far knees point outwards.
const KNEE_SPLAY: f32 = 0.1;
/// The tangent of half the angle by which a thigh turns in its socket.
const MOST_SWIVEL: f32 = 0.9;

/// Poses one leg with its ankle on `foot`.
pub(super) fn solve(
    now: &Moment,
    side: Side,
    foot: Frame,
    swivel: &mut Option<Vec3A>,
    pose: &mut Pose,
) {
    let skeleton = now.skeleton;
    let hips = Frame::from(pose[Bone::Hips]);
    let inward = hips.rotation.conjugate();
    let root = hips.place(skeleton.offset(side.upper_leg()));
    let limb = Limb::new(skeleton, side.upper_leg(), hips.rotation, root, foot.position);
    let axis = limb.axis;
    let outward = Vec3A::X * side.sign();

    let by_hips = carry(HOME_OUT, HOME, axis) + outward * KNEE_SPLAY;
    let ahead = square_to(axis, by_hips);
    let by_foot = axis.cross(inward * (foot.rotation * Vec3A::X));
    // A foot that points backwards has no say, so the knee cannot follow it there.
    let by_foot = by_foot * ramp(by_foot.dot(ahead), [-0.6, 0.2]);
    let natural = square_to(axis, ahead * 2.0 + by_foot * KNEE_BY_FOOT);
    let out = limb.above_floor(natural, outward, now.floor);
    let out = limb.towards_tracker(out, &now.senses[Role::knee(side)], Vec3A::X, 1e3);
    limb.finish(turn_towards(ahead, out, axis, MOST_SWIVEL), swivel, now.elapsed, skeleton, pose);

    let [knee, ankle] =
        [side.lower_leg(), side.foot()].map(|bone| Vec3A::from(pose[bone].position));
    let shin = (knee - ankle) / skeleton.length(side.lower_leg());
    let foot = Frame { position: ankle, rotation: at_most_square(foot.rotation, Vec3A::Y, shin) };
    pose[side.foot()] = foot.into();
    pose[side.toes()] = toes(now, foot.shifted(skeleton.offset(side.toes()))).into();
}

/// Toes bend to lie on the floor as the heel rises.
#[inline]
fn toes(now: &Moment, ball: Frame) -> Frame {
    let ahead = ball.rotation * Vec3A::Z;
    let pressed =
        ramp((ball.position.y - now.floor) / now.leg, [0.09, 0.05]) * ramp(ahead.y, [-1.0, -0.8]);
    let bend = 0.55 * ahead.y.min(0.0) * pressed;
    Frame { rotation: ball.rotation * Quat::from_xyzw(bend, 0.0, 0.0, 1.0).normalize(), ..ball }
}
