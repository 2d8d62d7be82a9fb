//! The input of one frame, which no stage can change.

use glam::Vec3;
use handfast_ik::{Isometry, Side, Skeleton};

use crate::by_id::Hints;
use crate::per_player::Seats;
use crate::{BasePose, PlayerId, Settings};

/// One player in one frame, the local one included. Start from [`Player::new`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Player<'a> {
    /// Who it is.
    pub id: PlayerId,
    /// Their body.
    pub skeleton: &'a Skeleton,
    /// Their pose as tracked, or as played back from the network.
    pub pose: &'a BasePose,
    /// Whether they are drawn. Holds by and on a hidden player last, but are not solved.
    pub visible: bool,
    /// When `pose` was taken, on that player's own clock. If it is known, their grabs wait for
    /// the pose that they were made in.
    pub time: Option<f64>,
    /// Of their tracking origin, in metres a second: movement by stick, not by walking in the room.
    pub velocity: Vec3,
    /// How old `pose` is, in seconds: latency and buffering together.
    pub delay: f32,
    /// Whether `pose` is the first after a teleport. A snap turn is not one.
    pub teleported: bool,
}

impl<'a> Player<'a> {
    /// A visible player whose tracking origin stands still.
    pub fn new(id: PlayerId, skeleton: &'a Skeleton, pose: &'a BasePose) -> Self {
        Self {
            id,
            skeleton,
            pose,
            visible: true,
            time: None,
            velocity: Vec3::ZERO,
            delay: 0.0,
            teleported: false,
        }
    }

    /// How far their stick has probably taken them since `pose`.
    pub(crate) fn predicted_travel(&self, settings: &Settings) -> Vec3 {
        let travel = Some(self.velocity * self.delay).filter(|it| it.is_finite());
        travel.unwrap_or_default().clamp_length_max(settings.longest_prediction.max(0.0))
    }

    /// A palm of the base pose, in world space.
    pub(crate) fn palm(&self, side: Side) -> Isometry {
        self.pose.palm(self.skeleton, side)
    }
}

/// Everyone who is in this frame, or one [cohort](crate::schedule) of them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Snapshot<'a> {
    /// In order of id, so that no result depends on the order in which a host lists them.
    pub players: &'a [Player<'a>],
    /// For finding them.
    pub hints: &'a Hints,
    pub seats: Seats<'a>,
    /// The whole room, in the same order.
    pub room: &'a [Player<'a>],
    /// The viewer's head.
    pub eye: Option<Vec3>,
    /// Whose screen this is. A spectator is not among the `players`.
    pub viewer: PlayerId,
    /// Seconds on the viewer's clock.
    pub now: f64,
    /// Seconds since these players were last posed.
    pub elapsed: f32,
}

/// One hand of a [`Snapshot`]. It is valid for that frame only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HandIndex {
    pub player: usize,
    pub side: Side,
}

impl<'a> Snapshot<'a> {
    #[inline]
    pub fn index_of(self, id: PlayerId) -> Option<usize> {
        self.hints.find(self.players, id, |player| player.id).ok()
    }

    #[inline]
    pub fn get(self, id: PlayerId) -> Option<&'a Player<'a>> {
        self.index_of(id).map(|index| &self.players[index])
    }

    /// Anyone in the room, of this cohort or not.
    pub fn in_room(self, id: PlayerId) -> Option<&'a Player<'a>> {
        self.room.binary_search_by_key(&id, |player| player.id).ok().map(|index| &self.room[index])
    }

    pub fn hands(self) -> impl Iterator<Item = HandIndex> + use<> {
        (0..self.players.len()).flat_map(|player| Side::BOTH.map(|side| HandIndex { player, side }))
    }
}
