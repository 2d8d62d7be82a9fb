//! The exact bytes of each kind of packet. A change here needs a new `PROTOCOL_VERSION`.

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Pose, Side, Skeleton};
use handfast_interaction::{
    Clasp, Hold, HoldState, Parts, Permissions, PlayerId, ShakenOff, Target,
};

use super::message::Message;
use super::packet::{Greeting, Packet, Part, Pong, RoomReport, Stamp, Token, Update};
use super::pose::{Context, Detail, Rounded};
use super::profile::{Card, Verdict, WirePermissions, WireProfile};
use super::trail::{self, Footprint};
use super::{append, hold};
use crate::prediction::Order;
use crate::{AvatarOffer, AvatarRights, Profile, limits};

const ROOM: RoomReport = RoomReport { time: 2.0, is_shared: true, digest: 7 };

fn hex(write: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes);
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn permissions(entries: usize, player: PlayerId) -> Permissions {
    Permissions {
        version: 3,
        anyone: Parts::HANDS,
        exceptions: vec![(player, Parts::ALL); entries],
        shaken: vec![ShakenOff { player, side: Side::Right, version: u16::MAX }; entries],
    }
}

#[test]
fn a_greeting() {
    let mut profile = Profile::new("Ada", Skeleton::mannequin());
    profile.avatar = Some(AvatarOffer::file([1], AvatarRights::Redistributable).unwrap());
    let greeting = Greeting {
        token: Token { run: 1, link: 2 },
        heard: None,
        time: 1.0,
        room: ROOM,
        profile: WireProfile::new(&profile, 4, false),
        permissions: (&Permissions::NONE).into(),
        trail: Vec::new(),
    };
    let hex = hex(|bytes| greeting.write(bytes));
    // The mannequin's joints lie between the two ends.
    let start =
        "ff4846 0200 01000000 02 00 000000000000f03f 0000000000000040 01 07000000 04 03416461";
    assert!(hex.starts_with(&start.replace(' ', "")) && hex.len() == 2 * 407, "{hex}");
    assert!(hex[..hex.len() - 2].ends_with("88652b00010100000000000000"), "{hex}");
}

#[test]
fn every_part_of_an_update() {
    let parts = [
        Part::Tag([1, 2]),
        Part::Beacon { run: 3, holds: 4 },
        Part::LeftHold(&[5]),
        Part::RightHold(&[6]),
        Part::HoldsSeen([7, 8]),
        Part::Ping { sent: 9, order: Order::Kept },
        Part::Pong(Pong { echo: Stamp(10), waited: 11, loss: 12, room: ROOM }),
        Part::Segment { offset: 13, bytes: &[14] },
        Part::Received(15),
        Part::Datagram { channel: 1, number: 16, bytes: &[17] },
        Part::Goodbye,
        Part::Queueing(18),
        Part::Permissions(&[19]),
        Part::PermissionsSeen(20),
        Part::Card(&[21]),
    ];
    let encoded = parts.map(|part| hex(|bytes| append(bytes, &part))).join(" ");
    let expected = "000102 010304 020105 030106 040708 050901 060a000b0c00000000000000400107000000 \
                    070d010e 080f 0901100111 0a 0b12 0c0113 0d14 0e0115";
    assert_eq!(encoded, expected);

    let mut update = Update::new(1.0, None);
    update.parts.push(parts[0]);
    assert_eq!(hex(|bytes| update.write(bytes)), "20100e000102fff7");
}

#[test]
fn every_message() {
    let hash = [0xaa; 32];
    let messages = [
        Message::Data { channel: 0, bytes: &[1] },
        Message::Entry { key: "k", counter: 2, value: Some(&[3]), is_copy: true },
        Message::WantState,
        Message::WantAvatar(hash),
        Message::AvatarChunk { hash, offset: 4, bytes: &[5] },
        Message::AvatarVerdict { hash, verdict: Verdict::TooLarge { limit: 6 } },
        Message::AvatarVerdict { hash, verdict: Verdict::RoomOverBudget },
    ];
    let encoded = messages.map(|message| hex(|bytes| append(bytes, &message))).join(" ");
    assert_eq!(
        encoded.replace(&"aa".repeat(32), "-"),
        "00000101 02016b0201010301 03 04- 05-040105 06-0106 06-06"
    );
}

#[test]
fn a_hold_and_a_pose() {
    let placement = Isometry::new(Vec3::new(0.05, -0.02, 0.0), Quat::from_rotation_x(1.0));
    let hold = Hold::Grabbed {
        target: Target::Body(PlayerId(9), Bone::LeftHand),
        placement,
        clasp: Some(Clasp::Hook),
    };
    let state = HoldState { version: 2, time: 1.0, hold };
    assert_eq!(
        hex(|bytes| hold::encode(bytes, &state, 1.25)),
        "02003afb9400000000000000809abb0278adfff7bf01"
    );

    let skeleton = Skeleton::mannequin();
    let pose = Rounded::new(&Pose::rest(&skeleton), &skeleton, &Context::default(), Detail::Fine);
    assert_eq!(
        hex(|bytes| pose.write(bytes, None)),
        "0a0161270821042668053215220844b10e5c16222863322e2da18ccab8b44400a10100"
    );
}

#[test]
fn a_trail_and_a_card() {
    let skeleton = Skeleton::mannequin();
    let footprints = [(1.0, 2.0), (0.5, 2.0), (0.0, -30.0)].map(|(time, x)| {
        let (mut pose, origin) = (Pose::rest(&skeleton), Isometry::at(Vec3::X * x));
        pose.transform(origin);
        let payload = [time as u8].into_iter().collect();
        Footprint::new(time, &pose, &skeleton, &Context { origin, payload, ..Context::default() })
    });
    let mut bytes = Vec::new();
    trail::write(&mut bytes, &footprints, 1.25);
    assert_eq!(
        hex(|all| all.extend(&bytes)),
        "3d24050000000402c6e37290089b149f67d3b9723a975c60056a311e978344d8a4f83c9bce95d3b9e4022bd0\
         d23000070000188fcb41226c527c9e4de7cae95c72811500"
    );
    let read = trail::read(&bytes, 1.25, trail::POSES).unwrap();
    assert_eq!(read.len(), 3);
    for (read, sent) in read.iter().zip(&footprints) {
        assert_eq!((read.time, read.pose.hips()), (sent.time, sent.pose.hips()));
        assert_eq!(
            (&read.pose.steps, &read.pose.context.payload[..]),
            (&sent.pose.steps, &[1][..])
        );
    }
    assert!(
        (0..bytes.len() - 1).all(|cut| trail::read(&bytes[..cut], 1.25, trail::POSES).is_err())
    );

    let profile = Profile::new("Ada", skeleton);
    assert_eq!(
        hex(|bytes| append(bytes, &Card::new(2, 70.5, &profile, &[1]))),
        "020000008c010341646160000101"
    );
}

#[test]
fn permissions_arrive_whole_and_the_largest_fit_one_packet() {
    let small = WirePermissions::from(&permissions(1, PlayerId(5)));
    assert_eq!(hex(|bytes| append(bytes, &small)), "0380440105ffffff01010501ffff03");

    let mut largest = permissions(Permissions::MAX_ENTRIES, PlayerId(u64::MAX));
    largest.exceptions.fill((PlayerId(u64::MAX), Parts::ALL.touch_only()));
    let (mut encoded, mut packet) = (Vec::new(), Vec::new());
    append(&mut encoded, &WirePermissions::from(&largest));
    let mut update = Update::new(0.0, None);
    update.parts.extend([Part::Tag([0; 2]), Part::Permissions(&encoded)]);
    update.write(&mut packet);
    assert!(packet.len() <= limits::UNRELIABLE_PACKET && Packet::read(&packet).is_ok());
    let decoded: WirePermissions = postcard::from_bytes(&encoded).unwrap();
    assert_eq!(Permissions::from(decoded), largest);
}
