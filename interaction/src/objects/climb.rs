//! Climbing: a hand on a fixed hold stays there, and the player's tracking space moves instead.

use glam::Vec3;
use handfast_ik::{Isometry, Side};

use super::{Holder, Objects};
use crate::ObjectId;

/// Which of our hands bears our weight.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Climb {
    holds: [Option<ObjectId>; 2],
    /// The hand, and where its base palm was when it took the weight: in its hold's frame, or in
    /// the world if peers share the hold. The spot would do, but reaching it would jerk the
    /// player's view by the rest of the way.
    anchor: Option<(Side, Vec3)>,
    /// How far the tracking space must move.
    pub shift: Option<Vec3>,
}

impl Climb {
    /// `hands` are our own. The one that grabbed last leads.
    pub fn step(&mut self, objects: &Objects, hands: [Option<&Holder>; 2], teleported: bool) {
        let hands = hands.map(|hand| {
            let hand = hand.filter(|hand| !hand.sliding)?;
            let view = objects.get(hand.object)?;
            // A hold that another player can move must not carry us with it.
            let frame = if view.entry.is_replicated() { Isometry::IDENTITY } else { view.pose() };
            (view.object().climbable && !view.object().movable).then_some((hand, frame))
        });
        let holds = hands.map(|hand| hand.map(|(hand, _)| hand.object));
        let before = std::mem::replace(&mut self.holds, holds);
        let holding = || Side::BOTH.into_iter().filter(|&side| holds[side].is_some());
        let fresh = holding().find(|&side| holds[side] != before[side]);
        self.anchor.take_if(|(side, _)| teleported || fresh.is_some() || holds[*side].is_none());
        let leader = self.anchor.map(|(side, _)| side).or(fresh).or(holding().next());
        self.shift = leader.and_then(|side| hands[side]).map(|(hand, hold)| {
            let (_, anchor) =
                self.anchor.get_or_insert((hand.side, hold.local(hand.palm.position)));
            hold * *anchor - hand.palm.position
        });
    }
}
