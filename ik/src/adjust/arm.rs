//! Moves one arm of a posed body, and changes nothing when the hand is to stay where it is.
//!
//! Every step is continuous in its input, or else limited in speed by an [`ArmMemory`], and
//! none uses trigonometry.

use glam::{Mat3A, Quat, Vec3, Vec3A};

use super::elbow::{ElbowMemory, Steering};
use super::reach;
use super::tuning::*;
use crate::isometry::IsometryA;
use crate::limb::{Circle, Swivel, Wrist, WristRange};
use crate::math::{
    direction, loose_rotation, reject, rotate, rotate_loosely, smoothstep, square_to, transport,
    unit_across,
};
use crate::{Bone, Capsule, Isometry, Pose, Side, Skeleton};

/// An arm to solve over an existing pose: clavicle, elbow, wrist and the twist between them.
///
/// ```
/// use handfast_ik::glam::{Quat, Vec3};
/// use handfast_ik::{Arm, ArmMemory, Pose, Side, Skeleton};
///
/// let skeleton = Skeleton::mannequin();
/// let mut pose = Pose::rest(&skeleton);
/// let palm = Vec3::new(0.2, 1.2, 0.4);
/// Arm::new(&skeleton, Side::Left, palm, 1.0 / 90.0).solve(Quat::IDENTITY, &mut pose, &mut ArmMemory::default());
/// assert!(pose.palm(&skeleton, Side::Left).position.distance(palm) < 1e-4);
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Arm<'a> {
    /// The body.
    pub skeleton: &'a Skeleton,
    /// Which of its arms.
    pub side: Side,
    /// Where the middle of the palm should be, in the pose's space.
    pub palm: Vec3,
    /// How far a blend into the solve has come, from 0 to 1. The caller blends the target; this
    /// fades in the hand's turn, the limits and the obstacles.
    pub weight: f32,
    /// How much the clavicle helps the arm to reach, from 0 to 1.
    pub shrug: f32,
    /// What the elbow and forearm go round, in the pose's space, the most important first: see
    /// [`Arm::torso`].
    pub obstacles: &'a [Capsule],
    /// Seconds since the frame that the memory is from.
    pub elapsed: f32,
}

/// What keeps an elbow and a wrist from flipping between frames. The default remembers nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArmMemory(Option<Remembered>);

impl ArmMemory {
    /// Call this after moving a solved arm by other means, so that the next solve takes the elbow
    /// on from where `pose` has it.
    pub fn resume_from(&mut self, skeleton: &Skeleton, pose: &Pose, side: Side) {
        let Some(Remembered { elbow, .. }) = &mut self.0 else { return };
        let inward = pose[Bone::UpperChest].rotation.conjugate();
        let shoulder = pose[side.upper_arm()].position;
        let [upper, axis] = [pose[side.lower_arm()].position, pose.palm(skeleton, side).position]
            .map(|joint| Vec3A::from(inward * (joint - shoulder).normalize_or_zero()));
        elbow.swivel = Swivel(elbow.swivel.0.map(|out| square_to(axis, upper + out * 0.1)));
    }
}

#[derive(Clone, Copy, Debug)]
struct Remembered {
    elbow: ElbowMemory,
    wrist: Wrist,
    posed_wrist: Wrist,
}

impl<'a> Arm<'a> {
    /// A job at full weight and without obstacles, `elapsed` seconds after the last one.
    #[inline]
    pub fn new(skeleton: &'a Skeleton, side: Side, palm: Vec3, elapsed: f32) -> Self {
        Self { skeleton, side, palm, weight: 1.0, shrug: 1.0, obstacles: &[], elapsed }
    }

    /// A body's trunk and head as one obstacle, widened by a forearm's radius.
    #[inline]
    pub fn torso(skeleton: &Skeleton, pose: &Pose) -> Capsule {
        let radius = TRUNK_RADIUS_SCALE * skeleton.capsule(Bone::Spine).radius
            + skeleton.capsule(Bone::LeftLowerArm).radius;
        Capsule {
            start: pose[Bone::Hips].position,
            end: pose[Bone::Head].position,
            radius: radius.min(MAX_TRUNK_RADIUS * skeleton.arm_length(Side::Left)),
        }
    }

    /// Puts the palm on its target, with the hand as near to `rotation` as the wrist allows.
    /// Returns how many metres the palm falls short.
    pub fn solve(&self, rotation: Quat, pose: &mut Pose, memory: &mut ArmMemory) -> f32 {
        let placed = self.place(pose, memory);
        placed.finish(placed.turned(rotation), pose, memory)
    }

    /// The first half of [`solve`](Self::solve): places the shoulder and elbow. Two hands that
    /// must agree on how they face can then be asked what their wrists allow.
    pub fn place(&self, pose: &Pose, memory: &ArmMemory) -> PlacedArm {
        let Self { skeleton, side, .. } = *self;
        let bones = Bones::of(skeleton, side);
        let (palm, hand) = (Vec3A::from(self.palm), IsometryA::from(pose[side.hand()]));
        let shift = palm.distance(hand.place(bones.palm));
        let (clavicle, shoulder) = reach::shrug(skeleton, pose, side, palm, shift, self.shrug);
        let moved = smoothstep(shift / (FULL_ADJUSTMENT * bones.length()));
        let chest = Mat3A::from_quat(pose[Bone::UpperChest].rotation);
        let posed = Posed::read(pose, side, &bones, self.weight);
        let circle =
            Circle::between(shoulder, palm, [bones.upper, bones.elbow_to_palm()], posed.axis);
        let steering = Steering { arm: self, chest, circle, moved };
        let (out, elbow) = steering.steer(posed.axis, posed.out, memory.0.map(|last| last.elbow));

        let strictness = moved * self.weight;
        let stretch =
            (circle.distance - EXACT_REACH * bones.length()) / bones.palm.x.abs().max(1e-6);
        PlacedArm {
            side,
            target: palm,
            bones,
            clavicle,
            circle,
            out,
            frame: circle.forearm_frame(out, side),
            range: WristRange::new(posed.wrist, strictness, stretch, bones.flexibility()),
            posed,
            elbow,
            last: memory.0,
            elapsed: self.elapsed,
            weight: self.weight,
            strictness,
        }
    }
}

/// An arm whose shoulder and elbow are placed, and whose wrist is still to be chosen.
#[derive(Clone, Debug)]
pub struct PlacedArm {
    side: Side,
    target: Vec3A,
    bones: Bones,
    posed: Posed,
    clavicle: Quat,
    circle: Circle,
    out: Vec3A,
    /// What the wrist is measured against: X runs from the elbow to the palm, and Y is the
    /// elbow's hinge. Unlike the forearm, it does not depend on the wrist.
    frame: Mat3A,
    range: WristRange,
    elbow: ElbowMemory,
    last: Option<Remembered>,
    elapsed: f32,
    weight: f32,
    strictness: f32,
}

impl PlacedArm {
    /// Where the palm is to go.
    #[inline]
    pub fn target(&self) -> Vec3 {
        self.target.into()
    }

    /// The wrist as the pose has it.
    #[inline]
    pub fn posed(&self) -> Wrist {
        self.range.clamp(self.posed.wrist)
    }

    /// The wrist that comes nearest to making the palm face along the unit vector `normal`.
    pub fn facing(&self, normal: Vec3) -> Wrist {
        let back = self.frame.mul_transpose_vec3a(-Vec3A::from(normal));
        self.range.clamp(self.posed.wrist.with_back(back, self.last_wrist()))
    }

    /// The wrist that comes nearest to giving the hand this normalised `rotation`.
    #[inline]
    pub fn turned(&self, rotation: Quat) -> Wrist {
        let back = self.frame.mul_transpose_vec3a(rotate(rotation, Vec3A::Y));
        let deviated =
            self.posed.wrist.with_deviation(rotate(rotation.conjugate(), self.frame.x_axis));
        self.range.clamp(deviated.with_back(back, self.last_wrist()))
    }

    /// As far as it can, `wrist` turned about the hand's Y axis by so many `radians`. The palm faces
    /// the same way.
    #[inline]
    pub fn veered(&self, wrist: Wrist, radians: f32) -> Wrist {
        self.range.clamp(wrist.veered(radians))
    }

    /// The way the palm faces with this `wrist`.
    #[inline]
    pub fn normal(&self, wrist: Wrist) -> Vec3 {
        (self.frame * -wrist.back()).into()
    }

    /// The hand's normalised rotation with this `wrist`.
    pub fn rotation(&self, wrist: Wrist) -> Quat {
        self.loose_rotation(wrist).normalize()
    }

    /// Where the elbow is, give or take what the wrist will change.
    #[inline]
    pub fn elbow(&self) -> Vec3 {
        (self.circle.root + self.circle.joint(self.out)).into()
    }

    /// Writes the arm's four bones into `pose`, with as much of `wrist` as the weight gives, and
    /// returns how many metres the palm falls short.
    pub fn finish(&self, wrist: Wrist, pose: &mut Pose, memory: &mut ArmMemory) -> f32 {
        let Self { side, bones, posed, circle, .. } = self;
        let wanted = self.last.map_or(wrist, |last| {
            let extra = posed.wrist.change(last.posed_wrist) * (1.0 - self.strictness);
            last.wrist.towards(wrist, self.elapsed, extra)
        });
        let wrist = posed.wrist.lerp(wanted, self.weight);
        let hand = self.loose_rotation(wrist);

        let joint = self.target - circle.root - rotate_loosely(hand, bones.palm);
        let (axis, distance) = direction(joint, circle.axis);
        let eased = reach::ease(distance, posed.extension, bones.length());
        let limb = Circle::new(circle.root, axis, eased, [bones.upper, bones.lower]);
        let out = transfer(self.out, circle.axis, axis, circle.directions(self.out).0);
        let upper_roll = posed.upper.roll(*side);
        let lower_roll = wrist.half_twist_from(posed.wrist) * posed.lower.roll(*side);

        let (upper, lower) = limb.directions(out);
        let hinge = (axis * side.sign()).cross(out);
        let bone = |joint: Vec3A, rotation: Quat| {
            Isometry::new((circle.root + joint).into(), rotation.normalize())
        };
        pose[side.shoulder()].rotation = self.clavicle;
        pose[side.upper_arm()] = bone(Vec3A::ZERO, bone_frame(upper, hinge, *side) * upper_roll);
        pose[side.lower_arm()] =
            bone(limb.joint(out), bone_frame(lower, hinge, *side) * lower_roll);
        pose[side.hand()] = bone(axis * limb.span, hand);
        memory.0 = Some(Remembered { elbow: self.elbow, wrist: wanted, posed_wrist: posed.wrist });
        (distance - limb.span).abs()
    }

    /// The hand's [`rotation`](Self::rotation), at any length.
    #[inline(always)]
    fn loose_rotation(&self, wrist: Wrist) -> Quat {
        loose_rotation(self.frame.x_axis, self.frame.y_axis, self.frame.z_axis) * wrist.rotation()
    }

    #[inline]
    fn last_wrist(&self) -> Wrist {
        self.last.map_or(self.posed.wrist, |last| last.wrist)
    }
}

/// An arm's measures, in metres.
#[derive(Clone, Copy, Debug)]
struct Bones {
    upper: f32,
    lower: f32,
    palm: Vec3A,
}

impl Bones {
    #[inline]
    fn of(skeleton: &Skeleton, side: Side) -> Self {
        Self {
            upper: skeleton.length(side.upper_arm()),
            lower: skeleton.length(side.lower_arm()),
            palm: skeleton.hand(side).palm.into(),
        }
    }

    #[inline]
    fn length(&self) -> f32 {
        self.upper + self.lower
    }

    /// A big hand on a short forearm takes the forearm along when it bends, so it bends less.
    #[inline]
    fn flexibility(&self) -> f32 {
        (0.3 * self.lower / self.palm.length()).min(1.0).powi(2)
    }

    /// From the elbow to the palm, over a wrist that is a little bent.
    #[inline]
    fn elbow_to_palm(&self) -> f32 {
        (self.lower * self.lower - self.palm.y * self.palm.y).max(0.0).sqrt()
            + 0.87 * self.palm.x.abs()
    }
}

/// The arm as the pose has it, in the solver's terms.
#[derive(Clone, Copy, Debug)]
struct Posed {
    /// From the shoulder towards the palm.
    axis: Vec3A,
    /// The elbow's direction, perpendicular to `axis`.
    out: Vec3A,
    /// From the shoulder to the wrist, in metres.
    extension: f32,
    wrist: Wrist,
    upper: PosedBone,
    lower: PosedBone,
}

impl Posed {
    #[inline(always)]
    fn read(pose: &Pose, side: Side, bones: &Bones, weight: f32) -> Self {
        let [shoulder, elbow, hand] = [side.upper_arm(), side.lower_arm(), side.hand()]
            .map(|bone| IsometryA::from(pose[bone]));
        let upper = (elbow.position - shoulder.position) / bones.upper;
        let lower = (hand.position - elbow.position) / bones.lower;
        let (limb, extension) = direction(hand.position - shoulder.position, upper);
        let (palm, lengths) = (hand.place(bones.palm), [bones.upper, bones.elbow_to_palm()]);
        let circle = Circle::between(shoulder.position, palm, lengths, limb);

        let bent = reject(upper, limb);
        let straightness = 0.15 - 6.0 * bent.length_squared();
        let (out, hinges) = if straightness > 0.0 {
            // The joints of a straight arm do not tell where its elbow points; the upper arm's roll does.
            let back = rotate(shoulder.rotation, Vec3A::NEG_Z) * (4.0 * weight).clamp(0.01, 1.0);
            let out = square_to(limb, bent + back * straightness);
            (out, [upper, lower].map(|along| square_to(along, limb.cross(out) * side.sign())))
        } else {
            let out = bent.normalize();
            (out, [limb.cross(out) * side.sign(); 2])
        };

        let out = transfer(out, limb, circle.axis, upper);
        let frame = circle.forearm_frame(out, side);
        Self {
            axis: circle.axis,
            out,
            extension,
            wrist: Wrist::measure(
                frame.mul_transpose_vec3a(rotate(hand.rotation, Vec3A::Y)),
                rotate(hand.rotation.conjugate(), frame.x_axis),
            ),
            upper: PosedBone { along: upper, hinge: hinges[0], rotation: shoulder.rotation },
            lower: PosedBone { along: lower, hinge: hinges[1], rotation: elbow.rotation },
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct PosedBone {
    along: Vec3A,
    /// The elbow's axis.
    hinge: Vec3A,
    rotation: Quat,
}

impl PosedBone {
    /// Its rotation in the frame of its direction and the hinge, at any length.
    #[inline(always)]
    fn roll(&self, side: Side) -> Quat {
        bone_frame(self.along, self.hinge, side).conjugate() * self.rotation
    }
}

/// The rotation of an untwisted arm bone that points `along`, at any length.
#[inline(always)]
fn bone_frame(along: Vec3A, hinge: Vec3A, side: Side) -> Quat {
    let x = along * side.sign();
    loose_rotation(x, hinge, x.cross(hinge))
}

/// Converts an elbow's direction between the lines to the wrist and to the palm. They differ much
/// only in a tightly folded arm, where the `upper` arm's direction is used instead.
#[inline(always)]
fn transfer(out: Vec3A, from: Vec3A, to: Vec3A, upper: Vec3A) -> Vec3A {
    let (moved, cosine) = (transport(out, from, to), from.dot(to));
    if cosine >= 0.85 {
        return moved * (1.0 + cosine).recip();
    }
    unit_across(to, moved + reject(upper, to) * (16.0 * (0.85 - cosine)))
}
