//! What the room learns of a player's consent, and what a blocked player gets.

use glam::Vec3;
use handfast::ik::{Isometry, Pose, Side, Skeleton};
use handfast::interaction::{Consent, HandInput, Motion, Object, Parts, Shape};
use handfast::net::{self, AvatarAnswer, Topology, limits};
use handfast::sim::Link;
use handfast::{Delivery, Event, Input, Peer, PlayerId, Recipient, Settings, Target};

use crate::floor::{Floor, TOPOLOGIES, rough};
use crate::network::{FOLLOW, GUEST, LEAD, couple, offer};

/// The packets that a walking lead sends to `listener` in a room of three. The lead's consent
/// changes to `consent` after `after` frames, and their name a little later.
fn overheard(consent: &Consent, after: u32, listener: PlayerId) -> Vec<Vec<u8>> {
    let skeleton = Skeleton::mannequin();
    let mut settings = Settings::default();
    settings.network.run = Some(0);
    let ids = [LEAD, FOLLOW, GUEST];
    let mut peers = ids.map(|id| Peer::new(id, &skeleton, settings.clone()));
    peers[0].set_avatar(&skeleton, Some(offer(b"an avatar")));
    let mut heard = Vec::new();
    for frame in 0..180 {
        let now = f64::from(frame) / 90.0;
        if frame == after {
            peers[0].set_consent(consent.clone());
        } else if frame == after + 30 {
            peers[0].set_name("Ada");
        }
        let mut input = Input::pose(Pose::rest(&skeleton));
        for from in ids {
            // Too far apart for a hand to be drawn to anyone.
            input.origin.position = Vec3::new(now as f32, 0.0, 2.0 * from.0 as f32);
            let peer = &mut peers[from.0 as usize];
            peer.step(now, &input);
            ids.into_iter().for_each(|other| peer.connected(other));
            for (to, bytes) in Vec::from_iter(peer.outgoing().map(|it| (it.to, it.bytes.to_vec())))
            {
                let Recipient::Player(to) = to else { unreachable!() };
                peers[to.0 as usize].receive(now, from, &bytes);
                heard.extend(((from, to) == (LEAD, listener)).then_some(bytes));
            }
        }
    }
    heard
}

fn blocking(player: PlayerId) -> Consent {
    let mut consent = Consent::default();
    consent.set_blocked(player, true);
    consent
}

#[test]
fn rules_about_people_elsewhere_change_no_byte() {
    let mut consent = blocking(PlayerId(77));
    consent.set_partner(PlayerId(78), Some(Parts::ALL));
    for after in [0, 60] {
        assert!(overheard(&consent, after, GUEST) == overheard(&Consent::default(), after, GUEST));
    }
}

#[test]
fn to_everyone_else_a_block_is_a_rule_that_allows_nothing() {
    let mut forbidding = Consent::default();
    forbidding.set_partner(FOLLOW, Some(Parts::NONE));
    let heard = overheard(&blocking(FOLLOW), 60, GUEST);
    assert!(heard == overheard(&forbidding, 60, GUEST));
    assert!(heard != overheard(&Consent::default(), 60, GUEST));
}

#[test]
fn a_blocked_player_is_sent_no_pose_and_no_avatar() {
    let hash = *offer(b"an avatar").hash();
    let has_avatar = |packet: &Vec<u8>| packet.windows(hash.len()).any(|bytes| bytes == hash);
    let has_pose = |packet: &Vec<u8>| net::pose_part(packet).is_some();
    let [blocked, other] = [FOLLOW, GUEST].map(|id| overheard(&blocking(FOLLOW), 0, id));
    assert!(other.iter().any(has_pose) && other.iter().any(has_avatar));
    assert!(!blocked.iter().any(has_pose) && !blocked.iter().any(has_avatar));
}

#[test]
fn blocking_cuts_both_ways_until_it_is_undone() {
    for topology in TOPOLOGIES {
        let mut floor = couple(topology, Link::with_latency(0.2));
        floor.join(GUEST, Vec3::X);
        floor.peer(LEAD).set_consent(blocking(FOLLOW));
        let file = offer(b"an avatar");
        for id in [LEAD, FOLLOW] {
            floor.peer(id).set_avatar(&Skeleton::mannequin(), Some(file.clone()));
        }
        floor.run(2.0);
        let offered = |player| net::Event::AvatarOffered { player, offer: file.clone() };
        for (viewer, other) in [(LEAD, FOLLOW), (FOLLOW, LEAD)] {
            assert!(!floor.happened(viewer, offered(other)));
            assert!(floor.peer(viewer).player(other).is_none());
            assert!(floor.peer(GUEST).player(other).is_some());
            floor.peer(viewer).answer_avatar(other, AvatarAnswer::Fetch);
        }
        floor.run(2.0);
        let is_file =
            |it: &(_, Event)| matches!(it.1, Event::Network(net::Event::AvatarArrived { .. }));
        assert!(!floor.events.iter().any(is_file));

        floor.peer(LEAD).set_consent(Consent::default());
        floor.run(2.0);
        for (viewer, other) in [(LEAD, FOLLOW), (FOLLOW, LEAD)] {
            assert!(floor.happened(viewer, offered(other)));
            assert!(floor.peer(viewer).player(other).is_some());
        }
    }
}

/// The lead, the follow and a guest, of whom the lead blocks the follow.
fn three_with_a_block() -> Floor {
    let mut floor = couple(Topology::Mesh, Link::with_latency(0.05));
    floor.join(GUEST, Vec3::X);
    floor.peer(LEAD).set_consent(blocking(FOLLOW));
    floor.run(1.0);
    floor
}

fn rung() -> Object {
    let mut rung = Object::fixed(Shape::sphere(0.02).unwrap());
    rung.climbable = true;
    rung
}

#[test]
fn a_blocked_player_is_not_sent_the_path_of_a_prop() {
    let mut floor = three_with_a_block();
    let prop = floor.peer(LEAD).objects_mut().spawn(rung(), Isometry::IDENTITY).unwrap();
    for step in 1..=100_u8 {
        let motion = Motion::at(Isometry::at(Vec3::Y * 0.01 * f32::from(step)));
        floor.peer(LEAD).objects_mut().set_motion(prop, motion).unwrap();
        floor.run(0.02);
    }
    let [blocked, other] =
        [FOLLOW, GUEST].map(|id| floor.peer(id).objects().get(prop).unwrap().pose().position.y);
    assert!(blocked < 0.05 && other > 0.8, "{blocked} and {other} m");
}

#[test]
fn a_blocked_players_object_takes_no_hand_and_nobodys_object_carries_a_climber_off() {
    let mut floor = three_with_a_block();
    floor.dancer(LEAD).hands = [HandInput::OPEN; 2];
    let mut take_rung_of = |spawner| {
        let rung = floor.peer(spawner).objects_mut().spawn(rung(), Isometry::at(Vec3::Y)).unwrap();
        floor.dancer(LEAD).hands[Side::Left] = HandInput::OPEN;
        floor.run(0.5);
        floor.dancer(LEAD).hands[Side::Left] = HandInput::holding(Target::Object(rung));
        floor.run(0.1);
        (rung, floor.peer(LEAD).climb())
    };
    assert_eq!(take_rung_of(FOLLOW).1, None);
    let (rung, _) = take_rung_of(GUEST);
    let far_up = Motion::at(Isometry::at(Vec3::Y * 50.0));
    floor.peer(GUEST).objects_mut().set_motion(rung, far_up).unwrap();
    floor.run(1.0);
    assert!(floor.peer(LEAD).objects().get(rung).unwrap().pose().position.y > 49.0);
    let shift = floor.peer(LEAD).climb().unwrap();
    assert!(shift.y.abs() < 1.5, "{shift}");
}

#[test]
fn shaking_off_and_revoking_overtake_bulk_data() {
    let endings: [fn(&mut Peer); 2] = [Peer::shake_off, |peer| peer.set_consent(Consent::none())];
    for topology in [Topology::Mesh, Topology::Relayed] {
        for end in endings {
            let mut floor = couple(topology, rough(0.2, 0.0, 0.1));
            let lead = floor.peer(LEAD);
            while lead.send(None, Delivery::Reliable, &[0; limits::RELIABLE_MESSAGE]).is_ok() {}
            floor.run(0.5);
            end(floor.peer(LEAD));
            floor.run(0.4);
            assert!(!floor.shows_hold(FOLLOW, FOLLOW), "{topology:?}");
        }
    }
}
