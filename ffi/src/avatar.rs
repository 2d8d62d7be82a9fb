//! Avatars: reading one, its measures, and posing its file's nodes.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use glam::Vec3;
use handfast::avatars::{Avatar, Model, Options, Rig};
use handfast::ik::{Bone, Capsule, Finger, Isometry, Pose, Side, Skeleton};

use crate::buffers::{Buffer, list, required, text};
use crate::joints::joints;
use crate::status::{Result, guard};
use crate::values::choose;
use crate::{HF_JOINT_COUNT, HfPose, HfStatus, HfVec3};

/// A body: its proportions, and the file that it came from, if any.
pub struct HfAvatar {
    pub(crate) avatar: Avatar,
    /// Made when it is first needed.
    rig: Option<Rig>,
}

/// Where one joint of an engine's own avatar is in the T-pose, with the soles at Y = 0.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HfRestJoint {
    /// An `HfJoint` below `HF_BONE_COUNT`.
    pub bone: u32,
    /// In metres.
    pub position: HfVec3,
}

/// Everything within `radius` of a segment, in a joint's frame.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct HfCapsule {
    pub start: HfVec3,
    pub end: HfVec3,
    pub radius: f32,
}

/// The size of a body.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HfMeasures {
    /// From the soles to the top of the head.
    pub height: f32,
    /// The point between the eyes, in the head's frame.
    pub eye: HfVec3,
}

/// Where one node of an avatar's file goes in its parent's frame. Its scale stays.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HfNodePose {
    /// Its glTF index.
    pub node: u32,
    /// In the parent's units.
    pub pose: HfPose,
}

impl HfAvatar {
    pub(crate) fn new(avatar: Avatar) -> Box<Self> {
        Box::new(Self { avatar, rig: None })
    }

    pub(crate) fn model(&self) -> Result<&Model> {
        self.avatar.model().ok_or_else(|| HfStatus::BadAvatar.because("the avatar has no model"))
    }

    pub(crate) fn solve_nodes(&mut self, pose: &Pose) -> Result<Vec<HfNodePose>> {
        let rig = match self.rig.take() {
            Some(rig) => rig,
            None => self.model()?.rig(),
        };
        let nodes = self.rig.insert(rig).solve(pose).iter().map(|solved| HfNodePose {
            node: solved.node as u32,
            pose: Isometry::new(solved.translation, solved.rotation).into(),
        });
        Ok(nodes.collect())
    }
}

pub(crate) fn skeleton_of(avatar: Option<&HfAvatar>) -> Result<&Skeleton> {
    Ok(required(avatar, "avatar")?.avatar.skeleton())
}

/// A body that was measured wherever it stood in a scene would be too tall, or inside out.
fn check_stance(skeleton: &Skeleton) -> Result {
    let rest = Pose::rest(skeleton);
    let at = |bone: Bone| rest[bone].position;
    let ankles = at(Bone::LeftFoot).y.min(at(Bone::RightFoot).y);
    let size = at(Bone::Head).y - ankles;
    let left = at(Bone::LeftUpperArm) - at(Bone::RightUpperArm);
    let fault = if left.x < left.length() * 10_f32.to_radians().cos() {
        "its shoulders are turned"
    } else if !(-0.03 * size..0.3 * size).contains(&ankles) {
        "its feet are not on the floor"
    } else if at(Bone::Hips).with_y(0.0).length() > 0.2 * size {
        "its hips are not above the origin"
    } else {
        return Ok(());
    };
    let rule = "the body must be measured at the origin, facing +Z";
    Err(HfStatus::BadAvatar.because(format_args!("{rule}, but {fault}")))
}

/// The built-in body: an adult 1.73 m tall.
#[unsafe(no_mangle)]
pub extern "C" fn hf_avatar_mannequin(avatar: Option<&mut MaybeUninit<Box<HfAvatar>>>) -> HfStatus {
    guard(|| {
        required(avatar, "avatar")?.write(HfAvatar::new(Avatar::mannequin()));
        Ok(())
    })
}

/// Reads the contents of a VRM, GLB or BVH file, and no other file. `name` is for messages.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_avatar_read(
    name: *const c_char,
    bytes: *const u8,
    length: usize,
    avatar: Option<&mut MaybeUninit<Box<HfAvatar>>>,
) -> HfStatus {
    guard(|| {
        let (name, bytes) = unsafe { (text(name, "name")?, list(bytes, length, "bytes")?) };
        let avatar = required(avatar, "avatar")?;
        let read = Avatar::from_bytes(name, bytes, &Options::default());
        avatar.write(HfAvatar::new(read.map_err(|error| HfStatus::BadAvatar.because(error))?));
        Ok(())
    })
}

/// A body from the joints of an avatar that the engine has loaded. The chest, upper chest, neck,
/// shoulders and toes may be left out. Hands, eyes and collision capsules are estimated.
/// A body that does not stand at the origin and face +Z is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_avatar_from_joints(
    joints: *const HfRestJoint,
    count: usize,
    avatar: Option<&mut MaybeUninit<Box<HfAvatar>>>,
) -> HfStatus {
    guard(|| {
        let mut rest = [None; Bone::COUNT];
        for joint in unsafe { list(joints, count, "joints") }? {
            let bone = choose(&Bone::ALL, joint.bone, "bone")?;
            rest[bone] = Some(joint.position.checked(bone.name())?);
        }
        let skeleton = Skeleton::new(|bone| rest[bone]);
        let skeleton = skeleton.map_err(|error| HfStatus::BadAvatar.because(error))?;
        check_stance(&skeleton)?;
        required(avatar, "avatar")?.write(HfAvatar::new(skeleton.into()));
        Ok(())
    })
}

/// Frees an avatar, which may be null. Peers that were given it keep what they need.
#[unsafe(no_mangle)]
pub extern "C" fn hf_avatar_free(avatar: Option<Box<HfAvatar>>) {
    guard(|| {
        drop(avatar);
        Ok(())
    });
}

/// The body's height, and where its eyes are.
#[unsafe(no_mangle)]
pub extern "C" fn hf_avatar_measures(
    avatar: Option<&HfAvatar>,
    measures: Option<&mut MaybeUninit<HfMeasures>>,
) -> HfStatus {
    guard(|| {
        let skeleton = skeleton_of(avatar)?;
        let found = HfMeasures { height: skeleton.height(), eye: skeleton.eye().into() };
        required(measures, "measures")?.write(found);
        Ok(())
    })
}

/// Writes the `HF_JOINT_COUNT` poses of the T-pose, at the origin and facing +Z.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_avatar_rest(
    avatar: Option<&HfAvatar>,
    poses: *mut HfPose,
    capacity: usize,
) -> HfStatus {
    guard(|| {
        let skeleton = skeleton_of(avatar)?;
        let mut rest = Pose::rest(skeleton);
        rest.fingers = Default::default();
        unsafe { Buffer::new(poses, capacity, "poses") }?.write(&joints(&rest, skeleton))
    })
}

/// Writes `HF_JOINT_COUNT` capsules, which can be drawn as a mannequin. Some have a radius of 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_avatar_capsules(
    avatar: Option<&HfAvatar>,
    capsules: *mut HfCapsule,
    capacity: usize,
) -> HfStatus {
    guard(|| {
        let skeleton = skeleton_of(avatar)?;
        let body = Bone::ALL.map(|bone| skeleton.capsule(bone));
        let fingers = Side::BOTH.map(|side| skeleton.hand(side)).into_iter().flat_map(|hand| {
            let joints = Finger::ALL.iter().flat_map(|&it| hand.joints[it as usize].windows(2));
            let radius = hand.finger_radius;
            joints.map(move |ends| Capsule { start: Vec3::ZERO, end: ends[1] - ends[0], radius })
        });
        let mut all = [HfCapsule::default(); HF_JOINT_COUNT];
        for (slot, Capsule { start, end, radius }) in
            all.iter_mut().zip(body.into_iter().chain(fingers))
        {
            *slot = HfCapsule { start: start.into(), end: end.into(), radius };
        }
        unsafe { Buffer::new(capsules, capacity, "capsules") }?.write(&all)
    })
}

/// The avatar as one GLB that refers to no other file, for the engine's own loader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_avatar_file(
    avatar: Option<&HfAvatar>,
    bytes: *mut u8,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> HfStatus {
    guard(|| {
        let file = required(avatar, "avatar")?.model()?.glb();
        unsafe { Buffer::new(bytes, capacity, "bytes") }?.write_counted(file, count)
    })
}

/// "Title by Author (terms)", as far as the file says. Show it wherever the avatar is shown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_avatar_credit(
    avatar: Option<&HfAvatar>,
    text: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> HfStatus {
    guard(|| {
        let credit = required(avatar, "avatar")?.avatar.licence().credit().unwrap_or_default();
        unsafe { Buffer::new(text.cast(), capacity, "text") }?.write_text(&credit, length)
    })
}

/// What to ask the wearer before `hf_peer_share_avatar`. It is empty if the file's licence lets
/// anyone wear it and pass it on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_avatar_question(
    avatar: Option<&HfAvatar>,
    text: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> HfStatus {
    guard(|| {
        let question = required(avatar, "avatar")?.avatar.licence().question().unwrap_or_default();
        unsafe { Buffer::new(text.cast(), capacity, "text") }?.write_text(&question, length)
    })
}
