//! Magnetization: holds, consent, shared objects and the contact solve.
//!
//! An [`Interaction`] is one player's screen. On each frame it takes every [`Player`]'s
//! [`BasePose`], and gives the [`ShownPose`]s to draw and the [`HoldState`]s to replicate, by any
//! means. Units are metres, seconds and radians; space is right-handed with +Y up.

mod basic;
mod body;
mod climb;
mod consent;
mod contact;
mod event;
mod fade;
mod feel;
mod finger;
mod handling;
mod hold;
mod id;
mod index;
mod inertia;
mod input;
mod interaction;
mod judge;
mod link;
mod meeting;
mod object;
mod own;
mod poses;
mod rig;
mod scene;
mod search;
mod shake;
mod shape;
mod walk;

pub use consent::{Consent, Parts};
pub use event::{Event, Grip, Release};
pub use handfast_ik as ik;
pub use hold::{Hold, HoldState, Target};
pub use id::{ObjectId, PlayerId};
pub use input::{HandInput, Magnet, Player, Settings};
pub use interaction::Interaction;
pub use object::{
    Motion, Object, ObjectError, ObjectEvent, ObjectMessage, ObjectPost, ObjectView, Objects,
    Ownership, Sharing,
};
pub use poses::{BasePose, ShownPose};
pub use rig::RigMatch;
pub use shape::{Geometry, GripPoint, Shape, ShapeError, Surface};
