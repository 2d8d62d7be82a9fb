//! What is drawn over the user's view for their comfort: a fade, and a vignette while moving.

use bevy::camera::visibility::RenderLayers;
use bevy::light::NotShadowCaster;
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{
    ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline,
};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AsBindGroup, CompareFunction, RenderPipelineDescriptor, SpecializedMeshPipelineError,
};
use bevy_handfast::prelude::*;
use bevy_handfast::{FIRST_PERSON_LAYER, to_transform};

use crate::base::{Eyes, InputSource, Settings, Stage};

/// Of the sphere round the head, in metres: just beyond a headset's near plane for either eye.
const RADIUS: f32 = 0.24;
/// The vignette darkens between these angles from the gaze, in radians.
const RIM: [f32; 2] = [0.5, 0.95];
/// A fade ends, and the vignette closes, in this many seconds.
const FADE: f32 = 0.25;

pub fn plugin(app: &mut App) {
    app.init_resource::<ViewFade>()
        .add_plugins(MaterialPlugin::<OverlayMaterial>::default())
        .add_systems(Startup, spawn)
        .add_systems(Update, draw.in_set(Stage::Draw));
}

/// What was asked for in this frame, each from 0 to 1.
#[derive(Resource, Default)]
pub(super) struct ViewFade {
    darkness: f32,
    motion: f32,
}

impl ViewFade {
    pub fn darken(&mut self, amount: f32) {
        self.darkness = self.darkness.max(amount.min(1.0));
    }

    pub fn narrow(&mut self, amount: f32) {
        self.motion = self.motion.max(amount.min(1.0));
    }
}

type OverlayMaterial = ExtendedMaterial<StandardMaterial, AlwaysOnTop>;

/// Draws over everything, even over a wall that is nearer than the sphere.
#[derive(Asset, AsBindGroup, TypePath, Clone)]
struct AlwaysOnTop {}

impl MaterialExtension for AlwaysOnTop {
    fn specialize(
        _: &MaterialExtensionPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        _: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        if let Some(depth) = &mut descriptor.depth_stencil {
            depth.depth_compare = Some(CompareFunction::Always);
        }
        Ok(())
    }
}

#[derive(Component)]
struct Layer {
    is_vignette: bool,
    opacity: f32,
}

fn spawn(
    player: Single<Entity, With<LocalPlayer>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<OverlayMaterial>>,
    mut commands: Commands,
) {
    for is_vignette in [false, true] {
        let sphere = Sphere::new(RADIUS).mesh().uv(32, 24);
        let points = sphere.attribute(Mesh::ATTRIBUTE_POSITION).and_then(|it| it.as_float3());
        let shade = |&point: &[f32; 3]| {
            let outwards =
                f32::inverse_lerp(RIM[0], RIM[1], Vec3::NEG_Z.angle_between(point.into()));
            [0.0, 0.0, 0.0, if is_vignette { outwards.clamp(0.0, 1.0) } else { 1.0 }]
        };
        let colors: Vec<_> = points.into_iter().flatten().map(shade).collect();
        let base = StandardMaterial { unlit: true, cull_mode: None, ..Color::NONE.into() };
        commands.spawn((
            (Layer { is_vignette, opacity: 0.0 }, ChildOf(*player), Visibility::Hidden),
            Mesh3d(meshes.add(sphere.with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors))),
            MeshMaterial3d(materials.add(OverlayMaterial { base, extension: AlwaysOnTop {} })),
            (NotShadowCaster, RenderLayers::layer(FIRST_PERSON_LAYER)),
        ));
    }
}

fn draw(
    layers: Query<(&mut Layer, &mut Transform, &mut Visibility, &MeshMaterial3d<OverlayMaterial>)>,
    (eyes, settings, source, time): (Res<Eyes>, Res<Settings>, Res<InputSource>, Res<Time<Real>>),
    mut fade: ResMut<ViewFade>,
    mut materials: ResMut<Assets<OverlayMaterial>>,
) {
    let ViewFade { darkness, motion } = std::mem::take(&mut *fade);
    // A window fills far less of the view than a headset does.
    let strength =
        f32::from(settings.vignette) * if *source == InputSource::Headset { 1.0 } else { 0.5 };
    let change = time.delta_secs() / FADE;
    for (mut layer, mut transform, mut visibility, material) in layers {
        let before = layer.opacity;
        layer.opacity = match layer.is_vignette {
            true => (motion * strength).clamp(before - change, before + change),
            false => darkness.max(before - change),
        };
        if layer.opacity != before
            && let Some(mut material) = materials.get_mut(material)
        {
            material.base.base_color.set_alpha(layer.opacity);
        }
        *transform = to_transform(eyes.0);
        visibility.set_if_neq(if layer.opacity > 0.0 {
            Visibility::Inherited
        } else {
            Visibility::Hidden
        });
    }
}
