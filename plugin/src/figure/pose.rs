//! From poses to the transforms of bones, on all cores.

use std::time::Duration;

use bevy::math::Affine3A;
use bevy::prelude::*;
use handfast::avatars::Rig;
use handfast::ik::{Isometry, Pose, Side, Skeleton};

use super::{FigureBones, FigurePose};
use crate::{Wears, mannequin};

/// How often a figure that nobody sees is posed, so that its bounds keep up with it.
const UNSEEN_INTERVAL: Duration = Duration::from_millis(100);

/// A bone that takes the `index`th transform of a figure's [`Poser`].
#[derive(Component)]
#[require(Transform)]
pub(super) struct Joint {
    pub figure: Entity,
    pub index: usize,
}

#[derive(Component)]
pub(super) struct Poser {
    /// `None` for the mannequin.
    rig: Option<Rig>,
    /// Whether any camera or shadow had the figure in the last frame.
    pub is_seen: bool,
    posed_at: Option<Duration>,
    /// Of the root, and of each joint in its parent's frame. Empty if nothing is to move.
    size: f32,
    joints: Vec<Isometry>,
}

impl Poser {
    pub fn mannequin() -> Self {
        Self { rig: None, is_seen: false, posed_at: None, size: 1.0, joints: Vec::new() }
    }

    pub fn model(rig: Rig) -> Self {
        Self { rig: Some(rig), ..Self::mannequin() }
    }

    fn solve(&mut self, skeleton: &Skeleton, pose: &Pose) {
        let Some(rig) = &mut self.rig else {
            return self.joints.extend(mannequin::joints(skeleton, pose));
        };
        self.size = size(skeleton, pose);
        rig.set_root(Affine3A::from_scale(Vec3::splat(self.size)));
        let nodes = rig.solve(pose).iter();
        self.joints.extend(nodes.map(|node| Isometry::new(node.translation, node.rotation)));
    }
}

/// How much larger the posed body is than `skeleton`, since a player may have scaled their avatar.
fn size(skeleton: &Skeleton, pose: &Pose) -> f32 {
    let leg = [Side::Left.upper_leg(), Side::Left.lower_leg(), Side::Left.foot()];
    let [hip, knee, ankle] = leg.map(|bone| pose[bone].position);
    let size = (hip.distance(knee) + knee.distance(ankle)) / skeleton.leg_length(Side::Left);
    // Rounded, so that it is steady, and exactly 1 for most.
    ((size * 1000.0).round() / 1000.0).max(0.001)
}

pub(super) fn solve(mut figures: Query<(&mut Poser, &Wears, &FigurePose)>, time: Res<Time<Real>>) {
    let now = time.elapsed();
    figures.par_iter_mut().for_each(|(mut poser, wears, FigurePose(pose))| {
        poser.joints.clear();
        let Some(pose) = pose else { return poser.posed_at = None };
        let is_due = poser.is_seen || poser.posed_at.is_none_or(|at| now - at >= UNSEEN_INTERVAL);
        if is_due && pose.is_finite() {
            poser.solve(wears.skeleton(), pose);
            poser.posed_at = Some(now);
        }
    });
}

pub(super) fn write(
    figures: Query<(&Poser, &FigureBones)>,
    mut joints: Query<(&Joint, &mut Transform)>,
    mut roots: Query<(&mut Transform, &mut Visibility), Without<Joint>>,
) {
    joints.par_iter_mut().for_each(|(joint, mut transform)| {
        if let Ok((poser, _)) = figures.get(joint.figure)
            && let Some(local) = poser.joints.get(joint.index)
        {
            (transform.translation, transform.rotation) = (local.position, local.rotation);
        }
    });
    for (poser, bones) in &figures {
        let Ok((mut transform, mut visibility)) = roots.get_mut(bones.root) else { continue };
        transform.set_if_neq(Transform::from_scale(Vec3::splat(poser.size)));
        visibility.set_if_neq(poser.posed_at.map_or(Visibility::Hidden, |_| Visibility::Inherited));
    }
}
