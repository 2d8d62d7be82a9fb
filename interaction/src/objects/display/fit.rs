//! Where an object must be for its grips to lie in the hands that carry it.

use glam::{Quat, Vec3, Vec4};
use handfast_ik::Isometry;

use crate::PlayerId;
use crate::objects::{Holder, Object};

/// A wrist turns an object as much as a hand at the end of a lever this long, in metres. So grips
/// close together follow the wrists, and grips far apart follow the line between the hands.
const WRIST_LEVER: f32 = 0.02;
/// Grips closer together than this, in metres, do not stretch an object.
const SHORTEST_STRETCH: f32 = 0.03;
/// In radians a second. The line between two hands spins when they pass close by each other.
const FASTEST_TURN: f32 = 18.0;

/// A pose and a size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::objects) struct ScaledPose {
    pub pose: Isometry,
    pub scale: f32,
}

/// Fits the object to `hands`, of which there is at least one. The viewer's own come first: the
/// object stays in them, and the others can only turn it.
pub(in crate::objects) fn fit<'a>(
    object: &Object,
    before: ScaledPose,
    hands: impl Iterator<Item = &'a Holder> + Clone,
    viewer: PlayerId,
    dt: f32,
) -> ScaledPose {
    let several = hands.clone().nth(1).is_some();
    let (grip, palm) = middle(hands.clone());
    let spokes = hands.clone().map(|hand| (hand.grip.position - grip, hand.palm.position - palm));

    let scale = match object.two_handed_scale {
        Some([least, most]) => {
            stretch(spokes.clone()).map_or(before.scale, |s| s.clamp(least, most))
        }
        None => before.scale,
    };
    let wrists = hands.clone().map(|hand| hand.palm.rotation * hand.grip.rotation.conjugate());
    let rotation = match wrists.clone().next().filter(|_| !several) {
        Some(only) => only.normalize(),
        None if object.two_handed_rotation => {
            let spokes = spokes.map(|(grip, palm)| (grip * scale, palm));
            let wanted = aligned(towards_mean(before.pose.rotation, wrists), spokes);
            before.pose.rotation.rotate_towards(wanted, FASTEST_TURN * dt).normalize()
        }
        None => before.pose.rotation,
    };
    let own = hands.filter(|hand| hand.player == viewer);
    let (grip, palm) = if own.clone().next().is_some() { middle(own) } else { (grip, palm) };
    ScaledPose { pose: Isometry::new(palm - rotation * (grip * scale), rotation), scale }
}

/// The mean grip, in the object's frame, and the mean palm.
fn middle<'a>(hands: impl Iterator<Item = &'a Holder>) -> (Vec3, Vec3) {
    let (grip, palm, count) =
        hands.fold((Vec3::ZERO, Vec3::ZERO, 0.0), |(grip, palm, count), hand| {
            (grip + hand.grip.position, palm + hand.palm.position, count + 1.0)
        });
    (grip / count, palm / count)
}

/// How much wider the palms are spread than the grips.
fn stretch(spokes: impl Iterator<Item = (Vec3, Vec3)>) -> Option<f32> {
    let (grips, palms) = spokes.fold((0.0, 0.0), |(grips, palms), (grip, palm)| {
        (grips + grip.length(), palms + palm.length())
    });
    (grips > SHORTEST_STRETCH).then(|| palms / grips)
}

/// Goes half the way from `last` to the mean of the rotations that each wrist alone would give.
/// Wrists that disagree by half a turn have two means, and going all the way would flip between them.
fn towards_mean(last: Quat, wrists: impl Iterator<Item = Quat>) -> Quat {
    let pulls = wrists.map(|wrist| Vec4::from(last + wrist * wrist.dot(last)));
    Quat::from_vec4(pulls.sum::<Vec4>().normalize_or(last.into()))
}

/// Corrects `rotation` so that each grip's spoke from the middle points along its palm's: a swing
/// of the longest axis through the grips, then the best twist about that axis.
fn aligned(rotation: Quat, spokes: impl Iterator<Item = (Vec3, Vec3)> + Clone) -> Quat {
    let spokes = spokes.map(|(grip, palm)| (rotation * grip, palm));
    let longest = (spokes.clone().map(|(grip, _)| grip))
        .max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    let Some(long) = longest.and_then(Vec3::try_normalize) else { return rotation };
    let wrist = WRIST_LEVER * WRIST_LEVER;
    let (from, to) =
        spokes.clone().fold((long * wrist, long * wrist), |(from, to), (grip, palm)| {
            (from + grip * grip.dot(long), to + palm * grip.dot(long))
        });
    // Palms that have come much closer together than their grips say little about a direction.
    let slack = (from.length() - to.length()).max(0.0);
    let axis = (to + from * (slack / from.length()).powi(2)).normalize_or(long);
    let swing = Quat::from_rotation_arc(from.normalize(), axis);
    let (sin, cos) = spokes.fold((0.0, wrist), |(sin, cos), (grip, palm)| {
        let grip = (swing * grip).reject_from_normalized(axis);
        (sin + grip.cross(palm).dot(axis), cos + grip.dot(palm))
    });
    (Quat::from_axis_angle(axis, f32::atan2(sin, cos)) * swing * rotation).normalize()
}
