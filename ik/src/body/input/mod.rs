//! The solver's view of its trackers over time.

mod trackers;
mod velocity;

pub(super) use trackers::{Tracker, TrackerSet};
pub(super) use velocity::VelocityEstimate;
