//! Finds what one of the viewer's hands is drawn to.

use glam::Vec3;
use handfast_ik::{Bone, Isometry, Side};

use super::own_hand::HandContext;
use super::rules::Rules;
use super::{Hold, embrace};
use crate::clasp::{Hand, Meeting};
use crate::targets::{self, LIMB_STRENGTH};
use crate::{Player, PlayerId, Target};

/// Another target must be this many times as attractive as the current one to take over.
const HYSTERESIS: f32 = 1.3;
/// A target is first noticed at this magnetization, and then kept down to 0.
const MIN_MAGNETIZATION: f32 = 0.02;
/// A hand that holds mine is this much more attractive, however far away it is.
const HOLDER_BONUS: f32 = 0.6;
/// What is left of a hand's strength if mine is under it, or if another already lies on its back.
const COVERED: f32 = 0.4;
/// A hand this many metres inside something solid is passing through it.
const BURIED: f32 = 0.06;
/// An open hand is drawn in once it has stayed within `DWELL_RADIUS` metres of one place beside
/// its target for `DWELL_TIME` seconds, so that passing hands do not snag.
const DWELL_TIME: f32 = 0.1;
const DWELL_RADIUS: f32 = 0.08;

/// Compares my hand with the targets as I see them.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    rules: Rules<'a>,
    me: &'a Player<'a>,
    side: Side,
    /// The base palm, or where something solid has stopped it.
    palm: Isometry,
    closed: bool,
    current: Hold,
    embraced: Option<PlayerId>,
}

/// A target that a hand could close on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub target: Target,
    /// The palm in the target's frame.
    pub spot: Isometry,
    pub magnetization: f32,
    pub allowed: bool,
    /// Metres from the palm to the spot.
    pub gap: f32,
    /// How the two meet, if the target is a hand.
    pub meeting: Option<Meeting>,
    /// Whether this is the back of someone whom the hand is round.
    pub is_embraced: bool,
    /// Whether the hand has slipped through the target's skin, and is deep inside.
    pub is_buried: bool,
    /// From the target to the hand.
    offset: Vec3,
}

impl<'a> Search<'a> {
    pub fn new(context: HandContext<'a>) -> Self {
        let HandContext { rules, me, side, replica, input, press, .. } = context;
        let (mut palm, embraced) = (me.palm(side), embrace::partner(rules.targets, me, side));
        palm.position += press.filter(|_| embraced.is_none()).map_or(Vec3::ZERO, |it| it.offset);
        Self { rules, me, side, palm, closed: input.grip, current: replica.claimed, embraced }
    }

    /// The hand on `target`, as near as can be to a `named` point of its frame, or else to itself.
    pub fn measure(self, target: Target, named: Option<Vec3>) -> Option<Candidate> {
        let (targets, side) = (self.rules.targets, self.side);
        let frame = targets.frame(target)?;
        let palm = frame.inverse() * self.palm;
        let attraction = targets.attraction(target, palm, side)?;
        let (mut spot, mut magnetization) =
            (attraction.spot, attraction.nearness * attraction.strength);
        let (mut meeting, mut is_embraced, mut really_at) = (None, false, frame);
        let laid_at = |point| targets.lay_on(target, Isometry::new(point, palm.rotation), side);

        if let Some(theirs) = targets.hand_shape(target) {
            really_at = self.hand_frame(target)?;
            let how = self.meeting(target, theirs, really_at);
            spot = targets::on_hand(theirs, how == Meeting::Over, palm);
            let is_covered = how == Meeting::Under || self.lie_on_back_of(target).next().is_some();
            magnetization *= if is_covered { COVERED } else { 1.0 };
            meeting = Some(how);
        } else if let Target::Body(player, bone) = target
            && self.embraced == Some(player)
        {
            is_embraced = embrace::BACK.contains(&bone);
            magnetization *= embrace::OTHER_PARTS;
            if is_embraced {
                let (point, nearness) =
                    embrace::on_back(targets.snapshot.get(player)?.skeleton, bone, palm);
                (spot, magnetization) = (laid_at(point)?, nearness * LIMB_STRENGTH);
            }
        }
        if let Some(point) = named.filter(|point| point.is_finite()) {
            spot = laid_at(point)?;
        }
        Some(Candidate {
            target,
            spot,
            magnetization,
            allowed: self.rules.allows(self.me.id, target, spot.position, self.closed),
            gap: self.palm.position.distance(really_at * (spot.position * targets.scale(target))),
            meeting,
            is_embraced,
            is_buried: targets.object(target).is_none_or(|it| it.object().solid)
                && targets.proximity(target, palm.position / targets.scale(target))?.distance
                    < -BURIED,
            offset: self.palm.position - frame.position,
        })
    }

    /// The most attractive target, favouring the current one. One that I may not touch is returned
    /// only if there is no other, so that closing the hand on it asks for consent.
    pub fn best(self) -> Option<Candidate> {
        let mut best: Option<(Candidate, f32)> = None;
        let mut consider = |target: Target, bonus: f32| {
            let Some(candidate) = self.measure(target, None) else { return };
            let is_current = self.current.target() == Some(target);
            let (factor, least) =
                if is_current { (HYSTERESIS, 0.0) } else { (1.0, MIN_MAGNETIZATION) };
            let score = (candidate.magnetization + bonus) * factor;
            if score > least
                && best.is_none_or(|(best, top)| (candidate.allowed, score) > (best.allowed, top))
            {
                best = Some((candidate, score));
            }
        };
        self.rules.targets.near(self.palm.position, self.me.id, |target| consider(target, 0.0));
        for player in self.embraced.into_iter() {
            embrace::BACK.into_iter().for_each(|bone| consider(Target::Body(player, bone), 0.0));
        }
        self.holders().for_each(|target| consider(target, HOLDER_BONUS));
        best.map(|(candidate, _)| candidate)
    }

    /// The nearest of the hands that hold mine.
    pub fn nearest_holder(self) -> Option<Candidate> {
        (self.holders().filter_map(|target| self.measure(target, None)))
            .max_by(|a, b| a.magnetization.total_cmp(&b.magnetization))
    }

    /// The hands that hold mine by its palm.
    pub fn holders(self) -> impl Iterator<Item = Target> {
        self.hands_on(Target::hand(self.me.id, self.side), false)
    }

    pub fn lie_on_back_of(self, hand: Target) -> impl Iterator<Item = Target> {
        self.hands_on(hand, true)
    }

    /// The closed hands on the back of `hand`, or else on its palm.
    fn hands_on(self, hand: Target, on_back: bool) -> impl Iterator<Item = Target> {
        let targets = self.rules.targets;
        let is_on = move |hold: Hold| match hold {
            Hold::Grabbed { target, placement, .. } if target == hand => (targets.hand_shape(hand))
                .is_some_and(|shape| shape.is_on_back(placement.position) == on_back),
            _ => hold.held() == Some(hand) && !on_back,
        };
        (self.rules.replicas.hands().filter(move |(.., it)| is_on(it.accepted)))
            .map(|(player, side, _)| Target::hand(player, side))
    }

    /// Where a hand is. It may be shown coming to meet mine, which is left out.
    fn hand_frame(self, hand: Target) -> Option<Isometry> {
        let (targets, (player, side)) = (self.rules.targets, hand.as_hand()?);
        let (base, shown) = (targets.snapshot.get(player)?.pose, targets.shown.of(player)?);
        let hold = self.rules.replicas.get(player)?.hands[side].accepted;
        let mine = Target::hand(self.me.id, self.side);
        if hold.target().is_some_and(|target| target != mine) {
            return Some(shown[side.hand()]);
        }
        Some(
            Isometry::at(shown[Bone::Hips].position - base[Bone::Hips].position)
                * base[side.hand()],
        )
    }

    fn meeting(self, target: Target, theirs: Hand, frame: Isometry) -> Meeting {
        let was_over = matches!(self.current, Hold::Touching { target: touched, spot, .. }
            if touched == target && theirs.is_on_back(spot));
        let hands = [Hand::of(self.me.skeleton, self.side), theirs];
        Meeting::of(hands, [self.palm, frame * Isometry::at(theirs.shape.palm)], was_over)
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
