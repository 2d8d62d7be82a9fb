//! One frame of the objects: who has them, and where this screen shows them.

use glam::{Quat, Vec3};
use handfast_ik::{Isometry, Side};

use super::entry::Entry;
use super::fit::{Placed, fit};
use super::flight::Swing;
use super::link::Link;
use super::{Motion, ObjectEvent, Objects, Sharing, digest};
use crate::{ObjectId, PlayerId};

/// How long an object takes to go from where it was shown to where it now belongs, in seconds.
const BLEND: f32 = 0.3;
/// An object shown moving faster than this, in m/s, was teleported, and does not coast on.
const FASTEST_COAST: f32 = 15.0;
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

/// What decides where an object is shown. Each change of it is blended.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    /// Hands, by a digest of who they are and where they grip, and their number.
    Hands(u64, usize),
    /// It is held, but no hand that we see moves it.
    Waiting,
    /// This peer's physics.
    Ours,
    /// The reports of its owner.
    Owner,
}

/// An object on this screen.
#[derive(Clone, Debug)]
pub(super) struct Screen {
    pub shown: Placed,
    /// The scale that it has, or is blending to.
    pub scale: f32,
    /// Whether any closed hand is on it.
    pub held: bool,
    /// The time on the owner's clock that was shown last.
    pub played: f64,
    /// Our hands have it by a claim of their own, which they can lose.
    claimed: bool,
    /// Our hands have lost it, and have yet to open.
    lost: bool,
    /// The one player who moves an object that is not carried together.
    carrier: Option<PlayerId>,
    source: Option<Source>,
    velocity: Vec3,
    swing: Swing,
    blend: Option<Blend>,
}

/// The difference between what was shown and what should be, fading.
#[derive(Clone, Copy, Debug)]
struct Blend {
    shift: Vec3,
    turn: Quat,
    growth: f32,
    elapsed: f32,
}

impl Screen {
    pub fn new(shown: Placed) -> Self {
        Self {
            shown,
            scale: shown.scale,
            held: false,
            played: 0.0,
            claimed: false,
            lost: false,
            carrier: None,
            source: Some(Source::Owner),
            velocity: Vec3::ZERO,
            swing: Swing::default(),
            blend: None,
        }
    }

    /// The owner's word differs from what was shown, so the next frame blends to it.
    pub fn correct(&mut self) {
        self.source.take_if(|source| *source == Source::Owner);
    }

    /// The application has put it here.
    pub fn cut_to(&mut self, pose: Isometry) {
        self.shown = Placed { pose, scale: self.scale };
        (self.source, self.blend) = (Some(Source::Ours), None);
    }

    fn show(&mut self, source: Source, target: Placed, dt: f32) {
        let before = self.shown.pose.position;
        if self.source.replace(source) != Some(source) {
            self.blend = Some(Blend {
                shift: before + self.velocity * dt - target.pose.position,
                turn: self.shown.pose.rotation * target.pose.rotation.conjugate(),
                growth: self.shown.scale - target.scale,
                elapsed: 0.0,
            });
        }
        self.shown = target;
        self.blend.take_if(|blend| blend.elapsed + dt >= BLEND);
        if let Some(blend) = &mut self.blend {
            blend.elapsed += dt;
            let done = blend.elapsed / BLEND;
            let left = 1.0 - done * done * (3.0 - 2.0 * done);
            let rest = Isometry::IDENTITY.lerp(Isometry::new(blend.shift, blend.turn), left);
            self.shown.pose.position += rest.position;
            self.shown.pose.rotation = (rest.rotation * target.pose.rotation).normalize();
            self.shown.scale =
                (target.scale + blend.growth * left).max(0.5 * target.scale.min(self.scale));
        }
        let velocity = (self.shown.pose.position - before) / dt;
        self.velocity = if velocity.length() < FASTEST_COAST { velocity } else { Vec3::ZERO };
    }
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

        let busy = self.screen.held || self.screen.blend.is_some() || self.adopt_at.is_some();
        let awake = busy || flying || reporting;
        if !awake {
            self.screen.velocity = Vec3::ZERO;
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
        let before = Placed { scale: self.screen.scale, ..self.screen.shown };
        let target = fit(&self.object, before, hands, me);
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
            let time = time.unwrap_or(state.time);
            self.screen.played = time;
            (source, pose) = match self.flight.at(time) {
                Some(pose) if !state.held || self.flight.covers(time) => (Source::Owner, pose),
                _ => (Source::Waiting, self.screen.shown.pose),
            };
            if !state.held {
                self.screen.scale = state.scale;
            }
            flying = !self.flight.is_over(time);
        } else if !hands.is_empty() {
            (source, pose) = (Source::Waiting, self.screen.shown.pose);
        }
        if source == Source::Waiting {
            self.screen.cut_to(pose);
            self.screen.source = Some(source);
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
