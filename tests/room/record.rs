//! Rooms recorded as scenes, and played again.

use handfast::avatars::Avatar;
use handfast::ik::{Bone, Isometry, Pose, Side, Skeleton, glam::Vec3};
use handfast::interaction::{Object, ObjectId, Shape};
use handfast::record::{RecordError, Recorder, RoomRecorder};
use handfast::scene::Scene;
use handfast::sim::{FRAME_RATE, Link, Replay, Room};
use handfast::tracking::{Controls, Device};
use handfast::{Input, Peer, PlayerId, Settings, Target};

const ME: PlayerId = PlayerId(0);

fn me(replay: &mut Replay) -> &mut Peer {
    replay.room_mut().peer_mut(ME).unwrap()
}

fn guest(id: u64, name: &str) -> Peer {
    let mut settings = Settings::default();
    settings.name = name.into();
    Peer::new(PlayerId(id), &Skeleton::mannequin(), settings)
}

fn standing(peer: &mut Peer) -> Input {
    let mut input = Input::pose(Pose::rest(peer.skeleton()));
    input.origin = Isometry::at(Vec3::Z * 2.0 * peer.id().0 as f32);
    input
}

/// Each base pose, and what each hand holds.
fn doings<'a>(
    players: impl Iterator<Item = handfast::Player<'a>>,
) -> Vec<(Pose, [Option<Target>; 2])> {
    players.map(|player| (player.base.0.clone(), player.holds.map(|hold| hold.held()))).collect()
}

#[test]
fn a_recorded_dance_plays_with_its_motion_and_holds() {
    let folder = tempfile::tempdir().unwrap();
    let mut live = Replay::new(&Scene::demo(), Link::with_latency(0.2), &Settings::default());
    let mut recorder = RoomRecorder::start(&folder, me(&mut live)).unwrap();
    let mut seen = Vec::new();
    while let Some(now) = live.step() {
        recorder.record(now, me(&mut live)).unwrap();
        seen.push(doings(me(&mut live).players()));
    }
    let scene = Scene::open(recorder.finish(me(&mut live)).unwrap()).unwrap();
    assert!((scene.duration() - Scene::demo().duration()).abs() < 0.02);

    let mut again = Replay::new(&scene, Link::default(), &Settings::default());
    let (mut errors, mut held, mut missed) = (Vec::new(), 0, 0);
    for seen in &seen {
        if again.step().is_none() {
            break;
        }
        let played = doings(again.screens().filter_map(|(_, peer)| peer.player(peer.id())));
        for ((pose, holds), (replayed, reheld)) in seen.iter().zip(played) {
            let error = |bone: Bone| pose[bone].position.distance(replayed[bone].position);
            errors.push(Bone::ALL.into_iter().map(error).fold(0.0, f32::max));
            held += holds.iter().flatten().count();
            missed += Side::BOTH.into_iter().filter(|&side| holds[side] != reheld[side]).count();
        }
    }
    errors.sort_by(f32::total_cmp);
    let worst = errors[errors.len() * 99 / 100];
    assert!(worst < 0.005, "joints are {worst} m from where they were seen");
    assert!(held > 1000 && missed * 50 < held, "{missed} of {held} held frames differ");
}

#[test]
fn everyone_is_told_for_as_long_as_it_lasts() {
    let folder = tempfile::tempdir().unwrap();
    let mut room = Room::new(Link::with_latency(0.1));
    room.join(guest(0, "camera"));
    room.join(guest(1, "early"));
    let mut frames = 0..;
    let mut told_after_a_while = |room: &mut Room| {
        for frame in frames.by_ref().take(180) {
            let input =
                |peer: &mut Peer| if peer.id() == ME { Input::default() } else { standing(peer) };
            room.step(f64::from(frame) / FRAME_RATE, input);
        }
        room.peers().filter(|peer| peer.recorders().eq([(ME, "camera")])).count()
    };
    assert_eq!(told_after_a_while(&mut room), 0);
    let mut recorder = RoomRecorder::start(&folder, room.peer_mut(ME).unwrap()).unwrap();
    assert_eq!(told_after_a_while(&mut room), 2);
    room.join(guest(2, "late"));
    assert_eq!(told_after_a_while(&mut room), 3);
    recorder.record(6.0, room.peer(ME).unwrap()).unwrap();
    recorder.finish(room.peer_mut(ME).unwrap()).unwrap();
    assert_eq!(told_after_a_while(&mut room), 0);
}

#[test]
fn players_come_and_go_under_any_name() {
    let folder = tempfile::tempdir().unwrap();
    let mut room = Room::new(Link::default());
    let awkward = "../\"a\".b\\ [[hold]]";
    [guest(0, "Zoë"), guest(1, "zoë"), guest(2, "")].into_iter().for_each(|peer| room.join(peer));
    let mut recorder =
        RoomRecorder::start(folder.path().join("new"), room.peer_mut(ME).unwrap()).unwrap();
    for frame in 0..360 {
        match frame {
            90 => room.join(guest(3, awkward)),
            180 => drop(room.leave(PlayerId(1))),
            _ => {}
        }
        let now = f64::from(frame) / FRAME_RATE;
        room.step(now, standing);
        recorder.record(100.0 + now, room.peer(ME).unwrap()).unwrap();
    }
    let scene = Scene::open(recorder.finish(room.peer_mut(ME).unwrap()).unwrap()).unwrap();
    let names: Vec<_> = scene.actors().iter().map(|actor| actor.name()).collect();
    assert_eq!(names, ["Zoë", "zoë 2", "player", "/\"a\" b\\ [[hold]]"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);

    let mut replay = Replay::new(&scene, Link::default(), &Settings::default());
    let mut present = Vec::new();
    while replay.step().is_some() {
        present.push(me(&mut replay).players().map(|player| player.id.0).collect::<Vec<_>>());
    }
    assert_eq!(
        [&present[70][..], &present[160], &present[340]],
        [&[0, 1, 2][..], &[0, 1, 2, 3], &[0, 2, 3]]
    );
}

#[test]
fn a_crash_keeps_all_but_the_last_second_and_the_holds_that_had_not_ended() {
    let folder = tempfile::tempdir().unwrap();
    let mut live = Replay::new(&Scene::demo(), Link::default(), &Settings::default());
    let mut recorder = RoomRecorder::start(&folder, me(&mut live)).unwrap();
    while let Some(now) = live.step().filter(|&now| now < 3.9) {
        recorder.record(now, me(&mut live)).unwrap();
    }
    std::mem::forget(recorder);

    let scene = Scene::open(folder.path().join("scene.toml")).unwrap();
    assert!(scene.duration() > 2.9);
    let grips: Vec<_> = scene.actors().iter().flat_map(|actor| actor.grips()).collect();
    assert!(grips.len() >= 2 && grips.iter().all(|grip| grip.to == scene.duration()), "{grips:?}");
    let again = RoomRecorder::start(&folder, me(&mut live));
    assert!(matches!(again, Err(RecordError::Exists(_))));
}

#[test]
fn objects_are_carried_in_the_replay_as_they_were_in_the_room() {
    for name in ["hand-over", "plank", "throw-and-catch"] {
        let folder = tempfile::tempdir().unwrap();
        let scene =
            Scene::open(format!("{}/scenes/{name}.toml", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let mut live = Replay::new(&scene, Link::default(), &Settings::default());
        let mut recorder = RoomRecorder::start(&folder, me(&mut live)).unwrap();
        let carried =
            |peer: &Peer| Some(peer.objects().iter().find(|view| view.is_held())?.pose().position);
        let mut seen = Vec::new();
        while let Some(now) = live.step() {
            recorder.record(now, me(&mut live)).unwrap();
            seen.push(carried(me(&mut live)));
        }
        let scene = Scene::open(recorder.finish(me(&mut live)).unwrap()).unwrap();
        let mut again = Replay::new(&scene, Link::default(), &Settings::default());
        let played = std::iter::from_fn(|| again.step().map(|_| carried(me(&mut again))));
        let is_near = |(seen, played): &(&Option<Vec3>, Option<Vec3>)| {
            seen.zip(*played).is_some_and(|(a, b)| a.distance(b) < 0.1)
        };
        let (near, held) =
            (seen.iter().zip(played).filter(is_near).count(), seen.iter().flatten().count());
        assert!(held > 90 && near * 10 > held * 9, "{name}: near for {near} of {held} frames");
    }
}

/// The most bytes that recording a performer and their room takes at once, at 5 frames a second.
fn peak_while_recording(seconds: u32) -> u64 {
    let (folder, avatar) = (tempfile::tempdir().unwrap(), Avatar::mannequin());
    let files = ["a.jsonl", "a.bvh", "a.vrma", "a.glb"].map(|name| folder.path().join(name));
    let mut peer = guest(0, "climber");
    let rung = Object::fixed(Shape::sphere(0.05).unwrap());
    peer.objects_mut().add(ObjectId(0), rung, Isometry::at(Vec3::ONE)).unwrap();
    let peak = allocation_counter::measure(|| {
        let mut performer = Recorder::new(&files, &avatar, 5.0).unwrap();
        let mut room = RoomRecorder::start(&folder, &mut peer).unwrap();
        for frame in 0..=5 * seconds {
            let (now, mut input) = (f64::from(frame) / 5.0, standing(&mut peer));
            input.hands[Side::Left].grip = frame % 10 < 5;
            input.hands[Side::Left].target = Some(Target::Object(ObjectId(0)));
            peer.step(now, &input);
            let devices = [Device::new("head", Isometry::IDENTITY)];
            performer.devices(now, &devices, None, &Controls::default()).unwrap();
            performer.pose(now, peer.player(ME).unwrap().base).unwrap();
            room.record(now, &peer).unwrap();
        }
        performer.finish().unwrap();
        room.finish(&mut peer).unwrap();
    });
    let scene = std::fs::read_to_string(folder.path().join("scene.toml")).unwrap();
    assert!(scene.matches("[[hold]]").count() >= seconds as usize / 2);
    peak.bytes_max
}

#[test]
fn an_hour_of_recording_takes_no_more_memory_than_a_minute() {
    let [minute, hour] = [60, 3600].map(peak_while_recording);
    println!("{minute} bytes for a minute, and {hour} for an hour");
    assert!(hour * 10 <= minute * 11, "{minute} and {hour} bytes");
}
