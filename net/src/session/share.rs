//! What applications share through a session: messages, the room's state and its clock.

use handfast_interaction::PlayerId;

use super::Session;
use crate::clock::RoomClock;
use crate::link::{Link, stream};
use crate::queue::Queue;
use crate::state::{Source, State};
use crate::wire::Corrupt;
use crate::wire::message::Message;
use crate::wire::packet::RoomReport;
use crate::wire::profile::WireProfile;
use crate::{Delivery, Error, Event, limits};

/// A state that never settles is still compared this often, in seconds.
const RESTLESS: f64 = 30.0;
/// The least seconds between requests for a whole state, and between answers to one player.
const STATE_PAUSE: f64 = 1.0;

/// Keeps the messages of different layers apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Channel {
    /// The host application's own.
    Application = 0,
    /// Those that replicate shared objects.
    Objects = 1,
}

#[derive(Debug, Default)]
pub struct Shared {
    pub clock: RoomClock,
    pub state: State,
    state_changed_at: Option<f64>,
    state_asked_at: Option<f64>,
    /// By [`Channel`].
    inboxes: [Queue<PlayerId>; 2],
    /// Unreliable messages that wait for the frame's end: to whom, their channel and number.
    pub datagrams: Queue<(Option<PlayerId>, Channel, u8)>,
    datagram_number: u8,
}

impl Shared {
    pub fn report(&self, now: f64) -> RoomReport {
        self.clock.report(now, self.state.digest())
    }

    /// Whether a player's digest shows that a write was missed, as when its author crashed. For
    /// `settling` seconds after a write, it is expected to differ.
    pub fn doubts_state(&self, now: f64, digest: u32, settling: f64) -> bool {
        let is_over = |since: Option<f64>, seconds| since.is_none_or(|since| now - since > seconds);
        digest != self.state.digest()
            && (is_over(self.state_changed_at, settling) || is_over(self.state_asked_at, RESTLESS))
    }

    pub fn deliver(&mut self, link: &mut Link, channel: u8, bytes: &[u8]) -> Result<(), Corrupt> {
        let inbox = self.inboxes.get_mut(usize::from(channel)).ok_or(Corrupt)?;
        if inbox.size() < limits::INBOX {
            inbox.push(link.id, |buffer| buffer.extend(bytes));
        } else {
            link.guard.complain("sends messages faster than they are read, so some are dropped");
        }
        Ok(())
    }
}

impl Session {
    /// Sends a message to one player, or to all who are in the room now.
    ///
    /// Reliable messages arrive once and in order, unless the player leaves first. Unreliable ones
    /// arrive at most once, and are the first thing to be dropped when the upload budget is short.
    /// After an error nothing has been sent to anyone.
    pub fn send(
        &mut self,
        to: Option<PlayerId>,
        channel: Channel,
        delivery: Delivery,
        bytes: &[u8],
    ) -> Result<(), Error> {
        let links = match to {
            None => &mut self.links[..],
            Some(player) => {
                let index = self.find(player).map_err(|_| Error::Absent(player))?;
                let was_wanted =
                    std::mem::replace(&mut self.links[index].handshake.is_wanted, true);
                self.has_new_correspondents |= !was_wanted;
                &mut self.links[index..=index]
            }
        };
        if delivery == Delivery::Unreliable {
            Error::check_size("an unreliable message", bytes.len(), limits::UNRELIABLE_MESSAGE)?;
            let Shared { datagrams, datagram_number, .. } = &mut self.shared;
            *datagram_number = datagram_number.wrapping_add(1);
            if datagrams.size() < limits::BACKLOG {
                datagrams.push((to, channel, *datagram_number), |buffer| buffer.extend(bytes));
            }
            return Ok(());
        }
        Error::check_size("a reliable message", bytes.len(), limits::RELIABLE_MESSAGE)?;
        let is_full = |link: &&Link| link.sender.backlog() + bytes.len() > limits::BACKLOG;
        // One player who takes nothing must not stop messages to the rest.
        if let Some(first) = links.first().filter(|_| links.iter().all(|link| is_full(&link))) {
            return Err(Error::Backlog(first.id));
        }
        links
            .iter_mut()
            .for_each(|link| link.send(&Message::Data { channel: channel as u8, bytes }));
        // Objects are told to each player as they join.
        if to.is_none()
            && channel == Channel::Application
            && self.links.len() >= limits::MESH_PLAYERS
        {
            self.census.keep_message(self.now.unwrap_or(0.0), bytes);
        }
        Ok(())
    }

    /// Takes the messages that have come on `channel`, with their senders. Those that are not read
    /// stay queued.
    pub fn messages(&mut self, channel: Channel) -> impl Iterator<Item = (PlayerId, &[u8])> {
        self.shared.inboxes[channel as usize].read()
    }

    /// Sets the bytes that travel with every pose that is published from now on.
    pub fn set_payload(&mut self, payload: &[u8]) -> Result<(), Error> {
        Error::check_size("a timed payload", payload.len(), limits::PAYLOAD)?;
        self.publisher.payload = payload.iter().copied().collect();
        Ok(())
    }

    /// Seconds since the room began, alike for everyone to within the unevenness of their routes.
    ///
    /// It jumps on joining a room, and when two rooms become one. Otherwise it runs steadily.
    pub fn room_time(&self) -> f64 {
        self.shared.clock.time(self.now.unwrap_or(0.0))
    }

    /// The value of a key in the room's state.
    pub fn state(&self, key: &str) -> Option<&[u8]> {
        self.shared.state.get(key)
    }

    /// The whole of the room's state, in order of key.
    pub fn states(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.shared.state.iter()
    }

    /// Sets a key of the room's state, or with `None` removes it.
    ///
    /// It reaches everyone, also those who join after the writer has left. Of two writes that did
    /// not know of each other, the same one wins everywhere.
    pub fn set_state(&mut self, key: &str, value: Option<&[u8]>) -> Result<(), Error> {
        let message = self.shared.state.write(key, value)?;
        self.shared.state_changed_at = self.now;
        self.links.iter_mut().for_each(|link| link.send(&message));
        Ok(())
    }

    /// Asks one of the players whose state differs for the whole of theirs.
    pub(super) fn mend_state(&mut self, now: f64) {
        if self.shared.state_asked_at.is_some_and(|asked| now - asked < STATE_PAUSE) {
            return;
        }
        let is_useful = |link: &Link| link.has_other_state && self.shared.state.takes_from(link.id);
        let differing =
            || self.correspondents.iter().filter(|&&index| is_useful(&self.links[index]));
        let turn = self.publisher.tick() as usize % differing().count().max(1);
        if let Some(&index) = differing().nth(turn) {
            self.shared.state_asked_at = Some(now);
            self.links[index].send(&Message::WantState);
            // Most of the others would send the same, and a ping shows if any still differs.
            self.links.iter_mut().for_each(|link| link.has_other_state = false);
        }
    }

    pub(super) fn read_messages(&mut self, index: usize, now: f64) -> Result<(), Corrupt> {
        let mut bytes = std::mem::take(&mut self.scratch);
        let outcome = self.links[index].receiver.take(&mut bytes).and_then(|()| {
            stream::messages(&bytes).try_for_each(|message| self.read_message(index, now, message?))
        });
        self.links[index].is_broken |= outcome.is_err();
        self.scratch = bytes;
        outcome
    }

    fn read_message(&mut self, index: usize, now: f64, message: Message) -> Result<(), Corrupt> {
        let link = &mut self.links[index];
        match message {
            Message::Data { channel, bytes } => self.shared.deliver(link, channel, bytes)?,
            Message::Profile(profile) => self.take_profile(index, *profile),
            Message::Entry { key, counter, value, is_copy } => {
                let source =
                    if is_copy { Source::Copier(link.id) } else { Source::Writer(link.id) };
                let room_time = self.shared.clock.time(now);
                match self.shared.state.merge(source, key, counter, value, room_time) {
                    Ok(false) => {}
                    Ok(true) => {
                        self.shared.state_changed_at = Some(now);
                        self.events.push(Event::StateChanged(key.into()));
                    }
                    Err(error) => {
                        link.guard.complain(format_args!("wrote to the room's state, but {error}"))
                    }
                }
            }
            Message::WantState => {
                if now - link.state_sent_at >= STATE_PAUSE / 2.0
                    && link.sender.backlog() < limits::STATE / 4
                {
                    link.state_sent_at = now;
                    self.shared.state.messages().for_each(|entry| link.send(&entry));
                }
            }
            Message::WantAvatar(hash) => self.start_upload(index, now, hash),
            Message::AvatarChunk { hash, offset, bytes } => {
                self.take_chunk(index, hash, offset, bytes)
            }
            Message::AvatarVerdict { hash, verdict } => self.take_verdict(index, hash, verdict),
        }
        Ok(())
    }

    pub(super) fn take_profile(&mut self, index: usize, profile: WireProfile) {
        let link = &mut self.links[index];
        let Some(presence) = link.presence.as_mut().filter(|them| them.revision < profile.revision)
        else {
            return;
        };
        (presence.revision, presence.is_withheld) = (profile.revision, profile.is_withheld);
        let before = presence.set_profile(profile.into_profile());
        self.events.push(Event::ProfileChanged(link.id));
        if before.avatar != presence.profile.avatar {
            self.consider_avatar(index);
        }
    }
}
