use glam::Vec3;
use handfast_ik::{BodySettings, BodySolver, Fingers, Isometry, Pose, Skeleton};
use handfast_interaction::BasePose;
use handfast_tracking::GlitchGuard;

use super::{Body, Input, Peer};

/// The origin turning by more radians than this in one frame is a snap turn, which feet follow.
const SNAP_TURN: f32 = 0.2;

/// Turns the local player's input into their base pose.
pub(super) struct OwnBody {
    pub solver: BodySolver,
    guard: Option<GlitchGuard>,
    pose: BasePose,
    present: bool,
    origin: Isometry,
    /// Of the origin, in metres a second.
    velocity: Vec3,
    /// When it was last updated.
    time: Option<f64>,
}

impl OwnBody {
    pub fn new(skeleton: &Skeleton, settings: BodySettings) -> Self {
        let pose = BasePose(Pose::rest(skeleton));
        Self {
            solver: BodySolver::new(settings),
            guard: Some(GlitchGuard::default()),
            pose,
            present: false,
            origin: Isometry::IDENTITY,
            velocity: Vec3::ZERO,
            time: None,
        }
    }

    /// An origin or a pose that is not finite is passed over, and the last valid one stays.
    pub fn update(&mut self, now: f64, input: &Input, skeleton: &Skeleton) {
        let elapsed = self.time.replace(now).map_or(0.0, |last| (now - last).max(0.0) as f32);
        let origin = input.origin.checked().unwrap_or(self.origin);
        let before = std::mem::replace(&mut self.origin, origin);
        let jumped = input.teleport || origin.rotation.angle_between(before.rotation) > SNAP_TURN;
        if !jumped && elapsed > 0.0 {
            self.velocity = (origin.position - before.position) / elapsed;
        }
        let is_tracked = matches!(input.body, Body::Trackers(_));
        if let Some(guard) = self.guard.as_mut().filter(|_| input.teleport || !is_tracked) {
            *guard = GlitchGuard::default();
        }
        let pose = &mut self.pose.0;
        match &input.body {
            Body::Absent => {
                self.present = false;
                return self.solver.reset();
            }
            Body::Pose(ready) if !ready.is_finite() => return,
            Body::Pose(ready) => {
                pose.clone_from(ready);
                pose.transform(origin);
                self.solver.reset();
            }
            Body::Trackers(trackers) => {
                if jumped {
                    self.solver.carry(origin * before.inverse());
                }
                let screened = self.guard.as_mut().map(|it| it.screen(skeleton, trackers, elapsed));
                let trackers = screened.as_ref().unwrap_or(trackers);
                self.solver.solve_at(origin, skeleton, trackers, elapsed, pose);
                pose.fingers = [Fingers::RELAXED; 2];
            }
        }
        let is_finite =
            |fingers: &[Fingers; 2]| fingers.iter().flat_map(|hand| hand.curl).all(f32::is_finite);
        pose.fingers = input.fingers.filter(is_finite).unwrap_or(pose.fingers);
        self.present = true;
    }

    pub fn pose(&self) -> Option<&BasePose> {
        self.present.then_some(&self.pose)
    }

    pub fn velocity(&self) -> Vec3 {
        self.velocity
    }

    pub fn origin(&self) -> Isometry {
        self.origin
    }
}

impl Peer {
    /// Whether trackers pass through a [`GlitchGuard`], as they do at first. Switch it off for
    /// trackers that a mouse or a script moves faster than a body can.
    pub fn set_glitch_guard(&mut self, is_on: bool) {
        self.body.guard = is_on.then(|| self.body.guard.take().unwrap_or_default());
    }
}

#[cfg(test)]
mod tests {
    use handfast_ik::{Bone, Trackers};

    use super::*;

    #[test]
    fn feet_stay_on_the_floor_after_a_teleport_to_another_height() {
        let skeleton = Skeleton::mannequin();
        let mut body = OwnBody::new(&skeleton, BodySettings::default());
        let mut input = Input::trackers(Trackers::on(&Pose::rest(&skeleton), 3));
        for frame in 0..90 {
            input.teleport = frame == 30;
            input.origin.position.y = if frame < 30 { 0.0 } else { 0.5 };
            body.update(f64::from(frame) / 90.0, &input, &skeleton);
        }
        let lift = body.pose[Bone::LeftFoot].position.y - skeleton.rest(Bone::LeftFoot).y;
        assert!((lift - 0.5).abs() < 0.01, "{lift}");
    }
}
