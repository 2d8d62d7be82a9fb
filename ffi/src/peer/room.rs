//! A peer whose packets the built-in transport carries.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use super::{Core, HfPeer};
use crate::avatar::skeleton_of;
use crate::buffers::{optional_text, required, text};
use crate::status::guard;
use crate::{HfAvatar, HfStatus};
pub(super) use transport::Room;

/// Starts to join the room at `address`, such as `ws://127.0.0.1:3536/salsa`, and returns at once.
/// Each step then receives and sends. `HF_EVENT_KIND_ROOM_JOINED` or `HF_EVENT_KIND_ROOM_FAILED`
/// follows within seconds. It needs a library that was built with `--features transport`.
///
/// `identity` is the file that keeps the player's key, from which their id comes; it is made on first
/// use. With null, it is the user's usual one. `authority` is a PEM file of the certificates to
/// trust in place of the public ones, or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_join(
    address: *const c_char,
    identity: *const c_char,
    authority: *const c_char,
    name: *const c_char,
    avatar: Option<&HfAvatar>,
    peer: Option<&mut MaybeUninit<Box<HfPeer>>>,
) -> HfStatus {
    guard(|| {
        let (address, name) = unsafe { (text(address, "address")?, text(name, "name")?) };
        let identity = unsafe { optional_text(identity, "identity") }?;
        let authority = unsafe { optional_text(authority, "authority") }?;
        let (skeleton, handle) = (skeleton_of(avatar)?, required(peer, "peer")?);
        let (room, peer) = Room::join(address, identity, authority, name, skeleton)?;
        handle.write(HfPeer::new(peer.id(), Core::Peer(peer.into()), Some(room)));
        Ok(())
    })
}

#[cfg(feature = "transport")]
mod transport {
    use handfast::ik::Skeleton;
    use handfast::{Peer, Settings};
    use handfast_transport::{Address, Client, Event, Identity, Options};

    use crate::peer::{Events, HfEventKind as Kind};
    use crate::status::{Result, invalid};

    pub struct Room(Client);

    impl Room {
        pub fn join(
            address: &str,
            identity: Option<&str>,
            authority: Option<&str>,
            name: &str,
            skeleton: &Skeleton,
        ) -> Result<(Self, Peer)> {
            let address: Address = address.parse().map_err(invalid)?;
            let path = identity.map_or_else(Identity::default_path, |path| Ok(path.into()));
            let identity = path.and_then(Identity::load_or_create).map_err(invalid)?;
            let (mut options, mut settings) = (Options::default(), Settings::default());
            options.authority = authority.map(Into::into);
            settings.name = name.into();
            settings.network.topology = address.topology();
            let client = Client::join(&address, &identity, &options);
            Ok((Self(client), Peer::new(identity.id(), skeleton, settings)))
        }

        pub(in crate::peer) fn receive(&mut self, now: f64, peer: &mut Peer, events: &mut Events) {
            for event in self.0.receive(now, peer) {
                let (event, text) = match event {
                    Event::Joined => (Kind::RoomJoined.plain(), String::new()),
                    Event::Interrupted(error) => (Kind::RoomInterrupted.plain(), error.to_string()),
                    Event::Failed(error) => (Kind::RoomFailed.plain(), error.to_string()),
                    Event::NoPath(player) => {
                        let cause = "the room needs a TURN server, or a firewall blocks UDP";
                        (Kind::Unreachable.of_player(player), cause.into())
                    }
                    Event::TooFar { player, .. } => {
                        (Kind::Unreachable.of_player(player), "the line is too slow".into())
                    }
                    _ => continue,
                };
                events.push(event, text);
            }
        }

        pub fn send(&mut self, peer: &mut Peer) {
            self.0.send(peer);
        }

        pub fn leave(self, peer: &mut Peer) {
            self.0.leave(peer);
        }
    }
}

/// Without the feature, no room can be joined.
#[cfg(not(feature = "transport"))]
mod transport {
    use handfast::Peer;
    use handfast::ik::Skeleton;

    use crate::HfStatus;
    use crate::peer::Events;
    use crate::status::Result;

    pub enum Room {}

    impl Room {
        pub fn join(
            _: &str,
            _: Option<&str>,
            _: Option<&str>,
            _: &str,
            _: &Skeleton,
        ) -> Result<(Self, Peer)> {
            Err(HfStatus::Unsupported
                .because("the library was built without `--features transport`"))
        }

        pub(in crate::peer) fn receive(&mut self, _: f64, _: &mut Peer, _: &mut Events) {
            match *self {}
        }

        pub fn send(&mut self, _: &mut Peer) {
            match *self {}
        }

        pub fn leave(self, _: &mut Peer) {
            match self {}
        }
    }
}
