//! Finds limbs from the build of a skeleton, for when its names say too little.

use glam::Vec3;
use handfast_ik::Side;

use super::names::Part;
use super::{Mapper, sort_nodes};
use crate::tree::NodeKind;

/// Only the longest branches of a node can be limbs; this bounds the search.
const BRANCHES: usize = 8;
/// Each node passed over inside half a limb makes that reading of it this much less likely.
const SKIP: f32 = 0.78;

/// Two like branches of one node.
#[derive(Clone, Copy)]
struct Pair {
    fork: usize,
    tops: [usize; 2],
    length: f32,
    /// Long branches that end far apart are more likely limbs than hair.
    score: f32,
}

/// The three joints of each limb, by [`Side`].
pub(super) struct Limbs {
    pub arms: [[usize; 3]; 2],
    pub legs: [[usize; 3]; 2],
}

impl Mapper<'_> {
    pub(super) fn limbs_by_shape(&self) -> Option<Limbs> {
        let pairs: Vec<Pair> = self.tree.order.iter().flat_map(|&n| self.pairs(n)).collect();
        let best_first = |a: &&Pair, b: &&Pair| b.score.total_cmp(&a.score);
        let first = *pairs.iter().min_by(best_first)?;
        let others = pairs.iter().filter(|pair| {
            let inside = |a: &Pair, b: &Pair| b.tops.iter().any(|&t| self.tree.is_under(a.fork, t));
            pair.fork != first.fork
                && pair.length > 0.3 * first.length
                && !inside(pair, &first)
                && !inside(&first, pair)
        });
        let second = *others.min_by(best_first)?;
        let first_is_legs = self.tree.is_under(second.fork, first.fork)
            || !self.tree.is_under(first.fork, second.fork)
                && self.end(first.tops[0]).y < self.end(second.tops[0]).y;
        let (legs, arms) = if first_is_legs { (first, second) } else { (second, first) };
        let joints = |pair: Pair| Some([self.joints(pair.tops[0])?, self.joints(pair.tops[1])?]);
        let (mut legs, mut arms) = (joints(legs)?, joints(arms)?);

        let middle = |limbs: [[usize; 3]; 2]| self.at[limbs[0][0]].midpoint(self.at[limbs[1][0]]);
        let toes: Vec3 = legs.iter().map(|leg| self.end(leg[2]) - self.at[leg[2]]).sum();
        let left = (middle(arms) - middle(legs)).cross(toes).normalize_or(Vec3::X);
        for limbs in [&mut legs, &mut arms] {
            let first_is_left = match limbs[0].iter().find_map(|&node| self.names[node].side) {
                Some(side) => side == Side::Left,
                None => (self.at[limbs[0][0]] - self.at[limbs[1][0]]).dot(left) > 0.0,
            };
            if !first_is_left {
                limbs.reverse();
            }
        }
        Some(Limbs { arms, legs })
    }

    fn pairs(&self, fork: usize) -> Vec<Pair> {
        let mut tops: Vec<usize> = self.branches(fork).collect();
        sort_nodes(&mut tops, &|top| -self.reach[top]);
        tops.truncate(BRANCHES);
        tops.retain(|&top| self.chain(top).nth(2).is_some());
        let mut pairs = Vec::new();
        for (i, &a) in tops.iter().enumerate() {
            for &b in tops[i + 1..].iter().filter(|&&b| self.reach[b] > 0.85 * self.reach[a]) {
                // A spine can be as long as a leg, but is not built like one.
                if self.chain(a).count().abs_diff(self.chain(b).count()) <= 1 {
                    let length = self.reach[b];
                    let unlike = self.reach[a] - length
                        + self.subtree_size[a].abs_diff(self.subtree_size[b]) as f32
                            / self.subtree_size[a].max(self.subtree_size[b]) as f32
                            * length;
                    let score = length + 0.25 * self.end(a).distance(self.end(b)) - 2.0 * unlike;
                    pairs.push(Pair { fork, tops: [a, b], length, score });
                }
            }
        }
        pairs
    }

    /// The three joints of a branch that make the two longest, most even halves.
    fn joints(&self, top: usize) -> Option<[usize; 3]> {
        let chain: Vec<usize> = (self.chain(top))
            .filter(|&node| self.names[node].part != Part::Twist)
            .take(12)
            .collect();
        let mut best = (0.0, None);
        for c in 0..chain.len() {
            for b in 0..c {
                for a in 0..b {
                    let [root, middle, tip] = [a, b, c].map(|i| self.at[chain[i]]);
                    let shorter = root.distance(middle).min(middle.distance(tip));
                    let score = shorter * SKIP.powi((c - a - 2) as i32);
                    if score > best.0 {
                        best = (score, Some([a, b, c].map(|i| chain[i])));
                    }
                }
            }
        }
        best.1
    }

    /// The children of `node` that may be part of the body.
    pub(super) fn branches(&self, node: usize) -> impl Iterator<Item = usize> + '_ {
        self.tree.nodes[node].children.iter().copied().filter(|&child| {
            self.tree.nodes[child].kind != NodeKind::Prop && self.names[child].part != Part::Control
        })
    }

    /// `top`, then always the branch that reaches furthest.
    pub(super) fn chain(&self, top: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(top), |&node| self.longest[node])
    }

    /// Where the [`chain`](Self::chain) from `top` ends.
    pub(super) fn end(&self, top: usize) -> Vec3 {
        self.at[self.chain(top).last().unwrap_or(top)]
    }
}
