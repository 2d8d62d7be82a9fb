//! Corrections for a tracked foot, which sinks, tilts and creeps as its strap and tracking drift.

use glam::Vec3A;

use super::BodySettings;
use super::moment::Moment;
use super::sense::Frame;
use crate::Side;
use crate::math::{catch_up, flat, ramp, small_turn};

// Distances are in leg lengths.

/// How far a sole may sink, because no calibration finds the floor exactly.
const GIVE: f32 = 0.02;
/// The sole's heights over which a foot comes to count as standing.
const STANDING_HEIGHTS: [f32; 2] = [0.06, 0.03];
/// The cosines of the tilts over which a standing foot is levelled: from 20° to 8°.
const LEVEL_TILTS: [f32; 2] = [0.94, 0.99];
/// The hips' heights over which a body comes to count as standing.
const STANDING_HIPS: [f32; 2] = [0.25, 0.4];
/// A standing foot that is slower than this, a second, is pinned; at 1.2 times it is let go.
const CREEP: f32 = 0.12;
/// How far a pinned foot is left behind its tracker.
const LEASH: f32 = 0.025;
/// Seconds in which a foot that is let go rejoins its tracker, and over which speed is judged.
const LAG: f32 = 0.06;

/// What is remembered of one tracked foot.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ground {
    last: Option<Vec3A>,
    velocity: Vec3A,
    /// From the tracker to where the foot is shown.
    slip: Vec3A,
    pinned: bool,
}

impl Ground {
    pub fn carry(&mut self, by: Frame) {
        self.last = self.last.map(|last| by.place(last));
        self.velocity = by.rotation * self.velocity;
        self.slip = by.rotation * self.slip;
    }

    pub fn correct(
        &mut self,
        now: &Moment,
        settings: &BodySettings,
        side: Side,
        mut foot: Frame,
        hips: Vec3A,
    ) -> Frame {
        let Moment { skeleton, floor, leg, elapsed, .. } = *now;
        let sole = |foot: Frame| {
            let ball = foot.place(skeleton.offset(side.toes())).y - skeleton.rest(side.toes()).y;
            (ball.min(foot.position.y - skeleton.rest(side.foot()).y) - floor) / leg
        };
        let upright = ramp((hips.y - floor) / leg, STANDING_HIPS);
        let up = foot.rotation * Vec3A::Y;
        let standing = upright * ramp(sole(foot), STANDING_HEIGHTS);

        let moved =
            self.last.replace(foot.position).map_or(Vec3A::ZERO, |last| flat(foot.position - last));
        let share = catch_up(elapsed, LAG);
        self.velocity = self.velocity.lerp(moved / elapsed.max(1e-4), share);
        let limit = CREEP * leg * if self.pinned { 1.2 } else { 1.0 };
        self.pinned = settings.skating_correction
            && standing > 0.5
            && self.velocity.length_squared() < limit * limit;
        self.slip = if self.pinned {
            (self.slip - moved).clamp_length_max(LEASH * leg)
        } else {
            self.slip * (1.0 - share)
        };
        foot.position += self.slip;

        if settings.floor_correction {
            let levelling = standing * ramp(up.y, LEVEL_TILTS);
            foot.rotation = small_turn(up.cross(Vec3A::Y) * levelling) * foot.rotation;
            foot.position.y += (-sole(foot) - GIVE).max(0.0) * leg * upright;
        }
        foot
    }
}
