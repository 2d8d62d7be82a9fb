//! The mannequin's shape. It follows the skeleton's touchable capsules, so a hand that the
//! solver lays on a limb is drawn on its surface.

use bevy::prelude::*;
use handfast::ik::{Bone, Finger, Fingers, Isometry, Pose, Side, Skeleton};

use super::loft::{Loft, Section, Surface};

/// The body's bones, then three for each finger of the left hand and of the right.
pub(crate) const JOINT_COUNT: usize = Bone::COUNT + 2 * 5 * 3;

const JOINT_SHADE: f32 = 0.22;
const VISOR_SHADE: f32 = 0.025;

fn finger_joint(side: Side, finger: Finger, bone: usize) -> usize {
    Bone::COUNT + (side as usize * 5 + finger as usize) * 3 + bone
}

/// Where every joint of the skin is in this `pose`.
pub(crate) fn joints(skeleton: &Skeleton, pose: &Pose) -> [Isometry; JOINT_COUNT] {
    let mut joints = [Isometry::IDENTITY; JOINT_COUNT];
    for bone in Bone::ALL {
        joints[bone as usize] = pose[bone];
    }
    for side in Side::BOTH {
        for finger in Finger::ALL {
            let bones = skeleton.hand(side).bones(side, finger, &pose.fingers[side]);
            for (index, &bone) in bones[..3].iter().enumerate() {
                joints[finger_joint(side, finger, index)] = pose[side.hand()] * bone;
            }
        }
    }
    joints
}

/// The joints in the pose that the meshes are built in.
pub(super) fn bind_pose(skeleton: &Skeleton) -> [Isometry; JOINT_COUNT] {
    let mut pose = Pose::rest(skeleton);
    pose.fingers = [Fingers::all(0.0); 2];
    joints(skeleton, &pose)
}

/// All that its wearer is not to see.
pub(super) fn head(skeleton: &Skeleton, with_neck: bool) -> Mesh {
    let mut sculptor = Sculptor { skeleton, surface: Surface::default() };
    sculptor.head();
    if with_neck {
        sculptor.neck();
    }
    sculptor.surface.into_mesh()
}

/// All below the neck, or else only the hands.
pub(super) fn rest(skeleton: &Skeleton, hands_only: bool) -> Mesh {
    let mut sculptor = Sculptor { skeleton, surface: Surface::default() };
    for side in Side::BOTH {
        sculptor.palm(side);
        sculptor.fingers(side);
    }
    if !hands_only {
        sculptor.trunk();
        for side in Side::BOTH {
            sculptor.arm(side);
            sculptor.leg(side);
            sculptor.foot(side);
        }
    }
    sculptor.surface.into_mesh()
}

struct Sculptor<'a> {
    skeleton: &'a Skeleton,
    surface: Surface,
}

impl Sculptor<'_> {
    fn joint(&self, bone: Bone) -> (u16, Vec3) {
        (bone as u16, self.skeleton.rest(bone))
    }

    /// A bone with nothing to touch is still drawn, thin.
    fn radius(&self, bone: Bone) -> f32 {
        self.skeleton.capsule(bone).radius.max(0.008 * self.skeleton.height())
    }

    fn middle(&self, bone: Bone) -> Vec3 {
        let capsule = self.skeleton.capsule(bone);
        self.skeleton.rest(bone) + capsule.start.midpoint(capsule.end)
    }

    fn ball(&mut self, bone: Bone, radius: f32, shade: f32) {
        let (sections, joints) =
            ([Section::round(self.skeleton.rest(bone), radius)], [self.joint(bone)]);
        self.surface.add(Loft { shade, ..Loft::new(&sections, &joints) });
    }

    /// A rigid limb. `outline` has shares of its length, each with a share of its radius.
    fn limb(&mut self, bone: Bone, outline: [(f32, f32); 4]) {
        let start = self.skeleton.rest(bone);
        let end = bone.child().map_or(start, |child| self.skeleton.rest(child));
        let sections = outline.map(|(along, thick)| {
            Section::round(start.lerp(end, along), thick * self.radius(bone))
        });
        self.surface.add(Loft { caps: [0.7; 2], ..Loft::new(&sections, &[self.joint(bone)]) });
    }

    fn head(&mut self) {
        let (middle, radius) = (self.middle(Bone::Head), self.radius(Bone::Head));
        let at = |up: f32, forward: f32| middle + Vec3::new(0.0, up, forward) * radius;
        let egg = [(-0.88, 0.26, 0.46, 0.56), (-0.4, 0.09, 0.74, 0.9), (0.3, 0.0, 0.87, 1.02)]
            .map(|(up, out, wide, deep)| Section::oval(at(up, out), wide * radius, deep * radius));
        let joints = [self.joint(Bone::Head)];
        self.surface.add(Loft { axis: Vec3::Y, sides: 32, ..Loft::new(&egg, &joints) });

        let visor = [Section::oval(at(0.05, 0.36), 0.8 * radius, 0.78 * radius)];
        self.surface.add(Loft {
            caps: [0.5; 2],
            sides: 32,
            shade: VISOR_SHADE,
            ..Loft::new(&visor, &joints)
        });
    }

    fn trunk(&mut self) {
        use Bone::*;
        let rest = |bone| self.skeleton.rest(bone);
        let groin = rest(LeftUpperLeg).midpoint(rest(RightUpperLeg));
        let collar = rest(LeftUpperArm).midpoint(rest(RightUpperArm));
        let slice = |bone: Bone, up: f32, wide: f32, deep: f32| {
            let capsule = self.skeleton.capsule(bone);
            let width = self.radius(bone) + 0.5 * (capsule.end.x - capsule.start.x).abs();
            let centre = groin.lerp(collar, up).with_z(self.middle(bone).z);
            Section::oval(centre, wide * width, deep * self.radius(bone))
        };
        let sections = [
            slice(Hips, -0.04, 0.86, 0.86),
            slice(Hips, 0.1, 1.0, 1.0),
            slice(Spine, 0.36, 0.92, 0.95),
            slice(Chest, 0.6, 0.97, 1.0),
            slice(UpperChest, 0.83, 1.02, 1.02),
            slice(UpperChest, 1.0, 1.02, 0.72),
        ];
        let joints = [Hips, Spine, Chest, UpperChest].map(|bone| self.joint(bone));
        let trunk = Loft {
            blend: 0.3 * groin.distance(collar).max(1e-3),
            caps: [0.8, 0.75],
            roundness: 0.88,
            sides: 32,
            ..Loft::new(&sections, &joints)
        };
        self.surface.add(trunk);
    }

    fn neck(&mut self) {
        use Bone::*;
        let (rest, radius) = (|bone| self.skeleton.rest(bone), self.radius(Neck));
        let collar = rest(LeftUpperArm).midpoint(rest(RightUpperArm));
        let (base, top) = (collar.with_z(rest(Neck).z), rest(Head) + Vec3::Y * 0.4 * radius);
        let neck = [Section::round(base, 1.05 * radius), Section::round(top, 0.8 * radius)];
        let joints = [(UpperChest as u16, base), (Neck as u16, base.midpoint(top))];
        let blend = base.distance(top).max(1e-3);
        self.surface.add(Loft { blend, shade: JOINT_SHADE, ..Loft::new(&neck, &joints) });
    }

    fn arm(&mut self, side: Side) {
        let (upper, lower) = (side.upper_arm(), side.lower_arm());
        // It fills the gap that a raised or advanced clavicle opens beside the trunk.
        self.limb(side.shoulder(), [(0.1, 0.9), (0.4, 0.95), (0.6, 0.95), (0.75, 0.9)]);
        self.ball(upper, 1.15 * self.radius(upper), JOINT_SHADE);
        self.limb(upper, [(0.14, 1.08), (0.35, 1.06), (0.65, 0.96), (0.88, 0.78)]);
        self.ball(lower, 0.95 * self.radius(lower), JOINT_SHADE);
        self.limb(lower, [(0.13, 0.98), (0.3, 1.06), (0.65, 0.85), (0.91, 0.64)]);
    }

    fn leg(&mut self, side: Side) {
        let (upper, lower) = (side.upper_leg(), side.lower_leg());
        self.ball(upper, 1.08 * self.radius(upper), JOINT_SHADE);
        self.limb(upper, [(0.16, 1.08), (0.35, 1.08), (0.65, 0.93), (0.89, 0.72)]);
        self.ball(lower, 0.97 * self.radius(lower), JOINT_SHADE);
        self.limb(lower, [(0.11, 0.95), (0.3, 1.08), (0.65, 0.8), (0.92, 0.6)]);
        self.ball(side.foot(), 0.64 * self.radius(lower), JOINT_SHADE);
    }

    fn foot(&mut self, side: Side) {
        let (ankle, toes) = (self.skeleton.rest(side.foot()), self.skeleton.rest(side.toes()));
        let unit = self.skeleton.height();
        let (height, width) = (ankle.y.clamp(0.03 * unit, 0.07 * unit), 0.026 * unit);
        let outline = [(-0.2, 0.68, 0.4), (0.2, 0.82, 0.47), (0.95, 1.0, 0.27), (1.3, 0.85, 0.19)];
        let sections = outline.map(|(along, wide, high)| {
            let centre = ankle.lerp(toes, along).with_y(high * height);
            Section::oval(centre, wide * width, high * height)
        });
        let joints = [self.joint(side.foot()), self.joint(side.toes())];
        self.surface.add(Loft {
            axis: (toes - ankle).with_y(0.0).normalize_or(Vec3::Z),
            across: Vec3::X,
            blend: width,
            caps: [1.0, 1.8],
            roundness: 0.75,
            ..Loft::new(&sections, &joints)
        });
    }

    fn palm(&mut self, side: Side) {
        let (hand, wrist) = (self.skeleton.hand(side), self.skeleton.rest(side.hand()));
        let [index, little] = [Finger::Index, Finger::Little].map(|f| hand.joints[f as usize][0]);
        let knuckles = index.midpoint(little);
        let width = 0.5 * index.distance(little) + 1.15 * hand.finger_radius;
        let thickness = (knuckles.y - hand.palm.y).abs().max(hand.finger_radius);
        let outline =
            [(0.2, 0.68, 1.05), (0.42, 0.92, 1.06), (0.72, 1.0, 0.98), (0.97, 0.98, 0.76)];
        let sections = outline.map(|(along, wide, thick)| {
            Section::oval(wrist + knuckles * along, wide * width, thick * thickness)
        });
        let joints = [self.joint(side.hand())];
        self.surface.add(Loft { roundness: 0.75, ..Loft::new(&sections, &joints) });
        self.ball(side.hand(), 0.62 * self.radius(side.lower_arm()), JOINT_SHADE);
    }

    fn fingers(&mut self, side: Side) {
        let (hand, wrist) = (self.skeleton.hand(side), self.skeleton.rest(side.hand()));
        for finger in Finger::ALL {
            let taper = match finger {
                Finger::Thumb => [1.9, 1.35, 1.18, 1.02],
                Finger::Little => [1.08, 0.95, 0.86, 0.78],
                _ => [1.18, 1.05, 0.96, 0.86],
            };
            let mut points = hand.joints[finger as usize];
            // The rounded end must finish at the tip, not start there.
            let tip = points[3].distance(points[2]);
            points[3] = points[3].move_towards(points[2], hand.finger_radius.min(0.5 * tip));
            for bone in 0..3 {
                let sections = [bone, bone + 1].map(|end| {
                    Section::round(wrist + points[end], taper[end] * hand.finger_radius)
                });
                let joints = [(finger_joint(side, finger, bone) as u16, Vec3::ZERO)];
                self.surface.add(Loft { sides: 12, ..Loft::new(&sections, &joints) });
            }
        }
    }
}
