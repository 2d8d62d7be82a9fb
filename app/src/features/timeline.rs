//! The controls of a scene: pausing, scrubbing, and whose screen is shown.

use bevy::prelude::*;
use bevy_handfast::handfast::Magnet;
use bevy_handfast::handfast::sim::{FRAME_RATE, Link};
use bevy_handfast::prelude::*;
use bevy_handfast::{ScenePlayback, SimulatedLink};

use crate::base::{InputSource, Stage};
use crate::ui::{Page, Scale, Sheet, Timeline};

/// Each with the seconds that it skips.
const SKIPS: [(KeyCode, f64); 4] = [
    (KeyCode::KeyJ, -1.0),
    (KeyCode::KeyL, 1.0),
    (KeyCode::Comma, -1.0 / FRAME_RATE),
    (KeyCode::Period, 1.0 / FRAME_RATE),
];
const SLOW: f64 = 0.25;
const SCREENS_SHOWN: usize = 3;

pub fn plugin(app: &mut App) {
    let in_window = not(resource_equals(InputSource::Headset));
    let act = (press_keys, write_bar.run_if(in_window), follow_settings, report).chain();
    app.add_systems(Update, act.run_if(resource_exists::<ScenePlayback>).in_set(Stage::Act));
}

fn press_keys(keys: Res<ButtonInput<KeyCode>>, mut playback: ResMut<ScenePlayback>) -> Result {
    playback.is_paused ^= keys.just_pressed(KeyCode::KeyK);
    for (_, skip) in SKIPS.into_iter().filter(|&(key, _)| keys.just_pressed(key)) {
        let seconds = playback.seconds() + skip;
        playback.seek(seconds);
    }
    if keys.just_pressed(KeyCode::KeyB) {
        let names = playback.scene().actors().iter().map(|actor| Some(actor.name()));
        let shown = playback.screen().map(|actor| actor.name());
        let next = [None].into_iter().chain(names).skip_while(|&name| name != shown).nth(1);
        let next = next.flatten().map(str::to_owned);
        playback.switch_screen(next.as_deref())?;
    }
    Ok(())
}

fn write_bar(
    mut bar: Single<&mut Sheet, With<Timeline>>,
    mut playback: ResMut<ScenePlayback>,
    mut screens_page: Local<usize>,
) -> Result {
    write(&mut bar, &mut playback, &mut screens_page)
}

/// A headset has no board for the bar, so the panel has the controls.
pub fn write_page(
    mut page: Page,
    mut playback: If<ResMut<ScenePlayback>>,
    mut screens_page: Local<usize>,
) -> Result {
    write(&mut page, &mut playback, &mut screens_page)
}

fn write(sheet: &mut Sheet, playback: &mut ScenePlayback, screens_page: &mut usize) -> Result {
    let mut seconds = playback.seconds();
    let scale = Scale([0.0, playback.scene().duration()], 1.0 / FRAME_RATE, "s");
    if sheet.slider("Time", &mut seconds, scale) {
        playback.seek(seconds);
        playback.is_paused = true;
    }
    sheet.row(|row| {
        row.toggle("Pause", &mut playback.is_paused);
        if row.lit_button("Slow motion", playback.speed < 1.0) {
            playback.speed = if playback.speed < 1.0 { 1.0 } else { SLOW };
        }
    });

    let actors = playback.scene().actors();
    let shown = playback.screen().map(|actor| actor.name());
    let mut chosen = shown;
    let actors = sheet.paged(actors, SCREENS_SHOWN, screens_page);
    sheet.scope("screens", |sheet| {
        let labels: Vec<String> =
            actors.iter().map(|it| format!("{}'s screen", it.name())).collect();
        let screens = actors.iter().zip(&labels).map(|(it, label)| (Some(it.name()), &label[..]));
        sheet.choice(&mut chosen, &Vec::from_iter([(None, "Onlooker")].into_iter().chain(screens)));
    });
    let chosen = chosen.map(str::to_owned);
    Ok(playback.switch_screen(chosen.as_deref())?)
}

/// A paused scene is shown as it would have been with the magnet and the link as they are now.
fn follow_settings(
    (peer, link): (Res<LocalPeer>, Res<SimulatedLink>),
    mut playback: ResMut<ScenePlayback>,
    mut last: Local<Option<(Magnet, Link)>>,
) {
    let now = (peer.interaction_settings().magnet, link.0);
    if last.replace(now).is_some_and(|last| last != now) && playback.is_paused {
        playback.replay();
    }
}

/// Logs each moment at which the scene comes to rest.
fn report(playback: Res<ScenePlayback>, mut told: Local<String>) {
    if !playback.is_paused || playback.is_seeking() {
        return told.clear();
    }
    let screen = playback.screen().map_or("an onlooker", |actor| actor.name());
    let text = format!("Paused on the screen of {screen} at {:.2} s", playback.seconds());
    if *told != text {
        info!("{text}");
        *told = text;
    }
}
