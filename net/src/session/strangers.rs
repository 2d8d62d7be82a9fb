//! Whom we greet in a relayed room, and how the rest are shown all the same.
//!
//! A greeting is needed to touch someone, to fetch their avatar or to tell them something reliably.
//! Anyone else is a **stranger**, known only by the card that comes with their trails.

use super::Session;
use super::receive::sound_time;
use crate::clock::TIMEKEEPERS;
use crate::link::Presence;
use crate::link::meter::PING_INTERVAL;
use crate::link::reception::{Reception, Tier};
use crate::wire::Corrupt;
use crate::wire::packet::Stamp;
use crate::wire::profile::{Card, WirePermissions};
use crate::{Event, limits};

/// So many of the nearest are greeted at once, and so many within a second. Further ones wait ever
/// longer, so that a newcomer's greetings fit beside the streams.
const AT_ONCE: usize = 16;
pub const PROMPT: usize = 80;
/// The greetings and the pings that a timekeeper gets in a second, however large the room.
const TIMEKEEPER_RATES: [f64; 2] = [10.0, 40.0];
/// Seconds between pings to an acquaintance whose near stream we do not have.
const DISTANT_PINGS: f64 = 20.0;
/// Seconds that a stranger who has blocked us gets, from our arrival, to say so.
const GRACE: f64 = 2.0;
/// The fewest seconds from which the size of a room is guessed.
const GLIMPSE: f64 = 0.25;

/// How long we have been hearing the room, and so how much of it we know.
#[derive(Debug, Default)]
pub struct Census {
    /// When we first heard anyone.
    since: Option<f64>,
    has_given_grace: bool,
    /// Whether anyone has greeted us first.
    pub has_found_us: bool,
}

impl Census {
    fn seconds(&self, now: f64) -> f64 {
        self.since.map_or(0.0, |since| now - since)
    }

    /// Whether everyone has had a roll call.
    pub fn is_complete(&self, now: f64) -> bool {
        self.seconds(now) > Tier::Room.interval()
    }

    /// Whether those whom we have blocked have also been told so.
    pub fn has_reached_everyone(&self, now: f64) -> bool {
        self.is_complete(now - GRACE)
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
        } else if now - *self.census.since.get_or_insert(now) > GRACE
            && !std::mem::replace(&mut self.census.has_given_grace, true)
        {
            let present = self.links.iter_mut().filter_map(|link| link.presence.as_mut());
            present.filter(|it| it.card_stature.is_some()).for_each(|it| it.is_withheld = false);
        }
    }

    /// Says whose turn it is to be greeted, and how often each is pinged.
    pub(super) fn plan_greetings(&mut self, now: f64) {
        let [greetings, pings] = TIMEKEEPER_RATES.map(|rate| self.links.len() as f64 / rate);
        // Each player waits for another share of the time that the whole room takes.
        let share = (self.id.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as f64 / 256.0;
        for (rank, claim) in self.claims.iter().enumerate() {
            let link = &mut self.links[claim.index];
            let is_acquaintance = claim.is_partner || rank < self.settings.acquaintances;
            let is_timekeeper = claim.index < TIMEKEEPERS;
            link.ping_interval = match claim.tier {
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
        bytes: &[u8],
    ) -> Result<(), Corrupt> {
        let is_crowd = self.links.len() > PROMPT.min(self.settings.acquaintances);
        let link = &mut self.links[index];
        let card: Card = postcard::from_bytes(bytes)?;
        let presence = match &mut link.presence {
            Some(presence) if presence.card_stature.is_none() => return Ok(()),
            Some(presence) => {
                let known =
                    (presence.card_stature, &presence.profile.name[..], presence.profile.recording);
                if known != (Some(card.stature), card.name, card.recording)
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
                presence.is_withheld = !self.census.has_given_grace;
                link.meter.transit = now - stamp.near(sound_time(card.second as f64)?);
                self.events.push(Event::Joined(link.id));
                link.presence.insert(presence)
            }
        };
        presence.card_stature = Some(card.stature);
        match card.permissions.map(postcard::from_bytes::<WirePermissions>).transpose()? {
            Some(wire) if wire.version > presence.permissions.version => {
                presence.permissions = wire.into()
            }
            Some(_) => {}
            None => link.handshake.is_wanted = true,
        }
        link.update_replica(self.settings.shows_crowd);
        Ok(())
    }
}
