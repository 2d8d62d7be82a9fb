//! An avatar's own meshes, through Bevy's glTF loader.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use bevy::asset::io::embedded::EmbeddedAssetRegistry;
use bevy::asset::{AssetPath, LoadContext, RecursiveDependencyLoadState};
use bevy::camera::visibility::RenderLayers;
use bevy::ecs::system::SystemParam;
use bevy::gltf::GltfLoaderSettings;
use bevy::gltf::extensions::{
    ErasedGltfExtensionHandler, GltfExtensionHandler, GltfExtensionHandlers,
};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::world_serialization::WorldInstanceReady;
use handfast::avatars::{Avatar, FirstPerson as SeenBy, Model};
use handfast::ik::{Bone, Pose};

use super::first_person::HeadSplitter;
use super::mtoon::Vrm1Materials;
use super::pose::{Joint, Poser};
use super::{Dressed, FIRST_PERSON_LAYER, FigureBones, PartOf, THIRD_PERSON_LAYER, fade};
use crate::{Problem, Wears};

/// Where in the `embedded` asset source avatars are put while they load.
const FOLDER: &str = "bevy_handfast/avatars";

pub(super) fn plugin(app: &mut App) {
    let handlers = app.world_mut().get_resource_or_init::<GltfExtensionHandlers>();
    let ours: [Box<dyn ErasedGltfExtensionHandler>; 2] =
        [Box::new(NumberNodes::default()), Box::new(Vrm1Materials::default())];
    handlers.0.write_blocking().extend(ours);
    app.register_type::<NodeIndex>().init_resource::<Models>().add_systems(Last, unload_unworn);
}

/// The app's other glTF files are left as they are.
pub(super) fn is_avatar(context: &LoadContext) -> bool {
    context.path().path().starts_with(FOLDER)
}

/// A node's index in its file. Names would not do: they may be missing or repeated.
#[derive(Component, Reflect)]
#[reflect(Component, no_auto_register)]
struct NodeIndex(usize);

#[derive(Clone, Default)]
struct NumberNodes {
    is_avatar: bool,
}

impl GltfExtensionHandler for NumberNodes {
    fn dyn_clone(&self) -> Box<dyn ErasedGltfExtensionHandler> {
        Box::new(self.clone())
    }

    fn on_root(&mut self, context: &mut LoadContext, _: &gltf::Gltf, _: &GltfLoaderSettings) {
        self.is_avatar = is_avatar(context);
    }

    fn on_gltf_node(
        &mut self,
        _: &mut LoadContext,
        node: &gltf::Node,
        entity: &mut EntityWorldMut,
    ) {
        if self.is_avatar {
            entity.insert(NodeIndex(node.index()));
        }
    }
}

/// Each avatar is loaded once, and kept for as long as anything has it.
#[derive(Resource, Default)]
struct Models {
    loaded: Vec<(Weak<Avatar>, PathBuf, Handle<Gltf>)>,
    count: u64,
}

#[derive(SystemParam)]
pub(super) struct Loader<'w> {
    models: ResMut<'w, Models>,
    files: Res<'w, EmbeddedAssetRegistry>,
    server: Res<'w, AssetServer>,
}

/// On a figure whose model is on its way.
#[derive(Component)]
pub(super) struct Awaited {
    gltf: Handle<Gltf>,
    /// Once it has loaded, the hidden child that it is spawned under.
    pub root: Option<Entity>,
}

impl Loader<'_> {
    pub fn load(&mut self, Wears(avatar): &Wears, model: &Model) -> Awaited {
        let Models { loaded, count } = &mut *self.models;
        let avatar = Arc::downgrade(avatar);
        if let Some((.., gltf)) = loaded.iter().find(|(known, ..)| known.ptr_eq(&avatar)) {
            return Awaited { gltf: gltf.clone(), root: None };
        }
        *count += 1;
        let path = PathBuf::from(format!("{FOLDER}/{count}.glb"));
        self.files.insert_asset(path.clone(), &path, without_curves(model.glb()));
        let gltf: Handle<Gltf> = (self.server.load_builder())
            .with_settings(|settings: &mut GltfLoaderSettings| {
                // It may be a stranger's, who is not to light the room or look around it.
                settings.load_cameras = false;
                settings.load_lights = false;
                settings.load_animations = false;
                settings.convert_coordinates = Some(default());
            })
            .load(AssetPath::from(path.clone()).with_source("embedded"));
        loaded.push((avatar, path, gltf.clone()));
        Awaited { gltf, root: None }
    }
}

/// `bevy_vrm` drops all of a file's MToon and springs if an eye's curve, which it never uses, has
/// more than two keys. This renames the curves, so that it passes them over.
fn without_curves(glb: &[u8]) -> Vec<u8> {
    const KEY: &[u8] = br#""curve":"#;
    let mut copy = glb.to_vec();
    let json_end = 20 + u32::from_le_bytes([glb[12], glb[13], glb[14], glb[15]]) as usize;
    for (at, _) in glb.windows(KEY.len()).take(json_end).enumerate().filter(|&(_, key)| key == KEY)
    {
        copy[at + 1] = b'_';
    }
    copy
}

fn unload_unworn(mut models: ResMut<Models>, files: Res<EmbeddedAssetRegistry>) {
    for (_, path, _) in models.loaded.extract_if(.., |(avatar, ..)| avatar.strong_count() == 0) {
        files.remove_asset(&path);
    }
}

pub(super) fn spawn_loaded(
    figures: Query<(Entity, &mut Awaited)>,
    server: Res<AssetServer>,
    gltfs: Res<Assets<Gltf>>,
    mut commands: Commands,
) {
    for (entity, mut awaited) in figures.into_iter().filter(|(_, awaited)| awaited.root.is_none()) {
        let scene = match server.recursive_dependency_load_state(&awaited.gltf) {
            RecursiveDependencyLoadState::Failed(error) => Err(error.to_string()),
            RecursiveDependencyLoadState::Loaded => (gltfs.get(&awaited.gltf))
                .and_then(|gltf| gltf.default_scene.as_ref().or(gltf.scenes.first()))
                .ok_or_else(|| "it has no scene".to_owned()),
            _ => continue,
        };
        match scene {
            Ok(scene) => {
                let root = (ChildOf(entity), WorldAssetRoot(scene.clone()), Visibility::Hidden);
                awaited.root = Some(commands.spawn(root).observe(take_over).id());
            }
            Err(reason) => {
                commands.write_message(Problem::Avatar { entity, reason });
                commands.entity(entity).remove::<Awaited>();
            }
        }
    }
}

/// Puts a model that has just been spawned in the place of its figure's mannequin.
fn take_over(
    ready: On<WorldInstanceReady>,
    parents: Query<&ChildOf>,
    children: Query<&Children>,
    indices: Query<(Entity, &NodeIndex)>,
    figures: Query<(&Dressed, &FigureBones), With<Awaited>>,
    mut splitter: HeadSplitter,
    mut commands: Commands,
) {
    let root = ready.entity;
    let Ok(&ChildOf(owner)) = parents.get(root) else { return };
    let Ok((Dressed(figure, avatar), mannequin)) = figures.get(owner) else { return };
    let Some(model) = avatar.model() else { return };
    let nodes: HashMap<usize, Entity> = (indices.iter_many(children.iter_descendants(root)))
        .map(|(entity, index)| (index.0, entity))
        .collect();
    let bones = Bone::ALL.map(|bone| nodes.get(&avatar.node(bone)?).copied());
    commands.entity(owner).remove::<Awaited>();
    let Some(head) = bones[Bone::Head as usize] else {
        let reason = "its bones are not in its first scene".to_owned();
        commands.write_message(Problem::Avatar { entity: owner, reason });
        return commands.entity(root).despawn();
    };

    let mut rig = model.rig();
    for (index, driven) in rig.solve(&Pose::rest(avatar.skeleton())).iter().enumerate() {
        if let Some(&node) = nodes.get(&driven.node) {
            commands.entity(node).insert(Joint { figure: owner, index });
        }
    }
    for (node, seen_by) in model.meshes().iter().filter_map(|(i, by)| Some((*nodes.get(i)?, *by))) {
        let below = children.relationship_sources::<Children>(node);
        for part in below.filter(|&child| !indices.contains(child)) {
            let mut mesh = splitter.commands.entity(part);
            mesh.insert(PartOf(owner)).insert_if(fade::Fades, || !figure.worn);
            match (figure.worn, seen_by) {
                (true, SeenBy::Auto) => splitter.split(part, head),
                (true, SeenBy::ThirdPersonOnly) => {
                    _ = mesh.insert(RenderLayers::layer(THIRD_PERSON_LAYER))
                }
                (true, SeenBy::FirstPersonOnly) => {
                    _ = mesh.insert(RenderLayers::layer(FIRST_PERSON_LAYER))
                }
                (false, SeenBy::FirstPersonOnly) => mesh.despawn(),
                _ => {}
            }
        }
    }
    commands.entity(mannequin.root).despawn();
    commands
        .entity(owner)
        .insert((FigureBones { root, bones, is_mannequin: false }, Poser::model(rig)));
}
