//! The nearest players' names over their heads, or on their chests when they are too near for that.

use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;
use bevy_handfast::prelude::*;
use bevy_handfast::{FigurePose, ScenePlayback, Wears};

use super::camera::WindowCamera;
use crate::base::players::name_of;
use crate::base::{Eyes, InputSource, Settings, Stage};
use crate::ui::Labels;

/// From the top of the head to the plate, in metres.
const GAP: f32 = 0.08;
/// A plate goes down above the first of these heights, and up again below the second. The window's
/// middle is 0, and its top, where the notices are, is 1.
const TOO_HIGH: [f32; 2] = [0.7, 0.55];
/// A plate is out of view once its player is this far to the side. The window's edge is at 1.
const BESIDE: f32 = 1.2;
/// More plates than this would hide a crowd.
const MOST: usize = 12;
/// Beyond this many metres a plate is larger than its player, and could be anyone's.
const FURTHEST: f32 = 25.0;
/// Someone who has a plate counts as this much nearer, so that it does not come and go.
const FAVOUR: f32 = 1.15;

pub fn plugin(app: &mut App) {
    let is_wanted = |settings: Res<Settings>| settings.nameplates;
    app.add_systems(Update, show.run_if(is_wanted).in_set(Stage::Draw));
}

fn show(
    figures: Query<(Entity, &Player, &Figure, &FigurePose, &Wears)>,
    window: Single<(&Camera, &GlobalTransform, Has<FirstPerson>), With<WindowCamera>>,
    (peer, source, scene): (Res<LocalPeer>, Res<InputSource>, Option<Res<ScenePlayback>>),
    (origin, eyes): (Single<&Transform, With<LocalPlayer>>, Res<Eyes>),
    mut labels: ResMut<Labels>,
    (mut named, mut lowered): (Local<EntityHashSet>, Local<EntityHashSet>),
) {
    let (camera, viewer, is_first_person) = *window;
    let reader = match *source {
        InputSource::Headset => origin.transform_point(eyes.position),
        _ => viewer.translation(),
    };
    let candidates = figures.iter().filter_map(|(entity, _, figure, pose, _)| {
        let is_seen = !figure.worn || scene.is_some() && !is_first_person;
        let head = pose.0.as_ref().filter(|_| is_seen)?[Bone::Head].position;
        // A head may be above the window, since its plate then goes down.
        let is_in_window =
            camera.world_to_ndc(viewer, head).is_some_and(|it| it.z > 0.0 && it.x.abs() < BESIDE);
        (is_in_window || *source == InputSource::Headset).then(|| (entity, head.distance(reader)))
    });
    *named = nearest(candidates, &named);

    let were_lowered = std::mem::take(&mut *lowered);
    for (entity, player, _, pose, wears) in figures {
        let Some(pose) = pose.0.as_ref().filter(|_| named.contains(&entity)) else { continue };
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

/// Who gets a plate, of `players` who each come with their distance.
fn nearest(players: impl Iterator<Item = (Entity, f32)>, named: &EntityHashSet) -> EntityHashSet {
    let favoured =
        |(player, metres)| (player, if named.contains(&player) { metres / FAVOUR } else { metres });
    let mut players: Vec<(Entity, f32)> =
        players.map(favoured).filter(|it| it.1 < FURTHEST).collect();
    players.sort_by(|a, b| a.1.total_cmp(&b.1));
    players.into_iter().take(MOST).map(|(player, _)| player).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_nearest_are_named_and_a_plate_passes_only_to_someone_clearly_nearer() {
        let mut world = World::new();
        let players: Vec<Entity> = (0..100).map(|_| world.spawn_empty().id()).collect();
        let in_a_row = || players.iter().copied().zip((1..).map(|metres| metres as f32));
        let named = nearest(in_a_row(), &default());
        assert_eq!(named, players[..MOST].iter().copied().collect());
        assert!(nearest(in_a_row().skip(FURTHEST as usize), &default()).is_empty());

        let passer = players[99];
        let with_passer = |metres| nearest(in_a_row().take(99).chain([(passer, metres)]), &named);
        assert_eq!(with_passer(MOST as f32 - 0.5), named);
        assert!(with_passer(MOST as f32 - 3.0).contains(&passer));
    }
}
