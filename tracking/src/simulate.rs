use std::f32::consts::TAU;
use std::ops::Range;

use fastrand::Rng;
use glam::{Quat, Vec3, Vec4};
use handfast_ik::{Isometry, Pose, Role, Side, Skeleton, Trackers};

use crate::Device;

/// How long a dropout lasts, in seconds.
const DROPOUT: Range<f32> = 0.1..0.6;
/// How long an occlusion lasts, and a reflection, in seconds.
const OCCLUSION: Range<f32> = 0.1..0.5;
const REFLECTION: Range<f32> = 0.01..0.15;
/// How far a reflection throws a tracker, in metres.
const THROW: Range<f32> = 0.15..0.8;
/// A metre of noise in position comes with this many radians in rotation.
const TURN_PER_METRE: f32 = 3.0;
/// A headset sits up to this crooked, in radians.
const HEADSET_TILT: f32 = 0.15;

/// What is wrong with simulated trackers. By default, nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Flaws {
    /// The standard deviation of position along each axis, in metres. Rotation shakes in step.
    pub noise: f32,
    /// The share of the time for which each tracker but the head's is lost, from 0 to 1.
    pub dropouts: f32,
    /// The share of the time for which each tracker is hidden and repeats its last pose, from 0 to 1.
    pub occlusions: f32,
    /// How many times a second each tracker is thrown by 15 to 80 cm, for up to 0.15 s.
    pub reflections: f32,
}

#[derive(Clone, Debug)]
struct Strapped {
    role: Role,
    /// Its pose is the device in its bone's frame.
    device: Device,
    /// Seconds that each flaw has left.
    lost_for: f32,
    hidden_for: f32,
    reflected_for: f32,
    throw: Vec3,
    last: Option<Isometry>,
}

/// Trackers on a posed body, for testing without hardware. The same seed gives the same ones.
#[derive(Clone, Debug)]
pub struct SimulatedTrackers {
    strapped: Vec<Strapped>,
    flaws: Flaws,
    rng: Rng,
}

impl SimulatedTrackers {
    /// Trackers for the first `points` of [`Role::ALL`].
    ///
    /// As [`devices`](Self::devices) they have meaningless serials, and sit as real ones do: a
    /// headset crookedly at the eyes, controllers any way round in the palms, and the others any
    /// way round, anywhere on a strap 5 to 13 cm from their joint.
    pub fn new(skeleton: &Skeleton, points: usize, flaws: Flaws, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let strap = |role| {
            let serial = format!("LHR-{:08X}", rng.u32(..));
            let device = Device::new(serial, mount(skeleton, role, &mut rng));
            let (lost_for, hidden_for, reflected_for, throw, last) = Default::default();
            Strapped { role, device, lost_for, hidden_for, reflected_for, throw, last }
        };
        Self { strapped: Role::ALL.into_iter().take(points).map(strap).collect(), flaws, rng }
    }

    /// What calibrated trackers report of `pose`, `elapsed` seconds after the last call.
    pub fn trackers(&mut self, pose: &Pose, elapsed: f32) -> Trackers {
        let mut trackers = Trackers::default();
        for index in 0..self.strapped.len() {
            let role = self.strapped[index].role;
            trackers[role] = self.measure(index, pose[role.bone()], elapsed);
        }
        trackers
    }

    /// What raw devices report of `pose`, in the order of their serials.
    pub fn devices(&mut self, pose: &Pose, elapsed: f32) -> Vec<Device> {
        let mut devices = Vec::new();
        for index in 0..self.strapped.len() {
            let Strapped { role, device, .. } = self.strapped[index].clone();
            let measured = self.measure(index, pose[role.bone()] * device.pose, elapsed);
            devices.extend(measured.map(|pose| Device { pose, ..device }));
        }
        devices.sort_by(|a, b| a.serial.cmp(&b.serial));
        devices
    }

    fn measure(&mut self, index: usize, pose: Isometry, elapsed: f32) -> Option<Isometry> {
        let Self { strapped, flaws: Flaws { noise, dropouts, occlusions, reflections }, rng } =
            self;
        let it = &mut strapped[index];
        let rate =
            |share: f32, lasts: Range<f32>| share / (1.0 - share) / lasts.start.midpoint(lasts.end);
        let mut begins = |left: &mut f32, per_second: f32, lasts: Range<f32>| {
            *left -= elapsed;
            let begins = *left <= 0.0 && per_second > 0.0 && rng.f32() < per_second * elapsed;
            if begins {
                *left = within(lasts, rng);
            }
            begins
        };
        if it.role != Role::Head {
            begins(&mut it.lost_for, rate(*dropouts, DROPOUT), DROPOUT);
        }
        if it.last.is_some() {
            begins(&mut it.hidden_for, rate(*occlusions, OCCLUSION), OCCLUSION);
            if begins(&mut it.reflected_for, *reflections, REFLECTION) {
                it.throw = gaussian(rng).truncate().normalize() * within(THROW, rng);
            }
        }
        let shake = Quat::from_scaled_axis(gaussian(rng).truncate() * *noise * TURN_PER_METRE);
        let position = pose.position + gaussian(rng).truncate() * *noise;
        if it.hidden_for > 0.0 {
            return it.last.filter(|_| it.lost_for <= 0.0);
        }
        let seen = *it.last.insert(Isometry::new(position, shake * pose.rotation));
        let throw = if it.reflected_for > 0.0 { it.throw } else { Vec3::ZERO };
        (it.lost_for <= 0.0).then_some(Isometry::at(throw) * seen)
    }
}

/// A device in its bone's frame.
fn mount(skeleton: &Skeleton, role: Role, rng: &mut Rng) -> Isometry {
    let any_way = Quat::from_vec4(gaussian(rng).normalize());
    let (sin, cos) = (TAU * rng.f32()).sin_cos();
    let along = within(-0.05..0.05, rng);
    let position = match role {
        Role::Head => {
            let tilt = gaussian(rng).truncate().normalize() * within(0.0..HEADSET_TILT, rng);
            return Isometry::new(skeleton.eye(), Quat::from_scaled_axis(tilt));
        }
        Role::LeftHand => return Isometry::new(skeleton.hand(Side::Left).palm, any_way),
        Role::RightHand => return Isometry::new(skeleton.hand(Side::Right).palm, any_way),
        Role::Hips | Role::Chest => Vec3::new(0.12 * sin, along, 0.12 * cos),
        Role::LeftElbow | Role::RightElbow => Vec3::new(along, 0.05 * sin, 0.05 * cos),
        Role::LeftKnee | Role::RightKnee => Vec3::new(0.06 * sin, along, 0.06 * cos),
        Role::LeftFoot | Role::RightFoot => Vec3::new(0.05 * sin, along.abs(), 0.1 * cos),
    };
    Isometry::new(position * skeleton.height() / 1.75, any_way)
}

fn within(range: Range<f32>, rng: &mut Rng) -> f32 {
    range.start + rng.f32() * (range.end - range.start)
}

/// Four samples of the standard normal distribution.
fn gaussian(rng: &mut Rng) -> Vec4 {
    let mut sample = || (-2.0 * (1.0 - rng.f32()).ln()).sqrt() * (TAU * rng.f32()).cos();
    Vec4::new(sample(), sample(), sample(), sample())
}
