//! `--scene` and `--screenshot`.

use std::path::Path;

use crate::picture::*;
use crate::support::*;

pub const STAGE: Area = [400, 100, 880, 620];

fn shoot(desk: &Desk, scene: &Path, name: &str) -> Picture {
    let file = desk.path("shot.png");
    desk.start(&mut app(&[&"--scene", &scene, &"--screenshot", &file, &"--at", &"2.5"])).finish(0);
    let picture = Picture::open(&file);
    picture.keep(name);
    picture
}

#[test]
#[ignore = "needs Xvfb, a Vulkan driver and ../shared/data"]
fn a_scene_is_played_by_mannequins_or_by_its_avatars() {
    let (_turn, desk) = (turn(), Desk::new(""));
    let mannequins = shoot(&desk, Path::new("demo"), "mannequins");
    assert!(mannequins.share(STAGE, is_teal) > 0.04 && mannequins.share(STAGE, is_oak) > 0.4);

    let (scene, avatar) = (desk.path("scene.toml"), data("avatars/godette.vrm"));
    let player =
        |part| format!("[[player]]\nname = '{part}'\ndance = '{part}'\navatar = {avatar:?}\n");
    std::fs::write(&scene, player("lead") + &player("follow")).unwrap();
    let avatars = shoot(&desk, &scene, "avatars");
    let is_white_cloth = |color: [i32; 3]| color.iter().all(|&channel| channel > 220);
    assert!(avatars.share(STAGE, is_white_cloth) > 0.03);
    assert!(mannequins.share(STAGE, is_white_cloth) < 0.005);
    assert!(avatars.share([400, 360, 880, 620], |color| !is_oak(color)) > 0.06);
}
