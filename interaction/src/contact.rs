//! The contact solve: from base poses and links to shown poses.
//!
//! Each pass reads all that it needs before it writes any arm, so nobody sees a half-updated
//! neighbour, and chains and rings come out the same whoever is solved first.

use arrayvec::ArrayVec;
use glam::{Quat, Vec3};
use handfast_ik::{Arm, ArmMemory, Capsule, Side};

use crate::body::{Bodies, HandIndex};
use crate::fade::{Aim, Fade};
use crate::inertia::Inertia;
use crate::meeting::{self, Party};
use crate::{Interaction, Target};

/// An arm that holds an arm that holds it needs several passes; most need one.
const MOST_PASSES: usize = 12;
/// An arm is solved again if its goal has moved by this many metres, or turned by 20 times as
/// many radians.
const SETTLED: f32 = 1e-4;

/// The solve's working space, kept so that a frame allocates nothing.
#[derive(Debug, Default)]
pub(crate) struct Contact {
    jobs: Vec<Job>,
    leans: Vec<(usize, [Option<Vec3>; 2])>,
}

/// What one arm keeps from frame to frame. The default is an arm in its base pose.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Memory {
    pub fade: Fade,
    pub inertia: Inertia,
    pub arm: ArmMemory,
    goal: Option<Goal>,
}

impl Memory {
    pub fn is_idle(&self) -> bool {
        self.inertia.is_idle() && !self.fade.is_running()
    }
}

/// One arm's work in this frame.
#[derive(Debug)]
struct Job {
    at: HandIndex,
    /// `None` for an arm that only goes back to its base pose.
    goal: Option<Goal>,
    /// Whether the arm is yet to be solved for `goal`.
    stale: bool,
    /// Kept apart from the hand's own until the end, so that every pass starts from the last frame.
    memory: Memory,
}

#[derive(Clone, Copy, Debug)]
struct Goal {
    aim: Aim,
    turn: Turn,
}

#[derive(Clone, Copy, Debug)]
enum Turn {
    /// On a body, a hand may spin about its palm, which spares the wrist.
    Facing {
        normal: Vec3,
        veer: f32,
    },
    Exactly(Quat),
}

impl Goal {
    fn is_near(&self, other: &Self) -> bool {
        let turned = match (self.turn, other.turn) {
            (Turn::Facing { normal: a, .. }, Turn::Facing { normal: b, .. }) => {
                a.distance(b) * self.aim.weight
            }
            _ => 0.0,
        };
        turned < 20.0 * SETTLED && self.aim.palm.distance(other.aim.palm) < SETTLED
    }
}

impl Interaction {
    pub(crate) fn solve_contact(&mut self, elapsed: f32) {
        let mut jobs = std::mem::take(&mut self.contact.jobs);
        jobs.clear();
        for index in 0..self.arms.len() {
            let at = self.arms[index];
            self.arrange_meeting(at, elapsed);
            jobs.push(Job { at, goal: None, stale: true, memory: Memory::default() });
        }
        for pass in 0..MOST_PASSES {
            for job in &mut jobs {
                let guess = (pass == 0).then(|| self.guess(job.at)).flatten();
                let goal = guess.or_else(|| self.goal(job.at));
                job.stale =
                    pass == 0 || goal.zip(job.goal).is_some_and(|(new, old)| !new.is_near(&old));
                if job.stale {
                    job.goal = goal;
                }
            }
            if !jobs.iter().any(|job| job.stale) {
                break;
            }
            for job in jobs.iter_mut().filter(|job| job.stale) {
                job.solve(&mut self.bodies, pass == 0, elapsed);
            }
        }
        for job in &jobs {
            self.bodies[job.at].memory = Memory { goal: job.goal, ..job.memory };
        }
        self.contact.jobs = jobs;
    }

    /// Leans everyone else towards what they hold, if `allowed`, and straightens the rest. My own
    /// head never moves on my screen. Afterwards each shown pose is its base pose.
    pub(crate) fn lean_holders(&mut self, allowed: bool, elapsed: f32) {
        let mut leans = std::mem::take(&mut self.contact.leans);
        leans.clear();
        leans.extend(self.bodies.all.iter().enumerate().filter_map(|(index, body)| {
            let leans = allowed && body.id != self.me;
            let targets = Side::BOTH
                .map(|side| leans.then(|| self.lean_target(HandIndex { body: index, side }))?);
            (body.visible && (targets != [None; 2] || !body.lean.is_upright()))
                .then_some((index, targets))
        }));
        // Not earlier: a held arm is only where it was drawn until the last frame's is wiped.
        for body in self.bodies.all.iter_mut().filter(|body| body.solved) {
            body.shown.0.clone_from(&body.base);
            body.solved = body.lead.value != Vec3::ZERO;
        }
        for &(body, targets) in &leans {
            let body = &mut self.bodies.all[body];
            body.lean.towards(targets, &body.skeleton, &mut body.base, elapsed);
            body.shown.0.clone_from(&body.base);
            body.solved = true;
        }
        self.contact.leans = leans;
    }

    fn lean_target(&self, at: HandIndex) -> Option<Vec3> {
        let link = self.bodies[at].link.as_ref().filter(|link| link.closed)?;
        Some(match self.bodies.mutual(at) {
            Some(other) => meeting::aim([self.party(at), self.party(other)]),
            None => self.scene().locate(link.target, link.spot)?.position,
        })
    }

    fn party(&self, at: HandIndex) -> Party<'_> {
        let body = &self.bodies.all[at.body];
        Party { body, side: at.side, own: body.id == self.me }
    }

    /// Works out a hand's meeting, once for both parties.
    fn arrange_meeting(&mut self, at: HandIndex, elapsed: f32) {
        let meetings = match self.bodies.mutual(at) {
            Some(other) if other < at => return,
            Some(other) => {
                let last = self.bodies[at].link.as_ref().and_then(|link| link.meeting);
                let meeting = meeting::meet([self.party(at), self.party(other)], last, elapsed);
                [(at, Some(meeting)), (other, Some(meeting.reversed()))]
            }
            None => [(at, None); 2],
        };
        for (at, meeting) in meetings {
            if let Some(link) = &mut self.bodies[at].link {
                link.meeting = meeting;
            }
        }
    }

    /// An arm that holds a moving arm starts from the last frame's goal, which is nearer to the
    /// answer than the base pose is.
    fn guess(&self, at: HandIndex) -> Option<Goal> {
        let link = self.bodies[at]
            .link
            .as_ref()
            .filter(|link| link.closed && link.hand.is_none() && link.age > 0.0)?;
        let Target::Body(player, bone) = link.target else { return None };
        self.bodies.get(player)?.hands[bone.side()?].link.and(self.bodies[at].memory.goal)
    }

    /// What a hand's link asks of it, given the arms as they are shown so far.
    fn goal(&self, at: HandIndex) -> Option<Goal> {
        let link = self.bodies[at].link.as_ref()?;
        let spot = self.scene().locate(link.target, link.spot)?;
        let (mut point, mut normal) = (spot.position, spot.rotation * Vec3::NEG_Y);
        let mut weight = link.weight();
        match (self.bodies.answer(at), link.meeting) {
            // While the other hand is joining, this one stays on it, and so comes along.
            (Some((_, back)), Some(meeting)) if back.age >= link.age => {
                let theirs = back.meeting.filter(|_| back.age == link.age);
                point = meeting.point
                    + theirs.map_or(Vec3::ZERO, |theirs| meeting.make_up(theirs.miss));
                normal = meeting.normal;
            }
            // Being held moves nobody.
            (Some((_, back)), None) if back.closed => return None,
            // An open hand goes the part of the way that the other, coming to it, leaves.
            (Some((other, back)), None) if !link.closed => {
                let theirs = self.bodies.all[other.body].base_palm(other.side);
                (point, normal) = (theirs.position, theirs.rotation * Vec3::Y);
                weight *= 1.0 - back.weight() * meeting::say([self.party(other), self.party(at)]);
            }
            _ => {}
        }
        let turn = match link.target {
            Target::Body(..) => Turn::Facing {
                normal,
                veer: link.meeting.map_or(0.0, |meeting| meeting.veer(self.party(at).own)),
            },
            Target::Object(_) => Turn::Exactly(spot.rotation),
        };
        let base = self.bodies.all[at.body].base_palm(at.side).position;
        Some(Goal { aim: Aim { palm: base.lerp(point, weight), weight }, turn })
    }
}

impl Job {
    fn solve(&mut self, bodies: &mut Bodies, first_try: bool, elapsed: f32) {
        let HandIndex { body, side } = self.at;
        let held = bodies[self.at].link.as_ref().and_then(|link| bodies.get(link.target.player()?));
        let torsos: ArrayVec<Capsule, 2> = (std::iter::once(&bodies.all[body]).chain(held))
            .map(|body| Arm::torso(&body.skeleton, &body.base))
            .collect();
        let body = &mut bodies.all[body];
        let Memory { fade, inertia, arm: last, .. } = body.hands[side].memory;
        let aim @ Aim { palm, weight } = fade.aim(body, side, self.goal.map(|goal| goal.aim));
        self.memory.fade = fade.record(body, side, aim, elapsed);

        let (skeleton, base, shown) = (&body.skeleton, &body.base, &mut body.shown.0);
        if weight > 0.0 {
            let mut arm = Arm::new(skeleton, side, palm);
            (arm.weight, arm.obstacles, arm.elapsed) = (weight, &torsos, elapsed);
            let arm = arm.place(base, &last);
            let wrist = self.goal.map_or(arm.posed(), |goal| match goal.turn {
                Turn::Facing { normal, veer } => arm.veered(arm.facing(normal), veer),
                Turn::Exactly(rotation) => arm.turned(rotation),
            });
            arm.finish(wrist, shown, &mut self.memory.arm);
        }
        self.memory.inertia = inertia.apply(skeleton, base, shown, side, elapsed);
        if self.memory.inertia.is_lagging() {
            self.memory.arm.resume_from(skeleton, shown, side);
        }

        let meeting = body.hands[side].link.as_mut().and_then(|link| link.meeting.as_mut());
        if let Some(meeting) = meeting.filter(|_| first_try) {
            meeting.miss = shown.palm(skeleton, side).position - meeting.point;
        }
    }
}
