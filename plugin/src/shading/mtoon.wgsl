// MToon, as the VRMC_materials_mtoon specification defines it.

#import bevy_handfast::fade::is_faded
#import bevy_handfast::mtoon_bindings::{
    toon, transformed, shade_texture, shift_texture, rim_texture, animation_texture,
    matcap_texture, SHADE_UV, SHIFT_UV, RIM_UV, ANIMATION_UV, EMISSIVE_UV, MATCAP_UV,
}
#import bevy_pbr::{
    clustered_forward as clusters,
    forward_io::VertexOutput,
    lighting::getDistanceAttenuation,
    mesh_types::MESH_FLAGS_SHADOW_RECEIVER_BIT,
    mesh_view_bindings::{view, globals, lights, clustered_lights},
    mesh_view_types as light_types,
    pbr_bindings::{material, base_color_sampler, emissive_texture, emissive_sampler},
    pbr_fragment::pbr_input_from_standard_material,
    pbr_functions::{alpha_discard, main_pass_post_lighting_processing},
    pbr_types::PbrInput,
    shadows,
}
#import bevy_render::maths::PI

// The light that shows the base colour, and the light that shows the shade colour.
struct Light {
    lit: vec3<f32>,
    shaded: vec3<f32>,
}

fn sample(texture: texture_2d<f32>, uv: vec2<f32>, slot: u32) -> vec3<f32> {
    return textureSample(texture, base_color_sampler, transformed(uv, slot)).rgb;
}

fn animated(uv: vec2<f32>) -> vec2<f32> {
    let moved = toon.uv_speeds * globals.time * sample(animation_texture, uv, ANIMATION_UV).b;
    let turn = mat2x2(cos(moved.z), -sin(moved.z), sin(moved.z), cos(moved.z));
    return turn * (uv - 0.5) + 0.5 + moved.xy;
}

// `facing` is the cosine towards the light, plus the shading shift.
fn add_light(sum: ptr<function, Light>, color: vec3<f32>, facing: f32, shadow: f32) {
    let softness = max(1.0 - toon.shading_toony, 1e-4);
    let lit = saturate(0.5 + 0.5 * facing / softness) * shadow;
    (*sum).lit += color / PI * lit;
    (*sum).shaded += color / PI * (1.0 - lit);
}

fn spot_cone(id: u32, to_light: vec3<f32>) -> f32 {
    let data = clustered_lights.data[id].light_custom_data;
    let flags = clustered_lights.data[id].flags;
    let points_down = (flags & light_types::POINT_LIGHT_FLAGS_SPOT_LIGHT_Y_NEGATIVE) != 0u;
    let rise = sqrt(saturate(1.0 - dot(data.xy, data.xy)));
    let axis = vec3(data.x, select(rise, -rise, points_down), data.y);
    let inside = saturate(dot(-axis, to_light) * data.z + data.w);
    return inside * inside;
}

fn gather_light(in: PbrInput, shift: f32) -> Light {
    var sum = Light(lights.ambient_color.rgb, vec3(0.0));
    let at = in.world_position;
    let pixel = in.frag_coord.xy;
    let view_z = (view.view_from_world * at).z;
    let takes_shadows = (in.flags & MESH_FLAGS_SHADOW_RECEIVER_BIT) != 0u;

    for (var i = 0u; i < lights.n_directional_lights; i++) {
        let light = &lights.directional_lights[i];
        let casts = ((*light).flags & light_types::DIRECTIONAL_LIGHT_FLAGS_SHADOWS_ENABLED_BIT) != 0u;
        var shadow = 1.0;
        if takes_shadows && casts {
            shadow = shadows::fetch_directional_shadow(i, at, in.world_normal, view_z, pixel);
        }
        add_light(&sum, (*light).color.rgb, dot(in.N, (*light).direction_to_light) + shift, shadow);
    }

    let cluster = clusters::view_fragment_cluster_index(pixel, view_z, in.is_orthographic);
    let ranges = clusters::unpack_clusterable_object_index_ranges(cluster);
    let end = ranges.first_reflection_probe_index_offset;
    for (var i = ranges.first_point_light_index_offset; i < end; i++) {
        let id = clusters::get_clusterable_object_id(i);
        let light = &clustered_lights.data[id];
        let is_spot = i >= ranges.first_spot_light_index_offset;
        let offset = (*light).position_radius.xyz - at.xyz;
        let to_light = normalize(offset);
        let color = (*light).color_inverse_square_range;
        let falloff = getDistanceAttenuation(dot(offset, offset), color.w)
            * select(1.0, spot_cone(id, to_light), is_spot);
        let casts = ((*light).flags & light_types::POINT_LIGHT_FLAGS_SHADOWS_ENABLED_BIT) != 0u;
        var shadow = 1.0;
        if takes_shadows && casts && is_spot {
            let near = (*light).shadow_map_near_z;
            shadow = shadows::fetch_spot_shadow(id, at, in.world_normal, near, pixel);
        } else if takes_shadows && casts {
            shadow = shadows::fetch_point_shadow(id, at, in.world_normal, pixel);
        }
        add_light(&sum, color.rgb * falloff, dot(in.N, to_light) + shift, shadow);
    }

    // Toon colours are painted for light of strength 1. Bevy's default sun is three times that,
    // and would wash them out.
    let total = (sum.lit + sum.shaded) * view.exposure;
    let scale = view.exposure / max(1.0, max(total.r, max(total.g, total.b)));
    return Light(sum.lit * scale, sum.shaded * scale);
}

fn rim(in: PbrInput, uv: vec2<f32>) -> vec3<f32> {
    let to_eye = (view.view_from_world * vec4(in.V, 0.0)).xyz;
    let normal = (view.view_from_world * vec4(in.N, 0.0)).xyz;
    let right = normalize(vec3(to_eye.z, 0.0, -to_eye.x));
    let on_sphere = vec2(dot(right, normal), -dot(cross(to_eye, right), normal));
    let matcap = toon.matcap_color * sample(matcap_texture, 0.5 + 0.495 * on_sphere, MATCAP_UV);
    let edge = clamp(1.0 - dot(in.N, in.V) + toon.rim_lift, 1e-5, 1.0);
    return (matcap + toon.rim_color * pow(edge, toon.rim_power)) * sample(rim_texture, uv, RIM_UV);
}

@fragment
fn fragment(vertex: VertexOutput, @builtin(front_facing) is_front: bool) -> @location(0) vec4<f32> {
    var in = vertex;
    in.uv = animated(vertex.uv);
    var surface = pbr_input_from_standard_material(in, is_front);
    let unbumped = normalize(surface.world_normal);
    let upright = unbumped * dot(surface.N, unbumped);
    surface.N = normalize(mix(upright, surface.N, toon.normal_scale));
    let emission = material.emissive.rgb
        * textureSample(emissive_texture, emissive_sampler, transformed(in.uv, EMISSIVE_UV)).rgb;
    let shade = toon.shade_color * sample(shade_texture, in.uv, SHADE_UV);
    let shift = sample(shift_texture, in.uv, SHIFT_UV).r * toon.shading_shift_scale;
    let rim_light = rim(surface, in.uv);
    let base = alpha_discard(surface.material, surface.material.base_color);

    let light = gather_light(surface, toon.shading_shift + shift);
    var color = base.rgb * light.lit + shade * light.shaded + emission
        + rim_light * mix(vec3(1.0), light.lit + light.shaded, toon.rim_lighting_mix);
#ifdef OUTLINE
    color = toon.outline_color * mix(vec3(1.0), color, toon.outline_lighting_mix);
#endif
    let shown = main_pass_post_lighting_processing(surface, vec4(color, base.a));
    if is_faded(in, is_front) {
        discard;
    }
    return shown;
}
