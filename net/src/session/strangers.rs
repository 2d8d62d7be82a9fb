//! Whom we greet in a relayed room, and how the rest are shown all the same.
//!
//! A greeting is needed for someone's exact body and their avatar, and to tell them something reliably.
//! Anyone else is a **stranger**, known only by the card that comes with their trails.

use super::Session;
use super::receive::sound_time;
use crate::clock::TIMEKEEPERS;
use crate::link::meter::PING_INTERVAL;
use crate::link::reception::{Reception, Tier};
use crate::link::{Presence, Stranger};
use crate::wire::Corrupt;
use crate::wire::message::Message;
use crate::wire::packet::Stamp;
use crate::wire::profile::{Card, WirePermissions};
use crate::{Channel, Event, Profile, limits, trail};

/// So many of the nearest are greeted at once, and so many within a second. Further ones wait ever
/// longer, so that a newcomer's greetings fit beside the streams.
const AT_ONCE: usize = 16;
pub const PROMPT: usize = 80;
/// The greetings and the pings that a timekeeper gets in a second, however large the room.
const TIMEKEEPER_RATES: [f64; 2] = [10.0, 40.0];
/// Seconds between pings to an acquaintance whose near stream we do not have.
const DISTANT_PINGS: f64 = 20.0;
/// Seconds between pings to someone whom we have blocked. If they have forgotten it, they so learn again.
const BLOCKED_PINGS: f64 = 1.0;
/// Seconds in which a stranger who has heard of us can say that they have blocked us.
const GRACE: f64 = 2.0 * limits::LATENCY;
/// Seconds by which a roll call may come late.
const JITTER: f64 = 0.5;
/// The fewest seconds from which the size of a room is guessed.
const GLIMPSE: f64 = 0.25;

/// How long we have been hearing the room, and so how much of it we know.
#[derive(Debug, Default)]
pub struct Census {
    /// When we first heard anyone.
    since: Option<f64>,
    /// Whether anyone has greeted us first.
    pub has_found_us: bool,
    /// The application's reliable messages to a crowd, for those of it who have yet to be heard.
    early_messages: Vec<Vec<u8>>,
}

impl Census {
    fn seconds(&self, now: f64) -> f64 {
        self.since.map_or(0.0, |since| now - since)
    }

    /// Whether everyone has had a roll call.
    pub fn is_complete(&self, now: f64) -> bool {
        self.seconds(now) > Tier::Room.interval()
    }

    /// When a stranger who is first heard `now` has had time to hear of us, and to answer. If we are
    /// the newcomer, they heard of us as we came. If they are, they wait for our next roll call.
    fn end_of_grace(&self, now: f64) -> f64 {
        let is_late = self.is_complete(now - JITTER);
        let heard_by =
            if is_late { now + Tier::Room.interval() } else { self.since.unwrap_or(now) };
        heard_by + GRACE
    }

    /// Keeps a reliable message to the whole room, if not all of it has been heard.
    pub fn keep_message(&mut self, now: f64, bytes: &[u8]) {
        if !self.is_complete(now) {
            self.early_messages.push(bytes.into());
        }
    }

    pub fn early_messages(&self) -> impl Iterator<Item = Message<'_>> {
        self.early_messages
            .iter()
            .map(|bytes| Message::Data { channel: Channel::Application as u8, bytes })
    }

    /// The bytes a second that those may cost who have not been heard so far, if they come at the
    /// rate of the `heard`.
    pub fn unheard_cost(&self, now: f64, heard: usize) -> f64 {
        let (seconds, usual) = (self.seconds(now).max(GLIMPSE), Reception::new(Tier::Room));
        let seats = (limits::RELAYED_PLAYERS - heard) as f64;
        let unheard =
            |tier: Tier| (heard as f64 * (tier.interval() / seconds - 1.0)).clamp(0.0, seats);
        [Tier::Region, Tier::Room].map(|tier| unheard(tier) * usual.cost(tier)).iter().sum()
    }
}

impl Session {
    pub(super) fn take_census(&mut self, now: f64) {
        if self.links.is_empty() {
            self.census = Census::default();
        } else {
            self.census.since.get_or_insert(now);
        }
        if self.census.is_complete(now) {
            self.census.early_messages = Vec::new();
        }
    }

    /// Says whose turn it is to be greeted, and how often each is pinged.
    pub(super) fn plan_greetings(&mut self, now: f64) {
        let [greetings, pings] = TIMEKEEPER_RATES.map(|rate| self.links.len() as f64 / rate);
        // Each player waits for another share of the time that the whole room takes.
        let share = f64::from(trail::phase(self.id)) / f64::from(trail::PHASES);
        for (rank, claim) in self.claims.iter().enumerate() {
            let link = &mut self.links[claim.index];
            let is_acquaintance = claim.is_partner || rank < self.settings.acquaintances;
            let is_timekeeper = claim.index < TIMEKEEPERS;
            link.ping_interval = match claim.tier {
                _ if link.is_blocked => BLOCKED_PINGS,
                Tier::Near => PING_INTERVAL,
                _ if is_timekeeper => pings.max(PING_INTERVAL),
                _ if is_acquaintance => DISTANT_PINGS,
                _ => f64::INFINITY,
            };
            if !is_acquaintance && !is_timekeeper {
                link.sought_since = None;
                continue;
            }
            let lateness = rank.saturating_sub(AT_ONCE) as f64 / (PROMPT - AT_ONCE) as f64;
            let waited = now - *link.sought_since.get_or_insert(now);
            link.handshake.is_wanted |= is_acquaintance && waited >= lateness * lateness
                || is_timekeeper && waited >= share * greetings;
        }
    }

    /// Shows a stranger by their card, or brings them up to date. It came in a packet with this `stamp`.
    pub(super) fn read_card(
        &mut self,
        index: usize,
        now: f64,
        stamp: Stamp,
        card: &Card,
    ) -> Result<(), Corrupt> {
        let is_crowd = self.links.len() > PROMPT.min(self.settings.acquaintances);
        let link = &mut self.links[index];
        let presence = match &mut link.presence {
            Some(presence) => {
                let Some(stranger) = &mut presence.stranger else { return Ok(()) };
                let stature = std::mem::replace(&mut stranger.stature, card.stature);
                let Profile { name, recording, .. } = &presence.profile;
                if (stature, &name[..], *recording) != (card.stature, card.name, card.recording)
                    && presence.set_profile(card.profile()?) != presence.profile
                {
                    self.events.push(Event::ProfileChanged(link.id));
                }
                presence
            }
            // In a smaller room, their greeting is about to come.
            None if !is_crowd || !self.settings.shows_crowd => return Ok(()),
            None => {
                let mut presence = Presence::new(card.profile()?);
                let hidden_until = Some(self.census.end_of_grace(now));
                presence.stranger = Some(Stranger { stature: card.stature, hidden_until });
                link.meter.transit = now - stamp.near(sound_time(card.second as f64)?);
                self.events.push(Event::Joined(link.id));
                link.presence.insert(presence)
            }
        };
        let permissions: WirePermissions = postcard::from_bytes(card.permissions)?;
        if permissions.version > presence.permissions.version {
            presence.permissions = permissions.into();
        }
        link.update_replica(self.settings.shows_crowd);
        Ok(())
    }
}
