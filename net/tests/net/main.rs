//! Two sessions and the path between them. Whole rooms are tested in the `handfast` crate.

mod capture;
mod holds;
mod pair;
mod playback;
mod prediction;
mod replication;
mod trails;
