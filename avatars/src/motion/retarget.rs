use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Pose, Side, Skeleton, move_foot};

use super::{Clip, heading, smoothstep, sole};

/// Heights of a foot, in leg lengths, over which it goes from being placed to only being turned.
const FOOT_LIFTED: [f32; 2] = [0.1, 0.4];
/// Heights of a knee, in leg lengths, over which the leg goes from kneeling or lying to standing.
const KNEE_LIFTED: [f32; 2] = [0.12, 0.3];
/// Leg lengths, against those that the strides suit, over which legs go from sliding to taking the
/// strides. Shorter ones would do the splits.
const SHORT_LEGS: [f32; 2] = [0.5, 0.7];
/// The most that the hips sink so that a foot can reach its place, in leg lengths.
const DEEPEST_DIP: f32 = 0.1;

/// A foot rolls as the source's does until it is this many times as large, for its leg.
const LARGEST_FOOT: f32 = 1.3;

/// Carries poses from one body to another.
///
/// Bones get the same rotations, and the body is raised or lowered until it rests on the floor
/// (Y = 0) as the source does, or jumps in proportion. Distances are scaled with the legs, and the
/// legs are bent to put each foot on its scaled footprint, so planted feet stay planted.
#[derive(Clone, Debug)]
pub struct Retarget {
    from: Skeleton,
    to: Skeleton,
    supports: [Supports; 2],
    /// The length of the target's legs over the source's.
    ratio: f32,
    /// What horizontal distances are multiplied by.
    travel: f32,
}

/// The spheres that a body can rest on: a bone, a centre in its frame, and a radius.
type Supports = Vec<(Bone, Vec3, f32)>;

impl Retarget {
    /// Prepares to turn poses of `from` into poses of `to`.
    pub fn new(from: &Skeleton, to: &Skeleton) -> Self {
        let legs = |body: &Skeleton| body.leg_length(Side::Left) + body.leg_length(Side::Right);
        let (supports, ratio) = ([from, to].map(supports), legs(to) / legs(from));
        Self { from: from.clone(), to: to.clone(), supports, ratio, travel: ratio }
    }

    /// Keeps the path through the room as it is, so that partners still meet. The feet step on the
    /// source's own footprints, as far as the legs reach.
    #[must_use]
    pub fn with_original_travel(self) -> Self {
        Self { travel: 1.0, ..self }
    }

    /// Scales distances from the origin with the legs. This is the default.
    #[must_use]
    pub fn with_scaled_travel(self) -> Self {
        Self { travel: self.ratio, ..self }
    }

    /// The target's version of a clip of the source. It starts where the source does.
    pub fn clip(&self, source: &Clip) -> Clip {
        let start = groin(&source.pose_at(0.0)).with_y(0.0) * (1.0 - self.travel);
        let mut clip = source.clone();
        clip.edit(|_, pose| {
            *pose = self.apply(pose);
            pose.transform(Isometry::at(start));
        });
        clip.on(&self.to)
    }

    /// The target's version of a pose of the source.
    pub fn apply(&self, source: &Pose) -> Pose {
        let mut pose = source.clone();
        // The last bone of a shorter spine does the work of those that it lacks.
        if !self.to.has(Bone::UpperChest) {
            let last = if self.to.has(Bone::Chest) { Bone::Chest } else { Bone::Spine };
            pose[last].rotation =
                source[last].rotation.slerp(source[Bone::UpperChest].rotation, 0.5);
        }
        for bone in Bone::ALL {
            if let Some(parent) = bone.parent().filter(|_| !self.to.has(bone)) {
                pose[bone].rotation = pose[parent].rotation;
            }
        }
        Side::BOTH.into_iter().for_each(|side| self.ease_roll(source, side, &mut pose));
        pose.place_joints(&self.to);

        let [below, own] =
            [(0, source), (1, &pose)].map(|(i, pose)| lowest(&self.supports[i], pose));
        let shift = (groin(source) * self.travel - groin(&pose)).with_y(self.ratio * below - own);
        pose.transform(Isometry::at(shift));
        self.place_feet(source, &mut pose);
        // A foot that could not reach its footprint must not leave the body in the air.
        let drop = self.ratio * below - lowest(&self.supports[1], &pose);
        pose.transform(Isometry::at(Vec3::Y * drop));
        pose
    }

    /// Tips a large foot less while it is near the floor. At the source's angle it would lever its
    /// ankle much further than the source's moves.
    fn ease_roll(&self, source: &Pose, side: Side, pose: &mut Pose) {
        let lever = |body: &Skeleton| sole(body, side)[1].length();
        let share = LARGEST_FOOT * self.ratio * lever(&self.from) / lever(&self.to);
        if share < 1.0 {
            let (foot, toes) = (pose[side.foot()].rotation, pose.local(side.toes()));
            let eased = (1.0 - share) * self.footing(source, side);
            pose[side.foot()].rotation = foot.slerp(heading(foot), eased);
            pose[side.toes()].rotation =
                pose[side.foot()].rotation * toes.slerp(Quat::IDENTITY, eased);
        }
    }

    /// From 1 for a foot of the source that stands, to 0 for one in the air or under a kneeling leg.
    fn footing(&self, source: &Pose, side: Side) -> f32 {
        let leg = self.from.leg_length(side);
        (1.0 - smoothstep(self.clearance(0, source, side) / leg, FOOT_LIFTED))
            * smoothstep(source[side.lower_leg()].position.y / leg, KNEE_LIFTED)
    }

    /// The height of a foot's lowest point, on the source (0) or the target (1).
    fn clearance(&self, body: usize, pose: &Pose, side: Side) -> f32 {
        let is_foot = |bone| bone == side.foot() || bone == side.toes();
        lowest(self.supports[body].iter().filter(|support| is_foot(support.0)), pose)
    }

    /// Bends the legs onto the footprints, and lowers the hips so that no leg gets straighter.
    fn place_feet(&self, source: &Pose, pose: &mut Pose) {
        let mut dip = 0.0_f32;
        let feet = Side::BOTH.map(|side| {
            let (hip, foot) = (pose[side.upper_leg()].position, pose[side.foot()]);
            let (target, weight) = self.footprint(source, pose, side);
            let (leg, posed) = (self.to.leg_length(side), foot.position - hip);
            let wanted = foot.position.lerp(target, weight) - hip;

            let lowest_hip = (-wanted.y - DEEPEST_DIP * leg).max(0.0);
            let reach = other_side(leg, lowest_hip).max(posed.with_y(0.0).length());
            let stride = wanted.with_y(0.0).clamp_length_max(reach);
            let too_high = -wanted.y - other_side(posed.length(), stride.length());
            let straightness = smoothstep(posed.length() / leg, [0.7, 0.95]);
            dip = dip.max(too_high.min(DEEPEST_DIP * leg) * straightness * weight);
            Isometry::new(hip + stride.with_y(wanted.y), foot.rotation)
        });
        pose.transform(Isometry::at(Vec3::NEG_Y * dip));
        for side in Side::BOTH {
            if !feet[side].position.abs_diff_eq(pose[side.foot()].position, 1e-5) {
                move_foot(&self.to, side, feet[side], pose);
            }
        }
    }

    /// Where the target's ankle belongs, and how much that matters, from 0 to 1.
    fn footprint(&self, source: &Pose, pose: &Pose, side: Side) -> (Vec3, f32) {
        let (foot, leg) = (source[side.foot()], self.from.leg_length(side));
        let yaw = heading(foot.rotation);
        let stance = |body: &Skeleton| {
            body.rest(side.foot())
                - body.rest(Bone::LeftUpperLeg).midpoint(body.rest(Bone::RightUpperLeg))
        };
        let wider = yaw * (stance(&self.to) - stance(&self.from) * self.travel);

        // A foot rolls over its heel or its ball, which a larger foot has further from the ankle.
        let [theirs, ours] = [&self.from, &self.to].map(|body| sole(body, side));
        let heel_raised = (foot.rotation * (theirs[0] - theirs[1])).y / leg;
        let on_ball = smoothstep(heel_raised, [-0.02, 0.02]);
        let pivot = |[heel, ball]: [Vec3; 2]| heel.lerp(ball, on_ball);
        let [theirs, ours] = [theirs, ours].map(pivot);
        let lever = theirs * self.travel - ours;
        let roll =
            foot.rotation * theirs * self.travel - pose[side.foot()].rotation * ours - yaw * lever;

        let [clearance, own] =
            [(0, source), (1, pose)].map(|(i, pose)| self.clearance(i, pose, side));
        let height = pose[side.foot()].position.y + self.ratio * clearance - own;
        let weight = self.footing(source, side) * smoothstep(self.ratio / self.travel, SHORT_LEGS);
        ((foot.position * self.travel + wider + roll).with_y(height), weight)
    }
}

fn groin(pose: &Pose) -> Vec3 {
    pose[Bone::LeftUpperLeg].position.midpoint(pose[Bone::RightUpperLeg].position)
}

/// The third side of a right triangle, or 0 if there is none.
fn other_side(hypotenuse: f32, side: f32) -> f32 {
    (hypotenuse * hypotenuse - side * side).max(0.0).sqrt()
}

fn supports(body: &Skeleton) -> Supports {
    let mut supports = Vec::new();
    for side in Side::BOTH {
        supports.extend(sole(body, side).map(|point| (side.foot(), point, 0.0)));
        let toes = body.capsule(side.toes());
        supports.push((side.toes(), toes.end, toes.radius));
    }
    for bone in [Bone::LeftLowerLeg, Bone::RightLowerLeg, Bone::Hips, Bone::Chest] {
        let capsule = body.capsule(bone);
        let centre =
            if bone.side().is_some() { Vec3::ZERO } else { capsule.start.midpoint(capsule.end) };
        // However round the body, standing is on the feet.
        supports.push((bone, centre, capsule.radius.min(0.7 * (body.rest(bone) + centre).y)));
    }
    supports
}

fn lowest<'a>(supports: impl IntoIterator<Item = &'a (Bone, Vec3, f32)>, pose: &Pose) -> f32 {
    let heights =
        supports.into_iter().map(|&(bone, centre, radius)| (pose[bone] * centre).y - radius);
    heights.fold(f32::INFINITY, f32::min)
}
