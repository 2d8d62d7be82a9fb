//! Brings the devices of every source into one space.

use std::collections::BTreeMap;

use glam::Vec3;
use handfast_ik::Isometry;

use crate::align::Aligner;
use crate::calibration::Stance;
use crate::{Calibration, Device, DeviceKind, Source, heading};

/// A T-pose shows a second space's heading only roughly. Until the head has moved this many
/// metres, a better fit corrects that T-pose; afterwards it is taken for drift.
const SETTLING: f32 = 10.0;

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
        self.spaces[source as usize].aligner.alignment
    }

    /// Learns from another source's view of the head.
    pub fn observe(&mut self, now: f64, head: MainHead, foreign: &Device) {
        let space = &mut self.spaces[foreign.source as usize];
        let is_oriented = foreign.kind != DeviceKind::HeadPosition;
        // OSC senders give the head a rotation only when the user resets their heading.
        if is_oriented && !std::mem::replace(&mut space.was_oriented, true) {
            let ours = head
                .mount
                .and_then(|mount| heading::upright_forward((head.device * mount).rotation));
            if let Some((ours, theirs)) = ours.zip(heading::upright_forward(foreign.pose.rotation))
            {
                space.aligner.reset_heading(heading::of(ours) - heading::of(theirs));
            }
        }
        space.was_oriented = is_oriented;
        space.aligner.observe(now, head.device, foreign.pose.position, MainHead::lever(Some(head)));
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
