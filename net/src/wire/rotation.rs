//! Rotations as a few small numbers, without trigonometry.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{Quat, Vec3, Vec4};

use super::Corrupt;
use super::bits::{Reader, Writer};

/// Splits a rotation into a twist about one axis, and the swing that follows it.
///
/// Component `axis` is the twist and the other two are the swing. Each is four times the tangent
/// of a quarter of its angle, which is close to radians and at most 4. A hinge that also rolls, as
/// a forearm does, leaves one of them at zero.
pub fn split(rotation: Quat, axis: usize) -> Vec3 {
    let rotation = if rotation.w < 0.0 { -rotation } else { rotation };
    let twist = (Vec3::AXES[axis] * rotation.xyz()).extend(rotation.w);
    let twist = Quat::from_vec4(twist.normalize_or(Vec4::W));
    let swing = rotation * twist.conjugate();
    let mut angles = swing.xyz() * (4.0 / (1.0 + swing.w));
    angles[axis] = twist.xyz()[axis] * 4.0 / (1.0 + twist.w);
    angles
}

/// Undoes [`split`].
#[inline]
pub fn join(angles: Vec3, axis: usize) -> Quat {
    let unscaled = |v: Vec3| Quat::from_vec4((8.0 * v).extend(16.0 - v.length_squared()));
    let twist = angles * Vec3::AXES[axis];
    (unscaled(angles - twist) * unscaled(twist)).normalize()
}

/// Writes any rotation in `2 + 3 * width` bits: its largest component's place, and the other three.
pub fn write_whole(out: &mut Writer, rotation: Quat, width: u32) {
    let parts = Vec4::from(rotation);
    let largest = parts.abs().max_position();
    let half = half_range(width);
    out.bits(largest as u32, 2);
    for index in (0..4).filter(|&index| index != largest) {
        let part = parts[index] * parts[largest].signum() / FRAC_1_SQRT_2;
        out.bits(((part.clamp(-1.0, 1.0) + 1.0) * half).round() as u32, width);
    }
}

/// Undoes [`write_whole`].
pub fn read_whole(input: &mut Reader, width: u32) -> Result<Quat, Corrupt> {
    let largest = input.bits(2)? as usize;
    let mut parts = Vec4::ZERO;
    for index in (0..4).filter(|&index| index != largest) {
        parts[index] = (input.bits(width)? as f32 / half_range(width) - 1.0) * FRAC_1_SQRT_2;
    }
    parts[largest] = (1.0 - parts.length_squared()).max(0.0).sqrt();
    Ok(Quat::from_vec4(parts).normalize())
}

/// One code is left unused, so that zero is exact.
fn half_range(width: u32) -> f32 {
    ((1 << (width - 1)) - 1) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_turns_survive_the_split() {
        let axes = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::ONE.normalize()];
        for (about, axis) in axes.into_iter().flat_map(|about| (0..3).map(move |n| (about, n))) {
            for angle in [0.0, 1.0, -3.0, std::f32::consts::PI, 6.0] {
                let rotation = Quat::from_axis_angle(about, angle);
                assert!(join(split(rotation, axis), axis).dot(rotation).abs() > 0.999_999);
            }
        }
    }
}
