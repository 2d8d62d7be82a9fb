//! The web page in Chromium. `page.py` uses it as a person would, and leaves screenshots in `target/tmp`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use handfast_testnet::{Host, Line, Nat};
use handfast_transport::Identity;
use tempfile::TempDir;

use crate::bots::{RunsHandfast, assert_hands_joined, last_sight, signal, text};
use crate::process::Process;
use crate::support::{shared, succeeds};

const SITE: &str = "http://203.0.113.1:3536/";
const ROOM: &str = "ws://203.0.113.1:3536/Café?secret=a+b%26c";
/// The page stands at 140° on its circle with this identity.
const IDENTITY: &str =
    "handfast-identity 1\nf3bacf17c75c0e7feb49309d936d9c584d7e2ff7825cb7b51a5e9f5bb1808d26\n";
const MARKUP: &str = "<img src=x onerror=alert(1)>";

fn page() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../web/dist/handfast.html")
}

fn browser(host: &Host, scenario: &str) -> Command {
    let mut command = host.command("python3");
    command.args(["-B", "-u", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/page.py")]);
    command.args([scenario, env!("CARGO_TARGET_TMPDIR")]);
    command
}

/// The file of a new identity whose id is below the page's, or above. The lower one makes the offer.
fn identity(folder: &TempDir, is_lower: bool) -> PathBuf {
    let file = |name: &str| folder.path().join(name);
    fs::write(file("page"), IDENTITY).unwrap();
    let id = |path: &PathBuf| Identity::load_or_create(path).unwrap().id();
    let mut paths = (0..).map(|number| file(&number.to_string()));
    paths.find(|path| (id(path) < id(&file("page"))) == is_lower).unwrap()
}

#[test]
#[ignore = "needs root, iproute2, Playwright, Chromium, the shared data, and `npm run build` in web/"]
fn the_page_holds_hands_with_a_bot_through_300_ms() {
    let (hub, folder) = (Host::hub(), TempDir::new().unwrap());
    let [scene, trace, cache] =
        ["scene.toml", "trace", "cache"].map(|name| folder.path().join(name));
    let avatar = shared("data/avatars/godette.vrm");
    let players = format!(
        "player = [
           {{ name = 'a', position = [0, 0, 0], facing = 140 }},
           {{ name = 'b', position = [0, 0, 1] }},
           {{ name = '{MARKUP}', position = [0.3, 0, 1.6], facing = 180, avatar = '{}' }},
         ]
         hold = [{{ player = 'a', hand = 'left', target = 'b.rightHand', from = 0, to = 300 }}]",
        avatar.display()
    );
    fs::write(&scene, players).unwrap();
    let _server = signal(&hub, &["--page", text(&page())]);
    let bot = |player, is_lower, options: &[&str]| {
        let identity = identity(&folder, is_lower);
        let shared = ["bot", ROOM, text(&scene), "--player", player, "--cache", text(&cache)];
        hub.handfast(&[&shared, &["--identity", text(&identity)][..], options].concat())
    };
    let mut partner = bot("a", true, &["--trace", text(&trace)]);
    let mut onlooker = bot(MARKUP, false, &["--show-avatar"]);

    let far = hub.remote(2, Line::with_latency_ms(300));
    let mut user = browser(&far, "room");
    user.args([SITE, ROOM, IDENTITY, MARKUP]);
    let mut user = Process::start(user.arg(shared("data/avatars/human-male.vrm")));
    for news in ["loaded", "met", "dressed", "holding"] {
        user.wait_for(news);
    }
    partner.wait_for_any("got b's avatar");
    assert_hands_joined(&last_sight(partner, &trace));
    onlooker.wait_for_any("b has left");
    print!("{}", user.finish(0));
    let said = onlooker.interrupt();
    print!("{said}");
    assert!(!["warn", "error", "panic"].iter().any(|word| said.replace(MARKUP, "").contains(word)));
}

#[test]
#[ignore = "needs root, iproute2, Playwright, Chromium, the shared data, and `npm run build` in web/"]
fn two_pages_meet_and_outlast_their_server() {
    let hub = Host::hub();
    let server = signal(&hub, &["--page", text(&page())]);
    let home = hub.neighbour(2);
    let mut users =
        Process::start(browser(&home, "two").arg(SITE).arg(shared("data/avatars/cool-banana.vrm")));
    users.wait_for("dressed");
    server.interrupt();
    users.wait_for("holding");
    let _server = signal(&hub, &[]);
    print!("{}", users.finish(0));
}

#[test]
#[ignore = "needs root, iproute2, Playwright, Chromium, the shared data, and `npm run build` in web/"]
fn the_page_works_from_a_file_on_a_desktop_and_in_a_headset() {
    let offline = Host::offline();
    let emulator = page().with_file_name("../node_modules/iwer/build/iwer.min.js");
    succeeds(browser(&offline, "desktop").arg(page()).arg(shared("data/avatars/godette.vrm")));
    succeeds(browser(&offline, "headset").arg(page()).arg(emulator));
}

#[test]
#[ignore = "needs root, iproute2, nftables, coturn, Playwright, Chromium, the shared data, and `npm run build` in web/"]
fn poses_flow_through_turn_while_avatars_share_their_data_channels() {
    let (hub, folder) = (Host::hub(), TempDir::new().unwrap());
    let (scene, avatar) = (folder.path().join("scene.toml"), shared("data/avatars/godette.vrm"));
    let dancer = format!("[[player]]\nname = 'a'\ndance = 'lead'\navatar = '{}'", avatar.display());
    fs::write(&scene, dancer).unwrap();
    let _server = signal(&hub, &["--public", hub.ip(), "--turn", "--page", text(&page())]);
    let [near, far] = [2, 3].map(|it| hub.home(it, Line::with_latency_ms(150), Nat::Symmetric));
    let options = ["--player", "a", "--repeat", "--cache", text(folder.path())];
    let mut bot = near.handfast(&[&["bot", ROOM, text(&scene)], &options[..]].concat());
    let mut user = Process::start(browser(&far, "transfer").args([SITE, ROOM]).arg(avatar));
    user.wait_for("met");
    user.wait_for("dressed");
    let start = bot.wait_for("b is here");
    println!("the page's avatar took {:.1?}", bot.wait_for("got b's avatar") - start);
    let said = bot.interrupt();
    println!("{}{said}", user.finish(0));
    assert!(!said.contains("b is silent"));
}

#[test]
#[ignore = "needs root, iproute2, Playwright, Chromium, and `npm run build` in web/"]
fn the_page_warns_of_a_recorder_and_keeps_a_block_across_tabs() {
    let (hub, folder) = (Host::hub(), TempDir::new().unwrap());
    let [scene, recording] = ["scene.toml", "recording"].map(|name| folder.path().join(name));
    fs::write(&scene, "[[player]]\nname = 'a'\ndance = 'lead'").unwrap();
    let _server = signal(&hub, &["--page", text(&page())]);
    let options = ["--player", "a", "--repeat", "--cache", text(folder.path())];
    let command = ["bot", ROOM, text(&scene), "--record", text(&recording)];
    let _recorder = hub.handfast(&[&command[..], &options[..]].concat());
    let emulator = page().with_file_name("../node_modules/iwer/build/iwer.min.js");
    succeeds(browser(&hub.neighbour(2), "privacy").args([SITE, ROOM]).arg(emulator));
}
