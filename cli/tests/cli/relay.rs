//! Relayed rooms on a real cluster of three nodes, set up and run by the commands.

use std::path::PathBuf;
use std::thread::sleep;
use std::time::Duration;

use handfast_testnet::Host;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::bots::{RECOVERY, RunsHandfast, assert_hands_joined, last_sight, long_hold, text};
use crate::process::{Process, kill};
use crate::support::{assert_at_most, fails, handfast, succeeds};

pub struct Relay {
    /// The process ids of the nodes.
    pub nodes: Vec<u32>,
    starter: Process,
    cluster: PathBuf,
    folder: TempDir,
    pub host: Host,
}

impl Relay {
    /// On the ports 4222 to 4224 of `host`.
    pub fn start(host: Host) -> Self {
        let folder = TempDir::new().unwrap();
        let cluster = folder.path().join("my relay");
        let nodes = (4222..=4224).map(|port| format!("--node={}:{port}", host.ip()));
        succeeds(handfast().args(["relay", "init", text(&cluster)]).args(nodes));
        let mut starter = host.handfast(&["relay", "start", text(&cluster)]);
        starter.wait_for_times("Server is ready", 3);
        let nodes =
            starter.said.lines().filter_map(|l| l.split_once(" is process ")?.1.parse().ok());
        Self { nodes: nodes.collect(), starter, cluster, folder, host }
    }

    /// Runs `admit` or `revoke` for the player with this name, and returns what it prints.
    fn change(&mut self, action: &str, player: &str) -> String {
        let identity = self.folder.path().join(player);
        let key = succeeds(handfast().args(["relay", "key", "--identity", text(&identity)]));
        let said =
            succeeds(handfast().args(["relay", action, text(&self.cluster), "hall", key.trim()]));
        self.starter.wait_for_times("Reloaded server configuration", 3);
        said.trim().to_owned()
    }

    /// Admits `player`, and returns the arguments that run their bot, but for the scene.
    pub fn admit_bot(&mut self, player: &str) -> Vec<String> {
        let address = self.change("admit", player);
        let (identity, authority) =
            (self.folder.path().join(player), self.cluster.join("authority.pem"));
        let login = ["--identity", text(&identity), "--authority", text(&authority)];
        ["bot", &address, "--player", player]
            .iter()
            .chain(&login)
            .map(|it| it.to_string())
            .collect()
    }

    fn bot(&mut self, player: &str, onlookers: &[&str], options: &[&str]) -> Process {
        let (login, scene) = (self.admit_bot(player), long_hold(&self.folder, onlookers));
        let mut command = self.host.command(env!("CARGO_BIN_EXE_handfast"));
        Process::start(command.args(login).arg(scene).args(options))
    }

    fn admitted(&self) -> Value {
        let roster = std::fs::read(self.cluster.join("cluster.json")).unwrap();
        serde_json::from_slice::<Value>(&roster).unwrap()["rooms"].take()
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.starter.stop();
    }
}

#[test]
#[ignore = "needs root, iproute2 and nats-server"]
fn a_latecomer_sees_the_hold_and_a_revoked_player_is_put_out() {
    let mut relay = Relay::start(Host::offline());
    let [mut a, mut b] = ["a", "b"].map(|player| relay.bot(player, &[], &[]));
    a.wait_for("holding");
    b.wait_for("holding");

    let trace = relay.folder.path().join("trace");
    let mut c = relay.bot("c", &["c"], &["--trace", text(&trace)]);
    c.wait_for("playing");
    assert_hands_joined(&last_sight(c, &trace));
    a.wait_for("c has left");

    relay.change("revoke", "b");
    assert!(b.finish(1).contains("not admitted"));
    a.wait_for("b is silent");
}

/// The figures of so many `bots`, of whose nodes one is killed.
fn load_through_a_failure(bots: u64, options: &[&str]) -> Value {
    let relay = Relay::start(Host::offline());
    let common = ["--cluster", text(&relay.cluster), "--seconds", "8", "--json"];
    let command = ["load", "nats://127.0.0.1/hall", "--bots", &bots.to_string()];
    let mut load = relay.host.handfast(&[&command[..], &common, options].concat());
    load.wait_for("all have met");
    sleep(Duration::from_secs(1));
    kill("KILL", relay.nodes[0]);

    let said = load.finish(0);
    println!("{said}");
    let figures: Value = serde_json::from_str(said.lines().last().unwrap()).unwrap();
    assert!((1..bots).contains(&figures["bots_interrupted"].as_u64().unwrap()), "{figures}");
    assert_eq!(figures["bots_seeing_everyone"], bots);
    assert_eq!(relay.admitted(), json!({}));
    figures
}

#[test]
#[ignore = "needs root, iproute2 and nats-server"]
fn a_crowd_is_together_again_soon_after_a_node_is_killed() {
    assert_at_most(
        &load_through_a_failure(20, &[]),
        &[
            ("longest_silence_s", RECOVERY.as_secs_f64()),
            ("download_max_mbit", 2.0),
            // Far streams alone would make it over 400.
            ("nearby_age_p50_ms", 350.0),
        ],
    );
}

#[test]
#[ignore = "needs root, iproute2 and nats-server"]
fn a_crowd_that_goes_by_region_also_outlives_a_node() {
    let options = ["--spacing", "15", "--download", "200", "--acquaintances", "4"];
    let figures = load_through_a_failure(36, &options);
    let count = |name: &str| figures[name].as_u64().unwrap();
    assert!(
        count("regions") > 20 && count("strangers") > 12 && count("far_streams") < 20,
        "{figures}"
    );
    // One trail may be lost with the node, and the room's are six seconds apart.
    assert_at_most(
        &figures,
        &[("longest_silence_s", 6.5), ("download_max_mbit", 0.2), ("distant_age_p50_ms", 2500.0)],
    );
}

#[test]
#[ignore = "needs root, iproute2 and nats-server"]
fn a_killed_load_leaves_no_admissions_and_a_killed_starter_no_nodes() {
    let mut relay = Relay::start(Host::offline());
    let bots = ["load", "nats://127.0.0.1/hall", "--bots", "2", "--cluster", text(&relay.cluster)];
    let mut load = relay.host.handfast(&bots);
    load.wait_for("all have met");
    assert_eq!(relay.admitted()["hall"].as_array().unwrap().len(), 2);
    relay.starter.skip_said();
    drop(load);
    relay.starter.wait_for("Reloaded server configuration");
    // The list of admissions is written just after the nodes' own.
    sleep(Duration::from_secs(1));
    assert_eq!(relay.admitted(), json!({}));

    kill("KILL", relay.starter.id());
    relay.starter.wait_for_times("Server Exiting", 3);
}

#[test]
#[cfg(unix)]
fn a_nats_server_that_lets_senders_be_forged_is_not_started() {
    use std::os::unix::fs::PermissionsExt;
    let folder = TempDir::new().unwrap();
    let (cluster, server) = (folder.path().join("relay"), folder.path().join("nats-server"));
    std::fs::write(&server, "#!/bin/sh\necho 'nats-server: v2.11.14'").unwrap();
    std::fs::set_permissions(&server, PermissionsExt::from_mode(0o755)).unwrap();
    succeeds(handfast().args(["relay", "init", text(&cluster)]));
    let said =
        fails(1, handfast().args(["relay", "start", text(&cluster)]).env("PATH", folder.path()));
    assert!(said.contains("2.11.14") && said.contains("CVE-2026-33249"), "{said}");
}

#[test]
fn mistakes_in_setting_up_are_named() {
    let folder = TempDir::new().unwrap();
    let cluster = text(folder.path());
    let run = |code, args: &[&str]| fails(code, handfast().args(args).env("PATH", ""));
    assert!(run(1, &["relay", "start", cluster]).contains("cluster.json"));
    succeeds(handfast().args(["relay", "init", cluster]));
    for (code, args, cause) in [
        (1, &["relay", "init", cluster][..], "not empty"),
        (1, &["relay", "start", cluster], "cannot run nats-server"),
        (1, &["relay", "start", cluster, "--node", "4"], "numbered 1 to 3"),
        (2, &["relay", "admit", cluster, "hall", "me"], "key"),
        (1, &["load", "nats://127.0.0.1/hall"], "--cluster"),
        (1, &["load", "ws://127.0.0.1/hall", "--bots", "33"], "a mesh holds 32"),
    ] {
        let said = run(code, args);
        assert!(said.contains(cause), "{args:?}: {said}");
    }
}
