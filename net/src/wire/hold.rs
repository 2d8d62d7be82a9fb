//! A hand's hold, in at most 29 bytes.

use glam::{IVec3, Vec3};
use handfast_ik::{Bone, Isometry};
use handfast_interaction::{Clasp, Hold, HoldState, ObjectId, PlayerId, Target};

use super::bits::{Reader, Writer};
use super::{Corrupt, rotation};

/// The code of a target that is no bone.
const OBJECT: u32 = 31;
const ROTATION_BITS: u32 = 11;
/// Positions have steps of this times a power of two, in metres.
const FINEST_STEP: f32 = 1.0 / 4096.0;
/// Sixteen minutes, in milliseconds. An older hold has long been due, which is all its time says.
const OLDEST: f64 = 1e6;

/// Replaces `bytes` with `state`, whose time is given as its age at `now`.
pub fn encode(bytes: &mut Vec<u8>, state: &HoldState, now: f64) {
    bytes.clear();
    let mut out = Writer::new(bytes);
    out.bits(state.version.into(), 16);
    let kind = match state.hold {
        Hold::Attracted(_) => 1,
        Hold::Grabbed { .. } => 2,
        Hold::Sliding { .. } => 3,
        Hold::Touching { .. } => 4,
        Hold::Offered(_) => 5,
        _ => 0,
    };
    out.bits(kind, 3);
    out.wide(((now - state.time) * 1000.0).round().clamp(0.0, OLDEST) as u32);
    match state.hold.target() {
        Some(Target::Body(PlayerId(id), bone)) => write_target(&mut out, bone as u32, id),
        Some(Target::Object(ObjectId(id))) => write_target(&mut out, OBJECT, id),
        None => {}
    }
    match state.hold {
        Hold::Grabbed { placement, clasp, .. } => {
            write_frame(&mut out, placement);
            out.bits(clasp.map_or(0, |clasp| clasp as u32 + 1), 3);
        }
        Hold::Sliding { anchor, .. } => write_frame(&mut out, anchor),
        Hold::Touching { spot, resting, .. } => {
            write_position(&mut out, spot);
            out.bits(resting.into(), 1);
        }
        Hold::Offered(PlayerId(id)) => write_id(&mut out, id),
        _ => {}
    }
    out.finish();
}

/// `sent` is the sender's time when it was encoded.
pub fn decode(bytes: &[u8], sent: f64) -> Result<HoldState, Corrupt> {
    let input = &mut Reader::new(bytes);
    let version = input.bits(16)? as u16;
    let kind = input.bits(3)?;
    let time = sent - f64::from(input.wide()?) / 1000.0;
    let hold = match kind {
        0 => Hold::Free,
        1 => Hold::Attracted(read_target(input)?),
        2 => Hold::Grabbed {
            target: read_target(input)?,
            placement: read_frame(input)?,
            clasp: read_clasp(input)?,
        },
        3 => Hold::Sliding { target: read_target(input)?, anchor: read_frame(input)? },
        4 => Hold::Touching {
            target: read_target(input)?,
            spot: read_position(input)?,
            resting: input.bits(1)? == 1,
        },
        5 => Hold::Offered(PlayerId(read_id(input)?)),
        _ => return Err(Corrupt),
    };
    input.finish()?;
    Ok(HoldState { version, time, hold })
}

fn write_id(out: &mut Writer, id: u64) {
    out.bits(id as u32, 32);
    out.bits((id >> 32) as u32, 32);
}

fn read_id(input: &mut Reader) -> Result<u64, Corrupt> {
    Ok(u64::from(input.bits(32)?) | u64::from(input.bits(32)?) << 32)
}

fn write_target(out: &mut Writer, code: u32, id: u64) {
    out.bits(code, 5);
    write_id(out, id);
}

fn read_target(input: &mut Reader) -> Result<Target, Corrupt> {
    let (code, id) = (input.bits(5)?, read_id(input)?);
    match Bone::ALL.get(code as usize) {
        Some(&bone) => Ok(Target::Body(PlayerId(id), bone)),
        None if code == OBJECT => Ok(Target::Object(ObjectId(id))),
        None => Err(Corrupt),
    }
}

fn read_clasp(input: &mut Reader) -> Result<Option<Clasp>, Corrupt> {
    let index = input.bits(3)?.checked_sub(1);
    index.map(|index| Clasp::ALL.get(index as usize).copied().ok_or(Corrupt)).transpose()
}

fn write_frame(out: &mut Writer, frame: Isometry) {
    write_position(out, frame.position);
    rotation::write_whole(out, frame.rotation, ROTATION_BITS);
}

fn read_frame(input: &mut Reader) -> Result<Isometry, Corrupt> {
    Ok(Isometry::new(read_position(input)?, rotation::read_whole(input, ROTATION_BITS)?))
}

/// Three numbers of one width and step. The step is 0.25 mm up to 1 km, and doubles from there.
fn write_position(out: &mut Writer, position: Vec3) {
    let largest = (position.abs().max_element() / FINEST_STEP).round().min(2e9) as u32;
    let magnitude = u32::BITS - largest.leading_zeros();
    let (width, step) = width_and_step(magnitude);
    out.bits(magnitude, 5);
    let half = 1 << (width - 1);
    for steps in (position / step).round().as_ivec3().to_array() {
        out.bits((steps.clamp(-half, half - 1) + half).cast_unsigned(), width);
    }
}

fn read_position(input: &mut Reader) -> Result<Vec3, Corrupt> {
    let (width, step) = width_and_step(input.bits(5)?);
    let mut steps = IVec3::ZERO;
    for axis in 0..3 {
        steps[axis] = input.bits(width)?.cast_signed() - (1 << (width - 1));
    }
    Ok(steps.as_vec3() * step)
}

fn width_and_step(magnitude: u32) -> (u32, f32) {
    let kept = magnitude.min(22);
    (kept + 1, FINEST_STEP * (1 << (magnitude - kept)) as f32)
}
