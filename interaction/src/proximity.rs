use glam::Vec3;
use handfast_ik::Capsule;

/// How a point lies to a surface.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Proximity {
    /// In metres, negative inside.
    pub distance: f32,
    /// The unit vector that leads out.
    pub normal: Vec3,
}

impl Proximity {
    /// Nothing is near.
    pub const FAR: Self = Self { distance: 1e3, normal: Vec3::ZERO };

    pub fn to_capsule(capsule: &Capsule, point: Vec3) -> Self {
        let outward = point - capsule.nearest_on_axis(point);
        Self { distance: outward.length() - capsule.radius, normal: outward.normalize_or(Vec3::Z) }
    }

    /// The nearest point of the surface to the `point` that this was measured at.
    pub fn foot(self, point: Vec3) -> Vec3 {
        point - self.normal * self.distance
    }
}
