//! The joints that are written for a skeleton that has no file of its own.

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Capsule, Finger, Pose, Side, Skeleton};

use crate::mapping::Slot;
use crate::rig::carrying;

pub(super) struct Armature {
    skeleton: Skeleton,
    /// Depth first, from the hips.
    pub joints: Vec<Joint>,
}

pub(super) struct Joint {
    pub slot: Slot,
    pub parent: Option<usize>,
    /// In the T-pose.
    pub rest: Vec3,
    /// From the parent's joint.
    pub offset: Vec3,
}

impl Armature {
    /// The bones that the skeleton really has, and all ten fingers.
    pub fn new(skeleton: &Skeleton) -> Self {
        let mut armature = Self { skeleton: skeleton.clone(), joints: Vec::new() };
        armature.add_bone(Bone::Hips, None);
        armature
    }

    fn add_bone(&mut self, bone: Bone, mut parent: Option<usize>) {
        let rest = self.skeleton.rest(bone);
        if self.skeleton.has(bone) {
            parent = self.add(bone.into(), parent, rest);
        }
        for child in Bone::ALL.into_iter().filter(|child| child.parent() == Some(bone)) {
            self.add_bone(child, parent);
        }
        let Some(side) = bone.side().filter(|side| side.hand() == bone) else { return };
        for finger in Finger::ALL {
            let joints = self.skeleton.hand(side).joints[finger as usize];
            (0..3).fold(parent, |parent, i| {
                self.add(Slot::Finger(side, finger, i), parent, rest + joints[i])
            });
        }
    }

    fn add(&mut self, slot: Slot, parent: Option<usize>, rest: Vec3) -> Option<usize> {
        let offset = rest - parent.map_or(Vec3::ZERO, |parent| self.joints[parent].rest);
        self.joints.push(Joint { slot, parent, rest, offset });
        Some(self.joints.len() - 1)
    }

    pub fn children(&self, joint: usize) -> impl Iterator<Item = usize> + '_ {
        (0..self.joints.len()).filter(move |&child| self.joints[child].parent == Some(joint))
    }

    /// Where a joint without children ends, in its own frame.
    pub fn tip(&self, joint: &Joint) -> Vec3 {
        let body = &self.skeleton;
        match joint.slot {
            Slot::Finger(side, finger, i) => {
                let joints = body.hand(side).joints[finger as usize];
                joints[i + 1] - joints[i]
            }
            Slot::Body(Bone::Head) => Vec3::Y * (body.height() - joint.rest.y),
            Slot::Body(foot) if foot.child().is_some() => body.offset(foot.child().unwrap_or(foot)),
            _ => Vec3::Z * 0.06 * body.leg_length(Side::Left),
        }
    }

    /// The capsules that a joint carries, in the T-pose.
    pub fn capsules(&self, joint: &Joint) -> Vec<Capsule> {
        let body = &self.skeleton;
        match joint.slot {
            Slot::Body(bone) => {
                std::iter::successors(Some(bone), |b| b.child().filter(|&b| !body.has(b)))
                    .map(|bone| {
                        body.capsule(bone).placed(handfast_ik::Isometry::at(body.rest(bone)))
                    })
                    .filter(|capsule| capsule.radius > 0.0)
                    .collect()
            }
            Slot::Finger(side, ..) => {
                let radius = body.hand(side).finger_radius;
                vec![Capsule { start: joint.rest, end: joint.rest + self.tip(joint), radius }]
            }
            Slot::Eye(_) => Vec::new(),
        }
    }

    /// Each joint's rotation in its parent's frame.
    pub fn rotations(&self, pose: &Pose) -> impl Iterator<Item = Quat> {
        let world = move |joint: &Joint| match joint.slot {
            Slot::Body(bone) => carrying(&self.skeleton, pose, bone).rotation,
            Slot::Finger(side, finger, i) => {
                pose[side.hand()].rotation
                    * self.skeleton.hand(side).bones(side, finger, &pose.fingers[side])[i].rotation
            }
            Slot::Eye(_) => pose[Bone::Head].rotation,
        };
        self.joints.iter().map(move |joint| {
            let parent = joint.parent.map_or(Quat::IDENTITY, |parent| world(&self.joints[parent]));
            (parent.inverse() * world(joint)).normalize()
        })
    }
}
