use std::collections::BTreeSet;

use super::*;

const PLAYERS: usize = 5;

fn random_object(random: &mut fastrand::Rng) -> Object {
    Object {
        sharing: [Sharing::Together, Sharing::Keep, Sharing::Take][random.usize(..3)],
        ownership: [Ownership::Grabber, Ownership::Granted][random.usize(..2)],
        physics: random.bool(),
        ..ball()
    }
}

/// Whatever is thrown slides to a halt.
fn physics(peer: &mut Objects) {
    let moving = peer
        .iter()
        .filter(|it| it.object().physics)
        .filter_map(|it| Some((it.id(), it.simulated()?)));
    for (object, mut motion) in Vec::from_iter(moving.filter(|(_, motion)| !motion.is_still())) {
        motion.velocity = motion.velocity.move_towards(Vec3::ZERO, 0.3);
        motion.pose.position += motion.velocity * FRAME as f32;
        peer.set_motion(object, motion).unwrap();
    }
}

struct Run {
    mesh: Mesh,
    world: Vec<Object>,
    present: BTreeSet<usize>,
    authority: usize,
    deleted: BTreeSet<ObjectId>,
}

impl Run {
    fn new(seed: u64) -> Self {
        let mut mesh = Mesh::apart(PLAYERS, seed);
        mesh.latency = 0.0..[0.05, 0.4, 1.2][seed as usize % 3];
        let world = (0..3).map(|_| random_object(&mut mesh.random)).collect();
        let mut run = Self { mesh, world, present: [].into(), authority: 0, deleted: [].into() };
        (0..3).for_each(|player| run.arrive(player));
        run.heal();
        run
    }

    /// As a new process, which meets the others one at a time.
    fn arrive(&mut self, player: usize) {
        let mut peer = Objects::new(id(player));
        for (index, object) in self.world.iter().enumerate() {
            peer.add(ObjectId(index as u64), object.clone(), at(0.0)).unwrap();
        }
        peer.set_authority(id(self.authority));
        self.mesh.peers[player] = peer;
        self.present.insert(player);
    }

    fn heal(&mut self) {
        for &player in &self.present {
            self.mesh.peers[player].set_authority(id(self.authority));
            self.present.iter().for_each(|&other| self.mesh.connect(player, other));
        }
    }

    fn act(&mut self) {
        let mesh = &mut self.mesh;
        let (player, other) = (mesh.random.usize(..PLAYERS), mesh.random.usize(..PLAYERS));
        if !self.present.contains(&player) {
            return self.arrive(player);
        }
        let object =
            mesh.random.choice(Vec::from_iter(mesh.peers[player].iter().map(|it| it.id())));
        let (object, x) = (object.unwrap(), mesh.random.f32());
        match mesh.random.u8(..40) {
            0..10 => mesh.grab(player, object, x),
            10..13 => {
                mesh.grab(player, object, x);
                mesh.grab(other, object, -x);
            }
            13..21 => mesh.hands[player].clear(),
            21..24 => {
                mesh.peers[player].spawn(random_object(&mut mesh.random), at(x)).unwrap();
            }
            24..26 => self.deleted.extend(mesh.peers[player].delete(object).map(|()| object)),
            26..28 => mesh.disconnect(player, other),
            28..30 if self.present.len() > 2 => {
                (0..PLAYERS).for_each(|other| mesh.disconnect(player, other));
                self.present.remove(&player);
                if player == self.authority {
                    self.authority = *self.present.first().unwrap();
                }
            }
            30..33 => mesh.peers[player].set_authority(id(self.authority)),
            33 => drop(mesh.peers[player].claim(object)),
            _ if self.present.contains(&other) => mesh.connect(player, other),
            _ => {}
        }
    }

    fn run(&mut self, seconds: f64) {
        for _ in 0..(seconds / FRAME) as u32 {
            self.mesh.hands.iter_mut().flatten().for_each(|hand| hand.palm.position.z += 0.05);
            self.mesh.peers.iter_mut().for_each(physics);
            self.mesh.step();
        }
    }

    fn views(&self) -> impl Iterator<Item = &Objects> {
        self.present.iter().map(|&player| &self.mesh.peers[player])
    }

    fn settle(&mut self) -> Result<(), String> {
        self.mesh.hands.iter_mut().for_each(Vec::clear);
        self.run(9.0);
        let first = self.views().next().unwrap();
        for peer in self.views() {
            let agree = |(a, b): (ObjectView, ObjectView)| {
                (a.id(), a.owner()) == (b.id(), b.owner())
                    && a.pose().position.distance(b.pose().position) < 0.001
                    && a.owner().is_none_or(|owner| self.present.contains(&(owner.0 as usize)))
            };
            if peer.iter().count() != first.iter().count()
                || !peer.iter().zip(first.iter()).all(agree)
            {
                let list =
                    |peer: &Objects| {
                        Vec::from_iter(peer.iter().map(|it| {
                            (it.id(), it.object().ownership, it.owner(), it.pose().position)
                        }))
                    };
                return Err(format!("{:?}\nagainst {:?}", list(first), list(peer)));
            }
        }
        Ok(())
    }
}

#[test]
fn peers_agree_after_any_history_and_everything_can_still_be_grabbed() {
    for seed in 0..1000 {
        let mut run = Run::new(seed);
        for _ in 0..60 {
            run.act();
            run.run(0.1);
        }
        let known = BTreeSet::from_iter(run.views().flat_map(Objects::iter).map(|it| it.id()));
        run.heal();
        run.settle().unwrap_or_else(|why| panic!("seed {seed}: {why}"));

        let grabber = *run.present.last().unwrap();
        let left = BTreeSet::from_iter(run.mesh.peers[grabber].iter().map(|it| it.id()));
        assert!(known.difference(&left).all(|lost| run.deleted.contains(lost)), "seed {seed}");
        run.mesh.hands[grabber] =
            left.iter().map(|&it| hand(grabber, Side::Left, it, at(5.0))).collect();
        run.run(3.0);
        run.settle().unwrap_or_else(|why| panic!("seed {seed}, after grabbing: {why}"));
        for object in run.mesh.peers[grabber].iter() {
            assert_eq!(object.owner(), Some(id(grabber)), "seed {seed}");
            assert!((object.pose().position.x - 5.0).abs() < 0.001, "seed {seed}");
        }
    }
}

#[test]
fn a_spawned_object_outlives_its_spawner_and_reaches_a_late_joiner() {
    let mut mesh = Mesh::apart(3, 0);
    mesh.connect(0, 1);
    let object = mesh.peers[0].spawn(Object { label: "kite".into(), ..ball() }, at(2.0)).unwrap();
    mesh.run(1.0);
    mesh.disconnect(0, 1);
    mesh.connect(1, 2);
    mesh.run(3.0);
    let kite = mesh.peers[2].get(object).unwrap();
    assert_eq!(
        (kite.object().label.as_str(), kite.pose(), kite.owner()),
        ("kite", at(2.0), Some(id(1)))
    );

    mesh.peers[2].delete(object).unwrap();
    mesh.run(1.0);
    assert!(mesh.peers[1].get(object).is_none());

    // The spawner was only cut off, and brings it back.
    mesh.connect(0, 1);
    mesh.connect(0, 2);
    mesh.run(3.0);
    assert!(mesh.peers.iter().all(|peer| peer.get(object).is_some()));
}

#[test]
fn a_world_that_loads_late_catches_up() {
    let mut mesh = Mesh::around(&ball(), 2);
    mesh.peers[1].remove(BALL).unwrap();
    mesh.grab(0, BALL, 3.0);
    mesh.run(1.0);
    mesh.hands[0].clear();
    mesh.run(1.0);
    mesh.peers[1].add(BALL, ball(), at(0.0)).unwrap();
    mesh.run(1.0);
    assert_eq!(mesh.x(1, BALL), 3.0);
}

#[test]
fn nothing_is_sent_about_a_local_object() {
    let local = Object { ownership: Ownership::Local, ..ball() };
    let mut mesh = Mesh::around(&local, 2);
    let spawned = mesh.peers[0].spawn(local, at(1.0)).unwrap();
    mesh.grab(0, BALL, 3.0);
    mesh.run(1.0);
    mesh.hands[0].clear();
    mesh.peers[0].delete(spawned).unwrap();
    mesh.run(1.0);
    assert_eq!((mesh.sent, mesh.x(0, BALL), mesh.x(1, BALL)), (0, 3.0, 0.0));
}
