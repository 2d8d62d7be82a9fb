//! Players in the simulated room.

mod crowd;
mod faults;
mod floor;
mod memory;
mod network;
mod objects;
mod record;
