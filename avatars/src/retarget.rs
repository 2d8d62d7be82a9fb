use glam::Vec3;
use handfast_ik::{Bone, Pose, Side, Skeleton};

/// Carries poses from one body to another.
///
/// Bones turn alike, and the body is raised or lowered until it rests on the floor (Y = 0) as the
/// source does, or jumps in proportion. It keeps its place in the room, so that partners still
/// meet; shorter legs then slide, unless it is made [`with_scaled_travel`](Self::with_scaled_travel).
#[derive(Clone, Debug)]
pub struct Retarget {
    to: Skeleton,
    supports: [Supports; 2],
    /// The length of the target's legs over the source's.
    ratio: f32,
    travel: f32,
}

/// The spheres that a body can rest on: a bone, a centre in its frame, and a radius.
type Supports = Vec<(Bone, Vec3, f32)>;

impl Retarget {
    /// Prepares to turn poses of `from` into poses of `to`.
    pub fn new(from: &Skeleton, to: &Skeleton) -> Self {
        let legs = |body: &Skeleton| body.leg_length(Side::Left) + body.leg_length(Side::Right);
        let supports = [from, to].map(supports);
        Self { to: to.clone(), supports, ratio: legs(to) / legs(from), travel: 1.0 }
    }

    /// Keeps the path through the room as it is, so that partners still meet.
    #[must_use]
    pub fn with_original_travel(self) -> Self {
        Self { travel: 1.0, ..self }
    }

    /// Scales distances from the origin with the legs, so that planted feet stay planted.
    #[must_use]
    pub fn with_scaled_travel(self) -> Self {
        Self { travel: self.ratio, ..self }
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
        pose.place_joints(&self.to);

        let groin = |pose: &Pose| {
            pose[Bone::LeftUpperLeg].position.midpoint(pose[Bone::RightUpperLeg].position)
        };
        let lift =
            self.ratio * lowest(&self.supports[0], source) - lowest(&self.supports[1], &pose);
        let shift = (groin(source) * self.travel - groin(&pose)).with_y(lift);
        pose[Bone::Hips].position += shift;
        pose.place_joints(&self.to);
        pose
    }
}

fn supports(body: &Skeleton) -> Supports {
    let mut supports = Vec::new();
    for side in Side::BOTH {
        let (ankle, ball) = (body.rest(side.foot()), body.rest(side.toes()));
        supports.extend([ankle, ball].map(|over| (side.foot(), over.with_y(0.0) - ankle, 0.0)));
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

fn lowest(supports: &Supports, pose: &Pose) -> f32 {
    let heights = supports.iter().map(|&(bone, centre, radius)| (pose[bone] * centre).y - radius);
    heights.fold(f32::INFINITY, f32::min)
}
