//! Starting bots and their servers, and looking at what they saw.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use glam::Vec3;
use handfast_testnet::Host;
use serde_json::Value;
use tempfile::TempDir;

use crate::process::Process;

pub const ROOM: &str = "ws://203.0.113.1:3536/floor";
pub const RECOVERY: Duration = Duration::from_secs(5);

/// Starts `handfast` on a machine.
pub trait RunsHandfast {
    fn handfast(&self, args: &[&str]) -> Process;
}

impl RunsHandfast for Host {
    fn handfast(&self, args: &[&str]) -> Process {
        Process::start(self.command(env!("CARGO_BIN_EXE_handfast")).args(args))
    }
}

pub fn signal(hub: &Host, options: &[&str]) -> Process {
    let mut command = hub.command(env!("CARGO_BIN_EXE_handfast"));
    command.args(["signal", "--listen", "203.0.113.1:3536"]).args(options);
    let mut server = Process::start(command.env("HANDFAST_TURN_SECRET", "swordfish"));
    server.wait_for("listening");
    server
}

pub fn bot(host: &Host, scene: &Path, player: &str, options: &[&str]) -> Process {
    host.handfast(&[&["bot", ROOM, text(scene), "--player", player], options].concat())
}

pub fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// A scene in which `a` and `b` stand a step apart and hold hands for minutes, before onlookers.
pub fn long_hold(folder: &TempDir, onlookers: &[&str]) -> PathBuf {
    let mut scene = String::new();
    for (name, hand, target, z, facing) in
        [("a", "left", "b.rightHand", -0.35, 0), ("b", "right", "a.leftHand", 0.35, 180)]
    {
        scene +=
            &format!("[[player]]\nname = '{name}'\nposition = [0, 0, {z}]\nfacing = {facing}\n");
        scene += &format!("[[hold]]\nplayer = '{name}'\nhand = '{hand}'\ntarget = '{target}'\n");
        scene += "from = 0\nto = 300\n";
    }
    for (x, name) in (2..).zip(onlookers) {
        scene += &format!("[[player]]\nname = '{name}'\nposition = [{x}, 0, 0]\n");
    }
    let path = folder.path().join(format!("with {} onlookers.toml", onlookers.len()));
    fs::write(&path, scene).unwrap();
    path
}

/// Lets a bot look on for a moment more, stops it, and returns the players of its last frame.
pub fn last_sight(bot: Process, trace: &Path) -> Value {
    sleep(Duration::from_secs(2));
    bot.interrupt();
    let trace = fs::read_to_string(trace).unwrap();
    serde_json::from_str::<Value>(trace.lines().last().unwrap()).unwrap()["players"].take()
}

/// The players of a trace's first frame after so many `seconds`.
pub fn sight_at(trace: &Path, seconds: f64) -> Value {
    let trace = fs::read_to_string(trace).unwrap();
    let mut frames = trace.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    frames.find(|frame| frame["t"].as_f64() > Some(seconds)).unwrap()["players"].take()
}

#[track_caller]
pub fn assert_hands_joined(players: &Value) {
    let gap = |layer: &str| {
        let [a, b] = [("a", "leftPalm"), ("b", "rightPalm")].map(|(player, palm)| {
            let pose = &players[player][layer][palm];
            Vec3::from_array(std::array::from_fn(|i| pose[i].as_f64().unwrap() as f32))
        });
        a.distance(b)
    };
    assert!(
        gap("base") > 0.2 && gap("shown") < 0.01,
        "{} m, shown as {} m",
        gap("base"),
        gap("shown")
    );
}
