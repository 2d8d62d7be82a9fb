//! Starts each target's corpus with sound files from Handfast's own writers.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use handfast::avatars::{Avatar, MotionWriter};
use handfast::ik::{Pose, Skeleton, Trackers};
use handfast::tracking::{
    Controls, TakeHeader, TakeWriter, Tracking, TrackingSettings, VmcEncoder,
};
use rosc::{OscMessage, OscPacket, OscType};

type Outcome = Result<(), Box<dyn Error>>;

fn main() -> Outcome {
    let skeleton = Skeleton::mannequin();
    let pose = Pose::rest(&skeleton);
    motions(&pose)?;
    takes(&skeleton, &pose)?;
    datagrams(&skeleton, &pose)?;
    scenes()
}

fn path(target: &str, name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&folder).expect("the corpus can be written");
    folder.join(name)
}

fn motions(pose: &Pose) -> Outcome {
    for (target, name) in [("bvh", "rest.bvh"), ("gltf", "rest.vrma"), ("gltf", "rest.glb")] {
        let mut writer = MotionWriter::create(path(target, name), &Avatar::mannequin(), 0.1)?;
        writer.push(pose)?;
        writer.push(pose)?;
        writer.finish()?;
    }
    let skeleton = fs::read_to_string(path("bvh", "rest.bvh"))?;
    let mapping = "leftHand = \"leftHand\"\nhips = 0\nupperChest = false\n";
    Ok(fs::write(path("mapping", "rest"), format!("{mapping}\0{skeleton}"))?)
}

fn takes(skeleton: &Skeleton, pose: &Pose) -> Outcome {
    let devices = handfast_fuzz::devices();
    let mut tracking = Tracking::new(skeleton, TrackingSettings::default());
    tracking.calibrate_in(0.0);
    for frame in 0..200 {
        tracking.update(f64::from(frame) / 90.0, &devices);
    }
    let calibration = tracking.calibration().ok_or("the T-pose did not calibrate")?;
    fs::write(path("calibrations", "six.json"), calibration.to_json())?;

    let mut controls = Controls::default();
    controls.grips[0] = true;
    controls.origin.position.x = 1.0;
    controls.fingers = Some(pose.fingers);
    let open =
        |name| TakeWriter::new(fs::File::create(path("takes", name))?, &TakeHeader::default());
    let (mut raw, mut calibrated) = (open("raw.jsonl")?, open("calibrated.jsonl")?);
    for time in [0.0, 0.5, 1.0] {
        raw.devices(time, &devices, Some(calibration).filter(|_| time > 0.0), &controls)?;
        calibrated.trackers(time, &Trackers::on(pose, 4), &controls)?;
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
        ("/tracking/trackers/1/position", numbers(3).collect()),
        ("/tracking/trackers/head/rotation", numbers(3).collect()),
    ] {
        let message = OscMessage { addr: address.into(), args };
        datagrams.push(rosc::encoder::encode(&OscPacket::Message(message))?);
    }
    for (number, datagram) in datagrams.iter().enumerate() {
        fs::write(path("osc", &number.to_string()), datagram)?;
    }
    Ok(())
}

fn scenes() -> Outcome {
    fs::write(path("scenes", "demo.toml"), include_str!("../../src/scene/demo.toml"))?;
    for scene in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../scenes"))? {
        let scene = scene?;
        let text = fs::read_to_string(scene.path())?.replace('/', " ");
        fs::write(path("scenes", &scene.file_name().to_string_lossy()), text)?;
    }
    Ok(())
}
