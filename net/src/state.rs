//! The room's key-value state. The last write to a key wins, in an order that all agree on.

use std::collections::BTreeMap;

use crate::wire::message::Message;
use crate::{Error, limits};

/// Removed keys that are remembered, so that a late copy of the old value cannot come back.
const REMOVALS: usize = limits::STATE_KEYS;
/// The counter cannot outrun the room's clock by more than this a second, so nobody can use it up.
const COUNTS_PER_SECOND: f64 = 1e6;
/// Seconds by which a writer's room clock may be ahead of ours.
const CLOCK_SLACK: f64 = 100.0;

/// Ordered by counter, then by value, which settles simultaneous writes.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    counter: u64,
    value: Option<Vec<u8>>,
}

#[derive(Debug, Default)]
pub struct State {
    entries: BTreeMap<String, Entry>,
    /// The greatest counter seen.
    counter: u64,
    /// Of the entries that have a value: how many, their bytes, and the sum of their hashes.
    keys: usize,
    bytes: usize,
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

    /// Every entry, removals included.
    pub fn messages(&self) -> impl Iterator<Item = Message<'_>> {
        (self.entries.iter()).map(|(key, Entry { counter, value })| Message::Entry {
            key,
            counter: *counter,
            value: value.as_deref(),
        })
    }

    /// Makes a write of our own, and returns what tells the others.
    pub fn write<'a>(
        &mut self,
        key: &'a str,
        value: Option<&'a [u8]>,
    ) -> Result<Message<'a>, Error> {
        self.check(key, value, 1)?;
        let counter = self.counter + 1;
        self.store(key, Entry { counter, value: value.map(Vec::from) });
        Ok(Message::Entry { key, counter, value })
    }

    /// Takes someone else's write, and returns whether the key's value changed.
    pub fn merge(
        &mut self,
        key: &str,
        counter: u64,
        value: Option<&[u8]>,
        room_time: f64,
    ) -> Result<bool, Error> {
        let known = self.entries.get(key).map(|entry| (entry.counter, entry.value.as_deref()));
        let is_possible = counter as f64 <= (room_time + CLOCK_SLACK) * COUNTS_PER_SECOND;
        if known >= Some((counter, value)) || !is_possible {
            return Ok(false);
        }
        // Players who each kept to the limits may pass them together, and must still agree.
        self.check(key, value, 2)?;
        let changes = self.get(key) != value;
        self.store(key, Entry { counter, value: value.map(Vec::from) });
        Ok(changes)
    }

    fn check(&self, key: &str, value: Option<&[u8]>, allowance: usize) -> Result<(), Error> {
        Error::check_size("a state key", key.len(), limits::STATE_KEY)?;
        let Some(value) = value else { return Ok(()) };
        Error::check_size("a state value", value.len(), limits::STATE_VALUE)?;
        let (keys, bytes) = match self.get(key) {
            Some(old) if old.len() >= value.len() => return Ok(()),
            Some(old) => (self.keys, self.bytes + value.len() - old.len()),
            None => (self.keys + 1, self.bytes + key.len() + value.len()),
        };
        let fits = keys <= allowance * limits::STATE_KEYS && bytes <= allowance * limits::STATE;
        fits.then_some(()).ok_or(Error::StateFull)
    }

    fn store(&mut self, key: &str, entry: Entry) {
        self.counter = self.counter.max(entry.counter);
        if let Some(value) = &entry.value {
            self.keys += 1;
            self.bytes += key.len() + value.len();
            self.digest ^= hash(key, entry.counter, value);
        }
        if let Some(Entry { counter, value: Some(old) }) = self.entries.insert(key.into(), entry) {
            self.keys -= 1;
            self.bytes -= key.len() + old.len();
            self.digest ^= hash(key, counter, &old);
        }
        if self.entries.len() - self.keys > REMOVALS {
            self.forget_older_removals();
        }
    }

    fn forget_older_removals(&mut self) {
        let removals = self.entries.values().filter(|entry| entry.value.is_none());
        let mut counters: Vec<_> = removals.map(|entry| entry.counter).collect();
        let median = *counters.select_nth_unstable(REMOVALS / 2).1;
        self.entries.retain(|_, entry| entry.value.is_some() || entry.counter > median);
    }
}

fn hash(key: &str, counter: u64, value: &[u8]) -> u32 {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&counter.to_le_bytes()).update(&(key.len() as u64).to_le_bytes());
    let [a, b, c, d, ..] = *hasher.update(key.as_bytes()).update(value).finalize().as_bytes();
    u32::from_le_bytes([a, b, c, d])
}
