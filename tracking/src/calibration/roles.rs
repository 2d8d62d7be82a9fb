//! Gives the devices on the trunk and limbs their roles, by where they are in the T-pose.

use glam::Vec3;
use handfast_ik::{Capsule, Role, Side};

use super::{Stance, TPoseProblem};
use crate::device::{HANDS, SLIMEVR, arm_of};
use crate::{Device, DeviceKind};

/// Where people strap each tracker, as two ends of a line `[out, up]` in eye heights. Knee and
/// elbow trackers sit on either side of their joint.
const PLACES: [(Role, [f32; 2], [f32; 2]); 8] = [
    (Role::Hips, [0.0, 0.55], [0.0, 0.69]),
    (Role::LeftFoot, [0.06, 0.02], [0.06, 0.1]),
    (Role::RightFoot, [0.06, 0.02], [0.06, 0.1]),
    (Role::LeftKnee, [0.06, 0.26], [0.06, 0.39]),
    (Role::RightKnee, [0.06, 0.26], [0.06, 0.39]),
    (Role::Chest, [0.0, 0.76], [0.0, 0.84]),
    (Role::LeftElbow, [0.2, 0.87], [0.33, 0.87]),
    (Role::RightElbow, [0.2, 0.87], [0.33, 0.87]),
];
/// A device further than this from every free place is not on the body, in eye heights.
const REACH: f32 = 0.18;

/// Each device's role. The assignment is the best as a whole, so that two feet close together
/// do not take each other's.
pub(super) fn assign(
    devices: &[Device],
    stance: &Stance,
) -> Result<Vec<Option<Role>>, TPoseProblem> {
    let mut fixed = vec![None; devices.len()];
    let hands = stance.hands.into_iter().flatten().zip(HANDS);
    for (index, role) in stance.head.map(|head| (head, Role::Head)).into_iter().chain(hands) {
        fixed[index] = Some(role);
    }
    let is_limb = |index: usize| {
        let kind = devices[index].kind;
        let is_placed = |role| PLACES.iter().any(|place| place.0 == role);
        fixed[index].is_none() && kind != DeviceKind::Prop && kind.role().is_none_or(is_placed)
    };

    // For each set of places, the best way to fill exactly those from the devices seen so far.
    let mut best: Vec<Option<(f32, [Option<usize>; 8])>> = vec![None; 1 << PLACES.len()];
    best[0] = Some((0.0, [None; 8]));
    for index in (0..devices.len()).filter(|&index| is_limb(index)) {
        for filled in (0..best.len()).rev() {
            let Some((total, wearers)) = best[filled] else { continue };
            for place in (0..PLACES.len()).filter(|place| filled >> place & 1 == 0) {
                let Some(fit) = fit(&devices[index], place, stance) else { continue };
                let grown = &mut best[filled | 1 << place];
                if grown.is_none_or(|(known, _)| total + fit > known) {
                    let mut wearers = wearers;
                    wearers[place] = Some(index);
                    *grown = Some((total + fit, wearers));
                }
            }
        }
    }
    let chosen = best.into_iter().flatten().max_by(|a, b| a.0.total_cmp(&b.0));
    let mut roles = fixed.clone();
    for (wearer, (role, ..)) in chosen.into_iter().flat_map(|(_, wearers)| wearers).zip(PLACES) {
        if let Some(index) = wearer {
            roles[index] = Some(role);
        }
    }

    // A sender's elbows need not be held out, where its hands are not.
    for role in [Role::LeftElbow, Role::RightElbow].into_iter().filter(|_| stance.hands.is_none()) {
        let hangs = |device: &Device| {
            let height = stance.frame.local(device.pose.position).y / stance.eye_height;
            device.kind == DeviceKind::Joint(role) && height > 0.55
        };
        let free = devices.iter().position(hangs).filter(|_| !roles.contains(&Some(role)));
        free.into_iter().for_each(|index| _ = roles[index].get_or_insert(role));
    }

    // Without hands, the only sign of a wrong pose is a limb that is nowhere near its place.
    let is_astray = |index: usize| {
        is_limb(index) && roles[index].is_none() && devices[index].kind.role().is_some()
    };
    if stance.hands.is_none() && (0..devices.len()).any(is_astray) {
        return Err(TPoseProblem::NotATPose);
    }
    // A lone hand has no T to be found in, so it keeps the role that it came with.
    for hand in HANDS.into_iter().filter(|_| stance.hands.is_none()) {
        if let Some(index) = devices.iter().position(|device| device.kind.role() == Some(hand)) {
            roles[index] = Some(hand);
        }
    }
    Ok(roles)
}

/// How well a device suits a place: 1 right on it, and `None` out of reach.
fn fit(device: &Device, place: usize, stance: &Stance) -> Option<f32> {
    let (role, start, end) = PLACES[place];
    let sign = role.bone().side().map_or(0.0, Side::sign);
    let [start, end] = [start, end].map(|[out, up]| Vec3::new(out * sign, up, 0.0));
    // Straps go round the body, so being in front of a place or behind it says less.
    let squash = Vec3::new(1.0, 1.0, 0.7);
    let position = stance.frame.local(device.pose.position) / stance.eye_height * squash;
    let nearest = Capsule { start, end, radius: 0.0 }.nearest_on_axis(position);
    let distance = position.distance(nearest) / REACH;
    let is_named = device.kind.role() == Some(role);
    let hangs_beside =
        sign == 0.0 && device.kind.role().and_then(arm_of).is_some() && position.x.abs() > 0.08;
    let is_lowered = arm_of(role).is_some() && device.is_computed() && position.x.abs() < 0.16;
    if hangs_beside || is_lowered || device.serial.starts_with(SLIMEVR) && !is_named {
        return None;
    }
    let label = if is_named { 0.15 } else { 0.0 };
    let precedence = 0.2 * (2 - device.source as u8) as f32;
    (distance < 1.0).then_some(1.0 - distance * distance + label + precedence)
}
