//! A trail: two seconds of a distant body in one packet, at about twenty bytes a pose.
//!
//! Most of a lone pose's cost is its packet's overhead, so six together cost what one and a half would.

use arrayvec::ArrayVec;
use glam::Vec3;
use handfast_ik::{Bone, Fingers, Pose, Skeleton};

use super::Corrupt;
use super::bits::{Reader, Writer};
use super::joints::ROUGH;
use super::pose::{Context, Rounded, read_context, write_context};
use super::steps::Steps;

/// The most poses in a trail.
pub const POSES: usize = 6;
/// Bytes that hold a trail of any body that people wear.
pub const CAPACITY: usize = 640;
const AGE_BITS: u32 = 9;
/// In seconds.
const AGE_STEP: f64 = 1.0 / 120.0;

/// A pose, and its time on the sender's clock.
#[derive(Clone, Debug)]
pub struct Footprint {
    pub time: f64,
    pub pose: Rounded,
}

/// The newest comes first, since some listeners want no other.
pub type Footprints = ArrayVec<Footprint, POSES>;

impl Footprint {
    /// Leaves out what nobody sees from afar: the face, the fingers and the smallest bones.
    pub fn new(time: f64, pose: &Pose, skeleton: &Skeleton, context: &Context) -> Self {
        let mut plain = pose.clone();
        for bone in Bone::ALL.into_iter().filter(|&it| !it.is_required() && it != Bone::Chest) {
            plain[bone].rotation =
                bone.parent().map_or_else(Default::default, |it| plain[it].rotation);
        }
        let Context { origin, cuts, ref payload, .. } = *context;
        let context = Context { origin, cuts, payload: payload.clone(), ..Context::default() };
        let (steps, _) = Steps::round(&plain, skeleton, context.rounded_origin(), ROUGH);
        Self { time, pose: Rounded { steps, fingers: [Fingers::RELAXED; 2], context } }
    }
}

/// Replaces `bytes` with a trail that is sent at `now`. All its poses get the payload of the first.
pub fn write(bytes: &mut Vec<u8>, footprints: &[Footprint], now: f64) {
    bytes.clear();
    let mut out = Writer::new(bytes);
    let mut newer: Option<&Context> = None;
    for Footprint { time, pose: Rounded { steps, context, .. } } in footprints {
        let age = ((now - time) / AGE_STEP).round() as u32;
        if age >> AGE_BITS != 0 {
            break;
        }
        out.flag(true);
        out.bits(age, AGE_BITS);
        match newer.replace(context) {
            None => write_context(&mut out, context),
            Some(newer) => {
                if out.flag((newer.origin, newer.cuts) != (context.origin, context.cuts)) {
                    write_context(&mut out, &Context { payload: Default::default(), ..*context });
                }
            }
        }
        steps.write_triples(&mut out, None);
    }
    out.flag(false);
    out.finish();
}

/// Up to `most` of the newest poses of a trail that was `sent` at this time.
pub fn read(bytes: &[u8], sent: f64, most: usize) -> Result<Footprints, Corrupt> {
    let (input, mut footprints) = (&mut Reader::new(bytes), Footprints::new());
    while footprints.len() < most.min(POSES) && input.flag()? {
        let time = sent - f64::from(input.bits(AGE_BITS)?) * AGE_STEP;
        let context = match footprints.last().map(|newer| &newer.pose.context) {
            None => read_context(input)?,
            Some(newer) if !input.flag()? => newer.clone(),
            Some(newer) => Context { payload: newer.payload.clone(), ..read_context(input)? },
        };
        let steps = Steps::read_triples(input, ROUGH, None)?;
        let pose = Rounded { steps, fingers: [Fingers::RELAXED; 2], context }.in_world()?;
        footprints.push(Footprint { time, pose });
    }
    Ok(footprints)
}

/// Where the hips are at the end of a trail, in world space.
pub fn end(bytes: &[u8]) -> Result<Option<Vec3>, Corrupt> {
    Ok(read(bytes, 0.0, 1)?.first().map(|newest| newest.pose.hips()))
}
