//! Hold hands, dance and carry things together in social VR, through a second of latency.
//!
//! Poses are replicated as if nothing touched. Sparse events say who holds what, and every peer
//! recomputes the contact with analytic IK from what it sees.
//!
//! A [`Peer`] is one player's end of that. It opens no socket, reads no clock and knows no engine:
//!
//! ```
//! use handfast::ik::{Pose, Skeleton};
//! use handfast::{Input, Peer, PlayerId, Settings};
//!
//! let skeleton = Skeleton::mannequin();
//! let [mut ada, mut ben] = [1, 2].map(|id| Peer::new(PlayerId(id), &skeleton, Settings::default()));
//! ada.connected(ben.id());
//! ben.connected(ada.id());
//!
//! let input = Input::pose(Pose::rest(&skeleton));
//! for frame in 0..90 {
//!     let now = f64::from(frame) / 90.0;
//!     ada.step(now, &input);
//!     ben.step(now, &input);
//!     for packet in ada.outgoing() {
//!         ben.receive(now, PlayerId(1), packet.bytes); // over any transport
//!     }
//!     for packet in ben.outgoing() {
//!         ada.receive(now, PlayerId(2), packet.bytes);
//!     }
//! }
//! assert_eq!(ada.shown().count(), 2); // for any renderer
//! ```
//!
//! [`scene`] scripts players from a file, and [`sim`] plays them in a room with a virtual clock.
//! [`record`] writes a performer or a whole room to disk. They are in the default feature `scenes`.
//! Units are metres, seconds and radians; space is right-handed with +Y up.

mod peer;
#[cfg(feature = "scenes")]
pub mod record;
#[cfg(feature = "scenes")]
pub mod scene;
#[cfg(feature = "scenes")]
pub mod sim;
#[cfg(feature = "scenes")]
pub mod trace;

pub use handfast_avatars as avatars;
pub use handfast_ik as ik;
pub use handfast_interaction as interaction;
pub use handfast_net as net;
pub use handfast_tracking as tracking;

pub use handfast_interaction::{Clasp, HandInput, Hold, Magnet, PlayerId, Target};
pub use handfast_net::{Delivery, Expression, Expressions, Outgoing, Recipient};
pub use peer::{Body, Event, Input, Peer, Player, Settings};

#[cfg(doctest)]
#[doc = include_str!("../docs/magnetization.md")]
struct MagnetizationPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/objects.md")]
struct ObjectsPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/engines.md")]
struct EnginesPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/trackers.md")]
struct TrackersPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/wire.md")]
struct WirePage;

#[cfg(doctest)]
#[doc = include_str!("../tests/released/programs.md")]
struct ReleasedPrograms;

#[cfg(doctest)]
#[doc = include_str!("../docs/touch.md")]
struct TouchPage;
