//! A player who sends and receives all that a real one would, but solves nothing.

use std::collections::HashMap;

use anyhow::Result;
use glam::Vec3;
use handfast::PlayerId;
use handfast::ik::Isometry;
use handfast::interaction::HoldState;
use handfast::net::{Profile, Publication, Remote, Session, Settings, Stream, Subscription};
use handfast_transport::{Address, Connection, Error, Event, Identity, Options, Refusal};

use super::dance::Dance;
use super::figures::Tally;

/// Metres within which another couple counts as nearby: the eight around one's own.
const NEARBY: f32 = 4.0;
/// Metres within which everyone is seen to move.
const SIGHT: f32 = 30.0;
/// Poses a second from a player who is close by.
const FULL_RATE: f64 = 30.0;
/// Seconds by which each couple is further on in the dance than the one before.
const STAGGER: f64 = 1.37;
/// Bots that also play the other bodies back, and so measure their age. For all to do so would cost
/// one process the square of its bots, and change nothing on the wire.
const WATCHERS: usize = 4;
/// How often a bot tries a relay that may not yet have loaded its admission, and the seconds between.
const LOGIN_TRIES: u32 = 20;
const LOGIN_INTERVAL: f64 = 0.5;

/// What all dancers share. Each has a place, and places `2n` and `2n + 1` are a couple.
pub struct Floor {
    address: Address,
    options: Options,
    settings: Settings,
    /// Metres between couples.
    spacing: f32,
    identities: Vec<Identity>,
    ids: Vec<PlayerId>,
    places: HashMap<PlayerId, usize>,
    dance: Dance,
}

impl Floor {
    pub fn new(
        address: Address,
        options: Options,
        settings: Settings,
        identities: Vec<Identity>,
        spacing: f32,
    ) -> Self {
        let ids: Vec<_> = identities.iter().map(Identity::id).collect();
        let places = ids.iter().copied().zip(0..).collect();
        Self {
            address,
            options,
            settings,
            spacing,
            identities,
            ids,
            places,
            dance: Dance::rehearse(),
        }
    }

    fn connect(&self, place: usize) -> Connection {
        Connection::join(&self.address, &self.identities[place], &self.options)
    }

    /// They stand evenly among the rest, away from the first and last couples in the corners.
    fn is_watcher(&self, place: usize) -> bool {
        (1..=WATCHERS).any(|watcher| watcher * self.ids.len() / (WATCHERS + 1) == place)
    }

    fn spot(&self, place: usize) -> Vec3 {
        let (couple, columns) = (place / 2, self.ids.len().div_ceil(2).isqrt());
        Vec3::new((couple % columns) as f32, 0.0, (couple / columns) as f32) * self.spacing
    }
}

pub struct Dancer<'a> {
    floor: &'a Floor,
    place: usize,
    connection: Connection,
    refusals: u32,
    retry_at: Option<f64>,
    session: Session,
    holds: [HoldState; 2],
    /// By place, when their last packet came. The partner is only heard at the full rate.
    heard_at: Vec<f64>,
    /// How many near streams, far streams and regions it listens to.
    streams: [usize; 3],
    tally: Tally,
}

impl<'a> Dancer<'a> {
    pub fn join(floor: &'a Floor, place: usize) -> Self {
        let mut settings = floor.settings.clone();
        settings.plays_bodies = floor.is_watcher(place);
        let profile = Profile::new(format!("bot {}", place + 1), floor.dance.skeleton.clone());
        Self {
            floor,
            place,
            connection: floor.connect(place),
            refusals: 0,
            retry_at: None,
            session: Session::new(floor.ids[place], profile, settings),
            holds: Default::default(),
            heard_at: vec![0.0; floor.ids.len()],
            streams: [0; 3],
            tally: Tally::default(),
        }
    }

    pub fn frame(&mut self, now: f64) -> Result<()> {
        if self.retry_at.take_if(|at| now > *at).is_some() {
            self.connection = self.floor.connect(self.place);
        }
        self.receive(now)?;
        self.session.advance(now);
        self.session.events().for_each(drop);
        if self.session.settings().plays_bodies {
            self.tally_ages(now);
        }
        self.publish(now);
        self.send();
        self.tally.frames += 1;
        Ok(())
    }

    /// How many of the other bots it has yet to meet.
    pub fn unmet(&self) -> usize {
        self.floor.ids.len() - 1 - self.other_bots().count()
    }

    fn other_bots(&self) -> impl Iterator<Item = Remote<'_>> {
        self.session.remotes().filter(|remote| self.floor.places.contains_key(&remote.id()))
    }

    pub fn start_tally(&mut self, now: f64) {
        self.tally = Tally::default();
        self.heard_at.fill(now);
    }

    pub fn end_tally(&mut self, now: f64) -> Tally {
        self.heard_at[self.place] = now;
        (0..self.heard_at.len()).for_each(|place| self.hear(place, now));
        self.tally.streams = self.streams;
        self.tally.strangers = self.session.remotes().filter(|it| it.is_stranger()).count();
        self.tally.knows_everyone = self.unmet() == 0 && !self.other_bots().any(Remote::is_silent);
        std::mem::take(&mut self.tally)
    }

    pub fn leave(mut self) {
        self.session.leave();
        self.send();
    }

    fn receive(&mut self, now: f64) -> Result<()> {
        while let Some(event) = self.connection.poll() {
            match event {
                Event::Packet(packet) => {
                    self.session.receive(now, packet.from, &packet.bytes);
                    self.tally.received.add(packet.bytes.len());
                    if let Some(&place) = self.floor.places.get(&packet.from)
                        && (place != self.place ^ 1 || self.has_full_rate(packet.from))
                    {
                        self.hear(place, now);
                    }
                }
                Event::Connected(player) => self.session.connected(player),
                Event::Disconnected(player) => self.session.disconnected(player),
                Event::Interrupted(_) => self.tally.was_interrupted = true,
                Event::Failed(Error::Refused { reason: Refusal::NotAdmitted, .. })
                    if self.refusals < LOGIN_TRIES =>
                {
                    self.refusals += 1;
                    self.retry_at = Some(now + LOGIN_INTERVAL);
                }
                Event::Failed(error) => return Err(error.into()),
                _ => {}
            }
        }
        Ok(())
    }

    /// Ends a silence. That of someone whose trails are played counts from when the next was due.
    fn hear(&mut self, place: usize, now: f64) {
        let remote = self.session.remote(self.floor.ids[place]);
        let expected = remote.filter(|it| it.is_on_trails()).map_or(0.0, Remote::packet_interval);
        self.tally.silence(now - std::mem::replace(&mut self.heard_at[place], now) - expected);
    }

    fn has_full_rate(&self, player: PlayerId) -> bool {
        self.session.remote(player).is_some_and(|it| it.statistics().pose_rate >= FULL_RATE)
    }

    fn publish(&mut self, now: f64) {
        let Floor { dance, ids, .. } = self.floor;
        let step = dance.step(self.place % 2, now + (self.place / 2) as f64 * STAGGER);
        let holds = ids.get(self.place ^ 1).map(|&partner| step.holds(partner)).unwrap_or_default();
        for (state, hold) in self.holds.iter_mut().zip(holds).filter(|(was, is)| was.hold != *is) {
            *state = HoldState { version: state.version.wrapping_add(1), time: now, hold };
        }
        let origin = Isometry::at(self.floor.spot(self.place));
        let mut pose = step.pose.clone();
        pose.0.transform(origin);
        let mut publication = Publication::new(&pose);
        publication.origin = origin;
        publication.holds = self.holds;
        self.session.publish(now, &publication);
    }

    fn send(&mut self) {
        for packet in self.session.outgoing() {
            self.tally.sent.add(packet.bytes.len());
            self.connection.send(packet);
        }
        for change in self.session.subscriptions() {
            let (Subscription::Start(stream) | Subscription::Stop(stream)) = change;
            let count = &mut self.streams[match stream {
                Stream::Near(_) => 0,
                Stream::Far(_) => 1,
                Stream::Region(_) => 2,
            }];
            *count = if change == Subscription::Start(stream) { *count + 1 } else { *count - 1 };
            self.connection.subscribe(change);
        }
    }

    /// All bots read one clock, so a pose's age is known exactly.
    fn tally_ages(&mut self, now: f64) {
        let (mut tally, here) = (std::mem::take(&mut self.tally), self.floor.spot(self.place));
        for (place, played) in self.others_seen() {
            // Playback runs on when packets stop, but shows nothing newer than the last of them.
            let age = now - played.min(self.heard_at[place]);
            match self.floor.spot(place).distance(here) {
                ..NEARBY => tally.nearby.add(age),
                ..SIGHT => tally.distant.add(age),
                _ => tally.beyond_sight.add(age),
            }
        }
        self.tally = tally;
    }

    /// The place of each other bot whose body is being played, and the time of its pose.
    fn others_seen(&self) -> impl Iterator<Item = (usize, f64)> {
        let remotes = self.session.remotes();
        remotes.filter_map(|remote| Some((*self.floor.places.get(&remote.id())?, remote.time()?)))
    }
}
