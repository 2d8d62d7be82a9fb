//! Changes to an existing pose. Each leaves the pose alone when its target is where the pose has it.

mod arm;
mod elbow;
mod lean;
mod leg;
mod reach;
mod tuning;

pub use arm::{Arm, ArmMemory, PlacedArm};
pub use lean::Lean;
pub use leg::move_foot;
pub use reach::Reach;
