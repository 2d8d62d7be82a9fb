//! A player's frames on their way from a packet to the replica.

use super::Link;
use super::reception::Tier;
use crate::pace::Pace;
use crate::wire::packet::{Frame, Update};
use crate::wire::pose::Rounded;
use crate::wire::{Corrupt, trail};

/// How a frame came.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub now: f64,
    /// On the sender's clock.
    pub time: f64,
    pub pace: Pace,
    pub is_streamed: bool,
}

impl Link {
    /// The pose in a packet, if it has a single one that can be read. Notes where the player is.
    pub fn read_pose(&mut self, now: f64, update: &Update) -> Result<Option<Rounded>, Corrupt> {
        let pose = match (update.frame, self.replica_mut()) {
            (Some((Frame::Pose(pose), Pace::FULL)), Some(replica)) => {
                replica.follower.read(now, update.stamp, pose)?
            }
            (Some((Frame::Pose(trail), Pace::TRAIL)), _) => {
                self.position = trail::end(trail.bytes)?.or(self.position);
                None
            }
            (Some((Frame::Pose(pose), _)), _) => pose.read(None)?,
            (Some((Frame::Absent, _)), _) => {
                self.position = None;
                None
            }
            (Some((Frame::Still, _)) | None, _) => None,
        };
        self.position = pose.as_ref().map(Rounded::hips).or(self.position);
        Ok(pose)
    }

    /// Buffers a frame, with the `pose` that was read from it, if the session `plays` bodies.
    pub fn take_frame(
        &mut self,
        Arrival { now, time, pace, is_streamed }: Arrival,
        frame: Frame,
        pose: Option<Rounded>,
        plays: bool,
    ) -> Result<(), Corrupt> {
        let (tier, leads) =
            (self.reception.tier, self.reception.takes_pace(now, pace, is_streamed));
        let Some(replica) = self.replica_mut().filter(|_| plays) else { return Ok(()) };
        match (frame, pose) {
            (Frame::Pose(trail), _) if pace == Pace::TRAIL => {
                replica.receive_trail(now, time, trail.bytes, tier, leads)?;
            }
            _ if !leads => {}
            (Frame::Absent, _) => replica.playback.withdraw(time),
            (Frame::Pose(_), None) => {}
            (_, pose) => replica.playback.receive(now, time, pace, pose),
        }
        Ok(())
    }

    /// Takes the trail in a greeting that was `sent` at this time.
    pub fn take_greeting_trail(
        &mut self,
        now: f64,
        sent: f64,
        bytes: &[u8],
        plays: bool,
    ) -> Result<(), Corrupt> {
        self.position = self.position.or(trail::end(bytes)?);
        let (tier, leads) =
            (self.reception.tier, self.reception.takes_pace(now, Pace::TRAIL, true));
        let Some(replica) = self.replica_mut().filter(|_| plays) else { return Ok(()) };
        replica.receive_trail(now, sent, bytes, tier.min(Tier::Region), leads)
    }
}
