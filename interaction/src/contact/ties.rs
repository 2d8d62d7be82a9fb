//! Lists the holds that tie two bodies together, and so who may be placed on this screen.

use glam::Vec3;
use handfast_ik::Bone;

use crate::holds::Holds;
use crate::snapshot::{HandIndex, Snapshot};
use crate::targets::Targets;
use crate::{Hold, Magnet, Sharing, Target};

/// A closed hand that ties its player to another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tie {
    pub hand: HandIndex,
    /// The other player.
    pub partner: usize,
    pub kind: TieKind,
}

impl Tie {
    /// How far the hand misses what it holds in the base poses, in metres.
    pub fn base_gap(&self, snapshot: Snapshot) -> f32 {
        let palm = |hand: HandIndex| snapshot.players[hand.player].palm(hand.side).position;
        let distance = |point| palm(self.hand).distance(point);
        match self.kind {
            TieKind::Mutual(other) => distance(palm(other)),
            TieKind::OnBody(bone, spot) => {
                distance(snapshot.players[self.partner].pose[bone] * spot)
            }
            TieKind::Carrying(other, span) => (distance(palm(other)) - span).abs(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum TieKind {
    /// It holds this hand, which holds it. Each of the two has a tie.
    Mutual(HandIndex),
    /// It holds a spot, in the frame of one of the partner's bones.
    OnBody(Bone, Vec3),
    /// It carries an object with this hand, whose grip is so many metres from its own. Each of the
    /// two has a tie.
    Carrying(HandIndex, f32),
}

#[derive(Debug, Default)]
pub(super) struct Ties {
    /// In order of hand.
    ties: Vec<Tie>,
    /// Where those of each player begin, and where the last end.
    starts: Vec<usize>,
    /// The hands on objects that are carried together, and their grips at the object's size.
    carriers: Vec<(Target, HandIndex, Vec3)>,
}

impl Ties {
    pub fn step(&mut self, targets: Targets, holds: &Holds, magnet: Magnet) {
        let snapshot = targets.snapshot;
        let visible = |id| snapshot.index_of(id).filter(|&index| snapshot.players[index].visible);
        self.ties.clear();
        self.carriers.clear();
        for hand @ HandIndex { player, side } in snapshot.hands().filter(|_| magnet == Magnet::On) {
            let id = snapshot.players[player].id;
            let hold = holds.of(id, side);
            let Some(target) = hold.held().filter(|_| snapshot.players[player].visible) else {
                continue;
            };
            let Some(spot) = hold.spot(targets, &snapshot.players[player], side) else {
                continue;
            };
            if let Target::Body(held, bone) = target
                && let Some(partner) = visible(held)
            {
                let holds_back = |other: &HandIndex| {
                    holds.of(held, other.side).held() == Some(Target::hand(id, side))
                };
                let mutual = targets.hand(target).filter(holds_back).map(TieKind::Mutual);
                let kind = mutual.unwrap_or(TieKind::OnBody(bone, spot.position));
                self.ties.push(Tie { hand, partner, kind });
            } else if is_rigid_load(targets, target) && matches!(hold, Hold::Grabbed { .. }) {
                self.carriers.push((target, hand, spot.position * targets.scale(target)));
            }
        }
        self.carriers.sort_unstable_by_key(|&(target, hand, _)| (target, hand));
        for carriers in self.carriers.chunk_by(|a, b| a.0 == b.0) {
            for &(_, hand, grip) in carriers {
                for &(_, other, theirs) in carriers.iter().filter(|it| it.1.player != hand.player) {
                    let kind = TieKind::Carrying(other, grip.distance(theirs));
                    self.ties.push(Tie { hand, partner: other.player, kind });
                }
            }
        }
        self.ties.sort_unstable_by_key(|tie| (tie.hand, tie.partner));
        self.starts.clear();
        for (index, tie) in self.ties.iter().enumerate() {
            self.starts.resize(tie.hand.player + 1, index);
        }
        self.starts.resize(snapshot.players.len() + 1, self.ties.len());
    }

    pub fn all(&self) -> &[Tie] {
        &self.ties
    }

    /// Those of one player's hands. Whoever has any has agreed to be with a partner.
    pub fn of(&self, player: usize) -> &[Tie] {
        &self.ties[self.starts[player]..self.starts[player + 1]]
    }
}

/// Whether two players' hands on the target keep their distance.
fn is_rigid_load(targets: Targets, target: Target) -> bool {
    targets.object(target).filter(|view| view.is_enabled()).is_some_and(|view| {
        let object = view.object();
        object.movable && object.sharing == Sharing::Together && object.two_handed_scale.is_none()
    })
}
