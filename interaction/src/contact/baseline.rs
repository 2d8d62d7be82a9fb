//! The method of Haï~'s article, kept as the baseline that the contact solve is measured against.

use std::f32::consts::PI;

use glam::{Quat, Vec3};
use handfast_ik::{Isometry, Pose, Side, Skeleton, TwoBone};

use super::attachment::{ArmInput, BLEND_TIME};
use super::blend::{Aim, Blends};
use crate::per_player::PerHand;
use crate::poses::ShownPoses;

/// How fast a hand turns to and from its spot, in radians a second.
const TURN_SPEED: f32 = 2.0 * PI / BLEND_TIME;

/// How far each hand is turned from its placed pose.
#[derive(Debug, Default)]
pub(super) struct Baseline(PerHand<Quat>);

impl Baseline {
    /// Solves player by player, in the same order on every screen, applying each pose at once.
    pub fn step(&mut self, input: ArmInput, blends: &mut Blends, shown: &mut ShownPoses) {
        let elapsed = input.snapshot.elapsed;
        self.0.align(input.snapshot);
        for hand in input.snapshot.hands() {
            let (attachment, turn) = (input.attachments.get(hand), &mut self.0[hand]);
            if attachment.is_none() && !blends.is_running(hand) {
                continue;
            }
            let body = input.body(hand.player);
            let rest = body.palm(hand.side);
            let pull = attachment.and_then(|it| Some((input.locate(it, shown)?, it.weight())));
            let goal = pull.map(|(spot, weight)| Aim {
                palm: rest.position.lerp(spot.position, weight),
                weight,
            });
            let aim = blends.aim(hand, body, goal);
            blends.record(hand, body, aim, elapsed);

            let rotation = pull
                .map_or(rest.rotation, |(spot, _)| rest.rotation.slerp(spot.rotation, aim.weight));
            *turn = (turn
                .rotate_towards(rest.rotation.conjugate() * rotation, TURN_SPEED * elapsed))
            .normalize();
            let palm = Isometry::new(aim.palm, rest.rotation * *turn);
            place_hand(body.skeleton, shown.edit(hand.player), hand.side, palm);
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
    // A host's pose may have two joints in one place.
    let arc = |from: Vec3, to: Vec3| match (from.try_normalize(), to.try_normalize()) {
        (Some(from), Some(to)) => Quat::from_rotation_arc(from, to),
        _ => Quat::IDENTITY,
    };
    let swing = arc(elbow - shoulder, solution.middle - shoulder);
    let bend = arc(swing * (wrist - elbow), solution.tip - solution.middle) * swing;
    pose[upper].rotation = (swing * pose[upper].rotation).normalize();
    pose[lower].rotation = (bend * pose[lower].rotation).normalize();
    pose[side.hand()].rotation = palm.rotation;
    pose.place_joints(skeleton);
}
