//! What makes the order of messages not matter: deletions are remembered, and a report that
//! comes before what it depends on waits. Both are bounded.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;

use arrayvec::ArrayVec;

use super::message::Report;
use crate::objects::{ObjectError, Objects};
use crate::{ObjectId, PlayerId};

/// The latest deletions, each with the player who told us.
#[derive(Clone, Debug, Default)]
pub(in crate::objects) struct Tombstones {
    sources: BTreeMap<ObjectId, PlayerId>,
    oldest_first: VecDeque<ObjectId>,
}

impl Tombstones {
    pub fn source(&self, id: ObjectId) -> Option<PlayerId> {
        self.sources.get(&id).copied()
    }

    pub fn insert(&mut self, id: ObjectId, source: PlayerId) {
        if self.sources.insert(id, source).is_none() {
            self.oldest_first.push_back(id);
        }
        if self.oldest_first.len() > Objects::MAX_SPAWNED
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.sources.remove(&oldest);
        }
    }

    pub fn remove(&mut self, id: ObjectId) {
        self.sources.remove(&id);
        self.oldest_first.retain(|&other| other != id);
    }

    pub fn ids(&self) -> impl Iterator<Item = ObjectId> + '_ {
        self.sources.keys().copied()
    }

    /// Makes `successor` the source of the deletions that `departed` told us of, and lists them.
    pub fn inherit(&mut self, departed: PlayerId, successor: PlayerId) -> Vec<ObjectId> {
        let ids = Vec::from_iter(self.ids().filter(|&id| self.source(id) == Some(departed)));
        self.sources.extend(ids.iter().map(|&id| (id, successor)));
        ids
    }
}

/// Reports that cannot be applied yet: by player and object, the latest of each recent claim.
/// Several are kept, since only the authority can tell which of two claims stands.
#[derive(Clone, Debug, Default)]
pub(in crate::objects) struct Deferred(BTreeMap<PlayerId, BTreeMap<ObjectId, ArrayVec<Report, 3>>>);

impl Deferred {
    pub fn insert(
        &mut self,
        from: PlayerId,
        id: ObjectId,
        report: Report,
    ) -> Result<(), ObjectError> {
        let objects = self.0.entry(from).or_default();
        if objects.len() >= Objects::MAX_SPAWNED && !objects.contains_key(&id) {
            return Err(ObjectError::TooMany);
        }
        let reports = objects.entry(id).or_default();
        if let Some(known) = reports.iter_mut().find(|it| it.state.claim == report.state.claim) {
            if report.state.order(&known.state).is_ge() {
                known.state = report.state;
            }
            known.spawn = known.spawn.take().or(report.spawn);
        } else {
            if reports.is_full() {
                reports.remove(0);
            }
            reports.push(report);
        }
        Ok(())
    }

    pub fn take(&mut self, ids: &RangeInclusive<ObjectId>) -> Vec<(PlayerId, ObjectId, Report)> {
        let mut taken = Vec::new();
        for (&from, objects) in &mut self.0 {
            for (id, reports) in objects.extract_if(ids.clone(), |_, _| true) {
                // The last to come is likely the newest, and spares us a detour through the rest.
                taken.extend(reports.into_iter().rev().map(|report| (from, id, report)));
            }
        }
        taken
    }

    pub fn forget(&mut self, from: PlayerId) {
        self.0.remove(&from);
    }
}
