//! Packets, for a host that carries them, and the application's own messages.

use std::mem::MaybeUninit;

use handfast::net::limits;
use handfast::{Delivery, PlayerId, Recipient};

use super::{Core, HfPeer, changing};
use crate::HfStatus;
use crate::buffers::{Buffer, Out, list, required};
use crate::status::{EMPTY, Result, refused};

/// No packet has more bytes.
pub const HF_MAX_PACKET: usize = 17408;
/// No message has more bytes. An unreliable one may have 900.
pub const HF_MAX_MESSAGE: usize = 65536;

const _: () = assert!(HF_MAX_PACKET == limits::RELIABLE_PACKET);
const _: () = assert!(HF_MAX_MESSAGE == limits::RELIABLE_MESSAGE);

/// Describes the bytes of a packet or message.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HfEnvelope {
    /// Whom a packet is for, or who sent a message.
    pub player: u64,
    /// How many bytes there are.
    pub length: u32,
    /// Whether a packet needs a reliable, ordered channel.
    pub reliable: bool,
}

/// What has left its queue, and is kept until the caller has a buffer that is large enough.
#[derive(Default)]
pub(super) struct Waiting {
    envelope: Option<HfEnvelope>,
    bytes: Vec<u8>,
}

impl Waiting {
    fn is_empty(&self) -> bool {
        self.envelope.is_none()
    }

    fn keep(&mut self, PlayerId(player): PlayerId, delivery: Delivery, bytes: &[u8]) {
        let reliable = delivery == Delivery::Reliable;
        self.envelope = Some(HfEnvelope { player, length: bytes.len() as u32, reliable });
        bytes.clone_into(&mut self.bytes);
    }

    fn hand_over(&mut self, envelope: Out<HfEnvelope>, bytes: Buffer<u8>) -> Result {
        required(envelope, "envelope")?.write(self.envelope.ok_or(EMPTY)?);
        bytes.write(&self.bytes)?;
        self.envelope = None;
        Ok(())
    }
}

/// Tells that your transport has a link to `player`. Until then their packets are dropped.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_connected(peer: Option<&mut HfPeer>, player: u64) -> HfStatus {
    changing(peer, |handle| {
        match &mut handle.core {
            Core::Peer(peer) => peer.connected(PlayerId(player)),
            Core::Overlay(overlay) => overlay.connected(PlayerId(player)),
        }
        Ok(())
    })
}

/// Tells that the link to `player` has closed. An overlay forgets their body too.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_disconnected(peer: Option<&mut HfPeer>, player: u64) -> HfStatus {
    changing(peer, |handle| {
        match &mut handle.core {
            Core::Peer(peer) => peer.disconnected(PlayerId(player)),
            Core::Overlay(overlay) => overlay.disconnected(PlayerId(player)),
        }
        Ok(())
    })
}

/// Takes in a packet that your transport vouches is `from` that player. Nothing in it is trusted.
/// A corrupt one is dropped, which is no error of yours.
///
/// `now` is on the clock of `hf_peer_step`. One that is over ten minutes after the last step is
/// refused, and one that is after the next step counts as that step's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_receive(
    peer: Option<&mut HfPeer>,
    now: f64,
    from: u64,
    bytes: *const u8,
    length: usize,
) -> HfStatus {
    changing(peer, |handle| {
        handle.clock.check_arrival(now)?;
        let bytes = unsafe { list(bytes, length, "bytes") }?;
        match &mut handle.core {
            Core::Peer(peer) => handle.clock.receive(peer, now, PlayerId(from), bytes)?,
            Core::Overlay(overlay) => overlay.receive(PlayerId(from), bytes),
        }
        Ok(())
    })
}

/// Takes the next packet to send, until the result is `HF_STATUS_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_next_packet(
    peer: Option<&mut HfPeer>,
    envelope: Option<&mut MaybeUninit<HfEnvelope>>,
    bytes: *mut u8,
    capacity: usize,
) -> HfStatus {
    changing(peer, |HfPeer { core, packet, .. }| {
        match core {
            _ if !packet.is_empty() => {}
            Core::Peer(peer) => {
                // Other recipients exist only in a relayed room, which sends its own packets.
                if let Some(next) = peer.outgoing().next()
                    && let Recipient::Player(to) = next.to
                {
                    packet.keep(to, next.delivery, next.bytes);
                }
            }
            Core::Overlay(overlay) => {
                if let Some((to, bytes)) = overlay.outbox.pop_front() {
                    packet.keep(to, Delivery::Reliable, &bytes);
                }
            }
        }
        packet.hand_over(envelope, unsafe { Buffer::new(bytes, capacity, "bytes") }?)
    })
}

/// Sends a message of your own to one player or, if `to` is null, to all who are in the room.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_send_message(
    peer: Option<&mut HfPeer>,
    to: Option<&u64>,
    reliable: bool,
    bytes: *const u8,
    length: usize,
) -> HfStatus {
    changing(peer, |handle| {
        let bytes = unsafe { list(bytes, length, "bytes") }?;
        let delivery = if reliable { Delivery::Reliable } else { Delivery::Unreliable };
        handle.core.peer_mut()?.send(to.copied().map(PlayerId), delivery, bytes).map_err(refused)
    })
}

/// Takes the next message that has come, from a blocked player too, until the result is
/// `HF_STATUS_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_next_message(
    peer: Option<&mut HfPeer>,
    envelope: Option<&mut MaybeUninit<HfEnvelope>>,
    bytes: *mut u8,
    capacity: usize,
) -> HfStatus {
    changing(peer, |HfPeer { core, message, .. }| {
        if message.is_empty()
            && let Some((from, bytes)) = core.peer_mut()?.messages().next()
        {
            message.keep(from, Delivery::Unreliable, bytes);
        }
        message.hand_over(envelope, unsafe { Buffer::new(bytes, capacity, "bytes") }?)
    })
}
