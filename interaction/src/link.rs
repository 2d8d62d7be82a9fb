//! A link is a hold as this screen works it out: where on the target, and how strongly.

use glam::Vec3;
use handfast_ik::{Isometry, Side, Spring};

use crate::body::{Bodies, Hand, HandIndex};
use crate::contact::Memory;
use crate::fade::BLEND;
use crate::meeting::Meeting;
use crate::scene::{Scene, side_of_hand};
use crate::{Hold, Interaction, Magnet, Target};

/// How far the spot trails a hand that moves over its target, in seconds. Without it the spot
/// would jump when the hand passes through the middle.
const GLIDE_LAG: f32 = 0.04;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub target: Target,
    /// The target, if it is a hand.
    pub hand: Option<HandIndex>,
    /// The palm in the target's frame.
    pub spot: Isometry,
    pub closed: bool,
    /// Seconds since the link began, up to [`BLEND`].
    pub age: f32,
    /// If the target is a hand, and the two hold each other.
    pub meeting: Option<Meeting>,
    /// If the target is a hand with a link back: whether it is closed.
    answered: Option<bool>,
    glide: Spring<Vec3>,
    nearness: Spring<f32>,
}

impl Link {
    /// The share of the way to the spot that the hand goes.
    pub fn weight(&self) -> f32 {
        if self.closed { 1.0 } else { self.nearness.value.clamp(0.0, 1.0) }
    }

    fn is_same_hold(&self, other: &Self) -> bool {
        (self.target, self.closed) == (other.target, other.closed)
    }

    /// The link that a hand's hold would begin in this frame.
    fn new(scene: Scene, at: HandIndex) -> Option<Self> {
        let hold = scene.bodies[at].hold;
        let target = hold.target()?;
        let hand = match target {
            Target::Body(player, bone) => (scene.bodies.position(player).zip(side_of_hand(bone)))
                .map(|(body, side)| HandIndex { body, side }),
            Target::Object(_) => None,
        };
        let palm = scene.bodies.all[at.body].base_palm(at.side);
        let (spot, nearness) = wanted(scene, hold, hand, palm, at.side)?;
        Some(Self {
            target,
            hand,
            spot,
            closed: hold.held().is_some(),
            age: 0.0,
            meeting: None,
            answered: None,
            glide: Spring::at(spot.position),
            nearness: Spring::at(nearness),
        })
    }

    /// Carries this link on for `elapsed` seconds, towards a `fresh` one for the same hold.
    fn follow(&mut self, fresh: &Self, elapsed: f32) {
        self.hand = fresh.hand;
        self.age = (self.age + elapsed).min(BLEND);
        self.nearness.follow(fresh.nearness.value, GLIDE_LAG, elapsed);
        let position = self.glide.follow(fresh.spot.position, GLIDE_LAG, elapsed);
        self.spot = Isometry::new(position, fresh.spot.rotation);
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

    /// The hand that this one holds and is held by.
    pub fn mutual(&self, at: HandIndex) -> Option<HandIndex> {
        let (other, back) = self.answer(at)?;
        (back.closed && self[at].link.as_ref()?.closed).then_some(other)
    }
}

impl Interaction {
    /// Brings every link in line with its hold, and fades the arms whose solution will jump.
    pub(crate) fn update_links(&mut self, elapsed: f32) {
        let magnet = self.settings().magnet;
        let switched = std::mem::replace(&mut self.magnet, magnet) != magnet;
        self.arms.clear();
        for at in self.bodies.hands() {
            let (body, hand) = (&self.bodies.all[at.body], &self.bodies[at]);
            if hand.hold == Hold::Free && hand.link.is_none() && hand.memory.is_idle() {
                continue;
            }
            let drawn = body.visible;
            let fresh =
                (drawn && magnet != Magnet::Off).then(|| Link::new(self.scene(), at)).flatten();
            let cut = switched || fresh.is_some_and(|link| self.scene().parted(body, link.target));
            let Hand { link, memory, .. } = &mut self.bodies[at];
            match (&mut *link, &fresh) {
                (None, None) => {}
                (Some(link), Some(fresh)) if link.is_same_hold(fresh) && !cut => {
                    link.follow(fresh, elapsed)
                }
                _ => {
                    *link = fresh;
                    memory.fade.restart();
                }
            }
            if drawn && (link.is_some() || memory.fade.is_running() || memory.inertia.is_lagging())
            {
                self.arms.push(at);
            } else {
                *memory = Memory::default();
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
                hand.memory.fade.restart();
            }
            hand.memory.fade.advance(elapsed);
        }
    }
}
