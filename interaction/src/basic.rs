//! The method of Haï~'s article, kept as the baseline that the contact solve is measured against.

use glam::{Quat, Vec3};
use handfast_ik::{Isometry, Pose, Side, Skeleton, TwoBone};

use crate::Interaction;

impl Interaction {
    /// Solves player by player, in the same order on every screen, applying each pose at once.
    pub(crate) fn solve_basic(&mut self) {
        for &at in &self.arms {
            let base = self.bodies.all[at.body].base_palm(at.side);
            let palm = self.bodies[at].link.as_ref().and_then(|link| {
                Some(base.lerp(self.scene().locate(link.target, link.spot)?, link.weight()))
            });
            let body = &mut self.bodies.all[at.body];
            if let Some(palm) = palm {
                place_hand(&body.skeleton, &mut body.shown.0, at.side, palm);
            }
            body.hands[at.side].fade.apply(&body.skeleton, &body.base, &mut body.shown.0, at.side);
        }
    }
}

/// Two bones, with the elbow towards where it was, and the hand turned as asked.
fn place_hand(skeleton: &Skeleton, pose: &mut Pose, side: Side, palm: Isometry) {
    let (upper, lower) = (side.upper_arm(), side.lower_arm());
    let [shoulder, elbow, wrist] = [upper, lower, side.hand()].map(|bone| pose[bone].position);
    let solution = TwoBone {
        root: shoulder,
        target: palm * -skeleton.hand(side).palm,
        pole: elbow - shoulder.midpoint(wrist),
        upper: skeleton.length(upper),
        lower: skeleton.length(lower),
    }
    .solve();
    let arc = |from: Vec3, to: Vec3| Quat::from_rotation_arc(from.normalize(), to.normalize());
    let swing = arc(elbow - shoulder, solution.middle - shoulder);
    let bend = arc(swing * (wrist - elbow), solution.tip - solution.middle) * swing;
    pose[upper].rotation = (swing * pose[upper].rotation).normalize();
    pose[lower].rotation = (bend * pose[lower].rotation).normalize();
    pose[side.hand()].rotation = palm.rotation;
    pose.place_joints(skeleton);
}
