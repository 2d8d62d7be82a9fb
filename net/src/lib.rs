//! The wire format, playback buffer and protocol of Handfast, without IO.
//!
//! A [`Session`] is one player's end of a room. It is told the time and what has arrived, and says
//! what to send; a simulation, a WebRTC mesh and a relay all drive the same code. Whatever a peer
//! sends is untrusted: it speaks only for itself, and within [`limits`].

mod avatar;
mod clock;
mod error;
mod event;
mod expression;
pub mod limits;
mod link;
mod outgoing;
mod pace;
mod prediction;
mod profile;
mod publisher;
mod queue;
mod region;
mod remote;
mod replica;
mod session;
mod settings;
mod state;
mod statistics;
mod trail;
mod wire;

pub use avatar::{AvatarAnswer, AvatarHash, AvatarOffer, AvatarRefusal, AvatarRights};
pub use error::Error;
pub use event::Event;
pub use expression::{Expression, Expressions};
pub use handfast_interaction::PlayerId;
pub use outgoing::{Delivery, Outgoing, Recipient, Stream, Subscription, Topology};
pub use profile::Profile;
pub use publisher::Publication;
pub use region::Region;
pub use remote::Remote;
pub use session::{Channel, Session};
pub use settings::Settings;
pub use statistics::{Statistics, Traffic};
// For tests of what is sent, and no part of the API.
#[doc(hidden)]
pub use wire::packet::{hold_parts, pose_part};

/// The version of the wire protocol. Players whose versions differ are told so, and do not meet.
pub const PROTOCOL_VERSION: u16 = 2;
