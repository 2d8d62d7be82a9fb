//! Keeps joints from jumping where the solve is singular, such as with a hand on its own shoulder
//! or a head upside down under the hips. Ordinary motion stays below the limit.

use std::ops::RangeInclusive;

use super::tuning::{MAX_JOINT_SPEED, MAX_SPEED_GAIN, TURN_LEVER};
use super::{Context, Lock};
use crate::{Bone, Isometry, Pose, Role, Side};

/// Limits the spine. The head stays where it was solved, unless the hips are locked.
#[inline]
pub(super) fn trunk(cx: &Context, lock: Lock, last: &Pose, pose: &mut Pose) {
    let head = pose[Bone::Head].position;
    let trackers = [Role::Head, Role::Hips, Role::Chest];
    if limit(cx, Bone::Hips..=Bone::Head, &trackers, last, pose) {
        let free = if lock == Lock::Hips { 1.0 - cx.inputs[Role::Hips].weight } else { 1.0 };
        pose.transform(Isometry::at((head - pose[Bone::Head].position) * free));
    }
}

/// Limits the arm and the leg on one side.
#[inline]
pub(super) fn limbs(cx: &Context, side: Side, last: &Pose, pose: &mut Pose) {
    let arm = [Role::Head, Role::Chest, Role::hand(side), Role::elbow(side)];
    limit(cx, side.shoulder()..=side.hand(), &arm, last, pose);
    let leg = [Role::Head, Role::Hips, Role::foot(side), Role::knee(side)];
    limit(cx, side.upper_leg()..=side.toes(), &leg, last, pose);
}

/// Holds the chain of `bones` back towards the `last` pose, if it moved much faster than any of
/// these `trackers`. Its first joint stays, and its bones keep their lengths. Returns whether it did.
#[inline]
fn limit(
    cx: &Context,
    bones: RangeInclusive<Bone>,
    trackers: &[Role],
    last: &Pose,
    pose: &mut Pose,
) -> bool {
    let (root, chain) =
        (*bones.start(), &Bone::ALL[*bones.start() as usize..=*bones.end() as usize]);
    let tracked = trackers.iter().map(|&role| cx.inputs[role].step).fold(0.0, f32::max);
    let allowed = MAX_JOINT_SPEED * cx.leg * cx.elapsed + MAX_SPEED_GAIN * tracked;
    // The trunk hangs from the head.
    let anchor = if root == Bone::Hips { Bone::Head } else { root };
    let root_step = pose[anchor].position - last[anchor].position;
    let squared_step = |&bone: &Bone| {
        let step = pose[bone].position - last[bone].position;
        let squared_angle = 8.0 * (1.0 - pose[bone].rotation.dot(last[bone].rotation).abs());
        // A joint is calm if it keeps still either in the room or on its body.
        let moved = step.length_squared().min(step.distance_squared(root_step));
        moved.max(squared_angle * (TURN_LEVER * cx.leg).powi(2))
    };
    let squared = chain.iter().map(squared_step).fold(0.0, f32::max);
    if squared <= allowed * allowed {
        return false;
    }
    let share = allowed / squared.sqrt();
    for &bone in chain {
        pose[bone].rotation = last[bone].rotation.slerp(pose[bone].rotation, share).normalize();
        if let Some(parent) = bone.parent().filter(|_| bone != root) {
            pose[bone].position = pose[parent] * cx.skeleton.offset(bone);
        }
    }
    true
}
