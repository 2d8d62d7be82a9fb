//! Sockets for Handfast: WebRTC rooms, signalling, a relay and UDP trackers.
//!
//! A [`Client`] carries the packets of a `Peer`, and a [`Wardrobe`] gets the other players'
//! avatars. Both work on background threads and are polled from the frame loop, so their user
//! needs no async runtime.
//!
//! ```no_run
//! use handfast::{Input, Peer, Settings, ik::Skeleton};
//! use handfast_transport::{Address, Client, Event, Identity, Options, Wardrobe};
//!
//! let identity = Identity::load_or_create(Identity::default_path()?)?;
//! let address: Address = "ws://127.0.0.1:3536/salsa".parse()?;
//! let mut settings = Settings::default();
//! settings.network.topology = address.topology();
//! let mut peer = Peer::new(identity.id(), &Skeleton::mannequin(), settings);
//! let mut client = Client::join(&address, &identity, &Options::default());
//! let mut wardrobe = Wardrobe::for_user()?;
//!
//! let start = std::time::Instant::now();
//! loop {
//!     let now = start.elapsed().as_secs_f64();
//!     for event in client.receive(now, &mut peer) {
//!         if let Event::Failed(error) = event {
//!             return Err(error);
//!         }
//!     }
//!     peer.step(now, &Input::default());
//!     if let Some(_outfit) = wardrobe.update(&mut peer) { /* replace that player's mannequin */ }
//!     client.send(&mut peer);
//!     for (_player, _pose) in peer.shown() { /* draw */ }
//! }
//! # Ok::<(), handfast_transport::Error>(())
//! ```
//!
//! Beneath the client is a [`Connection`], which carries packets for anything else.

mod address;
mod client;
mod connection;
mod error;
mod files;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod identity;
mod mailbox;
mod mesh;
mod oscquery;
mod rate_limit;
mod relay;
mod runtime;
mod signalling;
mod sockets;
mod timeouts;
mod tls;
mod udp;
mod wardrobe;

pub use address::Address;
pub use client::Client;
pub use connection::{Connection, Event, Options, Packet};
pub use error::{Error, Refusal};
pub use identity::{Identity, PublicKey};
pub use relay::{Cluster, Guests, check_nats_version};
pub use signalling::{IceServers, Listing, RoomInfo, RoomRules, ServerOptions, SignalServer};
pub use sockets::lan_address;
pub use timeouts::MAX_ROUND_TRIP;
pub use tls::Certificate;
pub use udp::{TrackerInput, TrackerPort, UdpError, VmcOutput};
pub use wardrobe::{Outfit, Wardrobe};
