//! The open and closed pose of each finger in each kind of hold, and the fingers that result.

use std::ops::Range;

use glam::{Affine3A, Vec3};
use handfast_ik::{Finger, Fingers, Isometry};

use super::hand::{Hand, HandCapsules};
use super::wrap::{Angles, Closing, STEPS, curled};
use super::{Clasp, crossing, interlace_pitch};
use crate::proximity::Proximity;

// The poses were chosen by eye, from close-ups. Each is open, then closed.

/// A thumb that starts beside its own palm, and closes on whatever lies against that.
const THUMB_FLAT: [Angles; 2] = [Vec3::new(0.85, -0.15, 0.0), Vec3::new(0.7, 0.9, 0.7)];
/// A handshake's thumb starts opposed, beyond the other hand's web, and closes on its back.
const THUMB_OVER: [Angles; 2] = [Vec3::new(1.25, 1.1, 0.0), Vec3::new(0.45, 1.3, 0.6)];
/// A thumb that makes way for fingers that come through its web, and closes on their backs.
const THUMB_ASIDE: [Angles; 2] = [Vec3::new(1.45, 1.1, 0.0), Vec3::new(0.7, 1.3, 0.8)];
/// The bends of a finger's first two joints.
const WRAPPED: [[f32; 2]; 2] = [[-0.1, 0.0], [1.3, 1.6]];
const LACED: [[f32; 2]; 2] = [[-0.1, 0.0], [0.9, 1.75]];

/// The crossings, in radians, at which the thumbs of a handshake pass each other...
const WEBS_MEET: Range<f32> = -2.75..-1.4;
/// ...and at which the other hand's fingers come through the web: palm to palm, and in a hook.
const THROUGH_WEB: [Range<f32>; 2] = [0.5..1.4, 0.5..2.7];

/// How a clasp is attempted. The next way is tried only if the last left a flaw.
#[derive(Clone, Copy)]
struct Attempt {
    /// For each hand, in place of the poses that suit the clasp.
    thumbs: [Option<[Angles; 2]>; 2],
    /// Into how many parts each step is split.
    parts: u8,
}

const ATTEMPTS: [Attempt; 7] = [
    Attempt { thumbs: [None, None], parts: 1 },
    Attempt { thumbs: [None, None], parts: 2 },
    Attempt { thumbs: [None, None], parts: 3 },
    Attempt { thumbs: [Some(THUMB_OVER), None], parts: 1 },
    Attempt { thumbs: [None, Some(THUMB_OVER)], parts: 1 },
    Attempt { thumbs: [Some(THUMB_FLAT); 2], parts: 2 },
    Attempt { thumbs: [Some(THUMB_FLAT); 2], parts: 3 },
];

/// The fingers of two hands in a clasp. `second` is the second hand's bone in the first's frame.
/// A hand that is not closed keeps the fingers given in `open`, as far as the other lets it.
/// Unless `thorough`, the first attempt is taken as it is.
pub(crate) fn clasp_fingers(
    clasp: Clasp,
    hands: [Hand; 2],
    second: Isometry,
    open: [Option<Fingers>; 2],
    thorough: bool,
) -> [Fingers; 2] {
    let mut best = ([Fingers::default(); 2], f32::INFINITY);
    for attempt in ATTEMPTS {
        let mut pair = Pair::new(clasp, hands, second, open, attempt);
        pair.close(attempt.parts);
        let flaw = if thorough { pair.flaw() } else { 0.0 };
        if flaw < best.1 {
            best = (pair.fingers.each_ref().map(|hand| pose(hand)), flaw);
        }
        if flaw == 0.0 {
            break;
        }
    }
    best.0
}

/// Two hands that close on each other.
struct Pair<'a> {
    fingers: [[Closing<'a>; 5]; 2],
    obstacles: Obstacles,
}

struct Obstacles {
    capsules: [HandCapsules; 2],
    /// From each hand's frame to the other's.
    to_other: [Affine3A; 2],
}

impl Obstacles {
    /// The surface that the hand at `index` closes on, in that hand's frame.
    fn facing(&self, index: usize) -> impl Fn(Vec3) -> [Proximity; 2] {
        move |point| {
            let point = self.to_other[index].transform_point3(point);
            self.capsules[1 - index].nearest(point).map(|Proximity { distance, normal }| {
                Proximity { distance, normal: self.to_other[1 - index].transform_vector3(normal) }
            })
        }
    }
}

impl<'a> Pair<'a> {
    fn new(
        clasp: Clasp,
        hands: [Hand<'a>; 2],
        second: Isometry,
        open: [Option<Fingers>; 2],
        attempt: Attempt,
    ) -> Self {
        let to_other = [second.inverse(), second];
        let mut fingers = [0, 1].map(|index| {
            let (hand, other) = (hands[index], hands[1 - index]);
            let crossing = crossing([hand, other], to_other[1 - index].rotation);
            Finger::ALL.map(|finger| {
                let poses = match (open[index], finger, clasp) {
                    (Some(own), ..) => resting(hand, finger, &own),
                    (_, Finger::Thumb, _) if open != [None; 2] => THUMB_FLAT,
                    (_, Finger::Thumb, _) => (attempt.thumbs[index]).unwrap_or(thumb(
                        clasp,
                        hand.side == other.side,
                        crossing,
                    )),
                    (.., Clasp::Interlaced) => bent(fanned(hand, other, finger), LACED),
                    _ => bent(0.0, WRAPPED),
                };
                Closing::new(hand, finger, poses, open[index].is_none())
            })
        });
        let mut obstacles = Obstacles {
            capsules: [0, 1].map(|index| HandCapsules::new(hands[index], &pose(&fingers[index]))),
            to_other: to_other
                .map(|it| Affine3A::from_rotation_translation(it.rotation, it.position)),
        };
        // A thumb that has no room for its usual start lies flat.
        for index in [0, 1].into_iter().filter(|&index| open[index].is_none()) {
            let thumb = &mut fingers[index][Finger::Thumb as usize];
            if thumb.is_blocked(obstacles.facing(index)) {
                *thumb = Closing::new(hands[index], Finger::Thumb, THUMB_FLAT, true);
                obstacles.capsules[index].set_finger(Finger::Thumb, &thumb.capsules());
            }
        }
        Self { fingers, obstacles }
    }

    /// The fingers take turns, so that those of the two hands meet halfway.
    fn close(&mut self, parts: u8) {
        for step in
            STEPS.into_iter().flat_map(|step| (0..parts).map(move |_| step / f32::from(parts)))
        {
            for (finger, index) in Finger::ALL.into_iter().flat_map(|it| [(it, 0), (it, 1)]) {
                let closing = &mut self.fingers[index][finger as usize];
                if closing.step(step, self.obstacles.facing(index)) {
                    self.obstacles.capsules[index].set_finger(finger, &closing.capsules());
                }
            }
        }
    }

    /// By how many metres the worst finger sinks in too far, or a thumb or a second finger of one
    /// hand stays too far off.
    fn flaw(&self) -> f32 {
        let flaws = [0, 1].map(|index| {
            let flaws =
                self.fingers[index].each_ref().map(|it| it.flaws(self.obstacles.facing(index)));
            let [thumb, fingers @ ..] = flaws.map(|[_, miss]| miss);
            let [_, second] = fingers.into_iter().fold([0.0_f32; 2], |[worst, second], miss| {
                [worst.max(miss), second.max(worst.min(miss))]
            });
            flaws.iter().fold(thumb.max(second), |worst, [sink, _]| worst.max(*sink))
        });
        flaws[0].max(flaws[1])
    }
}

/// The fingers of a hand on a `surface`, which takes a point of the hand's frame. They wrap it, or
/// with `open` fingers only keep out of it.
pub(crate) fn surface_fingers<const N: usize>(
    hand: Hand,
    open: Option<Fingers>,
    surface: impl Fn(Vec3) -> [Proximity; N],
) -> Fingers {
    pose(&Finger::ALL.map(|finger| {
        let poses = match (open, finger) {
            (Some(own), _) => resting(hand, finger, &own),
            (None, Finger::Thumb) => THUMB_FLAT,
            (None, _) => bent(0.0, WRAPPED),
        };
        let mut closing = Closing::new(hand, finger, poses, open.is_none());
        for step in STEPS {
            closing.step(step, &surface);
        }
        closing
    }))
}

fn pose(closing: &[Closing]) -> Fingers {
    let mut fingers = Fingers::default();
    closing.iter().for_each(|finger| finger.write(&mut fingers));
    fingers
}

fn thumb(clasp: Clasp, same_sides: bool, crossing: f32) -> [Angles; 2] {
    match clasp {
        Clasp::Interlaced => THUMB_FLAT,
        Clasp::Hook if THROUGH_WEB[1].contains(&crossing) => THUMB_ASIDE,
        Clasp::Hook => THUMB_FLAT,
        _ if same_sides && WEBS_MEET.contains(&crossing) => THUMB_OVER,
        _ if !same_sides && THROUGH_WEB[0].contains(&crossing) => THUMB_ASIDE,
        _ => THUMB_FLAT,
    }
}

fn bent(direction: f32, bends: [[f32; 2]; 2]) -> [Angles; 2] {
    bends.map(|[first, second]| Vec3::new(direction, first, second))
}

/// From flat to the player's `own` curl.
fn resting(hand: Hand, finger: Finger, own: &Fingers) -> [Angles; 2] {
    let own = curled(hand, finger, own.curl[finger as usize]);
    [Vec3::new(own.x, -0.1, 0.0), own]
}

/// The direction in which a finger leaves room for one of the `other` hand's on either side.
fn fanned(hand: Hand, other: Hand, finger: Finger) -> f32 {
    let place = 2.5 - finger as usize as f32;
    let across = hand.knuckles().z + 2.0 * place * interlace_pitch([hand, other]);
    (across - hand.joints(finger)[0].z).atan2(hand.phalanx()).clamp(-0.65, 0.65)
}
