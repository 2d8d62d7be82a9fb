//! Bots on lines that delay every packet, from the first one of a join on.
//!
//! These mostly wait, so each test runs several scenarios side by side.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use handfast::scene::Scene;
use handfast_testnet::{Host, Line, Nat};
use tempfile::TempDir;

use crate::bots::{
    ROOM, RunsHandfast, assert_hands_joined, bot, last_sight, long_hold, sight_at, signal, text,
};
use crate::process::{Process, kill};
use crate::relay::Relay;
use crate::support::{assert_at_most, score, shared, succeeds};

/// Runs each scenario on a thread of its name, and fails once all have ended if any did.
fn side_by_side(scenarios: &[(&str, fn())]) {
    thread::scope(|scope| {
        for &(name, scenario) in scenarios {
            thread::Builder::new().name(name.into()).spawn_scoped(scope, scenario).unwrap();
            // Starting costs more processor time than playing.
            sleep(Duration::from_secs(1));
        }
    });
}

fn report(figure: impl std::fmt::Display) {
    println!("{}: {figure}", thread::current().name().unwrap());
}

/// Waits for `news` from each bot, which must come within 15 round trips and 5 s of `start`.
#[track_caller]
fn assert_in_time(bots: &mut [Process], news: &str, start: Instant, line: Line) {
    let took = bots.iter_mut().map(|bot| bot.wait_for(news) - start).max().unwrap();
    report(format_args!("{news:?} after {took:.1?}"));
    assert!(took < 30 * line.latency + Duration::from_secs(5), "{took:?}");
}

#[track_caller]
fn assert_no_complaint(said: &str) {
    assert!(!["warn", "error", "panic"].iter().any(|word| said.contains(word)), "{said}");
}

fn salsa() -> PathBuf {
    shared("data/duets/salsa-14.toml")
}

/// Scores the traces `a` and `b` in `folder`, for this `pass` through the salsa, counting from 0.
#[track_caller]
fn assert_danced_together(folder: &Path, pass: f64) {
    let duration = Scene::open(salsa()).unwrap().duration();
    let traces = ["a", "b"].map(|player| fs::read_to_string(folder.join(player)).unwrap());
    let frames = traces.iter().flat_map(|trace| trace.lines()).filter_map(|line| {
        let (time, rest) = line.strip_prefix("{\"t\":").unwrap().split_once(',').unwrap();
        let time = time.parse::<f64>().unwrap() - pass * duration;
        (0.0..duration).contains(&time).then(|| format!("{{\"t\":{time},{rest}\n"))
    });
    fs::write(folder.join("both"), frames.collect::<String>()).unwrap();
    let figures = score("contact.py", [salsa(), folder.join("both")]);
    let shown = ["held_frames", "touching_pct", "gap_in_reach_p99_cm", "replication_p99_mm"];
    report(shown.map(|name| format!("{name} {}", figures[name])).join(", "));
    assert!(figures["held_frames"].as_u64().unwrap() > 300, "{figures}");
    assert!(figures["touching_pct"].as_f64().unwrap() >= 95.0, "{figures}");
    assert_at_most(&figures, &[("gap_in_reach_p99_cm", 1.0)]);
}

/// One dancer is beside the server, so the other has the whole line before them at every step.
fn salsa_in_a_mesh(line: Line) {
    let (hub, folder) = (Host::hub(), TempDir::new().unwrap());
    let (_server, far, start) = (signal(&hub, &[]), hub.remote(2, line), Instant::now());
    let mut bots = [(&hub, "a"), (&far, "b")].map(|(host, player)| {
        bot(host, &salsa(), player, &["--trace", text(&folder.path().join(player))])
    });
    assert_in_time(&mut bots, "playing", start, line);
    for bot in bots {
        assert_no_complaint(&bot.finish(0));
    }
    assert_danced_together(folder.path(), 0.0);
}

fn salsa_on_a_relay_that_loses_a_node() {
    let (line, folder) = (Line::with_latency_ms(1000), TempDir::new().unwrap());
    let mut relay = Relay::start(Host::hub());
    let logins = ["a", "b"].map(|player| relay.admit_bot(player));
    let (far, start) = (relay.host.remote(2, line), Instant::now());
    let mut bots =
        [(&relay.host, "a", &logins[0]), (&far, "b", &logins[1])].map(|(host, player, login)| {
            let mut command = host.command(env!("CARGO_BIN_EXE_handfast"));
            command.args(login).arg(salsa()).args(["--repeat", "--trace"]);
            Process::start(command.arg(folder.path().join(player)))
        });
    assert_in_time(&mut bots, "playing", start, line);
    let (playing, duration) = (Instant::now(), Scene::open(salsa()).unwrap().duration());
    let wait_for_pass = |pass: f64| {
        sleep(Duration::from_secs_f64(pass * duration).saturating_sub(playing.elapsed()));
    };
    wait_for_pass(1.0);

    let sockets = succeeds(far.command("ss").args(["-tn", "state", "established"]));
    let node = (0..3).find(|node| sockets.contains(&format!(":{}", 4222 + node))).unwrap();
    bots.iter_mut().for_each(|bot| {
        bot.skip_said();
        assert_no_complaint(&bot.said);
    });
    kill("KILL", relay.nodes[node]);
    let killed = Instant::now();
    bots[1].wait_for("joined the room again");
    assert_in_time(&mut bots, " is here", killed, line);
    // The last pass that begins within the time that joining may take.
    let allowed = (killed - playing) + 30 * line.latency + Duration::from_secs(5);
    let next_pass = (allowed.as_secs_f64() / duration).floor();
    wait_for_pass(next_pass + 1.0);
    for bot in bots {
        assert!(!bot.interrupt().contains("ignoring"));
    }
    assert_danced_together(folder.path(), 0.0);
    assert_danced_together(folder.path(), next_pass);
}

#[test]
#[ignore = "needs root, iproute2, nats-server, numpy and the shared data"]
fn two_bots_meet_and_dance_salsa() {
    side_by_side(&[
        ("relay at 1000 ms", salsa_on_a_relay_that_loses_a_node),
        ("mesh at 350 ms", || salsa_in_a_mesh(Line::with_latency_ms(350))),
        ("mesh at 700 ms", || salsa_in_a_mesh(Line::with_latency_ms(700))),
        ("mesh at 1000 ms", || salsa_in_a_mesh(Line::with_latency_ms(1000))),
        ("mesh at 500 ms with 5% loss", || {
            salsa_in_a_mesh(Line { loss: 0.05, ..Line::with_latency_ms(500) })
        }),
    ]);
}

fn a_latecomer_and_an_outage() {
    let (hub, folder, line) = (Host::hub(), TempDir::new().unwrap(), Line::with_latency_ms(500));
    let (_server, far, start) = (signal(&hub, &[]), hub.remote(2, line), Instant::now());
    let (duet, trace) = (long_hold(&folder, &[]), folder.path().join("trace"));
    let mut couple =
        [bot(&hub, &duet, "a", &[]), bot(&far, &duet, "b", &["--trace", text(&trace)])];
    assert_in_time(&mut couple, "holding", start, line);

    let (third, onlooker) = (hub.remote(3, line), folder.path().join("onlooker"));
    let mut c = bot(&third, &long_hold(&folder, &["c"]), "c", &["--trace", text(&onlooker)]);
    c.wait_for("playing");
    sleep(4 * line.latency);
    assert_hands_joined(&last_sight(c, &onlooker));

    far.set_line(Line::CUT);
    sleep(Duration::from_secs(10));
    for (bot, news) in couple.iter_mut().zip(["b is silent", "a is silent"]) {
        bot.skip_said();
        assert!(bot.said.contains(news), "{}", bot.said);
    }
    far.set_line(line);
    let restored = Instant::now();
    let took = couple.each_mut().map(|bot| bot.wait_for(" is here") - restored);
    report(format_args!("together again after {took:.1?}"));
    assert!(took.iter().all(|took| *took < Duration::from_secs(3)), "{took:?}");
    couple[1].wait_for_any("joined the room again");
    // Long enough for the stalled link to be replaced, which must not show.
    sleep(24 * line.latency);
    let [mut a, b] = couple;
    a.skip_said();
    assert!(!a.said.contains("b has left"), "{}", a.said);
    assert_hands_joined(&last_sight(b, &trace));
}

/// Three homes, 500 ms from each other, and a server behind a cloud's NAT. `a` and `b` have routers
/// of the kind `nat`, and `c` has a public address. Returns whom `a` loses when TURN stops.
fn lost_without_turn(nat: Nat) -> Vec<&'static str> {
    let (hub, folder, half) = (Host::hub(), TempDir::new().unwrap(), Line::with_latency_ms(250));
    let cloud = hub.home(9, Line::with_latency_ms(0), Nat::OneToOne);
    let mut server = cloud.handfast(&["signal", "--public", cloud.ip(), "--turn"]);
    server.wait_for("listening");
    let lobby = server.said.split(['\n', ' ', ',']).find(|word| word.starts_with("ws://")).unwrap();
    let invitation = lobby.parse::<handfast_transport::Address>().unwrap().private_room();

    let homes = [hub.home(2, half, nat), hub.home(3, half, nat), hub.remote(4, half)];
    let (scene, start) = (long_hold(&folder, &["c"]), Instant::now());
    let trace = folder.path().join("trace");
    let mut bots = [0, 1, 2].map(|index| {
        let player = ["a", "b", "c"][index];
        let join = ["bot", &invitation.to_string(), text(&scene), "--player", player];
        let trace = if player == "c" { &["--trace", text(&trace)][..] } else { &[] };
        homes[index].handfast(&[&join[..], trace].concat())
    });
    assert_in_time(&mut bots, "playing", start, Line::with_latency_ms(500));
    sleep(Duration::from_secs(5));

    // coturn ends with the command, even when that is killed.
    drop(server);
    sleep(Duration::from_secs(6));
    let [mut a, _b, mut c] = bots;
    c.skip_said();
    assert!(!c.said.contains("is silent"), "{}", c.said);
    c.interrupt();
    assert_hands_joined(&sight_at(&trace, 4.0));
    a.skip_said();
    ["b", "c"].into_iter().filter(|name| a.said.contains(&format!("{name} is silent"))).collect()
}

fn the_slowest_supported_line() {
    let (hub, folder) = (Host::hub(), TempDir::new().unwrap());
    let line = Line { jitter: Duration::from_millis(100), ..Line::with_latency_ms(1500) };
    let (_server, far, start) = (signal(&hub, &[]), hub.remote(2, line), Instant::now());
    let scene = long_hold(&folder, &[]);
    let mut bots = [bot(&hub, &scene, "a", &[]), bot(&far, &scene, "b", &[])];
    assert_in_time(&mut bots, "holding", start, line);
    sleep(Duration::from_secs(8));
    for bot in bots {
        assert_no_complaint(&bot.interrupt());
    }
}

fn the_slowest_supported_line_to_a_relay() {
    let (mut relay, folder) = (Relay::start(Host::hub()), TempDir::new().unwrap());
    let (login, line) = (relay.admit_bot("a"), Line::with_latency_ms(1500));
    let (far, start) = (relay.host.remote(2, line), Instant::now());
    let mut command = far.command(env!("CARGO_BIN_EXE_handfast"));
    let mut bot = [Process::start(command.args(login).arg(long_hold(&folder, &[])))];
    assert_in_time(&mut bot, "joined", start, line);
    sleep(Duration::from_secs(20));
    let [bot] = bot;
    assert_no_complaint(&bot.interrupt());
}

fn lines_that_cannot_work() {
    let (relay, folder) = (Relay::start(Host::hub()), TempDir::new().unwrap());
    let (hub, scene) = (&relay.host, long_hold(&folder, &[]));
    let _server = signal(hub, &[]);
    let (slow, cut) = (hub.remote(2, Line::with_latency_ms(2500)), hub.remote(3, Line::CUT));
    let rooms = [ROOM, "nats://203.0.113.1:4222/hall"];
    let causes = [(&slow, "too slow: 2.5 s each way, and the limit is 1.5 s"), (&cut, "no answer")];
    let bots = rooms.map(|room| {
        causes.map(|(host, cause)| {
            (host.handfast(&["bot", room, text(&scene), "--player", "a"]), cause)
        })
    });
    for (bot, cause) in bots.into_iter().flatten() {
        let said = bot.finish(1);
        assert!(said.contains(cause) && said.lines().count() == 1, "{said}");
    }
}

#[test]
#[ignore = "needs root, iproute2, nftables, coturn and nats-server"]
fn rooms_work_through_routers_and_outages_and_up_to_the_limit() {
    side_by_side(&[
        ("latecomer and outage at 500 ms", a_latecomer_and_an_outage),
        ("mesh at 1500 ms", the_slowest_supported_line),
        ("relay at 1500 ms", the_slowest_supported_line_to_a_relay),
        ("ordinary routers", || assert_eq!(lost_without_turn(Nat::Ordinary), [""; 0])),
        ("symmetric routers", || assert_eq!(lost_without_turn(Nat::Symmetric), ["b"])),
        ("beyond the limit", lines_that_cannot_work),
    ]);
}

/// An avatar of 15 MB: a small one, with noise at the end of its binary chunk.
fn large_avatar(path: &Path) {
    let mut file = fs::read(shared("data/avatars/mtoon-uv-test.vrm")).unwrap();
    let (small, large) = (file.len(), 15_000_000);
    file.extend((small..large).map(|index| (index.wrapping_mul(0x9e37_79b9) >> 13) as u8));
    let binary_length = 20 + u32::from_le_bytes(file[12..16].try_into().unwrap()) as usize;
    for (at, length) in [(8, large), (binary_length, large - binary_length - 8)] {
        file[at..at + 4].copy_from_slice(&(length as u32).to_le_bytes());
    }
    fs::write(path, file).unwrap();
}

#[test]
#[ignore = "needs root, iproute2 and the shared data"]
fn a_large_avatar_uses_the_line_and_hardly_delays_poses() {
    let (hub, folder) = (Host::hub(), TempDir::new().unwrap());
    let _server = signal(&hub, &[]);
    large_avatar(&folder.path().join("large.vrm"));
    let line = Line { bits_per_second: 20e6, ..Line::with_latency_ms(100) };
    let motion = shared("data/duets/salsa-14.b.bvh");
    // The same dance in two rooms, each on its own line, and only one with the avatar.
    let [mut loaded, idle] = [(2, "avatar = 'large.vrm'"), (3, "")].map(|(number, avatar)| {
        let scene = folder.path().join(format!("{number}.toml"));
        let dancer = format!("name = 'b'\nmotion = '{}'\n{avatar}", text(&motion));
        fs::write(&scene, format!("[[player]]\nname = 'a'\n[[player]]\n{dancer}")).unwrap();
        let (far, room) = (hub.remote(number, line), format!("{ROOM}{number}"));
        let cache = folder.path().join("cache");
        let play = [
            "bot",
            &room,
            text(&scene),
            "--repeat",
            "--cache",
            text(&cache),
            "--show-avatar",
            "--player",
        ];
        let start = |host: &Host, player| host.handfast(&[&play[..], &[player]].concat());
        (start(&hub, "a"), start(&far, "b"), far)
    });
    let met = loaded.0.wait_for("b is here");
    let took = loaded.0.wait_for("b's avatar from the network") - met;
    let [busy, calm] = [loaded.0, idle.0].map(|viewer| {
        let said = viewer.interrupt();
        let ages = said.lines().find(|line| line.contains("b's pose age")).unwrap();
        report(ages);
        ages.rsplit(' ').nth(1).unwrap().parse::<i32>().unwrap()
    });
    report(format_args!("15 MB in {took:.1?}"));
    assert!(took < Duration::from_secs(45), "{took:?}");
    assert!(busy - calm < 50, "{busy} ms against {calm} ms");
}
