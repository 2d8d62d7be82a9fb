//! Objects by id and by place, with the few that are changing listed apart.

use std::collections::{BTreeSet, HashMap};

use glam::Vec3;

use super::entry::Entry;
use super::index::Index;
use crate::{ObjectId, PlayerId};

/// The spawned objects that we know of through one player.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Quota {
    pub introduced: usize,
    /// Those of them that the player spawned.
    pub spawned: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Table {
    slots: Vec<Option<Entry>>,
    vacant: Vec<u32>,
    /// Hashed, since a search looks up each thing that it finds, however many there are.
    by_id: HashMap<ObjectId, u32>,
    in_order: BTreeSet<ObjectId>,
    index: Index,
    awake: Vec<u32>,
    quotas: HashMap<PlayerId, Quota>,
    /// How many of the objects were spawned.
    pub spawned: usize,
}

impl Table {
    pub fn get(&self, id: ObjectId) -> Option<&Entry> {
        self.slots[*self.by_id.get(&id)? as usize].as_ref()
    }

    /// An object to change, which the next frame step will look at.
    pub fn wake(&mut self, id: ObjectId) -> Option<&mut Entry> {
        let slot = *self.by_id.get(&id)?;
        let entry = self.slots[slot as usize].as_mut()?;
        if !std::mem::replace(&mut entry.awake, true) {
            self.awake.push(slot);
        }
        Some(entry)
    }

    /// Wakes and changes the replicated objects.
    pub fn change_replicated(&mut self, mut change: impl FnMut(&mut Entry)) {
        let ids: Vec<_> = self.iter().filter(|it| it.is_replicated()).map(|it| it.id).collect();
        for id in ids {
            self.wake(id).map(&mut change);
        }
    }

    /// Calls `step` on the objects that are awake. Those for which it returns false go to sleep.
    pub fn step_awake(&mut self, mut step: impl FnMut(&mut Entry) -> bool) {
        self.awake.retain(|&slot| {
            let Some(entry) = &mut self.slots[slot as usize] else { return false };
            entry.awake = step(entry);
            update_index(&mut self.index, slot, entry);
            entry.awake
        });
    }

    pub fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.in_order.iter().filter_map(|&id| self.get(id))
    }

    pub fn near(&self, point: Vec3) -> impl Iterator<Item = &Entry> {
        self.index.containing(point).filter_map(|slot| self.slots[slot as usize].as_ref())
    }

    pub fn quota(&self, player: PlayerId) -> Quota {
        self.quotas.get(&player).copied().unwrap_or_default()
    }

    /// Adds an object whose id is not in use.
    pub fn insert(&mut self, mut entry: Entry) -> &mut Entry {
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as u32 - 1
        });
        if let Some(from) = entry.spawned {
            let quota = self.quotas.entry(from.introducer).or_default();
            quota.introduced += 1;
            quota.spawned += usize::from(from.spawner == from.introducer);
            self.spawned += 1;
        }
        self.by_id.insert(entry.id, slot);
        self.in_order.insert(entry.id);
        update_index(&mut self.index, slot, &entry);
        entry.awake = true;
        self.awake.push(slot);
        self.slots[slot as usize].insert(entry)
    }

    pub fn remove(&mut self, id: ObjectId) {
        let Some(slot) = self.by_id.remove(&id) else { return };
        self.in_order.remove(&id);
        self.index.remove(slot);
        self.vacant.push(slot);
        let Some(entry) = self.slots[slot as usize].take() else { return };
        if entry.awake {
            self.awake.retain(|&other| other != slot);
        }
        if let Some(from) = entry.spawned
            && let Some(quota) = self.quotas.get_mut(&from.introducer)
        {
            quota.introduced -= 1;
            quota.spawned -= usize::from(from.spawner == from.introducer);
            self.spawned -= 1;
            if quota.introduced == 0 {
                self.quotas.remove(&from.introducer);
            }
        }
    }

    /// Brings the index up to date with an object's place, size and whether it is enabled.
    pub fn reindex(&mut self, id: ObjectId) {
        if let Some(&slot) = self.by_id.get(&id)
            && let Some(entry) = &self.slots[slot as usize]
        {
            update_index(&mut self.index, slot, entry);
        }
    }
}

fn update_index(index: &mut Index, slot: u32, entry: &Entry) {
    if entry.enabled {
        index.set(slot, entry.display.shown.pose.position, entry.reach());
    } else {
        index.remove(slot);
    }
}
