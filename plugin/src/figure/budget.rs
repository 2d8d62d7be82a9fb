//! Which players' avatars are drawn when the room has more than the graphics card should take.

use bevy::prelude::*;
use handfast::avatars::Cost;
use handfast::ik::Bone;

use super::{Figure, FigurePose};
use crate::{LocalPlayer, Player, Wears};

/// An avatar that is drawn counts as this many metres nearer, so that two players at about the same
/// distance do not keep taking each other's place.
const HYSTERESIS: f32 = 1.5;

/// The most that the avatars of all players may cost together. The user's own is always drawn.
/// The others are taken nearest first, and whoever does not fit is shown as the mannequin.
#[derive(Resource, Clone, Copy, Debug, Deref, DerefMut)]
pub struct AvatarBudget(pub Cost);

impl Default for AvatarBudget {
    fn default() -> Self {
        Self(Cost::ROOM_BUDGET)
    }
}

/// On a player whose avatar does not fit.
#[derive(Component)]
pub(super) struct OverBudget;

type Candidate<'a> = (Entity, &'a Figure, &'a Wears, &'a FigurePose, Has<OverBudget>);

pub(super) fn allot(
    players: Query<Candidate, With<Player>>,
    origin: Option<Single<&Transform, With<LocalPlayer>>>,
    budget: Res<AvatarBudget>,
    mut queue: Local<Vec<(f32, Entity, Cost)>>,
    mut commands: Commands,
) {
    let hips = |FigurePose(pose): &FigurePose| Some(pose.as_ref()?[Bone::Hips].position);
    let own = players.iter().filter(|(_, figure, ..)| figure.worn).find_map(|it| hips(it.3));
    let viewer = own.or(origin.map(|origin| origin.translation)).unwrap_or_default();

    let mut total = Cost::default();
    for (entity, figure, wears, pose, was_over) in &players {
        let model = wears.model().filter(|_| !figure.head_and_hands);
        let distance = hips(pose).map_or(f32::INFINITY, |hips| hips.distance(viewer));
        match model.map(|model| model.cost()) {
            Some(cost) if !figure.worn => {
                queue.push((distance + if was_over { HYSTERESIS } else { 0.0 }, entity, cost));
            }
            cost => {
                total = total + cost.unwrap_or_default();
                if was_over {
                    commands.entity(entity).remove::<OverBudget>();
                }
            }
        }
    }
    queue.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    for (_, entity, cost) in queue.drain(..) {
        if (total + cost).check(&budget).is_ok() {
            total = total + cost;
            commands.entity(entity).remove::<OverBudget>();
        } else {
            commands.entity(entity).insert_if_new(OverBudget);
        }
    }
}
