//! The objects of one peer, as the application sees them.

use glam::Vec3;
use handfast_ik::Isometry;

use super::display::fit::ScaledPose;
use super::entry::{Entry, Provenance};
use super::replication::outbox::Outbox;
use super::replication::reordering::{Deferred, Tombstones};
use super::table::Table;
use super::{Motion, Object, ObjectError, ObjectEvent, ObjectPost, ObjectView, Ownership, digest};
use crate::{ObjectId, PlayerId, Shape};

/// Every object that one peer knows, and its side of keeping them the same for everyone.
///
/// The world's own objects are [added](Self::add) by each peer under the same ids. Others are
/// [spawned](Self::spawn) by one peer, and reach the rest.
#[derive(Clone, Debug)]
pub struct Objects {
    pub(super) table: Table,
    pub(super) outbox: Outbox,
    pub(super) deferred: Deferred,
    pub(super) tombstones: Tombstones,
    spawns: u64,
}

impl Objects {
    /// The most objects that one player's spawning can have in the room at a time.
    pub const MAX_PER_PLAYER: usize = 256;
    /// A room with this many spawned objects is full, and no more are accepted from any one peer.
    /// Added objects do not count.
    pub const MAX_SPAWNED: usize = 4096;
    /// A player may have spawned this many even in a full room, so that nobody can use up the
    /// others' share.
    pub const RESERVED_PER_PLAYER: usize = 32;

    pub(crate) fn new(me: PlayerId) -> Self {
        Self {
            table: Table::default(),
            outbox: Outbox::new(me),
            deferred: Deferred::default(),
            tombstones: Tombstones::default(),
            spawns: 0,
        }
    }

    /// Adds a part of the world, which every peer adds with the same id and `pose`, in world space.
    /// If it has been moved already, it goes to where its owner says.
    pub fn add(&mut self, id: ObjectId, object: Object, pose: Isometry) -> Result<(), ObjectError> {
        let entry = checked_entry(id, object, pose, None)?;
        match self.table.get(id).map(|known| known.spawned) {
            Some(None) => return Err(ObjectError::Duplicate(id)),
            // No peer can take the place of the world by spawning under its id.
            Some(Some(_)) => self.forget(id),
            None => {}
        }
        self.table.insert(entry);
        self.retry_deferred(id..=id);
        Ok(())
    }

    /// Removes an added or local object from this peer alone.
    pub fn remove(&mut self, id: ObjectId) -> Result<(), ObjectError> {
        let entry = self.table.get(id).ok_or(ObjectError::Unknown(id))?;
        if entry.spawned.is_some() && entry.is_replicated() {
            return Err(ObjectError::Spawned(id));
        }
        self.table.remove(id);
        Ok(())
    }

    /// Makes a new object of ours at `pose`, in world space, for everyone, also for those who join
    /// later. It outlives us.
    pub fn spawn(&mut self, object: Object, pose: Isometry) -> Result<ObjectId, ObjectError> {
        let me = self.outbox.me;
        let id = self.unused_id(pose);
        let entry =
            checked_entry(id, object, pose, Some(Provenance { spawner: me, introducer: me }))?;
        let full = self.table.spawned >= Self::MAX_SPAWNED;
        let limit = if full { Self::RESERVED_PER_PLAYER } else { Self::MAX_PER_PLAYER };
        if self.table.quota(me).spawned >= limit {
            return Err(ObjectError::TooMany);
        }
        let entry = self.table.insert(entry);
        self.outbox.raise(ObjectEvent::Spawned(id));
        if entry.is_replicated() {
            self.outbox.issue(entry, me, 1, false);
        }
        Ok(id)
    }

    /// Deletes a spawned object for everyone. This wins over whatever else is being done with it.
    ///
    /// Only its spawner may, for as long as they are in the room, and then anyone. Only the
    /// authority can delete an object that it grants.
    pub fn delete(&mut self, id: ObjectId) -> Result<(), ObjectError> {
        let entry = self.table.get(id).ok_or(ObjectError::Unknown(id))?;
        self.outbox.may_delete(entry, self.outbox.me)?;
        if entry.object.ownership != Ownership::Local {
            self.tombstones.insert(id, self.outbox.me);
            self.outbox.send_deleted(None, [id]);
        }
        self.forget(id);
        Ok(())
    }

    /// Moves an object: a step of your physics, or a new place for it.
    ///
    /// An object that peers share must be ours, and they follow it. A fixed part of the world
    /// moves on this peer alone, with the hands that hold it.
    pub fn set_motion(&mut self, id: ObjectId, motion: Motion) -> Result<(), ObjectError> {
        let motion = motion.checked()?;
        let entry = self.table.wake(id).ok_or(ObjectError::Unknown(id))?;
        if !entry.is_moved_by(self.outbox.me) {
            return Err(ObjectError::NotOwner(id));
        }
        if entry.object.movable && entry.display.held {
            return Err(ObjectError::Held(id));
        }
        entry.motion = motion;
        entry.display.cut_to(motion.pose);
        self.table.reindex(id);
        Ok(())
    }

    /// Makes an object ours without a hand, as when a ball of ours strikes it. One that is granted
    /// is asked for, and goes back if the answer is no.
    pub fn claim(&mut self, id: ObjectId) -> Result<(), ObjectError> {
        let entry = self.table.wake(id).ok_or(ObjectError::Unknown(id))?;
        if entry.is_moved_by(self.outbox.me) {
            return Ok(());
        }
        if entry.is_held_against(self.outbox.me) {
            return Err(ObjectError::Held(id));
        }
        self.outbox.acquire(entry, false).then_some(()).ok_or(ObjectError::NotOwner(id))
    }

    /// Lets hands hold an object, or not, on this peer. An authority grants no disabled object.
    pub fn set_enabled(&mut self, id: ObjectId, enabled: bool) -> Result<(), ObjectError> {
        self.table.wake(id).ok_or(ObjectError::Unknown(id))?.enabled = enabled;
        self.table.reindex(id);
        Ok(())
    }

    /// Changes an object's shape on this peer. When an object with a [custom](Shape::custom) shape
    /// is [spawned](ObjectEvent::Spawned), tell it by its label and give it its shape back.
    pub fn set_shape(&mut self, id: ObjectId, shape: Shape) -> Result<(), ObjectError> {
        self.table.wake(id).ok_or(ObjectError::Unknown(id))?.object.shape = shape;
        self.table.reindex(id);
        Ok(())
    }

    /// One object.
    pub fn get(&self, id: ObjectId) -> Option<ObjectView<'_>> {
        self.table.get(id).map(|entry| self.view(entry))
    }

    /// Every object, in order of id.
    pub fn iter(&self) -> impl Iterator<Item = ObjectView<'_>> {
        self.table.iter().map(|entry| self.view(entry))
    }

    /// The enabled objects that may attract a palm at `point`, found by the spatial index.
    pub(crate) fn near(&self, point: Vec3) -> impl Iterator<Item = ObjectView<'_>> {
        self.table.near(point).map(|entry| self.view(entry))
    }

    pub(crate) fn events(&mut self) -> impl Iterator<Item = ObjectEvent> + '_ {
        std::iter::from_fn(|| self.outbox.events.pop_front())
    }

    pub(crate) fn outgoing(&mut self) -> impl Iterator<Item = ObjectPost> + '_ {
        std::iter::from_fn(|| self.outbox.posts.pop_front())
    }

    pub(super) fn forget(&mut self, id: ObjectId) {
        self.keep_own_claim(id);
        self.table.remove(id);
        self.outbox.raise(ObjectEvent::Deleted(id));
    }

    fn view<'a>(&self, entry: &'a Entry) -> ObjectView<'a> {
        ObjectView { entry, viewer: self.outbox.me }
    }

    /// The time and place keep the ids of a player who has restarted apart from their old ones.
    fn unused_id(&mut self, pose: Isometry) -> ObjectId {
        let [x, y, z] = pose.position.to_array().map(|at| u64::from(at.to_bits()));
        loop {
            self.spawns += 1;
            let parts = [self.outbox.me.0, self.outbox.now.to_bits(), x, y, z, self.spawns];
            let id = ObjectId(digest(parts));
            if self.table.get(id).is_none() && self.tombstones.source(id).is_none() {
                return id;
            }
        }
    }
}

fn checked_entry(
    id: ObjectId,
    object: Object,
    pose: Isometry,
    spawned: Option<Provenance>,
) -> Result<Entry, ObjectError> {
    object.check()?;
    let pose = Motion::at(pose).checked()?.pose;
    Ok(Entry::new(id, object, ScaledPose { pose, scale: 1.0 }, spawned))
}
