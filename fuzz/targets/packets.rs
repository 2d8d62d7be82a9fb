//! Two peers dance while the packets of one are rewritten on the way. Random bytes alone would
//! get no further than the checksum and the handshake.

#![no_main]

use arbitrary::Arbitrary;
use handfast::ik::{Pose, Side, Skeleton};
use handfast::interaction::{Consent, Object, Shape};
use handfast::net::Topology;
use handfast::{Delivery, HandInput, Input, Peer, PlayerId, Recipient, Settings, Target};

const CHECKSUM: crc::Crc<u8> = crc::Crc::<u8>::new(&crc::CRC_8_AUTOSAR);
const SENDER: PlayerId = PlayerId(1);
const RECEIVER: PlayerId = PlayerId(2);
const FRAMES: u8 = 24;

#[derive(Arbitrary, Clone, Copy, Debug, PartialEq)]
enum Room {
    Mesh,
    Relayed,
    /// They are strangers at first, and have each other's trails alone.
    Crowd,
}

/// Replaces some bytes of one packet.
#[derive(Arbitrary, Debug)]
struct Edit<'a> {
    packet: u8,
    at: u16,
    removed: u8,
    inserted: &'a [u8],
}

fn edited(packet: &[u8], number: u8, edits: &[Edit]) -> Vec<u8> {
    let mut bytes = packet[..packet.len() - 1].to_vec();
    for edit in edits.iter().filter(|edit| edit.packet % FRAMES == number) {
        let start = usize::from(edit.at) % (bytes.len() + 1);
        let end = bytes.len().min(start + usize::from(edit.removed));
        bytes.splice(start..end, edit.inserted.iter().copied());
    }
    bytes.push(CHECKSUM.checksum(&bytes));
    bytes
}

fn peer(id: PlayerId, other: PlayerId, skeleton: &Skeleton, room: Room) -> Peer {
    let mut settings = Settings::default();
    settings.network.run = Some(0);
    settings.network.topology = if room == Room::Mesh { Topology::Mesh } else { Topology::Relayed };
    if room == Room::Crowd {
        (settings.network.acquaintances, settings.network.download_budget) = (0, 4500);
    }
    let mut peer = Peer::new(id, skeleton, settings);
    peer.set_consent(Consent::all());
    if room == Room::Mesh {
        peer.connected(other);
    }
    peer
}

/// Gives the sender something of every kind to say.
fn chatter(sender: &mut Peer) {
    let ball = Object::movable(Shape::sphere(0.1).unwrap());
    sender.objects_mut().spawn(ball, Default::default()).unwrap();
    sender.set_state("song", Some(b"salsa")).unwrap();
    sender.set_payload(b"smile").unwrap();
    sender.set_name("Sender");
    for delivery in [Delivery::Reliable, Delivery::Unreliable] {
        sender.send(None, delivery, b"hello").unwrap();
    }
}

libfuzzer_sys::fuzz_target!(|case: (Room, Vec<Edit>)| {
    let (room, edits) = case;
    let is_crowd = room == Room::Crowd;
    let skeleton = Skeleton::mannequin();
    let mut sender = peer(SENDER, RECEIVER, &skeleton, room);
    let mut receiver = peer(RECEIVER, SENDER, &skeleton, room);
    let mut input = Input::pose(Pose::rest(&skeleton));
    let mut sent = 0;
    for frame in 0..FRAMES {
        let now = f64::from(frame) / if is_crowd { 3.0 } else { 30.0 };
        if frame == 4 {
            chatter(&mut sender);
        }
        input.origin.position.z = 0.01 * f32::from(frame);
        for (peer, other) in [(&mut sender, RECEIVER), (&mut receiver, SENDER)] {
            input.origin.position.x = if is_crowd && other == SENDER { 20.0 } else { 0.0 };
            if !is_crowd || frame > 18 {
                input.hands[Side::Left] = HandInput::holding(Target::hand(other, Side::Left));
            }
            peer.step(now, &input);
            assert!(peer.shown().all(|(_, pose)| pose.is_finite()));
        }
        let is_heard =
            |to| !is_crowd || frame > 18 || !matches!(to, Recipient::Near | Recipient::Far);
        for packet in sender.outgoing().filter(|packet| is_heard(packet.to)) {
            receiver.receive(now, SENDER, &edited(packet.bytes, sent, &edits));
            sent = sent.wrapping_add(1);
        }
        for packet in receiver.outgoing() {
            sender.receive(now, RECEIVER, packet.bytes);
        }
    }
});
