//! Rooms recorded as scenes, and played again.

use handfast::avatars::{Avatar, Clip};
use handfast::ik::{Bone, Isometry, Pose, Side, Skeleton, Trackers, glam::Vec3};
use handfast::interaction::{Object, ObjectId, Shape};
use handfast::net::{AvatarOffer, AvatarRights};
use handfast::record::{RecordError, Recorder, RoomRecorder};
use handfast::scene::Scene;
use handfast::sim::{FRAME_RATE, Link, Replay, Room};
use handfast::tracking::{Controls, Device, Take};
use handfast::{Input, Peer, PlayerId, Settings, Target};
use serde_json::{Value, json};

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

#[test]
fn a_recorder_never_replaces_a_file_even_one_that_appears_after_it_started() {
    let (folder, avatar) = (tempfile::tempdir().unwrap(), Avatar::mannequin());
    let files = ["a.jsonl", "a.bvh"].map(|name| folder.path().join(name));
    let mut late = Recorder::new(&files, &avatar, 60.0).unwrap();
    for file in &files {
        std::fs::write(file, "dear").unwrap();
        assert!(matches!(Recorder::new([file], &avatar, 60.0), Err(RecordError::Exists(_))));
    }
    let pose = Pose::rest(avatar.skeleton());
    assert!(late.trackers(0.0, &Trackers::on(&pose, 3), &Controls::default()).is_err());
    late.pose(0.0, &pose).unwrap();
    assert!(late.finish().is_err());
    assert!(files.iter().all(|file| std::fs::read(file).unwrap() == b"dear"));
}

#[test]
fn a_night_s_sleep_is_cut_from_a_recording() {
    let (folder, avatar) = (tempfile::tempdir().unwrap(), Avatar::mannequin());
    let [take, motion] = ["a.jsonl", "a.bvh"].map(|name| folder.path().join(name));
    let mut recorder = Recorder::new([&take, &motion], &avatar, 10.0).unwrap();
    let pose = Pose::rest(avatar.skeleton());
    for now in [5.0, 6.0, 30_000.0, 30_001.0] {
        recorder.trackers(now, &Trackers::on(&pose, 3), &Controls::default()).unwrap();
        recorder.pose(now, &pose).unwrap();
    }
    recorder.finish().unwrap();
    let take = Take::read(&std::fs::read(take).unwrap()[..], avatar.skeleton()).unwrap();
    assert_eq!(take.duration(), 3.0);
    assert_eq!(Clip::open(motion, &Default::default()).unwrap().frames(), 31);
}

#[test]
fn a_take_continues_in_a_new_file_before_it_is_too_long_to_read() {
    let (folder, avatar) = (tempfile::tempdir().unwrap(), Avatar::mannequin());
    let file = |name| folder.path().join(name);
    std::fs::write(file("a.2.jsonl"), "dear").unwrap();
    let mut recorder = Recorder::new([file("a.jsonl")], &avatar, 60.0).unwrap();
    let head = Trackers::on(&Pose::rest(avatar.skeleton()), 1);
    for line in 0..Take::MAX_SAMPLES + 2 {
        let trackers = if line % Take::MAX_SAMPLES == 0 { head } else { Trackers::default() };
        recorder.trackers(line as f64 / 1000.0, &trackers, &Controls::default()).unwrap();
    }
    recorder.finish().unwrap();
    let [first, kept, second] = ["a.jsonl", "a.2.jsonl", "a.3.jsonl"]
        .map(|name| std::fs::read_to_string(file(name)).unwrap());
    assert_eq!((first.lines().count(), &*kept), (Take::MAX_SAMPLES + 1, "dear"));
    assert_eq!(Take::read(second.as_bytes(), avatar.skeleton()).unwrap().samples().len(), 2);
}

#[test]
#[ignore = "writes half a gigabyte"]
fn a_long_evening_continues_in_new_motion_files() {
    let (folder, mut peer) = (tempfile::tempdir().unwrap(), guest(0, "ada"));
    let mut recorder = RoomRecorder::start(&folder, &mut peer).unwrap();
    for now in [0.0, 7201.0, 7202.0, 7203.0] {
        let input = standing(&mut peer);
        peer.step(now, &input);
        recorder.record(now, &peer).unwrap();
    }
    recorder.finish(&mut peer).unwrap();
    let size = folder.path().join("01-ada.bvh").metadata().unwrap().len();
    assert!(size < handfast::avatars::limits::BVH_BYTES as u64 * 2 / 3, "{size} bytes");
    assert!(folder.path().join("02-ada2.bvh").exists());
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

/// The mannequin's bones as a VRM, which may be passed on or not.
fn vrm(may_redistribute: bool) -> Avatar {
    let body = Skeleton::mannequin();
    let nodes = Bone::ALL.map(|bone| {
        let children = Bone::ALL.into_iter().filter(|child| child.parent() == Some(bone));
        let from = bone.parent().map_or(Vec3::ZERO, |parent| body.rest(parent));
        json!({"translation": body.rest(bone) - from, "children": Vec::from_iter(children.map(|it| it as usize))})
    });
    let bones: Value =
        Bone::ALL.into_iter().map(|it| (it.name(), json!({"node": it as usize}))).collect();
    let meta = json!({"name": "doll", "allowRedistribution": may_redistribute});
    let vrm = json!({"specVersion": "1.0", "meta": meta, "humanoid": {"humanBones": bones}});
    let mut file =
        json!({"asset": {"version": "2.0"}, "nodes": nodes[..], "extensions": {"VRMC_vrm": vrm}});
    // One triangle, with all its corners at zero.
    file["nodes"][0]["mesh"] = 0.into();
    file["meshes"] = json!([{"primitives": [{"attributes": {"POSITION": 0}}]}]);
    file["accessors"] = json!([{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [0, 0, 0]}]);
    file["bufferViews"] = json!([{"buffer": 0, "byteLength": 36}]);
    file["buffers"] =
        json!([{"byteLength": 36, "uri": format!("data:;base64,{}", "A".repeat(48))}]);
    Avatar::from_bytes("doll.vrm", file.to_string().as_bytes(), &Default::default()).unwrap()
}

#[test]
fn avatars_are_kept_only_where_their_licence_and_their_wearer_allow() {
    use AvatarRights::{ConfirmedByWearer, Redistributable};
    let cast = [
        (true, ConfirmedByWearer, true),
        (true, Redistributable, true),
        (true, ConfirmedByWearer, false),
        (false, Redistributable, false),
    ];
    let (folder, mut room) = (tempfile::tempdir().unwrap(), Room::new(Link::with_latency(0.05)));
    let avatars = cast.map(|(may_redistribute, ..)| vrm(may_redistribute));
    for (id, (avatar, (_, rights, _))) in (0..).zip(avatars.iter().zip(cast)) {
        let mut peer = guest(id, "guest");
        let offer = AvatarOffer::file(avatar.model().unwrap().glb(), rights).unwrap();
        peer.set_avatar(avatar.skeleton(), Some(offer));
        room.join(peer);
    }
    let mut recorder = RoomRecorder::start(&folder, room.peer_mut(ME).unwrap()).unwrap();
    for frame in 0..180 {
        room.step(f64::from(frame) / FRAME_RATE, standing);
        recorder.record(f64::from(frame) / FRAME_RATE, room.peer(ME).unwrap()).unwrap();
        // Avatars arrive after their wearers.
        for (id, avatar) in (0..).zip(&avatars).filter(|_| frame > 120) {
            recorder.keep_avatar(room.peer(ME).unwrap(), PlayerId(id), avatar).unwrap();
        }
    }
    let scene = Scene::open(recorder.finish(room.peer_mut(ME).unwrap()).unwrap()).unwrap();
    let dressed: Vec<bool> =
        scene.actors().iter().map(|it| it.avatar().model().is_some()).collect();
    assert_eq!(dressed, cast.map(|(.., is_kept)| is_kept));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1 + 4 + 2);
}

#[test]
fn a_recording_keeps_each_clasp_and_the_side_of_the_torso_that_was_held() {
    for (name, moments) in [("clasps", [3.5, 14.0, 17.5]), ("hug", [6.0, 7.5, 9.0])] {
        let watch = |replay: &mut Replay, now: f64, seen: &mut Vec<_>| {
            let peer = me(replay);
            if moments.iter().any(|moment| (moment - now).abs() < 0.5 / FRAME_RATE) {
                seen.push((peer.player(ME).unwrap().clasps, peer.part_under(ME, Side::Left)));
            }
        };
        let (folder, mut seen) = (tempfile::tempdir().unwrap(), [Vec::new(), Vec::new()]);
        let scene =
            Scene::open(format!("{}/scenes/{name}.toml", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let mut live = Replay::new(&scene, Link::with_latency(0.2), &Settings::default());
        let mut recorder = RoomRecorder::start(&folder, me(&mut live)).unwrap();
        while let Some(now) = live.step() {
            recorder.record(now, me(&mut live)).unwrap();
            watch(&mut live, now, &mut seen[0]);
        }
        let scene = Scene::open(recorder.finish(me(&mut live)).unwrap()).unwrap();
        let mut again = Replay::new(&scene, Link::default(), &Settings::default());
        while let Some(now) = again.step() {
            watch(&mut again, now, &mut seen[1]);
        }
        assert!(seen[0].len() == 3 && seen[0].iter().all(|it| it.1.is_some()), "{seen:?}");
        assert_eq!(seen[0], seen[1], "{name}");
    }
}
