//! All that is kept about one other player.

pub mod congestion;
pub mod guard;
pub mod handshake;
pub mod holds;
pub mod meter;
pub mod permissions;
pub mod repeat;
pub mod stream;
pub mod transfer;

use glam::Vec3;
use handfast_interaction::{Permissions, PlayerId};

use self::guard::Guard;
use self::handshake::Handshake;
use self::holds::Holds;
use self::meter::Meter;
use self::permissions::PermissionsFeed;
use self::transfer::{Fetch, Upload};
use crate::clock::ClockReading;
use crate::event::Events;
use crate::pace::Pace;
use crate::publisher::Feed;
use crate::replica::Replica;
use crate::wire::message::Message;
use crate::wire::packet::Token;
use crate::wire::profile::WireProfile;
use crate::{Event, Profile, limits};

/// The shortest silence that is flagged, in seconds, and the packets that it must span.
const SILENT: (f64, f64) = (0.5, 5.0);
/// The shortest silence that voids a player's holds, in seconds, and the round trips that it must
/// span: after a loss, WebRTC can hold everything back for a retransmission timeout.
const LOST: (f64, f64) = (2.0, 2.0);

/// Whether a player's packets are arriving.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Liveness {
    Heard,
    Silent,
    Lost,
}

/// A player who has introduced themselves.
#[derive(Debug)]
pub struct Presence {
    pub profile: Profile,
    pub revision: u32,
    /// Whether they have blocked us.
    pub is_withheld: bool,
    pub permissions: Permissions,
    pub liveness: Liveness,
    pub clock: Option<ClockReading>,
    pub fetch: Fetch,
    pub replica: Replica,
}

impl Presence {
    pub fn new(profile: WireProfile, permissions: Permissions) -> Box<Self> {
        let (revision, is_withheld) = (profile.revision, profile.is_withheld);
        let profile = profile.into_profile();
        Box::new(Self {
            replica: Replica::new(&profile.skeleton),
            profile,
            revision,
            is_withheld,
            permissions,
            liveness: Liveness::Heard,
            clock: None,
            fetch: Fetch::Settled,
        })
    }

    pub fn receive_permissions(&mut self, permissions: Permissions) {
        if permissions.version > self.permissions.version {
            self.permissions = permissions;
        }
    }
}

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
    pub is_subscribed: bool,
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
    pub fn new(id: PlayerId, token: Token) -> Self {
        Self {
            id,
            handshake: Handshake::new(token),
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
            is_subscribed: false,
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
        }
    }

    /// Tells them of a change to our profile, or to how much of it they may have.
    pub fn send_profile(&mut self, profile: &Profile) {
        self.revision += 1;
        let profile = WireProfile::new(profile, self.revision, self.is_blocked);
        self.send(&Message::Profile(Box::new(profile)));
    }

    /// Plays their body on to `now`, and notices silence. `slowest` is the pace that they may
    /// have dropped to without saying so.
    pub fn advance(&mut self, now: f64, slowest: Pace, rests: bool, events: &mut Events) {
        let silence = now - *self.heard_at.get_or_insert(now);
        let Some(presence) = &mut self.presence else { return };
        presence.replica.advance(now, &presence.profile.skeleton, rests);
        let expected = SILENT.0.max(SILENT.1 * presence.replica.pace.max(slowest).interval());
        let liveness = if silence > LOST.0.max(LOST.1 * self.meter.round_trip()) {
            Liveness::Lost
        } else if silence > expected + 4.0 * self.meter.statistics.jitter {
            Liveness::Silent
        } else {
            Liveness::Heard
        };
        if std::mem::replace(&mut presence.liveness, liveness) != liveness {
            events.push(match liveness {
                Liveness::Heard => Event::Returned(self.id),
                Liveness::Silent => Event::FellSilent(self.id),
                Liveness::Lost => Event::Lost(self.id),
            });
        }
    }

    pub fn is_lost(&self) -> bool {
        self.presence.as_ref().is_some_and(|presence| presence.liveness == Liveness::Lost)
    }
}
