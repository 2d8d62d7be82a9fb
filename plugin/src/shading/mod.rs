//! The two materials of a figure: Bevy's standard one and MToon. Both fade near the camera.

use bevy::asset::{load_internal_asset, uuid_handle};
use bevy::mesh::{MeshTag, MeshVertexBufferLayoutRef};
use bevy::pbr::{
    ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline,
};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AsBindGroup, RenderPipelineDescriptor, ShaderType, SpecializedMeshPipelineError,
};
use bevy::shader::{ShaderDefVal, ShaderRef};

const FADE: Handle<Shader> = uuid_handle!("0c6c2d0e-5b0f-4a53-9d0b-6f1f6a3c7a01");
const STANDARD: Handle<Shader> = uuid_handle!("0c6c2d0e-5b0f-4a53-9d0b-6f1f6a3c7a02");
const MTOON_BINDINGS: Handle<Shader> = uuid_handle!("0c6c2d0e-5b0f-4a53-9d0b-6f1f6a3c7a03");
const MTOON: Handle<Shader> = uuid_handle!("0c6c2d0e-5b0f-4a53-9d0b-6f1f6a3c7a04");
const OUTLINE: Handle<Shader> = uuid_handle!("0c6c2d0e-5b0f-4a53-9d0b-6f1f6a3c7a05");

pub(crate) fn plugin(app: &mut App) {
    load_internal_asset!(app, FADE, "fade.wgsl", Shader::from_wgsl);
    load_internal_asset!(app, STANDARD, "standard.wgsl", Shader::from_wgsl);
    load_internal_asset!(app, MTOON_BINDINGS, "mtoon_bindings.wgsl", Shader::from_wgsl);
    load_internal_asset!(app, MTOON, "mtoon.wgsl", Shader::from_wgsl);
    load_internal_asset!(app, OUTLINE, "outline.wgsl", Shader::from_wgsl);
    app.add_plugins(MaterialPlugin::<FadingMaterial>::default())
        .add_plugins(MaterialPlugin::<MToonMaterial>::default());
}

/// Tells the shaders how a mesh fades: not at all for `None`, or else near the camera and within
/// this personal space, in metres.
pub(crate) fn fade_tag(personal_space: Option<f32>) -> MeshTag {
    MeshTag(personal_space.map_or(0, |radius| ((radius * 1000.0) as u32).saturating_add(1)))
}

pub(crate) type FadingMaterial = ExtendedMaterial<StandardMaterial, Fading>;

#[derive(Asset, AsBindGroup, TypePath, Clone, Copy, PartialEq, Eq, Hash)]
#[bind_group_data(Fading)]
pub(crate) struct Fading {
    /// Whether it is hidden wherever another surface is close behind it, as a body is behind its
    /// own ghost.
    pub is_ghost: bool,
}

impl From<&Self> for Fading {
    fn from(fading: &Self) -> Self {
        *fading
    }
}

impl MaterialExtension for Fading {
    fn fragment_shader() -> ShaderRef {
        STANDARD.into()
    }

    /// A depth prepass would leave holes in whatever is behind a faded body.
    fn enable_prepass() -> bool {
        false
    }

    fn specialize(
        _: &MaterialExtensionPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        define(descriptor, key.bind_group_data.is_ghost.then_some("GHOST"));
        Ok(())
    }
}

/// The base colour, alpha, normal map and emission are those of the standard material.
pub(crate) type MToonMaterial = ExtendedMaterial<StandardMaterial, MToon>;

/// The textures share the base colour's sampler, since some drivers allow only 16 in all.
#[derive(Asset, AsBindGroup, TypePath, Clone)]
#[bind_group_data(MToonPass)]
pub(crate) struct MToon {
    #[uniform(100)]
    pub uniform: MToonUniform,
    #[texture(101)]
    pub shade_texture: Option<Handle<Image>>,
    #[texture(102)]
    pub shift_texture: Option<Handle<Image>>,
    #[texture(103)]
    pub rim_texture: Option<Handle<Image>>,
    #[texture(104)]
    pub outline_texture: Option<Handle<Image>>,
    #[texture(105)]
    pub animation_texture: Option<Handle<Image>>,
    #[texture(106)]
    pub matcap_texture: Option<Handle<Image>>,
    pub pass: MToonPass,
}

/// The factors of `VRMC_materials_mtoon`, laid out as in `mtoon_bindings.wgsl`.
#[derive(ShaderType, Clone)]
pub(crate) struct MToonUniform {
    /// For each texture, in the order of the `_UV` constants there.
    pub uv_transforms: [Mat3; 7],
    pub normal_scale: f32,
    pub shade_color: Vec3,
    pub shading_shift: f32,
    pub shading_shift_scale: f32,
    pub shading_toony: f32,
    pub matcap_color: Vec3,
    pub rim_color: Vec3,
    pub rim_power: f32,
    pub rim_lift: f32,
    pub rim_lighting_mix: f32,
    pub outline_color: Vec3,
    pub outline_width: f32,
    pub outline_is_in_screen_space: u32,
    pub outline_lighting_mix: f32,
    /// Scrolling along U and V, and rotation in radians, each per second.
    pub uv_speeds: Vec3,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct MToonPass {
    pub is_outline: bool,
    /// Even if it is blended.
    pub writes_depth: bool,
}

impl From<&MToon> for MToonPass {
    fn from(toon: &MToon) -> Self {
        toon.pass
    }
}

impl MaterialExtension for MToon {
    fn fragment_shader() -> ShaderRef {
        MTOON.into()
    }

    fn enable_prepass() -> bool {
        Fading::enable_prepass()
    }

    fn specialize(
        _: &MaterialExtensionPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let MToonPass { is_outline, writes_depth } = key.bind_group_data;
        define(descriptor, is_outline.then_some("OUTLINE"));
        // An outline casts no shadow, so this is never the shadow pass's pipeline.
        if is_outline {
            descriptor.vertex.shader = OUTLINE;
        }
        if let Some(depth) = descriptor.depth_stencil.as_mut().filter(|_| writes_depth) {
            depth.depth_write_enabled = Some(true);
        }
        Ok(())
    }
}

/// Defines `name` for the fragment shader, and keeps that from reading a prepass that it is not in.
fn define(descriptor: &mut RenderPipelineDescriptor, name: Option<&str>) {
    if let Some(fragment) = &mut descriptor.fragment {
        fragment.shader_defs.retain(|def| *def != "LOAD_PREPASS_NORMALS".into());
        fragment.shader_defs.extend(name.map(ShaderDefVal::from));
    }
}
