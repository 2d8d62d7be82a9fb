//! Keeps the tracking space where it is while the runtime moves its stage, as some do to recentre.
//! Calibration, holds and other players then notice nothing.

use bevy::prelude::*;
use handfast::ik::Isometry;

/// The stage in the tracking space, after it has `moved` within its old self. Where the runtime
/// does not say how, the eyes are taken to have stayed: they are given as they last were in the
/// tracking space, and as they now are on the stage. A new floor height is kept.
pub(super) fn after_move(
    stage: Isometry,
    moved: Option<Isometry>,
    eyes: Option<(Isometry, Isometry)>,
) -> Isometry {
    let level = |rotation: Quat| Quat::from_xyzw(0.0, rotation.y, 0.0, rotation.w);
    let by_eyes = |(before, now): (Isometry, Isometry)| {
        let turn =
            Isometry::new(Vec3::ZERO, level(before.rotation * now.rotation.inverse())).checked()?;
        Some(Isometry::at(before.position - turn * now.position) * turn)
    };
    let found = moved.map(|moved| stage * moved).or_else(|| by_eyes(eyes?));
    found
        .and_then(|it| Isometry::new(it.position.with_y(0.0), level(it.rotation)).checked())
        .unwrap_or(stage)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_eyes_stay_put_whether_or_not_the_runtime_says_how_its_stage_moved() {
        let place = |x, turn| Isometry::new(Vec3::new(x, 0.0, -1.0), Quat::from_rotation_y(turn));
        let (stage, moved) = (place(0.5, 2.0), place(2.0, 3.0));
        let eyes = Isometry::new(Vec3::new(1.0, 1.6, 0.5), Quat::from_rotation_x(-1.2));
        let on_stage = (stage * moved).inverse() * eyes;
        for told in [Some(moved), None] {
            let after = after_move(stage, told, Some((eyes, on_stage))) * on_stage;
            assert!(after.position.distance(eyes.position) < 1e-4);
            assert!(after.rotation.angle_between(eyes.rotation) < 1e-2);
        }
    }
}
