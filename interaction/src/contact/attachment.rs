//! Works out each hold on this screen: where on its target the hand is wanted, and how strongly.
//!
//! A spot and a weight change smoothly for as long as the hold lasts. Where they jump, the hand is
//! listed as changed, so that it can be blended.

use glam::Vec3;
use handfast_ik::{Isometry, Spring};

use crate::holds::Holds;
use crate::per_player::PerHand;
use crate::poses::{PlacedPose, PlacedPoses, ShownPoses};
use crate::snapshot::{HandIndex, Snapshot};
use crate::targets::Targets;
use crate::{Hold, Magnet, Objects, Target};

/// How long a grab, a release or a change of target takes, in seconds.
pub(super) const BLEND_TIME: f32 = 0.33;
/// How far the spot trails a hand that moves over its target, in seconds. Without it the spot
/// would jump when the hand passes through the middle.
const SPOT_LAG: f32 = 0.04;

/// One hand's tie to its target.
#[derive(Clone, Copy, Debug)]
pub(super) struct Attachment {
    pub target: Target,
    /// The target, if it is a hand.
    pub hand: Option<HandIndex>,
    /// The palm in the target's frame.
    pub spot: Isometry,
    pub closed: bool,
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
        self.changed.clear();
        self.changed.reserve(4 * snapshot.players.len());
        for hand in snapshot.hands() {
            let player = &snapshot.players[hand.player];
            let drawn = player.visible && magnet != Magnet::Off;
            let hold = if drawn { holds.of(player.id)[hand.side] } else { Hold::Free };
            let fresh = Attachment::new(targets, placed, hand, hold);
            // A teleport ends a grab, but only moves an open hand's spot.
            let teleported = |open: &Attachment| {
                let held = open.target.player().and_then(|held| snapshot.get(held));
                !open.closed && (player.teleported || held.is_some_and(|it| it.teleported))
            };
            match (&mut self.hands[hand], &fresh) {
                (None, None) => {}
                (Some(old), Some(new))
                    if old.is_same_hold(new) && !switched && !teleported(new) =>
                {
                    old.follow(new, snapshot.elapsed);
                }
                (old, _) => {
                    *old = fresh;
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

    /// The attachment that `hold` would begin in this frame.
    fn new(targets: Targets, placed: &PlacedPoses, hand: HandIndex, hold: Hold) -> Option<Self> {
        let (target, snapshot, side) = (hold.target()?, targets.snapshot, hand.side);
        let (shown, held_hand) = (targets.frame(target)?, targets.hand(target));
        let closed = hold.held().is_some();
        let (spot, nearness) = if closed {
            (hold.spot(targets, snapshot.players[hand.player].palm(side), side)?, 1.0)
        } else {
            // Two open hands that each measured the other as shown would snap together.
            let frame =
                held_hand.map_or(shown, |it| placed.get(snapshot, it.player)[it.side.hand()]);
            let palm = frame.inverse() * placed.get(snapshot, hand.player).palm(side);
            targets.attraction(target, palm, side).map(|it| (it.spot, it.nearness))?
        };
        Some(Self {
            target,
            hand: held_hand,
            spot,
            closed,
            age: 0.0,
            reciprocated: None,
            position: Spring::at(spot.position),
            nearness: Spring::at(nearness),
        })
    }

    fn is_same_hold(&self, other: &Self) -> bool {
        (self.target, self.closed) == (other.target, other.closed)
    }

    /// Carries this on for `elapsed` seconds, towards a `fresh` attachment for the same hold.
    fn follow(&mut self, fresh: &Self, elapsed: f32) {
        self.hand = fresh.hand;
        self.age = (self.age + elapsed).min(BLEND_TIME);
        self.nearness.follow(fresh.nearness.value, SPOT_LAG, elapsed);
        let position = self.position.follow(fresh.spot.position, SPOT_LAG, elapsed);
        self.spot = Isometry::new(position, fresh.spot.rotation);
    }
}
