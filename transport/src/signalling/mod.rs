//! How the players of a mesh find each other.
//!
//! The server keeps the list of who is in which room and passes signals between them. Players do
//! not trust it with identities, and their links outlive it.

pub(crate) mod client;
pub(crate) mod http;
mod ice;
mod listing;
pub(crate) mod protocol;
mod rooms;
pub(crate) mod server;
pub(crate) mod session;
#[cfg(test)]
mod tests;

pub use ice::IceServers;
pub use listing::Listing;
pub use protocol::RoomInfo;
pub use rooms::RoomRules;
pub use server::{ServerOptions, SignalServer};
