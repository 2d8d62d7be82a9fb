//! All that is kept about one other player.

pub mod congestion;
pub mod frames;
pub mod guard;
pub mod handshake;
pub mod holds;
pub mod meter;
pub mod permissions;
pub mod presence;
pub mod reception;
pub mod repeat;
pub mod stream;
pub mod transfer;

use glam::Vec3;
use handfast_interaction::PlayerId;

use self::guard::Guard;
use self::handshake::Handshake;
use self::holds::Holds;
use self::meter::Meter;
use self::permissions::PermissionsFeed;
pub use self::presence::{Liveness, Presence, Stranger};
use self::reception::{Reception, Tier};
use self::transfer::Upload;
use crate::event::Events;
use crate::pace::Pace;
use crate::publisher::Feed;
use crate::replica::Replica;
use crate::wire::message::Message;
use crate::wire::packet::Token;
use crate::wire::profile::WireProfile;
use crate::{Event, Profile, Topology, limits};

/// The shortest silence that is flagged, in seconds, and the packets that it must span.
const SILENT: (f64, f64) = (0.5, 5.0);
/// The shortest silence that voids a player's holds, in seconds, and the round trips and packets
/// that it must span: after a loss, WebRTC can hold everything back for a retransmission timeout.
const LOST: (f64, f64, f64) = (2.0, 2.0, 6.0);
/// The packets that the silence of a player who has left must span.
const GONE: f64 = 7.0;

#[derive(Debug)]
pub struct Link {
    pub id: PlayerId,
    pub handshake: Handshake,
    pub guard: Guard,
    pub meter: Meter,
    pub holds: Holds,
    pub permissions: PermissionsFeed,
    /// Counts the changes of our profile. Each link has its own count, so that nobody learns of a
    /// change that was for someone else.
    pub revision: u32,
    pub feed: Feed,
    pub sender: stream::Sender,
    pub receiver: stream::Receiver,
    pub upload: Option<Upload>,
    /// Boxed, because each frame walks all links and each arrival moves half of them.
    pub presence: Option<Box<Presence>>,
    /// When their last sound packet came, or else when the link was first advanced.
    pub heard_at: Option<f64>,
    /// Where their hips were in the last pose, which may come before their greeting.
    pub position: Option<Vec3>,
    /// The pace that their distance alone would give them.
    pub wanted_pace: Pace,
    /// Whether we have blocked them.
    pub is_blocked: bool,
    /// Whether the transport has told of this link, and so will tell when it closes.
    pub is_announced: bool,
    pub is_partner: bool,
    /// Whether they are to count as a partner in the next plan.
    pub is_attended: bool,
    pub reception: Reception,
    /// Since when they have been among those who are greeted in turn.
    pub sought_since: Option<f64>,
    /// Seconds between our pings.
    pub ping_interval: f64,
    /// Whether they speak another version of the protocol.
    pub is_foreign: bool,
    /// Whether they have greeted us, and wait for a packet that shows it.
    pub owes_answer: bool,
    /// Whether their room state differs from ours, so that we should ask for it.
    pub has_other_state: bool,
    /// Whether their last pong suggested so.
    pub state_differed: bool,
    /// When they were last sent the whole of ours.
    pub state_sent_at: f64,
    /// Whether the reliable stream has lost something, which only a new link can mend.
    pub is_broken: bool,
}

impl Link {
    pub fn new(id: PlayerId, token: Token, topology: Topology) -> Self {
        let is_mesh = topology == Topology::Mesh;
        Self {
            id,
            handshake: Handshake::new(token, topology),
            guard: Guard::new(id),
            meter: Meter::default(),
            holds: Holds::default(),
            permissions: PermissionsFeed::NEW,
            revision: 0,
            feed: Feed::new(Pace::FULL),
            sender: stream::Sender::default(),
            receiver: stream::Receiver::default(),
            upload: None,
            presence: None,
            heard_at: None,
            position: None,
            wanted_pace: Pace::FULL,
            is_blocked: false,
            is_announced: false,
            is_partner: false,
            is_attended: false,
            reception: Reception::new(if is_mesh { Tier::Near } else { Tier::Room }),
            sought_since: None,
            ping_interval: meter::PING_INTERVAL,
            is_foreign: false,
            owes_answer: false,
            has_other_state: false,
            state_differed: false,
            state_sent_at: f64::NEG_INFINITY,
            is_broken: false,
        }
    }

    /// They have shown that they have our greeting. Whatever came before it was of no use to them.
    pub fn confirm(&mut self) {
        if !std::mem::replace(&mut self.handshake.is_confirmed, true) {
            self.feed.refresh();
        }
    }

    /// Queues a message that must not be lost. A player who lets too many pile up starts again.
    pub fn send(&mut self, message: &Message) {
        if self.sender.backlog() > 2 * limits::BACKLOG {
            self.guard.complain("does not take what is sent to them");
            self.is_broken = true;
        } else {
            self.sender.push(message);
            self.handshake.is_wanted = true;
        }
    }

    /// Tells them of a change to our profile, or to how much of it they may have.
    pub fn send_profile(&mut self, profile: &Profile) {
        self.revision += 1;
        // Any greeting will carry it. Someone who is blocked needs one, to stop showing us.
        self.handshake.is_wanted |= self.is_blocked;
        if !self.handshake.has_greeted() && self.handshake.theirs.is_none() {
            return;
        }
        let profile = WireProfile::new(profile, self.revision, self.is_blocked);
        self.send(&Message::Profile(Box::new(profile)));
    }

    /// Plays their body on to `now`, and notices silence.
    pub fn advance(&mut self, now: f64, rests: impl Fn(PlayerId) -> bool, events: &mut Events) {
        let (heard_at, interval) = (*self.heard_at.get_or_insert(now), self.reception.interval());
        let Some(presence) = &mut self.presence else { return };
        if let Some(replica) = &mut presence.replica {
            replica.advance(now, &presence.profile.skeleton, self.reception.tier, rests(self.id));
        }
        if let Some(stranger) = &mut presence.stranger {
            stranger.hidden_until.take_if(|until| now >= *until);
        }
        let silence = now - heard_at;
        let liveness = if silence
            > LOST.0.max(LOST.1 * self.meter.round_trip()).max(LOST.2 * interval)
        {
            Liveness::Lost
        } else if silence > SILENT.0.max(SILENT.1 * interval) + 4.0 * self.meter.statistics.jitter {
            Liveness::Silent
        } else {
            Liveness::Heard
        };
        if presence.judge(liveness, heard_at) {
            events.push(match liveness {
                Liveness::Heard => Event::Returned(self.id),
                Liveness::Silent => Event::FellSilent(self.id),
                Liveness::Lost => Event::Lost(self.id),
            });
        }
    }

    /// Whether they have been silent for so long that they have left.
    pub fn is_gone(&self, now: f64, timeout: f64) -> bool {
        let silence = self.heard_at.map_or(0.0, |heard| now - heard);
        silence > timeout
            && (self.handshake.is_dormant || silence > GONE * self.reception.interval())
    }

    /// Keeps a replica of their body if it is to be shown, and otherwise frees it.
    pub fn update_replica(&mut self, shows_crowd: bool) {
        let Some(presence) = &mut self.presence else { return };
        if shows_crowd || self.reception.tier <= Tier::Far {
            presence
                .replica
                .get_or_insert_with(|| Box::new(Replica::new(&presence.profile.skeleton)));
        } else {
            presence.replica = None;
        }
    }

    pub fn replica(&self) -> Option<&Replica> {
        self.presence.as_ref()?.replica.as_deref()
    }

    pub fn replica_mut(&mut self) -> Option<&mut Replica> {
        self.presence.as_mut()?.replica.as_deref_mut()
    }

    pub fn is_lost(&self) -> bool {
        self.presence.as_ref().is_some_and(|presence| presence.liveness == Liveness::Lost)
    }
}
