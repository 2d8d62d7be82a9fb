//! The contact solve: from base poses and links to shown poses.
//!
//! Each pass reads all that it needs before it writes any arm, so nobody sees a half-updated
//! neighbour, and chains and rings come out the same whoever is solved first.

use arrayvec::ArrayVec;
use glam::{Quat, Vec3};
use handfast_ik::{Arm, ArmMemory, Capsule, Side, lean};

use crate::body::{Bodies, HandIndex};
use crate::link::Link;
use crate::meeting::{self, Meeting, Party};
use crate::scene::Scene;
use crate::{Interaction, Target};

/// An arm that holds an arm that holds it needs several passes; most need one.
const MOST_PASSES: usize = 12;
/// An arm is solved again if its goal has moved by this many metres.
const SETTLED: f32 = 1e-4;

/// One arm's work in this frame.
#[derive(Debug)]
pub(crate) struct Job {
    at: HandIndex,
    goal: Goal,
    /// Whether the arm is yet to be solved for `goal`.
    stale: bool,
    /// Kept apart from the hand's own, so that every pass starts from the last frame's.
    memory: ArmMemory,
}

/// What a hand's links ask of it, in their order.
#[derive(Debug, Default)]
struct Goal {
    palm: Vec3,
    asks: ArrayVec<Ask, 3>,
}

#[derive(Clone, Copy, Debug)]
struct Ask {
    pull: Vec3,
    turn: Turn,
}

#[derive(Clone, Copy, Debug)]
enum Turn {
    Posed,
    /// On a body, a hand may spin about its palm, which spares the wrist.
    Facing(Vec3),
    Exactly(Quat),
}

impl Goal {
    fn is_near(&self, other: &Self) -> bool {
        let turned = self.asks.iter().zip(&other.asks).any(|(a, b)| match (a.turn, b.turn) {
            (Turn::Facing(a), Turn::Facing(b)) => a.distance(b) > 20.0 * SETTLED,
            _ => false,
        });
        !turned && self.palm.distance(other.palm) < SETTLED
    }
}

impl Interaction {
    pub(crate) fn solve_contact(&mut self, elapsed: f32) {
        let mut jobs = std::mem::take(&mut self.jobs);
        jobs.clear();
        jobs.extend(self.bodies.hands().filter(|&at| !self.bodies[at].links.0.is_empty()).map(
            |at| Job { at, goal: Goal::default(), stale: true, memory: ArmMemory::default() },
        ));
        self.lean_holders(&jobs);
        for job in &jobs {
            self.arrange_meetings(job.at, elapsed);
        }
        for pass in 0..MOST_PASSES {
            for job in &mut jobs {
                let goal = goal(self.scene(), job.at, pass == 0);
                job.stale = pass == 0 || !goal.is_near(&job.goal);
                if job.stale {
                    job.goal = goal;
                }
            }
            if !jobs.iter().any(|job| job.stale) {
                break;
            }
            for job in jobs.iter_mut().filter(|job| job.stale) {
                job.solve(&mut self.bodies, elapsed);
            }
        }
        for job in &jobs {
            self.bodies[job.at].arm = job.memory;
        }
        self.jobs = jobs;
    }

    fn party(&self, at: HandIndex) -> Party<'_> {
        let body = &self.bodies.all[at.body];
        Party { body, side: at.side, own: body.id == self.me }
    }

    /// Leans everyone else towards what they hold. My own head never moves on my screen.
    fn lean_holders(&mut self, jobs: &[Job]) {
        let mut leans = std::mem::take(&mut self.leans);
        leans.clear();
        for arms in jobs.chunk_by(|a, b| a.at.body == b.at.body) {
            let body = arms[0].at.body;
            if self.bodies.all[body].id != self.me {
                leans.push((
                    body,
                    Side::BOTH.map(|side| self.lean_target(HandIndex { body, side })),
                ));
            }
        }
        for &(body, targets) in &leans {
            let body = &mut self.bodies.all[body];
            lean(&body.skeleton, &mut body.base, targets);
            body.shown.0.clone_from(&body.base);
        }
        self.leans = leans;
    }

    fn lean_target(&self, at: HandIndex) -> (Vec3, f32) {
        let palm = self.bodies.all[at.body].base_palm(at.side).position;
        let (mut sum, mut firmness) = (Vec3::ZERO, 0.0);
        for link in &self.bodies[at].links.0 {
            let spot = self.scene().locate(link.target, link.spot).filter(|_| !link.lost);
            let mut target = spot.map_or(palm + link.pull, |spot| spot.position);
            if let Some((other, back)) = answer(&self.bodies, at, link) {
                target =
                    target.lerp(meeting::aim([self.party(at), self.party(other)]), back.weight);
            }
            sum += (target - palm) * link.firmness;
            firmness += link.firmness;
        }
        (palm + sum / firmness.max(1e-6), firmness)
    }

    /// Works out each of a hand's meetings, once for both parties.
    fn arrange_meetings(&mut self, at: HandIndex, elapsed: f32) {
        for index in 0..self.bodies[at].links.0.len() {
            let link = &self.bodies[at].links.0[index];
            match link.hand.and_then(|other| Some((other, self.bodies[other].links.to(at)?))) {
                None => self.bodies[at].links.0[index].meeting = None,
                Some((other, back)) if at < other => {
                    let meeting =
                        meeting::meet([self.party(at), self.party(other)], link.meeting, elapsed);
                    self.bodies[at].links.0[index].meeting = Some(meeting);
                    self.bodies[other].links.0[back].meeting =
                        Some(Meeting { normal: -meeting.normal, ..meeting });
                }
                Some(_) => {}
            }
        }
    }
}

/// The hand that `link` leads to and its link back, if it has one.
fn answer<'a>(bodies: &'a Bodies, at: HandIndex, link: &Link) -> Option<(HandIndex, &'a Link)> {
    let links = &bodies[link.hand?].links;
    Some((link.hand?, &links.0[links.to(at)?]))
}

fn goal(scene: Scene, at: HandIndex, first_pass: bool) -> Goal {
    let base = scene.bodies.all[at.body].base_palm(at.side).position;
    let mut goal = Goal { palm: base, asks: ArrayVec::new() };
    for link in &scene.bodies[at].links.0 {
        let ask = match scene.locate(link.target, link.spot).filter(|_| !link.lost) {
            None => Ask { pull: link.pull, turn: Turn::Posed },
            Some(spot) => {
                let (mut point, mut normal) = (spot.position, spot.rotation * Vec3::NEG_Y);
                if let Some(((_, back), meeting)) = answer(scene.bodies, at, link).zip(link.meeting)
                {
                    // From where the other hand would be without me to where we meet, as it
                    // takes hold. So the palms stay together while a hold becomes mutual.
                    let applied = if first_pass { 0.0 } else { back.weight };
                    point = (point - back.pull * applied).lerp(meeting.point, back.weight);
                    normal = normal.lerp(meeting.normal, back.weight).normalize_or(meeting.normal);
                }
                let turn = match link.target {
                    Target::Body(..) => Turn::Facing(normal),
                    Target::Object(_) => Turn::Exactly(spot.rotation),
                };
                Ask { pull: point - base, turn }
            }
        };
        goal.palm += ask.pull * link.weight;
        goal.asks.push(ask);
    }
    goal
}

impl Job {
    fn solve(&mut self, bodies: &mut Bodies, elapsed: f32) {
        let HandIndex { body, side } = self.at;
        let links = &bodies[self.at].links;
        let held = links.0.iter().filter_map(|link| bodies.position(link.target.player()?));
        let mut torsos = ArrayVec::<Capsule, 4>::new();
        for body in std::iter::once(body).chain(held).map(|index| &bodies.all[index]) {
            let torso = Arm::torso(&body.skeleton, &body.base);
            if body.visible && !torsos.contains(&torso) {
                torsos.push(torso);
            }
        }
        let body = &mut bodies.all[body];
        let hand = &mut body.hands[side];
        let weight = hand.links.weight();
        let arm = Arm {
            skeleton: &body.skeleton,
            side,
            palm: self.goal.palm,
            weight,
            obstacles: &torsos,
            elapsed,
        }
        .place(&body.base, &hand.arm);
        let (mut wrist, mut share) = (arm.posed(), 1.0 - weight);
        for (link, ask) in hand.links.0.iter_mut().zip(&self.goal.asks) {
            link.pull = ask.pull;
            share += link.weight;
            let asked = match ask.turn {
                Turn::Posed => arm.posed(),
                Turn::Facing(normal) => arm.facing(normal),
                Turn::Exactly(rotation) => arm.turned(rotation),
            };
            wrist = wrist.lerp(asked, link.weight / share.max(1e-6));
        }
        arm.finish(wrist, &mut body.shown.0, &mut self.memory);
        body.solved = true;
    }
}
