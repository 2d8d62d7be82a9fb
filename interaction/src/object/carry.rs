//! One frame of the objects: who has them, and where this screen shows them.

use glam::Vec3;
use handfast_ik::{Isometry, Side};

use super::entry::Entry;
use super::fit::{Placed, fit};
use super::flight::{BUFFER, Swing, coast};
use super::link::Link;
use super::screen::Source;
use super::{Motion, ObjectEvent, Objects, Sharing, digest};
use crate::{ObjectId, PlayerId};

/// A report further ahead of its owner's pose than this, in seconds, is not waited for.
const LONGEST_WAIT: f64 = 1.0;

/// A closed hand on an object.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Holder {
    pub object: ObjectId,
    pub player: PlayerId,
    pub side: Side,
    /// The palm in the object's unscaled frame.
    pub grip: Isometry,
    /// The base palm in world space.
    pub palm: Isometry,
    /// A sliding hand keeps the object, but does not move it.
    pub sliding: bool,
}

impl Objects {
    /// Settles who has each object, and moves it to its carriers' base hands or along its owner's
    /// reports. `clock` gives the time on a player's own clock at which they are shown.
    pub(crate) fn step(
        &mut self,
        now: f64,
        holders: &mut [Holder],
        clock: impl Fn(PlayerId) -> Option<f64>,
    ) {
        let now = if now.is_finite() { now } else { self.link.now };
        let dt = (now - self.link.now).clamp(0.0, 1.0) as f32;
        self.link.now = now;
        holders.sort_unstable_by_key(|hand| (hand.object, hand.player, hand.side));
        for hand in holders.iter() {
            self.table.wake(hand.object);
        }
        self.table.step_awake(|entry| {
            let first = holders.partition_point(|hand| hand.object < entry.id);
            let count = holders[first..].partition_point(|hand| hand.object == entry.id);
            let hands = &holders[first..first + count];
            entry.step(&mut self.link, hands, &clock, dt)
        });
    }

    /// Shifts an object so that the grip of `holder` is at `palm`, if that hand alone carries it.
    pub(crate) fn seat(&mut self, holder: &Holder, palm: Vec3) {
        let alone = Some(Source::Hands(digest([holder.identity()]), 1));
        if let Some(Entry { screen, .. }) = self.table.wake(holder.object)
            && screen.source == alone
            && !screen.is_blending()
        {
            screen.shown.pose.position = screen.goal.position + (palm - holder.palm.position);
        }
    }

    /// Whether our hands must let go of this object, because it went to someone else.
    pub(crate) fn is_lost(&self, id: ObjectId) -> bool {
        self.table.get(id).is_some_and(|entry| entry.screen.lost)
    }
}

impl Entry {
    /// Says whether the next frame needs to look at the object again.
    fn step(
        &mut self,
        link: &mut Link,
        hands: &[Holder],
        clock: impl Fn(PlayerId) -> Option<f64>,
        dt: f32,
    ) -> bool {
        let me = link.me;
        let was_held = std::mem::replace(&mut self.screen.held, !hands.is_empty());
        let hands = if self.object.movable { hands } else { &[] };
        let holding = self.contend(link, hands.iter().any(|hand| hand.player == me));
        self.adopt_if_due(link);

        let source = self.screen.source;
        let released = was_held && hands.is_empty() && self.object.movable && self.obeys(me);
        if released {
            self.motion = self.screen.swing.release(self.screen.shown.pose);
            if self.object.physics {
                // Physics takes over with the next frame, and a throw must not stall in this one.
                self.motion.pose = coast(&self.motion, dt.min(0.1));
            }
            self.screen.cut_to(self.motion.pose);
            link.raise(ObjectEvent::Released(self.id, self.motion));
        }
        let flying = !self.follow_hands(hands, me, dt) && self.follow_owner(hands, me, clock, dt);
        if !hands.is_empty() {
            self.motion = Motion::at(self.screen.shown.pose);
        }
        // Each screen ends a stretch at a slightly different size, so the owner's is sent.
        let stretched = matches!(source, Some(Source::Hands(_, 2..)))
            && source != self.screen.source
            && self.object.two_handed_scale.is_some();
        let reporting = link.report(self, holding, !hands.is_empty(), released || stretched);

        let settling = self.screen.is_blending() || self.adopt_at.is_some();
        let awake = self.screen.held || settling || flying || reporting;
        if !awake {
            self.screen.halt();
        }
        awake
    }

    /// Claims the object for our hands, or loses it. Says whether they still hold it.
    fn contend(&mut self, link: &mut Link, gripping: bool) -> bool {
        let denied = std::mem::take(&mut self.denied);
        if !gripping {
            (self.screen.claimed, self.screen.lost) = (false, false);
        }
        if !gripping || self.screen.lost || !self.is_replicated() {
            return gripping && !self.screen.lost;
        }
        let sharing = self.object.sharing;
        let contested = self.is_held_against(link.me);
        let outbid = self.screen.claimed && !self.obeys(link.me);
        if (denied || outbid) && contested && sharing == Sharing::Together {
            self.screen.claimed = false;
        } else if denied || outbid && contested {
            self.screen.lost = true;
        } else if outbid || !self.screen.claimed && (!contested || sharing == Sharing::Take) {
            self.screen.claimed = link.acquire(self, true);
            self.screen.lost = !self.screen.claimed && !self.obeys(link.me);
        }
        if self.screen.lost {
            link.raise(ObjectEvent::Lost(self.id));
        }
        !self.screen.lost
    }

    fn adopt_if_due(&mut self, link: &mut Link) {
        let ours_to_adopt = !self.is_granted() || link.is_authority(link.me);
        if ours_to_adopt && self.adopt_at.is_some_and(|turn| link.now >= turn) {
            // From the last report, so that it matters little whose claim wins.
            let resting = self.state.filter(|state| !state.held && state.motion.is_still());
            if let Some(state) = resting.filter(|_| !self.screen.held) {
                self.screen.cut_to(state.motion.pose);
            }
            link.issue(self, link.me, 1, false);
        }
    }

    /// Fits the object to the hands that carry it, if any do.
    fn follow_hands(&mut self, hands: &[Holder], me: PlayerId, dt: f32) -> bool {
        let lost = self.screen.lost;
        let hands = hands.iter().filter(|hand| !(hand.sliding || lost && hand.player == me));
        let grips = |player: &PlayerId| hands.clone().any(|hand| hand.player == *player);
        let owner = if self.obeys(me) { Some(me) } else { self.owner() };
        // A grab can be seen before its claim is heard, and will be one unless it must be granted.
        let entitled = !self.is_granted() || self.is_held_against(me) && grips(&me) && !lost;
        let stand_in =
            || self.screen.carrier.filter(grips).or(hands.clone().next_back().map(|it| it.player));
        self.screen.carrier = owner.filter(grips).or_else(|| stand_in().filter(|_| entitled));
        let Some(carrier) = self.screen.carrier else {
            self.screen.swing = Swing::default();
            return false;
        };
        let together = self.object.sharing == Sharing::Together;
        let hands = hands.filter(|hand| together || hand.player == carrier);
        let source =
            Source::Hands(digest(hands.clone().map(Holder::identity)), hands.clone().count());
        let before = Placed { pose: self.screen.goal, scale: self.screen.scale };
        let target = fit(&self.object, before, hands, me, dt);
        if self.screen.source != Some(source) {
            self.screen.swing.cut();
        }
        self.screen.swing.follow(target.pose, dt);
        self.screen.scale = target.scale;
        self.screen.show(source, target, dt);
        true
    }

    /// Shows the object where its owner has it. Says whether it is still on its way.
    fn follow_owner(
        &mut self,
        hands: &[Holder],
        me: PlayerId,
        clock: impl Fn(PlayerId) -> Option<f64>,
        dt: f32,
    ) -> bool {
        let (mut source, mut pose) = (Source::Ours, self.motion.pose);
        let mut flying = false;
        if let Some(state) = self.state.filter(|_| !self.obeys(me)) {
            let time = clock(state.claim.owner).filter(|time| state.time - time < LONGEST_WAIT);
            let unclocked = (self.screen.played + f64::from(dt)).max(state.time - 3.0 * BUFFER);
            let time = time.unwrap_or(unclocked);
            self.screen.played = time;
            (source, pose) = match self.flight.at(time) {
                Some(pose) if !state.held || self.flight.covers(time) => (Source::Owner, pose),
                _ => (Source::Waiting, self.screen.goal),
            };
            if !state.held {
                self.screen.scale = state.scale;
            }
            flying = !self.flight.is_over(time);
        } else if !hands.is_empty() {
            (source, pose) = (Source::Waiting, self.screen.goal);
        }
        self.screen.show(source, Placed { pose, scale: self.screen.scale }, dt);
        flying
    }
}

impl Holder {
    fn identity(&self) -> u64 {
        let grip = <[f32; 7]>::from(self.grip).map(|part| u64::from(part.to_bits()));
        digest(grip.into_iter().chain([self.player.0, self.side as u64]))
    }
}
