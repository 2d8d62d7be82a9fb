//! Leading by the hand: how far the viewer's tracking origin should follow a partner whom they hold.
//!
//! It minimises how far the partner's real hand is beyond the viewer's reach, on the floor and at no
//! more than [`Settings::pull_speed`].

use glam::Vec3;
use handfast_ik::{Reach, Spring};

use super::ties::{TieKind, Ties};
use crate::Settings;
use crate::snapshot::Snapshot;

/// The share of the viewer's reach within which a partner does not pull.
const SLACK: f32 = 0.9;
/// The share of the way beyond it that is made up in a second.
const GAIN: f32 = 3.0;
/// How far the speed trails the pull, in seconds. A sudden start would be sickening.
const LAG: f32 = 0.15;

#[derive(Debug, Default)]
pub(super) struct Pull {
    velocity: Spring<Vec3>,
    /// How far the origin is to move before the next frame.
    pub shift: Option<Vec3>,
}

impl Pull {
    pub fn step(&mut self, snapshot: Snapshot, ties: &Ties, settings: &Settings) {
        let viewer = snapshot.index_of(snapshot.viewer).filter(|_| settings.pull_speed > 0.0);
        let pulls = viewer.into_iter().flat_map(|it| ties.of(it)).filter_map(|tie| {
            let (me, partner) =
                (&snapshot.players[tie.hand.player], &snapshot.players[tie.partner]);
            let hold = match tie.kind {
                TieKind::Mutual(other) => partner.palm(other.side).position,
                TieKind::OnBody(bone, spot) => partner.pose[bone] * spot,
                TieKind::Carrying(..) => return None,
            };
            let shoulder = me.pose[tie.hand.side.upper_arm()].position;
            let away = (hold + partner.predicted_travel(settings) - shoulder).with_y(0.0);
            Some(away - away.clamp_length_max(SLACK * Reach::radius(me.skeleton, tie.hand.side)))
        });
        let (sum, count) =
            pulls.fold((Vec3::ZERO, 0.0), |(sum, count), it| (sum + it, count + 1.0));
        if count == 0.0 {
            *self = Self::default();
            return;
        }
        let wanted = (sum * GAIN / count).clamp_length_max(settings.pull_speed);
        let velocity = self.velocity.follow(wanted, LAG, snapshot.elapsed);
        self.shift = Some(velocity.clamp_length_max(settings.pull_speed) * snapshot.elapsed);
    }
}
