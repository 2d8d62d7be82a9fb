//! A real OpenXR runtime with simulated devices. `.ci/install-monado` installs it.

use std::io::Write;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use bevy::winit::{UpdateMode, WinitPlugin, WinitSettings};
use bevy_handfast::handfast::ik::Isometry;
use bevy_handfast::prelude::*;
use bevy_handfast::xr::{HeadsetStatus, Recentred, Vibrate};
use bevy_handfast::{BodyTracking, ObjectState, OnDevice, Running, to_isometry};
use bevy_mod_openxr::resources::OxrSessionConfig;
use bevy_mod_xr::session::XrRequestExitMessage;

use crate::support::*;

const CONTROLLER: &str = "Simple Controller (Simulated)";

/// Runs the calling test again in Monado's root folder.
fn is_inside() -> bool {
    is_inside_under("")
}

/// The same, under a command such as `xvfb-run`.
fn is_inside_under(command: &str) -> bool {
    let root = std::env::var("MONADO_ROOT").unwrap_or("/var/tmp/handfast-monado".to_owned());
    // Monado's socket goes in here, and its path must be short.
    let name = format!("tmp/{}-{:.40}", std::process::id(), std::thread::current().name().unwrap());
    let home = Path::new(&root).join(&name);
    // As root, Monado would take real-time priority.
    let enter = format!(
        "chroot --userspec=nobody:nogroup {root} env HOME=/{name} XDG_RUNTIME_DIR=/{name} BEVY_ASSET_ROOT=/{name} {command}"
    );
    let inside = is_isolated(&enter, || {
        assert!(Path::new(&root).join("ready").exists(), "run .ci/install-monado");
        assert!(Command::new("install").arg("-dm777").arg(&home).status().unwrap().success());
        let (from, to) = (std::env::current_exe().unwrap(), home.join("tests"));
        std::fs::hard_link(&from, &to).or_else(|_| std::fs::copy(&from, &to).map(drop)).unwrap();
        PathBuf::from(format!("/{name}/tests"))
    });
    if !inside {
        std::fs::remove_dir_all(home).unwrap();
    }
    inside
}

struct Monado(Child);

impl Monado {
    fn start(settings: &[(&str, &str)]) -> Self {
        let service = (Command::new("monado-service").envs(settings.iter().copied()))
            .envs([("XRT_NO_STDIN", "1"), ("XRT_COMPOSITOR_NULL", "1")])
            .spawn();
        let mut monado = Self(service.unwrap());
        let socket = Path::new(&std::env::var("XDG_RUNTIME_DIR").unwrap()).join("monado_comp_ipc");
        while !socket.exists() {
            assert_eq!(monado.0.try_wait().unwrap(), None);
            std::thread::sleep(FRAME);
        }
        monado
    }
}

impl Drop for Monado {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn headset(app: &App) -> &Headset {
    app.world().resource()
}

fn put_on() -> App {
    let mut app = start((with_openxr(windowless()), HandfastPlugins));
    app.stride(8);
    app.local()
        .insert(Transform::from_xyz(3.0, 0.0, 1.0).with_rotation(Quat::from_rotation_y(1.0)));
    app.wait("focus", |app| headset(app).status == HeadsetStatus::Focused);
    app
}

/// The drawn eyes and palms, in the tracking space.
fn drawn(app: &mut App) -> [Isometry; 3] {
    let into_tracking = to_isometry(app.local().get::<Transform>().unwrap()).inverse();
    let (me, skeleton) = (app.peer().id(), app.peer().skeleton());
    let [left, right] = Side::BOTH.map(|side| (side.hand(), skeleton.hand(side).palm));
    [(Bone::Head, skeleton.eye()), left, right].map(|(bone, point)| {
        into_tracking
            * to_isometry(&app.drawn(me, bone).unwrap().compute_transform())
            * Isometry::at(point)
    })
}

#[test]
#[ignore = "needs root and Monado"]
fn without_a_runtime_the_app_runs_and_says_why() {
    if is_inside() {
        let mut app = start((with_openxr(windowless()), HandfastPlugins));
        app.play(0.1);
        assert_eq!(headset(&app).status, HeadsetStatus::NoRuntime);
        assert!(app.drawn(app.peer().id(), Bone::Head).is_some());
    }
}

#[test]
#[ignore = "needs root and Monado"]
fn the_avatar_follows_simulated_devices_and_outlives_the_runtime() {
    if !is_inside() {
        return;
    }
    let monado = Monado::start(&[
        ("SIMULATED_ENABLE", "1"),
        ("SIMULATED_LEFT", "simple"),
        ("SIMULATED_RIGHT", "simple"),
    ]);
    let mut app = put_on();
    app.wait("hands", |app| headset(app).hands.iter().all(|hand| hand.palm.is_some()));
    app.play(0.5);
    let names: Vec<&str> = headset(&app).devices.iter().map(|it| &*it.name).collect();
    assert_eq!(names, ["Simulated HMD", CONTROLLER, CONTROLLER]);
    let listed = |app: &App, index: usize| headset(app).devices[index].pose.unwrap().position;
    let prop = OnDevice::new(&*headset(&app).devices[1].serial);
    let prop = app.world_mut().spawn(prop).id();

    let scale = |app: &App| app.world().resource::<BodyTracking>().fit().scale;
    let start = drawn(&mut app)[0].position;
    app.wait("movement", |app| {
        let devices = [headset(app).eyes.unwrap().position, listed(app, 1), listed(app, 2)];
        let bones = drawn(app).map(|bone| bone.position);
        // A palm is beside the handle that it holds.
        for ((bone, device), most) in bones.into_iter().zip(devices).zip([0.02, 0.05, 0.05]) {
            assert!(bone.distance(device * scale(app)) < most, "{bones:?} {devices:?}");
        }
        bones[0].distance(start) > 0.06
    });
    let origin = to_isometry(app.local().get::<Transform>().unwrap());
    let carried = origin.local(app.world().get::<Transform>(prop).unwrap().translation);
    assert!(carried.distance(listed(&app, 1) * scale(&app)) < 0.01);

    drop(monado);
    app.wait("message", |app| matches!(app.take()[..], [Problem::Headset(HeadsetStatus::Ended)]));
    app.play(0.3);
    assert!(app.drawn(app.peer().id(), Bone::Head).is_some());
}

/// Monado has room for 128 spaces, and the devices are listed anew every 2 s.
#[test]
#[ignore = "needs root and Monado"]
fn listing_the_devices_again_and_again_does_not_end_the_session() {
    if !is_inside() {
        return;
    }
    let _monado = Monado::start(&[
        ("SIMULATED_ENABLE", "1"),
        ("SIMULATED_LEFT", "simple"),
        ("SIMULATED_RIGHT", "simple"),
    ]);
    let mut app = put_on();
    for _ in 0..45 {
        std::thread::sleep(Duration::from_millis(2100));
        app.update();
    }
    assert_eq!(headset(&app).status, HeadsetStatus::Focused);
    assert!(headset(&app).devices[1..].iter().all(|controller| controller.pose.is_some()));
}

/// What Monado's `remote` driver reports: a headset, and Index controllers held by tracked hands.
#[derive(Clone, Copy)]
struct Remote {
    head: Isometry,
    grips: [Isometry; 2],
    /// How far the fingers are around the handle, and how hard they press it.
    squeeze: [f32; 2],
    stick: Vec2,
    curl: Option<f32>,
}

impl Remote {
    /// As the driver's `r_remote_data`.
    fn bytes(&self) -> Vec<u8> {
        let pose = |it: Isometry| it.rotation.to_array().into_iter().chain(it.position.to_array());
        let mut bytes = b"mndrmt3\0".to_vec();
        bytes.extend(
            [0.0; 24].into_iter().chain(pose(self.head)).chain([0.0]).flat_map(f32::to_le_bytes),
        );
        for grip in self.grips {
            let controls =
                [0.0, self.squeeze[0], self.squeeze[1], self.stick.x, self.stick.y, 0.0, 0.0, 0.0];
            let numbers =
                pose(grip).chain([0.0; 6]).chain([self.curl.unwrap_or(0.0); 5]).chain(controls);
            bytes.extend(numbers.flat_map(f32::to_le_bytes));
            bytes.extend([u8::from(self.curl.is_some()), 1].into_iter().chain([0; 14]));
        }
        bytes
    }
}

#[test]
#[ignore = "needs root and Monado"]
fn index_controllers_move_the_hands_take_hold_and_vibrate() {
    if !is_inside() {
        return;
    }
    let _monado = Monado::start(&[("P_OVERRIDE_ACTIVE_CONFIG", "remote")]);
    let mut app = put_on();
    keep::<Vibrate>(&mut app);
    let mut driver = TcpStream::connect("127.0.0.1:4242").unwrap();
    let upright = |x| Isometry::new(Vec3::new(x, 1.2, -0.3), Quat::from_rotation_x(1.5));
    let head = Isometry::new(Vec3::new(0.0, 1.6, 0.0), Quat::from_rotation_y(0.3));
    let mut remote = Remote {
        head,
        grips: [upright(-0.2), upright(0.2)],
        squeeze: [0.0; 2],
        stick: Vec2::new(0.25, 0.5),
        curl: None,
    };
    driver.write_all(&remote.bytes()).unwrap();
    app.wait("stick", |app| headset(app).hands[Side::Left].stick == remote.stick);
    app.play(0.5);

    let [eyes, left, right] = drawn(&mut app);
    assert!(eyes.position.distance(head.position) < 0.005, "{eyes:?}");
    assert!((eyes.rotation * Vec3::Z).distance(head.rotation * Vec3::NEG_Z) < 0.01, "{eyes:?}");
    for (palm, grip) in [left, right].into_iter().zip(remote.grips) {
        assert!(palm.position.distance(grip.position) < 0.06, "{palm:?}");
        let (facing, thumb) = (palm.rotation * Vec3::NEG_Y, palm.rotation * Vec3::Z);
        assert!(facing.x * grip.position.x < -0.15 && thumb.y > 0.6, "{facing} {thumb}");
    }

    let place =
        Transform::from_translation(app.palm(app.peer().id(), Side::Right) * (Vec3::NEG_Y * 0.05));
    let ball =
        app.world_mut().spawn((Grabbable::new("ball", Shape::sphere(0.04).unwrap()), place)).id();
    app.wait("hum", |app| app.take::<Vibrate>().iter().any(|it| it.side == Side::Right));
    let is_held = |app: &mut App| app.world().get::<ObjectState>(ball).unwrap().is_held;
    // Fingers that only rest on the handle keep a hold, but take none.
    for (force, squeeze, holds) in [(0.0, 0.5, false), (0.5, 1.0, true), (0.0, 0.5, true)] {
        remote.squeeze = [1.0, force];
        driver.write_all(&remote.bytes()).unwrap();
        app.wait("squeeze", |app| headset(app).hands[Side::Right].squeeze == squeeze);
        app.play(0.3);
        assert_eq!(is_held(&mut app), holds);
    }

    keep::<Recentred>(&mut app);
    let before = drawn(&mut app)[0];
    assert!(Command::new("monado-ctl").arg("-c").status().unwrap().success());
    app.wait("recentring", |app| !app.take::<Recentred>().is_empty());
    app.play(0.5);
    assert!(is_held(&mut app) && drawn(&mut app)[0].position.distance(before.position) < 0.005);

    remote.squeeze = [0.0; 2];
    driver.write_all(&remote.bytes()).unwrap();
    app.wait("release", |app| !is_held(app));

    for (curl, drawn) in [(0.0, 0.0..0.15), (1.0, 0.6..1.01)] {
        remote.curl = Some(curl);
        driver.write_all(&remote.bytes()).unwrap();
        app.wait("fingers", |app| {
            drawn.contains(&app.controls().fingers.unwrap()[Side::Left].curl[2])
        });
    }

    app.world_mut().resource_mut::<Running>().openxr = false;
    remote.head.position.x = 0.5;
    driver.write_all(&remote.bytes()).unwrap();
    app.wait("step aside", |app| headset(app).eyes.unwrap().position.x > 0.4);
    assert!(drawn(&mut app)[0].position.x.abs() < 0.01);
}

#[test]
#[ignore = "needs root and Monado"]
fn a_session_that_cannot_start_leaves_the_app_running_with_the_reason() {
    if !is_inside() {
        return;
    }
    let _monado = Monado::start(&[("SIMULATED_ENABLE", "1")]);
    let mut app = start((with_openxr(windowless()), HandfastPlugins));
    app.world_mut().resource_mut::<OxrSessionConfig>().formats = Some(vec![TextureFormat::NV12]);
    app.wait("refusal", |app| headset(app).status == HeadsetStatus::Refused);
    app.play(0.3);
    let reason = headset(&app).refusal.clone().unwrap();
    assert!(reason.to_lowercase().contains("format"), "{reason}");
    assert!(app.drawn(app.peer().id(), Bone::Head).is_some());
}

#[test]
#[ignore = "needs root and Monado"]
fn a_window_without_focus_does_not_slow_the_headset_and_quitting_is_reported() {
    if !is_inside_under("xvfb-run -a") {
        return;
    }
    // Software rendering never reaches the 60 Hz of Bevy's own limit, so a lower one stands in.
    const LIMIT: Duration = Duration::from_secs(2);
    let _monado = Monado::start(&[("SIMULATED_ENABLE", "1")]);
    let window = Window { focused: false, resolution: (64, 64).into(), ..default() };
    let plugins = (DefaultPlugins.set(WinitPlugin { run_on_any_thread: true }))
        .set(WindowPlugin { primary_window: Some(window), ..default() });
    let unfocused_mode = UpdateMode::reactive_low_power(LIMIT);
    let mut app = App::new();
    app.add_plugins(with_openxr(plugins))
        .insert_resource(WinitSettings { unfocused_mode, ..WinitSettings::game() });

    let (started, mut frames) = (Instant::now(), Vec::new());
    let watch = move |headset: Res<Headset>, window: Single<&Window>, mut commands: Commands| {
        assert!(started.elapsed() < Duration::from_secs(120), "{:?}", headset.status);
        if headset.status == HeadsetStatus::Quit {
            commands.write_message(AppExit::Success);
        } else if headset.status == HeadsetStatus::Focused && frames.len() < 20 {
            assert!(!window.focused);
            frames.push(Instant::now());
            if frames.len() == 20 {
                let usual = (frames[19] - frames[10]) / 9;
                println!("a frame takes {usual:?}");
                assert!(usual < LIMIT / 2);
                commands.write_message(XrRequestExitMessage);
            }
        }
    };
    assert!(app.add_systems(Update, watch).run().is_success());
}
