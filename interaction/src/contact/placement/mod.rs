//! Shifts each remote holder on the floor, so that a couple who see each other late still fit.
//!
//! It minimises the shift from where the holder's stick has probably taken them, subject to the
//! [`constraints`]: held hands reach each other, and bodies stay apart. The shift is at most
//! [`Settings::longest_placement`] beyond that prediction. The viewer, and whoever is only held,
//! never move. Every round of projection finds all its moves before it makes any, so the order of
//! players changes nothing.

mod constraints;
mod outline;
mod tuning;

use glam::Vec3;
use handfast_ik::{Spring, smoothstep};

use self::constraints::Shifted;
use self::outline::{Outline, OutlineTracker};
use self::tuning::*;
use super::ties::{Tie, TieKind, Ties};
use crate::per_player::PerPlayer;
use crate::poses::PlacedPoses;
use crate::snapshot::Snapshot;
use crate::{Player, PlayerId, Settings};

#[derive(Debug, Default)]
pub(super) struct Placement {
    players: PerPlayer<Placed>,
    /// Everyone who is tied or on their way back, as (group, player), in that order. Those of one
    /// group are kept apart.
    members: Vec<(usize, usize)>,
}

#[derive(Clone, Debug, Default)]
struct Placed {
    /// The shift that meets the constraints.
    goal: Vec3,
    shift: Spring<Vec3>,
    role: Role,
    /// The lowest index among those whom ties join to this player.
    group: Option<usize>,
    tracker: OutlineTracker,
    outline: Outline,
    /// The outline's centre with the last frame's goal.
    last_centre: Option<Vec3>,
    /// The goal stays within `leash` metres of `anchor`.
    anchor: Vec3,
    leash: f32,
    /// The widest recent gap of this player's holds in the base poses, in metres.
    mismatch: f32,
    moves: Moves,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Role {
    #[default]
    Fixed,
    Holding(PlayerId),
    /// They have let go of this player, and their leash shortens by so many metres a second.
    Returning(PlayerId, f32),
}

/// The moves that one round asks of a body.
#[derive(Clone, Copy, Debug, Default)]
struct Moves {
    sum: Vec3,
    weight: f32,
}

impl Moves {
    /// Each counts by its length, so that the mean changes smoothly as constraints come and go.
    fn add(&mut self, step: Vec3) {
        self.sum += step * step.length();
        self.weight += step.length();
    }

    fn take_mean(&mut self) -> Vec3 {
        let Self { sum, weight } = std::mem::take(self);
        sum / weight.max(1e-9)
    }
}

impl Placement {
    pub fn step(
        &mut self,
        snapshot: Snapshot,
        ties: &Ties,
        settings: &Settings,
        placed: &mut PlacedPoses,
    ) {
        self.players.align(snapshot);
        for (index, player) in snapshot.players.iter().enumerate() {
            let partner = ties.of(index).first().map(|tie| snapshot.players[tie.partner].id);
            let partner = partner.filter(|_| player.id != snapshot.viewer);
            let gap = ties.of(index).iter().map(|tie| tie.base_gap(snapshot)).fold(0.0, f32::max);
            let mismatch = &mut self.players[index].mismatch;
            *mismatch = gap.max(*mismatch * (-snapshot.elapsed / MISMATCH_TIME).exp());
            self.players[index].relax(player, partner, settings, snapshot.elapsed);
        }
        self.find_groups(snapshot, ties);
        for &(_, index) in &self.members {
            let player = &mut self.players[index];
            player.outline = player.tracker.update(placed.get(snapshot, index), snapshot.elapsed);
        }
        for _ in 0..ROUNDS {
            ties.all().iter().for_each(|tie| self.keep_tie(snapshot, placed, ties, tie));
            let has_moved = self.make_moves();
            // Last, so that bodies stay apart when not everything can be had.
            self.for_pairs(|a, b| constraints::stays_apart(a.shifted(), b.shifted()));
            if !(self.make_moves() || has_moved) {
                break;
            }
        }
        for &(_, index) in &self.members {
            self.players[index].follow_goal(snapshot.elapsed);
        }
        // A goal that goes round a partner quickly would pull the body straight through them.
        self.for_pairs(|a, b| constraints::is_apart(a.as_shown(), b.as_shown()));
        for &(_, index) in &self.members {
            if let Some(shift) = self.players[index].finish(snapshot.elapsed) {
                placed.edit(snapshot, index).translate(shift);
            }
        }
    }

    /// How far a player is shifted, and how fast that changes.
    pub fn shift(&self, player: usize) -> Spring<Vec3> {
        self.players[player].shift
    }

    fn find_groups(&mut self, snapshot: Snapshot, ties: &Ties) {
        let everyone = 0..snapshot.players.len();
        everyone.clone().for_each(|index| self.players[index].group = None);
        let mut is_settled = false;
        while !is_settled {
            is_settled = true;
            for tie in ties.all() {
                is_settled &= self.join(tie.hand.player, tie.partner);
            }
            for index in everyone.clone() {
                if let Role::Returning(partner, _) = self.players[index].role {
                    is_settled &= self.join(index, snapshot.index_of(partner).unwrap_or(index));
                }
            }
        }
        self.members.clear();
        self.members.reserve(everyone.len());
        for index in everyone {
            let player = &mut self.players[index];
            match player.group {
                Some(group) => self.members.push((group, index)),
                None => (player.tracker, player.last_centre) = Default::default(),
            }
        }
        self.members.sort_unstable();
    }

    /// Puts two players in one group, and returns whether they already were.
    fn join(&mut self, a: usize, b: usize) -> bool {
        let before = [a, b].map(|it| self.players[it].group);
        let group = Some(before[0].unwrap_or(a).min(before[1].unwrap_or(b)));
        (self.players[a].group, self.players[b].group) = (group, group);
        before == [group; 2]
    }

    fn keep_tie(&mut self, snapshot: Snapshot, placed: &PlacedPoses, ties: &Ties, tie: &Tie) {
        let &Tie { hand, partner, kind } = tie;
        let [own, theirs] = [hand.player, partner].map(|it| self.players[it].shifted());
        let (arm, is_viewer) =
            (own.arm(hand.side, theirs), |it: usize| snapshot.players[it].id == snapshot.viewer);
        let steps = match kind {
            TieKind::Mutual(_) if is_viewer(hand.player) => return,
            TieKind::Mutual(other) if is_viewer(partner) => {
                let viewer = theirs.arm(other.side, own);
                [
                    constraints::reaches_viewer(arm, viewer, own.caution),
                    constraints::clear_of_palm(own, arm, viewer),
                ]
            }
            TieKind::Mutual(other) => {
                let other = theirs.arm(other.side, own);
                [
                    constraints::within_reach(
                        arm.shoulder,
                        arm.reach + other.reach,
                        other.shoulder,
                    ),
                    Vec3::ZERO,
                ]
            }
            TieKind::OnBody(bone, spot) => {
                let spot = placed.get(snapshot, partner)[bone] * spot + theirs.shift;
                let spot =
                    spot + (theirs.outline.velocity - own.outline.velocity) * SPOT_LOOK_AHEAD;
                let hands = ties.of(hand.player).iter().filter(|it| it.partner == partner).count();
                let is_closed = hands > 1 && bone.side().is_none();
                let frame =
                    if is_closed { constraints::keeps_frame(own, theirs) } else { Vec3::ZERO };
                [constraints::within_reach(arm.shoulder, arm.reach, spot), frame]
            }
            TieKind::Carrying(other, span) => {
                let arms = [arm, theirs.arm(other.side, own)];
                [constraints::keeps_span(arms, span, own.travel - theirs.travel), Vec3::ZERO]
            }
        };
        steps.into_iter().for_each(|step| self.share(hand.player, partner, step));
    }

    /// Asks for a move between each two of a group.
    fn for_pairs(&mut self, constraint: impl Fn(&Placed, &Placed) -> Vec3) {
        for first in 0..self.members.len() {
            let (group, a) = self.members[first];
            for second in first + 1..self.members.len() {
                let (other_group, b) = self.members[second];
                if other_group != group {
                    break;
                }
                let step = constraint(&self.players[a], &self.players[b]);
                self.share(a, b, step);
            }
        }
    }

    /// Shares a move of `a` against `b` between those of them who may move.
    fn share(&mut self, a: usize, b: usize, step: Vec3) {
        if step == Vec3::ZERO {
            return;
        }
        let [first, second] = [a, b].map(|it| f32::from(self.players[it].role != Role::Fixed));
        let step = step / (first + second).max(1.0);
        self.players[a].moves.add(step * first);
        self.players[b].moves.add(-step * second);
    }

    /// Returns whether any were asked for.
    fn make_moves(&mut self) -> bool {
        let mut has_moved = false;
        for &(_, index) in &self.members {
            let Placed { goal, moves, anchor, leash, .. } = &mut self.players[index];
            if moves.weight > 0.0 || goal.distance_squared(*anchor) > *leash * *leash {
                *goal = *anchor + (*goal + moves.take_mean() - *anchor).clamp_length_max(*leash);
                has_moved = true;
            }
        }
        has_moved
    }
}

impl Placed {
    /// Lets the goal fade towards the prediction, or after letting go, towards the base pose.
    fn relax(
        &mut self,
        player: &Player,
        partner: Option<PlayerId>,
        settings: &Settings,
        elapsed: f32,
    ) {
        if self.role == Role::Fixed && partner.is_none() {
            if player.teleported {
                *self = Self::default();
            }
            return;
        }
        if player.teleported || !player.visible {
            *self = Self::default();
            return;
        }
        match (partner, self.role) {
            (Some(partner), _) => {
                let predicted = player.predicted_travel(settings);
                self.anchor = self.anchor.lerp(predicted, 1.0 - (-elapsed / PREDICTION_TIME).exp());
                (self.role, self.leash) =
                    (Role::Holding(partner), settings.longest_placement.max(0.0));
            }
            (None, Role::Holding(partner)) => {
                (self.anchor, self.leash) =
                    (Vec3::ZERO, self.goal.length().max(RETURN_LEASH).min(self.leash));
                self.role = Role::Returning(partner, self.leash / RETURN_TIME);
            }
            (None, Role::Returning(_, speed)) => {
                self.leash = (self.leash - speed * elapsed).max(0.0)
            }
            (None, Role::Fixed) => {}
        }
        self.goal = self.goal.lerp(self.anchor, 1.0 - (-elapsed / RELAX_TIME).exp());
    }

    fn caution(&self) -> f32 {
        smoothstep(self.mismatch / FULL_MISMATCH)
    }

    fn shifted(&self) -> Shifted<'_> {
        let centre = self.outline.centre + self.goal;
        let travel = centre - self.last_centre.unwrap_or(centre);
        Shifted { outline: &self.outline, shift: self.goal, travel, caution: self.caution() }
    }

    fn as_shown(&self) -> Shifted<'_> {
        Shifted {
            outline: &self.outline,
            shift: self.shift.value,
            travel: Vec3::ZERO,
            caution: self.caution(),
        }
    }

    fn follow_goal(&mut self, elapsed: f32) {
        self.last_centre = Some(self.outline.centre + self.goal);
        let next = self.shift.value.move_towards(self.goal, FASTEST_SHIFT * LAG);
        self.shift.follow(next, LAG, elapsed);
    }

    /// Gives way to the bodies that it still touches. Returns the shift, if there is one.
    fn finish(&mut self, elapsed: f32) -> Option<Vec3> {
        let push = self.moves.take_mean().clamp_length_max(self.leash);
        self.shift.value +=
            (push / PUSH_TIME.max(elapsed)).clamp_length_max(FASTEST_PUSH) * elapsed;
        let shift = self.shift.value;
        if shift.length_squared() > 1e-8 || self.goal.length_squared() > 1e-8 {
            return Some(shift);
        }
        self.shift = Spring::default();
        if matches!(self.role, Role::Returning(..)) && self.leash == 0.0 {
            *self = Self::default();
        }
        None
    }
}
