//! What two hands mean to do, from how they come together.

use glam::Vec3;
use handfast_ik::Isometry;

use super::{Clasp, Hand};

/// How the first of two hands meets the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meeting {
    /// It lies on the other's back.
    Over,
    /// The other lies on its back.
    Under,
    Clasp(Clasp),
}

impl Meeting {
    /// From both `palms` in world space. A hand that `was_over` stays so for longer.
    pub fn of(hands: [Hand; 2], palms: [Isometry; 2], was_over: bool) -> Self {
        if lies_on_back(hands[1], palms, was_over) {
            return Self::Over;
        }
        if lies_on_back(hands[0], [palms[1], palms[0]], false) {
            return Self::Under;
        }
        let [mine, theirs] = [0, 1].map(|it| palms[it].rotation * hands[it].direction(0.0));
        let normals = palms.map(|palm| palm.rotation * Vec3::NEG_Y);
        let (parallel, facing) = (mine.dot(theirs), normals[0].dot(normals[1]) < -0.7);
        // In hand lengths.
        let apart =
            (palms[1].position - palms[0].position) * 2.0 / (hands[0].length() + hands[1].length());
        let by_fingers = apart.dot(mine).min(-apart.dot(theirs)) > 0.25 && apart.length() < 1.0;
        let like = hands[0].side == hands[1].side;
        Self::Clasp(match () {
            // Two mirror images, finger against finger.
            () if facing && !like && parallel > 0.9 && mine.y > 0.0 => Clasp::Interlaced,
            // One hand is held out palm up, and the other's fingers are laid in it.
            () if facing && by_fingers && normals[0].y.abs() > 0.6 => Clasp::Hook,
            () if like && parallel < 0.3 => Clasp::Handshake,
            () => Clasp::SideBySide,
        })
    }
}

/// Whether the first of two `palms` is above the back of the `lower` hand, and faces the same way.
fn lies_on_back(lower: Hand, [upper, palm]: [Isometry; 2], lenient: bool) -> bool {
    let strictness = if lenient { 0.4 } else { 1.0 };
    let (offset, backs) =
        (upper.position - palm.position, [upper, palm].map(|it| it.rotation * Vec3::Y));
    let up = (backs[0] + backs[1]).normalize_or_zero();
    let beside = offset.reject_from_normalized(up).length() - 0.25 * lower.length();
    let least = (1.6 * lower.depth()).max(0.8 * beside);
    offset.dot(up) > least * strictness && backs[0].dot(backs[1]) > 0.7 * strictness
}
