//! Bounds how long a player stays placed after letting go.
//!
//! The stages before it bring a body back by steps. What little they leave is blended out, so that
//! the player is exactly in their base pose after [`HOME_TIME`].

use handfast_ik::{Bone, smoothstep};

use super::ties::Ties;
use crate::per_player::PerPlayer;
use crate::poses::PlacedPoses;
use crate::snapshot::Snapshot;

/// In seconds since letting go.
const HOME_TIME: f32 = 1.85;
/// The last seconds of that, in which the blend runs.
const BLEND_TIME: f32 = 0.35;

/// How far each player is blended to their base pose, in blend times. It starts below zero.
#[derive(Debug, Default)]
pub(super) struct Homing(PerPlayer<f32>);

impl Homing {
    pub fn step(&mut self, snapshot: Snapshot, ties: &Ties, placed: &mut PlacedPoses) {
        const START: f32 = 1.0 - HOME_TIME / BLEND_TIME;
        self.0.align(snapshot);
        for (index, player) in snapshot.players.iter().enumerate() {
            let (progress, step) = (&mut self.0[index], snapshot.elapsed / BLEND_TIME);
            *progress = match ties.of(index) {
                [] => (*progress + step).min(1.0),
                // Taking hold again undoes a blend that is under way, without a jump.
                _ if (step..1.0).contains(progress) => *progress - step,
                _ => START,
            };
            if *progress >= 1.0 {
                placed.restore(index);
            } else if *progress > 0.0 && placed.is_moved(index) {
                let (pose, weight) = (placed.edit(snapshot, index), smoothstep(*progress));
                let hips = pose[Bone::Hips].position.lerp(player.pose[Bone::Hips].position, weight);
                for bone in Bone::ALL {
                    pose[bone].rotation =
                        pose[bone].rotation.lerp(player.pose[bone].rotation, weight);
                }
                pose[Bone::Hips].position = hips;
                pose.place_joints(player.skeleton);
            }
        }
    }
}
