//! The shapes of objects, and where a palm comes to lie on them.

mod geometry;

use std::fmt::Debug;
use std::sync::Arc;

use glam::{Quat, Vec2, Vec3};
use handfast_ik::{Isometry, Side};
use serde::{Deserialize, Serialize};

pub use geometry::Geometry;

/// The surface is looked for from this far behind the palm, in metres, so that a hand which has
/// sunk into something thin still takes it on the palm's side.
const PROBE_BEHIND_PALM: f32 = 0.04;
/// In choosing among grips, half a turn of the wrist counts as much as this many metres.
const HALF_TURN_AS_DISTANCE: f32 = 0.15;
/// A placement from a peer may lie this far off the surface, in metres.
const PLACEMENT_TOLERANCE: f32 = 0.15;

/// A surface of your own, for [`Shape::custom`]. Everything is in the object's frame, in metres.
pub trait Surface: Debug + Send + Sync {
    /// How far `point` is from the surface; negative inside.
    fn distance(&self, point: Vec3) -> f32;

    /// The radius of a sphere about the origin that holds all of it.
    fn bounding_radius(&self) -> f32;

    /// Where `palm`, which faces its own -Y, would come to lie. It should vary smoothly.
    ///
    /// By default, flat on the nearest part of the surface.
    fn placement(&self, palm: Isometry, _side: Side) -> Isometry {
        let probe = probe(palm);
        let slope = Vec3::AXES
            .map(|axis| self.distance(probe + axis * 1e-3) - self.distance(probe - axis * 1e-3));
        let normal = Vec3::from(slope).normalize_or(palm.rotation * Vec3::Y);
        laid_on(palm, probe - normal * self.distance(probe), normal)
    }
}

fn probe(palm: Isometry) -> Vec3 {
    palm * (Vec3::Y * PROBE_BEHIND_PALM)
}

/// `palm` at `point`, turned as little as it takes to face against `normal`.
fn laid_on(palm: Isometry, point: Vec3, normal: Vec3) -> Isometry {
    let turn = Quat::from_rotation_arc(palm.rotation * Vec3::Y, normal);
    Isometry::new(point, (turn * palm.rotation).normalize())
}

/// One authored way to hold an object, such as the handle of a mug.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GripPoint {
    /// The palm in the object's frame. It faces its own -Y, with the thumb towards +Z.
    pub palm: Isometry,
    /// The hand that it is for; `None` for either.
    pub side: Option<Side>,
}

impl GripPoint {
    /// A place for the `palm`, in the object's frame, of the hand on one `side` or of either.
    pub const fn new(palm: Isometry, side: Option<Side>) -> Self {
        Self { palm, side }
    }
}

/// Why a shape was refused.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ShapeError {
    /// A measure is not a number from [`Shape::SMALLEST`] to [`Shape::LARGEST`].
    #[error("a shape's {measure} must be from 0.001 to 1000 m, not {value}")]
    Degenerate {
        /// Which one, such as `radius`.
        measure: &'static str,
        /// What was given.
        value: f32,
    },
    /// There are more than [`Shape::MAX_GRIPS`].
    #[error("a shape may have {most} grip points, not {0}", most = Shape::MAX_GRIPS)]
    TooManyGrips(usize),
    /// The grip point at this index is not a pose within [`Shape::LARGEST`] of the object.
    #[error("grip point {0} is not a finite pose near its object")]
    BadGrip(usize),
}

/// What a hand can lie on: a [`Geometry`] that is known to be sound, and any grip points.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Portable", into = "Portable")]
pub struct Shape {
    geometry: Geometry,
    grips: Vec<GripPoint>,
    radius: f32,
}

impl Shape {
    /// The least that any measure may be, in metres.
    pub const SMALLEST: f32 = 0.001;
    /// The most that any measure may be, in metres.
    pub const LARGEST: f32 = 1000.0;
    /// The most grip points on one shape.
    pub const MAX_GRIPS: usize = 32;

    /// A ball of this `radius`, in metres.
    pub fn sphere(radius: f32) -> Result<Self, ShapeError> {
        Self::new(Geometry::Sphere { radius })
    }

    /// A rod along Y, with `length` metres between the centres of its round ends.
    pub fn capsule(radius: f32, length: f32) -> Result<Self, ShapeError> {
        Self::new(Geometry::Capsule { radius, length })
    }

    /// A box with edges of these lengths, in metres.
    pub fn cuboid(size: Vec3) -> Result<Self, ShapeError> {
        Self::new(Geometry::Cuboid { size })
    }

    /// A wall or table top: a rectangle of `size` metres along X and Z, solid behind its +Y face.
    pub fn plane(size: Vec2) -> Result<Self, ShapeError> {
        Self::new(Geometry::Plane { size })
    }

    /// A surface of your own. Code cannot travel, so it is serialized as its bounding sphere: see
    /// [`Objects::set_shape`](crate::Objects::set_shape).
    pub fn custom(surface: impl Surface + 'static) -> Result<Self, ShapeError> {
        Self::new(Geometry::Custom(Arc::new(surface)))
    }

    fn new(geometry: Geometry) -> Result<Self, ShapeError> {
        geometry.check()?;
        Ok(Self { radius: geometry.bounding_radius(), geometry, grips: Vec::new() })
    }

    /// The same shape, held only at these points. A hand that none is for holds it anywhere.
    pub fn with_grips(
        mut self,
        grips: impl IntoIterator<Item = GripPoint>,
    ) -> Result<Self, ShapeError> {
        self.grips = grips.into_iter().collect();
        if self.grips.len() > Self::MAX_GRIPS {
            return Err(ShapeError::TooManyGrips(self.grips.len()));
        }
        self.radius = self.geometry.bounding_radius();
        for (index, grip) in self.grips.iter_mut().enumerate() {
            grip.palm = (grip.palm.checked())
                .filter(|palm| palm.position.length() <= Self::LARGEST)
                .ok_or(ShapeError::BadGrip(index))?;
            self.radius = self.radius.max(grip.palm.position.length());
        }
        Ok(self)
    }

    /// Its form and measures, for drawing it or giving it a collider.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// Its grip points.
    pub fn grips(&self) -> &[GripPoint] {
        &self.grips
    }

    /// Whether a palm could really lie at `point`.
    pub(crate) fn admits(&self, point: Vec3) -> bool {
        let at_grip = |grip: &GripPoint| grip.palm.position.distance(point) <= PLACEMENT_TOLERANCE;
        point.length() <= self.radius + PLACEMENT_TOLERANCE
            && (self.distance(point) <= PLACEMENT_TOLERANCE || self.grips.iter().any(at_grip))
    }
}

impl Surface for Shape {
    fn distance(&self, point: Vec3) -> f32 {
        self.geometry.distance(point)
    }

    fn bounding_radius(&self) -> f32 {
        self.radius
    }

    fn placement(&self, palm: Isometry, side: Side) -> Isometry {
        let effort = |grip: &Isometry| {
            let turn = 1.0 - grip.rotation.dot(palm.rotation).abs();
            grip.position.distance(palm.position) + HALF_TURN_AS_DISTANCE * turn
        };
        (self.grips.iter())
            .filter(|grip| grip.side.is_none_or(|only| only == side))
            .map(|grip| grip.palm)
            .min_by(|a, b| effort(a).total_cmp(&effort(b)))
            .unwrap_or_else(|| self.geometry.placement(palm, side))
    }
}

/// A [`Shape`] as it is stored and sent, not yet checked.
#[derive(Serialize, Deserialize)]
struct Portable {
    geometry: Geometry,
    grips: Vec<GripPoint>,
}

impl From<Shape> for Portable {
    fn from(Shape { geometry, grips, .. }: Shape) -> Self {
        let geometry = match geometry {
            Geometry::Custom(surface) => Geometry::Sphere { radius: surface.bounding_radius() },
            built_in => built_in,
        };
        Self { geometry, grips }
    }
}

impl TryFrom<Portable> for Shape {
    type Error = ShapeError;

    fn try_from(Portable { geometry, grips }: Portable) -> Result<Self, ShapeError> {
        Self::new(geometry)?.with_grips(grips)
    }
}

#[cfg(test)]
mod tests;
