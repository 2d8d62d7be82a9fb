use glam::{Quat, Vec3};
use handfast_ik::{Bone, Finger, Fingers, Isometry, Pose, Side, Skeleton};

use crate::mapping::{self, BoneMap, Slot};
use crate::skin::{HandJoints, Skin};
use crate::tpose::{Evidence, Rest, swing};
use crate::tree::Tree;
use crate::{Error, ranges};

/// The least height of an ankle over its sole, as a share of the leg.
const ANKLE: f32 = 0.085;

/// A file's nodes, with their bone map and T-pose.
#[derive(Clone, Debug)]
pub(crate) struct Humanoid {
    /// What follows what; see [`Mapped`](crate::mapping::Mapped).
    pub tree: Tree,
    pub map: BoneMap,
    pub skeleton: Skeleton,
    /// Every node in the T-pose.
    pub tpose: Vec<Isometry>,
    pub warnings: Vec<String>,
}

impl Humanoid {
    /// `skin` gives the skin with the nodes at these places.
    pub fn new(
        evidence: &Evidence,
        skin: impl FnOnce(&[Isometry]) -> Skin,
        mut warnings: Vec<String>,
    ) -> Result<Self, Error> {
        let Evidence { tree, map, .. } = *evidence;
        let mut tpose = tpose_at_origin(evidence, &mut warnings);
        let mut skin = skin(&tpose);
        let hips = hips(evidence, &tpose, &skin);
        tpose.iter_mut().for_each(|node| node.position += hips);
        skin.shift(hips);

        let at = |node: usize| tpose[node].position;
        let eyes = map[Slot::Eye(Side::Left)].zip(map[Slot::Eye(Side::Right)]);
        skin.eye = skin.eye.or(eyes.map(|(left, right)| at(left).midpoint(at(right))));
        let hands = Side::BOTH.map(|side| {
            let beyond = tree.nodes[map.node(side.hand())].children.iter().copied();
            HandJoints {
                heel: beyond
                    .filter(|&node| mapping::is_hand(&tree.nodes[node].name))
                    .map(at)
                    .next(),
                fingers: Finger::ALL.map(|finger| {
                    let [first, second, third] = map.finger(side, finger);
                    let tip = third.and_then(|node| tree.nodes[node].children.first().copied());
                    [first, second, third, tip].map(|node| node.map(at))
                }),
            }
        });
        let skeleton = skin.measure(Skeleton::new(|bone| map[bone].map(at))?, &hands)?;
        check_build(&skeleton, &mut warnings);
        Ok(Self { tree: tree.clone(), map: map.clone(), skeleton, tpose, warnings })
    }

    /// The pose of the skeleton that best follows the file's `nodes`.
    ///
    /// A file may have joints between those of the humanoid. Aiming each bone at the next
    /// mapped joint includes their rotations.
    pub fn pose(&self, nodes: &[Isometry]) -> Pose {
        let turned = |node: usize| nodes[node].rotation * self.tpose[node].rotation.inverse();
        let mut pose = Pose::rest(&self.skeleton);
        for bone in Bone::ALL {
            let mut rotation = turned(self.map.node(bone)).normalize();
            let Some(parent) = bone.parent() else {
                pose[bone] = Isometry::new(nodes[self.map.node(bone)].position, rotation);
                continue;
            };
            let position = pose[parent] * self.skeleton.offset(bone);
            if !self.skeleton.has(bone) {
                rotation = pose[parent].rotation;
            } else if let Some(next) = self.map.next(bone) {
                let axis = self.skeleton.rest(next) - self.skeleton.rest(bone);
                if axis.length() > 0.02 * self.skeleton.height() {
                    rotation =
                        swing(rotation, axis, nodes[self.map.node(next)].position - position);
                }
            }
            pose[bone] = Isometry::new(position, rotation);
        }
        pose.fingers = Side::BOTH.map(|side| self.curls(side, pose[side.hand()].rotation, turned));
        pose
    }

    /// Warns of joints that stay out of human range in these frames of every node.
    pub fn check_motion(&mut self, frames: &[Vec<Isometry>]) {
        let poses: Vec<Pose> = frames.iter().map(|nodes| self.pose(nodes)).collect();
        self.warnings.extend(ranges::check(&self.skeleton, &poses));
    }

    /// Each finger's curl, from the bends of its first two joints.
    fn curls(&self, side: Side, hand: Quat, turned: impl Fn(usize) -> Quat) -> Fingers {
        let bends = |hand: Quat, first: Quat, second: Quat| {
            [hand.inverse() * first, first.inverse() * second]
                .map(|bend| if bend.w < 0.0 { -bend } else { bend }.to_scaled_axis())
        };
        let mut fingers = Fingers::RELAXED;
        for finger in Finger::ALL {
            if let [Some(first), Some(second), Some(_)] = self.map.finger(side, finger) {
                let fist = self.skeleton.hand(side).finger(side, finger, 1.0);
                let full = bends(Quat::IDENTITY, fist[0].rotation, fist[1].rotation);
                let seen = bends(hand, turned(first), turned(second));
                let share = (seen[0].dot(full[0]) + seen[1].dot(full[1]))
                    / (full[0].length_squared() + full[1].length_squared());
                fingers.curl[finger as usize] = share.clamp(0.0, 1.0);
            }
        }
        fingers
    }
}

/// Every node in the T-pose, with the hips at the origin.
fn tpose_at_origin(evidence: &Evidence, warnings: &mut Vec<String>) -> Vec<Isometry> {
    let Evidence { tree, map, pose, .. } = *evidence;
    let frames = evidence.frames(warnings);
    // What takes each bone, with all that it carries, from the reference pose to the T-pose.
    let mut moves = [Isometry::IDENTITY; Bone::COUNT];
    for bone in Bone::ALL {
        let node = pose[map.node(bone)];
        let joint = bone.parent().map_or(Vec3::ZERO, |parent| moves[parent] * node.position);
        moves[bone] = Isometry::new(joint, frames[bone].inverse()) * node.inverse();
    }
    (owners(tree, map).into_iter().zip(pose))
        .map(|(owner, &node)| moves[owner.unwrap_or(Bone::Hips)] * node)
        .collect()
}

/// Where the hips are when the body stands on the floor, given a T-pose with them at the origin.
fn hips(evidence: &Evidence, tpose: &[Isometry], skin: &Skin) -> Vec3 {
    let Evidence { tree, map, pose, rest, .. } = *evidence;
    let feet = [Bone::LeftFoot, Bone::LeftToes, Bone::RightFoot, Bone::RightToes];
    let height = skin.extent(&feet, -Vec3::Y).unwrap_or_else(|| -estimated_sole(tree, map, tpose));
    let declared = match rest {
        Rest::Declared(facing) => Some(facing.inverse() * pose[map.node(Bone::Hips)].position),
        _ => None,
    };
    declared
        .filter(|hips| hips.distance(Vec3::Y * height) < 0.15 * height)
        .unwrap_or(Vec3::Y * height)
}

fn check_build(skeleton: &Skeleton, warnings: &mut Vec<String>) {
    let height = skeleton.height();
    if !(0.1..10.0).contains(&height) {
        warnings.push(format!("it is {height:.3} m tall; was it exported in other units?"));
    }
    let lean = (skeleton.rest(Bone::Head) - skeleton.rest(Bone::Hips)).angle_between(Vec3::Y);
    if lean.to_degrees() > 15.0 {
        let lean = lean.to_degrees();
        warnings.push(format!("its spine leans by {lean:.0}° at rest, which is taken as upright"));
    }
    let toes = Side::BOTH.map(|side| skeleton.offset(side.toes()).normalize_or_zero().z);
    if toes.iter().all(|&forward| forward < -0.3) {
        warnings.push("its feet point backwards; are left and right swapped?".to_owned());
    }
}

/// By node: the bone that carries it.
pub(crate) fn owners(tree: &Tree, map: &BoneMap) -> Vec<Option<Bone>> {
    let mut owners = vec![None; tree.nodes.len()];
    for &node in &tree.order {
        let own = Bone::ALL.into_iter().find(|&bone| map[bone] == Some(node));
        owners[node] = own.or(tree.nodes[node].parent.and_then(|parent| owners[parent]));
    }
    owners
}

/// The height of the soles of a skeleton without skin.
fn estimated_sole(tree: &Tree, map: &BoneMap, tpose: &[Isometry]) -> f32 {
    let height = |node: usize| tpose[node].position.y;
    let soles = Side::BOTH.map(|side| {
        let (hip, ankle) = (map.node(side.upper_leg()), map.node(side.foot()));
        let leg = height(hip) - height(ankle);
        let lowest = tree.below(ankle).into_iter().map(height).fold(f32::INFINITY, f32::min);
        lowest.min(height(ankle) - ANKLE * leg)
    });
    soles[0].min(soles[1])
}
