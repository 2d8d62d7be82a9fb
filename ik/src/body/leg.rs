//! A leg, from the hips to the toes.

use glam::{Quat, Vec3A};

use super::joint::{Limb, Swivel, at_most_square};
use super::moment::Moment;
use super::sense::Frame;
use crate::math::{carry, ramp, square_to, turn_towards};
use crate::{Bone, Pose, Role, Side};

/// A leg in the middle of its range, and where its knee sticks out. The knee is carried from
/// there, which fails only for a leg that points up through the back.
const HOME: Vec3A = Vec3A::new(0.0, -0.8, 0.6);
const HOME_OUT: Vec3A = Vec3A::new(0.0, 0.6, 0.8);
/// How much the foot's direction says about the knee's, beside the hips' 1.
const KNEE_BY_FOOT: f32 = 1.2;
/// How far knees point outwards.
const KNEE_SPLAY: f32 = 0.05;
/// The tangent of half the angle by which a thigh turns in its socket.
const MOST_SWIVEL: f32 = 0.9;
/// How fast a knee may circle its leg, in radians a second.
const TOP_SWIVEL: f32 = 6.5;
/// A foot that bears no weight, on its shin: the toes point by 56°.
const POINTED: Quat = Quat::from_xyzw(8.0 / 17.0, 0.0, 0.0, 15.0 / 17.0);

/// Where a leg should end.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Footing {
    pub ankle: Frame,
    /// From 0 for a foot that is turned like `ankle`, to 1 for one that hangs from the shin.
    pub slack: f32,
}

/// Poses one leg.
pub(super) fn solve(now: &Moment, side: Side, foot: Footing, swivel: &mut Swivel, pose: &mut Pose) {
    let skeleton = now.skeleton;
    let hip = Frame::from(pose[Bone::Hips]).shifted(skeleton.offset(side.upper_leg()));
    let bones = [side.upper_leg(), side.lower_leg()];
    let limb = Limb::new(skeleton, bones, hip, hip.local(foot.ankle.position));
    let across_foot = hip.rotation.conjugate() * foot.ankle.rotation * Vec3A::X;
    let out = knee_direction(now, side, &limb, across_foot * (1.0 - foot.slack));
    let ([thigh, shin], ankle) =
        limb.bones(swivel.follow(out, limb.axis, TOP_SWIVEL * now.elapsed));

    let mut rotation = foot.ankle.rotation;
    if foot.slack > 0.0 {
        rotation = rotation.lerp(shin.rotation * POINTED, foot.slack);
    }
    let rotation = at_most_square(rotation, Vec3A::Y, shin.position - ankle);
    let foot = Frame { position: ankle, rotation };
    pose[side.upper_leg()] = thigh.into();
    pose[side.lower_leg()] = shin.into();
    pose[side.foot()] = foot.into();
    pose[side.toes()] = toes(now, foot.shifted(skeleton.offset(side.toes()))).into();
}

/// Where the knee sticks out. That and the line `across_foot` are in the frame of the hips.
#[inline]
fn knee_direction(now: &Moment, side: Side, limb: &Limb, across_foot: Vec3A) -> Vec3A {
    let (axis, outward) = (limb.axis, Vec3A::X * side.sign());
    let ahead = square_to(axis, carry(HOME_OUT, HOME, axis) + outward * KNEE_SPLAY);
    let by_foot = axis.cross(across_foot);
    // A foot that points backwards has no say, so the knee cannot follow it there.
    let say = KNEE_BY_FOOT * ramp(by_foot.dot(ahead), [-0.6, 0.2]);
    let out = limb.above_floor(square_to(axis, ahead + by_foot * say), outward, now.floor);
    let out = limb.towards_tracker(out, &now.senses[Role::knee(side)], Vec3A::X, 1e3);
    turn_towards(ahead, out, axis, MOST_SWIVEL)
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
