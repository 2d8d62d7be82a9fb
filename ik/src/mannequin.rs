use glam::Vec3;

use crate::{Bone, Side, Skeleton};

impl Skeleton {
    /// The built-in body: an adult 1.73 m tall, with every bone.
    pub fn mannequin() -> Self {
        Self::new(|bone| Some(joint(bone))).expect("the mannequin's measures are sound")
    }
}

fn joint(bone: Bone) -> Vec3 {
    use Bone::*;
    let [out, up, forward] = match bone {
        Hips => [0.0, 0.96, 0.0],
        Spine => [0.0, 1.06, -0.005],
        Chest => [0.0, 1.18, -0.01],
        UpperChest => [0.0, 1.30, -0.015],
        Neck => [0.0, 1.45, -0.02],
        Head => [0.0, 1.54, -0.005],
        LeftShoulder | RightShoulder => [0.03, 1.40, -0.015],
        LeftUpperArm | RightUpperArm => [0.175, 1.40, -0.015],
        LeftLowerArm | RightLowerArm => [0.465, 1.40, -0.015],
        LeftHand | RightHand => [0.72, 1.40, -0.015],
        LeftUpperLeg | RightUpperLeg => [0.09, 0.91, 0.0],
        LeftLowerLeg | RightLowerLeg => [0.09, 0.49, 0.0],
        LeftFoot | RightFoot => [0.09, 0.075, -0.02],
        LeftToes | RightToes => [0.09, 0.025, 0.115],
    };
    Vec3::new(out * bone.side().map_or(0.0, Side::sign), up, forward)
}
