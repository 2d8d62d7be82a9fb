//! The peer's handle, and its frame.

/// Evaluates `$call` on whichever the handle has, a `Peer` or an `Interaction`, as `$screen`.
macro_rules! on_screen {
    (mut $handle:expr, |$screen:ident| $call:expr) => {
        match &mut $handle.core {
            $crate::peer::Core::Peer($screen) => $call,
            $crate::peer::Core::Overlay(overlay) => {
                let $screen = &mut overlay.interaction;
                $call
            }
        }
    };
    ($handle:expr, |$screen:ident| $call:expr) => {
        match &$handle.core {
            $crate::peer::Core::Peer($screen) => $call,
            $crate::peer::Core::Overlay(overlay) => {
                let $screen = &overlay.interaction;
                $call
            }
        }
    };
}

mod avatars;
mod clock;
mod consent;
mod events;
mod face;
mod input;
mod objects;
mod overlay;
mod packets;
mod players;
mod room;
mod settings;

use std::ffi::c_char;
use std::mem::MaybeUninit;

use handfast::{Input, Peer, PlayerId, Settings};

pub use self::{
    avatars::*, consent::*, events::*, face::*, input::*, objects::*, overlay::*, packets::*,
    players::*, room::*, settings::*,
};
use clock::Clock;

use crate::avatar::skeleton_of;
use crate::buffers::{required, text};
use crate::status::{Result, guard};
use crate::{HfAvatar, HfStatus};

/// One player's end of a room. Each frame: pass on what arrived, set the input, step, send the
/// packets, draw the poses and read the events.
pub struct HfPeer {
    id: PlayerId,
    core: Core,
    /// The built-in transport, if it carries this peer's packets.
    room: Option<Room>,
    input: Input,
    clock: Clock,
    events: Events,
    packet: Waiting,
    message: Waiting,
    taken: TakenAvatars,
}

enum Core {
    Peer(Box<Peer>),
    Overlay(Box<Overlay>),
}

impl HfPeer {
    fn new(id: PlayerId, core: Core, room: Option<Room>) -> Box<Self> {
        let (input, clock, events, packet, message, taken) = Default::default();
        Box::new(Self { id, core, room, input, clock, events, packet, message, taken })
    }
}

impl Core {
    const NOT_FOR_OVERLAYS: &str = "an overlay leaves bodies, names and messages to its host";

    fn peer(&self) -> Result<&Peer> {
        match self {
            Self::Peer(peer) => Ok(peer),
            Self::Overlay(_) => Err(HfStatus::Unsupported.because(Self::NOT_FOR_OVERLAYS)),
        }
    }

    fn peer_mut(&mut self) -> Result<&mut Peer> {
        match self {
            Self::Peer(peer) => Ok(peer),
            Self::Overlay(_) => Err(HfStatus::Unsupported.because(Self::NOT_FOR_OVERLAYS)),
        }
    }
}

/// Runs the body of an exported function that reads a peer.
fn reading(peer: Option<&HfPeer>, body: impl FnOnce(&HfPeer) -> Result) -> HfStatus {
    guard(|| body(required(peer, "peer")?))
}

/// Runs the body of an exported function that changes a peer.
fn changing(peer: Option<&mut HfPeer>, body: impl FnOnce(&mut HfPeer) -> Result) -> HfStatus {
    guard(|| body(required(peer, "peer")?))
}

/// The player `id`, with the proportions of `avatar`, whose packets you carry. They have no body
/// until they are given trackers or a pose.
///
/// `run` tells this start of the program from the player's last. With 0 it is chosen at random;
/// give a number to make a simulation repeat.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_new(
    id: u64,
    name: *const c_char,
    avatar: Option<&HfAvatar>,
    run: u16,
    peer: Option<&mut MaybeUninit<Box<HfPeer>>>,
) -> HfStatus {
    guard(|| {
        let mut settings = Settings::default();
        settings.name = unsafe { text(name, "name") }?.into();
        settings.network.run = (run != 0).then_some(run);
        let core = Core::Peer(Peer::new(PlayerId(id), skeleton_of(avatar)?, settings).into());
        required(peer, "peer")?.write(HfPeer::new(PlayerId(id), core, None));
        Ok(())
    })
}

/// Frees a peer, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_free(peer: Option<Box<HfPeer>>) {
    guard(|| {
        drop(peer);
        Ok(())
    });
}

/// The player's own id.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_id(peer: Option<&HfPeer>, id: Option<&mut MaybeUninit<u64>>) -> HfStatus {
    reading(peer, |handle| {
        required(id, "id")?.write(handle.id.0);
        Ok(())
    })
}

/// Runs one frame at `now`, in seconds on any clock that never goes back: solves the own body, plays
/// the others back, solves contact, and queues packets. The last step's events are dropped.
///
/// A step that is over ten minutes after the last does nothing, and gives `HF_STATUS_EMPTY`. If the
/// next is as late, there was a pause, and the peer goes on from there.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_step(peer: Option<&mut HfPeer>, now: f64) -> HfStatus {
    changing(peer, |handle| {
        handle.clock.step(now)?;
        handle.events.clear();
        match (&mut handle.core, &mut handle.room) {
            (Core::Overlay(overlay), _) => overlay.step(now, &handle.input, &mut handle.events),
            (Core::Peer(peer), room) => {
                handle.clock.deliver(peer, now);
                room.iter_mut().for_each(|room| room.receive(now, peer, &mut handle.events));
                peer.step(now, &handle.input);
                room.iter_mut().for_each(|room| room.send(peer));
                peer.events().iter().for_each(|event| handle.events.add(event));
            }
        }
        handle.input.teleport = false;
        Ok(())
    })
}

/// Queues a goodbye, so that the others need not wait to find out. The peer meets nobody after it.
/// In a room that was joined, this waits up to a second for the goodbye to go out.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_leave(peer: Option<&mut HfPeer>) -> HfStatus {
    changing(peer, |handle| {
        let peer = handle.core.peer_mut()?;
        match handle.room.take() {
            Some(room) => room.leave(peer),
            None => peer.leave(),
        }
        Ok(())
    })
}
