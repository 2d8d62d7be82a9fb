//! Sockets for Handfast: WebRTC rooms, signalling, a relay and UDP trackers.
//!
//! A [`Connection`] carries the packets of a `Peer`. It works on background threads and is polled
//! from the frame loop, so its user needs no async runtime.
//!
//! ```no_run
//! use handfast_transport::{Connection, Event, Identity, Options};
//!
//! let identity = Identity::load_or_create(Identity::default_path()?)?;
//! let address = "ws://127.0.0.1:3536/salsa".parse()?;
//! let mut connection = Connection::join(&address, &identity, &Options::default());
//! loop {
//!     while let Some(event) = connection.poll() {
//!         match event {
//!             Event::Connected(player) => { /* peer.connected(player) */ }
//!             Event::Disconnected(player) => { /* peer.disconnected(player) */ }
//!             Event::Packet(packet) => { /* peer.receive(now, packet.from, &packet.bytes) */ }
//!             Event::Failed(error) => return Err(error),
//!             _ => {}
//!         }
//!     }
//!     // Step the peer, then pass each of its outgoing packets to `connection.send`.
//! }
//! # Ok::<(), handfast_transport::Error>(())
//! ```

mod address;
mod allowance;
mod cache;
mod connection;
mod error;
mod files;
mod identity;
mod mailbox;
mod mesh;
mod relay;
mod runtime;
mod signalling;
mod tls;
mod udp;

pub use address::Address;
pub use cache::AvatarCache;
pub use connection::{Connection, Event, Options, Packet};
pub use error::{Error, Refusal};
pub use identity::{Identity, PublicKey};
pub use relay::Cluster;
pub use signalling::{IceServers, Listing, RoomInfo, RoomRules, ServerOptions, SignalServer};
pub use tls::Certificate;
pub use udp::{TrackerInput, TrackerPort, UdpError, VmcOutput};
