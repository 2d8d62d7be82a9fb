//! Humanoid skeletons, poses and analytic inverse kinematics.
//!
//! Units are metres, seconds and radians; space is right-handed with +Y up. Bone rotations are
//! **normalised**: the identity in a T-pose that faces +Z, with the left arm along +X and the
//! palms down. So one rotation means the same on every avatar.
//!
//! Solvers allocate nothing and remember nothing. What must last from frame to frame is kept in
//! a value that the caller owns.

mod adjust;
mod arm;
mod body;
mod bone;
mod capsule;
mod elbow;
mod fingers;
mod isometry;
mod limb;
mod mannequin;
mod math;
mod pose;
mod role;
mod skeleton;
mod two_bone;

pub use adjust::move_foot;
pub use arm::{Arm, ArmMemory, Lean, PlacedArm, Reach, Wrist};
pub use body::{BodySettings, BodySolver, Lock, TrackedArm};
pub use bone::{Bone, Side};
pub use capsule::Capsule;
pub use elbow::elbow_direction;
pub use fingers::{Finger, Fingers, HandShape};
pub use glam;
pub use isometry::Isometry;
pub use pose::Pose;
pub use role::{Role, Trackers};
pub use skeleton::{Skeleton, SkeletonError};
pub use two_bone::{TwoBone, TwoBoneSolution};

// Shared with the other Handfast crates, and no part of the API.
#[doc(hidden)]
pub use {arm::Spring, math::smoothstep};

#[cfg(doctest)]
#[doc = include_str!("../../docs/body.md")]
struct Manual;
