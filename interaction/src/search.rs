//! Finds what one of my hands is drawn to.

use glam::Vec3;
use handfast_ik::{Isometry, Side};

use crate::Target;
use crate::body::Body;
use crate::scene::Scene;

/// Another target must be this many times as attractive as the current one to take over.
const LOYALTY: f32 = 1.3;
/// A target is first noticed at this magnetization, and then kept down to 0.
const FAINTEST: f32 = 0.02;
/// A hand that holds mine is at least this attractive, however far away it is.
const ANSWER: f32 = 0.6;
/// An open hand is drawn in once it has stayed within `LINGER_RADIUS` metres of one place beside
/// its target for `LINGER` seconds, so that passing hands do not snag.
const LINGER: f32 = 0.1;
const LINGER_RADIUS: f32 = 0.08;

/// A target that a hand could close on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub target: Target,
    /// The palm in the target's frame.
    pub placement: Isometry,
    pub magnetization: f32,
    pub allowed: bool,
    /// From the target to the hand.
    offset: Vec3,
}

impl Candidate {
    /// Measures my base hand against `target` as I see it.
    pub fn new(scene: Scene, me: &Body, side: Side, target: Target) -> Option<Self> {
        let (frame, palm) = (scene.frame(target)?, me.base_palm(side));
        let placement = scene.place(target, frame.inverse() * palm, side)?;
        Some(Self {
            target,
            placement: placement.palm,
            magnetization: placement.nearness * placement.strength,
            allowed: scene.allows(me.id, target),
            offset: palm.position - frame.position,
        })
    }
}

/// The most attractive target for my hand, favouring `current`. One that I may not touch is
/// returned only if there is no other, so that closing the hand on it asks for consent.
pub(crate) fn best(
    scene: Scene,
    me: &Body,
    side: Side,
    current: Option<Target>,
) -> Option<Candidate> {
    let mut best: Option<(Candidate, f32)> = None;
    let mut consider = |target: Target, least: f32| {
        let Some(candidate) = Candidate::new(scene, me, side, target) else { return };
        let (loyalty, faintest) =
            if current == Some(target) { (LOYALTY, 0.0) } else { (1.0, FAINTEST) };
        let score = (candidate.magnetization + least) * loyalty;
        if score > faintest
            && best.is_none_or(|(best, top)| (candidate.allowed, score) > (best.allowed, top))
        {
            best = Some((candidate, score));
        }
    };
    scene.near(me.base_palm(side).position, me.id, |target| consider(target, 0.0));
    holders(scene, me, side).for_each(|target| consider(target, ANSWER));
    best.map(|(candidate, _)| candidate)
}

/// The nearest of the hands that hold mine.
pub(crate) fn answer(scene: Scene, me: &Body, side: Side) -> Option<Candidate> {
    (holders(scene, me, side).filter_map(|target| Candidate::new(scene, me, side, target)))
        .max_by(|a, b| a.magnetization.total_cmp(&b.magnetization))
}

/// The hands that hold mine.
fn holders(scene: Scene, me: &Body, side: Side) -> impl Iterator<Item = Target> {
    let mine = Some(Target::hand(me.id, side));
    (scene.bodies.hands().filter(move |&at| scene.bodies[at].hold.held() == mine))
        .map(move |at| Target::hand(scene.bodies.all[at.body].id, at.side))
}

/// Tells a hand that has come to a target from one that is passing it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Linger {
    beside: Option<(Target, Vec3)>,
    seconds: f32,
}

impl Linger {
    /// Whether the hand has lingered by `candidate`.
    pub fn watch(&mut self, candidate: &Candidate, elapsed: f32) -> bool {
        let stayed = self.beside.is_some_and(|(target, offset)| {
            target == candidate.target && offset.distance(candidate.offset) < LINGER_RADIUS
        });
        if stayed {
            self.seconds += elapsed;
        } else {
            *self = Self { beside: Some((candidate.target, candidate.offset)), seconds: 0.0 };
        }
        self.seconds >= LINGER
    }
}
