//! Finds what one of the viewer's hands is drawn to.

use glam::Vec3;
use handfast_ik::{Isometry, Side};

use super::rules::Rules;
use crate::{Player, Target};

/// Another target must be this many times as attractive as the current one to take over.
const HYSTERESIS: f32 = 1.3;
/// A target is first noticed at this magnetization, and then kept down to 0.
const MIN_MAGNETIZATION: f32 = 0.02;
/// A hand that holds mine is this much more attractive, however far away it is.
const HOLDER_BONUS: f32 = 0.6;
/// An open hand is drawn in once it has stayed within `DWELL_RADIUS` metres of one place beside
/// its target for `DWELL_TIME` seconds, so that passing hands do not snag.
const DWELL_TIME: f32 = 0.1;
const DWELL_RADIUS: f32 = 0.08;

/// Compares my base hand with the targets as I see them.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub rules: Rules<'a>,
    pub me: &'a Player<'a>,
    pub side: Side,
}

/// A target that a hand could close on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub target: Target,
    /// The palm in the target's frame.
    pub spot: Isometry,
    pub magnetization: f32,
    pub allowed: bool,
    /// From the target to the hand.
    offset: Vec3,
}

impl Search<'_> {
    pub fn measure(self, target: Target) -> Option<Candidate> {
        let (frame, palm) = (self.rules.targets.frame(target)?, self.me.palm(self.side));
        let attraction =
            self.rules.targets.attraction(target, frame.inverse() * palm, self.side)?;
        Some(Candidate {
            target,
            spot: attraction.spot,
            magnetization: attraction.nearness * attraction.strength,
            allowed: self.rules.allows(self.me.id, target),
            offset: palm.position - frame.position,
        })
    }

    /// The most attractive target, favouring `current`. One that I may not touch is returned only
    /// if there is no other, so that closing the hand on it asks for consent.
    pub fn best(self, current: Option<Target>) -> Option<Candidate> {
        let mut best: Option<(Candidate, f32)> = None;
        let mut consider = |target: Target, bonus: f32| {
            let Some(candidate) = self.measure(target) else { return };
            let (factor, least) =
                if current == Some(target) { (HYSTERESIS, 0.0) } else { (1.0, MIN_MAGNETIZATION) };
            let score = (candidate.magnetization + bonus) * factor;
            if score > least
                && best.is_none_or(|(best, top)| (candidate.allowed, score) > (best.allowed, top))
            {
                best = Some((candidate, score));
            }
        };
        let palm = self.me.palm(self.side).position;
        self.rules.targets.near(palm, self.me.id, |target| consider(target, 0.0));
        self.holders().for_each(|target| consider(target, HOLDER_BONUS));
        best.map(|(candidate, _)| candidate)
    }

    /// The nearest of the hands that hold mine.
    pub fn nearest_holder(self) -> Option<Candidate> {
        (self.holders().filter_map(|target| self.measure(target)))
            .max_by(|a, b| a.magnetization.total_cmp(&b.magnetization))
    }

    fn holders(self) -> impl Iterator<Item = Target> {
        let mine = Target::hand(self.me.id, self.side);
        (self.rules.replicas.grips().filter(move |grip| grip.target == mine))
            .map(|grip| Target::hand(grip.player, grip.side))
    }
}

/// Tells a hand that has come to a target from one that is passing it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Dwell {
    beside: Option<(Target, Vec3)>,
    seconds: f32,
}

impl Dwell {
    /// Whether the hand has stayed by `candidate` for long enough.
    pub fn update(&mut self, candidate: &Candidate, elapsed: f32) -> bool {
        let stayed = self.beside.is_some_and(|(target, offset)| {
            target == candidate.target && offset.distance(candidate.offset) < DWELL_RADIUS
        });
        if stayed {
            self.seconds += elapsed;
        } else {
            *self = Self { beside: Some((candidate.target, candidate.offset)), seconds: 0.0 };
        }
        self.seconds >= DWELL_TIME
    }
}
