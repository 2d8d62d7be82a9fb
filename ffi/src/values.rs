//! Vectors, poses and targets, and the checks on those that come in.

use glam::Vec3;
use handfast::ik::{Bone, Isometry, Side};
use handfast::interaction::ObjectId;
use handfast::net::limits::WORLD;
use handfast::{Clasp, PlayerId, Target};

use crate::buffers::check_length;
use crate::status::{Result, invalid};

/// A point, in metres, or a direction.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct HfVec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

/// A unit quaternion. The identity has `w` = 1.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct HfQuat {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

/// Where something is, within 100 km of the origin along each axis, and how it is turned.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct HfPose {
    pub position: HfVec3,
    pub rotation: HfQuat,
}

/// A side of the body, as its owner sees it.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum HfSide {
    Left,
    Right,
}

/// A way for two hands to hold each other.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HfClasp {
    /// None is asked for, or drawn.
    None,
    /// Palm to palm, with the webs of the thumbs together. It needs two right or two left hands.
    Handshake,
    /// Palm to palm, as for walking.
    SideBySide,
    /// A dancer's light hold, with the fingers hooked over each other.
    Hook,
    /// Palm to palm, with each finger between two of the other hand's.
    Interlaced,
}

pub(crate) const CLASPS: [(HfClasp, Option<Clasp>); 5] = [
    (HfClasp::None, None),
    (HfClasp::Handshake, Some(Clasp::Handshake)),
    (HfClasp::SideBySide, Some(Clasp::SideBySide)),
    (HfClasp::Hook, Some(Clasp::Hook)),
    (HfClasp::Interlaced, Some(Clasp::Interlaced)),
];

/// What an `HfTarget` is.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum HfTargetKind {
    None,
    Body,
    Object,
}

/// Something that a hand can hold. All zeros is nothing.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HfTarget {
    /// The player or the object.
    pub id: u64,
    /// An `HfTargetKind`.
    pub kind: u32,
    /// On a body, an `HfJoint` below `HF_BONE_COUNT`.
    pub bone: u32,
}

/// The one of `choices` that an enum's `number` stands for.
pub(crate) fn choose<T: Copy>(choices: &[T], number: u32, name: &str) -> Result<T> {
    let last = choices.len() - 1;
    let choice = choices.get(number as usize).copied();
    choice.ok_or_else(|| invalid(format_args!("`{name}` must be from 0 to {last}, not {number}")))
}

pub(crate) fn side(number: u32) -> Result<Side> {
    choose(&Side::BOTH, number, "side")
}

/// `value`, if it is from `least` to `most`.
pub(crate) fn within(value: f32, [least, most]: [f32; 2], name: &str) -> Result<f32> {
    match (least..=most).contains(&value) {
        true => Ok(value),
        false => Err(invalid(format_args!("`{name}` must be from {least} to {most}, not {value}"))),
    }
}

/// The first `N` of a list of numbers from 0 to 1.
pub(crate) fn weights<const N: usize>(given: &[f32], name: &str) -> Result<[f32; N]> {
    check_length(given.len(), N, name)?;
    given[..N].iter().try_for_each(|&weight| within(weight, [0.0, 1.0], name).map(drop))?;
    Ok(std::array::from_fn(|index| given[index]))
}

impl HfVec3 {
    pub(crate) fn checked(self, name: &str) -> Result<Vec3> {
        let [x, y, z] = [self.x, self.y, self.z].map(|it| within(it, [-WORLD, WORLD], name));
        Ok(Vec3::new(x?, y?, z?))
    }
}

impl HfPose {
    pub(crate) fn checked(self, name: &str) -> Result<Isometry> {
        let HfQuat { x, y, z, w } = self.rotation;
        let pose = Isometry::new(self.position.checked(name)?, glam::quat(x, y, z, w));
        let fault = || invalid(format_args!("the rotation of `{name}` is not a unit quaternion"));
        pose.checked().ok_or_else(fault)
    }
}

impl HfTarget {
    pub(crate) fn checked(self) -> Result<Option<Target>> {
        use HfTargetKind as Kind;
        Ok(match choose(&[Kind::None, Kind::Body, Kind::Object], self.kind, "target.kind")? {
            Kind::None => None,
            Kind::Body => {
                Some(Target::Body(PlayerId(self.id), choose(&Bone::ALL, self.bone, "target.bone")?))
            }
            Kind::Object => Some(Target::Object(ObjectId(self.id))),
        })
    }
}

impl From<Vec3> for HfVec3 {
    fn from(Vec3 { x, y, z }: Vec3) -> Self {
        Self { x, y, z }
    }
}

impl From<Isometry> for HfPose {
    fn from(pose: Isometry) -> Self {
        let [x, y, z, w] = pose.rotation.to_array();
        Self { position: pose.position.into(), rotation: HfQuat { x, y, z, w } }
    }
}

impl From<Side> for HfSide {
    fn from(side: Side) -> Self {
        [Self::Left, Self::Right][side]
    }
}

impl From<Target> for HfTarget {
    fn from(target: Target) -> Self {
        match target {
            Target::Body(PlayerId(id), bone) => {
                Self { id, kind: HfTargetKind::Body as u32, bone: bone as u32 }
            }
            Target::Object(ObjectId(id)) => Self { id, kind: HfTargetKind::Object as u32, bone: 0 },
        }
    }
}
