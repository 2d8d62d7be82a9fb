//! The app in a headset: Monado's `remote` driver, which plays a headset and Index controllers.
//! `.ci/install-monado` installs it, in a root folder of its own.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use bevy::math::{Quat, Vec3};

use handfast_testnet::Host;

use crate::picture::*;
use crate::support::*;

const EYES: Vec3 = Vec3::new(0.0, 1.6, 0.0);
const RIGHT_HAND: Vec3 = Vec3::new(0.25, 1.42, -0.35);

/// The right controller. The left one hangs.
#[derive(Clone, Copy, Default)]
struct Controller {
    aim: Quat,
    stick: [f32; 2],
    trigger: bool,
    b: bool,
}

impl Controller {
    /// The driver's `r_remote_data`.
    fn report(self) -> Vec<u8> {
        let floats = |numbers: &[&[f32]]| numbers.concat().into_iter().flat_map(f32::to_le_bytes);
        let mut bytes = b"mndrmt3\0".to_vec();
        bytes.extend(floats(&[&[0.0; 24], &Quat::IDENTITY.to_array(), &EYES.to_array(), &[0.0]]));
        for (hand, at) in [(Self::default(), Vec3::new(-0.25, 0.9, 0.0)), (self, RIGHT_HAND)] {
            let trigger = [f32::from(hand.trigger), 0.0, 0.0];
            bytes.extend(floats(&[
                &hand.aim.to_array(),
                &at.to_array(),
                &[0.0; 11],
                &trigger,
                &hand.stick,
                &[0.0; 3],
            ]));
            bytes.extend(
                [0, 1, 0, 0, 0, 0, hand.b.into(), 0, hand.trigger.into()].into_iter().chain([0; 7]),
            );
        }
        bytes
    }

    /// Pointing at a place on the panel's board, in its pixels from the top left.
    fn pointing_at([x, y]: [f32; 2]) -> Self {
        let on_board = Vec3::new(0.0018 * (x - 185.0), 0.0018 * (410.0 - y) - 0.5, -1.0);
        let towards = EYES + Quat::from_rotation_y(-0.6) * on_board - RIGHT_HAND;
        Self { aim: Quat::from_rotation_arc(Vec3::NEG_Z, towards.normalize()), ..Self::default() }
    }
}

/// A home in Monado's root folder, with the app and a way to the desk's X server.
struct Cell {
    root: PathBuf,
    home: tempfile::TempDir,
    socket: PathBuf,
}

impl Cell {
    fn new(desk: &Desk) -> Self {
        let root = PathBuf::from(
            std::env::var("MONADO_ROOT").unwrap_or("/var/tmp/handfast-monado".into()),
        );
        assert!(root.join("ready").exists(), "run .ci/install-monado");
        let home = tempfile::tempdir_in(root.join("tmp")).unwrap();
        std::fs::copy(APP, home.path().join("app")).unwrap();
        std::fs::copy(desk.path("settings.toml"), home.path().join("settings.toml")).unwrap();
        succeed(Command::new("chown").args(["-R", "nobody:nogroup"]).arg(home.path()));
        let socket = format!("tmp/.X11-unix/X{}", &desk.display[1..]);
        succeed(Command::new("install").arg("-dm1777").arg(root.join("tmp/.X11-unix")));
        succeed(Command::new("touch").arg(root.join(&socket)));
        Self { root, home, socket: socket.into() }
    }

    fn inner_home(&self) -> PathBuf {
        Path::new("/").join(self.home.path().strip_prefix(&self.root).unwrap())
    }

    /// As root, Monado would take real-time priority. The mount ends with the command.
    fn command(&self, network: &Host) -> Command {
        let enter = "mount --bind \"/$1\" \"$0/$1\" && shift && exec chroot --userspec=nobody:nogroup \"$0\" \"$@\"";
        let mut command = network.command("sh");
        command.args(["-c", enter]).args([&self.root, &self.socket]);
        command.envs(
            ["HOME", "XDG_RUNTIME_DIR", "BEVY_ASSET_ROOT"].map(|name| (name, self.inner_home())),
        );
        command
    }
}

impl Drop for Cell {
    fn drop(&mut self) {
        _ = std::fs::remove_file(self.root.join(&self.socket));
    }
}

#[test]
#[ignore = "needs root, Xvfb and Monado"]
fn controllers_work_the_panel_and_the_menu_and_a_lost_headset_leaves_the_desktop() {
    let (_turn, network, desk) = (turn(), Host::hub(), Desk::new(""));
    let cell = Cell::new(&desk);
    let settings = [
        ("XRT_NO_STDIN", "1"),
        ("XRT_COMPOSITOR_NULL", "1"),
        ("P_OVERRIDE_ACTIVE_CONFIG", "remote"),
    ];
    let monado = Process::start(cell.command(&network).arg("monado-service").envs(settings));
    wait_until("Monado", || cell.home.path().join("monado_comp_ipc").exists());

    let (reports, mut driver) = std::io::pipe().unwrap();
    let relay = "until exec 3>/dev/tcp/127.0.0.1/4242; do sleep 0.2; done; exec cat >&3";
    let _relay =
        Process::start(network.command("bash").args(["-c", relay]).stdin(Stdio::from(reports)));
    let mut play = |moments: &[Controller]| {
        for moment in moments {
            driver.write_all(&moment.report()).unwrap();
            // Longer than a frame drawn in software, or the app would miss it.
            std::thread::sleep(Duration::from_secs(3));
        }
    };
    let idle = Controller::default();
    play(&[idle]);

    let mut command = cell.command(&network);
    command
        .arg(cell.inner_home().join("app"))
        .args(["--size", "640x360", "--profile"])
        .arg(cell.inner_home());
    let mut app = Process::start(command.env("DISPLAY", &desk.display));
    app.wait_for("Hold B or Y for the menu");
    app.wait_for("Ready");
    desk.wait_to_see("headset", |it| it.share([800, 100, 1280, 500], is_amber) > 0.005);

    let menu = Controller { b: true, stick: [0.7, 0.7], ..idle };
    play(&[menu]);
    desk.wait_to_see("radial menu", |it| {
        it.share([840, 625, 900, 660], |[r, g, b]| r + g + b < 200) > 0.6
    });
    play(&[idle]);
    app.wait_for("Magnetization is off");
    let [tab, ballroom] = [[134.0, 33.0], [181.0, 433.0]].map(Controller::pointing_at);
    let click = |aim| Controller { trigger: true, ..aim };
    app.insist("The room is the Ballroom", || play(&[tab, click(tab), ballroom, click(ballroom)]));
    desk.picture().keep("laser");
    let ahead = Controller { aim: Quat::from_rotation_x(-0.5), ..idle };
    app.insist("Teleported to (0.2, 0.0, -", || {
        play(&[Controller { stick: [0.0, 1.0], ..ahead }, ahead])
    });

    drop(monado);
    app.wait_for("The OpenXR runtime has stopped");
    desk.wait_to_see("headset lost", |it| it.share([930, 20, 1260, 80], is_amber) > 0.05);
}
