//! This peer's voice: its claims and reports, to the other peers and to the application.

use std::collections::{BTreeSet, VecDeque};

use super::entry::Entry;
use super::message::{Claim, DELETIONS_PER_MESSAGE, News, Report, State, wrapping_order};
use super::{Motion, ObjectError, ObjectEvent, ObjectMessage, ObjectPost};
use crate::{ObjectId, PlayerId};

/// Between reports of a moving object, in seconds.
const REPORT_INTERVAL: f64 = 0.05;
/// An object that has not moved for this long, in seconds, is reported to be at rest.
const REST_AFTER: f64 = 0.12;
/// A smaller change of position, in metres, or of a quaternion's parts, is not movement.
const STILL: f32 = 1e-4;
const MAX_EVENTS: usize = 8192;

#[derive(Clone, Debug)]
pub(super) struct Link {
    pub me: PlayerId,
    /// The time of the last frame step.
    pub now: f64,
    pub others: BTreeSet<PlayerId>,
    pub authority: Option<PlayerId>,
    pub outbox: Vec<ObjectPost>,
    pub events: VecDeque<ObjectEvent>,
}

impl Link {
    pub fn new(me: PlayerId) -> Self {
        Self {
            me,
            now: 0.0,
            others: BTreeSet::new(),
            authority: None,
            outbox: Vec::new(),
            events: VecDeque::new(),
        }
    }

    pub fn is_authority(&self, player: PlayerId) -> bool {
        self.authority == Some(player)
    }

    pub fn is_here(&self, player: PlayerId) -> bool {
        player == self.me || self.others.contains(&player)
    }

    pub fn may_delete(&self, entry: &Entry, player: PlayerId) -> Result<(), ObjectError> {
        if entry.spawned.is_none() {
            Err(ObjectError::NotSpawned(entry.id))
        } else if entry.is_granted() && !self.is_authority(player)
            || !entry.is_replicated() && player != self.me
        {
            Err(ObjectError::NotOwner(entry.id))
        } else {
            Ok(())
        }
    }

    pub fn raise(&mut self, event: ObjectEvent) {
        if self.events.len() == MAX_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    pub fn send(&mut self, to: Option<PlayerId>, reliable: bool, news: News) {
        if to.map_or(!self.others.is_empty(), |to| self.others.contains(&to)) {
            self.outbox.push(ObjectPost { to, reliable, message: ObjectMessage(news) });
        }
    }

    pub fn send_deleted(&mut self, to: Option<PlayerId>, ids: impl IntoIterator<Item = ObjectId>) {
        for ids in Vec::from_iter(ids).chunks(DELETIONS_PER_MESSAGE) {
            self.send(to, true, News::Deleted(ids.to_vec()));
        }
    }

    pub fn introduce(&mut self, to: Option<PlayerId>, entry: &Entry) {
        if let Some(report) = entry.introduction() {
            self.send(to, true, News::State(entry.id, report));
        }
    }

    /// Makes the object ours, or asks for it. False if there is nobody to ask.
    pub fn acquire(&mut self, entry: &mut Entry, held: bool) -> bool {
        if !entry.is_granted() || self.is_authority(self.me) {
            self.issue(entry, self.me, 1, held);
            return true;
        }
        let Some(authority) = self.authority.filter(|&authority| self.is_here(authority)) else {
            return false;
        };
        if !entry.obeys(self.me) {
            entry.motion = Motion::at(entry.screen.shown.pose);
            entry.asked = true;
            self.send(Some(authority), true, News::Request(entry.id));
        }
        true
    }

    /// Starts a new claim for `owner`, which outbids the last `by` so much.
    pub fn issue(&mut self, entry: &mut Entry, owner: PlayerId, by: u32, held: bool) {
        let count = entry.highest.wrapping_add(by);
        if !entry.obeys(self.me) {
            entry.motion = Motion::at(entry.screen.shown.pose);
        }
        let state = self.state_of(entry, Claim { count, owner }, 0, held);
        entry.asked = false;
        entry.grantor = Some(self.me);
        self.adopt(entry, state);
        self.introduce(None, entry);
    }

    /// Makes `state` the object's own, whoever it came from.
    pub fn adopt(&mut self, entry: &mut Entry, state: State) {
        let owner = state.claim.owner;
        if owner == self.me && !entry.obeys(owner) {
            entry.motion = state.motion;
        }
        if entry.owner() != Some(owner) {
            entry.flight.clear();
            self.raise(ObjectEvent::Owned(entry.id, owner));
        }
        if entry.flight.push(state.time, state.motion, &mut entry.screen.played) && owner != self.me
        {
            entry.screen.correct();
        }
        if owner != self.me {
            entry.screen.scale = state.scale;
        }
        if entry.state.is_none() || wrapping_order(state.claim.count, entry.highest).is_gt() {
            entry.highest = state.claim.count;
        }
        entry.state = Some(state);
        entry.adopt_at = None;
        entry.unsettled = !state.motion.is_still();
    }

    /// Reports an object of ours, if there is news: nothing while it is `carried` or at rest.
    /// A `turning_point` is news in itself. Says whether more is to come.
    pub fn report(
        &mut self,
        entry: &mut Entry,
        held: bool,
        carried: bool,
        turning_point: bool,
    ) -> bool {
        let Some(last) = entry.state.filter(|state| state.claim.owner == self.me) else {
            return false;
        };
        let mut state = self.state_of(entry, last.claim, last.revision.wrapping_add(1), held);
        let (pose, before) = (state.motion.pose, last.motion.pose);
        let moved = !(pose.position.abs_diff_eq(before.position, STILL)
            && pose.rotation.abs_diff_eq(before.rotation, STILL));
        // A grant carries the authority's time, not ours.
        let since = (self.now - last.time).abs();
        let reliable = if turning_point || held != last.held {
            true
        } else if carried {
            return false;
        } else if moved && since >= REPORT_INTERVAL {
            false
        } else if !moved && entry.unsettled && since >= REST_AFTER {
            state.motion = Motion::at(pose);
            true
        } else {
            return moved || entry.unsettled;
        };
        entry.state = Some(state);
        entry.unsettled = !(reliable && state.motion.is_still());
        self.send(None, reliable, News::State(entry.id, Report { state, origin: None }));
        true
    }

    fn state_of(&self, entry: &Entry, claim: Claim, revision: u32, held: bool) -> State {
        let flies = entry.object.physics && !held && claim.owner == self.me;
        let motion = if flies { entry.motion } else { Motion::at(entry.motion.pose) };
        State { claim, revision, time: self.now, held, motion, scale: entry.screen.scale }
    }
}
