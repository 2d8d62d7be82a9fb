//! A scene under the user's control.

use crate::picture::*;
use crate::scenes::STAGE;
use crate::support::*;

/// Looking down, where the body of someone who stands just ahead is.
const TRUNK: Area = [540, 60, 740, 280];
/// A quarter of the way along the slider.
const TIME: [u32; 2] = [976, 628];
const YOU: [u32; 2] = [1225, 33];
const MY_VIEW: [u32; 2] = [990, 297];
const COMFORT: [u32; 2] = [1133, 63];
const PERSONAL_SPACE: [u32; 2] = [1170, 295];

#[test]
#[ignore = "needs Xvfb, xdotool and a Vulkan driver"]
fn a_scene_is_paused_scrubbed_zoomed_and_seen_from_each_screen() {
    let (_turn, desk) = (turn(), Desk::new(""));
    let mut app = desk.open(&mut app(&[&"--scene", &"demo"]));
    let mut paused = |screen: &str| -> f32 {
        let said = app.wait_for(&format!("Paused on the screen of {screen} at "));
        said.trim_end_matches(" s").parse().unwrap()
    };
    desk.input("key k");
    paused("an onlooker");
    desk.click(TIME);
    let seconds = paused("an onlooker");
    assert!((3.5..4.5).contains(&seconds), "{seconds}");
    desk.input("key j");
    assert!((paused("an onlooker") - (seconds - 1.0)).abs() < 0.02);

    let mut screens = Vec::new();
    for dancer in ["lead", "follow"] {
        desk.input("key b");
        assert!((paused(dancer) - (seconds - 1.0)).abs() < 0.02);
        screens.push(desk.still_picture(&format!("{dancer}'s screen"), STAGE));
    }
    assert!(screens[0].change(&screens[1], STAGE) > 0.03);

    desk.point([640, 300]);
    desk.input("click --repeat 4 4");
    let whole = screens[1].share(STAGE, is_teal);
    desk.wait_to_see("zoomed", |it| it.share(STAGE, is_teal) > 1.5 * whole);
    let zoomed = desk.still_picture("zoomed", STAGE);
    desk.input("key m");
    paused("follow");
    desk.wait_to_see("no magnet", |it| it.change(&zoomed, STAGE) > 0.03);
}

#[test]
#[ignore = "needs Xvfb, xdotool and a Vulkan driver"]
fn a_stranger_is_kept_out_of_the_users_body() {
    let (_turn, desk) = (turn(), Desk::new(""));
    let scene = desk.path("scene.toml");
    let players = "[[player]]\nname = 'a'\n[[player]]\nname = 'b'\nposition = [0, 0, 0.2]";
    std::fs::write(&scene, format!("duration = 600\n{players}")).unwrap();
    let mut app = desk.open(&mut app(&[&"--scene", &scene]));
    desk.input("key b");
    desk.wait_to_see("together", |it| it.share(STAGE, is_teal) > 0.02);
    desk.input("key k key o");
    app.wait_for("Paused on the screen of a");
    desk.click(YOU);
    desk.input("sleep 1");
    desk.click(MY_VIEW);
    desk.input("keydown Down sleep 6 keyup Down");
    assert!(desk.still_picture("personal space", STAGE).share(TRUNK, is_teal) < 0.02);

    desk.click(COMFORT);
    desk.input("sleep 1");
    desk.click(PERSONAL_SPACE);
    desk.wait_to_see("no personal space", |it| it.share(TRUNK, is_teal) > 0.2);
}
