//! Holds between players, on every screen.

mod clasps;
mod consent;
mod couples;
mod ending;
mod high_fives;
mod solving;
mod stacks;
mod taking;
mod touch;
mod troupe;

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use handfast::ik::{Arm, ArmMemory, Bone, Isometry, Pose, Side, Skeleton};
use handfast::interaction::Consent;
use handfast::sim::{FRAME_RATE, Link, Room};
use handfast::{Event, HandInput, Input, Peer, Player, PlayerId, Settings, Target};

const ADA: PlayerId = PlayerId(0);
const BEN: PlayerId = PlayerId(1);
const CY: PlayerId = PlayerId(2);
const LATENCIES: [f64; 4] = [0.0, 0.2, 0.5, 1.0];
/// A change of hold has blended in after this many seconds.
const BLEND: f64 = 0.35;
/// Whoever was placed is back in their base pose this many seconds after letting go.
const RETURN: f64 = 2.0;
/// A left palm in its owner's space: hanging, and held out.
const HANGING: Vec3 = Vec3::new(0.26, 0.86, 0.1);
const OFFERED: Vec3 = Vec3::new(0.17, 1.13, 0.33);
const ARMS: [Bone; 6] = {
    use Bone::*;
    [LeftUpperArm, LeftLowerArm, LeftHand, RightUpperArm, RightLowerArm, RightHand]
};

/// A mannequin who stands and moves their hands.
#[derive(Clone)]
struct Person {
    id: PlayerId,
    place: Isometry,
    /// In their own space.
    palms: [Vec3; 2],
    hands: [HandInput; 2],
    teleport: bool,
}

impl Person {
    fn input(&self, skeleton: &Skeleton) -> Input {
        let mut pose = Pose::rest(skeleton);
        for side in Side::BOTH {
            let mut memory = ArmMemory::default();
            let arm = Arm::new(skeleton, side, self.palms[side], 1.0 / 90.0).place(&pose, &memory);
            arm.finish(arm.posed(), &mut pose, &mut memory);
        }
        let mut input = Input::pose(pose);
        (input.origin, input.hands, input.teleport) = (self.place, self.hands, self.teleport);
        input
    }
}

fn on(side: Side, left: Vec3) -> Vec3 {
    left.with_x(left.x * side.sign())
}

/// People in a room, who allow all touch.
struct Stage {
    room: Room,
    skeleton: Skeleton,
    people: Vec<Person>,
    now: f64,
    /// Frames a second.
    rate: f64,
    /// Seconds after which every screen shows what has happened.
    delay: f64,
    /// Those of the last run, with whose they were.
    events: Vec<(PlayerId, Event)>,
}

impl Stage {
    /// People on a circle, facing its middle with both hands held out. Each has the next on their
    /// right.
    fn circle(ids: &[PlayerId], radius: f32, link: Link) -> Self {
        let (mut room, skeleton) = (Room::new(link), Skeleton::mannequin());
        let people = ids.iter().enumerate().map(|(index, &id)| {
            let mut peer = Peer::new(id, &skeleton, Settings::default());
            peer.set_consent(Consent::all());
            room.join(peer);
            let turn = Quat::from_rotation_y(TAU * index as f32 / ids.len() as f32);
            Person {
                id,
                place: Isometry::new(turn * Vec3::NEG_Z * radius, turn),
                palms: Side::BOTH.map(|side| on(side, OFFERED)),
                hands: [HandInput::OPEN; 2],
                teleport: false,
            }
        });
        let people = people.collect();
        let delay = link.latency + 0.15;
        let mut stage =
            Self { room, skeleton, people, now: 0.0, rate: FRAME_RATE, delay, events: Vec::new() };
        stage.run(2.0 * delay);
        stage
    }

    /// Ada and Ben face to face, with their palms 44 cm apart, and Cy looking on.
    fn couple(link: Link) -> Self {
        let mut stage = Self::circle(&[ADA, BEN], 0.55, link);
        let mut cy = stage.people[0].clone();
        (cy.id, cy.place.position) = (CY, Vec3::X * 3.0);
        stage.room.join(Peer::new(CY, &stage.skeleton, Settings::default()));
        stage.people.push(cy);
        stage.run(2.0 * stage.delay);
        stage
    }

    /// Closes `holder`'s left hand and `other`'s right on each other.
    fn join_hands(&mut self, holder: PlayerId, other: PlayerId) {
        self.person(holder).hands[Side::Left] =
            HandInput::holding(Target::hand(other, Side::Right));
        self.person(other).hands[Side::Right] =
            HandInput::holding(Target::hand(holder, Side::Left));
    }

    fn step(&mut self) {
        self.now += 1.0 / self.rate;
        self.room.step(self.now, |peer| {
            let person = self.people.iter_mut().find(|person| person.id == peer.id()).unwrap();
            let input = person.input(&self.skeleton);
            person.teleport = false;
            input
        });
        for peer in self.room.peers() {
            self.events.extend(peer.events().iter().map(|event| (peer.id(), event.clone())));
        }
    }

    /// Runs, and lets `each` look and act after every frame.
    fn watch(&mut self, seconds: f64, mut each: impl FnMut(&mut Self)) {
        self.events.clear();
        for _ in 0..(seconds * self.rate).round().max(1.0) as u32 {
            self.step();
            each(self);
        }
    }

    fn run(&mut self, seconds: f64) {
        self.watch(seconds, |_| ());
    }

    /// Runs until every screen has blended into the last change, and everyone is in their place.
    fn settle(&mut self) {
        self.run(self.delay + RETURN);
    }

    fn person(&mut self, id: PlayerId) -> &mut Person {
        self.people.iter_mut().find(|person| person.id == id).unwrap()
    }

    fn peer(&mut self, id: PlayerId) -> &mut Peer {
        self.room.peer_mut(id).unwrap()
    }

    fn viewers(&self) -> Vec<PlayerId> {
        self.room.peers().map(Peer::id).collect()
    }

    fn seen(&self, viewer: PlayerId, player: PlayerId) -> Player<'_> {
        self.room.peer(viewer).unwrap().player(player).unwrap()
    }

    fn palm(&self, viewer: PlayerId, player: PlayerId, side: Side) -> Isometry {
        self.seen(viewer, player).shown.palm(&self.skeleton, side)
    }

    /// The metres from `holder`'s left palm to `other`'s right.
    fn gap(&self, viewer: PlayerId, holder: PlayerId, other: PlayerId) -> f32 {
        let palms = [self.palm(viewer, holder, Side::Left), self.palm(viewer, other, Side::Right)];
        palms[0].position.distance(palms[1].position)
    }

    /// The metres by which a palm is drawn away from its base pose.
    fn shift(&self, viewer: PlayerId, player: PlayerId, side: Side) -> f32 {
        let base = self.seen(viewer, player).base.palm(&self.skeleton, side);
        base.position.distance(self.palm(viewer, player, side).position)
    }

    fn is_unmoved(&self, viewer: PlayerId, player: PlayerId) -> bool {
        let Player { base, shown, .. } = self.seen(viewer, player);
        furthest(base, shown) == 0.0
    }

    /// Every player's shown pose on every screen, in the order in which they stand.
    fn screens(&self) -> Vec<Pose> {
        let ids = || self.people.iter().map(|person| person.id);
        ids()
            .flat_map(|viewer| ids().map(move |id| Pose::clone(self.seen(viewer, id).shown)))
            .collect()
    }

    fn happened(&self, viewer: PlayerId, event: impl Into<Event>) -> bool {
        self.events.contains(&(viewer, event.into()))
    }
}

/// The metres between the two joints that differ most.
fn furthest(a: &Pose, b: &Pose) -> f32 {
    Bone::ALL
        .into_iter()
        .map(|bone| a[bone].position.distance(b[bone].position))
        .fold(0.0, f32::max)
}

fn furthest_on_screens(a: &[Pose], b: &[Pose]) -> f32 {
    a.iter().zip(b).map(|(a, b)| furthest(a, b)).fold(0.0, f32::max)
}

/// Finds the sharpest change in any arm joint's velocity on any screen, in metres a frame.
#[derive(Default)]
struct Jolts {
    frames: [Vec<Pose>; 2],
    worst: f32,
}

impl Jolts {
    fn watch(&mut self, stage: &Stage) {
        let now = stage.screens();
        let [before, last] = &self.frames;
        for ((a, b), c) in before.iter().zip(last).zip(&now) {
            for bone in ARMS {
                let jolt = a[bone].position - 2.0 * b[bone].position + c[bone].position;
                self.worst = self.worst.max(jolt.length());
            }
        }
        self.frames = [std::mem::take(&mut self.frames[1]), now];
    }
}
