//! Things that hands hold, other than bodies: what they are, who owns them and where they are.

mod climb;
mod display;
mod entry;
mod frame;
mod index;
mod replication;
mod shape;
mod store;
mod table;
#[cfg(test)]
mod tests;

use glam::Vec3;
use handfast_ik::Isometry;
use serde::{Deserialize, Serialize};

use crate::{ObjectId, PlayerId};
pub(crate) use climb::Climb;
pub use entry::ObjectView;
pub(crate) use frame::Holder;
pub use replication::message::{ObjectMessage, ObjectPost};
pub use shape::{Geometry, GripPoint, Shape, ShapeError, Surface};
pub use store::Objects;

/// No object is further from the origin than this, in metres.
const MAX_DISTANCE: f32 = 1e6;
/// No object is faster than this, in metres or radians a second.
const MAX_SPEED: f32 = 1000.0;
const SCALES: std::ops::RangeInclusive<f32> = 0.01..=100.0;

/// How something draws a hand to itself.
pub(crate) struct Attraction {
    /// Where the palm would lie, in the target's frame.
    pub spot: Isometry,
    /// From 0 at the edge of its range to 1 on it.
    pub nearness: f32,
    /// Its weight against other targets in the search.
    pub strength: f32,
}

/// Hashes numbers into one, the same on every machine.
fn digest(parts: impl IntoIterator<Item = u64>) -> u64 {
    let mix =
        |hash: u64, part: u64| (hash ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    parts.into_iter().fold(1, mix)
}

/// What an object is. Start from [`fixed`](Self::fixed) or [`movable`](Self::movable).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Object {
    /// Where hands lie on it.
    pub shape: Shape,
    /// How far from its surface it attracts an open hand: up to 10 m, and 0.15 by default.
    pub range: f32,
    /// Its weight against other attractors in the search: up to 100, and 1 by default.
    pub strength: f32,
    /// Whether an open hand stops on it, as it does by default.
    pub solid: bool,
    /// Whether it follows the hand. Otherwise the hand follows it.
    pub movable: bool,
    /// Whether a hand on it, if it is fixed, moves the player. Off by default.
    pub climbable: bool,
    /// Whether your physics moves it once it is let go, so that other screens can carry a throw
    /// on until they hear more. Off by default: it stays where it is left.
    pub physics: bool,
    /// What a second player's grab does.
    pub sharing: Sharing,
    /// Who decides where it is.
    pub ownership: Ownership,
    /// Whether two hands turn it, as they do by default, or only move it.
    pub two_handed_rotation: bool,
    /// The least and greatest scale to which two hands may stretch it, within 0.01 to 100.
    /// By default they cannot.
    pub two_handed_scale: Option<[f32; 2]>,
    /// Yours to use, such as the name of its model: up to 256 bytes. It may come from a peer.
    pub label: String,
}

impl Object {
    /// A rail, a wall or a rung: it holds the hand.
    pub fn fixed(shape: Shape) -> Self {
        Self {
            shape,
            range: 0.15,
            strength: 1.0,
            solid: true,
            movable: false,
            climbable: false,
            physics: false,
            sharing: Sharing::default(),
            ownership: Ownership::default(),
            two_handed_rotation: true,
            two_handed_scale: None,
            label: String::new(),
        }
    }

    /// Something to pick up.
    pub fn movable(shape: Shape) -> Self {
        Self { movable: true, ..Self::fixed(shape) }
    }

    /// Whether every field is within its limits.
    pub fn check(&self) -> Result<(), ObjectError> {
        let scales = |[least, most]: [f32; 2]| {
            SCALES.contains(&least) && SCALES.contains(&most) && least <= most
        };
        let rules = [
            (self.range > 0.0 && self.range <= 10.0, "range must be over 0 and at most 10 m"),
            ((0.0..=100.0).contains(&self.strength), "strength must be from 0 to 100"),
            (self.two_handed_scale.is_none_or(scales), "scales must rise, within 0.01 to 100"),
            (self.label.len() <= 256, "label must be at most 256 bytes"),
        ];
        rules
            .iter()
            .find(|(kept, _)| !kept)
            .map_or(Ok(()), |(_, rule)| Err(ObjectError::Invalid(rule)))
    }
}

/// What happens when a player grabs a movable object that another player holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Sharing {
    /// They carry it together.
    #[default]
    Together,
    /// The first keeps it. The second hand follows it, and gets it when the first lets go.
    Keep,
    /// The second takes it, and the first one's hands are opened.
    Take,
}

/// Who decides where an object is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Ownership {
    /// Whoever grabbed or claimed it last.
    #[default]
    Grabber,
    /// Whoever the room's [authority](Objects::set_authority) grants it to.
    Granted,
    /// Only this peer has it, and nothing is sent about it.
    Local,
}

/// Where an object is and how it moves, in world space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Motion {
    /// Its origin.
    pub pose: Isometry,
    /// Of its origin, in metres a second.
    pub velocity: Vec3,
    /// Its axis of rotation, times radians a second.
    pub spin: Vec3,
}

impl Motion {
    /// At rest.
    pub const fn at(pose: Isometry) -> Self {
        Self { pose, velocity: Vec3::ZERO, spin: Vec3::ZERO }
    }

    fn is_still(&self) -> bool {
        self.velocity == Vec3::ZERO && self.spin == Vec3::ZERO
    }

    fn checked(self) -> Result<Self, ObjectError> {
        let pose = (self.pose.checked())
            .filter(|pose| pose.position.length() <= MAX_DISTANCE)
            .ok_or(ObjectError::Invalid("pose must be finite and within 1000 km"))?;
        match self.velocity.length() <= MAX_SPEED && self.spin.length() <= MAX_SPEED {
            true => Ok(Self { pose, ..self }),
            false => Err(ObjectError::Invalid("speed must be finite and at most 1000 a second")),
        }
    }
}

/// Something that happened to an object.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ObjectEvent {
    /// It was spawned, here or by a peer.
    Spawned(ObjectId),
    /// It was deleted, here or by a peer.
    Deleted(ObjectId),
    /// This player owns it now.
    Owned(ObjectId, PlayerId),
    /// The last hand let go of an object of ours, so our physics takes over with this motion.
    Released(ObjectId, Motion),
    /// Someone took it from our hands, won a simultaneous grab, or refused to grant it.
    Lost(ObjectId),
}

/// Why something could not be done with an object, or a peer's message was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ObjectError {
    /// A number or text is outside its limits.
    #[error("an object's {0}")]
    Invalid(&'static str),
    /// There is no such object.
    #[error("there is no object {}", .0.0)]
    Unknown(ObjectId),
    /// The id is in use.
    #[error("there already is an object {}", .0.0)]
    Duplicate(ObjectId),
    /// Only its owner, its spawner or the authority may do that.
    #[error("object {} belongs to someone else", .0.0)]
    NotOwner(ObjectId),
    /// Someone's hand is on it.
    #[error("object {} is being held", .0.0)]
    Held(ObjectId),
    /// It is part of the world, which each peer adds and removes for itself.
    #[error("object {} was added, not spawned", .0.0)]
    NotSpawned(ObjectId),
    /// It was spawned, so it must be deleted for everyone.
    #[error("object {} was spawned, so it cannot be removed on one peer alone", .0.0)]
    Spawned(ObjectId),
    /// [`Objects::MAX_PER_PLAYER`] or [`Objects::MAX_SPAWNED`] has been reached.
    #[error(
        "a player may spawn {} objects, and a room may hold {}",
        Objects::MAX_PER_PLAYER,
        Objects::MAX_SPAWNED
    )]
    TooMany,
    /// The sender has not joined, or has left.
    #[error("{0} is not in the room")]
    Absent(PlayerId),
}
