//! A hand's hold, in at most 28 bytes.

use glam::{IVec3, Vec3};
use handfast_ik::{Bone, Isometry};
use handfast_interaction::{Hold, HoldState, ObjectId, PlayerId, Target};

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
    let (kind, target, frame) = match state.hold {
        Hold::Free => (0, None, None),
        Hold::Attracted(target) => (1, Some(target), None),
        Hold::Grabbed { target, placement } => (2, Some(target), Some(placement)),
        Hold::Sliding { target, anchor } => (3, Some(target), Some(anchor)),
    };
    out.bits(kind, 2);
    out.wide(((now - state.time) * 1000.0).round().clamp(0.0, OLDEST) as u32);
    if let Some(target) = target {
        let (code, id) = match target {
            Target::Body(PlayerId(id), bone) => (bone as u32, id),
            Target::Object(ObjectId(id)) => (OBJECT, id),
        };
        out.bits(code, 5);
        out.bits(id as u32, 32);
        out.bits((id >> 32) as u32, 32);
    }
    if let Some(frame) = frame {
        write_position(&mut out, frame.position);
        rotation::write_whole(&mut out, frame.rotation, ROTATION_BITS);
    }
    out.finish();
}

/// `sent` is the sender's time when it was encoded.
pub fn decode(bytes: &[u8], sent: f64) -> Result<HoldState, Corrupt> {
    let input = &mut Reader::new(bytes);
    let version = input.bits(16)? as u16;
    let kind = input.bits(2)?;
    let time = sent - f64::from(input.wide()?) / 1000.0;
    let hold = match kind {
        0 => Hold::Free,
        1 => Hold::Attracted(read_target(input)?),
        2 => Hold::Grabbed { target: read_target(input)?, placement: read_frame(input)? },
        _ => Hold::Sliding { target: read_target(input)?, anchor: read_frame(input)? },
    };
    input.finish()?;
    Ok(HoldState { version, time, hold })
}

fn read_target(input: &mut Reader) -> Result<Target, Corrupt> {
    let code = input.bits(5)?;
    let id = u64::from(input.bits(32)?) | u64::from(input.bits(32)?) << 32;
    match Bone::ALL.get(code as usize) {
        Some(&bone) => Ok(Target::Body(PlayerId(id), bone)),
        None if code == OBJECT => Ok(Target::Object(ObjectId(id))),
        None => Err(Corrupt),
    }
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

fn read_frame(input: &mut Reader) -> Result<Isometry, Corrupt> {
    let (width, step) = width_and_step(input.bits(5)?);
    let mut steps = IVec3::ZERO;
    for axis in 0..3 {
        steps[axis] = input.bits(width)?.cast_signed() - (1 << (width - 1));
    }
    Ok(Isometry::new(steps.as_vec3() * step, rotation::read_whole(input, ROTATION_BITS)?))
}

fn width_and_step(magnitude: u32) -> (u32, f32) {
    let kept = magnitude.min(22);
    (kept + 1, FINEST_STEP * (1 << (magnitude - kept)) as f32)
}
