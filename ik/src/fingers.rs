use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{Isometry, Side};

/// One finger of a hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Finger {
    /// Its bones are the metacarpal, proximal and distal.
    Thumb,
    /// Like the three after it, it has proximal, intermediate and distal bones.
    Index,
    /// The third.
    Middle,
    /// The fourth.
    Ring,
    /// The fifth.
    Little,
}

impl Finger {
    /// From thumb to little finger, in the order of `finger as usize`.
    pub const ALL: [Self; 5] = [Self::Thumb, Self::Index, Self::Middle, Self::Ring, Self::Little];
}

/// How closed the fingers of one hand are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
#[non_exhaustive]
pub struct Fingers {
    /// By [`Finger`]: 0 is straight, 1 a fist.
    pub curl: [f32; 5],
}

impl Fingers {
    /// A hand at ease.
    pub const RELAXED: Self = Self::all(0.2);

    /// Each [`Finger`] at its own `curl`, from 0 for straight to 1 for a fist.
    pub const fn new(curl: [f32; 5]) -> Self {
        Self { curl }
    }

    /// Every finger at the same `curl`.
    pub const fn all(curl: f32) -> Self {
        Self::new([curl; 5])
    }

    /// Goes from `self` at 0 to `other` at 1.
    #[must_use]
    pub fn lerp(self, other: Self, amount: f32) -> Self {
        Self {
            curl: std::array::from_fn(|i| self.curl[i] + (other.curl[i] - self.curl[i]) * amount),
        }
    }
}

/// The build of one hand, in its own frame: from the wrist, the fingers run along X (away from
/// the body), the palm faces -Y and the thumb lies towards +Z. Start from [`HandShape::typical`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HandShape {
    /// The middle of the palm's skin.
    pub palm: Vec3,
    /// By [`Finger`], at rest: the three joints from the hand outwards, then the tip.
    pub joints: [[Vec3; 4]; 5],
    /// Half the thickness of a finger, in metres.
    pub finger_radius: f32,
}

impl HandShape {
    /// A hand of ordinary proportions that is `length` metres from wrist to fingertip.
    pub fn typical(side: Side, length: f32) -> Self {
        let at = |x: f32, y: f32, z: f32| Vec3::new(x * side.sign(), y, z) * length;
        let finger = |knuckle: f32, across: f32, long: f32| {
            [0.0, 0.45, 0.74, 1.0].map(|part| at(knuckle + part * long, 0.0, across))
        };
        let thumb = [0.0, 0.16, 0.29, 0.39].map(|out| at(0.12 + out, -0.04, 0.11 + out));
        Self {
            palm: at(0.35, -0.08, 0.0),
            joints: [
                thumb,
                finger(0.51, 0.16, 0.44),
                finger(0.52, 0.05, 0.48),
                finger(0.50, -0.06, 0.45),
                finger(0.47, -0.16, 0.36),
            ],
            finger_radius: 0.047 * length,
        }
    }

    /// The three bones of `finger` and its tip at this `curl`, in the hand's frame, with
    /// normalised rotations.
    pub fn finger(&self, side: Side, finger: Finger, curl: f32) -> [Isometry; 4] {
        let rest = &self.joints[finger as usize];
        let (hinge, fist) = match finger {
            // The thumb swings down and across the palm.
            Finger::Thumb => (Vec3::new(0.8, 0.6 * side.sign(), 0.0), [0.6, 0.7, 0.9]),
            _ => (Vec3::Z * -side.sign(), [1.45, 1.65, 1.1]),
        };
        let mut bones = [Isometry::at(rest[0]); 4];
        let mut angle = 0.0;
        for joint in 0..3 {
            angle += fist[joint] * curl;
            bones[joint].rotation = Quat::from_axis_angle(hinge, angle);
            bones[joint + 1] = bones[joint] * Isometry::at(rest[joint + 1] - rest[joint]);
        }
        bones
    }

    pub(crate) fn scaled(&self, factor: f32) -> Self {
        Self {
            palm: self.palm * factor,
            joints: self.joints.map(|finger| finger.map(|joint| joint * factor)),
            finger_radius: self.finger_radius * factor,
        }
    }
}
