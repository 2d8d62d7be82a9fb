//! One peer's whole frame in a relayed room of couples, of whose hands half are held.

use std::hint::black_box;
use std::time::Duration;

use glam::Vec3;
use handfast::ik::Side;
use handfast::net::Topology;
use handfast::scene::{Actor, Scene};
use handfast::sim::{FRAME_RATE, Relay};
use handfast::{HandInput, Input, Magnet, Peer, PlayerId, Recipient, Settings, Target};

use crate::timing::{processor_time, quantile};
use crate::{Ratios, solvers};

const VIEWER: PlayerId = PlayerId(0);
/// Metres between couples.
const SPACING: f32 = 2.5;
/// Frames between two poses of a far stream.
const FAR: usize = 30;
/// Frames after which all regular work repeats: trails, runs of poses, plans and pings.
const PERIOD: usize = 1080;
/// How many frames are timed, after a period in which the players meet.
const FRAMES: usize = PERIOD;
/// Each crowd plays so many frames in a turn, so that its data stays in the caches as an application's would.
const TURN: usize = 30;
/// Both hands are joined in this part of the dance, which is played to and fro. In seconds.
const STEPS: (f64, f64) = (1.5, 4.5);

pub fn compare() -> Ratios {
    let (mut crowds, mut times) = ([20, 200, 1000].map(Crowd::new), [const { Vec::new() }; 3]);
    let (yardstick, mut arms) = (solvers::yardstick(), Vec::new());
    for _ in 0..FRAMES / TURN {
        for (crowd, times) in crowds.iter_mut().zip(&mut times) {
            times.extend(crowd.play(TURN));
            arms.push(yardstick());
        }
    }
    let [few, many, most] = [0, 1, 2].map(|crowd| {
        let (players, near) = (crowds[crowd].peers.len(), crowds[crowd].near_streams());
        let [median, p99] = [0.5, 0.99].map(|share| quantile(&mut times[crowd], share));
        crowds[crowd].check();
        println!(
            "  {players:4} players, {near} near streams: {:.0} µs a frame, {:.0} at p99",
            1e6 * median,
            1e6 * p99
        );
        (median, p99)
    });
    vec![
        ("frame-200-over-20", many.0 / few.0),
        ("frame-200-in-k-arms", many.0 / quantile(&mut arms, 0.5)),
        ("frame-200-p99-over-median", many.1 / many.0),
        ("frame-1000-over-200", most.0 / many.0),
    ]
}

/// The first peer is the one that is timed. The others hear only their partners, and it.
struct Crowd {
    peers: Vec<Peer>,
    actors: Vec<Actor>,
    /// What the first peer listens to.
    relay: Relay,
    /// Whom it has addressed. They hear it from then on.
    acquainted: Vec<bool>,
    frame: usize,
}

/// What reaches the first peer in one frame.
type Arrivals = Vec<(PlayerId, Vec<u8>)>;

impl Crowd {
    fn new(players: usize) -> Self {
        let mut settings = Settings::default();
        settings.network.topology = Topology::Relayed;
        let actors = Scene::demo().actors().to_vec();
        let peer = |id: usize| {
            let mut peer = actors[id % 2].peer(PlayerId(id as u64), settings.clone());
            // Nobody has another's skeleton, which peers would keep only once.
            peer.set_skeleton(&peer.skeleton().scaled(1.0 + 1e-5 * id as f32).unwrap());
            // What the others draw is of no interest.
            peer.interaction_settings_mut().magnet = if id == 0 { Magnet::On } else { Magnet::Off };
            peer
        };
        let peers = (0..players).map(peer).collect();
        let (relay, acquainted) = (Relay::default(), vec![false; players]);
        let mut crowd = Self { peers, actors, relay, acquainted, frame: 0 };
        while crowd.frame < PERIOD || crowd.holds() < players {
            assert!(crowd.frame < 3 * PERIOD, "only {} of {players} have met", crowd.holds());
            crowd.play(TURN);
        }
        crowd
    }

    /// The seconds that each of so many `frames` takes the first peer. The others play theirs first.
    fn play(&mut self, frames: usize) -> Vec<f64> {
        let frames = self.frame + 1..=self.frame + frames;
        self.frame = *frames.end();
        let arrivals = Vec::from_iter(frames.clone().map(|frame| self.step_others(frame)));
        frames
            .zip(arrivals)
            .map(|(frame, arrived)| self.step_viewer(frame, &arrived).as_secs_f64())
            .collect()
    }

    fn step_others(&mut self, frame: usize) -> Arrivals {
        let (now, mut arrived) = (frame as f64 / FRAME_RATE, Vec::new());
        // Players come one after another, so their far streams are not in step.
        for index in (1..self.peers.len()).filter(|index| frame >= index % FAR) {
            let (from, input) = (PlayerId(index as u64), self.input(index, now));
            self.peers[index].step(now, &input);
            for (to, bytes) in packets(&mut self.peers[index]) {
                if index > 1 && to != Recipient::Player(VIEWER) {
                    self.peers[index ^ 1].receive(now, from, &bytes);
                }
                if self.relay.reaches(from, to, VIEWER) {
                    arrived.push((from, bytes));
                }
            }
        }
        arrived
    }

    fn step_viewer(&mut self, frame: usize, arrived: &Arrivals) -> Duration {
        let now = frame as f64 / FRAME_RATE;
        let (input, mut sent) = (self.input(0, now), Vec::new());
        let viewer = &mut self.peers[0];
        let elapsed = processor_time(|| {
            arrived.iter().for_each(|(from, bytes)| viewer.receive(now, *from, bytes));
            viewer.step(now, &input);
            viewer.shown().for_each(|shown| _ = black_box(shown));
            sent = packets(viewer);
        });

        viewer.subscriptions().for_each(|change| self.relay.subscribe(VIEWER, change));
        for (to, bytes) in &sent {
            for index in 1..self.peers.len() {
                let is_addressed = *to == Recipient::Player(PlayerId(index as u64));
                self.acquainted[index] |= is_addressed;
                let is_listening = match to {
                    Recipient::Room => self.acquainted[index] || index == 1,
                    Recipient::Near | Recipient::Far => index == 1,
                    _ => is_addressed,
                };
                if is_listening {
                    self.peers[index].receive(now, VIEWER, bytes);
                }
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

    /// How many closed hands the first peer shows.
    fn holds(&self) -> usize {
        let holds = self.peers[0].players().flat_map(|player| player.holds);
        holds.filter(|hold| hold.held().is_some()).count()
    }

    fn near_streams(&self) -> usize {
        self.peers.iter().filter(|it| self.relay.reaches(it.id(), Recipient::Near, VIEWER)).count()
    }

    fn check(&self) {
        assert_eq!(self.holds(), self.peers.len());
    }
}

fn packets(peer: &mut Peer) -> Vec<(Recipient, Vec<u8>)> {
    peer.outgoing().map(|packet| (packet.to, packet.bytes.to_vec())).collect()
}
