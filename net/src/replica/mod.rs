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
use crate::link::reception::Tier;
use crate::pace::Pace;
use crate::prediction::Follower;
use crate::wire::{Corrupt, trail};

/// Seconds by which a trail may come later than its interval suggests.
const TRAIL_SLACK: f64 = 0.1;

/// What every frame reads lies together here, and the rest is boxed.
#[derive(Debug)]
pub struct Replica {
    /// Decodes predicted poses.
    pub follower: Box<Follower>,
    pub playback: Playback,
    pub pose: BasePose,
    /// `None` while there is no pose to show.
    pub origin: Option<Isometry>,
    /// Until when the next trail is awaited, which bridges the gap to a far stream that has begun.
    bridged_at: f64,
}

impl Replica {
    pub fn new(skeleton: &Skeleton) -> Self {
        Self {
            follower: Box::default(),
            playback: Playback::default(),
            pose: BasePose(Pose::rest(skeleton)),
            origin: None,
            bridged_at: f64::NEG_INFINITY,
        }
    }

    /// Takes what is of use at this `tier` from a trail that was `sent` at this time. It `leads` if
    /// no finer stream is coming.
    pub fn receive_trail(
        &mut self,
        now: f64,
        sent: f64,
        bytes: &[u8],
        tier: Tier,
        leads: bool,
    ) -> Result<(), Corrupt> {
        let is_shown = self.playback.playhead().is_some();
        let wanted = match tier {
            Tier::Far if is_shown && now < self.bridged_at => trail::POSES,
            // Kept in case the finer stream is given up before it has begun.
            Tier::Near | Tier::Far if !is_shown && leads => trail::POSES,
            Tier::Near | Tier::Far => return Ok(()),
            Tier::Region => trail::POSES,
            // A body that danced for two seconds in six, and then jumped, would catch the eye.
            Tier::Room => 1,
        };
        if leads && (is_shown || tier > Tier::Far) {
            self.bridged_at = now + Pace::TRAIL.interval() + TRAIL_SLACK;
        }
        self.playback.receive_trail(now, leads.then_some(sent), trail::read(bytes, sent, wanted)?);
        Ok(())
    }

    /// Their stream is about to begin or end.
    pub fn change_stream(&mut self) {
        // The gap that this makes is no fault of the path.
        *self.follower = Follower::default();
        if self.playback.playhead().is_none() {
            self.bridged_at = f64::NEG_INFINITY;
        }
    }

    /// Plays the body on to `now`. One that `rests` keeps its posture, and only goes with its hips.
    pub fn advance(&mut self, now: f64, skeleton: &Skeleton, tier: Tier, rests: bool) {
        let awaited = match tier {
            Tier::Near => Pace::FULL,
            Tier::Far if now >= self.bridged_at => Pace::SLOWEST,
            _ => Pace::TRAIL,
        };
        self.playback.advance(now, awaited);
        let pose = &mut self.pose.0;
        match self.playback.playhead() {
            Some(at) if rests && self.origin.is_some() && !at.has_cut => {
                pose.translate(at.hips() - pose[Bone::Hips].position);
            }
            at => self.origin = at.map(|at| at.value().place(skeleton, pose)),
        }
    }
}
