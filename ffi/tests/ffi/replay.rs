//! A room's inputs as a file, which a program in each language plays. This is Rust's.
//!
//! All numbers are little-endian `f32`. The script begins with the counts of players and frames, and
//! the latency in frames. Then each frame has a record for each player: the origin, 22 bones, five
//! finger curls, and the player and bone that the left hand holds, or two zeros. Players count from
//! 1; odd ones give their pose, and even ones the first six trackers.
//!
//! A program writes, for each frame, the first player's seconds, and then the 54 joints of each of the
//! first two players on each of those two screens. A player who is not shown has zeros.

use std::collections::VecDeque;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use glam::Vec3;
use handfast::ik::{Bone, Finger, Fingers, Isometry, Pose, Side, Skeleton, Trackers};
use handfast::scene::Scene;
use handfast::{HandInput, Input, Peer, PlayerId, Recipient, Settings, Target};

const RATE: f64 = 90.0;
const RECORD: usize = 7 * (1 + Bone::COUNT) + 7;
pub const JOINTS: usize = 54;
/// The numbers that a program writes for each frame.
pub const FRAME: usize = 1 + 4 * 7 * JOINTS;

/// Couples who dance the demo 2.5 m apart, and hold hands from the first second on.
pub fn script(players: usize, frames: usize, latency: usize) -> Vec<f32> {
    let (scene, body) = (Scene::demo(), Skeleton::mannequin());
    let dancer = |part: usize| {
        let actor = scene.actors()[part].clone();
        (actor.peer(PlayerId(0), Settings::default()), actor)
    };
    let mut dancers = [0, 1].map(dancer);
    let mut script = vec![players as f32, frames as f32, latency as f32];
    for now in (0..frames).map(|frame| frame as f64 / RATE) {
        let poses = dancers.each_mut().map(|(peer, actor)| {
            let input = actor.input(now, peer);
            peer.step(now, &input);
            let mut pose = peer.player(PlayerId(0)).unwrap().base.0.clone();
            pose.place_joints(&body);
            pose
        });
        for index in 0..players {
            let (couple, part) = (index / 2, index % 2);
            let place = 2.5 * Vec3::new((couple % 4) as f32, 0.0, (couple / 4) as f32);
            let bones = Bone::ALL.map(|bone| poses[part][bone]);
            script
                .extend([Isometry::at(place)].into_iter().chain(bones).flat_map(<[f32; 7]>::from));
            script.extend([0.1, 0.2, 0.3, 0.4, 0.5 + 0.4 * now.sin() as f32]);
            let partner = if now < 1.0 { 0 } else { (index ^ 1) + 1 };
            script.extend([partner as f32, f32::from(Bone::LeftHand as u8)]);
        }
    }
    script
}

fn input(id: PlayerId, record: &[f32], body: &Skeleton) -> Input {
    let (poses, rest) = record.split_at(RECORD - 7);
    let pose_at = |index: usize| Isometry::from(poses.as_chunks::<7>().0[index]).checked().unwrap();
    let mut pose = Pose::rest(body);
    Bone::ALL.into_iter().for_each(|bone| pose[bone] = pose_at(1 + bone as usize));
    let mut input = match id.0 % 2 {
        1 => Input::pose(pose),
        _ => Input::trackers(Trackers::on(&pose, 6)),
    };
    input.origin = pose_at(0);
    input.fingers = Some([Fingers::new(rest[..5].try_into().unwrap()), Fingers::RELAXED]);
    if rest[5] > 0.0 {
        let target = Target::Body(PlayerId(rest[5] as u64), Bone::ALL[rest[6] as usize]);
        input.hands[Side::Left] = HandInput::holding(target);
    }
    input
}

fn joints(pose: &Pose, body: &Skeleton) -> Vec<Isometry> {
    let mut joints = Vec::with_capacity(JOINTS);
    joints.extend(Bone::ALL.map(|bone| pose[bone]));
    for (side, finger) in Side::BOTH.into_iter().flat_map(|side| Finger::ALL.map(|it| (side, it))) {
        let bones = body.hand(side).bones(side, finger, &pose.fingers[side]);
        joints.extend(bones[..3].iter().map(|bone| pose[side.hand()] * *bone));
    }
    joints.extend(Side::BOTH.map(|side| pose.palm(body, side)));
    joints
}

/// Plays a script with `Peer` itself, and none of the C interface.
pub fn play(script: &[f32]) -> Vec<f32> {
    let ([players, _, latency], body) =
        ([0, 1, 2].map(|at| script[at] as usize), Skeleton::mannequin());
    let ids = (1..=players as u64).map(PlayerId);
    let mut settings = Settings::default();
    settings.network.run = Some(1);
    let mut peers = Vec::from_iter(ids.clone().map(|id| Peer::new(id, &body, settings.clone())));
    for (peer, me) in peers.iter_mut().zip(ids.clone()) {
        ids.clone().filter(|&other| other != me).for_each(|other| peer.connected(other));
    }
    let mut inboxes = vec![VecDeque::<(usize, PlayerId, Vec<u8>)>::new(); players];
    let mut output = Vec::new();
    for (frame, records) in script[3..].chunks(players * RECORD).enumerate() {
        let now = frame as f64 / RATE;
        for (index, (peer, record)) in peers.iter_mut().zip(records.chunks(RECORD)).enumerate() {
            let (start, me) = (Instant::now(), peer.id());
            while let Some((_, from, bytes)) = inboxes[index].pop_front_if(|it| it.0 <= frame) {
                peer.receive(now, from, &bytes);
            }
            peer.step(now, &input(me, record, &body));
            for packet in peer.outgoing() {
                let Recipient::Player(to) = packet.to else { unreachable!("this is a mesh") };
                inboxes[to.0 as usize - 1].push_back((frame + latency, me, packet.bytes.to_vec()));
            }
            if index == 0 {
                peer.shown().for_each(|(_, pose)| _ = black_box(joints(pose, &body)));
                output.push(start.elapsed().as_secs_f32());
            }
        }
        for (screen, player) in [(0, 1), (0, 2), (1, 1), (1, 2)] {
            match peers[screen].player(PlayerId(player)) {
                Some(it) => {
                    output.extend(joints(it.shown, &body).into_iter().flat_map(<[f32; 7]>::from))
                }
                None => output.extend([0.0; 7 * JOINTS]),
            }
        }
    }
    output
}

pub fn write(path: &Path, numbers: &[f32]) {
    std::fs::write(path, Vec::from_iter(numbers.iter().flat_map(|it| it.to_le_bytes()))).unwrap();
}

pub fn read(path: &Path) -> Vec<f32> {
    let bytes = std::fs::read(path).unwrap();
    bytes.as_chunks::<4>().0.iter().copied().map(f32::from_le_bytes).collect()
}

/// For each frame of two outputs, by how many millimetres their bodies and palms differ at most, and
/// their fingers. Points 10 cm along a bone's axes count too, and 2 cm along a finger's.
pub fn differences(ours: &[f32], theirs: &[f32]) -> [Vec<f32>; 2] {
    assert_eq!(ours.len(), theirs.len());
    let mut differences = [Vec::new(), Vec::new()];
    for (ours, theirs) in ours.chunks(FRAME).zip(theirs.chunks(FRAME)) {
        let mut widest = [0.0_f32; 2];
        let poses = ours[1..].as_chunks::<7>().0.iter().zip(theirs[1..].as_chunks::<7>().0);
        for (joint, (&a, &b)) in poses.enumerate() {
            let kind = usize::from((Bone::COUNT..JOINTS - 2).contains(&(joint % JOINTS)));
            for spot in [Vec3::ZERO, Vec3::X, Vec3::Y].map(|axis| axis * [0.1, 0.02][kind]) {
                let distance = (Isometry::from(a) * spot).distance(Isometry::from(b) * spot);
                assert!(distance.is_finite());
                widest[kind] = widest[kind].max(1000.0 * distance);
            }
        }
        [0, 1].into_iter().for_each(|kind| differences[kind].push(widest[kind]));
    }
    differences
}

pub fn greatest(numbers: &[f32]) -> f32 {
    numbers.iter().copied().fold(0.0, f32::max)
}

/// Panics unless the two left palms are joined on both screens at the end.
pub fn assert_hands_joined(output: &[f32]) {
    let joints = output[output.len() - FRAME + 1..].as_chunks::<7>().0;
    let palms = [0, 1, 2, 3].map(|body| Vec3::from_slice(&joints[body * JOINTS + JOINTS - 2]));
    assert!(palms.iter().all(|palm| palm.y > 0.5), "{palms:?}");
    assert!(palms[0].distance(palms[1]).max(palms[2].distance(palms[3])) < 0.01, "{palms:?}");
}
