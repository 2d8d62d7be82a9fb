//! What we publish in a relayed room, for many listeners at once.

use handfast_ik::Side;
use handfast_interaction::{Permissions, PlayerId};

use super::Session;
use crate::link::holds;
use crate::pace::Pace;
use crate::prediction::Order;
use crate::publisher::Feed;
use crate::trail::{Company, Trail};
use crate::wire::packet::{Encoded, Frame, Number, Part, Update};
use crate::wire::profile::{Card, WirePermissions};
use crate::{Delivery, Recipient, wire};

/// Copies of a change of hold on a stream; a stroke has one. Whoever misses them all asks.
const COPIES: u32 = 2;
/// Bytes a second of the far stream, the trails and the beacons, for which prediction usually makes room.
const RELAYING: f64 = 310.0;

/// A stream with a packet for each pose.
#[derive(Debug)]
struct PoseStream {
    to: Recipient,
    feed: Feed,
    /// By side, the copies that a change of hold has to go.
    copies: [u32; 2],
}

#[derive(Debug)]
pub struct Streams {
    near_and_far: [PoseStream; 2],
    pub trail: Trail,
    /// Whether each hold, and the card, has changed since the last trail.
    new_holds: [bool; 2],
    has_new_card: bool,
    /// Encoded for the card.
    permissions: Vec<u8>,
}

impl Streams {
    pub fn new(me: PlayerId) -> Self {
        let stream = |to, pace| PoseStream { to, feed: Feed::new(pace), copies: [0; 2] };
        let mut streams = Self {
            near_and_far: [
                stream(Recipient::Near, Pace::FULL),
                stream(Recipient::Far, Pace::SLOWEST),
            ],
            trail: Trail::new(me),
            new_holds: [false; 2],
            has_new_card: false,
            permissions: Vec::new(),
        };
        streams.set_permissions(&Permissions::NONE);
        streams
    }

    pub fn hold_changed(&mut self, side: Side, is_stroke: bool) {
        for stream in &mut self.near_and_far {
            stream.copies[side] = if is_stroke { 1 } else { COPIES };
        }
        self.new_holds[side] = true;
    }

    pub fn set_permissions(&mut self, permissions: &Permissions) {
        self.permissions.clear();
        wire::append(&mut self.permissions, &WirePermissions::brief(permissions));
        self.card_changed();
    }

    pub fn card_changed(&mut self) {
        self.has_new_card = true;
    }
}

impl Session {
    pub(super) fn beacon(&self) -> Part<'static> {
        let holds = holds::digest(self.holds.states.map(|state| state.version));
        Part::Beacon { run: self.token.run as u8, holds }
    }

    /// The near stream predicts only while all its listeners get it in order.
    pub(super) fn plan_prediction(&mut self) {
        // Whoever is too far off for pings has stopped listening, whatever they last said.
        let pinging = self.links.iter().filter(|link| link.ping_interval.is_finite());
        let order = pinging.map(|link| link.meter.their_order).max().unwrap_or_default();
        self.streams.near_and_far[0].feed.order = order;
        self.publisher.reserve = if order == Order::Broken { RELAYING } else { 0.0 };
    }

    pub(super) fn publish_streams(&mut self, time: f64) {
        let beacon = self.beacon();
        for PoseStream { to, feed, copies } in &mut self.streams.near_and_far {
            let Some(frame) = self.publisher.frame(feed, &self.profile.skeleton) else { continue };
            let mut update = Update::new(time, Some(frame));
            update.parts.push(beacon);
            for side in Side::BOTH {
                if copies[side] > 0 {
                    update.parts.push(Part::hold(side, &self.holds.encoded[side]));
                    copies[side] -= 1;
                }
            }
            self.outbox.push(*to, Delivery::Unreliable, |bytes| update.write(bytes));
        }
        let company = Company { count: self.links.len(), has_found_us: self.census.has_found_us };
        if let Some(to) =
            self.streams.trail.advance(time, &self.publisher, &self.profile.skeleton, company)
        {
            self.publish_trail(time, to);
        }
    }

    /// One for the whole room has all that a stranger needs. Any other has only what changed.
    fn publish_trail(&mut self, time: f64, to: Recipient) {
        let (beacon, is_whole) = (self.beacon(), to == Recipient::Room);
        let has_card = std::mem::take(&mut self.streams.has_new_card) || is_whole;
        if has_card {
            let card = Card::new(self.token.run, time, &self.profile, &self.streams.permissions);
            self.scratch.clear();
            wire::append(&mut self.scratch, &card);
        }

        let frame = self.streams.trail.take(time).map_or(Frame::Absent, |bytes| {
            Frame::Pose(Encoded { number: Number::of(0), is_predicted: false, bytes })
        });
        let mut update = Update::new(time, Some((frame, Pace::TRAIL)));
        update.parts.push(beacon);
        update.parts.extend(has_card.then_some(Part::Card(&self.scratch)));
        for side in Side::BOTH {
            let is_new = std::mem::take(&mut self.streams.new_holds[side]);
            if is_new || is_whole && self.holds.states[side].version != 0 {
                update.parts.push(Part::hold(side, &self.holds.encoded[side]));
            }
        }
        self.outbox.push(to, Delivery::Unreliable, |bytes| update.write(bytes));
    }
}
