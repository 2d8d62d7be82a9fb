//! A holder whose partner's hand is too low for them crouches and bends at the hips.
//!
//! It lowers the shoulder by the least that brings the hold within reach, up to [`DEEPEST`]. The
//! feet are put back by the footwork.

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Pose, Reach, Side, Skeleton, Spring};

use super::ties::{Tie, TieKind, Ties};
use crate::Settings;
use crate::per_player::PerPlayer;
use crate::poses::PlacedPoses;
use crate::snapshot::{HandIndex, Snapshot};

/// The most by which the hips sink, in leg lengths.
const DEEPEST: f32 = 0.45;
/// How far below the shoulder a hold is comfortable, in reaches.
const LOWEST_HOLD: f32 = 0.85;
/// How far the trunk bends for each leg length that the hips sink, in radians.
const BEND: f32 = 1.3;
/// How far the hips go back to balance that, as a share of how far they sink.
const BALANCE: f32 = 0.3;
/// In seconds. Rising is slower, so that a dancer does not bob with every move of a hand.
const SINKING_LAG: f32 = 0.15;
const RISING_LAG: f32 = 0.25;
/// In leg lengths a second.
const FASTEST: f32 = 1.2;

#[derive(Debug, Default)]
pub(super) struct Stoops {
    /// How far each player's hips have sunk, in metres.
    depths: PerPlayer<Spring<f32>>,
}

impl Stoops {
    pub fn step(
        &mut self,
        snapshot: Snapshot,
        ties: &Ties,
        settings: &Settings,
        placed: &mut PlacedPoses,
    ) {
        self.depths.align(snapshot);
        for (index, player) in snapshot.players.iter().enumerate() {
            let may_stoop = player.id != snapshot.viewer && settings.longest_placement > 0.0;
            let needs = ties.of(index).iter().filter(|_| may_stoop).map(|it| need(snapshot, it));
            let (need, depth) = (needs.fold(0.0, f32::max), &mut self.depths[index]);
            if need == 0.0 && depth.value < 1e-4 || player.teleported || !player.visible {
                *depth = Spring::default();
                continue;
            }
            let leg = player.skeleton.leg_length(Side::Left);
            let lag = if need > depth.value { SINKING_LAG } else { RISING_LAG };
            let step = FASTEST * leg * lag;
            let goal = need.min(DEEPEST * leg).clamp(depth.value - step, depth.value + step);
            let depth = depth.follow(goal, lag, snapshot.elapsed).max(0.0);
            stoop(player.skeleton, depth, placed.edit(snapshot, index));
        }
    }
}

/// How many metres too high the shoulder is for one hold.
fn need(snapshot: Snapshot, &Tie { hand, partner, kind }: &Tie) -> f32 {
    let arm = |HandIndex { player, side }| {
        let player = &snapshot.players[player];
        let (shoulder, palm) = (player.pose[side.upper_arm()].position, player.palm(side).position);
        (shoulder.y, palm.y, Reach::radius(player.skeleton, side))
    };
    let (shoulder, palm, reach) = arm(hand);
    let hold = match kind {
        TieKind::OnBody(bone, spot) => (snapshot.players[partner].pose[bone] * spot).y,
        // The partner lifts their hand as far as is comfortable, also if it is the viewer's.
        TieKind::Mutual(other) => {
            let (shoulder, palm, reach) = arm(other);
            let is_viewer = snapshot.players[partner].id == snapshot.viewer;
            if is_viewer { palm } else { palm.max(shoulder + 0.5 * reach) }
        }
        // An object tilts instead.
        TieKind::Carrying(..) => return 0.0,
    };
    ((shoulder - LOWEST_HOLD * reach).min(palm) - hold).max(0.0)
}

/// Sinks the hips by `depth` metres and bends the trunk. The head keeps looking where it did.
fn stoop(skeleton: &Skeleton, depth: f32, pose: &mut Pose) {
    let hips = pose[Bone::Hips];
    let forwards = (hips.rotation * Vec3::Z).with_y(0.0);
    let angle = BEND * depth / skeleton.leg_length(Side::Left);
    let turn = Quat::from_scaled_axis(Vec3::Y.cross(forwards) * angle);
    let to = hips.position - (Vec3::Y + forwards * BALANCE) * depth;
    let (bend, gaze) = (Isometry::new(to - turn * hips.position, turn), pose[Bone::Head].rotation);
    for &bone in &Bone::ALL[..=Bone::RightHand as usize] {
        pose[bone] = bend * pose[bone];
    }
    pose[Bone::Head].rotation = gaze;
    for &bone in &Bone::ALL[Bone::LeftUpperLeg as usize..] {
        pose[bone].position += to - hips.position;
    }
}
