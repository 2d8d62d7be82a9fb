//! Another player's body on this peer: their frames are decoded, buffered and played back.
//!
//! It knows nothing of links or messages.

mod curve;
mod delay;
mod playback;
mod playhead;
mod samples;

use handfast_ik::{Bone, Isometry, Pose, Skeleton};
use handfast_interaction::BasePose;

use self::playback::Playback;
pub use self::playhead::Playhead;
use crate::pace::Pace;
use crate::prediction::Follower;

/// Seconds for which a near stream's frame makes those of the far stream needless.
const NEAR_LASTS: f64 = 0.25;

#[derive(Debug)]
pub struct Replica {
    /// Decodes predicted poses.
    pub follower: Follower,
    pub playback: Playback,
    pub pose: BasePose,
    /// `None` while there is no pose to show.
    pub origin: Option<Isometry>,
    /// That of the last frame.
    pub pace: Pace,
    /// When the last frame came that was not from a far stream.
    near_at: f64,
}

impl Replica {
    pub fn new(skeleton: &Skeleton) -> Self {
        Self {
            follower: Follower::default(),
            playback: Playback::default(),
            pose: BasePose(Pose::rest(skeleton)),
            origin: None,
            pace: Pace::SLOWEST,
            near_at: f64::NEG_INFINITY,
        }
    }

    /// Whether a frame of this pace is wanted, in which case the next is expected at it too.
    pub fn takes_pace(&mut self, now: f64, pace: Pace, is_streamed: bool) -> bool {
        if !(is_streamed && pace == Pace::SLOWEST) {
            self.near_at = now;
        } else if now - self.near_at < NEAR_LASTS {
            return false;
        }
        self.pace = pace;
        true
    }

    /// Plays the body on to `now`. One that `rests` keeps its posture, and only goes with its hips.
    pub fn advance(&mut self, now: f64, skeleton: &Skeleton, rests: bool) {
        self.playback.advance(now);
        let pose = &mut self.pose.0;
        match self.playback.playhead() {
            Some(at) if rests && self.origin.is_some() && !at.has_cut => {
                pose.translate(at.hips() - pose[Bone::Hips].position);
            }
            at => self.origin = at.map(|at| at.value().place(skeleton, pose)),
        }
    }
}
