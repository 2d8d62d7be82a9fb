//! What this peer sends: claims and reports to the other peers, and events to the application.

use std::collections::{BTreeSet, VecDeque};

use super::message::{Claim, DELETIONS_PER_MESSAGE, Payload, Report, State, wrapping_order};
use crate::objects::entry::Entry;
use crate::objects::{Motion, ObjectError, ObjectEvent, ObjectMessage, ObjectPost};
use crate::{ObjectId, PlayerId};

/// Between reports of a moving object, in seconds.
const REPORT_INTERVAL: f64 = 0.05;
/// An object that has not moved for this long, in seconds, is reported to be at rest.
const REST_AFTER: f64 = 0.12;
/// A smaller change of position, in metres, or of a quaternion's parts, is not movement.
const STILL: f32 = 1e-4;
const MAX_EVENTS: usize = 8192;

#[derive(Clone, Debug)]
pub(in crate::objects) struct Outbox {
    pub me: PlayerId,
    /// The time of the last frame step.
    pub now: f64,
    pub others: BTreeSet<PlayerId>,
    pub authority: Option<PlayerId>,
    pub posts: VecDeque<ObjectPost>,
    pub events: VecDeque<ObjectEvent>,
}

impl Outbox {
    pub fn new(me: PlayerId) -> Self {
        Self {
            me,
            now: 0.0,
            others: BTreeSet::new(),
            authority: None,
            posts: VecDeque::new(),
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
        let spawner = entry.spawned.ok_or(ObjectError::NotSpawned(entry.id))?.spawner;
        let allowed = match entry.is_granted() {
            true => self.is_authority(player),
            false => player == spawner || !self.is_here(spawner),
        };
        allowed.then_some(()).ok_or(ObjectError::NotOwner(entry.id))
    }

    pub fn raise(&mut self, event: ObjectEvent) {
        if self.events.len() == MAX_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    pub fn send(&mut self, to: Option<PlayerId>, reliable: bool, payload: Payload) {
        if to.map_or(!self.others.is_empty(), |to| self.others.contains(&to)) {
            self.posts.push_back(ObjectPost { to, reliable, message: ObjectMessage(payload) });
        }
    }

    pub fn send_deleted(&mut self, to: Option<PlayerId>, ids: impl IntoIterator<Item = ObjectId>) {
        for ids in Vec::from_iter(ids).chunks(DELETIONS_PER_MESSAGE) {
            self.send(to, true, Payload::Deleted(ids.to_vec()));
        }
    }

    pub fn introduce(&mut self, to: Option<PlayerId>, entry: &Entry) {
        if let Some(report) = entry.introduction() {
            self.send(to, true, Payload::State(entry.id, report));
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
        if !entry.is_moved_by(self.me) {
            entry.motion = Motion::at(entry.display.shown.pose);
            entry.asked = true;
            self.send(Some(authority), true, Payload::Request(entry.id));
        }
        true
    }

    /// Starts a new claim for `owner`, whose count is `by` more than the highest so far.
    pub fn issue(&mut self, entry: &mut Entry, owner: PlayerId, by: u32, held: bool) {
        let count = entry.highest.wrapping_add(by);
        if !entry.is_moved_by(self.me) {
            entry.motion = Motion::at(entry.display.shown.pose);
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
        if owner == self.me && !entry.is_moved_by(owner) {
            entry.motion = state.motion;
        }
        if entry.owner() != Some(owner) {
            entry.flight.clear();
            self.raise(ObjectEvent::Owned(entry.id, owner));
        }
        if entry.flight.push(state.time, state.motion, &mut entry.display.played)
            && owner != self.me
        {
            entry.display.correct();
        }
        if owner != self.me {
            entry.display.scale = state.scale;
        }
        if entry.state.is_none() || wrapping_order(state.claim.count, entry.highest).is_gt() {
            entry.highest = state.claim.count;
        }
        entry.state = Some(state);
        entry.adopt_at = None;
        entry.unsettled = !state.motion.is_still();
    }

    /// Reports an object of ours that has moved, unless it is `carried`. A `turning_point`, such as
    /// a release, is always reported. Says whether more reports are to come.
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
        self.send(None, reliable, Payload::State(entry.id, Report { state, spawn: None }));
        true
    }

    fn state_of(&self, entry: &Entry, claim: Claim, revision: u32, held: bool) -> State {
        let flies = entry.object.physics && !held && claim.owner == self.me;
        let motion = if flies { entry.motion } else { Motion::at(entry.motion.pose) };
        State { claim, revision, time: self.now, held, motion, scale: entry.display.scale }
    }
}
