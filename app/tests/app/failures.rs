//! What the app says when something is missing or broken.

use handfast_testnet::Host;

use crate::picture::*;
use crate::support::*;

#[test]
#[cfg(target_os = "linux")]
fn without_a_display_it_says_what_to_install() {
    let profile = tempfile::tempdir().unwrap();
    let mut command = app(&[&"--desktop", &"--profile", &profile.path()]);
    let said =
        Process::start(command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY")).finish(1);
    assert!(
        said.contains("xvfb") && said.contains("handfast demo") && !said.contains("panic"),
        "{said}"
    );
}

#[test]
fn a_bad_scene_or_option_is_named() {
    let said = Process::start(&mut app(&[&"--scene", &"no such scene.toml"])).finish(1);
    assert!(said.contains("no such scene.toml"), "{said}");
    let said = Process::start(&mut app(&[&"--loss", &"101"])).finish(2);
    assert!(said.contains("from 0 to 100"), "{said}");
}

#[test]
#[ignore = "needs Xvfb"]
fn without_vulkan_it_says_what_to_install() {
    let desk = Desk::new("");
    let none =
        [("VK_ICD_FILENAMES", "none"), ("VK_DRIVER_FILES", "none"), ("WGPU_BACKEND", "vulkan")];
    let said = desk.start(app(&[]).envs(none)).finish(1);
    assert!(
        said.contains("mesa-vulkan-drivers")
            && said.contains("handfast demo")
            && !said.contains("panic"),
        "{said}"
    );
}

#[test]
#[ignore = "needs root, Xvfb and a Vulkan driver"]
fn a_broken_avatar_and_a_failed_join_leave_it_running() {
    let (_turn, network, desk) = (turn(), Host::hub(), Desk::new(""));
    let avatar = desk.path("torn.vrm");
    std::fs::write(&avatar, b"glTF\x02\0\0\0").unwrap();
    let mut app = desk.open(network.command(APP).args(["--join", ROOM, "--avatar"]).arg(avatar));
    assert!(app.wait_for("The avatar cannot be used").contains("torn.vrm"));
    app.wait_for("cannot reach ws://127.0.0.1:3536");
    desk.wait_to_see("warnings", |it| {
        it.share([10, 10, 470, 160], is_salmon) > 0.01 && it.share(PARTNER, is_pink) > 0.3
    });
}
