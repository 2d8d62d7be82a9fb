//! Two hands that hold each other are one constraint: a point, and the way the palms face.

use glam::Vec3;
use handfast_ik::{Arm, Capsule, PlacedArm, Reach, Side, Spring};

use crate::body::Body;

/// Over this share of an arm's reach on either side of its edge, the point is eased into it.
const SOFTNESS: f32 = 0.1;
/// How near to a shoulder the point comes, as a share of the arm's length. An arm that is folded
/// further whips round when the hand passes.
const FOLDED: f32 = 0.3;
/// How much of a dodge is kept while nothing is in the way.
const PERSISTENCE: f32 = 0.5;
/// How far the way round a body trails the hands, in seconds.
const DODGE_LAG: f32 = 0.05;
/// In metres a second.
const DODGE_SPEED: f32 = 2.0;

/// Where one hand meets another.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Meeting {
    pub point: Vec3,
    /// The way this hand's palm faces.
    pub normal: Vec3,
    /// From where the hands would meet to where they do, outside both bodies.
    pub dodge: Spring<Vec3>,
    /// From `point` to where this palm got at the first try, which the other hand makes up for.
    pub miss: Vec3,
    /// Where the parties' elbows were.
    pub elbows: [Vec3; 2],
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

    /// Moves `point` out of this party's torso and away from its shoulder.
    fn clear(&self, mut point: Vec3, elbow: Option<Vec3>) -> Vec3 {
        let Body { skeleton, base, .. } = self.body;
        let shoulder = base[self.side.upper_arm()].position;
        let torso = Arm::torso(skeleton, base);
        let fold = Capsule {
            start: shoulder,
            end: shoulder,
            radius: FOLDED * skeleton.arm_length(self.side),
        };
        let out_of = |mut zone: Capsule, point: Vec3, base: Vec3| {
            if self.own {
                zone.radius += zone.distance(base).min(0.0);
            }
            let outward = point - zone.nearest_on_axis(point);
            outward.normalize_or_zero() * (zone.radius - outward.length()).max(0.0)
        };
        point += out_of(torso, point, self.palm());
        if let Some(elbow) = elbow {
            let base_elbow = base[self.side.lower_arm()].position;
            point += out_of(torso, point.midpoint(elbow), self.palm().midpoint(base_elbow)) * 2.0;
        }
        point + out_of(fold, point, self.palm())
    }

    fn place(&self, point: Vec3, torsos: &[Capsule; 2], elapsed: f32) -> PlacedArm {
        let arm =
            Arm { obstacles: torsos, elapsed, ..Arm::new(&self.body.skeleton, self.side, point) };
        arm.place(&self.body.base, &self.body.hands[self.side].arm)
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

/// The meeting as the first party has it. Swapping the parties only turns the normal round.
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

    // The way round is sought from where the hands are, so that they keep to one side.
    let mut dodge = last.map_or_else(Spring::default, |last| last.dodge);
    let clear = (0..2).fold(point + dodge.value * PERSISTENCE, |point, _| {
        parties[0].clear(point, last.map(|it| it.elbows[0]))
            + parties[1].clear(point, last.map(|it| it.elbows[1]))
            - point
    });
    let point = point
        + dodge.follow(
            dodge.value.move_towards(clear - point, DODGE_SPEED * DODGE_LAG),
            DODGE_LAG,
            elapsed,
        );
    let point = within_reach(point);

    let torsos = parties.map(|party| Arm::torso(&party.body.skeleton, &party.body.base));
    let arms = parties.map(|party| party.place(point, &torsos, elapsed));
    Meeting {
        point,
        normal: agree(&arms, say(parties)),
        dodge,
        miss: Vec3::ZERO,
        elbows: arms.each_ref().map(PlacedArm::elbow),
    }
}

/// A way for the first palm to face that both wrists can manage.
fn agree([first, second]: &[PlacedArm; 2], say: f32) -> Vec3 {
    let mut normal = first.normal(first.posed()).lerp(-second.normal(second.posed()), say);
    for _ in 0..2 {
        normal = normal.normalize_or(Vec3::Y);
        normal =
            first.normal(first.facing(normal)) - second.normal(second.facing(-normal)) - normal;
    }
    normal.normalize_or(Vec3::Y)
}
