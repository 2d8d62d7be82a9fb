//! Everyone's name over their head, or on their chest when they are too near for that.

use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;
use bevy_handfast::prelude::*;
use bevy_handfast::{FigurePose, ScenePlayback, Wears};

use super::camera::WindowCamera;
use crate::base::players::name_of;
use crate::base::{InputSource, Settings, Stage};
use crate::ui::Labels;

/// From the top of the head to the plate, in metres.
const GAP: f32 = 0.08;
/// A plate goes down above the first of these heights, and up again below the second. The window's
/// middle is 0, and its top, where the notices are, is 1.
const TOO_HIGH: [f32; 2] = [0.7, 0.55];

pub fn plugin(app: &mut App) {
    let is_wanted = |settings: Res<Settings>| settings.nameplates;
    app.add_systems(Update, show.run_if(is_wanted).in_set(Stage::Draw));
}

fn show(
    figures: Query<(Entity, &Player, &Figure, &FigurePose, &Wears)>,
    window: Single<(&Camera, &GlobalTransform, Has<FirstPerson>), With<WindowCamera>>,
    (peer, source, scene): (Res<LocalPeer>, Res<InputSource>, Option<Res<ScenePlayback>>),
    mut labels: ResMut<Labels>,
    mut lowered: Local<EntityHashSet>,
) {
    let (camera, viewer, is_first_person) = *window;
    let were_lowered = std::mem::take(&mut *lowered);
    for (entity, player, figure, pose, wears) in figures {
        let is_named = !figure.worn || scene.is_some() && !is_first_person;
        let Some(pose) = pose.0.as_ref().filter(|_| is_named) else { continue };
        let [skull, chest] =
            [Bone::Head, Bone::UpperChest].map(|it| wears.skeleton().capsule(it).placed(pose[it]));
        let mut place = skull.end.with_y(skull.start.y.max(skull.end.y) + skull.radius + GAP);

        let limit = TOO_HIGH[usize::from(were_lowered.contains(&entity))];
        let is_too_high = camera.world_to_ndc(viewer, place).is_some_and(|seen| seen.y > limit);
        if is_too_high && is_first_person && *source != InputSource::Headset {
            lowered.insert(entity);
            // A giant's chest is out of view too.
            let middle = chest.start.midpoint(chest.end);
            place = middle.with_y(middle.y.min(viewer.translation().y + GAP));
        }
        labels.above(&name_of(&peer, player.id()), place);
    }
}
