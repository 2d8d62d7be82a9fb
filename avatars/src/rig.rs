use std::f32::consts::PI;

use glam::{Affine3A, Quat, Vec3};
use handfast_ik::{Bone, Finger, Isometry, Pose, Side, Skeleton};

use crate::humanoid::{Humanoid, owners};
use crate::mapping::{self, Slot};
use crate::transform::{Transform, affine};
use crate::tree::Tree;

/// Turns a [`Pose`] into the local transforms of a file's nodes, for an engine to draw.
///
/// It drives the bones, the fingers, twist bones and whatever lies between them, and leaves hair
/// and clothes to others. Keep one for each body that is drawn.
#[derive(Clone, Debug)]
pub struct Rig {
    skeleton: Skeleton,
    /// Parents first.
    nodes: Vec<RigNode>,
    root: Affine3A,
    root_bone: Option<usize>,
    worlds: Vec<Affine3A>,
    solved: Vec<NodePose>,
}

/// Where one node goes in its parent's frame. Its scale stays as the file has it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NodePose {
    /// The glTF index of the node.
    pub node: usize,
    /// In the parent's units.
    pub translation: Vec3,
    /// A unit quaternion.
    pub rotation: Quat,
}

#[derive(Clone, Debug)]
struct RigNode {
    node: usize,
    /// An index into the nodes.
    parent: Option<usize>,
    drive: Drive,
    /// Whether it follows another node than its parent in the file.
    is_grafted: bool,
    default: Transform,
    /// The node in the normalised frame of what drives it.
    offset: Affine3A,
}

#[derive(Clone, Copy, Debug)]
enum Drive {
    /// Above the hips, and never moved.
    Fixed,
    /// The root bone, which follows the hips over the floor.
    Root,
    Bone(Bone),
    Finger(Side, Finger, usize),
    /// A twist bone, this far along a limb's bone, which takes part of the roll at its ends.
    Twist(Bone, f32),
}

impl Rig {
    /// `tree` and `locals` are the nodes as the file has them, and `tpose` is their places in the
    /// T-pose.
    pub(crate) fn new(
        humanoid: &Humanoid,
        tree: &Tree,
        locals: &[Transform],
        tpose: &[Affine3A],
    ) -> Self {
        let Humanoid { map, skeleton, .. } = humanoid;
        let owners = owners(&humanoid.tree, map);
        let is_grafted = |node: usize| humanoid.tree.nodes[node].parent != tree.nodes[node].parent;
        let mut drives: Vec<Option<Drive>> = (0..locals.len())
            .map(|node| owners[node].filter(|_| is_grafted(node)).map(Drive::Bone))
            .collect();
        for (node, owner) in owners.iter().enumerate().filter_map(|(n, owner)| Some((n, (*owner)?)))
        {
            if is_limb(owner) && mapping::is_twist(&tree.nodes[node].name) {
                let from_joint = Vec3::from(tpose[node].translation) - skeleton.rest(owner);
                let along = (from_joint.length() / skeleton.length(owner)).min(1.0);
                drives[node] = Some(Drive::Twist(owner, along));
            }
        }
        for (slot, node) in map.iter() {
            match slot {
                Slot::Body(bone) => drives[node] = Some(Drive::Bone(bone)),
                Slot::Finger(side, f, joint) => drives[node] = Some(Drive::Finger(side, f, joint)),
                Slot::Eye(_) => {}
            }
        }
        for &node in tree.order.iter().rev() {
            if let Some(parent) = tree.nodes[node].parent.filter(|_| drives[node].is_some()) {
                drives[parent].get_or_insert(owners[parent].map_or(Drive::Fixed, Drive::Bone));
            }
        }

        let mut nodes: Vec<RigNode> = Vec::new();
        let mut index_of = vec![None; locals.len()];
        for (node, drive) in tree.order.iter().filter_map(|&node| Some((node, drives[node]?))) {
            let joint = match drive {
                Drive::Fixed | Drive::Root => Vec3::ZERO,
                Drive::Bone(bone) | Drive::Twist(bone, _) => skeleton.rest(bone),
                Drive::Finger(side, finger, joint) => {
                    skeleton.rest(side.hand()) + skeleton.hand(side).joints[finger as usize][joint]
                }
            };
            let offset = Affine3A::from_translation(-joint) * tpose[node];
            let parent = tree.nodes[node].parent.and_then(|parent| index_of[parent]);
            index_of[node] = Some(nodes.len());
            let (is_grafted, default) = (is_grafted(node), locals[node]);
            nodes.push(RigNode { node, parent, drive, is_grafted, default, offset });
        }
        let root_bone = mapping::root_bone(tree, map);
        let (worlds, solved) = Default::default();
        Self {
            skeleton: skeleton.clone(),
            nodes,
            root: Affine3A::IDENTITY,
            root_bone,
            worlds,
            solved,
        }
    }

    /// Makes the file's root bone, if it has one, carry the travel, as game engines expect.
    pub(crate) fn with_root_motion(mut self) -> Self {
        let mut worlds: Vec<Affine3A> = Vec::new();
        for entry in &mut self.nodes {
            let parent = entry.parent.map_or(Affine3A::IDENTITY, |parent| worlds[parent]);
            worlds.push(parent * entry.default.affine());
            if Some(entry.node) == self.root_bone && matches!(entry.drive, Drive::Fixed) {
                (entry.drive, entry.offset) = (Drive::Root, parent * entry.default.affine());
            }
        }
        self
    }

    /// A node's rotation in the T-pose: in the world, and in its parent's frame.
    pub(crate) fn rest_rotations(&self, node: usize) -> Option<[Quat; 2]> {
        let world = |entry: &RigNode| entry.offset.to_scale_rotation_translation().1.normalize();
        let entry = self.nodes.iter().find(|entry| entry.node == node)?;
        let parent = entry.parent.map_or(Quat::IDENTITY, |parent| world(&self.nodes[parent]));
        Some([world(entry), parent.conjugate() * world(entry)])
    }

    /// Whether a node moves away from its parent: the hips, the root bone, or one that is grafted.
    pub(crate) fn travels(&self, node: usize) -> bool {
        let mut entries = self.nodes.iter().filter(|entry| entry.node == node);
        entries.any(|it| it.is_grafted || matches!(it.drive, Drive::Root | Drive::Bone(Bone::Hips)))
    }

    /// Says where the file's scene is in the space of the poses; at first, the identity.
    ///
    /// To draw a skeleton that was [`scaled`](Skeleton::scaled), give the root that scale.
    pub fn set_root(&mut self, root: Affine3A) {
        self.root = root;
    }

    /// The transforms that put the drawn bones on those of `pose`: always for the same nodes, in
    /// the same order. After the first call, nothing is allocated.
    pub fn solve(&mut self, pose: &Pose) -> &[NodePose] {
        let size = self.root.matrix3.y_axis.length();
        let fingers = Side::BOTH.map(|side| {
            Finger::ALL
                .map(|finger| self.skeleton.hand(side).bones(side, finger, &pose.fingers[side]))
        });
        self.worlds.clear();
        self.solved.clear();
        for entry in &self.nodes {
            let parent = entry.parent.map_or(self.root, |parent| self.worlds[parent]);
            let frame = match entry.drive {
                Drive::Fixed => {
                    self.worlds.push(parent * entry.default.affine());
                    continue;
                }
                Drive::Root => Isometry::at(
                    (pose[Bone::Hips].position - self.skeleton.rest(Bone::Hips)).with_y(0.0),
                ),
                Drive::Bone(bone) => carrying(&self.skeleton, pose, bone),
                Drive::Finger(side, finger, joint) => {
                    let bone = fingers[side][finger as usize][joint];
                    pose[side.hand()] * Isometry::new(bone.position * size, bone.rotation)
                }
                Drive::Twist(bone, along) => {
                    pose[bone] * Isometry::new(Vec3::ZERO, twist(&self.skeleton, pose, bone, along))
                }
            };
            let world = affine(frame) * Affine3A::from_scale(Vec3::splat(size)) * entry.offset;
            let local = entry.default.matching(parent, world);
            self.worlds.push(parent * local.affine());
            let Transform { translation, rotation, .. } = local;
            self.solved.push(NodePose { node: entry.node, translation, rotation });
        }
        &self.solved
    }
}

/// A bone as it carries its children: a short spine's last bone stands in for those it lacks.
pub(crate) fn carrying(skeleton: &Skeleton, pose: &Pose, mut bone: Bone) -> Isometry {
    while let Some(next @ (Bone::Chest | Bone::UpperChest)) = bone.child()
        && !skeleton.has(next)
    {
        bone = next;
    }
    pose[bone]
}

fn is_upper(bone: Bone) -> bool {
    bone.side().is_some_and(|side| bone == side.upper_arm() || bone == side.upper_leg())
}

fn is_limb(bone: Bone) -> bool {
    is_upper(bone) || bone.parent().is_some_and(is_upper)
}

/// The skin of a forearm or shin rolls more and more with the hand or foot. That of an upper arm
/// or thigh is offset back where it joins the trunk.
fn twist(skeleton: &Skeleton, pose: &Pose, bone: Bone, along: f32) -> Quat {
    let next = bone.child().unwrap_or(bone);
    let axis = skeleton.offset(next).normalize();
    let (joint, share) = if is_upper(bone) { (bone, 0.5 * (along - 1.0)) } else { (next, along) };
    let turn = pose.local(joint);
    let roll = 2.0 * (turn.xyz().dot(axis) * turn.w.signum()).atan2(turn.w.abs());
    // The roll wraps at 180°, so the share fades to zero there to avoid a pop.
    let fade = (PI - roll.abs()).min(0.5) / 0.5;
    Quat::from_axis_angle(axis, roll * share * fade)
}
