//! The motion that every solver follows: a figure that strolls round a circle, waving its arms.

use handfast_ik::glam::{EulerRot, Quat, Vec3};
use handfast_ik::{Bone, Pose, Side, Skeleton};

/// The pose at `seconds`, with the arms as they are at `arm_seconds`.
pub fn pose(skeleton: &Skeleton, seconds: f32, arm_seconds: f32) -> Pose {
    let mut local = [Quat::IDENTITY; Bone::COUNT];
    let wave = |rate: f32| (rate * seconds).sin();
    let heading = Quat::from_rotation_y(0.6 * seconds);
    local[Bone::Hips] = heading * Quat::from_rotation_y(0.1 * wave(6.0));
    local[Bone::Spine] = Quat::from_euler(EulerRot::XYZ, 0.1 * wave(1.3), 0.2 * wave(2.1), 0.0);
    local[Bone::Head] = Quat::from_euler(EulerRot::YXZ, 0.4 * wave(1.7), 0.2 * wave(2.9), 0.0);
    for side in Side::BOTH {
        let stride = 6.0 * seconds + side.sign() * std::f32::consts::FRAC_PI_2;
        local[side.upper_leg()] = Quat::from_rotation_x(-0.2 - 0.3 * stride.sin());
        local[side.lower_leg()] = Quat::from_rotation_x(0.5 + 0.3 * stride.cos());
        local[side.foot()] = Quat::from_rotation_x(-0.3);

        let angles = arm_angles(arm_seconds + side.sign().min(0.0));
        let [up, forward, roll, elbow, twist, flex, deviate] = angles;
        let mirrored = |order, [a, b, c]: [f32; 3]| {
            let left = Quat::from_euler(order, a, b, c);
            Quat::from_xyzw(left.x, left.y * side.sign(), left.z * side.sign(), left.w)
        };
        local[side.upper_arm()] = mirrored(EulerRot::ZYX, [up, forward, roll]);
        local[side.lower_arm()] = mirrored(EulerRot::YXZ, [elbow, 0.0, 0.0]);
        local[side.hand()] = mirrored(EulerRot::XZY, [twist, flex, deviate]);
    }
    let hips = skeleton.rest(Bone::Hips) + Vec3::Y * (0.01 * wave(12.0) - 0.02);
    Pose::from_local(skeleton, hips + heading * Vec3::NEG_X * 1.2, &local)
}

/// A left arm's seven hinges from the shoulder down, in radians from the T-pose. They keep clear
/// of the poses in which a Jacobian is singular, where `k` would be slower or fail.
pub fn arm_angles(seconds: f32) -> [f32; 7] {
    let middles_ranges_and_rates = [
        (-0.5, 0.7, 2.3),
        (-0.5, 0.4, 3.1),
        (-0.3, 0.4, 1.9),
        (-1.3, 0.5, 3.7),
        (-0.5, 0.6, 2.9),
        (0.0, 0.4, 4.3),
        (0.0, 0.2, 3.3),
    ];
    middles_ranges_and_rates.map(|(middle, range, rate)| middle + range * (rate * seconds).sin())
}
