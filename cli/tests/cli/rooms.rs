//! Bots in WebRTC rooms, each a process on a machine of the test's own.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use handfast_testnet::Host;
use tempfile::TempDir;

use crate::bots::{
    RECOVERY, ROOM, RunsHandfast, assert_hands_joined, bot, last_sight, long_hold, signal, text,
};
use crate::process::Process;
use crate::support::shared;

#[test]
#[ignore = "needs root and iproute2"]
fn a_latecomer_sees_the_hold_and_a_killed_player_does_not_end_it() {
    let (hub, folder) = (Host::hub(), TempDir::new().unwrap());
    let _server = signal(&hub, &[]);
    let (duet, trace) = (long_hold(&folder, &[]), folder.path().join("trace"));
    let mut a = bot(&hub, &duet, "a", &[]);
    let mut b = bot(&hub, &duet, "b", &[]);
    a.wait_for("holding");
    b.wait_for("holding");

    let crowd = long_hold(&folder, &["c", "d"]);
    let mut c = bot(&hub, &crowd, "c", &["--trace", text(&trace)]);
    let d = bot(&hub, &crowd, "d", &[]);
    c.wait_for("playing");
    a.wait_for("d is here");
    b.wait_for("d is here");
    drop(d);
    for survivor in [&mut a, &mut b, &mut c] {
        survivor.wait_for("d has left");
    }
    let players = last_sight(c, &trace);
    assert_hands_joined(&players);
    assert!(players.get("d").is_none());
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn players_are_together_again_soon_after_a_ten_second_outage() {
    let (hub, folder) = (Host::hub(), TempDir::new().unwrap());
    let hosts = [2, 3].map(|number| hub.neighbour(number));
    let _server = signal(&hub, &[]);
    let (scene, trace) = (long_hold(&folder, &[]), folder.path().join("trace"));
    let mut a = bot(&hosts[0], &scene, "a", &["--trace", text(&trace)]);
    let mut b = bot(&hosts[1], &scene, "b", &[]);
    a.wait_for("holding");
    b.wait_for("holding");

    // First b loses the whole network, then only the path to a.
    for others in [&[&hosts[0], &hub][..], &[&hosts[0]]] {
        for other in others {
            other.block(&hosts[1]);
            hosts[1].block(other);
        }
        sleep(Duration::from_secs(10));
        for (bot, other) in [(&mut a, "b"), (&mut b, "a")] {
            bot.skip_said();
            let last = |news| bot.said.rfind(&format!("{other} is {news}"));
            assert!(last("silent") > last("here"), "the link was not cut:\n{}", bot.said);
        }
        let restored = Instant::now();
        others.iter().chain([&&hosts[1]]).for_each(|host| host.unblock_all());
        for (bot, news) in [(&mut a, "b is here"), (&mut b, "a is here")] {
            let took = bot.wait_for(news) - restored;
            println!("{news} after {took:?}");
            assert!(took < RECOVERY, "{took:?}:\n{}", bot.said);
        }
    }
    assert_hands_joined(&last_sight(a, &trace));
}

#[test]
#[ignore = "needs root, iproute2, nftables and coturn"]
fn players_without_a_direct_path_are_told_so_and_meet_once_there_is_turn() {
    let (hub, folder) = (Host::hub(), TempDir::new().unwrap());
    let hosts = [2, 3].map(|number| hub.neighbour(number));
    hosts[0].block(&hosts[1]);
    hosts[1].block(&hosts[0]);
    let server = signal(&hub, &[]);
    let (scene, trace) = (long_hold(&folder, &[]), folder.path().join("trace"));
    let mut a = bot(&hosts[0], &scene, "a", &["--trace", text(&trace)]);
    let mut b = bot(&hosts[1], &scene, "b", &[]);

    let options = "-n --listening-ip 203.0.113.1 --relay-ip 203.0.113.1 --no-tls --no-dtls --no-cli \
        --use-auth-secret --static-auth-secret swordfish --realm test --relay-threads 1 \
        --log-file stdout --pidfile turn.pid --userdb turn.db";
    let mut turn = hub.command("turnserver");
    let _turn = Process::start(turn.args(options.split_whitespace()).current_dir(&folder));
    a.wait_for("needs a TURN server");

    drop(server);
    let _server = signal(&hub, &["--ice", "turn:203.0.113.1:3478"]);
    a.wait_for("holding");
    b.wait_for("holding");
    assert_hands_joined(&last_sight(a, &trace));
}

#[test]
#[ignore = "needs root and iproute2"]
fn eight_bots_form_a_full_mesh() {
    let (hub, folder) = (Host::hub(), TempDir::new().unwrap());
    let _server = signal(&hub, &[]);
    let names = ["a", "b", "c", "d", "e", "f", "g", "h"];
    let scene = long_hold(&folder, &names[2..]);
    let mut bots = names.map(|name| bot(&hub, &scene, name, &[]));
    for (bot, own) in bots.iter_mut().zip(names) {
        bot.wait_for("playing");
        for name in names.into_iter().filter(|name| *name != own) {
            assert!(bot.said.contains(&format!("{name} is here")), "{}", bot.said);
        }
    }
}

#[test]
#[ignore = "needs root and iproute2"]
fn two_bots_meet_on_a_machine_with_no_network() {
    let (offline, folder) = (Host::offline(), TempDir::new().unwrap());
    let mut server = offline.handfast(&["signal"]);
    server.wait_for("listening on 127.0.0.1:3536");
    let scene = long_hold(&folder, &[]);
    let start =
        |name| offline.handfast(&["bot", "ws://localhost:3536", text(&scene), "--player", name]);
    for bot in &mut ["a", "b"].map(start) {
        bot.wait_for("holding");
    }
}

#[test]
#[ignore = "needs root and iproute2"]
fn too_few_file_descriptors_get_one_message_and_a_low_soft_limit_is_raised() {
    let (hub, folder) = (Host::hub(), TempDir::new().unwrap());
    let _server = signal(&hub, &[]);
    let limited = |limit: &str, args: &[&str]| {
        let script = format!("ulimit {limit} && exec \"$0\" \"$@\"");
        let mut shell = hub.command("sh");
        Process::start(shell.args(["-c", &script, env!("CARGO_BIN_EXE_handfast")]).args(args))
    };
    let scene = long_hold(&folder, &[]);
    let load = ["load", ROOM, "--bots", "6", "--seconds", "1"];
    for (limit, args) in
        [("-n 40", &load[..]), ("-n 8", &["bot", ROOM, text(&scene), "--player", "a"])]
    {
        let said = limited(limit, args).finish(1);
        assert!(said.contains("too many open files") && said.lines().count() == 1, "{said}");
    }
    limited("-S -n 40", &load).finish(0);
}

#[test]
#[ignore = "needs root and iproute2"]
fn a_failed_join_says_why_within_seconds() {
    let (hub, offline, folder) = (Host::hub(), Host::offline(), TempDir::new().unwrap());
    let _server = signal(&hub, &["--room", "floor:1", "--room", "private::tango"]);
    let scene = long_hold(&folder, &[]);
    let mut occupant = bot(&hub, &scene, "a", &[]);
    occupant.wait_for("joined");
    assert_eq!(hub.handfast(&["signal", "--list", ROOM]).finish(0), "floor   1 of 1\n");

    for (host, room, cause) in [
        (&hub, ROOM, "the room is full"),
        (&hub, "ws://203.0.113.1:3536/private?secret=waltz", "the secret is wrong"),
        (&hub, "ws://203.0.113.1:3536/attic", "no such room"),
        (&hub, "ws://203.0.113.1:3537/floor", "cannot reach ws://203.0.113.1:3537"),
        (&hub, "ws://203.0.113.9:3536/floor", "cannot reach ws://203.0.113.9:3536"),
        (&offline, ROOM, "has no network"),
    ] {
        let start = Instant::now();
        let said = host.handfast(&["bot", room, text(&scene), "--player", "b"]).finish(1);
        assert!(said.contains(cause) && said.lines().count() == 1, "{room}: {said}");
        assert!(start.elapsed() < Duration::from_secs(10), "{room}");
    }
}

#[test]
#[ignore = "needs root, iproute2 and the shared data"]
fn avatars_travel_between_processes_and_stay_if_their_licence_allows() {
    let (hub, folder) = (Host::hub(), TempDir::new().unwrap());
    let _server = signal(&hub, &[]);
    let [free, reserved] =
        ["mtoon-uv-test", "human-male"].map(|name| shared(&format!("data/avatars/{name}.vrm")));
    let scene = folder.path().join("scene.toml");
    let wearers = [("a", &free), ("b", &reserved)].map(|(name, avatar)| {
        format!("[[player]]\nname = '{name}'\navatar = '{}'\n", text(avatar))
    });
    fs::write(&scene, wearers.concat() + "[[player]]\nname = 'c'").unwrap();
    let start = |player: &str, options: &[&str]| {
        let cache = folder.path().join(player);
        bot(&hub, &scene, player, &[&["--repeat", "--cache", text(&cache)], options].concat())
    };

    start("b", &[]).wait_for("run once with --show-avatar");
    start("b", &["--show-avatar"]).wait_for("joined");
    let (mut a, _b) = (start("a", &[]), start("b", &[]));
    for source in ["the network", "the cache"] {
        let mut c = start("c", &[]);
        c.wait_for_times("'s avatar from", 2);
        a.wait_for("c has our avatar");
        let said = c.interrupt();
        assert!(said.contains(&format!("a's avatar from {source}")), "{said}");
        assert!(said.contains("b's avatar from the network"), "{said}");
    }
    let kept = folder.path().join("c").read_dir().unwrap();
    assert!(kept.map(|file| fs::read(file.unwrap().path()).unwrap()).eq([fs::read(free).unwrap()]));
}
