//! The part of a player's consent that the room is told.

use handfast_ik::Side;
use serde::{Deserialize, Serialize};

use super::{Consent, Parts};
use crate::PlayerId;

/// Who in the room may touch one player where, and which holds that player has shaken off.
///
/// It names nobody who is not in the room, and a blocked player only as one who may touch nothing.
/// The greatest version wins, in whatever order they arrive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Permissions {
    /// Counts the changes.
    pub version: u32,
    /// What a player who is not among the `exceptions` may touch.
    pub anyone: Parts,
    /// The players who may touch more or less than that.
    pub exceptions: Vec<(PlayerId, Parts)>,
    /// Holds that were shaken off, until their holders have let go.
    pub shaken: Vec<ShakenOff>,
}

/// A hold that the player who was held has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShakenOff {
    /// The holder.
    pub player: PlayerId,
    /// Which of their hands.
    pub side: Side,
    /// The [version](crate::HoldState::version) of that hand's state.
    pub version: u16,
}

impl Permissions {
    /// Nobody may touch anything. Every player's own permissions are newer than this.
    pub const NONE: Self =
        Self { version: 0, anyone: Parts::NONE, exceptions: Vec::new(), shaken: Vec::new() };

    /// The most entries in each list, so that both fit one packet. Permissions that are received
    /// with more allow nothing.
    pub const MAX_ENTRIES: usize = 32;

    /// What `player` may touch.
    pub fn parts(&self, player: PlayerId) -> Parts {
        let exception = self.exceptions.iter().find(|(id, _)| *id == player);
        exception.map_or(self.anyone, |&(_, parts)| parts)
    }

    pub(super) fn checked(&self) -> Self {
        match self.exceptions.len().max(self.shaken.len()) <= Self::MAX_ENTRIES {
            true => self.clone(),
            false => Self { version: self.version, ..Self::NONE },
        }
    }

    /// Brings these up to date, with a new version if anything has changed. `room` has each other
    /// player, and whether they are trying to hold this one.
    pub(super) fn update(
        &mut self,
        consent: &Consent,
        room: impl Iterator<Item = (PlayerId, bool)> + Clone,
        shaken: impl Iterator<Item = ShakenOff> + Clone,
    ) {
        let rules = room.map(|(player, holding)| (player, consent.parts(player), holding));
        let special = rules.clone().filter(|&(_, parts, _)| parts != consent.anyone());
        // With too many to list, everyone gets what all may touch, and more once they ask for it.
        let crowded = special.clone().nth(Self::MAX_ENTRIES).is_some();
        let anyone = match crowded {
            true => special.fold(consent.anyone(), |common, (_, parts, _)| common & parts),
            false => consent.anyone(),
        };
        let exceptions = rules
            .filter(|&(_, parts, holding)| parts != anyone && (holding || !crowded))
            .map(|(player, parts, _)| (player, parts));

        let changed = [
            std::mem::replace(&mut self.anyone, anyone) != anyone,
            refill(&mut self.exceptions, exceptions.take(Self::MAX_ENTRIES)),
            refill(&mut self.shaken, shaken.take(Self::MAX_ENTRIES)),
        ];
        self.version += u32::from(changed.contains(&true) || self.version == 0);
    }
}

/// Makes `list` hold `items`, and says whether that changed it.
fn refill<T: Copy + PartialEq>(list: &mut Vec<T>, items: impl Iterator<Item = T> + Clone) -> bool {
    let changed = !items.clone().eq(list.iter().copied());
    if changed {
        *list = items.collect();
    }
    changed
}

#[cfg(test)]
mod tests {
    use super::*;

    fn published(consent: &Consent, room: &[(u64, bool)]) -> Permissions {
        let mut permissions = Permissions::NONE;
        let room = room.iter().map(|&(id, holding)| (PlayerId(id), holding));
        permissions.update(consent, room.clone(), std::iter::empty());
        permissions.update(consent, room, std::iter::empty());
        permissions
    }

    #[test]
    fn rules_about_players_who_are_elsewhere_change_nothing() {
        let mut consent = Consent::default();
        consent.set_blocked(PlayerId(7), true);
        consent.set_partner(PlayerId(8), Some(Parts::ALL));
        let room = [(1, false), (2, true)];
        assert_eq!(published(&consent, &room), published(&Consent::default(), &room));
        assert_eq!(published(&consent, &room).version, 1);
    }

    #[test]
    fn a_block_looks_like_a_rule_that_allows_nothing() {
        let (mut blocking, mut forbidding) = (Consent::default(), Consent::default());
        blocking.set_partner(PlayerId(1), Some(Parts::ALL));
        blocking.set_blocked(PlayerId(1), true);
        forbidding.set_partner(PlayerId(1), Some(Parts::NONE));
        let room = [(1, false), (2, false)];
        assert_eq!(published(&blocking, &room), published(&forbidding, &room));
        assert_eq!(published(&blocking, &room).parts(PlayerId(1)), Parts::NONE);
    }

    #[test]
    fn too_many_rules_allow_nobody_more_and_a_holder_all_that_they_may() {
        let mut consent = Consent::default();
        (0..100).for_each(|id| consent.set_blocked(PlayerId(id), true));
        let room = Vec::from_iter((0..150).map(|id| (id, id % 70 == 0)));
        let permissions = published(&consent, &room);
        assert!((0..100).all(|id| permissions.parts(PlayerId(id)) == Parts::NONE));
        assert_eq!(permissions.parts(PlayerId(140)), Parts::HANDS);
    }
}
