//! What one stage keeps about each player.

use std::ops::{Index, IndexMut};

use crate::PlayerId;
use crate::snapshot::{HandIndex, Player, Snapshot};

/// A value for each player, in order of id.
#[derive(Clone, Debug)]
pub(crate) struct ById<T> {
    ids: Vec<PlayerId>,
    values: Vec<T>,
}

/// A value for each player in the room. Once it is [aligned](Self::align) with a snapshot, the two
/// share their indices, and it shows only that snapshot's players.
#[derive(Clone, Debug)]
pub(crate) struct PerPlayer<T> {
    all: ById<T>,
    slots: Vec<usize>,
    /// That of the roster which it has the players of.
    version: Option<u64>,
}

/// A value for each hand.
pub(crate) type PerHand<T> = PerPlayer<[T; 2]>;

impl<T> ById<T> {
    pub fn get(&self, id: PlayerId) -> Option<&T> {
        self.ids.binary_search(&id).ok().map(|index| &self.values[index])
    }

    pub fn remove(&mut self, id: PlayerId) -> Option<T> {
        let index = self.ids.binary_search(&id).ok()?;
        self.ids.remove(index);
        Some(self.values.remove(index))
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn id(&self, index: usize) -> PlayerId {
        self.ids[index]
    }

    pub fn iter(&self) -> impl Iterator<Item = (PlayerId, &T)> + Clone {
        self.ids.iter().copied().zip(&self.values)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.values.iter_mut()
    }

    /// Keeps exactly these `players`, who are in order of id.
    fn keep(&mut self, players: &[Player], new: impl Fn(&Player) -> T) {
        for (index, player) in players.iter().enumerate() {
            while self.ids.get(index).is_some_and(|&id| id < player.id) {
                self.remove(self.ids[index]);
            }
            if self.ids.get(index) != Some(&player.id) {
                self.ids.insert(index, player.id);
                self.values.insert(index, new(player));
            }
        }
        self.ids.truncate(players.len());
        self.values.truncate(players.len());
    }
}

impl<T: Default> ById<T> {
    /// The value of this player, who is added if new.
    pub fn entry(&mut self, id: PlayerId) -> &mut T {
        let index = self.ids.binary_search(&id).unwrap_or_else(|index| {
            self.ids.insert(index, id);
            self.values.insert(index, T::default());
            index
        });
        &mut self.values[index]
    }
}

impl<T> PerPlayer<T> {
    /// The value of anyone in the room.
    pub fn get(&self, id: PlayerId) -> Option<&T> {
        self.all.get(id)
    }

    /// It must be aligned again after this.
    pub fn remove(&mut self, id: PlayerId) {
        self.all.remove(id);
        self.slots.clear();
        self.version = None;
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        let (mut values, mut next) = (self.all.values.iter_mut(), 0);
        self.slots
            .iter()
            .filter_map(move |&slot| values.nth(slot - std::mem::replace(&mut next, slot + 1)))
    }

    /// Keeps exactly the players of the room, and shows those of `snapshot`. `new` makes the value
    /// of one who has just come.
    pub fn align_with(&mut self, snapshot: Snapshot, new: impl Fn(&Player) -> T) {
        self.slots.clear();
        if self.version.replace(snapshot.roster.version) != Some(snapshot.roster.version) {
            self.all.keep(snapshot.roster.players, new);
            self.slots.reserve(self.all.len());
        }
        self.slots.extend_from_slice(snapshot.slots);
    }
}

impl<T: Default> PerPlayer<T> {
    /// Keeps exactly the players of the room, and shows those of `snapshot`.
    pub fn align(&mut self, snapshot: Snapshot) {
        self.align_with(snapshot, |_| T::default());
    }
}

impl<T> Default for ById<T> {
    fn default() -> Self {
        Self { ids: Vec::new(), values: Vec::new() }
    }
}

impl<T> Default for PerPlayer<T> {
    fn default() -> Self {
        Self { all: ById::default(), slots: Vec::new(), version: None }
    }
}

impl<T> Index<usize> for ById<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.values[index]
    }
}

impl<T> IndexMut<usize> for ById<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.values[index]
    }
}

impl<T> Index<usize> for PerPlayer<T> {
    type Output = T;

    fn index(&self, player: usize) -> &T {
        &self.all[self.slots[player]]
    }
}

impl<T> IndexMut<usize> for PerPlayer<T> {
    fn index_mut(&mut self, player: usize) -> &mut T {
        &mut self.all[self.slots[player]]
    }
}

impl<T> Index<HandIndex> for PerHand<T> {
    type Output = T;

    fn index(&self, hand: HandIndex) -> &T {
        &self[hand.player][hand.side]
    }
}

impl<T> IndexMut<HandIndex> for PerHand<T> {
    fn index_mut(&mut self, hand: HandIndex) -> &mut T {
        &mut self[hand.player][hand.side]
    }
}
