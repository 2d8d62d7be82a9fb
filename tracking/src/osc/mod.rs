//! Trackers over the network: the Virtual Motion Capture protocol, and VRChat-style OSC trackers
//! as SlimeVR sends them. Datagrams go in and out as bytes; the sockets are the caller's.

mod body;
mod packet;
mod receiver;
mod sender;
mod stream;
mod unity;

pub use receiver::{OscCounts, OscReceiver};
pub use sender::VmcEncoder;
