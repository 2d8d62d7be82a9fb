#define_import_path bevy_handfast::mtoon_bindings

struct MToon {
    uv_transforms: array<mat3x3<f32>, 7>,
    normal_scale: f32,
    shade_color: vec3<f32>,
    shading_shift: f32,
    shading_shift_scale: f32,
    shading_toony: f32,
    matcap_color: vec3<f32>,
    rim_color: vec3<f32>,
    rim_power: f32,
    rim_lift: f32,
    rim_lighting_mix: f32,
    outline_color: vec3<f32>,
    outline_width: f32,
    outline_is_in_screen_space: u32,
    outline_lighting_mix: f32,
    uv_speeds: vec3<f32>,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<uniform> toon: MToon;
@group(#{MATERIAL_BIND_GROUP}) @binding(101) var shade_texture: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(102) var shift_texture: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(103) var rim_texture: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(104) var outline_texture: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(105) var animation_texture: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(106) var matcap_texture: texture_2d<f32>;

// Each texture's place in `uv_transforms`.
const SHADE_UV: u32 = 0u;
const SHIFT_UV: u32 = 1u;
const RIM_UV: u32 = 2u;
const OUTLINE_UV: u32 = 3u;
const ANIMATION_UV: u32 = 4u;
const EMISSIVE_UV: u32 = 5u;
const MATCAP_UV: u32 = 6u;

fn transformed(uv: vec2<f32>, slot: u32) -> vec2<f32> {
    return (toon.uv_transforms[slot] * vec3(uv, 1.0)).xy;
}
