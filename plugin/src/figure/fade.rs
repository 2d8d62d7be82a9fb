//! Other people fade away within 30 cm of the eyes, pixel by pixel, so that a partner who comes
//! too close neither fills the view nor takes their held hand with them.

use bevy::asset::{AssetPath, embedded_asset, embedded_path};
use bevy::ecs::schedule::ScheduleConfigs;
use bevy::ecs::system::ScheduleSystem;
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{
    ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline,
};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::{
    AsBindGroup, RenderPipelineDescriptor, SpecializedMeshPipelineError,
};
use bevy::shader::ShaderRef;
use bevy_vrm::mtoon::{MtoonMaterial, OutlineMaterial};

/// Nothing is left nearer than this, in metres.
const GONE: f32 = 0.15;
/// Nothing is faded beyond this, in metres.
const WHOLE: f32 = 0.3;
/// An outline is the inside of a hull, whose far side would show through a faded face. So it goes
/// this many metres sooner.
const HULL_DEPTH: f32 = 0.45;

// The kinds of material that can fade.
const STANDARD: usize = 0;
const MTOON: usize = 1;
const OUTLINE: usize = 2;
/// For each kind, what turns on its part of the shader.
const SHADER_DEFS: [&str; 3] = ["FADE_STANDARD", "FADE_MTOON", "FADE_OUTLINE"];

pub(super) fn plugin(app: &mut App) {
    embedded_asset!(app, "fade.wgsl");
    app.add_observer(fade_outline).add_plugins((
        MaterialPlugin::<Faded<StandardMaterial, STANDARD>>::default(),
        MaterialPlugin::<Faded<MtoonMaterial, MTOON>>::default(),
        MaterialPlugin::<Faded<OutlineMaterial, OUTLINE>>::default(),
    ));
}

/// Gives each mesh that [`Fades`] a fading twin of its material.
pub(super) fn all() -> ScheduleConfigs<ScheduleSystem> {
    (
        fade::<StandardMaterial, STANDARD>,
        fade::<MtoonMaterial, MTOON>,
        fade::<OutlineMaterial, OUTLINE>,
    )
        .chain()
}

/// An outline is a child of the mesh that it goes round.
fn fade_outline(
    adopted: On<Add, ChildOf>,
    outlines: Query<&ChildOf, With<MeshMaterial3d<OutlineMaterial>>>,
    fading: Query<(), With<Fades>>,
    mut commands: Commands,
) {
    if outlines.get(adopted.entity).is_ok_and(|mesh| fading.contains(mesh.parent())) {
        commands.entity(adopted.entity).try_insert(Fades);
    }
}

/// On a mesh that should fade.
#[derive(Component)]
pub(super) struct Fades;

/// The material that a faded one is kept equal to.
#[derive(Component)]
struct Original<M: Material>(#[expect(dead_code, reason = "it keeps the asset")] Handle<M>);

type Faded<M, const KIND: usize> = ExtendedMaterial<M, NearFade<KIND>>;

#[derive(Asset, AsBindGroup, TypePath, Clone)]
struct NearFade<const KIND: usize> {
    #[uniform(100)]
    range: Vec4,
}

impl<const KIND: usize> MaterialExtension for NearFade<KIND> {
    fn fragment_shader() -> ShaderRef {
        AssetPath::from_path_buf(embedded_path!("fade.wgsl")).with_source("embedded").into()
    }

    /// A depth prepass would leave holes in whatever is behind a faded body.
    fn enable_prepass() -> bool {
        false
    }

    fn specialize(
        _: &MaterialExtensionPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        _: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        if let Some(fragment) = &mut descriptor.fragment {
            fragment.shader_defs.push(SHADER_DEFS[KIND].into());
        }
        Ok(())
    }
}

fn fade<M: Material, const KIND: usize>(
    unfaded: Query<(Entity, &MeshMaterial3d<M>, Ref<Fades>)>,
    originals: Res<Assets<M>>,
    mut changes: MessageReader<AssetEvent<M>>,
    mut faded: ResMut<Assets<Faded<M, KIND>>>,
    mut twins: Local<HashMap<AssetId<M>, Handle<Faded<M, KIND>>>>,
    mut commands: Commands,
) where
    M::Data: PartialEq + Eq + std::hash::Hash + Copy,
{
    for change in changes.read() {
        match change {
            AssetEvent::Modified { id } => {
                let twin = twins.get(id).and_then(|twin| faded.get_mut(twin));
                if let (Some(mut twin), Some(original)) = (twin, originals.get(*id)) {
                    twin.base = original.clone();
                }
            }
            AssetEvent::Removed { id } => _ = twins.remove(id),
            _ => {}
        }
    }
    for (entity, material, fades) in &unfaded {
        // An MToon material is left for a frame, for its outline to be made from it.
        if KIND == MTOON && fades.is_added() {
            continue;
        }
        let Some(base) = originals.get(material) else { continue };
        let twin = twins.entry(material.id()).or_insert_with(|| {
            let sooner = if KIND == OUTLINE { HULL_DEPTH } else { 0.0 };
            let extension = NearFade { range: Vec4::new(GONE + sooner, WHOLE + sooner, 0.0, 0.0) };
            faded.add(ExtendedMaterial { base: base.clone(), extension })
        });
        commands
            .entity(entity)
            .remove::<MeshMaterial3d<M>>()
            .insert((MeshMaterial3d(twin.clone()), Original(material.0.clone())));
    }
}
