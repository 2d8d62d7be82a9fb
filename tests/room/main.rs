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
mod regions;
mod slow_lines;
mod strangers;
