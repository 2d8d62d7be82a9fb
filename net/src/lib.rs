//! The wire format, playback buffer and protocol of Handfast, without IO.

pub mod limits;
mod outgoing;

pub use handfast_interaction::PlayerId;
pub use outgoing::{Delivery, Outgoing, Recipient, Subscription, Topology};

/// The version of the wire protocol. Players whose versions differ are told so, and do not meet.
pub const PROTOCOL_VERSION: u16 = 1;
