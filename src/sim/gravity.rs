//! Just enough physics to throw and drop things: gravity, and a floor at a height of 0.

use arrayvec::ArrayVec;
use glam::{BVec3, Mat3, Quat, Vec3};
use handfast_ik::Isometry;
use handfast_interaction::{Geometry, Motion, ObjectView, Surface};

use super::FRAME_RATE;

/// In metres a second squared.
pub(crate) const GRAVITY: f32 = 9.81;
/// The share of its speed with which a thing comes back up, if it lands faster than 1 m/s.
const BOUNCE: f32 = 0.3;
const FRICTION: f32 = 0.7;
/// How fast rolling dies away, per second.
const ROLLING_DRAG: f32 = 8.0;
/// On the floor and slower than this, in metres and in radians a second, a thing is at rest.
const REST: [f32; 2] = [0.01, 0.04];
/// What was let go under the floor comes up this fast, in metres a second.
const SURFACING: f32 = 1.0;
const PASSES: usize = 12;

/// The motion of `object` after `seconds` of falling, bouncing and rolling, for
/// [`set_motion`](handfast_interaction::Objects::set_motion). `None` if it lies still, has no
/// [`physics`](handfast_interaction::Object::physics), or is not this peer's to move.
pub fn fall(object: ObjectView, seconds: f32) -> Option<Motion> {
    let before = object.simulated().filter(|_| object.object().physics && seconds > 0.0)?;
    let solid = Solid::new(object.object().shape.geometry(), object.scale());
    let seconds = seconds.min(1.0);
    let steps = (seconds * FRAME_RATE as f32).round().max(1.0);
    let after = (0..steps as u32).fold(before, |motion, _| solid.step(motion, seconds / steps));
    (after != before).then_some(after)
}

/// A box with rounded edges, which is near enough to any shape. Its mass is 1.
struct Solid {
    half: Vec3,
    rounding: f32,
}

/// A corner that may touch the floor within a step.
struct Foot {
    /// From the centre.
    arm: Vec3,
    /// The upward speed that it must at least have.
    least_speed: f32,
    /// What the floor has given it so far.
    impulse: Vec3,
}

impl Solid {
    fn new(geometry: &Geometry, scale: f32) -> Self {
        let (half, rounding) = match *geometry {
            Geometry::Capsule { radius, length } => (Vec3::Y * 0.5 * length, radius),
            Geometry::Cuboid { size } => (0.5 * size, 0.0),
            Geometry::Plane { size } => (0.5 * Vec3::new(size.x, 0.0, size.y), 0.0),
            _ => (Vec3::ZERO, geometry.bounding_radius()),
        };
        Self { half: half * scale, rounding: rounding * scale }
    }

    fn step(&self, before: Motion, seconds: f32) -> Motion {
        let mut motion = before;
        motion.velocity.y -= GRAVITY * seconds;
        let (mut feet, depth) = self.feet(&motion, seconds);
        if self.land(&mut motion, &mut feet) {
            motion.spin *= (-ROLLING_DRAG * seconds).exp();
            if motion.velocity.length() < REST[0] && motion.spin.length() < REST[1] && depth < 1e-3
            {
                return Motion::at(before.pose);
            }
        }
        let shift = motion.velocity * seconds + Vec3::Y * depth.min(SURFACING * seconds);
        let rotation = Quat::from_scaled_axis(motion.spin * seconds) * motion.pose.rotation;
        motion.pose = Isometry::new(motion.pose.position + shift, rotation.normalize());
        motion
    }

    /// The corners, and how far the lowest is under the floor.
    fn feet(&self, motion: &Motion, seconds: f32) -> (ArrayVec<Foot, 8>, f32) {
        let (mut feet, mut depth) = (ArrayVec::new(), 0.0_f32);
        for bits in 0..8 {
            let corner = BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0);
            let arm = motion.pose.rotation * Vec3::select(corner, self.half, -self.half)
                - Vec3::Y * self.rounding;
            let height = motion.pose.position.y + arm.y;
            let speed = (motion.velocity + motion.spin.cross(arm)).y;
            let strikes = speed < -1.0 && height + speed * seconds < 0.0;
            let least_speed = if strikes { -BOUNCE * speed } else { -height.max(0.0) / seconds };
            feet.push(Foot { arm, least_speed, impulse: Vec3::ZERO });
            depth = depth.max(-height);
        }
        (feet, depth)
    }

    /// Lets the floor push and rub each foot in turn. Says whether it touched any.
    fn land(&self, motion: &mut Motion, feet: &mut [Foot]) -> bool {
        let squares = (self.half + self.rounding).powf(2.0);
        let inertia = (Vec3::splat(squares.element_sum()) - squares) / 3.0;
        let axes = Mat3::from_quat(motion.pose.rotation);
        let yielding = axes * Mat3::from_diagonal(inertia.recip()) * axes.transpose();
        for _ in 0..PASSES {
            for foot in feet.iter_mut() {
                for axis in [1, 0, 2] {
                    let along = Vec3::AXES[axis];
                    let lever = foot.arm.cross(along);
                    let speed = motion.velocity[axis] + motion.spin.dot(lever);
                    let grip = FRICTION * foot.impulse.y;
                    let (wanted, least, most) = if axis == 1 {
                        (foot.least_speed, 0.0, f32::MAX)
                    } else {
                        (0.0, -grip, grip)
                    };
                    let lacking = (wanted - speed) / (1.0 + lever.dot(yielding * lever));
                    let total = (foot.impulse[axis] + lacking).max(least).min(most);
                    let push = total - std::mem::replace(&mut foot.impulse[axis], total);
                    motion.velocity += along * push;
                    motion.spin += yielding * lever * push;
                }
            }
        }
        feet.iter().any(|foot| foot.impulse.y > 0.0)
    }
}

#[cfg(test)]
mod tests {
    use handfast_interaction::Shape;

    use super::*;

    #[test]
    fn whatever_is_thrown_comes_to_lie_on_the_floor() {
        let shapes = [
            Shape::sphere(0.1),
            Shape::capsule(0.02, 0.5),
            Shape::cuboid(Vec3::new(0.3, 0.2, 0.2)),
            Shape::cuboid(Vec3::new(0.3, 0.04, 2.0)),
            Shape::plane(glam::Vec2::ONE),
        ];
        let mut random = fastrand::Rng::with_seed(5);
        let mut vector = || Vec3::from([(); 3].map(|()| 8.0 * random.f32() - 4.0));
        for shape in shapes.iter().flatten().cycle().take(100) {
            let solid = Solid::new(shape.geometry(), 1.0);
            let pose = Isometry::new(Vec3::Y * 1.5, Quat::from_scaled_axis(vector()));
            let thrown = Motion { pose, velocity: vector(), spin: vector() };
            let lying = (0..900).fold(thrown, |motion, _| solid.step(motion, 1.0 / 90.0));
            assert_eq!(lying, Motion::at(lying.pose), "{shape:?}");
            let (feet, depth) = solid.feet(&lying, 1.0);
            let down = feet.iter().filter(|foot| foot.least_speed > -0.002).count();
            assert!(depth < 0.002 && down >= 4, "{shape:?} at {lying:?}");
        }
    }
}
