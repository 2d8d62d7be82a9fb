use handfast_ik::{Finger, Side};

use super::names::{Part, finger_number};
use super::{BoneMap, Mapper, Slot, sort_nodes};
use crate::tree::NodeKind;

impl Mapper<'_> {
    /// Fills in the fingers of one hand, by name or else by their places.
    pub(super) fn fingers(&self, side: Side, map: &mut BoneMap) {
        let Some(hand) = map[side.hand()] else { return };
        let below = self.tree.below(hand);
        let mut tops = Finger::ALL.map(|finger| {
            below.iter().copied().find(|&node| self.names[node].part == Part::Finger(finger))
        });
        if tops.iter().all(Option::is_none) {
            let by_shape = || Some(self.fingers_by_shape(hand)?.map(Some));
            tops = self.fingers_by_number(&below).or_else(by_shape).unwrap_or(tops);
        }
        for (finger, top) in Finger::ALL.into_iter().zip(tops) {
            let Some(top) = top else { continue };
            let bones: Vec<usize> = self.finger_bones(top).collect();
            // A fourth bone is either a metacarpal inside the palm or the fingertip.
            let from_wrist = |i: usize| self.at[bones[i]].distance(self.at[hand]);
            let is_named_so = self.tree.nodes[top].name.to_lowercase().contains("metacarpal");
            let in_palm = bones.len() > 3
                && finger != Finger::Thumb
                && (is_named_so || from_wrist(0) < 0.55 * from_wrist(1));
            for (joint, &node) in bones.iter().skip(in_palm.into()).take(3).enumerate() {
                map[Slot::Finger(side, finger, joint)] = Some(node);
            }
        }
    }

    fn finger_bones(&self, top: usize) -> impl Iterator<Item = usize> + '_ {
        self.chain(top).filter(|&node| {
            self.tree.nodes[node].kind != NodeKind::EndSite
                && self.names[node].part != Part::Connector
        })
    }

    /// 3ds Max counts from 0, and Rokoko from 1 to 5.
    fn fingers_by_number(&self, below: &[usize]) -> Option<[Option<usize>; 5]> {
        let top = |number| {
            below.iter().copied().find(|&n| finger_number(&self.tree.nodes[n].name) == Some(number))
        };
        let thumb = top(0).map(|_| 0).or(top(5).map(|_| 1))?;
        Some([0, 1, 2, 3, 4].map(|finger| top(thumb + finger)))
    }

    /// Of five chains, the thumb's second joint is nearest the wrist; the rest line up from it.
    fn fingers_by_shape(&self, hand: usize) -> Option<[usize; 5]> {
        let tops: Vec<usize> =
            self.branches(hand).filter(|&top| self.finger_bones(top).count() >= 2).collect();
        let mut tops: [usize; 5] = tops.try_into().ok()?;
        let knuckle = |top: usize| self.at[self.longest[top].unwrap_or(top)];
        sort_nodes(&mut tops, &|top| knuckle(top).distance(self.at[hand]));
        let thumb = self.end(tops[0]);
        sort_nodes(&mut tops[1..], &|top| knuckle(top).distance(thumb));
        Some(tops)
    }
}
