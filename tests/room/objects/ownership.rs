//! Whatever players do to objects at once, they end up agreeing.

use std::collections::{BTreeMap, BTreeSet};

use handfast::ik::{Isometry, Pose, Skeleton};
use handfast::interaction::{Object, ObjectId, Ownership, Shape, Sharing};
use handfast::net::Topology;
use handfast::sim::{self, Room};
use handfast::{HandInput, Input};

use super::*;

/// A low rate keeps a thousand runs quick, and makes more things happen in the same frame.
const FRAME: f64 = 1.0 / 15.0;
const PLAYERS: u64 = 4;

fn random_object(random: &mut fastrand::Rng) -> Object {
    let mut object = Object::movable(Shape::sphere(0.1).unwrap());
    object.sharing = [Sharing::Together, Sharing::Keep, Sharing::Take][random.usize(..3)];
    object.ownership = [Ownership::Grabber, Ownership::Granted][usize::from(random.u8(..3) == 0)];
    object.physics = random.bool();
    object
}

struct Run {
    room: Room,
    now: f64,
    random: fastrand::Rng,
    skeleton: Skeleton,
    world: Vec<Object>,
    /// Everyone's controls, and the velocity of their stick, which is what throws things.
    players: BTreeMap<PlayerId, (Input, Vec3)>,
    deleted: BTreeSet<ObjectId>,
    arrivals: u16,
    topology: Topology,
}

impl Run {
    fn new(mut link: Link, seed: u64, topology: Topology) -> Self {
        (link.seed, link.jitter) = (seed, 0.1 * link.latency);
        let mut random = fastrand::Rng::with_seed(seed);
        let world = (0..2).map(|_| random_object(&mut random)).collect();
        let (room, skeleton) = (Room::new(link), Skeleton::mannequin());
        let mut run = Self {
            room,
            now: 0.0,
            random,
            skeleton,
            world,
            players: [].into(),
            deleted: [].into(),
            arrivals: 0,
            topology,
        };
        (0..3).for_each(|player| run.arrive(PlayerId(player)));
        run
    }

    fn arrive(&mut self, id: PlayerId) {
        self.arrivals += 1;
        let mut settings = Settings::default();
        settings.network.run = Some(self.arrivals);
        settings.network.topology = self.topology;
        let mut peer = Peer::new(id, &self.skeleton, settings);
        for (index, object) in (0..).zip(&self.world) {
            peer.objects_mut().add(ObjectId(index), object.clone(), Isometry::at(Vec3::Y)).unwrap();
        }
        self.room.join(peer);
        self.room.set_clock(id, 100.0 * self.random.f64(), 1.0);
        self.players.insert(id, (Input::pose(Pose::rest(&self.skeleton)), Vec3::ZERO));
    }

    fn grab(&mut self, player: PlayerId, object: ObjectId) {
        if let Some((input, stick)) = self.players.get_mut(&player) {
            input.hands[self.random.usize(..2)] = HandInput::holding(Target::Object(object));
            *stick = Vec3::new(self.random.f32() - 0.5, 0.0, self.random.f32() - 0.5) * 4.0;
        }
    }

    fn act(&mut self) {
        let [player, other] = [(); 2].map(|()| PlayerId(self.random.u64(..PLAYERS)));
        let Some(peer) = self.room.peer_mut(player) else { return self.arrive(player) };
        let objects = peer.objects_mut();
        let object = self.random.choice(Vec::from_iter(objects.iter().map(|it| it.id()))).unwrap();
        match self.random.u8(..20) {
            0..4 => self.grab(player, object),
            4..8 => [player, other].into_iter().for_each(|player| self.grab(player, object)),
            8..13 => self.players.get_mut(&player).unwrap().0.hands = [HandInput::OPEN; 2],
            13..16 => drop(objects.spawn(random_object(&mut self.random), Isometry::at(Vec3::Y))),
            16..18 => self.deleted.extend(objects.delete(object).map(|()| object)),
            _ if self.players.len() > 2 => {
                self.room.leave(player);
                self.players.remove(&player);
            }
            _ => {}
        }
    }

    fn run(&mut self, seconds: f64) {
        for _ in 0..(seconds / FRAME).round() as u32 {
            self.now += FRAME;
            let authority = *self.players.keys().next().unwrap();
            self.room.step(self.now, |peer| {
                let objects = peer.objects_mut();
                objects.set_authority(authority);
                let falls =
                    objects.iter().filter_map(|it| Some((it.id(), sim::fall(it, FRAME as f32)?)));
                for (id, motion) in Vec::from_iter(falls) {
                    objects.set_motion(id, motion).unwrap();
                }
                let (input, stick) = self.players.get_mut(&peer.id()).unwrap();
                input.origin.position += *stick * FRAME as f32;
                input.clone()
            });
        }
    }

    fn views(&self) -> Vec<Vec<(ObjectId, Option<PlayerId>, Isometry)>> {
        let view = |peer: &Peer| {
            peer.objects().iter().map(|it| (it.id(), it.owner(), it.pose())).collect()
        };
        self.room.peers().map(view).collect()
    }

    fn is_agreed(&self) -> bool {
        let views = self.views();
        let is_owned_here =
            |owner: Option<_>| owner.is_none_or(|owner| self.players.contains_key(&owner));
        views.iter().all(|view| {
            view.len() == views[0].len()
                && view.iter().zip(&views[0]).all(|(a, b)| {
                    let rim = Vec3::splat(0.1);
                    (a.0, a.1) == (b.0, b.1)
                        && (a.2 * rim).distance(b.2 * rim) <= 0.001
                        && is_owned_here(a.1)
                })
        })
    }

    /// Opens every hand, and waits until all have agreed for longer than any packet takes.
    fn settle(&mut self, quiet: f64) -> Result<(), String> {
        for (input, stick) in self.players.values_mut() {
            (input.hands, *stick) = ([HandInput::OPEN; 2], Vec3::ZERO);
        }
        for _ in 0..20 {
            let before = self.views();
            self.run(quiet);
            if self.views() == before && self.is_agreed() {
                return Ok(());
            }
        }
        Err(format!("no agreement: {:#?}", self.views()))
    }

    fn check(&mut self, quiet: f64) -> Result<(), String> {
        self.run(quiet);
        for _ in 0..24 {
            self.act();
            let pause = 0.5 * self.random.f64();
            self.run(pause);
        }
        let ids = |run: &Self| BTreeSet::from_iter(run.views().concat().into_iter().map(|it| it.0));
        let known = ids(self);
        self.settle(quiet)?;
        let left = ids(self);
        if let Some(lost) = known.difference(&left).find(|id| !self.deleted.contains(id)) {
            return Err(format!("{lost:?} was lost"));
        }

        // Everyone takes what they can, until every object has been in a new hand.
        let hands =
            Vec::from_iter(self.players.keys().flat_map(|&id| Side::BOTH.map(|side| (id, side))));
        for objects in Vec::from_iter(left).chunks(hands.len()) {
            for (&object, (player, side)) in objects.iter().zip(&hands) {
                self.players.get_mut(player).unwrap().0.hands[*side] =
                    HandInput::holding(Target::Object(object));
            }
            let has = |run: &Self, (&object, &(player, side)): (&ObjectId, &(PlayerId, Side))| {
                run.room.peers().all(|screen| {
                    screen.objects().get(object).and_then(|it| it.owner()) == Some(player)
                        && grip(screen, player, side).is_some()
                })
            };
            let taken = (0..60).any(|_| {
                self.run(0.25);
                objects.iter().zip(&hands).all(|pair| has(self, pair))
            });
            taken.then_some(()).ok_or_else(|| {
                format!("one of {objects:?} cannot be grabbed: {:#?}", self.views())
            })?;
        }
        Ok(())
    }
}

fn check_seeds(seeds: std::ops::Range<u64>) {
    for (seed, link) in seeds.zip(Vec::from_iter(links()).into_iter().cycle()) {
        let outcome = Run::new(link, seed, Topology::Mesh).check(0.6 + 1.5 * link.latency);
        outcome.unwrap_or_else(|why| panic!("seed {seed}, {}: {why}", describe(link)));
    }
}

#[test]
fn a_thousand_histories_end_in_agreement() {
    std::thread::scope(|threads| {
        threads.spawn(|| check_seeds(0..500));
        check_seeds(500..1000);
    });
}

#[test]
fn what_a_crashed_player_held_passes_on_and_reaches_a_late_joiner() {
    for (link, topology) in
        links().flat_map(|link| [(link, Topology::Mesh), (link, Topology::Relayed)])
    {
        let mut run = Run::new(link, 0, topology);
        let mut ball = Object::movable(Shape::sphere(0.1).unwrap());
        (ball.sharing, ball.physics) = (Sharing::Keep, true);
        let ben = run.room.peer_mut(BEN).unwrap();
        let ball = ben.objects_mut().spawn(ball, Isometry::at(Vec3::Y)).unwrap();
        run.grab(BEN, ball);
        run.run(8.0);
        run.room.crash(BEN);
        run.players.remove(&BEN);
        run.run(20.0);
        run.arrive(PlayerId(3));
        run.settle(4.0).unwrap_or_else(|why| panic!("{topology:?}, {}: {why}", describe(link)));
        for screen in run.room.peers() {
            let height = screen.objects().get(ball).map(|ball| ball.pose().position.y);
            assert!(height.is_some_and(|height| (height - 0.1).abs() < 0.002), "{height:?}");
        }
    }
}
