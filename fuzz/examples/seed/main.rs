//! Starts each target's corpus with sound files, most from Handfast's own writers.

mod models;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use handfast::avatars::{Avatar, MotionWriter};
use handfast::ik::{Bone, Pose, Skeleton, Trackers};
use handfast::tracking::{
    Controls, TakeHeader, TakeWriter, Tracking, TrackingSettings, VmcEncoder,
};
use rosc::{OscMessage, OscPacket, OscType};
use serde_json::json;

type Outcome = Result<(), Box<dyn Error>>;

fn main() -> Outcome {
    let skeleton = Skeleton::mannequin();
    let pose = Pose::rest(&skeleton);
    motions(&pose)?;
    takes(&skeleton, &pose)?;
    datagrams(&skeleton, &pose)?;
    rooms()?;
    scenes()
}

fn path(target: &str, name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&folder).expect("the corpus can be written");
    folder.join(name)
}

fn motions(pose: &Pose) -> Outcome {
    for (target, name) in [("bvh", "rest.bvh"), ("gltf", "rest.vrma")] {
        let mut writer = MotionWriter::create(path(target, name), &Avatar::mannequin(), 0.1)?;
        writer.push(pose)?;
        writer.push(pose)?;
        writer.finish()?;
    }
    for (name, model) in models::all() {
        fs::write(path("gltf", name), model)?;
    }
    let motion = fs::read_to_string(path("bvh", "rest.bvh"))?;
    // A file with Handfast's own names is not searched for its up and floor.
    let foreign = motion.replace("left", "Left").replace("right", "Right").replace("hips", "Hips");
    fs::write(path("bvh", "foreign.bvh"), &foreign)?;
    let mapping = "leftHand = \"LeftHand\"\nhips = 0\nneck = false\nup = \"+Z\"\nfloor = 0.1\n";
    Ok(fs::write(path("bvh", "mapped"), format!("{mapping}\x0c{foreign}"))?)
}

fn takes(skeleton: &Skeleton, pose: &Pose) -> Outcome {
    let devices = handfast_fuzz::devices();
    let mut tracking = Tracking::new(skeleton, TrackingSettings::default());
    tracking.calibrate_in(0.0);
    for frame in 0..200 {
        tracking.update(f64::from(frame) / 90.0, &devices);
    }
    let calibration = tracking.calibration().ok_or("the T-pose did not calibrate")?;
    fs::write(path("takes", "calibration.json"), calibration.to_json())?;

    let mut controls = Controls::default();
    controls.grips[0] = true;
    controls.origin.position.x = 1.0;
    controls.fingers = Some(pose.fingers);
    let open =
        |name| TakeWriter::new(fs::File::create(path("takes", name))?, &TakeHeader::default());
    let (mut raw, mut calibrated) = (open("raw.jsonl")?, open("calibrated.jsonl")?);
    for time in (0..12).map(|line| f64::from(line) / 30.0) {
        raw.devices(time, &devices, Some(calibration).filter(|_| time > 0.0), &controls)?;
        let mut swaying = pose.clone();
        swaying[Bone::LeftHand].position.z += (time * time) as f32;
        calibrated.trackers(time, &Trackers::on(&swaying, 6), &controls)?;
    }
    raw.finish()?;
    calibrated.finish()?;
    Ok(())
}

fn datagrams(skeleton: &Skeleton, pose: &Pose) -> Outcome {
    let mut datagrams = Vec::new();
    VmcEncoder::default().encode(0.0, skeleton, pose, |bytes| datagrams.push(bytes.to_vec()));
    let numbers = |count| (0..count).map(|_| OscType::Float(0.5));
    for (address, args) in [
        ("/VMC/Ext/Tra/Pos", [OscType::from("serial")].into_iter().chain(numbers(7)).collect()),
        ("/VMC/Ext/Hmd/Pos", [OscType::from("head")].into_iter().chain(numbers(7)).collect()),
        (
            "/VMC/Ext/Con/Pos/Local",
            [OscType::from("human://LEFT_HAND")].into_iter().chain(numbers(7)).collect(),
        ),
        ("/tracking/trackers/1/position", numbers(3).collect()),
        ("/tracking/trackers/head/rotation", numbers(3).collect()),
    ] {
        let message = OscMessage { addr: address.into(), args };
        datagrams.push(rosc::encoder::encode(&OscPacket::Message(message))?);
    }
    let ended = |datagrams: &[Vec<u8>]| datagrams.join(&[255; 2][..]);
    fs::write(path("osc", "all"), ended(&datagrams))?;
    fs::write(path("osc", "held"), ended(&[&datagrams[datagrams.len() - 5..]; 5].concat()))?;
    for (number, datagram) in datagrams.iter().enumerate() {
        fs::write(path("osc", &number.to_string()), datagram)?;
    }
    Ok(())
}

fn rooms() -> Outcome {
    // The public key of Ed25519's first test vector.
    let key = "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a";
    let proof = json!({"key": key, "signature": key.repeat(2)});
    let server = json!({"name": "localhost:3536", "socket": "127.0.0.1:3536"});
    let join =
        json!({"server": server, "proof": proof, "secret": "s", "limit": 8, "round_trip_ms": 9});
    let urls = ["stun:[::1]:3478", "turn:localhost:3478?transport=udp"];
    let ice = json!({"urls": urls, "username": "a", "password": "b"});
    let member = json!({"id": "ada", "round_trip_ms": 9, "rtp": true});
    let candidate = "candidate:1 1 udp 9 127.0.0.1 9 typ srflx raddr 127.0.0.1 rport 9";
    let offer = format!(
        "v=0\r\no=- 1 2 IN IP4 127.0.0.1\r\ns=-\r\nt=0 0\r\na=group:BUNDLE 0\r\n\
         m=application 9 UDP/DTLS/SCTP webrtc-datachannel\r\nc=IN IP4 0.0.0.0\r\na={candidate}\r\n"
    );
    let messages = [
        json!({"IdAssigned": "nonce"}),
        json!({"version": 2, "request": "List"}),
        json!({"version": 2, "request": {"Join": join}}),
        json!({"Signal": {"to": "ada", "from": "be", "signal": "RequestOffer"}}),
        json!({"Welcome": {"id": "be", "others": [member], "limit": 8, "ice": ice}}),
        json!({"Rooms": [{"name": "hall", "players": 1, "limit": 8}]}),
        json!({"Refused": {"Full": {"limit": 8}}}),
        json!({"Step": {"link": 1, "step": {"Offer": offer}, "proof": proof}}),
        json!({"Step": {"link": 1, "step": {"Candidate": candidate}, "proof": null}}),
    ];
    let texts = [
        key,
        "wss://[::1]:3536/Caf%C3%A9?secret=a+b",
        "nats://localhost/hall?node=127.0.0.1:4223",
        "/tracking/trackers/1/position?HOST_INFO",
        "GET /?room=hall HTTP/1.1\r\nHost: localhost\r\n\r\n",
    ];
    let seeds = messages.iter().map(ToString::to_string).chain(texts.map(String::from));
    for (number, seed) in seeds.enumerate() {
        fs::write(path("rooms", &number.to_string()), seed)?;
    }
    Ok(())
}

fn scenes() -> Outcome {
    fs::write(path("scenes", "demo.toml"), include_str!("../../../src/scene/demo.toml"))?;
    let rare_keys = r#"player = [
    {name = "a", dance = "lead", points = 6, may_hold = ["back"], may_touch = ["head"]},
    {name = "b", dance = "follow", in_time_with = "a", enters = 0.02, leaves = 0.1, touch = "none"},
]
hold = [{player = "b", hand = "left", from = 0, to = 1, target = "a.chest", spot = [0, 0, 0.1]}]"#;
    fs::write(path("scenes", "rare-keys.toml"), rare_keys)?;
    for scene in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../scenes"))? {
        let scene = scene?;
        let text = fs::read_to_string(scene.path())?.replace('/', " ");
        // Only the first frames are played, so everything is also made to begin in them.
        let at_once = regex_lite::Regex::new(r"\b((?:from|to|at) = [0-9.]+)")?
            .replace_all(&text, "${1}e-2")
            .into_owned();
        let name = scene.file_name().to_string_lossy().into_owned();
        fs::write(path("scenes", &format!("early-{name}")), at_once)?;
        fs::write(path("scenes", &name), text)?;
    }
    Ok(())
}
