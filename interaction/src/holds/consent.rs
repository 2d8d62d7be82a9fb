use std::collections::{BTreeSet, HashMap};

use super::Parts;
use crate::{ObjectView, PlayerId};

/// Who may hold or touch which parts of one player. By default anyone may take a hand, and nothing else.
///
/// It is private, and so cannot be serialized. The room is sent [`Permissions`](crate::Permissions).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Consent {
    anyone: Parts,
    partners: HashMap<PlayerId, Parts>,
    blocked: BTreeSet<PlayerId>,
}

impl Default for Consent {
    fn default() -> Self {
        Self::new(Parts::HANDS)
    }
}

impl Consent {
    /// Anyone may touch these parts.
    pub fn new(anyone: Parts) -> Self {
        Self { anyone, partners: HashMap::new(), blocked: BTreeSet::new() }
    }

    /// Anyone may touch anything.
    pub fn all() -> Self {
        Self::new(Parts::ALL)
    }

    /// Nobody may touch anything.
    pub fn none() -> Self {
        Self::new(Parts::NONE)
    }

    /// What players without a rule of their own may touch.
    pub fn anyone(&self) -> Parts {
        self.anyone
    }

    /// Changes what players without a rule of their own may touch.
    pub fn set_anyone(&mut self, parts: Parts) {
        self.anyone = parts;
    }

    /// Gives one player a rule of their own, wider or narrower than anyone's; `None` removes it.
    pub fn set_partner(&mut self, player: PlayerId, parts: Option<Parts>) {
        match parts {
            Some(parts) => self.partners.insert(player, parts),
            None => self.partners.remove(&player),
        };
    }

    /// A blocked player may touch nothing, cannot be held, and is not shown on the blocker's screen.
    /// In the overlay use, it is for the host to stop sending them poses.
    pub fn set_blocked(&mut self, player: PlayerId, blocked: bool) {
        if blocked {
            self.blocked.insert(player);
        } else {
            self.blocked.remove(&player);
        }
    }

    /// Everyone who is blocked, in order of id.
    pub fn blocked(&self) -> impl Iterator<Item = PlayerId> {
        self.blocked.iter().copied()
    }

    /// Whether `player` is blocked.
    pub fn is_blocked(&self, player: PlayerId) -> bool {
        self.blocked.contains(&player)
    }

    /// Whether an object is there at all for the hands of `player`. One that a blocked player has
    /// brought is not there for ours, or they could still catch our hands with objects all around us.
    pub(crate) fn admits(&self, object: ObjectView, player: PlayerId) -> bool {
        let is_shunned =
            object.is_seen_by(player) && object.sources().any(|source| self.is_blocked(source));
        object.is_open_to(player) && !is_shunned
    }

    /// What `player` may touch.
    pub fn parts(&self, player: PlayerId) -> Parts {
        if self.is_blocked(player) {
            return Parts::NONE;
        }
        self.partners.get(&player).copied().unwrap_or(self.anyone)
    }
}
