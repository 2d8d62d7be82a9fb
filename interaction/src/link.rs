//! A link is a hold as this screen works it out: where on the target, and how strongly.

use glam::Vec3;
use handfast_ik::{ArmMemory, Isometry, Side, Spring};

use crate::body::{Bodies, HandIndex};
use crate::fade::{BLEND, Fade};
use crate::meeting::Meeting;
use crate::scene::{Scene, side_of_hand};
use crate::{Hold, Interaction, Magnet, Target};

/// How far the spot trails a hand that moves over its target, in seconds.
/// The nearest point of a
/// surface jumps when the hand passes through the middle.
const GLIDE_LAG: f32 = 0.04;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub target: Target,
    /// The target, if it is a hand.
    pub hand: Option<HandIndex>,
    /// The palm in the target's frame.
    pub spot: Isometry,
    pub closed: bool,
    /// Seconds since the link began.
    age: f32,
    /// Whether it began by closing on a hand that was holding it already.
    answers: bool,
    /// If the target is a hand, and the two hold each other.
    pub meeting: Option<Meeting>,
    /// Whether the hand that is the target is closed, if it has a link back.
    answered: Option<bool>,
    glide: Spring<Vec3>,
    nearness: Spring<f32>,
}

impl Link {
    /// The share of the way to the spot that the hand goes.
    pub fn weight(&self) -> f32 {
        if self.closed { 1.0 } else { self.nearness.value.clamp(0.0, 1.0) }
    }

    /// While the hand is joining one that already held it: how far along it is, from 0 to 1.
    pub fn answering(&self) -> Option<f32> {
        (self.answers && self.age < BLEND).then(|| ease(self.age / BLEND))
    }

    /// The link for a hand's hold in this frame, and whether it carries on the hand's last one.
    fn next(scene: Scene, at: HandIndex, elapsed: f32) -> Option<(Self, bool)> {
        let (hold, last) = (scene.bodies[at].hold, scene.bodies[at].link);
        let target = hold.target()?;
        let hand = match target {
            Target::Body(player, bone) => (scene.bodies.position(player).zip(side_of_hand(bone)))
                .map(|(body, side)| HandIndex { body, side }),
            Target::Object(_) => None,
        };
        let closed = hold.held().is_some();
        let last = last.filter(|last| (last.target, last.closed) == (target, closed));
        let palm = scene.bodies.all[at.body].base_palm(at.side);
        let (wanted, nearness) = wanted(scene, hold, hand, palm, at.side)?;
        // Both hands then travel together, and a fade of one would part them.
        let answers = closed
            && scene.bodies[at].link.is_none_or(|open| open.target == target)
            && hand
                .and_then(|hand| scene.bodies[hand].link)
                .is_some_and(|back| back.closed && back.hand == Some(at) && back.age >= BLEND);
        let mut link = last.unwrap_or(Self {
            target,
            hand,
            spot: wanted,
            closed,
            age: 0.0,
            answers,
            meeting: None,
            answered: None,
            glide: Spring::at(wanted.position),
            nearness: Spring::at(nearness),
        });
        link.hand = hand;
        link.age = (link.age + elapsed).min(BLEND);
        link.nearness.follow(nearness, GLIDE_LAG, elapsed);
        link.spot =
            Isometry::new(link.glide.follow(wanted.position, GLIDE_LAG, elapsed), wanted.rotation);
        Some((
            link,
            last.is_some()
                || answers && scene.bodies[at].link.is_none_or(|open| open.weight() < 0.01),
        ))
    }
}

/// Where on its target a hand is wanted, and how near its base `palm` is to that.
fn wanted(
    scene: Scene,
    hold: Hold,
    hand: Option<HandIndex>,
    palm: Isometry,
    side: Side,
) -> Option<(Isometry, f32)> {
    let target = hold.target()?;
    let shown = scene.frame(target)?;
    let frame = match (hold, hand) {
        (Hold::Grabbed { placement, .. }, _) => return Some((placement, 1.0)),
        (Hold::Sliding { anchor, .. }, _) => anchor,
        // Two open hands that each measured the other as shown would snap together.
        (_, Some(hand)) => scene.bodies.all[hand.body].base[hand.side.hand()],
        _ => shown,
    };
    let placement = scene.place(target, frame.inverse() * palm, side)?;
    Some((placement.palm, placement.nearness))
}

impl Bodies {
    /// The hand that this one is linked to and its link, if that leads back.
    pub fn answer(&self, at: HandIndex) -> Option<(HandIndex, &Link)> {
        let other = self[at].link.as_ref()?.hand?;
        Some((other, self[other].link.as_ref().filter(|back| back.hand == Some(at))?))
    }
}

impl Interaction {
    /// Brings every link in line with its hold, and fades the arms whose answer will jump.
    pub(crate) fn update_links(&mut self, elapsed: f32) {
        let magnet = self.settings().magnet;
        let switched = std::mem::replace(&mut self.magnet, magnet) != magnet;
        self.arms.clear();
        for at in self.bodies.hands() {
            let hand = &self.bodies[at];
            if hand.hold == Hold::Free && hand.link.is_none() && !hand.fade.is_running() {
                continue;
            }
            let drawn = self.bodies.all[at.body].visible;
            let next = (drawn && magnet != Magnet::Off)
                .then(|| Link::next(self.scene(), at, elapsed))
                .flatten();
            let hand = &mut self.bodies[at];
            if !drawn {
                hand.fade = Fade::default();
            } else if next.map_or(hand.link.is_some(), |(_, carried_on)| switched || !carried_on) {
                hand.fade.restart();
                hand.arm = ArmMemory::default();
            }
            hand.link = next.map(|(link, _)| link);
            if hand.link.is_some() || hand.fade.is_running() {
                self.arms.push(at);
            }
        }
        for &at in &self.arms {
            let answered = self.bodies.answer(at).map(|(_, back)| back.closed);
            let hand = &mut self.bodies[at];
            // A closed hand needs no fade for this: it stays on the other, which has one.
            if let Some(link) = &mut hand.link
                && std::mem::replace(&mut link.answered, answered) != answered
                && !link.closed
            {
                hand.fade.restart();
            }
            hand.fade.advance(elapsed);
        }
    }
}

/// Goes from 0 to 1 as `x` does, starting and stopping gently.
pub(crate) fn ease(x: f32) -> f32 {
    let x = x.clamp(0.0, 1.0);
    x * x * (3.0 - 2.0 * x)
}
