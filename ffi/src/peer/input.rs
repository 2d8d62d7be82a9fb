//! What the local player does. Each input stays as it is until it is set again.

use std::f32::consts::PI;
use std::ffi::c_char;

use glam::Quat;
use handfast::ik::{Fingers, Isometry, Role, Side, Skeleton, Trackers};
use handfast::{Body, HandInput};

use super::{HfPeer, changing};
use crate::buffers::{list, required, text};
use crate::status::{Result, invalid};
use crate::values::{self, CLASPS, choose, weights};
use crate::{HfPose, HfStatus, HfTarget, HfVec3, joints};

/// What a tracker follows. Up to `HF_ROLE_RIGHT_ELBOW`, its pose is that of a bone.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum HfRole {
    Head,
    LeftHand,
    RightHand,
    Hips,
    LeftFoot,
    RightFoot,
    /// The lower leg.
    LeftKnee,
    RightKnee,
    Chest,
    /// The lower arm.
    LeftElbow,
    RightElbow,
    /// For the head: the view of OpenXR or WebXR, between the eyes and looking along -Z.
    Headset,
    /// For a hand: the grip pose of OpenXR or WebXR.
    LeftController,
    RightController,
    /// For a hand: its palm, as among the joints.
    LeftPalm,
    RightPalm,
}

/// One tracker in one frame.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HfTracker {
    /// An `HfRole`.
    pub role: u32,
    /// In the tracking space.
    pub pose: HfPose,
}

/// The controls of one hand. All zeros is an open hand.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct HfHand {
    /// What the hand takes, at any distance. Without one, it takes what it is nearest to.
    pub target: HfTarget,
    /// Where on that `target`, in its frame, if `has_spot`. Otherwise, nearest to the hand.
    pub spot: HfVec3,
    /// An `HfClasp`: how it holds a hand. With none, that follows from how the two meet.
    pub clasp: u32,
    /// Whether the hand is closed.
    pub grip: bool,
    /// Whether the closed hand moves over what it holds.
    pub slide: bool,
    /// Whether `spot` counts.
    pub has_spot: bool,
}

impl HfTracker {
    fn add_to(self, trackers: &mut Trackers, skeleton: &Skeleton) -> Result {
        const HEADSET: u32 = HfRole::Headset as u32;
        const CONTROLLERS: u32 = HfRole::LeftController as u32;
        const PALMS: u32 = HfRole::LeftPalm as u32;
        const LAST: u32 = HfRole::RightPalm as u32;

        let pose = self.pose.checked("trackers")?;
        let side = |left: u32| Side::BOTH[(self.role - left) as usize];
        match self.role {
            ..HEADSET => trackers[Role::ALL[self.role as usize]] = Some(pose),
            HEADSET => {
                let eyes = Isometry::new(pose.position, pose.rotation * Quat::from_rotation_y(PI));
                trackers[Role::Head] = Some(eyes * Isometry::at(-skeleton.eye()));
            }
            CONTROLLERS..PALMS => trackers.set_controller(skeleton, side(CONTROLLERS), pose),
            PALMS..=LAST => trackers.set_palm(skeleton, side(PALMS), pose),
            role => {
                return Err(invalid(format_args!("`role` must be from 0 to {LAST}, not {role}")));
            }
        }
        Ok(())
    }
}

/// Has the body solved from these trackers. One that is left out is lost, and fades to an estimate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_set_trackers(
    peer: Option<&mut HfPeer>,
    trackers: *const HfTracker,
    count: usize,
) -> HfStatus {
    changing(peer, |handle| {
        let (skeleton, mut all) = (handle.core.peer()?.skeleton(), Trackers::default());
        for tracker in unsafe { list(trackers, count, "trackers") }? {
            tracker.add_to(&mut all, skeleton)?;
        }
        handle.input.body = Body::Trackers(all);
        Ok(())
    })
}

/// Sets a body that you have posed: `HF_BONE_COUNT` poses in the tracking space, by `HfJoint`.
/// Those of bones that the avatar lacks are not read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_set_pose(
    peer: Option<&mut HfPeer>,
    bones: *const HfPose,
    count: usize,
) -> HfStatus {
    changing(peer, |handle| {
        let bones = unsafe { list(bones, count, "bones") }?;
        handle.input.body = Body::Pose(joints::body(bones, handle.core.peer()?.skeleton())?);
        Ok(())
    })
}

/// Takes the body away: the player watches, and is not seen.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_clear_body(peer: Option<&mut HfPeer>) -> HfStatus {
    changing(peer, |handle| {
        handle.core.peer()?;
        handle.input.body = Body::Absent;
        Ok(())
    })
}

/// Places the tracking space in the world. Move it for walking by stick and for turning. With
/// `teleport`, others see a cut at the next step, and holds end.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_set_origin(
    peer: Option<&mut HfPeer>,
    origin: Option<&HfPose>,
    teleport: bool,
) -> HfStatus {
    changing(peer, |handle| {
        handle.core.peer()?;
        handle.input.origin = required(origin, "origin")?.checked("origin")?;
        handle.input.teleport |= teleport;
        Ok(())
    })
}

/// Sets the controls of the hand on one `HfSide`.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_set_hand(
    peer: Option<&mut HfPeer>,
    side: u32,
    hand: Option<&HfHand>,
) -> HfStatus {
    changing(peer, |handle| {
        let (hand, mut input) = (required(hand, "hand")?, HandInput::OPEN);
        (input.grip, input.slide, input.target) = (hand.grip, hand.slide, hand.target.checked()?);
        input.spot = hand.has_spot.then(|| hand.spot.checked("spot")).transpose()?;
        input.clasp = choose(&CLASPS, hand.clasp, "clasp")?.1;
        handle.input.hands[values::side(side)?] = input;
        Ok(())
    })
}

/// Sets the five fingers of the hand on one `HfSide`, thumb first, from 0 for straight to 1 for a fist.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_set_fingers(
    peer: Option<&mut HfPeer>,
    side: u32,
    curls: *const f32,
    count: usize,
) -> HfStatus {
    changing(peer, |handle| {
        let (side, curls) = (values::side(side)?, unsafe { list(curls, count, "curls") }?);
        let fingers = Fingers::new(weights(curls, "curls")?);
        handle.input.fingers.get_or_insert([Fingers::RELAXED; 2])[side] = fingers;
        Ok(())
    })
}

/// Changes the player's name, for everyone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_set_name(
    peer: Option<&mut HfPeer>,
    name: *const c_char,
) -> HfStatus {
    changing(peer, |handle| {
        handle.core.peer_mut()?.set_name(unsafe { text(name, "name") }?);
        Ok(())
    })
}

/// Tells everyone, also those who join later, whether this player records the room.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_set_recording(peer: Option<&mut HfPeer>, recording: bool) -> HfStatus {
    changing(peer, |handle| {
        handle.core.peer_mut()?.set_recording(recording);
        Ok(())
    })
}

/// Sets whether a tracker that leaps, freezes or shakes is caught, as it is at first. Switch that off
/// for trackers that a mouse or a script moves faster than a body can.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_set_glitch_guard(peer: Option<&mut HfPeer>, on: bool) -> HfStatus {
    changing(peer, |handle| {
        handle.core.peer_mut()?.set_glitch_guard(on);
        Ok(())
    })
}
