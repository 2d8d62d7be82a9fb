//! Players who do not keep to the protocol. Forging their packets takes the crate's insides.

use std::cell::RefCell;

use glam::Vec3;
use handfast_ik::{Bone, Pose, Skeleton};
use handfast_interaction::BasePose;

use super::*;
use crate::Recipient;
use crate::pace::Pace;
use crate::wire::message::Message;
use crate::wire::packet::{Encoded, Frame, Number, Part, Pong, RoomReport, Stamp, Update, seal};
use crate::wire::pose::{Context, Detail, Rounded};
use crate::wire::profile::WireProfile;
use crate::{AvatarAnswer, AvatarOffer, AvatarRefusal, AvatarRights, Delivery, PROTOCOL_VERSION};

const VIEWER: usize = 0;
const FRIEND: usize = 1;
const HOSTILE: usize = 2;

thread_local! {
    static LOG: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        LOG.with_borrow_mut(|lines| lines.push(record.args().to_string()));
    }

    fn flush(&self) {}
}

fn id(player: usize) -> PlayerId {
    PlayerId(player as u64)
}

/// Three walking players with nothing between them.
struct Trio {
    players: [Session; 3],
    now: f64,
    /// All that the hostile player has sent to the viewer.
    overheard: Vec<Vec<u8>>,
}

impl Trio {
    fn new(topology: Topology) -> Self {
        // Another test may have been first.
        _ = log::set_logger(&Logger);
        log::set_max_level(log::LevelFilter::Warn);
        LOG.take();
        let players = [VIEWER, FRIEND, HOSTILE].map(|player| {
            let settings = Settings { topology, run: Some(0), ..Settings::default() };
            let profile = Profile::new("", Skeleton::mannequin());
            let mut session = Session::new(id(player), profile, settings);
            (0..3).for_each(|other| session.connected(id(other)));
            session
        });
        let mut trio = Self { players, now: 0.0, overheard: Vec::new() };
        trio.run(1.0);
        trio.players[VIEWER].events().for_each(drop);
        trio
    }

    fn run(&mut self, seconds: f64) {
        for _ in 0..(seconds * 30.0).ceil() as u32 {
            self.now += 1.0 / 30.0;
            let mut pose = BasePose(Pose::rest(&Skeleton::mannequin()));
            pose.0[Bone::Hips].position.x = self.now as f32;
            for from in 0..3 {
                let sender = &mut self.players[from];
                sender.advance(self.now);
                sender.publish(self.now, &Publication::new(&pose));
                let packets: Vec<_> = sender.outgoing().map(|p| (p.to, p.bytes.to_vec())).collect();
                for (to, bytes) in packets {
                    let is_for = |&player: &usize| match to {
                        Recipient::Player(to) => to == id(player),
                        _ => player != from,
                    };
                    for player in (0..3).filter(is_for) {
                        self.players[player].receive(self.now, id(from), &bytes);
                        if (from, player) == (HOSTILE, VIEWER) {
                            self.overheard.push(bytes.clone());
                        }
                    }
                }
            }
        }
    }

    fn attack(&mut self, bytes: &[u8]) {
        self.players[VIEWER].receive(self.now, id(HOSTILE), bytes);
    }

    /// Sends the viewer a packet that is sound but for its frame and parts.
    fn forge(&mut self, frame: Option<Frame>, parts: &[Part]) {
        let mut update = Update::new(self.now, frame.map(|frame| (frame, Pace::FULL)));
        update.parts.push(Part::Tag(self.players[HOSTILE].links[VIEWER].handshake.tag().unwrap()));
        update.parts.extend(parts.iter().copied());
        let mut bytes = Vec::new();
        update.write(&mut bytes);
        self.attack(&bytes);
    }

    fn whisper(&mut self, message: &Message) {
        self.players[HOSTILE].links[VIEWER].send(message);
    }

    fn hostile(&self) -> Remote<'_> {
        self.players[VIEWER].remote(id(HOSTILE)).unwrap()
    }

    /// The viewer still sees the friend walk, and has logged one line, which names the culprit.
    fn assert_unharmed(&mut self, complaint: &str) {
        self.run(0.2);
        let friend = self.players[VIEWER].remote(id(FRIEND)).unwrap();
        let behind = self.now as f32 - friend.pose().unwrap()[Bone::Hips].position.x;
        assert!((0.0..0.15).contains(&behind), "{behind} m behind");
        let lines = LOG.take();
        let is_apt = |line: &str| line.contains(&format!("player {} {complaint}", id(HOSTILE)));
        assert!(matches!(&lines[..], [line] if is_apt(line)), "{lines:?}");
    }
}

#[test]
fn a_damaged_packet_is_counted_and_dropped() {
    let mut trio = Trio::new(Topology::Mesh);
    let packet = trio.overheard.last().unwrap().clone();
    for bit in 0..8 * packet.len() {
        let mut damaged = packet.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        trio.attack(&damaged);
    }
    (0..packet.len()).for_each(|length| trio.attack(&packet[..length]));
    trio.attack(&vec![0; 1 << 20]);
    assert_eq!(trio.hostile().statistics().corrupt, 9 * packet.len() as u64 + 1);
    assert_eq!(trio.players[VIEWER].traffic().corrupt, 9 * packet.len() as u64 + 1);
    trio.assert_unharmed("sent a corrupt packet");
    assert!(!trio.hostile().is_silent());
}

#[test]
fn no_change_to_a_packet_upsets_the_viewer() {
    for (seed, topology) in (0..).zip([Topology::Mesh, Topology::Relayed].repeat(20)) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut trio = Trio::new(topology);
        for _ in 0..100 {
            let hostile = &mut trio.players[HOSTILE];
            let delivery = [Delivery::Reliable, Delivery::Unreliable][random.usize(..2)];
            hostile.send(None, Channel::Application, delivery, b"hello").unwrap();
            hostile.set_state("key", Some(b"value")).unwrap();
            trio.run(0.01);
            for _ in 0..20 {
                let among = if random.bool() { 0 } else { trio.overheard.len() - 4 };
                let mut bytes = trio.overheard[random.usize(among..trio.overheard.len())].clone();
                bytes.pop();
                for _ in 0..random.usize(..4) {
                    let at = random.usize(..bytes.len());
                    bytes[at] = [0, 0x7f, 0xff, random.u8(..)][random.usize(..4)];
                }
                seal(&mut bytes, 0);
                trio.attack(&bytes);
            }
            for remote in trio.players[VIEWER].remotes() {
                assert!(remote.pose().is_none_or(|pose| pose.is_finite()), "seed {seed}");
                assert!(remote.delay().is_finite() && remote.origin_velocity().is_finite());
            }
        }
        LOG.with_borrow_mut(|lines| lines.retain(|line| line.contains(&id(HOSTILE).to_string())));
        trio.assert_unharmed("");
    }
}

#[test]
fn a_flood_is_cut_to_the_limit() {
    let mut trio = Trio::new(Topology::Mesh);
    for number in 0..50_000_u32 {
        let (channel, bytes) = (Channel::Application as u8, &number.to_le_bytes());
        trio.forge(None, &[Part::Datagram { channel, number: 0, bytes }]);
    }
    let delivered = trio.players[VIEWER].messages(Channel::Application).count();
    assert!((1900..=2001).contains(&delivered), "{delivered}");
    assert_eq!(trio.hostile().statistics().throttled, 50_000 - delivered as u64);
    trio.assert_unharmed("sends too much");
}

#[test]
fn a_pose_outside_the_world_is_dropped() {
    let mut trio = Trio::new(Topology::Mesh);
    let skeleton = Skeleton::mannequin();
    let (mut pose, mut bytes) = (Pose::rest(&skeleton), Vec::new());
    pose.transform(handfast_ik::Isometry::at(Vec3::X * 1e6));
    Rounded::new(&pose, &skeleton, &Context::default(), Detail::Fine).write(&mut bytes, None);
    let pose = Encoded { number: Number::of(0), is_predicted: false, bytes: &bytes };
    trio.forge(Some(Frame::Pose(pose)), &[]);
    trio.assert_unharmed("sent a corrupt packet");
    assert!(trio.hostile().pose().unwrap()[Bone::Hips].position.x < 2.0);
}

#[test]
fn another_players_packets_say_nothing_about_that_player() {
    let mut trio = Trio::new(Topology::Mesh);
    trio.players[FRIEND].send(None, Channel::Application, Delivery::Reliable, b"I agree").unwrap();
    trio.players[FRIEND].leave();
    let stolen: Vec<_> = trio.players[FRIEND].outgoing().map(|p| p.bytes.to_vec()).collect();
    assert!(!stolen.is_empty());
    stolen.iter().for_each(|packet| trio.attack(packet));
    let viewer = &mut trio.players[VIEWER];
    assert!(viewer.remote(id(FRIEND)).is_some());
    assert!(viewer.messages(Channel::Application).all(|(from, _)| from == id(HOSTILE)));
}

#[test]
fn leaving_and_returning_earns_no_second_log_line() {
    let mut trio = Trio::new(Topology::Relayed);
    for run in 1..10 {
        trio.attack(b"garbage");
        trio.forge(None, &[Part::Goodbye]);
        assert!(trio.players[VIEWER].remote(id(HOSTILE)).is_none());
        let settings = Settings { run: Some(run), ..trio.players[HOSTILE].settings.clone() };
        let profile = Profile::new("", Skeleton::mannequin());
        trio.players[HOSTILE] = Session::new(id(HOSTILE), profile, settings);
        trio.run(0.5);
        assert!(trio.hostile().pose().is_some());
    }
    trio.assert_unharmed("sent a corrupt packet");
}

#[test]
fn another_version_is_named_once() {
    let mut trio = Trio::new(Topology::Mesh);
    let mut greeting = trio.overheard[0].clone();
    greeting[3..5].copy_from_slice(&(PROTOCOL_VERSION + 1).to_le_bytes());
    (0..3).for_each(|_| trio.attack(&greeting));
    let event = Event::Incompatible { player: id(HOSTILE), version: PROTOCOL_VERSION + 1 };
    assert_eq!(trio.players[VIEWER].events().collect::<Vec<_>>(), [event]);
    trio.assert_unharmed("speaks version 3 of the protocol and we speak 2");
}

#[test]
fn an_avatar_that_is_not_the_one_announced_is_refused() {
    let mut trio = Trio::new(Topology::Mesh);
    let offer = AvatarOffer::file([1; 100], AvatarRights::Redistributable).unwrap();
    let hash = *offer.hash();
    let profile = Profile { avatar: Some(offer), ..trio.players[HOSTILE].profile.clone() };
    trio.players[HOSTILE].set_profile(profile);
    trio.run(0.1);
    trio.players[VIEWER].answer_avatar(id(HOSTILE), AvatarAnswer::Fetch);
    trio.whisper(&Message::AvatarChunk { hash, offset: 0, bytes: &[2; 100] });
    trio.assert_unharmed("sent an avatar that does not match");
    assert!(!trio.players[VIEWER].events().any(|e| matches!(e, Event::AvatarArrived { .. })));
    let refused = Event::AvatarRefused { player: id(VIEWER), reason: AvatarRefusal::Damaged };
    assert!(trio.players[HOSTILE].events().any(|event| event == refused));
}

#[test]
fn the_state_can_be_neither_frozen_nor_filled_without_end() {
    let mut trio = Trio::new(Topology::Mesh);
    for counter in [100_000_000, 1 << 40, u64::MAX] {
        trio.whisper(&Message::Entry {
            key: "song",
            counter,
            value: Some(b"noise"),
            is_copy: false,
        });
    }
    trio.run(0.2);
    trio.players[VIEWER].set_state("song", Some(b"a salsa")).unwrap();
    trio.run(0.2);
    assert!(trio.players.iter().all(|player| player.state("song") == Some(b"a salsa")));

    for key in 0..3 * limits::STATE_KEYS {
        trio.whisper(&Message::Entry {
            key: &key.to_string(),
            counter: 1,
            value: Some(b""),
            is_copy: false,
        });
    }
    // Long enough for the friend to have asked for a copy of it all.
    trio.run(9.0);
    assert!(trio.players[FRIEND].states().count() > limits::STATE_KEYS);
    assert_eq!(trio.players[VIEWER].states().count(), 2 * limits::STATE_KEYS + 1);

    trio.players[VIEWER].set_state("step", Some(b"cross")).unwrap();
    trio.players[FRIEND].set_state("turn", Some(b"left")).unwrap();
    trio.run(0.5);
    assert_eq!(trio.players[FRIEND].state("step"), Some(&b"cross"[..]));
    assert_eq!(trio.players[VIEWER].state("turn"), Some(&b"left"[..]));
    trio.assert_unharmed("wrote to the room's state");
}

#[test]
fn one_player_can_neither_set_the_clock_nor_drag_it() {
    let lies: [fn(f64) -> f64; 4] = [|_| 3e9, |t| t + 1e3, |t| t + 1.9, |t| (t - 1.9).max(0.0)];
    for (is_alone, lie) in [false, true].into_iter().flat_map(|it| lies.map(|lie| (it, lie))) {
        let mut trio = Trio::new(Topology::Mesh);
        trio.run(5.0);
        if is_alone {
            trio.players[FRIEND].leave();
            trio.run(0.1);
        }
        let started = trio.now - trio.players[VIEWER].room_time();
        for _ in 0..300 {
            let time = lie(trio.players[VIEWER].room_time());
            let room = RoomReport { time, is_shared: true, digest: 0 };
            trio.forge(
                None,
                &[Part::Pong(Pong { echo: Stamp::of(trio.now), waited: 0, loss: 0, room })],
            );
            trio.run(0.03);
        }
        let error = trio.players[VIEWER].room_time() - (trio.now - started);
        assert!(error.abs() < 0.1, "{error} s, alone: {is_alone}");
    }
}

#[test]
fn a_blocked_player_gets_no_avatar_by_asking_for_it() {
    let mut trio = Trio::new(Topology::Mesh);
    let offer = AvatarOffer::file([1; 50_000], AvatarRights::Redistributable).unwrap();
    let hash = *offer.hash();
    let viewer = &mut trio.players[VIEWER];
    viewer.set_profile(Profile { avatar: Some(offer), ..viewer.profile.clone() });
    viewer.set_blocked([id(HOSTILE)]);
    trio.whisper(&Message::WantAvatar(hash));
    let before = trio.players[VIEWER].traffic().bytes_sent;
    trio.run(3.0);
    assert!(trio.players[VIEWER].traffic().bytes_sent - before < 10_000);
}

#[test]
fn reading_one_message_or_packet_keeps_the_rest() {
    let mut trio = Trio::new(Topology::Mesh);
    for message in [b"1", b"2"] {
        trio.players[FRIEND].send(None, Channel::Application, Delivery::Reliable, message).unwrap();
    }
    trio.run(0.1);
    for expected in [Some(&b"1"[..]), Some(b"2"), None] {
        let first = trio.players[VIEWER].messages(Channel::Application).next();
        assert_eq!(first.map(|(_, bytes)| bytes), expected);
    }
    trio.players[FRIEND].leave();
    let goodbyes = iter::from_fn(|| trio.players[FRIEND].outgoing().next().map(|it| it.to));
    assert_eq!(goodbyes.count(), 2);
}

#[test]
fn a_greeting_opens_a_link_that_the_transport_did_not_announce() {
    let mut trio = Trio::new(Topology::Mesh);
    let settings = Settings { run: Some(1), ..Settings::default() };
    let profile = Profile::new("", Skeleton::mannequin());
    trio.players[VIEWER] = Session::new(id(VIEWER), profile, settings);
    trio.players[FRIEND].disconnected(id(VIEWER));
    trio.players[FRIEND].connected(id(VIEWER));
    trio.run(1.0);
    assert!(trio.players[VIEWER].remote(id(FRIEND)).unwrap().pose().is_some());
}

#[test]
fn a_name_arrives_short_and_without_control_characters() {
    let mut trio = Trio::new(Topology::Mesh);
    let name = format!("\x1b[2J\n{}", "é".repeat(1000));
    let profile = WireProfile::new(&Profile::new(name, Skeleton::mannequin()), 1, false);
    trio.whisper(&Message::Profile(Box::new(profile)));
    trio.run(0.1);
    assert_eq!(trio.hostile().profile().name, format!("[2J{}", "é".repeat(62)));
}
