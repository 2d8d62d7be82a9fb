// An avatar's own material, dithered away close to the camera.

#import bevy_pbr::mesh_view_bindings::view

#ifdef FADE_STANDARD
#import bevy_pbr::{
    forward_io::VertexOutput,
    pbr_fragment::pbr_input_from_standard_material,
    pbr_functions::{alpha_discard, apply_pbr_lighting, main_pass_post_lighting_processing},
    pbr_types::STANDARD_MATERIAL_FLAGS_UNLIT_BIT,
}
#endif
#ifdef FADE_MTOON
#import bevy_pbr::forward_io::VertexOutput
#import bevy_shader_mtoon::mtoon::mtoon_shade
#endif
#ifdef FADE_OUTLINE
#import bevy_pbr::view_transformations::{frag_coord_to_ndc, position_ndc_to_world}
#import bevy_shader_mtoon::outline::outline
#endif

// Gone nearer than x metres, whole beyond y.
@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<uniform> range: vec4<f32>;

// Inner faces go this many metres sooner, or a faded face would show the inside of its skull.
const SKULL: f32 = 0.25;

fn is_faded(pixel: vec2<f32>, world_position: vec3<f32>, is_front: bool) -> bool {
    let away = distance(world_position, view.world_position) - select(SKULL, 0.0, is_front);
    let noise = fract(dot(pixel, vec2(0.7548777, 0.5698403)));
    return smoothstep(range.x, range.y, away) <= noise;
}

@fragment
#ifdef FADE_OUTLINE
fn fragment(@builtin(position) position: vec4<f32>) -> @location(0) vec4<f32> {
    if is_faded(position.xy, position_ndc_to_world(frag_coord_to_ndc(position)), true) {
        discard;
    }
    return outline.color;
}
#else
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> @location(0) vec4<f32> {
#ifdef FADE_MTOON
    let color = mtoon_shade(in, is_front);
#else
    var surface = pbr_input_from_standard_material(in, is_front);
    surface.material.base_color = alpha_discard(surface.material, surface.material.base_color);
    var color = surface.material.base_color;
    if (surface.material.flags & STANDARD_MATERIAL_FLAGS_UNLIT_BIT) == 0u {
        color = apply_pbr_lighting(surface);
    }
    color = main_pass_post_lighting_processing(surface, color);
#endif
    if is_faded(in.position.xy, in.world_position.xyz, is_front) {
        discard;
    }
    return color;
}
#endif
