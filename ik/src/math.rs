//! Small geometry that the solvers share. None of it uses trigonometry.

use glam::{Quat, Vec3A};

/// `rotation * vector` for a unit `rotation`, in two thirds of the instructions.
#[inline]
pub(crate) fn rotate(rotation: Quat, vector: Vec3A) -> Vec3A {
    let axis = Vec3A::from_vec4(rotation.into());
    let across = axis.cross(vector + vector);
    vector + across * rotation.w + axis.cross(across)
}

/// The same for a `rotation` of any length, which need not wait for a square root.
#[inline]
pub(crate) fn rotate_loosely(rotation: Quat, vector: Vec3A) -> Vec3A {
    let axis = Vec3A::from_vec4(rotation.into());
    let across = axis.cross(vector);
    vector + (across * rotation.w + axis.cross(across)) * (2.0 / rotation.length_squared())
}

/// The rotation with these orthonormal axes, at a length between 2 and 4.
#[inline(always)]
pub(crate) fn loose_rotation(x: Vec3A, y: Vec3A, z: Vec3A) -> Quat {
    // Each row is the quaternion times one of its own parts, and a large part is chosen.
    match (z.z > 0.0, x.x + y.y > 0.0, x.x > y.y) {
        (false, _, true) => Quat::from_xyzw(1.0 - z.z + x.x - y.y, x.y + y.x, x.z + z.x, y.z - z.y),
        (false, _, false) => {
            Quat::from_xyzw(x.y + y.x, 1.0 - z.z - x.x + y.y, y.z + z.y, z.x - x.z)
        }
        (true, false, _) => Quat::from_xyzw(x.z + z.x, y.z + z.y, 1.0 + z.z - x.x - y.y, x.y - y.x),
        (true, true, _) => Quat::from_xyzw(y.z - z.y, z.x - x.z, x.y - y.x, 1.0 + z.z + x.x + y.y),
    }
}

/// `x.min(most)` in one instruction instead of five, for a `most` that is a number.
#[inline]
pub(crate) fn at_most(x: f32, most: f32) -> f32 {
    if x < most { x } else { most }
}

/// The same for `x.max(least)`.
#[inline]
pub(crate) fn at_least(x: f32, least: f32) -> f32 {
    if x > least { x } else { least }
}

/// The part of `vector` that is perpendicular to `unit`.
#[inline]
pub(crate) fn reject(vector: Vec3A, unit: Vec3A) -> Vec3A {
    vector - unit * vector.dot(unit)
}

/// How to move the free end of a bone that lies `along` a unit vector, so that it gains one unit in
/// the direction `towards`. Turning gains nothing along the bone, so there it is damped.
#[inline]
pub(crate) fn swing_to_gain(towards: Vec3A, along: Vec3A) -> Vec3A {
    let way = reject(towards, along);
    way * (1.05 / (way.length_squared() + 0.05))
}

/// The unit vector perpendicular to `unit` that is nearest to `vector`, or any if there is none.
#[inline]
pub(crate) fn square_to(unit: Vec3A, vector: Vec3A) -> Vec3A {
    let across = reject(vector, unit);
    let squared = across.length_squared();
    if squared > 1e-8 { across / squared.sqrt() } else { unit.any_orthonormal_vector() }
}

/// The same for a vector that is already perpendicular to `unit`, however short it is.
#[inline]
pub(crate) fn unit_across(unit: Vec3A, across: Vec3A) -> Vec3A {
    let squared = across.length_squared();
    if squared > 1e-16 { across / squared.sqrt() } else { unit.any_orthonormal_vector() }
}

/// The direction and length of `vector`. One too short to have a direction gets `fallback`.
#[inline]
pub(crate) fn direction(vector: Vec3A, fallback: Vec3A) -> (Vec3A, f32) {
    let length = vector.length();
    (if length > 1e-5 { vector / length } else { fallback }, length)
}

/// Parallel transport: turns `out`, which is perpendicular to the unit vector `from`, by the shortest arc from there to `to`.
/// The result is scaled by 1 + the arc's cosine, so it fades away where the arc is ambiguous.
#[inline]
pub(crate) fn transport(out: Vec3A, from: Vec3A, to: Vec3A) -> Vec3A {
    out * (1.0 + from.dot(to)) - (from + to) * out.dot(to)
}

/// The shortest rotation from one unit vector to another. It keeps the smallest angles, which
/// `Quat::from_rotation_arc` rounds away.
#[inline]
pub(crate) fn arc(from: Vec3A, to: Vec3A) -> Quat {
    let cosine = from.dot(to);
    if cosine > -0.99999 {
        Quat::from_vec4(from.cross(to).extend(1.0 + cosine)).normalize()
    } else {
        Quat::from_vec4(from.any_orthonormal_vector().extend(0.0))
    }
}

/// The rotation about `vector` by nearly its length in radians.
#[inline]
pub(crate) fn small_turn(vector: Vec3A) -> Quat {
    Quat::from_vec4((vector * 0.5).extend(1.0)).normalize()
}

/// About half of the rotation with these parts. Towards half a turn, which no wrist or neck makes,
/// it unwinds again, so that there is no angle at which it jumps.
#[inline]
pub(crate) fn soft_half(vector: Vec3A, scalar: f32) -> Quat {
    let (squared, cosine) = (vector.length_squared(), scalar * scalar);
    let real = 2.0 * cosine + 0.5 * squared + 1e-6;
    Quat::from_vec4((vector * scalar).extend(real) / (squared * cosine + real * real).sqrt())
}

/// The sine and cosine of an angle, from the tangent of its half.
#[inline]
pub(crate) fn sin_cos(half_tangent: f32) -> (f32, f32) {
    let scale = 2.0 / (1.0 + half_tangent * half_tangent);
    (half_tangent * scale, scale - 1.0)
}

/// Rises smoothly from 0 at 0 to 1 at 1.
#[inline]
pub fn smoothstep(x: f32) -> f32 {
    let x = x.clamp(0.0, 1.0);
    x * x * (3.0 - 2.0 * x)
}

/// Rises smoothly from 0 where `x` is `from` to 1 where it is `to`, which may be the lesser.
#[inline]
pub(crate) fn ramp(x: f32, [from, to]: [f32; 2]) -> f32 {
    smoothstep((x - from) * (to - from).recip())
}

/// The blend factor of exponential smoothing over `elapsed` seconds, with the time constant `lag`.
#[inline]
pub(crate) fn smoothing(elapsed: f32, lag: f32) -> f32 {
    let x = elapsed / lag;
    1.0 - 1.0 / (1.0 + x * (1.0 + 0.5 * x))
}

/// Follows a small `excess`, and approaches `room` for a large one.
#[inline]
pub(crate) fn soft_limit(excess: f32, room: f32) -> f32 {
    excess * room / (excess * excess + room * room + 1e-12).sqrt()
}

/// The horizontal part of `vector`.
#[inline]
pub(crate) fn flat(vector: Vec3A) -> Vec3A {
    vector * Vec3A::new(1.0, 0.0, 1.0)
}

/// The horizontal direction in which something faces, however it is tilted. It is a unit vector
/// for what stands upright, and shrinks to nothing upside down.
#[inline]
pub(crate) fn heading(rotation: Quat) -> Vec3A {
    let [_, y, _, w] = rotation.to_array();
    Vec3A::new(2.0 * y * w, 0.0, w * w - y * y)
}

/// The rotation about Y that faces along the horizontal unit vector `forward`.
#[inline]
pub(crate) fn facing(forward: Vec3A) -> Quat {
    let (y, w) =
        if forward.z > 0.0 { (forward.x, 1.0 + forward.z) } else { (1.0 - forward.z, forward.x) };
    Quat::from_xyzw(0.0, y, 0.0, w).normalize()
}

/// Turns the unit vector `from` towards `to`, by no more than the angle with this half tangent.
/// Both are perpendicular to the unit vector `axis`.
#[inline]
pub(crate) fn turn_towards(from: Vec3A, to: Vec3A, axis: Vec3A, half_tangent: f32) -> Vec3A {
    let (sin, cos) = sin_cos(half_tangent);
    if to.dot(from) >= cos {
        return to;
    }
    let sideways = axis.cross(from);
    from * cos + sideways * sin.copysign(to.dot(sideways))
}
