//! Changes to a pose that already exists. Each leaves the pose alone when its target is where the
//! pose has it.

mod leg;

pub use leg::move_foot;
