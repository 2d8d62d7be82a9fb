//! Unity's left-handed axes and its bone names, which both protocols use.

use std::sync::LazyLock;

use glam::{EulerRot, Quat, Vec3};
use handfast_ik::{Bone, Finger, Isometry, Side};

/// Between Unity's axes and ours, in either direction. Both face +Z, so only X turns round.
pub(super) fn mirror(Isometry { position: p, rotation: q }: Isometry) -> Isometry {
    Isometry::new(Vec3::new(-p.x, p.y, p.z), Quat::from_xyzw(q.x, -q.y, -q.z, q.w))
}

/// Our rotation for Unity's Euler angles: degrees, applied in the order Z, X, Y.
pub(super) fn rotation_from_euler(degrees: [f32; 3]) -> Quat {
    let [x, y, z] = degrees.map(f32::to_radians);
    mirror(Isometry::new(Vec3::ZERO, Quat::from_euler(EulerRot::YXZ, y, x, z))).rotation
}

/// Unity's Euler angles for our `rotation`.
pub(super) fn euler_from_rotation(rotation: Quat) -> [f32; 3] {
    let (y, x, z) = mirror(Isometry::new(Vec3::ZERO, rotation)).rotation.to_euler(EulerRot::YXZ);
    [x, y, z].map(f32::to_degrees)
}

/// One of Unity's humanoid bones that we pose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Joint {
    Body(Bone),
    /// Counted from the hand. Unity calls the thumb's three as it does the fingers'.
    Finger(Side, Finger, usize),
}

impl Joint {
    /// Its name in VRM 1.0.
    pub fn vrm_name(self) -> String {
        let (side, finger, index) = match self {
            Self::Body(bone) => return bone.name().into(),
            Self::Finger(side, finger, index) => (side, finger, index),
        };
        let parts = match finger {
            Finger::Thumb => ["Metacarpal", "Proximal", "Distal"],
            _ => ["Proximal", "Intermediate", "Distal"],
        };
        format!("{}{finger:?}{}", side.name(), parts[index])
    }
}

/// Every joint with its name, parents first.
pub(super) static JOINTS: LazyLock<Vec<(Joint, String)>> = LazyLock::new(|| {
    let mut joints: Vec<_> = Bone::ALL.map(|bone| (Joint::Body(bone), format!("{bone:?}"))).into();
    for side in Side::BOTH {
        for finger in Finger::ALL {
            for (index, part) in ["Proximal", "Intermediate", "Distal"].into_iter().enumerate() {
                joints.push((
                    Joint::Finger(side, finger, index),
                    format!("{side:?}{finger:?}{part}"),
                ));
            }
        }
    }
    joints
});

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turn_to_the_right_in_unity_is_one_here() {
        let forward = rotation_from_euler([0.0, 90.0, 0.0]) * Vec3::Z;
        assert!(forward.abs_diff_eq(Vec3::X * Side::Right.sign(), 1e-6));
    }

    #[test]
    fn euler_angles_pitch_before_they_turn() {
        let forward = rotation_from_euler([45.0, 90.0, 30.0]) * Vec3::Z;
        assert!(forward.abs_diff_eq(Vec3::new(-1.0, -1.0, 0.0).normalize(), 1e-6));
    }
}
