//! Players in the simulated room.

mod crowd;
mod detail;
mod faults;
mod floor;
mod holds;
mod memory;
mod network;
mod objects;
mod privacy;
mod record;
mod slow_lines;
