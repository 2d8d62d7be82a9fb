//! Tracking from the outside: simulated devices, datagrams and takes in, bones out.

mod calibration;
mod filtering;
mod glitches;
mod mixing;
mod osc;
mod slimevr;
mod takes;

use handfast_ik::glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Pose, Role, Skeleton, Trackers};
use handfast_tracking::{
    CalibrationState, Device, Flaws, SimulatedTrackers, Tracking, TrackingSettings,
};

const STEP: f64 = 1.0 / 90.0;

fn place(x: f32, z: f32, heading: f32) -> Isometry {
    Isometry::new(Vec3::new(x, 0.0, z), Quat::from_rotation_y(heading))
}

fn t_pose(skeleton: &Skeleton, at: Isometry) -> Pose {
    let mut pose = Pose::rest(skeleton);
    pose.transform(at);
    pose
}

/// Starts in the T-pose at the origin, then wanders and turns with every joint swinging.
fn dance(skeleton: &Skeleton, time: f64) -> Pose {
    let time = time.max(0.0) as f32;
    let mut local = Bone::ALL.map(|bone| {
        let rates = Vec3::new(1.3, 0.9, 1.7) + 0.13 * bone as usize as f32;
        Quat::from_scaled_axis(0.25 * (rates * time).map(f32::sin))
    });
    local[Bone::Hips] = Quat::from_rotation_y(0.9 * time);
    let wander = Vec3::new(0.8 * (0.9 * time).sin(), 0.0, 0.6 * (1.4 * time).sin());
    Pose::from_local(skeleton, skeleton.rest(Bone::Hips) + wander, &local)
}

/// The worst error of the first `points` roles in metres, a radian counting as 10 cm.
fn worst_error(trackers: &Trackers, truth: &Pose, points: usize) -> f32 {
    let error = |role: Role| {
        let (got, want) =
            (trackers[role].unwrap_or_else(|| panic!("no {role}")), truth[role.bone()]);
        got.position.distance(want.position) + 0.1 * got.rotation.angle_between(want.rotation)
    };
    Role::ALL.into_iter().take(points).map(error).fold(0.0, f32::max)
}

fn unfiltered() -> TrackingSettings {
    let mut settings = TrackingSettings::default();
    settings.smoothing = 0.0;
    settings
}

/// A performer in simulated trackers, and the clock.
struct Studio {
    tracking: Tracking,
    worn: SimulatedTrackers,
    now: f64,
}

impl Studio {
    fn new(performer: &Skeleton, avatar: &Skeleton, points: usize, seed: u64) -> Self {
        let worn = SimulatedTrackers::new(performer, points, Flaws::default(), seed);
        Self { tracking: Tracking::new(avatar, unfiltered()), worn, now: 0.0 }
    }

    /// Holds `pose`, letting `tamper` change what the devices report.
    fn hold_with(
        &mut self,
        pose: &Pose,
        seconds: f64,
        tamper: impl Fn(&mut Vec<Device>),
    ) -> Trackers {
        let mut trackers = Trackers::default();
        for _ in 0..(seconds / STEP).ceil() as usize {
            self.now += STEP;
            let mut devices = self.worn.devices(pose, STEP as f32);
            tamper(&mut devices);
            trackers = self.tracking.update(self.now, &devices);
        }
        trackers
    }

    fn hold(&mut self, pose: &Pose, seconds: f64) -> Trackers {
        self.hold_with(pose, seconds, |_| {})
    }

    fn show(&mut self, pose: &Pose) -> Trackers {
        self.hold(pose, STEP)
    }

    fn calibrated(mut self, t_pose: &Pose) -> Self {
        self.hold(t_pose, 1.0);
        assert_eq!(self.tracking.state(), CalibrationState::Calibrated);
        self
    }
}

/// How far the lower heel or ball is over the floor.
fn sole(body: &Skeleton, pose: &Pose) -> f32 {
    let joints = [Bone::LeftFoot, Bone::RightFoot, Bone::LeftToes, Bone::RightToes];
    joints
        .map(|bone| pose[bone].position.y - body.rest(bone).y)
        .into_iter()
        .fold(f32::MAX, f32::min)
}

/// On the floor with hanging arms. Thighs are raised by `thighs` radians, and shins by `shins`.
fn posed(body: &Skeleton, thighs: f32, shins: f32) -> Pose {
    let mut pose = Pose::rest(body);
    for side in handfast_ik::Side::BOTH {
        for bone in [side.upper_arm(), side.lower_arm(), side.hand()] {
            pose[bone].rotation = Quat::from_rotation_z(-90f32.to_radians() * side.sign());
        }
        pose[side.upper_leg()].rotation = Quat::from_rotation_x(-thighs);
        pose[side.lower_leg()].rotation = Quat::from_rotation_x(-shins);
    }
    pose.place_joints(body);
    pose.transform(Isometry::at(Vec3::NEG_Y * sole(body, &pose)));
    pose
}
