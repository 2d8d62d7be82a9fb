//! Validates incoming packets, and passes their parts on.

use handfast_ik::Side;
use handfast_interaction::{HoldState, PlayerId};

use super::Session;
use crate::link::frames::Arrival;
use crate::link::handshake::Run;
use crate::link::{Link, Presence, holds};
use crate::wire::packet::{GREETING, Greeting, Packet, Part, RoomReport, Update};
use crate::wire::profile::{Card, WirePermissions};
use crate::wire::{Corrupt, hold};
use crate::{Event, PROTOCOL_VERSION, limits};

/// Ten thousand years, in seconds: beyond any clock, and within what a stamp can resolve.
const LATEST: f64 = 3e11;
/// Seconds of silence after which a stream of another run means that its player has started again.
const RESTARTED: f64 = 1.0;

/// A time on another player's clock, if it can be one.
pub(super) fn sound_time(time: f64) -> Result<f64, Corrupt> {
    Some(time).filter(|time| (-LATEST..LATEST).contains(time)).ok_or(Corrupt)
}

impl Session {
    /// Takes a packet that the transport has proved to be from `from`.
    ///
    /// One that is corrupt or part of a flood is counted and dropped, and a player's first is logged.
    pub fn receive(&mut self, now: f64, from: PlayerId, bytes: &[u8]) {
        let now = self.set_time(now);
        self.outbox.traffic.packets_received += 1;
        self.outbox.traffic.bytes_received += bytes.len() as u64;
        let Some(index) = self.admit(from, bytes) else { return };
        let link = &mut self.links[index];
        link.meter.statistics.bytes_received += bytes.len() as u64;
        if !link.guard.admits(now, bytes.len()) {
            link.meter.statistics.throttled += 1;
            link.guard.complain("sends too much, so the excess is dropped");
        } else if self.read(index, now, bytes).is_err() {
            self.outbox.traffic.corrupt += 1;
            let link = &mut self.links[index];
            link.meter.statistics.corrupt += 1;
            link.guard.complain("sent a corrupt packet; such packets are dropped");
        }
    }

    /// The index of a sender's link. A greeting opens it, and in a relayed room any packet does.
    fn admit(&mut self, from: PlayerId, bytes: &[u8]) -> Option<usize> {
        if self.is_relayed() || bytes.starts_with(GREETING) {
            self.open(from)
        } else {
            self.find(from).ok()
        }
    }

    fn read(&mut self, index: usize, now: f64, bytes: &[u8]) -> Result<(), Corrupt> {
        if bytes.len() > limits::RELIABLE_PACKET {
            return Err(Corrupt);
        }
        match Packet::read(bytes)? {
            Packet::Update(update) => {
                self.account(index, &update, bytes.len());
                self.read_update(index, now, &update, bytes)
            }
            Packet::Greeting(greeting) => {
                self.listening.chatter += bytes.len() + limits::PACKET_OVERHEAD;
                self.read_greeting(index, now, *greeting)
            }
            Packet::Foreign(version) => {
                let link = &mut self.links[index];
                link.heard_at = Some(now);
                if !std::mem::replace(&mut link.is_foreign, true) {
                    link.guard.complain(format_args!(
                        "speaks version {version} of the protocol and we speak {PROTOCOL_VERSION}"
                    ));
                    self.events.push(Event::Incompatible { player: link.id, version });
                }
                Ok(())
            }
        }
    }

    /// Notes what a packet takes of a relayed room's download budget.
    fn account(&mut self, index: usize, update: &Update, size: usize) {
        match (update.frame, update.parts.get(1)) {
            (Some((_, pace)), _) => self.links[index].reception.measure(pace, size),
            (None, Some(Part::Segment { .. })) => {}
            (None, _) => self.listening.chatter += size + limits::PACKET_OVERHEAD,
        }
    }

    fn read_greeting(&mut self, index: usize, now: f64, greeting: Greeting) -> Result<(), Corrupt> {
        let Greeting { token, heard, time, room, mut profile, permissions, trail } = greeting;
        let time = sound_time(time)?;
        self.skeletons.share(&mut profile.skeleton);
        let handshake = &self.links[index].handshake;
        if handshake.is_stale(token) {
            return Ok(());
        }
        let is_other_run = handshake.run.is_some_and(|known| !known.may_be(Run::Whole(token.run)));
        if is_other_run || handshake.theirs.is_some_and(|known| known != token) {
            if handshake.is_confirmed {
                self.restart(index);
            } else {
                // Nothing has passed but frames, and a new token of ours would start them over too.
                self.forget(index);
                self.links[index].holds = Default::default();
            }
        }
        let link = &mut self.links[index];
        self.has_new_correspondents |= !link.handshake.is_wanted;
        self.census.has_found_us |= heard.is_none();
        link.handshake.hear(token, heard);
        (link.heard_at, link.owes_answer) = (Some(now), true);
        let (revision, is_withheld) = (profile.revision, profile.is_withheld);
        let presence = match &mut link.presence {
            Some(presence) if presence.stranger.is_none() => {
                presence.receive_permissions(permissions.into());
                self.take_profile(index, profile);
                return Ok(());
            }
            Some(stranger) => {
                stranger.set_profile(profile.into_profile());
                self.events.push(Event::ProfileChanged(link.id));
                stranger
            }
            None => {
                link.meter.transit = now - time;
                self.events.push(Event::Joined(link.id));
                link.presence.insert(Presence::new(profile.into_profile()))
            }
        };
        (presence.revision, presence.is_withheld, presence.stranger) =
            (revision, is_withheld, None);
        presence.receive_permissions(permissions.into());
        link.has_other_state = room.digest != self.shared.state.digest();
        link.update_replica(self.settings.shows_crowd);
        // Someone who is new to us is shown at once, without waiting for their next trail.
        if !trail.is_empty() && link.replica().is_none_or(|it| it.playback.playhead().is_none()) {
            link.take_greeting_trail(now, time, &trail, self.settings.plays_bodies)?;
            self.plan_at = 0;
        }
        self.read_clock(index, now, &room, None);
        self.consider_avatar(index);
        Ok(())
    }

    /// Whether a stream of this `run` is of the player as we know them. They may have started again.
    fn follows_run(&mut self, index: usize, now: f64, run: Run) -> bool {
        let link = &mut self.links[index];
        if let Some(known) = link.handshake.run.as_mut().filter(|known| known.may_be(run)) {
            if matches!(run, Run::Whole(_)) {
                *known = run;
            }
            return !link.handshake.is_dormant;
        }
        if link.presence.is_some() {
            // A straggler from the run before comes among the packets of this one.
            if link.heard_at.is_some_and(|heard| now - heard < RESTARTED) {
                return false;
            }
            self.restart(index);
        }
        let handshake = &mut self.links[index].handshake;
        (handshake.run, handshake.is_dormant) = (Some(run), false);
        true
    }

    /// The link stays, so that leaving and returning is no way round its guard.
    fn read_goodbye(&mut self, index: usize) {
        let run = self.links[index].handshake.run;
        self.restart(index);
        let handshake = &mut self.links[index].handshake;
        (handshake.run, handshake.is_dormant) = (run, true);
    }

    fn read_update(
        &mut self,
        index: usize,
        now: f64,
        update: &Update,
        bytes: &[u8],
    ) -> Result<(), Corrupt> {
        let (proof, parts) = (update.parts.first(), update.parts.get(1..).unwrap_or_default());
        let is_streamed = matches!(proof, Some(Part::Beacon { .. }));
        if let Some(&Part::Beacon { run, .. }) = proof {
            if !self.is_relayed() {
                return Err(Corrupt);
            }
            let card: Option<Card> = match parts.first() {
                Some(Part::Card(bytes)) => Some(postcard::from_bytes(bytes)?),
                _ => None,
            };
            let run = card.as_ref().map_or(Run::LowByte(run), |card| Run::Whole(card.run));
            if !self.follows_run(index, now, run) {
                return Ok(());
            } else if let Some(card) = &card {
                self.read_card(index, now, update.stamp, card)?;
            } else if matches!(parts.first(), Some(Part::Goodbye)) {
                self.read_goodbye(index);
                return Ok(());
            }
        }
        let link = &mut self.links[index];
        let pose = link.read_pose(now, update)?;
        if link.presence.is_none() || !is_streamed && link.handshake.theirs.is_none() {
            // Whoever tags a packet has a link to us that we have lost.
            link.handshake.is_wanted |= !is_streamed;
            link.heard_at = Some(now);
            return Ok(());
        }
        match proof {
            None | Some(Part::Beacon { .. }) => {}
            Some(&Part::Tag(tag)) if link.handshake.recognises(tag) => link.confirm(),
            // From an earlier link, or from a later one whose greeting is on its way.
            Some(Part::Tag(_)) => return Ok(()),
            Some(_) => return Err(Corrupt),
        }
        let is_reliable = matches!(parts.first(), Some(Part::Segment { .. }));
        if !is_reliable && link.meter.is_duplicate(update.stamp, bytes) {
            return Ok(());
        }
        link.meter.received =
            link.meter.received.wrapping_add(u16::from(!is_streamed && !is_reliable));
        let time = link.meter.time(now, update.stamp);
        // After so long they may have forgotten us. A tag makes them say so.
        let silence = now - link.heard_at.replace(now).unwrap_or(now);
        link.owes_answer |= silence > self.settings.timeout;
        link.meter.queue.record(now, now - time, is_reliable);
        if let Some((frame, pace)) = update.frame
            && link.meter.time_frame(now, time, proof.is_some())
        {
            let arrival = Arrival { now, time, pace, is_streamed };
            link.take_frame(arrival, frame, pose, self.settings.plays_bodies)?;
        }
        for part in parts {
            if matches!(part, Part::Goodbye) {
                self.read_goodbye(index);
                return Ok(());
            }
            self.read_part(index, now, time, part, is_streamed)?;
        }
        let holds = &mut self.links[index].holds;
        // A message to the whole room is ahead of the trails that bring most of it the holds.
        if let (Some(&Part::Beacon { holds: digest, .. }), Some(_)) = (proof, update.frame) {
            holds.owes_acknowledgement |= digest != holds::digest(holds.versions());
        }
        Ok(())
    }

    /// `time` is the packet's, on its sender's clock.
    fn read_part(
        &mut self,
        index: usize,
        now: f64,
        time: f64,
        part: &Part,
        is_streamed: bool,
    ) -> Result<(), Corrupt> {
        let is_relayed = self.is_relayed();
        let link = &mut self.links[index];
        match *part {
            Part::LeftHold(bytes) => {
                self.take_hold(index, Side::Left, hold::decode(bytes, time)?, is_streamed);
            }
            Part::RightHold(bytes) => {
                self.take_hold(index, Side::Right, hold::decode(bytes, time)?, is_streamed);
            }
            Part::Datagram { channel, bytes, .. } => self.shared.deliver(link, channel, bytes)?,
            Part::Card(_) if is_streamed => {}
            _ if is_streamed => return Err(Corrupt),
            Part::HoldsSeen(seen) => link.holds.acknowledge(seen, &self.holds.states, is_relayed),
            Part::Permissions(bytes) => {
                let permissions = postcard::from_bytes::<WirePermissions>(bytes)?.into();
                if let Some(presence) = &mut link.presence {
                    presence.receive_permissions(permissions);
                    link.permissions.owes_acknowledgement = true;
                }
            }
            Part::PermissionsSeen(version) => link.permissions.acknowledge(version),
            Part::Ping { sent, order } => link.meter.receive_ping(now, time, sent, order),
            Part::Pong(pong) => {
                let age = link.meter.receive_pong(now, &pong) / 2.0;
                // A pong can overtake a write, so it takes two in a row.
                let differs =
                    self.shared.doubts_state(now, pong.room.digest, link.meter.patience());
                link.has_other_state |=
                    std::mem::replace(&mut link.state_differed, differs) && differs;
                self.read_clock(index, now, &pong.room, Some(age));
            }
            Part::Received(offset) => link.sender.acknowledge(now, offset),
            Part::Queueing(delay) => {
                link.upload.iter_mut().for_each(|upload| upload.pacer.receive_report(delay));
            }
            Part::Segment { offset, bytes } => {
                link.receiver.accept(offset, bytes);
                self.read_messages(index, now)?;
            }
            Part::Tag(_) | Part::Beacon { .. } | Part::Card(_) | Part::Goodbye => {
                return Err(Corrupt);
            }
        }
        Ok(())
    }

    fn take_hold(&mut self, index: usize, side: Side, state: HoldState, is_streamed: bool) {
        let holds = &mut self.links[index].holds;
        holds.receive(side, state);
        holds.owes_acknowledgement |= !is_streamed;
    }

    /// Takes a report that was on its way for `age` seconds, if that is known.
    fn read_clock(&mut self, index: usize, now: f64, report: &RoomReport, age: Option<f64>) {
        if let Some(presence) = &mut self.links[index].presence {
            self.shared.clock.read(&mut presence.clock, now, report, age);
        }
        let reading = |link: &Link| Some((link.id, link.presence.as_ref()?.clock?));
        self.shared.clock.follow(now, self.id, self.links.iter().filter_map(reading));
    }
}
