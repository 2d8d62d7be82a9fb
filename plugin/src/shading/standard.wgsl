// Bevy's standard material, faded near the camera.

#import bevy_handfast::fade::is_faded
#import bevy_pbr::{
    forward_io::VertexOutput,
    pbr_fragment::pbr_input_from_standard_material,
    pbr_functions::{alpha_discard, apply_pbr_lighting, main_pass_post_lighting_processing},
    pbr_types::STANDARD_MATERIAL_FLAGS_UNLIT_BIT,
    view_transformations::position_world_to_ndc,
}

// A ghost is depth-tested this many metres behind where it is, so that it shows only where it has
// left its body.
const GHOST_SETBACK: f32 = 0.08;

struct Output {
    @location(0) color: vec4<f32>,
#ifdef GHOST
    @builtin(frag_depth) depth: f32,
#endif
}

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> Output {
    var surface = pbr_input_from_standard_material(in, is_front);
    surface.material.base_color = alpha_discard(surface.material, surface.material.base_color);
    var color = surface.material.base_color;
    if (surface.material.flags & STANDARD_MATERIAL_FLAGS_UNLIT_BIT) == 0u {
        color = apply_pbr_lighting(surface);
    }
    var out: Output;
    out.color = main_pass_post_lighting_processing(surface, color);
#ifdef GHOST
    out.depth = position_world_to_ndc(in.world_position.xyz - surface.V * GHOST_SETBACK).z;
#endif
    if is_faded(in, is_front) {
        discard;
    }
    return out;
}
