//! A room of [`Peer`](crate::Peer)s with a virtual clock and a faulty network.
//!
//! The peers are the ones that real transports drive, and they exchange only encoded bytes.

mod gravity;
mod link;
mod narrow;
mod relay;
mod replay;
mod room;

pub(crate) use gravity::GRAVITY;
pub use gravity::fall;
pub use link::{Inbox, Link};
pub use narrow::NarrowScreen;
pub use relay::Relay;
pub use replay::Replay;
pub use room::Room;

/// The frames per second at which scenes are played.
pub const FRAME_RATE: f64 = 90.0;
