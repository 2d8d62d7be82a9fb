//! Blinking, gaze and expressions. Blinks and gaze are made up on each screen, and cost no bytes.

use std::sync::Arc;

use bevy::mesh::MeshTag;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::prelude::*;
use handfast::ik::Bone;
use handfast::{Peer, PlayerId, Target};

use super::{FigureExpressions, FigurePose, PartOf};
use crate::model::DecodedModel;
use crate::shading::{FadingMaterial, MToonMaterial};
use crate::vrm::Weights;
use crate::{LocalPeer, Player, Wears};

/// The shortest and the longest time between blinks, in seconds.
const BLINK_INTERVAL: [f32; 2] = [2.0, 6.0];
/// The seconds that the lids take to close, and to open again.
const BLINK: [f32; 2] = [0.07, 0.15];
/// A player is looked at within this many metres, and this many degrees from straight ahead.
const GAZE_RANGE: f32 = 3.0;
const GAZE_CONE: f32 = 70.0;
/// How quickly the eyes and the expressions follow their targets, as a decay rate per second.
const FOLLOW_RATE: f32 = 20.0;

/// On a figure that is drawn as a model.
#[derive(Component)]
pub(super) struct Face {
    model: Arc<DecodedModel>,
    random: fastrand::Rng,
    /// Negative while the eyes wait for the next blink.
    blink_seconds: f32,
    /// In degrees: X towards the figure's left, and Y up.
    pub gaze: Vec2,
    smoothed: Weights,
    shown: Weights,
    has_changed: bool,
}

/// On a mesh that draws the part of its figure's model that has this index.
#[derive(Component)]
pub(super) struct ModelPart(pub usize);

impl Face {
    pub fn new(model: Arc<DecodedModel>, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let blink_seconds = -blink_interval(&mut random);
        let (gaze, smoothed, shown) = default();
        Self { model, random, blink_seconds, gaze, smoothed, shown, has_changed: true }
    }

    /// Advances the lids, and returns how far they are closed.
    fn blink(&mut self, seconds: f32) -> f32 {
        let [closing, opening] = BLINK;
        self.blink_seconds += seconds;
        if self.blink_seconds > closing + opening {
            self.blink_seconds = -blink_interval(&mut self.random);
        }
        let closed = self.blink_seconds / closing;
        closed.min(1.0 - (self.blink_seconds - closing) / opening).max(0.0)
    }
}

fn blink_interval(random: &mut fastrand::Rng) -> f32 {
    BLINK_INTERVAL[0].lerp(BLINK_INTERVAL[1], random.f32())
}

pub(super) fn animate(
    faces: Query<(Entity, &mut Face, &FigureExpressions)>,
    players: Query<(&Player, &Wears, &FigurePose)>,
    peer: Res<LocalPeer>,
    time: Res<Time<Real>>,
) {
    let seconds = time.delta_secs();
    for (entity, mut face, expressions) in faces {
        let gaze = gaze_at_partner(entity, &players, &peer).unwrap_or_default();
        face.gaze.smooth_nudge(&gaze, FOLLOW_RATE, seconds);
        for (weight, target) in face.smoothed.iter_mut().zip(expressions.clamped().0) {
            weight.smooth_nudge(&target, FOLLOW_RATE, seconds);
            // It must arrive, since an expression that blocks blinking does so at any weight.
            if (*weight - target).abs() < 0.005 {
                *weight = target;
            }
        }
        let (blink, mut weights) = (face.blink(seconds), face.smoothed);
        face.model.vrm.look_at.set_weights(face.gaze, &mut weights);
        let weights = face.model.vrm.expressions.resolve(weights, blink);
        face.has_changed = face.is_added() || weights != face.shown;
        face.shown = weights;
    }
}

/// Towards the eyes of a player in front: one who shares a hold, or else the nearest.
fn gaze_at_partner(
    entity: Entity,
    players: &Query<(&Player, &Wears, &FigurePose)>,
    peer: &Peer,
) -> Option<Vec2> {
    let (me, wears, FigurePose(pose)) = players.get(entity).ok()?;
    let head = pose.as_ref()?[Bone::Head];
    let in_front = players.iter().filter(|(other, ..)| other.id() != me.id()).filter_map(
        |(other, their_avatar, FigurePose(pose))| {
            let eyes = pose.as_ref()?[Bone::Head] * their_avatar.skeleton().eye();
            let offset = head.local(eyes) - wears.skeleton().eye();
            let is_in_cone = offset.z > offset.length() * GAZE_CONE.to_radians().cos();
            (is_in_cone && offset.length() < GAZE_RANGE).then(|| {
                let is_partner =
                    holds(peer, me.id(), other.id()) || holds(peer, other.id(), me.id());
                (offset.length() + if is_partner { 0.0 } else { GAZE_RANGE }, offset)
            })
        },
    );
    let (_, offset) = in_front.min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(
        Vec2::new(offset.x.atan2(offset.z), offset.y.atan2(offset.xz().length()))
            .map(f32::to_degrees),
    )
}

fn holds(peer: &Peer, holder: PlayerId, held: PlayerId) -> bool {
    let holds = peer.player(holder).into_iter().flat_map(|player| player.holds);
    holds.filter_map(|hold| hold.held().and_then(Target::player)).any(|player| player == held)
}

pub(super) fn write_morphs(
    meshes: Query<(&PartOf, &ModelPart, &mut MeshMorphWeights, &mut MeshTag)>,
    faces: Query<&Face>,
) {
    for (&PartOf(figure), &ModelPart(part), mut weights, mut tag) in meshes {
        // Bevy finds a mesh's weights a frame after it comes into view, and tells the GPU of them
        // only if the mesh then changes. Without this, a body that stands still has no expression.
        tag.set_changed();
        if let Some(face) = faces.get(figure).ok().filter(|face| face.has_changed)
            && let MeshMorphWeights::Value { weights } = &mut *weights
        {
            let morphs = face.model.parts[part].primitive.morphs.iter();
            weights.iter_mut().zip(morphs).for_each(|(it, morph)| *it = morph.weight(&face.shown));
        }
    }
}

type AnyMaterial<'a> =
    AnyOf<(&'a MeshMaterial3d<FadingMaterial>, &'a MeshMaterial3d<MToonMaterial>)>;

pub(super) fn write_materials(
    meshes: Query<(&PartOf, &ModelPart, AnyMaterial)>,
    faces: Query<&Face>,
    mut standard_materials: ResMut<Assets<FadingMaterial>>,
    mut toon_materials: ResMut<Assets<MToonMaterial>>,
) {
    for (&PartOf(figure), &ModelPart(part), (standard, toon)) in &meshes {
        let Some(face) = faces.get(figure).ok().filter(|face| face.has_changed) else { continue };
        let (part, expressions) = (&face.model.parts[part], &face.model.vrm.expressions);
        let changed = |index| expressions.material(index, &part.material, &face.shown);
        let Some(changed) = part.material_index.and_then(changed) else { continue };
        if let Some(mut material) = standard.and_then(|it| standard_materials.get_mut(it)) {
            material.base = changed.base;
        } else if let Some(mut material) = toon.and_then(|it| toon_materials.get_mut(it)) {
            let outline = changed.outline().filter(|_| material.extension.pass.is_outline);
            let changed = outline.unwrap_or(changed);
            if let Some(extension) = changed.toon {
                *material = MToonMaterial { base: changed.base, extension };
            }
        }
    }
}
