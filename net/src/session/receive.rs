//! Validates incoming packets, and passes their parts on.

use handfast_ik::Side;
use handfast_interaction::{HoldState, PlayerId};

use super::Session;
use crate::link::{Link, Presence, holds};
use crate::pace::Pace;
use crate::wire::packet::{Frame, GREETING, Greeting, Packet, Part, RoomReport, Update};
use crate::wire::pose::Rounded;
use crate::wire::profile::WirePermissions;
use crate::wire::{Corrupt, hold};
use crate::{Event, PROTOCOL_VERSION, limits};

/// Ten thousand years, in seconds: beyond any clock, and within what a stamp can resolve.
const LATEST: f64 = 3e11;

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
            Packet::Update(update) => self.read_update(index, now, &update, bytes),
            Packet::Greeting(greeting) => self.read_greeting(index, now, *greeting),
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

    fn read_greeting(&mut self, index: usize, now: f64, greeting: Greeting) -> Result<(), Corrupt> {
        let Greeting { token, heard, time, room, profile, permissions } = greeting;
        if !(-LATEST..LATEST).contains(&time) {
            return Err(Corrupt);
        }
        let handshake = &self.links[index].handshake;
        if handshake.is_stale(token) {
            return Ok(());
        }
        if handshake.theirs.is_some_and(|known| known != token) {
            if handshake.is_confirmed {
                self.restart(index);
            } else {
                // Nothing has passed but frames, and a new token of ours would start them over too.
                self.forget(index);
                self.links[index].holds = Default::default();
            }
        }
        let link = &mut self.links[index];
        link.handshake.hear(token, heard);
        (link.heard_at, link.owes_answer) = (Some(now), true);
        if let Some(presence) = &mut link.presence {
            presence.receive_permissions(permissions.into());
            self.take_profile(index, profile);
            return Ok(());
        }
        link.meter.transit = now - time;
        link.presence = Some(Presence::new(profile, permissions.into()));
        link.has_other_state = room.digest != self.shared.state.digest();
        self.events.push(Event::Joined(link.id));
        self.read_clock(index, now, &room, None);
        self.consider_avatar(index);
        Ok(())
    }

    fn read_update(
        &mut self,
        index: usize,
        now: f64,
        update: &Update,
        bytes: &[u8],
    ) -> Result<(), Corrupt> {
        let link = &mut self.links[index];
        let pose = link.read_pose(now, update)?;
        let Some(theirs) = link.handshake.theirs else {
            link.heard_at = Some(now);
            return Ok(());
        };
        let (proof, parts) = (update.parts.first(), update.parts.get(1..).unwrap_or_default());
        match proof {
            None => {}
            Some(&Part::Beacon { run, .. }) if run == theirs.run as u8 => {}
            Some(&Part::Tag(tag)) if link.handshake.recognises(tag) => link.confirm(),
            // From an earlier link, or from a later one whose greeting is on its way.
            Some(Part::Tag(_) | Part::Beacon { .. }) => return Ok(()),
            Some(_) => return Err(Corrupt),
        }
        let is_streamed = matches!(proof, Some(Part::Beacon { .. }));
        let is_reliable = matches!(parts.first(), Some(Part::Segment { .. }));
        if !is_reliable && link.meter.is_duplicate(update.stamp, bytes) {
            return Ok(());
        }
        link.meter.received =
            link.meter.received.wrapping_add(u16::from(!is_streamed && !is_reliable));
        let time = link.meter.time(now, update.stamp);
        link.heard_at = Some(now);
        link.meter.queue.record(now, now - time, is_reliable);
        if let Some((frame, pace)) = update.frame
            && link.meter.time_frame(now, time, proof.is_some())
            && let Some(Presence { replica, .. }) = link.presence.as_deref_mut()
            && replica.takes_pace(now, pace, is_streamed)
            && self.settings.plays_bodies
        {
            match (frame, pose) {
                (Frame::Absent, _) => replica.playback.withdraw(time),
                (Frame::Pose(_), None) => {}
                (_, pose) => replica.playback.receive(now, time, pace, pose),
            }
        }
        for part in parts {
            if matches!(part, Part::Goodbye) {
                // The link stays, so that leaving and returning is no way round its guard.
                self.restart(index);
                self.links[index].handshake.is_dormant = true;
                return Ok(());
            }
            self.read_part(index, now, time, part, is_streamed)?;
        }
        let holds = &mut self.links[index].holds;
        if let Some(&Part::Beacon { holds: digest, .. }) = proof {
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
            Part::Tag(_) | Part::Beacon { .. } | Part::Goodbye => return Err(Corrupt),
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

impl Link {
    /// The pose in a packet, if it has one that can be read. Notes where the player is.
    fn read_pose(&mut self, now: f64, update: &Update) -> Result<Option<Rounded>, Corrupt> {
        let pose = match (update.frame, &mut self.presence) {
            (Some((Frame::Pose(pose), Pace::FULL)), Some(presence)) => {
                presence.replica.follower.read(now, update.stamp, pose)?
            }
            (Some((Frame::Pose(pose), _)), _) => pose.read(None)?,
            (Some((Frame::Absent, _)), _) => {
                self.position = None;
                None
            }
            (Some((Frame::Still, _)) | None, _) => None,
        };
        self.position = pose.as_ref().map(Rounded::hips).or(self.position);
        Ok(pose)
    }
}
