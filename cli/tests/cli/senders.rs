//! `capture` on a first day: calibrating late, fingers and props, and meeting SlimeVR.

use std::fs;
use std::net::UdpSocket;
use std::path::Path;
use std::time::{Duration, Instant};

use handfast::avatars::{Clip, Options};
use handfast::ik::{Bone, Side, Skeleton};
use handfast_testnet::Host;
use serde_json::{Value, json};

use crate::capture::Capture;
use crate::process::{PATIENCE, Process};
use crate::support::{handfast, succeeds};

/// A VMC message, with a pose in Unity's axes.
fn vmc(kind: &str, name: &str, pose: [f32; 7]) -> Vec<u8> {
    let text = |text: &str| text.bytes().chain(vec![0; 4 - text.len() % 4]).collect::<Vec<u8>>();
    let numbers = pose.into_iter().flat_map(f32::to_be_bytes).collect();
    [text(&format!("/VMC/Ext/{kind}/Pos")), text(",sfffffff"), text(name), numbers].concat()
}

/// A performer of 2 m with the hands `out` to the sides, a bent left index finger, and a sword.
fn giant(serials: [&str; 5], out: f32) -> Vec<Vec<u8>> {
    let hands = 0.85 + out;
    let places = [[-out, hands], [out, hands], [0.0, 1.2], [-0.1, 0.1], [0.1, 0.1]];
    let at = |[x, y]: [f32; 2]| [x, y, 0.0, 0.0, 0.0, 0.0, 1.0];
    let worn = serials.into_iter().zip(places).map(|(serial, place)| vmc("Tra", serial, at(place)));
    let bent = ["Proximal", "Intermediate", "Distal"]
        .map(|part| vmc("Bone", &format!("LeftIndex{part}"), [0.0, 0.0, 0.0, 0.0, 0.0, 0.6, 0.8]));
    worn.chain(bent)
        .chain([vmc("Hmd", "hmd", at([0.0, 2.0])), vmc("Tra", "sword", at([0.05, 1.6]))])
        .collect()
}

fn send_until(
    capture: &mut Capture,
    messages: &[Vec<u8>],
    is_enough: impl Fn(&str, Duration) -> bool,
) {
    let (socket, started) = (UdpSocket::bind("127.0.0.1:0").unwrap(), Instant::now());
    let address = format!("127.0.0.1:{}", capture.ports[0]);
    while !is_enough(&capture.process.said, started.elapsed()) {
        assert!(started.elapsed() < PATIENCE, "{}", capture.process.said);
        messages.iter().for_each(|message| _ = socket.send_to(message, &address).unwrap());
        std::thread::sleep(Duration::from_millis(15));
        capture.process.skip_said();
    }
}

#[test]
fn a_recording_starts_once_calibrated_and_has_the_fingers_and_props() {
    let named = ["leftHand", "rightHand", "hips", "leftFoot", "rightFoot"];
    for serials in [["A", "B", "C", "D", "E"], named] {
        let folder = tempfile::tempdir().unwrap();
        let mut capture =
            Capture::start(handfast(), folder.path(), "--prop sword -o a.bvh -o a.jsonl");
        let is_past = |seconds| move |_: &str, time: Duration| time.as_secs_f32() > seconds;
        send_until(&mut capture, &giant(serials, 0.2), is_past(1.2));
        let t_pose = giant(serials, 0.9);
        send_until(&mut capture, &t_pose, |said, _| {
            said.lines().any(|it| it.starts_with("calibrated"))
        });
        send_until(&mut capture, &t_pose, is_past(0.3));
        let said = capture.process.interrupt();

        // Named trackers were recorded before the T-pose, and that part is kept.
        let from = said.split("--from ").nth(1).map_or("0", |rest| rest.lines().next().unwrap());
        let solve = |line: &str| succeeds(handfast().current_dir(&folder).args(line.split(' ')));
        solve(&format!("solve a.jsonl --from {from} -o b.bvh"));
        assert_eq!(said.contains("are in a.uncalibrated.bvh"), serials == named, "{said}");
        if serials == named {
            solve(&format!("solve a.jsonl --to {from} -o lead.bvh"));
            for name in ["a.uncalibrated.bvh", "lead.bvh"] {
                let lead = Clip::open(folder.path().join(name), &Options::default()).unwrap();
                let hand = lead.pose_at(0.0)[Bone::LeftHand].position;
                assert!(lead.duration() > 1.2 && hand.x < 0.4, "{name}: {} s", lead.duration());
            }
        }
        for path in ["a.bvh", "b.bvh"].map(|name| folder.path().join(name)) {
            let first = Clip::open(&path, &Options::default()).unwrap().pose_at(0.0);
            let lift =
                first[Bone::LeftFoot].position.y - Skeleton::mannequin().rest(Bone::LeftFoot).y;
            assert!(
                lift.abs() < 0.02 && first[Bone::LeftHand].position.x > 0.6,
                "{path:?}: {first:?}"
            );
            assert!(first.fingers[Side::Left].curl[1] > 0.7, "{:?}", first.fingers);
            assert!(fs::read_to_string(path).unwrap().contains("prop_sword"));
        }
    }
}

#[test]
fn the_head_is_sent_to_slimevr_and_an_unseen_tracker_is_named() {
    let (folder, slime) = (tempfile::tempdir().unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let options = format!("--osc-out {}", slime.local_addr().unwrap());
    let mut capture = Capture::start(handfast(), folder.path(), &options);
    let messages = [("Hmd", "hmd", 1.6), ("Tra", "LHR-7", 0.0)]
        .map(|(kind, serial, y)| vmc(kind, serial, [0.0, y, 0.0, 0.0, 0.0, 0.0, 1.0]));
    send_until(&mut capture, &messages, |said, _| {
        said.contains("LHR-7 is not tracked by its sender")
    });
    let mut datagram = [0; 1500];
    slime.set_read_timeout(Some(PATIENCE)).unwrap();
    let length = slime.recv(&mut datagram).unwrap();
    assert!(String::from_utf8_lossy(&datagram[..length]).contains("/tracking/vrsystem/head/pose"));
}

#[test]
#[ignore = "needs root, iproute2, python-osc and zeroconf"]
fn slimevr_and_a_capture_find_each_other_by_oscquery() {
    let home = Host::hub();
    let slime = home.neighbour(2);
    // The head goes only to an address that is private.
    for (host, address) in [(&home, "10.0.0.1/24"), (&slime, "10.0.0.2/24")] {
        succeeds(host.command("ip").args(["address", "flush", "dev", "lan"]));
        succeeds(host.command("ip").args(["address", "add", address, "dev", "lan"]));
        succeeds(host.command("ip").args(["route", "replace", "224.0.0.0/4", "dev", "lan"]));
    }
    let mut capture = home.command(handfast().get_program());
    let mut capture = Process::start(capture.args(["capture", "--oscquery", "--json"]));
    for words in ["an HTTP server", "127.0.0.1:39539", "127.0.0.1:9000", "listening on 0.0.0.0:"] {
        capture.wait_for(words);
    }
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/find_by_oscquery.py");
    let report = succeeds(slime.command("python3").arg("-B").arg(script).arg("10.0.0.2"));
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["host"]["OSC_PORT"], report["port"]);
    assert_eq!(report["node"]["TYPE"], "fff");
    assert_eq!(
        report["told"],
        json!(["/tracking/vrsystem/head/pose", 0.5, 1.5, 0.25, 0.0, 0.0, 0.0])
    );
    assert!(capture.interrupt().contains("osc:1"));
}
