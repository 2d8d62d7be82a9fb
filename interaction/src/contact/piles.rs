//! Where more than two hands meet, decides which lies on which.
//!
//! A palm has room for one hand, and any other goes to the back, or on top of the one there. In a pile, the lowest hand stays
//! where it is, whatever it holds, or the pile would climb itself.

use std::iter::successors;

use super::attachment::Attachment;
use crate::Target;
use crate::clasp::Hand;
use crate::per_player::PerHand;
use crate::snapshot::HandIndex;
use crate::targets::Targets;

/// A ring of more hands than this is not looked for.
const TALLEST: usize = 8;
/// A hand keeps its place on a back against one that is up to this many metres lower.
const TENURE: f32 = 0.03;

#[derive(Debug, Default)]
pub(super) struct Piles {
    /// The hands that are attached to a hand, with whether they asked for its back.
    links: Vec<(HandIndex, bool)>,
    /// The closed hand that has each palm.
    palms: PerHand<Option<HandIndex>>,
    /// The hand that lies on each back, and those that want to, each with its height.
    backs: PerHand<Option<HandIndex>>,
    climbers: Vec<(f32, HandIndex)>,
}

type Attached = PerHand<Option<Attachment>>;

impl Piles {
    /// `last` has the last frame's result.
    pub fn arrange(&mut self, targets: Targets, attached: &mut Attached, last: &Attached) {
        self.palms.reset(targets.snapshot);
        self.links.clear();
        self.links.reserve(2 * targets.snapshot.players.len());
        self.links.extend(targets.snapshot.hands().filter_map(|hand| {
            attached[hand].as_ref().filter(|it| it.hand.is_some()).map(|it| (hand, it.on_back))
        }));

        for &(hand, _) in &self.links {
            if let Some(other) = clasped(attached, hand) {
                self.palms[other] = Some(hand);
                move_to(targets, &mut attached[hand], false);
            }
        }
        for &(hand, _) in &self.links {
            let Some(Attachment { hand: Some(held), on_back: false, closed, .. }) = attached[hand]
            else {
                continue;
            };
            let holds_another =
                attached[held].as_ref().is_some_and(|it| it.closed && it.hand != Some(hand));
            if holds_another || self.palms[held].is_some_and(|it| it != hand) {
                move_to(targets, &mut attached[hand], true);
            } else if closed {
                self.palms[held] = Some(hand);
            }
        }
        let is_on_back =
            |&(hand, _): &(HandIndex, bool)| attached[hand].as_ref().is_some_and(|it| it.on_back);
        if !self.links.iter().any(is_on_back) {
            return;
        }
        // Open hands yield first, and then those that did not ask for a back.
        for rank in [(false, false), (false, true), (true, false), (true, true)] {
            for &(hand, asked) in &self.links {
                let is_next = attached[hand].as_ref().is_some_and(|it| (it.closed, asked) == rank);
                if is_next && is_under_itself(attached, hand) {
                    attached[hand] = None;
                }
            }
        }
        self.stack(targets, attached, last);
    }

    /// Puts the hands that want the same back on top of each other, the lowest first.
    fn stack(&mut self, targets: Targets, attached: &mut Attached, last: &Attached) {
        let players = targets.snapshot.players;
        self.backs.reset(targets.snapshot);
        self.climbers.clear();
        self.climbers.extend(self.links.iter().filter_map(|&(hand, _)| {
            let wanted = attached[hand].as_ref().filter(|it| it.on_back)?.target;
            let has_it = last[hand].as_ref().is_some_and(|it| it.target == wanted);
            Some((
                players[hand.player].palm(hand.side).position.y - TENURE * f32::from(has_it),
                hand,
            ))
        }));
        self.climbers.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        for &(_, hand) in &self.climbers {
            let Some(attachment) = &mut attached[hand] else { continue };
            let pile = successors(attachment.hand, |&lower| self.backs[lower]).take(TALLEST);
            let Some(top) = pile.take_while(|&it| it != hand).last() else { continue };
            self.backs[top] = Some(hand);
            if attachment.hand != Some(top) {
                let HandIndex { player, side } = top;
                (attachment.target, attachment.hand) =
                    (Target::hand(players[player].id, side), Some(top));
                attachment.move_to(Hand::of(players[player].skeleton, side), true);
            }
        }
    }
}

/// The hand that this one holds and is held by, unless one of them only lies on the other's back.
fn clasped(attached: &Attached, hand: HandIndex) -> Option<HandIndex> {
    let own = attached[hand].as_ref().filter(|it| it.closed)?;
    let theirs = attached[own.hand?].as_ref().filter(|it| it.closed && it.hand == Some(hand))?;
    let is_stacked =
        |upper: &Attachment, lower: &Attachment| upper.on_back && lower.clasp.is_none();
    own.hand.filter(|_| !is_stacked(own, theirs) && !is_stacked(theirs, own))
}

/// Whether the attachments lead from `hand` back to it, over the back of some hand.
fn is_under_itself(attached: &Attached, hand: HandIndex) -> bool {
    let mut over_a_back = false;
    let chain = successors(attached[hand].as_ref(), |link| attached[link.hand?].as_ref());
    for link in chain.take(TALLEST) {
        over_a_back |= link.on_back;
        if link.hand == Some(hand) {
            return over_a_back;
        }
    }
    false
}

fn move_to(targets: Targets, attachment: &mut Option<Attachment>, on_back: bool) {
    if let Some(attachment) = attachment.as_mut().filter(|it| it.on_back != on_back)
        && let Some(held) = targets.hand_shape(attachment.target)
    {
        attachment.move_to(held, on_back);
    }
}
