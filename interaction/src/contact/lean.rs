//! Bends and twists each holder's back towards what they cannot comfortably reach.
//!
//! With the clavicle, it moves a shoulder by under 25 cm. The viewer never leans, and nobody leans
//! into their partner's head.

use glam::Vec3;
use handfast_ik::{Bone, Lean, Side, smoothstep};

use super::attachment::Attachments;
use super::mutual::{self, Partner};
use crate::Magnet;
use crate::per_player::PerPlayer;
use crate::poses::{PlacedPose, PlacedPoses};
use crate::snapshot::HandIndex;
use crate::targets::Targets;

/// Two heads this many metres apart allow no lean, and this much further apart, all of it.
const HEADS_TOUCH: f32 = 0.24;
const HEADROOM: f32 = 0.2;

#[derive(Debug, Default)]
pub(super) struct Leans {
    leans: PerPlayer<Lean>,
    /// Each leaning player, and where their palms are wanted.
    goals: Vec<(usize, [Option<Vec3>; 2])>,
}

impl Leans {
    pub fn step(
        &mut self,
        targets: Targets,
        attachments: &Attachments,
        magnet: Magnet,
        placed: &mut PlacedPoses,
    ) {
        let snapshot = targets.snapshot;
        self.leans.align(snapshot);
        let goal = |hand: HandIndex| {
            let attachment = attachments.get(hand).filter(|it| it.closed)?;
            let partner = |HandIndex { player, side }| {
                Partner::new(placed.get(snapshot, player), side, Vec3::ZERO)
            };
            let hold = match attachments.mutual(hand) {
                Some(other) => mutual::reach_target([hand, other].map(partner)),
                None => targets.locate(attachment.target, attachment.spot)?.position,
            };
            let held = attachment.target.player().and_then(|id| snapshot.index_of(id));
            let body = placed.get(snapshot, hand.player);
            let room = held.map_or(1.0, |held| headroom(body, placed.get(snapshot, held)));
            Some(body.palm(hand.side).position.lerp(hold, room))
        };
        // Every goal is found before anyone leans, so that the order of players changes nothing.
        self.goals.clear();
        for (index, player) in snapshot.players.iter().enumerate() {
            let leans = magnet == Magnet::On && player.id != snapshot.viewer;
            let goals =
                Side::BOTH.map(|side| leans.then(|| goal(HandIndex { player: index, side }))?);
            if player.visible && (goals != [None; 2] || !self.leans[index].is_upright()) {
                self.goals.push((index, goals));
            }
        }
        for &(index, goals) in &self.goals {
            let (skeleton, pose) = (snapshot.players[index].skeleton, placed.edit(snapshot, index));
            self.leans[index].towards(goals, skeleton, pose, snapshot.elapsed);
        }
    }
}

/// From 0 to 1: how freely `body` may lean without its head meeting the `partner`'s.
fn headroom(body: PlacedPose, partner: PlacedPose) -> f32 {
    let apart = body[Bone::Head].position.distance(partner[Bone::Head].position);
    smoothstep((apart - HEADS_TOUCH) / HEADROOM)
}
