//! Corrections for a tracked foot, which sinks, tilts and creeps as its strap and tracking drift.

use glam::Vec3A;

use super::tuning::*;
use super::{BodySettings, Context};
use crate::Side;
use crate::isometry::IsometryA;
use crate::math::{flat, ramp, small_turn, smoothing};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FootCorrection {
    last: Option<Vec3A>,
    velocity: Vec3A,
    /// From the tracker to where the foot is shown.
    slip: Vec3A,
    pinned: bool,
}

impl FootCorrection {
    pub fn correct(
        &mut self,
        cx: &Context,
        settings: &BodySettings,
        side: Side,
        mut foot: IsometryA,
        hips: Vec3A,
    ) -> IsometryA {
        let Context { skeleton, floor, leg, elapsed, .. } = *cx;
        let sole = |foot: IsometryA| {
            let ball = foot.place(skeleton.offset(side.toes())).y - skeleton.rest(side.toes()).y;
            (ball.min(foot.position.y - skeleton.rest(side.foot()).y) - floor) / leg
        };
        let upright = ramp((hips.y - floor) / leg, STANDING_HIPS);
        let up = foot.rotation * Vec3A::Y;
        let standing = upright * ramp(sole(foot), STANDING_SOLE);

        let moved =
            self.last.replace(foot.position).map_or(Vec3A::ZERO, |last| flat(foot.position - last));
        let share = smoothing(elapsed, PIN_LAG);
        self.velocity = self.velocity.lerp(moved / elapsed.max(1e-4), share);
        let limit = PIN_SPEED * leg * if self.pinned { 1.2 } else { 1.0 };
        self.pinned = settings.skating_correction
            && standing > 0.5
            && self.velocity.length_squared() < limit * limit;
        self.slip = if self.pinned {
            (self.slip - moved).clamp_length_max(MAX_PIN_OFFSET * leg)
        } else {
            self.slip * (1.0 - share)
        };
        foot.position += self.slip;

        if settings.floor_correction {
            let levelling = standing * ramp(up.y, LEVEL_TILTS);
            foot.rotation = small_turn(up.cross(Vec3A::Y) * levelling) * foot.rotation;
            foot.position.y += (-sole(foot) - SOLE_SINK).max(0.0) * leg * upright;
        }
        foot
    }
}
