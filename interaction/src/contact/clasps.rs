//! Settles the clasp of each pair of joined hands, and the points at which it brings them together.
//!
//! The points move smoothly, so that hands flow from one clasp to another.

use glam::{Quat, Vec3};
use handfast_ik::{Side, Spring};

use super::attachment::Attachments;
use crate::Clasp;
use crate::clasp::{self, Hand};
use crate::per_player::PerHand;
use crate::snapshot::HandIndex;
use crate::targets::Targets;

/// How far a hand trails a change of clasp, in seconds.
const FLOW_LAG: f32 = 0.12;
/// Fingers interlace when the hands cross by less than the first, in radians, and until the second.
const LACING: [f32; 2] = [0.3, 0.45];
/// How firmly hands keep to the way that they cross, and how far a handshake leans towards its own,
/// as sines of the crossing.
const HYSTERESIS: f32 = 0.3;
const HANDSHAKE_BIAS: f32 = 0.6;

#[derive(Debug, Default)]
pub(super) struct Clasps(PerHand<Memory>);

#[derive(Clone, Copy, Debug, Default)]
struct Memory {
    joined: Option<Joined>,
    was_interlaced: bool,
    pivot: Spring<Vec3>,
}

/// One hand's part in a clasp. It need not be closed itself.
#[derive(Clone, Copy, Debug)]
pub(super) struct Joined {
    pub other: HandIndex,
    /// What the wrists turn for.
    pub wanted: Clasp,
    /// What they manage.
    pub drawn: Clasp,
}

impl Clasps {
    pub fn step(&mut self, targets: Targets, attachments: &Attachments) {
        let snapshot = targets.snapshot;
        let shape = |it: HandIndex| Hand::of(snapshot.players[it.player].skeleton, it.side);
        self.0.align(snapshot);
        for hand in snapshot.hands() {
            let memory = &mut self.0[hand];
            memory.was_interlaced =
                memory.joined.take().is_some_and(|it| it.drawn == Clasp::Interlaced);
        }
        for hand in snapshot.hands() {
            let Some(own) = attachments.get(hand).filter(|it| it.closed && !it.on_back) else {
                continue;
            };
            let Some(other) = own.hand else { continue };
            let answer = attachments.reciprocal(hand).and_then(|(_, back)| back.clasp);
            let plain = Clasp::palm_to_palm([hand.side, other.side]);
            let wanted =
                own.clasp.max(answer).filter(|&it| it != Clasp::Handshake).unwrap_or(plain);
            let is_laced = || {
                let [first, second] =
                    [hand, other].map(|it| targets.shown.get(it.player)[it.side.hand()].rotation);
                let crossing =
                    clasp::crossing([hand, other].map(shape), first.conjugate() * second);
                crossing.abs() < LACING[usize::from(self.0[hand].was_interlaced)]
            };
            let drawn =
                if wanted != Clasp::Interlaced || is_laced() { wanted } else { Clasp::SideBySide };
            self.0[hand].joined = Some(Joined { other, wanted, drawn });
            self.0[other].joined = Some(Joined { other: hand, wanted, drawn });
        }
        for hand in snapshot.hands() {
            let Memory { joined, pivot, .. } = &mut self.0[hand];
            match *joined {
                Some(Joined { other, drawn, .. }) => {
                    let goal =
                        drawn.pivots_of([hand, other].map(shape))[0] - shape(hand).shape.palm;
                    pivot.follow(goal, FLOW_LAG, snapshot.elapsed);
                }
                None => *pivot = Spring::default(),
            }
        }
    }

    pub fn get(&self, hand: HandIndex) -> Option<Joined> {
        self.0[hand].joined
    }

    pub fn drawn(&self, seat: usize, side: Side) -> Option<Clasp> {
        Some(self.0.at(seat)?[side].joined?.drawn)
    }

    /// From a palm to the point that its clasp joins, in the hand's frame.
    pub fn pivot(&self, hand: HandIndex) -> Vec3 {
        self.0[hand].pivot.value
    }
}

/// The way that two joined hands cross: 1 or -1, about the back of either. The default is undecided.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Crossing(f32);

impl Crossing {
    /// By how many radians hands with these `rotations` must veer, between them, for `clasp` to fit.
    /// Each veers about its own back.
    pub fn veer(&mut self, clasp: Clasp, sides: [Side; 2], rotations: [Quat; 2]) -> f32 {
        let angle = angle(sides, rotations);
        let bias = if clasp == Clasp::Handshake { HANDSHAKE_BIAS * sides[0].sign() } else { 0.1 };
        self.0 = (angle.sin() + bias * (-angle.cos()).max(0.1) + HYSTERESIS * self.0).signum();
        let [least, most] = clasp.crossings();
        clasp::wrapped(angle - self.0 * angle.abs().clamp(least, most))
    }
}

/// From the first hand's fingers to the second's, in radians about the first's back.
pub(super) fn angle(sides: [Side; 2], [first, second]: [Quat; 2]) -> f32 {
    let fingers = first.conjugate() * second * Vec3::X * (sides[0].sign() * sides[1].sign());
    (-fingers.z).atan2(fingers.x)
}
