//! From OpenXR's hand poses to Handfast's palm: the middle of its skin, with the fingers along X
//! (away from the body in a T-pose), the palm facing -Y and the thumb towards +Z.

use bevy::prelude::*;
use handfast::ik::{Finger, Fingers, Isometry, Side};
use openxr::{HAND_JOINT_COUNT, HandJoint};

use super::XrHand;

pub(super) type Joints = [Isometry; HAND_JOINT_COUNT];

/// How far the straightened fingers point from a controller's handle, in radians. A handle lies
/// diagonally across the palm, so this is less than a right angle.
const HANDLE_TO_FINGERS: f32 = 60f32.to_radians();
/// From the axis of a handle to the skin around it, in metres.
const HANDLE_RADIUS: f32 = 0.02;
/// From the middle of the fist back to the middle of the palm, in metres.
const FIST_TO_PALM: f32 = 0.015;
/// From the bone in the middle of the hand to the skin of the palm, in metres.
const PALM_DEPTH: f32 = 0.013;
/// The bends of all joints of a finger in a fist, and of a thumb, in radians.
const FINGER_FIST: f32 = 245f32.to_radians();
const THUMB_FIST: f32 = 110f32.to_radians();
/// The curl at which a bare hand begins to squeeze, and at which it squeezes fully.
const CLOSING: [f32; 2] = [0.25, 0.65];
/// The same for its trigger: the metres between the tips of the thumb and the index finger.
const PINCHING: [f32; 2] = [0.05, 0.015];

/// The force on an Index controller that is a full squeeze, and the squeeze of fingers that only
/// lie around it: enough to keep a hold, and too little to take one.
const FULL_FORCE: f32 = 0.25;
const RESTING: f32 = 0.5;

/// How hard a controller is squeezed, from its `value` and, where it senses that, its `force`.
pub(super) fn squeeze(value: f32, force: Option<f32>) -> f32 {
    force.map_or(value, |force| (force / FULL_FORCE).clamp(RESTING * value.min(1.0), 1.0))
}

/// The palm of a hand on a controller. Some runtimes give the `grip` pose as the `surface` too.
pub(super) fn palm(
    side: Side,
    surface: Option<Isometry>,
    grip: Option<Isometry>,
) -> Option<Isometry> {
    let is_own =
        |it: &Isometry| grip.is_none_or(|grip| grip.rotation.angle_between(it.rotation) > 0.05);
    let by_surface = surface.filter(is_own).map(|at| palm_from_surface(side, at));
    by_surface.or(grip.map(|at| palm_from_grip(side, at)))
}

/// The palm of a hand at a `palm_ext` pose.
fn palm_from_surface(side: Side, surface: Isometry) -> Isometry {
    let axes = Mat3::from_cols(Vec3::Z * -side.sign(), Vec3::X * -side.sign(), Vec3::Y);
    surface * Isometry::new(Vec3::ZERO, Quat::from_mat3(&axes))
}

/// The palm of a hand around a controller's `grip` pose.
fn palm_from_grip(side: Side, grip: Isometry) -> Isometry {
    let along_fingers = Isometry::new(Vec3::ZERO, Quat::from_rotation_x(-HANDLE_TO_FINGERS));
    let to_skin = Isometry::at(Vec3::new(-side.sign() * HANDLE_RADIUS, 0.0, FIST_TO_PALM));
    palm_from_surface(side, grip * along_fingers * to_skin)
}

/// The palm of a tracked hand, from its palm joint.
fn palm_from_joint(side: Side, joint: Isometry) -> Isometry {
    let axes = Mat3::from_cols(Vec3::Z * -side.sign(), Vec3::Y, Vec3::X * side.sign());
    joint * Isometry::new(Vec3::NEG_Y * PALM_DEPTH, Quat::from_mat3(&axes))
}

/// A hand from its controller's state, and from its joints if they are tracked.
///
/// Runtimes also present a bare hand as a simple controller, and give joints for a hand that is
/// around a real one.
pub(super) fn combine(side: Side, controller: XrHand, joints: Option<&Joints>) -> XrHand {
    let Some(joints) = joints else {
        let XrHand { squeeze, trigger, .. } = controller;
        let pulls = [squeeze.max(trigger), trigger.max(0.8 * squeeze), squeeze, squeeze, squeeze];
        let curl = pulls.map(|pull| Fingers::RELAXED.curl[0].lerp(1.0, pull));
        return XrHand { fingers: Fingers::new(curl), ..controller };
    };
    let fingers = Fingers::new(Finger::ALL.map(|finger| curl(joints, finger)));
    if controller.has_own_trigger {
        return XrHand { fingers, ..controller };
    }
    let pinch =
        joints[HandJoint::THUMB_TIP].position.distance(joints[HandJoint::INDEX_TIP].position);
    XrHand {
        palm: Some(palm_from_joint(side, joints[HandJoint::PALM])),
        aim: controller.aim.or(Some(joints[HandJoint::PALM])),
        is_bare: true,
        // A hand that is closed around another is far from a fist.
        squeeze: share(fingers.curl[2..].iter().sum::<f32>() / 3.0, CLOSING),
        trigger: share(pinch, PINCHING),
        fingers,
        ..controller
    }
}

/// How far the joints of a finger are bent, as a share of their bend in a fist.
fn curl(joints: &Joints, finger: Finger) -> f32 {
    let (bones, fist) = match finger {
        Finger::Thumb => (&joints[2..5], THUMB_FIST),
        _ => (&joints[1 + 5 * finger as usize..][..4], FINGER_FIST),
    };
    let bend = |pair: &[Isometry]| {
        let along = pair[0].rotation.inverse() * pair[1].rotation * Vec3::NEG_Z;
        (-along.y).atan2(-along.z)
    };
    share(bones.windows(2).map(bend).sum(), [0.0, fist])
}

/// From 0 at the first end to 1 at the second.
fn share(value: f32, [none, all]: [f32; 2]) -> f32 {
    f32::inverse_lerp(none, all, value).clamp(0.0, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Where the fingers, the palm and the thumb point.
    fn directions(side: Side, palm: Isometry) -> [Vec3; 3] {
        [Vec3::X * side.sign(), Vec3::NEG_Y, Vec3::Z].map(|axis| palm.rotation * axis)
    }

    fn assert_close(found: [Vec3; 3], wanted: [Vec3; 3]) {
        assert!(found.iter().zip(wanted).all(|(a, b)| a.abs_diff_eq(b, 1e-5)), "{found:?}");
    }

    #[test]
    fn an_unturned_surface_is_a_hand_offered_to_shake() {
        for (side, inwards) in [(Side::Left, Vec3::X), (Side::Right, Vec3::NEG_X)] {
            let palm = palm_from_surface(side, Isometry::IDENTITY);
            assert_close(directions(side, palm), [Vec3::NEG_Z, inwards, Vec3::Y]);
        }
    }

    #[test]
    fn an_unturned_joint_is_a_hand_held_out_palm_down() {
        for (side, inwards) in [(Side::Left, Vec3::X), (Side::Right, Vec3::NEG_X)] {
            let palm = palm_from_joint(side, Isometry::IDENTITY);
            assert_close(directions(side, palm), [Vec3::NEG_Z, Vec3::NEG_Y, inwards]);
            assert!(palm.position.y < 0.0);
        }
    }

    /// Every joint of every finger is bent towards the palm by this many degrees.
    fn bent(degrees: f32) -> Joints {
        std::array::from_fn(|index| {
            let depth = if index < 6 { index.saturating_sub(2) } else { (index - 6) % 5 };
            let turn = Quat::from_rotation_x(-degrees.to_radians() * depth as f32);
            Isometry::new(Vec3::X * 0.02 * index as f32, turn)
        })
    }

    #[test]
    fn a_bare_hand_squeezes_by_closing() {
        let hand = |degrees| combine(Side::Left, XrHand::default(), Some(&bent(degrees)));
        assert!(hand(0.0).is_bare && hand(0.0).palm.is_some());
        assert_eq!([-20.0, 15.0, 60.0].map(|degrees| hand(degrees).squeeze), [0.0, 0.0, 1.0]);
        assert_eq!(hand(85.0).fingers, Fingers::all(1.0));
    }

    #[test]
    fn a_controller_keeps_its_own_grip_and_takes_the_tracked_fingers() {
        let controller = XrHand { has_own_trigger: true, squeeze: 0.1, ..default() };
        let hand = combine(Side::Right, controller, Some(&bent(85.0)));
        assert_eq!((hand.is_bare, hand.squeeze, hand.fingers), (false, 0.1, Fingers::all(1.0)));
    }

    #[test]
    fn a_surface_that_is_only_the_grip_is_read_as_the_grip() {
        let grip = Isometry::new(Vec3::ONE, Quat::from_rotation_x(0.4));
        let [same, own] =
            [grip, Isometry::at(Vec3::ONE)].map(|it| palm(Side::Left, Some(it), Some(grip)));
        assert_eq!(same, Some(palm_from_grip(Side::Left, grip)));
        assert_eq!(own, Some(palm_from_surface(Side::Left, Isometry::at(Vec3::ONE))));
    }

    #[test]
    fn a_palm_faces_the_handle_that_it_holds() {
        // Upright, like a torch: from the little finger to the thumb is up.
        let grip = Isometry::new(Vec3::ZERO, Quat::from_rotation_x(90f32.to_radians()));
        for side in Side::BOTH {
            let palm = palm_from_grip(side, grip);
            let [fingers, facing, thumb] = directions(side, palm);
            assert!(fingers.z < -0.8 && thumb.y > 0.8, "{fingers} {thumb}");
            assert!((facing.dot(-palm.position) - HANDLE_RADIUS).abs() < 1e-5);
        }
    }
}
