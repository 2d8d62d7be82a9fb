//! People in one physical room share an origin, so that they stand where they seem to.

use bevy::prelude::*;
use bevy_handfast::handfast::Player;
use bevy_handfast::handfast::ik::Isometry;
use bevy_handfast::prelude::*;
use bevy_handfast::{to_isometry, to_transform};

use crate::base::notices::Topic;
use crate::base::players::StatusFlags;
use crate::base::{Notices, Stage};
use crate::ui::Sheet;

/// Seconds to put one's hands to the other's.
const COUNTDOWN: f32 = 5.0;
/// Hands that are less than this many metres apart do not tell a heading.
const NARROWEST: f32 = 0.25;

pub fn plugin(app: &mut App) {
    app.init_resource::<SharedOrigin>().add_systems(Update, follow.in_set(Stage::Move));
}

/// Whose origin the local player's follows, in place of moving by itself.
#[derive(Resource, Default)]
pub struct SharedOrigin(Option<Following>);

struct Following {
    leader: PlayerId,
    /// Our tracking space in theirs: the identity, if both use the same base stations.
    offset: Isometry,
    /// Seconds until the offset is measured.
    countdown: Option<f32>,
}

impl SharedOrigin {
    pub fn leader(&self) -> Option<PlayerId> {
        self.0.as_ref().map(|following| following.leader)
    }

    pub fn write_controls(&mut self, sheet: &mut Sheet, leader: PlayerId) {
        let is_shared = self.leader() == Some(leader);
        sheet.row(|row| {
            if row.lit_button("Share their origin", is_shared) {
                self.0 = (!is_shared).then_some(Following {
                    leader,
                    offset: Isometry::IDENTITY,
                    countdown: None,
                });
            }
            if let Some(following) = self.0.as_mut().filter(|_| is_shared)
                && row.button("Align by hands")
            {
                following.countdown = Some(COUNTDOWN);
            }
        });
    }
}

fn follow(
    player: Single<(&mut Transform, &mut LocalPlayer)>,
    peer: Res<LocalPeer>,
    time: Res<Time<Real>>,
    mut shared: ResMut<SharedOrigin>,
    mut notices: ResMut<Notices>,
) {
    let (Some(following), (mut origin, mut player)) = (&mut shared.0, player.into_inner()) else {
        return;
    };
    // Two who followed each other would drift away together.
    let Some(leader) =
        peer.remote(following.leader).filter(|&it| !StatusFlags::of(it).shares_origin)
    else {
        shared.0 = None;
        return notices.say("You move by yourself again: they left, or share someone's origin");
    };
    if let Some(left) = &mut following.countdown {
        *left -= time.delta_secs();
        notices.show(
            Topic::Alignment,
            format!("Stand face to face, palm on palm, hands wide apart: {:.0}", left.ceil()),
        );
    }
    if following.countdown.take_if(|left| *left <= 0.0).is_some() {
        let palms = |player: Player| {
            Side::BOTH.map(|side| player.base.palm(player.skeleton, side).position)
        };
        let both = peer.player(peer.id()).map(palms).zip(peer.player(following.leader).map(palms));
        match both.and_then(|(mine, theirs)| alignment(mine, theirs)) {
            Some(shift) => {
                following.offset = leader.origin().inverse() * shift * to_isometry(&origin)
            }
            None => notices.warn("Not aligned: both of you must hold your hands wide apart"),
        }
    }
    let shared = to_transform(leader.origin() * following.offset);
    player.teleport |= leader.teleported() || shared.translation.distance(origin.translation) > 1.0;
    *origin = shared;
}

/// The turn and shift over the floor that bring my left palm to their right, and my right to
/// their left.
fn alignment(
    [my_left, my_right]: [Vec3; 2],
    [their_left, their_right]: [Vec3; 2],
) -> Option<Isometry> {
    let [mine, theirs] = [my_right - my_left, their_left - their_right].map(|across| across.zx());
    let turn = Quat::from_rotation_y(mine.angle_to(theirs));
    let shift = their_left.midpoint(their_right) - turn * my_left.midpoint(my_right);
    (mine.length().min(theirs.length()) > NARROWEST).then(|| Isometry::new(shift.with_y(0.0), turn))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hands_that_touch_in_the_room_come_to_touch_on_screen() {
        let theirs = [Vec3::new(1.0, 1.2, 2.0), Vec3::new(1.6, 1.1, 2.3)];
        let my_space = Isometry::new(Vec3::new(-3.0, 0.0, 0.5), Quat::from_rotation_y(2.2));
        let mine = [my_space * theirs[1], my_space * theirs[0]];
        let shift = alignment(mine, theirs).unwrap();
        assert!((shift * mine[0]).distance(theirs[1]) < 1e-4);
        assert!((shift * mine[1]).distance(theirs[0]) < 1e-4);
        assert!(alignment([mine[0]; 2], theirs).is_none());
    }
}
