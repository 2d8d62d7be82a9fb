//! Finds how each node is turned when the body stands in the normalised T-pose.
//!
//! The answer for a bone is its **frame**: the rotation from normalised axes to the node's own,
//! so that `node rotation * frame` is the bone's normalised rotation in any pose.
//!
//! Where the joints of the trunk and limbs lie in the T-pose never depends on more of a motion than
//! its first frame. The rest of it tells how each bone is rolled about itself, and which way the
//! hands, feet and head point.

mod tips;

use glam::{Mat3, Quat, Vec3};
use handfast_ik::{Bone, Finger, Isometry, Side};

use crate::mapping::BoneMap;
use crate::tree::Tree;

/// The sine of the least bend that shows the axis of an elbow or knee.
const CLEAR_BEND: f32 = 0.35;
/// The cosine of the steepest clavicle. A steeper one only lies along its node's own axis.
const STEEPEST_CLAVICLE: f32 = 0.42;
/// How many frames of a motion are consulted.
const SAMPLES: usize = 240;

/// What is known about a skeleton's posture.
pub(crate) struct Evidence<'a> {
    pub tree: &'a Tree,
    pub map: &'a BoneMap,
    /// Every node in the reference pose.
    pub pose: &'a [Isometry],
    pub rest: Rest,
    /// Every node in some frames of a motion.
    pub samples: &'a [Vec<Isometry>],
}

/// What kind of pose the reference is. A rotation takes normalised axes to the body's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rest {
    /// The format defines it as a T-pose. Other programs use it unchanged, so we must too.
    Declared(Quat),
    /// Standing with flat feet, arms anywhere.
    Standing(Quat),
    /// A stick figure, whose feet splay with its legs.
    StickFigure(Quat),
    /// The trunk is straight, and the limbs are anywhere.
    Upright(Quat),
    /// Any pose at all.
    Arbitrary,
}

/// Some frames from all over a motion that has this many, starting with the first.
pub(crate) fn sampled(frames: usize) -> impl Iterator<Item = usize> {
    (0..frames).step_by(frames.div_ceil(SAMPLES).max(1))
}

/// Which way the body is turned, to the nearest axes, if `pose` is that of someone standing.
pub(crate) fn facing(map: &BoneMap, pose: &[Isometry]) -> Option<Quat> {
    trunk_facing(map, pose).filter(|&facing| {
        let is_under_hip =
            |side: Side| lies_along(map, pose, [side.foot(), side.upper_leg()], facing * Vec3::Y);
        Side::BOTH.into_iter().all(is_under_hip)
    })
}

/// The same, whatever the legs do.
pub(crate) fn trunk_facing(map: &BoneMap, pose: &[Isometry]) -> Option<Quat> {
    let at = |bone| pose[map.node(bone)].position;
    let groin = at(Bone::LeftUpperLeg).midpoint(at(Bone::RightUpperLeg));
    let up = nearest_axis(at(Bone::Head) - groin);
    let across =
        (at(Bone::LeftUpperLeg) - at(Bone::RightUpperLeg)).reject_from(up).try_normalize()?;
    let left = if across.dot(nearest_axis(across)) > 0.99 { nearest_axis(across) } else { across };
    let stands = lies_along(map, pose, [Bone::Spine, Bone::Head], up)
        && lies_along(map, pose, [Bone::RightUpperArm, Bone::LeftUpperArm], left);
    stands.then(|| turn([Vec3::Y, Vec3::X], [up, left]))
}

fn lies_along(map: &BoneMap, pose: &[Isometry], bones: [Bone; 2], axis: Vec3) -> bool {
    let [from, to] = bones.map(|bone| pose[map.node(bone)].position);
    (to - from).normalize_or_zero().dot(axis) > 0.75
}

/// Whether the arms are near enough to level and straight for a declared T-pose to be believed.
pub(crate) fn arms_are_out(map: &BoneMap, pose: &[Isometry], facing: Quat) -> bool {
    let at = |bone| pose[map.node(bone)].position;
    Side::BOTH.into_iter().all(|side| {
        let arm = (at(side.hand()) - at(side.upper_arm())).normalize_or_zero();
        arm.dot(facing * Vec3::X) * side.sign() > 0.96
    })
}

impl Evidence<'_> {
    /// The frame of every bone. An absent bone has that of the bone above it.
    pub fn frames(&self, warnings: &mut Vec<String>) -> [Quat; Bone::COUNT] {
        // First the normalised rotation that each bone has in the reference pose.
        let mut posture = [Quat::IDENTITY; Bone::COUNT];
        match self.rest {
            Rest::Declared(facing) => posture.fill(facing),
            Rest::Standing(facing) | Rest::StickFigure(facing) => {
                posture.fill(facing);
                Side::BOTH
                    .into_iter()
                    .for_each(|side| self.level_limbs(side, facing, &mut posture));
            }
            Rest::Upright(facing) => {
                posture.fill(facing);
                for side in Side::BOTH {
                    self.unfold_limbs(side, &mut posture);
                    self.flatten_foot(side, &mut posture);
                }
            }
            Rest::Arbitrary => {
                self.stack_trunk(&mut posture);
                Side::BOTH.into_iter().for_each(|side| self.unfold_limbs(side, &mut posture));
            }
        }
        if !matches!(self.rest, Rest::Declared(_)) {
            self.settle_tips(&mut posture, warnings);
        }
        let mut frames = [Quat::IDENTITY; Bone::COUNT];
        for bone in Bone::ALL {
            frames[bone] = match (self.map[bone], bone.parent()) {
                (None, Some(parent)) => frames[parent],
                _ => (self.node(bone).rotation.inverse() * posture[bone]).normalize(),
            };
        }
        frames
    }

    fn level_limbs(&self, side: Side, facing: Quat, posture: &mut [Quat; Bone::COUNT]) {
        let out = Vec3::X * side.sign();
        let arm = [side.upper_arm(), side.lower_arm(), side.hand()];
        let leg = [side.upper_leg(), side.lower_leg(), side.foot()];
        let clavicle = self.along(side.shoulder()).normalize_or(facing * out);
        if matches!(self.rest, Rest::StickFigure(_))
            && self.map[side.shoulder()].is_some()
            && clavicle.dot(facing * out) < STEEPEST_CLAVICLE
        {
            posture[side.shoulder()] = swing(facing, out, clavicle);
        }
        for (limb, axis, hinge) in [(arm, out, Vec3::Y * -side.sign()), (leg, -Vec3::Y, Vec3::X)] {
            posture[limb[0]] = swing(facing, axis, self.along(limb[0]));
            posture[limb[1]] = swing(posture[limb[0]], axis, self.along(limb[1]));
            posture[limb[2]] = posture[limb[1]];
            self.roll_to_hinge(limb, axis, hinge, posture);
        }
        posture[side.hand()] = self.palm_down(side, posture[side.hand()]);

        let flat = match self.rest {
            Rest::StickFigure(_) => {
                let leg = self.node(side.foot()).position - self.node(side.upper_leg()).position;
                swing(facing, -Vec3::Y, leg.reject_from(facing * Vec3::Z))
            }
            _ => facing,
        };
        let toes = self.along(side.foot()).reject_from(flat * Vec3::Y);
        let points_ahead = toes.normalize_or_zero().dot(flat * Vec3::Z) > 0.5;
        posture[side.foot()] = if points_ahead { swing(flat, Vec3::Z, toes) } else { flat };
        posture[side.toes()] = posture[side.foot()];
    }

    /// Orients the trunk's bones from their joints, assuming the curve of an average spine.
    fn stack_trunk(&self, posture: &mut [Quat; Bone::COUNT]) {
        let at = |bone| self.node(bone).position;
        let across = |bone: fn(Side) -> Bone| at(bone(Side::Left)) - at(bone(Side::Right));
        let leaning = |degrees: f32| Quat::from_rotation_x(degrees.to_radians()) * Vec3::Y;
        let groin = at(Bone::LeftUpperLeg).midpoint(at(Bone::RightUpperLeg));
        let pelvis = [at(Bone::Spine) - groin, across(Side::upper_leg)];
        posture[Bone::Hips] = turn([leaning(-20.0), Vec3::X], pelvis);

        let mut below = Bone::Hips;
        for (bone, lean) in [
            (Bone::Spine, 3.0),
            (Bone::Chest, 9.0),
            (Bone::UpperChest, 9.0),
            (Bone::Neck, 28.0),
            (Bone::Head, 10.0),
        ] {
            posture[bone] = posture[below];
            if self.map[bone].is_none() {
                continue;
            }
            let left = if self.map.node(Bone::UpperChest) == self.map.node(bone) {
                across(|side| side.upper_arm())
            } else if bone == Bone::Head {
                self.snap_to_axis(bone, self.mean_direction(bone, below, posture[below] * Vec3::X))
            } else {
                self.mean_direction(bone, below, posture[below] * Vec3::X)
            };
            let up = self.along(bone).normalize_or(posture[below] * leaning(lean));
            posture[bone] = turn([leaning(lean), Vec3::X], [up, left]);
            below = bone;
        }
    }

    fn unfold_limbs(&self, side: Side, posture: &mut [Quat; Bone::COUNT]) {
        let out = Vec3::X * side.sign();
        let arm = [side.upper_arm(), side.lower_arm(), side.hand()];
        let leg = [side.upper_leg(), side.lower_leg(), side.foot()];
        posture[side.shoulder()] = posture[Bone::UpperChest];
        for (limb, trunk, axis, hinge) in [
            (arm, Bone::UpperChest, out, Vec3::Y * -side.sign()),
            (leg, Bone::Hips, -Vec3::Y, Vec3::X),
        ] {
            posture[limb[0]] = swing(posture[trunk], axis, self.along(limb[0]));
            posture[limb[1]] = swing(posture[limb[0]], axis, self.along(limb[1]));
            self.roll_to_hinge(limb, axis, hinge, posture);
        }

        let (forearm, hand) = (posture[arm[1]], side.hand());
        let usual = self.mean_direction(hand, arm[1], forearm * out);
        let fingers = self.along(hand).normalize_or(usual);
        let back = self.snap_to_axis(hand, self.mean_direction(hand, arm[1], forearm * Vec3::Y));
        posture[hand] = self.palm_down(side, turn([out, Vec3::Y], [fingers, back]));

        let (shin, foot) = (posture[leg[1]], side.foot());
        let instep = Quat::from_rotation_x(25_f32.to_radians()) * Vec3::Z;
        let toes = self.along(foot).normalize_or(shin * instep);
        posture[foot] =
            turn([instep, Vec3::X], [toes, self.mean_direction(foot, leg[1], shin * Vec3::X)]);
        let tips = self.mean_direction(side.toes(), foot, posture[foot] * Vec3::Z);
        let left = self.mean_direction(side.toes(), foot, posture[foot] * Vec3::X);
        posture[side.toes()] = turn([Vec3::Z, Vec3::X], [tips, left]);
    }

    /// Rolls both halves of a limb that lies along `axis` until its joint bends about `hinge`.
    fn roll_to_hinge(&self, limb: [Bone; 3], axis: Vec3, hinge: Vec3, posture: &mut [Quat]) {
        let nodes = limb.map(|bone| self.map.node(bone));
        for half in 0..2 {
            let mut seen = Vec3::ZERO;
            for pose in self.poses() {
                let [root, middle, tip] = nodes.map(|node| pose[node].position);
                let bend =
                    (middle - root).normalize_or_zero().cross((tip - middle).normalize_or_zero());
                let weight = (bend.length() - CLEAR_BEND).max(0.0);
                seen += pose[nodes[half]].rotation.inverse() * bend * weight;
            }
            let bone = limb[half];
            let seen = self.node(bone).rotation * seen;
            let guess = posture[bone as usize] * hinge;
            // In a standing pose, a backward bend is a digitigrade leg, not a rolled one.
            let may_roll_over = match self.rest {
                Rest::Upright(_) | Rest::Arbitrary => true,
                _ => axis.y == 0.0 && !self.samples.is_empty(),
            };
            let rolls_over = seen.dot(guess) <= 0.0;
            if seen.length() > 0.05 && (may_roll_over || !rolls_over) {
                posture[bone as usize] = turn([axis, hinge], [self.along(bone), seen]);
                if rolls_over && half == 1 {
                    posture[limb[2] as usize] = posture[bone as usize];
                }
            }
        }
    }

    /// Corrects the `guess` of a hand's posture by its knuckles, where it has any.
    fn palm_down(&self, side: Side, guess: Quat) -> Quat {
        let (out, wrist) = (Vec3::X * side.sign(), self.node(side.hand()).position);
        let joint =
            |finger, joint: usize| Some(self.pose[self.map.finger(side, finger)[joint]?].position);
        let knuckles: Vec<Vec3> = Finger::ALL[1..].iter().filter_map(|&f| joint(f, 0)).collect();
        if let [index, .., little] = knuckles[..] {
            let fingers = knuckles.iter().map(|&knuckle| knuckle - wrist).sum();
            return turn([out, Vec3::Z], [fingers, index - little]);
        }
        // A thumb stands well out of the palm's plane, so it corrects only gross errors.
        let thumb = self.map.finger(side, Finger::Thumb)[0].map(|top| {
            let tip = self.tree.below(top).last().copied().unwrap_or(top);
            (self.pose[tip].position - wrist).reject_from(guess * out).normalize_or_zero()
        });
        match thumb.filter(|&thumb| thumb != Vec3::ZERO && thumb.dot(guess * Vec3::Z) < 0.5) {
            Some(thumb) => turn([out, Vec3::Z], [guess * out, thumb]),
            None => guess,
        }
    }

    /// Where a `direction` that is fixed in `other` lies on average, as seen from `bone`.
    fn mean_direction(&self, bone: Bone, other: Bone, direction: Vec3) -> Vec3 {
        let fixed = self.node(other).rotation.inverse() * direction;
        let [node, other] = [bone, other].map(|bone| self.map.node(bone));
        let seen = |pose: &[Isometry]| pose[node].rotation.inverse() * pose[other].rotation * fixed;
        self.pose[node].rotation * self.poses().map(seen).sum::<Vec3>()
    }

    /// The axis of a bone's node that is nearest to a `direction` across it. If the bone lies
    /// along a local axis, the rigger aligned the node, and its axes beat any average.
    fn snap_to_axis(&self, bone: Bone, direction: Vec3) -> Vec3 {
        let rotation = self.node(bone).rotation;
        let along = (rotation.inverse() * self.along(bone)).normalize_or_zero();
        let axis = nearest_axis(along);
        if along.dot(axis) < 0.97 {
            return direction;
        }
        rotation * nearest_axis((rotation.inverse() * direction).reject_from(axis))
    }

    fn poses(&self) -> impl Iterator<Item = &[Isometry]> {
        self.samples.iter().map(Vec::as_slice).chain([self.pose])
    }

    fn node(&self, bone: Bone) -> Isometry {
        self.pose[self.map.node(bone)]
    }

    /// From a bone's joint to the next one, or else to its only child; zero with neither.
    fn along(&self, bone: Bone) -> Vec3 {
        let children = &self.tree.nodes[self.map.node(bone)].children;
        let only = children.first().copied().filter(|_| children.len() == 1);
        let next = self.map.next(bone).map(|next| self.map.node(next)).or(only);
        next.map_or(Vec3::ZERO, |next| self.pose[next].position - self.node(bone).position)
    }
}

/// `rotation`, turned as little as will point its `axis` along `direction`.
pub(crate) fn swing(rotation: Quat, axis: Vec3, direction: Vec3) -> Quat {
    let (Some(from), Some(to)) = ((rotation * axis).try_normalize(), direction.try_normalize())
    else {
        return rotation;
    };
    // Unlike `Quat::from_rotation_arc`, this keeps the smallest angles.
    let halfway = from.cross(to).extend(1.0 + from.dot(to));
    let arc =
        if halfway.w > 1e-4 { Quat::from_vec4(halfway) } else { Quat::from_rotation_arc(from, to) };
    (arc * rotation).normalize()
}

/// The rotation that takes the first of two directions exactly, and the second as nearly as it can.
fn turn(from: [Vec3; 2], to: [Vec3; 2]) -> Quat {
    let basis = |[first, second]: [Vec3; 2]| {
        let x = first.normalize_or(Vec3::X);
        let z = x.cross(second).normalize_or(x.any_orthonormal_vector());
        Quat::from_mat3(&Mat3::from_cols(x, z.cross(x), z))
    };
    (basis(to) * basis(from).inverse()).normalize()
}

fn nearest_axis(direction: Vec3) -> Vec3 {
    let axis = direction.abs().max_position();
    Vec3::AXES[axis] * direction[axis].signum()
}
