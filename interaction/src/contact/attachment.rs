//! Works out each hold on this screen: where on its target the hand is wanted, and how strongly.
//!
//! A spot and a weight change smoothly for as long as the hold lasts. Where they jump, the hand is
//! listed as changed, so that it can be blended.

use glam::Vec3;
use handfast_ik::{Isometry, Spring, smoothstep};

use super::clasps::Clasps;
use super::nudge::Nudges;
use super::piles::Piles;
use crate::clasp::{Hand, Meeting};
use crate::holds::Holds;
use crate::per_player::PerHand;
use crate::poses::{PlacedPose, PlacedPoses, ShownPoses};
use crate::snapshot::{HandIndex, Snapshot};
use crate::targets::{self, MAX_FREE_SHIFT, Targets};
use crate::{Clasp, Hold, Magnet, Objects, Target};

/// How long a grab, a release or a change of target takes, in seconds.
pub(super) const BLEND_TIME: f32 = 0.33;
/// How far the spot trails a hand that moves over its target, in seconds. Without it the spot
/// would jump when the hand passes through the middle.
const SPOT_LAG: f32 = 0.04;
/// The same for another player's touch, whose spot arrives only a few times a second.
const STROKE_LAG: f32 = 0.2;
/// A touch that is further from its hand than it may be drawn fades out over this many metres more.
const TOUCH_FADE: f32 = 0.3;

/// One hand's tie to its target.
#[derive(Clone, Copy, Debug)]
pub(super) struct Attachment {
    pub target: Target,
    /// The target, if it is a hand.
    pub hand: Option<HandIndex>,
    /// The palm in the target's frame.
    pub spot: Isometry,
    pub closed: bool,
    /// Whether the open hand lies on its target, and is not only drawn to it.
    pub touching: bool,
    /// Whether the target is a hand, and the spot is on its back.
    pub on_back: bool,
    /// What the holder asks for.
    pub clasp: Option<Clasp>,
    /// Seconds since it began, up to [`BLEND_TIME`].
    pub age: f32,
    /// If the target is a hand that is attached to this one: whether it is closed.
    reciprocated: Option<bool>,
    position: Spring<Vec3>,
    nearness: Spring<f32>,
}

#[derive(Debug, Default)]
pub(super) struct Attachments {
    hands: PerHand<Option<Attachment>>,
    /// What each hand's hold would begin in this frame.
    fresh: PerHand<Option<Attachment>>,
    piles: Piles,
    /// The hands whose goal has jumped in this frame.
    pub changed: Vec<HandIndex>,
    /// The setting that the last frame was drawn with.
    magnet: Magnet,
}

/// All that the stages which solve arms read.
#[derive(Clone, Copy)]
pub(super) struct ArmInput<'a> {
    pub snapshot: Snapshot<'a>,
    pub objects: &'a Objects,
    pub placed: &'a PlacedPoses,
    pub attachments: &'a Attachments,
    pub clasps: &'a Clasps,
    pub nudges: &'a Nudges,
}

impl<'a> ArmInput<'a> {
    pub fn body(self, player: usize) -> PlacedPose<'a> {
        self.placed.get(self.snapshot, player)
    }

    /// Where an attachment's spot is in the world, given the poses that are `shown` so far.
    pub fn locate(self, attachment: &Attachment, shown: &ShownPoses) -> Option<Isometry> {
        let Self { snapshot, objects, .. } = self;
        Targets { snapshot, shown, objects }.locate(attachment.target, attachment.spot)
    }
}

impl Attachments {
    pub fn step(&mut self, targets: Targets, holds: &Holds, placed: &PlacedPoses, magnet: Magnet) {
        let snapshot = targets.snapshot;
        let switched = std::mem::replace(&mut self.magnet, magnet) != magnet;
        self.hands.align(snapshot);
        self.fresh.reset(snapshot);
        self.changed.clear();
        self.changed.reserve(4 * snapshot.players.len());
        for hand in snapshot.hands().filter(|_| magnet != Magnet::Off) {
            let player = &snapshot.players[hand.player];
            let hold = if player.visible { holds.drawn(player.id, hand.side) } else { Hold::Free };
            if !matches!(hold, Hold::Free) {
                let was_on_back = self.hands[hand].as_ref().is_some_and(|it| it.on_back);
                self.fresh[hand] = Attachment::new(targets, placed, hand, hold, was_on_back);
            }
        }
        self.piles.arrange(targets, &mut self.fresh, &self.hands);
        for hand in snapshot.hands() {
            let (player, fresh) = (&snapshot.players[hand.player], &self.fresh[hand]);
            // A teleport ends a grab, but only moves an open hand's spot.
            let teleported = |open: &Attachment| {
                let held = open.target.player().and_then(|held| snapshot.get(held));
                !open.closed && (player.teleported || held.is_some_and(|it| it.teleported))
            };
            match (&mut self.hands[hand], fresh) {
                (None, None) => {}
                (Some(old), Some(new))
                    if old.is_same_hold(new) && !switched && !teleported(new) =>
                {
                    old.follow(new, targets, hand);
                }
                (old, _) => {
                    *old = *fresh;
                    self.changed.push(hand);
                }
            }
        }
        for hand in snapshot.hands() {
            let reciprocated = self.reciprocal(hand).map(|(_, back)| back.closed);
            // A closed hand needs no blend for this: it stays on the other, which has one.
            if let Some(attachment) = &mut self.hands[hand]
                && std::mem::replace(&mut attachment.reciprocated, reciprocated) != reciprocated
                && !attachment.closed
            {
                self.changed.push(hand);
            }
        }
    }

    pub fn get(&self, hand: HandIndex) -> Option<&Attachment> {
        self.hands[hand].as_ref()
    }

    /// The hand that this one is attached to and its attachment, if that leads back.
    pub fn reciprocal(&self, hand: HandIndex) -> Option<(HandIndex, &Attachment)> {
        let other = self.get(hand)?.hand?;
        Some((other, self.get(other).filter(|back| back.hand == Some(hand))?))
    }

    /// The hand that this one holds and is held by.
    pub fn mutual(&self, hand: HandIndex) -> Option<HandIndex> {
        let (other, back) = self.reciprocal(hand)?;
        (back.closed && self.get(hand)?.closed).then_some(other)
    }
}

impl Attachment {
    /// The share of the way to the spot that the hand goes.
    pub fn weight(&self) -> f32 {
        if self.closed { 1.0 } else { self.nearness.value.clamp(0.0, 1.0) }
    }

    /// Moves the spot to the back of the hand that it is on, or to its palm.
    pub fn move_to(&mut self, held: Hand, on_back: bool) {
        (self.spot, self.on_back) = (targets::on_hand(held, on_back, self.spot), on_back);
        self.position = Spring::at(self.spot.position);
    }

    /// The attachment that `hold` would begin in this frame.
    fn new(
        targets: Targets,
        placed: &PlacedPoses,
        hand: HandIndex,
        hold: Hold,
        was_on_back: bool,
    ) -> Option<Self> {
        let (target, snapshot, side) = (hold.target()?, targets.snapshot, hand.side);
        let (shown, held_hand) = (targets.frame(target)?, targets.hand(target));
        let (body, held_shape) = (placed.get(snapshot, hand.player), targets.hand_shape(target));
        let (spot, nearness) = match hold {
            Hold::Touching { spot, .. } => {
                let palm = shown.inverse() * body.palm(side);
                let spot = targets.lay_on(target, Isometry::new(spot, palm.rotation), side)?;
                let offset = palm.position - spot.position * targets.scale(target);
                // What nobody holds is in the same place on every screen, so the hand itself says best
                // where it is: it is attracted from outside, and stopped from within.
                if targets.object(target).is_some_and(|it| !it.is_held()) {
                    let is_outside = offset.dot(spot.rotation * Vec3::Y) > 0.0;
                    let hold = if is_outside { Hold::Attracted(target) } else { Hold::Free };
                    return Self::new(targets, placed, hand, hold, was_on_back);
                }
                let gap = offset.length();
                (spot, smoothstep(1.0 - (gap - MAX_FREE_SHIFT) / TOUCH_FADE))
            }
            Hold::Attracted(_) => {
                // Two open hands that each measured the other as shown would snap together.
                let frame =
                    held_hand.map_or(shown, |it| placed.get(snapshot, it.player)[it.side.hand()]);
                let palm = frame.inverse() * body.palm(side);
                let attraction = targets.attraction(target, palm, side)?;
                let over = held_shape.filter(|&held| {
                    let (hands, theirs) =
                        ([Hand::of(body.skeleton, side), held], Isometry::at(held.shape.palm));
                    Meeting::of(hands, [palm, theirs], was_on_back) == Meeting::Over
                });
                (
                    over.map_or(attraction.spot, |held| targets::on_hand(held, true, palm)),
                    attraction.nearness,
                )
            }
            _ => (hold.spot(targets, &snapshot.players[hand.player], side)?, 1.0),
        };
        Some(Self {
            target,
            hand: held_hand,
            spot,
            closed: hold.held().is_some(),
            touching: hold.touched().is_some(),
            on_back: held_shape.is_some_and(|held| held.is_on_back(spot.position)),
            clasp: if let Hold::Grabbed { clasp, .. } = hold { clasp } else { None },
            age: 0.0,
            reciprocated: None,
            position: Spring::at(spot.position),
            nearness: Spring::at(nearness),
        })
    }

    fn is_same_hold(&self, other: &Self) -> bool {
        let kind = |it: &Self| (it.target, it.closed, it.touching);
        kind(self) == kind(other)
    }

    /// Carries this on for a frame, towards a `fresh` attachment for the same hold.
    fn follow(&mut self, fresh: &Self, targets: Targets, hand: HandIndex) {
        let Snapshot { players, viewer, elapsed, .. } = targets.snapshot;
        (self.hand, self.on_back, self.clasp) = (fresh.hand, fresh.on_back, fresh.clasp);
        self.age = (self.age + elapsed).min(BLEND_TIME);
        self.nearness.follow(fresh.nearness.value, SPOT_LAG, elapsed);
        let is_sparse = self.touching && players[hand.player].id != viewer;
        let lag = if is_sparse { STROKE_LAG } else { SPOT_LAG };
        self.spot = Isometry::new(
            self.position.follow(fresh.spot.position, lag, elapsed),
            fresh.spot.rotation,
        );
        // The way between two spots leads under the skin.
        if self.touching && self.hand.is_none() {
            self.spot = targets.lay_on(self.target, self.spot, hand.side).unwrap_or(self.spot);
        }
    }
}
