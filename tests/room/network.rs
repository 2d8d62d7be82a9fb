//! Joining, leaving, outages, and what applications share.

use glam::Vec3;
use handfast::ik::Skeleton;
use handfast::interaction::{Consent, Parts};
use handfast::net::{
    self, AvatarAnswer, AvatarOffer, AvatarRefusal, AvatarRights, Error, Topology, limits,
};
use handfast::scene::Scene;
use handfast::sim::Link;
use handfast::{Delivery, Event, Magnet, PlayerId, Settings};

use crate::floor::{Floor, TOPOLOGIES, rough};

pub const LEAD: PlayerId = PlayerId(0);
pub const FOLLOW: PlayerId = PlayerId(1);
pub const GUEST: PlayerId = PlayerId(2);

/// A couple who have been holding hands for a while.
pub fn couple(topology: Topology, link: Link) -> Floor {
    let mut floor = Floor::new(topology, link).with_couples(1, 0.0);
    floor.run(5.0);
    assert!(floor.shows_hold(LEAD, FOLLOW) && floor.shows_hold(FOLLOW, LEAD));
    floor
}

fn file(size: usize, seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

pub fn offer(file: &[u8]) -> AvatarOffer {
    AvatarOffer::file(file, AvatarRights::Redistributable).unwrap()
}

#[test]
fn the_poses_that_are_sent_do_not_depend_on_magnetization() {
    let record = |magnet| {
        let mut settings = Settings::default();
        settings.interaction.magnet = magnet;
        let mut actors = Scene::demo().actors().to_vec();
        let mut peers = [0, 1].map(|at| actors[at].peer(PlayerId(at as u64), settings.clone()));
        peers[0].connected(FOLLOW);
        peers[1].connected(LEAD);
        let (mut sent, mut shown) = (Vec::new(), Vec::new());
        for now in (0..900).map(|frame| f64::from(frame) / 90.0) {
            for at in [0, 1] {
                let [peer, other] = peers.get_disjoint_mut([at, 1 - at]).unwrap();
                let (from, input) = (peer.id(), actors[at].input(now, peer));
                peer.step(now, &input);
                shown.push(peer.player(from).unwrap().shown.clone());
                for packet in peer.outgoing() {
                    sent.extend(net::pose_part(packet.bytes).map(<[u8]>::to_vec));
                    other.receive(now, from, packet.bytes);
                }
            }
        }
        (sent, shown)
    };
    let [on, off] = [Magnet::On, Magnet::Off].map(record);
    assert!(on.0.len() > 400 && on.0 == off.0);
    assert!(on.1 != off.1);
}

#[test]
fn a_late_joiner_gets_everything() {
    for topology in TOPOLOGIES {
        let mut floor = couple(topology, rough(0.2, 0.02, 0.05));
        let (consent, offer) = (Consent::new(Parts::ALL), offer(b"an avatar"));
        let lead = floor.peer(LEAD);
        lead.set_name("Ada");
        lead.set_consent(consent);
        lead.set_avatar(&Skeleton::mannequin(), Some(offer.clone()));
        lead.set_state("song", Some(b"salsa")).unwrap();
        floor.run(30.0);

        floor.join(GUEST, Vec3::X * 3.0);
        floor.room.set_clock(GUEST, 1e5, 1.0);
        floor.run(4.0);
        assert!(floor.shows_hold(GUEST, LEAD) && floor.shows_hold(GUEST, FOLLOW));
        assert!(floor.happened(GUEST, Event::Joined(FOLLOW)));
        assert!(floor.happened(FOLLOW, Event::Joined(GUEST)));
        assert!(floor.happened(GUEST, net::Event::AvatarOffered { player: LEAD, offer }));
        assert!(floor.happened(GUEST, net::Event::StateChanged("song".into())));
        let room_time = floor.peer(LEAD).room_time();
        let guest = floor.peer(GUEST);
        let lead = guest.remote(LEAD).unwrap();
        assert_eq!((&lead.profile().name[..], lead.permissions().anyone), ("Ada", Parts::ALL));
        assert_eq!(guest.state("song"), Some(&b"salsa"[..]));
        assert!((guest.room_time() - room_time).abs() < 0.05 && room_time > 38.0);
    }
}

#[test]
fn the_room_with_its_state_and_clock_outlives_its_first_players() {
    for topology in TOPOLOGIES {
        let mut floor = couple(topology, Link::with_latency(0.1));
        floor.peer(LEAD).set_state("song", Some(b"salsa")).unwrap();
        floor.run(1.0);
        floor.peer(LEAD).leave();
        floor.run(0.3);
        assert!(floor.happened(FOLLOW, Event::Left(LEAD)) && !floor.shows_hold(FOLLOW, FOLLOW));

        floor.join(GUEST, Vec3::X);
        floor.run(3.0);
        floor.room.leave(FOLLOW);
        floor.run(1.0);
        let now = floor.now;
        let guest = floor.peer(GUEST);
        assert_eq!((guest.remotes().count(), guest.state("song")), (0, Some(&b"salsa"[..])));
        assert!((guest.room_time() - now).abs() < 0.05);
    }
}

#[test]
fn room_clocks_agree_and_run_steadily_though_the_players_clocks_drift() {
    for topology in TOPOLOGIES {
        let mut floor = Floor::new(topology, rough(0.3, 0.03, 0.1)).with_couples(2, 20.0);
        floor.rate = 10.0;
        for (id, rate) in (0..).zip([1.0, 1.001, 0.999, 1.0005]) {
            floor.room.set_clock(PlayerId(id), 1e6 * id as f64, rate);
        }
        floor.run(15.0);
        let times = |floor: &Floor| floor.room.peers().map(|p| p.room_time()).collect::<Vec<_>>();
        for _ in 0..2000 {
            let before = times(&floor);
            floor.run(0.1);
            let after = times(&floor);
            assert!(after.iter().zip(before).all(|(to, from)| (to - from - 0.1).abs() < 0.011));
            assert!(after.iter().all(|time| (time - after[0]).abs() < 0.08), "{after:?}");
        }
    }
}

#[test]
fn a_silent_player_is_flagged_then_loses_their_holds_then_has_left() {
    for topology in TOPOLOGIES {
        let mut floor = couple(topology, Link::default());
        floor.room.crash(FOLLOW);
        floor.run(0.45);
        assert!(!floor.peer(LEAD).remote(FOLLOW).unwrap().is_silent());
        floor.run(0.1);
        assert!(floor.happened(LEAD, net::Event::FellSilent(FOLLOW)));
        floor.run(1.35);
        assert!(floor.shows_hold(LEAD, FOLLOW) && floor.shows_hold(LEAD, LEAD));
        floor.run(0.15);
        assert!(!floor.shows_hold(LEAD, FOLLOW) && !floor.shows_hold(LEAD, LEAD));
        floor.run(13.5);
        assert!(floor.happened(LEAD, Event::Left(FOLLOW)));
    }
}

#[test]
fn a_distant_player_is_given_five_of_their_slow_packets() {
    for topology in TOPOLOGIES {
        let mut floor = Floor::new(topology, Link::default());
        floor.join(LEAD, Vec3::ZERO);
        floor.join(GUEST, Vec3::X * 100.0);
        floor.run(5.0);
        assert!(!floor.happened(LEAD, net::Event::FellSilent(GUEST)));
        floor.room.crash(GUEST);
        floor.run(1.25);
        assert!(!floor.happened(LEAD, net::Event::FellSilent(GUEST)));
        floor.run(0.5);
        assert!(floor.happened(LEAD, net::Event::FellSilent(GUEST)));
    }
}

#[test]
fn a_couple_holds_hands_again_soon_after_an_outage_of_any_length() {
    for topology in TOPOLOGIES {
        for outage in [1.0, 3.0, 10.0, 14.9, 15.1, 16.0, 40.0] {
            let mut floor = couple(topology, Link::with_latency(0.5));
            floor.room.partition(&[LEAD]);
            floor.peer(LEAD).set_state("song", Some(b"salsa")).unwrap();
            floor.run(outage);
            floor.room.partition(&[]);
            // Each reaches for the other again once they see them.
            for _ in 0..50 {
                for (id, partner) in [(LEAD, FOLLOW), (FOLLOW, LEAD)] {
                    floor.dancer(id).hands = Default::default();
                    if floor.peer(id).player(partner).is_some() {
                        floor.dancer(id).hold_partner(id);
                    }
                }
                floor.run(0.1);
            }
            let is_whole = floor.shows_hold(LEAD, FOLLOW) && floor.shows_hold(FOLLOW, LEAD);
            assert!(is_whole, "{topology:?} after {outage} s");
            assert!(floor.peer(FOLLOW).state("song").is_some(), "{topology:?} after {outage} s");
        }
    }
}

#[test]
fn reliable_messages_come_once_and_in_order_and_unreliable_ones_at_most_once() {
    for topology in TOPOLOGIES {
        let mut floor = couple(topology, rough(0.1, 0.05, 0.2));
        floor.join(GUEST, Vec3::X);
        floor.run(5.0);
        let long = |number: u8| file(1 + usize::from(number).pow(2), number.into());
        for number in 0..100 {
            floor.peer(LEAD).send(Some(FOLLOW), Delivery::Reliable, &long(number)).unwrap();
            floor.peer(GUEST).send(None, Delivery::Unreliable, &[number]).unwrap();
            floor.run(0.1);
        }
        // What the transport loses in a break is sent again.
        floor.room.partition(&[LEAD]);
        floor.peer(LEAD).send(Some(FOLLOW), Delivery::Reliable, &long(255)).unwrap();
        floor.run(4.0);
        floor.room.partition(&[]);
        floor.run(15.0);

        let (reliable, unreliable): (Vec<_>, Vec<_>) =
            floor.peer(FOLLOW).messages().partition(|(from, _)| *from == LEAD);
        assert!(reliable.iter().map(|message| message.1).eq((0..100).chain([255]).map(long)));
        assert!((65..95).contains(&unreliable.len()), "{}", unreliable.len());
        assert!(unreliable.is_sorted_by(|a, b| a.1 < b.1));
        assert_eq!(floor.peer(GUEST).messages().count(), 0);
    }
}

#[test]
fn what_is_over_a_limit_is_refused() {
    let mut floor = couple(Topology::Mesh, Link::default());
    let lead = floor.peer(LEAD);
    let bytes = vec![0; limits::RELIABLE_MESSAGE + 1];
    let error = lead.send(None, Delivery::Reliable, &bytes).unwrap_err();
    assert_eq!(error.to_string(), "a reliable message has 65537 bytes, and may have 65536");
    assert!(lead.send(None, Delivery::Unreliable, &bytes[..901]).is_err());
    assert_eq!(lead.send(Some(GUEST), Delivery::Reliable, b""), Err(Error::Absent(GUEST)));
    let error = (0..100).find_map(|_| lead.send(None, Delivery::Reliable, &bytes[1..]).err());
    assert_eq!(error, Some(Error::Backlog(FOLLOW)));
    let value = Some(&bytes[..limits::STATE_VALUE]);
    let error = (0..100).find_map(|key| lead.set_state(&key.to_string(), value).err());
    assert_eq!(error, Some(Error::StateFull));
}

#[test]
fn an_avatar_travels_whole_without_disturbing_poses_and_can_be_changed() {
    for topology in TOPOLOGIES {
        let mut floor = couple(topology, Link::with_latency(0.2));
        let rights = [AvatarRights::Redistributable, AvatarRights::ConfirmedByWearer];
        for (seed, rights) in (0..).zip(rights) {
            let (file, skeleton) =
                (file(1 << 20, seed), Skeleton::mannequin().scaled(0.9).unwrap());
            floor
                .peer(LEAD)
                .set_avatar(&skeleton, Some(AvatarOffer::file(&file[..], rights).unwrap()));
            floor.run(0.5);
            assert_eq!(floor.peer(FOLLOW).player(LEAD).unwrap().skeleton, &skeleton);

            floor.peer(FOLLOW).answer_avatar(LEAD, AvatarAnswer::Fetch);
            floor.run(7.0);
            let lead = floor.peer(FOLLOW).remote(LEAD).unwrap();
            assert!((0.2..0.6).contains(&lead.avatar_progress().unwrap()));
            assert!(lead.delay() < 0.28 && lead.statistics().loss == 0.0);

            floor.run(6.0);
            let arrived = floor.events.iter().find_map(|event| match event {
                (_, Event::Network(net::Event::AvatarArrived { offer, bytes, .. })) => {
                    Some((offer.may_be_stored(), &bytes[..]))
                }
                _ => None,
            });
            assert!(arrived == Some((rights == AvatarRights::Redistributable, &file)));
            assert!(floor.happened(LEAD, net::Event::AvatarShown(FOLLOW)));
        }
    }
}

#[test]
fn the_wearer_is_told_of_an_avatar_over_the_limit_and_none_of_it_travels() {
    let mut floor = Floor::new(Topology::Mesh, Link::default());
    floor.settings.network.avatar_limit = 99_999;
    let mut floor = floor.with_couples(1, 0.0);
    floor.peer(LEAD).set_avatar(&Skeleton::mannequin(), Some(offer(&file(100_000, 0))));
    floor.run(0.5);
    let reason = AvatarRefusal::TooLarge { limit: 99_999 };
    assert!(floor.happened(LEAD, net::Event::AvatarRefused { player: FOLLOW, reason }));
    floor.peer(FOLLOW).answer_avatar(LEAD, AvatarAnswer::Fetch);
    floor.run(2.0);
    assert!(floor.peer(LEAD).traffic().bytes_sent < 10_000);
}

#[test]
fn an_application_can_resolve_avatars_by_name() {
    let mut floor = couple(Topology::Mesh, Link::default());
    floor
        .peer(LEAD)
        .set_avatar(&Skeleton::mannequin(), Some(AvatarOffer::named("store/42").unwrap()));
    floor.run(0.1);
    let follow = floor.peer(FOLLOW);
    let worn = follow.remote(LEAD).unwrap().profile().avatar.as_ref();
    assert_eq!(worn.and_then(AvatarOffer::name), Some("store/42"));
    follow.answer_avatar(LEAD, AvatarAnswer::Have);
    floor.run(0.1);
    assert!(floor.happened(LEAD, net::Event::AvatarShown(FOLLOW)));
}
