//! A hand as capsules, for other fingers to lie on.

use glam::{Vec3, Vec4};
use handfast_ik::{Capsule, Finger, Fingers, HandShape, Isometry, Side, Skeleton};

use crate::proximity::Proximity;

/// Four for the palm, one for the wrist, and three for each finger.
const CAPSULES: usize = 20;
const FIRST_FINGER: usize = 5;

/// The shape of one hand. Positions are in the hand bone's frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hand<'a> {
    pub shape: &'a HandShape,
    pub side: Side,
}

impl<'a> Hand<'a> {
    pub fn of(skeleton: &'a Skeleton, side: Side) -> Self {
        Self { shape: skeleton.hand(side), side }
    }

    /// Whether `point` is on the back's side of the hand, and not the palm's.
    pub fn is_on_back(self, point: Vec3) -> bool {
        point.y > self.shape.palm.y + self.depth()
    }

    /// The point halfway between the knuckles of the index and the little finger.
    pub fn knuckles(self) -> Vec3 {
        self.joints(Finger::Index)[0].midpoint(self.joints(Finger::Little)[0])
    }

    /// From the wrist to the tip of the middle finger, in metres.
    pub fn length(self) -> f32 {
        self.joints(Finger::Middle)[3].length()
    }

    /// The length of the middle finger's first bone, in metres.
    pub fn phalanx(self) -> f32 {
        let [knuckle, next, ..] = self.joints(Finger::Middle);
        knuckle.distance(next)
    }

    /// Half the thickness of the palm, in metres.
    pub fn depth(self) -> f32 {
        self.shape.depth()
    }

    pub fn joints(self, finger: Finger) -> [Vec3; 4] {
        self.shape.joints[finger as usize]
    }

    /// The unit vector in the palm's plane at `angle` radians from the fingers towards the thumb.
    pub fn direction(self, angle: f32) -> Vec3 {
        let (sin, cos) = angle.sin_cos();
        Vec3::new(cos * self.side.sign(), 0.0, sin)
    }

    /// The inverse of [`direction`](Self::direction).
    pub fn angle(self, direction: Vec3) -> f32 {
        direction.z.atan2(direction.x * self.side.sign())
    }

    /// The part of each of a finger's bones that is its capsule's axis. The last capsule's round
    /// end is the fingertip, and the first half of a thumb's first bone lies within the palm.
    pub fn spans(self, finger: Finger) -> [[f32; 2]; 3] {
        let [.., last, tip] = self.joints(finger);
        let first = if finger == Finger::Thumb { 0.5 } else { 0.0 };
        let last = (1.0 - self.shape.finger_radius / last.distance(tip)).max(0.3);
        [[first, 1.0], [0.0, 1.0], [0.0, last]]
    }

    /// The three capsules of a posed finger.
    pub fn finger(self, finger: Finger, fingers: &Fingers) -> [Capsule; 3] {
        self.capsules(finger, self.shape.bones(self.side, finger, fingers).map(|it| it.position))
    }

    /// The capsules of a finger whose joints and tip are at these positions.
    pub fn capsules(self, finger: Finger, joints: [Vec3; 4]) -> [Capsule; 3] {
        let spans = self.spans(finger);
        [0, 1, 2].map(|bone| {
            let [start, end] = spans[bone].map(|share| joints[bone].lerp(joints[bone + 1], share));
            Capsule { start, end, radius: self.shape.finger_radius }
        })
    }

    /// The palm, as four capsules that fan out from the wrist to the knuckles, and then the wrist.
    pub fn palm(self) -> [Capsule; FIRST_FINGER] {
        let (radius, middle) = (self.depth(), self.knuckles());
        let [index, little] = [Finger::Index, Finger::Little].map(|it| self.joints(it)[0]);
        // The palm is thicker than a finger, but no wider or longer than the knuckles.
        let inset = (radius - self.shape.finger_radius).max(0.0);
        let [index, little] = [index, little].map(|it| it.move_towards(middle, 0.7 * inset));
        let heel = Vec3::Y * middle.y;
        let metacarpal = |share: f32| {
            let knuckle = index.lerp(little, share).with_y(middle.y);
            let start = heel + 0.2 * middle.with_y(0.0) + 0.65 * (knuckle - middle).with_x(0.0);
            Capsule { start, end: knuckle.move_towards(start, inset), radius }
        };
        let forearm = heel - self.direction(0.0) * 0.3 * self.length();
        let wrist = Capsule { start: heel, end: forearm, radius };
        [metacarpal(0.0), metacarpal(1.0 / 3.0), metacarpal(2.0 / 3.0), metacarpal(1.0), wrist]
    }
}

/// The capsules that fingers are fitted to, in the hand bone's frame: five for the palm and wrist,
/// then three for each [`Finger`], from the hand outwards.
pub fn hand_capsules(shape: &HandShape, side: Side, fingers: &Fingers) -> [Capsule; CAPSULES] {
    let hand = Hand { shape, side };
    let (palm, fingers) = (hand.palm(), Finger::ALL.map(|finger| hand.finger(finger, fingers)));
    std::array::from_fn(|index| {
        index.checked_sub(FIRST_FINGER).map_or_else(|| palm[index], |it| fingers.as_flattened()[it])
    })
}

/// The capsules of a posed hand, laid out so that four are measured at once.
#[derive(Clone, Debug)]
pub(crate) struct HandCapsules([Lanes; CAPSULES / 4]);

#[derive(Clone, Copy, Debug, Default)]
struct Lanes {
    start: [Vec4; 3],
    axis: [Vec4; 3],
    /// One over the square of the axis' length.
    inverse: Vec4,
    radius: Vec4,
}

impl HandCapsules {
    pub fn new(hand: Hand, fingers: &Fingers) -> Self {
        Self::placed(hand, fingers, Isometry::IDENTITY)
    }

    /// In the space in which the hand bone is at `frame`.
    pub fn placed(hand: Hand, fingers: &Fingers, frame: Isometry) -> Self {
        let mut capsules = Self(Default::default());
        capsules.write(0, &hand.palm().map(|it| it.placed(frame)));
        for finger in Finger::ALL {
            capsules.set_finger(finger, &hand.finger(finger, fingers).map(|it| it.placed(frame)));
        }
        capsules
    }

    pub fn set_finger(&mut self, finger: Finger, capsules: &[Capsule; 3]) {
        self.write(FIRST_FINGER + 3 * finger as usize, capsules);
    }

    fn write(&mut self, first: usize, capsules: &[Capsule]) {
        for (index, capsule) in (first..).zip(capsules) {
            let (lanes, lane) = (&mut self.0[index / 4], index % 4);
            let axis = capsule.end - capsule.start;
            for i in 0..3 {
                (lanes.start[i][lane], lanes.axis[i][lane]) = (capsule.start[i], axis[i]);
            }
            lanes.inverse[lane] = axis.length_squared().max(1e-12).recip();
            lanes.radius[lane] = capsule.radius;
        }
    }

    /// Two of the capsules that are nearest to `point`, the nearest first. A finger that lies in a
    /// groove needs both of its sides.
    #[inline]
    pub fn nearest(&self, point: Vec3) -> [Proximity; 2] {
        let [x, y, z] = point.to_array().map(Vec4::splat);
        let (mut least, mut outward) = (Vec4::MAX, [Vec4::ZERO; 3]);
        for Lanes { start, axis, inverse, radius } in &self.0 {
            let (x, y, z) = (x - start[0], y - start[1], z - start[2]);
            let along = (x * axis[0] + y * axis[1] + z * axis[2]) * inverse;
            let along = along.max(Vec4::ZERO).min(Vec4::ONE);
            let (x, y, z) = (x - axis[0] * along, y - axis[1] * along, z - axis[2] * along);
            let distance = (x * x + y * y + z * z).sqrt() - radius;
            let pick = |new, old| Vec4::select(distance.cmplt(least), new, old);
            outward = [pick(x, outward[0]), pick(y, outward[1]), pick(z, outward[2])];
            least = least.min(distance);
        }
        let mut take = || {
            let lane = least.min_position();
            let away = Vec3::new(outward[0][lane], outward[1][lane], outward[2][lane]);
            let distance = std::mem::replace(&mut least[lane], f32::MAX);
            Proximity { distance, normal: away.normalize_or_zero() }
        };
        [take(), take()]
    }
}
