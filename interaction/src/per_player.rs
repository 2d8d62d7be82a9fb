//! What one stage keeps about each player.

use std::ops::{Index, IndexMut};

use crate::PlayerId;
use crate::snapshot::{HandIndex, Player, Snapshot};

/// A value for each player, in order of id. Once it is [aligned](Self::align) with a snapshot, the
/// two share their indices.
#[derive(Clone, Debug)]
pub(crate) struct PerPlayer<T> {
    ids: Vec<PlayerId>,
    values: Vec<T>,
}

/// A value for each hand.
pub(crate) type PerHand<T> = PerPlayer<[T; 2]>;

impl<T> PerPlayer<T> {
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

    /// Keeps exactly the players of `snapshot`. `new` makes the value of one who has just come.
    pub fn align_with(&mut self, snapshot: Snapshot, new: impl Fn(&Player) -> T) {
        for (index, player) in snapshot.players.iter().enumerate() {
            while self.ids.get(index).is_some_and(|&id| id < player.id) {
                self.remove(self.ids[index]);
            }
            if self.ids.get(index) != Some(&player.id) {
                self.ids.insert(index, player.id);
                self.values.insert(index, new(player));
            }
        }
        self.ids.truncate(snapshot.players.len());
        self.values.truncate(snapshot.players.len());
    }
}

impl<T: Default> PerPlayer<T> {
    /// Keeps exactly the players of `snapshot`.
    pub fn align(&mut self, snapshot: Snapshot) {
        self.align_with(snapshot, |_| T::default());
    }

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

impl<T> Default for PerPlayer<T> {
    fn default() -> Self {
        Self { ids: Vec::new(), values: Vec::new() }
    }
}

impl<T> Index<usize> for PerPlayer<T> {
    type Output = T;

    fn index(&self, player: usize) -> &T {
        &self.values[player]
    }
}

impl<T> IndexMut<usize> for PerPlayer<T> {
    fn index_mut(&mut self, player: usize) -> &mut T {
        &mut self.values[player]
    }
}

impl<T> Index<HandIndex> for PerHand<T> {
    type Output = T;

    fn index(&self, hand: HandIndex) -> &T {
        &self.values[hand.player][hand.side]
    }
}

impl<T> IndexMut<HandIndex> for PerHand<T> {
    fn index_mut(&mut self, hand: HandIndex) -> &mut T {
        &mut self.values[hand.player][hand.side]
    }
}
