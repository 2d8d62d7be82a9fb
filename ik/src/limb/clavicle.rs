//! The shoulder, on the sphere that its clavicle allows it.

use glam::{Quat, Vec3A};

use super::tuning::*;
use crate::math::{direction, reject, smoothstep, soft_limit, swing_to_gain};

/// Sums small shifts of the shoulder, and then turns once. Points are measured from where the
/// shoulder starts.
pub(crate) struct Clavicle {
    /// The bone's starting direction, and its length: 0 if the avatar has none.
    rest: Vec3A,
    length: f32,
    arm: f32,
    /// Perpendicular to `rest`.
    shift: Vec3A,
}

impl Clavicle {
    /// `bone` runs from the clavicle's joint to the shoulder. `arm` is the arm's length.
    #[inline(always)]
    pub fn new(bone: Vec3A, arm: f32) -> Self {
        let (rest, length) = direction(bone, Vec3A::ZERO);
        Self { rest, length, arm, shift: Vec3A::ZERO }
    }

    /// The furthest that a clavicle of this `length` moves the shoulder.
    #[inline]
    pub fn travel(length: f32) -> f32 {
        2.0 * MAX_CLAVICLE_TURN * length
    }

    /// Adds the part of `shift` that turning the bone can make.
    #[inline(always)]
    pub fn pull(&mut self, shift: Vec3A) {
        self.shift += reject(shift, self.rest);
    }

    /// Moves with a raised or reaching `wrist`, in the chest's frame, as shoulders do long before they must.
    #[inline(always)]
    pub fn follow(&mut self, wrist: Vec3A) {
        let reach = (wrist * self.arm.recip()).clamp(Vec3A::NEG_ONE, Vec3A::ONE);
        let forward = PROTRACTION * reach.z * reach.z.abs();
        self.pull(Vec3A::new(0.0, ELEVATION * smoothstep(reach.y), forward) * self.arm);
    }

    /// Moves, by the share `weight`, to be `upper_arm` metres from a tracked `elbow`.
    #[inline(always)]
    pub fn meet(&mut self, elbow: Vec3A, upper_arm: f32, weight: f32) {
        let towards = elbow - self.shift;
        let distance = towards.length().max(1e-6);
        self.shift +=
            swing_to_gain(towards / distance, self.rest) * ((distance - upper_arm) * weight);
    }

    /// Takes over from an arm that is nearly straight, because an elbow that straightens at a
    /// steady pace snaps shut. An elbow that is `tracked`, from 0 to 1, needs no such help.
    #[inline(always)]
    pub fn reach(&mut self, wrist: Vec3A, tracked: f32) {
        let room = (FULL_REACH - EASY_REACH) * (1.0 - tracked) * self.arm;
        let easy = FULL_REACH * self.arm - room;
        let towards = wrist - self.shift;
        if towards.length_squared() > easy * easy {
            let distance = towards.length();
            let over = distance - easy;

            self.shift +=
                swing_to_gain(towards / distance, self.rest) * (over - soft_limit(over, room));
        }
    }

    /// The bone's rotation, and how far that moves the shoulder. `up` is the chest's Y axis.
    #[inline(always)]
    pub fn turn(&self, up: Vec3A) -> (Quat, Vec3A) {
        let mut half = self.shift * (0.5 * self.length / (self.length * self.length + 1e-8));
        let mut squared = half.length_squared();
        let too_low = -MAX_CLAVICLE_DROP - half.dot(up);
        if too_low > 0.0 || squared > MAX_CLAVICLE_TURN * MAX_CLAVICLE_TURN {
            half += reject(up, self.rest) * too_low.max(0.0);
            squared = half.length_squared();
            if squared > MAX_CLAVICLE_TURN * MAX_CLAVICLE_TURN {
                half *= MAX_CLAVICLE_TURN / squared.sqrt();
                squared = MAX_CLAVICLE_TURN * MAX_CLAVICLE_TURN;
            }
        }
        let rotation = self.rest.cross(half).extend(1.0) / (1.0 + squared).sqrt();
        let moved = (half - self.rest * squared) * (2.0 * self.length / (1.0 + squared));
        (Quat::from_vec4(rotation), moved)
    }
}
