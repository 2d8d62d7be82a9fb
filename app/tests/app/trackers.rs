//! Trackers over the network, on loopback.

use std::net::UdpSocket;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use bevy_handfast::handfast::ik::{Bone, Pose, Role, Skeleton};
use bevy_handfast::handfast::tracking::{Take, VmcEncoder};
use rosc::{OscMessage, OscPacket, OscType};

use crate::support::*;

/// A T-pose in Unity's axes, where the left hand is at -X, and a tracker that is held aside.
const DEVICES: [(&str, &str, [f32; 3]); 7] = [
    ("Hmd", "head", [0.0, 1.62, 0.08]),
    ("Con", "A", [-0.8, 1.4, 0.0]),
    ("Con", "B", [0.8, 1.4, 0.0]),
    ("Tra", "C", [0.0, 1.0, 0.12]),
    ("Tra", "D", [-0.1, 0.08, 0.08]),
    ("Tra", "E", [0.1, 0.08, 0.08]),
    ("Tra", "wand", [0.5, 1.0, 0.6]),
];

/// Sends these datagrams again and again, until the result is dropped.
fn repeat(address: String, datagrams: Vec<Vec<u8>>) -> Sender<()> {
    let (running, stop) = mpsc::channel();
    std::thread::spawn(move || {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        while stop.recv_timeout(Duration::from_millis(50)) == Err(RecvTimeoutError::Timeout) {
            datagrams.iter().for_each(|datagram| _ = socket.send_to(datagram, &address).unwrap());
        }
    });
    running
}

fn by_vmc((kind, serial, position): (&str, &str, [f32; 3])) -> Vec<u8> {
    let pose = position.into_iter().chain([0.0, 0.0, 0.0, 1.0]).map(OscType::Float);
    let args = [serial.into()].into_iter().chain(pose).collect();
    let packet = OscPacket::Message(OscMessage { addr: format!("/VMC/Ext/{kind}/Pos"), args });
    rosc::encoder::encode(&packet).unwrap()
}

fn perform(address: String) -> Sender<()> {
    repeat(address, DEVICES.map(by_vmc).into())
}

#[test]
#[ignore = "needs Xvfb, xdotool and a Vulkan driver"]
fn a_whole_pose_is_followed_beside_one_device_and_recorded() {
    let (body, mut datagrams) = (Skeleton::mannequin(), vec![by_vmc(DEVICES[0])]);
    VmcEncoder::default().encode(0.0, &body, &Pose::rest(&body), |it| datagrams.push(it.to_vec()));
    let (_turn, desk) = (turn(), Desk::new("vmc_in = 0"));
    let mut app = desk.open(&mut app(&[]));
    let _performer = repeat(app.wait_for("Listening for trackers on "), datagrams);

    desk.input("sleep 2 key r");
    app.wait_for("Recording into");
    desk.input("sleep 3 key r");
    let take = std::fs::read(format!("{}/take.jsonl", app.wait_for("Saved "))).unwrap();
    let take = Take::read(&take[..], &body).unwrap();
    let hand = take.at(take.duration()).trackers[Role::LeftHand].unwrap();
    assert!(hand.position.distance(body.rest(Bone::LeftHand)) < 0.01, "{hand:?}");
}

#[test]
#[ignore = "needs Xvfb, xdotool and a Vulkan driver"]
fn a_t_pose_is_calibrated_sent_on_and_used_next_time() {
    let receiver = UdpSocket::bind("127.0.0.1:0").unwrap();
    let port = receiver.local_addr().unwrap().port();
    let settings = format!("vmc_in = 0\nvmc_out = '{port}'\ncarries.wand = 'prop'");
    let (_turn, desk) = (turn(), Desk::new(&settings));

    let mut first = desk.open(&mut app(&[]));
    let _performer = perform(first.wait_for("Listening for trackers on "));
    let roles = first.wait_for("Calibrated: ");
    assert_eq!(roles, "leftHand, rightHand, hips, leftFoot, rightFoot, head");
    desk.input("key t");
    first.wait_for("Teleported to (-1.0, 0.0, -1.3)");
    first.wait_for("Calibrated: ");
    desk.picture().keep("calibration");
    drop(first);

    let mut datagram = [0; 1 << 16];
    receiver.set_nonblocking(true).unwrap();
    let length = receiver.recv(&mut datagram).unwrap();
    assert!(String::from_utf8_lossy(&datagram[..length]).contains("/VMC/Ext/Bone/Pos"));

    let mut second = desk.start(&mut app(&[]));
    let _performer = perform(second.wait_for("Listening for trackers on "));
    second.wait_for("Using your last calibration");
}
