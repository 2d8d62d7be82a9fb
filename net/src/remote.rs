use std::sync::Arc;

use glam::Vec3;
use handfast_ik::{Isometry, Side, Skeleton};
use handfast_interaction::{BasePose, HoldState, Permissions, PlayerId};

use crate::link::reception::Tier;
use crate::link::transfer::Fetch;
use crate::link::{Link, Liveness, Presence};
use crate::pace::Pace;
use crate::replica::{Playhead, Replica};
use crate::{AvatarOffer, Expressions, Profile, Statistics};

/// Seconds by which the hold of someone who is played from trails may be ahead of their pose.
const HOLD_LEAD: f64 = 0.4;

/// Another player, as of the session's last [`advance`](crate::Session::advance).
#[derive(Clone, Copy, Debug)]
pub struct Remote<'a> {
    link: &'a Link,
    presence: &'a Presence,
}

impl<'a> Remote<'a> {
    pub(crate) fn of(link: &'a Link) -> Option<Self> {
        link.presence.as_ref().map(|presence| Self { link, presence })
    }

    fn replica(self) -> Option<&'a Replica> {
        self.presence.replica.as_deref().filter(|_| !self.presence.is_hidden())
    }

    fn playhead(self) -> Option<&'a Playhead> {
        self.replica()?.playback.playhead()
    }

    /// Who they are.
    pub fn id(self) -> PlayerId {
        self.link.id
    }

    /// Their name, skeleton and avatar.
    pub fn profile(self) -> &'a Profile {
        &self.presence.profile
    }

    /// Whether they are a distant player of a relayed crowd, with whom no greetings have passed.
    /// Their profile then has their name, no avatar, and the mannequin's skeleton at their size.
    /// [`ProfileChanged`](crate::Event::ProfileChanged) tells when that ends.
    pub fn is_stranger(self) -> bool {
        self.presence.stranger.is_some()
    }

    /// Who in the room may touch them where.
    pub fn permissions(self) -> &'a Permissions {
        &self.presence.permissions
    }

    /// The skeleton of their [`pose`](Self::pose).
    pub fn skeleton(self) -> &'a Skeleton {
        &self.presence.profile.skeleton
    }

    /// Their body as it is played back. `None` for a spectator, for a player who has blocked us,
    /// and until a pose is due.
    pub fn pose(self) -> Option<&'a BasePose> {
        let replica = self.replica()?;
        replica.playback.playhead().and(replica.origin).map(|_| &replica.pose)
    }

    /// The time of that pose on their own clock, in seconds.
    pub fn time(self) -> Option<f64> {
        self.playhead().map(|at| at.time)
    }

    /// Their tracking space at that time, to within a centimetre.
    pub fn origin(self) -> Isometry {
        self.playhead().and(self.replica()).and_then(|it| it.origin).unwrap_or_default()
    }

    /// How fast it was moving, in metres a second. Zero once the body has frozen for lack of news.
    pub fn origin_velocity(self) -> Vec3 {
        self.playhead().filter(|at| !at.is_frozen()).map_or(Vec3::ZERO, |at| at.context.velocity)
    }

    /// Whether the pose has just cut to another place. True for one advance.
    pub fn teleported(self) -> bool {
        self.playhead().is_some_and(|at| at.has_cut)
    }

    /// Their face in that pose.
    pub fn expressions(self) -> Expressions {
        self.playhead().map(|at| at.context.face.expressions()).unwrap_or_default()
    }

    /// The bytes that they published with that pose.
    pub fn payload(self) -> &'a [u8] {
        self.playhead().map_or(&[], |at| &at.context.payload)
    }

    /// The newest hold of one hand, which may be ahead of the pose: compare its time with
    /// [`time`](Self::time). In a crowd, one that is seconds ahead waits until it is due or
    /// replaced. `None` if it has never changed, and while they are lost.
    pub fn hold(self, side: Side) -> Option<HoldState> {
        let is_due = |state: &HoldState| {
            self.link.reception.pace < Pace::TRAIL || self.time() > Some(state.time - HOLD_LEAD)
        };
        let hold = self.link.holds.theirs[side].filter(is_due).or(self.link.holds.earlier[side]);
        hold.filter(|_| !self.is_lost() && !self.presence.is_hidden())
    }

    /// How many seconds ago they did what is now played: half the round trip, and the buffer.
    /// Delay their voice to this. A stranger's round trip is not known, and is left out.
    pub fn delay(self) -> f64 {
        let Statistics { round_trip, buffer, .. } = self.statistics();
        round_trip.unwrap_or(0.0) / 2.0 + buffer
    }

    /// The seconds between the packets that are expected of them: up to 6, far off in a crowd.
    pub fn packet_interval(self) -> f64 {
        self.link.reception.interval()
    }

    /// Whether they are so far off in a relayed crowd that they are played from trails, seconds late.
    pub fn is_on_trails(self) -> bool {
        self.packet_interval() >= Pace::TRAIL.interval()
    }

    /// Whether nothing has come for 0.5 s or five expected packets, whichever is longer.
    pub fn is_silent(self) -> bool {
        self.presence.liveness >= Liveness::Silent
    }

    /// Whether nothing has come for 2 s, two round trips or six expected packets, whichever is longest.
    pub fn is_lost(self) -> bool {
        self.link.is_lost()
    }

    /// While their avatar is being fetched, the share that has arrived, from 0 to 1.
    pub fn avatar_progress(self) -> Option<f32> {
        let size = self.presence.profile.avatar.as_ref()?.size()?;
        let Fetch::Downloading(download) = &self.presence.fetch else { return None };
        Some(download.received() as f32 / size.max(1) as f32)
    }

    /// Their avatar while it waits for an [answer](crate::Session::answer_avatar): once when it is
    /// offered, and again, with its file, when that has arrived.
    pub fn unanswered_avatar(self) -> Option<(&'a AvatarOffer, Option<&'a Arc<[u8]>>)> {
        let offer = self.presence.profile.avatar.as_ref()?;
        match &self.presence.fetch {
            Fetch::Offered => Some((offer, None)),
            Fetch::Arrived(file) => Some((offer, Some(file))),
            Fetch::Downloading(_) | Fetch::Settled => None,
        }
    }

    /// How the link is doing.
    pub fn statistics(self) -> Statistics {
        let meter = &self.link.meter;
        let buffer = self
            .link
            .replica()
            .and_then(|it| it.playback.delay())
            .map_or(0.0, |delay| delay - meter.transit);
        let pose_rate = match self.link.reception.tier {
            Tier::Room => Tier::Room.interval().recip(),
            _ => self.link.reception.pace.min(Pace::SLOWEST).interval().recip().round(),
        };
        Statistics { buffer: buffer.max(0.0), pose_rate, ..meter.statistics }
    }
}
