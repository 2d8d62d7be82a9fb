//! One player's end of a room.

mod avatars;
mod outbox;
mod plan;
mod receive;
mod send;
mod share;
mod strangers;
mod streams;
mod subscribe;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::iter;

use handfast_ik::Side;
use handfast_interaction::{Permissions, PlayerId, Target};

use self::outbox::Outbox;
pub use self::share::Channel;
use self::share::Shared;
use self::strangers::Census;
use self::streams::Streams;
use self::subscribe::Listening;
use crate::event::Events;
use crate::link::Link;
use crate::pace::Claim;
use crate::profile::Skeletons;
use crate::publisher::{OwnHolds, Publisher};
use crate::wire::packet::Token;
use crate::wire::profile::WirePermissions;
use crate::{
    Event, Outgoing, Profile, Publication, Remote, Settings, Subscription, Topology, Traffic,
    limits, wire,
};

/// One player's end of a room: the whole protocol, with no socket and no clock.
///
/// In each frame, [`receive`](Self::receive) what has arrived, [`advance`](Self::advance), read the
/// [`remotes`](Self::remotes), [`publish`](Self::publish) and send what is
/// [`outgoing`](Self::outgoing). Every `now` is in seconds on one steady clock of the caller's.
///
/// ```
/// use handfast_ik::{Pose, Skeleton};
/// use handfast_interaction::BasePose;
/// use handfast_net::{PlayerId, Profile, Publication, Session, Settings};
///
/// let skeleton = Skeleton::mannequin();
/// let pose = BasePose(Pose::rest(&skeleton));
/// let join = |id, name| Session::new(id, Profile::new(name, skeleton.clone()), Settings::default());
/// let (mut ann, mut bo) = (join(PlayerId(1), "Ann"), join(PlayerId(2), "Bo"));
/// ann.connected(bo.id());
/// bo.connected(ann.id());
///
/// // A body is shown once the jitter of its route has been measured, which takes up to a second.
/// for frame in 0..90 {
///     let now = f64::from(frame) / 90.0;
///     ann.publish(now, &Publication::new(&pose));
///     for packet in ann.outgoing() {
///         bo.receive(now, PlayerId(1), packet.bytes);
///     }
///     bo.advance(now);
/// }
/// let seen = bo.remote(ann.id()).unwrap();
/// assert_eq!(seen.profile().name, "Ann");
/// assert!(seen.pose().is_some());
/// ```
#[derive(Debug)]
pub struct Session {
    id: PlayerId,
    settings: Settings,
    profile: Profile,
    permissions: Permissions,
    /// The same, as they are sent.
    encoded_permissions: Vec<u8>,
    blocked: BTreeSet<PlayerId>,
    /// That of the newest link.
    token: Token,
    /// In order of id.
    links: Vec<Link>,
    /// Theirs, packed for searching.
    ids: Vec<PlayerId>,
    /// The indices of the links on which anything is sent, which in a crowd are few.
    correspondents: Vec<usize>,
    /// Whether that list has to be made again.
    has_new_correspondents: bool,
    skeletons: Skeletons,
    publisher: Publisher,
    holds: OwnHolds,
    /// What we publish in a relayed room, what we listen to there, and how well we know who is there.
    streams: Streams,
    listening: Listening,
    census: Census,
    shared: Shared,
    outbox: Outbox,
    events: Events,
    /// The tick at which paces and subscriptions are next planned.
    plan_at: u64,
    /// As of the last plan, which is made anew when a link comes or goes.
    claims: Vec<Claim>,
    /// The link that is served first when the budget is short.
    turn: usize,
    scratch: Vec<u8>,
    now: Option<f64>,
    has_left: bool,
    has_been_full: bool,
}

impl Session {
    /// A session that knows nobody yet.
    pub fn new(id: PlayerId, profile: Profile, settings: Settings) -> Self {
        let run = settings.run.map_or_else(|| RandomState::new().hash_one(id) as u32, u32::from);
        Self {
            id,
            permissions: Permissions::NONE,
            encoded_permissions: Vec::new(),
            blocked: BTreeSet::new(),
            token: Token { run, link: 0 },
            links: Vec::new(),
            ids: Vec::new(),
            correspondents: Vec::new(),
            has_new_correspondents: false,
            skeletons: Skeletons::default(),
            publisher: Publisher::new(&profile.skeleton),
            holds: OwnHolds::new(),
            streams: Streams::new(id),
            listening: Listening::new(),
            census: Census::default(),
            shared: Shared::default(),
            outbox: Outbox::new(settings.upload_budget),
            events: Events(VecDeque::with_capacity(64)),
            plan_at: 0,
            claims: Vec::new(),
            turn: 0,
            scratch: Vec::new(),
            now: None,
            has_left: false,
            has_been_full: false,
            profile: profile.tidied(),
            settings,
        }
    }

    /// The local player.
    pub fn id(&self) -> PlayerId {
        self.id
    }

    /// What the session was made with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The transport has a link to `player`. Saying so again, as after a replaced link, is harmless.
    /// Without this, a player is met only when they greet us first.
    pub fn connected(&mut self, player: PlayerId) {
        if let Some(index) = self.open(player) {
            self.links[index].is_announced = true;
        }
    }

    /// The transport's link to `player` has closed, so they have left.
    pub fn disconnected(&mut self, player: PlayerId) {
        if let Ok(index) = self.find(player) {
            self.forget(index);
            self.links.remove(index);
            self.ids.remove(index);
            self.replan();
        }
    }

    /// Treats `player` as a partner for a quarter of a second: however far off they are, they are
    /// greeted, and their poses come at the full rate. Call it in every frame for as long as that
    /// is wanted, as while a hand waits to take theirs.
    pub fn attend_to(&mut self, player: PlayerId) {
        if let Ok(index) = self.find(player) {
            self.links[index].is_attended = true;
        }
    }

    /// Queues a goodbye to everyone. The session does nothing after that.
    pub fn leave(&mut self) {
        self.say_goodbye();
        while let Some(last) = self.links.last() {
            self.disconnected(last.id);
        }
        self.has_left = true;
    }

    /// Plays every remote body on to `now`, and notices who has fallen silent.
    pub fn advance(&mut self, now: f64) {
        self.advance_in_turns(now, |_| false);
    }

    /// The same, but a player who `rests` keeps their posture, and only moves with their hips. That
    /// spares their forward kinematics.
    pub fn advance_in_turns(&mut self, now: f64, rests: impl Fn(PlayerId) -> bool) {
        let now = self.set_time(now);
        self.shared.clock.advance(now);
        let is_relayed = self.is_relayed();
        for index in (0..self.links.len()).rev() {
            let link = &mut self.links[index];
            link.advance(now, &rests, &mut self.events);
            let is_gone = link.is_gone(now, self.settings.timeout);
            if is_gone && (is_relayed || !link.is_announced) {
                self.disconnected(self.links[index].id);
            } else if link.is_broken || (is_gone && link.presence.is_some()) {
                // In a mesh only the transport closes a link, so we wait for the player to return.
                self.restart(index);
            }
        }
    }

    /// Everyone who has been heard from, in order of id.
    pub fn remotes(&self) -> impl Iterator<Item = Remote<'_>> + Clone {
        self.links.iter().filter_map(Remote::of)
    }

    /// One of the [`remotes`](Self::remotes).
    pub fn remote(&self, player: PlayerId) -> Option<Remote<'_>> {
        Remote::of(&self.links[self.find(player).ok()?])
    }

    /// Says what the local player is doing. Call it in every frame: the session picks what to send.
    pub fn publish(&mut self, now: f64, publication: &Publication) {
        let now = self.set_time(now);
        self.publisher.publish(now, publication);
        for side in Side::BOTH {
            let state = publication.holds[side];
            let last = std::mem::replace(&mut self.holds.states[side], state);
            if last.version != state.version {
                let is_stroke = last.hold.touched().is_some() && state.hold.touched().is_some();
                let is_relayed = self.is_relayed();
                // Someone far off may not listen to our streams until they learn that they are held.
                let [was_on, is_on] =
                    [last, state].map(|it| it.hold.held().and_then(Target::player));
                let newly_held = is_on.filter(|_| is_on != was_on);
                for link in &mut self.links {
                    let is_streamed =
                        is_relayed && link.handshake.is_confirmed && Some(link.id) != newly_held;
                    link.holds.changed(side, &state, is_stroke, is_streamed);
                }
                self.streams.hold_changed(side, is_stroke);
                self.outbox.traffic.hold_changes += 1;
                self.plan_at = 0;
            }
        }
    }

    /// The packets to send now. Those that are not taken from the iterator come first next time.
    pub fn outgoing(&mut self) -> impl Iterator<Item = Outgoing<'_>> {
        if let Some(now) = self.now.filter(|_| !self.has_left && self.outbox.is_empty()) {
            self.flush(now);
        }
        self.outbox.read()
    }

    /// In a relayed room, the changes to the streams that the transport should deliver.
    pub fn subscriptions(&mut self) -> impl Iterator<Item = Subscription> {
        iter::from_fn(|| self.listening.changes.pop_front())
    }

    /// Takes what has happened. Events that are not read stay queued.
    pub fn events(&mut self) -> impl Iterator<Item = Event> {
        iter::from_fn(|| self.events.0.pop_front())
    }

    /// What others know of the local player.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Changes the local player's name, skeleton or avatar, and tells everyone.
    pub fn set_profile(&mut self, profile: Profile) {
        let profile = profile.tidied();
        if std::mem::replace(&mut self.profile, profile) != self.profile {
            self.links.iter_mut().for_each(|link| link.send_profile(&self.profile));
            self.streams.card_changed();
        }
    }

    /// Tells everyone who may touch the local player, as urgently as a hand that lets go. Only a
    /// new version is sent, so it is cheap enough for every frame. Until then nobody may.
    pub fn set_permissions(&mut self, permissions: &Permissions) {
        if permissions.version != self.permissions.version {
            self.permissions.clone_from(permissions);
            self.encoded_permissions.clear();
            wire::append(&mut self.encoded_permissions, &WirePermissions::from(permissions));
            self.links.iter_mut().for_each(|link| link.permissions.changed());
            self.streams.set_permissions(permissions);
        }
    }

    /// These players are sent neither our motion nor our avatar, and we fetch no avatar of theirs.
    ///
    /// A relay delivers our streams to the whole room, so there they are only told not to show us.
    pub fn set_blocked(&mut self, players: impl IntoIterator<Item = PlayerId>) {
        // `collect` would sort them first, and each sort adds a kilobyte to the web's download.
        self.blocked.clear();
        self.blocked.extend(players);
        for index in 0..self.links.len() {
            let link = &mut self.links[index];
            let is_blocked = self.blocked.contains(&link.id);
            if std::mem::replace(&mut link.is_blocked, is_blocked) != is_blocked {
                link.upload = None;
                link.send_profile(&self.profile);
                self.consider_avatar(index);
                self.has_new_correspondents = true;
            }
        }
    }

    /// Totals since the session began.
    pub fn traffic(&self) -> Traffic {
        self.outbox.traffic
    }

    /// A link has come, gone or started again.
    fn replan(&mut self) {
        (self.plan_at, self.has_new_correspondents) = (0, true);
    }

    /// A browser joins only meshes, so its module is built without the code of relayed rooms.
    fn is_relayed(&self) -> bool {
        !cfg!(handfast_mesh_only) && self.settings.topology == Topology::Relayed
    }

    /// Time never runs backwards, and is always a number.
    fn set_time(&mut self, now: f64) -> f64 {
        let sound = Some(now).filter(|now| now.is_finite());
        *self.now.insert(sound.into_iter().chain(self.now).reduce(f64::max).unwrap_or(0.0))
    }

    fn find(&self, player: PlayerId) -> Result<usize, usize> {
        self.ids.binary_search(&player)
    }

    /// The index of a player's link, which is made if there is room for it.
    fn open(&mut self, player: PlayerId) -> Option<usize> {
        let index = match self.find(player) {
            Ok(index) => return Some(index),
            Err(_) if player == self.id || self.has_left => return None,
            Err(index) => index,
        };
        let limit = if self.is_relayed() { limits::RELAYED_PLAYERS } else { limits::MESH_PLAYERS };
        if self.links.len() + 1 >= limit {
            if !std::mem::replace(&mut self.has_been_full, true) {
                log::warn!("ignoring player {player}: a room of this kind holds {limit}");
            }
            return None;
        }
        let mut link = self.new_link(player);
        self.census.early_messages().for_each(|message| link.send(&message));
        self.links.insert(index, link);
        self.ids.insert(index, player);
        self.claims.reserve(self.links.len());
        self.correspondents.reserve(self.links.len());
        self.replan();
        Some(index)
    }

    fn new_link(&mut self, player: PlayerId) -> Link {
        self.token.link = self.token.link.wrapping_add(1);
        let mut link = Link::new(player, self.token, self.settings.topology);
        link.is_blocked = self.blocked.contains(&player);
        link.handshake.is_wanted |= link.is_blocked;
        link
    }

    /// Replaces a link with a new one, which makes the other end do the same.
    fn restart(&mut self, index: usize) {
        self.forget(index);
        let new = self.new_link(self.links[index].id);
        let link = &mut self.links[index];
        *link = Link { guard: link.guard.clone(), is_announced: link.is_announced, ..new };
        self.replan();
    }

    /// Tells the caller that a link's player is no longer here.
    fn forget(&mut self, index: usize) {
        let link = &mut self.links[index];
        if link.presence.take().is_some() {
            self.events.push(Event::Left(link.id));
        }
        self.listening.drop_streams(link);
    }
}
