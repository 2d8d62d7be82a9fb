//! Which way is up.

use std::ops::Range;

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Side};

use super::{Frame, ON_FLOOR, STEADY, Samples, quantile};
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
const FEET: [Bone; 2] = [Bone::LeftFoot, Bone::RightFoot];
/// The sine of the slope from the ankle to the toes of a flat foot.
const FLAT: Range<f32> = -0.7..0.1;
/// The rest are shares of the leg's length. A leg that bears the body holds the hips this high.
const BEARING: f32 = 0.8;
/// A foot that steps rises this far above the other.
const STEP: f32 = 0.04;
/// The hips of someone who lies rise and fall by less than this.
const TRAVEL: f32 = 0.4;
/// Noise takes a joint this far through the floor.
const SINK: f32 = 0.1;

impl Samples<'_> {
    /// The turn that makes the motion's up +Y. `rest` is the up of the rest pose or the format, if
    /// they have one.
    pub fn upright(self, rest: Option<Vec3>, warnings: &mut Vec<String>) -> Quat {
        let expected = rest.unwrap_or(Vec3::Y);
        let fits = |up| self.share(up, |frame| frame.stands() || frame.is_down());
        let is_buried = self.share(expected, Frame::is_trunk_buried) > 0.25;
        // Nobody who lies on a bed moves in these ways.
        let is_proven = |up| {
            let lies_down = self.share(up, Frame::stands_flat) > 0.05
                && self.share(up, Frame::is_down) > 0.1
                && fits(up) > 0.75;
            self.steps(up) || self.travels(up, expected) || lies_down
        };
        // Standing still looks just like lying on a bed, unless that bed is underground.
        let is_likely = |up| {
            let is_down = self.share(up, Frame::is_down) > 0.25 && fits(up) > 0.75;
            // Many exporters leave the rest pose in their own axes, and turn the motion to +Y.
            let is_conventional = up == Vec3::Y
                && (is_down || self.share(up, |it| it.is_upright() && it.has_flat_feet()) > 0.5);
            is_conventional
                || is_buried && self.share(up, Frame::stands_flat) > 0.25
                || is_down && (is_buried || rest.is_none())
        };
        // The first of the axes that fit best.
        let best = |holds: &dyn Fn(Vec3) -> bool| {
            let others = AXES.into_iter().rev().filter(|&(_, up)| up != expected && holds(up));
            others.max_by(|a, b| fits(a.1).total_cmp(&fits(b.1)))
        };

        if self.steps(expected) {
            return turn_up(expected);
        }
        // Someone who walks past the origin may seem to be on any floor for a moment.
        let is_shown = |up| match fits(expected) {
            fit if fit < 0.25 => is_proven(up) || is_likely(up),
            fit => is_proven(up) && fits(up) > 2.0 * fit,
        };
        if let Some((name, up)) = best(&is_shown) {
            if up != Vec3::Y {
                warnings.push(format!("its motion has {name} up, and was turned upright"));
            }
            return turn_up(up);
        }
        let is_standing = self.share(expected, Frame::stands) > 0.25;
        let least = if is_standing { fits(expected).max(0.5) + 0.25 } else { 0.75 };
        if let Some((name, _)) = best(&|up| fits(up) > least) {
            warnings.push(format!(
                "it was not turned, but may have {name} up; if so, put up = \"{name}\" in a mapping file"
            ));
        }
        turn_up(expected)
    }

    /// Whether the body often stands at zero along `up`, and in places far apart along `across`.
    fn travels(self, up: Vec3, across: Vec3) -> bool {
        let standing = self.along(up).filter(Frame::stands_flat);
        let places: Vec<f32> =
            standing.map(|it| Frame { up: across, ..it }.height(Bone::Hips)).collect();
        let range = quantile(places.clone(), 0.05).zip(quantile(places.clone(), 0.95));
        4 * places.len() > self.frames.len() && range.is_some_and(|(from, to)| to - from > TRAVEL)
    }

    /// Whether each foot in turn bears the body, flat on one plane, while the other is lifted.
    fn steps(self, up: Vec3) -> bool {
        let heights = self.along(up).map(|frame| frame.lowest(&FEET)).collect();
        let Some(plane) = quantile(heights, 0.25) else { return false };
        let bears = |frame: &Frame, side: Side| {
            let ankle = frame.height(side.foot());
            frame.is_upright()
                && frame.is_flat(side)
                && (ankle - plane).abs() < STEADY
                && frame.height(Bone::Hips) > ankle + BEARING
        };
        let steps_on = |side: Side| {
            let lift = |it: &Frame| it.height(side.other().foot()) - it.height(side.foot());
            self.share(up, |frame| bears(frame, side) && lift(frame) > STEP) > 0.02
        };
        self.share(up, |frame| Side::BOTH.into_iter().any(|side| bears(frame, side))) > 0.25
            && Side::BOTH.into_iter().all(steps_on)
    }
}

impl Frame<'_> {
    fn stands(&self) -> bool {
        self.is_upright() && self.lowest(&FEET).abs() < ON_FLOOR
    }

    fn stands_flat(&self) -> bool {
        self.is_upright() && self.has_flat_feet() && (0.0..ON_FLOOR).contains(&self.lowest(&FEET))
    }

    /// Whether the body lies or crawls on the floor.
    fn is_down(&self) -> bool {
        let touches = |bones: &[Bone]| self.lowest(bones) < ON_FLOOR;
        let lies = touches(&[Bone::Hips]) && touches(&[Bone::UpperChest, Bone::Head]);
        let crawls = touches(&[Bone::LeftLowerLeg, Bone::RightLowerLeg])
            && touches(&[Bone::LeftHand, Bone::RightHand])
            && Side::BOTH.into_iter().all(|side| self.height(side.lower_leg()) < 1.5 * ON_FLOOR);
        (lies || crawls) && self.lowest(&Bone::ALL) > -SINK && !self.is_trunk_buried()
    }

    fn has_flat_feet(&self) -> bool {
        Side::BOTH.into_iter().all(|side| self.is_flat(side))
    }

    /// A foot with nothing beyond its ankle counts as flat.
    fn is_flat(&self, side: Side) -> bool {
        let foot = self.tree.extent(self.map.node(side.foot()), self.nodes);
        FLAT.contains(&foot.normalize_or_zero().dot(self.up))
    }
}

/// The axis with a name such as `z`, `+Z` or `-y`.
pub(crate) fn axis_named(name: &str) -> Option<Vec3> {
    let bare = |name: &str| name.trim().trim_start_matches('+').to_ascii_uppercase();
    AXES.into_iter().find(|axis| bare(axis.0) == bare(name)).map(|axis| axis.1)
}

/// The turn that takes `up` to +Y.
pub(crate) fn turn_up(up: Vec3) -> Quat {
    match up == Vec3::NEG_Y {
        // Cameras have Y down and Z away, and keep X to the right.
        true => Quat::from_rotation_x(std::f32::consts::PI),
        false => swing(Quat::IDENTITY, up, Vec3::Y),
    }
}
