//! Ways to be in the room, and what the others are told of them.

use bevy::prelude::*;
use bevy_handfast::ScenePlayback;
use bevy_handfast::prelude::*;

use super::{avatar, camera, face};
use crate::base::players::StatusFlags;
use crate::base::settings::{self, Presence};
use crate::base::{Action, Notices, Settings, Stage, actions};
use crate::movement::SharedOrigin;
use crate::ui::{self, Page, Tab};

pub fn plugin(app: &mut App) {
    let act = (
        next_presence.run_if(actions::on(Action::Presence)),
        take_name.run_if(settings::changed(|it| it.name.clone())),
        (show_self, show_figures).chain(),
    );
    let page =
        ui::page(Tab::You, (write_page, face::write_page, camera::write_page, avatar::write_page));
    app.add_systems(Update, (act.chain().in_set(Stage::Act), page));
}

const PRESENCES: [(Presence, &str); 4] = [
    (Presence::Avatar, "Avatar"),
    (Presence::Hands, "Head and hands"),
    (Presence::Spectator, "Spectator"),
    (Presence::Desktop, "Desktop"),
];

/// It skips `Desktop`, which would switch off the controllers that could undo it.
fn next_presence(mut settings: ResMut<Settings>, mut notices: ResMut<Notices>) {
    let (presence, name) = match settings.presence {
        Presence::Avatar => PRESENCES[1],
        Presence::Hands => PRESENCES[2],
        Presence::Spectator | Presence::Desktop => PRESENCES[0],
    };
    settings.presence = presence;
    notices.say(format!("Presence: {name}"));
}

fn take_name(settings: Res<Settings>, mut peer: ResMut<LocalPeer>) {
    peer.set_name(&settings.name);
}

fn show_self(
    mut player: Single<&mut LocalPlayer>,
    settings: Res<Settings>,
    shared: Res<SharedOrigin>,
    scene: Option<Res<ScenePlayback>>,
    mut peer: ResMut<LocalPeer>,
) -> Result {
    player.spectating =
        scene.map_or(settings.presence == Presence::Spectator, |scene| scene.screen().is_none());
    let flags = StatusFlags {
        head_and_hands: settings.presence == Presence::Hands,
        shares_origin: shared.leader().is_some(),
    };
    Ok(peer.set_payload(&flags.to_bytes())?)
}

fn show_figures(
    figures: Query<(&Player, &mut Figure)>,
    settings: Res<Settings>,
    peer: Res<LocalPeer>,
) {
    for (player, figure) in figures {
        let remote = peer.remote(player.id());
        let wanted = remote
            .map_or(settings.presence == Presence::Hands, |it| StatusFlags::of(it).head_and_hands);
        figure.map_unchanged(|figure| &mut figure.head_and_hands).set_if_neq(wanted);
    }
}

fn write_page(mut page: Page, headset: Res<Headset>, mut settings: ResMut<Settings>) {
    page.field("Name", &mut settings.name);
    page.heading("Be here as");
    page.choice(&mut settings.presence, &PRESENCES);
    page.note(headset.status);
}
