//! Who may touch us, on its way over one link. It is as urgent as letting go.

use super::holds::{PATIENT, URGENT};
use super::repeat::Repeat;

#[derive(Debug)]
pub struct PermissionsFeed {
    /// The newest version of ours that they have. Until we greet them, nothing is due.
    seen: Option<u32>,
    repeat: Repeat,
    pub owes_acknowledgement: bool,
}

impl PermissionsFeed {
    pub const NEW: Self = Self { seen: None, repeat: Repeat::NOW, owes_acknowledgement: false };

    /// A greeting carries this version. They are sure to get only the first greeting's or later.
    pub fn greeted(&mut self, version: u32) {
        self.seen.get_or_insert(version);
    }

    pub fn acknowledge(&mut self, version: u32) {
        self.seen = self.seen.max(Some(version));
    }

    pub fn changed(&mut self) {
        self.repeat = Repeat::NOW;
    }

    /// Whether a copy of `version` is due, in which case it counts as sent.
    pub fn take(&mut self, version: u32, tick: u64, is_urgent: bool) -> bool {
        let pauses = if is_urgent { 1..=URGENT } else { PATIENT..=PATIENT };
        self.seen.is_some_and(|seen| seen < version) && self.repeat.take(tick, pauses)
    }
}
