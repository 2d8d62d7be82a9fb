//! A leg, from the hips to the toes.

use glam::{Quat, Vec3A};

use super::tuning::*;
use super::{Limb, Swivel, Weighted, limit_bend};
use crate::isometry::IsometryA;
use crate::math::{ramp, square_to, transport, turn_towards};
use crate::{Pose, Side, Skeleton};

/// Where a leg should end.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FootTarget {
    pub ankle: IsometryA,
    /// From 0 for a foot that is turned like `ankle`, to 1 for one that hangs from the shin.
    pub slack: f32,
}

/// A leg whose ankle is placed, and whose knee has a direction that may still be changed.
pub(crate) struct Leg<'a> {
    skeleton: &'a Skeleton,
    side: Side,
    foot: FootTarget,
    floor: f32,
    pub limb: Limb,
    /// The knee's direction, in the frame of the hips.
    pub out: Vec3A,
}

impl<'a> Leg<'a> {
    /// The knee points between the hips and the foot, or at its tracker, and stays over the floor.
    #[inline]
    pub fn new(
        skeleton: &'a Skeleton,
        side: Side,
        hips: IsometryA,
        foot: FootTarget,
        knee: Weighted,
        floor: f32,
    ) -> Self {
        let hip = hips.shifted(skeleton.offset(side.upper_leg()));
        let bones = [side.upper_leg(), side.lower_leg()];
        let limb = Limb::new(skeleton, bones, hip, hip.local(foot.ankle.position));
        let (axis, outward) = (limb.circle.axis, Vec3A::X * side.sign());
        let ahead =
            square_to(axis, transport(NEUTRAL_KNEE, NEUTRAL_LEG, axis) + outward * KNEE_SPLAY);
        let across_foot = hip.rotation.conjugate() * foot.ankle.rotation * Vec3A::X;
        let by_foot = axis.cross(across_foot * (1.0 - foot.slack));
        // The knee does not follow a foot that points backwards.
        let weight = KNEE_BY_FOOT * ramp(by_foot.dot(ahead), [-0.6, 0.2]);
        let out = limb.above_floor(square_to(axis, ahead + by_foot * weight), outward, floor);
        let out = limb.towards_tracker(out, knee, Vec3A::X, 1e3);
        Self {
            skeleton,
            side,
            foot,
            floor,
            limb,
            out: turn_towards(ahead, out, axis, MAX_KNEE_SWIVEL),
        }
    }

    /// Writes the leg's four bones, `elapsed` seconds after the frame that `swivel` is from.
    #[inline]
    pub fn write(&self, swivel: &mut Swivel, elapsed: f32, pose: &mut Pose) {
        let Self { skeleton, side, foot, .. } = *self;
        let ([thigh, shin], ankle) =
            self.limb.bones(swivel.follow(self.out, self.limb.circle.axis, elapsed, 0.0));
        let mut rotation = foot.ankle.rotation;
        if foot.slack > 0.0 {
            rotation = rotation.lerp(shin.rotation * RELAXED_FOOT, foot.slack);
        }
        let rotation = limit_bend(rotation, Vec3A::Y, shin.position - ankle);
        let foot = IsometryA { position: ankle, rotation };
        pose[side.upper_leg()] = thigh.into();
        pose[side.lower_leg()] = shin.into();
        pose[side.foot()] = foot.into();
        pose[side.toes()] = self.toes(foot.shifted(skeleton.offset(side.toes()))).into();
    }

    /// Toes bend to lie on the floor as the heel rises.
    #[inline]
    fn toes(&self, ball: IsometryA) -> IsometryA {
        let ahead = ball.rotation * Vec3A::Z;
        let height = (ball.position.y - self.floor) / self.skeleton.leg_length(self.side);
        let pressed = ramp(height, [0.09, 0.05]) * ramp(ahead.y, [-1.0, -0.8]);
        ball.turned(Quat::from_xyzw(0.55 * ahead.y.min(0.0) * pressed, 0.0, 0.0, 1.0).normalize())
    }
}
