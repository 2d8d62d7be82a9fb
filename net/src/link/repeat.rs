//! When to say something again, on a channel that may have lost it.

use std::ops::RangeInclusive;

/// Copies at growing intervals: quick against a single loss, sparse while an answer is on its way.
#[derive(Clone, Copy, Debug)]
pub struct Repeat {
    /// The tick of the last copy.
    last: u64,
    copies: u32,
    is_hastened: bool,
}

impl Repeat {
    /// Due at once.
    pub const NOW: Self = Self { last: 0, copies: 0, is_hastened: false };

    /// Makes one copy due at once, without starting over.
    pub fn hasten(&mut self) {
        self.is_hastened = true;
    }

    pub fn copies(self) -> u32 {
        self.copies
    }

    /// Whether a copy is due, in which case it counts as sent. Pauses are 1, 3, 9... ticks, kept
    /// within `pauses`.
    pub fn take(&mut self, tick: u64, pauses: RangeInclusive<u64>) -> bool {
        let pause = self
            .copies
            .checked_sub(1)
            .map_or(0, |repeats| 3u64.pow(repeats.min(8)).clamp(*pauses.start(), *pauses.end()));
        let is_due = self.is_hastened || tick >= self.last + pause;
        if is_due {
            *self = Self { last: tick, copies: self.copies.saturating_add(1), is_hastened: false };
        }
        is_due
    }
}
