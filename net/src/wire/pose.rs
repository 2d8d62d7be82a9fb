//! One moment of a body: about fifty bytes alone, and fewer after a forecast.

use arrayvec::ArrayVec;
use glam::{IVec3, Quat, Vec3};
use handfast_ik::{Bone, Fingers, Isometry, Pose, Side, Skeleton};

use super::bits::{Reader, Writer};
use super::face::Face;
use super::forecast::Forecast;
use super::steps::Steps;
use super::{Corrupt, joints, rotation};
use crate::limits;

/// Bytes that hold any pose of a body that people wear.
pub const CAPACITY: usize = 512;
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
    pub face: Face,
    pub payload: Payload,
}

impl Context {
    /// The origin's position as the receiver will have it.
    pub(super) fn rounded_origin(&self) -> Vec3 {
        (self.origin.position / ORIGIN_STEP).round() * ORIGIN_STEP
    }
}

/// How exact a pose must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Coarse,
    Fine,
}

/// A pose as it travels. It needs no skeleton until its joints are placed.
#[derive(Clone, Debug)]
pub struct Rounded {
    pub steps: Steps,
    pub fingers: [Fingers; 2],
    pub context: Context,
}

impl Rounded {
    /// The joints of `pose` must be placed by `skeleton`.
    pub fn new(pose: &Pose, skeleton: &Skeleton, context: &Context, detail: Detail) -> Self {
        let (mut level, finest) = match detail {
            Detail::Coarse => (joints::COARSE, joints::COARSE),
            Detail::Fine => (joints::FINE, joints::LEVELS - 1),
        };
        let origin = context.rounded_origin();
        // Far from the world's origin a float's own steps are longer than the tolerance allows for.
        let tolerance =
            WRIST_TOLERANCE.max(4.0 * f32::EPSILON * pose[Bone::Hips].position.length());
        loop {
            let (steps, error) = Steps::round(pose, skeleton, origin, level);
            if error <= tolerance || level == finest {
                return Self { steps, fingers: pose.fingers, context: context.clone() };
            }
            level += 1;
        }
    }

    /// In world space.
    pub fn hips(&self) -> Vec3 {
        self.context.origin.position + self.steps.hips()
    }

    /// Replaces `bytes` with this pose.
    pub fn write(&self, bytes: &mut Vec<u8>, forecast: Option<Forecast>) {
        bytes.clear();
        let mut out = Writer::new(bytes);
        write_context(&mut out, &self.context);
        self.steps.write(&mut out, forecast);
        self.fingers.iter().for_each(|hand| write_fingers(&mut out, hand));
        out.finish();
    }

    /// `forecast` must be the one that the pose was written with.
    pub fn read(bytes: &[u8], forecast: Option<Forecast>) -> Result<Self, Corrupt> {
        let mut input = Reader::new(bytes);
        let context = read_context(&mut input)?;
        let steps = Steps::read(&mut input, forecast)?;
        let fingers = [read_fingers(&mut input)?, read_fingers(&mut input)?];
        input.finish()?;
        Self { steps, fingers, context }.in_world()
    }

    pub(super) fn in_world(self) -> Result<Self, Corrupt> {
        let furthest = self.hips().abs().max(self.context.origin.position.abs()).max_element();
        if furthest > 2.0 * limits::WORLD { Err(Corrupt) } else { Ok(self) }
    }
}

pub(super) fn write_context(out: &mut Writer, context: &Context) {
    if !out.flag(*context != Context::default()) {
        return;
    }
    let Context { origin, velocity, cuts, face, payload } = context;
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
    face.write(out);
    if out.flag(!payload.is_empty()) {
        out.bits(payload.len() as u32 - 1, limits::PAYLOAD.ilog2());
        payload.iter().for_each(|&byte| out.bits(byte.into(), 8));
    }
}

pub(super) fn read_context(input: &mut Reader) -> Result<Context, Corrupt> {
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
        let velocity = input.golombs(VELOCITY_DIVISORS)?.as_vec3() * VELOCITY_STEP;
        context.velocity = velocity.clamp_length_max(limits::SPEED);
    }
    context.face = Face::read(input)?;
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
