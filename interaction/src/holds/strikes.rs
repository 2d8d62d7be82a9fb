//! High fives. While two palms are offered to each other, the first strike that this screen sees
//! meets the other palm. The other's own strike comes late, and is absorbed.

use glam::Vec3;
use handfast_ik::{Bone, Reach, Side, smoothstep};

use super::replica::Replica;
use super::{Event, Grip, Hold};
use crate::by_id::ById;
use crate::per_player::PerHand;
use crate::snapshot::{HandIndex, Snapshot};
use crate::targets::MAX_FREE_SHIFT;
use crate::{PlayerId, Target};

/// A strike goes towards the other palm at this many metres a second, and has come this many metres.
const SPEED: f32 = 0.7;
const RUN_UP: f32 = 0.04;
/// At least this share of its speed is in the way that the palm faces.
const HEAD_ON: f32 = 0.6;
/// It has ended below this speed.
const STOPPED: f32 = 0.2;
/// How fast the place where a palm waits follows it, in metres a second.
const DRIFT: f32 = 0.3;
/// Seconds from the start of a strike to the clap, at least and at most.
const APPROACH: [f32; 2] = [0.09, 0.22];
/// Seconds for which the palms then stay together, at least and at most, and in which they part.
const TOGETHER: [f32; 2] = [0.05, 0.4];
const PARTING: f32 = 0.2;
/// A late strike is absorbed for a round trip and this many seconds, the last of which fade.
const ANSWER: f32 = 0.9;
const FADE: f32 = 0.3;

#[derive(Debug, Default)]
pub(crate) struct Strikes {
    palms: PerHand<Option<Palm>>,
    running: Vec<Strike>,
}

/// A palm that is offered, or has yet to finish a high five.
#[derive(Clone, Copy, Debug)]
struct Palm {
    /// Where it waits, in the chest's frame.
    waiting: Vec3,
    /// In world space.
    position: Vec3,
    velocity: Vec3,
    absorbing: Option<Absorbing>,
}

#[derive(Clone, Copy, Debug)]
struct Absorbing {
    /// The way that its strike would go, in the chest's frame.
    way: Vec3,
    age: f32,
    seconds: f32,
}

#[derive(Clone, Copy, Debug)]
struct Strike {
    /// The hand that strikes, and the one that it meets.
    hands: [(PlayerId, Side); 2],
    age: f32,
    /// The ages at which the palms meet, and part.
    meets: f32,
    parts: Option<f32>,
    has_met: bool,
}

impl Strikes {
    pub(super) fn step(
        &mut self,
        snapshot: Snapshot,
        replicas: &ById<Replica>,
        events: &mut Vec<Event>,
    ) {
        let hold = |hand: HandIndex| {
            replicas
                .get(snapshot.players[hand.player].id)
                .map_or(Hold::Free, |it| it.hands[hand.side].accepted)
        };
        self.palms.align(snapshot);
        for hand in snapshot.hands() {
            self.follow_palm(snapshot, hand, hold(hand));
        }
        let palms = &self.palms;
        self.running.retain_mut(|strike| strike.advance(snapshot, palms, hold, events));
        for hand in snapshot.hands().filter(|&hand| self.palms[hand].is_some()) {
            if let Some(other) = self.struck_by(snapshot, hand, hold) {
                return self.begin(snapshot, [hand, other]);
            }
        }
    }

    /// Each pair of hands in a high five, and how far they are drawn together, from 0 to 1.
    pub fn meetings(&self, snapshot: Snapshot) -> impl Iterator<Item = ([HandIndex; 2], f32)> {
        self.running.iter().filter_map(move |strike| {
            let parted =
                strike.parts.map_or(0.0, |parts| smoothstep((strike.age - parts) / PARTING));
            Some((strike.hands(snapshot)?, smoothstep(strike.age / strike.meets) * (1.0 - parted)))
        })
    }

    /// Whether a hand may be drawn into a high five at any moment.
    pub fn is_ready(&self, hand: HandIndex) -> bool {
        self.palms[hand].is_some()
    }

    /// The move that undoes a hand's late strike, in world space.
    pub fn absorbed(&self, snapshot: Snapshot, hand: HandIndex) -> Option<Vec3> {
        let Palm { waiting, position, absorbing, .. } = self.palms[hand]?;
        let (Absorbing { way, age, seconds }, pose) =
            (absorbing?, snapshot.players[hand.player].pose);
        let chest = pose[Bone::UpperChest];
        let advance = (chest.local(position) - waiting).dot(way).max(0.0);
        let weight = smoothstep(age / APPROACH[1]) * smoothstep((seconds - age) / FADE);
        Some(chest.rotation * way * -advance * weight)
    }

    /// Whether a hand is in a high five.
    pub fn is_running(&self, player: PlayerId, side: Side) -> bool {
        self.running.iter().any(|strike| strike.hands.contains(&(player, side)))
    }

    fn is_busy(&self, snapshot: Snapshot, hand: HandIndex) -> bool {
        self.is_running(snapshot.players[hand.player].id, hand.side)
    }

    fn follow_palm(&mut self, snapshot: Snapshot, hand: HandIndex, hold: Hold) {
        let is_offered = matches!(hold, Hold::Offered(_));
        if !is_offered && self.palms[hand].is_none() {
            return;
        }
        let (player, is_busy) = (&snapshot.players[hand.player], self.is_busy(snapshot, hand));
        let position = player.palm(hand.side).position;
        let local = player.pose[Bone::UpperChest].local(position);
        let fresh = Palm { waiting: local, position, velocity: Vec3::ZERO, absorbing: None };
        let palm = self.palms[hand].get_or_insert(fresh);
        if player.teleported {
            *palm = fresh;
        }
        palm.velocity = (position - palm.position) / snapshot.elapsed.max(1e-4);
        palm.position = position;
        match &mut palm.absorbing {
            Some(absorbing) if absorbing.age < absorbing.seconds => {
                absorbing.age += snapshot.elapsed;
                if hold.held().is_some() {
                    absorbing.seconds = absorbing.seconds.min(absorbing.age + FADE);
                }
            }
            _ if is_offered || is_busy => {
                palm.absorbing = None;
                palm.waiting = palm.waiting.move_towards(local, DRIFT * snapshot.elapsed);
            }
            _ => self.palms[hand] = None,
        }
    }

    /// The offered palm that `hand` has begun to strike.
    fn struck_by(
        &self,
        snapshot: Snapshot,
        hand: HandIndex,
        hold: impl Fn(HandIndex) -> Hold,
    ) -> Option<HandIndex> {
        let (palm, player) = (self.palms[hand]?, &snapshot.players[hand.player]);
        let Hold::Offered(partner) = hold(hand) else { return None };
        let partner = snapshot.index_of(partner).filter(|&it| snapshot.players[it].visible)?;
        let (other, theirs) = (Side::BOTH.into_iter())
            .map(|side| HandIndex { player: partner, side })
            .filter(|&other| hold(other) == Hold::Offered(player.id))
            .filter_map(|other| Some((other, self.palms[other]?.position)))
            .min_by(|a, b| a.1.distance(palm.position).total_cmp(&b.1.distance(palm.position)))?;

        let way = (theirs - palm.position).try_normalize()?;
        let run_up = (palm.position - player.pose[Bone::UpperChest] * palm.waiting).dot(way);
        let [first, second] = [hand, other].map(|HandIndex { player, side }| {
            let player = &snapshot.players[player];
            Reach::towards(player.skeleton, player.pose, side, theirs.midpoint(palm.position))
        });
        let in_reach = first.excess(second.centre) < second.radius;
        let is_free = !self.is_busy(snapshot, hand) && !self.is_busy(snapshot, other);
        // A wave goes towards the other palm too, but sideways.
        let push = palm.velocity.dot(player.palm(hand.side).rotation * Vec3::NEG_Y);
        let is_aimed = palm.velocity.dot(way) > SPEED && push > HEAD_ON * palm.velocity.length();
        let strikes = is_aimed && run_up > RUN_UP && palm.absorbing.is_none();
        (strikes && in_reach && is_free && player.visible).then_some(other)
    }

    fn begin(&mut self, snapshot: Snapshot, hands @ [hand, other]: [HandIndex; 2]) {
        let (Some(striking), Some(struck)) = (self.palms[hand], &mut self.palms[other]) else {
            return;
        };
        let (gap, partner) = (striking.position - struck.position, &snapshot.players[other.player]);
        // The viewer's own hand is never held back.
        if partner.id != snapshot.viewer {
            let way = partner.pose[Bone::UpperChest].rotation.conjugate() * gap.normalize_or_zero();
            let age = struck.absorbing.map_or(0.0, |it| it.age.min(APPROACH[1]));
            struck.absorbing = Some(Absorbing { way, age, seconds: 2.0 * partner.delay + ANSWER });
        }
        // A strike that has only just begun is at about half of its pace, and has half of the gap to go.
        let meets =
            (0.33 * gap.length() / striking.velocity.length()).clamp(APPROACH[0], APPROACH[1]);
        let hands = hands.map(|it| (snapshot.players[it.player].id, it.side));
        self.running.push(Strike { hands, age: 0.0, meets, parts: None, has_met: false });
    }
}

impl Strike {
    fn hands(&self, snapshot: Snapshot) -> Option<[HandIndex; 2]> {
        let [first, second] =
            self.hands.map(|(id, side)| Some(HandIndex { player: snapshot.index_of(id)?, side }));
        Some([first?, second?])
    }

    /// Tells whether it goes on.
    fn advance(
        &mut self,
        snapshot: Snapshot,
        palms: &PerHand<Option<Palm>>,
        hold: impl Fn(HandIndex) -> Hold,
        events: &mut Vec<Event>,
    ) -> bool {
        let [(player, side), (other, other_side)] = self.hands;
        let grip = Grip { player, side, target: Target::hand(other, other_side) };
        let was_due = self.age >= self.meets;
        self.age += snapshot.elapsed;
        let open = |hand: HandIndex| palms[hand].filter(|_| hold(hand).held().is_none());
        let both = self.hands(snapshot).and_then(|[first, second]| open(first).zip(open(second)));
        if self.parts.is_none() {
            let is_over = both.is_none_or(|(striking, struck)| {
                let way = (struck.position - striking.position).normalize_or_zero();
                let together = TOGETHER[usize::from(striking.velocity.dot(way) > STOPPED)];
                was_due && self.age > self.meets + together
            });
            if is_over {
                self.parts = Some(self.age);
                events.extend(self.has_met.then_some(Event::TouchEnded(grip)));
            } else if !self.has_met
                && self.age >= self.meets
                && self.hands(snapshot).is_some_and(|it| can_meet(snapshot, it))
            {
                self.has_met = true;
                events.push(Event::Touched(grip));
            }
        }
        self.parts.is_none_or(|parts| self.age < parts + PARTING)
    }
}

/// Whether the two hands, between them, may be drawn across the gap that is left.
fn can_meet(snapshot: Snapshot, hands: [HandIndex; 2]) -> bool {
    let palms = hands.map(|hand| snapshot.players[hand.player].palm(hand.side).position);
    let spans = [0, 1].map(|it| {
        let (player, furthest) = (
            &snapshot.players[hands[it].player],
            palms[it].move_towards(palms[1 - it], MAX_FREE_SHIFT),
        );
        let beyond =
            Reach::towards(player.skeleton, player.pose, hands[it].side, furthest).excess(furthest);
        (MAX_FREE_SHIFT - beyond.max(0.0)).max(0.0)
    });
    spans[0] + spans[1] >= palms[0].distance(palms[1])
}
