// The vertices of an MToon outline: those of the mesh, pushed out along their normals.

#import bevy_handfast::mtoon_bindings::{toon, transformed, outline_texture, OUTLINE_UV}
#import bevy_pbr::{
    forward_io::{Vertex, VertexOutput},
    mesh_bindings::mesh,
    mesh_functions,
    mesh_view_bindings::view,
    morph,
    pbr_bindings::base_color_sampler,
    skinning,
    view_transformations::position_world_to_clip,
}

@vertex
fn vertex(in: Vertex) -> VertexOutput {
    let instance = in.instance_index;
    var position = in.position;
    var normal = in.normal;
#ifdef MORPH_TARGETS
    let index = in.index - mesh[instance].first_vertex_index;
    for (var i = 0u; i < morph::layer_count(instance); i++) {
        let weight = morph::weight_at(i, instance);
        if weight != 0.0 {
            position += weight * morph::morph_position(index, i, instance);
            normal += weight * morph::morph_normal(index, i, instance);
        }
    }
#endif

    var out: VertexOutput;
#ifdef SKINNED
    let world_from_local = skinning::skin_model(in.joint_indices, in.joint_weights, instance);
    out.world_normal = skinning::skin_normals(world_from_local, normal);
#else
    let world_from_local = mesh_functions::get_world_from_local(instance);
    out.world_normal = mesh_functions::mesh_normal_local_to_world(normal, instance);
#endif
    let on_mesh = world_from_local * vec4(position, 1.0);

    let mask_uv = transformed(in.uv, OUTLINE_UV);
    var width = toon.outline_width
        * textureSampleLevel(outline_texture, base_color_sampler, mask_uv, 0.0).g;
    if toon.outline_is_in_screen_space != 0u {
        width *= position_world_to_clip(on_mesh.xyz).w / abs(view.clip_from_view[1].y);
    }
    out.world_position = on_mesh + vec4(out.world_normal * width, 0.0);
    out.position = position_world_to_clip(out.world_position.xyz);
    // Where the mask makes the width zero, the mesh itself must win the depth test.
    out.position.z *= 0.9999;
    out.uv = in.uv;
#ifdef VERTEX_UVS_B
    out.uv_b = in.uv_b;
#endif
#ifdef VERTEX_TANGENTS
    out.world_tangent =
        mesh_functions::mesh_tangent_local_to_world(world_from_local, in.tangent, instance);
#endif
    out.instance_index = instance;
    return out;
}
