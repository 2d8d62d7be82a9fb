//! Choosing an avatar on the panel.

use crate::picture::*;
use crate::support::*;

const YOU: [u32; 2] = [1225, 33];
/// Below the credit of an avatar that is worn.
const PATH: [u32; 2] = [1130, 394];
const IN_MIRROR: Area = [610, 200, 680, 350];

#[test]
#[ignore = "needs Xvfb, xdotool, a Vulkan driver and ../shared/data"]
fn an_avatar_that_cannot_be_drawn_is_explained_and_the_last_one_stays() {
    let banana = data("avatars/cool-banana.vrm");
    let (_turn, desk) = (turn(), Desk::new(&format!("# Mine\navatar = {banana:?}\n")));
    let (glb, key) =
        (std::fs::read(&banana).unwrap(), br#""extensionsRequired":["KHR_texture_basisu"],"#);
    let longer = |at: usize| {
        (u32::from_le_bytes(glb[at..at + 4].try_into().unwrap()) + key.len() as u32).to_le_bytes()
    };
    let file = desk.path("ktx.vrm");
    std::fs::write(
        &file,
        [&glb[..8], &longer(8), &longer(12), &glb[16..21], key, &glb[21..]].concat(),
    )
    .unwrap();

    let mut app = desk.open(&mut app(&[]));
    app.wait_for("You wear cool-banana.vrm");
    desk.click(YOU);
    desk.wait_to_see("you page", |it| it.share([1195, 22, 1255, 44], is_amber) > 0.5);
    desk.fill(PATH, file.to_str().unwrap());
    assert!(app.wait_for("ktx.vrm: it cannot be drawn").contains("KTX2"));
    let is_yellow = |[r, g, b]: [i32; 3]| r > 190 && g > 150 && b < 90;
    desk.wait_to_see("refused avatar", |it| {
        it.share([10, 10, 470, 160], is_salmon) > 0.01 && it.share(IN_MIRROR, is_yellow) > 0.05
    });

    let settings = || std::fs::read_to_string(desk.path("settings.toml")).unwrap();
    wait_until("the folder", || settings().contains(desk.folder.path().to_str().unwrap()));
    assert!(settings().contains(&format!("# Mine\navatar = {banana:?}")), "{}", settings());
}
