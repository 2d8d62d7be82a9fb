use glam::Vec3;

use super::reach::{radius, shrug_travel, small_turn};
use super::{Spring, smoothstep};
use crate::{Bone, Isometry, Pose, Side, Skeleton};

/// How far the lean and the clavicle together move a shoulder: in arm lengths, and at most in metres.
const TRAVEL: f32 = 0.47;
const LONGEST_TRAVEL: f32 = 0.245;
/// The furthest that a waist bends, in radians.
const DEEPEST: f32 = 0.7;
/// The share of its reach that an arm uses before the body helps.
const COMFORT: f32 = 0.8;
/// In seconds.
const LAG: f32 = 0.06;

/// A body's bend at the waist towards what its hands cannot comfortably reach. The hips and legs
/// stay, and the head keeps looking where it did. The default is upright.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lean(Spring<Vec3>);

impl Lean {
    /// Leans `pose` for one frame of `elapsed` seconds. `targets` has, by [`Side`], where each palm
    /// is wanted; without any the body straightens.
    pub fn towards(
        &mut self,
        targets: [Option<Vec3>; 2],
        skeleton: &Skeleton,
        pose: &mut Pose,
        elapsed: f32,
    ) {
        let (waist, hips) = (pose[Bone::Spine].position, pose[Bone::Hips].rotation);
        let (mut wanted, mut deepest) = (Vec3::ZERO, DEEPEST);
        for side in Side::BOTH {
            let shoulder = pose[side.upper_arm()].position;
            let lever = shoulder.distance(waist).max(1e-3);
            let both = (TRAVEL * skeleton.arm_length(side)).min(LONGEST_TRAVEL);
            let travel = (both - shrug_travel(skeleton, side)).max(0.3 * both);
            deepest = deepest.min(travel / lever);
            let Some(target) = targets[side] else { continue };
            let need = target.distance(shoulder) - COMFORT * radius(skeleton, side);
            let shift = target.distance(pose.palm(skeleton, side).position);
            let effort = smoothstep(need / (1.7 * travel)).min(shift / travel);
            // A target in line with the waist and the shoulder gains nothing from a lean.
            let axis = (shoulder - waist).cross((target - shoulder).normalize_or_zero()) / lever;
            wanted += axis * (effort * travel / lever / axis.length().max(0.6));
        }
        // Kept in the frame of the hips, so that it turns with them.
        let wanted = hips.conjugate() * wanted.clamp_length_max(deepest);
        if self.0.follow(wanted, LAG, elapsed).length_squared() < 1e-10 && wanted == Vec3::ZERO {
            *self = Self::default();
            return;
        }
        let turn = small_turn((hips * self.0.value.clamp_length_max(deepest)).into());
        let bend = Isometry::new(waist - turn * waist, turn);
        let gaze = pose[Bone::Head].rotation;
        for &bone in &Bone::ALL[Bone::Spine as usize..=Bone::RightHand as usize] {
            pose[bone] = bend * pose[bone];
        }
        pose[Bone::Head].rotation = gaze;
    }

    /// Whether nothing is left of the lean.
    pub fn is_upright(&self) -> bool {
        *self == Self::default()
    }
}
