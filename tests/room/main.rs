//! Players in the simulated room.

mod record;
