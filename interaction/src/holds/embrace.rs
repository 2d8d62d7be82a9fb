//! Recognises a hand that reaches round someone. It is meant for their back, whatever else is
//! nearer: a tall person's hands are level with a short one's head, and a short one's with the hips.

use glam::Vec3;
use handfast_ik::{Bone, Isometry, Side, Skeleton, smoothstep};

use crate::targets::Targets;
use crate::{Player, PlayerId};

/// Where the hands of an embrace lie.
pub(super) const BACK: [Bone; 3] = [Bone::Spine, Bone::Chest, Bone::UpperChest];
/// How far the back then attracts, in metres, and what is left of the other parts' strength.
const RANGE: f32 = 0.5;
pub(super) const OTHER_PARTS: f32 = 0.1;
/// A palm may be this many metres behind or beside the trunk.
const CLEARANCE: f32 = 0.15;
/// A palm that faces down more than this lies on top of something, as in a pat.
const FACING_DOWN: f32 = -0.6;
/// The steepest that a spot lies above or below its bone's axis. Any more is inside the next part.
const STEEPEST: f32 = 0.5;

/// The player whom one of my hands is round.
pub(super) fn partner(targets: Targets, me: &Player, side: Side) -> Option<PlayerId> {
    let (palm, chest) = (me.palm(side), me.pose[Bone::UpperChest].position);
    let normal = palm.rotation * Vec3::NEG_Y;
    let is_embraced = |&(index, other): &(usize, &Player)| {
        let frame = targets.shown.get(index)[Bone::UpperChest];
        if (frame.position - chest).with_y(0.0).length() > me.skeleton.arm_length(side) {
            return false;
        }
        let (trunk, hand) = (other.skeleton.capsule(Bone::UpperChest), frame.local(palm.position));
        let outward = hand - trunk.nearest_on_axis(hand);
        frame.local(chest).z > trunk.start.z
            && outward.z < -0.3 * trunk.radius
            && outward.with_y(0.0).length() < trunk.radius + CLEARANCE
            && normal.y > FACING_DOWN
            && normal.dot(frame.rotation * Vec3::Z) > -0.3
    };
    let others = targets.snapshot.players.iter().enumerate();
    others.filter(|(_, it)| it.id != me.id && it.visible).find(is_embraced).map(|(_, it)| it.id)
}

/// The point of the back for a `palm` in the frame of one of its bones, and how near it is, from 0 to 1.
pub(super) fn on_back(skeleton: &Skeleton, bone: Bone, palm: Isometry) -> (Vec3, f32) {
    let capsule = skeleton.capsule(bone);
    let core = capsule.nearest_on_axis(palm.position);
    let outward = palm.position - core;
    let level = outward.with_y(0.0).with_z(outward.z.min(-0.3 * capsule.radius));
    let rise = outward.y.clamp(-STEEPEST * level.length(), STEEPEST * level.length());
    let point = core + level.with_y(rise).normalize_or(Vec3::NEG_Z) * capsule.radius;
    (point, smoothstep(1.0 - capsule.distance(palm.position) / RANGE))
}
