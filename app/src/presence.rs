//! Ways to be in the room, and what the others are told of them.

use bevy::prelude::*;
use bevy_handfast::ScenePlayback;
use bevy_handfast::handfast::net::Remote;
use bevy_handfast::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actions::{self, Action};
use crate::movement::Together;
use crate::settings::{self, Settings};
use crate::ui::{self, Page, Tab};
use crate::{Notices, Stage, avatar, view};

pub fn plugin(app: &mut App) {
    let act = (
        next_presence.run_if(actions::on(Action::Presence)),
        take_name.run_if(settings::changed(|it| it.name.clone())),
        (show_self, show_figures).chain(),
    );
    let page = ui::page(Tab::You, (write_page, view::write_page, avatar::write_page));
    app.add_systems(Update, (act.chain().in_set(Stage::Act), page));
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    /// A whole body, moved by a headset, by network trackers, or else by keys and the mouse.
    Avatar,
    /// The same, but only the head and hands are drawn.
    Hands,
    /// A whole body that keys and the mouse move, whatever else there is.
    Desktop,
    /// Unseen, and flying.
    Spectator,
}

impl Presence {
    const ALL: [(Self, &str); 4] = [
        (Self::Avatar, "Avatar"),
        (Self::Hands, "Head and hands"),
        (Self::Spectator, "Spectator"),
        (Self::Desktop, "Desktop"),
    ];
}

/// What this app says of its player, as the payload of their pose.
#[derive(Clone, Copy, Default)]
pub struct Signs {
    head_and_hands: bool,
    pub shares_origin: bool,
}

impl Signs {
    /// The payload's first byte, which tells it from another app's.
    const VERSION: u8 = b'1';

    pub fn of(remote: Remote) -> Self {
        match *remote.payload() {
            [Self::VERSION, bits] => {
                Self { head_and_hands: bits & 1 != 0, shares_origin: bits & 2 != 0 }
            }
            _ => Self::default(),
        }
    }

    fn to_bytes(self) -> [u8; 2] {
        [Self::VERSION, u8::from(self.head_and_hands) | u8::from(self.shares_origin) << 1]
    }
}

/// It leaves out the desktop, from which someone in a headset could not come back by the same gesture.
fn next_presence(mut settings: ResMut<Settings>, mut notices: ResMut<Notices>) {
    let (presence, name) = match settings.presence {
        Presence::Avatar => Presence::ALL[1],
        Presence::Hands => Presence::ALL[2],
        Presence::Spectator | Presence::Desktop => Presence::ALL[0],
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
    together: Res<Together>,
    scene: Option<Res<ScenePlayback>>,
    mut peer: ResMut<LocalPeer>,
) -> Result {
    player.spectating = settings.presence == Presence::Spectator || scene.is_some();
    let signs = Signs {
        head_and_hands: settings.presence == Presence::Hands,
        shares_origin: together.leader().is_some(),
    };
    Ok(peer.set_payload(&signs.to_bytes())?)
}

fn show_figures(
    figures: Query<(&Player, &mut Figure)>,
    settings: Res<Settings>,
    peer: Res<LocalPeer>,
) {
    for (player, figure) in figures {
        let remote = peer.remote(player.id());
        let wanted =
            remote.map_or(settings.presence == Presence::Hands, |it| Signs::of(it).head_and_hands);
        figure.map_unchanged(|figure| &mut figure.head_and_hands).set_if_neq(wanted);
    }
}

fn write_page(mut page: Page, headset: Res<Headset>, mut settings: ResMut<Settings>) {
    page.field("Name", &mut settings.name);
    page.heading("Be here as");
    page.choice(&mut settings.presence, &Presence::ALL);
    page.note(headset.status);
}
