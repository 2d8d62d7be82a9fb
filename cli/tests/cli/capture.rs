//! `capture`, fed over loopback in real time, and a bot that records its room.

use std::fs::{self, File};
use std::io::BufReader;
use std::net::UdpSocket;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use handfast::avatars::{Clip, Options};
use handfast::ik::{Bone, Pose, Skeleton, glam::Vec3};
use handfast::tracking::Take;
use handfast_testnet::Host;
use handfast_transport::VmcOutput;
use serde_json::Value;

use crate::bots::{bot, long_hold, signal, text};
use crate::process::{PATIENCE, Process};
use crate::solve::{Frame, apart, frames};
use crate::support::{fails, handfast, python, shared, succeeds};

/// A capture that listens on two free ports.
pub struct Capture {
    pub process: Process,
    pub ports: [String; 2],
}

impl Capture {
    pub fn start(mut command: Command, folder: &Path, options: &str) -> Self {
        command.current_dir(folder).args(["capture", "--vmc-in", "0", "--osc-in", "127.0.0.1:0"]);
        let mut process = Process::start(command.args(options.split(' ')));
        let ports = [(); 2].map(|()| announced_port(&mut process));
        Self { process, ports }
    }

    /// Sends a whole pose by VMC, until the capture has said or done enough.
    fn feed_until(&mut self, is_enough: impl Fn(&str) -> bool) {
        let (mut output, body) = (VmcOutput::new(&self.ports[0]).unwrap(), Skeleton::mannequin());
        let started = Instant::now();
        while !is_enough(&self.process.said) {
            assert!(started.elapsed() < PATIENCE, "{}", self.process.said);
            output.send(0.0, &body, &Pose::rest(&body)).unwrap();
            std::thread::sleep(Duration::from_millis(15));
            self.process.skip_said();
        }
    }
}

fn announced_port(process: &mut Process) -> String {
    process.wait_for("listening on 127.0.0.1:");
    process.said.trim_end().rsplit(':').next().unwrap().into()
}

/// How many seconds a recording of any format holds.
fn seconds_in(path: &Path) -> f64 {
    match path.extension().unwrap() == "jsonl" {
        true => Take::read(BufReader::new(File::open(path).unwrap()), &Skeleton::mannequin())
            .unwrap()
            .duration(),
        false => Clip::open(path, &Options::default()).unwrap().duration(),
    }
}

#[test]
fn a_port_in_use_and_silence_are_explained_and_older_files_stay() {
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    assert!(fails(1, handfast().args(["capture", "--osc-in", &port])).contains("is in use"));

    let folder = tempfile::tempdir().unwrap();
    let old = ["old.bvh", "old.jsonl", "old.trace"].map(|name| folder.path().join(name));
    let dear = br#"{"t":0,"viewer":"dear"}"#;
    old.iter().for_each(|path| fs::write(path, dear).unwrap());
    let capture = Capture::start(
        handfast(),
        folder.path(),
        "--seconds 3 --force -o old.bvh -o old.jsonl --trace old.trace",
    );
    for datagram in [&b"/chatbox/typing\0,T\0\0"[..], b"rubbish"] {
        taken.send_to(datagram, format!("127.0.0.1:{}", capture.ports[1])).unwrap();
    }
    let silent = format!("nothing has arrived on 127.0.0.1:{}", capture.ports[0]);
    let log = capture.process.finish(1);
    assert!(log.contains(&silent) && log.contains("1 about other things, 1 unreadable"), "{log}");
    assert!(old.iter().all(|path| fs::read(path).unwrap() == dear));
}

#[test]
fn a_recording_is_replaced_only_by_force() {
    let folder = tempfile::tempdir().unwrap();
    let record = |options: &str| {
        let mut capture = Capture::start(handfast(), folder.path(), options);
        capture.feed_until(|said| said.contains("following a whole pose"));
        capture.process.interrupt();
        ["a.jsonl", "a.bvh"].map(|name| fs::read(folder.path().join(name)).unwrap())
    };
    let first = record("-o a.jsonl -o a.bvh");
    for (name, bytes) in ["a.jsonl", "a.bvh"].into_iter().zip(&first) {
        let again = ["capture", "--vmc-in", "0", "--seconds", "1", "-o", name];
        let error = fails(1, handfast().current_dir(&folder).args(again));
        assert!(error.contains(&format!("{name} exists")) && error.contains("--force"), "{error}");
        assert_eq!(&fs::read(folder.path().join(name)).unwrap(), bytes);
    }
    assert_ne!(record("--force --fps 30 -o a.jsonl -o a.bvh")[1], first[1]);
}

#[test]
fn force_replaces_a_recorded_glb_but_no_avatar_or_calibration() {
    let folder = tempfile::tempdir().unwrap();
    for _ in 0..2 {
        let mut capture = Capture::start(handfast(), folder.path(), "--force -o a.glb -o a.json");
        capture.feed_until(|said| said.contains("following a whole pose"));
        capture.process.interrupt();
    }
    let avatar = r#"glTF{"asset":{"generator":"Blender"}}"#;
    for (name, text) in [("me.glb", avatar), ("me.json", r#"{"format":"handfast-calibration"}"#)] {
        fs::write(folder.path().join(name), text).unwrap();
        let again = ["capture", "--vmc-in", "0", "--seconds", "1", "--force", "-o", name];
        let error = fails(1, handfast().current_dir(&folder).args(again));
        assert!(error.contains(&format!("{name} exists and is not a recording")), "{error}");
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), text);
    }
}

#[test]
fn a_killed_capture_keeps_all_but_its_last_second() {
    let folder = tempfile::tempdir().unwrap();
    let mut capture = Capture::start(
        handfast(),
        folder.path(),
        "-o a.jsonl -o a.bvh -o a.vrma -o a.glb --trace trace",
    );
    let trace = folder.path().join("trace");
    capture.feed_until(|_| fs::metadata(&trace).is_ok_and(|file| file.len() > 500_000));
    drop(capture);
    let frames = frames(&trace);
    let captured = frames[frames.len() - 1].0 - frames[0].0;
    for name in ["a.jsonl", "a.bvh", "a.vrma", "a.glb"] {
        assert!(seconds_in(&folder.path().join(name)) > captured - 1.03, "{name} of {captured} s");
    }
}

#[test]
#[cfg(unix)]
fn a_file_that_cannot_grow_stops_the_capture_and_keeps_what_came_before() {
    let folder = tempfile::tempdir().unwrap();
    let mut limited = Command::new("sh");
    limited
        .args(["-c", r#"trap '' XFSZ; ulimit -f 300; exec "$@""#, "sh"])
        .arg(handfast().get_program());
    let mut capture = Capture::start(limited, folder.path(), "-o a.jsonl -o a.bvh");
    capture.feed_until(|said| said.contains("error"));
    let log = capture.process.finish(1);
    assert!(log.contains("cannot write a.jsonl"), "{log}");
    let [take, motion] = ["a.jsonl", "a.bvh"].map(|name| seconds_in(&folder.path().join(name)));
    assert!(take > 1.0 && (take - motion).abs() < 1.0, "{take} s and {motion} s");
}

fn script(name: &str) -> Command {
    python(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli").join(name))
}

/// Has `python-osc` play a real clip to a capture, and gives its summary and its log. In `folder`,
/// `direct` is then the trace of the same take solved directly, and `live` that of the capture.
fn perform(folder: &Path, mode: &str, options: &str) -> (Value, String) {
    fs::copy(shared("data/solo/dance-cmu-05_11.bvh"), folder.join("clip.bvh")).unwrap();
    let run = |line: &str| succeeds(handfast().current_dir(folder).args(line.split(' ')));
    run("trackers clip.bvh --points 11 --start-frame 10 --t-pose 3 -o ideal.jsonl");
    run("solve ideal.jsonl --avatar clip.bvh --trace direct");

    let capture = Capture::start(
        handfast(),
        folder,
        &format!("--avatar clip.bvh --trace live --json {options}"),
    );
    succeeds(
        script("performer.py").current_dir(folder).args(["ideal.jsonl", mode]).args(&capture.ports),
    );
    let log = capture.process.interrupt();
    (serde_json::from_str(log.lines().last().unwrap()).unwrap(), log)
}

/// The mean joint error of the trace `name` against `direct`, in centimetres. The two share no
/// clock, so each frame is compared with the nearest moment of the direct solve.
fn error_cm(folder: &Path, name: &str) -> f32 {
    let direct = frames(&folder.join("direct"));
    let nearest = |(_, joints): &Frame| {
        let moments = direct.windows(2).enumerate().flat_map(|(index, pair)| {
            let between =
                |amount| std::array::from_fn(|bone| pair[0].1[bone].lerp(pair[1].1[bone], amount));
            [0.0, 0.25, 0.5, 0.75].map(|amount| (index, apart(joints, &between(amount))))
        });
        moments.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
    };
    // What was captured after the T-pose and before the sender stopped.
    let captured = frames(&folder.join(name));
    let danced =
        captured.iter().filter(|(time, _)| *time > captured[0].0 + 4.1).step_by(3).map(nearest);
    let errors: Vec<f32> =
        danced.take_while(|&(index, _)| index + 5 < direct.len()).map(|(_, error)| error).collect();
    assert!(errors.len() > 100, "only {} frames of the dance were captured", errors.len());
    let error = 100.0 * errors.iter().sum::<f32>() / errors.len() as f32;
    println!("{name}: {error:.2} cm");
    error
}

fn assert_live_and_raw_take_within_1_cm(folder: &Path) {
    succeeds(
        handfast()
            .current_dir(folder)
            .args("solve raw.jsonl --avatar clip.bvh --trace again".split(' ')),
    );
    assert!(error_cm(folder, "live") <= 1.0 && error_cm(folder, "again") <= 1.0);
}

#[test]
#[ignore = "needs the test data and python-osc"]
fn trackers_by_vmc_drive_the_body_and_an_independent_receiver_sees_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut marionette = Process::start(&mut script("marionette.py"));
    let port = announced_port(&mut marionette);
    let options = format!("--vmc-out {port} -o raw.jsonl --calibration me.json");
    let (summary, log) = perform(folder.path(), "vmc", &options);
    marionette.skip_said();

    assert!(log.contains("calibrated | head leftHand rightHand hips"), "{log}");
    assert_eq!(summary["ports"][0]["dropped"], 0);
    assert_live_and_raw_take_within_1_cm(folder.path());
    assert!(fs::read_to_string(folder.path().join("me.json")).unwrap().contains("rightElbow"));

    let live = frames(&folder.path().join("live"));
    let received: Vec<Value> =
        marionette.said.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect();
    let agrees = |frame: &&Value| {
        let (_, ours) = live
            .iter()
            .find(|(time, _)| (time - frame["t"].as_f64().unwrap()).abs() < 1e-3)
            .unwrap();
        Bone::ALL.into_iter().filter(|bone| bone.is_required()).all(|bone| {
            let theirs =
                serde_json::from_value::<Vec3>(frame["joints"][format!("{bone:?}")].clone());
            // Facing +Z, the left hand is at +X here and at -X in Unity.
            theirs.is_ok_and(|theirs| theirs.with_x(-theirs.x).distance(ours[bone]) < 0.001)
        })
    };
    // A busy receiver loses datagrams, and with them parts of frames.
    let agreed = received.iter().filter(agrees).count();
    assert!(agreed >= 10 && agreed * 2 > received.len(), "{agreed} of {} frames", received.len());
}

#[test]
#[ignore = "needs the test data and python-osc"]
fn osc_trackers_in_a_space_of_their_own_join_a_vmc_head_and_hands() {
    let folder = tempfile::tempdir().unwrap();
    let (summary, _) = perform(folder.path(), "mixed", "-o raw.jsonl");
    assert_eq!(summary["estimated"], serde_json::json!([]));
    assert_live_and_raw_take_within_1_cm(folder.path());
}

#[test]
#[ignore = "needs the test data and python-osc"]
fn with_osc_alone_the_arms_are_said_to_be_estimated() {
    let folder = tempfile::tempdir().unwrap();
    let (summary, log) = perform(folder.path(), "osc", "--fit off");
    assert!(
        log.lines().any(|line| line.starts_with("calibrated; the arms are estimated")),
        "{log}"
    );
    assert_eq!(summary["estimated"], serde_json::json!(["arms"]));
}

#[test]
#[ignore = "needs root and iproute2"]
fn a_bot_records_its_room_and_the_hold_plays_again() {
    let (hub, folder) = (Host::hub(), tempfile::tempdir().unwrap());
    let _server = signal(&hub, &[]);
    let (duet, recording) = (long_hold(&folder, &[]), folder.path().join("recording"));
    let mut a = bot(&hub, &duet, "a", &["--record", text(&recording)]);
    let mut b = bot(&hub, &duet, "b", &[]);
    b.wait_for("a is recording the room");
    a.wait_for("holding");
    std::thread::sleep(Duration::from_secs(3));
    assert!(a.interrupt().contains("scene.toml"));

    let figures =
        succeeds(handfast().arg("replay").arg(recording.join("scene.toml")).arg("--json"));
    let figures: Value = serde_json::from_str(&figures).unwrap();
    assert!(figures["players"] == 2 && figures["touching_pct"].as_f64() > Some(90.0), "{figures}");
}
