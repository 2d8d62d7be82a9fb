//! The back between the hips and the head.

use glam::{Quat, Vec3A, Vec4};

use crate::body::tuning::*;
use crate::body::{Context, Lock};
use crate::isometry::IsometryA;
use crate::math::{arc, direction, reject, small_turn};
use crate::{Bone, Pose, Role};

const BONES: [Bone; 4] = [Bone::Spine, Bone::Chest, Bone::UpperChest, Bone::Neck];

/// Poses the bones from the hips to the head.
pub(crate) fn solve(cx: &Context, hips: IsometryA, lock: Lock, pose: &mut Pose) {
    let Context { skeleton, head, .. } = *cx;
    let waist = hips.place(skeleton.offset(Bone::Spine));
    let offsets = [1, 2, 3, 4].map(|up| skeleton.offset(Bone::ALL[Bone::Spine as usize + up]));
    let offsets = offsets.map(Vec3A::from);
    let (aim, distance) = direction(head.position - waist, hips.rotation * Vec3A::Y);
    let mut rotations = natural(cx, hips.rotation, aim);
    if cx.inputs[Role::Chest].weight > 0.0 {
        through_chest(cx, waist, offsets, &mut rotations);
    }

    let lengths = Vec4::from(BONES.map(|bone| skeleton.length(bone)));
    let spans: [Vec3A; 4] = std::array::from_fn(|i| rotations[i] * offsets[i]);
    let (chord, relaxed) = direction(spans.iter().sum(), aim);
    let wanted = relaxed - shortening(relaxed, distance, lock) * cx.inputs[Role::Hips].weight;
    let along =
        std::array::from_fn(|i| if lengths[i] > 1e-6 { spans[i] / lengths[i] } else { chord });
    let front = reject(rotations[1] * Vec3A::Z, chord);
    let bent = bend(along, lengths, chord, front, wanted, relaxed);

    let swing = arc(chord, aim);
    let mut joints = [waist; 5];
    for i in 0..4 {
        rotations[i] = (swing * arc(along[i], bent[i]) * rotations[i]).normalize();
        joints[i + 1] = joints[i] + rotations[i] * offsets[i];
    }
    let hips_locked = if lock == Lock::Hips { cx.inputs[Role::Hips].weight } else { 0.0 };
    let shift = (head.position - joints[4]) * (1.0 - hips_locked);
    pose[Bone::Hips] = IsometryA { position: hips.position + shift, ..hips }.into();
    for (i, bone) in BONES.into_iter().enumerate() {
        pose[bone] = IsometryA { position: joints[i] + shift, rotation: rotations[i] }.into();
    }
    pose[Bone::Head] = IsometryA { position: joints[4] + shift, ..head }.into();
}

/// How many metres a back that spans `relaxed` gives up, to come nearer to spanning `distance`.
fn shortening(relaxed: f32, distance: f32, lock: Lock) -> f32 {
    let most = if lock == Lock::Both { MAX_SHORTENING } else { EASY_SHORTENING };
    let excess = (relaxed - distance).min(most * relaxed);
    // A straight back buckles at the first push, so the hips take up a little of that.
    excess * excess.abs() / (excess.abs() + CUSHION * relaxed + 1e-9)
}

/// How the back's bones would be turned if its length did not matter.
fn natural(cx: &Context, hips: Quat, aim: Vec3A) -> [Quat; 4] {
    let rest = cx.skeleton.rest(Bone::Head) - cx.skeleton.rest(Bone::Spine);
    let straight = arc(hips * direction(rest.into(), Vec3A::Y).0, aim) * hips;
    let chest = cx.inputs[Role::Chest];
    let mut trunk = hips.lerp(straight, 1.0 + CURL);
    if chest.weight > 0.0 {
        trunk = trunk.lerp(chest.pose.rotation, chest.weight);
    }

    let inward = trunk.conjugate();
    let [left, right] = cx.hands;
    let (apart, middle) = (inward * (left - right) * cx.hand_weight, inward * (left + right) * 0.5);
    let gaze = inward * cx.head.rotation;
    // Like a sine, this falls back to nothing for a head turned right round, and so never flips.
    let look = Vec3A::from(gaze.xyz()) * (2.0 * gaze.w);
    let turn = Vec3A::new(
        look.x * BOW_BY_HEAD,
        look.y * TWIST_BY_HEAD + middle.x * TWIST_BY_SWEEP - apart.z * TWIST_BY_REACH,
        apart.y * ROLL_BY_HANDS,
    );
    let shoulders = trunk * small_turn(turn * (1.0 - chest.weight * (1.0 - ABOVE_TRACKED_CHEST)));
    [
        hips.lerp(shoulders, WAIST_SHARE),
        hips.lerp(shoulders, RIB_SHARE + (1.0 - RIB_SHARE) * chest.weight),
        shoulders,
        cx.neck_rotation(shoulders),
    ]
}

/// Turns the waist towards where the chest's tracker is, and then the neck towards the head.
fn through_chest(cx: &Context, waist: Vec3A, offsets: [Vec3A; 4], rotations: &mut [Quat; 4]) {
    let chest = &cx.inputs[Role::Chest];
    let aimed = |rotation: Quat, offset: Vec3A, wanted: Vec3A, share: f32| {
        let span = rotation * offset;
        let turn = span.cross(wanted) / (span.length() * wanted.length()).max(1e-6);
        small_turn(turn.clamp_length_max(MAX_AIM) * (share * chest.weight)) * rotation
    };
    rotations[0] = aimed(rotations[0], offsets[0], chest.pose.position - waist, 1.0);
    let neck = waist + (0..3).map(|i| rotations[i] * offsets[i]).sum::<Vec3A>();
    rotations[3] = aimed(rotations[3], offsets[3], cx.head.position - neck, NECK_AIM);
}

/// New directions for bones that lie `along` these, so that they span `wanted` metres of their
/// `chord` in place of `relaxed`.
///
/// The bones' departures from the chord cancel out, and still do when all are scaled alike. So one
/// number deepens or flattens the curve that the back already has, whatever its shape.
fn bend(
    along: [Vec3A; 4],
    lengths: Vec4,
    chord: Vec3A,
    front: Vec3A,
    wanted: f32,
    relaxed: f32,
) -> [Vec3A; 4] {
    let total = lengths.element_sum().max(1e-6);
    let slump = Vec4::from(SLUMP);
    let slump =
        (slump - slump.dot(lengths) / total) * ((relaxed - wanted).max(0.0) / total * 12.0).sqrt();
    let across: [Vec3A; 4] = std::array::from_fn(|i| reject(along[i], chord) + front * slump[i]);
    let squares = Vec4::from(across.map(Vec3A::length_squared));

    // Newton's method on the square of the scale, in which the span is nearly linear.
    let most = 0.9 / squares.max_element().max(1e-6);
    let cosines = |scale: f32| Vec4::from((1.0 - squares * scale).to_array().map(f32::sqrt));
    let mut scale =
        (2.0 * (total - wanted) / lengths.dot(squares).max(1e-9)).max(FLATTEST).min(most);
    for _ in 0..2 {
        let cosines = cosines(scale);
        let slope = 0.5 * lengths.dot(squares / cosines);
        scale = (scale + (lengths.dot(cosines) - wanted) / slope.max(1e-9)).max(FLATTEST).min(most);
    }
    let (cosines, scale) = (cosines(scale), scale.sqrt());
    std::array::from_fn(|i| chord * cosines[i] + across[i] * scale)
}
