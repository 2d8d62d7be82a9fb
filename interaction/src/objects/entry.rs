//! All that one peer knows about one object.

use glam::Vec3;
use handfast_ik::{Isometry, Side, smoothstep};

use super::display::Display;
use super::display::fit::ScaledPose;
use super::display::flight::Flight;
use super::replication::message::{Report, Spawn, State};
use super::{Attraction, Motion, Object, Ownership};
use crate::proximity::Proximity;
use crate::{ObjectId, PlayerId, Surface};

#[derive(Clone, Copy, Debug)]
pub(super) struct Provenance {
    pub spawner: PlayerId,
    /// The peer that we heard of it from. Unlike `spawner`, this cannot be forged.
    pub introducer: PlayerId,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub id: ObjectId,
    pub object: Object,
    /// `None` for a part of the world.
    pub spawned: Option<Provenance>,
    pub enabled: bool,
    /// Whether the frame step looks at it.
    pub awake: bool,
    /// `None` until someone first owns it.
    pub state: Option<State>,
    /// The highest count of any claim that it has had here. A new authority can impose a lower one.
    pub highest: u32,
    /// Its motion in our physics, which counts while this peer moves it.
    pub motion: Motion,
    /// Whether the last report that we sent could have been lost, or left it moving.
    pub unsettled: bool,
    /// Its owner has left. At this time it becomes ours, unless someone else was quicker.
    pub adopt_at: Option<f64>,
    /// We await the authority's answer, and act meanwhile as if it were yes.
    pub asked: bool,
    /// The authority has refused.
    pub denied: bool,
    /// Who told us of its present claim. The authority overrules anyone else.
    pub grantor: Option<PlayerId>,
    pub flight: Flight,
    pub display: Display,
}

impl Entry {
    pub fn new(
        id: ObjectId,
        object: Object,
        placed: ScaledPose,
        spawned: Option<Provenance>,
    ) -> Self {
        Self {
            id,
            object,
            spawned,
            enabled: true,
            awake: false,
            state: None,
            highest: 0,
            motion: Motion::at(placed.pose),
            unsettled: false,
            adopt_at: None,
            asked: false,
            denied: false,
            grantor: None,
            flight: Flight::default(),
            display: Display::new(placed),
        }
    }

    pub fn owner(&self) -> Option<PlayerId> {
        self.state.map(|state| state.claim.owner)
    }

    /// Whether peers exchange its state. Each moves the fixed parts of the world for itself.
    pub fn is_replicated(&self) -> bool {
        self.object.ownership != Ownership::Local && (self.object.movable || self.spawned.is_some())
    }

    pub fn is_granted(&self) -> bool {
        self.is_replicated() && self.object.ownership == Ownership::Granted
    }

    /// Whether `viewer`, who is this peer, decides where it is.
    pub fn is_moved_by(&self, viewer: PlayerId) -> bool {
        !self.is_replicated() || self.asked || self.owner() == Some(viewer)
    }

    /// Whether another player, who is in the room, owns and holds it.
    pub fn is_held_against(&self, player: PlayerId) -> bool {
        self.adopt_at.is_none()
            && self.state.is_some_and(|state| state.held && state.claim.owner != player)
    }

    /// Its state, with all that a peer needs who has never heard of it.
    pub fn introduction(&self) -> Option<Report> {
        let spawn = (self.spawned)
            .map(|from| Box::new(Spawn { spawner: from.spawner, object: self.object.clone() }));
        Some(Report { state: self.state?, spawn })
    }

    /// The radius about its origin within which it can attract a hand.
    pub fn reach(&self) -> f32 {
        self.object.shape.bounding_radius() * self.display.shown.scale + self.object.range
    }
}

/// An object as this screen shows it.
#[derive(Clone, Copy, Debug)]
pub struct ObjectView<'a> {
    pub(super) entry: &'a Entry,
    pub(super) viewer: PlayerId,
}

impl<'a> ObjectView<'a> {
    /// Its id.
    pub fn id(&self) -> ObjectId {
        self.entry.id
    }

    /// What it is.
    pub fn object(&self) -> &'a Object {
        &self.entry.object
    }

    /// Where to draw it, in world space.
    pub fn pose(&self) -> Isometry {
        self.entry.display.shown.pose
    }

    /// How large to draw it: 1, unless two hands have stretched it.
    pub fn scale(&self) -> f32 {
        self.entry.display.shown.scale
    }

    /// Who owns it; `None` until it is first grabbed or claimed, and for a local object.
    pub fn owner(&self) -> Option<PlayerId> {
        self.entry.owner()
    }

    /// Whether hands can hold it.
    pub fn is_enabled(&self) -> bool {
        self.entry.enabled
    }

    /// Whether anyone's closed hand is on it.
    pub fn is_held(&self) -> bool {
        self.entry.display.held
    }

    /// Its motion, if it is this peer's physics that should move it now: it is movable, ours, and
    /// in nobody's hand. Step it, and pass the result to
    /// [`Objects::set_motion`](crate::Objects::set_motion). Otherwise treat it as kinematic.
    pub fn simulated(&self) -> Option<Motion> {
        let entry = self.entry;
        (entry.object.movable && entry.is_moved_by(self.viewer) && !self.is_held())
            .then_some(entry.motion)
    }

    /// Whether the hands of `player` may hold it.
    pub(crate) fn is_open_to(&self, player: PlayerId) -> bool {
        self.is_seen_by(player) || self.object().ownership != Ownership::Local
    }

    /// Whether this is the screen of `player`.
    pub(crate) fn is_seen_by(&self, player: PlayerId) -> bool {
        player == self.viewer
    }

    /// Whether it stops an open hand. What flies or falls does not: no hand can stop it in turn.
    pub(crate) fn is_solid(&self) -> bool {
        let is_loose = self.object().physics && !self.is_held();
        self.object().solid && self.is_enabled() && !(is_loose && self.entry.display.is_moving())
    }

    /// The player who spawned it, and the one who told us of it.
    pub(crate) fn sources(&self) -> impl Iterator<Item = PlayerId> + use<> {
        self.entry.spawned.into_iter().flat_map(|from| [from.spawner, from.introducer])
    }

    /// Where a palm would lie on it, given in its frame. The answer is at its unstretched size.
    pub(crate) fn attraction(&self, palm: Isometry, side: Side) -> Attraction {
        let Object { shape, range, strength, .. } = self.object();
        let palm = Isometry::new(palm.position / self.scale(), palm.rotation);
        let spot = shape.placement(palm, side);
        let mut gap = spot.position.distance(palm.position);
        if shape.grips().is_empty() {
            // A hand that has sunk into it is as near as can be.
            gap = gap.min(shape.distance(palm.position));
        }
        let nearness = smoothstep(1.0 - gap * self.scale() / range);
        Attraction { spot, nearness, strength: *strength }
    }

    /// How far a point of its frame is from its surface, in metres; negative inside.
    pub(crate) fn local_distance(&self, point: Vec3) -> f32 {
        self.object().shape.distance(point / self.scale()) * self.scale()
    }

    /// How a point of its frame lies to its surface.
    pub(crate) fn proximity(&self, point: Vec3) -> Proximity {
        let distance = self.local_distance(point);
        let slope = Vec3::AXES.map(|axis| self.local_distance(point + axis * 1e-3) - distance);
        Proximity { distance, normal: Vec3::from(slope).normalize_or(Vec3::Y) }
    }
}
