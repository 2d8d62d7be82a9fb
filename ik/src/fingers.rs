use glam::{Mat3, Quat, Vec3};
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

    /// The radians that each joint bends in a fist, from the hand outwards.
    pub const fn fist(self) -> [f32; 3] {
        match self {
            Self::Thumb => [0.6, 0.7, 0.9],
            _ => [1.45, 1.65, 1.1],
        }
    }

    /// The axes of [`Fingers::curl`] and [`Fingers::knuckle`], before the finger is spread.
    fn axes(self, side: Side) -> [Vec3; 2] {
        match self {
            // The thumb curls down and across the palm.
            Self::Thumb => [Vec3::new(0.8, 0.6 * side.sign(), 0.0), Vec3::X],
            _ => [Vec3::Z * -side.sign(); 2],
        }
    }
}

/// The pose of one hand's fingers, each array by [`Finger`].
///
/// Only `curl` is tracked, sent and stored. The rest is zero, except in a shown pose whose fingers
/// are fitted to something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
#[non_exhaustive]
pub struct Fingers {
    /// 0 is straight, 1 a fist.
    pub curl: [f32; 5],
    /// Radians about the palm's normal, towards the thumb's side.
    #[serde(skip)]
    pub spread: [f32; 5],
    /// Radians that the first joint bends beyond what `curl` gives. For the thumb this is
    /// opposition: it swings about the length of the hand, to face the palm.
    #[serde(skip)]
    pub knuckle: [f32; 5],
}

impl Fingers {
    /// A hand at ease.
    pub const RELAXED: Self = Self::all(0.2);

    /// Each [`Finger`] at its own `curl`, from 0 for straight to 1 for a fist.
    pub const fn new(curl: [f32; 5]) -> Self {
        Self { curl, spread: [0.0; 5], knuckle: [0.0; 5] }
    }

    /// Every finger at the same `curl`.
    pub const fn all(curl: f32) -> Self {
        Self::new([curl; 5])
    }

    /// Goes from `self` at 0 to `other` at 1.
    #[must_use]
    pub fn lerp(self, other: Self, amount: f32) -> Self {
        let mix = |a: [f32; 5], b: [f32; 5]| std::array::from_fn(|i| a[i] + (b[i] - a[i]) * amount);
        Self {
            curl: mix(self.curl, other.curl),
            spread: mix(self.spread, other.spread),
            knuckle: mix(self.knuckle, other.knuckle),
        }
    }
}

/// The measures of one hand, in its own frame: from the wrist, the fingers run along X (away from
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

    /// Half the thickness of the palm, in metres.
    #[inline]
    pub fn depth(&self) -> f32 {
        let [index, little] =
            [Finger::Index, Finger::Little].map(|it| self.joints[it as usize][0].y);
        (0.5 * (index + little) - self.palm.y).max(0.5 * self.finger_radius)
    }

    /// The middle of the skin on the back of the hand.
    #[inline]
    pub fn back(&self) -> Vec3 {
        self.palm + Vec3::Y * 2.0 * self.depth()
    }

    /// The three bones of `finger` and its tip, in the hand's frame, with normalised rotations.
    #[inline]
    pub fn bones(&self, side: Side, finger: Finger, fingers: &Fingers) -> [Isometry; 4] {
        let index = finger as usize;
        let (rest, [hinge, knuckle]) = (&self.joints[index], finger.axes(side));
        let spread = Quat::from_rotation_y(-side.sign() * fingers.spread[index]);
        let knuckle = Quat::from_axis_angle(knuckle, fingers.knuckle[index]);
        let root = if finger == Finger::Thumb { knuckle * spread } else { spread * knuckle };
        let mut bones = [Isometry::at(rest[0]); 4];
        let mut angle = 0.0;
        for (joint, fist) in finger.fist().into_iter().enumerate() {
            angle += fist * fingers.curl[index];
            bones[joint].rotation = root * Quat::from_axis_angle(hinge, angle);
            bones[joint + 1] = bones[joint] * Isometry::at(rest[joint + 1] - rest[joint]);
        }
        bones
    }

    /// The [`bones`](Self::bones) of a finger that is only curled.
    pub fn finger(&self, side: Side, finger: Finger, curl: f32) -> [Isometry; 4] {
        self.bones(side, finger, &Fingers::all(curl))
    }

    /// The position of each of a finger's [`bones`](Self::bones), and its Jacobian: the columns are
    /// its movement for each unit of spread, knuckle and curl.
    pub fn jacobians(&self, side: Side, finger: Finger, fingers: &Fingers) -> [(Vec3, Mat3); 4] {
        let (bones, [hinge, knuckle]) = (self.bones(side, finger, fingers), finger.axes(side));
        let (hinge, spread) = (bones[0].rotation * hinge, Vec3::Y * -side.sign());
        let (spread, knuckle) = match finger {
            Finger::Thumb => {
                (Quat::from_axis_angle(knuckle, fingers.knuckle[finger as usize]) * spread, knuckle)
            }
            _ => (spread, hinge),
        };
        std::array::from_fn(|joint| {
            let lever = |pivot: usize| bones[joint].position - bones[pivot].position;
            let curled: Vec3 = (0..joint).map(|pivot| lever(pivot) * finger.fist()[pivot]).sum();
            let columns = [spread.cross(lever(0)), knuckle.cross(lever(0)), hinge.cross(curled)];
            (bones[joint].position, Mat3::from_cols(columns[0], columns[1], columns[2]))
        })
    }

    pub(crate) fn scaled(&self, factor: f32) -> Self {
        Self {
            palm: self.palm * factor,
            joints: self.joints.map(|finger| finger.map(|joint| joint * factor)),
            finger_radius: self.finger_radius * factor,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bent() -> Fingers {
        Fingers { spread: [0.2; 5], knuckle: [0.5; 5], ..Fingers::all(0.4) }
    }

    #[test]
    fn the_two_hands_spread_and_oppose_as_mirror_images() {
        let tip = |side, finger, fingers| {
            HandShape::typical(side, 0.18).bones(side, finger, &fingers)[3].position
        };
        for finger in Finger::ALL {
            let [left, right] = Side::BOTH.map(|side| tip(side, finger, bent()));
            assert!(left.abs_diff_eq(right.with_x(-right.x), 1e-6), "{finger:?}");
            let straight = Fingers::default();
            let [rest, spread, lowered] = [
                straight,
                Fingers { spread: [0.3; 5], ..straight },
                Fingers { knuckle: [0.5; 5], ..straight },
            ]
            .map(|fingers| tip(Side::Left, finger, fingers));
            assert!(spread.z > rest.z + 0.01 && lowered.y < rest.y - 0.02, "{finger:?}");
        }
    }

    #[test]
    fn jacobians_predict_small_movements() {
        for (side, finger) in Side::BOTH.into_iter().flat_map(|s| Finger::ALL.map(|f| (s, f))) {
            let (shape, step) = (HandShape::typical(side, 0.18), Vec3::new(0.004, -0.007, 0.003));
            let mut moved = bent();
            moved.spread[finger as usize] += step.x;
            moved.knuckle[finger as usize] += step.y;
            moved.curl[finger as usize] += step.z;
            let predicted = shape.jacobians(side, finger, &bent()).map(|(at, by)| at + by * step);
            for (bone, predicted) in shape.bones(side, finger, &moved).iter().zip(predicted) {
                assert!(bone.position.distance(predicted) < 1e-5, "{side:?} {finger:?}");
            }
        }
    }
}
