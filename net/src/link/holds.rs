//! Both hands' holds, in each direction of one link.

use handfast_ik::Side;
use handfast_interaction::{Hold, HoldState};

use super::repeat::Repeat;

/// The longest pause, in ticks, between copies of a release, or of any change on a lossy link.
pub const URGENT: u64 = 3;
/// The same otherwise. A copy that is not needed costs more than half a pose.
pub const PATIENT: u64 = 30;

/// The first pause after a touch has moved, by when a hand that strokes has sent its next spot instead.
const STROKE: u64 = 9;

/// What a copy of a hold must get through.
#[derive(Clone, Copy)]
pub enum Route {
    Clean,
    Lossy,
    /// It seldom loses anything, and each copy takes a packet of its own for each of a crowd.
    Relayed,
}

/// What a relayed stream says about the holds, for listeners to compare with theirs.
pub fn digest(versions: [u16; 2]) -> u8 {
    versions[0].wrapping_add(versions[1].wrapping_mul(17)) as u8
}

#[derive(Debug)]
pub struct Holds {
    /// The newest of theirs. A hand that has never changed is not sent.
    pub theirs: [Option<HoldState>; 2],
    /// Those that they replaced.
    pub earlier: [Option<HoldState>; 2],
    pub owes_acknowledgement: bool,
    /// The versions of ours that they have.
    seen: [u16; 2],
    repeats: [Repeat; 2],
    /// Whether each of ours only moved a touch.
    strokes: [bool; 2],
}

impl Default for Holds {
    fn default() -> Self {
        Self {
            theirs: [None; 2],
            earlier: [None; 2],
            owes_acknowledgement: false,
            seen: [0; 2],
            repeats: [Repeat::NOW; 2],
            strokes: [false; 2],
        }
    }
}

impl Holds {
    pub fn receive(&mut self, side: Side, state: HoldState) {
        if self.theirs[side].is_none_or(|known| state.is_newer_than(&known)) {
            self.earlier[side] = self.theirs[side].replace(state);
        }
    }

    pub fn versions(&self) -> [u16; 2] {
        self.theirs.map(|state| state.map_or(0, |state| state.version))
    }

    /// Takes their word for which of our holds they have. Old versions are mere stragglers, unless
    /// they are a request for what a relayed stream lost.
    pub fn acknowledge(&mut self, versions: [u16; 2], own: &[HoldState; 2], is_request: bool) {
        for side in Side::BOTH {
            if is_request || versions[side] == own[side].version {
                self.seen[side] = versions[side];
            }
        }
    }

    /// Our hold has changed. With `is_streamed` it reaches them by a relayed stream, and is sent
    /// on this link only if they ask.
    pub fn changed(&mut self, side: Side, state: &HoldState, is_stroke: bool, is_streamed: bool) {
        (self.repeats[side], self.strokes[side]) = (Repeat::NOW, is_stroke);
        self.seen[side] = if is_streamed { state.version } else { state.version.wrapping_sub(1) };
    }

    /// Whether a change has yet to be sent for the first time.
    pub fn has_news(&self, own: &[HoldState; 2]) -> bool {
        let is_news =
            |side: Side| self.seen[side] != own[side].version && self.repeats[side].copies() == 0;
        Side::BOTH.into_iter().any(is_news)
    }

    /// Whether a copy of `state` is due, in which case it counts as sent.
    pub fn take(&mut self, side: Side, state: &HoldState, tick: u64, route: Route) -> bool {
        let pauses = match route {
            Route::Relayed => PATIENT..=PATIENT,
            _ if self.strokes[side] => STROKE..=PATIENT,
            Route::Clean if state.hold != Hold::Free => 1..=PATIENT,
            Route::Clean | Route::Lossy => 1..=URGENT,
        };
        self.seen[side] != state.version && self.repeats[side].take(tick, pauses)
    }
}
