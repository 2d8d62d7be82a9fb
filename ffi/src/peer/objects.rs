//! Things that hands hold, other than bodies.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use glam::{Vec3, Vec3Swizzles};
use handfast::PlayerId;
use handfast::interaction::{
    Geometry, Motion, Object, ObjectError, ObjectId, ObjectView, Objects, Ownership, Shape,
    Sharing, Surface,
};

use super::{HfPeer, changing, reading};
use crate::buffers::{Buffer, optional_text, required};
use crate::status::{Error, Result, guard, invalid, refused};
use crate::values::choose;
use crate::{HfPose, HfStatus, HfVec3};

const SHARINGS: [Sharing; 3] = [Sharing::Together, Sharing::Keep, Sharing::Take];
const OWNERSHIPS: [Ownership; 3] = [Ownership::Grabber, Ownership::Granted, Ownership::Local];

/// The form of an object, centred on its origin, and what its `size` means.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HfShape {
    /// A ball with the radius `x`.
    Sphere,
    /// A rod along Y with the radius `x`, and `y` between the centres of its round ends.
    Capsule,
    /// A box with these edges.
    Box,
    /// A rectangle of `x` by `z` that faces +Y.
    Plane,
}

/// What happens when a player grabs a movable object that another player holds.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HfSharing {
    /// They carry it together.
    Together,
    /// The first keeps it.
    Keep,
    /// The second takes it.
    Take,
}

/// Who decides where an object is.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HfOwnership {
    /// Whoever grabbed or claimed it last.
    Grabber,
    /// Whoever the room's authority grants it to.
    Granted,
    /// Only this peer has it.
    Local,
}

/// What an object is. Start from `hf_object_defaults`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HfObject {
    /// An `HfShape`.
    pub shape: u32,
    /// Its measures, from 0.001 to 1000 m.
    pub size: HfVec3,
    /// How far from its surface it attracts an open hand, up to 10 m.
    pub range: f32,
    /// Its weight against other attractors, up to 100.
    pub strength: f32,
    /// An `HfSharing`.
    pub sharing: u32,
    /// An `HfOwnership`.
    pub ownership: u32,
    /// Whether it follows the hand. Otherwise the hand follows it.
    pub movable: bool,
    /// Whether a hand on it, if it is fixed, moves the player.
    pub climbable: bool,
    /// Whether your physics moves it once it is let go.
    pub physics: bool,
}

/// Where an object is and how it moves, in world space.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HfMotion {
    /// Of its origin.
    pub pose: HfPose,
    /// In metres a second.
    pub velocity: HfVec3,
    /// The axis of rotation, times radians a second.
    pub spin: HfVec3,
}

/// An object as this screen shows it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HfObjectState {
    /// Which one.
    pub id: u64,
    /// Who owns it, if it is `owned`.
    pub owner: u64,
    /// What it is.
    pub object: HfObject,
    /// Where to draw it. Its speeds are zero unless it is `simulated`.
    pub motion: HfMotion,
    /// How large to draw it: 1, unless two hands have stretched it.
    pub scale: f32,
    /// Whether it has ever been grabbed or claimed.
    pub owned: bool,
    /// Whether anyone's closed hand is on it.
    pub held: bool,
    /// Whether it is your physics that should move it now, with `hf_peer_move_object`.
    pub simulated: bool,
}

impl HfObject {
    fn checked(&self, label: Option<&str>) -> Result<Object> {
        use HfShape::*;
        let size = self.size.checked("size")?;
        let shape = match choose(&[Sphere, Capsule, Box, Plane], self.shape, "shape")? {
            Sphere => Shape::sphere(size.x),
            Capsule => Shape::capsule(size.x, size.y),
            Box => Shape::cuboid(size),
            Plane => Shape::plane(size.xz()),
        };
        let mut object = Object::fixed(shape.map_err(invalid)?);
        (object.range, object.strength) = (self.range, self.strength);
        object.sharing = choose(&SHARINGS, self.sharing, "sharing")?;
        object.ownership = choose(&OWNERSHIPS, self.ownership, "ownership")?;
        (object.movable, object.climbable) = (self.movable, self.climbable);
        object.physics = self.physics;
        object.label = label.unwrap_or_default().into();
        Ok(object)
    }
}

impl From<&Object> for HfObject {
    fn from(object: &Object) -> Self {
        let (shape, size) = match *object.shape.geometry() {
            Geometry::Capsule { radius, length } => {
                (HfShape::Capsule, Vec3::new(radius, length, 0.0))
            }
            Geometry::Cuboid { size } => (HfShape::Box, size),
            Geometry::Plane { size } => (HfShape::Plane, Vec3::new(size.x, 0.0, size.y)),
            Geometry::Sphere { radius } => (HfShape::Sphere, Vec3::X * radius),
            _ => (HfShape::Sphere, Vec3::X * object.shape.bounding_radius()),
        };
        let sharing = SHARINGS.iter().position(|it| *it == object.sharing);
        let ownership = OWNERSHIPS.iter().position(|it| *it == object.ownership);
        Self {
            shape: shape as u32,
            size: size.into(),
            range: object.range,
            strength: object.strength,
            sharing: sharing.unwrap_or_default() as u32,
            ownership: ownership.unwrap_or_default() as u32,
            movable: object.movable,
            climbable: object.climbable,
            physics: object.physics,
        }
    }
}

impl From<ObjectView<'_>> for HfObjectState {
    fn from(view: ObjectView) -> Self {
        let Motion { velocity, spin, .. } = view.simulated().unwrap_or_default();
        Self {
            id: view.id().0,
            owner: view.owner().map_or(0, |owner| owner.0),
            object: view.object().into(),
            motion: HfMotion {
                pose: view.pose().into(),
                velocity: velocity.into(),
                spin: spin.into(),
            },
            scale: view.scale(),
            owned: view.owner().is_some(),
            held: view.is_held(),
            simulated: view.simulated().is_some(),
        }
    }
}

impl From<ObjectError> for Error {
    fn from(error: ObjectError) -> Self {
        if matches!(error, ObjectError::Invalid(_)) { invalid(error) } else { refused(error) }
    }
}

impl HfPeer {
    fn objects(&self) -> &Objects {
        on_screen!(self, |screen| screen.objects())
    }

    fn objects_mut(&mut self) -> &mut Objects {
        on_screen!(mut self, |screen| screen.objects_mut())
    }
}

/// A movable ball with a radius of 5 cm, with the default of everything else.
#[unsafe(no_mangle)]
pub extern "C" fn hf_object_defaults(object: Option<&mut MaybeUninit<HfObject>>) -> HfStatus {
    guard(|| {
        let ball = Object::movable(Shape::sphere(0.05).map_err(invalid)?);
        required(object, "object")?.write((&ball).into());
        Ok(())
    })
}

/// Adds a part of the world, which every peer adds with the same `id` and `pose`. The `label` is
/// yours, up to 256 bytes, and may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_add_object(
    peer: Option<&mut HfPeer>,
    id: u64,
    object: Option<&HfObject>,
    label: *const c_char,
    pose: Option<&HfPose>,
) -> HfStatus {
    changing(peer, |handle| {
        let object =
            required(object, "object")?.checked(unsafe { optional_text(label, "label") }?)?;
        let pose = required(pose, "pose")?.checked("pose")?;
        Ok(handle.objects_mut().add(ObjectId(id), object, pose)?)
    })
}

/// Makes a new object for everyone, also for those who join later, and writes its `id`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_spawn_object(
    peer: Option<&mut HfPeer>,
    object: Option<&HfObject>,
    label: *const c_char,
    pose: Option<&HfPose>,
    id: Option<&mut MaybeUninit<u64>>,
) -> HfStatus {
    changing(peer, |handle| {
        let object =
            required(object, "object")?.checked(unsafe { optional_text(label, "label") }?)?;
        let (pose, id) = (required(pose, "pose")?.checked("pose")?, required(id, "id")?);
        id.write(handle.objects_mut().spawn(object, pose)?.0);
        Ok(())
    })
}

/// Removes an added object from this peer, or deletes a spawned one for everyone.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_remove_object(peer: Option<&mut HfPeer>, id: u64) -> HfStatus {
    changing(peer, |handle| match handle.objects_mut().remove(ObjectId(id)) {
        Err(ObjectError::Spawned(id)) => Ok(handle.objects_mut().delete(id)?),
        outcome => Ok(outcome?),
    })
}

/// Moves an object that is ours and in nobody's hand, or a fixed part of the world.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_move_object(
    peer: Option<&mut HfPeer>,
    id: u64,
    motion: Option<&HfMotion>,
) -> HfStatus {
    changing(peer, |handle| {
        let HfMotion { pose, velocity, spin } = *required(motion, "motion")?;
        let (velocity, spin) = (velocity.checked("velocity")?, spin.checked("spin")?);
        let motion = Motion { pose: pose.checked("pose")?, velocity, spin };
        Ok(handle.objects_mut().set_motion(ObjectId(id), motion)?)
    })
}

/// Makes an object ours without a hand, as when a ball of ours strikes it.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_claim_object(peer: Option<&mut HfPeer>, id: u64) -> HfStatus {
    changing(peer, |handle| Ok(handle.objects_mut().claim(ObjectId(id))?))
}

/// Names the player who grants objects of `HF_OWNERSHIP_GRANTED`. Name the same one on every peer.
#[unsafe(no_mangle)]
pub extern "C" fn hf_peer_set_authority(peer: Option<&mut HfPeer>, player: u64) -> HfStatus {
    changing(peer, |handle| {
        handle.objects_mut().set_authority(PlayerId(player));
        Ok(())
    })
}

/// Lists every object, in order of id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_objects(
    peer: Option<&HfPeer>,
    objects: *mut HfObjectState,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> HfStatus {
    reading(peer, |handle| {
        let states = Vec::from_iter(handle.objects().iter().map(HfObjectState::from));
        unsafe { Buffer::new(objects, capacity, "objects") }?.write_counted(&states, count)
    })
}

/// An object's label. That of a spawned object is another player's text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hf_peer_object_label(
    peer: Option<&HfPeer>,
    id: u64,
    text: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> HfStatus {
    reading(peer, |handle| {
        let view = handle.objects().get(ObjectId(id)).ok_or(ObjectError::Unknown(ObjectId(id)))?;
        unsafe { Buffer::new(text.cast(), capacity, "text") }?
            .write_text(&view.object().label, length)
    })
}
