//! The shoulder, on the sphere that its clavicle allows it.

use glam::{Quat, Vec3A};

use crate::math::{nudge, ramp, reject};
use crate::{Side, Skeleton};

/// How far the shoulder rises under a hand held overhead, in arm lengths.
const SHRUG: f32 = 0.07;
/// The hand's heights over the shoulder, in arm lengths, between which it does so.
const SHRUG_HEIGHTS: [f32; 2] = [0.0, 1.0];
/// How far the shoulder follows a hand that reaches forwards or back, in arm lengths.
const PROTRACTION: f32 = 0.05;
/// The share of its length up to which an arm extends before the shoulder helps, and the share
/// that it then approaches.
const EASY_REACH: f32 = 0.96;
const FULL_REACH: f32 = 0.995;
/// The tangents of half the furthest that a clavicle turns, 30°, and that it drops.
const MOST_TURN: f32 = 0.27;
const MOST_DROP: f32 = 0.11;

/// A clavicle that gathers pulls on its shoulder. Points are in the chest's frame, from where the
/// shoulder is at rest. The pulls are small, so they add up without turning it each time.
pub(super) struct Clavicle {
    /// The unit direction of the bone at rest, and its length: 0 if the avatar has none.
    rest: Vec3A,
    length: f32,
    arm: f32,
    /// How far the shoulder has moved, square to `rest`.
    shift: Vec3A,
}

impl Clavicle {
    #[inline(always)]
    pub fn new(skeleton: &Skeleton, side: Side) -> Self {
        let length = skeleton.length(side.shoulder());
        let rest = Vec3A::from(skeleton.offset(side.upper_arm())) / length.max(1e-6);
        Self { rest, length, arm: skeleton.arm_length(side), shift: Vec3A::ZERO }
    }

    /// Moves with a raised or reaching `wrist`, as shoulders do long before they must.
    #[inline(always)]
    pub fn follow(&mut self, wrist: Vec3A) {
        let reach = (wrist * self.arm.recip()).clamp(Vec3A::NEG_ONE, Vec3A::ONE);
        let [up, forward] = [(Vec3A::Y, self.rest.y, SHRUG), (Vec3A::Z, self.rest.z, PROTRACTION)]
            .map(|(way, along, most)| (way - self.rest * along) * (most * self.arm));
        self.shift += up * ramp(reach.y, SHRUG_HEIGHTS) + forward * (reach.z * reach.z.abs());
    }

    /// Comes, by the share `weight`, to `upper_arm` metres from a tracked `elbow`.
    #[inline(always)]
    pub fn meet(&mut self, elbow: Vec3A, upper_arm: f32, weight: f32) {
        let towards = elbow - self.shift;
        let distance = towards.length().max(1e-6);
        self.shift += nudge(towards / distance, self.rest) * ((distance - upper_arm) * weight);
    }

    /// Takes over from an arm that is nearly straight, because an elbow that straightens at a
    /// steady pace snaps shut. An elbow that is `tracked`, from 0 to 1, straightens as it likes.
    #[inline(always)]
    pub fn reach(&mut self, wrist: Vec3A, tracked: f32) {
        let room = (FULL_REACH - EASY_REACH) * (1.0 - tracked) * self.arm;
        let easy = FULL_REACH * self.arm - room;
        let towards = wrist - self.shift;
        if towards.length_squared() > easy * easy {
            let distance = towards.length();
            let over = distance - easy;
            let by_elbow = over * room / (over * over + room * room + 1e-12).sqrt();
            self.shift += nudge(towards / distance, self.rest) * (over - by_elbow);
        }
    }

    /// The bone's rotation, and how far that moves the shoulder.
    #[inline(always)]
    pub fn turn(&self) -> (Quat, Vec3A) {
        let mut half = self.shift * (0.5 * self.length / (self.length * self.length + 1e-8));
        let mut squared = half.length_squared();
        if half.y < -MOST_DROP || squared > MOST_TURN * MOST_TURN {
            half = reject(half.with_y(half.y.max(-MOST_DROP)), self.rest);
            half = half.clamp_length_max(MOST_TURN);
            squared = half.length_squared();
        }
        let rotation = self.rest.cross(half).extend(1.0) / (1.0 + squared).sqrt();
        let moved = (half - self.rest * squared) * (2.0 * self.length / (1.0 + squared));
        (Quat::from_vec4(rotation), moved)
    }
}
