//! The entities that draw a figure: those of its avatar's model, or of the mannequin.

use std::sync::Arc;

use bevy::camera::visibility::{DynamicSkinnedMeshBounds, RenderLayers};
use bevy::ecs::system::SystemParam;
use bevy::light::NotShadowCaster;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use handfast::avatars::FirstPerson as SeenBy;
use handfast::ik::Bone;
use handfast::net::AvatarRefusal;

use super::budget::OverBudget;
use super::face::{Face, ModelPart};
use super::first_person::without_head;
use super::pose::{Joint, Poser};
use super::{FIRST_PERSON_LAYER, Figure, FigureBones, PartOf, THIRD_PERSON_LAYER};
use crate::Wears;
use crate::avatar::NotDrawn;
use crate::mannequin::{self, MannequinBuilder};
use crate::model::{DecodedModel, ModelMaterial, Models, Part};
use crate::shading::{Fading, FadingMaterial, MToonMaterial};

/// What a figure's entities were spawned for.
#[derive(Component, PartialEq)]
pub(super) struct Look {
    figure: Figure,
    wears: Wears,
    has_model: bool,
}

type Current<'a> = (Option<&'a Look>, Option<&'a FigureBones>, Option<&'a NotDrawn>);

pub(super) fn respawn_changed(
    figures: Query<(Entity, &Figure, &Wears, Has<OverBudget>, Current)>,
    mut models: ResMut<Models>,
    mut spawner: Spawner,
) {
    for (entity, &figure, wears, is_over_budget, (look, bones, not_drawn)) in &figures {
        let outcome = match wears.model().filter(|_| !figure.head_and_hands) {
            None => None,
            Some(_) if is_over_budget => {
                let reason = "nearer avatars already use the room's budget".to_owned();
                Some(Err(NotDrawn { refusal: AvatarRefusal::RoomOverBudget, reason }))
            }
            Some(_) => models.request(wears).map(|outcome| {
                outcome.map_err(|reason| NotDrawn { refusal: AvatarRefusal::Unusable, reason })
            }),
        };
        let is_new_avatar = look.is_none_or(|look| look.wears != *wears);
        let mut commands = spawner.commands.entity(entity);
        match &outcome {
            Some(Err(new)) if is_new_avatar || not_drawn != Some(new) => {
                _ = commands.insert(new.clone())
            }
            Some(Ok(_)) | None if not_drawn.is_some() => _ = commands.remove::<NotDrawn>(),
            _ => {}
        }

        let model = outcome.and_then(Result::ok);
        let wanted = Look { figure, wears: wears.clone(), has_model: model.is_some() };
        if look == Some(&wanted) {
            continue;
        }
        commands.remove::<Face>();
        if let Some(bones) = bones {
            spawner.commands.entity(bones.root).despawn();
        }
        let root = (ChildOf(entity), Transform::IDENTITY, Visibility::Hidden);
        let root = spawner.commands.spawn(root).id();
        let (bones, poser) = match model {
            Some(model) => spawner.model(entity, root, &wanted, model),
            None => spawner.mannequin(entity, root, &wanted),
        };
        let bones = FigureBones { root, bones, is_mannequin: !wanted.has_model };
        spawner.commands.entity(entity).insert((wanted, bones, poser));
    }
}

#[derive(SystemParam)]
pub(super) struct Spawner<'w, 's> {
    commands: Commands<'w, 's>,
    // The mannequin's builder needs the meshes too.
    shapes: ParamSet<'w, 's, (MannequinBuilder<'w>, ResMut<'w, Assets<Mesh>>)>,
    standard: ResMut<'w, Assets<FadingMaterial>>,
    toon: ResMut<'w, Assets<MToonMaterial>>,
}

type Bones = [Option<Entity>; Bone::COUNT];

impl Spawner<'_, '_> {
    fn mannequin(&mut self, owner: Entity, root: Entity, look: &Look) -> (Bones, Poser) {
        let Look { figure, wears, .. } = look;
        let skin = self.shapes.p0().skin(wears.skeleton(), figure.head_and_hands);
        let material = MeshMaterial3d(self.standard.add(mannequin::material(figure.color)));
        let joints: Vec<Entity> = (0..mannequin::JOINT_COUNT)
            .map(|index| self.commands.spawn((ChildOf(root), Joint { figure: owner, index })).id())
            .collect();
        let bones = Bone::ALL.map(|bone| Some(joints[bone as usize]));
        let skinned = SkinnedMesh { inverse_bindposes: skin.inverse_bindposes, joints };
        for (mesh, is_head) in [(skin.head, true), (skin.rest, false)] {
            let drawn = (Mesh3d(mesh), material.clone(), DynamicSkinnedMeshBounds);
            (self.commands.spawn((ChildOf(root), PartOf(owner), skinned.clone(), drawn)))
                .insert_if(RenderLayers::layer(THIRD_PERSON_LAYER), || figure.worn && is_head)
                .insert_if(NotShadowCaster, || !figure.color.is_fully_opaque());
        }
        (bones, Poser::mannequin())
    }

    fn model(
        &mut self,
        owner: Entity,
        root: Entity,
        look: &Look,
        model: Arc<DecodedModel>,
    ) -> (Bones, Poser) {
        let tree = &model.nodes;
        let nodes: Vec<Entity> = (tree.rest.iter().enumerate())
            .map(|(index, &rest)| {
                self.commands
                    .spawn((Joint { figure: owner, index }, rest, Visibility::default()))
                    .id()
            })
            .collect();
        for &node in &tree.order {
            let mut entity = self.commands.entity(nodes[node]);
            entity.insert(ChildOf(tree.parents[node].map_or(root, |parent| nodes[parent])));
            if let Some(name) = &tree.names[node] {
                entity.insert(name.clone());
            }
        }
        for (index, part) in model.parts.iter().enumerate() {
            let materials = [Some(part.material.clone()), part.material.outline()];
            for (mesh, layer) in self.views(&model, part, look) {
                for material in materials.iter().flatten() {
                    let entity = (ChildOf(nodes[part.node]), PartOf(owner), ModelPart(index));
                    let entity = self.commands.spawn((entity, Mesh3d(mesh.clone()))).id();
                    self.finish_part(entity, part, material.clone(), &nodes, layer);
                }
            }
        }
        self.commands.entity(owner).insert(Face::new(model.clone(), owner.to_bits()));
        let bones = Bone::ALL.map(|bone| look.wears.node(bone).map(|node| nodes[node]));
        (
            bones,
            look.wears.model().map_or_else(Poser::mannequin, |it| Poser::model(model, it.rig())),
        )
    }

    /// The meshes that draw a part, each with its render layer unless every camera sees it.
    fn views(
        &mut self,
        model: &DecodedModel,
        part: &Part,
        look: &Look,
    ) -> Vec<(Handle<Mesh>, Option<usize>)> {
        let whole = |layer| vec![(part.primitive.mesh.clone(), layer)];
        let head = look.wears.node(Bone::Head);
        let on_head = |&node: &usize| model.nodes.chain(node).any(|it| Some(it) == head);
        match (look.figure.worn, part.seen_by, &part.primitive.skin) {
            (false, SeenBy::FirstPersonOnly, _) => Vec::new(),
            (true, SeenBy::FirstPersonOnly, _) => whole(Some(FIRST_PERSON_LAYER)),
            (true, SeenBy::ThirdPersonOnly, _) => whole(Some(THIRD_PERSON_LAYER)),
            (true, SeenBy::Auto, None) => whole(on_head(&part.node).then_some(THIRD_PERSON_LAYER)),
            (true, SeenBy::Auto, Some(skin)) => {
                let on_head: Vec<bool> = skin.joints.iter().map(on_head).collect();
                let mut meshes = self.shapes.p1();
                let mesh = meshes.get(&part.primitive.mesh);
                let Some(headless) = mesh.and_then(|mesh| without_head(mesh, &on_head)) else {
                    return whole(None);
                };
                let mut views = whole(Some(THIRD_PERSON_LAYER));
                if headless.indices().is_some_and(|indices| !indices.is_empty()) {
                    views.push((meshes.add(headless), Some(FIRST_PERSON_LAYER)));
                }
                views
            }
            _ => whole(None),
        }
    }

    fn finish_part(
        &mut self,
        entity: Entity,
        part: &Part,
        ModelMaterial { base, toon }: ModelMaterial,
        nodes: &[Entity],
        layer: Option<usize>,
    ) {
        let mut entity = self.commands.entity(entity);
        match toon {
            Some(extension) => entity
                .insert_if(NotShadowCaster, || extension.pass.is_outline)
                .insert(MeshMaterial3d(self.toon.add(MToonMaterial { base, extension }))),
            None => {
                let material = FadingMaterial { base, extension: Fading { is_ghost: false } };
                entity.insert(MeshMaterial3d(self.standard.add(material)))
            }
        };
        if let Some(layer) = layer {
            entity.insert(RenderLayers::layer(layer));
        }
        if let Some(skin) = &part.primitive.skin {
            let joints = skin.joints.iter().map(|&node| nodes[node]).collect();
            let inverse_bindposes = skin.inverse_bindposes.clone();
            entity.insert((SkinnedMesh { inverse_bindposes, joints }, DynamicSkinnedMeshBounds));
        }
        if !part.primitive.morphs.is_empty() {
            let weights = vec![0.0; part.primitive.morphs.len()];
            entity.insert(bevy::mesh::morph::MeshMorphWeights::Value { weights });
        }
    }
}
