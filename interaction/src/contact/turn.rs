//! Turns a placed holder towards a hand that they would otherwise reach for through their own chest.
//!
//! It minimises how much further across the body a hold is than in their base pose, and turns them
//! by at most [`WIDEST`].

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Spring, smoothstep};

use super::ties::{Tie, TieKind, Ties};
use crate::Settings;
use crate::per_player::PerPlayer;
use crate::poses::PlacedPoses;
use crate::snapshot::Snapshot;

/// In radians.
const WIDEST: f32 = 0.8;
/// How far past straight ahead an arm reaches across with ease, in radians.
const ACROSS: f32 = 0.4;
/// From this far round, in radians, the arm rather goes behind the back.
const BEHIND: f32 = 2.2;
/// How far the turn trails the hold, in seconds.
const TURN_LAG: f32 = 0.1;
/// In radians a second.
const FASTEST: f32 = 5.0;

#[derive(Debug, Default)]
pub(super) struct Turns {
    /// To the left, in radians.
    angles: PerPlayer<Spring<f32>>,
    /// Kept so that a frame allocates nothing.
    goals: Vec<f32>,
}

impl Turns {
    pub fn step(
        &mut self,
        snapshot: Snapshot,
        ties: &Ties,
        settings: &Settings,
        placed: &mut PlacedPoses,
    ) {
        self.angles.align(snapshot);
        // Every goal is found before anyone turns, so that the order of players changes nothing.
        self.goals.clear();
        self.goals.resize(snapshot.players.len(), 0.0);
        for tie in ties.all().iter().filter(|_| settings.longest_placement > 0.0) {
            self.goals[tie.hand.player] += turn_for(snapshot, placed, tie);
        }
        for (index, player) in snapshot.players.iter().enumerate() {
            let (goal, angle) = (self.goals[index].clamp(-WIDEST, WIDEST), &mut self.angles[index]);
            if goal == 0.0 && angle.value.abs() < 1e-4 || player.teleported || !player.visible {
                *angle = Spring::default();
                continue;
            }
            let next =
                goal.clamp(angle.value - FASTEST * TURN_LAG, angle.value + FASTEST * TURN_LAG);
            let turn = Quat::from_rotation_y(angle.follow(next, TURN_LAG, snapshot.elapsed));
            let pose = placed.edit(snapshot, index);
            let pivot = pose[Bone::Hips].position;
            pose.transform(Isometry::new(pivot - turn * pivot, turn));
        }
    }

    /// How far a player is turned to the left, in radians.
    pub fn angle(&self, player: usize) -> f32 {
        self.angles[player].value
    }
}

/// The turn that one hold asks for.
fn turn_for(snapshot: Snapshot, placed: &PlacedPoses, &Tie { hand, partner, kind }: &Tie) -> f32 {
    let (body, theirs) = (placed.get(snapshot, hand.player), placed.get(snapshot, partner));
    let palm = body.palm(hand.side).position;
    let hold = match kind {
        _ if body.is_viewer => return 0.0,
        TieKind::Mutual(other) if theirs.is_viewer => theirs.palm(other.side).position,
        TieKind::Mutual(other) => theirs.palm(other.side).position.midpoint(palm),
        TieKind::OnBody(bone, spot) => theirs[bone] * spot,
        TieKind::Carrying(..) => return 0.0,
    };
    let chest = body[Bone::UpperChest];
    let across = |point: Vec3| {
        let point = chest.local(point);
        (-hand.side.sign() * point.x).atan2(point.z)
    };
    let angle = across(hold);
    if angle <= ACROSS {
        return 0.0;
    }
    let excess = (angle - across(palm).max(ACROSS)).max(0.0);
    let is_in_front = smoothstep((BEHIND - angle) / 0.5 + 1.0);
    // An arm passes over the head.
    let head = body[Bone::Head].position.y;
    let is_low = smoothstep((head - hold.y) / (head - chest.position.y).max(1e-3) + 1.0);
    -hand.side.sign() * excess * is_in_front * is_low
}
