//! Recorded motion, and what is done to it: retargeting, cutting and foot locking.

mod clip;
mod cut;
mod plant;
mod retarget;

pub use clip::Clip;
pub use cut::{Cut, Root};
use glam::{Quat, Vec3};
use handfast_ik::{Side, Skeleton};
pub use retarget::Retarget;

/// The points of the sole under the ankle and under the ball of the foot, in the foot's frame.
fn sole(body: &Skeleton, side: Side) -> [Vec3; 2] {
    [side.foot(), side.toes()].map(|joint| body.rest(joint).with_y(0.0) - body.rest(side.foot()))
}

/// The turn about the vertical in a bone's rotation. It is taken from the bone's sideways axis,
/// which pitching leaves alone.
fn heading(rotation: Quat) -> Quat {
    let left = rotation * Vec3::X;
    Quat::from_rotation_y((-left.z).atan2(left.x))
}

/// Goes smoothly from 0 at `from` to 1 at `to`.
fn smoothstep(value: f32, [from, to]: [f32; 2]) -> f32 {
    handfast_ik::smoothstep((value - from) / (to - from))
}
