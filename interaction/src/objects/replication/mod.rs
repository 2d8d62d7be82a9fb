//! Keeps peers agreed on objects through reordering, departures and partitions.
//!
//! An object's state is a register in which the latest claim wins. Only its owner reports it: to
//! everyone when it changes, and to each player who joins. When an owner leaves, the others adopt
//! the object with a new claim. So the winning state always has an owner in the room to report it.

mod authority;
mod deletion;
pub(super) mod message;
pub(super) mod outbox;
pub(super) mod reordering;

use std::ops::RangeInclusive;

use super::display::fit::ScaledPose;
use super::entry::{Entry, Provenance};
use super::{ObjectError, ObjectEvent, ObjectMessage, Objects, Ownership};
use crate::{ObjectId, PlayerId};
use message::{DELETIONS_PER_MESSAGE, Payload, Report};

/// Players adopt one after another, this many seconds apart, so that one claim usually does.
const ADOPTION_STAGGER: f64 = 0.5;
/// Nobody waits for more players than this.
const ADOPTION_QUEUE: usize = 4;
/// Among so many players, only a few with the lowest ids pass deletions on.
const CROWD: usize = 32;
const SPREADERS: usize = 4;

pub(in crate::objects) const EVERY_ID: RangeInclusive<ObjectId> = ObjectId(0)..=ObjectId(u64::MAX);

impl Objects {
    /// Messages now pass between us and `player`, for the first time or again.
    pub(crate) fn joined(&mut self, player: PlayerId) {
        if player == self.outbox.me {
            return;
        }
        self.outbox.others.insert(player);
        if self.spreads_deletions() {
            self.outbox.send_deleted(Some(player), self.tombstones.ids());
        }
        let me = self.outbox.me;
        for entry in self.table.iter() {
            if entry.owner() == Some(me) || entry.is_granted() && self.outbox.is_authority(me) {
                self.outbox.introduce(Some(player), entry);
            }
        }
        if self.outbox.is_authority(player) {
            self.offer_to_authority(|_| true);
        }
    }

    /// `player` has gone, or can no longer be reached. Their objects stay, and find new owners.
    pub(crate) fn left(&mut self, player: PlayerId) {
        if !self.outbox.others.remove(&player) {
            return;
        }
        self.deferred.forget(player);
        // Their last deletions may not have reached everyone.
        let deleted = self.tombstones.inherit(player, self.outbox.me);
        if self.spreads_deletions() {
            self.outbox.send_deleted(None, deleted);
        }

        self.apply_postponed_deletions(player);

        let ahead = self.outbox.others.range(self.outbox.me..).take(ADOPTION_QUEUE).count();
        let turn = self.outbox.now + ahead as f64 * ADOPTION_STAGGER;
        let was_authority = self.outbox.is_authority(player);
        self.table.change_replicated(|entry| {
            if entry.owner() == Some(player) {
                entry.adopt_at = Some(if entry.is_granted() { self.outbox.now } else { turn });
            }
            entry.grantor.take_if(|grantor| *grantor == player);
            entry.asked &= !was_authority;
        });
        let authority = self.outbox.authority;
        self.offer_to_authority(|entry| entry.grantor != authority);
    }

    /// Whether we pass on what others have deleted. If a whole crowd did, all would talk to all.
    fn spreads_deletions(&self) -> bool {
        self.outbox.others.range(..self.outbox.me).nth(SPREADERS - 1).is_none()
            || self.outbox.others.len() < CROWD
    }

    /// Takes in a message that really is from `from`. An error says why it was dropped.
    pub(crate) fn receive(
        &mut self,
        from: PlayerId,
        message: ObjectMessage,
    ) -> Result<(), ObjectError> {
        if !self.outbox.others.contains(&from) {
            return Err(ObjectError::Absent(from));
        }
        match message.0 {
            Payload::State(id, report) => {
                if self.apply_report(from, id, report.checked()?)? {
                    self.retry_deferred(id..=id);
                }
            }
            Payload::Deleted(ids) if ids.len() > DELETIONS_PER_MESSAGE => {
                return Err(ObjectError::Invalid("deletions must come at most 128 at a time"));
            }
            Payload::Deleted(ids) => self.receive_deletions(from, ids),
            Payload::Request(id) => self.answer_request(from, id),
            Payload::Denied(id) => self.denied(from, id)?,
        }
        Ok(())
    }

    /// Looks again at waiting reports, now that something they may depend on has changed.
    pub(in crate::objects) fn retry_deferred(&mut self, ids: RangeInclusive<ObjectId>) {
        // A report can wait for an introduction, and then for a grant, that are deferred with it.
        let mut progress = true;
        while progress {
            progress = false;
            for (from, id, report) in self.deferred.take(&ids) {
                progress |= self.apply_report(from, id, report) == Ok(true);
            }
        }
    }

    /// Applies, drops or defers a report. Says whether it brought a new claim.
    fn apply_report(
        &mut self,
        from: PlayerId,
        id: ObjectId,
        report: Report,
    ) -> Result<bool, ObjectError> {
        let Some(entry) = self.table.wake(id) else {
            return self.apply_to_unknown(from, id, report);
        };
        let state = report.state;
        let from_owner = from == state.claim.owner;
        let is_newer = entry.state.is_none_or(|known| state.order(&known).is_ge());
        let new_claim = entry.state.is_none_or(|known| known.claim != state.claim);
        if entry.is_granted() && self.outbox.is_authority(from) {
            self.outbox.apply_grant(entry, state, is_newer);
        } else if entry.is_granted() && (new_claim || !from_owner) {
            // The grant may be on its way, or the sender may be about to become the authority.
            self.deferred.insert(from, id, report)?;
            return Ok(false);
        } else if !(entry.is_replicated() && from_owner) {
            return Err(ObjectError::NotOwner(id));
        } else if is_newer {
            self.outbox.adopt(entry, state);
            if from == self.outbox.me {
                self.outbox.introduce(None, entry);
            }
        }
        Ok(new_claim && entry.state.is_some_and(|known| known.claim == state.claim))
    }

    /// Considers a report of an object that we do not have.
    fn apply_to_unknown(
        &mut self,
        from: PlayerId,
        id: ObjectId,
        report: Report,
    ) -> Result<bool, ObjectError> {
        let ownership = report.spawn.as_ref().map(|spawn| spawn.object.ownership);
        let granted = ownership == Some(Ownership::Granted);
        let by_authority = granted && self.outbox.is_authority(from);
        let spawner = report.spawn.as_ref().filter(|_| !granted).map(|spawn| spawn.spawner);
        match self.tombstones.source(id) {
            // Someone else's deletion waits until the spawner has left, or confirms it.
            Some(source)
                if spawner.is_some_and(|it| it != source && self.outbox.others.contains(&it)) =>
            {
                self.outbox.send(spawner, true, Payload::State(id, report.clone()));
            }
            Some(source) if by_authority && source != from => {
                self.tombstones.remove(id);
                // If it is this report that is out of date, the authority answers with the deletion.
                self.outbox.send(Some(from), true, Payload::State(id, report.clone()));
            }
            Some(_) => {
                self.outbox.send_deleted(Some(from), ownership.map(|_| id));
                // The authority or the spawner may yet overrule the deletion.
                self.deferred.insert(from, id, report)?;
                return Ok(false);
            }
            None => {}
        }
        let to_authority = granted && self.outbox.is_authority(self.outbox.me);
        let trusted = [Some(report.state.claim.owner), spawner].contains(&Some(from))
            || by_authority
            || to_authority;
        let quota = self.table.quota(from);
        let over = report.spawn.as_ref().is_some_and(|spawn| {
            quota.introduced >= Self::MAX_SPAWNED
                || spawn.spawner == from && quota.spawned >= Self::MAX_PER_PLAYER
        });
        let Report { state, spawn } = report;
        match spawn {
            Some(_) if ownership == Some(Ownership::Local) => Err(ObjectError::NotOwner(id)),
            Some(spawn) if trusted && !over => {
                let placed = ScaledPose { pose: state.motion.pose, scale: state.scale };
                let spawned = Provenance { spawner: spawn.spawner, introducer: from };
                let entry = self.table.insert(Entry::new(id, spawn.object, placed, Some(spawned)));
                entry.grantor = Some(from);
                self.outbox.raise(ObjectEvent::Spawned(id));
                self.outbox.adopt(entry, state);
                if to_authority {
                    self.outbox.confirm(entry);
                }
                Ok(true)
            }
            spawn => {
                // A deletion that makes room may be on its way from someone else.
                self.deferred.insert(from, id, Report { state, spawn })?;
                if over { Err(ObjectError::TooMany) } else { Ok(false) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn in_a_crowd_only_a_few_pass_deletions_on() {
        let deleter = PlayerId(7);
        let spreaders = |players: u64| {
            let spreads = |&me: &PlayerId| {
                let mut objects = Objects::new(me);
                (0..players).for_each(|id| objects.joined(PlayerId(id)));
                objects.tombstones.insert(ObjectId(1), deleter);
                objects.joined(PlayerId(players));
                objects.left(deleter);
                objects.outgoing().count() == 2
            };
            (0..players).map(PlayerId).filter(|&me| me != deleter).filter(spreads).count()
        };
        assert_eq!([10, 100].map(spreaders), [9, SPREADERS]);
    }
}
