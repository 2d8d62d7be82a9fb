//! Which way the hands, feet and head point. No joint follows them, so there are only clues: the
//! rest pose, the file's End Site or last node, and how the bone sits on its parent in the motion.

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Side};

use super::{Evidence, Rest, swing, turn};
use crate::mapping::Slot;
use crate::placement::quantile;
use crate::ranges::{self, twist};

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
        let tips = limbs.chain([(Bone::Head, Bone::UpperChest, Vec3::Y)]);
        let mut others = [None; Bone::COUNT];
        for (bone, parent, axis) in tips.clone() {
            others[bone] = self.other_reading(bone, parent, axis, posture);
        }
        let is_settled = |bone: Bone| others[bone].is_some_and(|(_, gain)| gain > MARGIN);
        let (mut corrected, mut doubted) = (Vec::new(), Vec::new());
        for (bone, ..) in tips {
            let other = others[bone].filter(|&(_, gain)| gain > -MARGIN).map(|(other, _)| other);
            // Both sides rest alike, so the motion of one settles the other.
            let mirrored = Slot::Body(bone).mirrored();
            let is_twin_settled = matches!(mirrored, Slot::Body(twin) if is_settled(twin));
            let aimed = other.filter(|_| is_settled(bone) || is_twin_settled);
            // Eyes and a jaw do not lie where the head points.
            let has_face = bone == Bone::Head && self.tree.below(self.map.node(bone)).len() > 1;
            if other.is_some() && aimed.is_none() && !has_face {
                doubted.push(bone.name());
            }
            let rolled = self.better_roll(bone, aimed.unwrap_or(posture[bone]), posture);
            let Some(better) = rolled.or(aimed) else { continue };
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
        if !doubted.is_empty() {
            warnings.push(format!("perhaps bent at rest, and left so: {}", doubted.join(", ")));
        }
    }

    /// Another posture for `bone`, which points along `axis` in the T-pose, if the clues disagree,
    /// and the degrees by which it leaves the joint straighter in the motion.
    fn other_reading(
        &self,
        bone: Bone,
        parent: Bone,
        axis: Vec3,
        posture: &[Quat; Bone::COUNT],
    ) -> Option<(Quat, f32)> {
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
        // A dancer points a foot that is in the air.
        let is_foot = bone.child().is_some();
        let telling = if is_foot { self.planted(bone) } else { self.samples.iter().collect() };
        let usual_bend = |direction: Vec3| {
            let [(node, own), (above, theirs)] = [(bone, direction), (parent, straight)]
                .map(|(it, world)| (self.map.node(it), self.node(it).rotation.inverse() * world));
            let bends = telling.iter().map(|pose| {
                (pose[node].rotation * own)
                    .angle_between(pose[above].rotation * theirs)
                    .to_degrees()
            });
            quantile(bends.collect(), 0.5)
        };
        // The mean of the motion always fits the motion, so it needs a gross error to count.
        let least = if matches!(self.rest, Rest::Upright(_) | Rest::Arbitrary) { 2.0 } else { 1.0 };
        if first.angle_between(other).to_degrees() <= least * DISAGREEMENT {
            return None;
        }
        // A wrong direction spoils the roll that was found with it, unless the rest pose gave that.
        let reading = match self.rest {
            Rest::Standing(_) | Rest::StickFigure(_) if !is_foot => {
                swing(posture[bone], axis, other)
            }
            _ => {
                let across = if axis.x == 0.0 { Vec3::X } else { Vec3::Y };
                let usual = self.mean_direction(bone, parent, posture[parent] * across);
                turn([axis, across], [other, usual])
            }
        };
        Some((reading, usual_bend(first)? - usual_bend(other)?))
    }

    /// The quarter of the frames in which `foot` is lowest, with +Y up.
    fn planted(&self, foot: Bone) -> Vec<&Vec<Isometry>> {
        let height = |pose: &Vec<Isometry>| pose[self.map.node(foot)].position.y;
        let low = quantile(self.samples.iter().map(height).collect(), 0.25);
        self.samples.iter().filter(|pose| Some(height(pose)) <= low).collect()
    }

    /// The forearm's roll for a hand, if `reading` keeps the wrist twisted too far and that does not.
    fn better_roll(
        &self,
        hand: Bone,
        reading: Quat,
        posture: &[Quat; Bone::COUNT],
    ) -> Option<Quat> {
        let forearm = hand.side().filter(|side| side.hand() == hand)?.lower_arm();
        let usual_twist = |reading: Quat| {
            let turned = |pose: &[Isometry], bone, posture: Quat| {
                pose[self.map.node(bone)].rotation * self.node(bone).rotation.inverse() * posture
            };
            let twists = self.samples.iter().map(|pose| {
                twist(turned(pose, forearm, posture[forearm]), turned(pose, hand, reading), Vec3::X)
            });
            quantile(twists.collect(), 0.5)
        };
        let level = swing(posture[forearm], Vec3::X, reading * Vec3::X);
        let twisted = usual_twist(reading).filter(|&degrees| degrees > ranges::WRIST_TWIST)?;
        (usual_twist(level)? + DISAGREEMENT < twisted).then_some(level)
    }

    /// Pitches a foot so that it is flat in the frames in which it is lowest, with +Y up.
    pub(super) fn flatten_foot(&self, side: Side, posture: &mut [Quat; Bone::COUNT]) {
        let node = self.map.node(side.foot());
        let planted = self.planted(side.foot()).into_iter();
        let up: Vec3 = planted.map(|pose| pose[node].rotation.inverse() * Vec3::Y).sum();
        let (up, guess) = (self.pose[node].rotation * up, posture[side.foot()]);
        if up != Vec3::ZERO && up.angle_between(guess * Vec3::Y).to_degrees() < DISAGREEMENT {
            posture[side.foot()] = swing(guess, Vec3::Y, up);
        }
    }
}
