//! Objects whose owner is chosen by one player, usually a host or a server.

use super::EVERY_ID;
use super::message::{Payload, State};
use super::outbox::Outbox;
use crate::objects::entry::Entry;
use crate::objects::{ObjectError, Objects, Sharing, digest};
use crate::{ObjectId, PlayerId};

/// A new authority may not know the last one's grants. So as to repeat none of them, it counts on
/// from an arbitrary number up to this far ahead.
const COUNTER_LEAP: u64 = 1 << 24;

impl Objects {
    /// Names the player who grants [`Ownership::Granted`](crate::Ownership::Granted) objects.
    ///
    /// Name the same one on every peer, and a successor when they leave: while there is none,
    /// such objects stay with their owners.
    pub fn set_authority(&mut self, player: PlayerId) {
        if self.outbox.authority.replace(player) == Some(player) {
            return;
        }
        self.table.change_replicated(|entry| {
            entry.grantor.take_if(|grantor| *grantor != player);
            entry.asked = false;
            if player == self.outbox.me && entry.is_granted() {
                self.outbox.confirm(entry);
            }
        });
        self.outbox.send_deleted(Some(player), self.tombstones.ids());
        self.offer_to_authority(|_| true);
        self.retry_deferred(EVERY_ID);
    }

    /// Tells the authority of the spawned objects that it may never have heard of.
    pub(super) fn offer_to_authority(&mut self, filter: impl Fn(&Entry) -> bool) {
        let Some(authority) = self.outbox.authority else { return };
        for entry in self.table.iter() {
            if entry.is_granted() && entry.spawned.is_some() && filter(entry) {
                self.outbox.introduce(Some(authority), entry);
            }
        }
    }

    pub(super) fn answer_request(&mut self, from: PlayerId, id: ObjectId) {
        let grantable = |entry: &&mut Entry| {
            entry.is_granted()
                && entry.enabled
                && (entry.object.sharing == Sharing::Take || !entry.is_held_against(from))
        };
        match self.table.wake(id).filter(grantable) {
            Some(entry) if self.outbox.is_authority(self.outbox.me) => {
                self.outbox.issue(entry, from, 1, true);
            }
            _ => self.outbox.send(Some(from), true, Payload::Denied(id)),
        }
    }

    pub(super) fn denied(&mut self, from: PlayerId, id: ObjectId) -> Result<(), ObjectError> {
        if !self.outbox.is_authority(from) {
            return Err(ObjectError::NotOwner(id));
        }
        if let Some(entry) = self.table.wake(id) {
            entry.denied = std::mem::take(&mut entry.asked);
        }
        Ok(())
    }
}

impl Outbox {
    /// As the authority, takes charge of an object, and leaves it with its owner if they are here.
    pub fn confirm(&mut self, entry: &mut Entry) {
        let kept = entry.state.filter(|state| self.is_here(state.claim.owner));
        let (owner, held) = kept.map_or((self.me, false), |state| (state.claim.owner, state.held));
        let leap = 1 + digest([self.me.0, self.now.to_bits()]) % COUNTER_LEAP;
        self.issue(entry, owner, leap as u32, held);
    }

    /// Applies a state that came from the authority.
    pub fn apply_grant(&mut self, entry: &mut Entry, state: State, is_newer: bool) {
        let same_claim = entry.state.is_some_and(|known| known.claim == state.claim);
        let ours = state.claim.owner == self.me;
        if is_newer || entry.grantor != self.authority && !same_claim {
            self.adopt(entry, state);
            // The grant has the authority's view and clock, so we follow it with our own.
            entry.unsettled |= ours;
        }
        entry.grantor = self.authority;
        entry.asked &= !ours;
    }
}
