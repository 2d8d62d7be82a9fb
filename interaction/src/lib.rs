//! Magnetization: holds, consent, shared objects and the contact solve.

mod hold;
mod id;
mod poses;

pub use hold::{Hold, HoldState, Target};
pub use id::{ObjectId, PlayerId};
pub use poses::{BasePose, ShownPose};
