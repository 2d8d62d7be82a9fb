//! Which way the hands, feet and head point. No joint follows them, so there are only clues: the
//! rest pose, the file's End Site or last node, and how the bone sits on its parent in the motion.

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Side};

use super::{Evidence, Rest, swing};
use crate::placement::quantile;

/// The degrees by which two readings must differ for one of them to be wrong.
const DISAGREEMENT: f32 = 40.0;
/// The degrees by which a reading must leave the joint straighter in order to overrule the first.
const MARGIN: f32 = 20.0;
/// The degrees by which the tip of a flat foot lies below the ankle.
const INSTEP: f32 = 20.0;

impl Evidence<'_> {
    /// Overrules the `posture` of a hand, foot or head where the motion sides with another clue.
    pub(super) fn settle_tips(
        &self,
        posture: &mut [Quat; Bone::COUNT],
        warnings: &mut Vec<String>,
    ) {
        let instep = Quat::from_rotation_x(INSTEP.to_radians()) * Vec3::Z;
        let limbs = Side::BOTH.into_iter().flat_map(|side| {
            [
                (side.hand(), side.lower_arm(), Vec3::X * side.sign()),
                (side.foot(), side.lower_leg(), instep),
            ]
        });
        let mut corrected = Vec::new();
        for (bone, parent, axis) in limbs.chain([(Bone::Head, Bone::UpperChest, Vec3::Y)]) {
            let Some(better) = self.better_reading(bone, parent, axis, posture) else { continue };
            let change = better * posture[bone].inverse();
            for moved in std::iter::successors(Some(bone), |bone| bone.child()) {
                posture[moved] = change * posture[moved];
            }
            corrected.push(bone.name());
        }
        if !corrected.is_empty() {
            let bones = corrected.join(", ");
            warnings.push(format!("bent at rest, and straightened by the motion: {bones}"));
        }
    }

    /// A posture for `bone`, which points along `axis` in the T-pose, if the present one is wrong.
    fn better_reading(
        &self,
        bone: Bone,
        parent: Bone,
        axis: Vec3,
        posture: &[Quat; Bone::COUNT],
    ) -> Option<Quat> {
        let (first, straight) = (posture[bone] * axis, posture[parent] * axis);
        let other = match self.rest {
            // The first reading took the rest pose to be straight.
            Rest::Standing(_) | Rest::StickFigure(_) => {
                self.tree.extent(self.map.node(bone), self.pose)
            }
            // It believed the End Site. With fingers or toes, there is no doubt.
            _ if self.tree.below(self.map.node(bone)).len() > 1 => return None,
            _ => self.mean_direction(bone, parent, straight),
        };
        let other = other.try_normalize()?;
        let usual_bend = |direction: Vec3| {
            let [(node, own), (above, theirs)] = [(bone, direction), (parent, straight)]
                .map(|(it, world)| (self.map.node(it), self.node(it).rotation.inverse() * world));
            let bends = self.samples.iter().map(|pose| {
                (pose[node].rotation * own)
                    .angle_between(pose[above].rotation * theirs)
                    .to_degrees()
            });
            quantile(bends.collect(), 0.5)
        };
        // The mean of the motion always fits the motion, so it needs a gross error to count.
        let least = if matches!(self.rest, Rest::Upright(_) | Rest::Arbitrary) { 2.0 } else { 1.0 };
        let is_better = first.angle_between(other).to_degrees() > least * DISAGREEMENT
            && usual_bend(other)? + MARGIN < usual_bend(first)?;
        is_better.then(|| swing(posture[bone], axis, other))
    }

    /// Pitches a foot so that it is flat in the frames in which it is lowest, with +Y up.
    pub(super) fn flatten_foot(&self, side: Side, posture: &mut [Quat; Bone::COUNT]) {
        let node = self.map.node(side.foot());
        let heights = self.samples.iter().map(|pose| pose[node].position.y).collect();
        let Some(low) = quantile(heights, 0.25) else { return };
        let planted = self.samples.iter().filter(|pose| pose[node].position.y <= low);
        let up: Vec3 = planted.map(|pose| pose[node].rotation.inverse() * Vec3::Y).sum();
        let (up, guess) = (self.pose[node].rotation * up, posture[side.foot()]);
        if up.angle_between(guess * Vec3::Y).to_degrees() < DISAGREEMENT {
            posture[side.foot()] = swing(guess, Vec3::Y, up);
        }
    }
}
