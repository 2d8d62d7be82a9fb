//! A room whose players do the built-in dance, with a clock and a record of events.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use glam::Vec3;
use handfast::ik::{Isometry, Pose, Side, Skeleton};
use handfast::net::Topology;
use handfast::scene::Scene;
use handfast::sim::{FRAME_RATE, Link, Replay, Room};
use handfast::{Event, HandInput, Input, Peer, PlayerId, Settings, Target};

pub const TOPOLOGIES: [Topology; 2] = [Topology::Mesh, Topology::Relayed];

/// The lead's and the follow's poses, solved once.
static DANCE: LazyLock<Vec<[Pose; 2]>> = LazyLock::new(|| {
    let mut replay = Replay::new(&Scene::demo(), Link::default(), &Settings::default());
    let own_pose =
        |replay: &Replay, id| replay.room().peer(id).unwrap().player(id).unwrap().base.0.clone();
    let frame = || replay.step().map(|_| [0, 1].map(|id| own_pose(&replay, PlayerId(id))));
    std::iter::from_fn(frame).collect()
});

/// What one player does. Even ids lead, and the next id is their partner.
#[derive(Clone, Default)]
pub struct Dancer {
    pub place: Vec3,
    pub hands: [HandInput; 2],
    /// Whether the next frame is a teleport.
    pub teleports: bool,
}

impl Dancer {
    pub fn input(&self, id: PlayerId, seconds: f64) -> Input {
        let frame = (seconds * FRAME_RATE).round() as usize % (DANCE.len() - 1);
        let mut input = Input::pose(DANCE[frame][id.0 as usize % 2].clone());
        (input.origin, input.hands) = (Isometry::at(self.place), self.hands);
        input.teleport = self.teleports;
        input
    }

    /// Closes one hand on the partner's.
    pub fn hold_partner(&mut self, id: PlayerId) {
        let (side, target) = partner_hold(id);
        self.hands[side] = HandInput::holding(target);
    }
}

/// The lead's left hand goes with the follow's right.
pub fn partner_hold(id: PlayerId) -> (Side, Target) {
    let (own, theirs) = (id.0 as usize % 2, 1 - id.0 as usize % 2);
    (Side::BOTH[own], Target::hand(PlayerId(id.0 ^ 1), Side::BOTH[theirs]))
}

pub struct Floor {
    pub room: Room,
    pub now: f64,
    /// Frames a second.
    pub rate: f64,
    /// For whoever joins next.
    pub settings: Settings,
    pub dancers: BTreeMap<PlayerId, Dancer>,
    /// Those of the last [`run`](Self::run), with whose they were.
    pub events: Vec<(PlayerId, Event)>,
}

impl Floor {
    pub fn new(topology: Topology, link: Link) -> Self {
        let mut settings = Settings::default();
        settings.network.topology = topology;
        settings.network.run = Some(0);
        let (room, dancers) = (Room::new(link), BTreeMap::new());
        Self { room, now: 0.0, rate: FRAME_RATE, settings, dancers, events: Vec::new() }
    }

    pub fn peer_for(&mut self, id: PlayerId) -> Peer {
        self.settings.network.run = self.settings.network.run.map(|run| run + 1);
        Peer::new(id, &Skeleton::mannequin(), self.settings.clone())
    }

    pub fn join(&mut self, id: PlayerId, place: Vec3) {
        let peer = self.peer_for(id);
        self.room.join(peer);
        self.dancers.insert(id, Dancer { place, ..Dancer::default() });
    }

    /// Adds couples who hold hands, in a square grid with `spacing` metres between them.
    pub fn with_couples(mut self, couples: u64, spacing: f32) -> Self {
        let row = (couples as f64).sqrt().ceil() as u64;
        for id in (0..2 * couples).map(PlayerId) {
            let couple = id.0 / 2;
            self.join(id, Vec3::new((couple % row) as f32, 0.0, (couple / row) as f32) * spacing);
            self.dancer(id).hold_partner(id);
        }
        self
    }

    pub fn run(&mut self, seconds: f64) {
        self.events.clear();
        for _ in 0..(seconds * self.rate).round().max(1.0) as u32 {
            self.now += 1.0 / self.rate;
            self.room.step(self.now, |peer| self.dancers[&peer.id()].input(peer.id(), self.now));
            self.dancers.values_mut().for_each(|dancer| dancer.teleports = false);
            for peer in self.room.peers() {
                self.events.extend(peer.events().iter().map(|event| (peer.id(), event.clone())));
            }
        }
    }

    pub fn dancer(&mut self, id: PlayerId) -> &mut Dancer {
        self.dancers.get_mut(&id).unwrap()
    }

    pub fn peer(&mut self, id: PlayerId) -> &mut Peer {
        self.room.peer_mut(id).unwrap()
    }

    pub fn happened(&self, viewer: PlayerId, event: impl Into<Event>) -> bool {
        self.events.contains(&(viewer, event.into()))
    }

    /// Whether `viewer` shows `holder` holding their partner's hand.
    pub fn shows_hold(&self, viewer: PlayerId, holder: PlayerId) -> bool {
        let (side, target) = partner_hold(holder);
        let holder = self.room.peer(viewer).unwrap().player(holder);
        holder.is_some_and(|holder| holder.holds[side].held() == Some(target))
    }
}

/// Latency and jitter in seconds, and loss from 0 to 1. A few packets also come twice.
pub fn rough(latency: f64, jitter: f64, loss: f64) -> Link {
    let mut link = Link::with_latency(latency);
    (link.jitter, link.loss, link.duplication) = (jitter, loss, 0.05);
    link
}

/// The metres between the palms of the couple that `lead` leads, if their arms alone could meet.
pub fn gap_in_reach(viewer: &Peer, lead: PlayerId) -> Option<f32> {
    let [(palm, shoulder, reach), (other_palm, other_shoulder, other_reach)] =
        [lead, PlayerId(lead.0 + 1)].map(|id| {
            let (player, side) = (viewer.player(id).unwrap(), partner_hold(id).0);
            let palm = player.shown.palm(player.skeleton, side).position;
            (palm, player.base[side.upper_arm()].position, player.skeleton.arm_length(side))
        });
    (shoulder.distance(other_shoulder) < reach + other_reach).then(|| palm.distance(other_palm))
}
