use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

use glam::{Quat, Vec2, Vec3};
use handfast_ik::{Isometry, Side};
use serde::{Deserialize, Serialize};

use super::{Shape, ShapeError, Surface, laid_on, probe};

/// Fingers can wrap a rod up to this radius, in metres.
const WRAPPABLE: f32 = 0.05;
/// How thick a plane is behind its face, in metres.
const PLANE_DEPTH: f32 = 0.3;

/// The form of a [`Shape`], centred on the object's origin. Measures are in metres.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Geometry {
    /// A ball.
    Sphere {
        /// Its radius.
        radius: f32,
    },
    /// A rod along Y with round ends.
    Capsule {
        /// Its radius.
        radius: f32,
        /// Between the centres of its ends.
        length: f32,
    },
    /// A box.
    Cuboid {
        /// The lengths of its edges.
        size: Vec3,
    },
    /// A rectangle that faces +Y.
    Plane {
        /// Its extent along X and Z.
        size: Vec2,
    },
    /// The application's own.
    #[serde(skip)]
    Custom(Arc<dyn Surface>),
}

impl Geometry {
    pub(super) fn check(&self) -> Result<(), ShapeError> {
        let check = |measure, value| match (Shape::SMALLEST..=Shape::LARGEST).contains(&value) {
            true => Ok(()),
            false => Err(ShapeError::Degenerate { measure, value }),
        };
        let edges = |edges: &[f32]| edges.iter().try_for_each(|&edge| check("size", edge));
        match self {
            Self::Sphere { radius } => check("radius", *radius),
            Self::Capsule { radius, length } => {
                check("radius", *radius).and(check("length", *length))
            }
            Self::Cuboid { size } => edges(&size.to_array()),
            Self::Plane { size } => edges(&size.to_array()),
            Self::Custom(surface) => check("bounding radius", surface.bounding_radius()),
        }
    }
}

impl Surface for Geometry {
    fn distance(&self, point: Vec3) -> f32 {
        match self {
            Self::Sphere { radius } => point.length() - radius,
            Self::Capsule { radius, length } => point.distance(on_axis(point, *length)) - radius,
            Self::Cuboid { size } => box_distance(point, size * 0.5),
            Self::Plane { size } => {
                let half = Vec3::new(size.x, PLANE_DEPTH, size.y) * 0.5;
                box_distance(point + Vec3::Y * half.y, half)
            }
            Self::Custom(surface) => surface.distance(point),
        }
    }

    fn bounding_radius(&self) -> f32 {
        match self {
            Self::Sphere { radius } => *radius,
            Self::Capsule { radius, length } => radius + 0.5 * length,
            Self::Cuboid { size } => 0.5 * size.length(),
            Self::Plane { size } => 0.5 * size.length(),
            Self::Custom(surface) => surface.bounding_radius(),
        }
    }

    fn placement(&self, palm: Isometry, side: Side) -> Isometry {
        let probe = probe(palm);
        let around = |centre: Vec3, radius: f32| {
            let normal = (probe - centre).normalize_or(palm.rotation * Vec3::Y);
            laid_on(palm, centre + normal * radius, normal)
        };
        match self {
            Self::Sphere { radius } => around(Vec3::ZERO, *radius),
            Self::Capsule { radius, length } => {
                let laid = around(on_axis(probe, *length), *radius);
                if *radius <= WRAPPABLE { across_rod(laid) } else { laid }
            }
            Self::Cuboid { size } => {
                let (point, normal) = on_box(probe, size * 0.5);
                laid_on(palm, point, normal)
            }
            Self::Plane { size } => {
                let half = Vec3::new(size.x, 0.0, size.y) * 0.5;
                laid_on(palm, palm.position.clamp(-half, half), Vec3::Y)
            }
            Self::Custom(surface) => surface.placement(palm, side).checked().unwrap_or(palm),
        }
    }
}

fn on_axis(point: Vec3, length: f32) -> Vec3 {
    Vec3::Y * point.y.clamp(-0.5 * length, 0.5 * length)
}

fn box_distance(point: Vec3, half: Vec3) -> f32 {
    let beyond = point.abs() - half;
    beyond.max(Vec3::ZERO).length() + beyond.max_element().min(0.0)
}

/// The nearest point of a box's surface, and the outward normal there.
fn on_box(point: Vec3, half: Vec3) -> (Vec3, Vec3) {
    let nearest = point.clamp(-half, half);
    if let Some(normal) = (point - nearest).try_normalize() {
        return (nearest, normal);
    }
    let beyond = point.abs() - half;
    let axis = beyond.max_position();
    let normal = Vec3::AXES[axis] * point[axis].signum();
    (point - normal * beyond[axis], normal)
}

/// Turns a palm that lies on a rod until the rod runs across it, where the fingers can wrap it.
///
/// The turn fades out where it has no one answer: with the fingers along the rod, and on its ends.
fn across_rod(palm: Isometry) -> Isometry {
    let rod = palm.rotation.conjugate() * Vec3::Y;
    let askew = (rod.x * rod.z.signum()).atan2(rod.z.abs());
    let clarity = (1.0 - (askew / FRAC_PI_2).powi(4)) * (1.0 - rod.y * rod.y);
    Isometry::new(palm.position, palm.rotation * Quat::from_rotation_y(askew * clarity))
}
