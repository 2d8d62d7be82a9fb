// Other people are dithered away near the eyes, so that a partner who comes too close neither
// fills the view nor takes their held hand with them.

#define_import_path bevy_handfast::fade

#import bevy_pbr::{forward_io::VertexOutput, mesh_functions::get_tag, mesh_view_bindings::view}

// All in metres. Nothing is left nearer than GONE, and the fade takes another WIDTH.
const GONE: f32 = 0.15;
const WIDTH: f32 = 0.15;
// Personal space reaches this far below the eyes.
const BODY_HEIGHT: f32 = 1.7;
// Back faces go this much sooner, or a faded face would show the inside of its head.
#ifdef OUTLINE
const BACK_FACE_MARGIN: f32 = 0.45;
#else
const BACK_FACE_MARGIN: f32 = 0.25;
#endif

fn is_faded(in: VertexOutput, is_front: bool) -> bool {
    // Zero for the wearer's own body. Otherwise one more than the personal space in millimetres.
    let tag = get_tag(in.instance_index);
    if tag == 0u {
        return false;
    }
    var offset = in.world_position.xyz - view.world_position;
    var clearance = length(offset) - GONE;
    if tag > 1u {
        offset.y -= clamp(offset.y, -BODY_HEIGHT, 0.0);
        clearance = min(clearance, length(offset) - 0.001 * f32(tag - 1u));
    }
    clearance -= select(BACK_FACE_MARGIN, 0.0, is_front);
    let noise = fract(dot(in.position.xy, vec2(0.7548777, 0.5698403)));
    return smoothstep(0.0, WIDTH, clearance) <= noise;
}
