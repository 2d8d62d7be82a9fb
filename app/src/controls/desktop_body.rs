//! The body that keys and the mouse move, as the devices that a person would wear.

use std::f32::consts::PI;

use bevy::prelude::*;
use bevy_handfast::handfast::ik::{Isometry, Role, Skeleton};
use bevy_handfast::handfast::tracking::{Device, DeviceKind};
use bevy_handfast::prelude::*;

pub const EMULATED: [Role; 3] = [Role::Hips, Role::LeftFoot, Role::RightFoot];
/// How far ahead of the eyes a hand that points at nothing is, in arm lengths.
const USUAL_DEPTH: f32 = 0.92;

/// Its own space stands on the floor of the tracking space, and faces -Z when `yaw` is 0.
#[derive(Resource)]
pub struct DesktopBody {
    pub yaw: f32,
    pub pitch: f32,
    /// How far the head is lowered, in metres.
    pub crouch: f32,
    /// What the mouse moves.
    pub limb: Limb,
    pub hands: [Hand; 2],
    /// How far each of the [`EMULATED`] trackers is from standing, if they are worn.
    pub trackers: Option<[Vec3; 3]>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Limb {
    Hand(Side),
    /// An index of [`EMULATED`].
    Tracker(usize),
}

#[derive(Clone, Copy)]
pub struct Hand {
    /// In the desktop body's own space; `None` until it is first placed.
    pub palm: Option<Vec3>,
    /// From the eyes, in arm lengths.
    pub depth: f32,
    /// Of the wrist, in radians.
    pub roll: f32,
    /// When it closed, in seconds.
    pub closed_at: Option<f32>,
}

impl Hand {
    pub const OPEN: Self = Self { palm: None, depth: USUAL_DEPTH, roll: 0.0, closed_at: None };
}

impl Default for DesktopBody {
    fn default() -> Self {
        let (limb, hands) = (Limb::Hand(Side::Right), [Hand::OPEN; 2]);
        Self { yaw: 0.0, pitch: -0.25, crouch: 0.0, limb, hands, trackers: None }
    }
}

impl DesktopBody {
    /// Whether the mouse moves this hand.
    pub fn leads(&self, side: Side) -> bool {
        self.limb == Limb::Hand(side)
    }

    /// Its own space in the tracking space.
    pub fn stance(&self) -> Isometry {
        Isometry::new(Vec3::ZERO, Quat::from_rotation_y(self.yaw))
    }

    /// In its own space, looking along -Z.
    pub fn eyes(&self, skeleton: &Skeleton) -> Isometry {
        let head =
            Isometry::new(self.joint(skeleton, Bone::Head), Quat::from_rotation_x(self.pitch));
        head * Isometry::at(about_face() * skeleton.eye())
    }

    /// A joint of the upright trunk, in its own space.
    pub fn joint(&self, skeleton: &Skeleton, bone: Bone) -> Vec3 {
        about_face() * skeleton.rest(bone) - Vec3::Y * self.crouch
    }

    /// Where a hand that does nothing hangs.
    pub fn resting_palm(&self, skeleton: &Skeleton, side: Side) -> Vec3 {
        let hang = Vec3::new(-0.14 * side.sign(), -1.05, -0.2) * skeleton.arm_length(side);
        self.joint(skeleton, side.upper_arm()) + hang
    }

    /// `palm`, or the nearest place to it that the arm reaches.
    pub fn within_reach(&self, skeleton: &Skeleton, side: Side, palm: Vec3) -> Vec3 {
        let shoulder = self.joint(skeleton, side.upper_arm());
        let reach = skeleton.arm_length(side) + skeleton.hand(side).palm.length();
        shoulder + (palm - shoulder).clamp_length_max(reach)
    }

    /// Its devices in the tracking space. In a T-pose it stands as calibration asks.
    pub fn devices(&self, skeleton: &Skeleton, in_t_pose: bool) -> Vec<Device> {
        let standing = |point| Isometry::new(about_face() * point, about_face().rotation);
        let eyes = match in_t_pose {
            true => standing(skeleton.rest(Bone::Head) + skeleton.eye()),
            false => self.eyes(skeleton) * about_face(),
        };
        let mut devices = vec![Device::new("desktop head", eyes).with_kind(DeviceKind::Headset)];
        for side in Side::BOTH {
            let palm = match in_t_pose {
                true => standing(skeleton.rest(side.hand()) + skeleton.hand(side).palm),
                false => self.palm(skeleton, side),
            };
            let serial = format!("desktop {} palm", side.name());
            devices.push(Device::new(serial, palm).with_kind(DeviceKind::Palm(side)));
        }
        for (index, (role, &shift)) in
            EMULATED.iter().zip(self.trackers.iter().flatten()).enumerate()
        {
            let mut strap = standing(skeleton.rest(role.bone()) + Vec3::Z * 0.1);
            if !in_t_pose {
                strap.position +=
                    shift - Vec3::Y * if *role == Role::Hips { self.crouch } else { 0.0 };
            }
            devices.push(Device::new(format!("emulated {}", index + 3), strap));
        }
        devices.iter_mut().for_each(|device| device.pose = self.stance() * device.pose);
        devices
    }

    /// The hand continues the forearm, and turns from the thigh to the floor as it rises.
    fn palm(&self, skeleton: &Skeleton, side: Side) -> Isometry {
        let Hand { palm, roll, .. } = self.hands[side];
        let palm = palm.unwrap_or(self.resting_palm(skeleton, side));
        let arm = (palm - self.joint(skeleton, side.upper_arm())).normalize_or(Vec3::NEG_Z);
        let fingers = (arm + Vec3::new(0.0, 0.45, -0.1)).normalize();
        let facing = Vec3::new(0.5 * side.sign(), -1.0, -0.5 * fingers.y.max(0.0));
        Isometry::new(
            palm,
            palm_rotation(side, fingers, Quat::from_axis_angle(fingers, roll) * facing),
        )
    }
}

/// From a skeleton's space, which faces +Z, to a camera's, and back.
fn about_face() -> Isometry {
    Isometry::new(Vec3::ZERO, Quat::from_rotation_y(PI))
}

/// The rotation of a hand whose fingers point one way, and whose palm faces about another.
pub fn palm_rotation(side: Side, fingers: Vec3, facing: Vec3) -> Quat {
    let x = fingers.normalize() * side.sign();
    let y = -facing.reject_from(x).normalize_or(x.any_orthonormal_vector());
    Quat::from_mat3(&Mat3::from_cols(x, y, x.cross(y)))
}
