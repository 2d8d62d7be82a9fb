//! Draws two offered palms together for a strike, and holds back the late copy of the other's.
//!
//! The palms meet at the viewer's own, or for an onlooker halfway, as far as both hands get there.

use glam::Vec3;
use handfast_ik::Reach;

use super::nudge::{Nudge, Nudges};
use crate::Target;
use crate::holds::Holds;
use crate::poses::PlacedPoses;
use crate::snapshot::{HandIndex, Snapshot};
use crate::targets::MAX_FREE_SHIFT;

/// The share of its reach that an arm uses, since the wrist is bent back.
const REACH: f32 = 0.97;

pub(super) fn step(snapshot: Snapshot, holds: &Holds, placed: &PlacedPoses, nudges: &mut Nudges) {
    let strikes = &holds.strikes;
    for hand in snapshot.hands().filter(|&hand| strikes.is_ready(hand)) {
        let offset = strikes.absorbed(snapshot, hand).unwrap_or_default();
        nudges.add(hand, Nudge { offset, ..Nudge::default() });
    }
    for (hands, closeness) in strikes.meetings(snapshot) {
        let bodies = hands.map(|hand| placed.get(snapshot, hand.player));
        let palms = [0, 1].map(|it| bodies[it].palm(hands[it].side));
        let share = 0.5 + 0.5 * (f32::from(bodies[1].is_viewer) - f32::from(bodies[0].is_viewer));
        let mut point = palms[0].position.lerp(palms[1].position, share);
        let reaches = [0, 1]
            .map(|it| Reach::towards(bodies[it].skeleton, &bodies[it], hands[it].side, point));
        for _ in 0..8 {
            let [first, second] = [0, 1].map(|it| {
                let (Reach { centre, radius }, palm) = (reaches[it], palms[it].position);
                let reached =
                    centre.move_towards(point, (REACH * radius).max(centre.distance(palm)));
                palm.move_towards(reached, MAX_FREE_SHIFT) - point
            });
            point += first + second;
        }
        let normals = palms.map(|palm| palm.rotation * Vec3::NEG_Y);
        let normal = normals[0].lerp(-normals[1], share).normalize_or(normals[0]);
        for (index, normal) in [normal, -normal].into_iter().enumerate() {
            let (hand, HandIndex { player, side }) = (hands[index], hands[1 - index]);
            // The viewer's hand waits until the last moment to see what is left for it to cover.
            let drawn = if bodies[index].is_viewer { closeness.powi(4) } else { closeness };
            let offset = (point - palms[index].position - nudges.offset(hand)) * drawn;
            let surface = Some(Target::hand(snapshot.players[player].id, side));
            nudges.add(hand, Nudge { offset, normal, weight: closeness, surface });
        }
    }
}
