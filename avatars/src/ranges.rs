//! Checks a motion against what joints can do. One that is out of range all the time was misread.

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Pose, Side, Skeleton};

use crate::placement::quantile;

/// The degrees that a joint may turn from the T-pose for three quarters of a motion.
const WRIST: f32 = 75.0;
const ANKLE: f32 = 80.0;
const NECK: f32 = 80.0;
const CLAVICLE: f32 = 50.0;
/// The same, about the bone's own length. A forearm's roll counts as the wrist's.
pub(crate) const WRIST_TWIST: f32 = 110.0;
const ANKLE_TWIST: f32 = 55.0;
const NECK_TWIST: f32 = 80.0;
/// The degrees that a knee or an elbow may bend backwards for a quarter of it.
const OVERSTRETCH: f32 = 35.0;

/// Names the bones that `poses` keep in a place where no person's can stay.
pub(crate) fn check(skeleton: &Skeleton, poses: &[Pose]) -> Vec<String> {
    let lower_quartile = |degrees: &dyn Fn(&Pose) -> f32| {
        quantile(poses.iter().map(degrees).collect(), 0.25).unwrap_or(0.0)
    };
    let bend = |pose: &Pose, bone: Bone, from: Bone, axis: Vec3| {
        (pose[bone].rotation * axis).angle_between(pose[from].rotation * axis).to_degrees()
    };
    let mut warnings = Vec::new();
    let mut limit = |bone: Bone, most: f32, degrees: &dyn Fn(&Pose) -> f32| {
        let usual = lower_quartile(degrees);
        if usual > most {
            warnings.push(format!(
                "{bone} is nearly always bent by {usual:.0}° or more; it may be misread"
            ));
        }
    };
    limit(Bone::Head, NECK, &|pose| bend(pose, Bone::Head, Bone::UpperChest, Vec3::Y));
    for side in Side::BOTH {
        // A hand that bears weight lies flat on the floor, at right angles to the arm.
        let is_free = |pose: &Pose| pose[side.hand()].position.y > 0.15 * skeleton.height();
        limit(side.hand(), WRIST, &|pose| {
            bend(pose, side.hand(), side.lower_arm(), Vec3::X) * f32::from(is_free(pose))
        });
        limit(side.foot(), ANKLE, &|pose| bend(pose, side.foot(), side.lower_leg(), Vec3::Z));
        limit(side.shoulder(), CLAVICLE, &|pose| {
            bend(pose, side.shoulder(), Bone::UpperChest, Vec3::X)
        });
    }
    let limbs = Side::BOTH.into_iter().flat_map(|side| {
        [
            (side.hand(), side.lower_arm(), Vec3::X, WRIST_TWIST),
            (side.foot(), side.lower_leg(), Vec3::Z, ANKLE_TWIST),
        ]
    });
    for (bone, from, axis, most) in
        limbs.chain([(Bone::Head, Bone::UpperChest, Vec3::Y, NECK_TWIST)])
    {
        let usual = lower_quartile(&|pose| twist(pose[from].rotation, pose[bone].rotation, axis));
        if usual > most {
            warnings.push(format!(
                "{bone} is nearly always twisted by {usual:.0}° or more; it may be misread"
            ));
        }
    }
    for side in Side::BOTH {
        for (upper, lower, axis, ahead) in [
            (side.upper_arm(), side.lower_arm(), Vec3::X * side.sign(), Vec3::Z),
            (side.upper_leg(), side.lower_leg(), Vec3::NEG_Y, Vec3::NEG_Z),
        ] {
            let flexion = lower_quartile(&|pose| {
                let direction = pose[upper].rotation.inverse() * pose[lower].rotation * axis;
                direction.dot(ahead).clamp(-1.0, 1.0).asin().to_degrees()
            });
            if flexion < -OVERSTRETCH {
                warnings.push(format!("{lower} often bends backwards; it may be misread"));
            }
        }
    }
    warnings
}

/// The degrees, from 0 to 180, by which `to` is turned from `from` about their own `axis`.
pub(crate) fn twist(from: Quat, to: Quat, axis: Vec3) -> f32 {
    let turn = from.inverse() * to;
    2.0 * turn.xyz().dot(axis).abs().atan2(turn.w.abs()).to_degrees()
}
