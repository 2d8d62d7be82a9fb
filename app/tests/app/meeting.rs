//! Two apps, over real WebRTC and a slow line.

use handfast_testnet::{Host, Line};

use crate::picture::{OPPOSITE, is_amber};
use crate::support::*;

/// Halfway to someone who stands opposite.
const MIDDLE: [u32; 2] = [640, 500];

#[test]
#[ignore = "needs root, Xvfb, xdotool and a Vulkan driver"]
fn two_apps_meet_and_hold_hands() {
    let (_turn, network) = (turn(), Host::hub());
    let far = network.remote(2, Line::with_latency_ms(350));
    let [adas, bens] = ["name = 'Ada'\ntouch = []", "name = 'Ben'"].map(Desk::small);
    let mut ada = adas.open(network.command(APP).args(["--host", "0.0.0.0:3536"]));
    ada.wait_for("You are in");
    adas.point([1100, 50]);
    let alone = adas.picture();

    let mut ben = bens.open(far.command(APP).args(["--join", "ws://203.0.113.1:3536/lobby"]));
    ada.wait_for("Ben is here");
    ben.wait_for("Ada is here");
    // The newcomer steps aside, to the place opposite.
    ben.wait_for("0.0, 0.0, 0.0)");
    adas.wait_to_see("guest", |it| it.change(&alone, OPPOSITE) > 0.3);

    adas.point(MIDDLE);
    ada.insist("May Ben hold your hands?", || bens.click(MIDDLE));
    adas.input("key y");
    ada.wait_for("Ben may hold your hands");
    ada.wait_for("Ben's right hand took Ada's rightHand");
    ben.insist("Ada's right hand took Ben's rightHand", || adas.click(MIDDLE));
    adas.picture().keep("meeting");

    // The host opens the panel's Room page, and picks the ballroom.
    adas.click([1044, 33]);
    adas.wait_to_see("room page", |it| it.share([1010, 22, 1080, 44], is_amber) > 0.5);
    ben.insist("The room is the Ballroom", || adas.click([1100, 204]));
}

#[test]
#[ignore = "needs root, Xvfb, xdotool and a Vulkan driver"]
fn a_room_opened_on_a_server_is_private_and_its_invitation_is_copied() {
    let (_turn, network) = (turn(), Host::hub());
    let [servers, adas] = ["", ""].map(Desk::small);
    let mut server = servers.start(network.command(APP).args(["--host", HOST]));
    server.wait_for("You are in");
    let mut ada = adas.start(network.command(APP).args(["--open", "ws://127.0.0.1:3536"]));
    ada.wait_for("The invitation is on the clipboard");
    let room = ada.wait_for("You are in ws://127.0.0.1:3536/");
    assert!(room.len() == 8 && room.chars().all(|it| it.is_ascii_hexdigit()), "{room}");
}
