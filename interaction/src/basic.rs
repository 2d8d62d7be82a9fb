//! The method of Haï~'s article, kept as the baseline that the contact solve is measured against.

use std::f32::consts::PI;

use glam::{Quat, Vec3};
use handfast_ik::{Isometry, Pose, Side, Skeleton, TwoBone};

use crate::Interaction;
use crate::contact::Memory;
use crate::fade::{Aim, BLEND};

/// How fast a hand turns to and from its placement, in radians a second.
const TURN_SPEED: f32 = 2.0 * PI / BLEND;

impl Interaction {
    /// Solves player by player, in the same order on every screen, applying each pose at once.
    pub(crate) fn solve_basic(&mut self, elapsed: f32) {
        for &at in &self.arms {
            let (body, hand) = (&self.bodies.all[at.body], &self.bodies[at]);
            let base = body.base_palm(at.side);
            let pull = hand.link.as_ref().and_then(|link| {
                Some((self.scene().locate(link.target, link.spot)?, link.weight()))
            });
            let goal = pull.map(|(spot, weight)| Aim {
                palm: base.position.lerp(spot.position, weight),
                weight,
            });
            let aim = hand.memory.fade.aim(body, at.side, goal);
            let fade = hand.memory.fade.record(body, at.side, aim, elapsed);
            let rotation = pull
                .map_or(base.rotation, |(spot, _)| base.rotation.slerp(spot.rotation, aim.weight));
            let turn = hand
                .basic_turn
                .rotate_towards(base.rotation.conjugate() * rotation, TURN_SPEED * elapsed)
                .normalize();

            let body = &mut self.bodies.all[at.body];
            place_hand(
                &body.skeleton,
                &mut body.shown.0,
                at.side,
                Isometry::new(aim.palm, base.rotation * turn),
            );
            let hand = &mut body.hands[at.side];
            (hand.memory, hand.basic_turn) = (Memory::default(), turn);
            hand.memory.fade = fade;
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
