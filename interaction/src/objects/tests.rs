//! Peers with bare hands and no bodies, joined by a network that keeps no order.

mod carrying;
mod convergence;
mod untrusted;

use glam::{Quat, Vec3};
use handfast_ik::{Isometry, Side};

use super::*;
use crate::Shape;

const FRAME: f64 = 1.0 / 30.0;
const BALL: ObjectId = ObjectId(1);

fn ball() -> Object {
    Object::movable(Shape::sphere(0.1).unwrap())
}

fn at(x: f32) -> Isometry {
    Isometry::at(Vec3::X * x)
}

fn hand(player: usize, side: Side, object: ObjectId, palm: Isometry) -> Holder {
    Holder { object, player: id(player), side, grip: Isometry::IDENTITY, palm, sliding: false }
}

fn id(player: usize) -> PlayerId {
    PlayerId(player as u64)
}

struct Mesh {
    now: f64,
    random: fastrand::Rng,
    peers: Vec<Objects>,
    /// Each player's own hands. Only they see them, so ownership alone must bring agreement.
    hands: Vec<Vec<Holder>>,
    /// The time of arrival, sender, recipient and bytes.
    in_flight: Vec<(f64, usize, usize, Vec<u8>)>,
    latency: std::ops::Range<f64>,
    sent: usize,
}

impl Mesh {
    /// Players who have not met yet.
    fn apart(players: usize, seed: u64) -> Self {
        Self {
            now: 0.0,
            random: fastrand::Rng::with_seed(seed),
            peers: (0..players).map(|player| Objects::new(id(player))).collect(),
            hands: vec![Vec::new(); players],
            in_flight: Vec::new(),
            latency: 0.2..0.2,
            sent: 0,
        }
    }

    /// Players who are together in a world of one object, with player 0 as their authority.
    fn around(object: &Object, players: usize) -> Self {
        let mut mesh = Self::apart(players, 0);
        for player in 0..players {
            mesh.peers[player].add(BALL, object.clone(), at(0.0)).unwrap();
            mesh.peers[player].set_authority(id(0));
            (0..player).for_each(|other| mesh.connect(player, other));
        }
        mesh.run(1.0);
        mesh
    }

    fn connect(&mut self, a: usize, b: usize) {
        if a != b && !self.peers[a].outbox.others.contains(&id(b)) {
            self.peers[a].joined(id(b));
            self.peers[b].joined(id(a));
        }
    }

    fn disconnect(&mut self, a: usize, b: usize) {
        self.peers[a].left(id(b));
        self.peers[b].left(id(a));
        self.in_flight.retain(|&(_, from, to, _)| ![(a, b), (b, a)].contains(&(from, to)));
    }

    fn grab(&mut self, player: usize, object: ObjectId, x: f32) {
        self.hands[player] = vec![hand(player, Side::Left, object, at(x))];
    }

    fn run(&mut self, seconds: f64) {
        (0..(seconds / FRAME).round() as u32).for_each(|_| self.step());
    }

    fn step(&mut self) {
        self.now += FRAME;
        let now = self.now;
        for (_, from, to, bytes) in self.in_flight.extract_if(.., |(due, ..)| *due <= now) {
            // Honest peers earn errors too, as when a deleted object's id is spoken of.
            let _ = self.peers[to].receive(id(from), postcard::from_bytes(&bytes).unwrap());
        }
        for (from, (peer, hands)) in self.peers.iter_mut().zip(&mut self.hands).enumerate() {
            hands.retain(|hand| peer.get(hand.object).is_some() && !peer.is_lost(hand.object));
            peer.step(now, hands, |_| Some(now - 0.3));
            for post in std::mem::take(&mut peer.outbox.posts) {
                let bytes = postcard::to_stdvec(&post.message).unwrap();
                for &to in
                    peer.outbox.others.iter().filter(|&&to| post.to.is_none_or(|it| it == to))
                {
                    self.sent += 1;
                    let spread = self.latency.end - self.latency.start;
                    let due = now + self.latency.start + spread * self.random.f64();
                    if post.reliable || self.random.f32() > 0.1 {
                        self.in_flight.push((due, from, to.0 as usize, bytes.clone()));
                    }
                }
            }
        }
    }

    fn owners(&self, object: ObjectId) -> Vec<Option<PlayerId>> {
        self.peers.iter().map(|peer| peer.get(object).unwrap().owner()).collect()
    }

    fn x(&self, player: usize, object: ObjectId) -> f32 {
        self.peers[player].get(object).unwrap().pose().position.x
    }
}
