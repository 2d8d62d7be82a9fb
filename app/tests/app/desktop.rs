//! One person, with keys and a mouse.

use bevy_handfast::handfast::scene::Scene;

use crate::picture::*;
use crate::support::*;

const PARTNERS_HAND: [u32; 2] = [530, 505];
/// After a snap turn to the right.
const BALL: [u32; 2] = [640, 590];
/// The top of the pile, from home with the panel closed, and from in front of the table.
const FAR_BLOCK: [u32; 2] = [1195, 290];
const TOP_BLOCK: [u32; 2] = [1090, 575];
const LATENCY: Area = [1014, 206, 1190, 220];
/// The part of the mirror that shows the panelling of the far wall.
const REFLECTION: Area = [480, 265, 565, 283];

#[test]
#[ignore = "needs Xvfb, xdotool and a Vulkan driver"]
fn keys_and_the_mouse_take_a_hand_throw_and_teleport() {
    let (_turn, desk) = (turn(), Desk::new("name = 'Ada'\nsnap_turn = 90"));
    let mut app = desk.open(&mut app(&[]));

    app.wait_for("Teleported to (0.0, 0.0, 1.0)");
    desk.wait_to_see("room", |it| {
        it.share(PARTNER, is_pink) > 0.3 && it.share(REFLECTION, is_teal) > 0.2
    });

    desk.click([LATENCY[0] + 18, LATENCY[1] + 7]);
    desk.wait_to_see("slider", |it| (0.05..0.2).contains(&it.share(LATENCY, is_amber)));

    desk.input("key r");
    app.insist("Ada's right hand took Partner's leftHand", || desk.click(PARTNERS_HAND));
    app.wait_for("Partner's left hand took Ada's rightHand");
    desk.input("key r");
    let folder = app.wait_for("Saved ");
    for file in ["take.jsonl", "motion.bvh", "motion.vrma"] {
        let text = format!("[[player]]\nname = 'a'\nmotion = '{folder}/{file}'");
        assert!(Scene::parse("scene.toml", &text).unwrap().duration() > 1.0, "{file}");
    }
    desk.input("key m");
    app.wait_for("Magnetization is off");
    desk.input("key m");
    app.wait_for("Magnetization is on");
    desk.input("key h");
    app.wait_for("Ada's right hand let go of Partner's leftHand");
    app.wait_for("Teleported");

    desk.input("key e");

    app.insist("Ada's right hand took \"ball\"", || desk.click(BALL));
    desk.point([640, 380]);
    desk.input("key f");
    let [x, y, _] = place(&app.wait_for("\"ball\" landed at"));
    assert!(x > 2.0 && y < 1.0, "{x} {y}");

    desk.point([640, 600]);
    desk.input("key space");
    let [x, y, z] = place(&app.wait_for("Teleported to"));
    assert!(x > 1.5 && y == 0.0 && (z - 1.0).abs() < 0.5, "{x} {y} {z}");

    desk.input("key 3");
    let roles = app.wait_for("Calibrated: ");
    assert!(["hips", "leftFoot", "rightFoot"].iter().all(|role| roles.contains(role)), "{roles}");

    desk.input("key p");
    let settings = || std::fs::read_to_string(desk.path("settings.toml")).unwrap();
    wait_until("the settings", || settings().contains("presence = \"hands\""));
    assert!(settings().contains("name = 'Ada'"));
}

#[test]
#[ignore = "needs Xvfb, xdotool and a Vulkan driver"]
fn a_name_and_what_a_hand_would_take_are_shown() {
    let (_turn, desk) = (turn(), Desk::new("name = 'Ada'\nshow_controls = false"));
    let mut app = desk.open(&mut app(&[]));
    desk.input("key o");
    desk.point(FAR_BLOCK);
    desk.wait_to_see("labels", |it| {
        it.share([270, 380, 350, 405], is_plate) > 0.4
            && it.share([1150, 250, 1270, 300], is_plate) > 0.15
    });

    desk.point([1100, 620]);
    desk.input("key space");
    app.wait_for("Teleported to (0.0, 0.0, 1.0)");
    let [x, _, z] = place(&app.wait_for("Teleported to"));
    assert!(x > 1.6 && (-0.9..-0.5).contains(&z), "aimed at the table, and came to {x}, {z}");
    let is_block = |[r, g, b]: [i32; 3]| r < 30 && g > 100 && b > 120;
    let is_glowing = |[r, g, b]: [i32; 3]| (145..175).contains(&r) && g > 140 && b > 115;
    desk.point([400, 600]);
    desk.wait_to_see("table", |it| it.share([1000, 450, 1170, 600], is_block) > 0.5);
    desk.point(TOP_BLOCK);
    desk.wait_to_see("glow", |it| it.share([1000, 450, 1170, 600], is_glowing) > 0.2);
    app.insist("Ada's right hand took \"block\"", || desk.click(TOP_BLOCK));
    desk.point([640, 300]);
    desk.wait_to_see("block", |it| it.share([560, 320, 780, 500], is_block) > 0.05);
}
