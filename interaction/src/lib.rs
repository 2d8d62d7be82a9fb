//! Magnetization: holds, touch, consent, shared objects and the contact solve.
//!
//! An [`Interaction`] is one player's screen. On each frame it takes every [`Player`]'s
//! [`BasePose`], and gives the [`ShownPose`]s to draw and the [`HoldState`]s to replicate, by any
//! means. Units are metres, seconds and radians; space is right-handed with +Y up.

mod by_id;
mod clasp;
mod contact;
mod holds;
mod id;
mod interaction;
mod objects;
mod per_player;
mod poses;
mod proximity;
mod rig;
mod schedule;
mod settings;
mod snapshot;
mod targets;

pub use clasp::{Clasp, hand_capsules};
pub use handfast_ik as ik;
pub use holds::{
    Consent, Event, Grip, HandInput, Hold, HoldState, Parts, Permissions, Release, ShakenOff,
};
pub use id::{ObjectId, PlayerId, Target};
pub use interaction::Interaction;
pub use objects::{
    Geometry, GripPoint, Motion, Object, ObjectError, ObjectEvent, ObjectMessage, ObjectPost,
    ObjectView, Objects, Ownership, Shape, ShapeError, Sharing, Surface,
};
pub use poses::{BasePose, ShownPose};
pub use rig::RigMatch;
pub use settings::{Magnet, Settings};
pub use snapshot::Player;
