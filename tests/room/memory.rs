//! What a peer allocates: in a frame, for a player, and over a long day.

use allocation_counter::{measure, opt_out};
use glam::Vec3;
use handfast::ik::{Bone, Trackers};
use handfast::net::Topology;
use handfast::sim::Link;
use handfast::{Body, Delivery, Input, Peer, PlayerId, Recipient};

use crate::floor::{Dancer, Floor, TOPOLOGIES, gap_in_reach, rough};

/// Couples with no network between them, so that all that is allocated is the peers' own.
struct Bare {
    peers: Vec<Peer>,
    now: f64,
}

impl Bare {
    fn new(topology: Topology, players: u64) -> Self {
        let mut floor = Floor::new(topology, Link::default());
        let mut peers: Vec<_> = (0..players).map(|id| floor.peer_for(PlayerId(id))).collect();
        peers.iter_mut().for_each(|peer| (0..players).for_each(|id| peer.connected(PlayerId(id))));
        Self { peers, now: 0.0 }
    }

    /// Leads are solved from trackers, and every hand takes hold and lets go now and then.
    fn input(&self, id: PlayerId) -> Input {
        let mut dancer = Dancer { place: Vec3::X * (id.0 / 2) as f32 * 1.5, ..Dancer::default() };
        if (self.now + 0.1 * id.0 as f64) % 4.0 < 3.0 {
            dancer.hold_partner(id);
        }
        let mut input = dancer.input(id, self.now);
        if let (Body::Pose(pose), 0) = (&input.body, id.0 % 2) {
            input.body = Body::Trackers(Trackers::on(pose, 6));
        }
        input
    }

    fn run(&mut self, seconds: u32) {
        for _ in 0..seconds * 45 {
            self.now += 1.0 / 45.0;
            (0..self.peers.len()).for_each(|sender| self.step(sender));
        }
    }

    fn step(&mut self, sender: usize) {
        let from = PlayerId(sender as u64);
        let input = self.input(from);
        let (before, rest) = self.peers.split_at_mut(sender);
        let (peer, after) = rest.split_first_mut().unwrap();
        peer.send(None, Delivery::Unreliable, b"a word").unwrap();
        peer.step(self.now, &input);
        peer.messages().for_each(drop);
        peer.subscriptions().for_each(drop);
        for packet in peer.outgoing() {
            for other in before.iter_mut().chain(&mut *after) {
                if !matches!(packet.to, Recipient::Player(to) if to != other.id()) {
                    other.receive(self.now, from, packet.bytes);
                }
            }
        }
    }
}

#[test]
fn a_frame_allocates_nothing() {
    for topology in TOPOLOGIES {
        let mut room = Bare::new(topology, 6);
        room.run(17);
        assert_eq!(measure(|| room.run(16)).count_total, 0, "{topology:?}");
        assert!(room.peers.iter().all(|peer| peer.shown().count() == 6));
        assert!(room.peers.iter().all(|peer| peer.traffic().hold_changes > 10));
    }
}

#[test]
fn a_remote_player_takes_under_64_kb() {
    Bare::new(Topology::Mesh, 1).run(1);
    // Lists grow by doubling, so they are at their emptiest just past a power of two.
    let [few, many] = [2, 18].map(|players| {
        let bytes = measure(|| {
            let mut room = Bare::new(Topology::Mesh, players);
            room.run(5);
            assert!(room.peers.iter().all(|peer| peer.shown().count() as u64 == players));
            opt_out(|| drop(room));
        });
        bytes.bytes_current / players as i64
    });
    println!("{} bytes for each remote player, and {few} for a peer with one", (many - few) / 16);
    assert!((many - few) / 16 <= 64_000);
}

/// Over half a minute: the worst error of a played wrist in metres, and the played pose's worst age.
fn precision(floor: &mut Floor) -> (f32, f64) {
    let (lead, follow) = (PlayerId(0), PlayerId(1));
    let (mut error, mut age) = (0.0_f32, 0.0_f64);
    for _ in 0..960 {
        floor.run(0.0);
        let (viewer, dancer) = (floor.room.peer(follow).unwrap(), &floor.dancers[&lead]);
        let remote = viewer.remote(lead).unwrap();
        let played = remote.time().unwrap();
        let frame = (played * 90.0).floor();
        let [from, to] = [frame, frame + 1.0].map(|at| match dancer.input(lead, at / 90.0).body {
            Body::Pose(pose) => pose[Bone::LeftHand].position,
            _ => unreachable!(),
        });
        let seen = remote.pose().unwrap()[Bone::LeftHand].position - dancer.place;
        error = error.max(seen.distance(from.lerp(to, (played * 90.0 - frame) as f32)));
        age = age.max(floor.now - played);
        assert!(gap_in_reach(viewer, lead).is_none_or(|gap| gap < 0.01));
    }
    (error, age)
}

#[test]
#[ignore = "slow"]
fn eight_hours_a_kilometre_from_the_origin_cost_no_memory_and_no_precision() {
    let mut floor = Floor::new(Topology::Mesh, rough(0.2, 0.01, 0.0)).with_couples(1, 0.0);
    floor.rate = 30.0;
    floor.room.set_clock(PlayerId(1), 1.7e9, 1.0001);
    floor.dancers.values_mut().for_each(|dancer| dancer.place = Vec3::new(800.0, 0.0, -600.0));
    let minutes = |floor: &mut Floor, count: u32| {
        for minute in 0..count {
            let lead = floor.peer(PlayerId(0));
            lead.set_state("minute", Some(&minute.to_le_bytes())).unwrap();
            lead.send(None, Delivery::Reliable, b"another minute").unwrap();
            floor.dancer(PlayerId(0)).hands = Default::default();
            floor.run(1.0);
            floor.dancer(PlayerId(0)).hold_partner(PlayerId(0));
            floor.run(59.0);
            assert_eq!(floor.peer(PlayerId(1)).messages().count(), 1);
        }
    };
    minutes(&mut floor, 2);
    let first = precision(&mut floor);
    let grown = measure(|| minutes(&mut floor, 8 * 60)).bytes_current;
    let last = precision(&mut floor);
    println!("error and age: {first:?} at first, {last:?} at last; {grown} bytes more");
    // The packets that happen to be on their way count too.
    assert!(grown < 2048);
    assert!(last.0 < 0.01 && last.0 < first.0 + 0.002 && (last.1 - first.1).abs() < 0.02);
    let [lead, follow] = [0, 1].map(|id| floor.peer(PlayerId(id)).room_time());
    assert!((lead - follow).abs() < 0.03 && (lead - floor.now).abs() < 0.5);
}

/// A scene of a thousand has a million of them, if all have something to tell each other.
#[test]
fn a_player_who_is_greeted_and_not_shown_takes_under_3_kb() {
    Bare::new(Topology::Mesh, 1).run(1);
    let [few, many] = [2, 65].map(|players| {
        let bytes = measure(|| {
            let mut floor = Floor::new(Topology::Relayed, Link::default());
            (floor.settings.network.shows_crowd, floor.rate) = (false, 30.0);
            floor.settings.network.download_budget = 0;
            (0..players).for_each(|id| floor.join(PlayerId(id), Vec3::X * 10.0 * id as f32));
            floor.run(2.0);
            assert!(floor.room.peers().all(|peer| peer.remotes().count() as u64 == players - 1));
            let peer = floor.room.crash(PlayerId(0));
            drop(floor);
            opt_out(|| drop(peer));
        });
        bytes.bytes_current
    });
    println!("{} bytes for each player who is not shown", (many - few) / 63);
    assert!((many - few) / 63 <= 3000);
}
