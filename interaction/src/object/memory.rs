//! What makes the order of messages not matter: deletions are remembered, and a report that
//! comes before what it depends on waits. Both are bounded.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;

use arrayvec::ArrayVec;

use super::message::Report;
use super::{ObjectError, Objects};
use crate::{ObjectId, PlayerId};

/// The latest deletions, each with the player who told us.
#[derive(Clone, Debug, Default)]
pub(super) struct Tombstones {
    witnesses: BTreeMap<ObjectId, PlayerId>,
    oldest_first: VecDeque<ObjectId>,
}

impl Tombstones {
    pub fn witness(&self, id: ObjectId) -> Option<PlayerId> {
        self.witnesses.get(&id).copied()
    }

    pub fn insert(&mut self, id: ObjectId, witness: PlayerId) {
        if self.witnesses.insert(id, witness).is_none() {
            self.oldest_first.push_back(id);
        }
        if self.oldest_first.len() > Objects::MAX_SPAWNED
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.witnesses.remove(&oldest);
        }
    }

    pub fn remove(&mut self, id: ObjectId) {
        self.witnesses.remove(&id);
        self.oldest_first.retain(|&other| other != id);
    }

    pub fn ids(&self) -> impl Iterator<Item = ObjectId> + '_ {
        self.witnesses.keys().copied()
    }

    /// Makes `heir` the witness of the deletions that `departed` told us of, and lists them.
    pub fn inherit(&mut self, departed: PlayerId, heir: PlayerId) -> Vec<ObjectId> {
        let ids = Vec::from_iter(self.ids().filter(|&id| self.witness(id) == Some(departed)));
        self.witnesses.extend(ids.iter().map(|&id| (id, heir)));
        ids
    }
}

/// Reports that could not yet be believed: by player and object, the latest of each recent claim.
/// One would not do, since only an authority's word tells which of two claims stands.
#[derive(Clone, Debug, Default)]
pub(super) struct Parked(BTreeMap<PlayerId, BTreeMap<ObjectId, ArrayVec<Report, 3>>>);

impl Parked {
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
            known.origin = known.origin.take().or(report.origin);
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
