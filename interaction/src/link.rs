//! Holds change in an instant; a link is the same thing spread over time.

use arrayvec::ArrayVec;
use glam::Vec3;
use handfast_ik::{Isometry, Side, Spring};

use crate::body::HandIndex;
use crate::meeting::Meeting;
use crate::scene::{Scene, side_of_hand};
use crate::{Hold, Target};

/// How long a grab, a release or a change of target takes, in seconds.
const BLEND: f32 = 0.3;
/// How far the spot of an open or sliding hand trails it, in seconds. The nearest point of a
/// surface jumps when the hand passes through the middle.
const GLIDE_LAG: f32 = 0.04;

/// A hand's ties: the current one, and those that are still fading.
#[derive(Clone, Debug, Default)]
pub(crate) struct Links(pub ArrayVec<Link, 3>);

#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub target: Target,
    /// The target, if it is a hand that is drawn.
    pub hand: Option<HandIndex>,
    /// The palm in the target's frame.
    pub spot: Isometry,
    /// The share of the way to the spot that the hand goes.
    pub weight: f32,
    /// The part of `weight` that is owed to a closed hand.
    pub firmness: f32,
    /// Whether the target has vanished, so that the hand returns from where `pull` left it.
    pub lost: bool,
    /// How far this link last wanted the palm moved, at full weight.
    pub pull: Vec3,
    /// If the target is a hand with a link back to this one.
    pub meeting: Option<Meeting>,
    hold: Hold,
    /// These three run between 0 and 1 at a steady pace.
    presence: f32,
    grip: f32,
    settled: f32,
    /// Where `spot` was when the hand last closed.
    from: Isometry,
    glide: Spring<Vec3>,
    nearness: Spring<f32>,
}

impl Links {
    /// Moves `elapsed` seconds towards `hold`, for a hand whose base palm is `palm`.
    pub fn advance(&mut self, hold: Hold, palm: Isometry, side: Side, scene: Scene, elapsed: f32) {
        if let Some(target) = hold.target()
            && !self.0.iter().any(|link| link.target == target && !link.lost)
            && let Some(link) = Link::new(target, hold, palm, side, scene)
        {
            if self.0.is_full() {
                let faintest = (0..self.0.len())
                    .min_by(|&a, &b| self.0[a].weight.total_cmp(&self.0[b].weight));
                self.0.remove(faintest.unwrap_or(0));
            }
            self.0.push(link);
        }
        self.0.retain(|link| link.advance(hold, palm, side, scene, elapsed));
        let total = self.weight();
        if total > 1.0 {
            for link in &mut self.0 {
                link.weight /= total;
                link.firmness /= total;
            }
        }
    }

    pub fn weight(&self) -> f32 {
        self.0.iter().map(|link| link.weight).sum()
    }

    /// Which link leads to `hand`.
    pub fn to(&self, hand: HandIndex) -> Option<usize> {
        self.0.iter().position(|link| link.hand == Some(hand))
    }
}

impl Link {
    fn new(target: Target, hold: Hold, palm: Isometry, side: Side, scene: Scene) -> Option<Self> {
        let spot = match hold {
            Hold::Grabbed { placement, .. } => scene.frame(target).and(Some(placement))?,
            Hold::Sliding { anchor, .. } => {
                scene.frame(target).and(scene.place(target, anchor.inverse() * palm, side))?.palm
            }
            _ => scene.place(target, scene.frame(target)?.inverse() * palm, side)?.palm,
        };
        Some(Self {
            target,
            hand: None,
            spot,
            weight: 0.0,
            firmness: 0.0,
            lost: false,
            pull: Vec3::ZERO,
            meeting: None,
            hold,
            presence: 0.0,
            grip: if hold.held().is_some() { 1.0 } else { 0.0 },
            settled: 1.0,
            from: spot,
            glide: Spring::at(spot.position),
            nearness: Spring::default(),
        })
    }

    /// Whether the hand has let go of something movable, which it must not fly after.
    pub fn is_dropped(&self, hold: Hold, scene: Scene) -> bool {
        self.hold.held().is_some()
            && hold.held() != Some(self.target)
            && scene.is_movable(self.target)
    }

    /// Returns whether anything is left of the link.
    fn advance(
        &mut self,
        hold: Hold,
        palm: Isometry,
        side: Side,
        scene: Scene,
        elapsed: f32,
    ) -> bool {
        let step = |value: f32, rising: bool| {
            (value + if rising { elapsed / BLEND } else { -elapsed / BLEND }).clamp(0.0, 1.0)
        };
        let frame = scene.frame(self.target);
        self.lost |= frame.is_none();
        let current = !self.lost && hold.target() == Some(self.target);
        if current {
            if hold != self.hold {
                (self.hold, self.from, self.settled) = (hold, self.spot, 0.0);
            }
            self.grip = step(self.grip, hold.held().is_some());
        }
        self.presence = step(self.presence, current);
        self.settled = step(self.settled, true);

        self.hand = match self.target {
            Target::Body(player, bone) if !self.lost => (scene.bodies.position(player))
                .zip(side_of_hand(bone))
                .map(|(body, side)| HandIndex { body, side }),
            _ => None,
        };
        if let Some(frame) = frame.filter(|_| !self.lost) {
            self.follow(frame, palm, side, scene, elapsed);
        }
        let (presence, grip) = (ease(self.presence), ease(self.grip));
        self.firmness = presence * grip;
        self.weight = self.firmness + presence * (1.0 - grip) * self.nearness.value.clamp(0.0, 1.0);
        current || self.presence > 0.0
    }

    /// Updates the spot, and how near the base hand is to it.
    fn follow(&mut self, frame: Isometry, palm: Isometry, side: Side, scene: Scene, elapsed: f32) {
        let wanted = match self.hold {
            Hold::Grabbed { placement, .. } => {
                self.glide = Spring::at(placement.position);
                placement
            }
            hold => {
                let frame = match (hold, self.hand) {
                    (Hold::Sliding { anchor, .. }, _) => anchor,
                    // Two open hands that each measured the other as shown would snap together.
                    (_, Some(hand)) => scene.bodies.all[hand.body].base[hand.side.hand()],
                    _ => frame,
                };
                let Some(placement) = scene.place(self.target, frame.inverse() * palm, side) else {
                    return;
                };
                self.nearness.follow(placement.nearness, GLIDE_LAG, elapsed);
                let position = self.glide.follow(placement.palm.position, GLIDE_LAG, elapsed);
                Isometry::new(position, placement.palm.rotation)
            }
        };
        self.spot =
            if self.settled < 1.0 { self.from.lerp(wanted, ease(self.settled)) } else { wanted };
    }
}

/// Goes from 0 to 1 as `x` does, starting and stopping gently.
pub(crate) fn ease(x: f32) -> f32 {
    let x = x.clamp(0.0, 1.0);
    x * x * (3.0 - 2.0 * x)
}
