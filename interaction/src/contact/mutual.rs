//! Two hands that hold each other share one contact: a point, and the way that the palms face.
//!
//! The point minimises the shift of the viewer's own hand, or for an onlooker of both hands alike,
//! within the reach of both arms and outside both torsos.

use glam::{Quat, Vec3};
use handfast_ik::{Arm, ArmMemory, Bone, Capsule, PlacedArm, Reach, Side, Spring};

use super::clasps::{self, Crossing};
use crate::Clasp;
use crate::clasp::wrapped;
use crate::poses::PlacedPose;

/// Over this share of an arm's reach on either side of its edge, the point is eased into it.
const SOFTNESS: f32 = 0.1;
/// How near to a shoulder the point comes: in lengths of the arm, or of a big hand from wrist to
/// palm. An arm that is folded further whips round when the hand passes.
const SHOULDER_CLEARANCE: f32 = 0.3;
const SHOULDER_CLEARANCE_HANDS: f32 = 1.8;
/// How far the palms' normal trails what the wrists prefer, and their veer what the clasp does, in seconds.
const TURN_LAG: f32 = 0.008;
const VEER_LAG: f32 = 0.05;
/// The way that a palm held out to someone faces, in the chest's frame.
const HELD_OUT: Vec3 = Vec3::new(0.0, 0.8, 0.4);
/// The share of a detour from which the next is sought, so that the hands keep to one side.
const DETOUR_HYSTERESIS: f32 = 0.3;
/// How far a detour trails the hands, in seconds, and how fast it grows, in metres a second.
const DETOUR_LAG: f32 = 0.05;
const DETOUR_SPEED: f32 = 3.0;

/// Where one hand meets another, in world space.
#[derive(Clone, Copy, Debug)]
pub(super) struct SharedContact {
    pub point: Vec3,
    /// The way that this hand's palm faces.
    pub normal: Vec3,
    /// What both wrists would prefer for that, smoothed.
    preferred_normal: Vec3,
    crossing: Crossing,
    /// The radians by which this hand turns about its back, for the clasp to fit, and the other's.
    pub veers: [f32; 2],
    /// From where the hands would meet to where they do, outside both torsos.
    detour: Spring<Vec3>,
    /// This partner's elbow, and the other's.
    elbows: [Vec3; 2],
}

impl SharedContact {
    /// The contact as the other partner has it.
    pub fn reversed(self) -> Self {
        let (elbows, veers) = ([self.elbows[1], self.elbows[0]], [self.veers[1], self.veers[0]]);
        Self {
            normal: -self.normal,
            preferred_normal: -self.preferred_normal,
            elbows,
            veers,
            ..self
        }
    }
}

/// One of the two hands.
#[derive(Clone, Copy)]
pub(super) struct Partner<'a> {
    pub body: PlacedPose<'a>,
    pub side: Side,
    /// The point of the placed hand that is joined, in world space.
    palm: Vec3,
}

impl<'a> Partner<'a> {
    /// `pivot` leads from the palm to the point that is joined, in the hand's frame.
    #[inline]
    pub fn new(body: PlacedPose<'a>, side: Side, pivot: Vec3) -> Self {
        Self { body, side, palm: body[side.hand()] * (body.skeleton.hand(side).palm + pivot) }
    }

    fn torso(&self) -> Capsule {
        Arm::torso(self.body.skeleton, &self.body)
    }

    /// The viewer's hand is within their reach wherever they have put it.
    fn reach(&self, towards: Vec3) -> SoftReach {
        let reach = Reach::towards(self.body.skeleton, &self.body, self.side, towards);
        let mut inner = (1.0 - SOFTNESS) * reach.radius;
        if self.body.is_viewer {
            inner = inner.max(self.palm.distance(reach.centre));
        }
        SoftReach { centre: reach.centre, inner, outer: reach.radius.max(inner) }
    }

    /// The move that eases `point` into reach. None is needed for what is near without a shrug.
    fn ease(&self, point: Vec3) -> Vec3 {
        let inner = (1.0 - SOFTNESS) * Reach::radius(self.body.skeleton, self.side);
        let is_near =
            point.distance_squared(self.body[self.side.upper_arm()].position) < inner * inner;
        if is_near { Vec3::ZERO } else { self.reach(point).ease(point) }
    }

    /// The move of `point` that takes this hand, and the forearm from its `elbow`, out of its own
    /// torso, and the hand away from its shoulder.
    fn detour(&self, point: Vec3, elbow: Option<Vec3>) -> Vec3 {
        let (Self { body, side, palm }, torso) = (*self, self.torso());
        let mut moved = point + self.push_out(torso, point, palm);
        if let Some(elbow) = elbow {
            let forearm = palm.midpoint(body[side.lower_arm()].position);
            moved += self.push_out(torso, moved.midpoint(elbow), forearm) * 2.0;
        }
        let shoulder = body[side.upper_arm()].position;
        let radius = (SHOULDER_CLEARANCE * body.skeleton.arm_length(side))
            .max(SHOULDER_CLEARANCE_HANDS * body.skeleton.hand(side).palm.length());
        let around_shoulder = Capsule { start: shoulder, end: shoulder, radius };
        moved + self.push_out(around_shoulder, moved, palm) - point
    }

    /// The least move that takes `point` out of `zone`. The viewer may go as deep as they really
    /// are, at `tracked`.
    #[inline]
    fn push_out(&self, zone: Capsule, point: Vec3, tracked: Vec3) -> Vec3 {
        let outward = point - zone.nearest_on_axis(point);
        if outward.length_squared() >= zone.radius * zone.radius {
            return Vec3::ZERO;
        }
        let allowed = if self.body.is_viewer { zone.distance(tracked).min(0.0) } else { 0.0 };
        outward.normalize_or_zero() * (zone.radius + allowed - outward.length()).max(0.0)
    }
}

/// A ball of reach with a soft edge between two radii.
struct SoftReach {
    centre: Vec3,
    inner: f32,
    outer: f32,
}

impl SoftReach {
    /// The move that brings `point` within `outer`, and that sets in gently at `inner`.
    fn ease(&self, point: Vec3) -> Vec3 {
        let over = point.distance(self.centre) - self.inner;
        let room = self.outer - self.inner;
        if over <= 0.0 {
            return Vec3::ZERO;
        }
        (self.centre - point).normalize()
            * (over - over * room / (over * over + room * room).sqrt())
    }

    /// The least move that brings `point` within `outer`.
    fn clamp(&self, point: Vec3) -> Vec3 {
        let inward = self.centre - point;
        if self.contains(point) {
            Vec3::ZERO
        } else {
            inward * (1.0 - self.outer / inward.length())
        }
    }

    fn contains(&self, point: Vec3) -> bool {
        point.distance_squared(self.centre) <= self.outer * self.outer
    }
}

/// The second partner's share in deciding where the hands meet: all of it for the viewer, and half
/// between two others.
pub(super) fn priority([first, second]: [Partner; 2]) -> f32 {
    0.5 + 0.5 * (f32::from(second.body.is_viewer) - f32::from(first.body.is_viewer))
}

fn preferred_point(partners: [Partner; 2]) -> Vec3 {
    partners[0].palm.lerp(partners[1].palm, priority(partners))
}

/// What the first partner has to reach for: the preferred point, as far as the second gets to it.
pub(super) fn reach_target(partners: [Partner; 2]) -> Vec3 {
    let preferred = preferred_point(partners);
    preferred + partners[1].ease(preferred)
}

/// What an arm brings to a contact from the last frame.
#[derive(Clone, Copy)]
pub(super) struct LastArm<'a> {
    pub memory: &'a ArmMemory,
    /// From its palm to the point that is joined, in world space.
    pub pivot: Vec3,
}

/// The contact as the first partner has it, given the last frame's, and both arms as they are placed
/// for it. Swapping the partners only reverses it.
pub(super) fn solve(
    partners: [Partner; 2],
    clasp: Clasp,
    arms: [LastArm; 2],
    last: Option<&SharedContact>,
    elapsed: f32,
) -> (SharedContact, [PlacedArm; 2]) {
    let preferred = preferred_point(partners);
    let first = partners[0].reach(preferred + partners[1].ease(preferred));
    let second = partners[1].reach(preferred + partners[0].ease(preferred));
    let within_reach = |mut point: Vec3| {
        // The exact projection onto both balls moves infinitely fast as they part; a few steps
        // towards it do not.
        for _ in 0..6 {
            if first.contains(point) && second.contains(point) {
                break;
            }
            point += (first.clamp(point) + second.clamp(point)) * 0.8;
        }
        point
    };
    let point = within_reach(preferred + first.ease(preferred) + second.ease(preferred));

    let mut detour = last.map_or_else(Spring::default, |last| last.detour);
    let avoid =
        |point, index: usize| partners[index].detour(point, last.map(|it| it.elbows[index]));
    let mut clear = point + detour.value * DETOUR_HYSTERESIS;
    for _ in 0..2 {
        match avoid(clear, 0) + avoid(clear, 1) {
            Vec3::ZERO => break,
            step => clear += step,
        }
    }
    let next = detour.value.move_towards(clear - point, DETOUR_SPEED * DETOUR_LAG);
    let point = within_reach(point + detour.follow(next, DETOUR_LAG, elapsed));

    let torsos = partners.map(|partner| partner.torso());
    let place = |index: usize| {
        let (Partner { body, side, .. }, LastArm { memory, pivot }) =
            (partners[index], arms[index]);
        let obstacles = [torsos[index], torsos[1 - index]];
        let mut arm = Arm::new(body.skeleton, side, point - pivot, elapsed);
        arm.obstacles = &obstacles;
        arm.place(&body, memory)
    };
    let arms = [place(0), place(1)];
    // What the last frame's turn counts for, beside 1 for this frame's: a lag, integrated implicitly.
    let inertia = last.map_or(0.0, |_| TURN_LAG / elapsed.max(1e-5));
    let last_normal = last.map_or(Vec3::ZERO, |it| it.preferred_normal);
    let preferred_normal =
        (preferred_normal(partners, &arms) + last_normal * inertia) / (1.0 + inertia);
    let normal = manageable(&arms, preferred_normal);
    let elbows = arms.each_ref().map(PlacedArm::elbow);
    let mut crossing = last.map_or_else(Crossing::default, |it| it.crossing);
    let mut veers = veers(partners, &arms, normal, |rotations| {
        crossing.veer(clasp, partners.map(|it| it.side), rotations)
    });
    if let Some(last) = last {
        let inertia = VEER_LAG / elapsed.max(1e-5);
        veers = [0, 1].map(|it| (veers[it] + last.veers[it] * inertia) / (1.0 + inertia));
    }
    (SharedContact { point, normal, preferred_normal, crossing, veers, detour, elbows }, arms)
}

/// Shares the veer that is `needed` between the wrists. The viewer's does only what the other cannot.
fn veers(
    partners: [Partner; 2],
    arms: &[PlacedArm; 2],
    normal: Vec3,
    needed: impl FnOnce([Quat; 2]) -> f32,
) -> [f32; 2] {
    let wrists = [arms[0].facing(normal), arms[1].facing(-normal)];
    let rotations = [0, 1].map(|it| arms[it].rotation(wrists[it]));
    let (total, share) = (needed(rotations), priority(partners));
    let shares = [total * share, total * (1.0 - share)];
    let left_over = [0, 1].map(|it| {
        let veered = arms[it].rotation(arms[it].veered(wrists[it], shares[it]));
        wrapped(shares[it] - clasps::angle([Side::Left; 2], [rotations[it], veered]))
    });
    [shares[0] + left_over[1], shares[1] + left_over[0]]
}

/// The way for the first palm to face that turns the wrists least. It is short if they disagree.
fn preferred_normal(partners: [Partner; 2], [first, second]: &[PlacedArm; 2]) -> Vec3 {
    let posed = [first.normal(first.posed()), -second.normal(second.posed())];
    let preferred = posed[0].lerp(posed[1], priority(partners));
    // Hands that mirror each other prefer opposite normals. The left one then turns its palm up.
    let held_out = |partner: Partner| match partner.side {
        Side::Left => partner.body[Bone::UpperChest].rotation * HELD_OUT,
        Side::Right => Vec3::ZERO,
    };
    let undecided = (1.0 - posed[0].midpoint(posed[1]).length_squared()).powi(2);
    // The viewer's wrist needs only a hint.
    let hint = 1.0 - (priority(partners) - 0.5).abs();
    preferred + (held_out(partners[0]) - held_out(partners[1])) * (undecided * hint)
}

/// A way for the first palm to face that is near to `normal`, and that both wrists can manage.
fn manageable([first, second]: &[PlacedArm; 2], mut normal: Vec3) -> Vec3 {
    for _ in 0..2 {
        let tried = normal.normalize_or(Vec3::Y);
        normal = first.normal(first.facing(tried)) - second.normal(second.facing(-tried)) - tried;
        if normal.abs_diff_eq(tried, 1e-5) {
            return tried;
        }
    }
    normal.normalize_or(Vec3::Y)
}
