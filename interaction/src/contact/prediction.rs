//! Walking hand in hand: a partner is drawn where their stick has probably taken them by now.
//!
//! The shift is at most [`Settings::longest_prediction`].

use glam::Vec3;
use handfast_ik::{Isometry, Spring};

use crate::holds::Holds;
use crate::per_player::PerPlayer;
use crate::poses::PlacedPoses;
use crate::targets::Targets;
use crate::{Magnet, Settings};

/// How far the prediction trails a change of pace, in seconds. A shorter lag makes a partner
/// lunge when they start and recoil when they stop.
const LAG: f32 = 0.3;

#[derive(Debug, Default)]
pub(super) struct Prediction {
    shifts: PerPlayer<Spring<Vec3>>,
    coupled: Vec<bool>,
}

impl Prediction {
    /// Moves the other players who hold, are held or carry something together.
    pub fn step(
        &mut self,
        targets: Targets,
        holds: &Holds,
        settings: &Settings,
        placed: &mut PlacedPoses,
    ) {
        let snapshot = targets.snapshot;
        self.shifts.align(snapshot);
        self.coupled.clear();
        self.coupled.resize(snapshot.players.len(), false);
        for grip in holds.grips().filter(|_| settings.magnet == Magnet::On) {
            let other = grip.target.player().or_else(|| {
                let mut others =
                    holds.grips().filter(|it| it.target == grip.target && it.player != grip.player);
                targets.is_movable(grip.target).then(|| others.next())?.map(|it| it.player)
            });
            for player in other.into_iter().flat_map(|other| [grip.player, other]) {
                snapshot.index_of(player).inspect(|&index| self.coupled[index] = true);
            }
        }
        for (index, player) in snapshot.players.iter().enumerate() {
            let travel = Some(player.velocity * player.delay)
                .filter(|it| it.is_finite() && self.coupled[index] && player.id != snapshot.viewer);
            let goal =
                travel.unwrap_or_default().clamp_length_max(settings.longest_prediction.max(0.0));
            let shift = &mut self.shifts[index];
            let arrived = goal == Vec3::ZERO && shift.value.length_squared() < 1e-8;
            if arrived || player.teleported || !player.visible {
                *shift = Spring::default();
            } else {
                let shift = shift.follow(goal, LAG, snapshot.elapsed);
                placed.edit(snapshot, index).transform(Isometry::at(shift));
            }
        }
    }
}
