//! Makes the packets that are due, within the upload budget.

use handfast_ik::Side;

use super::Session;
use super::outbox::Expense;
use super::strangers::PROMPT;
use crate::link::holds::Route;
use crate::link::stream::SEGMENT;
use crate::link::transfer::Fetch;
use crate::pace::Pace;
use crate::prediction::Order;
use crate::wire::packet::{FRAMING, Frame, Greeting, Part, Update};
use crate::wire::profile::WireProfile;
use crate::{Channel, Delivery, Recipient, limits};

/// The most segments for one player in one frame.
const SEGMENTS: usize = 4;
/// A link that loses more than this share of our packets gets more copies of a hold.
const LOSSY: f32 = 0.03;
/// Segments of the messages that still wait for a player, which are sent on leaving.
const LAST_SEGMENTS: usize = 64;

impl Session {
    pub(super) fn flush(&mut self, now: f64) {
        self.outbox.refill(now);
        let tick = self.publisher.start_tick(now, &self.profile.skeleton);
        if tick.is_some() {
            self.plan(now);
        }
        if std::mem::take(&mut self.has_new_correspondents) {
            self.correspondents.clear();
            let wanted =
                (0..self.links.len()).filter(|&index| self.links[index].handshake.is_wanted);
            self.correspondents.extend(wanted);
        }
        if let Some(time) = tick {
            // Greetings go first, since a pose means nothing to someone who has had none. In a
            // crowd they take seconds, so they start with the nearest.
            if self
                .correspondents
                .iter()
                .any(|&index| self.links[index].handshake.owes_greeting(now))
            {
                (0..self.claims.len()).for_each(|rank| self.greet(rank, now));
            }
            self.holds.encode(time);
            self.mend_state(now);
            if self.is_relayed() {
                self.publish_streams(time);
            }
            for turn in rotation(self.publisher.tick() as usize, self.correspondents.len()) {
                let index = self.correspondents[turn];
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
        for turn in rotation(self.turn, self.correspondents.len()) {
            if !self.outbox.affords(Expense::Reliable) {
                return;
            }
            let sent = self.outbox.traffic.packets_sent;
            self.send_segments(self.correspondents[turn], now);
            if self.outbox.traffic.packets_sent != sent {
                self.turn = turn + 1;
            }
        }
    }

    fn greet(&mut self, rank: usize, now: f64) {
        let is_relayed = self.is_relayed();
        let link = &mut self.links[self.claims[rank].index];
        let expense = if rank < PROMPT { Expense::Reliable } else { Expense::Courtesy };
        if !self.outbox.affords(expense) || !link.handshake.owes_greeting(now) {
            return;
        }
        link.handshake.greeted(now);
        let trail = (is_relayed && !link.is_blocked).then(|| self.streams.trail.peek(now));
        let greeting = Greeting {
            token: link.handshake.ours,
            heard: link.handshake.theirs,
            time: now,
            room: self.shared.report(now),
            profile: WireProfile::new(&self.profile, link.revision, link.is_blocked),
            permissions: (&self.permissions).into(),
            trail: trail.flatten().unwrap_or_default().into(),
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
            let order = || {
                let replica = link.presence.as_ref().and_then(|them| them.replica.as_ref());
                replica.map_or(Order::Unknown, |it| it.follower.order(time))
            };
            parts.extend(link.meter.ping(time, link.ping_interval, order));
            parts.extend(link.meter.pong(time, self.shared.report(time)));
            if std::mem::take(&mut link.owes_answer) || !parts.is_empty() {
                parts.insert(0, Part::Tag(tag));
            }
        }
        if update.frame.is_some() || !update.parts.is_empty() {
            self.outbox.send(link, Delivery::Unreliable, &update);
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
                    outbox.push(Recipient::Room, Delivery::Unreliable, |bytes| update.write(bytes));
                }
            });
        }
        for turn in rotation(self.publisher.tick() as usize, self.correspondents.len()) {
            let link = &mut self.links[self.correspondents[turn]];
            let proof = link.handshake.tag().filter(|_| link.handshake.is_confirmed || !is_relayed);
            let Some(proof) = proof.map(Part::Tag).or(is_relayed.then_some(beacon)) else {
                continue;
            };
            let wanted = [Some(link.id), is_relayed.then_some(link.id)];
            pack(now, proof, parts(wanted, link.is_blocked), |update| {
                if outbox.affords(Expense::Datagrams) {
                    outbox.send(link, Delivery::Unreliable, update);
                }
            });
        }
    }

    fn send_segments(&mut self, index: usize, now: f64) {
        let link = &mut self.links[index];
        // What is sent into an outage would pile up in the transport.
        if link.sender.backlog() == 0 || link.is_lost() {
            return;
        }
        link.sender.check_timeout(now, link.meter.patience());
        for _ in 0..SEGMENTS {
            let Some(size) = self.outbox.send_segment(link, now, SEGMENT) else { return };
            self.outbox.charge(size);
            if !self.outbox.affords(Expense::Reliable) {
                return;
            }
        }
    }

    /// Sends the chunks of our avatar that each link's pacer allows, after all its messages.
    fn send_avatar(&mut self, now: f64) {
        if self.correspondents.iter().all(|&index| self.links[index].upload.is_none()) {
            return;
        }
        let share = f64::from(self.settings.avatar_budget) / 8.0 / self.uploads() as f64;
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
            self.outbox.push(Recipient::Room, Delivery::Reliable, |bytes| update.write(bytes));
            return;
        }
        for link in &mut self.links {
            if let Some(tag) = link.handshake.tag() {
                self.outbox.send(link, Delivery::Reliable, &goodbye(Part::Tag(tag)));
            }
        }
    }
}

/// The numbers below `count`, starting at `first` and going round, so that nobody is always last.
fn rotation(first: usize, count: usize) -> impl Iterator<Item = usize> {
    let first = first % count.max(1);
    (first..count).chain(0..first)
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
