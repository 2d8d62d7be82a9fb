//! Seeded runs of everything going wrong, after which the room must come to agree.

use std::ops::Range;

use fastrand::Rng;
use glam::Vec3;
use handfast::ik::{Bone, Side};
use handfast::interaction::Consent;
use handfast::sim::Link;
use handfast::{HandInput, Peer, PlayerId, Target};

use crate::floor::{Floor, TOPOLOGIES, rough};

const PLAYERS: u64 = 5;
const MISHAPS: usize = 40;
/// Seconds that a healed room gets. A lost reliable packet alone may take seven, and in a crowd
/// a distant player's silence lasts 42.
const PATIENCE: [f64; 2] = [40.0, 60.0];

fn mishap(floor: &mut Floor, random: &mut Rng) {
    let [id, other] = [(); 2].map(|()| PlayerId(random.u64(..PLAYERS)));
    let side = Side::BOTH[random.usize(..2)];
    let kind = if floor.room.peer(id).is_some() { random.u8(..20) } else { 0 };
    match kind {
        0 => {
            floor.room.crash(id);
            floor.join(id, Vec3::X * [0.0, 1.0, 40.0][random.usize(..3)]);
            floor.room.set_clock(id, 1e5 * random.f64(), 0.999 + 0.002 * random.f64());
        }
        1 => drop(floor.room.leave(id)),
        2 => drop(floor.room.crash(id)),
        3 => {
            floor.peer(id).leave();
            floor.run(0.0);
            floor.room.crash(id);
        }
        4 => floor.room.partition(&[id, other]),
        5 => floor.room.partition(&[]),
        6 | 7 => floor.room.set_link(rough(random.f64(), 0.1 * random.f64(), 0.3 * random.f64())),
        8..12 => {
            let bone = [side.hand(), Bone::LeftHand, Bone::RightUpperArm][random.usize(..3)];
            floor.dancer(id).hands[side] = HandInput::holding(Target::Body(other, bone));
        }
        12 => floor.dancer(id).hands[side] = HandInput::CLOSED,
        13 | 14 => floor.dancer(id).hands[side] = HandInput::OPEN,
        15 => floor.peer(id).set_consent([Consent::all, Consent::none][random.usize(..2)]()),
        16 => floor.peer(id).shake_off(),
        _ => {
            let (key, value) = (["a", "b", "c"][random.usize(..3)], [random.u8(..)]);
            floor.peer(id).set_state(key, (kind != 17).then_some(&value)).unwrap();
        }
    }
}

/// The first thing that `viewer` has wrong about `other`.
fn disagreement(viewer: &Peer, other: &Peer) -> Option<String> {
    let everyone = |peer: &Peer| {
        let mut ids: Vec<_> = peer.remotes().map(|remote| remote.id()).chain([peer.id()]).collect();
        ids.sort();
        ids
    };
    let held = |peer: &Peer| Some(peer.player(other.id())?.holds.map(|hold| hold.held()));
    let about = if everyone(viewer) != everyone(other) {
        format!("players: {:?} against {:?}", everyone(viewer), everyone(other))
    } else if held(viewer) != held(other) {
        format!("holds: {:?} against {:?}", held(viewer), held(other))
    } else if viewer
        .remote(other.id())
        .is_some_and(|r| r.permissions().parts(viewer.id()) != other.consent().parts(viewer.id()))
    {
        "consent".into()
    } else if !viewer.states().eq(other.states()) {
        "the state".into()
    } else if (viewer.room_time() - other.room_time()).abs() > 0.25 {
        format!("the clock: {} against {}", viewer.room_time(), other.room_time())
    } else {
        return None;
    };
    Some(format!("{} and {} disagree on {about}", viewer.id(), other.id()))
}

fn fault(floor: &Floor) -> Option<String> {
    let peers = || floor.room.peers();
    let ghost = peers().find(|peer| peer.remotes().count() + 1 != peers().len());
    let disagreement = || peers().find_map(|a| peers().find_map(|b| disagreement(a, b)));
    ghost.map(|peer| format!("{} miscounts the players", peer.id())).or_else(disagreement)
}

fn run(seed: u64) -> Result<(), String> {
    let mut random = Rng::with_seed(seed);
    let mut link = Link::with_latency(0.1);
    link.seed = seed;
    let mut floor = Floor::new(TOPOLOGIES[seed as usize % 2], link);
    floor.rate = 10.0;
    floor.settings.network.timeout = 5.0;
    // Half of the relayed rooms are as short of greetings and streams as a crowd.
    let is_crowd = seed % 4 == 3;
    if is_crowd {
        (floor.settings.network.acquaintances, floor.settings.network.download_budget) = (0, 0);
    }
    for _ in 0..MISHAPS {
        mishap(&mut floor, &mut random);
        floor.run(1.6 * random.f64().powi(3));
    }

    floor.room.partition(&[]);
    floor.room.set_link(link);
    let (deadline, mut agreed) = (floor.now + PATIENCE[usize::from(is_crowd)], 0);
    while agreed < 4 {
        floor.run(0.5);
        match fault(&floor) {
            Some(fault) if floor.now > deadline => return Err(fault),
            Some(_) => agreed = 0,
            None => agreed += 1,
        }
    }

    floor.dancers.values_mut().for_each(|dancer| dancer.hands = Default::default());
    floor.run(if is_crowd { 5.0 } else { 0.8 });
    let is_stuck = |peer: &&Peer| peer.players().flat_map(|p| p.holds).any(|h| h.held().is_some());
    let stuck = floor.room.peers().find(is_stuck);
    stuck.map_or(Ok(()), |peer| Err(format!("{} sees a hand that is stuck", peer.id())))
}

fn run_all(seeds: Range<u64>) {
    let seeds = std::env::var("HANDFAST_SEED").map_or(seeds, |seed| {
        let seed = seed.parse().expect("HANDFAST_SEED is a number");
        seed..seed + 1
    });
    let failure = |seed| {
        let outcome = std::panic::catch_unwind(|| run(seed)).unwrap_or(Err("a panic".into()));
        outcome.err().map(|fault| format!("HANDFAST_SEED={seed}: {fault}"))
    };
    let failures: Vec<_> = seeds.filter_map(failure).collect();
    assert!(failures.is_empty(), "to replay one, set\n{}", failures.join("\n"));
}

#[test]
fn a_room_agrees_after_faults() {
    run_all(0..50);
}

#[test]
#[ignore = "slow"]
fn a_thousand_rooms_agree_after_faults() {
    run_all(50..1050);
}
