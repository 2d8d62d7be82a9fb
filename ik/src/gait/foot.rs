//! One stepping foot. It is either planted, and does not move, or swings towards its landing.

use glam::{Quat, Vec3A};

use super::tuning::*;
use super::{Stance, Walker};
use crate::Side;
use crate::isometry::IsometryA;
use crate::limb::FootTarget;
use crate::math::{direction, facing, flat, ramp, sin_cos, smoothing, smoothstep, turn_towards};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Foot {
    /// Under the ankle, at height 0, and the way that the toes point.
    pub spot: Vec3A,
    pub forward: Vec3A,
    pub swing: Option<Swing>,
    /// The hip's last height over a standing ankle.
    height: Option<f32>,
    /// From 0 to 1, how fast that has been changing.
    bounce: f32,
    /// How far the heel is up, and how far it stays up while the foot is planted, in metres.
    rise: f32,
    tiptoe: f32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Swing {
    /// From 0 as the foot lifts to 1 as it lands.
    pub done: f32,
    /// How high the heel was at lift-off, and how much the swing adds, in metres.
    from: f32,
    lift: f32,
}

impl Swing {
    /// It is highest early, as the heel comes up, and starts and ends gently.
    fn height(self) -> f32 {
        let Self { done, from, lift } = self;
        from * ramp(done, [0.8, 0.0]) + lift * 28.9 * done.powi(2) * (1.0 - done).powi(3)
    }
}

impl Foot {
    pub fn planted(spot: Vec3A, forward: Vec3A) -> Self {
        Self { spot, forward, ..Self::default() }
    }

    /// Starts a swing that is already `done` this far, and that rises to about `lift` metres.
    pub fn lift_off(&mut self, done: f32, lift: f32) {
        let lift = (lift - 0.5 * self.rise).max(0.5 * lift);
        self.swing = Some(Swing { done, from: self.rise, lift });
    }

    /// Takes a swing on until it is `done` this far, towards a `landing` that may have moved.
    pub fn swing_to(&mut self, done: f32, landing: Vec3A, toes: Vec3A) {
        let Some(swing) = self.swing else { return };
        let share = 1.0 - (1.0 - smoothstep(done)) / (1.0 - smoothstep(swing.done)).max(1e-6);
        self.spot = self.spot.lerp(landing, share);
        self.forward = direction(self.forward.lerp(toes, share), toes).0;
        self.swing = (done < 1.0).then_some(Swing { done, ..swing });
    }

    /// The ankle, within reach of its hip.
    pub fn target(&mut self, walker: &Walker, stance: &Stance, side: Side) -> FootTarget {
        let hip = stance.hips[side];
        let standing = walker.floor + walker.skeleton.rest(side.foot()).y;
        let height = hip.y - standing;
        let reach = self.reach(walker, side, hip, height);

        let away = self.slide(walker, stance, side, hip, height, reach);
        let swung = self.swing.map_or(0.0, Swing::height);
        let pulled = height - other_side(reach, away.length());
        self.rise = swung.max(pulled).max(self.tiptoe(walker, height));

        // The foot rolls over its ball, but not when it reaches forwards.
        let toes = walker.skeleton.offset(side.toes()).z.max(0.05 * reach);
        let behind = ramp(away.dot(self.forward) / reach, [0.25, -0.05]);
        let half_pitch = (0.5 * self.rise / toes).min(MAX_FOOT_PITCH) * behind;
        let rolled = self.forward * (toes * (1.0 - sin_cos(half_pitch).1));
        let ankle = IsometryA {
            position: (self.spot + rolled).with_y(standing + self.rise),
            rotation: facing(self.forward) * Quat::from_xyzw(half_pitch, 0.0, 0.0, 1.0).normalize(),
        };
        FootTarget { ankle, slack: stance.lying }
    }

    /// Moves a foot that cannot stay put under a `hip` at this `height`: one that is off the
    /// ground, in the way, out of `reach` or twisted. Returns where it then is from under the hip.
    fn slide(
        &mut self,
        walker: &Walker,
        stance: &Stance,
        side: Side,
        hip: Vec3A,
        height: f32,
        reach: f32,
    ) -> Vec3A {
        let airborne = ramp(height / walker.leg, AIRBORNE);
        self.spot += walker.velocity * (walker.elapsed * airborne);
        let crowded = ramp((self.spot - hip).with_y(height).length() / walker.leg, CROWDED);
        let loose =
            airborne * smoothing(walker.elapsed, 0.25) + crowded * smoothing(walker.elapsed, 0.08);
        self.spot = self.spot.lerp(stance.spots[side], loose);
        let longest = (MAX_STRIDE * reach).max(other_side(reach, height));
        let away = flat(self.spot - hip).clamp_length_max(longest);
        self.spot = flat(hip) + away;
        self.forward = turn_towards(stance.toes[side], self.forward, Vec3A::Y, MAX_FOOT_TURN);
        away
    }

    /// How far the heel stays up under a hip at this `height`. In a walk it comes down only
    /// between steps, or it would pump with each bob of the head.
    fn tiptoe(&mut self, walker: &Walker, height: f32) -> f32 {
        let walking = ramp(walker.velocity.length() / walker.leg, TIPTOE_SPEEDS);
        let needed =
            (height - WALKING_HEIGHT * walker.leg).clamp(0.0, MAX_TIPTOE * walker.leg) * walking;
        let relaxing = if self.swing.is_some() { 1.0 - 0.9 * walking } else { 1.0 - walking };
        self.tiptoe = needed.max(self.tiptoe * (1.0 - relaxing * smoothing(walker.elapsed, 0.15)));
        self.tiptoe
    }

    /// How many metres the leg may span. A straight knee snaps when it bends, so legs stay soft in
    /// a jump, and as they trail.
    fn reach(&mut self, walker: &Walker, side: Side, hip: Vec3A, height: f32) -> f32 {
        let length = walker.skeleton.leg_length(side);
        let climb = self.height.replace(height).map_or(0.0, |last| (height - last).abs());
        let bounce = ramp(climb / (walker.elapsed * length.sqrt()).max(1e-6), BOUNCE_SPEEDS);
        let lag = if bounce > self.bounce { 0.02 } else { 0.5 };
        self.bounce += (bounce - self.bounce) * smoothing(walker.elapsed, lag);
        let trailing = ramp((hip - self.spot).dot(self.forward) / length, TRAILING);
        length * (EXTENSION - (JUMP_BEND * self.bounce).max(PUSH_OFF_BEND * trailing))
    }
}

/// Of a right triangle.
fn other_side(hypotenuse: f32, side: f32) -> f32 {
    (hypotenuse * hypotenuse - side * side).max(0.0).sqrt()
}
