//! What a player does beyond their motion and holds: reach, walk, and look after the objects.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use handfast_ik::{Fingers, Isometry, Role, Side, Skeleton, Trackers};
use handfast_interaction::{ObjectId, Objects, Ownership};

use super::SceneError;
use super::actor::{self, Actor};
use super::fields::Fields;
use super::file::{LONGEST, MOST_HOLDS, read_hand, read_name, read_span, read_who};
use super::prop::{CHANGE_KEYS, Change, OBJECT_KEYS, Prop};
use super::reach::{Hand, Moment, REACH_KEYS, Reach, Reaching};
use super::target::Named;
use super::walk::{WALK_KEYS, Walk, Walking};
use crate::{Body, Input, Peer};

/// Every player has a copy of each object, so this bounds players times objects.
pub(crate) const MOST_COPIES: usize = 500_000;
const MOST_OBJECTS: usize = 10_000;
pub(crate) const MOST_CHANGES: usize = 1_000;

#[derive(Clone, Default)]
pub(super) struct Script {
    props: Arc<[Prop]>,
    /// The name of the player who grants objects.
    authority: String,
    /// In order of time.
    changes: Vec<Change>,
    walking: Walking,
    hands: [Reaching; 2],
    /// The time of the last frame.
    played: Option<f64>,
}

/// Reads the objects and their changes, and gives each actor a copy.
pub(super) fn read_objects(root: &Fields, actors: &mut [Actor]) -> Result<Arc<[Prop]>, SceneError> {
    let tables =
        root.tables("object", OBJECT_KEYS, MOST_OBJECTS.min(MOST_COPIES / actors.len()))?;
    let (mut props, mut names) = (Vec::new(), HashSet::new());
    for (id, fields) in (0..).map(ObjectId).zip(&tables) {
        let name = read_name(fields)?;
        if !names.insert(name.clone()) {
            return Err(fields
                .invalid("name", format_args!("repeats \"{name}\"; each object needs its own")));
        }
        props.push(Prop::read(fields, name, id)?);
    }
    for fields in &root.tables("change", CHANGE_KEYS, MOST_CHANGES)? {
        let at = fields.required("at", |fields, key| fields.number(key, 0.0..=LONGEST))?;
        let change = Change::read(fields, at, &mut props)?;
        let only = fields.has("player").then(|| read_who(fields, actors)).transpose()?;
        for index in only.map_or(0..actors.len(), |only| only..only + 1) {
            actors[index].script.changes.push(change.clone());
        }
    }
    let (props, authority) = (Arc::<[Prop]>::from(props), actors[0].name.clone());
    for Actor { script, .. } in actors {
        script.changes.sort_by(|a, b| a.at.total_cmp(&b.at));
        (script.props, script.authority) = (Arc::clone(&props), authority.clone());
    }
    Ok(props)
}

/// Reads the reaches and walks into their actors' scripts.
pub(super) fn read_moves(
    root: &Fields,
    actors: &mut [Actor],
    props: &[Prop],
) -> Result<(), SceneError> {
    for fields in &root.tables("reach", REACH_KEYS, MOST_HOLDS)? {
        let (player, hand) = (read_who(fields, actors)?, read_hand(fields)?);
        let reach =
            Reach::read(fields, hand, read_span(fields)?, Named::read(fields, actors, props)?)?;
        actors[player].script.hands[hand].reaches.push(reach);
    }
    for fields in &root.tables("walk", WALK_KEYS, MOST_HOLDS)? {
        let player = read_who(fields, actors)?;
        let leader = fields.optional::<String>("follow")?.map(|name| actor::find(actors, &name));
        let leader = leader.transpose().map_err(|fault| fields.error("follow", fault))?;
        if leader == Some(player) {
            return Err(fields.invalid("follow", "must name another player"));
        }
        let walk =
            Walk::read(fields, read_span(fields)?, leader.map(|it| actors[it].name.clone()))?;
        actors[player].script.walking.walks.push(walk);
        actors[player].motion.free_feet();
    }
    for hand in actors.iter_mut().flat_map(|actor| &mut actor.script.hands) {
        hand.reaches.sort_by(|a, b| a.from.total_cmp(&b.from));
    }
    Ok(())
}

impl Script {
    /// The times at which its parts end.
    pub fn ends(&self) -> impl Iterator<Item = f64> {
        let reaches = self.hands.iter().flat_map(|hand| &hand.reaches).map(|reach| reach.to);
        let walks = self.walking.walks.iter().map(|walk| walk.to);
        reaches.chain(walks).chain(self.changes.iter().map(|change| change.at))
    }

    /// The names of the players whom it looks for, and in which seconds.
    pub fn cues(&self) -> impl Iterator<Item = (&str, Range<f64>)> {
        let is_granted = |prop: &Prop| prop.object().ownership == Ownership::Granted;
        let authority =
            self.props.iter().any(is_granted).then_some((&self.authority[..], 0.0..f64::INFINITY));
        let leaders = self.walking.walks.iter().filter_map(Walk::cue);
        self.hands.iter().flat_map(Reaching::cues).chain(leaders).chain(authority)
    }

    pub fn furnish(&self, objects: &mut Objects) {
        for prop in self.props.iter() {
            prop.add_to(objects).expect("a scene's objects are checked as they are read");
        }
    }

    /// Acts on the objects of `peer`, and adds walking and reaching to its `input`.
    pub fn play(&mut self, seconds: f64, peer: &mut Peer, input: &mut Input) {
        let before = self.played.replace(seconds);
        let elapsed = before.map_or(0.0, |before| (seconds - before).clamp(0.0, 0.25) as f32);
        if !self.props.is_empty() {
            self.tend_objects(before, seconds, elapsed, peer);
        }
        let moment = Moment { seconds, elapsed, peer, origin: input.origin };
        input.origin = self.walking.step(moment);
        if self.hands.iter().any(|hand| !hand.reaches.is_empty()) {
            self.reach(Moment { origin: input.origin, ..moment }, peer.skeleton(), input);
        }
    }

    fn tend_objects(&self, before: Option<f64>, seconds: f64, elapsed: f32, peer: &mut Peer) {
        let authority = peer.players().find(|player| player.name == self.authority).map(|it| it.id);
        let objects = peer.objects_mut();
        if let Some(authority) = authority {
            objects.set_authority(authority);
        }
        let is_due = |change: &&Change| before < Some(change.at) && change.at <= seconds;
        for change in self.changes.iter().filter(is_due) {
            let prop = &self.props[change.prop];
            if let Err(error) = change.apply(prop, objects) {
                log::warn!("the change of \"{}\" at {} s failed: {error}", prop.name(), change.at);
            }
        }
        for prop in self.props.iter().filter(|prop| prop.object().physics) {
            prop.fall(objects, elapsed);
        }
    }

    fn reach(&mut self, moment: Moment, skeleton: &Skeleton, input: &mut Input) {
        if let Body::Pose(pose) = &input.body {
            input.fingers.get_or_insert(pose.fingers);
            input.body = Body::Trackers(Trackers::on(pose, Role::COUNT));
        }
        let Body::Trackers(trackers) = &mut input.body else { return };
        let fingers = input.fingers.get_or_insert([Fingers::RELAXED; 2]);
        for (side, role) in [(Side::Left, Role::LeftHand), (Side::Right, Role::RightHand)] {
            let Some(wrist) = &mut trackers[role] else { continue };
            let palm = Isometry::at(skeleton.hand(side).palm);
            let at_rest = Hand { palm: *wrist * palm, fingers: fingers[side] };
            let hand = self.hands[side].step(moment, side, at_rest);
            (*wrist, fingers[side]) = (hand.palm * palm.inverse(), hand.fingers);
        }
    }
}
