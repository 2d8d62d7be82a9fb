//! One peer's whole frame in a relayed room of couples, of whose hands half are held.

use std::collections::BTreeSet;
use std::hint::black_box;
use std::time::Duration;

use glam::Vec3;
use handfast::ik::Side;
use handfast::net::{Subscription, Topology};
use handfast::scene::{Actor, Scene};
use handfast::sim::FRAME_RATE;
use handfast::{HandInput, Input, Peer, PlayerId, Recipient, Settings, Target};

use crate::Ratios;
use crate::timing::{fastest, time};

/// Metres between couples.
const SPACING: f32 = 2.5;
/// Frames between two poses of a far stream.
const FAR: usize = 30;
/// Frames after which all regular work repeats: far streams, runs of poses, plans and pings.
const PERIOD: usize = 360;
/// How many periods are timed, after the one in which the players meet.
const PERIODS: usize = 8;
/// Both hands are joined in this part of the dance, which is played to and fro. In seconds.
const STEPS: (f64, f64) = (1.5, 4.5);

pub fn compare() -> Ratios {
    let [mut few, mut many] = [20, 200].map(Crowd::new);
    // A whole period is too long to go undisturbed, so each of its frames has its own best time.
    let mut best = [[f64::INFINITY; 2]; PERIOD];
    for frame in (0..PERIOD).cycle().take(PERIOD * PERIODS) {
        let times = fastest(1, [&mut || few.step(), &mut || many.step()]);
        best[frame] = [0, 1].map(|crowd| best[frame][crowd].min(times[crowd]));
    }
    let times = [0, 1].map(|crowd| best.iter().map(|frame| frame[crowd]).sum::<f64>());
    for (crowd, seconds) in [few, many].iter().zip(times) {
        crowd.check();
        let (players, near) = (crowd.peers.len(), crowd.near.len());
        let micros = seconds * 1e6 / PERIOD as f64;
        println!("  {players:3} players, {near} of them near: {micros:.0} µs a frame");
    }
    vec![("frame-200-over-20", times[1] / times[0])]
}

/// The first peer is the one that is timed. The others hear only it and their partners.
struct Crowd {
    peers: Vec<Peer>,
    actors: Vec<Actor>,
    /// Whose near streams the first peer listens to.
    near: BTreeSet<PlayerId>,
    frame: usize,
}

impl Crowd {
    fn new(players: usize) -> Self {
        let mut settings = Settings::default();
        settings.network.topology = Topology::Relayed;
        let actors = Scene::demo().actors().to_vec();
        let peer = |id: usize| actors[id % 2].peer(PlayerId(id as u64), settings.clone());
        let peers = (0..players).map(peer).collect();
        let mut crowd = Self { peers, actors, near: BTreeSet::new(), frame: 0 };
        (0..PERIOD).for_each(|_| _ = crowd.step());
        crowd.check();
        crowd
    }

    fn step(&mut self) -> Duration {
        self.frame += 1;
        let now = self.frame as f64 / FRAME_RATE;
        let mut arrived = Vec::new();
        for index in 1..self.peers.len() {
            // Players come one after another, so their far streams are not in step.
            if self.frame < index % FAR {
                continue;
            }
            let (from, input) = (PlayerId(index as u64), self.input(index, now));
            self.peers[index].step(now, &input);
            for (to, bytes) in packets(&mut self.peers[index]) {
                if index > 1 && reaches(to, index ^ 1, true) {
                    self.peers[index ^ 1].receive(now, from, &bytes);
                }
                if reaches(to, 0, self.near.contains(&from)) {
                    arrived.push((from, bytes));
                }
            }
        }

        let (input, mut sent) = (self.input(0, now), Vec::new());
        let viewer = &mut self.peers[0];
        let elapsed = time(|| {
            arrived.iter().for_each(|(from, bytes)| viewer.receive(now, *from, bytes));
            viewer.step(now, &input);
            viewer.shown().for_each(|shown| _ = black_box(shown));
            sent = packets(viewer);
        });

        for change in viewer.subscriptions() {
            match change {
                Subscription::Start(player) => self.near.insert(player),
                Subscription::Stop(player) => self.near.remove(&player),
            };
        }
        for (index, peer) in self.peers.iter_mut().enumerate().skip(1) {
            for (_, bytes) in sent.iter().filter(|(to, _)| reaches(*to, index, index == 1)) {
                peer.receive(now, PlayerId(0), bytes);
            }
        }
        elapsed
    }

    fn input(&mut self, index: usize, now: f64) -> Input {
        let (couple, part) = (index / 2, index % 2);
        let span = STEPS.1 - STEPS.0;
        let seconds = STEPS.0 + ((now + 0.37 * couple as f64) % (2.0 * span) - span).abs();
        let mut input = self.actors[part].input(seconds, &mut self.peers[index]);
        // The grid wraps around the first couple, who are thus in its middle.
        let row = (self.peers.len() as f32 / 2.0).sqrt().ceil() as usize;
        let [x, z] = [couple % row, couple / row].map(|at| ((at + row / 2) % row) as f32);
        input.origin.position = Vec3::new(x, 0.0, z) * SPACING;
        input.hands = Default::default();
        let target = Target::hand(PlayerId(index as u64 ^ 1), Side::BOTH[1 - part]);
        input.hands[part] = HandInput::holding(target);
        input
    }

    fn check(&self) {
        let holds = self.peers[0].players().flat_map(|player| player.holds);
        assert_eq!(holds.filter(|hold| hold.held().is_some()).count(), self.peers.len());
    }
}

fn packets(peer: &mut Peer) -> Vec<(Recipient, Vec<u8>)> {
    peer.outgoing().map(|packet| (packet.to, packet.bytes.to_vec())).collect()
}

fn reaches(to: Recipient, listener: usize, is_near: bool) -> bool {
    match to {
        Recipient::Player(player) => player.0 == listener as u64,
        Recipient::Near => is_near,
        Recipient::Far => true,
    }
}
