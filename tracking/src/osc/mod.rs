//! Trackers over the network: the Virtual Motion Capture protocol, and VRChat-style OSC trackers
//! as SlimeVR sends them. Datagrams go in and out as bytes; the sockets are the caller's.

mod body;
mod floor;
mod headset;
mod packet;
mod receiver;
mod sender;
mod stream;
mod unity;

pub use headset::encode_headset;
pub use receiver::{OscCounts, OscReceiver};
pub use sender::VmcEncoder;
