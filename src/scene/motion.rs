use std::ops::RangeInclusive;
use std::sync::Arc;

use handfast_avatars::{Clip, Retarget};
use handfast_ik::{Isometry, Role, Side, Skeleton, Trackers};
use handfast_tracking::Take;

use super::dance::{self, Part};
use crate::{Body, Input};

/// What moves one player of a scene.
#[derive(Clone)]
pub(super) struct Motion {
    pub source: Source,
    /// The time of the source at which the player enters, in seconds.
    pub start: f64,
    /// Solve the body from this many trackers, however much the source knows.
    pub points: Option<usize>,
    /// Where the source's origin is in the room.
    pub place: Isometry,
    /// The seconds of the scene for which the player has a body.
    pub present: RangeInclusive<f64>,
}

#[derive(Clone)]
pub(super) enum Source {
    Standing,
    /// With the way onto the player's avatar, if that is not the clip's own body.
    Clip(Arc<Clip>, Option<Arc<Retarget>>),
    Take(Arc<Take>),
    Dance(Part),
}

impl Motion {
    /// Seconds from the start of the scene to the end of the source, if it ends.
    pub fn duration(&self) -> Option<f64> {
        let end = match &self.source {
            Source::Standing => return None,
            Source::Clip(clip, _) => clip.duration(),
            Source::Take(take) => take.duration(),
            Source::Dance(_) => dance::DURATION,
        };
        Some(self.present.start() + end - self.start)
    }

    /// Leaves the feet of a player without motion to the body solver, so that they take steps.
    pub fn free_feet(&mut self) {
        if matches!(self.source, Source::Standing) {
            self.points.get_or_insert(4);
        }
    }

    /// At `seconds` into the scene, for a player who is `lateness` seconds behind it.
    pub fn input(&self, seconds: f64, lateness: f64, skeleton: &Skeleton) -> Input {
        if !self.present.contains(&seconds.max(0.0)) {
            return Input::default();
        }
        let time = self.start + (seconds - lateness - self.present.start()).max(0.0);
        let mut input = match &self.source {
            Source::Standing => Input::trackers(standing(skeleton)),
            Source::Dance(part) => Input::trackers(part.trackers(skeleton, time)),
            Source::Clip(clip, None) => Input::pose(clip.pose_at(time)),
            Source::Clip(clip, Some(retarget)) => Input::pose(retarget.apply(&clip.pose_at(time))),
            Source::Take(take) => take.at(time).into(),
        };
        input.origin = self.place * input.origin;
        match (&mut input.body, self.points) {
            (Body::Pose(pose), Some(points)) => {
                input.body = Body::Trackers(Trackers::on(pose, points))
            }
            (Body::Trackers(trackers), Some(points)) => {
                Role::ALL[points..].iter().for_each(|&role| trackers[role] = None)
            }
            _ => {}
        }
        input
    }
}

/// Upright, with the arms hanging at ease.
fn standing(skeleton: &Skeleton) -> Trackers {
    let mut trackers = Trackers::on(&handfast_ik::Pose::rest(skeleton), 6);
    for (side, role) in [(Side::Left, Role::LeftHand), (Side::Right, Role::RightHand)] {
        let shoulder = skeleton.rest(side.upper_arm());
        let hanging = glam::Vec3::new(0.17 * side.sign(), -0.95, 0.1) * skeleton.arm_length(side);
        trackers[role] = Some(Isometry::new(
            shoulder + hanging,
            glam::Quat::from_rotation_z(-1.45 * side.sign()),
        ));
    }
    trackers
}
