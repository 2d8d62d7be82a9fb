//! Magnetization: holds, consent, shared objects and the contact solve.

mod basic;
mod body;
mod consent;
mod contact;
mod event;
mod hold;
mod id;
mod input;
mod interaction;
mod judge;
mod link;
mod meeting;
mod own;
mod poses;
mod scene;
mod search;
mod shake;
mod walk;

pub use consent::{Consent, Parts};
pub use event::{Event, Grip, Release};
pub use hold::{Hold, HoldState, Target};
pub use id::{ObjectId, PlayerId};
pub use input::{HandInput, Magnet, Player, Settings};
pub use interaction::Interaction;
pub use poses::{BasePose, ShownPose};
