//! Telling the user what the controls are.

use bevy::prelude::*;
use bevy_handfast::{LocalPlayer, ScenePlayback};

use super::desktop_body::{DesktopBody, EMULATED, Limb};
use crate::base::{Action, InputSource, Settings, Stage};
use crate::ui::{self, Legend, Page, Sheet, Tab, Tone};

const HANDS: [&str; 2] = [
    "Click: take hold, let go · F: throw · Tab: other hand",
    "Wheel: reach · Z X: wrist · Shift: slide · 3 4 5: hips, feet",
];
const TRAVEL: [&str; 2] = [
    "Right drag or arrows: look · W A S D: walk · C: crouch",
    "Hold Space: teleport · Q E: snap turn · F1 to F5: face",
];
const SCENE: [&str; 2] =
    ["K: pause · J L: skip a second · , . a frame · B: next screen", "Wheel or + -: zoom"];
const HEADSET: [&str; 6] = [
    "Grip: take hold. With the trigger too: slide",
    "Left stick: walk, or fly as a spectator",
    "Right stick: sideways turns, forward teleports",
    "Trigger: click on this panel, or on an answer",
    "Hold B or Y: radial menu. Tap it: this panel",
    "Bare hands: pinch with the palm up for the menu, and down to teleport",
];

pub fn plugin(app: &mut App) {
    let is_shown = |source: Res<InputSource>, settings: Res<Settings>| {
        *source != InputSource::Headset && settings.show_controls
    };
    app.add_systems(
        Update,
        (write_legend.run_if(is_shown).in_set(Stage::Act), ui::page(Tab::Controls, write_page)),
    );
}

fn write_legend(
    mut legend: Single<&mut Sheet, With<Legend>>,
    player: Single<&LocalPlayer>,
    body: Res<DesktopBody>,
    source: Res<InputSource>,
    scene: Option<Res<ScenePlayback>>,
) {
    if scene.is_some() {
        SCENE.into_iter().for_each(|line| legend.note(line));
    } else if *source == InputSource::Desktop && !player.spectating {
        let moved = match body.limb {
            Limb::Hand(side) => format!("The mouse moves your {} hand", side.name()),
            Limb::Tracker(index) => {
                format!("Drag or scroll to move the {} tracker", EMULATED[index])
            }
        };
        legend.text(moved, Tone::Plain);
        HANDS.into_iter().for_each(|line| legend.note(line));
    }
    TRAVEL.into_iter().for_each(|line| legend.note(line));
    for actions in Action::ALL.chunks(4) {
        let named =
            actions.iter().map(|(_, key, name)| format!("{key:?}: {}", name.to_lowercase()));
        legend.note(named.collect::<Vec<_>>().join(" · ").replace("Key", ""));
    }
}

fn write_page(mut page: Page, mut settings: ResMut<Settings>) {
    page.heading("On the desktop");
    page.toggle("Show the controls in the window", &mut settings.show_controls);
    page.heading("In a headset");
    HEADSET.into_iter().for_each(|line| page.text(line, Tone::Plain));
}
