//! Two hands that hold each other are one constraint: a point, and the way the palms face.

use glam::Vec3;
use handfast_ik::{Arm, Bone, Capsule, PlacedArm, Reach, Side, Spring, smoothstep};

use crate::body::Body;

/// Over this share of an arm's reach on either side of its edge, the point is eased into it.
const SOFTNESS: f32 = 0.1;
/// How near to a shoulder the point comes: in lengths of the arm, or of a big hand from wrist to
/// palm. An arm that is folded further whips round when the hand passes.
const FOLDED: f32 = 0.3;
const FOLDED_HANDS: f32 = 1.8;
/// How much the way that the palms faced counts beside the way that they would like to.
const HABIT: f32 = 0.7;
/// The way an offered palm faces, in the chest's frame.
const OFFERED: Vec3 = Vec3::new(0.0, 0.8, 0.4);
/// How far a hand turns aside so that two hands cross, in radians.
const VEER: f32 = 0.7;
/// The share of a dodge from which the next is sought, so that the hands keep to one side.
const PERSISTENCE: f32 = 0.3;
/// How far a dodge trails the hands, in seconds, and how fast it grows, in metres a second.
const DODGE_LAG: f32 = 0.05;
const DODGE_SPEED: f32 = 3.0;

/// Where one hand meets another.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Meeting {
    pub point: Vec3,
    /// The way this hand's palm faces.
    pub normal: Vec3,
    /// Which way and how much both hands veer so as to cross, from -1 to 1.
    crossing: f32,
    /// From `point` to where this palm got at the first try.
    pub miss: Vec3,
    /// From where the hands would meet to where they do, outside both bodies.
    dodge: Spring<Vec3>,
    /// Where the parties' elbows are.
    elbows: [Vec3; 2],
}

impl Meeting {
    /// How many radians a hand veers; the viewer's `own` does less.
    pub fn veer(&self, own: bool) -> f32 {
        self.crossing * if own { 0.5 * VEER } else { VEER }
    }

    /// The meeting as the other party has it.
    pub fn reversed(self) -> Self {
        Self { normal: -self.normal, elbows: [self.elbows[1], self.elbows[0]], ..self }
    }

    /// How far this hand goes to make up for the other's `miss`: the one that misses less does.
    pub fn make_up(&self, miss: Vec3) -> Vec3 {
        let [mine, theirs] = [self.miss, miss].map(|miss| miss.length_squared().powi(2));
        miss * (theirs / (mine + theirs).max(f32::MIN_POSITIVE))
    }
}

/// One of the two hands.
#[derive(Clone, Copy)]
pub(crate) struct Party<'a> {
    pub body: &'a Body,
    pub side: Side,
    /// Whether it is the viewer's, which stays on its controller as long as it can.
    pub own: bool,
}

impl Party<'_> {
    fn palm(&self) -> Vec3 {
        self.body.base_palm(self.side).position
    }

    /// My own hand is within my reach wherever I have put it.
    fn reach(&self, towards: Vec3) -> SoftReach {
        let reach = Reach::towards(&self.body.skeleton, &self.body.base, self.side, towards);
        let mut easy = (1.0 - SOFTNESS) * reach.radius;
        if self.own {
            easy = easy.max(self.palm().distance(reach.centre));
        }
        SoftReach { centre: reach.centre, easy, most: reach.radius.max(easy) }
    }

    /// The move of `point` that takes this party's hand, and the forearm from its `elbow`, out of
    /// its own torso, and the hand away from its shoulder.
    fn dodge(&self, point: Vec3, elbow: Option<Vec3>) -> Vec3 {
        let Body { skeleton, base, .. } = self.body;
        let (torso, palm) = (Arm::torso(skeleton, base), self.palm());
        let mut moved = point + self.way_out(torso, point, palm);
        if let Some(elbow) = elbow {
            let base_forearm = palm.midpoint(base[self.side.lower_arm()].position);
            moved += self.way_out(torso, moved.midpoint(elbow), base_forearm) * 2.0;
        }
        let shoulder = base[self.side.upper_arm()].position;
        let hand = skeleton.hand(self.side).palm.length();
        let radius = (FOLDED * skeleton.arm_length(self.side)).max(FOLDED_HANDS * hand);
        moved + self.way_out(Capsule { start: shoulder, end: shoulder, radius }, moved, palm)
            - point
    }

    /// The least move that takes `point` out of `zone`. I may go as deep as I am in my `base` pose.
    fn way_out(&self, zone: Capsule, point: Vec3, base: Vec3) -> Vec3 {
        let allowed = if self.own { zone.distance(base).min(0.0) } else { 0.0 };
        let outward = point - zone.nearest_on_axis(point);
        outward.normalize_or_zero() * (zone.radius + allowed - outward.length()).max(0.0)
    }

    fn place(&self, point: Vec3, torsos: &[Capsule; 2], elapsed: f32) -> PlacedArm {
        let mut arm = Arm::new(&self.body.skeleton, self.side, point);
        (arm.obstacles, arm.elapsed) = (torsos, elapsed);
        arm.place(&self.body.base, &self.body.hands[self.side].memory.arm)
    }
}

struct SoftReach {
    centre: Vec3,
    easy: f32,
    most: f32,
}

impl SoftReach {
    /// The move that brings `point` within `most`, and that sets in gently at `easy`.
    fn ease(&self, point: Vec3) -> Vec3 {
        let over = point.distance(self.centre) - self.easy;
        let room = self.most - self.easy;
        if over <= 0.0 {
            return Vec3::ZERO;
        }
        (self.centre - point).normalize() * (over - over * room / over.hypot(room))
    }

    /// The least move that brings `point` within `most`.
    fn clamp(&self, point: Vec3) -> Vec3 {
        let inward = self.centre - point;
        inward.normalize_or_zero() * (inward.length() - self.most).max(0.0)
    }
}

/// How much the second party has to say: the viewer has it all, and onlookers see the middle.
pub(crate) fn say([first, second]: [Party; 2]) -> f32 {
    0.5 + 0.5 * (f32::from(second.own) - f32::from(first.own))
}

fn wish(parties: [Party; 2]) -> Vec3 {
    parties[0].palm().lerp(parties[1].palm(), say(parties))
}

/// What the first party has to reach for, before anyone leans.
pub(crate) fn aim(parties: [Party; 2]) -> Vec3 {
    let wish = wish(parties);
    wish + parties[1].reach(wish).ease(wish)
}

/// The meeting as the first party has it. Swapping the parties only reverses it.
pub(crate) fn meet(parties: [Party; 2], last: Option<Meeting>, elapsed: f32) -> Meeting {
    let wish = wish(parties);
    let aims = [aim(parties), aim([parties[1], parties[0]])];
    let [first, second] = [0, 1].map(|index| parties[index].reach(aims[index]));
    let within_reach = |mut point: Vec3| {
        // The exact projection onto both balls moves infinitely fast as they part; a few steps
        // towards it do not.
        for _ in 0..6 {
            point += (first.clamp(point) + second.clamp(point)) * 0.8;
        }
        point
    };
    let point = within_reach(wish + first.ease(wish) + second.ease(wish));

    let mut dodge = last.map_or_else(Spring::default, |last| last.dodge);
    let way_round =
        |point, party: usize| parties[party].dodge(point, last.map(|last| last.elbows[party]));
    let clear = (0..2).fold(point + dodge.value * PERSISTENCE, |point, _| {
        point + (way_round(point, 0) + way_round(point, 1))
    });
    let next = dodge.value.move_towards(clear - point, DODGE_SPEED * DODGE_LAG);
    let point = within_reach(point + dodge.follow(next, DODGE_LAG, elapsed));

    let torsos = parties.map(|party| Arm::torso(&party.body.skeleton, &party.body.base));
    let arms = parties.map(|party| party.place(point, &torsos, elapsed));
    let normal = agree(parties, &arms, last.map_or(Vec3::ZERO, |last| last.normal));
    let elbows = arms.each_ref().map(PlacedArm::elbow);
    let forearms = elbows.map(|elbow| (point - elbow).normalize_or_zero());
    let crossing = cross(parties, forearms, normal, last.map_or(0.0, |last| last.crossing));
    Meeting { point, normal, crossing, miss: Vec3::ZERO, dodge, elbows }
}

/// Hands that lie end to end have no edge for the fingers to close round. So they veer further
/// the way that they already cross, or else towards their little fingers, as in a handshake.
fn cross(parties: [Party; 2], [first, second]: [Vec3; 2], normal: Vec3, last: f32) -> f32 {
    let handshake = 0.1 + 0.2 * (parties[0].side.sign() + parties[1].side.sign());
    let way = 3.0 * second.cross(first).dot(normal) + handshake + 1.5 * last;
    way.clamp(-1.0, 1.0) * smoothstep(-1.5 * first.dot(second))
}

/// A way for the first palm to face that both wrists can manage.
fn agree(parties: [Party; 2], [first, second]: &[PlacedArm; 2], last: Vec3) -> Vec3 {
    let wish = first.normal(first.posed()).lerp(-second.normal(second.posed()), say(parties));
    // Mirror images cannot both have their way, and neither has a reason to yield. The left hand
    // then offers its palm.
    let offer = |party: Party| match party.side {
        Side::Left => party.body.base[Bone::UpperChest].rotation * OFFERED,
        Side::Right => Vec3::ZERO,
    };
    let undecided = (1.0 - wish.length_squared()).powi(2);
    let mut normal = wish + (offer(parties[0]) - offer(parties[1])) * undecided + last * HABIT;
    for _ in 0..2 {
        normal = normal.normalize_or(Vec3::Y);
        normal =
            first.normal(first.facing(normal)) - second.normal(second.facing(-normal)) - normal;
    }
    normal.normalize_or(Vec3::Y)
}
