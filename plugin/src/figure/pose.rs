//! From poses to the transforms of bones, on all cores.

use std::sync::Arc;
use std::time::Duration;

use bevy::math::Affine3A;
use bevy::prelude::*;
use handfast::avatars::Rig;
use handfast::ik::{Bone, Capsule, Pose, Side, Skeleton};

use super::face::Face;
use super::{FigureBones, FigurePose};
use crate::model::DecodedModel;
use crate::model::nodes::NodePoses;
use crate::vrm::SpringState;
use crate::{Player, Wears, mannequin, to_transform};

/// How often a figure that nobody sees is posed, so that its bounds keep up with it.
const UNSEEN_INTERVAL: Duration = Duration::from_millis(100);
/// Hips that move this many metres at once have teleported, and the hair is not flung after them.
const TELEPORT: f32 = 0.5;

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
    model: Option<Box<ModelPoser>>,
    /// Whether any camera or shadow had the figure in the last frame.
    pub is_seen: bool,
    posed_at: Option<Duration>,
    /// The scale of the root.
    size: f32,
    /// Each in its parent's frame. Empty if nothing is to move in this frame.
    joints: Vec<Transform>,
}

struct ModelPoser {
    model: Arc<DecodedModel>,
    rig: Rig,
    poses: NodePoses,
    springs: SpringState,
    /// In the world, when it was last posed.
    hips: Vec3,
    /// Those of other people that are within reach.
    hands: Vec<Capsule>,
}

impl Poser {
    pub fn mannequin() -> Self {
        Self { model: None, is_seen: false, posed_at: None, size: 1.0, joints: Vec::new() }
    }

    pub fn model(model: Arc<DecodedModel>, rig: Rig) -> Self {
        let (poses, (springs, hips, hands)) = (NodePoses::at_rest(&model.nodes), default());
        let poser = ModelPoser { model, rig, poses, springs, hips, hands };
        Self { model: Some(Box::new(poser)), ..Self::mannequin() }
    }
}

impl ModelPoser {
    /// In VRM's order: bones, eyes, constraints, springs.
    fn solve(&mut self, pose: &Pose, size: f32, place: &GlobalTransform, gaze: Vec2, seconds: f32) {
        let Self { model, rig, poses, springs, .. } = self;
        let DecodedModel { nodes, vrm, .. } = &**model;
        let scale = Affine3A::from_scale(Vec3::splat(size));
        rig.set_root(scale);
        for solved in rig.solve(pose) {
            let local = &mut poses.locals[solved.node];
            (local.translation, local.rotation) = (solved.translation, solved.rotation);
        }
        poses.root = place.affine() * scale;
        vrm.look_at.turn_eyes(gaze, place.rotation() * pose[Bone::Head].rotation, nodes, poses);
        vrm.constraints.apply(nodes, poses);

        let hips = place.transform_point(pose[Bone::Hips].position);
        if std::mem::replace(&mut self.hips, hips).distance(hips) > TELEPORT {
            springs.reset();
        }
        vrm.springs.simulate(springs, (nodes, poses), &self.hands, size, seconds);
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

type Inputs<'a> = (&'a Wears, &'a FigurePose, &'a GlobalTransform, Option<&'a Face>);

pub(super) fn solve(
    mut figures: Query<(Entity, &mut Poser, Inputs)>,
    players: Query<(Entity, &Wears, &FigurePose), With<Player>>,
    time: Res<Time<Real>>,
    mut hands: Local<Vec<(Entity, Capsule)>>,
) {
    hands.clear();
    for (player, wears, FigurePose(pose)) in &players {
        let hand = |bone| Some(wears.skeleton().capsule(bone).placed(pose.as_ref()?[bone]));
        hands.extend(Side::BOTH.into_iter().filter_map(|side| Some((player, hand(side.hand())?))));
    }
    let now = time.elapsed();
    figures.par_iter_mut().for_each(|(entity, poser, (wears, FigurePose(pose), place, face))| {
        let poser = poser.into_inner();
        poser.joints.clear();
        let Some(pose) = pose else { return poser.posed_at = None };
        let waited = poser.posed_at.map_or(UNSEEN_INTERVAL, |at| now - at);
        if !(poser.is_seen || waited >= UNSEEN_INTERVAL) || !pose.is_finite() {
            return;
        }
        poser.posed_at = Some(now);
        let skeleton = wears.skeleton();
        let Some(model) = &mut poser.model else {
            return poser.joints.extend(mannequin::joints(skeleton, pose).map(to_transform));
        };
        poser.size = size(skeleton, pose);
        let reach = skeleton.height() * poser.size;
        let near = hands.iter().filter(|it| it.0 != entity && it.1.distance(model.hips) < reach);
        model.hands.clear();
        model.hands.extend(near.map(|&(_, hand)| hand));
        let gaze = face.map_or(Vec2::ZERO, |face| face.gaze);
        model.solve(pose, poser.size, place, gaze, waited.as_secs_f32());
        poser.joints.extend(&model.poses.locals);
    });
}

pub(super) fn write(
    figures: Query<(&Poser, &FigureBones)>,
    mut joints: Query<(&Joint, &mut Transform)>,
    mut roots: Query<(&mut Transform, &mut Visibility), Without<Joint>>,
) {
    joints.par_iter_mut().for_each(|(joint, mut transform)| {
        if let Ok((poser, _)) = figures.get(joint.figure)
            && let Some(&local) = poser.joints.get(joint.index)
        {
            *transform = local;
        }
    });
    for (poser, bones) in &figures {
        let Ok((mut transform, mut visibility)) = roots.get_mut(bones.root) else { continue };
        transform.set_if_neq(Transform::from_scale(Vec3::splat(poser.size)));
        visibility.set_if_neq(poser.posed_at.map_or(Visibility::Hidden, |_| Visibility::Inherited));
    }
}
