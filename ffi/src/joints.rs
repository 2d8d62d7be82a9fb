//! A body as a flat list of poses, which is how engines take it.

use handfast::ik::{Bone, Finger, Isometry, Pose, Side, Skeleton};

use crate::HfPose;
use crate::buffers::check_length;
use crate::status::Result;

/// The joints of the body, without fingers and palms. They come first among the `HfJoint`s.
pub const HF_BONE_COUNT: usize = 22;
/// How many `HfJoint`s there are.
pub const HF_JOINT_COUNT: usize = 54;

const _: () = assert!(HF_BONE_COUNT == Bone::COUNT);
const _: () = assert!(HF_JOINT_COUNT == HfJoint::RightPalm as usize + 1);

/// An index into a list of poses. The names are those of VRM 1.0.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum HfJoint {
    Hips,
    Spine,
    Chest,
    UpperChest,
    Neck,
    Head,
    LeftShoulder,
    LeftUpperArm,
    LeftLowerArm,
    LeftHand,
    RightShoulder,
    RightUpperArm,
    RightLowerArm,
    RightHand,
    LeftUpperLeg,
    LeftLowerLeg,
    LeftFoot,
    LeftToes,
    RightUpperLeg,
    RightLowerLeg,
    RightFoot,
    RightToes,
    LeftThumbMetacarpal,
    LeftThumbProximal,
    LeftThumbDistal,
    LeftIndexProximal,
    LeftIndexIntermediate,
    LeftIndexDistal,
    LeftMiddleProximal,
    LeftMiddleIntermediate,
    LeftMiddleDistal,
    LeftRingProximal,
    LeftRingIntermediate,
    LeftRingDistal,
    LeftLittleProximal,
    LeftLittleIntermediate,
    LeftLittleDistal,
    RightThumbMetacarpal,
    RightThumbProximal,
    RightThumbDistal,
    RightIndexProximal,
    RightIndexIntermediate,
    RightIndexDistal,
    RightMiddleProximal,
    RightMiddleIntermediate,
    RightMiddleDistal,
    RightRingProximal,
    RightRingIntermediate,
    RightRingDistal,
    RightLittleProximal,
    RightLittleIntermediate,
    RightLittleDistal,
    /// The middle of the palm's skin, turned like the hand: it faces its -Y.
    LeftPalm,
    RightPalm,
}

/// The pose of every joint, by [`HfJoint`].
pub(crate) fn joints(pose: &Pose, skeleton: &Skeleton) -> [HfPose; HF_JOINT_COUNT] {
    let mut joints = [HfPose::default(); HF_JOINT_COUNT];
    for bone in Bone::ALL {
        joints[bone as usize] = pose[bone].into();
    }
    // A short spine's last bone turns for those that it lacks, or the shoulders would be off.
    for (below, bone) in [(Bone::Chest, Bone::UpperChest), (Bone::Spine, Bone::Chest)] {
        if !skeleton.has(bone) {
            joints[below as usize].rotation = joints[bone as usize].rotation;
        }
    }
    let mut fingers = joints[HF_BONE_COUNT..].iter_mut();
    for side in Side::BOTH {
        for finger in Finger::ALL {
            let bones = skeleton.hand(side).bones(side, finger, &pose.fingers[side]);
            for (bone, joint) in bones[..3].iter().zip(&mut fingers) {
                *joint = (pose[side.hand()] * *bone).into();
            }
        }
    }
    for side in Side::BOTH {
        joints[HfJoint::LeftPalm as usize + side as usize] = pose.palm(skeleton, side).into();
    }
    joints
}

/// The body that a host has posed. It has nothing to say of the bones that its avatar lacks.
pub(crate) fn body(bones: &[HfPose], skeleton: &Skeleton) -> Result<Pose> {
    check_length(bones.len(), HF_BONE_COUNT, "bones")?;
    let mut pose = Pose::rest(skeleton);
    for bone in Bone::ALL {
        pose[bone] = match bone.parent().filter(|_| !skeleton.has(bone)) {
            Some(parent) => pose[parent] * Isometry::at(skeleton.offset(bone)),
            None => bones[bone as usize].checked(bone.name())?,
        };
    }
    Ok(pose)
}
