//! The room's key-value state. The last write to a key wins, in an order that all agree on.
//!
//! Each value is charged to the player who delivered it, so that one player cannot fill the state.

use std::collections::BTreeMap;
use std::ops::{Add, Sub};

use handfast_interaction::PlayerId;

use crate::wire::message::Message;
use crate::{Error, limits};

/// How many times the limits one other player may deliver. Players who each kept to the limits
/// may pass them together, and one of them may bring it all to a newcomer.
const FROM_ONE_PLAYER: usize = 2;
/// The same for all players together, which bounds the memory.
const FROM_ALL_PLAYERS: usize = 16;
/// The share of the limits that every player may write, however full the state is.
const RESERVE: f64 = 1.0 / 32.0;
/// Removed keys that are remembered, so that a late copy of the old value cannot come back.
const REMOVALS: usize = limits::STATE_KEYS;
/// The counter cannot outrun the room's clock by more than this a second, so nobody can use it up.
const COUNTS_PER_SECOND: f64 = 1e6;
/// Seconds by which a writer's room clock may be ahead of ours.
const CLOCK_SLACK: f64 = 100.0;

/// Who delivered a value. Copies are charged apart, or passing on what another player has filled
/// the state with would use up one's own share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Own,
    Writer(PlayerId),
    Copier(PlayerId),
}

#[derive(Debug)]
struct Entry {
    counter: u64,
    value: Option<Vec<u8>>,
    source: Source,
}

/// What some values take, with their keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Usage {
    keys: usize,
    bytes: usize,
}

impl Usage {
    fn of(key: &str, value: Option<&[u8]>) -> Self {
        value.map_or_else(Self::default, |value| Self { keys: 1, bytes: key.len() + value.len() })
    }

    /// How many times the limits it is.
    fn load(self) -> f64 {
        let keys = self.keys as f64 / limits::STATE_KEYS as f64;
        keys.max(self.bytes as f64 / limits::STATE as f64)
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { keys: self.keys + other.keys, bytes: self.bytes + other.bytes }
    }
}

impl Sub for Usage {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let keys = self.keys.saturating_sub(other.keys);
        Self { keys, bytes: self.bytes.saturating_sub(other.bytes) }
    }
}

#[derive(Debug, Default)]
pub struct State {
    entries: BTreeMap<String, Entry>,
    /// The greatest counter seen.
    counter: u64,
    usages: BTreeMap<Source, Usage>,
    total: Usage,
    /// The hashes of the entries that have a value, combined.
    digest: u32,
}

impl State {
    pub fn get(&self, key: &str) -> Option<&[u8]> {
        self.entries.get(key)?.value.as_deref()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.entries.iter().filter_map(|(key, entry)| Some((&key[..], entry.value.as_deref()?)))
    }

    /// Equal on two players if their states are.
    pub fn digest(&self) -> u32 {
        self.digest
    }

    /// Whether `player` may still deliver a value of any size.
    pub fn takes_from(&self, player: PlayerId) -> bool {
        let largest = Usage { keys: 1, bytes: limits::STATE_KEY + limits::STATE_VALUE };
        self.has_room(Source::Copier(player), largest)
    }

    /// Every entry, removals included. Those of the heaviest writer come last, so that they are
    /// the ones that a newcomer has no room for.
    pub fn messages(&self) -> impl Iterator<Item = Message<'_>> {
        let heaviest = self.heaviest().map(|(source, _)| source);
        let (last, first): (Vec<_>, Vec<_>) =
            self.entries.iter().partition(|(_, entry)| Some(entry.source) == heaviest);
        first.into_iter().chain(last).map(|(key, entry)| Message::Entry {
            key,
            counter: entry.counter,
            value: entry.value.as_deref(),
            is_copy: true,
        })
    }

    /// Makes a write of our own, and returns what tells the others.
    pub fn write<'a>(
        &mut self,
        key: &'a str,
        value: Option<&'a [u8]>,
    ) -> Result<Message<'a>, Error> {
        check_sizes(key, value)?;
        let growth = Usage::of(key, value) - Usage::of(key, self.get(key));
        let excused = self.heaviest().map_or_else(Usage::default, |(_, usage)| usage);
        let is_full = (self.total - excused + growth).load() > 1.0
            && self.load_with(Source::Own, growth) > RESERVE;
        if growth != Usage::default() && is_full {
            return Err(Error::StateFull);
        }
        let counter = self.counter + 1;
        self.store(key, Entry { counter, value: value.map(Vec::from), source: Source::Own });
        Ok(Message::Entry { key, counter, value, is_copy: false })
    }

    /// Takes a write that came `from` another player, and returns whether the value changed.
    pub fn merge(
        &mut self,
        from: Source,
        key: &str,
        counter: u64,
        value: Option<&[u8]>,
        room_time: f64,
    ) -> Result<bool, Error> {
        let known = self.entries.get(key);
        let is_possible = counter as f64 <= (room_time + CLOCK_SLACK) * COUNTS_PER_SECOND;
        // The value settles writes with the same counter.
        if known.map(|it| (it.counter, it.value.as_deref())) >= Some((counter, value))
            || !is_possible
        {
            return Ok(false);
        }
        check_sizes(key, value)?;
        let replaced = known.filter(|it| it.source == from).and_then(|it| it.value.as_deref());
        let growth = Usage::of(key, value) - Usage::of(key, replaced);
        if growth != Usage::default() && !self.has_room(from, growth) {
            return Err(Error::StateFull);
        }
        let changes = self.get(key) != value;
        self.store(key, Entry { counter, value: value.map(Vec::from), source: from });
        Ok(changes)
    }

    fn has_room(&self, from: Source, growth: Usage) -> bool {
        let load = self.load_with(from, growth);
        load <= RESERVE && matches!(from, Source::Writer(_))
            || load <= FROM_ONE_PLAYER as f64
                && (self.total + growth).load() <= FROM_ALL_PLAYERS as f64
    }

    fn load_with(&self, source: Source, growth: Usage) -> f64 {
        (self.usages.get(&source).copied().unwrap_or_default() + growth).load()
    }

    /// The other player who has delivered the most.
    fn heaviest(&self) -> Option<(Source, Usage)> {
        let others = self.usages.iter().filter(|(source, _)| **source != Source::Own);
        let heaviest = others.max_by(|a, b| a.1.load().total_cmp(&b.1.load()));
        heaviest.map(|(&source, &usage)| (source, usage))
    }

    fn store(&mut self, key: &str, entry: Entry) {
        self.counter = self.counter.max(entry.counter);
        self.account(key, &entry, Usage::add);
        if let Some(replaced) = self.entries.insert(key.into(), entry) {
            self.account(key, &replaced, Usage::sub);
        }
        if self.entries.len() - self.total.keys > REMOVALS {
            self.forget_older_removals();
        }
    }

    /// Adds an entry to the usages and the digest, or takes it out.
    fn account(&mut self, key: &str, entry: &Entry, apply: fn(Usage, Usage) -> Usage) {
        let Some(value) = &entry.value else { return };
        let change = Usage::of(key, Some(value));
        self.digest ^= hash(key, entry.counter, value);
        self.total = apply(self.total, change);
        let usage = self.usages.entry(entry.source).or_default();
        *usage = apply(*usage, change);
        if usage.keys == 0 {
            self.usages.remove(&entry.source);
        }
    }

    fn forget_older_removals(&mut self) {
        let removals = self.entries.values().filter(|entry| entry.value.is_none());
        let mut counters: Vec<_> = removals.map(|entry| entry.counter).collect();
        let median = *counters.select_nth_unstable(REMOVALS / 2).1;
        self.entries.retain(|_, entry| entry.value.is_some() || entry.counter > median);
    }
}

fn check_sizes(key: &str, value: Option<&[u8]>) -> Result<(), Error> {
    Error::check_size("a state key", key.len(), limits::STATE_KEY)?;
    Error::check_size("a state value", value.map_or(0, <[u8]>::len), limits::STATE_VALUE)
}

fn hash(key: &str, counter: u64, value: &[u8]) -> u32 {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&counter.to_le_bytes()).update(&(key.len() as u64).to_le_bytes());
    let [a, b, c, d, ..] = *hasher.update(key.as_bytes()).update(value).finalize().as_bytes();
    u32::from_le_bytes([a, b, c, d])
}
