//! Finds which way is up in a motion, and where its floor is, from how the body stands.

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Isometry, Side, Skeleton};

use crate::mapping::BoneMap;
use crate::tpose::swing;

/// The directions that a file may take as up, the likeliest first.
const AXES: [(&str, Vec3); 6] = [
    ("+Y", Vec3::Y),
    ("+Z", Vec3::Z),
    ("-Y", Vec3::NEG_Y),
    ("-Z", Vec3::NEG_Z),
    ("+X", Vec3::X),
    ("-X", Vec3::NEG_X),
];
/// The cosine within which a body is upright along an axis.
const UPRIGHT: f32 = 0.8;
/// The rest are shares of the leg's length. An ankle this near to a floor may stand on it.
const ON_FLOOR: f32 = 0.25;
/// The hips and head of someone who lies on a floor are this high.
const LYING: [f32; 2] = [0.04, 0.4];
/// A foot that is planted stays within this height.
const STEADY: f32 = 0.05;
/// A floor that is further from zero than this is the file's mistake.
const MISPLACED: f32 = 0.15;
/// Feet that are usually this far under the floor are not on it, whatever they do.
pub(crate) const BURIED: f32 = 0.5;
/// Fewer frames cannot tell standing from the top of a jump.
const ENOUGH_FRAMES: usize = 30;

/// Some frames of a motion: every node in each.
#[derive(Clone, Copy)]
pub(crate) struct Samples<'a> {
    pub map: &'a BoneMap,
    pub frames: &'a [Vec<Isometry>],
}

impl Samples<'_> {
    /// The turn that makes the motion's up +Y. `expected` is what the rest pose or format says.
    pub fn upright(&self, expected: Vec3, warnings: &mut Vec<String>) -> Quat {
        let Some(first) = self.frames.first() else { return turn_up(expected) };
        let at = |nodes: &[Isometry], bone| nodes[self.map.node(bone)].position;
        let leg = at(first, Bone::LeftUpperLeg).distance(at(first, Bone::LeftLowerLeg))
            + at(first, Bone::LeftLowerLeg).distance(at(first, Bone::LeftFoot));
        let height = |nodes: &[Isometry], bone, up: Vec3| at(nodes, bone).dot(up) / leg;
        let lies = |nodes: &[Isometry]| {
            let is_low = |bone| (LYING[0]..LYING[1]).contains(&height(nodes, bone, expected));
            is_low(Bone::Hips)
                && is_low(Bone::Head)
                && Bone::ALL.into_iter().all(|bone| height(nodes, bone, expected) > -LYING[0])
        };
        let stands = |nodes: &[Isometry], up| {
            let [left, right] = Side::BOTH.map(|side| height(nodes, side.foot(), up));
            self.is_upright(nodes, up) && left.min(right).abs() < ON_FLOOR
        };
        let share = |holds: &dyn Fn(&[Isometry]) -> bool| {
            self.frames.iter().filter(|nodes| holds(nodes)).count() as f32
                / self.frames.len() as f32
        };

        // Someone who lies on the expected floor may have their feet near zero by chance.
        let standing = |up| share(&|nodes| stands(nodes, up) && !lies(nodes));
        let on_expected = standing(expected) + share(&lies);
        let best = AXES.into_iter().rev().max_by(|a, b| standing(a.1).total_cmp(&standing(b.1)));
        let is_buried = share(&|nodes| height(nodes, Bone::Hips, expected) < LYING[0]) > 0.5;
        // A file with no floor at all has its hips at the origin.
        let floorless = AXES[..3].iter().copied().find(|&(_, up)| {
            (is_buried || up == Vec3::Y) && share(&|nodes| self.is_upright(nodes, up)) > 0.5
        });
        let found = best.filter(|&(_, up)| standing(up) > 0.25).or(floorless);
        match found.filter(|&(_, up)| up != expected && on_expected < 0.25) {
            Some((name, up)) => {
                if up != Vec3::Y {
                    warnings.push(format!("its motion has {name} up, and was turned upright"));
                }
                turn_up(up)
            }
            None => {
                let other = AXES.into_iter().find(|it| share(&|nodes| stands(nodes, it.1)) > 0.9);
                if let Some((name, _)) = other.filter(|&(_, up)| up != expected) {
                    warnings
                        .push(format!("it is taken to lie on the floor, but may have {name} up"));
                }
                turn_up(expected)
            }
        }
    }

    /// How high the lower sole usually is, in metres, with +Y up.
    pub fn sole_height(&self, skeleton: &Skeleton) -> f32 {
        quantile(self.soles(skeleton, self.frames.iter()), 0.25).unwrap_or(0.0)
    }

    /// The height of the floor, if the body is buried or plainly stands elsewhere than at zero.
    pub fn misplaced_floor(&self, skeleton: &Skeleton) -> Option<f32> {
        let (leg, usual) = (skeleton.leg_length(Side::Left), self.sole_height(skeleton));
        if usual < -BURIED * leg {
            return Some(usual);
        }
        let upright = self.frames.iter().filter(|nodes| self.is_upright(nodes, Vec3::Y));
        let soles = self.soles(skeleton, upright);
        let planted = soles.iter().filter(|&&sole| (sole - usual).abs() < STEADY * leg).count();
        // Someone who steps up onto a box has been on the floor.
        let lowest = quantile(self.soles(skeleton, self.frames.iter()), 0.0)?;
        let is_floor = planted >= ENOUGH_FRAMES.max(self.frames.len() / 2)
            && usual.abs() > MISPLACED * leg
            && lowest > usual - 2.0 * STEADY * leg;
        is_floor.then_some(usual)
    }

    fn soles<'a>(
        &self,
        skeleton: &Skeleton,
        frames: impl Iterator<Item = &'a Vec<Isometry>>,
    ) -> Vec<f32> {
        let lower = |nodes: &Vec<Isometry>| {
            let [left, right] = Side::BOTH.map(|side| nodes[self.map.node(side.foot())].position.y);
            left.min(right) - skeleton.rest(Bone::LeftFoot).y
        };
        frames.map(lower).collect()
    }

    fn is_upright(&self, nodes: &[Isometry], up: Vec3) -> bool {
        let at = |bone| nodes[self.map.node(bone)].position;
        let feet = at(Bone::LeftFoot).midpoint(at(Bone::RightFoot));
        (at(Bone::Head) - feet).normalize_or_zero().dot(up) > UPRIGHT
    }
}

/// The warning for a floor that was found at this `height`, and moved to zero.
pub(crate) fn floor_warning(height: f32) -> String {
    let (place, cure) = if height > 0.0 { ("above", "lowered") } else { ("below", "raised") };
    format!("it stands {:.2} m {place} the floor, and was {cure} onto it", height.abs())
}

/// The value that this `share` of the `values` lie below.
pub(crate) fn quantile(mut values: Vec<f32>, share: f32) -> Option<f32> {
    values.sort_by(f32::total_cmp);
    values.get((values.len() as f32 * share) as usize).copied()
}

fn turn_up(up: Vec3) -> Quat {
    match up == Vec3::NEG_Y {
        // Cameras have Y down and Z away, and keep X to the right.
        true => Quat::from_rotation_x(std::f32::consts::PI),
        false => swing(Quat::IDENTITY, up, Vec3::Y),
    }
}
