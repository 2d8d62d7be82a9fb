//! What peers tell each other about objects, and the order in which it counts.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::objects::{Motion, Object, ObjectError, SCALES};
use crate::{ObjectId, PlayerId};

/// The most ids in one message of deletions.
pub(in crate::objects) const DELETIONS_PER_MESSAGE: usize = 128;

/// An update of objects, to be carried in any serde format to another peer's
/// [`receive_object`](crate::Interaction::receive_object). With postcard it is at most 1,500 bytes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ObjectMessage(pub(in crate::objects) Payload);

/// An [`ObjectMessage`] and how to send it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ObjectPost {
    /// Its recipient; `None` for everyone else.
    pub to: Option<PlayerId>,
    /// Whether it must arrive for as long as the two are connected. Order never matters.
    pub reliable: bool,
    /// What to send.
    pub message: ObjectMessage,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::objects) enum Payload {
    State(ObjectId, Report),
    Deleted(Vec<ObjectId>),
    /// To the authority.
    Request(ObjectId),
    /// From the authority.
    Denied(ObjectId),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::objects) struct Report {
    pub state: State,
    /// Goes with each claim to a spawned object, so that whoever hears of its owner knows it too.
    pub spawn: Option<Box<Spawn>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::objects) struct Spawn {
    pub spawner: PlayerId,
    pub object: Object,
}

/// One period of ownership.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::objects) struct Claim {
    /// It wraps, so that no peer can make a claim that cannot be outbid.
    pub count: u32,
    pub owner: PlayerId,
}

/// All that is replicated about an object. Everywhere, the latest by [`State::order`] wins.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::objects) struct State {
    pub claim: Claim,
    /// Counts the owner's reports under this claim, and wraps.
    pub revision: u32,
    /// Seconds on the owner's clock.
    pub time: f64,
    /// Whether the owner's hand is on it.
    pub held: bool,
    pub motion: Motion,
    pub scale: f32,
}

impl State {
    pub fn order(&self, other: &Self) -> Ordering {
        wrapping_order(self.claim.count, other.claim.count)
            .then(self.claim.owner.cmp(&other.claim.owner))
            .then(wrapping_order(self.revision, other.revision))
    }
}

impl Report {
    pub fn checked(mut self) -> Result<Self, ObjectError> {
        self.state.motion = self.state.motion.checked()?;
        if !(self.state.time.is_finite() && SCALES.contains(&self.state.scale)) {
            return Err(ObjectError::Invalid("time must be finite, and its scale 0.01 to 100"));
        }
        self.spawn.as_ref().map_or(Ok(()), |spawn| spawn.object.check())?;
        Ok(self)
    }
}

/// Compares two counters that wrap.
pub(in crate::objects) fn wrapping_order(a: u32, b: u32) -> Ordering {
    a.wrapping_sub(b).cast_signed().cmp(&0)
}
