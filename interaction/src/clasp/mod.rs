//! Clasps: how two hands lie against each other, and how their fingers close.
//!
//! Everything here is a pure function of the two hands' shapes and poses, and allocates nothing.
//! The **crossing** of two hands is the angle from the first's fingers to the second's, in the
//! plane of the palms and towards the first's thumb.

mod fit;
mod hand;
mod meeting;
mod wrap;

use std::f32::consts::{PI, TAU};
use std::fmt;

use glam::{Quat, Vec3};
use handfast_ik::{Finger, HandShape, Side};
use serde::{Deserialize, Serialize};

pub(crate) use fit::{clasp_fingers, surface_fingers};
pub use hand::hand_capsules;
pub(crate) use hand::{Hand, HandCapsules};
pub(crate) use meeting::Meeting;

/// The crossing at which a handshake brings the webs of the thumbs together, in radians.
const HANDSHAKE: f32 = -2.1;
/// A handshake moves the palms apart once their widths differ by this many metres, and by at most as much.
const HANDSHAKE_SHIFT: f32 = 0.006;

/// A way for two hands to hold each other. Each fits itself to the sizes of both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Clasp {
    /// Palm to palm, with the webs of the thumbs together. It needs two right or two left hands.
    Handshake,
    /// Palm to palm, with each hand's fingers round an edge of the other, as for walking.
    SideBySide,
    /// A dancer's light hold: the fingers hook over each other, and swivel there in a turn.
    Hook,
    /// Palm to palm, with each finger between two of the other hand's.
    Interlaced,
}

impl Clasp {
    /// Every clasp, in the order of `clasp as usize`. Where two hands ask for different ones, the later wins.
    pub const ALL: [Self; 4] = [Self::Handshake, Self::SideBySide, Self::Hook, Self::Interlaced];

    /// Its name in files, such as `side-by-side`.
    pub const fn name(self) -> &'static str {
        ["handshake", "side-by-side", "hook", "interlaced"][self as usize]
    }

    /// The points that the clasp brings together, each in its own hand bone's frame. The hands
    /// swivel about them.
    pub fn pivots(self, hands: [(&HandShape, Side); 2]) -> [Vec3; 2] {
        self.pivots_of(hands.map(|(shape, side)| Hand { shape, side }))
    }

    pub(crate) fn pivots_of(self, hands: [Hand; 2]) -> [Vec3; 2] {
        [hands, [hands[1], hands[0]]].map(|[hand, other]| {
            let (palm, ahead) = (hand.shape.palm, hand.direction(0.0));
            let knuckles = hand.knuckles().with_y(palm.y);
            match self {
                // A narrower hand moves towards the web of the wider one.
                Self::Handshake => {
                    let width = |it: Hand| it.joints(Finger::Index)[0].z - it.shape.palm.z;
                    let shift =
                        (width(hand) - width(other) - HANDSHAKE_SHIFT).clamp(0.0, HANDSHAKE_SHIFT);
                    palm + hand.direction(0.5 * HANDSHAKE + PI) * shift
                }
                Self::SideBySide => palm,
                Self::Hook => knuckles + ahead * 0.25 * hand.phalanx(),
                // Of two mirror images, one moves towards its thumb and the other away.
                Self::Interlaced => {
                    let way = if hand.side == other.side { 1.0 } else { hand.side.sign() };
                    let aside = Vec3::Z * way * 0.5 * interlace_pitch(hands);
                    knuckles + ahead * 0.5 * hand.phalanx() + aside
                }
            }
        })
    }

    /// The plainest clasp of hands on these two sides.
    pub(crate) fn palm_to_palm([first, second]: [Side; 2]) -> Self {
        if first == second { Self::Handshake } else { Self::SideBySide }
    }

    /// The least and greatest crossing, either way, at which the clasp fits well, in radians.
    pub(crate) fn crossings(self) -> [f32; 2] {
        match self {
            Self::Handshake => [1.6, -HANDSHAKE],
            Self::SideBySide => [1.0, 1.9],
            Self::Hook => [1.1, 2.0],
            Self::Interlaced => [0.0; 2],
        }
    }
}

impl fmt::Display for Clasp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The crossing in radians, given the second hand's rotation in the first's frame.
pub(crate) fn crossing(hands: [Hand; 2], second: Quat) -> f32 {
    hands[0].angle(second * hands[1].direction(0.0))
}

/// The same angle, from -π to π.
pub(crate) fn wrapped(angle: f32) -> f32 {
    angle - TAU * (angle / TAU).round()
}

/// How far apart the axes of neighbouring fingers are when two hands interlace, in metres.
fn interlace_pitch(hands: [Hand; 2]) -> f32 {
    hands[0].shape.finger_radius + hands[1].shape.finger_radius
}
