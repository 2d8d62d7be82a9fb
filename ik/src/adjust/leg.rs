use glam::Vec3A;

use super::tuning::{SOFT_ZONE, STRAIGHT_LEG};
use crate::limb::Circle;
use crate::math::{arc, direction, ramp, reject, soft_limit, square_to};
use crate::{Bone, Isometry, Pose, Side, Skeleton};

/// Bends one leg of `pose` so that the foot has the pose `foot`, and returns how many metres the
/// ankle misses it by.
///
/// The leg hangs from the hips as `pose` has them now. So to crouch, lower the hips, with or
/// without the legs, and put each foot back. The knee keeps its direction, the toes keep their bend
/// and no bone stretches. Within 2% of full extension the ankle lags by a few millimetres, so that
/// the knee does not snap.
///
/// ```
/// use handfast_ik::glam::Vec3;
/// use handfast_ik::{Bone, Isometry, Pose, Side, Skeleton, move_foot};
///
/// let skeleton = Skeleton::mannequin();
/// let mut pose = Pose::rest(&skeleton);
/// let foot = pose[Bone::LeftFoot];
/// pose.transform(Isometry::at(Vec3::NEG_Y * 0.2));
/// assert!(move_foot(&skeleton, Side::Left, foot, &mut pose) < 1e-4);
/// ```
pub fn move_foot(skeleton: &Skeleton, side: Side, foot: Isometry, pose: &mut Pose) -> f32 {
    let [thigh, shin, posed_foot] =
        [side.upper_leg(), side.lower_leg(), side.foot()].map(|bone| pose[bone]);
    let hip = pose[Bone::Hips] * skeleton.offset(side.upper_leg());
    if foot == posed_foot && hip.abs_diff_eq(thigh.position, 1e-5) {
        return 0.0;
    }
    let [upper, lower] = [side.upper_leg(), side.lower_leg()].map(|bone| skeleton.length(bone));
    let length = upper + lower;
    let (posed_axis, posed_span) =
        direction((posed_foot.position - thigh.position).into(), Vec3A::NEG_Y);
    let (axis, distance) = direction((foot.position - hip).into(), posed_axis);
    let span = soft_span(distance, posed_span, length);
    let Circle { mut span, mut along, radius, .. } =
        Circle::new(hip.into(), axis, span, [upper, lower]);

    // The whole leg swings towards the target, and then the knee bends.
    let swing = arc(posed_axis, axis);
    let posed_thigh = swing * Vec3A::from(shin.position - thigh.position);
    let posed_shin = axis * posed_span - posed_thigh;
    let (bent, posed_radius) = direction(reject(posed_thigh, axis), Vec3A::ZERO);
    let straightness = ramp(posed_radius / length, STRAIGHT_LEG);
    let out = square_to(axis, bent.lerp(swing * thigh.rotation * Vec3A::Z, straightness));
    let mut offset = out * radius;
    // A knee that is locked backwards or sideways comes forwards through the straight position.
    let locked = (bent - out) * posed_radius.min(radius);
    let remaining = 1.0 - (radius - posed_radius).max(0.0) / (2.0 * locked.length() + 1e-9);
    if straightness > 0.0 && remaining > 0.0 {
        offset += locked * remaining;
        let along_axis = |bone: f32| (bone * bone - offset.length_squared()).max(0.0).sqrt();
        (along, span) = (along_axis(upper), along_axis(upper) + along_axis(lower));
    }

    let knee = axis * along + offset;
    let turn = |from: Vec3A, to: Vec3A| arc(from.normalize(), to.normalize()) * swing;
    let toes = pose.local(side.toes());
    pose[side.upper_leg()] =
        Isometry::new(hip, (turn(posed_thigh, knee) * thigh.rotation).normalize());
    pose[side.lower_leg()] = Isometry::new(
        (Vec3A::from(hip) + knee).into(),
        (turn(posed_shin, axis * span - knee) * shin.rotation).normalize(),
    );
    pose[side.foot()] = Isometry::new((Vec3A::from(hip) + axis * span).into(), foot.rotation);
    pose[side.toes()] = pose[side.foot()] * Isometry::new(skeleton.offset(side.toes()), toes);
    (distance - span).abs()
}

/// How far from the hip the ankle goes for a target at `distance`, when the pose has it at `posed`.
fn soft_span(distance: f32, posed: f32, length: f32) -> f32 {
    let zone = SOFT_ZONE * length;
    let start = posed.max(length - zone);
    if distance > start {
        return start + soft_limit(distance - start, (length - start).max(0.0));
    }
    // A straight leg starts to bend gently, and has caught up at the end of the zone.
    let straightness = 1.0 - (length - start) / zone;
    let bend = start - distance;
    distance + bend * straightness * (1.0 - bend / zone).max(0.0).powi(2)
}
