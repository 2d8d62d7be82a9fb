//! What still works between players of a relayed room who have had no reason to greet each other.

use glam::Vec3;
use handfast::ik::{Bone, Side, Skeleton};
use handfast::interaction::{Consent, Parts};
use handfast::net::{self, Topology};
use handfast::sim::Link;
use handfast::{Delivery, HandInput, PlayerId, Target};

use crate::floor::Floor;
use crate::network::offer;

/// Both lead a couple, 20 m apart. The three lowest ids keep the time, and are greeted by all.
const ADA: PlayerId = PlayerId(4);
const BEN: PlayerId = PlayerId(6);

/// Four couples, who each greet only their partner, and listen to no other far stream.
fn floor(before: impl FnOnce(&mut Floor)) -> Floor {
    let mut floor = Floor::new(Topology::Relayed, Link::with_latency(0.2));
    (floor.settings.network.acquaintances, floor.settings.network.download_budget) = (1, 0);
    floor.rate = 30.0;
    let mut floor = floor.with_couples(4, 20.0);
    before(&mut floor);
    floor.run(7.0);
    floor
}

fn is_stranger(floor: &mut Floor) -> bool {
    floor.peer(ADA).remote(BEN).unwrap().is_stranger()
}

#[test]
fn a_stranger_has_a_name_a_size_and_holds_and_gets_an_avatar_when_met() {
    let giant = Skeleton::mannequin().scaled(1.5).unwrap();
    let mut floor = floor(|floor| {
        floor.peer(BEN).set_name("Ben");
        floor.peer(BEN).set_avatar(&giant, Some(offer(b"an avatar")));
    });
    assert!(is_stranger(&mut floor) && floor.shows_hold(ADA, BEN));
    let seen = floor.peer(ADA).remote(BEN).unwrap().profile().clone();
    assert_eq!((&seen.name[..], seen.avatar), ("Ben", None));
    assert!(seen.skeleton.rest(Bone::Hips).distance(giant.rest(Bone::Hips)) < 0.01);

    floor.peer(BEN).set_name("Benedict");
    floor.peer(BEN).set_recording(true);
    floor.peer(BEN).set_consent(Consent::none());
    floor.run(2.5);
    assert!(is_stranger(&mut floor) && floor.happened(ADA, net::Event::ProfileChanged(BEN)));
    let seen = floor.peer(ADA).remote(BEN).unwrap().profile().clone();
    assert_eq!((&seen.name[..], seen.recording), ("Benedict", true));
    assert!(!floor.shows_hold(ADA, PlayerId(BEN.0 + 1)));

    floor.peer(ADA).attend_to(BEN);
    floor.run(1.0);
    assert!(
        floor.happened(ADA, net::Event::AvatarOffered { player: BEN, offer: offer(b"an avatar") })
    );
    assert!(
        !floor.happened(ADA, net::Event::Left(BEN))
            && !floor.happened(ADA, net::Event::Joined(BEN))
    );
    assert_eq!(floor.peer(ADA).player(BEN).unwrap().skeleton, &giant);
}

#[test]
fn messages_and_state_reach_strangers() {
    for (to, delivery, greets) in [
        (None, Delivery::Unreliable, false),
        (Some(BEN), Delivery::Unreliable, true),
        (None, Delivery::Reliable, true),
        (Some(BEN), Delivery::Reliable, true),
    ] {
        let mut floor = floor(|_| ());
        floor.peer(ADA).send(to, delivery, b"hello").unwrap();
        floor.run(1.0);
        assert!(floor.peer(BEN).messages().eq([(ADA, &b"hello"[..])]), "{to:?} {delivery:?}");
        assert_eq!(is_stranger(&mut floor), !greets);
    }
    let mut floor = floor(|_| ());
    floor.peer(ADA).set_state("song", Some(b"salsa")).unwrap();
    floor.run(1.0);
    assert!(floor.room.peers().all(|peer| peer.state("song") == Some(b"salsa")));
}

#[test]
fn a_hand_takes_a_stranger_whom_it_names() {
    let mut floor = floor(|_| ());
    let target = Target::hand(BEN, Side::Right);
    floor.dancer(ADA).hands[Side::Right] = HandInput::holding(target);
    floor.run(1.8);
    for viewer in [ADA, BEN] {
        assert_eq!(floor.peer(viewer).player(ADA).unwrap().holds[Side::Right].held(), Some(target));
    }
    assert_eq!(floor.peer(BEN).remote(ADA).unwrap().statistics().pose_rate, 30.0);
}

#[test]
fn a_stranger_who_has_blocked_us_is_never_shown_whoever_comes_first() {
    let mut consent = Consent::default();
    consent.set_blocked(ADA, true);
    for latecomer in [ADA, BEN] {
        let mut floor = floor(|floor| {
            floor.room.crash(latecomer);
            floor.room.peer_mut(BEN).into_iter().for_each(|ben| ben.set_consent(consent.clone()));
        });
        floor.join(latecomer, floor.dancers[&latecomer].place);
        floor.peer(BEN).set_consent(consent.clone());
        for _ in 0..420 {
            floor.run(0.0);
            assert!(floor.peer(ADA).player(BEN).is_none(), "{latecomer} at {}", floor.now);
        }
        assert!(floor.peer(PlayerId(ADA.0 + 1)).player(BEN).is_some());
    }
}

#[test]
fn a_stranger_who_leaves_goes_and_one_who_starts_again_returns() {
    let mut floor = floor(|_| ());
    floor.peer(BEN).leave();
    floor.run(0.3);
    assert!(floor.happened(ADA, net::Event::Left(BEN)));
    floor.settings.network.acquaintances = 0;
    for place in [Vec3::Z * 40.0, Vec3::Z * 60.0] {
        floor.room.crash(BEN);
        // A beacon cannot tell these runs apart.
        floor.settings.network.run = floor.settings.network.run.map(|run| run + 255);
        floor.join(BEN, place);
        floor.run(13.0);
        assert!(floor.happened(ADA, net::Event::Joined(BEN)) && is_stranger(&mut floor));
        assert!(
            floor.peer(ADA).player(BEN).unwrap().base[Bone::Hips].position.distance(place) < 2.0
        );
    }
    floor.room.crash(BEN);
    floor.run(43.0);
    assert!(floor.happened(ADA, net::Event::Left(BEN)));
}

#[test]
fn a_block_outlives_an_outage_that_only_one_end_takes_for_leaving() {
    let mut consent = Consent::default();
    consent.set_blocked(ADA, true);
    let mut floor = floor(|floor| {
        floor.peer(BEN).set_consent(consent);
        floor.room.crash(ADA);
        // Ada has far streams, and so expects packets more often than Ben does.
        floor.settings.network.download_budget = 2_000_000;
        floor.join(ADA, floor.dancers[&ADA].place);
    });
    floor.room.partition(&[ADA]);
    floor.run(20.0);
    assert!(
        floor.happened(ADA, net::Event::Left(BEN)) && !floor.happened(BEN, net::Event::Left(ADA))
    );
    floor.room.partition(&[]);
    for _ in 0..420 {
        floor.run(0.0);
        assert!(floor.peer(ADA).player(BEN).is_none(), "at {}", floor.now);
    }
    floor.peer(BEN).send(Some(ADA), Delivery::Reliable, b"hello").unwrap();
    floor.run(1.0);
    assert_eq!(floor.peer(ADA).messages().count(), 1);
}

#[test]
fn long_permissions_allow_nothing_until_a_greeting_and_provoke_none() {
    let mut consent = Consent::default();
    (0..6).for_each(|id| consent.set_partner(PlayerId(id), Some(Parts::ALL)));
    let mut floor = floor(|floor| floor.peer(BEN).set_consent(consent));
    floor.run(3.0);
    let holder = PlayerId(BEN.0 + 1);
    assert!(
        is_stranger(&mut floor) && floor.shows_hold(BEN, holder) && !floor.shows_hold(ADA, holder)
    );
    floor.peer(ADA).attend_to(BEN);
    floor.run(1.0);
    assert_eq!(floor.peer(ADA).remote(BEN).unwrap().permissions().parts(ADA), Parts::ALL);
    floor.dancer(ADA).hands[Side::Right] = HandInput::holding(Target::Body(BEN, Bone::Head));
    floor.run(1.0);
    assert!(floor.peer(ADA).player(ADA).unwrap().holds[Side::Right].held().is_some());
}
