//! Everyone's name over their head.

use bevy::prelude::*;
use bevy_handfast::prelude::*;
use bevy_handfast::{FigurePose, Wears};

use crate::base::players::name_of;
use crate::base::{Settings, Stage};
use crate::ui::Labels;

/// From the top of the head to the plate, in metres.
const GAP: f32 = 0.08;

pub fn plugin(app: &mut App) {
    let is_wanted = |settings: Res<Settings>| settings.nameplates;
    app.add_systems(Update, show.run_if(is_wanted).in_set(Stage::Draw));
}

fn show(
    figures: Query<(&Player, &Figure, &FigurePose, &Wears)>,
    peer: Res<LocalPeer>,
    mut labels: ResMut<Labels>,
) {
    for (player, figure, pose, wears) in figures {
        let Some(pose) = pose.0.as_ref().filter(|_| !figure.worn) else { continue };
        let skull = wears.skeleton().capsule(Bone::Head).placed(pose[Bone::Head]);
        let top = skull.start.y.max(skull.end.y) + skull.radius + GAP;
        labels.above(&name_of(&peer, player.id()), skull.end.with_y(top));
    }
}
