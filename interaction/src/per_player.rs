//! What one stage keeps about each player.
//!
//! Most of a crowd is distant and holds nothing, and no stage need know of them. The others each
//! have a **seat**: the place of their values in every stage's memory.

use std::ops::{Index, IndexMut};

use crate::snapshot::{HandIndex, Snapshot};

/// Hands out seats, and hands those that are given up out again.
#[derive(Debug, Default)]
pub(crate) struct Seating {
    /// For each seat, the `version` since which it has had its player.
    taken_at: Vec<u64>,
    free: Vec<usize>,
    version: u64,
}

/// The seats of a snapshot's players.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seats<'a> {
    pub of_players: &'a [usize],
    pub seating: &'a Seating,
}

/// A value for each seated player. Once it is [aligned](Self::align) with a snapshot, the two share
/// their indices.
#[derive(Clone, Debug, Default)]
pub(crate) struct PerPlayer<T> {
    values: Vec<T>,
    seats: Vec<usize>,
    /// That of the seating which it has the players of.
    version: u64,
}

/// A value for each hand.
pub(crate) type PerHand<T> = PerPlayer<[T; 2]>;

impl Seating {
    pub fn take(&mut self) -> usize {
        self.version += 1;
        let seat = self.free.pop().unwrap_or(self.taken_at.len());
        self.taken_at.resize(self.taken_at.len().max(seat + 1), 0);
        self.taken_at[seat] = self.version;
        self.free.reserve(self.taken_at.len() - self.free.len());
        seat
    }

    /// How many seats there are, taken or free.
    pub fn len(&self) -> usize {
        self.taken_at.len()
    }

    pub fn give_up(&mut self, seat: usize) {
        self.free.push(seat);
    }
}

impl Seats<'_> {
    /// For the whole room, which no stage sees.
    pub const NONE: Self = Self {
        of_players: &[],
        seating: &Seating { taken_at: Vec::new(), free: Vec::new(), version: 0 },
    };
}

impl<T: Default> PerPlayer<T> {
    /// Shows the players of `snapshot`. One who has just been seated has the default value.
    pub fn align(&mut self, Snapshot { seats: Seats { of_players, seating }, .. }: Snapshot) {
        self.seats.clear();
        if self.version != seating.version {
            for (value, &taken_at) in self.values.iter_mut().zip(&seating.taken_at) {
                if taken_at > self.version {
                    *value = T::default();
                }
            }
            self.make_room(seating.taken_at.len());
            self.version = seating.version;
        }
        self.seats.extend_from_slice(of_players);
    }

    /// In place of [`align`](Self::align), for what lasts only one step: all have the default value.
    pub fn reset(&mut self, snapshot: Snapshot) {
        self.seats.clear();
        self.values.clear();
        self.make_room(snapshot.players.len());
        self.seats.extend(0..snapshot.players.len());
    }

    fn make_room(&mut self, players: usize) {
        self.values.resize_with(players, T::default);
        self.seats.reserve(players);
    }

    /// The value of whoever has this `seat`.
    pub fn at(&self, seat: usize) -> Option<&T> {
        self.values.get(seat)
    }
}

impl<T> Index<usize> for PerPlayer<T> {
    type Output = T;

    fn index(&self, player: usize) -> &T {
        &self.values[self.seats[player]]
    }
}

impl<T> IndexMut<usize> for PerPlayer<T> {
    fn index_mut(&mut self, player: usize) -> &mut T {
        &mut self.values[self.seats[player]]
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
