//! Stands a body on the floor when its sender does not know where that is.

use handfast_ik::{Bone, Role, Side, Skeleton, Trackers};

/// Before a calibration, feet this many metres under the floor show that it is not the sender's.
const BURIED: f32 = 0.3;

/// How far the trackers are raised, while they need to be.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ground(Option<f32>);

impl Ground {
    /// In metres. Under a head that `is_pinned`, a crouch is sent as feet that rise, so the body
    /// is put on its lowest point in every frame.
    pub fn lift(
        &mut self,
        trackers: &Trackers,
        body: &Skeleton,
        is_pinned: bool,
        is_calibrated: bool,
    ) -> f32 {
        let depth = clearance(trackers, body).map(|clearance| -clearance);
        let upright = || Some(body.rest(Bone::Head).y - trackers[Role::Head]?.position.y);
        self.0 = match depth {
            _ if is_pinned => depth.or(self.0).or_else(upright),
            Some(depth) => Some(depth).filter(|&depth| !is_calibrated && depth > BURIED),
            None => self.0.filter(|_| !is_calibrated),
        };
        self.0.unwrap_or(0.0)
    }
}

/// The height of the body's lowest point, if a foot is tracked.
fn clearance(trackers: &Trackers, body: &Skeleton) -> Option<f32> {
    let sole = |side: Side| {
        let foot = trackers[Role::foot(side)]?;
        let ball = (foot * body.offset(side.toes())).y - body.rest(side.toes()).y;
        Some(ball.min(foot.position.y - body.rest(side.foot()).y))
    };
    let soles = Side::BOTH.into_iter().filter_map(sole).reduce(f32::min)?;
    let others = [Role::LeftKnee, Role::RightKnee, Role::Hips, Role::Chest, Role::Head];
    let skin = |role: Role| {
        let radius = body.capsule(role.bone()).radius.min(0.7 * body.rest(role.bone()).y);
        Some(trackers[role]?.position.y - radius)
    };
    Some(others.into_iter().filter_map(skin).fold(soles, f32::min))
}
