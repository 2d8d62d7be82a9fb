use glam::Vec3;

/// An arm or leg to solve: two bones from a fixed root, with a hinge between them.
///
/// All vectors share one space. Any finite input gives a finite answer with exact bone lengths.
#[derive(Clone, Copy, Debug)]
pub struct TwoBone {
    /// The shoulder or hip.
    pub root: Vec3,
    /// Where the wrist or ankle should be.
    pub target: Vec3,
    /// The direction in which the elbow or knee should stick out, of any length. Along the limb,
    /// or zero, it says nothing, and some sideways direction is used.
    pub pole: Vec3,
    /// From the root to the middle joint, in metres.
    pub upper: f32,
    /// From the middle joint to the tip, in metres.
    pub lower: f32,
}

/// Where [`TwoBone::solve`] puts the joints.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TwoBoneSolution {
    /// The elbow or knee.
    pub middle: Vec3,
    /// The wrist or ankle: on the target, or as near as the bones allow.
    pub tip: Vec3,
    /// The unit axis about which the lower bone turns as the joint bends. A straight limb has one too.
    pub hinge: Vec3,
    /// From the tip to the target, in metres; 0 when it was reached.
    pub shortfall: f32,
}

impl TwoBone {
    /// Places the middle joint by the cosine rule.
    #[inline]
    pub fn solve(&self) -> TwoBoneSolution {
        let Self { root, target, pole, upper, lower } = *self;
        let distance = target.distance(root);
        let axis = if distance > 1e-6 { (target - root) / distance } else { sideways(pole) };
        let across = pole - axis * pole.dot(axis);
        let out = if across.length_squared() > 1e-8 * pole.length_squared() + 1e-20 {
            across.normalize()
        } else {
            axis.any_orthonormal_vector()
        };
        let reach = distance.min(upper + lower).max((upper - lower).abs());
        let along = 0.5 * (reach + (upper - lower) * (upper + lower) / reach.max(1e-9));
        let height = (upper * upper - along * along).max(0.0).sqrt();
        TwoBoneSolution {
            middle: root + axis * along + out * height,
            tip: root + axis * reach,
            hinge: out.cross(axis),
            shortfall: (distance - reach).abs(),
        }
    }
}

/// A limb folded onto its root has no axis; any that leaves the elbow on the pole will do.
#[cold]
fn sideways(pole: Vec3) -> Vec3 {
    pole.normalize_or(Vec3::Z).any_orthonormal_vector()
}
