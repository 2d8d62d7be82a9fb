//! One frame of the objects: who has them, and where this screen shows them.

use glam::Vec3;
use handfast_ik::{Isometry, Side};

use super::display::Source;
use super::display::fit::{ScaledPose, fit};
use super::display::flight::{BUFFER, Swing, coast};
use super::entry::Entry;
use super::replication::outbox::Outbox;
use super::{Motion, ObjectEvent, Objects, Sharing, digest};
use crate::{ObjectId, PlayerId};

/// Seconds after a release by which the holder's claim has come, if it ever will.
const LATEST_CLAIM: f64 = 3.0;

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
    /// The palm of the placed pose, in world space.
    pub palm: Isometry,
    /// A sliding hand keeps the object, but does not move it.
    pub sliding: bool,
}

impl Objects {
    /// Settles who has each object, and moves it to its carriers' hands or along its owner's
    /// reports. `clock` gives the time on a player's own clock at which they are shown.
    pub(crate) fn step(
        &mut self,
        now: f64,
        holders: &mut [Holder],
        clock: impl Fn(PlayerId) -> Option<f64>,
    ) {
        let now = if now.is_finite() { now } else { self.outbox.now };
        let dt = (now - self.outbox.now).clamp(0.0, 1.0) as f32;
        self.outbox.now = now;
        holders.sort_unstable_by_key(|hand| (hand.object, hand.player, hand.side));
        for hand in holders.iter() {
            self.table.wake(hand.object);
        }
        self.table.step_awake(|entry| {
            let first = holders.partition_point(|hand| hand.object < entry.id);
            let count = holders[first..].partition_point(|hand| hand.object == entry.id);
            let hands = &holders[first..first + count];
            entry.step(&mut self.outbox, hands, &clock, dt)
        });
    }

    /// Shifts an object so that the grip of `holder` is at `palm`, if that hand alone carries it.
    pub(crate) fn seat(&mut self, holder: &Holder, palm: Vec3) {
        let alone = Some(Source::Hands(digest([holder.identity()]), 1));
        if let Some(Entry { display, .. }) = self.table.wake(holder.object)
            && display.source == alone
            && !display.is_blending()
        {
            display.shown.pose.position = display.goal.position + (palm - holder.palm.position);
        }
    }

    /// Whether our hands must let go of this object, because it went to someone else.
    pub(crate) fn is_lost(&self, id: ObjectId) -> bool {
        self.table.get(id).is_some_and(|entry| entry.display.lost)
    }
}

impl Entry {
    /// Says whether the next frame needs to look at the object again.
    fn step(
        &mut self,
        outbox: &mut Outbox,
        hands: &[Holder],
        clock: impl Fn(PlayerId) -> Option<f64>,
        dt: f32,
    ) -> bool {
        let me = outbox.me;
        let was_held = std::mem::replace(&mut self.display.held, !hands.is_empty());
        let hands = if self.object.movable { hands } else { &[] };
        let holding = self.claim_or_lose(outbox, hands.iter().any(|hand| hand.player == me));
        if was_held && hands.is_empty() && self.is_unclaimed() {
            // Its carrier may have left before their claim got here, and every screen has moved it.
            self.adopt_at = Some(outbox.now + LATEST_CLAIM);
        }
        self.adopt_if_due(outbox);

        let source = self.display.source;
        let released = was_held && hands.is_empty() && self.object.movable && self.is_moved_by(me);
        if released {
            self.motion = self.display.swing.release(self.display.shown.pose);
            if self.object.physics {
                // Physics takes over with the next frame, and a throw must not stall in this one.
                self.motion.pose = coast(&self.motion, dt.min(0.1));
            }
            self.display.cut_to(self.motion.pose);
            outbox.raise(ObjectEvent::Released(self.id, self.motion));
        }
        let flying = !self.follow_hands(hands, me, dt) && self.follow_owner(hands, me, clock, dt);
        if !hands.is_empty() {
            self.motion = Motion::at(self.display.shown.pose);
        }
        // Each screen ends a stretch at a slightly different size, so the owner's is sent.
        let stretched = matches!(source, Some(Source::Hands(_, 2..)))
            && source != self.display.source
            && self.object.two_handed_scale.is_some();
        let reporting = outbox.report(self, holding, !hands.is_empty(), released || stretched);

        let settling = self.display.is_blending() || self.adopt_at.is_some();
        let awake = self.display.held || settling || flying || reporting;
        if !awake {
            self.display.halt();
        }
        awake
    }

    /// Claims the object for our hands, or loses it. Says whether they still hold it.
    fn claim_or_lose(&mut self, outbox: &mut Outbox, gripping: bool) -> bool {
        let denied = std::mem::take(&mut self.denied);
        if !gripping {
            (self.display.claimed, self.display.lost) = (false, false);
        }
        if !gripping || self.display.lost || !self.is_replicated() {
            return gripping && !self.display.lost;
        }
        let sharing = self.object.sharing;
        let contested = self.is_held_against(outbox.me);
        let outbid = self.display.claimed && !self.is_moved_by(outbox.me);
        if (denied || outbid) && contested && sharing == Sharing::Together {
            self.display.claimed = false;
        } else if denied || outbid && contested {
            self.display.lost = true;
        } else if outbid || !self.display.claimed && (!contested || sharing == Sharing::Take) {
            self.display.claimed = outbox.acquire(self, true);
            self.display.lost = !self.display.claimed && !self.is_moved_by(outbox.me);
        }
        if self.display.lost {
            outbox.raise(ObjectEvent::Lost(self.id));
        }
        !self.display.lost
    }

    fn is_unclaimed(&self) -> bool {
        self.state.is_none() && self.is_replicated() && !self.is_granted()
    }

    fn adopt_if_due(&mut self, outbox: &mut Outbox) {
        let ours_to_adopt = !self.is_granted() || outbox.is_authority(outbox.me);
        if ours_to_adopt && self.adopt_at.is_some_and(|turn| outbox.now >= turn) {
            // From the last report, so that it matters little whose claim wins.
            let resting = self.state.filter(|state| !state.held && state.motion.is_still());
            if let Some(state) = resting.filter(|_| !self.display.held) {
                self.display.cut_to(state.motion.pose);
            }
            outbox.issue(self, outbox.me, 1, false);
        }
    }

    /// Fits the object to the hands that carry it, if any do.
    fn follow_hands(&mut self, hands: &[Holder], me: PlayerId, dt: f32) -> bool {
        let lost = self.display.lost;
        let hands = hands.iter().filter(|hand| !(hand.sliding || lost && hand.player == me));
        let grips = |player: &PlayerId| hands.clone().any(|hand| hand.player == *player);
        let owner = if self.is_moved_by(me) { Some(me) } else { self.owner() };
        // A grab can be seen before its claim is heard, and will be one unless it must be granted.
        let entitled = !self.is_granted() || self.is_held_against(me) && grips(&me) && !lost;
        let stand_in =
            || self.display.carrier.filter(grips).or(hands.clone().next_back().map(|it| it.player));
        self.display.carrier = owner.filter(grips).or_else(|| stand_in().filter(|_| entitled));
        let Some(carrier) = self.display.carrier else {
            self.display.swing = Swing::default();
            return false;
        };
        let together = self.object.sharing == Sharing::Together;
        let hands = hands.filter(|hand| together || hand.player == carrier);
        let source =
            Source::Hands(digest(hands.clone().map(Holder::identity)), hands.clone().count());
        let before = ScaledPose { pose: self.display.goal, scale: self.display.scale };
        let target = fit(&self.object, before, hands, me, dt);
        if self.display.source != Some(source) {
            self.display.swing.cut();
        }
        self.display.swing.follow(target.pose, dt);
        self.display.scale = target.scale;
        self.display.show(source, target, dt);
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
        if let Some(state) = self.state.filter(|_| !self.is_moved_by(me)) {
            let time = clock(state.claim.owner).filter(|time| state.time - time < LONGEST_WAIT);
            let unclocked = (self.display.played + f64::from(dt)).max(state.time - 3.0 * BUFFER);
            let time = time.unwrap_or(unclocked);
            self.display.played = time;
            (source, pose) = match self.flight.at(time) {
                Some(pose) if !state.held || self.flight.covers(time) => (Source::Owner, pose),
                _ => (Source::Waiting, self.display.goal),
            };
            if !state.held {
                self.display.scale = state.scale;
            }
            flying = !self.flight.is_over(time);
        } else if !hands.is_empty() {
            (source, pose) = (Source::Waiting, self.display.goal);
        }
        self.display.show(source, ScaledPose { pose, scale: self.display.scale }, dt);
        flying
    }
}

impl Holder {
    fn identity(&self) -> u64 {
        let grip = <[f32; 7]>::from(self.grip).map(|part| u64::from(part.to_bits()));
        digest(grip.into_iter().chain([self.player.0, self.side as u64]))
    }
}
