//! Makes the packets that are due, within the upload budget.

use handfast_ik::Side;

use super::Session;
use crate::clock::TIMEKEEPERS;
use crate::link::Link;
use crate::link::holds::{self, Route};
use crate::link::stream::SEGMENT;
use crate::link::transfer::Fetch;
use crate::pace::{Bucket, Pace};
use crate::prediction::Order;
use crate::publisher::Feed;
use crate::queue::Queue;
use crate::wire::packet::{FRAMING, Frame, Greeting, Part, Update};
use crate::wire::profile::WireProfile;
use crate::{Channel, Delivery, Outgoing, Recipient, Traffic, limits};

/// Seconds of the upload budget that may be spent at once.
const BURST: f64 = 0.2;
/// The most segments for one player in one frame.
const SEGMENTS: usize = 4;
/// The share of the budget that may be spent steadily. The rest makes up for a burst.
const STEADY_SHARE: f64 = 0.95;
/// Seconds between pings: usually, and to the distant players of a relayed room.
const PINGS: [f64; 2] = [2.0, 20.0];
/// A link that loses more than this share of our packets gets more copies of a hold.
const LOSSY: f32 = 0.03;
/// Copies of a change of hold on a relayed stream; a stroke has one. Whoever misses them all asks.
const STREAM_COPIES: u32 = 2;
/// Segments of the messages that still wait for a player, which are sent on leaving.
const LAST_SEGMENTS: usize = 64;

/// What the upload budget is spent on, the most urgent first.
#[derive(Clone, Copy)]
enum Expense {
    Poses,
    /// Greetings and the reliable stream.
    Reliable,
    Datagrams,
}

/// Packets that wait for the transport, and what they cost.
#[derive(Debug)]
pub struct Outbox {
    queue: Queue<(Recipient, Delivery)>,
    budget: Bucket,
    pub traffic: Traffic,
}

impl Outbox {
    pub fn new(bits_per_second: u32) -> Self {
        let budget = Bucket::new(STEADY_SHARE * f64::from(bits_per_second.max(1)) / 8.0, BURST);
        Self { queue: Queue::default(), budget, traffic: Traffic::default() }
    }

    fn push(
        &mut self,
        to: Recipient,
        delivery: Delivery,
        write: impl FnOnce(&mut Vec<u8>),
    ) -> usize {
        let size = self.push_unbudgeted(to, delivery, write);
        self.budget.spend((size + limits::PACKET_OVERHEAD) as f64);
        size
    }

    fn push_unbudgeted(
        &mut self,
        to: Recipient,
        delivery: Delivery,
        write: impl FnOnce(&mut Vec<u8>),
    ) -> usize {
        let size = self.queue.push((to, delivery), write);
        self.traffic.packets_sent += 1;
        self.traffic.bytes_sent += size as u64;
        size
    }

    fn send(&mut self, link: &mut Link, delivery: Delivery, update: &Update) {
        let size = self.push(Recipient::Player(link.id), delivery, |bytes| update.write(bytes));
        link.meter.statistics.bytes_sent += size as u64;
        link.meter.sent = link.meter.sent.wrapping_add(u16::from(delivery == Delivery::Unreliable));
    }

    /// Sends up to `size` bytes of a link's reliable stream, and returns the size of the packet.
    /// The budget is for the caller to charge.
    fn send_segment(&mut self, link: &mut Link, now: f64, size: usize) -> Option<usize> {
        let tag = link.handshake.tag()?;
        let (offset, bytes) = link.sender.segment(size)?;
        let mut update = Update::new(now, None);
        update.parts.extend([Part::Tag(tag), Part::Segment { offset, bytes }]);
        let to = Recipient::Player(link.id);
        let size = self.push_unbudgeted(to, Delivery::Reliable, |bytes| update.write(bytes));
        link.meter.statistics.bytes_sent += size as u64;
        Some(size)
    }

    /// Each expense leaves a share of the burst to those that are more urgent.
    fn affords(&self, expense: Expense) -> bool {
        let reserve = match expense {
            Expense::Poses => 0.0,
            Expense::Reliable => 0.3,
            Expense::Datagrams => 0.4,
        };
        self.budget.fullness() > reserve
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn read(&mut self) -> impl Iterator<Item = Outgoing<'_>> {
        self.queue.read().map(|((to, delivery), bytes)| Outgoing { to, delivery, bytes })
    }
}

/// What we publish for many listeners at once.
#[derive(Debug)]
pub struct RelayStream {
    to: Recipient,
    pub feed: Feed,
    /// By side, the copies that a change of hold has to go.
    copies: [u32; 2],
}

impl RelayStream {
    pub fn new(to: Recipient, pace: Pace) -> Self {
        Self { to, feed: Feed::new(pace), copies: [0; 2] }
    }

    pub fn hold_changed(&mut self, side: Side, is_stroke: bool) {
        self.copies[side] = if is_stroke { 1 } else { STREAM_COPIES };
    }
}

impl Session {
    pub(super) fn flush(&mut self, now: f64) {
        self.outbox.budget.refill(now);
        if let Some(time) = self.publisher.start_tick(now, &self.profile.skeleton) {
            self.plan();
            // Greetings go first, since a pose means nothing to someone who has had none. In a
            // crowd they take seconds, so they start with the nearest.
            (0..self.claims.len()).for_each(|rank| self.greet(self.claims[rank].index, now));
            self.holds.encode(time);
            self.mend_state(now);
            if self.is_relayed() {
                self.publish_streams(time);
            }
            for turn in 0..self.links.len() {
                let index = (self.publisher.tick() as usize + turn) % self.links.len();
                self.send_permissions(index, time);
                self.update(index, time);
            }
        }
        self.send_reliably(now);
        self.send_datagrams(now);
        self.send_avatar(now);
    }

    /// Serves the reliable streams while the budget lasts, starting after the last one that sent anything.
    fn send_reliably(&mut self, now: f64) {
        let (first, count) = (self.turn, self.links.len());
        for index in (first..first + count).map(|turn| turn % count) {
            if !self.outbox.affords(Expense::Reliable) {
                return;
            }
            let sent = self.outbox.traffic.packets_sent;
            self.send_segments(index, now);
            if self.outbox.traffic.packets_sent != sent {
                self.turn = index + 1;
            }
        }
    }

    fn greet(&mut self, index: usize, now: f64) {
        let is_relayed = self.is_relayed();
        let link = &mut self.links[index];
        if !self.outbox.affords(Expense::Reliable) || !link.handshake.take_greeting(now) {
            return;
        }
        let greeting = Greeting {
            token: link.handshake.ours,
            heard: link.handshake.theirs,
            time: now,
            room: self.shared.report(now),
            profile: WireProfile::new(&self.profile, link.revision, link.is_blocked),
            permissions: (&self.permissions).into(),
        };
        link.permissions.greeted(self.permissions.version);
        let to = Recipient::Player(link.id);
        let mut size = self.outbox.push(to, Delivery::Reliable, |bytes| greeting.write(bytes));
        // A reliable channel takes a second to make up for a loss, and a twin need not wait for it.
        if !is_relayed && size <= limits::UNRELIABLE_PACKET {
            size += self.outbox.push(to, Delivery::Unreliable, |bytes| greeting.write(bytes));
        }
        link.meter.statistics.bytes_sent += size as u64;
    }

    /// They go in a packet of their own, since they may fill one.
    fn send_permissions(&mut self, index: usize, time: f64) {
        let (is_relayed, tick) = (self.is_relayed(), self.publisher.tick());
        let link = &mut self.links[index];
        let is_urgent = link.is_partner || !is_relayed;
        if let Some(tag) = link.handshake.tag()
            && (is_urgent || self.outbox.affords(Expense::Poses))
            && link.permissions.take(self.permissions.version, tick, is_urgent)
        {
            let mut update = Update::new(time, None);
            update.parts.extend([Part::Tag(tag), Part::Permissions(&self.encoded_permissions)]);
            self.outbox.send(link, Delivery::Unreliable, &update);
        }
    }

    /// Sends one player this tick's frame, with whatever small parts are due.
    fn update(&mut self, index: usize, time: f64) {
        let (is_relayed, tick) = (self.is_relayed(), self.publisher.tick());
        let link = &mut self.links[index];
        if !self.outbox.affords(Expense::Poses) && !link.is_partner {
            return;
        }
        let frame = (!is_relayed)
            .then(|| self.publisher.frame(&mut link.feed, &self.profile.skeleton))
            .flatten()
            .map(|(frame, pace)| (if link.is_blocked { Frame::Absent } else { frame }, pace));
        let mut update = Update::new(time, frame);
        // Parts wait for a frame to ride with, unless there will be none or they cannot wait.
        let is_fetching =
            link.presence.as_ref().is_some_and(|them| matches!(them.fetch, Fetch::Downloading(_)));
        let carries_parts = frame.is_some()
            || is_fetching
            || is_relayed
            || link.feed.pace == Pace::FULL
            || link.permissions.owes_acknowledgement
            || link.holds.has_news(&self.holds.states);
        if let Some(tag) = link.handshake.tag().filter(|_| carries_parts) {
            let parts = &mut update.parts;
            let route = match link.meter.their_loss > LOSSY {
                _ if is_relayed => Route::Relayed,
                true => Route::Lossy,
                false => Route::Clean,
            };
            for side in Side::BOTH {
                if !link.is_blocked && link.holds.take(side, &self.holds.states[side], tick, route)
                {
                    parts.push(Part::hold(side, &self.holds.encoded[side]));
                }
            }
            if std::mem::take(&mut link.holds.owes_acknowledgement) {
                parts.push(Part::HoldsSeen(link.holds.versions()));
            }
            if std::mem::take(&mut link.permissions.owes_acknowledgement) {
                let seen = link.presence.as_ref().map(|them| them.permissions.version);
                parts.extend(seen.map(Part::PermissionsSeen));
            }
            if let Some(received) = link.receiver.acknowledgement() {
                parts.push(Part::Received(received));
                let queueing = link.meter.queue.report();
                parts.extend(is_fetching.then_some(Part::Queueing(queueing)));
            }
            let is_distant = is_relayed && !link.is_subscribed && index >= TIMEKEEPERS;
            let order = || {
                link.presence.as_ref().map_or(Order::Unknown, |it| it.replica.follower.order(time))
            };
            parts.extend(link.meter.ping(time, PINGS[usize::from(is_distant)], order));
            parts.extend(link.meter.pong(time, self.shared.report(time)));
            if std::mem::take(&mut link.owes_answer) || !parts.is_empty() {
                parts.insert(0, Part::Tag(tag));
            }
        }
        if update.frame.is_some() || !update.parts.is_empty() {
            self.outbox.send(link, Delivery::Unreliable, &update);
        }
    }

    fn beacon(&self) -> Part<'static> {
        let holds = holds::digest(self.holds.states.map(|state| state.version));
        Part::Beacon { run: self.token.run as u8, holds }
    }

    fn publish_streams(&mut self, time: f64) {
        let beacon = self.beacon();
        for RelayStream { to, feed, copies } in &mut self.streams {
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
    }

    /// Sends the unreliable messages of this frame, packed together, or drops them if over budget.
    fn send_datagrams(&mut self, now: f64) {
        let (is_relayed, beacon) = (self.is_relayed(), self.beacon());
        if self.shared.datagrams.is_empty() {
            return;
        }
        let datagrams = self.shared.datagrams.read_all();
        let parts = |wanted: [Option<_>; 2], is_blocked: bool| {
            // An object's path can show our motion, as that of a tracked prop does.
            let addressed = datagrams.clone().filter(move |((to, channel, _), _)| {
                wanted.contains(to) && !(is_blocked && *channel == Channel::Objects)
            });
            addressed.map(|((_, channel, number), bytes)| {
                (Part::Datagram { channel: channel as u8, number, bytes }, bytes.len())
            })
        };
        let outbox = &mut self.outbox;
        if is_relayed {
            pack(now, beacon, parts([None; 2], false), |update| {
                if outbox.affords(Expense::Datagrams) {
                    outbox.push(Recipient::Far, Delivery::Unreliable, |bytes| update.write(bytes));
                }
            });
        }
        for turn in 0..self.links.len() {
            let index = (self.publisher.tick() as usize + turn) % self.links.len();
            let link = &mut self.links[index];
            let Some(tag) = link.handshake.tag() else { continue };
            let wanted = [Some(link.id), is_relayed.then_some(link.id)];
            pack(now, Part::Tag(tag), parts(wanted, link.is_blocked), |update| {
                if outbox.affords(Expense::Datagrams) {
                    outbox.send(link, Delivery::Unreliable, update);
                }
            });
        }
    }

    fn send_segments(&mut self, index: usize, now: f64) {
        let link = &mut self.links[index];
        // What is sent into an outage would pile up in the transport.
        if link.is_lost() {
            return;
        }
        link.sender.check_timeout(now, link.meter.patience());
        for _ in 0..SEGMENTS {
            let Some(size) = self.outbox.send_segment(link, now, SEGMENT) else { return };
            self.outbox.budget.spend((size + limits::PACKET_OVERHEAD) as f64);
            if !self.outbox.affords(Expense::Reliable) {
                return;
            }
        }
    }

    /// Sends the chunks of our avatar that each link's pacer allows, after all its messages.
    fn send_avatar(&mut self, now: f64) {
        let share = f64::from(self.settings.avatar_budget) / 8.0 / self.uploads().max(1) as f64;
        for link in &mut self.links {
            let round_trip = link.meter.round_trip();
            let Some(upload) = &mut link.upload else { continue };
            upload.pacer.adapt(now, round_trip, share);
            while link.sender.is_idle()
                && let Some(upload) = &mut link.upload
                && let Some(size) = upload.pacer.take_chunk(now, round_trip, link.sender.backlog())
            {
                if !upload.feed(self.profile.avatar.as_ref(), size, &mut link.sender) {
                    link.upload = None;
                }
                self.outbox.send_segment(link, now, 2 * size);
            }
        }
    }

    pub(super) fn say_goodbye(&mut self) {
        let Some(now) = self.now.filter(|_| !self.has_left) else { return };
        for link in &mut self.links {
            (0..LAST_SEGMENTS).map_while(|_| self.outbox.send_segment(link, now, SEGMENT)).count();
        }
        // Reliable, so that it does not overtake those messages.
        let goodbye = |proof| {
            let mut update = Update::new(now, None);
            update.parts.extend([proof, Part::Goodbye]);
            update
        };
        if self.is_relayed() {
            let update = goodbye(self.beacon());
            self.outbox.push(Recipient::Far, Delivery::Reliable, |bytes| update.write(bytes));
            return;
        }
        for link in &mut self.links {
            if let Some(tag) = link.handshake.tag() {
                self.outbox.send(link, Delivery::Reliable, &goodbye(Part::Tag(tag)));
            }
        }
    }
}

/// Puts parts, each given with its size, into as few packets as they fit in.
fn pack<'a>(
    now: f64,
    proof: Part<'a>,
    parts: impl Iterator<Item = (Part<'a>, usize)>,
    mut send: impl FnMut(&Update),
) {
    const PART_FRAMING: usize = 5;
    let mut parts = parts.peekable();
    while parts.peek().is_some() {
        let mut update = Update::new(now, None);
        update.parts.push(proof);
        let mut room = limits::UNRELIABLE_PACKET - FRAMING - PART_FRAMING;
        while !update.parts.is_full()
            && let Some((part, size)) = parts.next_if(|(_, size)| size + PART_FRAMING <= room)
        {
            update.parts.push(part);
            room -= size + PART_FRAMING;
        }
        send(&update);
    }
}
