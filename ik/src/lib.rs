//! Humanoid skeletons, poses and analytic inverse kinematics.
//!
//! Units are metres, seconds and radians; space is right-handed with +Y up. Bone rotations are
//! **normalised**: the identity in a T-pose that faces +Z, with the left arm along +X and the
//! palms down. So one rotation means the same on every avatar.
//!
//! [`BodySolver`] poses a body from trackers. [`Arm`], [`Lean`] and [`move_foot`] adjust an existing
//! pose, and [`Gait`] gives it footsteps. Nothing allocates, and the caller owns all state.

mod adjust;
mod body;
mod bone;
mod capsule;
mod fingers;
mod gait;
mod hand;
mod isometry;
mod limb;
mod mannequin;
mod math;
mod points;
mod pose;
mod role;
mod skeleton;
mod spring;

pub use adjust::{Arm, ArmMemory, Lean, PlacedArm, Reach, move_foot};
pub use body::{BodySettings, BodySolver, Lock, TrackedArm};
pub use bone::{Bone, Side};
pub use capsule::Capsule;
pub use fingers::{Finger, Fingers, HandShape};
pub use gait::Gait;
pub use glam;
pub use hand::palm_from_grip;
pub use isometry::Isometry;
pub use limb::{TwoBone, TwoBoneSolution, Wrist, elbow_direction};
pub use pose::Pose;
pub use role::{Role, Trackers};
pub use skeleton::{Skeleton, SkeletonError};

// Shared with the other Handfast crates, and no part of the API.
#[doc(hidden)]
pub use {math::smoothstep, spring::Spring};

#[cfg(doctest)]
#[doc = include_str!("../../docs/body.md")]
struct Manual;
