//! Brings the devices of every source into one space.

use std::collections::BTreeMap;

use glam::{Quat, Vec3};
use handfast_ik::{Isometry, Role};

use crate::align::Aligner;
use crate::calibration::Stance;
use crate::{Calibration, Device, DeviceKind, Source, heading};

/// A T-pose shows a second space's heading only roughly. Until the head has moved this many
/// metres, a better fit corrects that T-pose; afterwards it is taken for drift.
const SETTLING: f32 = 10.0;

/// Another source's head may be this many metres from ours, since it is sampled a little later.
/// Beyond that its whole body is moved along.
const SLACK: f32 = 0.03;

/// The head as the main source sees it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MainHead {
    pub device: Isometry,
    /// The head's bone in the device's frame, at real scale, where it is known.
    pub mount: Option<Isometry>,
}

impl MainHead {
    fn lever(head: Option<Self>) -> Vec3 {
        head.and_then(|head| head.mount).unwrap_or_default().position
    }
}

#[derive(Clone, Debug, Default)]
struct Space {
    aligner: Aligner,
    /// Whether its head came with a rotation last time.
    was_oriented: bool,
    /// While its T-pose is being corrected: the aligner's count of restarts at that T-pose.
    settling: Option<u32>,
    /// What is added to the fit in this frame, to keep the two heads together.
    shift: Vec3,
    /// Its head in the frame of ours during the T-pose.
    lever: Option<Vec3>,
    /// Whether a T-pose, a reset or the head's motion has told its heading in this run.
    has_heading: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Spaces {
    /// The earliest source that has been seen.
    main: Option<Source>,
    spaces: [Space; Source::ALL.len()],
}

impl Spaces {
    pub fn main(&self) -> Option<Source> {
        self.main
    }

    pub fn notice(&mut self, source: Source) {
        if self.main.is_none_or(|main| source < main) {
            self.main = Some(source);
            self.spaces[source as usize] = Space::default();
        }
    }

    /// From the space of `source` to the main one.
    pub fn alignment(&self, source: Source) -> Isometry {
        let space = &self.spaces[source as usize];
        Isometry::at(space.shift) * space.aligner.alignment
    }

    /// Learns from another source's view of the head, and the rotation of its `hips`.
    pub fn observe(&mut self, now: f64, head: MainHead, foreign: &Device, hips: Option<Quat>) {
        let space = &mut self.spaces[foreign.source as usize];
        let is_oriented = foreign.kind != DeviceKind::HeadPosition;
        let turn_from = |theirs: Quat| {
            let ours = heading::upright_forward((head.device * head.mount?).rotation)?;
            Some(heading::of(ours) - heading::of(heading::upright_forward(theirs)?))
        };
        // OSC senders give the head a rotation only when the user resets their heading.
        let is_reset = !std::mem::replace(&mut space.was_oriented, is_oriented) && is_oriented;
        let told = is_reset.then(|| turn_from(foreign.pose.rotation)).flatten();
        let (lever, slack) = if foreign.is_pinned() {
            // A head that never moves tells nothing, so at first the wearer is taken to look ahead.
            let guessed = || turn_from(hips.filter(|_| !space.has_heading)?);
            if let Some(heading) = told.or_else(guessed) {
                space.aligner.turn_to(heading);
                space.has_heading = true;
            }
            space.aligner.forget();
            (space.lever.unwrap_or(MainHead::lever(Some(head))), 0.0)
        } else {
            told.into_iter().for_each(|heading| space.aligner.reset_heading(heading));
            space.aligner.observe(
                now,
                head.device,
                foreign.pose.position,
                MainHead::lever(Some(head)),
            );
            space.has_heading = true;
            (space.aligner.lever, SLACK)
        };
        let miss = head.device * lever - space.aligner.alignment * foreign.pose.position;
        space.shift = miss.normalize_or_zero() * (miss.length() - slack).max(0.0);
    }

    /// The alignments that devices held in a T-pose suggest, each source showing its own stance.
    pub fn suggested_by(
        &self,
        held: &[Device],
        head: Option<MainHead>,
    ) -> BTreeMap<Source, Isometry> {
        let of = |source| -> Vec<Device> {
            held.iter().filter(|device| Some(device.source) == source).cloned().collect()
        };
        let main = Stance::find(&of(self.main)).ok();
        let is_foreign =
            |&source: &Source| Some(source) != self.main && !of(Some(source)).is_empty();
        let suggest = |source: Source| {
            let mut aligner = self.spaces[source as usize].aligner.clone();
            if let Some((main, own)) = main.zip(Stance::find(&of(Some(source))).ok()) {
                aligner.expect(main.frame * own.frame.inverse(), MainHead::lever(head));
            }
            (source, aligner.alignment)
        };
        Source::ALL.into_iter().filter(is_foreign).map(suggest).collect()
    }

    /// Starts from the alignments of a calibration, which `is_fresh` if it was made just now.
    pub fn adopt(&mut self, calibration: &Calibration, is_fresh: bool, head: Option<MainHead>) {
        for source in Source::ALL {
            let space = &mut self.spaces[source as usize];
            let alignment =
                calibration.alignments.get(&source).filter(|_| Some(source) != self.main);
            space.settling = (is_fresh && alignment.is_some()).then_some(space.aligner.restarts);
            space.has_heading |= is_fresh && alignment.is_some();
            space.lever = alignment.and_then(|&alignment| lever(calibration, source, alignment));
            if let Some(&alignment) = alignment {
                space.aligner.expect(alignment, MainHead::lever(head));
            }
        }
    }

    /// Corrects a fresh calibration by what has been learned since, and says whether it changed.
    pub fn settle(&mut self, calibration: &mut Calibration) -> bool {
        let mut changed = false;
        for (&source, alignment) in &mut calibration.alignments {
            let Space { aligner, settling, .. } = &mut self.spaces[source as usize];
            settling.take_if(|&mut restarts| {
                restarts != aligner.restarts || aligner.travelled > SETTLING
            });
            if settling.is_some() && *alignment != aligner.alignment {
                *alignment = aligner.alignment;
                changed = true;
            }
        }
        changed
    }
}

/// Where the head of `source` was in the frame of the main head's device.
fn lever(calibration: &Calibration, source: Source, alignment: Isometry) -> Option<Vec3> {
    let mut worn = calibration.devices.values();
    let ours = worn.clone().find(|worn| worn.role == Some(Role::Head))?;
    let theirs = worn.find(|worn| worn.source == source && worn.kind.role() == Some(Role::Head))?;
    Some(ours.pose.local(alignment * theirs.pose.position))
}
