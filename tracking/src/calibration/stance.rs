//! Finds a standing person among devices: the head, the hands, the facing and the floor.

use std::ops::RangeInclusive;

use glam::{Quat, Vec3};
use handfast_ik::{Isometry, Role, Side};

use crate::device::HANDS;
use crate::heading::{self, level};
use crate::{Device, DeviceKind, Source};

/// The narrowest span from hand to hand that is taken for a T-pose, in metres.
pub(super) const NARROWEST: f32 = 0.6;
/// The head's height over the floor, in spans: what people have, and what is usual.
const HEAD_HEIGHTS: RangeInclusive<f32> = 0.8..=1.6;
const USUAL_HEAD_HEIGHT: f32 = 1.05;
/// The usual height of the shoulders, in eye heights.
const SHOULDER_HEIGHT: f32 = 0.87;
/// The height of a tracker on a foot or ankle, in metres: what is possible, and what is usual.
const FOOT_HEIGHTS: RangeInclusive<f32> = -0.05..=0.3;
const USUAL_FOOT_HEIGHT: f32 = 0.08;
/// The head's height when nothing tells it, in metres.
const AVERAGE_HEAD_HEIGHT: f32 = 1.6;

/// Why the devices cannot be calibrated yet. It displays as advice to the performer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TPoseProblem {
    /// Nothing is being tracked.
    #[error("no trackers yet")]
    NoDevices,
    /// Some device has not been still for long enough.
    #[error("stand in a T-pose and hold still")]
    Moving,
    /// No head was found above two level, outstretched hands, or a limb is out of place.
    #[error("stand straight, look ahead and hold both arms out level")]
    NotATPose,
    /// The body sits, crouches or leans. Only a calibration that was asked for accepts that.
    #[error("stand up straight, or start the calibration yourself to stay seated")]
    NotStanding,
    /// In place of the advice about a T-pose, where no hands are tracked but SlimeVR's own.
    #[error("stand straight with your arms down, and hold still")]
    NotAtEase,
}

/// Where a person stands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stance {
    /// On the floor under the body, which faces its +Z.
    pub frame: Isometry,
    /// Over the floor, in metres.
    pub eye_height: f32,
    /// Indices of devices.
    pub head: Option<usize>,
    pub hands: Option<[usize; 2]>,
}

impl Stance {
    /// Looks for a T-pose, or for a standing body where the devices are known to lack hands.
    pub fn find(devices: &[Device]) -> Result<Self, TPoseProblem> {
        let found = match Self::needs_arms(devices) {
            _ if devices.is_empty() => return Err(TPoseProblem::NoDevices),
            false => Self::with_hands(devices).or_else(|| Self::without_hands(devices)),
            true => Self::with_hands(devices),
        };
        found.ok_or(TPoseProblem::NotATPose)
    }

    /// Whether two of `devices` may be hands, which must then be held out.
    pub fn needs_arms<'a>(devices: impl IntoIterator<Item = &'a Device>) -> bool {
        let may_be_hand = |device: &&Device| match device.kind.role() {
            // SlimeVR always sends hands, which hang unless the arms have trackers.
            Some(role) => HANDS.contains(&role) && !device.is_computed(),
            None => device.kind != DeviceKind::Prop,
        };
        devices.into_iter().filter(may_be_hand).count() > 1
    }

    fn with_hands(devices: &[Device]) -> Option<Self> {
        let (head, [one, other]) = widest_t(devices)?;
        let at = |index: usize| devices[index].pose.position;
        let middle = at(one).midpoint(at(other));
        let forward = level(at(one) - at(other)).normalize().cross(Vec3::Y);

        // A T looks the same from behind. Labels settle it, then the gaze, then that faces and
        // toes lie in front of the arms.
        let label = |index: usize, side: Side| match devices[index].kind.role() {
            Some(role) if role == HANDS[side] => 100.0,
            Some(role) if role == HANDS[side.other()] => -100.0,
            _ => 0.0,
        };
        let gaze = heading::upright_forward(devices[head].pose.rotation)
            .filter(|_| devices[head].kind != DeviceKind::HeadPosition)
            .map_or(0.0, |gaze| gaze.dot(forward).powi(3));
        let lead = (at(head) - middle).dot(forward);
        let one_is_left = label(one, Side::Left) + label(other, Side::Right) + gaze + lead >= 0.0;
        let hands = if one_is_left { [one, other] } else { [other, one] };

        let span = at(one).distance(at(other));
        let is_stature = |floor: f32| HEAD_HEIGHTS.contains(&((at(head).y - floor) / span));
        let under_feet = floor_under(devices, middle).filter(|&floor| is_stature(floor));
        let floor = under_feet
            .or(is_stature(0.0).then_some(0.0))
            .unwrap_or(at(head).y - USUAL_HEAD_HEIGHT * span);
        let facing = Quat::from_rotation_y(heading::from_left(at(hands[0]) - at(hands[1])));
        Some(Self {
            frame: Isometry::new(middle.with_y(floor), facing),
            // The head's device may be as low as the top of the neck.
            eye_height: (at(head).y - floor).max((middle.y - floor) / SHOULDER_HEIGHT),
            head: Some(head),
            hands: Some(hands),
        })
    }

    fn without_hands(devices: &[Device]) -> Option<Self> {
        let worn = || devices.iter().filter(|device| device.kind.role().is_some());
        let middle = mean(worn().map(|device| device.pose.position))?;
        let head = said_to_be(devices, Role::Head);
        let top = head.map(|head| devices[head].pose.position.y);
        let has_feet = said_to_be(devices, Role::LeftFoot).is_some();
        let floor = floor_under(devices, middle).filter(|_| has_feet).unwrap_or(0.0);
        let head_height = top.map_or(AVERAGE_HEAD_HEIGHT, |top| top - floor);
        let facing = Quat::from_rotation_y(facing_without_hands(devices, head)?);
        let frame = Isometry::new(middle.with_y(floor), facing);
        (head_height > NARROWEST).then_some(Self {
            frame,
            eye_height: head_height,
            head,
            hands: None,
        })
    }
}

/// The least comes first: an earlier source, and then hardware that a sender passes on.
fn precedence(device: &Device) -> (Source, bool) {
    (device.source, device.is_computed())
}

fn said_to_be(devices: &[Device], role: Role) -> Option<usize> {
    (0..devices.len())
        .filter(|&index| devices[index].kind.role() == Some(role))
        .min_by_key(|&index| precedence(&devices[index]))
}

/// The head and the two hands, in either order, of the widest T of the earliest source that has
/// one. Elbows make a narrower T.
fn widest_t(devices: &[Device]) -> Option<(usize, [usize; 2])> {
    let at = |index: usize| devices[index].pose.position;
    let source = |index: usize| devices[index].source;
    let candidates = |role: Role| -> Vec<usize> {
        let labelled = said_to_be(devices, role);
        let may_be = |&index: &usize| {
            devices[index].kind == DeviceKind::Tracker
                && labelled.is_none_or(|it| precedence(&devices[index]) < precedence(&devices[it]))
        };
        (0..devices.len()).filter(may_be).chain(labelled).collect()
    };
    let is_on_top = |&head: &usize| {
        let is_over = |other: Vec3| other.y > 0.15 && level(other).length() < 0.3;
        let mut worn = devices.iter().filter(|device| device.kind != DeviceKind::Prop);
        !worn.any(|device| is_over(device.pose.position - at(head)))
    };
    let mut heads = candidates(Role::Head);
    heads.retain(is_on_top);
    heads.sort_by(|&a, &b| source(a).cmp(&source(b)).then(at(b).y.total_cmp(&at(a).y)));

    let [lefts, rights] = HANDS.map(candidates);
    let pairs = lefts.iter().flat_map(|&left| rights.iter().map(move |&right| [left, right]));
    let ts = pairs.filter_map(|[left, right]| {
        let (span, middle) = (at(left).distance(at(right)), at(left).midpoint(at(right)));
        if span < NARROWEST || (at(left).y - at(right).y).abs() > 0.12 * span {
            return None;
        }
        let crowns = |&head: &usize| {
            let rise = (at(head) - middle) / span;
            (0.02..0.33).contains(&rise.y) && level(rise).length() < 0.17
        };
        let head = heads.iter().copied().find(crowns)?;
        Some((source(left).max(source(right)), span, (head, [left, right])))
    });
    ts.min_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1))).map(|(.., found)| found)
}

/// The floor, if the two lowest devices around `middle` are feet: 0 unless they rule that out.
fn floor_under(devices: &[Device], middle: Vec3) -> Option<f32> {
    let mut heights: Vec<f32> = (devices.iter())
        .filter(|device| device.kind != DeviceKind::Prop)
        .map(|device| device.pose.position)
        .filter(|&position| level(position - middle).length() < 0.45)
        .map(|position| position.y)
        .collect();
    heights.sort_by(f32::total_cmp);
    let [lower, upper, ..] = heights[..] else { return None };
    let feet = lower.midpoint(upper);
    let floor = if FOOT_HEIGHTS.contains(&feet) { 0.0 } else { feet - USUAL_FOOT_HEIGHT };
    (upper - lower < 0.2).then_some(floor)
}

/// From the gaze; else from devices that agree, as SlimeVR's do; else from left and right.
fn facing_without_hands(devices: &[Device], head: Option<usize>) -> Option<f32> {
    let forward = |device: &Device| match device.kind {
        DeviceKind::Headset | DeviceKind::Joint(_) => {
            heading::upright_forward(device.pose.rotation)
        }
        _ => None,
    };
    if let Some(gaze) = head.and_then(|head| forward(&devices[head])) {
        return Some(heading::of(gaze));
    }
    let joints = devices.iter().filter(|device| matches!(device.kind, DeviceKind::Joint(_)));
    let agreed = mean(joints.map(|device| forward(device).unwrap_or(Vec3::ZERO)));
    if let Some(agreed) = agreed.filter(|agreed| agreed.length() > 0.9) {
        return Some(heading::of(agreed));
    }
    let at = |role| Some(devices[said_to_be(devices, role)?].pose.position);
    let pairs = [
        (Role::LeftFoot, Role::RightFoot),
        (Role::LeftKnee, Role::RightKnee),
        (Role::LeftElbow, Role::RightElbow),
    ];
    let left = mean(pairs.into_iter().filter_map(|(left, right)| Some(at(left)? - at(right)?)));
    left.map(heading::from_left)
}

fn mean(vectors: impl Iterator<Item = Vec3>) -> Option<Vec3> {
    let (sum, count) = vectors.fold((Vec3::ZERO, 0.0), |(sum, count), v| (sum + v, count + 1.0));
    (count > 0.0).then(|| sum / count)
}
