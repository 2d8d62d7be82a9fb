//! A body as a list of numbers, and cubic curves through such lists.

use glam::{Quat, Vec3, Vec4};
use handfast_ik::{Bone, Fingers, Isometry, Pose, Skeleton};

use crate::wire::pose::Rounded;

/// The bones' rotations in world space come first, then the origin's.
const ROTATIONS: usize = Bone::COUNT + 1;
const HIPS: usize = ROTATIONS;
const ORIGIN: usize = HIPS + 1;
/// Four fingers of each hand. The thumbs are the fourth numbers of the two positions.
const FINGERS: usize = ORIGIN + 1;
const LANES: usize = FINGERS + 2;

/// Everything about a body that moves smoothly, or the rate at which it does.
#[derive(Clone, Debug, PartialEq)]
pub struct Lanes([Vec4; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([Vec4::ZERO; LANES]);

    pub fn of(pose: &Rounded) -> Self {
        let mut lanes = [Vec4::ZERO; LANES];
        let origin = pose.context.origin;
        for (lane, &rotation) in
            lanes.iter_mut().zip(pose.steps.rotations().iter().chain([&origin.rotation]))
        {
            *lane = rotation.into();
        }
        for (hand, position) in [pose.hips(), origin.position].into_iter().enumerate() {
            let [thumb, fingers @ ..] = pose.fingers[hand].curl;
            lanes[HIPS + hand] = position.extend(thumb);
            lanes[FINGERS + hand] = fingers.into();
        }
        Self(lanes)
    }

    /// Writes the pose, and returns the origin.
    pub fn place(&self, skeleton: &Skeleton, pose: &mut Pose) -> Isometry {
        let rotation = |lane: usize| Quat::from_vec4(self.0[lane].normalize_or(Vec4::W));
        for bone in Bone::ALL {
            pose[bone].rotation = rotation(bone as usize);
        }
        pose[Bone::Hips].position = self.0[HIPS].truncate();
        pose.place_joints(skeleton);
        pose.fingers = [0, 1].map(|hand| {
            let [index, middle, ring, little] = self.0[FINGERS + hand].to_array();
            let curl = [self.0[HIPS + hand].w, index, middle, ring, little];
            Fingers::new(curl.map(|curl| curl.clamp(0.0, 1.0)))
        });
        Isometry::new(self.0[ORIGIN].truncate(), rotation(Bone::COUNT))
    }

    /// The same body, with each quaternion given the sign that is nearer to `other`'s.
    pub fn beside(&self, other: &Self) -> Self {
        let mut lanes = self.clone();
        for (lane, other) in lanes.0.iter_mut().zip(other.0).take(ROTATIONS) {
            *lane *= 1f32.copysign(lane.dot(other));
        }
        lanes
    }

    /// The rate of change on the way to `other`, which is `seconds` later or, if negative, earlier.
    pub fn slope(&self, other: &Self, seconds: f32) -> Self {
        let mut slope = other.beside(self);
        let per_second = seconds.recip();
        slope.0.iter_mut().zip(self.0).for_each(|(to, from)| *to = (*to - from) * per_second);
        slope
    }

    /// `self * own + other * theirs`.
    pub fn mix(&self, own: f32, other: &Self, theirs: f32) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane] * own + other.0[lane] * theirs))
    }
}

/// A point that a curve passes through.
#[derive(Clone, Debug)]
pub struct Knot {
    /// On the sender's clock.
    pub time: f64,
    pub value: Lanes,
    /// Per second.
    pub slope: Lanes,
}

/// A cubic Hermite curve. Past its end it stays there.
#[derive(Clone, Debug)]
pub struct Curve {
    pub start: Knot,
    pub end: Knot,
}

/// The hips' part of a [`Curve`], in one cache line. Most of a crowd needs no more in most frames.
#[derive(Clone, Copy, Debug)]
pub struct HipsCurve {
    pub times: [f64; 2],
    /// The positions at the start and the end, then the slopes there.
    points: [Vec3; 4],
}

impl HipsCurve {
    pub fn value(&self, time: f64) -> Vec3 {
        let [start, end, leaving, arriving] = self.points;
        let Some((t, span)) = progress(self.times, time) else { return end };
        let weights = weights(t, span);
        start + ((end - start) * weights[0] + leaving * weights[1] + arriving * weights[2])
    }
}

impl Curve {
    pub fn value(&self, time: f64) -> Lanes {
        let Some((t, span)) = progress([self.start.time, self.end.time], time) else {
            return self.end.value.clone();
        };
        self.blend(1.0, weights(t, span))
    }

    pub fn hips(&self) -> HipsCurve {
        let [start, end] = [&self.start, &self.end];
        let points =
            [&start.value, &end.value, &start.slope, &end.slope].map(|it| it.0[HIPS].truncate());
        HipsCurve { times: [start.time, end.time], points }
    }

    /// Where the curve is at `time`, for the next one to start from without a kink.
    pub fn knot(&self, time: f64) -> Knot {
        let Some((t, span)) = progress([self.start.time, self.end.time], time) else {
            return Knot { time, ..self.end.clone() };
        };
        let u = 1.0 - t;
        let slope = self.blend(0.0, [6.0 * t * u / span, u * (1.0 - 3.0 * t), t * (3.0 * t - 2.0)]);
        Knot { time, value: self.value(time), slope }
    }

    fn blend(&self, base: f32, weights: [f32; 3]) -> Lanes {
        Lanes(std::array::from_fn(|lane| self.blend_lane(lane, base, weights)))
    }

    /// Works on the difference of the ends, so that what does not move stays exactly in place.
    #[inline]
    fn blend_lane(&self, lane: usize, base: f32, [across, leaving, arriving]: [f32; 3]) -> Vec4 {
        let (start, end) = (&self.start, &self.end);
        let motion = (end.value.0[lane] - start.value.0[lane]) * across
            + start.slope.0[lane] * leaving
            + end.slope.0[lane] * arriving;
        start.value.0[lane] * base + motion
    }
}

/// The share of the way between two times, and the seconds between them. `None` from the end on.
fn progress([start, end]: [f64; 2], time: f64) -> Option<(f32, f32)> {
    let span = end - start;
    (time < end && span > 0.0).then_some((((time - start) / span).max(0.0) as f32, span as f32))
}

/// Hermite's weights at the share `t` of `span` seconds: of the way across, and of the two slopes.
fn weights(t: f32, span: f32) -> [f32; 3] {
    let u = 1.0 - t;
    [t * t * (3.0 - 2.0 * t), t * u * u * span, -t * t * u * span]
}
