//! A relayed room of dancing couples, as it reaches the player in its middle.

use glam::Vec3;
use handfast::ik::Side;
use handfast::net::Topology;
use handfast::scene::{Actor, Scene};
use handfast::sim::{FRAME_RATE, Relay};
use handfast::{HandInput, Input, Magnet, Peer, PlayerId, Recipient, Settings, Target};

/// The first peer. Ids count down from there, so that the viewer is none of the room's timekeepers.
const VIEWER: PlayerId = PlayerId(1023);
const TIMEKEEPERS: usize = 3;
/// Metres between couples.
const SPACING: f32 = 2.5;
/// Frames between two poses of a far stream.
const FAR: usize = 30;
/// Frames in which the players meet, and frames in which all regular work comes round twice:
/// trails, runs of poses, plans and pings.
const MEETING: usize = 900;
const DANCE: usize = 1080;
/// Both hands are joined in this part of the dance, which is played to and fro. In seconds.
const STEPS: (f64, f64) = (1.5, 4.5);

/// All that the viewer is given in one frame.
pub struct Frame {
    pub now: f64,
    pub input: Input,
    pub arrivals: Vec<(PlayerId, Vec<u8>)>,
}

pub struct Recording {
    pub players: usize,
    pub meeting: Vec<Frame>,
    pub dance: Vec<Frame>,
    /// How many near and far streams the viewer has at the end.
    pub streams: [usize; 2],
}

impl Recording {
    pub fn new(players: usize) -> Self {
        let actors = Scene::demo().actors().to_vec();
        let peers = (0..players).map(|index| peer(&actors, index)).collect();
        let mut crowd =
            Crowd { peers, actors, relay: Relay::default(), acquainted: vec![false; players] };
        let meeting = (0..MEETING).map(|frame| crowd.step(frame)).collect();
        assert_eq!(holds(&crowd.peers[0]), players, "not all have met");
        let dance = (MEETING..MEETING + DANCE).map(|frame| crowd.step(frame)).collect();
        let streams = [Recipient::Near, Recipient::Far].map(|to| {
            crowd.peers.iter().filter(|it| crowd.relay.reaches(it.id(), to, VIEWER)).count()
        });
        Self { players, meeting, dance, streams }
    }

    /// The viewer, as they were before the first frame.
    pub fn viewer(&self) -> Peer {
        peer(Scene::demo().actors(), 0)
    }
}

/// How many closed hands a peer shows.
pub fn holds(peer: &Peer) -> usize {
    peer.players().flat_map(|player| player.holds).filter(|hold| hold.held().is_some()).count()
}

fn id(index: usize) -> PlayerId {
    PlayerId(VIEWER.0 - index as u64)
}

fn peer(actors: &[Actor], index: usize) -> Peer {
    let mut settings = Settings::default();
    (settings.network.topology, settings.network.run) = (Topology::Relayed, Some(0));
    // What the others draw is of no interest.
    settings.interaction.magnet = if index == 0 { Magnet::On } else { Magnet::Off };
    let mut peer = actors[index % 2].peer(id(index), settings);
    // Nobody has another's skeleton, which peers would keep only once.
    peer.set_skeleton(&peer.skeleton().scaled(1.0 + 1e-5 * index as f32).unwrap());
    peer
}

/// The viewer comes first. The others hear only their partners, the viewer and the timekeepers.
struct Crowd {
    peers: Vec<Peer>,
    actors: Vec<Actor>,
    /// What the viewer listens to.
    relay: Relay,
    /// Whom the viewer has addressed, and is heard by from then on.
    acquainted: Vec<bool>,
}

impl Crowd {
    fn step(&mut self, frame: usize) -> Frame {
        let (now, mut arrivals) = (frame as f64 / FRAME_RATE, Vec::new());
        // Players come one after another, so their streams are not in step.
        for index in (1..self.peers.len()).filter(|index| frame >= index % FAR) {
            let (from, input) = (id(index), self.input(index, now));
            self.peers[index].step(now, &input);
            for (to, bytes) in packets(&mut self.peers[index]) {
                let listeners = match to {
                    Recipient::Room if index + TIMEKEEPERS >= self.peers.len() => {
                        0..self.peers.len()
                    }
                    Recipient::Player(to) if to != id(index ^ 1) => 0..0,
                    _ => index ^ 1..(index ^ 1) + 1,
                };
                for listener in listeners.filter(|&listener| listener != 0) {
                    self.peers[listener].receive(now, from, &bytes);
                }
                if self.relay.reaches(from, to, VIEWER) {
                    arrivals.push((from, bytes));
                }
            }
        }
        let frame = Frame { now, input: self.input(0, now), arrivals };
        self.step_viewer(&frame);
        frame
    }

    fn step_viewer(&mut self, &Frame { now, ref input, ref arrivals }: &Frame) {
        let viewer = &mut self.peers[0];
        arrivals.iter().for_each(|(from, bytes)| viewer.receive(now, *from, bytes));
        viewer.step(now, input);
        let sent = packets(viewer);
        viewer.subscriptions().for_each(|change| self.relay.subscribe(VIEWER, change));
        for (to, bytes) in &sent {
            for index in 1..self.peers.len() {
                let is_addressed = *to == Recipient::Player(id(index));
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
        let target = Target::hand(id(index ^ 1), Side::BOTH[1 - part]);
        input.hands[part] = HandInput::holding(target);
        input
    }
}

fn packets(peer: &mut Peer) -> Vec<(Recipient, Vec<u8>)> {
    peer.outgoing().map(|packet| (packet.to, packet.bytes.to_vec())).collect()
}
