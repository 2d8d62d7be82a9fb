//! Who may delete a spawned object: its spawner while they are in the room, and then anyone.
//!
//! Peers can disagree on whether the spawner is there. So another player's deletion is remembered
//! until the spawner leaves, and a spawner who hears of it gives the object back to its sender.

use super::EVERY_ID;
use super::message::Report;
use crate::objects::{ObjectError, Objects};
use crate::{ObjectId, PlayerId};

impl Objects {
    pub(super) fn receive_deletions(&mut self, from: PlayerId, ids: Vec<ObjectId>) {
        let (me, mut made_room) = (self.outbox.me, false);
        for id in ids {
            let known = self.tombstones.source(id).is_some();
            let mut decisive = self.outbox.is_authority(from);
            if let Some(entry) = self.table.get(id) {
                let Some(provenance) = entry.spawned else { continue };
                if self.outbox.may_delete(entry, from) == Err(ObjectError::NotOwner(id)) {
                    let judge = if entry.is_granted() {
                        self.outbox.authority
                    } else {
                        Some(provenance.spawner)
                    };
                    if judge == Some(me) {
                        self.outbox.introduce(Some(from), entry);
                    } else if !entry.is_granted() && !known {
                        // A spawner who has restarted, and lacks the object, confirms the deletion.
                        self.outbox.introduce(judge, entry);
                        // The spawner's copy, which the sender gets back, may be older than ours.
                        if entry.owner() == Some(me) {
                            self.outbox.introduce(Some(from), entry);
                        }
                        self.tombstones.insert(id, from);
                    }
                    continue;
                }
                made_room |=
                    self.table.quota(provenance.introducer).introduced >= Self::MAX_PER_PLAYER;
                decisive = true;
                self.forget(id);
            }
            if decisive || !known {
                self.tombstones.insert(id, from);
            }
            self.retry_deferred(id..=id);
        }
        if made_room {
            self.retry_deferred(EVERY_ID);
        }
    }

    /// Keeps our claim to an object that is being deleted. If its spawner gives it back, peers who
    /// refused the deletion still take us for its owner.
    pub(in crate::objects) fn keep_own_claim(&mut self, id: ObjectId) {
        let me = self.outbox.me;
        let entry = self.table.get(id).filter(|it| it.owner() == Some(me) && !it.is_granted());
        if let Some(state) = entry.and_then(|entry| entry.state) {
            _ = self.deferred.insert(me, id, Report { state, spawn: None });
        }
    }

    /// Deletes those objects of a `spawner` who has left that others wanted deleted.
    pub(super) fn apply_postponed_deletions(&mut self, spawner: PlayerId) {
        let theirs = self.table.iter().filter(|entry| {
            !entry.is_granted() && entry.spawned.is_some_and(|it| it.spawner == spawner)
        });
        let ids = theirs.map(|entry| entry.id).filter(|&id| self.tombstones.source(id).is_some());
        for id in Vec::from_iter(ids) {
            self.forget(id);
        }
    }
}
