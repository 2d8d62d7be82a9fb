//! Rates by distance, and the budgets of full rooms.

use glam::Vec3;
use handfast::net::{Topology, Traffic, limits};
use handfast::sim::Link;
use handfast::{Peer, PlayerId};

use crate::floor::{Floor, TOPOLOGIES, gap_in_reach};

/// Bits a second on the wire, up and down, of whoever has the most while `run` runs.
fn busiest(floor: &mut Floor, run: impl FnOnce(&mut Floor)) -> [f64; 2] {
    let bits = |traffic: Traffic| {
        let up = (traffic.bytes_sent, traffic.packets_sent);
        [up, (traffic.bytes_received, traffic.packets_received)]
            .map(|(bytes, packets)| 8 * (bytes + packets * limits::PACKET_OVERHEAD as u64))
    };
    let totals = |floor: &Floor| floor.room.peers().map(Peer::traffic).map(bits).collect();
    let (start, before): (_, Vec<_>) = (floor.now, totals(floor));
    run(floor);
    let after: Vec<_> = totals(floor);
    [0, 1].map(|way| {
        let most = after.iter().zip(&before).map(|(after, before)| after[way] - before[way]).max();
        most.unwrap() as f64 / (floor.now - start)
    })
}

/// The packets a second that a follow gets from a lead, and their mean payload bytes.
fn stream(topology: Topology, distance: f32, holds: bool) -> (f64, f64) {
    let (lead, follow) = (PlayerId(0), PlayerId(1));
    let mut floor = Floor::new(topology, Link::with_latency(0.1));
    floor.join(lead, Vec3::ZERO);
    floor.join(follow, Vec3::X * distance);
    if holds {
        floor.dancer(follow).hold_partner(follow);
    }
    floor.run(3.0);
    let before = floor.peer(follow).traffic();
    floor.run(10.0);
    let after = floor.peer(follow).traffic();
    let packets = (after.packets_received - before.packets_received) as f64;
    (packets / 10.0, (after.bytes_received - before.bytes_received) as f64 / packets)
}

#[test]
fn rate_and_detail_fall_with_distance_but_not_for_someone_who_is_held() {
    let streams =
        [2.0, 11.0, 16.0, 25.0, 100.0].map(|metres| stream(Topology::Mesh, metres, false));
    println!("packets a second and their bytes: {streams:.1?}");
    for ((rate, _), expected) in streams.into_iter().zip([30.0, 15.0, 10.0, 5.0, 3.0]) {
        assert!((rate / expected - 1.0).abs() < 0.15, "{streams:?}");
    }
    assert!(streams[2].1 < 0.85 * streams[0].1, "{streams:?}");
    assert!(stream(Topology::Relayed, 100.0, false).0 < 5.0);
    for topology in TOPOLOGIES {
        assert!(stream(topology, 100.0, true).0 > 26.0, "{topology:?}");
    }
}

#[test]
fn a_full_mesh_keeps_to_the_upload_budget_however_tightly_it_stands() {
    for spacing in [0.0, 2.5] {
        let mut floor =
            Floor::new(Topology::Mesh, Link::with_latency(0.1)).with_couples(16, spacing);
        floor.rate = 30.0;
        let [joining, _] = busiest(&mut floor, |floor| floor.run(4.0));
        let [dancing, _] = busiest(&mut floor, |floor| floor.run(4.0));
        println!("{spacing} m apart: {joining:.0} bit/s up while joining, then {dancing:.0}");
        assert!(joining.max(dancing) <= 1e6);
        for peer in floor.room.peers() {
            let partner = peer.remote(PlayerId(peer.id().0 ^ 1)).unwrap();
            assert!(partner.delay() < 0.21, "{}", partner.delay());
            assert_eq!(peer.remotes().filter(|remote| !remote.is_silent()).count(), 31);
        }
    }
}

fn dance_on_a_grid(couples: u64) {
    let mut floor =
        Floor::new(Topology::Relayed, Link::with_latency(0.2)).with_couples(couples, 2.5);
    floor.rate = 30.0;
    let [_, joining] = busiest(&mut floor, |floor| {
        floor.run(1.5);
        let is_held = |peer: &Peer| floor.shows_hold(peer.id(), PlayerId(peer.id().0 ^ 1));
        assert!(floor.room.peers().all(is_held), "partners meet first");
        let sees_all = |peer: &Peer| {
            peer.players()
                .filter(|player| player.holds.iter().any(|hold| hold.held().is_some()))
                .count() as u64
                == 2 * couples
        };
        while !floor.room.peers().all(sees_all) {
            assert!(floor.now < 6.0, "not everyone has met");
            floor.run(0.2);
        }
        let is_fresh = |peer: &Peer| peer.remotes().all(|remote| remote.delay() < 0.8);
        assert!(couples > 20 || floor.room.peers().all(is_fresh), "a small room needs no trails");
        println!("{couples} couples who join at once see every hold after {:.1} s", floor.now);
        // Until all have counted the room, they leave some of the budget unspent.
        floor.run(6.5 - floor.now);
    });
    // Of one's own couple, and of every other.
    let mut gaps = [Vec::new(), Vec::new()];
    let [up, down] = busiest(&mut floor, |floor| {
        for _ in 0..20 {
            floor.run(0.1);
            for viewer in floor.room.peers() {
                for couple in 0..couples {
                    let gaps = &mut gaps[usize::from(viewer.id().0 / 2 != couple)];
                    gaps.extend(gap_in_reach(viewer, PlayerId(2 * couple)));
                }
            }
        }
    });
    let [own, others] = gaps.map(|mut gaps| {
        let rank = gaps.len() * 99 / 100;
        *gaps.select_nth_unstable_by(rank, f32::total_cmp).1 * 100.0
    });
    println!(
        "{couples} couples: {up:.0} bit/s up, {down:.0} down ({joining:.0} while joining); \
         gap p99 {own:.2} cm in one's own couple, {others:.2} in the others"
    );
    assert!(up <= 1e6 && down.max(joining) <= 2e6 && own.max(others) <= 1.0);
}

#[test]
fn a_relayed_room_holds_hands_within_its_budgets() {
    dance_on_a_grid(20);
}

#[test]
#[ignore = "slow"]
fn two_hundred_dancers_hold_hands_within_their_budgets() {
    dance_on_a_grid(100);
}

#[test]
fn a_scene_seats_its_visitors_only_while_they_are_there() {
    use handfast::scene::Scene;
    let visitor =
        |it: u8| format!("[[player]]\nname = 'v{it}'\nenters = {}\nleaves = {}\n", it, it + 1);
    let text = format!(
        "duration = 41\n[[player]]\nname = 'host'\n{}",
        String::from_iter((0..40).map(visitor))
    );
    let scene = Scene::parse("visitors.toml", &text).unwrap();
    let mut replay =
        handfast::sim::Replay::new(&scene, Link::with_latency(0.2), &Default::default());
    let mut frames = [0; 41];
    while replay.step().is_some() {
        assert!(replay.screens().count() <= 3);
        let host = replay.room().peer(PlayerId(0)).unwrap();
        assert_eq!(host.network_settings().topology, Topology::Mesh);
        host.players().for_each(|player| frames[player.id.0 as usize] += 1);
    }
    // Playback measures the line before it shows a body.
    assert!(frames[2..].iter().all(|seen| (70..100).contains(seen)), "{frames:?}");
}
