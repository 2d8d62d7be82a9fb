//! The contact solve: from base poses and holds to shown poses, one stage after another.
//!
//! A stage is a file with one job. It keeps its own memory, reads the snapshot and what earlier
//! stages gave, and writes only its own result. Its first lines say what it minimises or bounds.
//! Its constants are in seconds, never in frames.

mod arms;
mod attachment;
mod baseline;
mod blend;
mod carrying;
mod clasps;
mod fingers;
mod footwork;
mod high_five;
mod homing;
mod lean;
mod limiter;
mod mutual;
mod nudge;
mod piles;
mod placement;
mod pull;
mod solid;
mod stoop;
mod ties;
mod turn;

use glam::Vec3;
use handfast_ik::Side;

use crate::holds::{Holds, Press};
use crate::poses::{PlacedPoses, ShownPoses};
use crate::snapshot::Snapshot;
use crate::targets::Targets;
use crate::{Clasp, Magnet, Objects, Settings};

/// The memory of every stage.
#[derive(Debug, Default)]
pub(crate) struct Contact {
    placed: PlacedPoses,
    ties: ties::Ties,
    pull: pull::Pull,
    stoops: stoop::Stoops,
    placement: placement::Placement,
    turns: turn::Turns,
    footwork: footwork::Footwork,
    homing: homing::Homing,
    carrying: carrying::Carrying,
    attachments: attachment::Attachments,
    clasps: clasps::Clasps,
    leans: lean::Leans,
    solids: solid::Solids,
    nudges: nudge::Nudges,
    blends: blend::Blends,
    arms: arms::Arms,
    baseline: baseline::Baseline,
    grasps: fingers::Grasps,
}

impl Contact {
    /// Moves the `objects` that are carried, and writes every `shown` pose. Until the arms begin,
    /// `shown` has the last frame's. Objects, solids and the viewer's own needs are the business of
    /// the cohort that `is_near`, which has a step in every frame.
    pub fn step(
        &mut self,
        snapshot: Snapshot,
        is_near: bool,
        holds: &Holds,
        settings: &Settings,
        objects: &mut Objects,
        shown: &mut ShownPoses,
    ) {
        let Self { placed, ties, attachments, clasps, nudges, blends, .. } = self;

        // From base poses to placed poses.
        placed.reset(snapshot);
        ties.step(Targets { snapshot, shown, objects }, holds, settings.magnet);
        self.stoops.step(snapshot, ties, settings, placed);
        self.placement.step(snapshot, ties, settings, placed);
        self.turns.step(snapshot, ties, settings, placed);
        self.footwork.step(snapshot, &self.placement, &self.turns, placed);
        self.homing.step(snapshot, ties, placed);
        if is_near {
            self.pull.step(snapshot, ties, settings);
            self.carrying.move_objects(snapshot, holds, placed, objects);
        }
        let targets = Targets { snapshot, shown, objects };
        attachments.step(targets, holds, placed, settings.magnet);
        clasps.step(targets, attachments);
        blends.step(snapshot, attachments);
        self.leans.step(targets, attachments, settings.magnet, placed);
        nudges.reset(snapshot);
        if is_near {
            self.solids.step(solid::Scene { targets, holds, placed, blends }, nudges);
            high_five::step(snapshot, holds, placed, nudges);
        }
        if settings.magnet == Magnet::On {
            nudges.apply(snapshot, placed);
        } else {
            nudges.reset(snapshot);
        }

        // From placed poses to shown poses.
        shown.reset(snapshot, placed);
        let input = attachment::ArmInput { snapshot, objects, placed, attachments, clasps, nudges };
        if settings.magnet == Magnet::Basic {
            self.arms = arms::Arms::default();
            self.baseline.step(input, blends, shown);
        } else {
            self.arms.step(input, blends, shown);
            self.grasps.step(input, shown);
            if is_near {
                self.carrying.seat_objects(snapshot, blends, shown, objects);
            }
        }
    }

    /// Where solid things stopped the viewer's hands, by [`Side`].
    pub fn presses(&self) -> [Option<Press>; 2] {
        self.solids.presses
    }

    pub fn clasp(&self, seat: usize, side: Side) -> Option<Clasp> {
        self.clasps.drawn(seat, side)
    }

    /// How far the viewer's tracking origin must move for them to hang from a climbable hold.
    pub fn climb(&self) -> Option<Vec3> {
        self.carrying.climb.shift
    }

    /// How far it must move for them to follow a partner who leads them by the hand.
    pub fn pull(&self) -> Option<Vec3> {
        self.pull.shift
    }
}
