//! One moment of a body, in about fifty bytes.
//!
//! Every pose stands alone. A difference from the last pose would be lost along with it, and one
//! from the last acknowledged pose would be two seconds old at the latencies that we serve.

use arrayvec::ArrayVec;
use glam::{IVec3, Quat, Vec3};
use handfast_ik::{Bone, Fingers, Isometry, Pose, Side, Skeleton};

use super::bits::{Reader, Writer};
use super::joints::{self, Grid};
use super::{Corrupt, rotation};
use crate::limits;

/// The encoder refines a nearby pose until both wrists are this close, in metres.
const WRIST_TOLERANCE: f32 = 0.0018;
/// The hips are sent relative to the rounded origin, so this step adds no error to the body.
const ORIGIN_STEP: f32 = 1.0 / 128.0;
const VELOCITY_STEP: f32 = 1.0 / 64.0;
const VELOCITY_DIVISORS: [u32; 3] = [64, 1, 64];
const YAW_BITS: u32 = 10;
const TILTED_BITS: u32 = 10;
const CURL_STEPS: f32 = 30.0;

/// The bytes that an application times with a pose.
pub type Payload = ArrayVec<u8, { limits::PAYLOAD }>;

/// What travels with a body's joints.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Context {
    pub origin: Isometry,
    /// Of the origin, in metres a second.
    pub velocity: Vec3,
    /// Counts teleports, modulo 4.
    pub cuts: u8,
    pub payload: Payload,
}

/// A decoded pose. It needs no skeleton until its joints are placed.
#[derive(Clone, Debug)]
pub struct Decoded {
    pub hips: Vec3,
    /// In world space.
    pub rotations: [Quat; Bone::COUNT],
    pub fingers: [Fingers; 2],
    pub context: Context,
}

/// How exact a pose must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Coarse,
    Fine,
}

/// Replaces `bytes` with a pose, whose joints must be placed by `skeleton`.
pub fn encode(
    bytes: &mut Vec<u8>,
    pose: &Pose,
    skeleton: &Skeleton,
    context: &Context,
    detail: Detail,
) {
    let levels = match detail {
        Detail::Coarse => joints::COARSE..joints::COARSE + 1,
        Detail::Fine => joints::FINE..joints::LEVELS,
    };
    // Far from the world's origin a float's own steps are longer than the tolerance allows for.
    let tolerance = WRIST_TOLERANCE.max(4.0 * f32::EPSILON * pose[Bone::Hips].position.length());
    for level in levels {
        bytes.clear();
        let mut out = Writer::new(bytes);
        let origin = write_context(&mut out, context);
        let error = write_joints(&mut out, pose, skeleton, origin, level);
        pose.fingers.iter().for_each(|hand| write_fingers(&mut out, hand));
        out.finish();
        if error <= tolerance {
            break;
        }
    }
}

pub fn decode(bytes: &[u8]) -> Result<Decoded, Corrupt> {
    let mut input = Reader::new(bytes);
    let context = read_context(&mut input)?;
    let index = usize::try_from(input.golomb(2)?.saturating_add(joints::FINE as i32));
    let level = joints::level(index.ok().filter(|&index| index < joints::LEVELS).ok_or(Corrupt)?);
    let hips = context.origin.position + read_on(&mut input, &level.position)?;
    let mut rotations = [Quat::IDENTITY; Bone::COUNT];
    for bone in Bone::ALL {
        rotations[bone] = bone.parent().map_or(Quat::IDENTITY, |parent| rotations[parent]);
        if bone.is_required() || input.flag()? {
            let grid = &level.bones[bone];
            let angles = read_on(&mut input, grid)?.clamp(Vec3::splat(-5.0), Vec3::splat(5.0));
            rotations[bone] *= rotation::join(angles, grid.axis);
        }
    }
    let fingers = [read_fingers(&mut input)?, read_fingers(&mut input)?];
    input.finish()?;
    if hips.abs().max(context.origin.position.abs()).max_element() > 2.0 * limits::WORLD {
        return Err(Corrupt);
    }
    Ok(Decoded { hips, rotations, fingers, context })
}

/// Returns how far the worse wrist will be from where it belongs.
///
/// Each bone is rounded relative to its parent as the receiver will have it, and each limb aims
/// from there at the true next joint, so errors are corrected down the chain and do not add up.
fn write_joints(
    out: &mut Writer,
    pose: &Pose,
    skeleton: &Skeleton,
    origin: Vec3,
    index: usize,
) -> f32 {
    out.golomb(index as i32 - joints::FINE as i32, 2);
    let level = joints::level(index);
    let root = pose[Bone::Hips].position;
    // Positions are kept relative to the true hips, where floats are exact enough.
    let hips = write_on(out, &level.position, root - origin) + origin - root;
    let mut seen = [Isometry::at(hips); Bone::COUNT];
    for bone in Bone::ALL {
        if let Some(parent) = bone.parent() {
            seen[bone] = seen[parent] * Isometry::at(skeleton.offset(bone));
        }
        let grid = &level.bones[bone];
        let turns = || pose.local(bone).xyz().length() > 0.05 * grid.step.min_element();
        if !bone.is_required() && !out.flag(turns()) {
            continue;
        }
        let mut wanted = pose[bone].rotation;
        if let Some(child) = bone.child().filter(|_| is_long(bone)) {
            let along = (wanted * skeleton.offset(child)).normalize();
            let towards = (pose[child].position - root - seen[bone].position).normalize_or(along);
            let correction = along.cross(towards).clamp_length_max(2.0 * grid.step.max_element());
            wanted = Quat::from_vec4(correction.extend(2.0)).normalize() * wanted;
        }
        let angles = rotation::split(seen[bone].rotation.conjugate() * wanted, grid.axis);
        seen[bone].rotation *= rotation::join(write_on(out, grid, angles), grid.axis);
    }
    let error = |hand: Bone| seen[hand].position.distance(pose[hand].position - root);
    error(Bone::LeftHand).max(error(Bone::RightHand))
}

fn is_long(bone: Bone) -> bool {
    bone.side().is_some_and(|side| {
        [side.upper_arm(), side.lower_arm(), side.upper_leg(), side.lower_leg()].contains(&bone)
    })
}

/// Returns the value as it will be read.
fn write_on(out: &mut Writer, grid: &Grid, value: Vec3) -> Vec3 {
    let steps = ((value - grid.centre) / grid.step).round();
    for (steps, divisor) in steps.to_array().into_iter().zip(grid.divisors) {
        out.golomb(steps as i32, divisor);
    }
    grid.centre + steps * grid.step
}

#[inline]
fn read_on(input: &mut Reader, grid: &Grid) -> Result<Vec3, Corrupt> {
    Ok(grid.centre + read_three(input, grid.divisors)? * grid.step)
}

#[inline]
fn read_three(input: &mut Reader, [x, y, z]: [u32; 3]) -> Result<Vec3, Corrupt> {
    Ok(IVec3::new(input.golomb(x)?, input.golomb(y)?, input.golomb(z)?).as_vec3())
}

/// Returns the origin's position as it will be read.
fn write_context(out: &mut Writer, context: &Context) -> Vec3 {
    if !out.flag(*context != Context::default()) {
        return Vec3::ZERO;
    }
    let Context { origin, velocity, cuts, payload } = context;
    out.bits((*cuts).into(), 2);
    let position = (origin.position / ORIGIN_STEP).round();
    position.to_array().into_iter().for_each(|steps| out.wide_signed(steps as i32));
    if out.flag(origin.rotation.x.abs().max(origin.rotation.z.abs()) > 1e-4) {
        rotation::write_whole(out, origin.rotation, TILTED_BITS);
    } else {
        let turns = origin.rotation.y.atan2(origin.rotation.w) / std::f32::consts::PI;
        let steps = (turns * (1 << YAW_BITS) as f32).round() as i32;
        out.bits(steps.rem_euclid(1 << YAW_BITS).cast_unsigned(), YAW_BITS);
    }
    let velocity = (*velocity / VELOCITY_STEP).round().as_ivec3();
    if out.flag(velocity != IVec3::ZERO) {
        (0..3).for_each(|axis| out.golomb(velocity[axis], VELOCITY_DIVISORS[axis]));
    }
    if out.flag(!payload.is_empty()) {
        out.bits(payload.len() as u32 - 1, limits::PAYLOAD.ilog2());
        payload.iter().for_each(|&byte| out.bits(byte.into(), 8));
    }
    position * ORIGIN_STEP
}

fn read_context(input: &mut Reader) -> Result<Context, Corrupt> {
    let mut context = Context::default();
    if !input.flag()? {
        return Ok(context);
    }
    context.cuts = input.bits(2)? as u8;
    let steps = IVec3::new(input.wide_signed()?, input.wide_signed()?, input.wide_signed()?);
    context.origin.position = steps.as_vec3() * ORIGIN_STEP;
    context.origin.rotation = if input.flag()? {
        rotation::read_whole(input, TILTED_BITS)?
    } else {
        let turns = input.bits(YAW_BITS)? as f32 / (1 << YAW_BITS) as f32;
        Quat::from_rotation_y(turns * std::f32::consts::TAU)
    };
    if input.flag()? {
        let velocity = read_three(input, VELOCITY_DIVISORS)? * VELOCITY_STEP;
        context.velocity = velocity.clamp_length_max(limits::SPEED);
    }
    if input.flag()? {
        for _ in 0..=input.bits(limits::PAYLOAD.ilog2())? {
            context.payload.push(input.bits(8)? as u8);
        }
    }
    Ok(context)
}

/// Each finger is sent as its difference from the one before, since neighbours curl together.
fn write_fingers(out: &mut Writer, fingers: &Fingers) {
    if !out.flag(*fingers != Fingers::RELAXED) {
        return;
    }
    let steps = fingers.curl.map(|curl| (curl.clamp(0.0, 1.0) * CURL_STEPS).round() as i32);
    out.bits(steps[0].cast_unsigned(), 5);
    if out.flag(steps != [steps[0]; 5]) {
        steps.windows(2).for_each(|pair| out.golomb(pair[1] - pair[0], 6));
    }
}

fn read_fingers(input: &mut Reader) -> Result<Fingers, Corrupt> {
    if !input.flag()? {
        return Ok(Fingers::RELAXED);
    }
    let mut steps = [input.bits(5)?.cast_signed(); 5];
    if input.flag()? {
        for finger in 1..5 {
            steps[finger] = steps[finger - 1].saturating_add(input.golomb(6)?);
        }
    }
    Ok(Fingers::new(steps.map(|steps| (steps as f32 / CURL_STEPS).clamp(0.0, 1.0))))
}

/// Whether nobody could tell two poses apart, so that sending the second would only add noise.
pub fn are_alike(a: &Pose, b: &Pose) -> bool {
    let joint = |bone: Bone| {
        a[bone].position.distance_squared(b[bone].position) < 0.0005 * 0.0005
            && (a[bone].rotation.conjugate() * b[bone].rotation).xyz().length() < 0.002
    };
    let hand = |side: Side| {
        a.fingers[side].curl.iter().zip(b.fingers[side].curl).all(|(a, b)| (a - b).abs() < 0.015)
    };
    Bone::ALL.into_iter().all(joint) && Side::BOTH.into_iter().all(hand)
}
