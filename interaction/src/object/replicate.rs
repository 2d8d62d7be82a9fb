//! Keeping peers agreed on objects through reordering, departures and partitions.
//!
//! An object's state is a register in which the latest claim wins, and only its owner speaks for
//! it: to everyone when it changes, and to each player who joins. When an owner leaves, whoever
//! last heard from them adopts the object with a new claim. So the winning state always has a
//! speaker in the room, and nobody has to believe hearsay.

use std::ops::RangeInclusive;

use super::entry::{Entry, Provenance};
use super::fit::Placed;
use super::message::{DELETIONS_PER_MESSAGE, News, Report};
use super::{ObjectError, ObjectEvent, ObjectMessage, Objects, Ownership};
use crate::{ObjectId, PlayerId};

/// Players adopt one after another, this many seconds apart, so that one claim usually does.
const ADOPTION_STAGGER: f64 = 0.5;
/// Nobody waits for more players than this.
const ADOPTION_QUEUE: usize = 4;

pub(super) const EVERY_ID: RangeInclusive<ObjectId> = ObjectId(0)..=ObjectId(u64::MAX);

impl Objects {
    /// Messages now pass between us and `player`, for the first time or again.
    pub(crate) fn joined(&mut self, player: PlayerId) {
        if player == self.link.me {
            return;
        }
        self.link.others.insert(player);
        self.link.send_deleted(Some(player), self.tombstones.ids());
        let me = self.link.me;
        for entry in self.table.iter() {
            if entry.owner() == Some(me) || entry.is_granted() && self.link.is_authority(me) {
                self.link.introduce(Some(player), entry);
            }
        }
        if self.link.is_authority(player) {
            self.offer_to_authority(|_| true);
        }
    }

    /// `player` has gone, or can no longer be reached. Their objects stay, and find new owners.
    pub(crate) fn left(&mut self, player: PlayerId) {
        if !self.link.others.remove(&player) {
            return;
        }
        self.parked.forget(player);
        // Their last words may not have reached everyone.
        self.link.send_deleted(None, self.tombstones.inherit(player, self.link.me));

        let ahead = self.link.others.range(self.link.me..).take(ADOPTION_QUEUE).count();
        let turn = self.link.now + ahead as f64 * ADOPTION_STAGGER;
        let was_authority = self.link.is_authority(player);
        self.table.change_replicated(|entry| {
            if entry.owner() == Some(player) {
                entry.adopt_at = Some(if entry.is_granted() { self.link.now } else { turn });
            }
            entry.grantor.take_if(|grantor| *grantor == player);
            entry.asked &= !was_authority;
        });
        let authority = self.link.authority;
        self.offer_to_authority(|entry| entry.grantor != authority);
    }

    /// Takes in a message that really is from `from`. An error says why it was dropped.
    pub(crate) fn receive(
        &mut self,
        from: PlayerId,
        message: ObjectMessage,
    ) -> Result<(), ObjectError> {
        if !self.link.others.contains(&from) {
            return Err(ObjectError::Absent(from));
        }
        match message.0 {
            News::State(id, report) => {
                if self.consider(from, id, report.checked()?)? {
                    self.retry_parked(id..=id);
                }
            }
            News::Deleted(ids) if ids.len() > DELETIONS_PER_MESSAGE => {
                return Err(ObjectError::Invalid("deletions must come at most 128 at a time"));
            }
            News::Deleted(ids) => self.bury(from, ids),
            News::Request(id) => self.decide(from, id),
            News::Denied(id) => self.denied(from, id)?,
        }
        Ok(())
    }

    /// Looks again at waiting reports, now that something they may depend on has changed.
    pub(super) fn retry_parked(&mut self, ids: RangeInclusive<ObjectId>) {
        // A report can wait for an introduction, and then for a grant, that are parked with it.
        let mut progress = true;
        while progress {
            progress = false;
            for (from, id, report) in self.parked.take(&ids) {
                progress |= self.consider(from, id, report) == Ok(true);
            }
        }
    }

    /// Believes a report, drops it or parks it. Says whether it brought a new claim.
    fn consider(
        &mut self,
        from: PlayerId,
        id: ObjectId,
        report: Report,
    ) -> Result<bool, ObjectError> {
        let Some(entry) = self.table.wake(id) else { return self.meet(from, id, report) };
        let state = report.state;
        let from_owner = from == state.claim.owner;
        let is_news = entry.state.is_none_or(|known| state.order(&known).is_ge());
        let new_claim = entry.state.is_none_or(|known| known.claim != state.claim);
        if entry.is_granted() && self.link.is_authority(from) {
            self.link.obey_authority(entry, state, is_news);
        } else if entry.is_granted() && (new_claim || !from_owner) {
            // The grant may be on its way, or the news that the sender is the authority.
            self.parked.insert(from, id, report)?;
            return Ok(false);
        } else if !(entry.is_replicated() && from_owner) {
            return Err(ObjectError::NotOwner(id));
        } else if is_news {
            self.link.adopt(entry, state);
        }
        Ok(new_claim && entry.state.is_some_and(|known| known.claim == state.claim))
    }

    /// Considers a report of an object that we do not have.
    fn meet(&mut self, from: PlayerId, id: ObjectId, report: Report) -> Result<bool, ObjectError> {
        let ownership = report.origin.as_ref().map(|origin| origin.object.ownership);
        let granted = ownership == Some(Ownership::Granted);
        let by_authority = granted && self.link.is_authority(from);
        match self.tombstones.witness(id) {
            Some(witness) if by_authority && witness != from => {
                self.tombstones.remove(id);
                // If it is this report that is out of date, the authority answers with the deletion.
                self.link.send(Some(from), true, News::State(id, report.clone()));
            }
            Some(_) => {
                self.link.send_deleted(Some(from), ownership.map(|_| id));
                if granted {
                    // The sender may prove to be the authority, who overrules a deletion.
                    self.parked.insert(from, id, report)?;
                }
                return Ok(false);
            }
            None => {}
        }
        let to_authority = granted && self.link.is_authority(self.link.me);
        let vouched = from == report.state.claim.owner || by_authority || to_authority;
        let quota = self.table.quota(from);
        let over = report.origin.as_ref().is_some_and(|origin| {
            quota.heralded >= Self::MAX_SPAWNED
                || origin.spawner == from && quota.spawned >= Self::MAX_PER_PLAYER
        });
        let Report { state, origin } = report;
        match origin {
            Some(_) if ownership == Some(Ownership::Local) => Err(ObjectError::NotOwner(id)),
            Some(origin) if vouched && !over => {
                let placed = Placed { pose: state.motion.pose, scale: state.scale };
                let spawned = Provenance { spawner: origin.spawner, herald: from };
                let entry = self.table.insert(Entry::new(id, origin.object, placed, Some(spawned)));
                entry.grantor = Some(from);
                self.link.raise(ObjectEvent::Spawned(id));
                self.link.adopt(entry, state);
                if to_authority {
                    self.link.confirm(entry);
                }
                Ok(true)
            }
            origin => {
                // A deletion that makes room may be on its way from someone else.
                self.parked.insert(from, id, Report { state, origin })?;
                if over { Err(ObjectError::TooMany) } else { Ok(false) }
            }
        }
    }

    fn bury(&mut self, from: PlayerId, ids: Vec<ObjectId>) {
        let mut made_room = false;
        for id in ids {
            if let Some(entry) = self.table.get(id) {
                if self.link.may_delete(entry, from).is_err() {
                    if entry.is_granted() && self.link.is_authority(self.link.me) {
                        // They had it from an earlier authority, whom we overrule.
                        self.link.introduce(Some(from), entry);
                    }
                    continue;
                }
                let quota = entry.spawned.map(|from| self.table.quota(from.herald));
                made_room |= quota.is_some_and(|quota| quota.heralded >= Self::MAX_PER_PLAYER);
                self.forget(id);
            }
            if self.tombstones.witness(id).is_none() || self.link.is_authority(from) {
                self.tombstones.insert(id, from);
            }
            self.retry_parked(id..=id);
        }
        if made_room {
            self.retry_parked(EVERY_ID);
        }
    }
}
