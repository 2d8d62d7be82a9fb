//! Feedback for the viewer's hands: vibration, and events when magnetization crosses a threshold.

use handfast_ik::{Bone, Side};

use super::{Event, Grip, Hold};
use crate::{PlayerId, Target};

/// A hand stays magnetized down to this share of the threshold.
const HYSTERESIS: f32 = 0.8;
/// The vibration of an open hand that lies on its target.
const HUM: f32 = 0.25;
/// The strongest pulse dies away in this many seconds.
const PULSE: f32 = 0.1;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Haptics {
    magnetized: Option<Target>,
    hum: f32,
    pulse: f32,
}

impl Haptics {
    pub fn amplitude(&self) -> f32 {
        self.hum.max(self.pulse)
    }

    /// Starts a pulse for each of this frame's events that my hand would feel.
    pub fn pulse(&mut self, me: PlayerId, side: Side, events: &[Event], elapsed: f32) {
        let strengths = events.iter().map(|event| match event {
            Event::Grabbed(grip) if (grip.player, grip.side) == (me, side) => 1.0,
            Event::Grabbed(grip) if grip.target == Target::hand(me, side) => 0.7,
            Event::Released(grip, _) if (grip.player, grip.side) == (me, side) => 0.4,
            Event::Touched(grip) => touch_strength(grip, me, side),
            _ => 0.0,
        });
        self.pulse = strengths.fold((self.pulse - elapsed / PULSE).max(0.0), f32::max);
    }

    /// Follows the hand's magnetization, and gives the events of its crossing `threshold`.
    pub fn follow(
        &mut self,
        side: Side,
        hold: Hold,
        magnetization: f32,
        threshold: f32,
    ) -> impl Iterator<Item = Event> + use<> {
        self.hum = if hold.held().is_none() { HUM * magnetization } else { 0.0 };
        let before = self.magnetized;
        let needed = if hold.target() == before { HYSTERESIS * threshold } else { threshold };
        self.magnetized = hold.target().filter(|_| magnetization >= needed);
        let changed = self.magnetized != before;
        let ended = before.map(|target| Event::Demagnetized(side, target));
        let began = self.magnetized.map(|target| Event::Magnetized(side, target));
        ended.into_iter().chain(began).filter(move |_| changed)
    }
}

/// A touch on an arm is felt in its hand. The rest of the body has no motor, so it borrows both.
fn touch_strength(grip: &Grip, me: PlayerId, side: Side) -> f32 {
    let is_in_arm = |side: Side, bone: Bone| (side.shoulder()..=side.hand()).contains(&bone);
    match grip.target {
        _ if (grip.player, grip.side) == (me, side) => 0.6,
        Target::Body(player, bone) if player == me && is_in_arm(side, bone) => 0.6,
        Target::Body(player, bone) if player == me && !is_in_arm(side.other(), bone) => 0.4,
        _ => 0.0,
    }
}
