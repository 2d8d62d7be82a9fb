use glam::{Quat, Vec3A};

use super::tuning::{MAX_WRIST_SPEED, UNWIND_SPEED, WRIST_LIMITS};
use crate::math::{at_most, sin_cos};

/// Stands for half a turn, whose tangent is infinite.
const HALF_TURN: f32 = 1e3;

/// How a hand is turned on its arm. The wrists between two possible ones are possible too, so
/// blending them never takes the way round that an arm cannot.
//
// The tangents of half the angles about X (twist), Z (flexion) and Y (sideways), applied in that
// order from the arm outwards. The last leaves the palm's normal alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wrist(Vec3A);

impl Wrist {
    /// Goes from `self` at 0 to `other` at 1.
    #[inline]
    #[must_use]
    pub fn lerp(self, other: Self, amount: f32) -> Self {
        Self(self.0.lerp(other.0, amount))
    }

    /// From the hand's Y axis in the arm's frame, and the arm's X axis in the hand's frame.
    #[inline]
    pub(crate) fn measure(back: Vec3A, arm: Vec3A) -> Self {
        let level = (back.y * back.y + back.z * back.z).sqrt();
        Self(Vec3A::new(
            half_tangent(back.z, back.y, level),
            half_tangent(arm.z, arm.x, level),
            -back.x / (1.0 + level),
        ))
    }

    /// This wrist, bent sideways to see the arm's X axis along `arm`. Past a quarter turn the bend
    /// fades out, so that it does not jump from one limit to the other.
    #[inline]
    pub(crate) fn with_deviation(self, arm: Vec3A) -> Self {
        let level = (arm.x * arm.x + arm.z * arm.z).sqrt();
        Self(self.0.with_y(arm.z / (level + arm.x.abs()).max(0.2)))
    }

    /// This wrist, turned about the back of the hand by nearly so many `radians`.
    #[inline]
    pub(crate) fn veered(self, radians: f32) -> Self {
        Self(self.0 + Vec3A::Y * (0.5 * radians))
    }

    /// This wrist, twisted and flexed to put the back of the hand along `back`.
    #[inline]
    pub(crate) fn with_back(self, back: Vec3A, last: Self) -> Self {
        let level = (back.y * back.y + back.z * back.z).sqrt();
        // A palm that faces along the arm does so at any twist, so there it keeps its own.
        let keep = 2.0 * (back.x * back.x - 0.75);
        let twist = if keep > 0.0 {
            let (sin, cos) = sin_cos(self.0.x);
            let (y, z) = (back.y + keep * cos, back.z + keep * sin);
            half_tangent(z, y, (y * y + z * z).sqrt())
        } else {
            half_tangent(back.z, back.y, level)
        };
        let twist =
            if twist.abs() > self.0.x.abs() * 1.01 { last.on_same_side(twist) } else { twist };
        Self(Vec3A::new(twist, self.0.y, -back.x / (1.0 + level)))
    }

    /// A `twist` just past half a turn from this wrist's side stays on that side, until the other
    /// way round is much shorter.
    #[inline]
    fn on_same_side(self, twist: f32) -> f32 {
        if twist * self.0.x.clamp(-1.0, 1.0) < -3.0 { HALF_TURN.copysign(self.0.x) } else { twist }
    }

    /// The hand's Y axis in the arm's frame.
    #[inline]
    pub(crate) fn back(self) -> Vec3A {
        let ((sin_twist, cos_twist), (sin, cos)) = (sin_cos(self.0.x), sin_cos(self.0.z));
        Vec3A::new(-sin, cos * cos_twist, cos * sin_twist)
    }

    /// The hand in the arm's frame, not normalised.
    #[inline]
    pub(crate) fn rotation(self) -> Quat {
        let [x, y, z] = self.0.to_array();
        Quat::from_xyzw(x - z * y, y - x * z, z + x * y, 1.0 + x * y * z)
    }

    /// Half of the twist from `posed` to this wrist, not normalised: the forearm's share.
    #[inline]
    pub(crate) fn half_twist_from(self, posed: Self) -> Quat {
        let (sin, cos) = (self.0.x - posed.0.x, 1.0 + self.0.x * posed.0.x);
        Quat::from_xyzw(sin, 0.0, 0.0, cos + (sin * sin + cos * cos).sqrt() + 1e-6)
    }

    /// As far towards `goal` as a wrist gets in `elapsed` seconds, with `extra` from [`Self::change`].
    #[inline]
    pub(crate) fn towards(self, goal: Self, elapsed: f32, extra: Vec3A) -> Self {
        let step = (extra + 0.5 * MAX_WRIST_SPEED * elapsed).min(Vec3A::splat(HALF_TURN));
        let furthest = |from: Vec3A| (from + step) / (1.0 - from * step).max(Vec3A::splat(1e-6));
        Self(goal.0.max(-furthest(-self.0)).min(furthest(self.0)))
    }

    /// How far each angle is from that of `other`, the short way round.
    #[inline]
    pub(crate) fn change(self, other: Self) -> Vec3A {
        (self.0 - other.0).abs() / (1.0 + self.0 * other.0).abs().max(Vec3A::splat(1e-3))
    }
}

/// The twist of a tracked hand in the last frame: as tracked, and as shown.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TrackedTwist(Option<[Wrist; 2]>);

impl TrackedTwist {
    /// Takes a `hand` in the frame of a forearm that lies `along` a unit vector. Returns the forearm's
    /// half of the twist, and the hand, which stops at half a turn and then unwinds the other way.
    #[inline]
    pub fn follow(&mut self, hand: Quat, along: Vec3A, elapsed: f32) -> (Quat, Quat) {
        let twisted = |twist: f32| Wrist(Vec3A::X * twist.clamp(-HALF_TURN, HALF_TURN));
        let tracked = twisted(along.dot(hand.xyz().into()) / (hand.w + 1e-9_f32.copysign(hand.w)));
        let shown = self.0.map_or(tracked, |[last_tracked, last]| {
            last.towards(
                twisted(last.on_same_side(tracked.0.x)),
                elapsed * UNWIND_SPEED / MAX_WRIST_SPEED,
                tracked.change(last_tracked),
            )
        });
        self.0 = Some([tracked, shown]);
        let about_forearm =
            |turn: Quat| Quat::from_vec4((along * turn.x).extend(turn.w)).normalize();
        let forearm = about_forearm(shown.half_twist_from(twisted(0.0)));
        if shown == tracked {
            return (forearm, hand);
        }
        (forearm, about_forearm(shown.rotation() * tracked.rotation().conjugate()) * hand)
    }
}

/// The wrists that one solve may choose from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WristRange {
    least: Vec3A,
    most: Vec3A,
}

impl WristRange {
    /// At a `strictness` of 0 the range takes in the `posed` wrist, however bent. As `stretch`
    /// goes to 1, the hand straightens to add its length to the arm's.
    #[inline]
    pub fn new(posed: Wrist, strictness: f32, stretch: f32, flexibility: f32) -> Self {
        let bend = at_most((1.25 - 1.25 * stretch).max(0.3), flexibility);
        let limits = WRIST_LIMITS * Vec3A::new(1.0, bend, bend);
        Self {
            least: posed.0.min(-limits).lerp(-limits, strictness),
            most: posed.0.max(limits).lerp(limits, strictness),
        }
    }

    #[inline]
    pub fn clamp(&self, wrist: Wrist) -> Wrist {
        Wrist(wrist.0.max(self.least).min(self.most))
    }
}

/// The tangent of half the angle whose sine and cosine are these, both times `radius`.
#[inline]
fn half_tangent(sin: f32, cos: f32, radius: f32) -> f32 {
    let (over, under) = if cos >= 0.0 { (sin, radius + cos) } else { (radius - cos, sin) };
    (over / (under + 1e-12_f32.copysign(under))).clamp(-HALF_TURN, HALF_TURN)
}
