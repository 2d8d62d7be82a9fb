//! Lists that are in order of player, and finding a player in one.

use std::ops::{Index, IndexMut};

use crate::PlayerId;
use crate::snapshot::Player;

/// A value for each player, in order of id.
#[derive(Clone, Debug)]
pub(crate) struct ById<T> {
    ids: Vec<PlayerId>,
    values: Vec<T>,
    hints: Hints,
}

/// Guesses where a player is in a list, by a hash of their id. A wrong guess costs only the binary
/// search that a right one spares, so no choice of ids can do harm.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hints(Vec<u16>);

impl Hints {
    /// Learns the places of a list's `ids`.
    pub fn note(&mut self, ids: impl ExactSizeIterator<Item = PlayerId>) {
        self.0.resize(self.0.len().max((4 * ids.len()).next_power_of_two()), 0);
        for (index, id) in ids.enumerate() {
            let bucket = self.bucket(id);
            self.0[bucket] = index as u16;
        }
    }

    /// What a binary search of `list` for `id` gives.
    #[inline]
    pub fn find<T>(
        &self,
        list: &[T],
        id: PlayerId,
        id_of: impl Fn(&T) -> PlayerId,
    ) -> Result<usize, usize> {
        let guess = self.0.get(self.bucket(id)).map_or(0, |&guess| guess.into());
        match list.get(guess) {
            Some(it) if id_of(it) == id => Ok(guess),
            _ => list.binary_search_by_key(&id, id_of),
        }
    }

    /// Fibonacci hashing.
    fn bucket(&self, id: PlayerId) -> usize {
        (((id.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) * self.0.len() as u64) >> 32) as usize
    }
}

impl<T> ById<T> {
    #[inline]
    fn find(&self, id: PlayerId) -> Result<usize, usize> {
        self.hints.find(&self.ids, id, |&id| id)
    }

    #[inline]
    pub fn get(&self, id: PlayerId) -> Option<&T> {
        self.find(id).ok().map(|index| &self.values[index])
    }

    pub fn remove(&mut self, id: PlayerId) -> Option<T> {
        let index = self.find(id).ok()?;
        self.ids.remove(index);
        self.hints.note(self.ids.iter().copied());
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

    /// Keeps exactly these `players`, who are in order of id, and so shares their indices. `new`
    /// makes the value of one who has just come.
    pub fn keep(&mut self, players: &[Player], new: impl Fn(&Player) -> T) {
        for (index, player) in players.iter().enumerate() {
            while self.ids.get(index).is_some_and(|&id| id < player.id) {
                self.ids.remove(index);
                self.values.remove(index);
            }
            if self.ids.get(index) != Some(&player.id) {
                self.ids.insert(index, player.id);
                self.values.insert(index, new(player));
            }
        }
        self.ids.truncate(players.len());
        self.values.truncate(players.len());
        self.hints.note(self.ids.iter().copied());
    }
}

impl<T: Default> ById<T> {
    /// The value of this player, who is added if new.
    #[inline]
    pub fn entry(&mut self, id: PlayerId) -> &mut T {
        let index = self.find(id).unwrap_or_else(|index| self.insert(index, id));
        &mut self.values[index]
    }

    #[cold]
    fn insert(&mut self, index: usize, id: PlayerId) -> usize {
        self.ids.insert(index, id);
        self.values.insert(index, T::default());
        self.hints.note(self.ids.iter().copied());
        index
    }
}

impl<T> Default for ById<T> {
    fn default() -> Self {
        Self { ids: Vec::new(), values: Vec::new(), hints: Hints::default() }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hints_that_collide_or_are_stale_find_what_a_search_does() {
        let ids = |step: u64| Vec::from_iter((1..300).map(|it| PlayerId(it * it * step)));
        let mut hints = Hints::default();
        for list in [Vec::new(), ids(3), ids(1 << 40), ids(7)] {
            for _ in 0..2 {
                for id in ids(1).into_iter().chain(list.clone()) {
                    assert_eq!(hints.find(&list, id, |&id| id), list.binary_search(&id));
                }
                hints.note(list.iter().copied());
            }
        }
    }
}
