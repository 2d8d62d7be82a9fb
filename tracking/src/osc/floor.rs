//! Finds the floor under a whole pose. Senders stand their models at any height, and some hold
//! the hips still and lift the feet for a crouch.

use glam::Vec3;
use handfast_ik::{Bone, Pose, Side, smoothstep};

/// Hips that have never risen or sunk by this many leg lengths are held still by the sender.
const ANCHORED: f32 = 0.05;
/// Nobody stays in the air for longer, in seconds. The floor then rises by the second, in leg lengths a second.
const LONGEST_JUMP: f64 = 1.0;
const SETTLING: f32 = 0.3;
/// A floor this near ours, in leg lengths, is ours. Beyond the second it is not at all.
const OURS: [f32; 2] = [0.018, 0.036];

/// Heights are those of [`lowest`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Floor(Option<Known>);

#[derive(Clone, Copy, Debug)]
struct Known {
    leg: f32,
    height: f32,
    /// The lowest and highest that the hips have been.
    hips: [f32; 2],
    /// When it was last observed, and last stood on.
    seen: f64,
    touched: f64,
}

impl Floor {
    pub fn observe(&mut self, now: f64, pose: &Pose, leg: f32) {
        let (low, hips) = (lowest(pose, leg), pose[Bone::Hips].position.y / leg);
        // Another model, or the first datagram with legs in it.
        self.0.take_if(|known| (known.leg - leg).abs() > 0.001);
        let it = self.0.get_or_insert(Known {
            leg,
            height: low,
            hips: [hips; 2],
            seen: now,
            touched: now,
        });
        let elapsed = (now - std::mem::replace(&mut it.seen, now)) as f32;
        it.hips = [it.hips[0].min(hips), it.hips[1].max(hips)];
        if it.is_anchored() {
            it.height = low;
        } else if now - it.touched > LONGEST_JUMP {
            it.height += SETTLING * elapsed;
        }
        it.height = it.height.min(low);
        if low - it.height < OURS[0] {
            it.touched = now;
        }
    }

    /// How high `pose` belongs on a body whose `ankle` stands at this height.
    pub fn height(&self, pose: &Pose, leg: f32, ankle: f32) -> f32 {
        let low = lowest(pose, leg);
        let floor = self.0.filter(|it| !it.is_anchored()).map_or(low, |it| it.height.min(low));
        let off = floor - ankle;
        low - off * smoothstep((off.abs() - OURS[0]) / (OURS[1] - OURS[0]))
    }
}

impl Known {
    fn is_anchored(&self) -> bool {
        self.hips[1] - self.hips[0] < ANCHORED
    }
}

/// The height of the lowest point that a body can rest on, in lengths of its `leg`. For a foot
/// that stands flat it is the ankle's.
pub(super) fn lowest(pose: &Pose, leg: f32) -> f32 {
    let foot = |side: Side| {
        let (ankle, toes) = (pose[side.foot()], pose[side.toes()].position);
        let flat_drop = ankle.local(toes).dot(Vec3::NEG_Y);
        ankle.position.y.min(toes.y + flat_drop)
    };
    let knees = Side::BOTH.map(|side| pose[side.lower_leg()].position.y + 0.03 * leg);
    let trunk = [Bone::Hips, Bone::Head].map(|bone| pose[bone].position.y - 0.04 * leg);
    Side::BOTH.map(foot).into_iter().chain(knees).chain(trunk).fold(f32::MAX, f32::min) / leg
}
