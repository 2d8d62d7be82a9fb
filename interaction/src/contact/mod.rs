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
mod fingers;
mod footwork;
mod homing;
mod lean;
mod limiter;
mod mutual;
mod placement;
mod pull;
mod stoop;
mod ties;
mod turn;

use glam::Vec3;

use crate::holds::Holds;
use crate::poses::{PlacedPoses, ShownPoses};
use crate::snapshot::Snapshot;
use crate::targets::Targets;
use crate::{Magnet, Objects, Settings};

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
    leans: lean::Leans,
    blends: blend::Blends,
    arms: arms::Arms,
    baseline: baseline::Baseline,
    grasps: fingers::Grasps,
}

impl Contact {
    /// Moves the `objects` that are carried, and writes every `shown` pose. Until the arms begin,
    /// `shown` has the last frame's.
    pub fn step(
        &mut self,
        snapshot: Snapshot,
        holds: &Holds,
        settings: &Settings,
        objects: &mut Objects,
        shown: &mut ShownPoses,
    ) {
        let Self { placed, ties, attachments, blends, .. } = self;

        // From base poses to placed poses.
        placed.reset(snapshot);
        ties.step(Targets { snapshot, shown, objects }, holds, settings.magnet);
        self.pull.step(snapshot, ties, settings);
        self.stoops.step(snapshot, ties, settings, placed);
        self.placement.step(snapshot, ties, settings, placed);
        self.turns.step(snapshot, ties, settings, placed);
        self.footwork.step(snapshot, &self.placement, &self.turns, placed);
        self.homing.step(snapshot, ties, placed);
        self.carrying.move_objects(snapshot, holds, placed, objects);
        let targets = Targets { snapshot, shown, objects };
        attachments.step(targets, holds, placed, settings.magnet);
        self.leans.step(targets, attachments, settings.magnet, placed);

        // From placed poses to shown poses.
        shown.reset(snapshot, placed);
        blends.step(snapshot, attachments);
        let input = attachment::ArmInput { snapshot, objects, placed, attachments };
        if settings.magnet == Magnet::Basic {
            self.arms = arms::Arms::default();
            self.baseline.step(input, blends, shown);
        } else {
            self.arms.step(input, blends, shown);
            self.carrying.seat_objects(snapshot, blends, shown, objects);
            self.grasps.step(snapshot, objects, attachments, shown);
        }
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
