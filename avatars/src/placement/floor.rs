//! Where the floor is, in a motion that has +Y up.

use glam::Vec3;
use handfast_ik::{Bone, Side, Skeleton};

use super::{Frame, ON_FLOOR, STEADY, Samples, quantile};

/// Shares of the leg's length. Standing further than this from zero is worth a warning.
const MISPLACED: f32 = 0.15;
/// Feet that are usually this far under the floor are not on it, whatever they do.
const BURIED: f32 = 0.5;
/// Fewer frames cannot tell standing from the top of a jump.
const ENOUGH_FRAMES: usize = 30;

impl Samples<'_> {
    /// How high the lower sole usually is, in metres.
    pub fn sole_height(self, skeleton: &Skeleton) -> f32 {
        quantile(self.along(Vec3::Y).map(|it| it.sole(skeleton)).collect(), 0.25).unwrap_or(0.0)
    }

    pub fn are_legs_buried(self, skeleton: &Skeleton) -> bool {
        self.sole_height(skeleton) < -BURIED * skeleton.leg_length(Side::Left)
    }

    /// The height in metres at which the body stands, if it mostly does and is never lower.
    pub fn standing_height(self, skeleton: &Skeleton) -> Option<f32> {
        let steady = STEADY * skeleton.leg_length(Side::Left);
        let usual = self.sole_height(skeleton);
        let is_planted = |it: &Frame| it.is_upright() && (it.sole(skeleton) - usual).abs() < steady;
        let planted = self.along(Vec3::Y).filter(is_planted).count();
        // Someone who steps up onto a box has been on the floor.
        let is_lowest = self.along(Vec3::Y).all(|it| it.sole(skeleton) > usual - 2.0 * steady);
        (planted >= ENOUGH_FRAMES.max(self.frames.len() / 2) && is_lowest).then_some(usual)
    }

    /// A warning, if the body keeps above or below the floor.
    pub fn floor_doubt(self, skeleton: &Skeleton) -> Option<String> {
        let leg = skeleton.leg_length(Side::Left);
        let gap = quantile(self.along(Vec3::Y).map(|it| it.lowest(&Bone::ALL)).collect(), 0.0)?;
        let finding = match self.standing_height(skeleton) {
            Some(height) if height.abs() > MISPLACED * leg => stands(height),
            _ if self.share(Vec3::Y, Frame::is_trunk_buried) > 0.25 => {
                "its trunk is in or under the floor".to_owned()
            }
            _ if self.are_legs_buried(skeleton) => "its legs are under the floor".to_owned(),
            _ if gap > ON_FLOOR && self.frames.len() >= ENOUGH_FRAMES => {
                format!("it stays {:.2} m or more above the floor", gap * leg)
            }
            _ => return None,
        };
        Some(format!("{finding}, and was left there; a mapping file can give its up and floor"))
    }
}

impl Frame<'_> {
    /// The height of the lower sole, in metres.
    fn sole(&self, skeleton: &Skeleton) -> f32 {
        self.at(Bone::LeftFoot).y.min(self.at(Bone::RightFoot).y) - skeleton.rest(Bone::LeftFoot).y
    }
}

/// The warning for a floor that was found at this `height`, and moved to zero.
pub(crate) fn floor_warning(height: f32) -> String {
    format!(
        "{}, and was {} onto it",
        stands(height),
        if height > 0.0 { "lowered" } else { "raised" }
    )
}

fn stands(height: f32) -> String {
    let place = if height > 0.0 { "above" } else { "below" };
    format!("it stands {:.2} m {place} the floor", height.abs())
}
